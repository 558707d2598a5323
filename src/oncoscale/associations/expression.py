"""Features against expression, as tables."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from operator import call
from typing import Any

import numpy as np
import polars as pl

from oncoscale.arrays import Ints
from oncoscale.associations.align import Sheet
from oncoscale.associations.depth import is_linear
from oncoscale.associations.design import Comparison, Design
from oncoscale.associations.discoveries import Tested, discoveries
from oncoscale.associations.effects import expression_effects
from oncoscale.associations.genes import background, carriers, overlapping_sets
from oncoscale.associations.levels import expression_levels
from oncoscale.associations.ranks import row_tasks
from oncoscale.associations.set_rows import set_rows
from oncoscale.associations.sets import SetTests, compare_sets, membership
from oncoscale.associations.tables import (
    CONTRASTS,
    EXPRESSION,
    EXPRESSION_BACKGROUND,
    EXPRESSION_GENES,
    EXPRESSION_LEVELS,
)
from oncoscale.associations.with_burden import with_burden
from oncoscale.defaults import MAX_Q, WHOLE_COHORT
from oncoscale.errors import InputError
from oncoscale.parallel import pmap

#: The calibrated test leaves out a gene unless this share of the tumours differs from its commonest value.
MIN_VARYING = 0.1
#: The additions that may be spent on shuffles for all the features of a group, and for one contrast.
_EFFORT, _CONTRAST_EFFORT = 4e10, 1.5e8


class ExpressionTests:
    """The tests on one expression matrix."""

    outcome = "expression"

    def __init__(
        self, sheet: Sheet, gene_sets: Mapping[str, Sequence[str]], calibrate: bool, seed: int
    ) -> None:
        self.sheet, self.calibrate, self.seed = sheet, calibrate, seed
        gene_sets = {name: gene_sets[name] for name in sorted(gene_sets)}
        self.names = pl.Series(
            [WHOLE_COHORT, *(name + " (set)" * (name == WHOLE_COHORT) for name in gene_sets)]
        )
        self.sets = membership(sheet.names.to_list(), gene_sets)
        unmeasured = int((np.diff(self.sets.indptr)[1:] == 0).sum())
        self.notes = [
            *sheet.notes,
            *[f"{unmeasured:,} gene sets have no gene with expression."] * (unmeasured > 0),
        ]
        if gene_sets and unmeasured == len(gene_sets):
            example = next((gene for genes in gene_sets.values() for gene in genes), None)
            raise InputError(
                f"no gene of any gene set has expression: the sets name genes like {example!r}, and the "
                f"matrix like {sheet.names.first()!r}; use the same names, or give a reference"
            )

    @cached_property
    def _linear(self) -> bool:
        return is_linear(self.sheet.values)

    def tables(self, design: Design) -> dict[str, pl.DataFrame]:
        # Making the tables takes only one thread, so the contrasts run on the others.
        tasks: list[Callable[[], Any]] = [partial(self._tabulate, design, *self._features(design))]
        pairs = list(design.contrasts(self.sheet.tumours))
        tasks += [partial(self._compare, pair, contrast=True) for pair in pairs]
        tables, *found = pmap(call, tasks, label="Contrasting clusters")
        if not pairs:
            return tables | {"contrasts": CONTRASTS()}
        names = {"gene_set": "target", "samples": "samples_a", "controls": "samples_b", "direction": "effect"}
        tests = set_rows(pairs, found, self.names, by_labeling=self.calibrate).rename(names)
        return tables | {
            "contrasts": CONTRASTS(tests.with_columns(outcome=pl.lit("expression"), response=None))
        }

    def with_burden(self, design: Design, tables: dict[str, pl.DataFrame]) -> pl.DataFrame:
        """What these ``tables`` lack because they hold burden equal."""
        found = tables["expression_genes"].select("feature", "target")
        return with_burden(design, self.sheet, self.outcome, found, min_varying=MIN_VARYING)

    def signed(self, design: Design) -> pl.DataFrame:
        """The tests as `split_half` takes them. Only a competitive test has a sign."""
        tests = EXPRESSION(self._ranked(*self._features(design)))
        sign = pl.col("direction").sign() * (pl.col("gene_set") != WHOLE_COHORT) * self.calibrate
        return tests.with_columns(outcome=pl.lit("expression"), target="gene_set", sign=sign)

    def _features(self, design: Design) -> tuple[list[Comparison], list[SetTests]]:
        comparisons = list(design.against_rest(self.sheet.tumours))
        return comparisons, [self._compare(comparison, contrast=False) for comparison in comparisons]

    def _ranked(self, comparisons: list[Comparison], found: list[SetTests]) -> pl.DataFrame | None:
        if not comparisons:
            return None
        tests = set_rows(comparisons, found, self.names, by_labeling=self.calibrate)
        return tests.with_columns(
            leading_genes=pl.lit(None, pl.String), represented_by=pl.lit(None, pl.String)
        )

    def _tabulate(
        self, design: Design, comparisons: list[Comparison], found: list[SetTests]
    ) -> dict[str, pl.DataFrame]:
        if (ranked := self._ranked(comparisons, found)) is None:
            return {
                table.name: table()
                for table in (EXPRESSION, EXPRESSION_GENES, EXPRESSION_BACKGROUND, EXPRESSION_LEVELS)
            }
        ranked = ranked.with_row_index("test")
        significant = ranked.filter(pl.col("q") < MAX_Q, (pl.col("set_row") > 0) | (not self.calibrate))
        single = None
        if self.calibrate:
            moving = set(ranked.filter("moving").select("part", "labeling").rows())
            single = discoveries(list(map(self._tested, comparisons, found)), moving)
        listed, others, grouped = [], [EXPRESSION_BACKGROUND()], []
        for part, (comparison, tests) in enumerate(zip(comparisons, found, strict=True)):
            chosen = []
            if len(rows := significant.filter(part=part)):
                sets = self.sets[:, tests.genes]
                behind = carriers(rows, tests, sets)
                chosen.append(behind.with_columns(gene_set=ranked["gene_set"].gather(behind["test"])))
                if self.calibrate:
                    grouped.append(overlapping_sets(rows, tests, sets, self.sheet.names))
            if single is not None and len(own := single.filter(part=part).drop("part")):
                chosen += [
                    each.with_columns(gene_set=pl.lit(WHOLE_COHORT)) for each in (own, background(tests, own))
                ]
            if chosen:
                described = self._described(pl.concat(chosen, how="diagonal_relaxed"), comparison, tests)
                listed.append(described.filter(pl.col("q").is_not_null()))
                others.append(EXPRESSION_BACKGROUND(described.filter(pl.col("q").is_null())))
        if grouped:
            test, *words = pl.concat(grouped)
            ranked = ranked.with_columns(ranked[each.name].clone().scatter(test, each) for each in words)
        genes = pl.concat(listed, how="diagonal_relaxed") if listed else None
        if genes is not None:
            order = [pl.col("gene_set") != WHOLE_COHORT, "p"] if self.calibrate else ["test"]
            genes = genes.sort(order, maintain_order=True)
        tables = {"expression": EXPRESSION(ranked), "expression_genes": EXPRESSION_GENES(genes)}
        levels = expression_levels(self.sheet, design, *tables.values())
        return tables | {"expression_background": pl.concat(others), "expression_levels": levels}

    def _tested(self, comparison: Comparison, tests: SetTests) -> Tested:
        place = dict(
            zip(self.sheet.names.gather(tests.genes).to_list(), range(len(tests.genes)), strict=True)
        )
        own = [
            [place[gene] for gene in set(genes.split(";")) & place.keys()]
            for genes in comparison.keys["gene"]
        ]
        return Tested(tests.gene_log_p, comparison.keys["prior"].to_numpy(), own)

    def _described(self, rows: pl.DataFrame, comparison: Comparison, tests: SetTests) -> pl.DataFrame:
        """Rows of labeling and place, with their names and directions; and, but as published, their effects."""
        labeling, place = rows["labeling"].to_numpy(), rows["place"].to_numpy()
        effects: dict[str, Any] = {"effect": None, "effect_size": None}
        if self.calibrate:
            (genes, row), (wanted, column) = _distinct(tests.genes[place]), _distinct(labeling)
            _, columns, edges, labels, weights = comparison
            work = partial(expression_effects, columns, labels[wanted], weights[wanted], edges, self._linear)
            both = np.concatenate(pmap(work, row_tasks(self.sheet.values[genes], len(columns))), axis=1)
            effects = {name: each[row, column] for name, each in zip(effects, both, strict=True)}
        named = comparison.keys.select("group", "feature", "gene", "kind")[labeling].with_columns(
            *rows, target=self.sheet.names.gather(tests.genes[place]), z=tests.z[place, labeling], **effects
        )
        return named.with_columns(
            pl.col("effect", "effect_size").cast(pl.Float64).fill_nan(None),
            direction=pl.when(pl.col("z") > 0).then(pl.lit("up")).otherwise(pl.lit("down")),
            own=(";" + pl.col("gene") + ";").str.contains(";" + pl.col("target") + ";", literal=True),
        )

    def _compare(self, comparison: Comparison, *, contrast: bool) -> SetTests:
        return compare_sets(
            self.sheet.values,
            comparison.labels,
            comparison.edges,
            self.sets,
            columns=comparison.columns,
            weights=comparison.weights,
            min_varying=MIN_VARYING * self.calibrate,
            effort=(_CONTRAST_EFFORT if contrast else _EFFORT) * self.calibrate,
            self_contained=not contrast,
            seed=(self.seed, "expression", comparison.keys["group"][0]),
        )


def _distinct(numbers: Ints) -> tuple[Ints, Ints]:
    """The distinct ones of some small whole numbers, and each number's place among those."""
    occurs = np.bincount(numbers) > 0
    return np.flatnonzero(occurs), (occurs.cumsum() - 1)[numbers]
