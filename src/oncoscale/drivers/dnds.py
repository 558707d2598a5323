"""dN/dS for each gene, by the likelihood of dNdScv (Martincorena et al. 2017)."""

from collections.abc import Collection

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.special import xlogy

from oncoscale.analysis import Result
from oncoscale.arrays import Floats
from oncoscale.background.counts import FRAMESHIFT, SILENT, count_table
from oncoscale.background.model import Background
from oncoscale.cohort.mutations import CLASSES
from oncoscale.drivers.tables import DNDS
from oncoscale.stats.fdr import benjamini_hochberg

#: The fall in log likelihood at the ends of a 95% interval.
DROP = 3.841459 / 2
#: The same for a count of zero. This is the mid-p limit: `DROP` would miss the truth one time in seven.
DROP_AT_ZERO = -np.log(0.05)


def dnds(observed: ArrayLike, expected: ArrayLike, theta: ArrayLike) -> pl.DataFrame:
    """Row for row, the ratios of the table ``dnds`` with their 95% intervals, and ``p``.

    A gene's counts are Poisson, with means ``rate * ratio * expected``. Its rate is gamma, with mean 1 and
    shape ``theta``, and is estimated from that and its silent count. Intervals profile over the rate.

    Parameters
    ----------
    observed, expected
        Genes x (silent, missense, nonsense, splice).
    theta
        One for all genes, or one for each.
    """
    counts, means = np.asarray(observed, np.float64).T, np.asarray(expected, np.float64).T
    shape = np.minimum(np.asarray(theta, np.float64), 1e9)
    classes = {
        "missense": (counts[1], means[1]),
        "truncating": (counts[2] + counts[3], means[2] + means[3]),
        "nonsense": (counts[2], means[2]),
        "splice": (counts[3], means[3]),
    }

    def fit(count: Floats, mean: Floats) -> tuple[Floats, Floats]:
        """The rate that best explains counts held neutral, and the log likelihood that depends on it."""
        rate = (count + shape - 1) / (mean + shape)
        rate = np.where(shape <= 1, np.maximum(rate, 1), rate)
        return rate, (count + shape - 1) * np.log(rate) - (rate - 1) * shape - rate * mean

    # A class that cannot occur says nothing, whatever was seen in it.
    tested = [(count * (mean > 0), mean) for count, mean in (classes["missense"], classes["truncating"])]
    rate, free = fit(counts[0], means[0])
    _, neutral = fit(counts[0] + tested[0][0] + tested[1][0], means[0] + tested[0][1] + tested[1][1])
    gain = free - neutral + sum(xlogy(count, count) - xlogy(count, mean) - count for count, mean in tested)
    columns = {"p": np.exp(-np.maximum(gain, 0))}  # chi-squared with two degrees of freedom
    weight = means[0] + shape
    for name, (count, mean) in classes.items():
        scale = weight / np.where(mean > 0, mean, np.nan)
        for suffix, odds in zip(("", "_low", "_high"), _odds(count, rate * weight), strict=True):
            columns[name + suffix] = odds * scale
    return pl.DataFrame(columns, nan_to_null=True)


def _odds(count: Floats, against: Floats) -> tuple[Floats, Floats, Floats]:
    """Odds and their limits: with the rate profiled out, a count is binomial ``against`` its evidence."""
    low, high = np.zeros(len(count)), np.expm1(np.minimum(DROP_AT_ZERO / against, 600))
    some = count > 0
    hits, misses = count[some], against[some]
    share = hits / (hits + misses)
    # Newton's method, in the log of the odds over their estimate. The likelihood is concave there.
    shift = np.outer([-1, 1], np.sqrt(2 * DROP * (1 / hits + 1 / misses)))
    for _ in range(6):
        grown = share * np.exp(np.minimum(shift, 600))
        height = hits * shift - (hits + misses) * np.log1p(grown - share) + DROP
        shift = np.minimum(shift - height / (hits - (hits + misses) * grown / (1 + grown - share)), 600)
    low[some], high[some] = hits / misses * np.exp(shift)
    return count / against, low, high


def dnds_table(background: Background, recurrent: Collection[str] = ()) -> Result:
    """dN/dS of every gene tested, against the background's expectations.

    Repeats of one change count in full only in the ``recurrent`` genes: elsewhere a shared origin is as likely.
    """
    genes, mutations = background.genes, background.mutations
    whole = genes["gene"].is_in(list(recurrent)).gather(mutations["row"]) & ~mutations["redundant"]
    counted = mutations["independent"] | (mutations["repeated"] & whole)
    observed = count_table(mutations, len(genes), counted.to_numpy())[:, :FRAMESHIFT]
    expected = genes.select(f"expected_{name}" for name in CLASSES[:FRAMESHIFT]).to_numpy()
    # A file without silent calls leaves the rate at its prior's mode. One call moves that to the mean.
    observed[expected[:, SILENT] == 0, SILENT] = 1
    shape = genes.select(pl.min_horizontal("shape", "missense_shape")).to_series()
    table = dnds(observed, expected, shape.to_numpy())
    # Such a gamma has no mode, and the likelihood then takes any low count for negative selection.
    table = table.with_columns(p=pl.when(shape > 1).then("p").otherwise(1.0))
    table = table.with_columns(genes["gene"], q=benjamini_hochberg(table["p"].to_numpy()))
    return Result(dnds=DNDS(table.sort("p", "gene")))
