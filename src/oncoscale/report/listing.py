"""Result tables as the page lists them: a title, a few columns in plain words, and the significant rows first."""

import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import polars as pl

from oncoscale.defaults import MAX_Q
from oncoscale.plots.parts import FLOOR, STAGES, STRONG_Q
from oncoscale.plots.words import group_name
from oncoscale.report.payload import Payload
from oncoscale.tables import FLAG, INT, REAL, TEXT, declared_tables

#: The most rows of a table that go into the page, unless it is needed whole.
MAX_ROWS = 25_000
#: The most rows that are printed, and so are there before the rest is unpacked: significant ones; the best, if none
#: is; and those of a table without a test.
PRINTED, _BEST, _SHORT = 200, 10, 50
#: Short tables and the leading findings keep every digit. The rest is rounded as shown, which halves the page.
_EXACT = 200

#: How a column is shown, by its type and a pattern of its name. The first that fits is taken.
_KINDS = (
    (REAL, "p", r"^[pq](_|$)|_[pq]$"),
    (REAL, "share", r"frequency|share|^support$|^explained"),
    (REAL, "probability", r"^probability"),
    (REAL, "real", ""),
    (INT, "place", r"(start|end|residue|pos|position|centre)$"),
    (INT, "count", ""),
    (FLAG, "flag", ""),
    (TEXT, "gene", r"^gene$"),
    (TEXT, "tumour", r"^sample$"),
    (TEXT, "features", r"^(feature|genes|a|b|antecedent|consequent|against|split_by|core|event)$"),
    (TEXT, "change", r"^protein_change$"),
    (TEXT, "text", ""),
)
#: Columns that say nothing while every row has the value ``all``, and what that value means in each.
_OF_ALL = {
    "group": "all tumours",
    "stratum": "all tumours",
    "cancer_type": "all types",
    "gene_set": "all genes",
}


@dataclass(frozen=True)
class Listing:
    """How a table is shown. A section declares one for each of its tables, in its ``listings``.

    Attributes
    ----------
    shown
        The heading of each column that the table opens with, by the column's name or by a pattern such as
        ``"{samples} of {assayed}"``. One that is empty is left out.
    test
        The column by which a row is significant, if the table has it.
    kinds, words
        A column's kind, where its name would mislead; and what its values are shown as.
    only
        Values that the listed rows have, if any row has them.
    floor
        The smallest p that the table gives. A p at it, and the q made from that, are shown as bounds.
    others
        How many rows the page holds besides the significant ones. None: all, as the views of genes or tumours need.
    brief
        Whether the page holds only the columns that are shown, because the table is long and seldom wanted.
    """

    title: str
    shown: Mapping[str, str]
    _: KW_ONLY
    test: str = "q"
    kinds: Mapping[str, str] = field(default_factory=dict)
    words: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    only: Mapping[str, str] = field(default_factory=dict)
    floor: float | None = None
    others: int | None = MAX_ROWS
    brief: bool = False


def plain_listing(name: str) -> Listing:
    """For a table that declares none: its first columns and its q-value, under their own names."""
    columns = list(declared_tables()[name].columns)
    shown = [column for place, column in enumerate(columns) if place < 6 or column == "q"]
    return Listing(
        name.replace("_", " ").capitalize(), {column: column.replace("_", " ") for column in shown}
    )


def level(column: str = "q") -> pl.Expr:
    """2 for a strong finding, 1 for a marginal one, and else 0."""
    return ((pl.col(column) < MAX_Q).cast(pl.Int8) + (pl.col(column) < STRONG_Q)).fill_null(0)


