"""The look that all figures share, and short ways to write Vega-Lite.

Text from the user's files goes only into data, titles and scale domains, never into a field name or an
expression, so it is always drawn as text.
"""

import functools
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from oncoscale.defaults import MAX_Q, WHOLE_COHORT
from oncoscale.errors import OncoscaleError
from oncoscale.tables import declared_tables

Spec = dict[str, Any]
Tables = Mapping[str, pl.DataFrame]

WIDTH = 720

# Okabe and Ito's colours, which stay distinct in every common kind of colour blindness.
BLUE, VERMILION, GREEN, ORANGE, SKY, PINK = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#56b4e9", "#cc79a7"
INK, GREY, PALE = "#1f2933", "#9aa5b1", "#e9ecef"
CATEGORIES = (BLUE, ORANGE, GREEN, PINK, SKY, VERMILION, "#f0e442", INK, "#332288", "#999933")

STAGES = {"I": "#d9d3ee", "II": "#a99bd6", "III": "#6f5bb5", "IV": "#332288"}

#: A finding is strong below this q, and else marginal.
STRONG_Q = 0.01
#: No p- or q-value is computed below this.
FLOOR = 1e-300

FOUND = pl.col("q") < MAX_Q
FOUND_LABEL, REST_LABEL = f"q < {MAX_Q}", "not significant"
VERDICT = pl.when(FOUND).then(pl.lit(FOUND_LABEL)).otherwise(pl.lit(REST_LABEL))
VERDICTS = {FOUND_LABEL: VERMILION, REST_LABEL: GREY}

#: Chromium needs a canvas to draw thousands of marks quickly. Saved figures are not affected.
ON_CANVAS = {"usermeta": {"embedOptions": {"renderer": "canvas"}}}

BARE = {"ticks": False, "domain": False, "labelPadding": 5}
DOT = {"type": "circle", "size": 24, "color": INK, "stroke": "white", "strokeWidth": 1, "opacity": 1}

#: The ticks of ever longer scales of -log10 p. `log_p` gives at most 300.
_STRENGTHS = ([0, 1, 3, 8], [0, 3, 8, 20], [0, 3, 15, 50], [0, 5, 25, 100], [0, 5, 50, 300])

#: vl-convert aborts the process on a character that XML forbids.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
#: Vega looks text up in plain objects, and fails on the names that every JavaScript object inherits.
_INHERITED = {
    *("constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString", "toString"),
    *("valueOf", "__proto__", "__defineGetter__", "__defineSetter__", "__lookupGetter__", "__lookupSetter__"),
}

_TITLES = {"p": "p", "q": "q", "z": "Z", "sample": "Tumour", "samples": "Tumours", "feature": "Alteration"}
_FORMATS = dict.fromkeys(("share", "frequency", "confidence", "weight"), ".1~%") | dict.fromkeys(
    ("expected", "predicted", "median", "lift", "shuffled", "z", "mean_z", "effect", "direction"), ",.3~r"
)

_TEXT = {"labelColor": INK, "titleColor": INK, "labelFontSize": 11, "titleFontSize": 11}
CONFIG = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "view": {"stroke": None},
    "mark": {"aria": False},
    "text": {"color": INK, "fontSize": 11},
    "title": {"anchor": "start", "color": INK, "fontSize": 13, "subtitleColor": "#52606d", "offset": 10},
    "axis": _TEXT
    | {"grid": False, "domainColor": GREY, "tickColor": GREY, "titleFontWeight": "normal", "labelLimit": 260},
    "axisQuantitative": {"labelSeparation": 6},
    "header": _TEXT | {"labelFontWeight": "bold", "title": None, "labelPadding": 4},
    "legend": _TEXT
    | {
        "orient": "bottom",
        "titleOrient": "left",
        "labelLimit": 340,
        "gradientLength": 120,
        "gradientThickness": 8,
        "layout": {"bottom": {"direction": "vertical", "margin": 6}},
    },
}


class NothingToDraw(OncoscaleError):
    """The tables hold nothing for this figure."""


