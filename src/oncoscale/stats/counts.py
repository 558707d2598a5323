"""Overdispersed counts: regression, spread and tails."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betainc, gammaln

from oncoscale.arrays import Floats


def upper_tail(count: ArrayLike, mean: ArrayLike, shape: ArrayLike) -> Floats:
    """P(N >= count) for a negative binomial N."""
    n, mu, theta = np.broadcast_arrays(*(np.asarray(each, float) for each in (count, mean, shape)))
    p, some = np.ones(n.shape), n > 0  # most genes of a small cohort have no count
    p[some] = betainc(n[some], theta[some], (mu / (mu + theta))[some])
    return p


def log_likelihood(count: Floats, mean: Floats, shape: float) -> Floats:
    """The negative binomial log-probability of a count."""
    constant = gammaln(count + shape) - gammaln(shape) - gammaln(count + 1) + shape * np.log(shape)
    return constant + count * np.log(mean + 1e-300) - (count + shape) * np.log(shape + mean)


def regress(
    counts: Floats,
    design: Floats,
    exposure: Floats,
    *,
    variance: Floats | float,
    centre: Floats,
    spread: Floats,
) -> Floats:
    """The coefficients b for counts with mean ``exposure * exp(design @ b)``.

    The rate has relative variance ``variance`` about that mean, and each coefficient a normal prior, which
    decides when there are few counts.
    """
    coefficients, precision = centre.copy(), spread**-2.0
    for _ in range(30):
        mean = exposure * np.exp(design @ coefficients)
        damping = 1 / (1 + variance * mean)
        slope = design.T @ ((counts - mean) * damping) - precision * (coefficients - centre)
        curvature = (design.T * (mean * damping)) @ design + np.diag(precision)
        step = np.linalg.solve(curvature, slope)
        largest = np.abs(design @ step).max(initial=0)
        coefficients += step / max(1.0, largest / 2)
        if largest < 0.01:
            break
    return coefficients


def rate_covariance(
    a: Floats, mean_a: Floats, b: Floats, mean_b: Floats, guess: float
) -> tuple[float, float]:
    """The relative covariance of the rates behind two sets of counts, and the precision of that estimate.

    Given the same array twice, it is the relative variance beyond Poisson noise.
    """
    weight = 1 / ((1 + guess * mean_a) * (1 + guess * mean_b))
    product = (a - mean_a) * (b - mean_b) - (a if a is b else 0)
    information = float(np.sum(weight * mean_a * mean_b)) + 1e-9
    return float(np.sum(weight * product)) / information, information / (2 if a is b else 1)


def neighbour_sums(values: Floats, line: NDArray[np.integer], reach: int) -> Floats:
    """For items in order along several lines, the sum of the others within ``reach``, the nearest counting most.

    ``line`` numbers the lines in rising order.
    """
    places = np.arange(len(values)) + reach * (line.astype(np.int64) + 1)
    spaced = np.bincount(places, values, minlength=2 * reach + 1)
    side = np.arange(1, reach + 1) / reach
    return np.convolve(spaced, [*side, 0, *side[::-1]], "same")[places]
