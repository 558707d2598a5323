"""The default search: sets whose members occur together beyond chance, and beyond their subsets."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

from oncoscale.arrays import Bits, Floats, Ints, Mask
from oncoscale.background.overlap import OverlapTest
from oncoscale.defaults import MAX_Q, WHOLE_COHORT
from oncoscale.features import Features, pack, unpack
from oncoscale.features.matrix import ones
from oncoscale.parallel import pmap
from oncoscale.rules.counting import MIN_SAMPLES, least_count
from oncoscale.rules.design import Design, Weights
from oncoscale.rules.links import links
from oncoscale.rules.mining import together
from oncoscale.rules.pairs import all_pairs, is_explained
from oncoscale.rules.summary import Group
from oncoscale.stats.fdr import weighted_q

#: The p at which a set is worth extending, and at which two members still go together given the others.
NOMINAL = 0.05
#: The best sets of each size are extended: `SEEDS` of them, or up to `MAX_SEEDS` that have a `STRONG` p.
SEEDS, MAX_SEEDS, STRONG = 500, 3_000, 1e-4
#: A largest set is dropped once its p shows that it could not be significant even among this many findings.
FINDINGS = 1_000
#: The sets of each size get this share of the error rate that those of the size before get.
NEXT_SIZE = 0.5
#: The confidence at which some members stand for another.
IMPLIED = 0.9
_MANY_PAIRS = 50_000

_SCHEMA = pl.Schema(
    {
        "members": pl.List(pl.Int64()),
        "samples": pl.Int64(),
        "excess": pl.Float64(),
        "p": pl.Float64(),
        "share": pl.Float64(),
    }
)


_NO_SETS = _SCHEMA.to_frame()
_SETS = pl.Schema({**_SCHEMA, "q": pl.Float64(), "total": pl.Int64(), "expected": pl.Float64()})
_SPLITS = pl.Schema(
    {
        "set": pl.Int64(),
        **dict.fromkeys(("antecedent", "consequent"), pl.List(pl.Int64())),
        **dict.fromkeys(("left", "right", "samples", "total"), pl.Int64()),
        **dict.fromkeys(("p", "q"), pl.Float64()),
    }
)


@dataclass(frozen=True)
class _Search:
    features: Features
    prior: Floats
    types: Ints
    free: Mask  # features x features: not linked
    max_size: int


class _Task(NamedTuple):
    """Some tumours, the test among them alone, and the fewest of them that a set needs."""

    tumours: Mask
    test: OverlapTest
    least: int


def significant_sets(
    features: Features, design: Design, masks: dict[str, Mask], min_support: float | None, max_size: int
) -> tuple[list[Group], pl.DataFrame]:
    """The whole cohort and each group with their significant sets, and the sets that the strata explain.

    A set's p is the largest one-sided mid-p of any member against the rest (an intersection-union test, Berger 1982).
    Its q is a weighted Benjamini-Hochberg value over every set that could have been formed, in every group.
    """
    a, b = all_pairs(len(features))
    free = np.zeros((len(features), len(features)), bool)
    free[a, b] = free[b, a] = links(features, a, b) == 0
    search = _Search(
        replace(features, parent=None), design.prior(features), design.types(features), free, max_size
    )
    strata, everyone = features.strata, np.ones(len(features.samples), bool)
    parts = {name: mask for name, mask in masks.items() if MIN_SAMPLES <= mask.sum() < len(mask)}
    masks = {WHOLE_COHORT: everyone, **parts}
    least = [
        MIN_SAMPLES if min_support is None else max(least_count(min_support, mask.sum()), 2)
        for mask in masks.values()
    ]

    def test_of(strata: Ints) -> OverlapTest:
        return OverlapTest(features, strata=design.with_classes(strata), rough=True)

    # Each stratum is fitted by itself, so one fit serves all the groups.
    group = np.full(len(strata), -1)
    for number, mask in enumerate(parts.values()):
        group[mask] = number
    divided = np.where(group < 0, -1, strata * len(parts) + group)
    whole_test = in_groups = test_of(strata)
    if parts and len(np.unique(strata * (len(parts) + 1) + group)) > len(np.unique(strata)):
        in_groups = test_of(divided)
    tests = [whole_test, *map(in_groups.within, parts.values())]
    tasks = list(map(_Task, masks.values(), tests, least))
    pooling = [_Task(everyone, test_of(0 * strata), least[0])] if strata.max(initial=0) > 0 else []
    # Groups are uneven tasks, so with many pairs each group's tests are spread instead.
    work = partial(_candidates, search)
    found = (
        list(map(work, tasks + pooling))
        if len(a) > _MANY_PAIRS
        else pmap(work, tasks + pooling, label="Sets")
    )

    # The whole cohort has half of the error rate, and the groups share the other half by their sizes.
    grouped = sum(mask.sum() for mask in parts.values())
    shares = [1 / (1 + bool(parts)), *(mask.sum() / grouped / 2 for mask in parts.values())]
    sizes = [len(sets) for sets in found[: len(masks)]]
    tested = _with_q(
        pl.concat(found[: len(masks)]).with_columns(
            pl.col("share") * np.repeat(shares, sizes), group=np.repeat(range(len(masks)), sizes)
        )
    )
    passed = tested.filter(pl.col("q") < MAX_Q).partition_by("group", as_dict=True)
    none = _SETS.to_frame(), _SPLITS.to_frame()
    groups = [
        Group(
            name,
            "",
            mask,
            count,
            True,
            *(_read(features, mask, _closed(passed[key])) if key in passed else none),
        )
        for key, (name, mask), count in zip(np.ndindex(len(masks)), masks.items(), least, strict=True)
    ]
    whole = tested.filter(group=0)
    return groups, _explained(features, whole_test, whole, _with_q(found[-1]) if pooling else whole.clear())


def _with_q(sets: pl.DataFrame) -> pl.DataFrame:
    return sets.with_columns(q=weighted_q(sets["p"].to_numpy(), sets["share"].to_numpy()))


def _candidates(search: _Search, task: _Task) -> pl.DataFrame:
    """The sets with a nominal p in a task's tumours, each size grown from the size before."""
    (tumours, test, least), features = task, search.features
    bits = features.bits & pack(tumours)
    frequent = ones(bits) >= least
    sets = np.argwhere(np.triu(search.free & frequent & frequent[:, None]))
    parts = [_NO_SETS]
    if len(sets) == 0:
        return _NO_SETS
    partners = np.zeros_like(search.free)
    weights = Weights(features.take(frequent), search.prior[frequent], np.where(tumours, search.types, -1))
    by_size, place = NEXT_SIZE ** np.arange(search.max_size - 1), np.cumsum(frequent) - 1
    for size, of_size in enumerate(by_size / by_size.sum(), 2):
        samples = together(bits, sets)
        sets, samples = sets[samples >= least], samples[samples >= least]
        if not len(sets):
            break
        share = of_size * weights.shares(place[sets])
        useful = np.minimum(NOMINAL, FINDINGS * MAX_Q * share) if 2 < size == search.max_size else NOMINAL
        excess, p = _weakest(test, sets, useful)
        best = np.flatnonzero(p <= useful)
        best = best[np.argsort((p / share)[best], kind="stable")]
        sets, samples, excess, p = sets[best], samples[best], excess[best], p[best]
        columns = {"members": sets, "samples": samples, "excess": excess, "p": p, "share": share[best]}
        if len(sets):
            parts.append(pl.DataFrame(columns).cast(_SCHEMA).filter(_says_more(test, bits, sets, samples)))
        sets = sets[(np.arange(len(sets)) < SEEDS) | (p <= STRONG)][:MAX_SEEDS]
        if size == 2:
            partners[sets[:, 0], sets[:, 1]] = partners[sets[:, 1], sets[:, 0]] = True
        if size < search.max_size:
            seed, extra = np.nonzero(partners[sets].any(axis=1) & search.free[sets].all(axis=1))
            sets = np.unique(np.sort(np.column_stack([sets[seed], extra]), axis=1), axis=0)
    return pl.concat(parts)


