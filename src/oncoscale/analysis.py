"""The list of analyses, and what one gives. No numerical library is loaded here.

An analysis is a folder and a line in `ANALYSES`. Its ``__init__.py`` has its public function, from which its
command is made. Its other parts are found by their names, and each is optional:

- ``tables.py`` declares its `Table`s;
- ``plots.py`` has its ``FIGURES``, the main one first;
- ``text.py`` has the ``TOPICS`` that state its findings, and ``of_gene`` for a gene's view;
- ``section.html`` has its parts of the report.
"""

import importlib
import importlib.util
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from oncoscale.named_tables import NamedTables

if TYPE_CHECKING:
    import polars as pl


class Analysis(NamedTuple):
    """A folder of the package, with the names of its public function and of its command.

    Attributes
    ----------
    in_run
        Whether `run` calls the function. It need not where another analysis depends on this one's step.
    takes_matrix, takes_catalogue
        Whether a ready matrix, or a catalogue of the 96 classes, can stand in for the cohort.
    """

    folder: str
    name: str = ""
    command: str = ""
    in_run: bool = True
    takes_matrix: bool = False
    takes_catalogue: bool = False

    @property
    def function(self) -> Callable[..., Any]:
        return getattr(importlib.import_module(f"oncoscale.{self.folder}"), self.name)

    @property
    def path(self) -> Path:
        return Path(importlib.import_module(f"oncoscale.{self.folder}").__path__[0])

    def part(self, module: str) -> Mapping[str, Any]:
        """What one of its modules defines; nothing, if it has no such module."""
        name = f"oncoscale.{self.folder}.{module}"
        return vars(importlib.import_module(name)) if importlib.util.find_spec(name) else {}


#: In the order in which they run and are reported.
ANALYSES = [
    Analysis("drivers", "find_drivers", "genes"),
    Analysis("characteristics", command="genes", in_run=False),
    Analysis("hotspots", "find_hotspots", "hotspots", in_run=False),
    Analysis("structure", "find_structure_clusters", "structure", in_run=False),
    Analysis("domains", "find_domains", "domains"),
    Analysis("mutations", "find_driver_mutations", "mutations"),
    Analysis("signatures", "find_signatures", "signatures", takes_catalogue=True),
    Analysis("pathways", "find_pathways", "pathways", takes_matrix=True),
    Analysis("rules", "find_rules", "rules", takes_matrix=True),
    Analysis("associations", "associate", "associate"),
    Analysis("survival", "find_survival", "survival"),
    Analysis("comparisons", "compare_cohort", "compare"),
]
#: The description of the cohort, which comes with the results of every analysis.
OVERVIEW = Analysis("overview")


class Result(NamedTables):
    """What a step gives: its tables, each under its declared name, and what is said of them.

    Attributes
    ----------
    notes
        Sentences that a reader of the tables should see: what was left out, skipped or cut short.
    facts
        Fitted values and the settings really used, as JSON values.
    files
        Text files for other programs (graphs, viewer scripts), by their path in the result folder.
    inputs
        The files that it read from a folder, for the record.
    """

    def __init__(
        self,
        *,
        notes: tuple[str, ...] = (),
        facts: Mapping[str, Any] | None = None,
        files: Mapping[str, str] | None = None,
        inputs: tuple[Path, ...] = (),
        **tables: "pl.DataFrame",
    ) -> None:
        self.tables, self.notes, self.inputs = tables, notes, inputs
        self.facts, self.files = facts or {}, files or {}

    def replace(self, **changes: Any) -> "Result":
        """A copy with other notes, facts or files, or with other or further tables."""
        said = {"notes": self.notes, "facts": self.facts, "files": self.files, "inputs": self.inputs}
        return Result(**{**self.tables, **said, **changes})


@dataclass(frozen=True, eq=False, repr=False)
class RunData(NamedTables):
    """All that figures and the report may read. Each table is also an attribute, as in ``results.drivers``.

    Attributes
    ----------
    tables
        The tables by name. A step that did not run has none.
    record
        The contents of ``run.json``: inputs, options, counts, and each step's notes, facts and seconds.
    files
        Text files for other programs, by their path in the result folder.
    """

    tables: Mapping[str, "pl.DataFrame"]
    record: Mapping[str, Any]
    files: Mapping[str, str] = field(default_factory=dict)
