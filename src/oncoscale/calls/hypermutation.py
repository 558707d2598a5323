"""Class each hypermutated tumour by what its calls show."""

import numpy as np
import polars as pl

from oncoscale.arrays import Floats, Ints
from oncoscale.calls.changes import KINDS
from oncoscale.stats.intervals import clopper_pearson

NONE, MISMATCH_REPAIR, POLE, OTHER = "none", "mismatch_repair", "POLE", "other"

#: Coding mutations in an exome at 10 for each megabase, the usual bound of hypermutation.
HYPERMUTATED = 330
#: Without a defect that its calls show, a tumour needs this many, and to be an outlier in its stratum.
EXTREME = 1000
#: Fewer calls than this, as on a small panel, show no spectrum.
FEWEST_CALLS = 20


def _share(kind: str) -> pl.Expr:
    return pl.col(kind) / pl.col("calls")


def _over(kind: str, share: float) -> pl.Expr:
    """A kind has over this share, and surely over half of it: a panel's few calls can show much by chance."""
    return (_share(kind) > share) & (pl.col(f"least {kind}") > share / 2)


#: The spectrum of failed proofreading: much C>A and T>G, with little C>G or slippage.
_POLE = _over("C>A", 0.2) & _over("T>G", 0.04) & (_share("C>G") < 0.03) & (_share("slippage") < 0.05)
#: Slippage shows failed mismatch repair. Where few indels were called, transitions of both kinds without C>G do.
_MISMATCH_REPAIR = (_share("C>G") < 0.1) & (
    (_over("slippage", 0.07) & (_share("slippage") < 0.5))
    | (
        (_share("C>G") < 0.04)
        & (_share("C>T") > 0.45)
        & _over("T>C", 0.08)
        & (_share("T>G") < 0.04)
        & _over("slippage", 0.01)
    )
)


def hypermutation(counts: Ints, coverage: Floats, strata: pl.Series) -> pl.Series:
    """Each tumour's class, from its ``counts`` of somatic coding calls of each of `KINDS`.

    ``coverage`` is the share of the exome that each tumour was assayed for.
    """
    calls = counts.sum(axis=1)
    least, heavy = np.zeros(counts.shape), (calls >= HYPERMUTATED * coverage) & (calls >= FEWEST_CALLS)
    least[heavy] = clopper_pearson(1.0 * counts[heavy], 1.0 * calls[heavy, None])[0]
    table = pl.DataFrame(counts, list(KINDS), orient="row").with_columns(
        strata,
        *pl.DataFrame(least, [f"least {name}" for name in KINDS], orient="row"),
        calls=calls,
        burden=calls / coverage,
        heavy=heavy,
    )
    burden = pl.col("burden")
    low, high = (burden.quantile(share).over("stratum") for share in (0.25, 0.75))
    named = (
        pl.when(~pl.col("heavy"))
        .then(pl.lit(NONE))
        .when(_POLE)
        .then(pl.lit(POLE))
        .when(_MISMATCH_REPAIR)
        .then(pl.lit(MISMATCH_REPAIR))
        .when(burden > pl.max_horizontal(EXTREME, high + 1.5 * (high - low)))
        .then(pl.lit(OTHER))
        .otherwise(pl.lit(NONE))
    )
    return table.select(hypermutation=named).to_series()
