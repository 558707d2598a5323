"""The planted truth beside what a run found."""

from collections.abc import Mapping

import polars as pl

from oncoscale.defaults import MAX_Q

_SCHEMA = {"kind": str, "planted": str, "tumours": int, "found": str, "p": float}
_LINKS = {
    "rule": "in stage",
    "enrichment": "in stage",
    "expression": "moves",
    "drug": "sensitises to",
    "survival": "shortens",
}
#: The table and column in which a cluster's target is looked up.
_TARGETS = {
    "enrichment": ("enrichment", "group"),
    "expression": ("expression", "gene_set"),
    "drug": ("drugs", "drug"),
}


def compare(truth: pl.DataFrame, tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """A row for each planted signal, then one for each gene that was called a driver without being planted.

    ``found`` is what the result ``tables`` hold for it at q < 0.1, with its ``p``; null if they hold nothing.
    """
    found = {
        name: table.filter(pl.col("q") < MAX_Q) if "q" in table.columns else table
        for name, table in tables.items()
    }
    rows, truth = [], truth.filter(pl.col("kind") != "artefact")
    for signal in truth.iter_rows(named=True):
        name = signal["feature"] + (
            f" {_LINKS[signal['kind']]} {signal['target']}" if signal["target"] else ""
        )
        best = _matches(signal, found).head(1).rows() or [(None, None)]
        rows.append((signal["kind"], name, len(signal["samples"]), *best[0]))
    others = found["drivers"].filter(~pl.col("gene").is_in(truth["feature"].to_list()))
    rows += [
        ("not planted", None, count, gene, p)
        for gene, count, p in others.select("gene", "samples", "p").rows()
    ]
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def _matches(signal: dict, found: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """A description and a p-value for each finding that answers to the signal, best first."""
    kind, genes, residues, target = (signal[key] for key in ("kind", "genes", "residues", "target"))
    if kind in ("oncogene", "suppressor"):
        return found["drivers"].filter(gene=genes[0]).select(pl.format("driver, {}", "role"), "p")
    if kind == "survival":
        harmful = found["survival"].filter(pl.col("hazard_ratio") > 1, feature=genes[0], endpoint=target)
        return harmful.select(pl.format("hazard ratio {}", pl.col("hazard_ratio").round(1)), "p")
    if kind == "process":
        owed = found["exposures"].filter(pl.col("sample").is_in(signal["samples"]), process=signal["feature"])
        tumours = owed.select(pl.col("sample").n_unique()).filter(pl.col("sample") > 0)
        return tumours.select(pl.format("in {} of them", "sample"), p=None)
    same_genes = pl.col("genes").str.split(";").list.sort().list.join(";") == signal["feature"]
    if kind == "pathway":
        return found["modules"].filter(same_genes).select(pl.format("exclusive module {}", "module"), "p")
    if kind == "rule":
        return (
            found["itemsets"]
            .filter(same_genes, group=target)
            .select(pl.format("together in {}", "samples"), "p")
        )
    if kind == "structure":
        shared = (
            pl.col("residues")
            .str.split(";")
            .cast(pl.List(pl.Int64))
            .list.set_intersection(residues)
            .list.len()
        )
        clusters = found["structure_clusters"].filter(gene=genes[0]).filter(2 * shared >= len(residues))
        return clusters.select(pl.format("{} of its {} residues", shared, len(residues)), "p")
    clusters = found["hotspots"].filter(
        pl.col("start") <= residues[-1], pl.col("end") >= residues[0], gene=genes[0]
    )
    if kind == "hotspot":
        return clusters.select("feature", "p")
    table, column = _TARGETS[kind]
    return (
        found[table]
        .filter(pl.col(column) == target)
        .join(clusters, on="feature", how="semi")
        .sort("p")
        .select("feature", "p")
    )
