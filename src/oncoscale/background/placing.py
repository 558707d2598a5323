"""Lays a cohort's calls along their proteins: one for each tumour and residue, on the part that was sequenced."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from oncoscale.background.blocks import GENE, gene_blocks, gene_borders
from oncoscale.background.counts import ONE_EVENT
from oncoscale.background.model import Background
from oncoscale.background.mutability import substitution_rates
from oncoscale.calls.changes import KIND, KINDS
from oncoscale.cohort.mutations import EFFECT
from oncoscale.parallel import pmap

#: No residue is taken to mutate at less than this share of the average rate.
LEAST_RATE = 0.1

#: A gap of more residues than this between mutated ones may be a whole exon.
_EXON = 20


def place_calls(background: Background) -> list[pl.DataFrame]:
    """The calls that have a residue, with the rates of their changes, in sorted blocks of whole genes."""
    mutations, genes = background.mutations, background.genes.select("gene", "length", "neutral", "captured")
    names, groups = background.samples["sample"], {}
    for name, backgrounds, none in (("layer", background.layers, 0), ("part", background.parts, -1)):
        groups[name] = np.full(len(names), none, np.int16)
        for number, each in enumerate(backgrounds):
            groups[name][names.is_in(each.samples["sample"].implode()).to_numpy()] = number
    tumour = mutations["tumour"].to_numpy()
    calls = mutations.with_columns(**{name: values[tumour] for name, values in groups.items()})
    borders = gene_borders(mutations["gene"])
    dealt = pmap(_dealt, [(part, borders) for part in calls.partition_by("part") or [calls]])
    return pmap(_placed, [(pl.concat(pieces), genes) for pieces in zip(*dealt, strict=True)])


def _dealt(task: tuple[pl.DataFrame, pl.Series]) -> list[pl.DataFrame]:
    """One part's calls that have a residue, with the rates that its spectrum gives them, for each block."""
    mutations, borders = task
    mutations = mutations.filter(pl.col("residue") >= 1)
    # Some annotators call any change beside an exon's end a splice mutation.
    synonymous = (pl.col("effect") == "splice") & (pl.col("ref_aa") == pl.col("alt_aa"))
    rates = substitution_rates(mutations, mutations["row"].to_numpy(), mutations["independent"].to_numpy())
    known = pl.when(pl.col("effect").is_in(["missense", "nonsense"]))
    calls = mutations.hstack(rates).select(
        "sample",
        "gene",
        "residue",
        "protein_change",
        "layer",
        "part",
        "redundant",
        effect=pl.when(synonymous).then(pl.lit("silent", EFFECT)).otherwise("effect"),
        kind=KIND,
        rate=known.then("rarer_rate").fill_null(1).clip(LEAST_RATE),
        share=known.then(pl.col("rarer_rate").clip(LEAST_RATE) / pl.col("residue_rate"))
        .fill_null(1)
        .clip(0, 1)
        .cast(pl.Float32),
    )
    return gene_blocks(calls, borders)


def _placed(task: tuple[pl.DataFrame, pl.DataFrame]) -> pl.DataFrame:
    """One call for each tumour and residue, sorted by gene and residue, with its gene's columns."""
    calls, genes = task
    step = pl.when(_repeats("gene", "sample")).then(pl.col("residue").diff()).fill_null(ONE_EVENT)
    calls = (
        calls.lazy()
        .sort("gene", "sample", "residue", "effect", "protein_change", maintain_order=True)
        .with_columns(independent=(3 * step > ONE_EVENT) | (pl.col("effect").shift() == "silent"))
        .filter(step > 0)
        .with_columns(slip=pl.col("kind") == KINDS.index("slippage"))
        .sort(GENE, "residue", "slip", maintain_order=True)
        # Polymerase slips in runs of one base so unevenly that a repeated short frameshift proves nothing.
        .with_columns(
            pl.col("independent")
            & ~pl.col("redundant")
            & ~(pl.col("slip") & _repeats("gene", "residue", "slip"))
        )
        .drop("slip")
        .collect(engine="in-memory")
    )
    return calls.hstack(_territories(calls, genes).drop("gene", "sites")[calls["gene"].rle_id()])


def _repeats(*columns: str) -> pl.Expr:
    return pl.all_horizontal(pl.col(name) == pl.col(name).shift() for name in columns).fill_null(False)


def sequenced(
    gaps: ArrayLike, territory: ArrayLike, sites: ArrayLike, neutral: ArrayLike
) -> NDArray[np.float64]:
    """How many residues of each gap between a protein's mutated ``sites`` appear to be sequenced.

    A long gap may be unsequenced, or not exist at all, so it counts for at most four average gaps. Where
    ``neutral`` calls lie so densely that chance skips no exon, it counts for the two that flank one. The average
    is never taken over fewer than 300 residues, so that a few mutations in one cluster do not define it.
    """
    average = np.maximum(territory, 300) / np.add(sites, 1)
    longest = np.where(
        np.logical_and(neutral, 4 * average < _EXON), 2 * average, np.maximum(4 * average, _EXON)
    )
    return np.where(np.greater(gaps, _EXON), np.minimum(gaps, longest), gaps)


def _territories(calls: pl.DataFrame, genes: pl.DataFrame) -> pl.DataFrame:
    """Add each protein's mutated ``sites`` and its ``territory``, the residues that are `sequenced`."""
    sites = calls.select("gene", "residue").filter(~_repeats("gene", "residue"))
    seen = sites.group_by("gene", maintain_order=True).agg(pl.col("residue").last(), sites=pl.len())
    genes = seen.join(genes, on="gene", how="left", maintain_order="left")
    gaps = sites.select(pl.when(_repeats("gene")).then(pl.col("residue").diff()).otherwise("residue"))
    count, territory = genes["sites"].to_numpy(), genes["length"].to_numpy()
    owner = np.append(np.repeat(np.arange(len(genes)), count), np.arange(len(genes)))
    gap = np.append(gaps.to_series().to_numpy(), territory - genes["residue"].to_numpy())
    neutral = genes["neutral"].to_numpy()
    short = np.bincount(owner, gap * (gap <= _EXON), len(genes))
    owner, gap = owner[gap > _EXON], gap[gap > _EXON]
    for _ in range(8):
        counted = sequenced(gap, territory[owner], count[owner], neutral[owner])
        territory = short + np.bincount(owner, counted, len(genes))
    # A gene with far fewer calls in the atlas than genes like it is called in only a part of its length.
    territory = np.minimum(territory, np.maximum(short, (genes["length"] * genes["captured"]).to_numpy()))
    return genes.drop("residue", "captured").with_columns(
        pl.col("length").cast(pl.Int32), territory=territory.astype(float)
    )
