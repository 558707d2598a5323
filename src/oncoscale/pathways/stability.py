"""How well modules come back in bootstrap samples of the tumours."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from oncoscale.arrays import Floats, Ints
from oncoscale.features.matrix import ones, take_columns
from oncoscale.parallel import pmap
from oncoscale.pathways.grid import Cell, graph_modules, solve_grid
from oncoscale.pathways.modules import ModuleSearch
from oncoscale.pathways.problem import EventSet
from oncoscale.stats.seeds import generator

DEFAULT_BOOTSTRAPS = 50
_BATCH = 2


def exclusive_again(
    search: ModuleSearch, modules: Sequence[EventSet], count: int, stream: tuple[int, str]
) -> list[list[EventSet]]:
    """For each bootstrap sample, what is left of each module."""
    rng = generator(*stream, "bootstrap")
    # These tests are mostly Python, and take longer on two threads than on one.
    return [[search.again(module, rng) for module in modules] for _ in range(count)]


def graph_again(
    cells: Sequence[Cell], strata: Ints, min_runs: int, steps: float, count: int, stream: tuple[int, str]
) -> list[list[EventSet]]:
    """For each bootstrap sample, drawn within strata (-1 is left out), the modules of its grid's graph."""
    work = partial(_solve_again, cells, strata, min_runs, steps, stream)
    batches = [range(start, min(start + _BATCH, count)) for start in range(0, count, _BATCH)]
    return [found for batch in pmap(work, batches, label="Bootstrapping") for found in batch]


def stability(module: EventSet, again: Sequence[Sequence[EventSet]]) -> tuple[float, Floats]:
    """The mean Jaccard index with each sample's closest module, and how often each member is in that one."""

    def jaccard(other: EventSet) -> float:
        common = len(set(module) & set(other))
        return common / len({*module, *other}) if common > 1 else 0.0

    closest = [max([(), *found], key=jaccard) for found in again]
    stays = np.mean([[event in other for event in module] for other in closest], axis=0)
    return float(np.mean([jaccard(other) for other in closest])), stays


def _solve_again(
    cells: Sequence[Cell], strata: Ints, min_runs: int, steps: float, stream: tuple[int, str], numbers: range
) -> list[list[EventSet]]:
    rng, base, again = generator(*stream, "bootstrap", numbers.start), cells[0].problem, []
    groups = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata[strata >= 0])]
    grid = [(cell.problem.sets, cell.max_size) for cell in cells]
    for _ in numbers:
        drawn = np.concatenate([rng.choice(tumours, len(tumours)) for tumours in groups])
        bits = take_columns(base.bits, drawn)
        problem = replace(base, bits=bits, counts=ones(bits))
        again.append(graph_modules(solve_grid(problem, grid, steps, ties=1), min_runs))
    return again
