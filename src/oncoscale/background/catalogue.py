"""The genes that a cohort was searched for: their lengths, their prior rates, and who was assayed for them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oncoscale.background.hypermutable import KIND, with_indel_shapes
from oncoscale.background.prior import PLACE, TRAITS, match_prior
from oncoscale.cohort import Cohort
from oncoscale.cohort.blocks import gene_borders, gene_slices
from oncoscale.parallel import local_map
from oncoscale.reference.model import Reference

#: Human proteins: the median length, and a variance of its logarithm wide enough for the longest.
TYPICAL_LENGTH, LENGTH_VARIANCE = 430, 1.0
#: The least length assumed of a protein that is known only from its mutations.
SHORTEST = 100
#: The variance of the log rate of a gene that the prior lacks. Without a prior, the cohort's fit finds it.
RATE_VARIANCE = 0.4
#: The prior weight of a gene that the prior lacks. Genes that thousands of exomes never showed to be mutated
#: are mostly not coding, or hard to sequence.
UNLISTED_WEIGHT = 0.3
#: Genes are not the prior's if most mutated sites are in others. A short list may have this many more under odd names.
STRAY_SITES = 50


@dataclass(frozen=True)
class Catalogue:
    """``genes`` is sorted by name. Tumour ``t`` was assayed for the genes ``covered[:, assay[t]]``.

    A gene's ``entry`` is its row of the prior. ``prior_weight`` is how likely genes of its length and rate are to
    show selection, and ``kind`` names the genes that have a background of their own.

    A gene that is not ``listed`` is known only because it was mutated. Its ``size`` then reaches to its last
    mutation, which must not be counted: given that one, the others are a fair sample of the stretch before it.
    """

    genes: pl.DataFrame
    covered: NDArray[np.bool_]
    assay: NDArray[np.int64]
    notes: tuple[str, ...]


def catalogue(
    cohort: Cohort, coding: Sequence[pl.DataFrame], prior: pl.DataFrame, reference: Reference | None
) -> Catalogue:
    """``coding`` are tables of the calls that show what genes are like, each sorted by gene."""
    seen = _seen(cohort, coding)
    matched = seen.join(
        match_prior(seen, prior, reference.names if reference else None), on="gene", how="left"
    )
    notes = []
    known_sites = matched.filter(pl.col("entry").is_not_null())["sites"].sum()
    if seen["sites"].sum() > 2 * known_sites + (STRAY_SITES if known_sites else 0):
        notes.append(
            "Most genes are not among the human genes of the prior, so their lengths come from the mutations."
        )
        genes = seen.join(prior.clear().drop("transcript"), how="left", on="chrom").with_columns(
            chrom_prior="chrom", entry_prior=pl.lit(None, pl.UInt32)
        )
    else:
        known = prior.drop("transcript").with_row_index("entry")
        genes = matched.join(known, on="entry", how="full", suffix="_prior")
        genes = genes.with_columns(pl.coalesce("gene", pl.col("names").list.first()))
        genes = genes.sort("sites", "entry_prior", nulls_last=True).unique("gene", keep="first")
    genes = _sized(genes, reference, RATE_VARIANCE if genes["length"].count() else RATE_VARIANCE / 10).sort(
        "gene"
    )
    genes = with_indel_shapes(genes.with_columns(kind=KIND), pl.concat(coding, how="diagonal"), "gene")
    panels, assay = cohort.assays()
    covered = np.column_stack(
        [
            np.ones(len(genes), bool) if panel is None else genes["gene"].is_in(sorted(panel)).to_numpy()
            for panel in panels
        ]
    )
    tested = covered.sum(axis=1) > 0
    return Catalogue(genes.filter(tested), covered[tested], assay, tuple(notes))


def _mutated(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    columns = ("gene", "transcript", "chrom", "pos", "residue", "protein_length")
    return (
        pl.concat(table.select(columns, place=PLACE) for table in tables)
        .group_by("gene")
        .agg(
            pl.col("transcript", "chrom").min(),
            pos=pl.col("pos").median().cast(pl.Int64),
            place=pl.col("place").median().cast(pl.Int64),
            last=pl.col("residue").max(),
            bulk=pl.col("residue").quantile(0.75, "lower").cast(pl.Int32),
            sites=pl.col("residue").n_unique(),
            stated=pl.col("protein_length").max(),
        )
    )


def _seen(cohort: Cohort, coding: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """The genes that are mutated or on a panel, with what their mutations tell of them."""
    borders = gene_borders(coding[0]["gene"])
    mutated = pl.concat(
        local_map(_mutated, zip(*(gene_slices(table, borders) for table in coding), strict=True))
    )
    on_panels = pl.DataFrame({"gene": sorted(set().union(*cohort.panels.values()))}, {"gene": pl.String})
    return mutated.join(on_panels, on="gene", how="full", coalesce=True).with_columns(
        pl.col("sites").fill_null(0)
    )


def _sized(genes: pl.DataFrame, reference: Reference | None, variance: float) -> pl.DataFrame:
    """Add ``size``, which sets a gene's rate, ``length``, over which its mutations scatter, and ``protein_length``."""
    if reference is not None:
        genes = genes.join(reference.genes.select("gene", annotated="length"), on="gene", how="left")
    given = pl.coalesce("stated", *(["annotated"] if reference else []), "length")
    last = pl.col("last")
    # A stray number, far beyond the rest, must not make a gene look long.
    reach = pl.when(pl.col("sites") > 5).then(last.clip(0, 3 * pl.col("bulk").clip(SHORTEST))).otherwise(last)
    guessed = pl.when(last.is_null()).then(TYPICAL_LENGTH).otherwise(reach.clip(SHORTEST))
    # Many sites that all stop short of the end show a shorter isoform than the one that we know.
    longest = (last * 1000 ** (1 / pl.col("sites"))).clip(SHORTEST)
    return genes.select(
        "gene",
        pl.col(TRAITS).fill_null(0).cast(pl.Float64),
        chrom=pl.coalesce("chrom_prior", "chrom"),
        pos=pl.coalesce((pl.col("start").cast(pl.Int64) + pl.col("end")) // 2, "pos"),
        listed=pl.col("length").is_not_null(),
        size=pl.max_horizontal(pl.coalesce("length", given, guessed), reach),
        length=pl.max_horizontal(pl.min_horizontal(pl.coalesce(given, guessed), longest), last).cast(
            pl.Int64
        ),
        protein_length=pl.max_horizontal(pl.coalesce(given, guessed), last).cast(pl.Int64),
        entry="entry_prior",
        paralogous=pl.col("paralogous").fill_null(False),
        captured=pl.col("captured").fill_null(1).cast(pl.Float64),
        indel_prone=pl.col("indel_prone").fill_null(False),
        prior_weight=pl.col("log_weight").cast(pl.Float64).exp().fill_null(UNLISTED_WEIGHT),
        rate_variance=pl.coalesce("rate_variance", variance + LENGTH_VARIANCE * last.is_null()).cast(
            pl.Float64
        ),
    )
