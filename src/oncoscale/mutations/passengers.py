"""How many passengers a tumour is expected to have in a gene and class.

The background gives each gene's share of a class. The level is set here, with priors, since in a few tumours or on a
panel much of what the background counts is drivers.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from oncoscale.arrays import Floats, Ints, Mask
from oncoscale.atlas.support import Support
from oncoscale.background.model import Background
from oncoscale.cohort import Cohort
from oncoscale.cohort.inferred_panels import INFERRED
from oncoscale.cohort.mutations import CLASSES
from oncoscale.drivers.evidence import BURDEN_POWER
from oncoscale.mutations.grid import normalised

#: The residues of an exome's proteins.
EXOME_RESIDUES = 10.9e6
#: Before its calls are seen, a tumour's non-silent passengers for each exome are gamma with this mean and shape.
USUAL_BURDEN, BURDEN_SHAPE = 80, 2
#: Quiet cancers have few drivers. Over the atlas's types they follow B / (B + this), for a usual burden B.
HALF_BURDEN = 60
#: The burden at which that is its mean over the atlas's tumours.
ATLAS_BURDEN = 55
#: The usual share of each non-silent class among passengers, and how many of the cohort's own that counts for.
#: The genetic code fixes the shares of substitutions, whereas those of indels differ tenfold between tumours.
USUAL_CLASSES, CLASS_WEIGHTS = np.array([0.86, 0.065, 0.02, 0.045, 0.01]), np.array([30, 500, 200, 30, 30])
#: An inferred panel is far from whole if more than this share of its calls are alone in their gene (Good-Turing).
INCOMPLETE = 0.2
#: Calls are not from exomes, whatever they pass for, if more than this share of their genes are the atlas's drivers.
#: That is beyond a few, which any tumour has as its drivers.
TARGETED, OWN_DRIVERS = 0.25, 3
#: A short list of calls in known genes was mostly chosen, so this many passengers in one say nothing of burden.
CHOSEN = 15


class Expected(NamedTuple):
    """Passenger means, and the exposure to drivers.

    Attributes
    ----------
    rate, exposure
        For each mutation: the passengers of its gene and class in its tumour, and its tumour's rate of drivers
        relative to the atlas's tumours.
    gene_rate, gene_exposure
        Their sums over the tumours assayed: genes x non-silent classes, and genes. The second lacks one tumour,
        since each is judged by the others.
    """

    rate: Floats
    exposure: Floats
    gene_rate: Floats
    gene_exposure: Floats


class Passengers:
    """The passengers of some ``rows`` of the background's genes, for their non-silent ``mutations``.

    Tumour i has B_i passengers for each exome, and n_i ~ Poisson(B_i T_i) in the share T_i of the exome that was
    sequenced. Where T_i is unknown, only the atlas's drivers are counted, which any panel is taken to cover.

    ``mutations`` has ``tumour``, ``kind`` (a non-silent class) and ``index`` (a place in ``rows``).
    """

    def __init__(
        self,
        cohort: Cohort,
        background: Background,
        support: Support | None,
        rows: Ints,
        mutations: pl.DataFrame,
    ) -> None:
        genes, tumours = background.genes, len(background.samples)
        self.tumour, self.kind, self.index = (
            mutations[name].to_numpy() for name in ("tumour", "kind", "index")
        )
        panels, self.assay = cohort.assays()
        covered = np.array([_covered(genes["gene"], panel) for panel in panels])
        exome = np.array([panel is None for panel in panels])
        self.covered = covered[:, rows].astype(float)
        self.territory = np.where(exome, 1, covered @ genes["length"].to_numpy() / EXOME_RESIDUES)[self.assay]
        self.layer = np.zeros(tumours, np.int64)
        for number, layer in enumerate(background.layers):
            self.layer[layer.samples["tumour"].to_numpy()] = number
        self.shares = np.array([_gene_shares(layer)[rows] for layer in background.layers])
        every = background.mutations.select("tumour", "row", "class").filter(pl.col("class") > 0)
        tumour, row, kind = (column.to_numpy() for column in every)
        self.calls = self._by_class(tumour, kind - 1, None)
        known, self.known_territory = _known(genes, support)
        self.in_known, self.known_calls = known[rows][self.index], np.bincount(tumour, known[row], tumours)
        inferred = cohort.samples["panel"].str.ends_with(INFERRED.format("")).fill_null(False).to_numpy()
        self.unsure = np.zeros(tumours, bool)
        for assay in np.unique(self.assay[inferred | exome[self.assay]]) if known.any() else ():
            counts = np.bincount(row[self.assay[tumour] == assay], minlength=len(genes))
            self.unsure[self.assay == assay] = (
                _targeted(int(np.count_nonzero(counts[known])), int(np.count_nonzero(counts)))
                if exome[assay]
                else np.sum(counts == 1) > INCOMPLETE * counts.sum()
            )
        self.in_burden = self.in_known | ~self.unsure[self.tumour]

    def expected(self, probability: Floats) -> Expected:
        """Given each mutation's probability of being a driver. No mutation counts towards its own rate."""
        tumours, layers = len(self.layer), len(self.shares)
        by_class = np.maximum(self.calls - self._by_class(self.tumour, self.kind, probability), 0)
        in_known = np.maximum(
            self.known_calls - np.bincount(self.tumour, probability * self.in_known, tumours), 0
        )
        trust = np.where(self.unsure, 1 - CHOSEN / max(in_known[self.unsure].sum(), CHOSEN), 1)
        count = trust * np.where(self.unsure, in_known, by_class.sum(axis=1))
        room = trust * np.where(self.unsure, self.known_territory, self.territory)
        others, their_room = (
            np.bincount(self.layer, values)[self.layer] - values for values in (count, room)
        )
        room = room + BURDEN_SHAPE * (their_room + BURDEN_SHAPE / USUAL_BURDEN) / (others + BURDEN_SHAPE)
        burden = (count + BURDEN_SHAPE) / room
        own = (1 - probability) * trust[self.tumour]
        without_own = burden[self.tumour] - own * self.in_burden / room[self.tumour]

        def over_assayed(values: Floats) -> Floats:
            """Layers x genes."""
            assays = len(self.covered)
            sums = np.bincount(self.layer * assays + self.assay, values, layers * assays)
            return sums.reshape(layers, assays) @ self.covered

        seen = (np.eye(layers)[self.layer].T * trust) @ by_class
        weights = seen + USUAL_CLASSES * CLASS_WEIGHTS
        classes = normalised(weights / (seen.sum(axis=1, keepdims=True) + CLASS_WEIGHTS))
        level = np.bincount(self.layer, burden * self.territory, layers)[:, None] * classes
        totals, layer = self.shares * level[:, None], self.layer[self.tumour]
        rate = totals[layer, self.index, self.kind] * without_own / over_assayed(burden)[layer, self.index]
        usual = np.exp(np.log(burden).mean())
        exposure = activity(usual) * (burden / usual) ** BURDEN_POWER
        return Expected(
            rate * (1 - own / weights[layer, self.kind]),
            exposure[self.tumour],
            totals.sum(axis=0),
            np.maximum(over_assayed(exposure).sum(axis=0) - exposure.mean(), 0),
        )

    def _by_class(self, tumour: Ints, kind: Ints, weights: Floats | None) -> Floats:
        size = len(USUAL_CLASSES)
        return (
            np.bincount(tumour * size + kind, weights, len(self.layer) * size).astype(float).reshape(-1, size)
        )


