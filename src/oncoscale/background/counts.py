"""Which tumours and mutations count as independent events."""

from collections.abc import Collection

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oncoscale.arrays import earlier_alike, in_runs
from oncoscale.cohort import Cohort
from oncoscale.cohort.mutations import CLASSES

#: A frameshift of at most this many bases is what polymerase slippage makes.
SLIP = 2
#: A tumour's calls within this many bases of each other are taken for one event.
ONE_EVENT = 60

CLASS = (
    pl.col("effect")
    .replace_strict(
        {name: number for number, name in enumerate(CLASSES)} | {"start_lost": 1, "stop_lost": 1},
        default=None,
        return_dtype=pl.Int8,
    )
    .alias("class")
)
SILENT, MISSENSE, NONSENSE, SPLICE, FRAMESHIFT, INFRAME = range(len(CLASSES))


def coding_mutations(cohort: Cohort, without: Collection[str] = ()) -> pl.DataFrame:
    """The coding mutations, with their ``class`` (a position in `CLASSES`) and ``tumour`` (a row of samples)."""
    calls = cohort.mutations.drop(without).with_columns(CLASS, cohort.carriers)
    return calls.filter(pl.col("effect") != "noncoding")


def repeats(mutations: pl.DataFrame, among: str = "row") -> pl.Series:
    """How many earlier rows have the same change at the same site; 0 where the site is unknown.

    ``among`` is the column that numbers the genes, or the parts of genes that are counted apart.

    Indels in a repeat are placed differently by different calls, so for them a site is a residue.
    """
    indel = pl.col("class") >= FRAMESHIFT
    site = (
        pl.when(indel)
        .then(pl.coalesce("residue", pl.col("pos") // 10))
        .otherwise(pl.coalesce("pos", "residue"))
    )
    place = site.cast(pl.Int64).fill_null(2**32 + pl.int_range(pl.len()))
    keys = mutations.select((pl.col(among).cast(pl.Int64) * 8 + pl.col("class")) * 2**34 + place).to_series()
    return pl.Series(earlier_alike(keys.to_numpy()))


def same_event(mutations: pl.DataFrame) -> pl.Series:
    """Whether a call lies within `ONE_EVENT` bases of a more severe one, or an earlier one, of its tumour and gene.

    The calls are sorted by both.
    """
    key = mutations["row"].to_numpy().astype(np.int64) * 2**32 + mutations["tumour"].to_numpy()
    later, rows = np.zeros(len(key), bool), in_runs(key)
    place = pl.coalesce("pos", 3 * pl.col("residue")).cast(pl.Float64)
    places, severity = (
        column.to_numpy()[rows] for column in mutations.select(place, pl.col("effect").to_physical())
    )
    order = np.lexsort((places, key[rows]))
    joined = (np.diff(key[rows][order]) == 0) & (np.diff(places[order]) <= ONE_EVENT)
    event = np.cumsum(~np.append(False, joined)[: len(rows)])
    ranked = np.lexsort((severity[order], event))
    later[rows[order[ranked]]] = np.diff(event[ranked], prepend=0) == 0
    return pl.Series(later)


def count_table(
    mutations: pl.DataFrame, genes: int, weights: NDArray[np.generic] | None = None
) -> NDArray[np.float64]:
    """Genes x classes, from mutations with a gene's ``row`` and a ``class``."""
    cells = mutations["row"].to_numpy().astype(np.int64) * len(CLASSES) + mutations["class"].to_numpy()
    return np.bincount(cells, weights, genes * len(CLASSES)).reshape(genes, len(CLASSES)).astype(np.float64)
