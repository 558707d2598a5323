"""What the tests of features know besides the matrix: what to hold equal, and where to spend the error rate."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from oncoscale.arrays import Floats, Ints
from oncoscale.background.margins import tally_blocks
from oncoscale.features import Features, pack
from oncoscale.features.matrix import ones

#: This much of the error rate is spread evenly, so that no test loses more than a factor of ten to the weights.
EVEN = 0.1
#: Weights grow as this power of a test's information. Most real effects are modest, and only the tests with the
#: most information can show them, so the best weights grow faster than it does. In 18 cohorts, the powers 0, 0.5, 1,
#: 1.5 and 2 found 115, 164, 189, 199 and 198 pairs.
STEEPNESS = 1.5


@dataclass(frozen=True)
class Design:
    """Facts about the tumours and features that none of their tests can change.

    Attributes
    ----------
    priors
        The chance that a feature is a driver, by name. It is 1 for those that are not listed.
    cancers
        Each tumour's cancer type, which the features' strata divide further. By default there is one type.
    classes
        Each tumour's class of hypermutation, if there are several.
    """

    priors: Mapping[str, float] = field(default_factory=dict)
    cancers: pl.Series | None = None
    classes: pl.Series | None = None

    def prior(self, features: Features) -> Floats:
        return np.array([self.priors.get(name, 1.0) for name in features.names])

    def types(self, features: Features) -> Ints:
        """Each tumour's cancer type, numbered in the order of their names."""
        return 0 * features.strata if self._types is None else self._types

    def with_classes(self, strata: Ints) -> Ints:
        """Strata divided by class of hypermutation. A tumour of -1 stays left out."""
        if self._classes is None:
            return strata
        return np.where(strata < 0, -1, strata * (self._classes.max() + 1) + self._classes)

    @cached_property
    def _types(self) -> Ints | None:
        return _numbered(self.cancers)

    @cached_property
    def _classes(self) -> Ints | None:
        return _numbered(self.classes)


def _numbered(labels: pl.Series | None) -> Ints | None:
    return None if labels is None else labels.rank("dense").to_numpy().astype(np.int64) - 1


class Weights:
    """Each set's share of the error rate, fixed by its members' counts, on which its test is conditional.

    A set's weight is the product of its members' priors, times the sum over strata of V ** `STEEPNESS`. Here
    V = n x the product over members of f (1 - f), for a stratum of n tumours in which a member has the frequency f.
    For a pair, V is the null variance of the overlap, and so the information about the odds ratio. Tumours with a
    stratum of -1 are left out.
    """

    def __init__(self, features: Features, prior: Floats, strata: Ints) -> None:
        kept = np.unique(strata[strata >= 0])
        block = np.where(strata < 0, -1, np.searchsorted(kept, strata))
        counts = tally_blocks(features, np.ones(len(features), bool), block, len(kept))[1]
        assayed = np.column_stack([ones(features.masks & pack(strata == own)) for own in kept])
        sizes = np.bincount(block[block >= 0])
        variance = counts * (1 - counts / np.maximum(assayed[features.assay], 1))
        self._factors, self._sizes = prior[:, None] * (variance / sizes) ** STEEPNESS, sizes**STEEPNESS

    def of(self, sets: Ints) -> Floats:
        """The weights of rows of members."""
        total = np.zeros(len(sets))
        for factors, size in zip(self._factors.T, self._sizes, strict=True):
            total += size * math.prod(factors[members] for members in sets.T)
        return total

    def shares(self, sets: Ints) -> Floats:
        """The shares of rows of members, among all sets of their size."""
        products = np.ones_like(self._factors)
        for _ in range(sets.shape[1]):
            sums = np.cumsum(self._factors * products, axis=0)
            products = np.vstack([0 * sums[:1], sums[:-1]])
        return shares_of(self.of(sets), sums[-1] @ self._sizes, math.comb(len(products), sets.shape[1]))


def shares_of(weights: Floats, total: float | None = None, tests: int | None = None) -> Floats:
    """Shares of the error rate for some of ``tests`` whose weights sum to ``total``; by default these are all."""
    total, even = weights.sum() if total is None else total, 1 / max(tests or len(weights), 1)
    return (1 - EVEN) * weights / total + EVEN * even if total else np.full(len(weights), even)
