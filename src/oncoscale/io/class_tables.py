"""Tables with a row or a column for each of the 96 classes: catalogues of samples, and profiles of signatures."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from oncoscale.arrays import Floats
from oncoscale.cohort.ledger import some
from oncoscale.cohort.processes import ClassTable
from oncoscale.errors import InputError
from oncoscale.io.header import cells_of, column_key, find_column
from oncoscale.io.text import LINE, Source, label_of, open_table, read_table
from oncoscale.io.values import number, numbers, present
from oncoscale.signatures.classes import CLASSES, PLACES

#: The fit's memory grows with the square of this. COSMIC has half as many.
MAX_SIGNATURES = 200
#: Ways to write a class. Its left, reference, right and new bases are l, r, t and a.
_SPELLINGS = [
    re.compile(re.sub("[lrta]", lambda base: f"(?P<{base[0]}>[ACGT])", spelling).replace("=", "(?P=r)"))
    for spelling in (
        r"l[\[(._]r[>/._]a[\])._]t",  # A[C>A]A, and R's A.C.A.A
        r"r>?a[ _:,]l(?:=|\.)t",  # C>A ACA, CA A.A
        r"l(?:r)t[ _:,]=>a",  # ACA C>A
        r"lrt[>_ ][ACGT]a[ACGT]",  # ACA>AAA
        r"lrt[>_ ]?a",  # ACA>A
    )
]
#: The class is named in this many first or last columns at most, as in COSMIC's second version.
_NAMING = 3
_TYPE_COLUMNS = ("cancer_type", "cancer_types", "tumour_type", "tumor_type", "type", "project", "cohort")
_SUMS = frozenset(("total", "totals", "sum", "grandtotal"))


def _place(*cells: str | None) -> int | None:
    """The class that some cells name, alone or as a pair."""
    texts = [(cell or "").strip().upper() for cell in cells]
    for text in (*texts, " ".join(texts[:2]), " ".join(texts[1:3])):
        for match in filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)):
            return PLACES.get("".join(match.group(*"lrta")))
    return None


def is_class_table(source: Source) -> bool:
    """Whether the header, or the first lines, name classes and no class twice."""
    try:
        table = open_table(source)
    except InputError:
        return False
    lines = [line for line in table.head.split("\n", len(CLASSES))[:-1] if line.strip()]
    separator = table.header.separator
    first = {_place(*cells_of(line[:100], separator)[:_NAMING]) for line in lines} - {None}
    # A short table of mutations may end in their contexts.
    last = {
        _place(*(cell.strip('"') for cell in line.rsplit(separator, _NAMING)[-_NAMING:])) for line in lines
    }
    return _lies_across(table.names) or len(first) > max(len(lines) - 3, 10) or len(last) > len(CLASSES) - 3


def _lies_across(names: Sequence[str]) -> bool:
    return sum(_place(name) is not None for name in names[: 2 * len(CLASSES)]) >= len(CLASSES) // 2


def read_counts(source: Source) -> ClassTable:
    """A catalogue. A sample named ``Type::Name``, as PCAWG's are, is of that type unless a column gives one."""
    table = _read(source, "sample")
    totals = table.values.sum(axis=1)
    if (table.values % 1).any() and (
        np.isclose(totals, 1, rtol=0.02) | np.isclose(totals, 100) | (totals == 0)
    ).all():
        raise InputError("holds fractions, but a catalogue needs counts of mutations", table.label)
    prefixes = (name.partition("::")[0] if "::" in name else None for name in table.names)
    return table._replace(
        types=[given or prefix for given, prefix in zip(table.types, prefixes, strict=True)]
    )


def read_profiles(source: Source) -> ClassTable:
    """Signatures, each scaled to sum to 1."""
    table = _read(source, "signature")
    totals = table.values.sum(axis=1, keepdims=True)
    if not totals.all():
        raise InputError(f"the signature {some([table.names[totals.argmin()]])} has only zeros", table.label)
    if len(totals) > MAX_SIGNATURES:
        raise InputError(
            f"has {len(totals):,} signatures, and at most {MAX_SIGNATURES} can be fitted", table.label
        )
    return table._replace(values=table.values / totals)


