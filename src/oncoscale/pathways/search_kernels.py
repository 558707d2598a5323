"""Branch and bound over bitsets, for the best sets and for the collections that reach a weight.

Weights and prices are integers, in `UNIT`s of a tumour, so that every comparison is exact. A set is a row of
event numbers padded with -1. Its *value* is its weight less the prices of its events and of the cuts
(groups of events) that it holds whole. ``effort`` is a one-element budget, about a nanosecond a unit.
"""

import numpy as np
from numpy.typing import NDArray

from oncoscale.arrays import Bits, Ints
from oncoscale.jit import kernel, popcount

#: The matrix, its rows' totals, their families, and then alpha, the least and greatest size of a set, the
#: sets that an event may join and the events that two sets may share.
Task = tuple[Bits, Ints, Ints, Ints]

UNIT = 1_000_000
HUGE = 2**60
#: In ``held``, bit ``r`` says that an event is in set ``r`` of the collection. This one says it is banned.
BANNED = 2**62
_MAX_STACK = 2**22


@kernel
def _sort(events: Ints, gains: Ints, first: int, last: int) -> None:
    """Shell sort of a range by falling gain; the ranges come nearly sorted."""
    gap = 1
    while 9 * gap < last - first:
        gap = 3 * gap + 1
    while gap:
        for i in range(first + gap, last):
            event, gain, j = events[i], gains[i], i
            while j - gap >= first and gains[j - gap] < gain:
                events[j], gains[j] = events[j - gap], gains[j - gap]
                j -= gap
            events[j], gains[j] = event, gain
        gap //= 3


@kernel
def _best_gain(gains: Ints, first: int, last: int, least: int, most: int) -> int:
    """The most that ``least`` to ``most`` events of a sorted range can add."""
    if last - first < least:
        return -HUGE
    total = 0
    for i in range(first, min(last, first + most)):
        if gains[i] <= 0 and i - first >= least:
            break
        total += gains[i]
    return total


@kernel
def weigh(task: Task, sets: Ints, weights: Ints) -> None:
    """Fill ``weights`` with those of ``sets``."""
    bits, counts, _, shape = task
    for number in range(len(sets)):
        covered = total = 0
        for member in range(sets.shape[1]):
            if sets[number, member] >= 0:
                total += counts[sets[number, member]]
        for word in range(bits.shape[1]):
            cover = np.uint64(0)
            for member in range(sets.shape[1]):
                if sets[number, member] >= 0:
                    cover |= bits[sets[number, member], word]
            covered += popcount(cover)
        weights[number] = UNIT * covered - shape[0] * (total - covered)


@kernel
def write_columns(
    sets: Ints,
    cuts: Ints,
    rows: Ints,
    known: int,
    sizes: Ints,
    starts: NDArray[np.int32],
    entries: NDArray[np.int32],
) -> tuple[int, int]:
    """The sparse columns of ``sets`` for a `Master` of ``known`` rows. Returns the new rows and the entries."""
    new = filled = 0
    for number in range(len(sets)):
        starts[number], entries[filled] = filled, 0
        filled += 1
        for member in range(sets.shape[1]):
            event = sets[number, member]
            if event >= 0:
                if rows[event] == 0:
                    rows[event] = known + new
                    new += 1
                entries[filled] = rows[event]
                filled += 1
        sizes[number] = filled - starts[number] - 1
        for cut in range(len(cuts)):
            missing = cuts.shape[1] - 1
            for column in range(1, cuts.shape[1]):
                for member in range(sets.shape[1]):
                    missing -= sets[number, member] == cuts[cut, column]
            if missing == 0:
                entries[filled] = cuts[cut, 0]
                filled += 1
    return new, filled


