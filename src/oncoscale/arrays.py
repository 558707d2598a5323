"""The names of the kinds of array that signatures share, and sums and counts by group."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
#: Whole numbers of any width.
Wholes = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]
#: Flags packed 64 to a word.
Bits = NDArray[np.uint64]


def sums(groups: NDArray[np.integer], values: ArrayLike | None, size: int = 0) -> Floats:
    """The sum of the values, by default ones, in each of at least ``size`` groups, which are numbered from 0."""
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def run_starts(values: NDArray[np.generic]) -> Ints:
    """Where each run of equal values starts."""
    return np.flatnonzero(np.append(True, values[1:] != values[:-1])[: len(values)])


def in_runs(values: NDArray[np.generic]) -> Ints:
    """The places of the values that are equal to a neighbour."""
    same = values[1:] == values[:-1]
    return np.flatnonzero(np.append(same, False) | np.append(False, same))


def grouped(keys: NDArray[np.integer]) -> tuple[Ints, Ints, Ints]:
    """For the distinct keys in rising order: where each first occurs, each key's number among them, and their counts.

    This is `numpy.unique`, without the stable sort that takes most of its time.
    """
    order, number = np.argsort(keys), np.empty(len(keys), np.int64)
    starts = run_starts(keys[order])
    counts = np.diff(starts, append=len(keys))
    number[order] = np.arange(len(starts)).repeat(counts)
    return np.minimum.reduceat(order, starts), number, counts


def earlier_alike(keys: NDArray[np.integer]) -> Ints:
    """For each key, how many of those before it are equal to it."""
    order, earlier = np.argsort(keys, kind="stable"), np.empty(len(keys), np.int64)
    starts = run_starts(keys[order])
    earlier[order] = np.arange(len(keys)) - starts.repeat(np.diff(starts, append=len(keys)))
    return earlier
