"""How likely a gene is to be a driver, from what kind of gene it is.

Drivers tend to be long, transcribed, regulatory proteins in quiet and roomy parts of the genome. A gene's passengers
show all of that: their amino acids give its composition, and their strands show repair by transcription. Only one
coefficient for each trait is learnt, so nothing is kept of which genes were selected.
"""

import itertools

import numpy as np
import polars as pl

from oncoscale.arrays import Floats
from oncoscale.background.counts import MISSENSE
from oncoscale.cohort.codons import CODONS, reverse_complement
from oncoscale.stats.counts import regress

#: A gene's shares of amino acids and of substitutions are shrunk to all genes', which count for this many calls.
POOLED_CALLS = 60
#: The prior standard deviation of a trait's coefficient, for one standard deviation of the trait.
SPREAD = 0.3
#: No gene gets less than this share of the mean weight, nor more than its inverse.
LEAST_WEIGHT = 0.1
#: Beyond this many residues, a longer protein is no likelier a driver.
LONG = 2000
#: Beyond this many bases, more room between a gene and its neighbours says nothing more.
ROOMY = 1e6

_ACIDS = sorted(set(CODONS.values()) - {"*"})
_SUBSTITUTIONS = ["".join(pair) for pair in itertools.permutations("ACGT", 2)]


def gene_traits(genes: pl.DataFrame, passengers: pl.DataFrame, rates: Floats) -> Floats:
    """Genes x traits, standardised.

    ``genes`` are in the order of the genome, and ``rates`` are further traits. ``passengers`` are distinct
    substitutions with their gene's ``row``, from the cohorts in which it shows no excess.
    """
    same = pl.col("chrom") == pl.col("chrom").shift()
    gap = pl.when(same).then(pl.col("start") - pl.col("end").shift()).fill_null(ROOMY).clip(1000, ROOMY)
    placed = genes.select(
        room=(gap + gap.shift(-1, fill_value=ROOMY)).log(),
        length=pl.col("length").clip(0, LONG).log(),
        # One hit is enough on the X, where a cell has one active copy.
        x=pl.col("chrom") == "X",
        paralogous="paralogous",
    ).cast(pl.Float64)
    change = pl.col("ref") + pl.col("alt")
    opposite = change.replace({name: reverse_complement(name)[::-1] for name in _SUBSTITUTIONS})
    forward = pl.corr("pos", "residue").over("row") > 0
    described = passengers.with_columns(change=pl.when(forward).then(change).otherwise(opposite))
    residues = described.filter(pl.col("class") == MISSENSE).unique(["row", "residue"], keep="first")
    composition = _log_shares(residues, "ref_aa", _ACIDS, len(genes))
    spectrum = _log_shares(described, "change", _SUBSTITUTIONS, len(genes))
    bias = np.linalg.norm(composition - composition.mean(axis=0), axis=1)
    traits = np.column_stack([rates, placed.to_numpy(), composition, bias, spectrum])
    traits = np.clip(traits, *np.quantile(traits, [0.002, 0.998], axis=0))
    return (traits - traits.mean(axis=0)) / (traits.std(axis=0) + 1e-9)


def log_weights(traits: Floats, selected: Floats) -> Floats:
    """Each gene's log prior weight, by a ridge Poisson regression of ``selected`` (0 or 1) on its `gene_traits`."""
    design = np.column_stack([np.ones(len(traits)), traits])
    spread = np.append(1, np.full(traits.shape[1], SPREAD))
    usual = np.full(len(traits), selected.mean())
    fitted = regress(selected, design, usual, variance=0, centre=np.zeros(len(spread)), spread=spread)
    return np.log(LEAST_WEIGHT + np.minimum(np.exp(design @ fitted), 1 / LEAST_WEIGHT))


def _log_shares(calls: pl.DataFrame, column: str, names: list[str], genes: int) -> Floats:
    """Genes x ``names``: the log of each one's share of a gene's calls, over its share of all calls."""
    cells = calls.select("row", pl.col(column).cast(pl.Enum(names), strict=False).to_physical()).drop_nulls()
    counts = np.zeros((genes, len(names)))
    np.add.at(counts, tuple(cells.to_numpy().T), 1)
    usual = (counts.sum(axis=0) + 1) / (counts.sum() + len(names))
    return np.log((counts / usual + POOLED_CALLS) / (counts.sum(axis=1, keepdims=True) + POOLED_CALLS))
