"""Builds a reference folder from local files."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path

import polars as pl

from oncoscale.cohort.ledger import some
from oncoscale.errors import InputError, OncoscaleError
from oncoscale.folders import check_writable
from oncoscale.io.words import build_in
from oncoscale.reference import gene_models, gene_tables, names
from oncoscale.reference import site_counts as counting
from oncoscale.reference.model import GENE_SCHEMA, UNIPROT_SCHEMA, Reference
from oncoscale.reference.store import BUILDS, read_reference, write_reference
from oncoscale.reference.uniprot import shared_stretches

_LOG = logging.getLogger("oncoscale")
_PROTEINS = pl.Schema({"gene": pl.String, "length": pl.Int32, "uniprot": pl.String, "sequence": pl.String})


def build_name(text: str) -> str:
    """GRCh37 or GRCh38, from any of their usual names."""
    if (build := build_in(text) or "") not in BUILDS:
        raise OncoscaleError(f"the build {text!r} is not supported: give GRCh37 or GRCh38")
    return build


def build_reference(
    folder: str | PathLike[str],
    *,
    build: str,
    annotation: Path | None = None,
    genome: Path | None = None,
    cds: Path | None = None,
    transcripts: Path | None = None,
    hgnc: Path | None = None,
    covariates: Sequence[Path] = (),
    site_counts: Path | None = None,
    lengths: Sequence[Path] = (),
    domains: Sequence[Path] = (),
    kept_covariates: pl.DataFrame | None = None,
    open_covariates: Mapping[Path, pl.DataFrame] | None = None,
) -> Reference:
    """Write a reference folder from whichever of these files there are, and open it.

    Parameters
    ----------
    annotation
        Coding exons: a GTF, a BED12 file or a BioMart table.
    genome, cds
        FASTA of the chromosomes, or of coding sequences named by transcript or gene.
    transcripts
        A table of the transcripts to prefer.
    hgnc
        Either of HGNC's tables of genes.
    covariates
        Tables of numbers by gene.
    site_counts
        Possible substitutions by ``effect:class``, for genes without sequence.
    lengths
        Tables of proteins: lengths for genes without annotation, and UniProt's accessions and sequences.
    domains
        Tables of domains by gene or UniProt accession, best first.
    kept_covariates
        The covariates of an earlier reference. They stay, but for the columns that ``covariates`` gives anew.
    open_covariates
        Downloaded files, each with the covariates that were read from it.
    """
    build, folder = build_name(build), Path(folder)
    files = [annotation, genome, cds, transcripts, hgnc, *covariates, site_counts, *lengths, *domains]
    sources = [Path(file) for file in (*files, *(open_covariates or ())) if file is not None]
    if genome and (cds or not annotation):
        raise OncoscaleError("--genome needs --annotation, and takes the place of --cds")
    for source in sources:
        if not source.is_file():
            raise InputError("is not a file", source)
    check_writable(folder)

    _LOG.debug("reading tables")
    approved = names.read_hgnc(hgnc)
    numeric = [gene_tables.read_covariates(Path(path)) for path in covariates]
    counts = [counting.read_site_counts(site_counts)] if site_counts else []
    proteins = [_PROTEINS.to_frame(), *(gene_tables.read_proteins(path) for path in lengths)]
    spans = [gene_tables.read_domains(path) for path in domains]
    _LOG.debug("reading transcripts")
    chosen, identifiers, notes = gene_models.read_transcripts(build, annotation, genome, cds, transcripts)
    genes = gene_models.gene_table(chosen)
    if not chosen:
        tables = [approved.filter("coding")] if hgnc else [*numeric, *counts, *proteins, *spans]
        listed = pl.concat(table["gene"] for table in tables).drop_nulls().unique().sort()
        genes = pl.concat([genes, listed.to_frame("name")], how="diagonal")
    if genes.is_empty():
        raise OncoscaleError("no file names a gene: give --annotation, --cds, --hgnc or --covariates")

    symbols = names.assign_symbols(genes, approved)
    genes = genes.with_columns(gene=pl.col("name").replace_strict(symbols))
    known = _names(genes, identifiers, approved)
    numeric, counts, proteins, spans = (
        [names.by_gene(table, known) for table in tables] for tables in (numeric, counts, proteins, spans)
    )
    described = pl.concat(proteins, how="diagonal")
    entries = (
        described.select(UNIPROT_SCHEMA.names())
        .drop_nulls()
        .join(genes, on="gene", how="semi", maintain_order="left")
    )
    entries = entries.unique(["gene", "uniprot"], keep="first", maintain_order=True).sort("gene", "uniprot")
    stretches = shared_stretches(genes, entries)
    genes = _with_proteins(genes, described, stretches, approved).select(GENE_SCHEMA.names()).sort("gene")
    placed, astray = gene_tables.place_domains(spans, genes, described)
    if astray:
        notes.append(f"Genes whose domains are on another isoform and were left out: {astray:,}.")
    for path, table in zip(filter(None, [*covariates, site_counts]), [*numeric, *counts], strict=True):
        absent = table.join(genes, on="gene", how="anti")["gene"].unique().sort()
        if len(absent) == table["gene"].n_unique():
            raise InputError(f"names none of the reference's genes, such as {genes['gene'][0]}", path)
        if len(absent):
            notes.append(
                f"Genes of {Path(path).name} that the reference lacks: {len(absent):,} ({some(absent)})."
            )

    _LOG.debug("counting sites")
    models = dict(sorted((symbols[transcript.name], transcript) for transcript in chosen))
    exons = gene_models.exon_table(models)
    sites = counting.tabulate(models, counting.rescaled(counts[0], genes, exons) if counts else None)
    downloaded = (names.by_gene(table, known) for table in (open_covariates or {}).values())
    joined = _joined(genes, [*numeric, *downloaded])
    if kept_covariates is not None:
        kept = names.by_gene(kept_covariates.drop(joined.columns[1:], strict=False), known)
        joined = _joined(genes, [joined, kept])
    reference = Reference(
        build, genes, known.drop("rank"), joined, placed, exons, sites, uniprot=entries, stretches=stretches
    )
    write_reference(reference, folder, sources, notes)
    for note in notes:
        _LOG.info(note)
    return read_reference(folder)


def _names(genes: pl.DataFrame, identifiers: pl.DataFrame, hgnc: pl.DataFrame) -> pl.DataFrame:
    parts = [
        names.ranked(genes, "gene", names.OWN),
        names.ranked(genes, "label", names.OWN),
        names.ranked(genes, "name", names.ANNOTATED),
        names.ranked(identifiers.join(genes.select("name", "gene"), on="name"), "id", names.IDENTIFIER),
        names.hgnc_names(hgnc),
    ]
    return names.unambiguous(pl.concat(parts))


def _with_proteins(
    genes: pl.DataFrame, proteins: pl.DataFrame, stretches: pl.DataFrame, hgnc: pl.DataFrame
) -> pl.DataFrame:
    """Fill in lengths and accessions. Of a gene's entries the one of its own length is first, then the most alike."""
    shared = stretches.group_by("gene", "uniprot").agg(shared=(pl.col("end") - pl.col("start") + 1).sum())
    proteins = proteins.join(genes.select("gene", own="length"), on="gene", maintain_order="left")
    proteins = proteins.join(shared, on=["gene", "uniprot"], how="left", maintain_order="left").sort(
        (pl.col("length") == pl.col("own")).fill_null(False),
        "shared",
        descending=True,
        nulls_last=True,
        maintain_order=True,
    )
    first = proteins.group_by("gene").agg(
        listed=pl.col("length").first(), accession=pl.col("uniprot").drop_nulls().first()
    )
    linked = hgnc.unique("gene", keep="first").select("gene", linked=pl.col("uniprot").list.first())
    genes = genes.join(first, on="gene", how="left").join(linked, on="gene", how="left")
    return genes.with_columns(
        length=pl.coalesce("length", "listed"), uniprot=pl.coalesce("accession", "linked")
    )


def _joined(genes: pl.DataFrame, covariates: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """A column whose name an earlier table has used gets its own table's number."""
    joined = genes.select("gene")
    for number, table in enumerate(covariates, 1):
        first = table.unique("gene", keep="first")
        joined = joined.join(first, on="gene", how="left", suffix=f"_{number}", maintain_order="left")
    return joined
