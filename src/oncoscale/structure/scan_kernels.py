"""Kernels of the 3D scan.

Each residue is the centre of a nest of `LEVELS` neighbourhoods in each family (spheres, stretches). With
``nest = family * residues + centre``, neighbourhood ``nest * LEVELS + level`` holds the residues
``members[starts[nest * LEVELS] : starts[nest * LEVELS + level + 1]]``. Membership is symmetric.
"""

import math

import numpy as np

from oncoscale.arrays import Floats, Ints
from oncoscale.jit import kernel
from oncoscale.stats.site_counts import log_tail, tempered

LEVELS = 5
#: Rows of a table of critical counts: the count, its tail, and the chance of one more given that many.
COUNT, MASS, ONWARD = range(3)
#: Tails that differ by less than this are tied.
TIE = 1.001


@kernel
def close_pairs(xyz: Floats, reach: float, pairs: Ints, distances: Floats) -> int:
    """Count the pairs of points within ``reach``, and list as many as there is room for."""
    found = 0
    for a in range(len(xyz)):
        for b in range(a + 1, len(xyz)):
            x, y, z = xyz[a, 0] - xyz[b, 0], xyz[a, 1] - xyz[b, 1], xyz[a, 2] - xyz[b, 2]
            square = x * x + y * y + z * z
            if square <= reach * reach:
                if found < len(distances):
                    pairs[0, found], pairs[1, found], distances[found] = a, b, math.sqrt(square)
                found += 1
    return found


@kernel
def group(keys: Ints, values: Ints, cursors: Ints, grouped: Ints) -> None:
    """Counting sort: put each value at its key's cursor."""
    for at in range(len(keys)):
        grouped[cursors[keys[at]]] = values[at]
        cursors[keys[at]] += 1


@kernel
def sums(starts: Ints, members: Ints, values: Floats, totals: Floats) -> None:
    total = 0.0
    for s in range(len(totals)):
        total = total if s % LEVELS else 0.0
        for at in range(starts[s], starts[s + 1]):
            total += values[members[at]]
        totals[s] = total


@kernel
def temper(counts: Floats, rate: Floats, spread: Floats) -> None:
    """Replace each count by its `tempered` one."""
    n = total = 0.0
    for at in range(len(counts)):
        n, total = n + counts[at], total + rate[at]
    for at in range(len(counts)):
        counts[at] = tempered(counts[at], n, rate[at] / total, rate[at], spread[at])


@kernel
def count_tails(counts: Floats, n: float, share: Floats, shape: Floats, tails: Floats) -> None:
    """The log beta-binomial tail of each neighbourhood with two mutations and at most half the weight."""
    for s in range(len(counts)):
        if counts[s] >= 2 and share[s] <= 0.5:
            tails[s] = log_tail(counts[s], n, share[s], shape[s], 0.0)


@kernel
def critical_counts(
    n: int, share: Floats, shape: Floats, tail: float, terms: Floats, critical: Floats
) -> None:
    """For each neighbourhood, the least count whose beta-binomial tail is at most ``tail``."""
    for s in range(len(share)):
        if not 0 < share[s] <= 0.5:
            continue
        a, b = shape[s], shape[s] * (1 - share[s]) / share[s]
        k, total = 0, 1e-280
        terms[0] = total
        while k < n and terms[k] > 1e-5 * tail * total:
            terms[k + 1] = terms[k] * ((n - k) * (a + k) / ((k + 1) * (b + n - k - 1)))
            k += 1
            total += terms[k]
        above = 0.0
        while k >= 2 and k > n * share[s] and above + terms[k] <= TIE * tail * total:
            critical[COUNT, s], critical[ONWARD, s] = k, above / (above + terms[k])
            above += terms[k]
            k -= 1
        critical[MASS, s] = above / total


