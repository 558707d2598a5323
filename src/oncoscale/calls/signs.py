"""The signs that a change may show, each as a likelihood ratio against the behaviour of a passenger.

Each sign gives, for some chosen changes, the log of the ratio summed over their calls. What a passenger does is
measured once, in all the calls of the source. A sign that the input cannot show has a ratio of 1.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from oncoscale.arrays import Floats, Ints, Mask, sums
from oncoscale.calls.changes import KINDS, SUBSTITUTIONS, Changes, Chosen

#: A tumour's own rates are shrunk to its source's, which count for this many calls.
POOLED_CALLS = 10
#: The share of calls that break the pattern of their change, through a wrong label or a noisy count.
STRAY = 0.05
#: Two calls within this many bases can lie on one read.
READ_LENGTH = 100
#: A population frequency that clonal haematopoiesis seldom gives a somatic hotspot.
POLYMORPHIC = 0.001

#: Allele fractions are counted in bins that are even in their square root, which evens out binomial noise.
_EDGES = np.linspace(0, 1, 25) ** 2
_MIDDLES = (_EDGES[1:] + _EDGES[:-1]) / 2
#: The standard deviation of a heterozygous variant's fraction, and the share of inherited variants that are homozygous.
HETEROZYGOUS_SD, HOMOZYGOUS = 0.07, 0.1
#: The calls of one change share its quirks, so n of them count as n / (1 + (n - 1) x this) independent ones.
CORRELATION = 0.05
#: Aligners lose about half of the reads that carry an indel of this many bases.
HARD_TO_ALIGN = 10
#: More supporting reads than this say nothing more.
MANY_READS = 500
#: Log ratios are cut here, far beyond what a prior can offset, so that their products stay finite.
_LARGEST = 60

_BLUR = np.exp(-(np.subtract.outer(*[np.arange(len(_MIDDLES))] * 2) ** 2) / 2)
_BLUR /= _BLUR.sum(axis=1, keepdims=True)
_VAF = pl.col("vaf") * (1 + (pl.col("size").abs() >= HARD_TO_ALIGN).fill_null(False))
_FRACTIONS, _READS = _VAF.sqrt(), (_VAF * pl.col("depth")).log1p() / np.log(MANY_READS)


class FixedSigns:
    """The evidence that does not depend on the fit."""

    def __init__(self, every: Changes) -> None:
        known, flag = _in_normal(every.calls)
        self.normal_share = (flag.sum() + 1) / (known.sum() + POOLED_CALLS)
        self.in_normal = [
            np.bincount(every.tumour[rows], minlength=len(every.tumours)) for rows in (flag, known)
        ]
        frequency = pl.col("population_af")
        listed = (frequency > 0) | pl.col("known_snp") | pl.col("unconfirmed")
        self.inherited = [
            (flag, flag.mean()) for flag in map(every.having, (listed, frequency >= POLYMORPHIC))
        ]
        self.in_repeat = every.having(pl.col("repeat"))
        once = self.in_repeat[(every.kind == KINDS.index("inframe")) & (every.carriers == 1)]
        self.repeat_share = (once.sum() + 1) / (len(once) + POOLED_CALLS)

    def ratios(self, changes: Chosen) -> dict[str, Floats]:
        """Patterns x changes, in the order of `PATTERNS`."""
        return {
            "normal": _table(changes, *self.normal_reads(changes)),
            "population": _after_passenger(self.population(changes)),
            "neighbours": _table(changes, linked_calls(changes)),
            "sequence": _after_passenger([self.tandem_repeats(changes)]),
            "alleles": _after_passenger([other_alleles(changes)]),
        }

    def normal_reads(self, changes: Chosen) -> tuple[Floats, Floats]:
        """The matched normal has reads of the change in half of the carriers; and in nearly all."""
        known, flag = _in_normal(changes.calls)
        # How often the tumour's other calls have such reads.
        hits, total = (
            counts[changes.tumour] - own for counts, own in zip(self.in_normal, (flag, known), strict=True)
        )
        usual = (hits + POOLED_CALLS * self.normal_share) / (total + POOLED_CALLS)
        some, every = (changes.total(known * _flagged(flag, usual, share)) for share in (0.5, 1 - STRAY))
        return some, every

    def population(self, changes: Chosen) -> list[Floats]:
        """A database of inherited variants lists the change; and it is polymorphic there."""
        listed, common = (
            _flagged(flag[changes.places], usual, 1 - STRAY) * (usual > 0) for flag, usual in self.inherited
        )
        return [listed, listed + common]

    def tandem_repeats(self, changes: Chosen) -> Floats:
        """An in-frame indel lies in a tandem repeat."""
        inframe = changes.kind == KINDS.index("inframe")
        return inframe * _flagged(self.in_repeat[changes.places], self.repeat_share, 1 - STRAY)


class TumourSigns:
    """The evidence that compares a call with its tumour's others, each an error with chance ``wrong``, if any is."""

    def __init__(self, every: Changes, wrong: Floats | None) -> None:
        tumours, somatic = len(every.tumours), None if wrong is None else 1 - wrong
        self.wrong = np.broadcast_to(0.0, len(every.change)) if wrong is None else wrong
        counts = sums(_kind_cells(every), somatic, tumours * len(KINDS)).reshape(tumours, -1)
        burden = counts.sum(axis=1, keepdims=True) + 1
        counts += POOLED_CALLS * (counts.sum(axis=0) + 1) / burden.sum() * np.sqrt(burden / burden.mean())
        # No process makes splice mutations and no others.
        counts[:, KINDS.index("splice")] = burden[:, 0]
        self.by_kind, self.of_kind = counts, counts.sum(axis=0)
        self.fractions, self.reads = (_Histograms(every, values, somatic) for values in (_FRACTIONS, _READS))
        # For each call, the errors in other genes: of its tumour, and of all.
        self.own_errors = self.all_errors = self.wrong
        if wrong is not None:
            run = np.cumsum(
                np.diff(every.call_gene.astype(np.int64) * tumours + every.tumour, prepend=-1) != 0
            )
            self.own_errors = np.bincount(every.tumour, wrong)[every.tumour] - np.bincount(run, wrong)[run]
            self.all_errors = wrong.sum() - np.bincount(every.call_gene, wrong)[every.call_gene]

    def ratios(self, changes: Chosen) -> dict[str, Floats]:
        """Patterns x changes, in the order of `PATTERNS`."""
        somatic = 1 - self.wrong[changes.rows]
        shares = self.carrier_shares(changes, somatic)
        even = even_carriers(changes, shares)
        return {
            "carriers": _table(
                changes, even, self.noisy_carriers(changes, shares), even + one_batch(changes)
            ),
            "fractions": _table(changes, *self.allele_fractions(changes, somatic)),
        }

    def carrier_shares(self, changes: Chosen, somatic: Floats) -> Floats:
        """For each call, the chance that a passenger of its kind falls in its tumour.

        That is the tumour's share of the other ``somatic`` calls with the same base change, or of the indels, so that
        a process that only some tumours have is no error.
        """
        cell = _kind_cells(changes)
        return (self.by_kind.ravel()[cell] - somatic / 2).clip(somatic / 2 + 1e-3) / self.of_kind[
            cell % len(KINDS)
        ]

    def noisy_carriers(self, changes: Chosen, shares: Floats) -> Floats:
        """Tumours carry the change in proportion to their errors in other genes."""
        own, total = self.own_errors[changes.rows], self.all_errors[changes.rows]
        return changes.total(np.log((own + 1) / (total + len(changes.tumours)) / shares))

    def allele_fractions(self, changes: Chosen, somatic: Floats) -> list[Floats]:
        """The fractions are high for their tumours; they are low; they rest on few reads; they lie at a half or at one.

        With u a call's quantile among its tumour's somatic calls, the first three have densities 2u and 4(1 - u)^3.
        """
        inherited = np.exp(-(((_MIDDLES - 0.5) / HETEROZYGOUS_SD) ** 2) / 2) * np.diff(_EDGES)
        inherited *= (1 - HOMOZYGOUS) / inherited.sum()
        inherited[-1] = HOMOZYGOUS
        known, at, here, below = self.fractions.of(changes, somatic)
        counted, _, _, fewer = self.reads.of(changes, somatic)
        ratios = (
            (known, 2 * below),
            (known, 4 * (1 - below) ** 3),
            (counted, 4 * (1 - fewer) ** 3),
            (known, inherited[at] / here),
        )
        return [
            sums(changes.change[rows], np.log(STRAY + (1 - STRAY) * ratio), len(changes.gene))
            for rows, ratio in ratios
        ]


