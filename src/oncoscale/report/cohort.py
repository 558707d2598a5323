"""The tumours and their alterations, from which the page draws the oncoplot and the view of any gene or tumour."""

from collections.abc import Collection, Iterable

import polars as pl

from oncoscale.features.names import KIND_BY_NAME
from oncoscale.hotspots.lollipop import lollipop_data, lollipop_template
from oncoscale.mutations.marks import IS_LIKELY, SAME_MUTATION
from oncoscale.overview import tracks
from oncoscale.overview.oncoplot import KINDS, SEVERAL, all_kept, events_of, leading_rows
from oncoscale.plots.parts import FOUND, GREY, Tables, table
from oncoscale.plots.words import gene_of, short_name
from oncoscale.report.listing import level, rounded
from oncoscale.report.payload import Payload

#: Genes in the first screen's oncoplot.
OPENING_GENES = 12
#: Mutations are packed by gene in shards of about this many, so that one gene's view unpacks few.
_SHARD = 50_000
#: The tables whose genes have a view though they may be unmutated.
_UNMUTATED = ("drivers", "genes", "event_genes", "panel_genes")


def pack_cohort(payload: Payload, tables: Tables, drawn: Collection[str], features: Collection[str]) -> None:
    """Pack what every view needs. The report has lollipops of the ``drawn`` genes, and its tables name ``features``."""
    proteins = table(tables, "proteins").select("gene", "samples")
    shards = pl.DataFrame(schema={"gene": pl.String, "shard": pl.Int64})
    if len(table(tables, "samples")):
        tumours = tables["samples"].select("sample").with_row_index("tumour")
        rows, title = leading_rows(tables, OPENING_GENES) if len(proteins) else ([], "")
        opening = list(dict.fromkeys([*rows, *drawn]))
        shards = _pack_mutations(payload, tables, tumours, opening)
        features = {*features, *_pack_events(payload, tables, tumours)}
        drivers = table(tables, "drivers", FOUND).select("gene", "new", level=level())
        cohort = {
            "tumours": len(tumours),
            "whole": all_kept(tables),
            "judged": "driver_mutations" in tables,
            "rows": rows,
            "title": title,
            "opening": opening,
            "shards": int(shards["shard"].to_numpy().max(initial=0)) + 1,
            "drivers": [
                [gene, {"new": bool(new), "level": "strong" if strength == 2 else "marginal"}]
                for gene, new, strength in drivers.rows()
            ],
            "several": SEVERAL,
            "colours": {"kinds": KINDS, "palette": tracks.PALETTE, "ramp": tracks.RAMP}
            | {"fixed": tracks.FIXED, "rest": GREY},
        }
        payload.add("cohort", cohort | _pack_tracks(payload, tables, tumours), at_once=True)
        payload.add(
            "tumours",
            tables["samples"].drop("stratum", "hypermutation").cast({pl.Boolean: pl.Int8}),
            at_once=True,
        )
    # A ready matrix has no table of genes, so those of its features stand in.
    named = [] if "proteins" in tables else sorted({gene for name in features for gene in _genes_in(name)})
    names = [
        proteins["gene"],
        *(table(tables, name)["gene"] for name in _UNMUTATED),
        pl.Series(named, dtype=pl.String),
    ]
    genes = pl.concat(names).drop_nulls().unique(maintain_order=True).to_frame("gene")
    for part in (proteins, shards):
        genes = genes.join(part, on="gene", how="left", maintain_order="left")
    payload.add("genes", genes)
    payload.add("aliases", table(tables, "gene_aliases"))
    _pack_features(payload, features, set(genes["gene"].to_list()))


def _genes_in(feature: str) -> list[str]:
    members = feature.replace("|", ",").split(",")
    return list(dict.fromkeys(filter(None, map(gene_of, members))))


def _pack_features(payload: Payload, features: Iterable[str], known: set[str]) -> None:
    """The words and genes of each feature that is not simply a gene."""
    described = [
        [name, {"words": short_name(name), "genes": [gene for gene in _genes_in(name) if gene in known]}]
        for name in sorted(set(features) - known)
    ]
    payload.add("features", described, at_once=True)