class MissingTable(NothingToDraw):
    """The step that this figure shows did not run."""


def table(tables: Tables, name: str, *conditions: pl.Expr, **equal: str | int) -> pl.DataFrame:
    """The rows of a table that meet the conditions; none if its step did not run."""
    rows = tables[name] if name in tables else _empty(name)
    # The report asks thousands of times, mostly of a gene's empty tables, and a query has a fixed cost.
    return rows.filter(*conditions, **equal) if len(rows) and (conditions or equal) else rows


@functools.cache
def _empty(name: str) -> pl.DataFrame:
    return declared_tables()[name]()


def needed(tables: Tables, name: str, **equal: str | int | None) -> pl.DataFrame:
    """The rows of a table that have the given values (None: any). There must be some."""
    if name not in tables:
        raise MissingTable(
            f"this figure needs the table {name}, which these results lack: the manual's page on figures names the "
            "command and options that write it"
        )
    chosen = {column: value for column, value in equal.items() if value is not None}
    if (rows := table(tables, name, **chosen)).is_empty():
        which = "".join(f" for {column} {value}" for column, value in chosen.items())
        raise NothingToDraw(f"there is nothing to draw: the table {name} has no rows{which}")
    return rows


def log_p(column: str) -> pl.Expr:
    return (-pl.col(column).log10()).clip(0, 300)


def data(rows: pl.DataFrame | list[dict[str, Any]]) -> Spec:
    """Rows that Vega can draw. Of a frame, each distinct value is looked at once."""
    if not isinstance(rows, pl.DataFrame):
        return {"values": _drawable(rows)}
    columns = [column.to_list() for column in rows]
    for n, kind in enumerate(rows.dtypes):
        if not (kind.is_integer() or kind == pl.Boolean):
            columns[n] = list(map({value: _drawable(value) for value in {*columns[n]}}.get, columns[n]))
    names = rows.columns
    return {"values": [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]}


def layer(
    rows: pl.DataFrame | list[dict[str, Any]] | None, mark: Spec, *steps: Spec, **encoding: Any
) -> Spec:
    """One kind of mark, after some ``steps`` that transform its rows. Without rows, it takes those of its chart."""
    told = encoding.get("tooltip")
    fields = [tip["field"] for tip in told] if isinstance(told, list) else []
    steps += tuple(
        {"calculate": p_expression(f"datum.{name}"), "as": f"{name}_text"}
        for name in "pq"
        if f"{name}_text" in fields
    )
    spec: Spec = {"mark": mark, "encoding": encoding} | ({} if rows is None else {"data": data(rows)})
    return spec | ({"transform": list(steps)} if steps else {})


def number(field: str, title: str | None = None, **more: Any) -> Spec:
    return {"field": field, "type": "quantitative", "title": title, **more}


def category(field: str, title: str | None = None, **more: Any) -> Spec:
    """A category, in the order of the data."""
    return {"field": field, "type": "nominal", "title": title, "sort": None, **more}


def pixels(field: str) -> Spec:
    return number(field, scale=None)


CORNERS = {"x": pixels("x"), "y": pixels("y"), "x2": {"field": "x2"}, "y2": {"field": "y2"}}


def colours(field: str, palette: Mapping[str, str], title: str | None = None, columns: int = 8) -> Spec:
    scale = {"domain": list(palette), "range": list(palette.values())}
    return category(field, title, scale=scale, legend={"columns": columns} if palette else None)


def verdicts(rows: pl.DataFrame) -> Spec:
    """The colours of rows that have a `VERDICT`. The legend has only those that occur."""
    return colours("verdict", {name: own for name, own in VERDICTS.items() if name in rows["verdict"]})


def none_found(rows: pl.DataFrame) -> str:
    """A warning for a figure of the best results, if even they are not significant."""
    return f"None of these reaches {FOUND_LABEL}." * (not rows.select(FOUND.any()).item())


def palette(values: Sequence[str], shift: int = 0) -> dict[str, str]:
    """A colour for each of up to ten values, starting ``shift`` colours along."""
    return {value: CATEGORIES[n % len(CATEGORIES)] for n, value in enumerate(values, shift)}


