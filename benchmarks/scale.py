"""Whole runs on simulated cohorts far larger than any real one here."""

import json
import tempfile
from pathlib import Path

from benchmarks.harness import FULL, ONCOSCALE, Row, command, floor, released

COHORTS = [
    ("typical", 10_000, "exomes", ""),
    ("typical", 100_000, "exomes", "60 s, 5 GB; linear time"),
    ("panels", 250_000, "panels", ""),
]


def rows():
    for scenario, tumours, kind, target in COHORTS:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            command(*ONCOSCALE, "simulate", "--scenario", scenario, "--tumours", tumours, "-o", folder, "-q")
            panels = [word for file in folder.glob("panels/*") for word in ("--panel", file)]
            inputs = [folder / "mutations.maf", "--clinical", folder / "clinical.tsv", *panels]
            if tumours == COHORTS[0][1]:  # compiles the kernels
                command(*ONCOSCALE, "demo", "-o", folder / "demo", "-q")
            measured = command(*ONCOSCALE, "run", *inputs, "-o", folder / "out", "-q")
            record = json.loads((folder / "out/run.json").read_text())
            steps = ", ".join(f"{step} {took:.0f} s" for step, took in record["seconds"].items() if took >= 1)
            job = f"`run`, {tumours:,} {kind}, {record['mutations'] / 1e6:.1f} million rows ({steps})"
            times = 1 + (tumours == COHORTS[0][1])  # the first compiles
            peer = released(times, *ONCOSCALE, "run", *inputs, "-o", folder / "old", "-q") if FULL else {}
            yield Row(job, *measured, **peer, floor=floor(inputs[0]), target=target)
