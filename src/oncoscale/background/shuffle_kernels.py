"""Kernels of the margin-preserving shuffle. A cell is a one of the matrix: a row and a tumour."""

import numpy as np
from numpy.typing import NDArray

from oncoscale.arrays import Bits, Ints
from oncoscale.jit import kernel, popcount

Cells = NDArray[np.int32]

_ONE = np.uint64(1)


@kernel
def random_below(state: Bits, bound: int) -> int:
    """A uniform integer under ``bound`` (at most 2**32), by SplitMix64 on the one word of ``state``."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = state[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(((z >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))  # type: ignore[return-value]


@kernel
def list_cells(bits: Bits, rows: Cells, tumours: Cells) -> None:
    """Fill ``rows`` and ``tumours`` with the coordinates of the set bits, row by row."""
    cell = 0
    for row in range(bits.shape[0]):
        for index in range(bits.shape[1]):
            word = bits[row, index]
            while word:
                rows[cell] = row
                tumours[cell] = 64 * index + popcount(~word & (word - _ONE))
                word &= word - _ONE
                cell += 1


@kernel
def occupy(cells: Cells, closed: Bits) -> None:
    """Mark each cell's place in ``closed``."""
    for cell in range(len(cells)):
        closed[cells[cell, 0], cells[cell, 1] >> 6] |= _ONE << np.uint64(cells[cell, 1] & 63)


@kernel
def shuffle_block(
    cells: Cells,
    closed: Bits,
    spans: Ints,
    sweeps: Ints,
    moved: Ints,
    parted: Ints,
    sources: Ints,
    tumours: Ints,
    out: Bits,
    state: Bits,
) -> None:
    """For each matrix of ``out``: advance the chain, and set the bits of ``sources`` (feature, cell).

    Each cell of span ``s`` is offered, ``sweeps[s]`` times, an exchange of tumours with a random cell. ``closed``
    marks the places that are taken or not assayed. A refused offer counts as a step, which is what makes all matrices
    equally likely. ``moved`` counts each span's accepted offers. The cells of each ``parted`` span are then dealt anew.
    """
    turns = 0
    for span in range(len(spans)):
        turns = max(turns, sweeps[span])
    for draw in range(len(out)):
        for turn in range(turns):
            for span in range(len(spans)):
                if turn >= sweeps[span]:
                    continue
                for cell in range(spans[span, 0], spans[span, 1]):
                    other = random_below(state, len(cells))
                    g, i, h, j = cells[cell, 0], cells[cell, 1], cells[other, 0], cells[other, 1]
                    at_i, at_j = np.uint64(i & 63), np.uint64(j & 63)
                    # Without a branch, which would be mispredicted half the time.
                    free = ~(closed[g, j >> 6] >> at_j | closed[h, i >> 6] >> at_i) & _ONE
                    closed[g, i >> 6] ^= free << at_i
                    closed[g, j >> 6] ^= free << at_j
                    closed[h, i >> 6] ^= free << at_i
                    closed[h, j >> 6] ^= free << at_j
                    step = (j - i) * np.int64(free)
                    cells[cell, 1] = i + step
                    cells[other, 1] = j - step
                    moved[span] += np.int64(free)
        for span in range(len(parted)):
            first = parted[span, 0]
            for cell in range(first + 1, parted[span, 1]):
                other = first + random_below(state, cell - first + 1)
                cells[cell, 1], cells[other, 1] = cells[other, 1], cells[cell, 1]
        for source in range(len(sources)):
            tumour = tumours[cells[sources[source, 1], 1]]
            out[draw, sources[source, 0], tumour >> 6] |= _ONE << np.uint64(tumour & 63)
