"""Figures of mutually exclusive modules."""

from itertools import cycle

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oncoscale.defaults import MAX_Q, WHOLE_COHORT
from oncoscale.overview.oncoplot import assayed_for
from oncoscale.plots import grid, network
from oncoscale.plots.parts import (
    BLUE,
    CORNERS,
    GREEN,
    GREY,
    INK,
    ON_CANVAS,
    ORANGE,
    PALE,
    SKY,
    STAGES,
    Spec,
    Tables,
    category,
    colours,
    counted,
    layer,
    needed,
    number,
    palette,
    percent,
    pixels,
    q_text,
    table,
    tips,
    titled,
    within,
)
from oncoscale.plots.words import group_name, listed, short_name, wording_of

_MAX_EDGES = 120
#: An edge outside the modules is left out below this weight.
_FAINT = 0.15
_OVERLAP = {"the tumour's only one": BLUE, "with another of the module": ORANGE}
_IN_MATRIX = {"the tumour's only one": BLUE, "with another module": SKY, "with another of its module": ORANGE}
_OTHER_GROUPS = "other or unknown"
_SHAPES = ("square", "diamond", "triangle-up", "triangle-down", "cross", "triangle-right", "triangle-left")
#: The colours of a track. Further subtypes are grey.
_SUBTYPES = ("#332288", GREEN, "#cc79a7", "#f0e442", "#882255", "#44aa99", "#999933", "#1f2933")
_TRACK_TOP = -grid.ROW - 6


def module_oncoprint(tables: Tables, *, module: int = 1, group: str = WHOLE_COHORT) -> Spec:
    """One module's events by tumours, showing coverage and overlap, under a track of any subtypes."""
    about = needed(tables, "modules", group=group, module=module).row(0, named=True)
    events = needed(tables, "module_samples", group=group, module=module)
    names, everyone = about["genes"].split(";"), table(tables, "module_tumours", group=group, module=module)
    events = events.with_columns(
        state=pl.col("alone").replace_strict(dict(zip((True, False), _OVERLAP, strict=True)))
    )
    tumours, events, altered = _columns(
        events, pl.col("feature").cast(pl.Enum(names)).to_physical(), everyone, (len(names), about["samples"])
    )
    known = _assayed(tables, names, group, tumours["sample"].drop_nulls(), altered)
    assayed = np.ones_like(altered) if known is None else known
    order = grid.waterfall(altered, *(~assayed).astype(np.int8), _subtype_ranks(tumours))
    tops = [row * grid.ROW for row in range(len(names))]
    layers = [
        grid.bands(assayed[:, order], tops),
        grid.cells(
            grid.runs(_cells(events, order), len(order)),
            len(order),
            color=colours("state", _OVERLAP),
            tooltip=tips("sample", "alteration"),
        ),
    ]
    share = percent(about["coverage"] / about["samples"])
    text = (
        f"{about['coverage']:,} of {counted(about['samples'], 'tumour')} ({share}) have one of these. "
        f"They overlap {counted(about['overlap'], 'time')}"
    )
    if about["expected_overlap"] is not None:
        text += f", against {about['expected_overlap']:,.1f} expected"
    if about["p"] is not None:
        text += f"; {q_text(about['p'], 'p')}"
    text += ". Each column is a tumour, and the numbers count them"
    if known is None:
        text += ". Pale: without the event, or not assayed for it"
    elif not known.all():
        text += ". White: not assayed"
    return titled(
        _framed(layers, names, altered, tumours, order),
        f"Module {module}{within(group)}: {listed(map(wording_of(names), names), 'or')}",
        text + ".",
    )


def module_matrix(tables: Tables, *, group: str = WHOLE_COHORT, top: int = 8) -> Spec:
    """All modules in one matrix. An amplification fills the top of its cell, and a deletion the bottom."""
    modules = needed(tables, "modules", group=group).head(top)
    shown = pl.col("module").is_in(modules["module"].implode())
    rows = (
        modules.select("module", feature=pl.col("genes").str.split(";"))
        .explode("feature")
        .with_row_index("place")
    )
    events = table(tables, "module_samples", shown, group=group).join(rows, on=["module", "feature"])
    only, single, overlap = map(pl.lit, _IN_MATRIX)
    events = events.with_columns(
        state=pl.when(~pl.col("alone"))
        .then(overlap)
        .when(pl.col("feature").n_unique().over("sample") > 1)
        .then(single)
        .otherwise(only)
    )
    everyone = table(tables, "module_tumours", shown, group=group)
    covered = events["sample"].n_unique()
    size = max(everyone["sample"].n_unique(), covered, *modules["samples"])
    tumours, events, altered = _columns(events, pl.col("place"), everyone, (len(rows), size))
    order = grid.waterfall(altered, _subtype_ranks(tumours))
    cells, feature = _cells(events, order), pl.col("feature")
    gain, loss = feature.str.ends_with("(A)"), feature.str.ends_with("(D)")
    ground = rows.group_by("module", maintain_order=True).agg(
        y=pl.min("place") * grid.ROW, y2=(pl.max("place") + 1) * grid.ROW
    )
    across = {"x": {"value": 0}, "x2": {"value": grid.grid_width(len(order))}}
    layers = [
        layer(
            ground.gather_every(2),
            {"type": "rect", "color": PALE},
            **across,
            y=pixels("y"),
            y2={"field": "y2"},
        )
    ]
    for kind, span in ((~gain & ~loss, (0, 1)), (gain, (0, 0.5)), (loss, (0.5, 1))):
        layers.append(
            grid.cells(
                grid.runs(cells.filter(kind), len(order)),
                len(order),
                span=span,
                color=colours("state", _IN_MATRIX),
                tooltip=tips("sample", "alteration"),
            )
        )
    head = f"{len(modules)} modules, on alternate grounds, cover" if len(modules) > 1 else "One module covers"
    text = f"{head} {covered:,} of {counted(size, 'tumour')} ({percent(covered / size)})."
    text += " Each column is a tumour, and the numbers count them."
    if len(cells.filter(gain | loss)):
        text += " Upper half: amplification. Lower half: deletion."
    which = (
        "All modules" if len(modules) == len(table(tables, "modules", group=group)) else "The first modules"
    )
    return titled(
        _framed(layers, rows["feature"].to_list(), altered, tumours, order), which + within(group), text
    )


