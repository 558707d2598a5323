"""Kaplan-Meier curves, and a forest plot of hazard ratios."""

import math
from typing import Any

import polars as pl

from oncoscale.defaults import MAX_Q
from oncoscale.plots.forest import forest, interval_text
from oncoscale.plots.parts import (
    BLUE,
    VERMILION,
    NothingToDraw,
    Spec,
    Tables,
    colours,
    data,
    layer,
    needed,
    none_found,
    number,
    p_text,
    pixels,
    q_text,
    table,
    titled,
)
from oncoscale.plots.words import capital, in_words, part_name, place, short_name, split_name
from oncoscale.survival.curves import axis_unit
from oncoscale.survival.tables import WHOLE
from oncoscale.survival.words import adjustment, distinct, endpoint_name

_WIDTH, _HEIGHT = 330, 200
_STATES = {
    "gene": ("mutated", "not mutated"),
    "amplification": ("amplified", "not amplified"),
    "deletion": ("deleted", "not deleted"),
    "fusion": ("fused", "not fused"),
    "burden": ("above the median", "at or below it"),
    "module": ("any of them", "none of them"),
    "pair": ("both", "all others"),
}


def survival_curves(tables: Tables, *, gene: str | None = None, group: str | None = None) -> Spec:
    """Kaplan-Meier curves of a gene or other feature, with 95% bands and numbers at risk. ``group`` is the endpoint."""
    rows = _of_gene(needed(tables, "survival", endpoint=group and _endpoint(tables, group)), gene)
    rows = rows if gene in rows["feature"] and ":" in (gene or "") else distinct(rows, MAX_Q)
    return _drawn(tables, rows.with_columns(against=None), gene)


def cluster_survival(tables: Tables, *, gene: str | None = None, group: str | None = None) -> Spec:
    """The same for two clusters of one gene against each other."""
    rows = needed(tables, "survival_contrasts", endpoint=group and _endpoint(tables, group))
    return _drawn(tables, _of_gene(rows, gene), gene)


def _endpoint(tables: Tables, name: str) -> str:
    known = table(tables, "survival")["endpoint"].unique().sort()
    return next((code for code in known if code.casefold() == name.casefold()), name)


def _of_gene(rows: pl.DataFrame, gene: str | None) -> pl.DataFrame:
    return rows if gene is None else rows.filter((pl.col("gene") == gene) | (pl.col("feature") == gene))


def _drawn(tables: Tables, rows: pl.DataFrame, gene: str | None) -> Spec:
    """The curves of the first row that has some."""
    for row in rows.iter_rows(named=True):
        same = pl.col("against").eq_missing(row["against"])
        if len(
            points := table(tables, "survival_curves", same, endpoint=row["endpoint"], feature=row["feature"])
        ):
            return _curves(row, points)
    which = f" of {gene}; `oncoscale survival --gene` tests any gene" if gene else ""
    raise NothingToDraw(f"there is nothing to draw: these results hold no survival curves{which}")


