"""Figures of mutational processes."""

import polars as pl

from oncoscale.plots.parts import (
    BARE,
    BLUE,
    CATEGORIES,
    FOUND,
    FOUND_LABEL,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PALE,
    PINK,
    SKY,
    VERMILION,
    WIDTH,
    NothingToDraw,
    Spec,
    Tables,
    category,
    colours,
    counted,
    data,
    layer,
    needed,
    number,
    percent,
    table,
    tips,
    titled,
    within,
)
from oncoscale.plots.words import group_name, worded
from oncoscale.signatures.causes import ARTEFACT, CLOCKLIKE
from oncoscale.signatures.classes import CHANGES

#: The commonest processes keep their colour from cohort to cohort.
PROCESS_COLOURS = {
    CLOCKLIKE: "#cbd2d9",
    "APOBEC": VERMILION,
    "UV": ORANGE,
    "tobacco": BLUE,
    "mismatch repair": GREEN,
    "POLE": PINK,
    ARTEFACT: INK,
}
_OTHER = "other"
#: As in the field's figures.
_CHANGES = dict(zip(CHANGES, (SKY, INK, VERMILION, GREY, GREEN, PINK), strict=True))
_MOST_TUMOURS = 480
_PERCENT = {"format": "%", "tickCount": 4}


