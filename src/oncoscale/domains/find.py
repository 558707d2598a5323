"""The tests of domains, from a background to the result tables."""

import numpy as np
import polars as pl

from oncoscale.analysis import Result
from oncoscale.background.model import Background
from oncoscale.background.sites import gene_weights
from oncoscale.defaults import MAX_Q
from oncoscale.domains.enrichment import enrichment_tests, gene_domains
from oncoscale.domains.positions import aligned_residues, position_tests
from oncoscale.domains.proteins import lay_out
from oncoscale.domains.tables import DOMAIN_FAMILIES, DOMAIN_POSITIONS, DOMAIN_RESIDUES, GENE_DOMAINS
from oncoscale.hotspots.counts import COUNTS, placed_calls
from oncoscale.reference.model import Reference
from oncoscale.stats.fdr import benjamini_hochberg

#: The genes that a family's row names.
_LEADING = 5


def domain_tests(background: Background, reference: Reference, *, max_q: float = MAX_Q) -> Result:
    """Test each gene's domains, each family's enrichment, and each family's aligned positions.

    All are conditional on genes' numbers of missense mutations, and nothing in them is random. Genes' domains get
    weighted Benjamini-Hochberg q-values. A family's two tests are joined by Bonferroni, and its q is over all families.
    """
    if (proteins := lay_out(background, reference)) is None:
        tables = (GENE_DOMAINS, DOMAIN_FAMILIES, DOMAIN_POSITIONS, DOMAIN_RESIDUES)
        return Result().replace(**{table.name: table() for table in tables})
    pairs, pooled, variances = enrichment_tests(gene_domains(proteins))
    p = pairs["p"].to_numpy()
    pairs = pairs.with_columns(
        q=np.maximum(benjamini_hochberg(p / gene_weights(background, pairs["gene"])), p)
    )
    calls = placed_calls(background, proteins.genes["gene"])
    pairs = _with_counts(pairs, calls, proteins.domains)
    residues = aligned_residues(proteins)
    positions, site_variances = position_tests(residues)
    families = _families(pairs, pooled, positions)
    found = families.filter(pl.col("q") <= max_q).select("domain", family_q="q")
    mutated = (
        residues.filter(pl.col("tumours") > 0)
        .join(found, on="domain", how="semi")
        .rename({"tumours": "tested"})
        .join(calls.group_by("gene", "residue").agg(**COUNTS), on=["gene", "residue"])
        .sort(
            "domain", "position", "samples", "gene", "residue", descending=[False, False, True, False, False]
        )
    )
    members = mutated.group_by("column").agg(
        members=pl.format("{}:{} ({})", "gene", "residue", "samples").str.join(";"),
        mutations=pl.sum("mutations"),
    )
    positions = (
        positions.join(found, on="domain")
        .with_columns(q=(pl.col("family_q") + pl.col("p")).clip(0, 1))
        .filter(pl.col("q") <= max_q, pl.col("p") < 1)
        .drop("mutations")
        .join(members, on="column")
    )
    rounded = pl.col("expected").round(3)
    return Result(
        gene_domains=GENE_DOMAINS(pairs.with_columns(rounded).sort("q", "p", "gene", "domain")),
        domain_families=DOMAIN_FAMILIES(families.with_columns(rounded).sort("p", "domain")),
        domain_positions=DOMAIN_POSITIONS(
            positions.with_columns(rounded).sort("p", -pl.col("mutations"), "column")
        ),
        domain_residues=DOMAIN_RESIDUES(mutated),
        notes=_notes(background, proteins.genes),
        facts={name: round(value, 4) for name, value in (variances | site_variances).items()},
    )


def _with_counts(pairs: pl.DataFrame, calls: pl.DataFrame, copies: pl.DataFrame) -> pl.DataFrame:
    """Genes' domains with the counts of every tumour, in place of those of the tumours that were tested."""
    inside = (
        calls.lazy()
        .join(copies.lazy().select("gene", "domain", "start", "end"), on="gene")
        .filter(pl.col("residue").is_between("start", "end"))
        .unique(["gene", "domain", "residue", "sample", "effect"])
    )
    residues = pl.col("residue").filter(pl.col("effect") == "missense").n_unique()
    counts = inside.group_by("gene", "domain").agg(**COUNTS, residues=residues).collect()
    joined = pairs.drop("mutations", "residues").join(
        counts, on=["gene", "domain"], how="left", maintain_order="left"
    )
    return joined.with_columns(pl.col("samples", "mutations", "residues").fill_null(0))


def _notes(background: Background, genes: pl.DataFrame) -> tuple[str, ...]:
    notes = []
    if others := sum(len(layer.samples) for layer in background.layers[1:]):
        notes.append(
            f"Tumours of another class of hypermutation than most, which the tests of domains leave out: {others:,}. "
            "Choose them with `--where hypermutation=CLASS`."
        )
    if unaligned := (~genes["has_sequence"]).sum():
        notes.append(
            f"Genes with a domain that are left out of the aligned positions: {unaligned:,} of {len(genes):,}. "
            "The reference has no protein sequence that fits the amino acids of their calls."
        )
    return tuple(notes)


def _families(pairs: pl.DataFrame, pooled: pl.DataFrame, positions: pl.DataFrame) -> pl.DataFrame:
    leading = (
        pairs.filter(pl.col("mutations") > 0)
        .sort(-pl.col("mutations"), "gene")
        .group_by("domain")
        .agg(
            leading=pl.format("{}:{}", "gene", pl.col("mutations").cast(pl.Int64))
            .head(_LEADING)
            .str.join(";"),
            mutations=pl.sum("mutations"),
        )
    )
    tests = pl.col("p_enrichment", "p_position")
    table = (
        pooled.with_columns(p_enrichment=pl.when(pl.col("genes") > 1).then("p"))
        .join(
            positions.group_by("domain").agg(p_position=pl.min("p")), on="domain", how="full", coalesce=True
        )
        .drop("mutations")
        .join(leading, on="domain", how="left")
        .with_columns(pl.col("mutations").fill_null(0))
        .with_columns(p=(pl.min_horizontal(tests) * pl.sum_horizontal(tests.is_not_null())).clip(0, 1))
        .drop_nulls("p")
    )
    return table.with_columns(q=benjamini_hochberg(table["p"]))
