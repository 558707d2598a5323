"""Sentences on clusters in 3D."""

from collections.abc import Iterator

import polars as pl

from oncoscale.analysis import RunData
from oncoscale.plots.parts import FOUND, FOUND_LABEL, Tables, counted, table
from oncoscale.plots.words import listed, span
from oncoscale.report.findings import Topic
from oncoscale.report.wording import (
    NoFinding,
    Row,
    best_of_each,
    feature_link,
    gene_of,
    lacks_residues,
    led_by,
    of_them,
    say,
)


def structure(results: RunData) -> Iterator[str]:
    tested = counted(results.structure_genes["gene"].n_unique(), "protein")
    if (found := results.structure_clusters.filter(FOUND)).is_empty():
        yield NoFinding(f"No cluster in 3D reaches {FOUND_LABEL}, in {tested} tested.")
        return
    genes = best_of_each(found, "gene")
    clusters, leading = counted(len(found), "cluster"), led_by(genes, 3, gene_of)
    yield say("Mutations form {} in 3D, in {:,} of {} tested{}", clusters, len(genes), tested, leading)
    if (found["method"] != "scan").any():
        yield "A published method also reports clusters in proteins that have none."
    elif len(unseen := found.filter(~pl.col("seen_in_sequence"))):
        head = of_them(unseen, found, "shows", "show")
        yield say("{} only in 3D, and not along the sequence{}", head, led_by(unseen, 3, _cluster))
    else:
        yield f"Among these proteins, the sequence alone shows {'each cluster' if len(found) > 1 else 'it'} too."


def _cluster(row: Row) -> str:
    """Results of format 1 do not count a cluster's tumours."""
    tumours = f" ({counted(row['samples'], 'tumour')})" if row.get("samples") else ""
    return feature_link(row["feature"]) + tumours


def joined(results: RunData) -> Iterator[str]:
    if (groups := results.joined_hotspots.filter(pl.col("joined") > 1)).is_empty():
        yield NoFinding("No two hotspots touch in a protein's fold.")
        return
    genes = best_of_each(groups, "gene")
    leading = led_by(genes, 3, _touching, "; ")
    yield say("Separate hotspots touch in the fold of {}{}", counted(len(genes), "protein"), leading)


def _touching(row: Row) -> str:
    return say("{} (residues {})", gene_of(row), listed(map(span, row["hotspots"].split(";"))))


def of_gene(_gene: str, tables: Tables) -> Iterator[str]:
    if clusters := len(table(tables, "structure_clusters", FOUND, method="scan")):
        yield f"It has {counted(clusters, 'cluster')} in 3D."


TOPICS = (
    Topic(
        "In 3D",
        "structure_clusters",
        structure,
        tested="structure",
        tests="structure_genes",
        why_untested=lacks_residues,
        names_genes=True,
    ),
    Topic("Joined in 3D", "joined_hotspots", joined),
)
