"""Neutral rates per gene and class: a regression on the genes that look neutral, and the spread about it.

The count of gene g in class k is Poisson with mean ``expected[g, k] * exp(u[g] + e[g, k])``. ``expected`` is
log-linear in the gene's length, the prior's traits and its neighbours' counts. ``u`` is normal, shared by the
classes, and updated by the gene's silent count. ``e`` is normal, with a variance for each class.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oncoscale.arrays import Floats
from oncoscale.background.catalogue import TYPICAL_LENGTH, Catalogue
from oncoscale.background.counts import FRAMESHIFT, MISSENSE, NONSENSE, SILENT, SPLICE
from oncoscale.background.hypermutable import excess_of_kind, excess_of_paralogues, transcription_damage
from oncoscale.cohort.mutations import CLASSES
from oncoscale.stats.counts import neighbour_sums, regress, upper_tail
from oncoscale.stats.lognormal import added_variance, log_rate, tail_shape

#: What a cohort's variances of log rates are taken to be before its own counts are seen.
VARIANCE = 0.08
#: The least variance that silent, missense and truncating mutations each have of their own: gene models
#: and calling are never exact, least of all for indels.
LEAST_VARIANCE = (0.01, 0.015, 0.06)
#: Added in exomes without silent calls, where a badly called gene cannot be told from a weak driver.
UNCHECKED_VARIANCE = 0.1
#: Added for a gene that the regression is known not to describe: its own silent count then sets its rate.
OUTLIER_VARIANCE = 2.0
#: An input has had its silent calls removed if they number less than this share of its missense calls.
FEWEST_SILENT = 0.05
#: A catalogue of no more genes than this is a panel.
LARGEST_PANEL = 2000
#: A gene's missense count is a control for its truncating one unless its own p-value is below this.
CONTROL_LEVEL = 0.05
#: No gene is taken to have indels at less than this share of the usual rate for its length.
LEAST_INDELS = 0.5
#: A gene lies in a hypermutated locus if this many others within this many bases have far too many silent calls.
LOCUS_GENES, LOCUS_REACH = 2, 200_000
TRUNCATING = slice(NONSENSE, FRAMESHIFT + 1)


@dataclass(frozen=True)
class Rates:
    """The fitted background of each gene.

    Attributes
    ----------
    expected, variance
        The mean counts (genes x classes), and the variance of the log rate, before the gene's own are seen.
    local, missense_shape
        The factor on ``expected`` given the gene's silent count, and the gamma shape of what stays uncertain.
    truncating_local, truncating_shape
        The same for a test of truncating mutations, in which the gene's missense count is a control too.
    neutral
        False where the counts alone show an excess.
    """

    expected: Floats
    variance: Floats
    local: Floats
    truncating_local: Floats
    missense_shape: Floats
    truncating_shape: Floats
    neutral: NDArray[np.bool_]


def fit_rates(genes: Catalogue, assay_counts: list[Floats], extra: Floats, bias: Floats) -> Rates:
    """Fit to each assay's counts (genes x classes).

    ``extra`` holds further standardised covariates, and ``bias`` each class's log share of each gene's rate.
    """
    table, counts = genes.genes, np.sum(assay_counts, axis=0)
    size = np.log(table["size"].to_numpy() / TYPICAL_LENGTH)
    rate, region, gc, transversions, uncertainty = (
        table.select("rate", "region", "gc", "transversions", "rate_variance").to_numpy().T
    )
    ones, places = np.ones(len(table)), _Places(table)
    design = np.column_stack([ones, size, rate, region, gc, transversions, extra])
    # A panel's genes were chosen for being drivers, so they say little of how neutral rates vary.
    freedom = 1.0 if len(table) > LARGEST_PANEL else 0.1
    centre = np.array([0, 1, 1, 0, 0, 0, *np.zeros(extra.shape[1])], float)
    spread = np.array([3, *freedom * np.array([0.2, 0.4, 0.4, 0.3, 0.3, *np.full(extra.shape[1], 0.05)])])
    shared, by_class, nearby = np.exp(design @ centre), np.exp(bias), np.zeros((len(table), 2))

    def expect(neutral: NDArray[np.bool_]) -> Floats:
        weight = shared[:, None] * by_class
        indels, length = weight[:, FRAMESHIFT:], np.exp(size)[:, None]
        np.maximum(indels, LEAST_INDELS * length * indels.sum(axis=0) / length.sum(), out=indels)
        used = genes.covered & neutral[:, None]
        totals = np.array([part[used[:, assay]].sum(axis=0) for assay, part in enumerate(assay_counts)])
        totals[:, MISSENSE:] += 0.5
        room = np.where(used.any(axis=0), used, genes.covered).T @ weight
        return weight * (genes.covered @ (totals / np.maximum(room, 1e-9)))

    rates = _first_guess(counts, expect(ones > 0), uncertainty)
    expected = expect(rates.neutral)
    for last in (False, True):
        neutral = rates.neutral
        seen, wanted = counts * neutral[:, None], expected * neutral[:, None]
        if last:
            nearby = places.excess(seen.sum(axis=1), wanted.sum(axis=1))
        full = np.column_stack([design, nearby])
        coefficients = regress(
            seen.sum(axis=1),
            full,
            wanted.sum(axis=1) / shared,
            variance=rates.variance,
            centre=np.append(centre, [0, 0]),
            spread=np.append(spread, [0.3, 0.3]),
        )
        shared = np.exp(full @ coefficients)
        wanted = expect(neutral) * neutral[:, None]
        for number in range(len(CLASSES)) if last else ():
            own = np.column_stack([ones, bias[:, number], rate, gc, size])
            change = regress(
                seen[:, number],
                own,
                wanted[:, number],
                variance=rates.variance,
                centre=np.zeros(5),
                spread=np.array([1, 0.3, 0.2, 0.1, 0.05]) * freedom,
            )
            by_class[:, number] *= np.exp(own @ change)
        expected = expect(neutral)
        known = uncertainty * np.clip(coefficients[2], 0.7, 2) ** 2
        if not last:
            rates = _posterior(counts, expected, known + VARIANCE, fit=False)
    expected *= excess_of_kind(table["kind"], counts, expected)[:, None]
    if len(table) > LARGEST_PANEL and (hard := table["paralogous"].to_numpy()).any():
        excess, variance = excess_of_paralogues(counts[hard], expected[hard], known[hard], VARIANCE)
        expected[hard] *= excess
        known[hard] += variance
    seen, wanted = counts[:, SILENT] * _has_silent(counts), expected[:, SILENT]
    added, outlying = added_variance(seen, wanted, known, usual=VARIANCE)
    if not _has_silent(counts):
        added = added_variance(counts[:, MISSENSE], expected[:, MISSENSE], known, usual=VARIANCE)[0]
    # Far too many silent calls show where the calling or the model fails: in one gene, or in a whole locus.
    locus = places.around(outlying > 0.5) >= LOCUS_GENES
    expected[locus] *= np.maximum(places.around(seen)[locus] / places.around(wanted)[locus], 1)[:, None]
    prone = table["indel_prone"].to_numpy()
    if len(table) > LARGEST_PANEL:
        prone = prone | (transcription_damage(table, counts, expected) > 0.5)
    # The indels of such a gene are its background, also those that fall on splice sites.
    expected[prone, SPLICE:] = np.maximum(expected[prone, SPLICE:], counts[prone, SPLICE:])
    outlying[locus | prone | table["kind"].is_not_null().to_numpy()] = 1
    return _posterior(counts, expected, known + added + OUTLIER_VARIANCE * outlying, fit=True)


def _has_silent(counts: Floats) -> bool:
    return bool(counts[:, SILENT].sum() >= FEWEST_SILENT * counts[:, MISSENSE].sum())


def _first_guess(counts: Floats, expected: Floats, uncertainty: Floats) -> Rates:
    """Rates scaled to leave out the most mutated genes, which on a panel hold most of the mutations."""
    capped = np.minimum(counts.sum(axis=1), 2 * expected.sum(axis=1) + 3)
    scaled = expected * capped.sum() / max(expected.sum(), 1e-9)
    return _posterior(counts, scaled, uncertainty + VARIANCE, fit=False)


class _Places:
    """The genes in their order on the genome. Those without a place have no neighbours."""

    def __init__(self, table: pl.DataFrame) -> None:
        placed = table.select("chrom", "pos").with_row_index().drop_nulls().sort("chrom", "pos", "index")
        self.order, self.line = placed["index"].to_numpy(), placed["chrom"].rle_id().to_numpy()
        along = self.line * 2.0**40 + placed["pos"].to_numpy()
        self.first, self.beyond = np.searchsorted(along, [along - LOCUS_REACH, along + LOCUS_REACH])

    def excess(self, seen: Floats, wanted: Floats) -> Floats:
        """How much more the genes around each gene are mutated than expected, near and far."""
        excess = np.zeros((len(seen), 2))
        for column, reach in enumerate((3, 30)):
            sums = [neighbour_sums(values[self.order], self.line, reach) + 10 for values in (seen, wanted)]
            excess[self.order, column] = np.log(sums[0] / sums[1])
        return excess

    def around(self, values: Floats | NDArray[np.bool_]) -> Floats:
        """The sum over the other genes within `LOCUS_REACH`."""
        sums, running = np.zeros(len(values)), np.append(0.0, np.cumsum(values[self.order]))
        sums[self.order] = running[self.beyond] - running[self.first] - values[self.order]
        return sums


def _posterior(counts: Floats, expected: Floats, variance: Floats, *, fit: bool) -> Rates:
    """Update each gene's rate with its control counts, and see which genes still look neutral.

    In a neutral gene, missense mutations say as much about the rate as silent ones do, and there are more of
    them. They are what shows the truncations of a long suppressor on a panel without silent calls.
    """
    checked = _has_silent(counts)
    unchecked = UNCHECKED_VARIANCE * (not checked and len(counts) > LARGEST_PANEL)
    # A class's own variance limits what its count says of the shared rate. Stray silent calls say nothing.
    trust = checked / (1 + LEAST_VARIANCE[0] * expected[:, SILENT])
    seen, wanted = trust * counts[:, SILENT], trust * expected[:, SILENT]

    def judge(classes: slice, least: float, seen: Floats, wanted: Floats) -> tuple[Floats, Floats, Floats]:
        """Given these control counts: the local factor, the gamma shape, and the p-value of a clear excess."""
        mode, left = log_rate(seen, wanted, variance)
        local = np.exp(mode + left / 2)
        count, mean = counts[:, classes].sum(axis=1), local * expected[:, classes].sum(axis=1)
        own = added_variance(count, mean, left, usual=VARIANCE)[0] if fit else VARIANCE
        added = max(own, least) + 1 / (mean.sum() + 1) + unchecked
        # The gamma is matched to the log-normal where a significant count would put the rate: 4 standard
        # deviations out where the rate's uncertainty dominates, and 3 where Poisson noise does.
        deviations = 4 - 1 / (1 + mean * (left + added))
        shape = tail_shape(wanted * np.exp(mode), variance, added, deviations)
        p, high = np.ones(len(counts)), count > mean + 2 * np.sqrt(mean)
        p[high] = upper_tail(count[high], mean[high], shape[high])
        return local, shape, p

    local, missense_shape, p_missense = judge(slice(MISSENSE, NONSENSE), LEAST_VARIANCE[1], seen, wanted)
    trust = (p_missense > CONTROL_LEVEL) / (1 + LEAST_VARIANCE[1] * expected[:, MISSENSE])
    seen, wanted = seen + trust * counts[:, MISSENSE], wanted + trust * expected[:, MISSENSE]
    truncating_local, truncating_shape, p_truncating = judge(TRUNCATING, LEAST_VARIANCE[2], seen, wanted)
    neutral = np.minimum(p_missense, p_truncating) > min(0.02, 4 / len(counts))
    return Rates(expected, variance, local, truncating_local, missense_shape, truncating_shape, neutral)