def _weakest(test: OverlapTest, sets: Ints, give_up: Floats | float) -> tuple[Floats, Floats]:
    """The excess and p of the member that goes least with the rest, or of any above ``give_up``."""
    if sets.shape[1] == 2:
        tails = test.pairs(sets[:, 0], sets[:, 1], side="co-occurring")
        return tails.excess, tails.mid
    excess, p = np.zeros((2, len(sets)))
    for turn in range(sets.shape[1]):
        live = np.flatnonzero(p <= give_up)
        tails = test.joint(np.roll(sets[live], turn, axis=1))
        weaker = tails.mid > p[live]
        excess[live[weaker]], p[live[weaker]] = tails.excess[weaker], tails.mid[weaker]
    return excess, p


def _says_more(test: OverlapTest, bits: Bits, sets: Ints, samples: Ints) -> Mask:
    """Whether every two members go together among the tumours with all the others.

    That cannot be seen, and is not asked, where each of the two is all but implied by the rest of the set.
    """
    size, good = sets.shape[1], np.ones(len(sets), bool)
    if size == 2:
        return good
    implied = [samples >= IMPLIED * together(bits, np.delete(sets, place, axis=1)) for place in range(size)]
    for first, second in combinations(range(size), 2):
        others = [place for place in range(size) if place not in (first, second)]
        live = np.flatnonzero(good & ~(implied[first] & implied[second]))
        good[live] = (
            test.pairs(
                sets[live, first], sets[live, second], side="co-occurring", given=sets[live][:, others]
            ).p
            <= NOMINAL
        )
    return good


