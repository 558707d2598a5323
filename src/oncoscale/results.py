"""The tables of a run with its record, and the folder that stores them."""

import json
import operator
from functools import partial
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
import polars.selectors as cs

from oncoscale.analysis import RunData
from oncoscale.errors import InputError, OncoscaleError
from oncoscale.folders import settled, staged
from oncoscale.named_tables import TableName
from oncoscale.parallel import local_map
from oncoscale.tables import declared_tables

if TYPE_CHECKING:
    import pandas

    from oncoscale.plots.figure import Figure

FORMAT_VERSION = 2
RECORD = "run.json"
REPORT = "report.html"

#: Format 1 had no atlas, so its p and q stand for these. Any other column that it lacks is empty.
_FROM_FORMAT_1 = {"p_alone": "p", "q_alone": "q"}

#: Text that a spreadsheet would run as a formula. It is saved behind an apostrophe, which `load` removes.
_FORMULA = r"('*(?:[=@\t\r]|[+\-][\s\S]))"


class Results(RunData):
    """Everything that a run found: its ``tables``, each also an attribute, its ``record`` and further ``files``."""

    def _repr_html_(self) -> str:
        return "".join(
            f"<details{'' if number else ' open'}><summary><b>{name}</b>: {len(table):,} rows</summary>"
            f"{table.head(10)._repr_html_()}</details>"
            for number, (name, table) in enumerate(self.tables.items())
        )

    def to_pandas(self, name: TableName | None = None) -> "pandas.DataFrame":
        """A table, by default the first, as a pandas frame. Needs the ``pandas`` extra."""
        table = getattr(self, name) if name else next(iter(self.tables.values()))
        if not (find_spec("pandas") and find_spec("pyarrow")):
            raise OncoscaleError(
                "to_pandas needs pandas and pyarrow: install oncoscale with its [pandas] extra"
            )
        return table.to_pandas()

    def plot(self, name: str | None = None, **options: Any) -> "Figure":
        """A figure, by default the main one. It shows in a notebook, and saves as SVG, PNG or PDF."""
        from oncoscale.plots.catalogue import plot

        return plot(self, name, **options)

    def save(self, folder: str | PathLike[str], *, report: bool = True) -> Path:
        """Write the result folder, whole or not at all, in place of any earlier results of the same command.

        The results of another command move to a subfolder. Files that oncoscale did not write are left alone.
        """
        texts = dict(self.files)
        texts[RECORD] = json.dumps(
            {
                **self.record,
                "format_version": FORMAT_VERSION,
                "tables": list(self.tables),
                "files": list(self.files),
            },
            indent=1,
        )
        folder = Path(folder)
        aside = None if _written_by(folder, self.record["command"]) else "earlier"
        with staged(folder, keep_earlier_as=aside) as stage:
            # Tables are written without Python, and so beside the page.
            jobs = [partial(_write_report, self, stage / REPORT)] if report else []
            jobs += [
                partial(_write_table, table, stage / f"{name}.tsv") for name, table in self.tables.items()
            ]
            local_map(operator.call, jobs)
            for name, text in texts.items():
                (stage / name).parent.mkdir(parents=True, exist_ok=True)
                (stage / name).write_text(text, encoding="utf-8")
        return folder


def _write_report(results: Results, file: Path) -> None:
    from oncoscale.report.page import render_report

    file.write_text(render_report(results), encoding="utf-8")


def _write_table(table: pl.DataFrame, file: Path) -> None:
    table.with_columns(cs.string().str.replace(f"^{_FORMULA}", "'$1")).write_csv(file, separator="\t")


def load(folder: str | PathLike[str]) -> Results:
    """Reopen a saved result folder. It needs its tables; a script or graph that was deleted is left out."""
    place = settled(Path(folder))
    record = _record(place)
    if record["format_version"] not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"these results have format version {record['format_version']}, and this oncoscale reads up to "
            f"{FORMAT_VERSION}: upgrade oncoscale",
            folder,
        )
    try:
        tables = {name: _table(place, name, record["format_version"]) for name in record.pop("tables")}
        sides = {name: (place / name).resolve() for name in record.pop("files")}
        kept = {
            name: file
            for name, file in sides.items()
            if file.is_relative_to(place.resolve()) and file.is_file()
        }
        return Results(
            tables, record, {name: file.read_text(encoding="utf-8") for name, file in kept.items()}
        )
    except (OSError, KeyError, TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(f"the result folder is damaged: {str(error).splitlines()[0]}", folder) from None


def _record(folder: Path) -> dict[str, Any]:
    try:
        record = json.loads((folder / RECORD).read_text(encoding="utf-8"))
        return {"format_version": record["format_version"], **record}
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"not a result folder: it has no readable {RECORD}", folder) from None


def _written_by(folder: Path, command: str) -> bool:
    try:
        return _record(settled(folder)).get("command") == command
    except InputError:
        return False


def _table(folder: Path, name: str, version: int) -> pl.DataFrame:
    declared = declared_tables()[name]
    table = pl.read_csv(folder / f"{name}.tsv", separator="\t", schema_overrides=declared.schema, glob=False)
    if version == 1:
        absent = [column for column in declared.columns if column not in table]
        table = table.with_columns(**{column: _FROM_FORMAT_1.get(column) for column in absent})
    return declared(table.with_columns(cs.string().str.replace(f"^'{_FORMULA}", "$1")))
