"""Kernels over bit-packed features: their totals, the fit to those, and the cells of the overlap test."""

import math

import numpy as np

from oncoscale.arrays import Bits, Floats, Ints
from oncoscale.defaults import MAX_Q
from oncoscale.jit import kernel, popcount
from oncoscale.stats.tails import BLOCK, INSIDE, ODDS, SUCCESSES, TRIALS, overlap_tail

#: The rows of a table of classes: tumours, or features, of one block that have one total and so one factor.
FACTOR, TOTAL, MEMBERS, SQUARES = range(4)


@kernel
def tally(bits: Bits, rows: Ints, block: Ints, per_tumour: Ints, per_block: Ints) -> None:
    """Add up the ones of some rows for each tumour, and for each row and block. Block -1 is left out."""
    for number in range(len(rows)):
        for place in range(bits.shape[1]):
            word = bits[rows[number], place]
            while word:
                rest = word & (word - np.uint64(1))
                tumour = 64 * place + popcount((word ^ rest) - np.uint64(1))
                word = rest
                if block[tumour] >= 0:
                    per_tumour[tumour] += 1
                    per_block[number, block[tumour]] += 1


@kernel
def balance(classes: Floats, starts: Ints) -> None:
    """Fit each class's ``FACTOR`` to its ``TOTAL`` by damped Newton steps, and give its sum of squared probabilities.

    The three rows of ``starts`` give each block's first class, and then the end: of the events, of the tumours, and of
    further features. The first two are fitted to each other in turn, and the third to the tumours.
    """
    for block in range(starts.shape[1] - 1):
        side = steps = 0
        while side < 3:
            other, worst = 0 if side == 1 else 1, 0.0
            for own in range(starts[side, block], starts[side, block + 1]):
                factor, expected, variance = classes[FACTOR, own], 0.0, 0.0
                for each in range(starts[other, block], starts[other, block + 1]):
                    odds = factor * classes[FACTOR, each]
                    miss = 1.0 / (1.0 + odds)
                    expected += odds * miss * classes[MEMBERS, each]
                    variance += odds * miss * classes[MEMBERS, each] * miss
                error = classes[TOTAL, own] - expected
                factor *= math.exp(min(max(error / variance, -1.0), 1.0))
                classes[FACTOR, own], classes[SQUARES, own] = (
                    min(max(factor, 1e-12), 1e12),
                    expected - variance,
                )
                worst = max(worst, abs(error))
            # Totals that no factors can meet, as of a gene in every tumour, are only approached.
            steps += 1
            if side > 0 and (worst < 1e-7 or steps >= (400 if side == 1 else 50)):
                side, steps = side + 1, 0
            elif side < 2:
                side = other


@kernel
def fill_cells(layout: tuple, members: Ints, given: int, side: int, scratch: Ints, cells: Floats) -> int:
    """Write the cells for ``members[0]`` against the other members, and return how many there are.

    Only tumours count that were assayed for all members and have the first ``given`` of the others. A tumour
    is inside if it has every remaining member or, with ``given`` of -1, any. See `bands.Layout`.

    A cell's odds are the fitted odds of the first member, given the tumour's total and its other members. Within a
    band, a passenger's odds rise with burden and a driver's need not. A passenger's odds give the larger overlaps,
    so the upper tail takes those, and the lower ``side`` (-1) takes the odds with the member's own slope.
    """
    bits, masks, assay, chance, own_chance, counted, starts, band, totals, squares = layout
    response, size, every, count = members[0], len(members), given >= 0, 0
    for group in range(len(band)):
        own = chance[response, group]
        if own == 0.0:
            continue
        # Row 0: a word's tumours with 0, 1, ... other members. Rows 1-4: trials and successes, out and in.
        for level in range(size):
            for row in range(1, 5):
                scratch[row, level] = 0
        for place in range(starts[group], starts[group + 1]):
            usable, inside = masks[assay[response], place], ~np.uint64(0) if every else np.uint64(0)
            scratch[0, 0], top = -1, 0
            for number in range(1, size):
                word = bits[members[number], place]
                usable &= masks[assay[members[number]], place]
                if number <= given:
                    usable &= word
                else:
                    inside = inside & word if every else inside | word
                if counted[members[number]]:
                    top += 1
                    scratch[0, top] = 0
                    for level in range(top, 0, -1):
                        scratch[0, level] &= ~np.int64(word)
                        scratch[0, level] |= scratch[0, level - 1] & np.int64(word)
                    scratch[0, 0] &= ~np.int64(word)
            for level in range(top + 1):
                tumours = np.uint64(scratch[0, level]) & usable
                scratch[1, level] += popcount(tumours & ~inside)
                scratch[2, level] += popcount(tumours & ~inside & bits[response, place])
                scratch[3, level] += popcount(tumours & inside)
                scratch[4, level] += popcount(tumours & inside & bits[response, place])

        # The tumour's other events are taken as a binomial count with their fitted mean and variance.
        mean, square = totals[group], squares[group]
        for member in members:
            if counted[member]:
                mean, square = mean - chance[member, group], square - chance[member, group] ** 2
        mean = max(mean, 1e-6)
        each = min(max(square / mean, 0.0), 1.0 - 1e-6)
        own = own if side >= 0 else own_chance[response, group]
        scale = own / (1.0 - own)
        for level in range(size):
            left = totals[group] - level
            odds = 1.0
            if counted[response]:
                if left <= 0:
                    break
                odds = left * (1.0 - each) / max(mean - (left - 1.0) * each, 0.01 * mean * (1.0 - each))
            if level == 0 and side < 0:
                scale /= odds
            for within in range(2):
                if scratch[1 + 2 * within, level]:
                    cells[count, BLOCK], cells[count, INSIDE] = band[group], within
                    cells[count, ODDS] = odds * scale
                    cells[count, TRIALS] = scratch[1 + 2 * within, level]
                    cells[count, SUCCESSES] = scratch[2 + 2 * within, level]
                    count += 1
    return count


@kernel
def test_rows(
    layout: tuple,
    tests: Ints,
    given: int,
    side: int,
    least_z: float,
    scratch: Ints,
    cells: Floats,
    blocks: Floats,
    out: Floats,
) -> None:
    """`overlap_tail` for each row of ``tests``: its first member against having all the others.

    With ``given`` of -1, against having any of them. With ``side`` 0, a lack that could be significant is tested
    under both nulls of `fill_cells`.
    """
    for row in range(len(tests)):
        size = fill_cells(layout, tests[row], given, side, scratch, cells)
        out[row, 0], out[row, 1], out[row, 2], out[row, 3] = overlap_tail(cells, size, side, blocks, least_z)
        if side == 0 and out[row, 0] < 0 and out[row, 3] < MAX_Q:
            size = fill_cells(layout, tests[row], given, side - 1, scratch, cells)
            _, p, _, mid = overlap_tail(cells, size, side - 1, blocks, least_z)
            out[row, 1], out[row, 3] = max(out[row, 1], p), max(out[row, 3], mid)
