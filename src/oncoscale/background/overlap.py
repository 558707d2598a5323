"""The burden-aware test of exclusivity and co-occurrence: a conditional test of an overlap.

One feature is redrawn while the others stay as observed. It keeps its count in each band of tumours that share a
stratum, an assay and a similar burden. Within a band it follows `fit_margins`, given each tumour's total.
Co-occurrence must also hold with burden ignored. See docs/methods/rules.md.
"""

import copy
from collections.abc import Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oncoscale.arrays import Floats, Ints
from oncoscale.background.bands import Layout, among, bootstrap, classes_of, lay_out, of_sets
from oncoscale.background.margins import fit_margins, fusion_margins, ignoring_burden
from oncoscale.background.margins_kernels import fill_cells, test_rows
from oncoscale.defaults import MAX_Q
from oncoscale.features import Features
from oncoscale.features.matrix import ones
from oncoscale.parallel import pmap
from oncoscale.stats.tails import ACCURATE, BLOCK, ROUGH, overlap_tail

Side = Literal["exclusive", "co-occurring", "either"]
_SIDES = {"exclusive": -1, "either": 0, "co-occurring": 1}

#: In a matrix of fewer events the totals measure the events themselves, not burden, and are ignored.
MIN_FOR_BURDEN = 10
#: In fewer tumours, the burden that `fusion_margins` misses stays small beside the sampling error. A commoner
#: fusion is tested as a gene is, which by then has the power.
RARE_FUSION = 60
#: A bias of this many standard errors is negligible: it turns a p of 0.001 into 0.0014.
NEGLIGIBLE_BIAS = 0.1
_TESTS_PER_TASK = 5_000


class Tails(NamedTuple):
    """For each test: observed minus expected overlap, the one-sided p, about the least lower tail, and the mid-p."""

    excess: Floats
    p: Floats
    floor: Floats
    mid: Floats

    @property
    def two_sided(self) -> Floats:
        """Twice the mid-p."""
        return np.minimum(2 * self.mid, 1)


class Differences(NamedTuple):
    """The tests at equal burden, those that ignore it, and the share of each group's variance that burden explains."""

    held: Tails
    plain: Tails
    by_burden: Floats


class SetTest(NamedTuple):
    """A set's overlap (its members' counts, less the tumours covered), what chance gives, p and the mid-p."""

    overlap: int
    expected: float
    p: float
    mid: float


