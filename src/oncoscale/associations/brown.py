"""Empirical Brown's Method (Poole et al. 2016), in log space and without a genes x genes matrix."""

import numpy as np
from scipy.special import gammaincc, gammaln

from oncoscale.arrays import Floats


def brown_variance(genes: Floats, sums: Floats, squares: Floats) -> Floats:
    """Each set's variance of Fisher's statistic.

    V = 4k + 2 sum over pairs of cov(w_i, w_j), and at least 4k, for k genes with the values w of `Ranks`.
    ``sums`` (sets x samples) adds w over the set's genes, and ``squares`` adds all its squares.
    Twice the sum of covariances is the variance of the sum less the sum of the variances.
    """
    return 4 * genes + np.maximum((sums**2).sum(axis=1) - squares, 0) / (sums.shape[1] - 1)


def brown_log_p(statistic: Floats, genes: Floats, variance: Floats) -> Floats:
    """Log p of -2 sum ln p under the scaled chi-square with mean 2 x ``genes`` and this variance."""
    shape, x = np.broadcast_arrays(4 * genes**2 / variance, 2 * genes * statistic / variance)
    tail = gammaincc(shape, x)
    log_p, far = np.log(np.maximum(tail, 1e-300)), tail < 1e-290
    # Legendre's continued fraction, which converges in a few terms this far out.
    shape, x, fraction = shape[far], x[far], np.zeros(far.sum())
    for term in range(20, 0, -1):
        fraction = term * (shape - term) / (x + 2 * term + 1 - shape + fraction)
    log_p[far] = shape * np.log(x) - x - gammaln(shape) - np.log(x + 1 - shape + fraction)
    return log_p