def _columns(
    events: pl.DataFrame, row: pl.Expr, everyone: pl.DataFrame, shape: tuple[int, int]
) -> tuple[pl.DataFrame, pl.DataFrame, NDArray[np.bool_]]:
    """The tumours with their subtypes, the events with their ``row`` and ``tumour``, and which cells are altered.

    Results of format 1 name only the tumours with an event. The others then come last, without a name.
    """
    named = pl.concat([everyone.select("sample", "subtype"), events.select("sample")], how="diagonal")
    named = named.unique("sample", keep="first").sort("sample")
    events = events.with_columns(
        row=row.cast(pl.Int64),
        tumour=pl.col("sample").cast(pl.Enum(named["sample"])).to_physical().cast(pl.Int64),
    )
    altered = np.zeros(shape, bool)
    altered[events["row"].to_numpy(), events["tumour"].to_numpy()] = True
    return pl.concat([named, named.clear(shape[1] - len(named))]), events, altered


def _subtype_ranks(tumours: pl.DataFrame) -> NDArray[np.number]:
    return tumours["subtype"].rank("dense").fill_null(0).to_numpy()


def _cells(events: pl.DataFrame, order: NDArray[np.int64]) -> pl.DataFrame:
    drawn = events.join(pl.DataFrame({"tumour": order}).with_row_index("x"), on="tumour")
    names = pl.col("feature").replace({name: short_name(name) for name in drawn["feature"].unique()})
    return drawn.select("x", "sample", "feature", "state", alteration=names, y=pl.col("row") * grid.ROW).sort(
        "y", "x"
    )


def _framed(
    layers: list[Spec],
    names: list[str],
    altered: NDArray[np.bool_],
    tumours: pl.DataFrame,
    order: NDArray[np.int64],
) -> Spec:
    """A grid's layers with each row's name and count, and above them a track of the subtypes if there are several."""
    width, labels = (
        grid.grid_width(len(order)),
        {row * grid.ROW: short_name(name) for row, name in enumerate(names)},
    )
    counts = {top: f"{n:,}" for top, n in zip(labels, altered.sum(axis=1), strict=True)}
    sizes = tumours["subtype"].drop_nulls().value_counts()
    subtypes = sizes.sort("count", "subtype", descending=[True, False])["subtype"].to_list()
    if len(subtypes) > 1:
        own = [name for name in subtypes if name != "unknown"]
        shades = [STAGES[name] for name in own] if set(own) <= set(STAGES) else _SUBTYPES
        fills = dict(sorted(zip(own, shades, strict=False)))
        shown = pl.col("subtype").replace_strict(
            list(fills), list(map(group_name, fills)), default=_OTHER_GROUPS
        )
        track = tumours[order].with_row_index("x").select("x", "sample", "subtype", y=_TRACK_TOP, shown=shown)
        legend = {group_name(name): colour for name, colour in fills.items()}
        fill = colours(
            "shown", legend | ({_OTHER_GROUPS: GREY} if len(fills) < len(subtypes) else {}), columns=5
        )
        layers = [
            *layers,
            grid.cells(
                grid.runs(track, len(order)), len(order), fill=fill, tooltip=tips("sample", subtype="Group")
            ),
        ]
        labels[_TRACK_TOP] = "Group"
    return {
        "layer": [*layers, grid.row_labels(labels, -6, "right"), grid.row_labels(counts, width + 6, "left")],
        "width": width,
        "height": len(names) * grid.ROW,
        **ON_CANVAS,
    }