class OverlapTest:
    """Tests among some features, which are named by row. Build it once and ask it many times.

    ``strata`` replaces the features' own; tumours with -1 are left out. Without ``burden``, or in a matrix with too
    few events to measure it, ``knows_burden`` is false and a pair's test is the exact one of stratified 2 x 2 tables.
    With ``rough``, p-values above about 0.15 are only approximate, which is quicker.
    """

    def __init__(
        self, features: Features, *, strata: Ints | None = None, burden: bool = True, rough: bool = False
    ) -> None:
        self._run = partial(_run, ROUGH if rough else ACCURATE)
        self._bits, strata = features.bits, features.strata if strata is None else strata
        plain = ignoring_burden(features, strata)
        margins = fit_margins(features, strata=strata) if burden else [plain]
        self.knows_burden = any(fit.events >= MIN_FOR_BURDEN for fit in margins)
        self._kind = margins[-1].own * (len(margins) - 1)
        self._plain = lay_out(features, plain) if self.knows_burden else None
        margins = [fit if fit.events >= MIN_FOR_BURDEN else plain for fit in margins]
        fusions = (features.table["kind"] == "fusion").to_numpy() & (features.counts < RARE_FUSION)
        if burden and fusions.any():
            margins.insert(1, fusion_margins(features, margins[0]))
            self._kind = np.where(fusions, 1, 2 * self._kind)
        self._slots, self._layouts = zip(*(lay_out(features, fit) for fit in margins), strict=True)
        # Of two features the one of higher rank is redrawn: a copy-number event, else a rare fusion, else the commoner.
        self._rank = np.argsort(np.lexsort((np.array(features.names, str), features.counts, self._kind)))

    def within(self, tumours: NDArray[np.bool_]) -> "OverlapTest":
        """The tests of pairs, and `joint` and `against`, in some of the strata, from a mask of their tumours."""
        part = copy.copy(self)
        laid = (among(*own, tumours) for own in zip(self._slots, self._layouts, strict=True))
        part._slots, part._layouts = zip(*laid, strict=True)
        part._plain = self._plain and among(*self._plain, tumours)
        return part

    def resampled(self, rows: Ints, rng: np.random.Generator) -> "OverlapTest":
        """A bootstrap sample of some features, numbered anew. Tumours are drawn within classes of burden.

        The fit is not repeated, and only the sample's p-values of exclusivity have a meaning.
        """
        layouts = [bootstrap(*own, rows, rng) for own in zip(self._slots, self._layouts, strict=True)]
        sample = copy.copy(self)
        sample._layouts, sample._bits, sample._plain = tuple(layouts), self._bits[rows], None
        sample._kind, sample._rank = self._kind[rows], self._rank[rows]
        return sample

    def pairs(self, a: Ints, b: Ints, *, side: Side = "either", given: Ints | None = None) -> Tails:
        """Test each ``a`` with its ``b``, if wanted only among the tumours with its row of ``given``.

        With ``either``, p is the tail that the overlap lies in.
        """
        swap = self._rank[a] < self._rank[b]
        given = np.empty((len(a), 0), np.int64) if given is None else given
        tests = np.column_stack([np.where(swap, b, a), given, np.where(swap, a, b)])
        return self._tails(tests, given.shape[1], side)

    def joint(self, tests: Ints) -> Tails:
        """Test whether each row's first feature co-occurs with having all the others."""
        return self._tails(tests, 0, "co-occurring")

    def against(self, tests: Ints) -> Tails:
        """Test whether each row's first feature is exclusive of having any of the others."""
        return self._tails(tests, -1, "exclusive")

    def forced(self, tests: Ints) -> Floats:
        """For rows as in `against`: the overlap that no exclusivity could avoid, as in hypermutated tumours.

        A tumour in which two events have the chances a and b has both with a chance of a + b - 1 at least (Frechet).
        """
        forced, kinds = np.zeros(len(tests)), self._kind[tests[:, 0]]
        for kind, (slots, layout) in enumerate(zip(self._slots, self._layouts, strict=True)):
            rows = np.flatnonzero(kinds == kind)
            sizes = np.add.reduceat(slots >= 0, 64 * layout.starts[:-1], dtype=float)
            for own in np.split(rows, range(_TESTS_PER_TASK, len(rows), _TESTS_PER_TASK)):
                neither = np.prod(1 - layout.own_chance[tests[own, 1:]], axis=1)
                forced[own] = np.maximum(layout.own_chance[tests[own, 0]] - neither, 0) @ sizes
        return forced

    def set(self, rows: Sequence[int] | Ints) -> SetTest:
        """Test a set of any size for exclusivity: each member is redrawn against the union of those before it."""
        order = np.array(sorted(rows, key=lambda row: self._rank[row]), np.int64)
        bits = self._bits[order]
        overlap = int(ones(bits).sum() - ones(np.bitwise_or.reduce(bits)))
        excess, p, _, mid = _set_tail([self._layouts[kind] for kind in self._kind[order]], order)
        return SetTest(overlap, max(overlap - excess, 0.0), p, mid)

    def in_groups(self, sets: Sequence[Sequence[int]], groups: NDArray[np.bool_]) -> Tails:
        """`differences` at equal burden, for every set in every group: sets x groups, flat."""
        which, group = np.divmod(np.arange(len(sets) * len(groups)), len(groups))
        return self.differences(sets, groups, which, group).held

    def differences(
        self, sets: Sequence[Sequence[int]], groups: NDArray[np.bool_], which: Ints, group: Ints
    ) -> Differences:
        """Test whether having the whole set ``which`` is commoner or rarer in its ``group`` of tumours.

        At equal burden, p is the larger of those with a passenger's odds within bands and with the set's own. The
        plain frequencies must differ in the same direction.

        A driver adds to its tumour's total, so at equal totals it seems to avoid groups that are rich in passengers.
        That bias is about sqrt(n R2) / t standard errors, for a set in n tumours, a median total t and a group whose
        R2 with burden is ``by_burden``. Unless it is negligible, p is also at least the plain p.
        """
        tests, rows = np.column_stack([which, len(sets) + group]), [list(members) for members in sets]
        kinds = np.array([self._kind[members].max() for members in rows], np.int64)[which]
        sides = np.vstack([groups, ~groups])
        layouts = [of_sets(*own, rows, sides) for own in zip(self._slots, self._layouts, strict=True)]
        held = self._run(layouts, kinds, tests, 0, "either")
        if not self._plain:
            return Differences(held, held, np.zeros(len(groups)))
        plain = self._run([of_sets(*self._plain, rows, groups)], 0 * kinds, tests, 0, "either")
        # Only a lower tail is tested with the set's own odds, so an excess is also tested as a lack in the others.
        more = np.flatnonzero((held.excess > 0) & (held.mid < MAX_Q))
        lacking = self._run(layouts, kinds[more], tests[more] + [0, len(groups)], 0, "exclusive")
        p = np.array([held.p, held.mid])
        p[:, more] = np.maximum(p[:, more], [lacking.p, lacking.mid])

        by_burden = self._explained_by_burden(groups)
        typical = np.array([_median_total(*own) for own in zip(self._slots, self._layouts, strict=True)])
        tumours = ones(layouts[0].bits)[which]
        biased = ~(np.sqrt(tumours * by_burden[group].clip(0)) <= NEGLIGIBLE_BIAS * typical[kinds])
        p = np.where(biased, np.maximum(p, [plain.p, plain.mid]), p)
        p[:, held.excess * plain.excess <= 0] = 1
        return Differences(held._replace(p=p[0], mid=p[1]), plain, by_burden)

    def _explained_by_burden(self, groups: NDArray[np.bool_]) -> Floats:
        """The adjusted R-squared of each group on classes of burden, within the strata that it has tumours in."""
        assert self._plain
        coarse, fine = (
            classes_of(slots, layout, groups.shape[1])
            for slots, layout in (self._plain, (self._slots[0], self._layouts[0]))
        )
        explained = np.zeros(len(groups))
        for number, group in enumerate(groups):
            kept = np.isin(coarse, coarse[group]) & (fine >= 0)
            total, left = (_residual_variance(group[kept], classes[kept]) for classes in (coarse, fine))
            explained[number] = 1 - left / total if total > 0 else 0.0
        return explained

    def _tails(self, tests: Ints, given: int, side: Side) -> Tails:
        tails = self._run(self._layouts, self._kind[tests[:, 0]], tests, given, side)
        if self._plain and side != "exclusive":
            # Where mutations are few, holding totals equal can itself make two independent drivers co-occur.
            more = np.flatnonzero((tails.excess > 0) & (tails.mid < MAX_Q))
            plain = self._run([self._plain[1]], 0 * more, tests[more], given, "co-occurring")
            tails.p[more] = np.maximum(tails.p[more], plain.p)
            tails.mid[more] = np.maximum(tails.mid[more], plain.mid)
        return tails


