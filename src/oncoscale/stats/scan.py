"""A scan for dense windows of events on a line whose sites have uneven, unknown rates.

Site ``i`` has a gamma-distributed rate with mean ``rate[i]`` and scale ``spread[i]``, so that, given the
number of events, a window's count is beta-binomial. A window is judged by how many windows of its width
chance would make as full; these expectations are added over the widths to give a p-value for the whole
search.

A line is a table of sites, sorted by position, with the columns below. A site that is not listed has no event
and rate 1.
"""

import math

import numpy as np
from numpy.typing import NDArray

from oncoscale.arrays import Floats
from oncoscale.jit import kernel
from oncoscale.stats.site_counts import least_log_tail, log_tail, tempered

POSITION, COUNT, RATE, SPREAD = range(4)

WIDTHS = np.array([1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144], dtype=np.float64)
#: Each width's share of the error rate.
LOG_SHARES = np.log([0.4, 0.1, 0.1, 0.08, 0.08, 0.06, 0.05, 0.04, 0.03, 0.03, 0.03])

#: The squared coefficient of variation of the rate between regions, on top of that between sites.
REGIONAL = 0.1

#: Windows are taken out of a line, best first, until the best that is left has a p-value above this.
PEEL_P = 0.05

#: A window gives way to a part of itself that reaches this level both within it and in the whole line. The
#: first comparison only describes the window's shape, so it allows for just a share of the overdispersion.
REFINE_P = 0.01
REFINE_DISPERSION = 0.2

#: A site with less than this share of its window's fullest site is no edge of that window.
EDGE_SHARE = 0.1

# A window is a row of these. FIRST and LAST are rows of the line.
FIRST, LAST, BAND, EVENTS, WEIGHT, OWN_SPREAD, STATISTIC = range(7)


@kernel
def log_expected(
    k: float, n: float, width: float, weight: float, spread: float, total: float, limit: float
) -> float:
    """Log of the number of separate windows like this one that chance fills with ``k`` of ``n`` events.

    A value above ``limit`` may be too low, though never so low as the limit.
    """
    shape = 1 / (spread / weight + REGIONAL)
    share = weight / total
    least = least_log_tail(k, n, share, shape) - math.log(share)
    if least > limit:
        return least
    # Sliding windows offer more chances than tiled ones: by the slope of the log tail against log width.
    slope = 1 + shape * math.log((shape + k - 0.5) / (shape + 0.5) / (1 + n * share / shape))
    windows = math.log(min(max(slope, 1.0), width) / share)
    return log_tail(k, n, share, shape, limit - windows) + windows


@kernel
def best_window(
    line: Floats, low: int, high: int, n: float, total: float, overdispersion: float, best: Floats
) -> None:
    """Put in ``best`` the best window among rows ``low`` to ``high``. None crosses a negative count.

    A window's spread is the mean over its events, and is multiplied by ``overdispersion`` for the comparison.
    """
    best[STATISTIC] = np.inf
    for band in range(len(WIDTHS)):
        width = WIDTHS[band]
        end, events, weight, spreads = low, 0.0, width, 0.0
        fullest, lightest, evenest = 0.0, np.inf, np.inf
        for first in range(low, high):
            if line[first, COUNT] < 0:
                end = first + 1
                continue
            while (
                end < high and line[end, POSITION] < line[first, POSITION] + width and line[end, COUNT] >= 0
            ):
                events += line[end, COUNT]
                weight += line[end, RATE] - 1
                spreads += line[end, COUNT] * line[end, SPREAD]
                end += 1
            if line[first, COUNT] > 0 and events >= 2 and events * total > n * weight and 2 * weight <= total:
                spread = spreads / events
                if events > fullest or weight < lightest - 1e-9 or spread < evenest - 1e-9:
                    limit = best[STATISTIC] + LOG_SHARES[band]
                    expected = log_expected(events, n, width, weight, spread * overdispersion, total, limit)
                    if events > fullest:
                        fullest, lightest, evenest = events, weight, spread
                    if expected - LOG_SHARES[band] < best[STATISTIC]:
                        best[FIRST], best[LAST], best[BAND], best[EVENTS] = first, end - 1, band, events
                        best[WEIGHT], best[OWN_SPREAD], best[STATISTIC] = (
                            weight,
                            spread,
                            expected - LOG_SHARES[band],
                        )
            events -= line[first, COUNT]
            weight -= line[first, RATE] - 1
            spreads -= line[first, COUNT] * line[first, SPREAD]


