"""The values that a gene's selection can take: how often it drives a tumour, and how much of that is by truncation."""

import numpy as np

from oncoscale.arrays import Floats, Ints
from oncoscale.drivers.roles import SHARES

#: Driver mutations for each tumour: none, then from 1 in 10,000 to about 2, each `STEP` times the last.
STEP = 1.6
FREQUENCIES = np.append(0, 1e-4 * STEP ** np.arange(22))
#: The non-silent classes: `CLASSES` without the first.
MISSENSE, NONSENSE, SPLICE, FRAMESHIFT, INFRAME = range(5)
#: The two channels of selection, and the channel of each of those classes.
ALTERING, TRUNCATING = range(2)
CHANNEL = np.array([ALTERING, TRUNCATING, TRUNCATING, TRUNCATING, ALTERING])
#: Non-silent classes x channels: 1 where the class is in the channel.
IN_CHANNEL = np.eye(2)[CHANNEL]


def _nearest(frequencies: Floats) -> Ints:
    return np.searchsorted(FREQUENCIES[1:] / np.sqrt(STEP), frequencies)


#: Channels x cells, where the cells are `FREQUENCIES` x `SHARES`, flattened: the place in `FREQUENCIES` of the
#: channel's part of the cell's frequency.
PARTS = np.array([_nearest(np.outer(FREQUENCIES, share).ravel()) for share in (1 - SHARES, SHARES)])


def normalised(weights: Floats) -> Floats:
    """Scaled to sum to 1 along the last axis."""
    return weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-300)


def relative(log_likelihoods: Floats) -> Floats:
    """Likelihoods over their largest along the last axis. None is 0, so that no posterior is empty."""
    return np.exp(np.maximum(log_likelihoods - log_likelihoods.max(axis=-1, keepdims=True), -200))
