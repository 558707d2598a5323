"""The null model of features: the maximum-entropy fit to every tumour's and every gene's total."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from oncoscale.arrays import Floats, Ints
from oncoscale.background.margins_kernels import FACTOR, SQUARES, balance, tally
from oncoscale.features import Features, unpack
from oncoscale.features.matrix import ones

#: With this many copy-number events, a tumour's burden of them is fitted apart from its burden of mutations.
MIN_EVENTS = 20
#: The fewest tumours of a stratum, assayed alike, that are fitted by themselves.
MIN_BLOCK = 10
#: A gene that is mutated in this share of the tumours says more of their drivers than of their burden.
COMMON = 0.1


@dataclass(frozen=True, eq=False)
class Margins:
    """The fit for one kind of event, as factors: a feature's odds in a tumour are their product.

    Attributes
    ----------
    own
        For each feature, whether it is of this kind. The others have odds 0.
    events
        How many events of the whole matrix are of this kind and occur.
    block
        For each tumour, its block: one stratum assayed in one way. -1 for a tumour that is left out.
    feature_odds
        Features x blocks.
    tumour_odds, totals, squares
        For each tumour: its factor, its number of events, and the sum of its events' squared probabilities.
    """

    own: NDArray[np.bool_]
    events: int
    block: Ints
    feature_odds: Floats
    tumour_odds: Floats
    totals: Ints
    squares: Floats

    def probabilities(self, tumours: Ints | slice = slice(None)) -> Floats:
        """Features x tumours."""
        odds = self.feature_odds[:, self.block[tumours]] * self.tumour_odds[tumours]
        return odds / (1 + odds)


def fit_margins(features: Features, *, strata: Ints | None = None) -> list[Margins]:
    """Fit the totals of ``features.whole``: for mutations and, if there are many, for copy-number events.

    Model: feature g is in tumour i with odds a_g b_i, independently. In every block, the factors make the expected
    totals of features and of tumours equal the observed ones (Canisius et al. 2016). A feature that is not in the
    whole matrix, such as a hotspot, gets the factor that gives its own total. ``strata`` replaces the features' own;
    tumours with -1 are left out.
    """
    whole = features.whole
    strata = features.strata if strata is None else strata
    in_whole, in_features = copy_number(whole), copy_number(features)
    if np.count_nonzero(whole.counts[in_whole]) < MIN_EVENTS or in_whole.all():
        return [_fit(features, strata, ~whole.repeats, np.ones(len(features), bool))]
    return [
        _fit(features, strata, (in_whole == kind) & ~whole.repeats, in_features == kind)
        for kind in (False, True)
    ]


def fusion_margins(features: Features, mutations: Margins) -> Margins:
    """The margins by which rare fusions are redrawn: among tumours with as many mutations in uncommon genes.

    Fused tumours often have few mutations, so burden is held equal. But a fusion takes no mutation's place, and
    counting the common genes would hide the very drivers that it excludes.
    """
    whole = features.whole
    uncommon = (whole.table["kind"] == "gene").to_numpy() & (
        whole.counts < COMMON * ones(whole.masks)[whole.assay]
    )
    kept = mutations.block >= 0
    totals = (1 + tally_blocks(whole, uncommon, mutations.block, mutations.feature_odds.shape[1])[0]) * kept
    odds = np.full_like(mutations.feature_odds, 1 / totals.max(initial=1))
    return replace(
        mutations,
        own=mutations.own & False,
        feature_odds=odds,
        tumour_odds=totals.astype(float),
        totals=totals,
    )


def ignoring_burden(features: Features, strata: Ints) -> Margins:
    """The model in which the tumours of a stratum and assay are all alike. It needs no fit."""
    whole = features.whole
    block = _blocks(whole, np.ones(len(whole), bool), strata)
    kept, odds = (block >= 0).astype(np.int64), np.ones((len(features), max(block.max(initial=0) + 1, 1)))
    return Margins(
        np.zeros(len(features), bool), 0, block, odds, kept.astype(float), kept, np.zeros(len(kept))
    )


def copy_number(features: Features) -> NDArray[np.bool_]:
    """Which features are amplifications or deletions."""
    return ((kind := features.table["kind"]) == "amplification").to_numpy() | (kind == "deletion").to_numpy()


def _fit(features: Features, strata: Ints, events: NDArray[np.bool_], own: NDArray[np.bool_]) -> Margins:
    whole, tumours = features.whole, len(strata)
    block = _blocks(whole, events, strata)
    blocks = max(block.max(initial=0) + 1, 1)
    totals, event_counts = tally_blocks(whole, events, block, blocks)
    counts = tally_blocks(features, own, block, blocks)[1]
    ones_in = event_counts.sum(axis=0)

    # Only the distinct totals of a block need a factor.
    (event, event_block), members = np.nonzero(event_counts), np.flatnonzero(totals)
    row, row_block = np.nonzero(counts * (ones_in > 0))
    sides = [
        _classes(event_block, event_counts[event, event_block], ones_in),
        _classes(block[members], totals[members], ones_in),
        _classes(row_block, counts[row, row_block], ones_in),
    ]
    tables, starts, places = zip(*sides, strict=True)
    classes, first = np.hstack(tables), np.cumsum([0, *(table.shape[1] for table in tables[:-1])])
    balance(classes, np.array(starts) + first[:, None])

    feature_odds, (tumour_odds, squares) = np.zeros((len(features), blocks)), np.zeros((2, tumours))
    tumour_odds[members], squares[members] = classes[[FACTOR, SQUARES]][:, first[1] + places[1]]
    feature_odds[np.flatnonzero(own)[row], row_block] = classes[FACTOR, first[2] + places[2]]
    occurring = int(np.count_nonzero(np.bincount(event)))
    return Margins(own, occurring, block, feature_odds, tumour_odds, totals, squares)


def _classes(block: Ints, totals: Ints, ones_in: Ints) -> tuple[Floats, Ints, Ints]:
    """The table of classes for `balance`, each block's first class and then the end, and each given total's class."""
    most = np.zeros(len(ones_in), np.int64)
    np.maximum.at(most, block, totals)
    edges = np.append(0, np.cumsum(most + 1))
    members = np.bincount(keys := edges[block] + totals)
    used = np.flatnonzero(members)
    own = np.searchsorted(edges, used, side="right") - 1
    total = used - edges[own]
    table = np.array([total / np.sqrt(ones_in[own]), total, members[used], np.zeros(len(used))])
    return table, np.searchsorted(used, edges), (np.cumsum(members > 0) - 1)[keys]


def _blocks(whole: Features, events: NDArray[np.bool_], strata: Ints) -> Ints:
    """Number the tumours by stratum and assay. Rare assays (scattered gaps) go by how much they cover."""
    kept = strata >= 0
    pattern, covered = strata[kept], np.ones(kept.sum())
    ones = np.bincount(whole.assay[events], whole.counts[events])
    for mask in np.flatnonzero(ones):
        assayed = unpack(whole.masks[mask], len(strata))[kept]
        pattern = np.unique(2 * pattern + assayed, return_inverse=True)[1]
        covered += ones[mask] * assayed
    level = np.round(5 * np.log(covered / (1 + ones.sum()))).astype(np.int64) - 1
    assay = np.where(np.bincount(pattern)[pattern] < MIN_BLOCK, level, pattern)
    block = np.full(len(strata), -1)
    block[kept] = np.unique(strata[kept] * 2**32 + assay, return_inverse=True)[1]
    return block


def tally_blocks(features: Features, rows: NDArray[np.bool_], block: Ints, blocks: int) -> tuple[Ints, Ints]:
    """Of some rows: each tumour's total, and each row's count in each block. Block -1 is left out."""
    per_tumour, per_block = np.zeros(len(block), np.int64), np.zeros((rows.sum(), blocks), np.int64)
    tally(
        np.require(features.bits, requirements=["C", "W"]), np.flatnonzero(rows), block, per_tumour, per_block
    )
    return per_tumour, per_block
