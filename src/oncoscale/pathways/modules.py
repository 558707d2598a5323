"""Modules whose exclusivity is beyond burden and stratum, with p-values that allow for the search.

Every member of a module, and every part of it, must also be exclusive of the rest.
"""

import copy
from collections.abc import Sequence
from itertools import combinations, islice

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from oncoscale.arrays import Bits, Floats, Ints
from oncoscale.background.overlap import OverlapTest
from oncoscale.features.matrix import ones
from oncoscale.pathways.problem import EventSet
from oncoscale.pathways.shares import BESIDE_REAL, LEVEL, ErrorShares
from oncoscale.rules.mining import together

#: Two events that co-occur with this p-value never share a module.
_CLASH_P = 0.05
#: The largest module that is sought.
MAX_MODULE = 10
#: Of the overlap with the rest that a member could avoid, it keeps at most this share: a mild lack is no pathway.
_MAX_RATIO = 2 / 3
#: Pairs that are grown into sets, and candidates that are tested in full at each step.
_SEEDS, _CANDIDATES = 30, 6
#: A step of growth needs no more than this p-value; what counts is the finished set.
_STEP_P = 0.3


def member_tests(members: Sequence[int]) -> Ints:
    """The rows for `OverlapTest.against` that test each member against the union of the others."""
    return np.array([[*members[n:], *members[:n]] for n in range(len(members))])