def _read(source: Source, noun: str) -> ClassTable:
    label, table = label_of(source), read_table(source, numbered=True)
    lines, table = table[LINE].to_list(), table.drop(LINE)
    names, places, cells, types, cell_lines = (_across if _lies_across(table.columns) else _down)(
        table, lines
    )
    counts = Counter(places)
    if not places:
        raise InputError("is no table of the 96 classes: no row or column is named as A[C>A]A is", label)
    if wrong := [f"{name} {counts[at]} times" for at, name in enumerate(CLASSES) if counts[at] != 1]:
        raise InputError(f"must have each of the 96 classes once, but has {some(wrong, 3)}", label)
    if not names:
        raise InputError(f"has no {noun}", label)
    if None in names:
        raise InputError(f"a {noun} has no name", label, int(cell_lines[0, names.index(None)]))
    values = (
        _numbers(cells, label, cell_lines.ravel()).reshape(len(CLASSES), len(names))[np.argsort(places)].T
    )
    named = [(str(name), row) for row, name in enumerate(names) if column_key(str(name)) not in _SUMS]
    if twice := [name for name, times in Counter(name for name, _ in named).items() if times > 1]:
        raise InputError(f"names a {noun} more than once: {some(twice)}", label)
    rows = [row for _, row in named]
    return ClassTable([name for name, _ in named], values[rows], [types[row] for row in rows], label)


#: Names; each class's place; the cells, class by class; the cancer types; and classes x names, each cell's line.
_Parts = tuple[list[str | None], list[int], pl.Series, list[str | None], np.ndarray]


def _across(table: pl.DataFrame, lines: list[int]) -> _Parts:
    """A column for each class. The names are in the first other column that is not the cancer type's."""
    places = {name: place for name in table.columns if (place := _place(name)) is not None}
    others = [name for name in table.columns if name not in places]
    kind = find_column(others, *_TYPE_COLUMNS) if len(others) > 1 else None
    others = [name for name in others if name != kind]
    key = find_column(others, "sample", "sample_id", "sample_names", "tumor_sample_barcode") or min(
        others, key=lambda name: name.startswith("column_"), default=None
    )
    blank: list[str | None] = [None] * len(table)
    names = table[key].to_list() if key else blank
    types = [cell and present(cell) for cell in table[kind]] if kind else blank
    cells = pl.concat(table[list(places)].get_columns())
    return names, list(places.values()), cells, types, np.tile(lines, (len(places), 1))


def _down(table: pl.DataFrame, lines: list[int]) -> _Parts:
    """A row for each class, which the first or the last columns name. Columns of words are no samples."""
    start = table.head(100 * len(CLASSES))
    found = max(
        ([_place(*cells) for cells in naming.rows()] for naming in (start[:, :_NAMING], start[:, -_NAMING:])),
        key=lambda places: len({*places}),
    )
    rows = [row for row, place in enumerate(found) if place is not None]
    first = table.row(rows[0])[:_NAMING] if rows else ()
    # Any numbers before the classes, as R's row names are, only count the rows.
    naming = [at for at, cell in enumerate(first) if re.fullmatch(r"(?i)[ACGT][\W_ACGT]+", cell or "")]
    leading = naming and naming[-1] < table.width - 1 and _place(*first) is not None
    values = table[rows, naming[-1] + 1 if leading else 0 :] if rows else pl.DataFrame()
    values = values.drop(column.name for column in values if _holds_words(column))
    names: list[str | None] = list(values.columns)
    cells = values.to_numpy().ravel().tolist() if names else []
    places = [place for place in found if place is not None]
    cell_lines = np.repeat(np.array(lines)[rows], len(names)).reshape(len(rows), len(names))
    return names, places, pl.Series(cells, dtype=pl.String), [None] * len(names), cell_lines


def _holds_words(column: pl.Series) -> bool:
    if column[0] is not None and column[0][:1].isdigit():  # spares nearly every column the search
        return False
    cells = [cell for cell in column if cell and present(cell)]
    return bool(cells) and all(number(cell) is None for cell in cells)


def _numbers(cells: pl.Series, label: str, lines: np.ndarray) -> Floats:
    # A count of 1,234 is no decimal, though a profile's 0,123 is.
    grouped = cells.str.contains(r"^[1-9]\d{0,2}(,\d{3})+$")
    plain = (
        cells.zip_with(~grouped.fill_null(False), cells.str.replace_all(",", "")) if grouped.any() else cells
    )
    values = numbers(plain).to_numpy()
    if not (good := (values >= 0) & (values < 1e9)).all():
        at = int(good.argmin())
        what = "an empty cell" if cells[at] is None else repr(some([cells[at]]))
        raise InputError(f"has {what} where a number from 0 to a billion should be", label, int(lines[at]))
    return values
