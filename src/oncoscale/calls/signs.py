"""The signs that a change may show, each as a likelihood ratio against the behaviour of a passenger.

Every function returns, for each change, the log of the ratio summed over its calls. What a passenger does is measured
in the source itself. A sign that the input cannot show has a ratio of 1.
"""

import numpy as np
import polars as pl

from oncoscale.arrays import Floats, Ints, Mask, sums
from oncoscale.calls.changes import KINDS, SUBSTITUTIONS, Changes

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


def fixed_ratios(changes: Changes) -> dict[str, Floats]:
    """Patterns x changes, in the order of `PATTERNS`, for the evidence that does not depend on the fit."""
    return {
        "normal": _table(changes, *normal_reads(changes)),
        "population": np.pad(population(changes), ((1, 0), (0, 0))),
        "neighbours": _table(changes, linked_calls(changes)),
        "sequence": np.pad([tandem_repeats(changes)], ((1, 0), (0, 0))),
        "alleles": np.pad([other_alleles(changes)], ((1, 0), (0, 0))),
    }


def tumour_ratios(changes: Changes, wrong: Floats) -> dict[str, Floats]:
    """The same for the evidence that compares a call with its tumour's others, each an error with chance ``wrong``."""
    shares = carrier_shares(changes, 1 - wrong)
    even = even_carriers(changes, shares)
    return {
        "carriers": _table(changes, even, noisy_carriers(changes, shares, wrong), even + one_batch(changes)),
        "fractions": _table(changes, *allele_fractions(changes, 1 - wrong)),
    }


def _table(changes: Changes, *totals: Floats) -> Floats:
    """Sums over calls as one table, allowing for their correlation, after a row for the passenger's pattern."""
    ratios = np.array(totals) / (1 + CORRELATION * (changes.carriers - 1))
    return np.pad(ratios.clip(-_LARGEST, _LARGEST), ((1, 0), (0, 0)))


def _flagged(flag: Mask | Floats, usual: Floats | float, share: float) -> Floats:
    """The log ratio of a yes-or-no sign that ``share`` of the calls show beyond the ``usual`` ones."""
    return np.where(flag > 0, np.log1p(share * (1 / np.maximum(usual, 1e-9) - 1)), np.log1p(-share))


def _tumour_rate(changes: Changes, flag: Mask, known: Mask) -> Floats:
    """For each call, how often its tumour's other calls have the flag."""
    pooled = (flag.sum() + 1) / (known.sum() + POOLED_CALLS)
    hits, total = (np.bincount(changes.tumour, values)[changes.tumour] - values for values in (flag, known))
    return (hits + POOLED_CALLS * pooled) / (total + POOLED_CALLS)


def carrier_shares(changes: Changes, somatic: Floats) -> Floats:
    """For each call, the chance that a passenger of its kind falls in its tumour.

    That is the tumour's share of the other ``somatic`` calls with the same base change, or of the indels, so that
    a process that only some tumours have is no error.
    """
    kind, tumours = changes.kind[changes.change], changes.tumour.max() + 1
    cell = changes.tumour * len(KINDS) + np.minimum(kind, KINDS.index("slippage"))
    counts = np.bincount(cell, somatic, tumours * len(KINDS)).reshape(tumours, -1)
    burden = counts.sum(axis=1, keepdims=True) + 1
    counts += POOLED_CALLS * (counts.sum(axis=0) + 1) / burden.sum() * np.sqrt(burden / burden.mean())
    # No process makes splice mutations and no others.
    counts[:, KINDS.index("splice")] = burden[:, 0]
    return (counts.ravel()[cell] - somatic / 2).clip(somatic / 2 + 1e-3) / counts.sum(axis=0)[
        cell % len(KINDS)
    ]


def even_carriers(changes: Changes, shares: Floats) -> Floats:
    """Every tumour is as likely to carry the change, whatever its burden."""
    return changes.total(-np.log(shares * (changes.tumour.max() + 1)))


def noisy_carriers(changes: Changes, shares: Floats, wrong: Floats) -> Floats:
    """Tumours carry the change in proportion to their errors in other genes. A call is one with chance ``wrong``."""
    tumours = changes.tumour.max() + 1
    run = np.cumsum(np.diff(changes.call_gene * tumours + changes.tumour, prepend=-1) != 0)
    own = np.bincount(changes.tumour, wrong)[changes.tumour] - np.bincount(run, wrong)[run]
    total = wrong.sum() - np.bincount(changes.call_gene, wrong)[changes.call_gene]
    return changes.total(np.log((own + 1) / (total + tumours) / shares))