@kernel
def best_sets(
    task: Task, price: Ints, cuts: Ints, held: Ints, window: Ints, sets: Ints, ranks: Ints, effort: Ints
) -> tuple[int, int]:
    """Fill ``sets`` with the sets of highest rank in a window, best first, and ``ranks`` with their ranks.

    A rank is a value and then a hash, which breaks ties; ``window`` is the least value, the greatest rank, and
    whether any of the sets that tie for the last place will do. A row of ``cuts`` is a price and then events.
    Returns the number of sets and, if the effort ran out, a bound on the values not examined (else ``-HUGE``).

    An event adds no more to a set than it would add to any part of that set. So the gains against the set
    so far, sorted, bound all its extensions.
    """
    bits, counts, family, shape = task
    alpha, least, most, reuse, shared = shape[0], shape[1], shape[2], shape[3], shape[4]
    floor, total, words, page = window[0], len(bits), bits.shape[1], len(sets)
    room = min((most + 1) * total, _MAX_STACK + total)
    events, gains = np.empty(room, np.int64), np.empty(room, np.int64)
    cover = np.zeros((most + 1, words), np.uint64)
    path = np.zeros((5, most + 1), np.int64)
    chosen, at, end, value, closed = path[0], path[1], path[2], path[3], path[4]
    toll = np.zeros(total, np.int64)
    closed[0] = BANNED if shared else -1
    for event in range(total):
        if not held[event] & closed[0] and popcount(np.uint64(held[event])) < reuse:
            events[end[0]], gains[end[0]] = event, UNIT * counts[event] - price[event]
            end[0] += 1
    _sort(events, gains, at[0], end[0])
    effort[0] -= 500 + 10 * total
    found = depth = 0
    none = len(sets) - page  # 0, but a literal would have its callee compiled a second time
    while depth >= 0:
        i, last, slots = at[depth], end[depth], most - depth - 1
        later = _best_gain(gains, i + 1, last, least - depth - 1, slots) if i < last else -HUGE
        if later == -HUGE or value[depth] + gains[i] + later < floor:
            depth -= 1
            continue
        if effort[0] < 0 or 2 * last - i > room:
            return found, _best_gain(gains, max(at[0] - 1, 0), end[0], none, most)
        effort[0] -= 40 + words + min(slots, last - i)
        at[depth] += 1
        event = chosen[depth] = events[i]
        size, worth = depth + 1, value[depth] + gains[i]

        if size >= least and floor <= worth <= window[1]:
            key = 0
            for member in range(size):
                mixed = (chosen[member] + 1) * 0x2545F4914F6CDD1D
                key += ((mixed ^ (mixed >> 29)) * 0x5851F42D4C957F2D) >> 20
            place = found if worth < window[1] or key <= window[2] else page + 1
            while 0 < place <= page and (ranks[place - 1, 0], ranks[place - 1, 1]) < (worth, key):
                place -= 1
            if place < page:
                found = min(found + 1, page)
                effort[0] -= (found - place) * most
                for row in range(found - 1, place, -1):
                    ranks[row, 0], ranks[row, 1] = ranks[row - 1, 0], ranks[row - 1, 1]
                    for member in range(most):
                        sets[row, member] = sets[row - 1, member]
                ranks[place, 0], ranks[place, 1] = worth, key
                for member in range(most):
                    sets[place, member] = chosen[member] if member < size else -1
                if found == page:
                    floor = ranks[page - 1, 0] + 1 if window[3] else ranks[page - 1, 0]
        if slots == 0:
            continue

        closed[size], others = closed[depth], held[event]
        while others:
            other, together = others & -others, 0
            for member in range(size):
                together += held[chosen[member]] & other != 0
            if together >= shared:
                closed[size] |= other
            others ^= other
        for cut in range(len(cuts)):
            missing = absent = 0
            for column in range(1, cuts.shape[1]):
                inside = False
                for member in range(size):
                    inside |= chosen[member] == cuts[cut, column]
                if not inside:
                    missing, absent = missing + 1, cuts[cut, column]
            if missing == 1:
                toll[absent] += cuts[cut, 0]
        for word in range(words):
            cover[size, word] = cover[depth, word] | bits[event, word]
        companions = _best_gain(gains, i + 1, last, none, slots - 1)
        top, filled = 0, last
        for j in range(i + 1, last):
            needed = floor - worth - min(companions, (slots - 1) * max(top, gains[j]))
            if gains[j] < needed:
                break
            other = events[j]
            effort[0] -= 15 + words // 2
            if held[other] & closed[size] or family[other] == family[event]:
                continue
            overlap = 0
            for word in range(words):
                overlap += popcount(bits[other, word] & cover[size, word])
            gain = UNIT * counts[other] - (UNIT + alpha) * overlap - price[other] - toll[other]
            if gain >= needed:
                events[filled], gains[filled], top = other, gain, max(top, gain)
                filled += 1
        for cut in range(len(cuts)):
            for column in range(1, cuts.shape[1]):
                toll[cuts[cut, column]] = 0
        effort[0] -= 3 * cuts.size + 20 * (filled - last)
        _sort(events, gains, last, filled)
        at[size], end[size], value[size], depth = last, filled, worth, size
    return found, -HUGE


