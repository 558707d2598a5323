"""The chance that so many of some events fall at sites whose rates are uneven and unknown."""

import math

import numpy as np

from oncoscale.jit import kernel

#: Rates are bounded, so the log-normal is followed only down to this log chance for a site.
DEEPEST = math.log(1e-11)


@kernel
def log_gamma(x: float) -> float:
    """By Stirling's series. The C library's writes a global variable, over which threads would fight."""
    shifted = 1.0
    while x < 8:
        shifted, x = shifted * x, x + 1
    inverse = 1 / x
    square = inverse * inverse
    series = (1 / 12 - (1 / 360 - (1 / 1260 - square / 1680) * square) * square) * inverse
    value = (x - 0.5) * math.log(x) - x + series + math.log(2 * math.pi) / 2
    return value if shifted == 1 else value - math.log(shifted)


@kernel
def log_tail(k: float, n: float, share: float, shape: float, limit: float) -> float:
    """Log P(K >= k) for a beta-binomial of ``n`` trials, mean ``share`` and first shape parameter ``shape``.

    Counts up to the mean give 0. After 64 terms the rest is summed as a geometric series. The sum stops once it is
    above ``limit``, so a value above that says only so much; with a limit of 0 every value is exact.
    """
    if k <= n * share:
        return 0.0
    if k > n:
        return -np.inf
    a, b = shape, shape * (1 - share) / share
    first = log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(n - k + 1) - log_gamma(a + b + n)
    first += log_gamma(a + k) + log_gamma(b + n - k) + log_gamma(a + b) - log_gamma(a) - log_gamma(b)
    if first > limit:
        return min(first, 0.0)
    total, term, j, enough = 1.0, 1.0, k, 1.001 * math.exp(limit - first)
    while j < n and total < enough:
        ratio = (n - j) * (a + j) / ((j + 1) * (b + n - j - 1))
        if ratio < 1 and (j >= k + 64 or term < 1e-5 * total):
            total += term * ratio / (1 - ratio)
            break
        term *= ratio
        total += term
        j += 1
    return min(first + math.log(total), 0.0)


@kernel
def least_log_tail(k: float, n: float, share: float, shape: float) -> float:
    """A quick lower bound on `log_tail`, which shows most windows of a scan to be too empty to matter.

    Below half of the trials the count leans to the right, so that its tail is no lighter than the normal one, which
    is above ``exp(-z^2 / 2 - 3)`` up to z = 4. Further out, or with a tiny shape, nothing is claimed.
    """
    square = (k - n * share) ** 2 * (shape + share) / (n * share * (1 - share) * (shape + n * share))
    return -square / 2 - 3 if square <= 16 and 2 * k <= n and shape >= 0.05 else -np.inf


@kernel
def log_site_count_tail(k: float, n: float, share: float, variance: float) -> float:
    """Log P(K >= k) for one site of mean ``share`` whose rate is log-normal, given ``n`` events in all.

    That is the chance that the site's log odds exceed those of a Beta(k, n - k + 1), which is summed over a grid.
    """
    rest = n - k + 1
    mode, step = math.log(k / rest), 0.5 * math.sqrt(1 / k + 1 / rest)
    centre = math.log(share / (1 - share)) - variance / 2
    tail = mass = 0.0
    for point in range(-30, 20):
        odds = mode + point * step
        density = math.exp(k * point * step - (n + 1) * math.log((1 + math.exp(odds)) / (1 + k / rest)))
        tail += density * math.erfc((odds - centre) / math.sqrt(2 * variance)) / 2
        mass += density
    return math.log(tail / mass)


@kernel
def tempered(k: float, n: float, share: float, rate: float, spread: float) -> float:
    """The count that is as rare at a site with a gamma rate as ``k`` is at one with a log-normal rate, if less.

    Real site rates have the heavier tail. Counts that are cut down so can be tested as though they had the gamma's.
    Events past `DEEPEST` count in full.
    """
    if k < 4 or not n * share < k or share >= 0.5:
        return k
    rest, variance = n - k, math.log1p(spread / rate)
    low, within = 3.0, k
    if log_site_count_tail(k, n, share, variance) < DEEPEST:
        while within - low > 1:
            middle = (low + within) // 2
            if log_site_count_tail(middle, rest + middle, share, variance) < DEEPEST:
                within = middle
            else:
                low = middle
    heavy = log_site_count_tail(within, rest + within, share, variance)
    fewer = max(3.0, math.floor(rest * share))
    while fewer < within and log_tail(fewer, rest + fewer, share, rate / spread, heavy) > heavy:
        fewer += 1
    return fewer + k - within
