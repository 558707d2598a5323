"""Two ways to draw a gene's clusters: from its significant windows, or by M2C."""

import numpy as np
import polars as pl

from oncoscale.arrays import Ints
from oncoscale.hotspots.m2c import m2c_clusters
from oncoscale.hotspots.mixture import END, MEAN, MIN_SD, SD, START
from oncoscale.parallel import pmap
from oncoscale.stats.scan import EDGE_SHARE

#: Residues this close, about one turn of a helix, can belong to one cluster.
JOIN = 4

#: The p-value that a gene's further windows need, beside its best one.
FURTHER_P = 0.025

GENES_IN_TASK = 100

_INTERVALS = pl.Schema({"gene": pl.String, "start": pl.Int32, "end": pl.Int32})


def joined_windows(windows: pl.DataFrame, mutations: pl.DataFrame) -> pl.DataFrame:
    """Grow each gene's windows, fullest first, over close residues and windows of a comparable height."""
    windows = windows.filter(
        (pl.col("log_p") <= np.log(FURTHER_P)) | (pl.col("log_p") == pl.col("log_p").min().over("gene"))
    )
    places = mutations.group_by("gene").agg("residue", pl.col("territory").first())
    genes = windows.group_by("gene", maintain_order=True).agg("start", "end").join(places, on="gene")
    rows = [
        (gene, *interval)
        for gene, starts, ends, residues, territory in genes.iter_rows()
        for interval in _grow(list(zip(starts, ends, strict=True)), np.bincount(residues), territory)
    ]
    return pl.DataFrame(rows, _INTERVALS, orient="row")


def _grow(windows: list[tuple[int, int]], counts: Ints, territory: float) -> list[tuple[int, int]]:
    # The calls at a known residue may all be redundant, so that its window lies beyond the last count.
    counts = np.pad(counts, (0, max(end for _, end in windows)))
    rest = counts.copy()
    for start, end in windows:
        rest[start : end + 1] = 0
    recurrent = [(int(at), int(at)) for at in np.flatnonzero(rest >= max(2, 10 * rest.sum() / territory))]
    peaks = {part: counts[part[0] : part[1] + 1].max() for part in (*windows, *recurrent)}
    parts, taken, clusters = sorted(peaks), set(), []
    for window in sorted(windows, key=lambda part: -peaks[part]):
        if window in taken:
            continue
        taken.add(window)
        edges = list(window)
        for side, step in ((0, -1), (1, 1)):
            passed = []
            for part in parts[parts.index(window) :: step][1:]:
                if part in taken or abs(part[1 - side] - edges[side]) > JOIN:
                    break
                passed.append(part)
                heights = counts[part[0] : part[1] + 1]
                if heights.sum() >= EDGE_SHARE * peaks[window] * max(np.count_nonzero(heights), 1):
                    edges[side] = part[side]
                    taken.update(passed)
        clusters.append((edges[0], edges[1]))
    return clusters


def mixture_clusters(mutations: pl.DataFrame, min_members: int) -> pl.DataFrame:
    """M2C's clusters of each gene (gene, residue, length), with their mean and sd."""
    # Only peaks inside the protein count, and an estimated length may end at the last mutation.
    length = pl.max_horizontal(pl.col("length").max(), pl.col("residue").max() + 1)
    genes = mutations.group_by("gene").agg("residue", length=length).sort("gene")
    genes = genes.filter(pl.col("residue").list.len() >= min_members)
    tasks = [(part, min_members) for part in genes.iter_slices(GENES_IN_TASK)]
    rows = [row for part in pmap(_mixture_task, tasks, label="Fitting mixtures") for row in part]
    schema = pl.Schema({**_INTERVALS, "mean": pl.Float64(), "sd": pl.Float64()})
    return pl.DataFrame(rows, schema, orient="row")


def _mixture_task(task: tuple[pl.DataFrame, int]) -> list[tuple[str, int, int, float, float]]:
    genes, min_members = task
    return [
        (gene, round(row[START]), round(row[END]), row[MEAN], row[SD])
        for gene, residues, length in genes.iter_rows()
        for row in m2c_clusters(residues, length, min_members=min_members).tolist()
    ]


def log_gaussian(mean: pl.Expr, sd: pl.Expr) -> pl.Expr:
    """The log density of a cluster's Gaussian at each row's residue."""
    return (MIN_SD / sd).log() - ((pl.col("residue") - mean) / sd) ** 2 / 2


def overlapping(one: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    """The pairs of intervals in one gene that share at least half of the shorter."""
    starts, ends = ("start", "start_right"), ("end", "end_right")
    shared = pl.min_horizontal(ends) - pl.max_horizontal(starts) + 1
    shorter = (
        pl.min_horizontal(pl.col(end) - pl.col(start) for start, end in zip(starts, ends, strict=True)) + 1
    )
    return one.join(other, on="gene", maintain_order="left_right").filter(2 * shared >= shorter)