@kernel
def best_collections(
    task: Task, matrices: Bits, price: Ints, cuts: Ints, held: Ints, goal: Ints, out: Ints, outcomes: Ints
) -> None:
    """Fill ``out`` with the heaviest collections that reach a target, for each of ``matrices`` in turn.

    The matrices take the place of the task's own, and have its totals. A row of ``outcomes`` starts with a search's
    effort, which ends below 0 unless the search was complete. It then gets the number of collections and their weight.

    ``goal`` is the target, the ``capacity`` of the prices, and a weight at which to stop once ``out`` is
    full. A collection weighs at most that capacity plus its sets' values. Sets are taken in order of rank, so
    each must have its share of the value still lacking; the last is chosen by plain weight.
    """
    capacity, enough = goal[1], goal[2]
    size, most, page = out.shape[1], out.shape[2], 32
    sets, ranks = np.empty((size, page, most), np.int64), np.empty((size, page, 2), np.int64)
    path = np.zeros((5, size + 1), np.int64)
    at, listed, value, weight, keys = path[0], path[1], path[2], path[3], path[4]
    window, free, seen = np.zeros(4, np.int64), np.zeros(len(price), np.int64), np.empty(len(out), np.int64)
    for draw in range(len(matrices)):
        task, effort = (matrices[draw], task[1], task[2], task[3]), outcomes[draw]
        target, found, best, level = goal[0], 0, -HUGE, 0
        at[0] = listed[0] = -1
        while level >= 0:
            final = level == size - 1
            floor = (
                target - weight[level] if final else -((capacity + value[level] - target) // (size - level))
            )
            if at[level] == listed[level]:
                window[0], window[1] = floor, HUGE
                if listed[level] == page:
                    window[1], window[2] = ranks[level, page - 1, 0], ranks[level, page - 1, 1] - 1
                elif listed[level] >= 0:
                    level -= 1
                    continue
                elif level and not final:
                    window[1], window[2] = (
                        ranks[level - 1, at[level - 1] - 1, 0],
                        ranks[level - 1, at[level - 1] - 1, 1],
                    )
                for event in range(len(held)):
                    held[event] &= BANNED | ((1 << level) - 1)
                prices, tolls = (free, cuts[:0]) if final else (price, cuts)
                listed[level], unexamined = best_sets(
                    task, prices, tolls, held, window, sets[level], ranks[level], effort
                )
                at[level] = 0
                if unexamined > -HUGE or effort[0] < 0:
                    effort[0] = -1
                    break
                continue
            members, rank = sets[level, at[level]], ranks[level, at[level]]
            at[level] += 1
            if rank[0] < floor:
                level -= 1
                continue
            if not final:
                for event in range(len(held)):
                    held[event] &= BANNED | ((1 << level) - 1)
                for event in members:
                    if event >= 0:
                        held[event] |= 1 << level
                weigh(task, sets[level, at[level] - 1 : at[level]], weight[level + 1 :])
                weight[level + 1] += weight[level]
                value[level + 1] = value[level] + rank[0]
                keys[level + 1] = keys[level] + rank[1] * (rank[1] | 1)
                level += 1
                at[level] = listed[level] = -1
                continue
            if weight[level] + rank[0] > best:
                found, best = 0, weight[level] + rank[0]
            key, new = keys[level] + rank[1] * (rank[1] | 1), True
            for earlier in range(found):
                new &= seen[earlier] != key
            if new:
                seen[found] = key
                for row in range(size):
                    for member in range(most):
                        out[found, row, member] = sets[row, at[row] - 1, member]
                found += 1
            if found == len(out) and best >= enough:
                break
            target = best + 1 if found == len(out) else best
        outcomes[draw, 1], outcomes[draw, 2] = found, best