class _Histograms:
    """Each tumour's smoothed histogram of a value from 0 to 1, in which a call weighs ``somatic``."""

    def __init__(self, every: Changes, values: pl.Expr, somatic: Floats | None) -> None:
        bins = len(_MIDDLES)
        # The calls without a value go to a last bin, which is dropped.
        at = (values * bins).clip(0, bins - 1).fill_nan(None).cast(pl.Int8).fill_null(bins)
        self.at = every.calls.lazy().select(at).collect().to_series().to_numpy()
        counts = sums(every.tumour * (bins + 1) + self.at, somatic, len(every.tumours) * (bins + 1))
        counts = counts.reshape(-1, bins + 1)[:, :bins] @ _BLUR
        pooled = counts.sum(axis=0) + 1
        self.counts = counts + POOLED_CALLS * pooled / pooled.sum()
        self.running, self.totals = self.counts.cumsum(axis=1), self.counts.sum(axis=1)

    def of(self, changes: Chosen, somatic: Floats) -> tuple[Ints, Ints, Floats, Floats]:
        """The calls that have a value, its bin, and the shares of the tumour's other calls in it and below it."""
        at = self.at[changes.rows].astype(np.int64)
        known = np.flatnonzero(at < len(_MIDDLES))
        at, tumour, weight = at[known], changes.tumour[known], somatic[known]
        cell, total = tumour * len(_MIDDLES) + at, self.totals[tumour] - weight
        here, upto = (
            (table.ravel()[cell] - weight * own.diagonal()[at]) / total
            for table, own in ((self.counts, _BLUR), (self.running, _BLUR.cumsum(axis=1)))
        )
        return known, at, here, upto - here / 2