@kernel
def site_tails(
    starts: Ints, members: Ints, chance: Floats, sites: int, regional: float, terms: Floats, tails: Floats
) -> None:
    """Fill ``tails[s, k]``: the chance that k or more of ``sites`` mutated residues lie in neighbourhood s.

    Residues are mutated independently, each with its ``chance``. The count inside is exact; the count outside
    is the binomial with its mean and variance, which is exact when chances are even. A neighbourhood's own
    rate varies with the squared coefficient ``regional``, which widens its count as a beta widens a binomial.
    """
    most = min(sites, tails.shape[1] - 1)
    all_squares = 0.0
    for value in chance:
        all_squares += value * value
    for s in range(len(tails)):
        if s % LEVELS == 0:
            terms[0], top, inside, inside_squares = 1.0, 0, 0.0, 0.0
        for at in range(starts[s], starts[s + 1]):
            own = chance[members[at]]
            inside, inside_squares = inside + own, inside_squares + own * own
            if own > 0:
                if top < most:
                    top += 1
                    terms[top] = 0.0
                for k in range(top, 0, -1):
                    terms[k] += own * (terms[k - 1] - terms[k])
                terms[0] *= 1 - own
        mean, squares = sites - inside, all_squares - inside_squares
        if mean < sites / 2:
            for k in range(most + 1):
                tails[s, k] = 1.0
            continue
        others, odds = mean * mean / squares, squares / (mean - squares)
        # A residue's chance is 1 - exp(-rate). From that follows how far two residues inside are correlated.
        usual = inside_squares / inside
        related = regional * (1 - usual) * math.log1p(-usual) ** 2 / usual
        hit, miss, size = (
            related / (1 - related) / usual,
            related / (1 - related) / (1 - usual),
            inside / usual,
        )
        weight = 1.0
        for k in range(top, -1, -1):
            tails[s, k] = terms[k] * weight + (tails[s, k + 1] if k < top else 0.0)
            weight *= max(others - (sites - k), 0.0) / (sites - k + 1) * odds
            weight *= (1 + hit * inside) / (1 + hit * (k - 1))
            weight *= (1 + miss * max(size - k, 0.0)) / (1 + miss * (size - inside))
        total = tails[s, 0]
        for k in range(top + 1):
            tails[s, k] /= total


@kernel
def _search(cumulative: Floats, low: int, high: int) -> int:
    """An index from ``low`` up to ``high``, by the weights whose running sums, from 0, are given."""
    target = cumulative[low] + np.random.random() * (cumulative[high] - cumulative[low])
    while high - low > 1:
        middle = (low + high) // 2
        if cumulative[middle] <= target:
            low = middle
        else:
            high = middle
    return low


@kernel
def overlaps(
    starts: Ints,
    members: Ints,
    critical: Floats,
    masses: Floats,
    weights: Floats,
    member_weights: Floats,
    shape: Floats,
    n: int,
    seed: int,
    work: Ints,
    shares: Floats,
) -> None:
    """Draw null proteins in which some neighbourhood is critical; ``shares`` gets 1 / the number that are.

    ``masses``, ``weights`` and ``member_weights`` are running sums. With a ``shape`` for each neighbourhood,
    mutations come from Polya urns; with an empty one, no residue is drawn twice. ``work`` is four rows of
    zeros, each as long as ``n`` and as the list of neighbourhoods.
    """
    np.random.seed(seed)
    size, sets, urn = len(weights) - 1, len(masses) - 1, len(shape) > 0
    zero = size - size
    picks, counts, inside, hits = work[0], work[1], work[2], work[3]
    for draw in range(len(shares)):
        chosen = _search(masses, zero, sets)
        low, high = starts[chosen - chosen % LEVELS], starts[chosen + 1]
        k = int(critical[COUNT, chosen])
        while k < n and np.random.random() < critical[ONWARD, chosen]:
            k += 1
        for at in range(low, high):
            inside[members[at]] = draw + 1
        first, fresh = 0, shape[chosen] if urn else 1.0
        for pick in range(n):
            if pick == k:
                first = k
                fresh *= weights[size] / (member_weights[high] - member_weights[low]) - 1
            repeat = np.random.random() * (fresh + pick - first) - fresh if urn else -1.0
            residue = picks[first + int(max(repeat, 0.0))]
            for _ in range(0 if repeat >= 0 else 100):
                residue = (
                    members[_search(member_weights, low, high)] if pick < k else _search(weights, zero, size)
                )
                if (pick < k or inside[residue] != draw + 1) and (urn or counts[residue] == 0):
                    break
            picks[pick] = residue
            counts[residue] += 1
        for pick in range(n):
            residue = picks[pick]
            for family in range(0, sets if counts[residue] else 0, size * LEVELS):
                for level in range(LEVELS):
                    own = family + residue * LEVELS + level
                    for at in range(starts[own], starts[own + 1]):
                        hits[family + members[at] * LEVELS + level] += counts[residue]
            counts[residue] = 0
        reached = 0
        for nest in range(0, sets, LEVELS):
            held = 0
            for s in range(nest, nest + LEVELS):
                held += hits[s]
                hits[s] = 0
                reached += held >= critical[COUNT, s]
        shares[draw] = 1 / max(reached, 1)


@kernel
def shifted_contacts(values: Floats, pairs: Ints, closeness: Floats, scores: Floats) -> None:
    """For each rotation of ``values`` along the chain, the sum over contacts of both ends' values."""
    size = len(values)
    for site in range(size):
        for contact in range(len(closeness) if values[site] > 0 else 0):
            shift = pairs[0, contact] - site
            partner = pairs[1, contact] - shift
            value = values[partner if partner < size else partner - size]
            if value > 0:
                scores[shift] += closeness[contact] * values[site] * value
