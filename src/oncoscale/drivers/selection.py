"""The test of selection on genes: a count of mutations in which each weighs what it says."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri, pdtrc

from oncoscale.analysis import Result
from oncoscale.arrays import Floats, Ints, run_starts, sums
from oncoscale.background.counts import FRAMESHIFT, INFRAME, MISSENSE, NONSENSE, SILENT, SPLICE
from oncoscale.background.model import Background, added_genes, best_of
from oncoscale.cohort.mutations import CLASSES
from oncoscale.drivers.evidence import mutation_covariates
from oncoscale.drivers.tables import GENES
from oncoscale.parallel import pmap
from oncoscale.stats.combine import SMALLEST, simes
from oncoscale.stats.compound import score_tails
from oncoscale.stats.counts import upper_tail
from oncoscale.stats.fdr import benjamini_hochberg

#: The kinds of event that are scored, as lists of classes, and the share of each among the selected
#: mutations of a gene that is activated and of one that is lost.
KINDS = ([MISSENSE], [NONSENSE, SPLICE], [FRAMESHIFT], [INFRAME])
_KIND_OF = np.zeros(len(CLASSES), np.int64)
_KIND_OF[np.concatenate(KINDS)] = np.repeat(range(len(KINDS)), list(map(len, KINDS)))


class Pattern(NamedTuple):
    """A pattern of selection: the ``shares`` of `KINDS` among its mutations, the kinds that are its ``own``, and the
    columns of the background that hold a gene's neutral ``rate`` and gamma ``shape`` for them."""

    shares: tuple[float, ...]
    own: list[int]
    rate: str
    shape: str


ACTIVATED = Pattern((0.95, 0.0, 0.0, 0.05), [0, 3], "local_rate", "missense_shape")
LOST = Pattern((0.15, 0.48, 0.36, 0.01), [1, 2], "truncating_rate", "truncating_shape")
#: The edges of the bins of a mutation's log odds, and the log odds that stand for each bin.
EDGES = np.array([-1.7, -1, -0.4, 0.2, 0.8, 1.5, 2.2])
MIDDLES = np.array([-2.2, *(EDGES[1:] + EDGES[:-1]) / 2, 2.7])
#: The largest score of a mutation, to which its weight is rounded.
STEPS = 12
#: A part is tested alone for the genes with a count of some kind that has a Poisson tail below this.
SUGGESTIVE = 0.01
COVARIATES = ("fraction", "burden", "severity")


def selection_evidence(background: Background) -> pl.DataFrame:
    """Row for row with the background's genes, a p-value for each kind of evidence.

    ``p_activated`` and ``p_lost`` use all of it, against two patterns of selection. The others tell what
    carries those: ``p_missense`` and ``p_truncating`` from bare counts, and the covariates given the counts.
    """
    genes, layers = background.genes, background.layers
    backgrounds = [layers[0], *background.parts]
    tallies = pmap(_tally, backgrounds)
    main, others = tallies[0], tallies[1 : len(layers)]
    together = [main, *([_merged(others)] if others else [])]
    patterns = ACTIVATED, LOST
    views = [(together, 1.0), *(([each], SUGGESTIVE) for each in tallies[1:])]
    tails = pmap(_pattern_tail, [(*view, pattern) for view in views for pattern in patterns])
    weights = np.array([len(each.samples) for each in (background, *background.parts)])
    activated, lost = (best_of(np.array(tails[first::2]), weights) for first in (0, 1))
    missense, truncating = (_bare_tail(together, pattern, genes) for pattern in patterns)
    scores, numbers = np.sum([each.stouffer for each in tallies[: len(layers)]], axis=0)
    tail = np.where(numbers > 0, ndtr(-scores / np.sqrt(np.maximum(numbers, 1))), 1.0)
    by_covariate = {f"p_{name}": p for name, p in zip(COVARIATES, tail, strict=True)}
    return pl.DataFrame(
        {"p_activated": activated, "p_missense": missense, "p_lost": lost, "p_truncating": truncating}
        | by_covariate
    )


