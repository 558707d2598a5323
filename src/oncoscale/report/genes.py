"""What the views of genes with a finding hold beyond those of other genes: sentences, figures and 3D models."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from oncoscale.analysis import ANALYSES
from oncoscale.plots.catalogue import figures
from oncoscale.plots.parts import FOUND, NothingToDraw, Tables, table
from oncoscale.report.findings import topics
from oncoscale.structure.plots import model

MAX_GENES = 400
_LEADING = 3
_MODELS = 3


def found_genes(tables: Tables, *names: str) -> list[str]:
    """The genes with a finding in any of the named tables, best first."""
    tested = (tables[name] for name in names if "q" in tables.get(name, ()))
    genes = (gene for rows in tested for gene in rows.filter(FOUND)["gene"].unique(maintain_order=True))
    return [gene for gene in dict.fromkeys(genes) if gene and ";" not in gene]


def gene_views(tables: Tables, drawn: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each gene with a finding, and its view.

    A figure is ``drawn`` if the gene has a finding in any of the tables that are given for it. The leading genes get
    every figure that has something to show.
    """
    genes = found_genes(tables, *(topic.table for _, topic in topics() if topic.names_genes))[:MAX_GENES]
    per_gene = {name: rows for name, rows in tables.items() if "gene" in rows}
    empty = {name: rows.clear() for name, rows in per_gene.items()}
    own: dict[str, dict[str, pl.DataFrame]] = {gene: {} for gene in genes}
    for name, rows in per_gene.items():
        for (gene,), part in (
            rows.filter(pl.col("gene").is_in(genes)).partition_by("gene", as_dict=True).items()
        ):
            own[gene][name] = part
    writers = [write for item in ANALYSES if (write := item.part("text").get("of_gene"))]
    wanted = {name: {*genes[:_LEADING], *found_genes(tables, *sources)} for name, sources in drawn.items()}
    for gene, present in own.items():
        cut, specs = empty | present, {}
        for name in drawn:
            if gene in wanted[name]:
                with contextlib.suppress(NothingToDraw):
                    specs[name] = figures()[name](cut, gene=gene)
        summary = " ".join(sentence for write in writers for sentence in write(gene, cut))
        yield gene, {"summary": summary, "figures": specs, "models": models(cut)}


def models(tables: Tables) -> list[dict[str, Any]]:
    """The structures with the best clusters, as the 3D viewer takes them."""
    traced = set(table(tables, "structure_traces")["structure"].unique())
    best = table(tables, "structure_clusters")["structure"].unique(maintain_order=True)
    return [model(tables, structure=name) for name in [name for name in best if name in traced][:_MODELS]]
