"""One Multi-Dendrix problem, and the two searches that run on it at given prices."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from oncoscale.arrays import Bits, Ints
from oncoscale.pathways import search_kernels as kernels
from oncoscale.pathways.search_kernels import BANNED, HUGE, UNIT

#: Event numbers in rising order, and such sets in any order.
EventSet = tuple[int, ...]
Collection = tuple[EventSet, ...]


@dataclass(frozen=True)
class Prices:
    """Dual prices of events, and of cuts: groups of events too large for two sets to share.

    They are Lagrange multipliers: any prices give a valid upper bound, and good ones a tight one. ``capacity`` is the
    bound's constant term, the sum of each price times the uses that its event or cut is allowed.
    """

    events: Ints
    cuts: Ints = field(default_factory=lambda: np.zeros((0, 1), np.int64))
    capacity: int = 0

    @classmethod
    def of(cls, events: Ints, cuts: Ints, reuse: int) -> "Prices":
        """From the events' prices, and rows of a cut's price and then its events."""
        return cls(events, cuts, reuse * int(events.sum()) + int(cuts[:, 0].sum()))

    @classmethod
    def mean(cls, several: Sequence["Prices"], reuse: int) -> "Prices":
        cuts = np.concatenate([prices.cuts for prices in several if len(prices.cuts)] or [several[0].cuts])
        cuts[:, 0] //= len(several)
        return cls.of(np.sum([prices.events for prices in several], axis=0) // len(several), cuts, reuse)


class Effort:
    """A budget of search steps. It stands in for a time limit, so that results repeat."""

    def __init__(self, steps: float) -> None:
        self.steps = int(steps)
        self.left = np.array([self.steps], np.int64)

    @property
    def spent(self) -> bool:
        return bool(self.left[0] < 0)

    @property
    def used(self) -> int:
        return self.steps - int(self.left[0])


@dataclass(frozen=True)
class Problem:
    """Choose ``sets`` sets of events with the greatest total of coverage - alpha x overlap.

    Weights, and ``alpha``, are integers in `UNIT`s. ``counts`` are the rows' totals. Events of
    one ``family`` never share a set. An event may join ``reuse`` sets, and two sets may have ``shared``
    events in common.
    """

    bits: Bits
    counts: Ints
    family: Ints
    sets: int
    min_size: int
    max_size: int
    alpha: int = UNIT
    reuse: int = 1
    shared: int = 0
    banned: tuple[int, ...] = ()

    @property
    def step(self) -> int:
        """Every weight is a multiple of this."""
        return math.gcd(UNIT, self.alpha)

    @property
    def lightest(self) -> int:
        """No collection weighs less."""
        return -self.alpha * self.sets * int(np.sort(self.counts)[-self.max_size :].sum())

    def among(self, events: Ints) -> "Problem":
        """With every other event banned."""
        kept = np.isin(np.arange(len(self.bits)), events) & (self._held() == 0)
        return replace(self, banned=tuple(np.flatnonzero(~kept).tolist()))

    def free(self) -> Prices:
        return Prices(np.zeros(len(self.bits), np.int64))

    def rows(self, sets: Sequence[EventSet]) -> Ints:
        """Sets as the kernels have them: padded with -1."""
        padded = [events + (-1,) * (self.max_size - len(events)) for events in sets]
        return np.array(padded, np.int64).reshape(-1, self.max_size)

    def weights(self, rows: Ints) -> Ints:
        weights = np.empty(len(rows), np.int64)
        kernels.weigh(self.task, rows, weights)
        return weights

    def fits(self, events: EventSet, beside: Sequence[EventSet]) -> bool:
        """Whether a collection that holds the sets ``beside`` may also hold this one."""
        common = [event for other in beside for event in events if event in other]
        return all(common.count(event) < self.reuse for event in common) and all(
            len(set(events) & set(other)) <= self.shared for other in beside
        )

    def greedy(self, steps: float, start: Sequence[EventSet] = ()) -> tuple[Collection, int, int]:
        """Iter-Dendrix: the best set, then the best that fits beside it, and so on. Empty if no set fits.

        Also gives the weight and the steps taken. A set is kept small enough to leave events for those after it.
        """
        out, held, free = self.rows([*start, *[()] * (self.sets - len(start))]), self._held(), self.free()
        spare, used = len(self.bits) * self.reuse - len(self.banned), 0
        window, ranks, shape = (
            np.array([-HUGE // 2, HUGE, 0, 1]),
            np.empty((1, 2), np.int64),
            self.task[3].copy(),
        )
        task = self.bits, self.counts, self.family, shape
        for number in range(self.sets):
            if number >= len(start):
                shape[2] = most = min(self.max_size, spare - self.min_size * (self.sets - number - 1))
                # However small the limit, enough for one descent.
                descent = 2 * (most + 1) * (self.bits.size + 50 * len(self.bits) + 500)
                effort, row = Effort(max(steps / self.sets, descent)), out[number : number + 1]
                found = (
                    most >= self.min_size
                    and kernels.best_sets(
                        task, free.events, free.cuts, held, window, row, ranks, effort.left
                    )[0]
                )
                used += effort.used
                if not found:
                    return (), -HUGE, used
            for event in out[number].tolist():
                if event >= 0:
                    held[event] |= 1 << number
                    spare -= 1
        return listed(out), int(self.weights(out).sum()), used

    def best_sets(self, count: int, prices: Prices, effort: Effort, floor: int) -> tuple[Ints, int]:
        """Up to ``count`` sets of highest value from ``floor`` up, and a bound on the value of any set."""
        sets, ranks = np.empty((count, self.max_size), np.int64), np.empty((count, 2), np.int64)
        window = np.array([floor, HUGE, 0, 1])
        found, unexamined = kernels.best_sets(
            self.task, prices.events, prices.cuts, self._held(), window, sets, ranks, effort.left
        )
        if unexamined > -HUGE:  # also when the search ran out of room
            effort.left[0] = min(effort.left[0], -1)
        return sets[:found], max(unexamined, int(ranks[0, 0]) if found else floor - 1)

    def best_collections(
        self, count: int, prices: Prices, effort: Effort, *, target: int, enough: int
    ) -> tuple[list[Collection], int]:
        """Up to ``count`` collections of the greatest weight, if that reaches ``target``, and the weight.

        The search ends early once it has ``count`` collections that weigh ``enough``.
        """
        out, outcome = self._search(self.bits[None], count, prices, int(effort.left[0]), target, enough)
        effort.left[0], found, weight = outcome[0].tolist()
        return [listed(sets) for sets in out[:found]], weight

    def reach(
        self, matrices: Bits, prices: Prices, steps: int, target: int
    ) -> tuple[NDArray[np.bool_], Ints]:
        """For other matrices with these totals: whether a collection of the weight was found, and the steps.

        A search that took more than ``steps`` was cut short.
        """
        _, outcomes = self._search(matrices, 1, prices, steps, target, target)
        return outcomes[:, 1] > 0, steps - outcomes[:, 0]

    def _search(
        self, matrices: Bits, count: int, prices: Prices, steps: int, target: int, enough: int
    ) -> tuple[Ints, Ints]:
        out, outcomes = (
            np.empty((count, self.sets, self.max_size), np.int64),
            np.full((len(matrices), 3), steps),
        )
        goal = np.array([target, prices.capacity, enough])
        kernels.best_collections(
            self.task, matrices, prices.events, prices.cuts, self._held(), goal, out, outcomes
        )
        return out, outcomes

    @cached_property
    def task(self) -> kernels.Task:
        shape = np.array([self.alpha, self.min_size, self.max_size, self.reuse, self.shared])
        return self.bits, self.counts, self.family, shape

    def _held(self) -> Ints:
        held = np.zeros(len(self.bits), np.int64)
        if self.banned:
            held[list(self.banned)] = BANNED
        return held


def listed(rows: Ints) -> Collection:
    """The inverse of `Problem.rows`."""
    return tuple([tuple(row[row.count(-1) :]) for row in map(sorted, rows.tolist())])
