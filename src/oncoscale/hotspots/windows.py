"""Scan every gene for windows that hold more of its mutations than uneven chance allows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import gammaincc, gammaln

from oncoscale.arrays import Floats, Ints
from oncoscale.background.model import Background
from oncoscale.background.sites import USABLE, Sites
from oncoscale.cohort.blocks import GENE, SITE, gene_slices
from oncoscale.parallel import pmap
from oncoscale.stats.combine import SMALLEST
from oncoscale.stats.scan import PEEL_P, scan_lines

#: Outside the main scan, a gene is scanned if it has an excess of mutations, or this many at one residue.
FEWEST_AT_SITE = 3

#: A gene's missense and in-frame calls are also scanned alone if there are this many of them, and its other
#: calls are at least this share of all.
FEWEST_ALTERING, TRUNCATING_SHARE = 20, 0.15

_SCANNED = (
    "gene",
    "residue",
    "effect",
    "independent",
    "rate",
    "spread",
    "territory",
    "neutral",
    "layer",
    "part",
)
#: The ``genes`` and ``windows`` of a `Scan`.
Scanned = tuple[pl.DataFrame, pl.DataFrame]


@dataclass(frozen=True)
class Scan:
    """``genes`` (gene, mutations, p, p_mid), their ``windows`` (gene, start, end, log_p) and the calls."""

    genes: pl.DataFrame
    windows: pl.DataFrame
    calls: pl.DataFrame


def scan_genes(background: Background, sites: Sites, calls: pl.DataFrame) -> Scan:
    """Test the genes of some of ``sites.calls``: in the largest layer, in all layers together, and in each part alone.

    The scans share the error rate by their tumours, that of all layers by the tumours that it adds.
    """
    layered, calls_scanned = len(background.layers) > 1, calls.select(_SCANNED)
    tasks = [(block, sites.spread, layered, bool(background.parts)) for block in gene_slices(calls_scanned)]
    scanned = pmap(_scan_block, tasks, label="Scanning for hotspots" if len(tasks) > 2 else "")
    mains, wholes, in_parts = zip(*scanned, strict=True)
    genes, windows = _joined(mains)
    # Only the genes that have a window are worth scanning again with the rates of their sequences.
    if again := [gene for gene in windows["gene"].unique() if len(sites.weights(gene))]:
        chosen = pl.col("gene").is_in(again)
        new_genes, new_windows = _scan(calls_scanned.filter(chosen, USABLE, layer=0), sites.spread, sites)
        genes = pl.concat([genes.filter(~chosen), new_genes])
        windows = pl.concat([windows.filter(~chosen), new_windows])
    if background.parts:
        notable, first = pl.concat(in_parts), len(background.layers[0].samples)
        scans = pmap(
            _scan_part,
            [(notable.filter(part=number), sites.spread) for number in range(len(background.parts))],
        )
        sizes = [len(part.samples) for part in background.parts]
        if layered:
            scans, sizes = [_joined(wholes), *scans], [len(background.samples) - first, *sizes]
        genes, windows = _best([(genes, windows), *scans], np.array([first, *sizes]))
    return Scan(genes.sort("gene"), windows.sort("gene", "start"), calls)


def _notable(calls: pl.DataFrame) -> pl.DataFrame:
    notable = ~pl.col("neutral") | (pl.len().over(SITE) >= FEWEST_AT_SITE)
    return calls.filter(
        calls.select("gene", notable=notable).select(pl.col("notable").any().over(GENE)).to_series()
    )


def _best(scans: list[Scanned], weights: Ints) -> Scanned:
    """Several scans of the same genes as one, by Bonferroni's rule with these weights."""
    costs = list(zip(scans, weights.sum() / weights, strict=True))
    genes = (
        pl.concat(table.with_columns(pl.col("p", "p_mid") * cost) for (table, _), cost in costs)
        .group_by("gene", maintain_order=True)
        .agg(pl.max("mutations"), pl.min("p", "p_mid").clip(upper_bound=1))
    )
    windows = pl.concat(table.with_columns(pl.col("log_p") + np.log(cost)) for (_, table), cost in costs)
    return genes, _disjoint(windows.filter(pl.col("log_p") <= np.log(PEEL_P)))


def within(calls: pl.DataFrame, intervals: pl.DataFrame) -> pl.DataFrame:
    """The calls inside ``intervals`` (gene, start, end), with its other columns and its row as ``window``."""
    residues = pl.int_ranges("start", pl.col("end") + 1, dtype=pl.Int32)
    covered = intervals.with_row_index("window").with_columns(residue=residues).drop("start", "end")
    return calls.join(covered.explode("residue"), on=["gene", "residue"], maintain_order="left")


def combined(log_p: Floats) -> float:
    """One p-value from a gene's windows: the truncated product, for a Poisson number of chance windows."""
    excess = float(np.sum(np.log(PEEL_P) - log_p))
    count = np.arange(1, 200)
    chance = np.exp(count * np.log(PEEL_P) - PEEL_P - gammaln(count + 1))
    return float(np.sum(chance * gammaincc(count, excess)))


def _scan_block(task: tuple[pl.DataFrame, float, bool, bool]) -> tuple[Scanned, Scanned, pl.DataFrame]:
    """Some genes' scan in the largest layer, their scan in all if there are several, and their calls for the parts'."""
    calls, spread, layered, parted = task
    usable = calls.filter(USABLE)
    main = _scan(usable.filter(layer=0), spread, None)
    notable = _notable(usable) if parted else usable.clear()
    return main, _scan(notable, spread, None) if layered else main, notable.filter(pl.col("part") >= 0)


