"""Two-group rank tests within blocks, for many outcomes and labelings at once."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import erfcx, log_ndtr, ndtri

from oncoscale.arrays import Floats, Ints, Mask
from oncoscale.associations.kernels import rank_rows, shuffled_cumulants, sort_keys
from oncoscale.stats.combine import SMALLEST

#: The cells of a task that works through the rows of a matrix. Its copies then stay in the processor's cache.
_TASK_CELLS = 150_000
#: Up to this z, a statistic's shape changes its p by a few per cent, and the normal tail serves.
_NORMAL_Z = 1.5
#: A curve through four moments is trusted for this share of the way from its mean to its end.
_TRUSTED = 0.9


class Ranks(NamedTuple):
    """Outcomes x samples, each ranked within each block.

    Attributes
    ----------
    scores
        Mid-ranks over n + 1, less a half (van Elteren's scores); 0 where the value is missing.
    w
        For Brown's method: -2 ln of the share of the block's values that are no larger, less its mean in the row; 0
        where the value is missing.
    measured
        Where it is not.
    varying
        For each outcome, the samples that have a value other than their block's commonest.
    """

    scores: Floats
    w: Floats
    measured: Mask
    varying: Ints


class Statistics(NamedTuple):
    """Standard scores, and the skewness and excess kurtosis that they have when labels are shuffled."""

    z: Floats
    skewness: Floats
    kurtosis: Floats


def spans(edges: Ints) -> Iterator[slice]:
    """The samples of each block, from the first sample of each and then the end."""
    return (slice(start, stop) for start, stop in pairwise(edges.tolist()))


def row_tasks(values: np.ndarray, width: int) -> list[np.ndarray]:
    """A matrix cut into runs of rows, for work that needs ``width`` cells for each row."""
    return np.array_split(values, min(len(values) * width // _TASK_CELLS + 1, max(len(values), 1)))


def rank(values: Floats, edges: Ints, columns: Ints | None = None) -> Ranks:
    """Rank each row, or these ``columns`` of it, within each block. NaN is missing."""
    columns = np.arange(values.shape[1]) if columns is None else columns
    keys, low = np.empty((len(values), len(columns)), np.int64), (1 << len(columns).bit_length()) - 1
    sort_keys(np.require(values, float, ["C", "W"]).view(np.int64), columns, low, keys)
    for span in spans(edges):
        keys[:, span].sort(axis=1)
    ranks = Ranks(
        np.empty(keys.shape), np.empty(keys.shape), np.ones(keys.shape, bool), np.zeros(len(keys), np.int64)
    )
    rank_rows(keys, low, edges, 2 * np.log(np.arange(len(columns) + 1).clip(1)), *ranks)
    return ranks


def centred(values: Floats, edges: Ints) -> Floats:
    """Each value less the mean of its row and block; 0 where it is missing."""
    missing, starts = np.isnan(values), edges[:-1]
    if not missing.any():
        return values - (np.add.reduceat(values, starts, axis=1) / np.diff(edges)).repeat(
            np.diff(edges), axis=1
        )
    known, counts = np.where(missing, 0, values), np.add.reduceat(~missing, starts, axis=1, dtype=np.int32)
    known -= (np.add.reduceat(known, starts, axis=1) / counts.clip(1)).repeat(np.diff(edges), axis=1)
    known *= ~missing
    return known


def normal_scores(values: Floats) -> Floats:
    """The normal quantile of each value's mid-rank in its whole row. NaN stays."""
    ranks = rank(values, np.array([0, values.shape[1]]))
    return np.where(ranks.measured, ndtri(ranks.scores + 0.5), np.nan)


def aligned_scores(values: Floats, edges: Ints) -> Floats:
    """Hodges and Lehmann's aligned ranks: values less their block's mean, ranked across blocks, and centred in each.

    Ranks within a small block cannot show that a value is extreme, and these can. In one block they are the same.
    """
    gaps = 0 * values
    # Rounding keeps equal values tied, whatever order their blocks were summed in.
    aligned = centred(values, edges).round(9) + gaps
    return centred(rank(aligned, edges[[0, -1]]).scores + gaps, edges).round(12)


class RankTest:
    """The test of any scores against these labelings x samples, whose blocks begin at ``edges``.

    z = sum(a w) / sqrt(sum over blocks of sum(a^2) var(w)), for scores a that add up to 0 in each block and labels
    w. With the scores of `rank` this is van Elteren's test, and for labels of 0 and 1 in one block z^2 is
    Kruskal-Wallis's H with ties.
    """

    def __init__(self, labels: Mask | Floats, edges: Ints) -> None:
        self.edges, w = edges, centred(labels.astype(float), edges)
        square, self._weights = w * w, np.ascontiguousarray(w.T)
        sums = [
            np.add.reduceat(power, edges[:-1], axis=1) for power in (w, square, square * w, square * square)
        ]
        self._powers = np.ascontiguousarray(np.transpose(sums, (2, 0, 1)))

    def __call__(self, scores: Floats, measured: Mask | None = None) -> Statistics:
        """Outcomes x labelings. With ``measured``, only those cells are shuffled."""
        measured = np.ones(scores.shape, bool) if measured is None else measured
        out, scratch = np.zeros((3, len(scores), self._weights.shape[1])), np.empty(self._powers.shape[1:])
        shuffled_cumulants(scores, measured, self._weights, self._powers, self.edges, scratch, out)
        precision = (out[0] > 1e-9) / out[0].clip(1e-9)
        inverse = np.sqrt(precision)
        return Statistics(
            scores @ self._weights * inverse, out[1] * precision * inverse, out[2] * precision**2
        )


def normal_log_p(z: Floats) -> Floats:
    """Log of the two-sided normal p-value."""
    return np.minimum(np.log(2) + log_ndtr(-np.abs(z)), 0)


def skewed_log_tail(z: Floats, skewness: Floats) -> Floats:
    """Log of the upper tail of the inverse Gaussian that has mean 0, variance 1 and this skewness.

    Its tail is heavier than that of Pearson's type III with the same three moments. A skewness of 0 or less
    gives the normal tail.
    """
    shape = 3 / np.maximum(skewness, 1e-6)
    ratio = np.maximum(1 + z / shape, 1e-12)
    lead = log_ndtr(-z / np.sqrt(ratio))
    # The tail is Phi(-z / sqrt(ratio)) - exp(2 shape^2) Phi(-far). erfcx keeps the second term from overflowing.
    far = shape * (ratio + 1) / np.sqrt(ratio)
    rest = np.log(erfcx(far / np.sqrt(2)) / 2) - z * z / ratio / 2
    return lead + np.log1p(-np.exp(np.minimum(rest - lead, -1e-12)))


def corrected_log_p(statistics: Statistics, normal: Floats | None = None) -> Floats:
    """Log of the two-sided p-value: twice the tail of the beta curve with the statistic's four moments (Pitman 1937).

    Ranks are bounded, so the tails of a few tumours are far lighter than normal ones. Ties, such as responses capped
    at the highest dose, skew them. The shorter tail of a skewed statistic ends in a large step, and is taken to be as
    heavy as a symmetric one's. ``normal`` is `normal_log_p` of z, if that is at hand.
    """
    z, skewness, kurtosis = statistics
    log_p, far = normal_log_p(z) if normal is None else normal.copy(), np.flatnonzero(np.abs(z) > _NORMAL_Z)
    z = z.take(far)
    lean = (skewness.take(far) * np.sign(z)).clip(0)
    # Heavy ties make lumps that reach past such a curve, so skewness moves it towards its limit, the gamma curve.
    # That also serves for any greater kurtosis. Below, the curve is Beta(a, b), with r = a + b and the mean a / r.
    kurtosis = np.clip(kurtosis.take(far) + lean**2 / 2, 1.5 * lean**2 - 1.2, 1.5 * lean**2 - 1e-5)
    r = 6 * (kurtosis + 2 - lean**2) / (3 * lean**2 - 2 * kurtosis)
    width = np.sqrt((lean * (r + 2)) ** 2 + 16 * (r + 1)) / 2
    mean = 0.5 - lean * (r + 2) / (4 * width)
    step = np.minimum(np.abs(z) / width, _TRUSTED * (1 - mean))
    # Its tail as a normal deviate, by Barndorff-Nielsen's formula. Past the trusted part, that grows as z does.
    w = np.sqrt(-2 * r * (mean * np.log1p(step / mean) + (1 - mean) * np.log1p(-step / (1 - mean))))
    deviate = w + np.log(step * np.sqrt(r / (mean * (1 - mean))) / w) / w
    np.put(log_p, far, normal_log_p(deviate.clip(0) * z / (step * width)))
    return log_p


def as_p(log_p: Floats) -> Floats:
    """P-values that never reach 0."""
    return np.maximum(np.exp(log_p), SMALLEST)
