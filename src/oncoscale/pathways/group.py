"""The analysis of one group of tumours: grid, permutation test, modules and their stability."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from oncoscale.arrays import Bits, Floats, Ints
from oncoscale.background.overlap import OverlapTest, SetTest
from oncoscale.background.shuffle import Shuffler, burden_groups
from oncoscale.defaults import WHOLE_COHORT
from oncoscale.features import Features, unpack
from oncoscale.features.events import commonest
from oncoscale.features.matrix import ones
from oncoscale.pathways import stability
from oncoscale.pathways.events import complete_block, families
from oncoscale.pathways.grid import Cell, collapse, fitting_cells, graph_modules, solve_grid
from oncoscale.pathways.modules import ModuleSearch, member_tests
from oncoscale.pathways.permutation import Significance, permutation_test
from oncoscale.pathways.problem import EventSet, Problem
from oncoscale.pathways.search_kernels import UNIT
from oncoscale.pathways.settings import Settings
from oncoscale.pathways.shares import LEVEL, event_shares, set_shares
from oncoscale.pathways.solver import STEPS

#: Modules are sought among this many of the commonest events.
MAX_CANDIDATES = 300


@dataclass(frozen=True)
class Module:
    events: EventSet
    p: float
    test: SetTest
    member_p: Floats
    stability: float | None
    member_stability: Floats | None


class Group:
    """Each part is computed when first asked for.

    The grid is solved among the events that ``priors`` does not list, of which two must occur. Those come first,
    commonest first, here and in every set. The listed ones follow, and can only join modules.
    """

    def __init__(
        self, name: str, features: Features, settings: Settings, priors: Mapping[str, float]
    ) -> None:
        self.name, self.settings = name, settings
        further = features.table["feature"].is_in(list(priors)).to_numpy()
        self.events = self.grid = commonest(features.take(~further))
        if further.any() and settings.modules == "exclusive":
            self.events = features.take(
                features.rows([*self.grid.names, *commonest(features.take(further)).names])
            )
        self.prior = np.array([priors.get(event, 1.0) for event in self.events.names])
        self.family = np.arange(len(self.events)) if settings.cluster_pairs else families(self.events)
        self.searched, self.tumours = complete_block(self.grid)
        self.bits: Bits = self.grid.bits & self.tumours
        self._steps, self._stream = STEPS * settings.effort, (settings.seed, f"pathways {name}")

    @cached_property
    def optima(self) -> list[Cell]:
        options = self.settings
        problem = Problem(
            self.bits,
            ones(self.bits),
            self.family[: len(self.grid)],
            sets=1,
            min_size=options.min_size,
            max_size=options.min_size,
            alpha=round(options.alpha * UNIT),
            reuse=options.sets_per_event,
            shared=options.shared_events,
            banned=tuple(np.flatnonzero(~self.searched).tolist()),
        )
        grid = fitting_cells(
            int(self.searched.sum()),
            options.sets,
            options.min_size,
            options.max_size,
            reuse=options.sets_per_event,
            distinct=not options.own_sizes,
        )
        return solve_grid(problem, grid, self._steps)

    @cached_property
    def greedy(self) -> list[Cell]:
        """The cells with Iter-Dendrix's collections in place of the optima; none where events run out."""
        cells = []
        for cell in self.optima:
            collection, weight, _ = cell.problem.greedy(self._steps / 8)
            found = replace(
                cell.solution, collections=[collection] * bool(collection), weight=weight, all_ties=True
            )
            cells.append(replace(cell, solution=found))
        return cells

    @cached_property
    def cells(self) -> list[Cell]:
        return [
            cell
            for cell in (self.greedy if self.settings.greedy else self.optima)
            if cell.solution.collections
        ]

    @cached_property
    def in_sets(self) -> list[int]:
        """The events of any collection."""
        return sorted(
            {e for cell in self.cells for sets in cell.solution.collections for s in sets for e in s}
        )

    @cached_property
    def significance(self) -> list[Significance]:
        if not self.cells or self.settings.permutations == 0:
            return [Significance(None, 0, 0) for _ in self.cells]
        if self.settings.null == "burden":
            events, groups = self.grid, burden_groups(self.grid)
        else:
            events, groups = replace(self.grid, parent=None), self.events.strata[None]
        shuffler = Shuffler(events, groups=2 * groups + self._in_block)
        return permutation_test(
            self.cells,
            shuffler,
            self.tumours,
            permutations=self.settings.permutations,
            steps=self._steps,
            stream=self._stream,
        )

    @cached_property
    def test(self) -> OverlapTest:
        """Its rows are `_tested`."""
        return OverlapTest(self.events.take(self._tested))

    def set_test(self, events: EventSet) -> SetTest:
        return self.test.set(np.searchsorted(self._tested, events))

    @cached_property
    def modules(self) -> list[Module]:
        count, tumours = self.settings.bootstraps, len(self.events.samples)
        if self.settings.modules == "graph":
            shares = event_shares(self.events.counts, tumours, self.prior)
            found = graph_modules(self.cells, self.settings.min_runs)
            allowed = [
                (float(set_shares(shares, np.array(events))), shares[list(events)]) for events in found
            ]
            strata = np.where(self._in_block, self.events.strata, -1)
            again = stability.graph_again(
                self.cells,
                strata,
                self.settings.min_runs,
                self._steps / 20,
                (self._affordable_grids if count is None else count) * bool(found),
                self._stream,
            )
        else:
            shares = event_shares(self.events.counts[:MAX_CANDIDATES], tumours, self.prior[:MAX_CANDIDATES])
            bits, family = self.events.bits[:MAX_CANDIDATES], self.family[:MAX_CANDIDATES]
            search = ModuleSearch(self.test, bits, family, shares, max(self.settings.max_size))
            found, everyone = search.modules(self.settings.modules_per_event), search.everyone
            allowed = [
                (everyone.of_set(events), np.array([everyone.of_member(event, events) for event in events]))
                for events in found
            ]
            count = stability.DEFAULT_BOOTSTRAPS if count is None else count
            again = stability.exclusive_again(search, found, count * bool(found), self._stream)
        modules = []
        for events, (share, own) in zip(found, allowed, strict=True):
            test = self.set_test(events)
            member_p = self.test.against(member_tests(np.searchsorted(self._tested, events).tolist())).p
            modules.append(
                Module(
                    events,
                    min(test.p / share, 1),
                    test,
                    np.minimum(member_p / own, 1),
                    *(stability.stability(events, again) if again else (None, None)),
                )
            )
        return sorted(modules, key=lambda module: (module.p, module.events))

    @property
    def notes(self) -> list[str]:
        notes, solutions = [], [cell.solution for cell in self.optima]
        events, tumours = int(self.searched.sum()), int(self._in_block.sum())
        if (events, tumours) != (len(self.grid), len(self.events.samples)):
            notes.append(
                f"Collections were weighed on {events:,} of {len(self.grid):,} events, in the "
                f"{tumours:,} of {len(self.events.samples):,} tumours that were assayed for them all."
            )
        if (most := max((cell.problem.sets for cell in self.cells), default=0)) < self.settings.sets[-1]:
            notes.append(
                f"With {events:,} events, no collection was found of more than {most} "
                f"set{'s' * (most != 1)} of {self.settings.min_size} or more."
            )
        if unproven := sum(solution.weight < solution.bound for solution in solutions):
            notes.append(
                f"The search reached its effort limit in {unproven} of {len(solutions)} grid cells: "
                "see the column gap, or raise the effort."
            )
        if partial := sum(s.weight == s.bound and not s.all_ties for s in solutions):
            notes.append(
                f"In {partial} of {len(solutions)} grid cells, more collections may tie than are listed."
            )
        if any(result.undecided for result in self.significance):
            notes.append(
                "Shuffles left undecided by the effort limit count as heavy enough, which can only raise p."
            )
        if self.settings.modules == "graph" and any(module.p >= LEVEL for module in self.modules):
            notes.append("The graph's modules are listed whether or not they are significant: see their p.")
        if self.settings.modules == "graph" and (
            said := collapse([len(m.events) for m in self.modules], self.settings.max_size)
        ):
            notes.append(said)
        if self.modules and self.name == WHOLE_COHORT and not self.events.strata.any():
            notes.append(
                "Events of different subtypes also exclude each other: --by a subtype column rules that out."
            )
        if self.settings.modules == "exclusive" and len(self.events) > MAX_CANDIDATES:
            notes.append(
                f"Modules were sought among the {MAX_CANDIDATES} commonest of {len(self.events):,} events."
            )
        return notes

    @cached_property
    def _tested(self) -> Ints:
        return np.union1d(np.arange(min(len(self.events), MAX_CANDIDATES)), np.array(self.in_sets, np.int64))

    @property
    def _in_block(self) -> np.ndarray:
        return unpack(self.tumours, len(self.events.samples))

    @property
    def _affordable_grids(self) -> int:
        """The default bootstrap samples, or as many as the limit of three cells pays for."""
        each = sum(min(cell.solution.steps, self._steps / 20) for cell in self.optima) + 100 * self.bits.size
        return min(stability.DEFAULT_BOOTSTRAPS, max(int(3 * self._steps / each), 5))
