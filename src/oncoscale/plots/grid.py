"""The layers of a grid with a column for each tumour, which oncoplots and module oncoprints share."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oncoscale.plots.parts import PALE, WIDTH, Spec, layer, number, pixels

ROW = 18
#: Of more tumours than this, evenly spaced ones are drawn: a pixel then holds ten already.
MAX_COLUMNS = 7500
#: Up to this many columns have gaps between them, so that each tumour can be pointed at.
_APART = 200


def waterfall(altered: NDArray[np.bool_], *ties: NDArray[np.number], panels: int = 1) -> NDArray[np.int64]:
    """The tumours to draw, in order: those with the first row's alteration first, and so on down.

    Several ``panels`` side by side share the limit on columns.
    """
    order = np.lexsort([*ties[::-1], *~altered[::-1]])
    return order[:: -(-len(order) * panels // MAX_COLUMNS)]


def grid_width(columns: int) -> int:
    return min(WIDTH - 40, 16 * columns)


def x_of(columns: int) -> Spec:
    return number("x", axis=None, scale={"domain": [0, columns], "nice": False})


def cells(
    rows: pl.DataFrame,
    columns: int,
    *,
    inset: float = 1,
    span: tuple[float, float] = (0, 1),
    **encoding: object,
) -> Spec:
    """A rectangle for each row, which gives the tumour's column ``x`` and the pixel ``y`` of its top.

    It fills the ``span`` of the row's height, and is as wide as any ``run``.
    """
    filled = 0.88 if columns <= _APART else 1 + min(1, columns / WIDTH / 2)
    steps = {
        "x2": f"min(datum.x + (datum.run || 1) - 1 + {filled}, {columns})",
        "top": f"datum.y + {span[0] * ROW + inset}",
    }
    steps["bottom"] = f"datum.y + {span[1] * ROW - inset}"
    place = {"x": x_of(columns), "x2": {"field": "x2"}, "y": pixels("top"), "y2": {"field": "bottom"}}
    transform = [{"calculate": formula, "as": name} for name, formula in steps.items()]
    return layer(rows, {"type": "rect"}, *transform, **place, **encoding)


def runs(rows: pl.DataFrame, columns: int) -> pl.DataFrame:
    """Rows for `cells`. Where tumours are too many to point at, neighbours that differ only in ``sample`` are one."""
    if columns <= _APART:
        return rows
    same = pl.exclude("x", "sample")
    start = pl.col("x").cast(pl.Int64) - pl.int_range(pl.len())
    return (
        rows.sort(same, "x")
        .group_by(same, start=start, maintain_order=True)
        .agg(pl.first("x", "sample"), run=pl.len())
        .with_columns(sample=pl.when(run=1).then("sample").otherwise(pl.lit("several, side by side")))
        .drop("start")
    )


def bands(assayed: NDArray[np.bool_], tops: Sequence[float]) -> Spec:
    """The pale ground of each row, under each unbroken run of assayed tumours."""
    edges = np.diff(assayed.astype(np.int8), axis=1, prepend=0, append=0)
    (rows, starts), ends = np.nonzero(edges == 1), np.nonzero(edges == -1)[1]
    top = np.asarray(tops)[rows]
    runs = pl.DataFrame({"x": starts, "x2": ends, "y": top + 1, "y2": top + ROW - 1})
    place = {"x": x_of(assayed.shape[1]), "x2": {"field": "x2"}, "y": pixels("y"), "y2": {"field": "y2"}}
    return layer(runs, {"type": "rect", "color": PALE}, **place)


def row_labels(texts: Mapping[int, str] | Mapping[float, str], x: float, align: str) -> Spec:
    """Text beside the rows with the given tops."""
    rows = [{"y": top + ROW / 2, "text": text} for top, text in texts.items()]
    mark = {"type": "text", "align": align, "limit": 150}
    return layer(rows, mark, x={"value": x}, y=pixels("y"), text={"field": "text"})
