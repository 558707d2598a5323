"""How a result table is declared. Each analysis declares its own, in its ``tables.py``."""

from functools import cache

import polars as pl

from oncoscale.analysis import ANALYSES, OVERVIEW

TEXT, INT, REAL, FLAG = pl.String(), pl.Int64(), pl.Float64(), pl.Boolean()


class Table:
    """A result table's file name, meaning and columns. Checking, loading and the manual all read this.

    Each column is ``name=(type, meaning)``. A list in a cell is text joined by ``;``. Empty text is null.
    """

    def __init__(self, name: str, meaning: str, /, **columns: tuple[pl.DataType, str]) -> None:
        self.name, self.meaning, self.columns = name, meaning, columns
        self.schema = pl.Schema({column: kind for column, (kind, _) in columns.items()})

    def __call__(self, frame: pl.DataFrame | None = None) -> pl.DataFrame:
        """The declared columns of ``frame``, in order and typed; without a frame, the empty table."""
        if frame is None or frame.is_empty():
            return self.schema.to_frame()
        return pl.DataFrame([_typed(frame[column], kind) for column, kind in self.schema.items()])


def _typed(column: pl.Series, kind: pl.DataType) -> pl.Series:
    """A column that is as declared already, as most are, is not copied."""
    if column.dtype != kind:
        column = column.cast(kind)
    return column.replace("", None) if kind == TEXT and (column == "").any() else column


@cache
def declared_tables() -> dict[str, Table]:
    """Every table by its name, in the order of the analyses."""
    parts = (analysis.part("tables") for analysis in (*ANALYSES, OVERVIEW))
    return {table.name: table for part in parts for table in part.values() if isinstance(table, Table)}