@dataclass(frozen=True, eq=False)
class _Tally:
    """One background's scored mutations.

    ``counts`` is genes x `KINDS` x bins of log odds. ``expected`` is genes x kinds, before the gene's own rate, and
    ``chance`` each kind's shares of the bins. ``stouffer`` is 2 x `COVARIATES` x genes: the sum of the normal
    scores of a gene's distinct changes, and their number.
    """

    counts: NDArray[np.int64]
    expected: Floats
    chance: Floats
    genes: pl.DataFrame
    stouffer: Floats

    def totals(self, pattern: Pattern) -> Floats:
        """Genes x kinds x (seen, expected)."""
        return np.dstack(
            [self.counts.sum(axis=2), self.expected * self.genes.select(pattern.rate).to_numpy()]
        )


def _tally(background: Background) -> _Tally:
    genes = background.genes
    covariates = mutation_covariates(background)
    altering = covariates["independent"] & (covariates["class"] != SILENT)
    scored = covariates.select("row", "class", "log_odds")[_scored(covariates, altering)]
    by_class = genes.select(f"expected_{name}" for name in CLASSES).to_numpy()
    expected = np.column_stack([by_class[:, classes].sum(axis=1) for classes in KINDS]) + 1e-12
    rows, classes, log_odds = (column.to_numpy() for column in scored)
    shape = (len(genes), len(KINDS), len(MIDDLES))
    cells = np.ravel_multi_index((rows, _KIND_OF[classes], np.searchsorted(EDGES, log_odds)), shape)
    counts = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
    # Chance is what the mutations of the genes that look neutral are like, in this cohort.
    usual = counts.sum(axis=(0, 1)) + 0.5
    chance = counts[genes["neutral"].to_numpy()].sum(axis=0) + 10 * usual / usual.sum()
    chance /= chance.sum(axis=1, keepdims=True)
    # Not the scored mutations: taking one for each tumour would make a long gene's tumours look quiet.
    distinct = altering & ~covariates["repeated"]
    stouffer = [_normal_scores(covariates.select("row", name), distinct, len(genes)) for name in COVARIATES]
    return _Tally(counts, expected, chance, genes, np.stack(stouffer, axis=1))


def _merged(tallies: list[_Tally]) -> _Tally:
    if len(tallies) == 1:
        return tallies[0]
    counts, expected = (
        np.sum([getattr(each, name) for each in tallies], axis=0) for name in ("counts", "expected")
    )
    chance = (
        sum(each.chance * each.expected.sum(axis=0)[:, None] for each in tallies)
        / expected.sum(axis=0)[:, None]
    )
    return _Tally(
        counts, expected, chance, added_genes([each.genes for each in tallies]), tallies[0].stouffer
    )


def _scored(mutations: pl.DataFrame, chosen: pl.Series) -> Ints:
    """The rows that are scored: of the chosen ones, the first of the most severe in each gene and tumour."""
    pair = pl.col("row").cast(pl.Int64) * 2**32 + pl.col("tumour")
    ranked = pl.col("effect").to_physical().cast(pl.Int64) * 2**32 + pl.col("index")
    table = mutations.select("row", "tumour", "effect").with_row_index().filter(chosen)
    pairs, ranks = (column.to_numpy() for column in table.select(pair, ranked))
    return np.minimum.reduceat(ranks, run_starts(pairs)) % 2**32


def _bare_tail(tallies: list[_Tally], pattern: Pattern, genes: pl.DataFrame) -> Floats:
    """Each gene's negative binomial tail for the plain count of a pattern's own kinds."""
    seen, mean = np.sum([each.totals(pattern)[:, pattern.own] for each in tallies], axis=(0, 2)).T
    return upper_tail(seen, mean, genes[pattern.shape].to_numpy())


