"""What every benchmark shares. A benchmark is a module here whose ``rows()`` yields `Row`s."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
ONCOSCALE = [sys.executable, "-m", "oncoscale"]
#: A Python that has pymaftools, whose pins differ from ours.
PEER_PYTHON = os.environ.get("ONCOSCALE_PEER_PYTHON", sys.executable)
#: The ``src`` folder of release 0.1.0, to time it in the same run.
RELEASED = os.environ.get("ONCOSCALE_RELEASED")
FULL = os.environ.get("ONCOSCALE_BENCH_FULL") == "1"


@dataclass(frozen=True)
class Row:
    job: str
    seconds: float
    megabytes: float | None = None
    peer: str = ""
    peer_seconds: float | None = None
    recorded: bool = False  # the peer's time is a recorded figure, not from this run
    target: str = ""
    floor: float | None = None
    more: dict[str, float] = field(default_factory=dict)  # further times, by the headings of their columns


def warm(function, repeats=3):
    """The best of some timed calls, after one that is not timed."""
    function()
    return min(once(function) for _ in range(repeats))


def once(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


#: A child's peak memory starts at its parent's, so a small process starts the one that is measured.
LAUNCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def command(*words, env=None):
    """Seconds and peak megabytes of a process. It may keep its bytecode, as an installed package does."""
    launch = [sys.executable, "-c", LAUNCH, *map(str, words)]
    settings = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | (env or {})
    return tuple(map(float, subprocess.check_output(launch, env=settings).split()))


def best(times, *words, env=None):
    """`command`, at its quickest."""
    return min(command(*words, env=env) for _ in range(times))


def released(times, *words, env=None):
    """The peer's part of a row for the same command of release 0.1.0, if that is at hand."""
    if not RELEASED:
        return {}
    seconds, megabytes = best(times, *words, env={"PYTHONPATH": RELEASED, **(env or {})})
    return {"peer": f"0.1.0 ({megabytes:,.0f} MB)", "peer_seconds": seconds}


#: The least that any command does: import the libraries, and split its files into cells of text.
FLOOR = """
import sys, jinja2, numba, numpy, polars, scipy.special, typer
for file in sys.argv[1:]:
    polars.read_csv(file, separator="\\t", comment_prefix="#", infer_schema=False, quote_char=None)
"""


def floor(*files, times=1):
    return best(times, sys.executable, "-c", FLOOR, *files)[0]