def one_batch(changes: Changes) -> Floats:
    """The carriers come from one ``batch``, which holds the ``batch_share`` of their cancer type's tumours."""
    batch, share = (changes.calls[name].to_numpy() for name in ("batch", "batch_share"))
    if share.min() == 1:
        return np.zeros(len(changes.gene))
    cells, cell = np.unique(changes.change * (batch.max() + 1) + batch, return_inverse=True)
    # Were the batch a call's own, the call would gain this much over being a stray one.
    gain = np.bincount(cell, np.log1p((1 - STRAY) / STRAY / share) * (share < 1))
    prior = np.log(np.bincount(cell, share) / np.bincount(cell))
    starts = np.flatnonzero(np.diff(cells // (batch.max() + 1), prepend=-1))
    return np.maximum.reduceat(gain + prior, starts) + changes.total(np.log(STRAY) * (share < 1))


def allele_fractions(changes: Changes, somatic: Floats) -> list[Floats]:
    """The fractions are high for their tumours; they are low; they rest on few reads; they lie at a half or at one.

    With u a call's quantile among its tumour's somatic calls, the first three have densities 2u and 4(1 - u)^3.
    """
    long = (pl.col("size").abs() >= HARD_TO_ALIGN).fill_null(False)
    vaf = pl.col("vaf") * (1 + long)
    fractions, reads = changes.calls.select(
        vaf.sqrt(), reads=(vaf * pl.col("depth")).log1p() / np.log(MANY_READS)
    )
    inherited = np.exp(-(((_MIDDLES - 0.5) / HETEROZYGOUS_SD) ** 2) / 2) * np.diff(_EDGES)
    inherited *= (1 - HOMOZYGOUS) / inherited.sum()
    inherited[-1] = HOMOZYGOUS
    known, at, here, below = _histograms(changes, fractions.to_numpy(), somatic)
    counted, _, _, fewer = _histograms(changes, reads.to_numpy(), somatic)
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


def _histograms(changes: Changes, values: Floats, somatic: Floats) -> tuple[Ints, Ints, Floats, Floats]:
    """The calls that have a value from 0 to 1, its bin, and the shares of the tumour's other calls in it and below it.

    A tumour's histogram is smoothed, and each call in it weighs ``somatic``.
    """
    known = np.flatnonzero(~np.isnan(values))
    bins, tumour, weight = len(_MIDDLES), changes.tumour[known], somatic[known]
    at = np.minimum((values[known] * bins).astype(np.int64), bins - 1)
    blur = np.exp(-(np.subtract.outer(np.arange(bins), np.arange(bins)) ** 2) / 2)
    blur /= blur.sum(axis=1, keepdims=True)
    cell = tumour * bins + at
    counts = np.bincount(cell, weight, (changes.tumour.max() + 1) * bins).reshape(-1, bins) @ blur
    pooled = counts.sum(axis=0) + 1
    counts += POOLED_CALLS * pooled / pooled.sum()
    total = counts.sum(axis=1)[tumour] - weight
    here, upto = (
        (table.ravel()[cell] - weight * own.diagonal()[at]) / total
        for table, own in ((counts, blur), (counts.cumsum(axis=1), blur.cumsum(axis=1)))
    )
    return known, at, here, upto - here / 2


def tandem_repeats(changes: Changes) -> Floats:
    """An in-frame indel lies in a tandem repeat."""
    shown = changes.total(changes.calls["repeat"].to_numpy()) > 0
    inframe = changes.kind == KINDS.index("inframe")
    usual = (shown[inframe & (changes.carriers == 1)].sum() + 1) / (
        (inframe & (changes.carriers == 1)).sum() + POOLED_CALLS
    )
    return inframe * _flagged(shown, usual, 1 - STRAY)


def normal_reads(changes: Changes) -> tuple[Floats, Floats]:
    """The matched normal has reads of the change in half of the carriers; and in nearly all."""
    normal, vaf = (changes.calls[name].to_numpy() for name in ("normal_vaf", "vaf"))
    known, flag = ~np.isnan(normal), normal > STRAY * np.nan_to_num(vaf)
    usual = _tumour_rate(changes, flag, known)
    some, every = (changes.total(known * _flagged(flag, usual, share)) for share in (0.5, 1 - STRAY))
    return some, every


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


def population(changes: Changes) -> tuple[Floats, Floats]:
    """A database of inherited variants lists the change; and it is polymorphic there."""
    frequency = pl.col("population_af")
    flags = changes.calls.select(
        listed=(frequency > 0) | pl.col("known_snp") | pl.col("unconfirmed"), common=frequency >= POLYMORPHIC
    ).fill_null(False)
    listed, common = (changes.total(flag.to_numpy()) > 0 for flag in flags)
    ratios = [_flagged(flag, flag.mean(), 1 - STRAY) * flag.any() for flag in (listed, common)]
    return ratios[0], ratios[0] + ratios[1]


def other_alleles(changes: Changes) -> Floats:
    """Other tumours have other non-silent changes of the same residue, as at most true hotspots."""
    changing = changes.effect > 0
    alleles = np.bincount(changes.residue, changing)[changes.residue]
    # Two changes of one codon in one tumour are one event.
    rows, size = np.flatnonzero((changing & (alleles > 1))[changes.change]), changes.tumour.max() + 1
    pairs = np.unique(changes.residue[changes.change[rows]] * size + changes.tumour[rows])
    tumours = np.bincount(pairs // size, minlength=len(changing))[changes.residue]
    flag = (alleles > 1) & (tumours > changes.carriers)
    # A repeat has many alleles of indels without any selection.
    return (changes.kind < SUBSTITUTIONS) * _flagged(flag, -np.expm1(-changes.density), 0.5)
