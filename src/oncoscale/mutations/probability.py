"""The probability that each non-silent mutation is a driver."""

import numpy as np
import polars as pl

from oncoscale.arrays import Floats, Ints
from oncoscale.atlas.likeness import BETA_SHAPE, DRIVER_SHARE, driver_posterior
from oncoscale.atlas.support import Support
from oncoscale.background.model import Background
from oncoscale.cohort import Cohort
from oncoscale.drivers.roles import SHARES, SUPPRESSOR
from oncoscale.mutations.grid import (
    CHANNEL,
    FREQUENCIES,
    IN_CHANNEL,
    MISSENSE,
    NONSENSE,
    PARTS,
    normalised,
    relative,
)
from oncoscale.mutations.passengers import Passengers
from oncoscale.mutations.places import Places
from oncoscale.mutations.posterior import LOG_RATIOS, Counts, fit_posterior, ratio_bins
from oncoscale.mutations.prior import SELECTED, gene_prior
from oncoscale.mutations.reasons import REASON, UNSELECTED

#: A gene that the atlas does not know is fitted if its test gives it this posterior. Else its mutations get 0.
LEAST_POSTERIOR = 0.02
#: From this posterior, a reason speaks of such a gene as a driver.
ESTABLISHED = 0.9
#: How often the burdens, classes and residues are fitted to the last round's probabilities, from even odds.
ROUNDS = 6
#: The shares of the tested genes that can be drivers, and the standard deviation of the log about `DRIVER_SHARE`.
DRIVER_SHARES, SHARE_SD = np.geomspace(1e-5, 0.5, 16), 2
#: The share is fitted to the p-values below this.
TELLING_P = 1e-4

_SHOWN = ("tumour", "sample", "gene", "effect", "residue", "protein_change")
SCHEMA = {"probability": pl.Float64, "gene_probability": pl.Float64, "reason": pl.String}


def mutation_probabilities(
    cohort: Cohort, background: Background, support: Support | None, tests: pl.DataFrame | None
) -> pl.DataFrame:
    """The non-silent mutations of the genes that may be drivers, with the columns of `SCHEMA`.

    ``tests`` has each ``gene``'s ``p_alone``, if there was a cohort to test. ``gene_probability`` is the posterior
    that the gene is selected at all.
    """
    genes = _candidates(background, support, tests)
    mutations = _mutations(background, genes, support)
    if mutations.is_empty():
        return unselected(mutations)
    index, kind, pair = (mutations[name].to_numpy() for name in ("index", "kind", "pair"))
    channel, prior = CHANNEL[kind], gene_prior(genes["entry"], support)
    passengers = Passengers(cohort, background, support, genes["row"].to_numpy(), mutations)
    places = Places(mutations, genes, prior, support)
    usual, selected = (
        (frequency[..., None] * prior.share[:, None]).reshape(len(genes), -1)
        for frequency in (prior.frequency, SELECTED)
    )
    variance = np.log1p(1 / genes.select("missense_shape", "truncating_shape").to_numpy().T)
    found, probability = genes["found"].to_numpy(), np.full(len(mutations), 0.5)
    cells, telling = usual + found[:, None] * selected, ~mutations["redundant"].to_numpy()
    for _ in range(ROUNDS):
        expected, density = passengers.expected(probability), places.density(probability * telling)
        ratio = (
            mutations["changes"].to_numpy()
            * expected.exposure
            * density.ratio
            / expected.rate
            / places.recurrence(probability, expected.gene_rate)
        )
        # A tumour needs a gene altered only once, so its likeliest driver there is all the evidence that it gives.
        first = _largest(pair, ratio * (cells @ FREQUENCIES[PARTS].T)[index, channel])
        leads, cell, size = first == np.arange(len(first)), channel * len(genes) + index, 2 * len(genes)
        binned = np.bincount(
            cell * len(LOG_RATIOS) + ratio_bins(ratio), leads & telling, size * len(LOG_RATIOS)
        )
        counts = Counts(
            binned.astype(float).reshape(2, len(genes), -1),
            np.bincount(cell, (~leads & telling) * (1 - probability), size).astype(float).reshape(2, -1),
            (expected.gene_rate @ IN_CHANNEL).T,
            np.tile(expected.gene_exposure, (2, 1)),
        )
        posterior = fit_posterior(counts, variance, usual, selected, found, len(background.samples))
        odds = ratio * posterior.without(index, channel, channel[first], ratio[first])
        probability, cells = odds / (1 + odds), posterior.cells
    by_share = cells.reshape(len(genes), len(FREQUENCIES), -1)[:, 1:].sum(axis=1)
    drives = by_share.sum(axis=1)
    described = mutations.with_columns(
        probability=probability.round(4),
        gene_probability=drives[index],
        established=((prior.frequency[:, 0] < 1) | (found >= ESTABLISHED))[index],
        # Skipping an exon can activate a protein, so a gene whose truncating drivers mostly splice is none.
        suppressor=((by_share @ SUPPRESSOR > drives / 2) & (places.spliced < 0.5))[index],
        truncating_share=(by_share @ SHARES / np.maximum(drives, 1e-300))[index],
        others=places.around(np.ones(len(mutations)))[0].round().astype(np.int64),
        **density._asdict(),
    )
    return described.select(*_SHOWN, "probability", "gene_probability", reason=REASON)


