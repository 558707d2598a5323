"""The size of an association, in the units of its outcome."""

import numpy as np

from oncoscale.arrays import Floats, Ints, Mask
from oncoscale.associations.kernels import find_ranks
from oncoscale.associations.ranks import centred, spans

#: Expression is pulled in to this many widths of a gene's central 90% beyond it: 8 standard deviations, if normal.
_FENCE = 2


def mean_differences(values: Floats, labels: Mask, weights: Floats, edges: Ints) -> tuple[Floats, Floats]:
    """Outcomes x labelings: the difference in means, and the same in standard deviations within blocks.

    It is b in the least-squares fit of value = block's mean + b label + c burden, with as much of burden as the
    ``weights`` leave out: b = sum(w y) / sum(w x), for values y and labels x centred within blocks. NaN is missing.
    """
    missing = np.isnan(values)
    present = (~missing if missing.any() else np.ones((1, values.shape[1]))).astype(float)
    x, w = labels.T.astype(float), weights.T
    product, totals = present @ (w * x), np.add.reduceat(present, edges[:-1], axis=1)
    for span, total in zip(spans(edges), totals.clip(1).T[:, :, None], strict=True):
        product -= (present[:, span] @ x[span]) * (present[:, span] @ w[span]) / total
    freedom = (totals - 1).clip(0).sum(axis=1, keepdims=True)
    y = centred(values, edges)
    effect = y @ w / np.where(product > 1e-9, product, np.nan)
    deviation = np.sqrt(np.vecdot(y, y)[:, None] / freedom.clip(1))
    return effect, effect / np.where(deviation > 0, deviation, np.nan)


def median_shifts(values: Floats, labels: Mask) -> Floats:
    """Outcomes x labelings: the median of the labelled values minus that of the others. NaN is missing."""
    order, present = np.argsort(values, axis=1), (~np.isnan(values)).astype(float)
    has, rest = (present @ labels.T).astype(np.int32), (present @ ~labels.T).astype(np.int32)
    ranks = np.stack([has - 1, has, rest - 1, rest], axis=1) // 2
    places = np.zeros_like(ranks)
    find_ranks(order, np.ascontiguousarray(labels.T, np.int32), ranks, np.zeros_like(has), places)
    rows = np.arange(len(values))[:, None, None]
    middles = values[rows, order[rows, places.clip(max=values.shape[1] - 1)]]
    return middles[:, :2].mean(axis=1) - middles[:, 2:].mean(axis=1)


def expression_effects(
    columns: Ints, labels: Mask, weights: Floats, edges: Ints, linear: bool, values: Floats
) -> Floats:
    """Both `mean_differences` in some columns of expression: of log2(value + 1) if ``linear``, without wild values.

    Z-scores of linear values reach thousands, so that one tumour would make a gene's mean.
    """
    values = values.take(columns, axis=1)
    values = np.log2(values.clip(0) + 1) if linear else values
    counts = np.count_nonzero(~np.isnan(values), axis=1)[:, None]
    places = ((counts - 1).clip(0) * np.array([0.05, 0.95])).round().astype(np.int64)
    low, high = np.take_along_axis(np.sort(values, axis=1), places, axis=1).T[:, :, None]
    margin = np.where(high > low, _FENCE * (high - low), np.inf)
    return np.array(mean_differences(values.clip(low - margin, high + margin), labels, weights, edges))
