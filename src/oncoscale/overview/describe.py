"""The tables that describe a cohort, so that its figures can be drawn from a result folder alone."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from oncoscale.analysis import Result
from oncoscale.background.model import Background
from oncoscale.background.prior import shipped_prior
from oncoscale.calls import Calls
from oncoscale.cohort import BASE_CHANGES, NONSILENT, Cohort
from oncoscale.cohort.blocks import gene_slices
from oncoscale.cohort.groups import IN_SEVERAL
from oncoscale.overview import tables as declared
from oncoscale.reference.uniprot import with_uniprot

#: Genes without a finding are kept, commonest first, up to this many rows.
MAX_ROWS = 3_000_000
MAX_CATEGORIES = 60
#: Ensembl's IDs, those with a prefix such as ``HGNC:``, and UniProt's accessions.
_STABLE_ID = r"^ENS[GTP]\d|:|^[A-Z]\d[A-Z\d]{3}\d([A-Z\d]{4})?$"


def describe(
    cohort: Cohort,
    background: Background,
    *,
    by: str | None = None,
    domains: pl.DataFrame | None = None,
    genes: Iterable[str] = (),
) -> Result:
    """Describe the tumours and their mutations for the oncoplot, the lollipops and the report.

    However large the cohort, the mutations of ``genes`` are kept.
    ``domains`` is the reference's table.
    """
    calls = with_uniprot(cohort.mutations, cohort.reference).select(declared.GENE_MUTATIONS.schema.names())
    mutations = _leading(calls, set(genes))
    proteins = (
        mutations.group_by("gene")
        .agg(samples=pl.col("sample").n_unique(), last=pl.col("residue").max())
        .join(background.genes.select("gene", "protein_length"), on="gene", how="left")
        .with_columns(length=pl.max_horizontal("protein_length", "last"))
        .sort("samples", "gene", descending=[True, False])
    )
    # A fusion's own gene comes before its partners.
    fused = cohort.fusions.select("event", pl.col("genes").list.head(1))
    events = pl.concat([cohort.copy_number.select("event", "genes"), fused]).unique("event")
    events = events.select("event", gene="genes").explode("gene").drop_nulls()
    partners = pl.col("fusion").str.split("::").list.set_intersection(pl.col("genes").list.slice(1))
    panels = [(panel, gene) for panel in sorted(cohort.panels) for gene in sorted(cohort.panels[panel])]
    dropped = sorted((row for row in cohort.dropped.items() if row[1]), key=lambda row: (-row[1], row[0]))
    if domains is not None:
        domains = domains.join(proteins, on="gene", how="semi").sort("gene", "start", "end", "domain")
    assays = cohort.samples["sample", "panel", "has_copy_number", "has_fusions", "gaps"]
    samples = background.samples.with_columns(cohort.strata(by), *assays)
    clinical = cohort.clinical
    if not samples["counted"].all() and "hypermutation" not in clinical.columns:
        clinical = clinical.with_columns(samples["hypermutation"])
    return Result(
        samples=declared.SAMPLES(samples),
        clinical=_tracks(clinical),
        dropped=pl.DataFrame(dropped, declared.DROPPED.schema, orient="row"),
        spectrum=_spectrum(cohort.mutations),
        proteins=declared.PROTEINS(proteins),
        gene_aliases=_aliases(proteins.select("gene"), cohort),
        gene_mutations=declared.GENE_MUTATIONS(mutations),
        set_aside=declared.SET_ASIDE(cohort.set_aside if isinstance(cohort, Calls) else None),
        copy_number=declared.COPY_NUMBER(cohort.copy_number.sort("event", "sample")),
        fusions=declared.FUSIONS(cohort.fusions.with_columns(leading=partners.list.len() == 0)),
        event_gaps=_gaps(cohort),
        event_genes=declared.EVENT_GENES(events.sort("event", "gene")),
        panel_genes=pl.DataFrame(panels, declared.PANEL_GENES.schema, orient="row"),
        domains=declared.DOMAINS(domains),
        notes=tuple(note for note in cohort.notes if note.startswith(IN_SEVERAL)),
    )


def _aliases(genes: pl.DataFrame, cohort: Cohort) -> pl.DataFrame:
    """The reference's other symbols; without one, those under which other cohorts had the gene."""
    if cohort.reference is not None and len(cohort.reference.names):
        names = cohort.reference.names.select("gene", alias="name").filter(
            ~pl.col("alias").str.contains(_STABLE_ID)
        )
    else:
        several = shipped_prior().filter(pl.col("names").list.len() > 1)
        names = several.select(gene="names", alias="names").explode("gene").explode("alias")
    names = names.join(genes, on="gene", how="semi").filter(pl.col("gene") != pl.col("alias"))
    return declared.GENE_ALIASES(names.unique().sort("gene", "alias"))


def _gaps(cohort: Cohort) -> pl.DataFrame:
    """The gaps in use, without the kinds of event that their tumours were not assayed for at all."""
    used = (
        cohort.samples.drop_nulls("gaps").group_by("gaps").agg(pl.col("has_copy_number", "has_fusions").any())
    )
    rows = [
        (key, event)
        for key, copy_number, fusions in used.sort("gaps").rows()
        for event in sorted(cohort.gaps[key])
        if (fusions if event.endswith("(F)") else copy_number)
    ]
    return pl.DataFrame(rows, declared.EVENT_GAPS.schema, orient="row")


def _leading(mutations: pl.DataFrame, wanted: set[str]) -> pl.DataFrame:
    """The non-silent mutations of the wanted genes, and of the commonest others that fit in `MAX_ROWS`."""
    runs, altering = mutations["gene"].rle().struct.unnest(), mutations["effect"].is_in(NONSILENT).to_numpy()
    gene = np.arange(len(runs), dtype=np.int32).repeat(runs["len"])
    counts = runs.select(gene="value", len=np.bincount(gene[altering], minlength=len(runs))).with_row_index()
    fits = (pl.col("len").cum_sum() <= MAX_ROWS) | pl.col("gene").is_in(sorted(wanted))
    kept = (
        counts.sort("len", "gene", descending=[True, False]).select("index", fits=fits).sort("index")["fits"]
    )
    return mutations.filter(altering & kept.to_numpy()[gene])


def _tracks(clinical: pl.DataFrame) -> pl.DataFrame:
    """The columns of numbers or of few categories, in long form."""
    parts = [
        pl.DataFrame({"column": column.name, "sample": clinical["sample"], "value": column}).drop_nulls()
        for column in clinical.drop("sample")
        if column.dtype.is_numeric() or column.n_unique() <= MAX_CATEGORIES
    ]
    return pl.concat([declared.CLINICAL(), *map(declared.CLINICAL, parts)])


def _spectrum(mutations: pl.DataFrame) -> pl.DataFrame:
    effects = mutations.group_by(change="effect").len("mutations").sort("change")
    substitutions = (
        pl.concat(block.group_by("ref", "alt").len() for block in gene_slices(mutations))
        .group_by(change=(pl.col("ref") + pl.col("alt")).replace_strict(BASE_CHANGES, default=None))
        .agg(mutations=pl.col("len").sum())
        .drop_nulls()
        .sort("change")
    )
    parts = {"effect": effects, "substitution": substitutions}
    return pl.concat(declared.SPECTRUM(part.with_columns(kind=pl.lit(kind))) for kind, part in parts.items())
