"""Putting the page together."""

import re
from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any

from markupsafe import Markup, escape

from oncoscale.analysis import ANALYSES, OVERVIEW, RunData
from oncoscale.cohort.ledger import some
from oncoscale.defaults import MAX_Q
from oncoscale.plots.parts import STRONG_Q, counted
from oncoscale.plots.words import capital, listed
from oncoscale.report import bundle
from oncoscale.report.contents import Contents
from oncoscale.report.context import UNCALIBRATED, notes, uncalibrated
from oncoscale.report.findings import findings, too_few
from oncoscale.report.genes import found_genes
from oncoscale.report.listing import Listing
from oncoscale.report.outline import outline
from oncoscale.report.wording import gene_link, marked

#: Options that change no result, or that the page gives elsewhere.
_UNLISTED = ("inputs", "path", "samples", "out", "threads", "scheduler", "quiet", "atlas")
#: Options whose text may hold a slash that names no folder.
_NO_PATHS = ("by", "column", "columns", "gene", "where", "within", "pools", "test_set")


def render_report(results: RunData) -> str:
    """The report of some results, as the text of one HTML file that needs no network."""
    tables, record, said = results.tables, results.record, findings(results)
    analyses = {item.folder: item for item in (*ANALYSES, OVERVIEW)}
    contents, environment = Contents(tables, said), bundle.templates()
    environment.filters |= {"code": _code, "gene": gene_link, "counted": counted, "comma": "{:,}".format}
    environment.filters |= {"listed": listed, "capital": capital, "last_part": _last_part}
    environment.filters["notes"] = lambda step: notes(results, step)
    environment.globals |= {
        "title": _title(results),
        "tables": tables,
        "record": record,
        "contents": contents,
        "findings": said,
        "few": too_few(tables),
        "uncalibrated": uncalibrated(results),
        "warning": UNCALIBRATED,
        "options": _options(record),
        "listing": Listing,
        "marked": marked,
        "declared_in": lambda folder, module="tables": analyses[folder].part(module),
        "has": lambda name: len(tables.get(name, ())) > 0,
        "found_genes": lambda *names: found_genes(tables, *names),
        "has_q": any("q" in rows and len(rows) for rows in tables.values()),
        "max_q": MAX_Q,
        "strong_q": STRONG_Q,
    }
    ranks: dict[str, int] = {}
    parts = {}
    for name, item in analyses.items():
        if (item.path / "section.html").is_file():
            parts[name] = environment.get_template(f"{name}/section.html").module
            contents.listings |= getattr(parts[name], "listings", {})
            ranks |= getattr(parts[name], "headlines", {})
    contents.outline = outline(said, record["command"], ranks, few=too_few(tables))
    return environment.get_template("page.html").render(
        parts=parts,
        plan=contents.outline,
        styles=bundle.styles(),
        modules=bundle.import_map(),
        vega=Markup(bundle.vega_script()),
    )


def _code(text: str) -> Markup:
    """Text with its `code` and --options set as code."""
    return Markup(re.sub(r"`([^`]+)`|(?<!\S)(--[a-z][a-z-]*)", r"<code>\1\2</code>", str(escape(text))))


def _last_part(path: str) -> str:
    """A file's name, whichever system wrote its path. Bytes that were no text become question marks."""
    return PureWindowsPath(path.encode(errors="replace").decode()).name


def _title(results: RunData) -> str:
    """The cohort's name, from its files. Their folders stay out of a page that is passed around."""
    if results.record["command"] == "demo":
        return "A simulated cohort"
    given = [file for file in results.record["options"].get("inputs") or () if not file.startswith("<")]
    files = given or [item["file"] for item in results.record["inputs"][:1]]
    names = [re.sub(r"(\.[a-z][a-z0-9]{1,3}){1,2}$", "", _last_part(file)) for file in files]
    if len(names) > 3:
        return f"{', '.join(names[:2])} and {len(names) - 2:,} more"
    return ", ".join(names) or "Cohort"


def _options(record: Mapping[str, Any]) -> list[str]:
    """The options that were set, in words. Of a path, only the last part is given."""
    said = []
    for name, value in {**record["options"], "seed": record["seed"]}.items():
        if name not in _UNLISTED and value is not False and value not in (None, [], {}):
            values = [str(item) for item in (value if isinstance(value, list | dict) else [value])]
            text = some(values if name in _NO_PATHS else map(_last_part, values), 20)
            said.append(name.replace("_", " ") + ("" if value is True else f" = {text}"))
    return said
