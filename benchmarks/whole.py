"""Whole runs: the first after installing, and later ones, beside the floor and release 0.1.0."""

import tempfile
from pathlib import Path

from benchmarks.harness import DATA, ONCOSCALE, Row, best, command, floor, released

BRCA, UVM = (DATA / f"cohorts/tcga/{code}.maf.gz" for code in ("BRCA", "UVM"))


def rows():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def words(name, *inputs, out="out"):
            return *ONCOSCALE, name, *inputs, "-o", folder / out / name, "-q"

        yield Row("`--help`", best(5, *ONCOSCALE, "--help")[0], target="0.3 s")
        # Each release starts with no compiled kernel, and keeps what it compiles.
        ours, theirs = ({"NUMBA_CACHE_DIR": str(folder / cache)} for cache in ("ours", "theirs"))
        first = command(*words("run", BRCA), env=ours)
        peer = released(1, *words("run", BRCA, out="released"), env=theirs)
        yield Row("First `run`, BRCA, compiling included", *first, **peer, target="12 s")
        yield Row("`demo` after that, compiling the rest", *command(*words("demo"), env=ours))
        yield Row("`demo`", *command(*words("demo"), env=ours))
        for label, file, target in (
            ("BRCA (1,020 tumours)", BRCA, "3x the floor"),
            ("UVM (80 tumours)", UVM, ""),
        ):
            before = floor(file, times=3)
            measured = min(command(*words("run", file, out=f"{label} {n}"), env=ours) for n in range(3))
            peers = [released(1, *words("run", file, out=f"{label} {n} old"), env=theirs) for n in range(2)]
            peer = min(peers, key=lambda each: each.get("peer_seconds", 0))
            least = min(before, floor(file, times=3))  # a floor from a slow moment would flatter us
            yield Row(f"`run`, {label}", *measured, **peer, floor=least, target=target)
