"""Features against drug response, as tables."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import polars as pl

from oncoscale.arrays import Floats, Ints
from oncoscale.associations.align import Sheet
from oncoscale.associations.design import Comparison, Design, beside_gene
from oncoscale.associations.effects import mean_differences, median_shifts
from oncoscale.associations.levels import drug_levels
from oncoscale.associations.measures import SENSITIVE_SIGN, named_drugs
from oncoscale.associations.priors import between_blocks, normalised, weighted_q
from oncoscale.associations.ranks import (
    RankTest,
    aligned_scores,
    as_p,
    corrected_log_p,
    normal_log_p,
    normal_scores,
    rank,
    row_tasks,
    spans,
)
from oncoscale.associations.tables import CONTRASTS, DRUGS
from oncoscale.associations.with_burden import with_burden
from oncoscale.defaults import MAX_Q, WHOLE_COHORT
from oncoscale.parallel import pmap

#: What a true effect adds to the z between tissues. It is small, since tissues differ for many other reasons.
_BETWEEN_SHIFT = 0.5
_LEAN = pl.col("effect") * pl.col("measure").replace_strict(
    SENSITIVE_SIGN, default=None, return_dtype=pl.Int8
)
#: The column ``response``, from ``effect`` and ``measure``.
RESPONSE = pl.when(_LEAN > 0).then(pl.lit("more sensitive")).when(_LEAN < 0).then(pl.lit("more resistant"))


class _Task(NamedTuple):
    """A comparison and the number of labelings before its own; some drugs' rows, values and normal scores."""

    comparison: Comparison
    first_key: int
    drugs: Ints
    values: Floats
    normal: Floats


class DrugTests:
    """The tests on one matrix of responses. All groups are taken together.

    ``drugs`` describes each row of ``sheet``, which has the drugs under their ``names``, if those are given.
    """

    outcome = "drug"

    def __init__(self, sheet: Sheet, names: pl.DataFrame | None, calibrate: bool) -> None:
        drugs = named_drugs(sheet.names, sheet.measures, names)
        order = drugs["drug"].arg_sort().to_numpy()
        self.drugs, self.calibrate = drugs[order], calibrate
        self.sheet = replace(sheet, names=self.drugs["drug"], values=sheet.values[order])
        self.notes = [*sheet.notes, *map(_reading, drugs["measure"].unique().sort())]
        if names is not None and (unnamed := (drugs["drug"] == drugs["drug_id"]).sum()):
            self.notes.append(
                f"The table of drug names lacks {unnamed:,} of the drugs, which keep their IDs."
            )

    @cached_property
    def _normal(self) -> Floats:
        return normal_scores(self.sheet.values)

    def tables(self, design: Design) -> dict[str, pl.DataFrame]:
        tests = self._features(design)
        levels = drug_levels(self.sheet, design, tests)
        return {"drugs": tests, "drug_levels": levels, "contrasts": self._contrasts(design)}

    def with_burden(self, design: Design, tables: dict[str, pl.DataFrame]) -> pl.DataFrame:
        """What these ``tables`` lack because they hold burden equal."""
        found = tables["drugs"].filter(pl.col("q") < MAX_Q).select("feature", target="drug")
        return with_burden(design, self.sheet, self.outcome, found)

    def signed(self, design: Design) -> pl.DataFrame:
        """The tests as `split_half` takes them."""
        return self._features(design).with_columns(
            group=pl.lit(WHOLE_COHORT), outcome=pl.lit("drug"), target="drug", sign=pl.col("effect").sign()
        )

    def _features(self, design: Design) -> pl.DataFrame:
        tests = self._all(design.pooled().against_rest(self.sheet.tumours), design.min_samples)
        return DRUGS(None if tests is None else beside_gene(tests, ["drug"]))

    def _contrasts(self, design: Design) -> pl.DataFrame:
        tests = self._all(design.pooled().contrasts(self.sheet.tumours), design.min_samples)
        names = {"drug": "target", "samples": "samples_a", "controls": "samples_b"}
        return CONTRASTS(None if tests is None else tests.rename(names).with_columns(outcome=pl.lit("drug")))

    def _all(self, comparisons: Iterable[Comparison], min_samples: int) -> pl.DataFrame | None:
        """The tests of all comparisons, as one family.

        A test's weight is its feature's prior times exp(a s z), the likelihood ratio of the z between tissues for a
        shift of a (`_BETWEEN_SHIFT`) in the direction s seen within them. Either direction is as likely under the null,
        so weights are divided by the mean of prior times cosh(a z).
        """
        keys, tasks, drugs = list[pl.DataFrame](), [], np.arange(len(self.drugs))
        for comparison in comparisons:
            first = sum(map(len, keys))
            runs = (
                row_tasks(each, len(comparison.columns)) for each in (drugs, self.sheet.values, self._normal)
            )
            tasks += [_Task(comparison, first, *own) for own in zip(*runs, strict=True)]
            keys.append(comparison.keys)
        if not tasks:
            return None
        parts = pmap(partial(_test, self.calibrate, min_samples), tasks)
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        order = np.argsort(columns["p"], kind="stable")
        if not len(order):
            return None
        found = pl.DataFrame({name: column[order] for name, column in columns.items()})
        named = pl.concat(keys, rechunk=True)[found["key"]].hstack(self.drugs[found["drug_row"]])
        tests = named.hstack(found)
        prior, agreement = tests["prior"].to_numpy(), _BETWEEN_SHIFT * tests["agreement"].to_numpy()
        weights = normalised(prior * np.exp(agreement), float((prior * np.cosh(agreement)).mean()))
        return tests.with_columns(
            q=weighted_q(tests["p"].to_numpy(), weights), weight=weights, response=RESPONSE
        )


