"""The false discovery rate of many features, each tested against many genes or drugs."""

import math
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oncoscale.arrays import Floats
from oncoscale.associations.priors import normalised, weighted_q
from oncoscale.associations.ranks import as_p
from oncoscale.defaults import MAX_Q

#: The share of a feature's error rate that goes to its own genes, which are far likelier to move than any other.
OWN_SHARE = 0.1


class Tested(NamedTuple):
    """Targets x labelings of log p; and for each labeling, its prior weight and the places of any genes of its own."""

    log_p: NDArray[np.float32]
    priors: Floats
    own: Sequence[Sequence[int]] = ()


def discoveries(parts: Sequence[Tested], moving: Container[tuple[int, int]] = ()) -> pl.DataFrame:
    """The targets with q < `MAX_Q`: part, labeling, place (among the targets tested), p and q.

    q is the larger of two weighted Benjamini-Hochberg rates: among the feature's targets, and among those of all
    features. The first alone would give a target to one in ten features that do nothing, and the second alone would let
    a feature that moves thousands of genes lend its discoveries to the others. A (part, labeling) that is known to
    be ``moving`` expression needs only the first.
    """
    sizes = np.concatenate([np.full(len(part.priors), len(part.log_p)) for part in parts])
    priors = np.concatenate([part.priors for part in parts])
    feature_weights = normalised(priors, float(priors @ sizes / max(sizes.sum(), 1)) or 1)
    keys, columns = [], []
    for number, (log_p, _, own_places) in enumerate(parts):
        count = len(log_p)
        for labeling, small in enumerate(np.ascontiguousarray((log_p < math.log(MAX_Q)).T)):
            places, own = np.flatnonzero(small), own_places[labeling] if own_places else ()
            p, weights = as_p(log_p[places, labeling].astype(float)), np.ones(len(places))
            if 0 < len(own) < OWN_SHARE * count:
                weights *= (1 - OWN_SHARE) * count / (count - len(own))
                weights[places.searchsorted([each for each in own if small[each]])] = (
                    OWN_SHARE * count / len(own)
                )
            keys.append((number, labeling, (number, labeling) in moving))
            columns.append((places, p, weights, _small_q(p, weights, count)))
    feature = np.repeat(np.arange(len(keys)), [len(each[0]) for each in columns])
    place, p, weights, own_q = map(np.concatenate, zip(*columns, strict=True))
    pooled, passed = (
        _small_q(p, weights * feature_weights[feature], int(sizes.sum())),
        np.flatnonzero(own_q < MAX_Q),
    )
    part, labelings, alone = np.array(keys)[feature[passed]].T
    q = np.maximum(own_q[passed], np.where(alone, 0, pooled[passed]))
    found = pl.DataFrame(
        {"part": part, "labeling": labelings, "place": place[passed], "p": p[passed], "q": q}
    )
    return found.filter(q < MAX_Q)


def _small_q(p: Floats, weights: Floats, tests: int) -> Floats:
    """`weighted_q` wherever it is below `MAX_Q`, without sorting the many others.

    Benjamini-Hochberg's threshold is at most `MAX_Q` times the share of the tests that are candidates.
    """
    q, near = np.ones(len(p)), np.flatnonzero(p * tests <= MAX_Q * len(p) * weights)
    q[near] = weighted_q(p[near], weights[near], tests)
    return q