def _assayed(
    tables: Tables, names: list[str], group: str, named: pl.Series, altered: NDArray[np.bool_]
) -> NDArray[np.bool_] | None:
    """Which cells of ``altered``, whose first columns are the tumours ``named``, were assayed.

    None if the cohort's tables do not account for the module, as with a ready matrix or a metagene.
    """
    if "samples" not in tables:
        return None
    assayed = assayed_for(tables, [name.partition(":")[0] for name in names])
    place = pl.col("sample").cast(pl.Enum(named), strict=False).to_physical()
    tumours = (
        tables["samples"]
        .with_row_index()
        .filter(assayed.sum(axis=0) > 0, (pl.col("stratum") == group) | (group == WHOLE_COHORT))
        .sort(place, nulls_last=True, maintain_order=True)
    )
    assayed = assayed[:, tumours["index"].to_numpy()]
    return assayed if assayed.shape == altered.shape and assayed[altered].all() else None


def module_graph(tables: Tables, *, group: str = WHOLE_COHORT) -> Spec:
    """Events joined by how often they share a set over the grid of parameters, with what is known of them.

    Colour gives the known pathway, else the module. Shape gives the subtype that an event is commoner in.
    """
    every = needed(tables, "module_edges", group=group)
    edges = (
        every.filter(
            pl.col("module").is_not_null() | (pl.col("weight") >= pl.col("weight").max().clip(0, _FAINT))
        )
        .sort("module", "weight", descending=[False, True], nulls_last=True, maintain_order=True)
        .head(_MAX_EDGES)
    )
    places, size = network.rings(edges.select("a", "b").iter_rows())
    known = table(tables, "module_gene_sets", pl.col("p_adjusted") < MAX_Q, group=group).unique(
        "module", keep="first", maintain_order=True
    )
    if len(known):
        labelled = known.select(feature=pl.col("genes").str.split(";"), label="gene_set").explode("feature")
    else:
        labelled = table(tables, "module_members", group=group).select(
            "feature", label=pl.format("module {}", "module")
        )
    label = dict(labelled.reverse().iter_rows())
    fills = palette([name for name in dict.fromkeys(labelled["label"]) if name in label.values()])
    favoured = table(
        tables, "module_subtypes", pl.col("p_adjusted") < MAX_Q, pl.col("subtype") != "unknown", enriched=True
    )
    subtype = {
        name: own
        for name, own in favoured.reverse().select("feature", "subtype").rows()
        if name in places and group == WHOLE_COHORT
    }
    shapes = dict(zip(sorted(set(subtype.values())), cycle(_SHAPES))) | {"none": "circle"}
    nodes = {
        name: {"label": label.get(name, "none"), "subtype": subtype.get(name, "none")} for name in places
    }
    encoding = {
        "color": colours(
            "label",
            fills | {"none": GREY} if set(places) - set(label) else fills,
            columns=2 if len(known) else 6,
        )
    }
    if subtype:
        scale = {"domain": list(shapes), "range": list(shapes.values())}
        encoding["shape"] = category(
            "subtype", "Commoner in", scale=scale, legend={"columns": 5, "symbolFillColor": GREY}
        )
    lines = [
        network.segment(places[a], places[b])
        | {
            "a": short_name(a),
            "b": short_name(b),
            "weight": weight,
            "both": both,
            "inside": module is not None,
        }
        | {"apart": a in subtype and b in subtype and subtype[a] != subtype[b]}
        for a, b, weight, both, module in edges.reverse()
        .select("a", "b", "weight", "both", "module")
        .iter_rows()
    ]
    joined = table(tables, "module_interactions", group=group).select("a", "b").rows()
    interactions = [network.segment(places[a], places[b]) for a, b in joined if a in places and b in places]
    weight = number(
        "weight",
        "Searches that join them",
        scale={"domain": [0, 1], "range": [0.7, 4]},
        legend={"format": "%", "values": [0, 0.5, 1], "symbolStrokeColor": GREY, "symbolType": "stroke"},
    )
    rules = layer(
        lines,
        {
            "type": "rule",
            "color": {"expr": f"datum.inside ? '{INK}' : '#c3cad2'"},
            "strokeDash": {"expr": "datum.apart ? [5, 4] : [1, 0]"},
        },
        **CORNERS,
        strokeWidth=weight,
        tooltip=tips(a="One", b="The other", weight="Searches that join them", both="Tumours with both"),
    )
    about = (
        "A line joins two alterations that the search for mutually exclusive sets put together. The thicker it is, the "
        "more of the searches did, over sizes and numbers of sets. Dark lines are in a module; others are no finding."
    )
    about += " Colour: the known pathway in which a module is most enriched, if significantly." * bool(
        len(known)
    )
    about += " Dashed: events of different subtypes." * any(line["apart"] for line in lines)
    about += " Yellow: the proteins interact." * bool(interactions)
    halos = layer(interactions, {"type": "rule", "color": "#f0e442", "strokeWidth": 10}, **CORNERS)
    if len(edges) < len(every):
        about += f" The strongest {len(edges)} of {len(every):,} lines are drawn."
    return titled(
        {"layer": [halos, rules, *network.nodes(places, nodes, **encoding)], **size},
        f"Modules, and other sets that the search considered{within(group)}",
        about,
    )


FIGURES = (module_oncoprint, module_matrix, module_graph)
