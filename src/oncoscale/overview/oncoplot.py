"""The oncoplot: genes by tumours."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oncoscale.cohort import NONSILENT
from oncoscale.defaults import SMALLEST_COHORT
from oncoscale.features.events import FEWEST_TUMOURS
from oncoscale.features.names import KIND_BY_NAME
from oncoscale.mutations.marks import FAINT, IS_LIKELY, KEY, driven_genes, with_likely
from oncoscale.mutations.settings import CAVEAT
from oncoscale.overview.tracks import chosen_tracks, track_layer
from oncoscale.plots import grid
from oncoscale.plots.grid import ROW
from oncoscale.plots.labels import text_width
from oncoscale.plots.parts import (
    BLUE,
    FOUND,
    GREEN,
    GREY,
    INK,
    ON_CANVAS,
    ORANGE,
    PINK,
    SKY,
    VERMILION,
    NothingToDraw,
    Spec,
    Tables,
    colours,
    counted,
    layer,
    needed,
    number,
    percent,
    pixels,
    table,
    tips,
    titled,
)

#: Most severe first.
EFFECTS = {
    "frameshift": PINK,
    "nonsense": INK,
    "splice": ORANGE,
    "start or stop lost": "#999933",
    "inframe": SKY,
    "missense": GREEN,
}
EFFECT = pl.col("effect").str.replace("^(start|stop)_lost$", "start or stop lost")
SEVERAL = "several mutations"
#: What a cell can show, in the order of the key.
KINDS = dict(reversed(EFFECTS.items())) | {SEVERAL: "#8c510a"}
KINDS |= {"amplification": VERMILION, "deletion": BLUE, "fusion": "#8e24aa"}
_WHOLE_SET, _LONGEST_NAME = "#7b8794", 190


def oncoplot(
    tables: Tables, *, genes: Sequence[str] = (), tracks: Sequence[str] | None = None, top: int = 25
) -> Spec:
    """Genes by tumours, with burden, copy number, fusions and clinical tracks."""
    samples = needed(tables, "samples")
    names, which = (list(dict.fromkeys(genes)), "Chosen genes") if genes else leading_rows(tables, top)
    _check(tables, genes)
    mutations, calls = alterations(tables, names)
    inside = calls.filter(pl.col("event") != pl.Series(names)[calls["row"]])
    assayed = assayed_for(tables, names)
    altered = np.zeros_like(assayed)
    for found in (mutations, calls):
        altered[found["row"].to_numpy(), found["tumour"].to_numpy()] = True
    assayed |= altered
    shares = altered.sum(axis=1) / np.maximum(assayed.sum(axis=1), 1)
    rank = np.arange(len(names)) if genes else np.argsort(-shares, kind="stable")
    panel = samples["panel"].rank("dense").fill_null(0).to_numpy()
    driven = np.zeros_like(altered)
    for found in (mutations.filter("likely"), calls):
        driven[found["row"].to_numpy(), found["tumour"].to_numpy()] = True
    levels = np.stack([altered[rank], driven[rank]], axis=1).reshape(-1, len(samples))
    order = grid.waterfall(levels, panel, -samples["burden"].to_numpy())
    drawn = samples.with_row_index("tumour")[order].with_row_index("x")
    columns, width = len(drawn), grid.grid_width(len(drawn))

    tops = np.argsort(rank) * ROW
    rows = pl.DataFrame({"row": range(len(names)), "y": tops, "gene": names})
    mutations, calls = (
        found.join(rows, on="row")
        .join(drawn, on="tumour")
        .select("x", "y", "kind", "sample", "gene", "change", pl.col("^likely$"))
        .sort("y", "x")
        for found in (mutations, calls)
    )
    style = cell_style({*mutations["kind"], *calls["kind"]})
    marks = [
        grid.cells(calls, columns, **style),
        grid.cells(mutations, columns, inset=5 if len(calls) else 1, fillOpacity=FAINT, **style),
    ]
    layers = [
        *_ground(assayed[:, order], tops.tolist()),
        {"layer": marks},
        grid.row_labels(dict(zip(tops.tolist(), map(percent, shares), strict=True)), width + 34, "right"),
    ]
    labels = dict(zip(tops.tolist(), names, strict=True))
    for n, (name, values) in enumerate(chosen_tracks(tables, tracks).items()):
        y = (len(names) + n) * ROW + 8
        labels[y] = name
        layers.append(
            track_layer(name, drawn.join(values, on="sample").select("x", "value", y=y), columns, 3 * n)
        )
    named, height = _sample_names(drawn, max(labels) + ROW)
    body = {
        "layer": [*layers, grid.row_labels(labels, -6, "right"), *named],
        "resolve": {"scale": {"color": "independent"}},
        "width": width,
        "height": height,
    }
    hit = int(altered.any(axis=0).sum())
    about = f"Altered in {hit:,} of {counted(len(samples), 'tumour')} ({percent(hit / len(samples))})."
    if len(inside):
        about += f" A gene's percentage includes its {_kinds(inside['kind'])}."
    if not assayed.all():
        about += " A thin line: not assayed, and not counted."
    if columns < len(samples):
        about += f" {columns:,} evenly spaced tumours are drawn."
    spec = {"vconcat": [_burden(drawn, width), body], "spacing": 6, **ON_CANVAS}
    return noted(titled(spec, which, about), KEY * ("driver_mutations" in tables))


def grouped_oncoplot(
    tables: Tables, groups: Mapping[str, tuple[list[str], str]], most: int, title: str
) -> Spec:
    """Likely driver mutations, in groups of genes that are each given with their share of tumours.

    A group has a row for all its genes together, and then one for each of the ``most`` first.
    """
    samples = needed(tables, "samples").with_row_index("tumour")
    names = list(dict.fromkeys(gene for genes, _ in groups.values() for gene in genes))
    likely = _mutated(table(tables, "driver_mutations", IS_LIKELY).with_columns(likely=True), names)
    likely = likely.join(samples.select("sample", "tumour"), on="sample")
    driven = np.zeros((len(names), len(samples)), bool)
    driven[likely["row"].to_numpy(), likely["tumour"].to_numpy()] = True
    members = [[names.index(gene) for gene in genes] for genes, _ in groups.values()]
    in_group = np.array([driven[rows].any(axis=0) for rows in members])
    order = grid.waterfall(np.vstack([in_group, *(driven[rows[:most]] for rows in members)]))
    drawn, columns, width = samples[order].with_row_index("x"), len(order), grid.grid_width(len(order))
    heads, rows, y = {}, [], 0
    for name, own in zip(groups, members, strict=True):
        heads[y] = name
        rows += [(row, y + ROW * number, names[row]) for number, row in enumerate(own[:most], 1)]
        y = rows[-1][1] + ROW + 8
    genes = pl.DataFrame(rows, ["row", "y", "gene"], orient="row")
    assayed = assayed_for(tables, genes["gene"].to_list()) | driven[genes["row"]]
    shares = dict(
        zip(genes["y"], map(percent, driven[genes["row"]].sum(axis=1) / assayed.sum(axis=1)), strict=True)
    )
    shares |= {y: groups[name][1] for y, name in heads.items()}
    cells = likely.join(genes, on="row").join(drawn.select("tumour", "x"), on="tumour").sort("y", "x")
    named, height = _sample_names(drawn, y - 8)
    whole, bold = grid.bands(in_group[:, order], list(heads)), grid.row_labels(heads, -6, "right")
    whole["mark"]["color"], bold["mark"]["fontWeight"] = _WHOLE_SET, "bold"
    layers = [
        *_ground(assayed[:, order], genes["y"].to_list()),
        whole,
        grid.cells(
            cells.select("x", "y", "kind", "sample", "gene", "change"),
            columns,
            **cell_style({*cells["kind"]}),
        ),
        bold,
        grid.row_labels(dict(genes.select("y", "gene").rows()), -6, "right"),
        grid.row_labels(shares, width + 34, "right"),
        *named,
    ]
    about = f"A set's row covers all its genes; up to {most} are drawn."
    about += " A thin line: not assayed." * (not assayed.all())
    return noted(
        titled({"layer": layers, "width": width, "height": height, **ON_CANVAS}, title, about), CAVEAT
    )


def _ground(assayed: NDArray[np.bool_], tops: Sequence[float]) -> list[Spec]:
    """A pale band where tumours were assayed, over a thin line that shows where they were not."""
    lines = [{"y": top + ROW / 2} for top, own in zip(tops, assayed, strict=True) if not own.all()]
    return [layer(lines, {"type": "rule", "color": GREY}, y=pixels("y")), grid.bands(assayed, tops)]


def noted(spec: Spec, note: str) -> Spec:
    """A titled chart with one more line below its subtitle, if there is a note."""
    if note:
        spec["title"]["subtitle"] = [spec["title"]["subtitle"], note]
        spec["description"] += f" {note}"
    return spec


def cell_style(present: set[str]) -> Spec:
    legend = {kind: colour for kind, colour in KINDS.items() if kind in present}
    return {"color": colours("kind", legend), "tooltip": tips("sample", "gene", "change")}


def _sample_names(drawn: pl.DataFrame, y: int) -> tuple[list[Spec], float]:
    """Each tumour's name below its column, if there are only a few; and the height of the grid with them."""
    if len(drawn) >= SMALLEST_COHORT:
        return [], y
    mark = {"type": "text", "angle": 270, "align": "right", "limit": _LONGEST_NAME}
    rows = drawn.select("sample", x=pl.col("x") + 0.44, y=y + 4)
    names = layer(rows, mark, x=grid.x_of(len(drawn)), y=pixels("y"), text={"field": "sample"})
    return [names], y + 4 + min(max(map(text_width, drawn["sample"])), _LONGEST_NAME)


