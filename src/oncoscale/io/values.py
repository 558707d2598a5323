"""Cells as people write them: missing values, lists and numbers."""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal

import polars as pl

from oncoscale.cohort.codes import recode

_MISSING = re.compile(
    r"(?i)|\.|\?|'?-+|n/?a|n\.a\.?|<na>|nan|null|#[a-z/0]+[!?]?|\[[a-z ]+\]|_*unknown_*|missing"
    r"|not[ _](available|applicable|reported|evaluated|specified)"
)
_GROUPED = re.compile(r"\d{1,3}(?:[,.' \u00a0\u202f\u2019]\d{3})+")
_DECIMAL = re.compile(r"[-+]?(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:[eE][-+]?\d{1,2})?")


def present(text: str) -> str | None:
    """The text, unless it is one of the ways to say "no value"."""
    return None if _MISSING.fullmatch(text) else text


def identifier(text: str) -> str | None:
    """A patient's ID, unless it stands for "no patient", which would make strangers one."""
    return None if re.fullmatch(r"(?i)none|n[/.]d\.?|tbd|unk|-\d+|9{5,}", text) else present(text)


def names_in(text: str) -> list[str]:
    """The names of a list, however they are set apart."""
    return re.findall(r'[^\s,;"]+', text)


def sequenced_samples(preamble: str) -> list[str]:
    """The names on a table's ``#sequenced_samples:`` line."""
    line = re.search(r'(?im)^"?#+ *seq(?:uenced)?_samples *:(.*)', preamble)
    return names_in(line[1]) if line else []


def numbers(cells: pl.Series) -> pl.Series:
    """Text as Float64, with decimal commas and percent signs understood. Anything else is null."""
    return _cast(cells, pl.Float64(), number).fill_nan(None)


def integers(cells: pl.Series) -> pl.Series:
    """Text as Int64, with thousands separators understood. A number that a spreadsheet rounded is null."""
    return _cast(cells, pl.Int64(), whole)


def _cast(cells: pl.Series, kind: pl.DataType, parse: Callable[[str], float | None]) -> pl.Series:
    values = cells.cast(kind, strict=False)
    if values.null_count() == cells.null_count():
        return values
    failed = values.is_null() & cells.is_not_null()
    if cells.dtype == pl.String and not (failed := failed & (cells != ".")).any():  # the usual missing value
        return values
    return values.scatter(failed.arg_true(), recode(cells.filter(failed), parse, kind))


def number(text: str) -> float | None:
    """One cell as `numbers` reads it."""
    text = unicodedata.normalize("NFKC", text)
    plain = text.removesuffix("%").strip().replace("\u2212", "-")
    if "," in plain and "." in plain and re.fullmatch(r"[-+]?[1-9]\d{0,2}(?:[,.]\d{3})+[,.]\d+", plain):
        plain = plain.replace(min(",.", key=plain.rindex), "")
    plain = plain.replace(",", ".")
    return float(plain) / (100 if text.endswith("%") else 1) if _DECIMAL.fullmatch(plain) else None


def whole(text: str) -> int | None:
    """One cell as `integers` reads it."""
    plain = re.sub(r"\D", "", text) if _GROUPED.fullmatch(text) else text.replace(",", ".")
    if not _DECIMAL.fullmatch(plain):
        return None
    value = Decimal(plain)
    # R writes 100000000 as 1e+08, exactly; Excel writes 25398284 as 2.54E+07.
    rounded = "E" in plain and int(value.as_tuple().exponent) > 0
    return int(value) if value == int(value) and abs(value) < 2**53 and not rounded else None
