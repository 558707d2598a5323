"""The matrix permutation test: does a shuffle hold a collection as heavy as the observed one?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from oncoscale.arrays import Bits
from oncoscale.background.shuffle import Shuffler
from oncoscale.parallel import pmap
from oncoscale.pathways.grid import Cell
from oncoscale.pathways.master import Master
from oncoscale.pathways.problem import Prices, Problem
from oncoscale.pathways.solver import Solution, good_prices, solve
from oncoscale.stats.seeds import generator

DEFAULT_PERMUTATIONS = 1000
#: By default a cell stops once this many shuffles have reached its weight.
_ENOUGH = 20
#: Or, after this many, once the grid's shuffles have taken this many times a cell's limit of steps.
_FEWEST, _BUDGET = 100, 4
#: The most shuffles, and the most words of them, that a task holds.
_BATCH, _BATCH_WORDS = 50, 2**24
#: The search steps that shuffling costs for each one of the matrix.
_STEPS_PER_ONE = 60
#: The most shuffles that are solved in full, for their prices.
_PILOTS = 4


class Outcome(NamedTuple):
    """Whether a shuffle reached the weight. One left undecided by the effort limit counts as reaching it."""

    reached: bool
    undecided: bool
    steps: int


@dataclass(frozen=True)
class Significance:
    p: float | None
    permutations: int
    undecided: int


def permutation_test(
    cells: Sequence[Cell],
    shuffler: Shuffler,
    tumours: Bits,
    *,
    permutations: int | None,
    steps: float,
    stream: tuple[int, str],
) -> list[Significance]:
    """Test every cell on the same shuffles, cut to the mask ``tumours``.

    Under the null, all matrices with the totals that ``shuffler`` keeps are equally likely. If b of N shuffles reach
    the observed weight, p = (b + 1) / (N + 1). A number of ``permutations`` is run in full. Without one, a cell stops
    when it is too costly, or at b = 20 with p = b / N (Besag and Clifford 1991). ``steps`` is a cell's limit of steps.
    """
    total = DEFAULT_PERMUTATIONS if permutations is None else permutations
    batch = min(max(_BATCH_WORDS // cells[0].problem.bits.size, 1), _BATCH)
    batches = [(start, min(batch, total - start)) for start in range(0, total, batch)]
    outcomes: list[list[Outcome]] = [[] for _ in cells]
    pilots = shuffler.draw(min(len(batches), _PILOTS), generator(*stream, "prices")) & tumours
    early, wave, cells = permutations is None, 2, _with_null_prices(cells, pilots, steps)
    while batches:
        running = [
            n
            for n, so_far in enumerate(outcomes)
            if not (early and _stop(so_far, _BUDGET * steps / len(cells)))
        ]
        if not running:
            break
        tasks, batches = (batches[:wave], batches[wave:]) if early else (batches, [])
        work = partial(_run, [cells[n] for n in running], shuffler, tumours, steps, early, stream)
        for lists in pmap(work, tasks, label="Shuffling"):
            for number, more in zip(running, lists, strict=True):
                outcomes[number] += more
        wave = min(2 * wave, 8)
    return [_significance(so_far, early) for so_far in outcomes]


def _with_null_prices(cells: Sequence[Cell], pilots: Bits, steps: float) -> list[Cell]:
    """Give each cell the mean dual prices of a few shuffles, which bound most others without a linear programme."""
    found = zip(*pmap(partial(_prices, cells, steps / 50), pilots), strict=True)
    return [
        replace(cell, solution=replace(cell.solution, prices=Prices.mean(prices, cell.problem.reuse)))
        for cell, prices in zip(cells, found, strict=True)
    ]


def _prices(cells: Sequence[Cell], steps: float, bits: Bits) -> list[Prices]:
    master = Master(len(bits))
    return [good_prices(replace(cell.problem, bits=bits), steps, master) for cell in cells]


def _stop(outcomes: Sequence[Outcome], steps: float) -> bool:
    costly = len(outcomes) >= _FEWEST and sum(outcome.steps for outcome in outcomes) > steps
    return costly or sum(outcome.reached for outcome in outcomes) >= _ENOUGH


def _significance(outcomes: list[Outcome], early: bool) -> Significance:
    hits = [number for number, outcome in enumerate(outcomes, 1) if outcome.reached]
    if early and len(hits) >= _ENOUGH:
        outcomes = outcomes[: hits[_ENOUGH - 1]]
        p = _ENOUGH / len(outcomes)
    else:
        p = (len(hits) + 1) / (len(outcomes) + 1)
    return Significance(p if outcomes else None, len(outcomes), sum(o.undecided for o in outcomes))


def _run(
    cells: Sequence[Cell],
    shuffler: Shuffler,
    tumours: Bits,
    steps: float,
    early: bool,
    stream: tuple[int, str],
    task: tuple[int, int],
) -> list[list[Outcome]]:
    shuffles = shuffler.draw(task[1], generator(*stream, "shuffles", task[0]))
    shuffles &= tumours
    ones = int(cells[0].problem.counts.sum())
    share = (_STEPS_PER_ONE * ones * (len(shuffles) + 6) + 10 * shuffles.size) // len(shuffles) // len(cells)
    lists = []
    for cell in cells:
        outcomes: list[Outcome] = []
        wanted = _ENOUGH if early else len(shuffles)
        while len(more := shuffles[len(outcomes) :][: wanted - sum(outcome.reached for outcome in outcomes)]):
            outcomes += _reaches(cell.problem, more, cell.solution, steps, share)
        lists.append(outcomes)
    return lists


def _reaches(problem: Problem, shuffles: Bits, observed: Solution, steps: float, spent: int) -> list[Outcome]:
    """Search briefly at the cell's prices, and solve in full what that leaves open."""
    weight, limit = observed.weight, int(min(5e6 + 300 * problem.bits.size, steps / 20))
    found, used = problem.reach(shuffles, observed.prices, limit, weight)
    outcomes = [
        Outcome(hit, False, spent + own) for hit, own in zip(found.tolist(), used.tolist(), strict=True)
    ]
    for number in (~found & (used > limit)).nonzero()[0]:
        solution = solve(replace(problem, bits=shuffles[number]), steps / 20, target=weight)
        reached, total = solution.bound >= weight, outcomes[number].steps + solution.steps
        outcomes[number] = Outcome(reached, reached and solution.weight < weight, total)
    return outcomes