def _pack_mutations(
    payload: Payload, tables: Tables, tumours: pl.DataFrame, opening: list[str]
) -> pl.DataFrame:
    """Pack each gene's mutations and lollipop, and give its shard. The ``opening`` genes come first."""
    judged = table(tables, "driver_mutations").unique(SAME_MUTATION, keep="first")
    judged = judged.select(*SAME_MUTATION, rounded("probability", "probability"), likely=IS_LIKELY)
    mutations = (
        table(tables, "gene_mutations")
        .select(SAME_MUTATION)
        .join(judged, on=SAME_MUTATION, how="left", nulls_equal=True, maintain_order="left")
        .join(tumours, on="sample", maintain_order="left")
        .with_columns(pl.col("likely").fill_null("driver_mutations" not in tables).cast(pl.Int8))
        .drop("sample")
    )
    later = pl.col("len").cum_sum() // _SHARD + 1
    shards = (
        mutations.group_by("gene")
        .len()
        .sort("gene")
        .select(
            "gene", shard=pl.when(pl.col("gene").is_in(opening)).then(0).otherwise(later).rank("dense") - 1
        )
        .cast({"shard": pl.Int64})
    )
    parts = {"mutations": mutations, **lollipop_data(tables)}
    split = {
        name: rows.join(shards, on="gene", maintain_order="left")
        .sort("gene", maintain_order=True)
        .partition_by("shard", as_dict=True, include_key=False)
        for name, rows in parts.items()
    }
    for shard in sorted({0, *shards["shard"].unique()}):
        own = {name: split[name].get((shard,), rows.clear()) for name, rows in parts.items()}
        payload.add(f"mutations:{shard}", own, at_once=shard == 0)
    payload.add("lollipop", lollipop_template(tables), at_once=True)
    return shards


def _pack_events(payload: Payload, tables: Tables, tumours: pl.DataFrame) -> list[str]:
    """Pack the copy-number events and fusions, and who was assayed for what. Give the events' names."""
    genes = table(tables, "event_genes").group_by("event").agg(genes="gene")
    events = (
        events_of(tables)
        .join(tumours, on="sample", maintain_order="left")
        .unique(["event", "tumour"], keep="first", maintain_order=True)
        .group_by("event")
        .agg(tumours="tumour", changes=pl.when(pl.col("change") != pl.col("event")).then("change"))
        .join(genes, on="event", how="left")
        .with_columns(pl.col("genes").fill_null([]), feature="event")
        .with_columns(kind=KIND_BY_NAME)
        .drop("feature")
        .sort("event")
    )
    payload.add("events", events, at_once=True)
    assays = {
        "panels": table(tables, "panel_genes").group_by("panel", maintain_order=True).agg("gene").rows(),
        "gaps": table(tables, "event_gaps").group_by("gaps", maintain_order=True).agg("event").rows(),
    }
    payload.add("assays", assays, at_once=True)
    return events["event"].to_list()


def _pack_tracks(payload: Payload, tables: Tables, tumours: pl.DataFrame) -> dict[str, list[str]]:
    """Pack every track. Name those that are drawn at first, those that vary, and the clinical ones."""
    rows = tracks.all_tracks(tables)
    usual = tracks.usual_tracks(rows)
    packed = (
        rows.join(tumours, on="sample", maintain_order="left")
        .group_by("column", maintain_order=True)
        .agg("tumour", "value", varies=pl.n_unique("value") > 1)
    )
    payload.add("tracks", packed)
    payload.add("usual tracks", packed.filter(pl.col("column").is_in(usual)), at_once=True)
    return {
        "tracks": usual,
        "columns": list(dict.fromkeys([*usual, *packed.filter("varies")["column"]])),
        "clinical": table(tables, "clinical")["column"].unique(maintain_order=True).to_list(),
    }