def unselected(mutations: pl.DataFrame) -> pl.DataFrame:
    """Some of the background's mutations, as those of genes that show no sign of selection."""
    return mutations.select(_SHOWN).with_columns(
        probability=0.0, gene_probability=0.0, reason=pl.lit(UNSELECTED)
    )


def _candidates(background: Background, support: Support | None, tests: pl.DataFrame | None) -> pl.DataFrame:
    """The genes that are fitted, with their ``row`` and the posterior from their test, ``found``."""
    genes = background.genes.select("gene", "entry", "length", "missense_shape", "truncating_shape")
    found = np.zeros(len(genes))
    if tests is not None:
        p = genes.join(tests.select("gene", "p_alone"), on="gene", how="left", maintain_order="left")[
            "p_alone"
        ]
        found = _found(p.fill_null(1).to_numpy())
    known = pl.col("gene").is_in([] if support is None else support.genes["gene"].to_list())
    return genes.with_columns(found=found, row=pl.int_range(pl.len())).filter(
        known | (pl.col("found") >= LEAST_POSTERIOR)
    )


def _found(p: Floats) -> Floats:
    """Each gene's posterior of being a driver, summed over the drivers' share of the genes.

    That share is large on a panel. Without selection it is near 0, so the least of many p-values then means little.
    Of a p-value above `TELLING_P` it uses only that: few mutations give far more large ones than a uniform would.
    """
    shares, small = DRIVER_SHARES[:, None], np.maximum(p[p < TELLING_P], 1e-100)
    fit = np.log1p(shares * (BETA_SHAPE * small ** (BETA_SHAPE - 1) - 1)).sum(axis=1)
    fit += (len(p) - len(small)) * np.log1p(-DRIVER_SHARES * TELLING_P**BETA_SHAPE)
    fit -= (np.log(DRIVER_SHARES / DRIVER_SHARE) / SHARE_SD) ** 2 / 2
    return normalised(relative(fit)) @ driver_posterior(p, shares)


def _mutations(background: Background, genes: pl.DataFrame, support: Support | None) -> pl.DataFrame:
    """Their non-silent mutations by gene and tumour, with the columns that `Places` and the reasons need."""
    place = np.full(len(background.genes), -1)
    place[genes["row"].to_numpy()] = np.arange(len(genes))
    known = pl.DataFrame(
        schema={"gene": str, "residue": pl.Int32, "elsewhere": int, "types": pl.List(str), "rate": float}
    )
    known = known if support is None else support.residues
    hotspots = known.group_by("gene", "residue").agg(
        pl.sum("elsewhere"), pl.col("types").list.len().max(), pl.min("rate")
    )
    missense = pl.col("kind") == MISSENSE
    return (
        background.mutations.select(
            *_SHOWN, "ref_aa", "alt_aa", "context", "alt", "repeated", "redundant", "class"
        )
        .with_columns(
            index=place[background.mutations["row"].to_numpy()], kind=pl.col("class").cast(pl.Int64) - 1
        )
        .filter(pl.col("index") >= 0, pl.col("kind") >= 0)
        # Some files class every substitution as missense, so the amino acids decide.
        .with_columns(
            kind=pl.when(missense & (pl.col("alt_aa") == "*")).then(NONSENSE).otherwise("kind"),
            changes=~(missense & (pl.col("ref_aa") == pl.col("alt_aa"))).fill_null(False),
        )
        .join(hotspots, on=["gene", "residue"], how="left", maintain_order="left")
        .sort("index", "tumour", maintain_order=True)
        .with_columns(
            pair=(pl.col("index") * 2**32 + pl.col("tumour")).rle_id().cast(pl.Int64),
            elsewhere=(pl.col("elsewhere") * missense).fill_null(0),
        )
    )


def _largest(group: Ints, values: Floats) -> Ints:
    """For each row, the first row of its group with the largest value. Groups are numbered in order."""
    starts = np.flatnonzero(np.diff(group, prepend=-1))
    best = values == np.maximum.reduceat(values, starts)[group]
    return np.minimum.reduceat(np.where(best, np.arange(len(group)), len(group)), starts)[group]
