"""How likely a gene is to be a driver, from what kind of gene it is.

Drivers tend to be long and well transcribed, and to lie in quiet and roomy parts of the genome. No trait rests on a
gene's selected mutations, and only one coefficient is learnt for each, so nothing is kept of which genes were selected.
"""

import itertools

import numpy as np
import polars as pl

from oncoscale.arrays import Floats
from oncoscale.cohort.codons import reverse_complement
from oncoscale.stats.counts import regress

#: A gene's spectrum is shrunk to that of all genes, which counts for this many calls.
POOLED_CALLS = 60
#: The prior standard deviation of a trait's coefficient, for one standard deviation of the trait.
SPREAD = 0.3
#: No gene gets less than this share of the mean weight, nor more than its inverse.
LEAST_WEIGHT = 0.1
#: Beyond these many residues and bases, a protein's length and the gaps to its neighbours say nothing more.
LONG, ROOMY = 2000, 1e6

_SUBSTITUTIONS = ["".join(pair) for pair in itertools.permutations("ACGT", 2)]


def gene_traits(genes: pl.DataFrame, silent: pl.DataFrame, others: Floats) -> Floats:
    """Genes x traits, standardised, with the ``others`` first.

    ``genes`` are in the order of the genome. ``silent`` has distinct silent substitutions, with their gene's ``row``.
    """
    same = pl.col("chrom") == pl.col("chrom").shift()
    gap = pl.when(same).then(pl.col("start") - pl.col("end").shift()).fill_null(ROOMY).clip(1000, ROOMY)
    placed = genes.select(
        "paralogous",
        room=(gap + gap.shift(-1, fill_value=ROOMY)).log(),
        length=pl.col("length").clip(0, LONG).log(),
        # One hit is enough on the X, of which a cell has one active copy.
        x=pl.col("chrom") == "X",
    )
    traits = np.column_stack([others, placed.cast(pl.Float64).to_numpy(), _spectrum(genes, silent)])
    traits = np.clip(traits, *np.quantile(traits, [0.002, 0.998], axis=0))
    return (traits - traits.mean(axis=0)) / (traits.std(axis=0) + 1e-9)


def log_weights(traits: Floats, selected: Floats) -> Floats:
    """Each gene's log prior weight, by a ridge Poisson regression of ``selected`` (0 or 1) on its `gene_traits`."""
    design = np.column_stack([np.ones(len(traits)), traits])
    spread = np.append(1, np.full(traits.shape[1], SPREAD))
    usual = np.full(len(traits), selected.mean())
    fitted = regress(selected, design, usual, variance=0, centre=np.zeros(len(spread)), spread=spread)
    return np.log(LEAST_WEIGHT + np.minimum(np.exp(design @ fitted), 1 / LEAST_WEIGHT))


def _spectrum(genes: pl.DataFrame, silent: pl.DataFrame) -> Floats:
    """Genes x substitutions on the coding strand: the log of each one's share, over its share in all genes.

    Transcription repairs one strand and exposes the other, so the spectrum shows how much a gene is expressed.
    """
    change = pl.col("ref") + pl.col("alt")
    opposite = change.replace({name: reverse_complement(name)[::-1] for name in _SUBSTITUTIONS})
    stranded = pl.when(genes["forward"].gather(silent["row"])).then(change).otherwise(opposite)
    cells = silent.select("row", kind=stranded.cast(pl.Enum(_SUBSTITUTIONS), strict=False).to_physical())
    counts = np.zeros((len(genes), len(_SUBSTITUTIONS)))
    np.add.at(counts, tuple(cells.drop_nulls().to_numpy().T), 1)
    usual = (counts.sum(axis=0) + 1) / (counts.sum() + len(_SUBSTITUTIONS))
    return np.log((counts / usual + POOLED_CALLS) / (counts.sum(axis=1, keepdims=True) + POOLED_CALLS))
