"""Labels with the part that follows mutation burden taken out.

A long passenger gene is mutated where everything is, so it would seem to cause whatever goes with burden.
"""

import numpy as np
from numpy.typing import NDArray

from oncoscale.arrays import Floats, Ints, Mask
from oncoscale.cohort import Cohort
from oncoscale.features import Features


def burden_elsewhere(cohort: Cohort, features: Features) -> NDArray[np.float32]:
    """Features x tumours: the mutations in genes other than the feature's own."""
    calls = cohort.mutations.select("gene", cohort.carriers)
    genes = features.table.select(gene="genes").with_row_index("row").explode("gene")
    own = calls.join(genes, on="gene")
    total = np.bincount(calls["tumour"], minlength=len(cohort.samples))
    burden = np.tile(total.astype(np.float32), (len(features), 1))
    np.subtract.at(burden, (own["row"].to_numpy(), own["tumour"].to_numpy()), np.float32(1))
    return burden


def without_burden(labels: Mask, burden: NDArray[np.float32], edges: Ints) -> Floats:
    """Labelings x samples, with burden regressed out: w = y - b' x.

    y is the label, and x = 1 - (1 - f)^(u / mean u) the chance that a passenger is mutated, centred in each block. Here
    f is the feature's frequency in the block and u is the tumour's burden plus 1. b' is the least-squares slope of y on
    x, moved towards 0 by one standard error. Shuffled labels have slopes of that size too, and so most labelings that
    are unrelated to burden stay 0 and 1.
    """
    sizes = np.diff(edges)

    def mean(values: NDArray) -> Floats:
        return (np.add.reduceat(values, edges[:-1], axis=1, dtype=float) / sizes).repeat(sizes, axis=1)

    share = mean(labels)
    chance = 1 - (1 - share) ** ((burden + 1) / mean(burden + 1))
    x, y = chance - mean(chance), labels - share
    spread = (x * x).sum(axis=1, keepdims=True).clip(1e-12)
    slope = (x * y).sum(axis=1, keepdims=True) / spread
    freedom = max(edges[-1] - len(sizes) - 1, 1)
    error = np.sqrt(((y - slope * x) ** 2).sum(axis=1, keepdims=True) / freedom / spread)
    return labels - (slope - slope.clip(-error, error)) * x