def _curves(row: dict[str, Any], points: pl.DataFrame) -> Spec:
    kind = row.get("kind")
    name, labels = capital(in_words(row["feature"])), _STATES.get(kind or "", ("with it", "all others"))
    if row["against"]:
        here, there = (split_name(row[side])[1] for side in ("feature", "against"))
        name, labels = f"{name} against mutation {place(there)}", (part_name(here), part_name(there))
    unit, length = axis_unit(row["unit"], max(points["time"]))
    points = points.with_columns(
        pl.col("time") / length,
        curve=pl.when("has_feature").then(pl.lit(labels[0])).otherwise(pl.lit(labels[1])),
    )
    # The axis ends at the first tick at which nobody is left.
    empty = points.filter("tick").group_by("time").agg(pl.sum("at_risk")).filter(at_risk=0)["time"]
    points = points.filter(pl.col("time") <= min(empty, default=math.inf))
    ticks, shown = points.filter("tick"), points.drop_nulls("survival")
    scale = {"domain": [0, max(points["time"]) or 1], "nice": False}
    times = ticks["time"].unique().sort().to_list()
    axis = {"format": ",.6~g", "labelFlush": False} | (
        {"values": times} if len(times) > 2 else {"tickCount": 5}
    )
    x = number("time", (unit or "time").capitalize(), scale=scale, axis=axis)
    alive = "Alive" if row["endpoint"] == "OS" else "Without an event"
    y = number("survival", alive, scale={"domain": [0, 1]}, axis={"format": ".0%", "tickCount": 5})
    colour = colours("curve", dict(zip(labels, (VERMILION, BLUE), strict=True)))
    colour["legend"] = {"orient": "top", "symbolOpacity": 1, "symbolType": "stroke", "symbolStrokeWidth": 3}
    step = {"interpolate": "step-after"}
    tick = {"type": "tick", "orient": "vertical", "size": 6, "opacity": 0.8}
    marks = [
        layer(
            None, {"type": "area", "opacity": 0.14} | step, x=x, y=y | {"field": "low"}, y2={"field": "high"}
        ),
        layer(None, {"type": "line", "strokeWidth": 2} | step, x=x, y=y),
        layer(None, tick, {"filter": "datum.censored > 0"}, x=x, y=y),
    ]
    curves = {
        "data": data(shown.select("curve", "time", "censored", "survival", "low", "high")),
        "encoding": {"color": colour},
        "layer": marks,
    }
    at_risk = ticks.select(
        "time", "curve", "at_risk", y=_HEIGHT + 84 - 16 * pl.col("has_feature").cast(pl.Int64)
    )
    heads = [{"y": _HEIGHT + 52 + 16 * n, "text": text} for n, text in enumerate(("At risk", *labels))]
    below = [
        layer(
            at_risk, {"type": "text"}, x=x, y=pixels("y"), text=number("at_risk", format=",d"), color=colour
        ),
        layer(
            heads,
            {"type": "text", "align": "right", "x": -22, "limit": 140},
            y=pixels("y"),
            text={"field": "text"},
        ),
    ]
    ratio = f"Hazard ratio {interval_text(row['hazard_ratio'], row['low'], row['high'])}"
    test = f"{ratio}{' for each doubling' * (kind == 'burden')}, {adjustment(row)}; {q_text(row['q'])}"
    test += "." if row["q"] < MAX_Q else ", which is not significant."
    test += " The ratio changes with time, and is an average." * bool(row["not_proportional"])
    return titled(
        {"layer": [curves, *below], "width": _WIDTH, "height": _HEIGHT},
        f"{name}: {endpoint_name(row['endpoint'])}",
        test,
        "Unadjusted curves, with 95% bands. Ticks are censored patients.",
    )


def hazard_ratios(tables: Tables, *, group: str | None = None, top: int = 20) -> Spec:
    """A forest plot of one endpoint's leading features. ``group`` is the endpoint."""
    endpoint = _endpoint(tables, group) if group else needed(tables, "survival")["endpoint"][0]
    rows = needed(tables, "survival", endpoint=endpoint)
    rows = distinct(rows, MAX_Q) if rows["kind"].is_in(WHOLE).any() else rows
    rows = rows.head(top).sort("hazard_ratio", descending=True, maintain_order=True)
    cells = rows.to_dicts()
    names = [
        short_name(row["feature"])
        + ", for each doubling" * (row["kind"] == "burden")
        + " *" * bool(row["not_proportional"])
        for row in cells
    ]
    columns = {
        "Events / patients": [f"{row['events']:,} / {row['samples']:,}" for row in cells],
        "Hazard ratio": [interval_text(row["hazard_ratio"], row["low"], row["high"]) for row in cells],
        "q": [p_text(row["q"]) for row in cells],
    }
    drawn = rows.select(
        "low", "high", "q", name=pl.Series(names), ratio="hazard_ratio", beside="unadjusted_ratio"
    )
    usual = max(cells, key=lambda row: len(row["adjusted_for"] or ""))
    about = f"Squares: {adjustment(usual)}, with 95% intervals." + " Rings: not adjusted." * bool(
        usual["adjusted_for"]
    )
    about += " Patients are those with the alteration and a known outcome."
    about += " * The ratio changes with time." * rows["not_proportional"].any()
    spec = forest(
        drawn if usual["adjusted_for"] else drawn.drop("beside"), "Hazard ratio", ("better", "worse"), columns
    )
    return titled(spec, f"Hazard ratios for {endpoint_name(endpoint)}", about, none_found(rows))


FIGURES = (hazard_ratios, survival_curves, cluster_survival)
