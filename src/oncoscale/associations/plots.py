"""Figures of what a cluster goes with: expression, drug response and tumour type."""

from collections.abc import Callable

import numpy as np
import polars as pl

from oncoscale.associations.measures import SENSITIVE_SIGN
from oncoscale.associations.tables import NO_DRIVER, WILD_TYPE
from oncoscale.defaults import WHOLE_COHORT
from oncoscale.plots.labels import point_labels
from oncoscale.plots.parts import (
    BARE,
    BLUE,
    DOT,
    FOUND,
    FOUND_LABEL,
    GREY,
    INK,
    REST_LABEL,
    SKY,
    VERMILION,
    NothingToDraw,
    Spec,
    Tables,
    category,
    colours,
    counted,
    data,
    layer,
    log_p,
    needed,
    none_found,
    number,
    q_text,
    strength,
    table,
    tips,
    titled,
    within,
)
from oncoscale.plots.words import capital, group_name, in_words, part_name, short_name, split_name, worded

_PANELS, _BOX_WIDTH = 4, 90
_FEWEST = 6
_MAX_GROUPS = 40
_SPREAD = (
    "Median, quartiles, and 5th to 95th percentile of the n samples that were measured. "
    f"Orange: {FOUND_LABEL} against all others."
)
_VOLCANO_WIDTH, _VOLCANO_HEIGHT, _NAMED = 440, 280, 14
#: Of the genes that fall on one square of this many pixels, a volcano plot draws one.
_GRAIN = 5
#: The false discovery rates at which the paper counts associations.
_STRICT, _LEVELS = 0.01, {"q < 0.01": "#332288", FOUND_LABEL: SKY, REST_LABEL: "#d5dae0"}
_UP_OR_DOWN = {
    "expr": "datum.direction > 0 ? 'triangle-up' : datum.direction < 0 ? 'triangle-down' : 'circle'"
}
_WITHOUT = {WILD_TYPE: "Not mutated", NO_DRIVER: "No likely driver"}
_LENGTHS = {"1 residue": 1, "2–10": 10, "11–50": 50, "51–200": 200, "over 200": 10**6}


def main_group(rows: pl.DataFrame) -> str:
    """The whole cohort if the rows have it, else the group of the first."""
    return WHOLE_COHORT if (rows["group"] == WHOLE_COHORT).any() else rows["group"][0]


def _only_within(group: str, asked: str | None) -> str:
    """A warning for a figure of one group where the whole cohort was expected."""
    return f"This is {group_name(group)} alone, not the whole cohort." * (not asked and group != WHOLE_COHORT)


def box_label(feature: str, *, drivers_only: bool = False) -> str:
    """A short name for a feature in a figure that is about its gene."""
    if feature in _WITHOUT:
        return _WITHOUT[feature]
    if not (part := split_name(feature)[1]):
        return "Any likely driver" if drivers_only else "Any mutation"
    label = part_name(part)
    return label if label.lower().endswith("domain") else capital(label)