def _test(calibrate: bool, min_samples: int, task: _Task) -> dict[str, np.ndarray]:
    (keys, columns, edges, labels, weights), values = (
        task.comparison,
        task.values.take(task.comparison.columns, axis=1),
    )
    measured, between = ~np.isnan(values), np.zeros(1)
    if calibrate and len(edges) > 2:
        normal = task.normal.take(columns, axis=1)
        scores, between = aligned_scores(normal, edges), between_blocks(normal, labels, edges)
    else:
        scores = rank(values, edges).scores
    statistics = RankTest(weights, edges)(scores, measured)
    present, has, (samples, fewer) = (
        measured.astype(float),
        labels.T.astype(float),
        np.zeros((2, *statistics.z.shape)),
    )
    for span, total in zip(
        spans(edges), np.add.reduceat(present, edges[:-1], axis=1).T[:, :, None], strict=True
    ):
        samples += (chosen := present[:, span] @ has[span])
        fewer += np.minimum(chosen, total - chosen)
    cells = drug, labeling = np.nonzero((fewer >= min_samples) & scores.any(axis=1, keepdims=True))
    effect, effect_size = mean_differences(values, labels, weights, edges)
    shifts = median_shifts(values, labels) if "feature" in keys.columns else effect * np.nan
    return {
        "drug_row": task.drugs[drug],
        "key": task.first_key + labeling,
        "samples": samples[cells],
        "controls": measured.sum(axis=1)[drug] - samples[cells],
        "effect": effect[cells],
        "effect_size": effect_size[cells],
        "median_shift": shifts[cells],
        "agreement": (between * np.sign(statistics.z))[cells],
        "p": as_p(corrected_log_p(statistics) if calibrate else normal_log_p(statistics.z))[cells],
    }


def _reading(measure: str | None) -> str:
    if measure is None:
        return (
            "Neither the heading nor the file's name tells what the drug responses measure. Give --drug-measure to "
            "have results say more sensitive or more resistant."
        )
    side = "lower" if SENSITIVE_SIGN[measure] < 0 else "higher"
    return f"Drug responses are read as {measure}: {side} values mean more sensitive."
