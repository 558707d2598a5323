"""Features from a cohort: genes, copy-number events, fusions and regions of proteins."""

from functools import partial

import numpy as np
import polars as pl

from oncoscale.arrays import Bits
from oncoscale.cohort import COPY_NUMBER_SCHEMA, NONSILENT, Cohort
from oncoscale.cohort.blocks import gene_slices
from oncoscale.features.matrix import FEATURE_SCHEMA, Features, pack, pack_cells
from oncoscale.features.names import KIND_BY_NAME
from oncoscale.parallel import local_map


def cohort_features(cohort: Cohort, *, by: str | None = None) -> Features:
    """Every gene with a non-silent mutation, then every event, stratified as `Cohort.strata`."""
    blocks = gene_slices(cohort.mutations.with_columns(cohort.carriers))
    places, bits = zip(*local_map(partial(_mutated, tumours=len(cohort.samples)), blocks), strict=True)
    genes = pl.concat(places).with_columns(kind=pl.lit("gene"), genes=pl.concat_list("feature"))
    columns = COPY_NUMBER_SCHEMA.names()
    calls = pl.concat([cohort.copy_number.select(columns), cohort.fusions.select(columns)]).rename(
        {"event": "feature"}
    )
    events = calls.unique("feature", keep="first").sort("feature").with_columns(kind=KIND_BY_NAME)
    table = pl.concat([part.select(FEATURE_SCHEMA.names()) for part in (genes, events)])
    masks, assay = _assays(cohort, table)
    samples = cohort.samples.select("sample", cohort.strata(by))
    cells = np.concatenate([*bits, _bits(cohort, events, calls)])
    return Features(samples, table, cells & masks[assay], masks, assay)


def region_features(cohort: Cohort, whole: Features, regions: pl.DataFrame) -> Features:
    """Features for parts of proteins: a tumour has one if a non-silent mutation lies on one of its residues.

    ``regions`` has the columns feature, kind, gene and residues (a list). ``whole`` is the cohort's
    `cohort_features`; regions of genes that it lacks are left out.
    """
    genes = whole.table.select("chrom", "pos", "genes", gene="feature").with_row_index("row")
    table = regions.select("feature", "kind", "gene", "residues").join(
        genes, on="gene", maintain_order="left"
    )
    sites = table.select("feature", "gene", residue="residues").explode("residue").cast({"residue": pl.Int32})
    calls, names = cohort.mutations.select("sample", "gene", "residue", "effect"), table["gene"].unique()
    spans = zip(*(calls["gene"].search_sorted(names, side) for side in ("left", "right")), strict=True)
    hits = pl.concat([calls.clear(), *(calls[first:end] for first, end in spans)])
    hits = hits.filter(pl.col("effect").is_in(NONSILENT))
    rows = table["row"].to_numpy()
    bits = _bits(cohort, table, hits.join(sites, on=["gene", "residue"])) & whole.bits[rows]
    return Features(
        whole.samples, table.select(FEATURE_SCHEMA.names()), bits, whole.masks, whole.assay[rows], whole
    )


def _mutated(block: pl.DataFrame, tumours: int) -> tuple[pl.DataFrame, Bits]:
    """The place of each of a block's genes that has a non-silent mutation, and its tumours."""
    calls = block.select("chrom", "pos", "tumour", feature="gene").filter(block["effect"].is_in(NONSILENT))
    genes = calls.group_by("feature", maintain_order=True).agg(
        pl.col("chrom").min(), pl.col("pos").median().cast(pl.Int64)
    )
    rows = calls["feature"].rle_id().to_numpy()
    return genes, pack_cells(rows, calls["tumour"].to_numpy(), (len(genes), tumours))


def _bits(cohort: Cohort, table: pl.DataFrame, cells: pl.DataFrame) -> Bits:
    rows = cells["feature"].cast(pl.Enum(table["feature"])).to_physical().to_numpy()
    return pack_cells(rows, cohort.index(cells), (len(table), len(cohort.samples)))


def _assays(cohort: Cohort, table: pl.DataFrame) -> tuple[Bits, np.ndarray]:
    """The distinct masks of assayed tumours, and each feature's."""
    names, kind = table["feature"], table["kind"]
    gene, fusion = (kind == "gene").to_numpy(), (kind == "fusion").to_numpy()
    (panels, panel), (gaps, gap) = cohort.assays(), cohort.event_assays()
    on_panel = [
        np.ones(len(table), bool) if own is None else names.is_in(list(own)).to_numpy() for own in panels
    ]
    missed = [names.is_in(list(own or ())).to_numpy() for own in gaps]
    flags = np.column_stack([gene, fusion, *(gene & own for own in on_panel), *missed])
    packed = np.ascontiguousarray(np.packbits(flags, axis=1))
    _, first, assay = np.unique(
        packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True
    )
    is_gene, is_fusion, covered, lacking = np.split(flags[first], [1, 2, 2 + len(panels)], axis=1)
    profiled = np.where(
        is_fusion, *(cohort.samples[name].to_numpy() for name in ("has_fusions", "has_copy_number"))
    )
    return pack(np.where(is_gene, covered[:, panel], profiled & ~lacking[:, gap])), assay.astype(np.int64)