def activity(burden: float) -> float:
    """The drivers of a cancer with this usual burden, relative to the atlas's."""
    return burden / (burden + HALF_BURDEN) * (ATLAS_BURDEN + HALF_BURDEN) / ATLAS_BURDEN


def _targeted(known: int, genes: int) -> bool:
    """Whether too many of the mutated genes are known drivers, or else most of a handful are."""
    return known > min(TARGETED * genes + OWN_DRIVERS, genes / 2)


def _covered(genes: pl.Series, panel: frozenset[str] | None) -> Mask:
    return np.ones(len(genes), bool) if panel is None else genes.is_in(list(panel)).to_numpy()


def _gene_shares(layer: Background) -> Floats:
    """Genes x non-silent classes: each gene's share of the class."""
    means = layer.genes.select(pl.col(f"expected_{name}") * pl.col("local_rate") for name in CLASSES[1:])
    return normalised(means.to_numpy().T + 1e-12).T


def _known(genes: pl.DataFrame, support: Support | None) -> tuple[Mask, float]:
    """Which of the genes are drivers in the atlas, and the share of the exome that all its drivers have."""
    if support is None:
        return np.zeros(len(genes), bool), 1.0
    entries = support.atlas.selection["entry"].unique()
    residues = support.atlas.genes["length"].gather(entries).sum()
    return genes["entry"].is_in(entries.implode()).fill_null(False).to_numpy(), float(
        residues
    ) / EXOME_RESIDUES