def exposures(tables: Tables, *, group: str | None = None) -> Spec:
    """Each tumour's share of each process, under its number of substitutions."""
    tumours = needed(tables, "tumour_processes", group=group).drop_nulls("main_process")
    found = needed(tables, "exposures").join(tumours, on="sample", how="semi")
    if found.is_empty():
        raise NothingToDraw(f"there is nothing to draw: no tumour{within(group)} has enough mutations")
    shares = found.group_by("sample", "process").agg(pl.col("share").sum())
    # A process that dominates a few tumours matters more to the eye than a trace in many.
    weight = (
        shares.group_by("process")
        .agg((pl.col("share") ** 2).sum().round(6))
        .sort(-pl.col("share"), "process")
    )
    names = weight["process"].head(len(CATEGORIES)).to_list()
    spare = iter(
        colour for colour in (*CATEGORIES, "#882255") if colour not in {*map(PROCESS_COLOURS.get, names), INK}
    )
    palette = {name: PROCESS_COLOURS.get(name) or next(spare) for name in names}
    palette |= {_OTHER: "#7b8794"} if len(weight) > len(names) else {}
    rank = {name: place for place, name in enumerate(weight["process"])}
    ordered = tumours.sort(
        "group", pl.col("main_process").replace_strict(rank), -pl.col("main_share"), "sample"
    )
    step = -(-len(ordered) // _MOST_TUMOURS)
    drawn = ordered.gather_every(step).with_row_index("x").with_columns(x2=pl.col("x") + 1)
    bars = (
        shares.group_by(
            "sample", pl.when(pl.col("process").is_in(names)).then("process").otherwise(pl.lit(_OTHER))
        )
        .agg(pl.col("share").sum())
        .join(drawn.select("sample", "x", "x2"), on="sample")
        .sort("x", pl.col("process").replace_strict(rank, default=len(rank)))
        .with_columns(top=pl.col("share").cum_sum().over("x").round(3))
        .with_columns(bottom=pl.col("top").shift(fill_value=0).over("x"))
    )
    across = {
        "x": number("x", axis=None, scale={"domain": [0, len(drawn)], "nice": False}),
        "x2": {"field": "x2"},
    }
    width = min(WIDTH, max(360, 24 * len(drawn)))
    burden = layer(
        drawn.select("sample", "substitutions", x=pl.col("x") + 0.5),
        {"type": "circle", "size": 10, "color": INK, "opacity": 1},
        x=across["x"],
        y=number(
            "substitutions", "Substitutions", scale={"type": "log"}, axis={"tickCount": 3, "format": "~s"}
        ),
        tooltip=tips("sample", "substitutions"),
    )
    stacked = layer(
        bars,
        {"type": "rect", "strokeWidth": 0.4},
        **across,
        y=number("bottom", "Share of substitutions", axis=_PERCENT, scale={"domain": [0, 1]}),
        y2={"field": "top"},
        color=colours("process", palette, columns=6),
        stroke=colours("process", palette) | {"legend": None},
        tooltip=tips("sample", "process", "share"),
    )
    body = {"layer": [stacked, *_group_marks(drawn, across["x"])], "width": width, "height": 200}
    subtitle = f"A bar for each of {counted(len(drawn), 'tumour')}"
    subtitle += (
        f", taken evenly from the {len(tumours):,} with enough mutations"
        if step > 1
        else " with enough mutations"
    )
    return titled(
        {
            "vconcat": [
                burden | {"width": width, "height": 60},
                body | {"resolve": {"legend": {"stroke": "independent"}}},
            ],
            "spacing": 10,
        },
        f"What caused each tumour's mutations{within(group)}",
        subtitle + ".",
    )


def _group_marks(drawn: pl.DataFrame, x: Spec) -> list[Spec]:
    """Lines between the groups, and the names of those that have room for one."""
    spans = drawn.group_by("group", maintain_order=True).agg(pl.col("x").min(), size=pl.len())
    if len(spans) == 1:
        return []
    named = spans.filter(pl.col("size") * WIDTH >= 9 * len(drawn)).with_columns(
        worded("group", group_name), x=pl.col("x") + pl.col("size") / 2
    )
    slant = (
        {"angle": 300, "align": "right", "fontSize": 10} if len(spans) > 6 else {"limit": WIDTH / len(spans)}
    )
    text = {"type": "text", "baseline": "top", "limit": 140, **slant}
    return [
        layer(spans[1:], {"type": "rule", "color": "white", "strokeWidth": 2}, x=x),
        layer(named, text, x=x, y={"value": 205}, text={"field": "group"}),
    ]


def processes(tables: Tables, *, top: int = 12) -> Spec:
    """The mean share of each process, in the cohort and in each cancer type or group."""
    rows = needed(tables, "processes")
    names = (
        rows.group_by("process", maintain_order=True)
        .agg(pl.col("share").max())
        .sort("share", descending=True, maintain_order=True)
    )
    order = (
        rows["process"]
        .filter(rows["process"].is_in(names["process"].head(top).implode()))
        .unique(maintain_order=True)
    )
    rows = rows.filter(pl.col("process").is_in(order.implode()))
    rows = rows.with_columns(label=pl.Series(list(map(percent, rows["share"]))))
    title, hints = (
        "Mutational processes",
        tips(
            "group",
            "process",
            "signatures",
            samples="Tumours with it",
            main_in="Main process of",
            fitted="Tumours fitted",
        ),
    )
    if rows["group"].n_unique() == 1:
        said = pl.format("{}; found in {} of {} tumours", "label", "samples", "fitted")
        share = number(
            "share", "Mean share of a tumour's substitutions", axis=_PERCENT, scale={"domain": [0, 1]}
        )
        place = {"y": category("process", axis=BARE), "x": share}
        marks = [
            layer(None, {"type": "bar", "color": BLUE}, **place, tooltip=hints),
            layer(None, {"type": "text", "align": "left", "dx": 5}, **place, text={"field": "label"}),
        ]
        return titled(
            {
                "data": data(rows.with_columns(label=said)),
                "layer": marks,
                "width": 420,
                "height": {"step": 20},
            },
            title,
        )
    rows = rows.with_columns(group=pl.format("{} ({})", worded("group", group_name), "fitted"))
    columns = BARE | {"orient": "top", "labelAngle": -40, "labelAlign": "left"}
    place = {
        "y": category("group", axis=BARE),
        "x": category("process", axis=columns, scale={"domain": order.to_list()}),
    }
    shade = number(
        "share", scale={"domain": [0, 1], "range": ["#f4f6f9", BLUE], "interpolate": "lab"}, legend=None
    )
    ink = {"condition": {"test": "datum.share > 0.6", "value": "white"}, "value": INK}
    marks = [
        layer(None, {"type": "rect", "stroke": "white"}, **place, fill=shade, tooltip=hints),
        layer(None, {"type": "text", "fontSize": 10}, **place, text={"field": "label"}, color=ink),
    ]
    return titled(
        {"data": data(rows), "layer": marks, "width": {"step": 42}, "height": {"step": 18}},
        title,
        "Mean share of a tumour's substitutions; in brackets, the tumours that were fitted.",
    )


def profiles(tables: Tables, *, top: int = 6) -> Spec:
    """The 96 classes of the leading signatures."""
    leading = (
        needed(tables, "signatures")
        .head(top)
        .select("signature", label=pl.format("{}: {}", "signature", "cause"))
    )
    return _profiles(tables, leading, False, "Profiles of the leading signatures")


def extracted(tables: Tables, *, top: int = 12) -> Spec:
    """The 96 classes of the signatures that were extracted, the new ones first."""
    rows = needed(tables, "extracted").sort("new", descending=True, maintain_order=True).head(top)
    labels = [
        f"{row['signature']}: "
        + ("not in the set; nearest is " if row["new"] else "like ")
        + f"{row['match']} (cosine {row['cosine']:.2f})"
        for row in rows.iter_rows(named=True)
    ]
    return _profiles(
        tables,
        rows.select("signature", label=pl.Series(labels)),
        True,
        "Signatures extracted from this cohort",
    )


def _profiles(tables: Tables, chosen: pl.DataFrame, own: bool, title: str) -> Spec:
    change = pl.col("change")
    rows = table(tables, "signature_profiles", extracted=own).select(
        "signature",
        "change",
        "share",
        substitution=change.str.slice(2, 3),
        bases=change.str.head(1) + change.str.slice(2, 1) + change.str.tail(1),
    )
    rows = rows.sort("substitution", "bases")
    bases: Spec = {
        "labelExpr": "datum.label[6] == 'A' ? datum.label[0] : ''",
        "labelAngle": 0,
        "labelFontSize": 10,
    }
    bases |= {"labelOffset": WIDTH / 96 * 1.5}
    panels = [
        layer(
            rows.filter(signature=name).drop("signature", "bases"),
            {"type": "bar"},
            x=category(
                "change", axis=BARE | bases | {"labelOverlap": False} if place == len(chosen) else None
            ),
            y=number("share", axis={"format": "%", "tickCount": 2, "minExtent": 30}),
            color=colours("substitution", _CHANGES, "Substitution"),
            tooltip=tips("change", "share"),
        )
        | {
            "title": {"text": label, "fontSize": 11, "offset": 3, "frame": "group"},
            "width": WIDTH,
            "height": 55,
        }
        for place, (name, label) in enumerate(chosen.rows(), 1)
    ]
    subtitle = (
        "Share of each substitution, by the mutated base and its two neighbours. Letters give the base before it; "
        "within each four bars, the base after it is A, C, G and T."
    )
    return titled({"vconcat": panels, "spacing": 12}, title, subtitle)


def signature_links(tables: Tables, *, top: int = 20) -> Spec:
    """A signature's share in the tumours with a driver or of a group, and in the others."""
    if (rows := needed(tables, "signature_links").filter(FOUND)).is_empty():
        raise NothingToDraw(f"there is nothing to draw: no link to a signature reaches {FOUND_LABEL}")
    feature = pl.when(kind="group").then(worded("feature", group_name)).otherwise(worded("feature"))
    named = pl.when(pl.col("signature").str.starts_with(pl.col("process"))).then("signature")
    pair = pl.format(
        "{} ({}): {}", feature, "tested", named.otherwise(pl.format("{}, {}", "signature", "process"))
    )
    rows = rows.head(top).select("q", pair=pair, these="share_with", others="share_without")
    y, title = category("pair", axis=BARE), "Mean share of a tumour's substitutions"
    points = rows.unpivot(
        ["these", "others"], index=["pair", "q"], variable_name="tumours", value_name="share"
    )
    points = points.with_columns(pl.col("tumours").replace({"these": "with it", "others": "without it"}))
    marks = [
        layer(
            rows,
            {"type": "rule", "color": PALE, "strokeWidth": 3},
            y=y,
            x=number("others", title),
            x2={"field": "these"},
        ),
        layer(
            points,
            {"type": "circle", "size": 70, "opacity": 1},
            y=y,
            x=number("share", title, axis=_PERCENT),
            color=colours("tumours", {"with it": VERMILION, "without it": GREY}, "Tumours"),
            tooltip=tips("tumours", "share", "q", pair="Link"),
        ),
    ]
    return titled(
        {"layer": marks, "width": 400, "height": {"step": 18}},
        "Drivers and groups that go with a signature",
        f"The strongest links at {FOUND_LABEL}; in brackets, the tested tumours with the driver or in the group.",
    )


FIGURES = (exposures, processes, profiles, extracted, signature_links)