def volcano(
    tables: Tables, *, gene: str | None = None, group: str | None = None, feature: str | None = None
) -> Spec:
    """Every gene's change in expression with one feature against its p-value; by default a gene's any mutation."""
    rows = needed(tables, "expression_genes", gene=gene, group=group, feature=feature, gene_set=WHOLE_COHORT)
    if (rows := rows.drop_nulls("effect")).is_empty():
        raise NothingToDraw("there is nothing to draw: these results have no effects of single genes")
    asked, group = group, main_group(rows)
    rows = rows.filter(group=group)
    feature = rows.sort(pl.col("kind") != "gene", maintain_order=True)["feature"][0]
    found = rows.filter(feature=feature).select("target", "effect", "p", "q", "own", side="direction")
    rest = table(tables, "expression_background", group=group, feature=feature).drop_nulls("effect")
    points = pl.concat([found, rest.select("target", "effect", "p")], how="diagonal").with_columns(
        strength=log_p("p")
    )
    reach, top = (
        1.15 * np.abs(points["effect"].to_numpy()).max() + 1e-9,
        1.1 * points["strength"].to_numpy().max(),
    )
    sides = {
        side: f"{word} ({(found['side'] == side).sum():,})"
        for side, word in (("down", "lower"), ("up", "higher"))
    }
    points = points.with_columns(
        pl.col("side").replace(sides).fill_null(REST_LABEL),
        x=(pl.col("effect") / reach + 1) * _VOLCANO_WIDTH / 2,
        y=(1 - pl.col("strength") / top) * _VOLCANO_HEIGHT,
    ).sort(~pl.col("own").fill_null(False), "p", maintain_order=True)
    points = points.filter(pl.struct(pl.col("x", "y") // _GRAIN, "side").is_first_distinct())
    named = points.drop_nulls("q").head(3 * _NAMED).select("x", "y", "target").rows()
    dots = layer(
        points.reverse().select("target", "side", "q", pl.col("effect", "strength").round_sig_figs(3)),
        {"type": "circle", "size": 26, "opacity": 0.75},
        x=number("effect", "Difference in mean expression", scale={"domain": [-reach, reach], "nice": False}),
        y=number("strength", "−log10 p", scale={"domain": [0, top], "nice": False}),
        color=colours("side", {sides["down"]: BLUE, sides["up"]: VERMILION, REST_LABEL: GREY}),
        tooltip=tips("q", target="Gene", effect="Difference"),
    )
    chart = {"layer": [dots, point_labels(named, _VOLCANO_WIDTH, most=_NAMED, clear=4)]}
    return titled(
        chart | {"width": _VOLCANO_WIDTH, "height": _VOLCANO_HEIGHT},
        f"Expression with {in_words(feature)}{within(group)}",
        f"{counted(len(found), 'gene')} at {FOUND_LABEL}, and a sample of the rest. For counts, TPM or log2 values, "
        "the difference is a log2 fold change.",
        _only_within(group, asked),
    )


def expression_by_cluster(tables: Tables, *, gene: str | None = None, group: str | None = None) -> Spec:
    """The expression of a gene and of its strongest targets, in the tumours of each of its clusters."""
    gene = needed(tables, "expression_levels", gene=gene, group=group)["gene"][0]
    rows = needed(tables, "expression_levels", gene=gene, group=group)
    shown = main_group(rows)
    boxes = _boxes(rows.filter(group=shown).with_columns(axis=pl.lit("Expression")), "target")
    return titled(
        boxes, f"Expression by mutation of {gene}{within(shown)}", _SPREAD, _only_within(shown, group)
    )


def drug_response(tables: Tables, *, gene: str | None = None, drug: str | None = None) -> Spec:
    """The response to the most strongly associated drugs, in the samples of each cluster of a gene."""
    gene = needed(tables, "drug_levels", gene=gene, drug=drug)["gene"][0]
    axes = {
        name: f"{name}\n{'← more sensitive' if sign < 0 else 'more sensitive →'}"
        for name, sign in SENSITIVE_SIGN.items()
    }
    axis = pl.col("measure").replace_strict(
        axes, default="Value as given\n(measure unknown)", return_dtype=pl.String
    )
    rows = needed(tables, "drug_levels", gene=gene, drug=drug).with_columns(axis=axis)
    return titled(_boxes(rows, "drug"), f"Drug response by mutation of {gene}", _SPREAD)


def _boxes(rows: pl.DataFrame, panel: str) -> Spec:
    """A panel of boxes, one for each feature, for each of the first values of a column. ``axis`` names the values."""
    shown = rows[panel].unique(maintain_order=True).head(_PANELS)
    rows = rows.filter(pl.col(panel).is_in(shown.implode()))
    without, drivers_only = pl.col("feature").is_in(list(_WITHOUT)), NO_DRIVER in rows["feature"]
    fill = pl.when(without).then(pl.lit(GREY)).when(FOUND).then(pl.lit(VERMILION)).otherwise(pl.lit(SKY))
    rows = rows.with_columns(
        fill=fill,
        label=pl.Series([box_label(name, drivers_only=drivers_only) for name in rows["feature"]]),
        note=pl.Series(
            [f"n = {n:,}" + f"\n{q_text(q)}" * (q is not None) for n, q in rows.select("samples", "q").rows()]
        ),
    )
    labels = rows.sort(without, maintain_order=True)["label"].unique(maintain_order=True)
    y = category("label", scale={"domain": labels.to_list()})
    text = {"type": "text", "align": "left", "fontSize": 10, "lineBreak": "\n", "lineHeight": 11, "dy": -5}
    panels: list[Spec] = []
    for (name,), part in rows.group_by(panel, maintain_order=True):
        at = y | {"axis": None if panels else BARE | {"labelLimit": 170}}
        x = number("low", scale={"zero": False}, axis={"tickCount": 3}) | {
            "title": part["axis"][0].split("\n")
        }
        box = {"x": x | {"field": "lower_quartile"}, "x2": {"field": "upper_quartile"}, "y": at}
        told = tips("median", "q", label="Mutation", samples="Samples measured")
        layers = [
            layer(None, {"type": "rule", "color": INK}, x=x, x2={"field": "high"}, y=at),
            layer(None, {"type": "bar", "size": 12}, **box, color=category("fill", scale=None), tooltip=told),
            layer(
                None,
                {"type": "tick", "color": INK, "size": 14, "thickness": 2},
                x=x | {"field": "median"},
                y=at,
            ),
            layer(None, text, x={"value": _BOX_WIDTH + 4}, y=at, text={"field": "note"}),
        ]
        panels.append(
            {
                "title": {
                    "text": name,
                    "fontSize": 11,
                    "frame": "group",
                    "limit": _BOX_WIDTH + 50,
                    "offset": 4,
                },
                "data": data(part.drop("axis", "gene", panel)),
                "layer": layers,
                "width": _BOX_WIDTH,
                "height": {"step": 27},
            }
        )
    return {"hconcat": panels, "spacing": 8}


def gene_set_heat_map(
    tables: Tables, *, gene: str | None = None, group: str | None = None, top: int = 20
) -> Spec:
    """Features against the gene sets that go up or down most with them; optionally of one gene."""
    rows = needed(tables, "expression", gene=gene, group=group)
    asked, group = group, main_group(rows)
    rows = rows.filter(group=group)
    sets = rows.filter(pl.col("gene_set") != WHOLE_COHORT)
    rows = sets if len(sets) else rows.with_columns(gene_set=pl.lit("all genes"))
    features = _leading(rows, "feature", 20, turns="gene")
    rows = rows.filter(pl.col("feature").is_in(features))
    repeats = (pl.col("represented_by") != pl.col("gene_set")).fill_null(False)
    shown = _leading(rows.filter(~repeats), "gene_set", top, turns="feature")
    drawn = rows.filter(pl.col("gene_set").is_in(shown), FOUND)["direction"].drop_nulls().to_numpy()
    reach = max(3, int(np.ceil(np.abs(drawn).max(initial=0))))
    shade = number(
        "direction",
        "Mean z of the set's genes",
        scale={
            "domain": [-reach, 0, reach],
            "range": [BLUE, "#f7f7f7", VERMILION],
            "interpolate": "lab",
            "clamp": True,
        },
        legend={"values": [-reach, 0, reach], "direction": "horizontal", "format": "d"},
    )
    cells = _heat_map(
        rows,
        {"feature": features, "gene_set": shown},
        shade,
        samples="Tumours with expression",
        direction="Mean z",
        p="p",
    )
    title = f"Expression of gene sets by {f'mutation of {gene}' if gene else 'alteration'}{within(group)}"
    about = f"Orange: higher with the alteration. Blue: lower. Marks have {FOUND_LABEL}, and point up or down likewise."
    return titled(cells, title, about, none_found(rows), _only_within(group, asked))


def enrichment(tables: Tables, *, top: int = 25) -> Spec:
    """The features most enriched in a tumour type or clinical group."""
    rows = needed(tables, "enrichment")
    groups = sorted(rows["group"].unique(maintain_order=True).head(_MAX_GROUPS))
    features = _leading(rows, "feature", top, turns="gene")
    rows = rows.filter(pl.col("feature").is_in(features)).with_columns(strength=log_p("q"))
    shade = strength("−log10 q", rows["strength"])
    cells = _heat_map(
        rows,
        {"group": groups, "feature": features},
        shade,
        samples="Tumours with it",
        assayed="Tumours assayed",
    )
    return titled(
        cells,
        "Alterations that are commoner in one group",
        f"The darker, the stronger the evidence. A dot marks {FOUND_LABEL}.",
        none_found(rows),
    )


def _leading(rows: pl.DataFrame, column: str, most: int, *, turns: str) -> list[str]:
    """The values of a column that have a finding, with others only to make up the first few.

    They are picked round robin over the values of ``turns``, so that one gene cannot fill a figure, and are then
    ordered so that the picks of each stand together.
    """
    best = rows.unique([turns, column], keep="first", maintain_order=True).select(
        column,
        found=FOUND.fill_null(False),
        turn=pl.int_range(pl.len()).over(turns),
        first_row=pl.int_range(pl.len()),
        source=turns,
    )
    best = (
        best.with_columns(pl.col("first_row").min().over("source"))
        .sort(~pl.col("found"), "turn", "first_row")
        .unique(column, keep="first", maintain_order=True)
    )
    return (
        best.head(min(most, max(_FEWEST, len(best.filter("found")))))
        .sort("first_row", "turn")[column]
        .to_list()
    )


def _heat_map(rows: pl.DataFrame, axes: dict[str, list[str]], shade: Spec, **told: str) -> Spec:
    """Shaded cells, dotted where q passes. ``axes`` has the values to show across, and then down."""
    (x, across), (y, down) = axes.items()
    cells = rows.filter(pl.col(x).is_in(across), pl.col(y).is_in(down))
    cells = cells.select(*dict.fromkeys([x, y, *told, shade["field"], "q"]), found=FOUND)
    words: dict[str, Callable[[str], str]] = {
        "feature": short_name,
        "group": group_name,
        "gene_set": lambda name: name,
    }
    cells = cells.with_columns(worded(name, words[name]) for name in axes if name != "gene_set")
    slanted = BARE | {"labelAngle": -45, "labelLimit": 190}
    at: Spec = {
        "x": category(x, scale={"domain": list(map(words[x], across))}, axis=slanted),
        "y": category(y, scale={"domain": list(map(words[y], down))}, axis=BARE | {"labelLimit": 380}),
        "tooltip": tips(x, y, **told, q="q"),
    }
    layers = [
        layer(None, {"type": "rect", "stroke": "white"}, **at, color=shade),
        layer(
            None,
            DOT | {"type": "point", "filled": True, "size": 44, "shape": _UP_OR_DOWN},
            {"filter": "datum.found"},
            **at,
        ),
    ]
    return {"data": data(cells), "layer": layers, "width": {"step": 20}, "height": {"step": 17}}


def cluster_shares(tables: Tables) -> Spec:
    """Each group's share of mutations that lie in clusters."""
    bars = layer(
        needed(tables, "cluster_shares")
        .sort("share", "group", descending=[True, False], nulls_last=True)
        .head(_MAX_GROUPS)
        .with_columns(worded("group", group_name)),
        {"type": "bar", "color": BLUE},
        x=number("share", "Mutations in clusters", axis={"format": "%", "tickCount": 4}),
        y=category("group"),
        tooltip=tips("group", "share", mutations="Mutated genes", in_clusters="In a cluster"),
    )
    return titled(
        bars | {"width": 300, "height": {"step": 15}},
        "Share of mutations that lie in clusters",
        "Of each group's mutations in the genes that have a cluster.",
    )


def cluster_associations(tables: Tables) -> Spec:
    """How many clusters go with expression, by group and by length, and how many do so more than their whole gene."""
    rows = needed(tables, "expression", kind="hotspot").with_columns(
        test=pl.when(gene_set=WHOLE_COHORT).then(pl.lit("All genes")).otherwise(pl.lit("Any gene set")),
        ends=pl.col("feature").str.extract(r":(\d+(?:-\d+)?)$").str.split("-").cast(pl.List(pl.Int64)),
    )
    level = pl.when(pl.col("q") < _STRICT).then(0).when(FOUND).then(1).otherwise(2)
    length = pl.col("ends").list.last() - pl.col("ends").list.first() + 1
    size = pl.sum_horizontal(length > most for most in _LENGTHS.values())
    best = (
        rows.group_by("test", "group", "feature")
        .agg(pl.min("q"), size=size.first())
        .with_columns(level=level)
    )
    by_length = best.sort("size").with_columns(row=pl.lit(pl.Series(list(_LENGTHS))).gather("size"))
    stronger = (
        pl.when(pl.col("p") < pl.col("p_any"))
        .then(pl.lit("clearer than its gene"))
        .otherwise(pl.lit("not clearer"))
    )
    found = rows.filter(FOUND).with_columns(level=level, row=stronger).sort("row")
    parts = (
        (best.sort("group").with_columns(row=worded("group", group_name)), "Clusters, by group"),
        (by_length, "Clusters, by length"),
        (found, "Associations of clusters"),
    )
    panels = [
        {"hconcat": [_stacked(part.filter(test=test), test, counts) for test in sorted(set(rows["test"]))]}
        for part, counts in parts
    ]
    return titled(
        {"vconcat": panels},
        "Clusters that go with expression",
        "A cluster counts once in each group. It is clearer than its gene if it has the smaller p of the two.",
    )


def _stacked(rows: pl.DataFrame, title: str, across: str) -> Spec:
    """Bars that count the rows for each ``row``, split by ``level`` of significance."""
    counts = rows.group_by("row", "level", maintain_order=True).len("count")
    bars = layer(
        counts.with_columns(found=pl.lit(pl.Series(list(_LEVELS))).gather("level")),
        {"type": "bar"},
        x=number("count", across, axis={"format": ",d", "tickMinStep": 1, "tickCount": 4}),
        y=category("row"),
        color=colours("found", _LEVELS),
        order=number("level"),
        tooltip=tips("count", row="Kind", found="Evidence"),
    )
    return bars | {
        "title": {"text": title, "fontSize": 11, "frame": "group"},
        "width": 220,
        "height": {"step": 15},
    }


def association_replication(tables: Tables) -> Spec:
    """Each half's associations against the other half: for the same feature, and for its own overlapping cluster."""
    rows, panels = needed(tables, "association_validation"), []
    for column, verdict, title, rule in (
        ("p_held_out", "replicated", "The same feature", "have p < 0.05 there"),
        ("p_matched", "conserved", "Clusters found anew", f"have a match at {FOUND_LABEL}"),
    ):
        if (judged := rows.drop_nulls(verdict)).is_empty():
            continue
        held = pl.when(verdict).then(pl.lit("held")).otherwise(pl.lit("did not hold"))
        points = judged.select(
            worded("feature"), "target", held=held, own=log_p("p"), other=log_p(column).fill_null(0)
        )
        scale = {"domain": [0, (top := points.select("own", "other").to_numpy().max())]}
        points = points.filter(pl.struct(pl.col("own", "other") // (top / 100), "held").is_first_distinct())
        x, y = (
            number("own", "−log10 p, finding half", scale=scale),
            number("other", "−log10 p, other half", scale=scale),
        )
        diagonal = layer(
            [{"own": at, "other": at} for at in (0, top)],
            {"type": "line", "color": GREY, "strokeWidth": 1},
            x=x,
            y=y,
        )
        dots = layer(
            points,
            {"type": "circle", "size": 20, "opacity": 0.6},
            x=x,
            y=y,
            color=colours("held", {"held": BLUE, "did not hold": VERMILION}),
            tooltip=tips("feature", "target"),
        )
        head = {
            "text": title,
            "subtitle": f"{judged[verdict].sum():,} of {len(judged):,} {rule}",
            "fontSize": 11,
        }
        panels.append(
            {"title": head | {"frame": "group"}, "layer": [diagonal, dots], "width": 250, "height": 250}
        )
    if not panels:
        raise NothingToDraw("there is nothing to draw: no association could be tested in the other half")
    return titled(
        {"hconcat": panels},
        "Associations in two halves of the tumours",
        "A cluster without a match lies at 0.",
    )


FIGURES = (
    gene_set_heat_map,
    volcano,
    expression_by_cluster,
    drug_response,
    enrichment,
    cluster_shares,
    cluster_associations,
    association_replication,
)