def _scan_part(task: tuple[pl.DataFrame, float]) -> Scanned:
    calls, spread = task
    return _scan(_notable(calls), spread, None)


def _joined(scans: Sequence[Scanned]) -> Scanned:
    return pl.concat(genes for genes, _ in scans), pl.concat(windows for _, windows in scans)


def _scan(usable: pl.DataFrame, spread: float, sites: Sites | None) -> Scanned:
    """Scan each gene's calls, and those that keep the protein whole once more if many others do not.

    A suppressor's truncations lie all along it, and would hide that its missense mutations do not. The
    numbers of each class alone decide which genes get the second scan, and those pay for it by Bonferroni.
    With ``sites``, sequences give the rates where they are known.
    """
    genes, windows = _scan_calls(usable, spread, sites)
    altering = pl.col("effect").is_in(["missense", "inframe"])
    classes = usable.group_by("gene").agg(altering=altering.sum(), truncating=(~altering).mean())
    mixed = classes.filter(pl.col("altering") >= FEWEST_ALTERING, pl.col("truncating") >= TRUNCATING_SHARE)
    if mixed.is_empty():
        return genes, windows
    twice = pl.col("gene").is_in(mixed["gene"].implode())
    scans = [
        (genes.filter(twice), windows.filter(twice)),
        _scan_calls(usable.filter(twice, altering), spread, sites),
    ]
    best_genes, best_windows = _best(scans, np.ones(2, np.int64))
    return pl.concat([genes.filter(~twice), best_genes]), pl.concat([windows.filter(~twice), best_windows])


def _disjoint(windows: pl.DataFrame) -> pl.DataFrame:
    """The windows that overlap no better one that is kept."""
    windows = windows.sort("log_p", "start", "end")
    taken: set[tuple[str, int]] = set()
    kept = []
    for row, (gene, start, end, _) in enumerate(windows.iter_rows()):
        covered = {(gene, residue) for residue in range(start, end + 1)}
        if taken.isdisjoint(covered):
            taken |= covered
            kept.append(row)
    return windows[kept]


def _scan_calls(usable: pl.DataFrame, spread: float, sites: Sites | None) -> Scanned:
    lines = (
        usable.lazy()
        .group_by(site=SITE, maintain_order=True)
        .agg(
            pl.first("gene", "residue", "territory", "neutral"),
            pl.mean("rate", "spread").round(9),
            count=pl.len(),
        )
        .drop("site")
        .filter(pl.col("count").sum().over(GENE) >= 2)
        .collect(engine="in-memory")
    )
    if sites is not None and len(lines):
        lines = _by_sequence(sites, lines)
    genes = lines.group_by("gene", maintain_order=True).agg(
        pl.first("neutral"),
        total=pl.col("territory").first() + (pl.col("rate") - 1).sum().round(6).clip(0),
        mutations=pl.col("count").sum(),
        rows=pl.len(),
    )
    table = (
        lines.select("residue", "count", "rate", "spread").cast(pl.Float64).to_numpy(order="c", writable=True)
    )
    starts, found = (
        np.append(0, np.cumsum(genes["rows"].to_numpy(), dtype=np.int64)),
        np.zeros((len(table), 2)),
    )
    totals, neutral = (genes[name].to_numpy(writable=True) for name in ("total", "neutral"))
    best = scan_lines(table, starts, totals, neutral, spread, found)
    windows = lines.select("gene", start="residue", end=found[:, 0].astype(np.int32), log_p=found[:, 1])
    windows = windows.filter(pl.col("end") > 0)
    several = windows.filter(pl.len().over("gene") > 1).group_by("gene").agg("log_p")
    together = {gene: combined(np.array(log_p)) for gene, log_p in several.rows()}
    p, below = np.exp(best).T
    joint = genes["gene"].replace_strict(together, default=1.0, return_dtype=pl.Float64).to_numpy()
    p, p_mid = (np.clip(np.minimum(value, joint), SMALLEST, 1) for value in (p, (p + below) / 2))
    return genes.select("gene", "mutations", p=p, p_mid=p_mid), windows


def _by_sequence(sites: Sites, lines: pl.DataFrame) -> pl.DataFrame:
    """The lines, with every residue listed at its own rate where the gene's sequence is known."""
    genes = lines.select("gene", "territory", "neutral").unique("gene", maintain_order=True)
    genes = genes.filter([len(sites.weights(gene)) > 0 for gene in genes["gene"]])
    if genes.is_empty():
        return lines
    rates, spreads = zip(*map(sites.residues, genes["gene"]), strict=True)
    whole = genes[np.repeat(np.arange(len(genes)), list(map(len, rates)))].with_columns(
        residue=pl.int_range(1, pl.len() + 1, dtype=pl.Int32).over("gene"),
        rate=np.concatenate(rates),
        spread=np.concatenate(spreads),
    )
    counts = lines.select("gene", "residue", "count")
    whole = whole.join(counts, on=["gene", "residue"], how="left", maintain_order="left").fill_null(0)
    return pl.concat(
        [lines.join(genes, on="gene", how="anti", maintain_order="left"), whole.select(lines.columns)]
    )
