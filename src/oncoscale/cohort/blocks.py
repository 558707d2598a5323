"""Cuts a table of calls into blocks of whole genes, which bound the copies made and can run in parallel."""

import math
from itertools import pairwise

import numpy as np
import polars as pl

#: Cheap keys for a gene and for one of its residues, in a table that is sorted by both.
GENE = pl.col("gene").rle_id()
SITE = (GENE.cast(pl.Int64) * 2**32 + pl.col("residue")).rle_id()


def gene_borders(genes: pl.Series) -> pl.Series:
    """The first gene of each block but the first, for a table with this column."""
    blocks = max(2 * round(math.sqrt(len(genes) / 50_000)), 1)
    picked = genes.gather_every(len(genes) // 5000 + 1).sort()
    return picked.gather(len(picked) * np.arange(1, blocks) // blocks).unique(maintain_order=True)


def gene_slices(calls: pl.DataFrame, borders: pl.Series | None = None) -> list[pl.DataFrame]:
    """The blocks of a table that is sorted by gene. They share its memory."""
    genes = calls["gene"]
    cuts = [0, *genes.search_sorted(gene_borders(genes) if borders is None else borders), len(calls)]
    return [calls[first:end] for first, end in pairwise(cuts)]


def gene_blocks(calls: pl.DataFrame, borders: pl.Series) -> list[pl.DataFrame]:
    """The rows of each block, in their own order."""
    block = borders.search_sorted(calls["gene"], "right")
    parts = calls.with_columns(block=block).partition_by("block", as_dict=True, include_key=False)
    return [parts.get((number,), calls.clear()) for number in range(len(borders) + 1)]