def _after_passenger(ratios: Sequence[Floats] | Floats) -> Floats:
    """Patterns x changes, after a row for the passenger's pattern."""
    return np.vstack([np.zeros_like(ratios[0]), ratios])


def _table(changes: Changes, *totals: Floats) -> Floats:
    """Sums over calls as one table, allowing for their correlation."""
    ratios = np.array(totals) / (1 + CORRELATION * (changes.carriers - 1))
    return _after_passenger(ratios.clip(-_LARGEST, _LARGEST))


def _flagged(flag: Mask | Floats, usual: Floats | float, share: float) -> Floats:
    """The log ratio of a yes-or-no sign that ``share`` of the calls show beyond the ``usual`` ones."""
    return np.where(flag > 0, np.log1p(share * (1 / np.maximum(usual, 1e-9) - 1)), np.log1p(-share))


def _in_normal(calls: pl.DataFrame) -> tuple[Mask, Mask]:
    """The calls whose matched normal was read, and those that it has reads of."""
    normal = pl.col("normal_vaf")
    known, flag = calls.select(known=normal.is_not_null(), flag=normal > STRAY * pl.col("vaf").fill_null(0))
    return known.to_numpy(), flag.fill_null(False).to_numpy()


def _kind_cells(changes: Changes) -> Ints:
    """Each call's place in a table of tumours by `KINDS`, in which the indels are one kind."""
    return changes.tumour * len(KINDS) + np.minimum(changes.kind, KINDS.index("slippage"))[changes.change]


def even_carriers(changes: Changes, shares: Floats) -> Floats:
    """Every tumour is as likely to carry the change, whatever its burden."""
    return changes.total(-np.log(shares * len(changes.tumours)))


def one_batch(changes: Changes) -> Floats:
    """The carriers come from one ``batch``, which holds the ``batch_share`` of their cancer type's tumours."""
    batch, share = (changes.tumours[name].to_numpy()[changes.tumour] for name in ("batch", "batch_share"))
    if (share == 1).all():
        return np.zeros(len(changes.gene))
    cells, cell = np.unique(changes.change * (batch.max() + 1) + batch, return_inverse=True)
    # Were the batch a call's own, the call would gain this much over being a stray one.
    gain = np.bincount(cell, np.log1p((1 - STRAY) / STRAY / share) * (share < 1))
    prior = np.log(np.bincount(cell, share) / np.bincount(cell))
    starts = np.flatnonzero(np.diff(cells // (batch.max() + 1), prepend=-1))
    return np.maximum.reduceat(gain + prior, starts) + changes.total(np.log(STRAY) * (share < 1))


def linked_calls(changes: Changes) -> Floats:
    """The change comes with the same neighbour in several tumours, as the differences of a paralogue do."""
    place = (
        changes.calls.select(pl.coalesce("pos", 3 * pl.col("residue")).fill_null(0)).to_series().to_numpy()
    )
    shared = np.flatnonzero(changes.carriers[changes.change] > 1)
    shared = shared[np.lexsort((place[shared], changes.tumour[shared], changes.call_gene[shared]))]
    # Adjacent bases are one double substitution that the caller split.
    gap = np.diff(place[shared])
    near = (np.diff(changes.tumour[shared]) == 0) & (np.diff(changes.call_gene[shared]) == 0)
    near = np.flatnonzero(near & (gap > 1) & (gap <= READ_LENGTH))
    one, other = shared[near], shared[near + 1]
    pairs = changes.change[one] * len(changes.gene) + changes.change[other]
    _, pair, times = np.unique(pairs, return_inverse=True, return_counts=True)
    flag = np.zeros(len(place), bool)
    flag[one[times[pair] > 1]] = flag[other[times[pair] > 1]] = True
    recurrent = changes.carriers[changes.change] > 1
    return changes.total(recurrent * _flagged(flag, STRAY, 0.5))


def other_alleles(changes: Changes) -> Floats:
    """Other tumours have other non-silent changes of the same residue, as at most true hotspots."""
    usual = -np.expm1(-changes.density[changes.gene])
    # A repeat has many alleles of indels without any selection.
    return (changes.kind < SUBSTITUTIONS) * _flagged(changes.accompanied, usual, 0.5)
