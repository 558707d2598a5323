"""Pieces of sentences in which genes are links and all else is text.

A topic yields whole sentences. The first is its headline, and stands alone. A count is that of a table's rows with
q < 0.1, unless its noun says otherwise, so that a reader can check it.
"""

from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import quote

import polars as pl
from markupsafe import Markup

from oncoscale.defaults import MAX_Q
from oncoscale.plots import words
from oncoscale.plots.parts import FOUND, STRONG_Q, Tables, counted, q_text, table

Row = dict[str, Any]


class NoFinding(str):
    """A sentence that reports that nothing was found. A topic with no others is folded away."""


def say(template: str, *values: object) -> Markup:
    """Fill a template. Values that are not already markup are escaped."""
    return Markup(template).format(*values)


def gene_link(gene: str, text: str = "") -> Markup:
    return say('<a href="#gene={}">{}</a>', quote(gene, safe=""), text or gene)


def gene_of(row: Row) -> Markup:
    return gene_link(row["gene"])


def _linked(feature: str, text: str) -> Markup:
    """Words for a feature, in which its gene is a link."""
    if (gene := words.gene_of(feature)) is None:
        return say("{}", text)
    return say("{}{}", gene_link(gene), text.removeprefix(gene))


def feature_link(feature: str) -> Markup:
    """A feature's short name, as in "KRAS residues 12–13"."""
    return _linked(feature, words.short_name(feature))


def alteration(feature: str) -> Markup:
    """A feature as a phrase, as in "KRAS mutation at residues 12–13"."""
    return _linked(feature, words.in_words(feature))


def listed(items: Iterable[str], word: str = "and", comma: str = ", ") -> Markup:
    *first, last = items
    if not first:
        return say("{}", last)
    return say("{}{}{} {}", Markup(comma).join(first), " " if comma == ", " else comma, word, last)


def joined(cell: str, word: str = "and") -> Markup:
    """The features of a table's cell, as links."""
    name = words.wording_of(members := cell.split(";"))
    return listed((_linked(member, name(member)) for member in members), word)


def marked(row: Row, text: str) -> Markup:
    """Words for a result, which show whether it is strong or marginal, and whether it is a new driver gene."""
    if (q := row.get("q")) is None or q >= MAX_Q:
        return say("{}", text)
    new = " new" * bool(row.get("new") and "role" in row)
    if q < STRONG_Q:
        return say('<span class="strong{}">{}</span>', new, text)
    return say('<span class="marginal{}" title="{}">{}</span>', new, q_text(q), text)


def best_of_each(rows: pl.DataFrame, *columns: str) -> pl.DataFrame:
    return rows.unique(columns, keep="first", maintain_order=True)


def named(rows: pl.DataFrame, most: int, describe: Callable[[Row], str], comma: str = ", ") -> Markup:
    """The first rows, `marked`. Each knows whether it is the ``first``, which spells out what its number means."""
    first = enumerate(rows.head(most).iter_rows(named=True))
    return listed((marked(row, describe(row | {"first": not n})) for n, row in first), comma=comma)


def led_by(
    rows: pl.DataFrame, most: int, describe: Callable[[Row], str], comma: str = ", ", *, of: int = 0
) -> Markup:
    """The end of a sentence that names the first rows, which may have been picked out ``of`` a larger number."""
    more = max(len(rows), of) > min(len(rows), most)
    return say(", led by {}." if more else ": {}.", named(rows, most, describe, comma))


def subject(rows: pl.DataFrame, noun: str, singular: str, plural: str) -> str:
    """As in "3 genes are"."""
    return f"{counted(len(rows), noun)} {singular if len(rows) == 1 else plural}"


def of_them(part: pl.DataFrame, whole: pl.DataFrame, singular: str, plural: str) -> str:
    """As in "3 of them are", or "It is"."""
    if len(whole) == 1:
        return f"It {singular}"
    return f"{len(part):,} of them {singular if len(part) == 1 else plural}"


def lacks_residues(tables: Tables) -> str:
    """Why no cluster could be tested, if that is for lack of protein changes."""
    residues = table(tables, "gene_mutations")["residue"]
    return (
        "The input has no protein changes, so no cluster can be found: add them with VEP, or give a --reference "
        "that has sequence."
    ) * (len(residues) > 0 and not residues.count())


def only_drivers(tables: Tables) -> str:
    """Why no pair or set could be tested, if that is for lack of drivers."""
    few = "drivers" in tables and len(tables["drivers"].filter(FOUND)) < 2
    return "By default only drivers are tested." * few
