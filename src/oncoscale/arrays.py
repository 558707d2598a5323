"""The names of the kinds of array that signatures share, and sums and counts by group."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
#: Flags packed 64 to a word.
Bits = NDArray[np.uint64]


def sums(groups: NDArray[np.integer], values: ArrayLike, size: int = 0) -> Floats:
    """The sum of the values in each of at least ``size`` groups, which are numbered from 0."""
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def run_starts(values: NDArray[np.generic]) -> Ints:
    """Where each run of equal values starts."""
    return np.flatnonzero(np.append(True, values[1:] != values[:-1])[: len(values)])


def in_runs(values: NDArray[np.generic]) -> Ints:
    """The places of the values that are equal to a neighbour."""
    same = values[1:] == values[:-1]
    return np.flatnonzero(np.append(same, False) | np.append(False, same))


def earlier_alike(keys: NDArray[np.integer]) -> Ints:
    """For each key, how many of those before it are equal to it."""
    order, earlier = np.argsort(keys, kind="stable"), np.empty(len(keys), np.int64)
    starts = run_starts(keys[order])
    earlier[order] = np.arange(len(keys)) - starts.repeat(np.diff(starts, append=len(keys)))
    return earlier
