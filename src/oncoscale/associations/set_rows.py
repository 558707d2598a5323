"""The tests of gene sets as one table, with their false discovery rates.

There may be millions of rows, so they are numbers until they are sorted, and get their names last.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from oncoscale.associations.design import Comparison, beside_gene
from oncoscale.associations.priors import normalised, weighted_q
from oncoscale.associations.ranks import as_p
from oncoscale.associations.sets import SetTests
from oncoscale.stats.fdr import benjamini_hochberg

#: A feature whose test of all genes passes this rate surely moves expression. Its genes and sets are then corrected
#: among themselves alone. Without any effect, this adds at most 0.01 to the chance of a false call.
MOVING_Q = 0.01


def set_rows(
    comparisons: Sequence[Comparison], found: Sequence[SetTests], names: pl.Series, *, by_labeling: bool
) -> pl.DataFrame:
    """A row for each labeling and each of the sets with these ``names`` that has a measured gene, the best first.

    The tests of all genes are one weighted family, and those of gene sets another. With ``by_labeling``, no set's q is
    below its rate among its labeling's sets, so that a feature with many findings does not lower the bar for the
    others. That rate alone counts where the labeling is ``moving``.
    """
    keys = pl.concat([comparison.keys for comparison in comparisons], rechunk=True)
    counts = [comparison.labels.sum(axis=1) for comparison in comparisons]
    sizes, samples = list(map(len, counts)), np.concatenate(counts)
    keys = keys.with_columns(
        part=np.repeat(np.arange(len(sizes)), sizes),
        labeling=np.concatenate([np.arange(size) for size in sizes]),
        samples=samples,
        controls=np.repeat([len(comparison.columns) for comparison in comparisons], sizes) - samples,
    )
    parts = [
        _numbers(tests, first, by_labeling)
        for tests, first in zip(found, np.cumsum([0, *sizes]), strict=False)
    ]
    rows = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    key, own_q, log_p = rows.pop("key"), rows.pop("own_q"), rows.pop("log_p")

    p, whole, q, moving = as_p(log_p), rows["set_row"] == 0, np.ones(len(key)), np.zeros(len(keys), bool)
    for family in (whole, ~whole):
        q[family] = weighted_q(p[family], normalised(keys["prior"].to_numpy()[key[family]]))
    moving[key[whole]] = (q[whole] < MOVING_Q) & by_labeling
    q = np.where(moving[key] & ~whole, own_q, np.maximum(q, own_q))
    rows |= {"p": p, "q": q, "log10_p": log_p / np.log(10), "moving": moving[key] & whole}
    if "feature" in keys.columns:
        # A gene's features lie side by side in each set's rows, as they do among the keys.
        beside = beside_gene(keys.with_columns(p=pl.int_range(pl.len())), ["part"])
        for name in ("p_any", "p_outside"):
            step = (beside[name] - beside["p"]).fill_null(0).to_numpy()[key]
            rows[name] = np.where(step, p[np.arange(len(p)) + step], np.nan)

    text = [name for name, kind in keys.schema.items() if kind == pl.String]
    by_name = np.argsort(keys.select(pl.arg_sort_by(text)).to_series().to_numpy())
    order = np.argsort(by_name[key] * len(names) + rows["set_row"])
    order = order[np.argsort(log_p[order], kind="stable")]
    numbers = pl.DataFrame({name: column[order] for name, column in rows.items()}, nan_to_null=True)
    return keys[key[order]].hstack([names.gather(numbers["set_row"]).alias("gene_set"), *numbers])


def _numbers(tests: SetTests, first_key: int, by_labeling: bool) -> dict[str, np.ndarray]:
    sets, labelings = np.flatnonzero(tests.measured), tests.log_p.shape[1]
    log_p, own_q = tests.log_p[sets], np.zeros((len(sets), labelings))
    if by_labeling and len(sets) > 1:
        own_q[1:] = np.apply_along_axis(benjamini_hochberg, 0, as_p(log_p[1:]))
    return {
        "key": np.tile(first_key + np.arange(labelings), len(sets)),
        "set_row": sets.repeat(labelings),
        "measured": tests.measured[sets].repeat(labelings),
        "direction": tests.direction[sets].ravel(),
        "log_p": log_p.ravel(),
        "own_q": own_q.ravel(),
        "p_brown": as_p(tests.log_p_brown[sets].ravel()),
        "p_self_contained": as_p(tests.log_p_self_contained[sets].ravel()),
    }
