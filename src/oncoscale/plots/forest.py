"""A forest plot: ratios with their intervals, a row each, and columns of text beside them."""

import math
from collections.abc import Mapping, Sequence

import polars as pl

from oncoscale.plots.labels import text_width
from oncoscale.plots.parts import GREY, INK, VERDICT, Spec, layer, number, pixels, tips, verdicts

_ROW, _WIDTH = 20, 240
#: The axis reaches no further than this ratio and its inverse. Longer intervals end in an arrow.
_WIDEST = 100.0
_LONGEST_NAME = 240


def ratio_text(ratio: float | None) -> str:
    """Three digits at most, as the report's tables give them."""
    if ratio is None:
        return ""
    if 0 < ratio < 0.001:
        return "<0.001"
    return "∞" if ratio == math.inf else f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"


def interval_text(ratio: float | None, low: float | None, high: float | None) -> str:
    return "" if ratio is None else f"{ratio_text(ratio)} ({ratio_text(low)} to {ratio_text(high)})"


def forest(
    rows: pl.DataFrame, title: str, sides: tuple[str, str], columns: Mapping[str, Sequence[str]]
) -> Spec:
    """Rows of ``name``, ``ratio``, ``low``, ``high`` and ``q``, and perhaps a second ratio, ``beside``.

    ``sides`` say what a ratio below and above 1 means.
    """
    ends = [
        end
        for end in (*rows["low"], *rows["high"], *rows.get_column("beside", default=[]))
        if end is not None
    ]
    reach = min(max(4.0, *(max(end, 1 / end) if end else _WIDEST for end in ends)) * 1.1, _WIDEST)
    drawn = rows.with_columns(
        pl.col("^(ratio|low|high|beside)$").clip(1 / reach, reach),
        y=pl.int_range(pl.len()) * _ROW + _ROW // 2,
        verdict=VERDICT,
    )
    steps = (1, 2, 5, 10) if reach < 12 else (1, 3, 10, 30) if reach < 40 else (1, 10, 100)
    ticks = sorted({round(step**power, 2) for step in steps for power in (-1, 1) if step <= reach})
    scale = {"type": "log", "domain": [1 / reach, reach], "nice": False}
    x = number("ratio", title, scale=scale, axis={"values": ticks, "format": ".3~g", "labelOverlap": False})
    at = {"y": pixels("y"), "color": verdicts(drawn)}
    # A ratio beyond the axis has only its arrow.
    on_axis, square = rows["ratio"].is_between(1 / reach, reach), {"type": "square", "size": 55, "opacity": 1}
    layers = [
        layer([{"ratio": 1}], {"type": "rule", "color": GREY, "strokeDash": [3, 3]}, x=x),
        layer(
            drawn, {"type": "rule", "strokeWidth": 1.5}, x=x | {"field": "low"}, x2={"field": "high"}, **at
        ),
        layer(drawn.filter(on_axis), square, x=x, tooltip=tips("name", "q"), **at),
    ]
    for end, edge, shape in (("low", 1 / reach, "triangle-left"), ("high", reach, "triangle-right")):
        arrow = {"type": "point", "shape": shape, "filled": True, "size": 45, "opacity": 1}
        layers.append(layer(drawn.filter(pl.col(end) == edge), arrow, x=x | {"field": end}, **at))
    if "beside" in rows:
        ring = {"type": "point", "color": INK, "size": 30, "strokeWidth": 1, "opacity": 1}
        layers.append(layer(drawn, ring, x=x | {"field": "beside"}, y=pixels("y")))
    texts = {"right": [(-8.0, y, name) for y, name in drawn.select("y", "name").rows()], "left": []}
    heads, left = [(_WIDTH / 2 + 6, f"{sides[1]} →")], _WIDTH + 14.0
    for head, cells in columns.items():
        texts["left"] += [(left, y, cell) for y, cell in zip(drawn["y"], cells, strict=True)]
        heads.append((left, head))
        left += min(max(1.1 * text_width(head), *map(text_width, cells)), _LONGEST_NAME) + 14
    groups = [(align, "normal", cells) for align, cells in texts.items()]
    groups += [("left", "bold", [(x, -10, head) for x, head in heads])]
    groups += [("right", "bold", [(_WIDTH / 2 - 6, -10, f"← {sides[0]}")])]
    for align, weight, placed in groups:
        mark = {"type": "text", "align": align, "fontWeight": weight, "limit": _LONGEST_NAME}
        values = [dict(zip(("x", "y", "text"), cell, strict=True)) for cell in placed]
        layers.append(layer(values, mark, x=pixels("x"), y=pixels("y"), text={"field": "text"}))
    return {"layer": layers, "width": _WIDTH, "height": _ROW * len(rows)}