def _pattern_tail(task: tuple[list[_Tally], float, Pattern]) -> Floats:
    """Each gene's p-value, by the likelihood ratio of a driver that is just strong enough to be seen.

    The driver's mutations fall on the tallies by their tumours, so one that expects many passengers in few tumours
    gets little weight. Genes whose bare count has a Poisson tail above ``most`` are given 1.
    """
    tallies, most, pattern = task
    p, used = np.ones(len(tallies[0].counts)), np.flatnonzero(pattern.shares)
    totals = np.hstack([each.totals(pattern)[:, used] for each in tallies])
    live = np.flatnonzero(totals[:, :, 0].any(axis=1))
    if most < 1:
        live = live[(pdtrc(totals[live, :, 0] - 1, totals[live, :, 1]) < most).any(axis=1)]
    counts, mean = np.hstack([each.counts[live][:, used] for each in tallies]), totals[live, :, 1]
    tumours, shapes = (
        np.column_stack([each.genes[name].to_numpy()[live] for each in tallies]).repeat(len(used), axis=1)
        for name in ("assayed", pattern.shape)
    )
    # An input that lacks a kind of call cannot show selected ones.
    seen = totals[:, :, 0].sum(axis=0)
    shares = np.tile(np.take(pattern.shares, used), len(tallies)) * tumours * seen / (seen + 1)
    shares /= shares.sum(axis=1, keepdims=True)
    chance = np.vstack([each.chance[used] for each in tallies])
    means, ratio = mean[:, :, None] * chance, np.exp(MIDDLES) / (chance @ np.exp(MIDDLES))[:, None]
    noise = 1 / (shares**2 / mean).sum(axis=1)
    excess = 2 + 1.5 * np.sqrt(noise + noise**2 / shapes[:, 0])
    strength = excess[:, None] * shares / mean
    weights = np.log1p(strength[:, :, None] * ratio)
    # The tallies' rates are taken to err in step, each by its part in the expected score.
    part = (weights * means).sum(axis=2)
    shape = (part.sum(axis=1) / (part / np.sqrt(shapes)).sum(axis=1)) ** 2
    scores = np.rint(weights * (STEPS / weights[:, :, -1].max(axis=1, initial=0))[:, None, None])
    seen, means, steps = (
        np.ascontiguousarray(table.reshape(len(live), mean.shape[1] * len(MIDDLES)), np.float64)
        for table in (counts, means, scores)
    )
    p[live] = score_tails(seen, means, steps.astype(np.int64), shape)
    return p


def _normal_scores(quantiles: pl.DataFrame, chosen: pl.Series, genes: int) -> Floats:
    """For each gene, the sum of the chosen rows' quantiles as normal scores, and their number."""
    rows, values = (column.to_numpy() for column in quantiles.filter(chosen & quantiles[:, 1].is_not_null()))
    return np.array([sums(rows, ndtri(values), genes), np.bincount(rows, minlength=genes)])


def gene_table(background: Background, evidence: pl.DataFrame, recurrent: Collection[str]) -> Result:
    """The test on counts, with what was seen and expected in each class.

    Repeats of one change count in full only in the ``recurrent`` genes, where they are known not to be chance.
    """
    p = simes(evidence["p_activated"].to_numpy(), evidence["p_lost"].to_numpy())
    chosen = background.genes["gene"].is_in(list(recurrent)).to_numpy()
    seen, mean = (
        pl.sum_horizontal(f"{part}_{name}" for name in CLASSES[1:]) for part in ("observed", "expected")
    )
    totals = background.genes.filter(chosen).select(
        seen=seen, mean=mean * pl.col("local_rate"), shape="missense_shape"
    )
    p[chosen] = np.clip(upper_tail(*totals.to_numpy().T), SMALLEST, p[chosen])
    scores = {}
    for name in CLASSES:
        mean = pl.col(f"expected_{name}")
        spread = (mean + mean**2 / pl.col("shape")).sqrt()
        scores[f"z_{name}"] = pl.when(mean > 0).then((pl.col(f"observed_{name}") - mean) / spread)
    table = background.genes.with_columns(length="protein_length", p=p, q=benjamini_hochberg(p), **scores)
    return Result(genes=GENES(table.sort("p", "gene")))
