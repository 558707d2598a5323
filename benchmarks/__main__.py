"""Run the benchmarks and rewrite their sections of docs/benchmarks.md: python -m benchmarks [AREA...]"""

import importlib
import os
import platform
import tempfile
import time

from benchmarks.page import chosen, rewrite

AREAS = {
    "whole": "Whole runs",
    "commands": "Every command",
    "pooled": "Every command on 24 cohorts",
    "untuned": "Unusual inputs",
    "scale": "Large cohorts",
    "threads": "Two threads",
    "reading": "Reading",
    "genes": "Genes",
    "reference": "Reference and gene characteristics",
    "hotspots": "Hotspots",
    "structure": "Clusters in 3D",
    "mutations": "Driver mutations",
    "signatures": "Signatures",
    "pathways": "Pathways",
    "rules": "Pairs and rules",
    "associations": "Expression and drugs",
    "survival": "Survival",
    "comparisons": "Comparisons",
    "report": "Report",
}
COLUMNS = ["Job", "Time", "Peak memory", "Floor", "Over the floor", "...", "Compared with", "Ratio", "Target"]


def seconds(value):
    return (
        f"{value * 1000:.3g} ms" if value < 0.1 else f"{value:,.0f} s" if value >= 100 else f"{value:.3g} s"
    )


def times(ratio):
    return f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.2f}x"


def cells(row):
    """A row's cells by their headings."""
    found = {"Job": row.job, "Time": seconds(row.seconds)}
    if row.megabytes is not None:
        found["Peak memory"] = f"{row.megabytes:,.0f} MB"
    if row.floor is not None:
        found |= {"Floor": seconds(row.floor), "Over the floor": times(row.seconds / row.floor)}
    if row.peer_seconds is not None:
        when = "recorded" if row.recorded else "same run"
        found["Compared with"] = f"{row.peer}: {seconds(row.peer_seconds)} ({when})"
        found["Ratio"] = times(row.peer_seconds / row.seconds)
    return found | {name: seconds(value) for name, value in row.more.items()} | {"Target": row.target}


def table(rows):
    """The lines of a table, with the columns that some row fills."""
    used = dict.fromkeys(name for row in rows for name, cell in row.items() if cell)
    names = sorted(used, key=lambda name: COLUMNS.index(name if name in COLUMNS else "..."))
    lines = [names, ["---"] * len(names), *([row.get(name, "") for name in names] for row in rows)]
    return [f"| {' | '.join(line)} |" for line in lines]


def main():
    for area in chosen(AREAS):
        rows, start = [], time.perf_counter()
        for row in importlib.import_module(f"benchmarks.{area}").rows():
            rows.append(cells(row))
            print(" | ".join(rows[-1].values()), flush=True)
        lines = table(rows)
        print(f"{area} took {time.perf_counter() - start:.0f} s", flush=True)
        system = f"{platform.system()} {platform.machine()}"
        machine = f"{os.cpu_count()} cores, {system}, Python {platform.python_version()}"
        rewrite("benchmarks.md", AREAS[area], "\n".join([*lines, "", f"Measured on {machine}."]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["ONCOSCALE_CACHE"] = cache
        main()