def pack_table(payload: Payload, name: str, rows: pl.DataFrame, listing: Listing) -> set[str]:
    """Pack a table, and give the features that it names.

    The item ``table:NAME`` describes it and has its first rows; ``rows:NAME`` has all, unless those are all.
    """
    declared = declared_tables()[name]
    if listing.only and len(chosen := rows.filter(**listing.only)):
        rows = chosen
    shown = _shown(rows, listing)
    needed = {column for cell, _ in shown for column in _fields(cell)} | {"new", "sample", "gene"}
    needed |= {"p"} if listing.floor else set()
    kinds = {
        column: listing.kinds.get(column) or _kind(column, dtype)
        for column, dtype in rows.schema.items()
        if column in needed or (not listing.brief and rows[column].count())
    }
    tested = listing.test in rows and rows[listing.test].count() > 0
    levelled = rows.select(*kinds, level=level(listing.test) if tested else pl.lit(0, pl.Int8))
    passing = int(levelled["level"].sign().sum())
    if levelled["level"].head(passing).min() == 0:
        levelled = levelled.sort(pl.col("level") == 0, maintain_order=True)
    held = levelled if listing.others is None else levelled.head(min(passing + listing.others, MAX_ROWS))
    exact = min(passing, _EXACT)
    if len(held) > PRINTED:
        held = pl.concat([held.head(exact), held.slice(exact).with_columns(*_rounded(kinds))])
    held = held.with_columns(pl.col(REAL).clip(-1e308, 1e308))  # JSON has no infinity
    complete = len(held) <= _SHORT
    if not complete:
        payload.add(f"rows:{name}", held)
    printed = min(passing, PRINTED) or (_BEST if tested else _SHORT)
    opening = held.head(printed)
    columns = {
        column: {"kind": kind, "meaning": declared.columns[column][1].replace("`", "")}
        | _words(column, rows, listing)
        for column, kind in kinds.items()
    }
    table = {
        "name": name,
        "title": listing.title,
        "about": declared.meaning.replace("`", ""),
        "columns": columns,
        "shown": shown,
        "test": listing.test,
        "floor": listing.floor,
        "total": len(rows),
        "held": len(held),
        "passing": passing if tested else None,
        "untested": rows[listing.test].null_count() if tested else 0,
        "printed": printed,
        "complete": complete,
        "values": held
        if complete
        else opening.select(*(column for column in kinds if column in needed), "level"),
    }
    payload.add(f"table:{name}", table, at_once=True)
    cells = (held[column].drop_nulls().unique() for column, kind in kinds.items() if kind == "features")
    return {feature for values in cells for value in values for feature in value.split(";")}


def _fields(cell: str) -> list[str]:
    return re.findall(r"\{(\w+)\}", cell)


def _shown(rows: pl.DataFrame, listing: Listing) -> list[tuple[str, str]]:
    """Each cell's pattern and heading, of those that have something to say."""

    def says_something(first: str, *others: str) -> bool:
        if not {first, *others} <= set(rows.columns) or not rows[first].count():
            return False
        return first not in _OF_ALL or (rows[first] != "all").any()

    cells = ((cell if "{" in cell else f"{{{cell}}}", label) for cell, label in listing.shown.items())
    return [(cell, label) for cell, label in cells if says_something(*_fields(cell))]


def _kind(column: str, dtype: pl.DataType) -> str:
    fitting = (kind for own, kind, pattern in _KINDS if own == dtype and re.search(pattern, column))
    return next(fitting, "text")


def _words(column: str, rows: pl.DataFrame, listing: Listing) -> dict[str, Any]:
    words = {"all": _OF_ALL[column]} if column in _OF_ALL else {}
    if column in ("effect", "hypermutation") and rows[column].dtype == TEXT:
        words = {value: value.replace("_", " ") for value in rows[column].drop_nulls().unique().sort()}
    if column == "group":
        words |= {stage: group_name(stage) for stage in STAGES}
    words |= listing.words.get(column, {})
    return {"words": words} if words else {}


def rounded(column: str, kind: str) -> pl.Expr:
    """A number with the digits that format.js shows of it, so that it is rounded only once."""
    value = pl.col(column)
    if kind == "p":
        kept = (value <= FLOOR) | value.is_between(0.99 * MAX_Q, MAX_Q)  # shown with more digits
        return pl.when(kept).then(value).otherwise(value.round_sig_figs(2))
    if kind == "real":
        small = pl.when(value.abs() > FLOOR).then(value.round_sig_figs(3)).otherwise(value)
        return pl.when(value.abs() >= 100).then(value.round()).otherwise(small)
    # A share next to 0 or 1 is shown as a bound, and so must not reach it.
    digits = 3 if kind == "share" else 2
    near_end = (value < 10**-digits) | (value > 1 - 10**-digits)
    return pl.when(near_end).then(value.round(7)).otherwise(value.round(digits))


def _rounded(kinds: Mapping[str, str]) -> list[pl.Expr]:
    reals = {kind for dtype, kind, _ in _KINDS if dtype == REAL}
    return [rounded(column, kind) for column, kind in kinds.items() if kind in reals]
