"""Genes that a process of their own mutates, and that the cohort's regression therefore does not describe.

Mitochondrial DNA has its own polymerase and repair. The segments of antigen receptors are rearranged, mutated
by AID, and too alike to be mapped well. The genes that a tissue transcribes most collect indels.
"""

import numpy as np
import polars as pl
from scipy.special import betaln, expit

from oncoscale.arrays import Floats
from oncoscale.background.counts import FRAMESHIFT, NONSENSE, SPLICE
from oncoscale.stats.lognormal import added_variance

#: A gene's kind, or null for an ordinary gene. A segment's symbol is its locus, then V, D, J or C, or its isotype.
KIND = (
    pl.when(pl.col("chrom").eq("MT") | pl.col("gene").str.starts_with("MT-"))
    .then(pl.lit("mitochondrial"))
    .when(pl.col("gene").str.contains(r"^(IG[HKL]|TR[ABDG])([VDJ]\d|C\d?$)|^IGH[ADEGM]\d?$"))
    .then(pl.lit("receptor segment"))
)

#: Among genes with an excess of frameshifts, the prior odds of transcription against selection as its cause.
PRONE_ODDS = 0.01
#: The share of indels longer than one base: in a gene that transcription damages, and at the least in a
#: suppressor, whose indels are mostly from tumours with mismatch repair however many the others have.
PRONE_LONG_SHARE, LEAST_LONG_SHARE = 0.7, 0.4
#: Beta concentrations of a gene's share of long indels, and of a suppressor's share of nonsense mutations.
LONG_CONCENTRATION, NONSENSE_CONCENTRATION = 40.0, 6.0
#: Indels are scattered if their middle half spans this share of the protein. Evenly spread ones span 0.5.
SCATTERED = 0.3


def excess_of_kind(kinds: pl.Series, counts: Floats, expected: Floats) -> Floats:
    """For each gene, how many times more than ``expected`` the other genes of its kind are mutated; at least 1."""
    totals = pl.DataFrame({"kind": kinds, "seen": counts.sum(axis=1), "wanted": expected.sum(axis=1)})
    seen, wanted = (pl.col(name).sum().over("kind") - pl.col(name) for name in ("seen", "wanted"))
    ratio = pl.when(pl.col("kind").is_not_null() & (wanted > 0)).then(seen / wanted).otherwise(1)
    return totals.select(ratio.clip(1)).to_series().to_numpy()


def excess_of_paralogues(
    counts: Floats, expected: Floats, known: Floats, usual: float
) -> tuple[float, float]:
    """How many times more than ``expected`` some genes are called, and how much more their log rates vary.

    Pipelines differ most in the genes that are hard to map, so the atlas's rates say less of those. ``known`` is the
    variance that the atlas leaves, and ``usual`` what a cohort adds to any gene's.
    """
    seen, wanted = (part[:, :NONSENSE].sum(axis=1) for part in (counts, expected))
    excess = max((seen.sum() + 1 / usual) / (wanted.sum() + 1 / usual), 1)
    return excess, added_variance(seen, excess * wanted, known + usual, usual=usual)[0]


def with_indel_shapes(genes: pl.DataFrame, coding: pl.DataFrame, on: str) -> pl.DataFrame:
    """Add each gene's numbers of ``short_indels`` (one base) and ``long_indels``, and their ``indel_span``.

    These count distinct truncating indels. The span is the interquartile range of their residues.
    """
    ref, alt = (pl.col(name).str.strip_chars("-").str.len_bytes().cast(pl.Int64) for name in ("ref", "alt"))
    size, residue = pl.col("size"), pl.col("residue")
    shapes = (
        coding.lazy()
        .filter(pl.col("class").is_between(SPLICE, FRAMESHIFT))
        .select(on, "residue", "pos", size=(ref - alt).abs())
        .filter(size > 0)
        .unique()
        .group_by(on)
        .agg(
            short_indels=(size == 1).sum(),
            long_indels=(size > 1).sum(),
            indel_span=residue.quantile(0.75, "linear") - residue.quantile(0.25, "linear"),
        )
    )
    return genes.join(shapes.collect(), on=on, how="left", maintain_order="left")


def transcription_damage(genes: pl.DataFrame, counts: Floats, expected: Floats) -> Floats:
    """For each gene, the posterior probability that transcription, not selection, gave it excess frameshifts.

    Selection for loss is blind to how a protein is cut short: it raises nonsense mutations with frameshifts,
    and leaves the sizes of indels as they are. Transcription adds indels alone, most of them of two bases or
    more. Both signs enter a Bayes factor, with beta-binomial likelihoods. Frameshifts that gather in one place
    are not judged, since there selection can want the new reading frame, and so no nonsense mutation.

    ``genes`` has ``length`` and the columns of `with_indel_shapes`; the arrays are genes x classes.
    """
    columns = genes.select("short_indels", "long_indels", pl.col("indel_span") / pl.col("length"))
    short, long, span = columns.fill_null(0).to_numpy().T
    usual = max((long.sum() + 1) / (long.sum() + short.sum() + 2), LEAST_LONG_SHARE)
    rows = np.flatnonzero((span >= SCATTERED) & (counts[:, FRAMESHIFT] > 2 * expected[:, FRAMESHIFT]))
    stops, shifts = counts[rows, NONSENSE], counts[rows, FRAMESHIFT]
    neutral_stops, neutral_shifts = expected[rows, NONSENSE] + 1e-9, expected[rows, FRAMESHIFT] + 1e-9
    damaged = _log_split(long[rows], short[rows], max(PRONE_LONG_SHARE, usual), LONG_CONCENTRATION)
    damaged += _log_split(stops, shifts, neutral_stops / (neutral_stops + shifts), LONG_CONCENTRATION)
    selected = _log_split(long[rows], short[rows], usual, LONG_CONCENTRATION)
    share = neutral_stops / (neutral_stops + neutral_shifts)
    selected += _log_split(stops, shifts, share, NONSENSE_CONCENTRATION)
    posterior = np.zeros(len(counts))
    posterior[rows] = expit(damaged - selected + np.log(PRONE_ODDS))
    return posterior


def _log_split(one: Floats, other: Floats, share: Floats | float, concentration: float) -> Floats:
    """The beta-binomial log likelihood of two counts, less the binomial coefficient."""
    a, b = concentration * share, concentration * (1 - share)
    return betaln(one + a, other + b) - betaln(a, b)