def tips(*fields: str, **titles: str) -> list[Spec]:
    """A tooltip's lines: fields that are titled by their usual words, and then those with ``titles`` of their own."""
    lines = []
    for field in (*fields, *titles):
        line = {
            "field": f"{field}_text" if field in ("p", "q") else field,
            "title": titles.get(field) or _TITLES.get(field) or field.replace("_", " ").capitalize(),
        }
        lines.append(line | ({"format": _FORMATS[field]} if field in _FORMATS else {}))
    return lines


def count_axis(largest: float) -> Spec:
    """An axis of whole numbers."""
    return {"format": ",d", "tickCount": max(1, min(4, int(largest)))}


def titled(spec: Spec, title: str, *about: str) -> Spec:
    """A whole chart, which shares no part with another. Each text ``about`` it starts a line of the subtitle."""
    lines = list(filter(None, about))
    head = {
        "$schema": "https://vega.github.io/schema/vega-lite/v6.json",
        "description": " ".join([f"{title}.", *lines]),
        "title": {"text": title, "subtitle": lines if len(lines) > 1 else lines[0]} if lines else title,
        "config": CONFIG,
    }
    return _drawable(head | spec)


def _drawable(value: Any) -> Any:
    """A copy with short, finite numbers, and with no text that Vega cannot draw. `data` has seen to its own."""
    if isinstance(value, str):
        if value in _INHERITED:
            return value + " "
        return value if value.isprintable() else _NOT_XML.sub(" ", value)
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        short = f"{value:.6g}"
        # A tooltip would round a last 5 again, perhaps the wrong way.
        return float(value if short.partition("e")[0].endswith("5") else short)
    if isinstance(value, dict):
        return {key: item if key == "data" else _drawable(item) for key, item in value.items()}
    return [_drawable(item) for item in value] if isinstance(value, list) else value


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def within(group: str | None) -> str:
    """The end of a title or phrase that says which group it is about."""
    if group in (None, WHOLE_COHORT):
        return ""
    return f" in stage {group}" if group in STAGES else f" in {group}"


def strength(title: str, values: pl.Series, most: int = 300) -> Spec:
    """The shade of -log10 of p- or q-values, of which those past ``most`` look alike.

    The scale reaches at least to 8, so that weak evidence always looks pale. Further up it is logarithmic.
    """
    ticks = next(ticks for ticks in _STRENGTHS if ticks[-1] >= most or not (values > ticks[-1]).any())
    scale = {"type": "symlog", "constant": 4, "domain": [0, ticks[-1]], "clamp": True, "interpolate": "lab"}
    legend = {"values": ticks, "format": "d", "direction": "horizontal", "labelOverlap": False}
    if (values > ticks[-1]).any():
        legend["labelExpr"] = f"datum.label + (datum.value < {ticks[-1]} ? '' : '+')"
    return number("strength", title, scale=scale | {"range": ["#f1f3f6", "#332288"]}, legend=legend)


def p_text(p: float | None) -> str:
    """Two significant digits, or as many more as show a finding to be below the threshold. A floor is a bound."""
    if p is None or p <= FLOOR:
        return "" if p is None else f"<{FLOOR}"
    if p < 0.001:
        return f"{p:.1e}".replace("e-0", "e-")
    texts = (f"{p:.{digits}g}" for digits in range(2, 18))
    return next(text for text in texts if p >= MAX_Q or float(text) < MAX_Q)


def p_expression(value: str) -> str:
    """`p_text` in Vega's language, for tooltips."""
    digits = f"{value} < 0.001 ? '.1e' : {value} < {MAX_Q} && {value} >= {0.995 * MAX_Q:g} ? '.6~r' : '.2~r'"
    return f"!isValid({value}) ? 'none' : {value} <= {FLOOR} ? '<{FLOOR}' : format({value}, {digits})"


def q_text(q: float | None, name: str = "q") -> str:
    """As in "q = 0.03"."""
    return f"no {name}-value" if q is None else f"{name} = {p_text(q)}".replace("= <", "< ")