def leading_rows(tables: Tables, top: int) -> tuple[list[str], str]:
    """The commonest drivers, or else genes; then the commonest copy-number events outside them, and fusions."""
    proteins = needed(tables, "proteins")
    drivers = proteins.join(table(tables, "drivers", FOUND), on="gene", how="semi", maintain_order="left")
    by_mutation = driven_genes(tables)
    alone = len(by_mutation) > 0 and (drivers.is_empty() or len(tables["samples"]) < SMALLEST_COHORT)
    genes = (by_mutation if alone else drivers if len(drivers) else proteins)["gene"].head(top).to_list()
    events = (
        table(tables, "copy_number")
        .join(table(tables, "event_genes", pl.col("gene").is_in(genes)), on="event", how="anti")
        .group_by("event")
        .len()
        .sort("len", "event", descending=[True, False])["event"]
        .head(top // 5)
    )
    which = "Drivers" if len(drivers) else "Most often mutated genes (long genes often are, by chance)"
    if len(drivers) > top:
        which = f"The {top} commonest of {len(drivers):,} drivers"
    if alone:
        which = "Genes with a likely driver mutation"
    fused = (
        table(tables, "fusions", pl.col("leading"))
        .group_by("event")
        .len()
        .filter(pl.col("len") >= FEWEST_TUMOURS)
    )
    events = pl.concat([events, fused.sort("len", "event", descending=[True, False])["event"].head(top // 5)])
    kinds = events.to_frame("feature").select(KIND_BY_NAME).to_series()
    return [*genes, *events], which + (f", and the commonest {_kinds(kinds)}" if len(events) else "")


def _kinds(kinds: pl.Series) -> str:
    words = ["copy-number events"] * (kinds != "fusion").any() + ["fusions"] * (kinds == "fusion").any()
    return " and ".join(words)


def events_of(tables: Tables) -> pl.DataFrame:
    """The copy-number events and fusions: ``event``, ``sample`` and ``change``."""
    return pl.concat(
        table(tables, name).select("event", "sample", change=change)
        for name, change in (("copy_number", "event"), ("fusions", "fusion"))
    )


def _mutated(mutations: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """A cell for each ``row`` of ``names`` and ``sample``, which is ``likely`` if any of its mutations is."""
    return (
        mutations.join(pl.DataFrame({"row": range(len(names)), "gene": names}), on="gene")
        .group_by("row", "sample")
        .agg(
            pl.col("likely").any(),
            kind=pl.when(pl.len() > 1).then(pl.lit(SEVERAL)).otherwise(EFFECT.first()),
            change=pl.coalesce("protein_change", "effect").sort().str.join(", "),
        )
    )


def alterations(tables: Tables, names: list[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The mutated cells and those with an event: ``row``, ``tumour``, ``kind`` and ``change``."""
    rows = pl.DataFrame({"row": range(len(names)), "gene": names})
    tumours = tables["samples"].select("sample").with_row_index("tumour")
    chosen = table(tables, "gene_mutations", pl.col("gene").is_in(names))
    mutations = _mutated(with_likely(tables, chosen), names)
    covered = pl.concat(
        [
            # A fusion with a row of its own is not drawn in its gene's too.
            table(
                tables, "event_genes", ~(pl.col("event").is_in(names) & pl.col("event").str.ends_with("(F)"))
            )
            .join(rows, on="gene")
            .drop("gene"),
            rows.select(event="gene", row="row"),
        ]
    )
    calls = (
        events_of(tables)
        .join(covered, on="event")
        .with_columns(feature="event")
        .select("row", "sample", "event", "change", kind=KIND_BY_NAME)
    )
    calls = calls.sort("event").unique(["row", "sample"], keep="first")
    return mutations.join(tumours, on="sample").drop("sample"), calls.join(tumours, on="sample").drop(
        "sample"
    )


def all_kept(tables: Tables) -> bool:
    """Whether ``gene_mutations`` has every non-silent mutation. A huge cohort's lacks those of the rarest genes."""
    nonsilent = table(tables, "spectrum", pl.col("change").is_in(NONSILENT))["mutations"].sum()
    return len(table(tables, "gene_mutations")) >= nonsilent


def _check(tables: Tables, names: Sequence[str]) -> None:
    """A row without mutations must mean that there were none, not that they were not kept."""
    known = {*table(tables, "proteins")["gene"], *events_of(tables)["event"].unique()}
    known.update(table(tables, "drivers", samples=0)["gene"])
    if all_kept(tables):
        known.update(table(tables, "panel_genes")["gene"], table(tables, "event_genes")["gene"])
    if unknown := [name for name in names if name not in known]:
        raise NothingToDraw(f"these results hold no mutations of {', '.join(unknown)}; see proteins.tsv")


def assayed_for(tables: Tables, names: list[str]) -> NDArray[np.bool_]:
    """Genes or events, by tumours."""
    samples, panels, gaps = tables["samples"], table(tables, "panel_genes"), table(tables, "event_gaps")
    events = set(events_of(tables)["event"].unique())

    def assayed(name: str) -> pl.Series:
        if name not in events:
            return samples["panel"].is_in(panels.filter(gene=name)["panel"].implode()).fill_null(True)
        missed = samples["gaps"].is_in(gaps.filter(event=name)["gaps"].implode()).fill_null(False)
        return samples["has_fusions" if name.endswith("(F)") else "has_copy_number"] & ~missed

    return np.array([assayed(name).to_numpy() for name in names])


def _burden(drawn: pl.DataFrame, width: int) -> Spec:
    ticks = [10**power for power in range(1, len(str(drawn["burden"].max())))]
    axis = {
        "values": [0, *(ticks or [1])],
        "format": ",d",
        "titleAngle": 0,
        "titleAlign": "right",
        "titleBaseline": "middle",
    }
    bars = layer(
        drawn.select("x", "sample", "burden"),
        {"type": "rect", "color": GREY},
        x=grid.x_of(len(drawn)),
        x2={"field": "x2"},
        y=number("burden", "Burden (log)", scale={"type": "symlog", "nice": False, "zero": True}, axis=axis),
        y2={"datum": 0},
        tooltip=tips("sample", "burden"),
    )
    transform = [{"calculate": f"datum.x + {0.88 if len(drawn) <= 200 else 1}", "as": "x2"}]
    return bars | {"transform": transform, "width": width, "height": 50}
