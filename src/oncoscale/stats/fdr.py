"""False discovery rates."""

import numpy as np
from numpy.typing import ArrayLike

from oncoscale.arrays import Floats


def benjamini_hochberg(p: ArrayLike) -> Floats:
    """Benjamini-Hochberg q-values."""
    values = np.asarray(p, dtype=np.float64)
    order = np.argsort(values)
    scaled = values[order] * len(values) / np.arange(1, len(values) + 1)
    q = np.empty_like(values)
    q[order] = np.minimum(np.minimum.accumulate(scaled[::-1])[::-1], 1.0)
    return q


def weighted_q(p: Floats, shares: Floats) -> Floats:
    """Weighted Benjamini-Hochberg q-values (Genovese et al. 2006): q = min of p / (share x rank), and at least p.

    ``shares`` of the error rate sum to at most 1 over every test that could have been made, and must not depend on
    the p-values. Tests that are not given count as p = 1, so the rate holds however the given ones were chosen.
    """
    return np.maximum(benjamini_hochberg(p / (shares * max(len(p), 1))), p)