def _closed(sets: pl.DataFrame) -> pl.DataFrame:
    """Leave out each set whose tumours all have a larger one."""
    rows = [(tuple(members), samples) for members, samples in sets.select("members", "samples").iter_rows()]
    covered = {
        (subset, samples)
        for members, samples in rows
        for size in range(2, len(members))
        for subset in combinations(members, size)
    }
    return sets.filter(pl.Series([row not in covered for row in rows], dtype=pl.Boolean))


def _read(features: Features, mask: Mask, sets: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A group's sets, and every way to read each as a rule."""
    inside, assayed, rules, totals = pack(mask), features.assayed, [], []

    def count(tumours: Bits, members: list[int]) -> int:
        return int(ones(tumours & np.bitwise_and.reduce(features.bits[members])))

    for number, (members, samples, p, q) in enumerate(sets.select("members", "samples", "p", "q").rows()):
        tumours = inside & np.bitwise_and.reduce(assayed[members])
        totals.append(int(ones(tumours)))
        for size in range(1, len(members)):
            for right in map(list, combinations(members, size)):
                left = [member for member in members if member not in right]
                counts = count(tumours, left), count(tumours, right), samples, totals[-1]
                rules.append((number, left, right, *counts, p, q))
    sets = sets.with_columns(total=pl.Series(totals, dtype=pl.Int64), expected=_expected("excess"))
    return sets.select(_SETS.names()), pl.DataFrame(rules, _SPLITS, orient="row")


def _expected(excess: str) -> pl.Expr:
    return (pl.col("samples") - pl.col(excess)).clip(0)


def _explained(
    features: Features, test: OverlapTest, within: pl.DataFrame, pooled: pl.DataFrame
) -> pl.DataFrame:
    """The sets that are significant only while the strata are ignored."""
    pooled = _closed(pooled.filter(pl.col("q") < MAX_Q)).select(
        "members", "samples", pooled_excess="excess", pooled_q="q"
    )
    if pooled.is_empty():
        return pooled
    names, parts = features.samples["stratum"].unique().sort(), []
    for part in pooled.with_columns(size=pl.col("members").list.len()).partition_by("size"):
        sets = np.array(part["members"].to_list())
        excess, p = _weakest(test, sets, 1.0)
        holders = (unpack(np.bitwise_and.reduce(features.bits[row]), len(features.samples)) for row in sets)
        home = [np.bincount(features.strata[held]).argmax() for held in holders]
        parts.append(part.with_columns(excess=excess, within_p=p, stratum=names.gather(np.array(home))))
    table = pl.concat(parts).join(within.select("members", "q"), on="members", how="left")
    verdict = is_explained(
        *table.select("excess", pl.col("q").fill_null(1), "pooled_excess", "pooled_q").to_numpy().T
    )
    return table.filter(verdict).with_columns(
        expected=_expected("excess"), pooled_expected=_expected("pooled_excess")
    )
