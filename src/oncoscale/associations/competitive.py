"""The competitive test of gene sets: does a set move more than the other genes do? Arrays only."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri

from oncoscale.arrays import Floats
from oncoscale.associations.kernels import Singles, add_rows
from oncoscale.associations.ranks import RankTest, Statistics, corrected_log_p

#: The correlation between the true effects on two genes of one set, under the null. It keeps a large set from being
#: called for a slight shift, and is the value that limma's CAMERA presets.
EFFECT_CORRELATION = 0.01
#: The genes whose correlations are looked at to tell how far the variance of z strays by chance.
_SAMPLED_GENES = 300


def set_sums(sets: csr_array, matrix: Singles, limits: Floats | None = None) -> Floats:
    """Sets x columns: the sum of the rows of each set's genes. For ``limits``, see `add_rows`."""
    limits = np.empty(0) if limits is None else limits
    sums = np.zeros((sets.shape[0], matrix.shape[1] + 2 * len(limits)))
    add_rows(sets.indptr.astype(np.int64), sets.indices.astype(np.int64), matrix, limits, sums)
    return sums


class Competition:
    """Tests the null that a set's genes move as the other genes do.

    As in CAMERA (Wu and Smyth 2012), the statistic is D, the mean z of the set's m genes less that of the m' others.
    Under the null each z is a true effect, drawn with one variance t^2 for all genes, plus sampling error. Then

        var D = V + t^2 (1/m + 1/m' + `EFFECT_CORRELATION`).

    V is the variance of D when labels are shuffled. It is exact and holds every correlation between genes, since D
    is the test of one score for each tumour. t^2 is the variance of z over the m' genes, less 1 and less the two
    standard deviations by which it strays without any effect. So a feature without effects has an exact test.

    Two conditions keep the finding what it says. No more of D counts than twice the set's own mean z, lest a still
    set be called because the others move. And no gene's z counts for more than the largest that a normal
    sample would have, lest one extreme gene carry a set.

    Parameters
    ----------
    terms
        A row for each gene: its scores, scaled to unit length, and then its z for each labeling of ``test``. Side by
        side, they cost a set one reach into memory for each gene.
    """

    def __init__(self, terms: Singles, test: RankTest) -> None:
        scores, z = np.split(terms, test.edges[-1:], axis=1)
        # The largest of this many normal draws, at a scale that a few extreme genes hardly move.
        scale = np.maximum(np.abs(z).mean(axis=0) * np.sqrt(np.pi / 2), 1, dtype=float)
        self._limits, self._cuts = (
            -ndtri(0.5 / (len(z) + 1)) * scale,
            scores.shape[1] + z.shape[1] * np.arange(3),
        )
        self._terms, self._test, self._chance = terms, test, 1 + 2 * _chance_spread(scores)
        self._totals = set_sums(csr_array(np.ones((1, len(z)))), terms, self._limits)

    def __call__(self, sets: csr_array) -> tuple[Floats, Floats]:
        """Sets x labelings of the mean z and of log p. A set with under two genes outside it gets p = 1."""
        inside = np.diff(sets.indptr)[:, None]
        outside = sets.shape[1] - inside
        size, others = inside.clip(1), outside.clip(1)
        sums = set_sums(sets, self._terms, self._limits)
        means, rest = (
            np.split(each, self._cuts, axis=1) for each in (sums / size, (self._totals - sums) / others)
        )
        contrast, difference, _, capped = (own - other for own, other in zip(means, rest, strict=True))

        effects = (rest[2] - rest[1] ** 2 - self._chance).clip(0)
        shuffled_variance = np.einsum("ij,ij->i", contrast, contrast)[:, None].clip(1e-12)
        inflation = 1 + effects * (1 / size + 1 / others + EFFECT_CORRELATION) / shuffled_variance
        counted = np.minimum(2 * means[1] * difference, capped * difference)
        share = (counted / (difference**2).clip(1e-12)).clip(0, 1)
        z, skewness, kurtosis = self._test(contrast)
        widened = Statistics(
            z * share / np.sqrt(inflation), skewness / inflation**1.5, kurtosis / inflation**2
        )
        return means[1], np.where(outside < 2, 0, corrected_log_p(widened))


def _chance_spread(scores: Singles) -> float:
    """The standard deviation of the mean of z^2 under shuffled labels: sqrt(2 mean r^2), over all pairs of genes."""
    some = scores[:: -(-len(scores) // _SAMPLED_GENES)].copy()
    between = (((some @ some.T) ** 2).sum(dtype=float) - len(some)) / max(len(some) * (len(some) - 1), 1)
    return float(np.sqrt(2 * (max(between, 0) + 1 / len(scores))))
