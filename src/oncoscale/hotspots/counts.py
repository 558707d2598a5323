"""The tumours that are mutated in a part of a protein: all of them, whichever calls a test has used."""

import polars as pl

from oncoscale.background.model import Background
from oncoscale.cohort import NONSILENT

#: Over rows of `placed_calls`: the tumours, and their missense mutations.
COUNTS = {
    "samples": pl.n_unique("sample").cast(pl.Int64),
    "mutations": (pl.col("effect") == "missense").sum().cast(pl.Int64),
}


def placed_calls(background: Background, genes: pl.Series) -> pl.DataFrame:
    """These genes' non-silent calls that have a residue, one of each effect for a tumour and residue."""
    columns = ["gene", "residue", "sample", "effect"]
    return (
        background.mutations.lazy()
        .filter(pl.col("gene").is_in(genes.unique().implode()), pl.col("effect").is_in(NONSILENT))
        .select(pl.col("residue").cast(pl.Int64), "gene", "sample", "effect", "ref_aa")
        .drop_nulls("residue")
        .unique(columns, keep="first", maintain_order=True)
        .collect()
    )


def with_samples(rows: pl.DataFrame, background: Background) -> pl.DataFrame:
    """Add the ``samples`` to rows that have a ``gene`` and list its ``residues``, as in ``12;13;61``."""
    sites = rows.select("gene", "residues").unique()
    sites = sites.with_columns(residue=pl.col("residues").str.split(";").cast(pl.List(pl.Int64)))
    calls = sites.explode("residue").join(placed_calls(background, rows["gene"]), on=["gene", "residue"])
    counts = calls.group_by("gene", "residues").agg(samples=COUNTS["samples"])
    joined = rows.drop("samples", strict=False).join(
        counts, on=["gene", "residues"], how="left", maintain_order="left"
    )
    return joined.with_columns(pl.col("samples").fill_null(0))
