"""`oncoscale summary`."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from oncoscale.cli.adapter import READING, Job, command


@command(*READING, "batch", "threads", "quiet")
def summary(
    job: Job, as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False
) -> None:
    """Say what was read, kept, dropped and set aside as not somatic, and why.

    Example: oncoscale summary cohort.maf.gz --clinical patients.tsv
    """
    from oncoscale.calls import judge_calls
    from oncoscale.cohort.summary import summarise

    facts = summarise(judge_calls(job.cohort(), batch=job.given.get("batch"), consume=True))
    print(json.dumps(facts, indent=2) if as_json else "\n".join(_lines(facts)))


def _lines(facts: dict[str, Any]) -> Iterator[str]:
    burden = facts["mutations_per_sample"]
    tumours = {
        "samples read": facts["samples_read"],
        "without a mutation": facts["samples_without_mutation"],
        "with copy number": facts["copy_number"]["samples"],
        "assayed for fusions": facts["fusions"]["samples"],
        **{f"stage {stage}": count for stage, count in facts["stages"].items()},
        **{f"on {name} ({n['genes']:,} genes)": n["samples"] for name, n in facts["panels"].items()},
    }
    sections = {
        "Tumours": (facts["samples"], dict(list(tumours.items())[:20])),
        "Rows read": (facts["rows"], {}),
        "Dropped": (facts["rows"] - facts["mutations"], facts["dropped"]),
        "Mutations kept": (facts["mutations"], facts["effects"]),
    }
    for title, (total, parts) in sections.items():
        yield f"{title:<44}{total:>12,}"
        yield from (f"  {name:<42}{count:>12,}" for name, count in parts.items() if count)
    yield (
        f"\n{facts['genes']:,} genes; a median of {burden['median']:g} mutations in a tumour, and at most "
        f"{burden['most']:,}; build {' and '.join(facts['builds']) or 'not stated'}."
    )
    if facts["most_mutated"]:
        yield "\nMost often mutated (not a test: long genes lead by chance)"
    for row in facts["most_mutated"]:
        yield f"  {row['gene']:<16}{row['samples']:>8,} of {row['assayed']:<8,}{row['frequency']:>6.1%}"
    for title in ("notes", "warnings"):
        if facts[title]:
            yield f"\n{title.title()}"
        yield from (f"  {line}" for line in facts[title])
