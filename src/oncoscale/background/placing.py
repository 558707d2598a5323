"""Lays a cohort's calls along their proteins: one for each tumour and residue, on the part that was sequenced."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from oncoscale.arrays import Floats, in_runs
from oncoscale.background.counts import ONE_EVENT
from oncoscale.background.model import Background
from oncoscale.background.mutability import Substitutions, fit_substitutions
from oncoscale.calls.changes import KIND, KINDS
from oncoscale.cohort.blocks import GENE, gene_slices
from oncoscale.cohort.mutations import EFFECT
from oncoscale.parallel import local_map

#: No residue is taken to mutate at less than this share of the average rate.
LEAST_RATE = 0.1

#: A gap of more residues than this between mutated ones may be a whole exon.
_EXON = 20


class Block(NamedTuple):
    """Some genes' ``calls``, with all that `placed` needs to know of the others.

    ``tumours`` has each one's ``layer`` and ``part``, and ``spectra`` are `fit_substitutions` of every part.
    """

    calls: pl.DataFrame
    genes: pl.DataFrame
    tumours: pl.DataFrame
    spectra: tuple[Floats, Floats]


def in_blocks(background: Background) -> list[Block]:
    """The calls in blocks of whole genes. Each part's spectrum is fitted to the calls that have a residue."""
    names, groups = background.samples["sample"], {}
    for name, backgrounds, none in (("layer", background.layers, 0), ("part", background.parts, -1)):
        groups[name] = np.full(len(names), none, np.int16)
        for number, each in enumerate(backgrounds):
            groups[name][names.is_in(each.samples["sample"].implode()).to_numpy()] = number
    parts, slices = len(background.parts) + 1, gene_slices(background.mutations)

    def counted(calls: pl.DataFrame) -> tuple[Floats, Floats]:
        kept = calls.select("row", "tumour", "independent", "acids", "context", "alt").filter(
            calls["residue"] >= 1
        )
        changes = Substitutions.of(kept, groups["part"][kept["tumour"].to_numpy()] + 1, parts)
        return changes.counts(kept["row"].rle_id().to_numpy(), kept["independent"].to_numpy())

    spectra = fit_substitutions(
        *(np.sum(each, axis=0) for each in zip(*local_map(counted, slices), strict=True))
    )
    genes = background.genes.select("gene", "length", "neutral", "captured")
    return [Block(calls, genes, pl.DataFrame(groups), spectra) for calls in slices]


def placed(block: Block) -> pl.DataFrame:
    """One call for each tumour and residue, sorted by gene and residue, with its rates and its gene's columns."""
    calls = _with_rates(block)
    pair = calls.select(GENE.cast(pl.Int64) * 2**32 + pl.col("tumour")).to_series().to_numpy()
    # Most tumours have one call in a gene, and need no closer look.
    rows = in_runs(pair)
    step = pl.when(_repeats("pair")).then(pl.col("residue").diff()).fill_null(ONE_EVENT)
    several = (
        calls.select("residue", "effect", "protein_change")[rows]
        .with_columns(pair=pair[rows], row=rows)
        .sort("pair", "residue", "effect", "protein_change", maintain_order=True)
        .select("row", first=step > 0, apart=(3 * step > ONE_EVENT) | (pl.col("effect").shift() == "silent"))
    )
    first, apart = np.ones((2, len(calls)), bool)
    first[several["row"].to_numpy()] = several["first"].to_numpy()
    apart[several["row"].to_numpy()] = several["apart"].to_numpy()
    slip = (calls["kind"] == KINDS.index("slippage")).to_numpy()
    rows = np.flatnonzero(first)
    key = (pair // 2**32 * 2**32 + calls["residue"].to_numpy())[rows] * 2 + slip[rows]
    order = np.argsort(key, kind="stable")
    key, rows = key[order], rows[order]
    # Polymerase slips in runs of one base so unevenly that a repeated short frameshift proves nothing.
    slipped = slip[rows] & (np.diff(key, prepend=-1) == 0)
    calls = calls.drop("tumour")[rows].with_columns(
        independent=~pl.col("redundant") & pl.Series(apart[rows] & ~slipped)
    )
    return calls.hstack(_territories(calls, block.genes).drop("gene", "sites")[calls["gene"].rle_id()])


def _with_rates(block: Block) -> pl.DataFrame:
    """The calls that have a residue, with the rates that their part's spectrum gives them."""
    calls = block.calls.filter(pl.col("residue") >= 1)
    calls = calls.hstack(block.tumours[calls["tumour"]])
    rates = Substitutions.of(calls, calls["part"].to_numpy() + 1, len(block.spectra[1])).rates(*block.spectra)
    # Some annotators call any change beside an exon's end a splice mutation.
    synonymous = (pl.col("effect") == "splice") & (pl.col("ref_aa") == pl.col("alt_aa"))
    known = pl.when(pl.col("effect").is_in(["missense", "nonsense"]))
    return calls.hstack(rates).select(
        "sample",
        "gene",
        "residue",
        "protein_change",
        "tumour",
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