def _median_total(slots: Ints, layout: Layout) -> float:
    totals = np.repeat(layout.totals, 64 * np.diff(layout.starts))[slots >= 0]
    return float(np.median(totals)) if len(totals) else 0.0


def _residual_variance(inside: NDArray[np.bool_], classes: Ints) -> float:
    """The unbiased variance within classes; NaN if no class has two tumours."""
    sizes = np.bincount(classes)
    counts, sizes = np.bincount(classes, inside)[sizes > 0], sizes[sizes > 0]
    freedom = len(classes) - len(sizes)
    return float(counts @ (1 - counts / sizes)) / freedom if freedom else np.nan


def _set_tail(layouts: Sequence[Layout], order: Ints) -> tuple[float, float, float, float]:
    parts, side = [np.empty((0, 5))], _SIDES["exclusive"]
    for number, layout in enumerate(layouts[1:], 1):
        members = order[number::-1].copy()
        scratch, cells, _ = _scratch(layout, len(members))
        parts.append(cells[: fill_cells(tuple(layout), members, -1, side, scratch, cells)])
        parts[-1][:, BLOCK] = parts[-1][:, BLOCK] * len(order) + number
    cells = np.concatenate(parts)
    return overlap_tail(cells, len(cells), side, np.empty((len(cells), 6)), ACCURATE)


def _run(
    least_z: float, layouts: Sequence[Layout], kinds: Ints, tests: Ints, given: int, side: Side
) -> Tails:
    work = partial(_test, least_z, layouts, given, _SIDES[side])
    if len(tests) <= _TESTS_PER_TASK:
        return Tails(*work((kinds, tests)).T)
    cuts = range(_TESTS_PER_TASK, len(tests), _TESTS_PER_TASK)
    return Tails(
        *np.concatenate(pmap(work, zip(np.split(kinds, cuts), np.split(tests, cuts), strict=True))).T
    )


def _test(
    least_z: float, layouts: Sequence[Layout], given: int, side: int, task: tuple[Ints, Ints]
) -> Floats:
    kinds, tests = task
    out = np.empty((len(tests), len(Tails._fields)))
    for kind, layout in enumerate(layouts):
        chosen = kinds == kind if len(layouts) > 1 else slice(None)
        own = np.ascontiguousarray(tests[chosen], np.int64)
        part = np.empty((len(own), out.shape[1]))
        test_rows(tuple(layout), own, given, side, least_z, *_scratch(layout, tests.shape[1]), part)
        out[chosen] = part
    return out


def _scratch(layout: Layout, members: int) -> tuple[Ints, Floats, Floats]:
    cells = 2 * members * len(layout.band)
    return np.empty((5, members), np.int64), np.empty((cells, 5)), np.empty((cells, 6))
