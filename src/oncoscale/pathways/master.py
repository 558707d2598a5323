"""The linear relaxation of set packing over the candidate sets found so far."""

from collections import defaultdict
from itertools import combinations, islice

import highspy
import numpy as np

from oncoscale.arrays import Ints
from oncoscale.pathways.problem import Collection, EventSet, Prices, Problem, listed
from oncoscale.pathways.search_kernels import UNIT, write_columns

#: The most cuts tried within one set. Leaving cuts out only loosens the bound.
_MAX_CUTS = 250


class Master:
    """The restricted master problem of column generation. Its dual values are the prices of events.

    One master serves all the grid cells of a matrix. Row 0 counts the sets; each other row limits an event
    or a cut. Column 0 is an artificial variable of very high cost, which keeps the programme feasible.
    """

    def __init__(self, events: int) -> None:
        self._blocks: list[Ints] = []
        self._sizes = np.zeros(1, np.int64)
        #: Each event's row, 0 until it has one.
        self._rows = np.zeros(events, np.int64)
        #: Each cut's row, and then its events.
        self._cuts = np.zeros((0, 2), np.int64)
        self._lp = highspy.Highs()
        self._lp.silent()
        self._lp.setOptionValue("presolve", "off")
        self._lp.setOptionValue("simplex_strategy", 4)  # primal: new columns leave the basis feasible
        self._lp.addRow(0, 0, 0, [], [])
        self._lp.addCol(0, 0, np.inf, 1, [0], [1])

    def __len__(self) -> int:
        return len(self._sizes)

    def pose(self, problem: Problem, start: Collection = ()) -> None:
        """Turn to another cell: set the number of sets, close the candidates that it forbids, and add some."""
        self.problem = problem
        self._lp.changeRowBounds(0, problem.sets, problem.sets)
        self._lp.changeColCost(
            0, problem.sets * int(problem.counts.max()) * problem.max_size - problem.lightest / UNIT
        )
        upper = np.where(self._sizes <= problem.max_size, np.inf, 0)
        if problem.banned:
            upper[self._members(problem.banned) > 0] = 0
        self._lp.changeColsBounds(len(self), np.arange(len(self), dtype=np.int32), np.zeros(len(self)), upper)
        self.add(problem.rows(start))

    def add(self, sets: Ints) -> None:
        count, rows = len(sets), self._lp.getNumRow()
        weights, sizes, starts = (
            self.problem.weights(sets),
            np.empty(count, np.int64),
            np.empty(count, np.int32),
        )
        entries = np.empty(sets.size + count * (1 + len(self._cuts)), np.int32)
        new, filled = write_columns(sets, self._cuts, self._rows, rows, sizes, starts, entries)
        if new:
            self._lp.addRows(new, [-np.inf] * new, [self.problem.reuse] * new, 0, [], [], [])
        zeros = np.zeros(count)
        self._lp.addCols(
            count, weights / -UNIT, zeros, zeros + np.inf, filled, starts, entries, np.ones(filled)
        )
        self._blocks.append(sets)
        self._sizes = np.concatenate([self._sizes, sizes])

    def solve(self) -> tuple[int, Prices]:
        """The relaxation's weight, and the prices."""
        self._lp.run()
        while self.problem.reuse > 1 and self._cut():
            self._lp.run()
        duals = (0.5 - UNIT * np.minimum(self._lp.getSolution().row_dual, 0.0)).astype(np.int64)
        duals[0], cuts = 0, self._cuts
        if len(cuts):
            cuts = np.column_stack([duals[cuts[:, 0]], cuts[:, 1:]])[duals[cuts[:, 0]] > 0]
        return round(-self._lp.getObjectiveValue() * UNIT), Prices.of(
            duals[self._rows], cuts, self.problem.reuse
        )

    def used(self) -> dict[EventSet, float]:
        """The share of each set that the last solution uses."""
        shares, used = np.array(self._lp.getSolution().col_value), defaultdict[EventSet, float](float)
        columns = (shares[1:] > 1e-6).nonzero()[0]
        ends = np.cumsum([len(sets) for sets in self._blocks])
        for column, block in zip(columns, ends.searchsorted(columns, side="right"), strict=True):
            used[listed(self._blocks[block][None, column - ends[block]])[0]] += shares[column + 1]
        return used

    def _members(self, events: EventSet) -> Ints:
        """How many of these events each column holds."""
        among = np.zeros(len(self._rows) + 1, bool)
        among[list(events)] = True
        return np.concatenate([[0], *(among[sets].sum(axis=1) for sets in self._blocks)])

    def _cut(self) -> bool:
        """Limit each group of events that is too large to share, and yet is used more than once."""
        usage = defaultdict[EventSet, float](float)
        for events, share in self.used().items():
            for group in islice(combinations(events, self.problem.shared + 1), _MAX_CUTS):
                usage[group] += share
        known = listed(self._cuts[:, 1:])
        broken = [group for group, share in usage.items() if share > 1.001 and group not in known]
        for cut in broken:
            self._cuts = np.array([*self._cuts, (self._lp.getNumRow(), *cut)])
            columns = np.flatnonzero(self._members(cut) == len(cut))
            self._lp.addRow(-np.inf, 1, len(columns), columns, np.ones(len(columns)))
        return bool(broken)