class ModuleSearch:
    """Grows the most exclusive pairs into sets, and takes the best that pass, one after another.

    The events are the first rows of ``test``, with these ``bits``, ``family`` and ``shares`` of the error rate.
    """

    def __init__(self, test: OverlapTest, bits: Bits, family: Ints, shares: Floats, max_size: int) -> None:
        self.test, self.bits, self.shares, self.rows = test, bits, shares, np.arange(len(bits))
        self.max_size = min(max_size, MAX_MODULE)
        a, b = np.triu_indices(len(bits), 1)
        tails, pairs = test.pairs(a, b, side="either"), np.column_stack([a, b])
        overlaps = together(bits, pairs)
        # The least p falls exponentially with the overlap that can be avoided.
        floors, expected = np.ones((len(bits),) * 2), np.maximum(overlaps - tails.excess, 1e-9)
        floors[a, b] = tails.floor ** (1 - test.forced(pairs) / expected).clip(0)
        self.everyone = ErrorShares(test, shares, floors, self.max_size)
        lacking = tails.excess < 0
        self.pair_p, self.clash = np.ones((len(bits),) * 2), family[:, None] == family
        self.pair_p[a, b] = self.pair_p[b, a] = np.where(lacking, tails.p, 1)
        self.clash[a, b] = self.clash[b, a] = self.clash[a, b] | (~lacking & (tails.p < _CLASH_P))
        hopeful = np.flatnonzero(~self.clash[a, b] & (self.pair_p[a, b] < _STEP_P))
        hopeful = hopeful[np.argsort((tails.p / shares[a] / shares[b])[hopeful], kind="stable")]
        hopeful = hopeful[self._sparse(pairs[hopeful], overlaps[hopeful], tails.excess[hopeful])]
        self.seeds = list(zip(a[hopeful].tolist(), b[hopeful].tolist(), strict=True))
        self._verdicts: dict[EventSet, float] = {}
        self._extended: dict[tuple[EventSet, bytes], EventSet] = {}

    def again(self, module: EventSet, rng: np.random.Generator) -> EventSet:
        """What is left of a module in a bootstrap sample, which drops its weakest member until it passes."""
        sample, members = copy.copy(self), list(range(len(module)))
        sample.rows = rows = np.array(module)
        sample.test, sample.bits, sample.shares = (
            self.test.resampled(rows, rng),
            self.bits[rows],
            self.shares[rows],
        )
        while len(members) > 1:
            if sample._verdict(tuple(members)) < LEVEL:
                return tuple(module[member] for member in members)
            del members[(sample.test.against(member_tests(members)).p / sample.shares[members]).argmax()]
        return ()

    def modules(self, per_event: int = 1) -> list[EventSet]:
        """The modules, the most significant first. An event joins up to ``per_event``, and two share one at most."""
        found: list[EventSet] = []
        while module := self._next(found, per_event):
            found.append(module)
        return found

    def _next(self, found: list[EventSet], most: int) -> EventSet:
        """The best module of events that are in fewer than ``most`` of those found, or none."""
        joined, clash = np.zeros(len(self.bits), np.int64), self.clash.copy()
        for module in found:
            joined[list(module)] += 1
            clash[np.ix_(module, module)] = True
        used = joined >= most
        clash[used] = clash[:, used] = True
        steps: dict[EventSet, EventSet] = {}
        seeds = islice((seed for seed in self.seeds if not clash[seed]), _SEEDS)
        grown = [module for seed in seeds if (module := self._grow(seed, clash, joined, steps))]
        whole = [module for module in grown if not any(set(module) < set(other) for other in grown)]
        return min(whole, key=lambda module: (self._verdicts[module], module), default=())

    def _grow(
        self, members: EventSet, clash: NDArray[np.bool_], joined: Ints, steps: dict[EventSet, EventSet]
    ) -> EventSet:
        """The largest set that passes among those made by adding the best event again and again."""
        best: EventSet = ()
        while members:
            if members not in self._verdicts:
                self._verdicts[members] = self._verdict(members)
            if self._verdicts[members] < LEVEL * (BESIDE_REAL if joined[list(members)].any() else 1):
                best = members
            if members not in steps:
                steps[members] = self._extend(members, clash) if len(members) < self.max_size else ()
            members = steps[members]
        return best

    def _extend(self, members: EventSet, clash: NDArray[np.bool_]) -> EventSet:
        rows = list(members)
        pairwise = self.pair_p[rows].prod(axis=0)
        allowed = np.flatnonzero(~clash[rows].any(axis=0) & (pairwise < _STEP_P))
        tried = allowed[np.argsort(pairwise[allowed] / self.shares[allowed], kind="stable")[:_CANDIDATES]]
        if not len(tried):
            return ()
        if (key := (members, tried.tobytes())) not in self._extended:
            self._extended[key] = self._best_of(rows, tried)
        return self._extended[key]

    def _best_of(self, rows: list[int], tried: Ints) -> EventSet:
        tests = np.array([[event, *rows] for event in tried])
        tails, overlaps = (
            self.test.against(tests),
            ones(self.bits[tried] & np.bitwise_or.reduce(self.bits[rows])),
        )
        good = (tails.p < _STEP_P) & self._sparse(tests, overlaps, tails.excess)
        cost = np.where(good, tails.p / self.shares[tried], np.inf)
        return tuple(sorted([*rows, int(tried[cost.argmin()])])) if cost.min() < np.inf else ()

    def _verdict(self, members: EventSet) -> float:
        """The set's corrected p-value, or 1 if some part of it is not exclusive with the rest."""
        rows = np.array(members)
        excess, p, _, _ = self.test.against(each := member_tests(members))
        if p.max() >= LEVEL or not self._sparse(each, shared_tumours(self.bits[rows]), excess).all():
            return 1.0
        events, borderline = (
            self.rows[rows].tolist(),
            np.flatnonzero(p >= BESIDE_REAL * LEVEL * self.shares[rows]),
        )
        set_p = self.test.set(rows).p / self.everyone.of_set(events)
        if set_p >= LEVEL or any(
            p[n] >= LEVEL * self.everyone.of_member(events[n], events) for n in borderline
        ):
            return 1.0
        # The union of two real modules passes every member's test. So each part is also tested against the rest,
        # by Fisher's combination of its members' p-values.
        for size in range(2, len(members) // 2 + 1):
            parts = np.array(list(combinations(members, size)))
            tests = [[event, *(set(members) - set(part))] for part in parts.tolist() for event in part]
            evidence = -2 * np.log(self.test.against(np.array(tests)).p).reshape(parts.shape).sum(axis=1)
            if (chdtrc(2 * size, evidence) >= LEVEL * self.shares[parts].sum(axis=1)).any():
                return 1.0
        return set_p

    def _sparse(self, tests: Ints, overlaps: Ints, excess: Floats) -> NDArray[np.bool_]:
        """Which of some tests have overlaps of `_MAX_RATIO` of their expectation at most, beyond what is forced."""
        needed = overlaps + excess * _MAX_RATIO / (1 - _MAX_RATIO)
        sparse, doubtful = needed <= 0, np.flatnonzero((needed > 0) & (excess < 0))
        if len(doubtful):
            sparse[doubtful] = needed[doubtful] <= self.test.forced(tests[doubtful])
        return sparse


def overlapped(bits: Bits) -> Bits:
    """The tumours with more than one of these events."""
    return np.bitwise_or.reduce(bits[1:] & np.bitwise_or.accumulate(bits)[:-1])


def shared_tumours(bits: Bits) -> Ints:
    """For each event, its tumours that also have another."""
    return ones(bits & overlapped(bits))