@kernel
def log_p(window: Floats, n: float, total: float, spread: float, extra: float) -> float:
    """Log of the chance that a line's best window is as good as this; better than this if ``extra`` is 1.

    Each width adds the expectation at its own critical count, unless a wider window needs no more events.
    """
    log_sum, wider = -np.inf, n + 1
    for band in range(len(WIDTHS) - 1, -1, -1):
        width, expected = WIDTHS[band], -np.inf
        if window[STATISTIC] < np.inf and band == window[BAND]:
            k = window[EVENTS] + extra
            expected = log_expected(k, n, width, window[WEIGHT], window[OWN_SPREAD], total, np.inf)
            wider = min(wider, k)
        elif 2 * width <= total:
            k = max(2.0, math.floor(n * width / total) + 1.0)
            while k < wider:
                trial = log_expected(k, n, width, width, spread, total, window[STATISTIC] + LOG_SHARES[band])
                if trial - LOG_SHARES[band] <= window[STATISTIC]:
                    expected, wider = trial, k
                k += 1
        if expected > -np.inf:
            log_sum = max(log_sum, expected) + math.log1p(math.exp(-abs(log_sum - expected)))
    return log_sum if log_sum < -30 else math.log(-math.expm1(-math.exp(log_sum)))


@kernel
def window_p(
    line: Floats, window: Floats, n: float, total: float, spread: float, temper: bool, extra: float
) -> float:
    """`log_p` of a window within the whole line; with its site counts `tempered`, if asked."""
    if window[STATISTIC] == np.inf:
        return log_p(window, n, total, spread, extra) if extra else 0.0
    own, band, cut = window.copy(), int(window[BAND]), 0.0
    for row in range(int(window[FIRST]), int(window[LAST]) + 1 if temper else 0):
        count, rate = line[row, COUNT], line[row, RATE]
        cut += count - tempered(count, n, rate / total, rate, line[row, SPREAD])
    own[EVENTS] -= cut
    expected = log_expected(own[EVENTS], n - cut, WIDTHS[band], own[WEIGHT], own[OWN_SPREAD], total, np.inf)
    own[STATISTIC] = expected - LOG_SHARES[band]
    return log_p(own, n - cut, total, spread, extra)


@kernel
def scan_lines(
    sites: Floats,
    starts: NDArray[np.int64],
    totals: Floats,
    temper: NDArray[np.bool_],
    spread: float,
    found: Floats,
) -> Floats:
    """Scan each line, ``sites[starts[i]:starts[i + 1]]`` of total weight ``totals[i]``, and peel off windows.

    Returns a row for each line: the log p-value of its best window, with and without ties. The row of
    ``found`` at a peeled window's first site gets its last position and its log p-value. ``sites`` is used
    up. The lines marked in ``temper`` have their site counts `tempered`.
    """
    result = np.zeros((len(totals), 2))
    window, inner = np.zeros(7), np.zeros(7)
    for number in range(len(totals)):
        low, high, total, n = starts[number], starts[number + 1], totals[number], 0.0
        for row in range(low, high):
            n += sites[row, COUNT]
        best_window(sites, low, high, n, total, 1.0, window)
        p = window_p(sites, window, n, total, spread, temper[number], 0.0)
        below = window_p(sites, window, n, total, spread, temper[number], 1.0)
        result[number, 0], result[number, 1] = p, min(p, below)
        while p <= math.log(PEEL_P):
            first, last = int(window[FIRST]), int(window[LAST])
            while True:
                best_window(sites, first, last + 1, window[EVENTS], window[WEIGHT], REFINE_DISPERSION, inner)
                if inner[STATISTIC] > math.log(REFINE_P):
                    break
                alone = window_p(sites, inner, n, total, spread, temper[number], 0.0)
                if alone > math.log(REFINE_P):
                    break
                window, inner, p = inner, window, alone
                first, last = int(window[FIRST]), int(window[LAST])
            peak = 0.0
            for row in range(first, last + 1):
                peak = max(peak, sites[row, COUNT])
            while sites[first, COUNT] < EDGE_SHARE * peak:
                first += 1
            while sites[last, COUNT] < EDGE_SHARE * peak:
                last -= 1
            found[first, 0], found[first, 1] = sites[last, POSITION], p
            total = max(total - (sites[last, POSITION] - sites[first, POSITION] + 1), totals[number] / 4)
            for row in range(first, last + 1):
                n -= sites[row, COUNT]
                sites[row, COUNT] = -1
            best_window(sites, low, high, n, total, 1.0, window)
            p = window_p(sites, window, n, total, spread, temper[number], 0.0)
    return result
