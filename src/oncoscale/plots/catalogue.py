"""Every figure by name, and the one that results show by default."""

import inspect
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from oncoscale.analysis import ANALYSES, OVERVIEW, RunData
from oncoscale.errors import OncoscaleError
from oncoscale.gene_names import GeneNames
from oncoscale.plots.figure import Figure
from oncoscale.plots.parts import MissingTable, NothingToDraw, Spec, Tables, table

_LISTS = ("gene", "genes", "tracks")


@cache
def figures(command: str = "") -> dict[str, Callable[..., Spec]]:
    """Every figure by its name. Those of the command's own analysis come first, then the cohort's."""
    analyses = sorted((OVERVIEW, *ANALYSES), key=lambda analysis: analysis.command != command)
    return {
        draw.__name__: draw for analysis in analyses for draw in analysis.part("plots").get("FIGURES", ())
    }


def plot(results: RunData, name: str | None = None, **options: Any) -> Figure:
    """Draw a figure from result tables: the named one, or else the main one that has something to show.

    Examples are ``plot(results, "lollipop", gene="TP53")`` and
    ``plot(results, "oncoplot", genes=["KRAS", "EGFR"], tracks=["stage"])``.
    """
    return next(figure_files(results, name, **options))[1]


def figure_files(results: RunData, name: str | None = None, **options: Any) -> Iterator[tuple[str, Figure]]:
    """Each figure that takes the options and has something to show, with a safe name for its file.

    ``gene`` and ``genes`` stand for one another; a figure of one gene is drawn for each. There is at least
    one figure, or else an error.
    """
    tables, known = results.tables, figures(results.record.get("command", ""))
    if name is not None and name not in known:
        raise OncoscaleError(f"no figure is named {name!r}; the figures are: {', '.join(known)}")
    if options.get("top", 1) < 1:
        raise OncoscaleError("top must be at least 1")
    calls = [call for figure in ([name] if name else known) for call in _calls(tables, figure, options)]
    if not calls:
        takes = (
            f"{name} takes: {', '.join(options_of(name)) or 'none'}" if name else "no figure takes them all"
        )
        raise OncoscaleError(f"wrong options ({', '.join(options)}); {takes}")
    if "gene" in options:
        calls.sort(key=lambda call: "gene" not in call[1])
    reasons, stems = [], Counter[str]()
    for figure, given in calls:
        try:
            spec = known[figure](tables, **given)
        except NothingToDraw as reason:
            if name is not None:
                raise
            reasons.append(reason)
            continue
        words = [figure, *(str(given[key]) for key in ("gene", "group", "module") if key in given)]
        stem = re.sub(r"[^\w-]+", "_", "_".join(words), flags=re.ASCII)[:80]
        stems[stem] += 1
        yield (stem if stems[stem] == 1 else f"{stem}.{stems[stem]}"), Figure(spec)
    if not stems:
        raise min(reasons, key=lambda reason: isinstance(reason, MissingTable))


def options_of(figure: str) -> list[str]:
    return list(inspect.signature(figures()[figure]).parameters)[1:]


def _calls(tables: Tables, figure: str, options: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """The calls of a figure with these options; none if it does not take them."""
    given = {
        "genes" if key == "gene" else key: [value] if key in _LISTS and isinstance(value, str) else value
        for key, value in options.items()
    }
    if "genes" in given:
        aliases = {
            alias.upper(): gene for alias, gene in table(tables, "gene_aliases")["alias", "gene"].rows()
        }
        given["genes"] = GeneNames(table(tables, "proteins")["gene"], aliases).spelt(given["genes"])
    each = [given]
    if "genes" in given and "gene" in options_of(figure):
        genes = given.pop("genes")
        each = [given | {"gene": gene} for gene in genes]
    return [(figure, call) for call in each if set(call) <= set(options_of(figure))]
