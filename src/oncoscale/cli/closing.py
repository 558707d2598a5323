"""The few lines that end a command: what was found, and where it is."""

import shlex
import shutil
import sys
import textwrap
from pathlib import Path

from oncoscale.plots.parts import counted
from oncoscale.report.context import UNCALIBRATED, notes, uncalibrated
from oncoscale.report.findings import findings
from oncoscale.results import REPORT, Results

_INDENT = 14
#: Where there is a report, it has the notes of the other steps.
_ON_THE_COHORT = ["background", "atlas", "mutations", "features"]


def closing(results: Results, folder: Path, *, report: bool) -> str:
    record = results.record
    lines = []
    if record["samples"] is not None:
        dropped = sum(record["dropped"].values())
        kept = f"{counted(record['samples'], 'tumour')}, {counted(record['mutations'], 'mutation')}"
        lines.append(("Read", f"{kept}; {counted(dropped, 'row')} dropped."))
    lines += [("Note", note) for note in notes(results, "read")]
    lines += [("Warning", warning) for warning in record.get("warnings", ())]
    if uncalibrated(results):
        lines.append(("Warning", UNCALIBRATED))
    lines += [(finding.topic, finding.text.striptags()) for finding in findings(results)]
    steps = _ON_THE_COHORT if report else [step for step in record["notes"] if step != "read"]
    lines += [("Note", note) for note in dict.fromkeys(n for step in steps for n in notes(results, step))]
    lines += [("Skipped", reason) for reason in record["skipped"].values()]
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 10**6
    wrapped = [
        textwrap.fill(
            _printable(text),
            max(width, 40),
            initial_indent=f"{topic} ".ljust(_INDENT),
            subsequent_indent=" " * _INDENT,
            break_on_hyphens=False,
        )
        for topic, text in lines
    ]
    places = (
        {"Report": folder / REPORT}
        if report
        else {"To draw": f"oncoscale report {shlex.quote(str(folder))}", "Tables": folder}
    )
    return "\n".join([*wrapped, *(f"{name:<{_INDENT}}{place}" for name, place in places.items())])


def _printable(text: str) -> str:
    """A name from a user's file must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
