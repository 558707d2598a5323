"""Tumours sorted into bands of similar burden, and classes within them, for the overlap test."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oncoscale.arrays import Bits, Floats, Ints
from oncoscale.background.margins import Margins
from oncoscale.features import Features, pack
from oncoscale.features.matrix import take_columns

#: The fewest tumours in a band of burden. In 18 cohorts, neither 10 nor 50 found more pairs.
MIN_BAND = 25


class Layout(NamedTuple):
    """Features with their tumours sorted into classes of nearly equal burden, each filling whole words."""

    bits: Bits
    masks: Bits
    assay: Ints
    chance: Floats  # features x classes, if every feature rose with burden as a passenger does
    own_chance: Floats  # the same, with each feature's own slope
    counted: NDArray[np.bool_]  # whether a feature is part of the totals
    starts: Ints  # each class's first word, then the end
    band: Ints
    totals: Floats
    squares: Floats


def lay_out(features: Features, fit: Margins) -> tuple[Ints, Layout]:
    """The tumour at each bit (-1 for none), and the layout. Tumours without any event tell nothing."""
    tumours = np.flatnonzero(fit.totals > 0)
    tumours = tumours[np.lexsort((-fit.totals[tumours], fit.block[tumours]))]
    block, totals, burden = fit.block[tumours], fit.totals[tumours], np.log(fit.tumour_odds[tumours])
    # Bands narrow as a block grows, so that confounding by burden within them stays small beside the sampling error.
    width = 2.5 / np.bincount(block)[block] ** 0.25
    step = np.floor(3 * (burden - burden[np.searchsorted(block, block)]) / width - 1e-6)
    keys = np.stack([block, step, np.minimum(totals, 10)])
    first = np.flatnonzero(np.diff(keys, prepend=-1).any(axis=0))
    sizes = np.diff(first, append=len(tumours))

    band, opened = np.zeros(len(first), np.int64), 0
    remaining = np.searchsorted(block, block[first], side="right") - first
    for number, start in enumerate(first[1:].tolist(), 1):
        full = min(start - opened, remaining[number]) >= MIN_BAND
        closes = block[start] != block[opened] or (full and burden[opened] - burden[start] >= width[start])
        band[number], opened = int(closes), start if closes else opened
    band = band.cumsum()

    starts = np.concatenate([[0], np.cumsum(-(-sizes // 64))])
    slots = np.full(64 * starts[-1], -1)
    slots[np.repeat(64 * starts[:-1] - first, sizes) + np.arange(len(tumours))] = tumours
    middle = tumours[first + sizes // 2]
    bits, masks = take_columns(features.bits, slots), take_columns(features.masks, slots)
    chance = np.ascontiguousarray(fit.probabilities(middle).clip(0, 1 - 1e-9))
    counts, assayed = (_sums(np.bitwise_count(part), starts[:-1]) for part in (bits, masks))
    return slots, Layout(
        bits,
        masks,
        np.array(features.assay, np.int64),
        chance,
        _own_chance(chance, counts, assayed[features.assay], block[first]),
        fit.own.copy(),
        starts,
        band,
        fit.totals[middle].astype(float),
        fit.squares[middle],
    )


def _sums(values: np.ndarray, starts: Ints) -> Floats:
    """The sums of runs of columns."""
    return np.add.reduceat(values, starts, axis=1, dtype=float) if len(starts) else np.zeros((len(values), 0))


def _own_chance(chance: Floats, counts: Floats, assayed: Floats, block: Ints) -> Floats:
    """Each feature's chance in each class as m + s (chance - m), where m is its mean chance in the class's block.

    The slope s is 1 for a passenger and 0 for a driver that ignores burden. It is the least-squares fit to the
    feature's counts, kept between those two.
    """
    _, first, own = np.unique(block, return_index=True, return_inverse=True)
    mean = (_sums(assayed * chance, first) / np.maximum(_sums(assayed, first), 1))[:, own]
    rise = chance - mean
    slope = (counts * rise).sum(axis=1) / np.maximum((assayed * rise**2).sum(axis=1), 1e-12)
    return np.ascontiguousarray((mean + slope.clip(0, 1)[:, None] * rise).clip(1e-12, 1 - 1e-9))


def classes_of(slots: Ints, layout: Layout, tumours: int) -> Ints:
    """Each tumour's class, or -1 for one that the layout leaves out."""
    classes = np.full(tumours, -1)
    classes[slots[slots >= 0]] = np.repeat(np.arange(len(layout.band)), 64 * np.diff(layout.starts))[
        slots >= 0
    ]
    return classes


def among(slots: Ints, layout: Layout, tumours: NDArray[np.bool_]) -> tuple[Ints, Layout]:
    """What `lay_out` gives for some of its blocks alone, from a mask of their tumours."""
    kept, sizes = tumours[slots[64 * layout.starts[:-1]]], np.diff(layout.starts)
    words, classes = np.flatnonzero(np.repeat(kept, sizes)), np.flatnonzero(kept)
    return slots.reshape(-1, 64)[words].ravel(), layout._replace(
        bits=layout.bits.take(words, axis=1),
        masks=layout.masks.take(words, axis=1),
        chance=layout.chance.take(classes, axis=1),
        own_chance=layout.own_chance.take(classes, axis=1),
        starts=np.append(0, np.cumsum(sizes[kept])),
        band=layout.band[kept],
        totals=layout.totals[kept],
        squares=layout.squares[kept],
    )


def of_sets(slots: Ints, layout: Layout, sets: list[list[int]], groups: NDArray[np.bool_]) -> Layout:
    """The layout whose features are the sets, each had as a whole, and then the groups."""
    members, first = np.concatenate(sets), np.cumsum([0, *map(len, sets[:-1])])

    def products(chance: Floats) -> Floats:
        of_each = np.multiply.reduceat(np.where(layout.counted[members, None], chance[members], 1.0), first)
        return np.vstack([of_each, np.zeros((len(groups), len(layout.band)))]).clip(0, 1 - 1e-9)

    every, assayed = (
        np.bitwise_and.reduceat(own, first)
        for own in (layout.bits[members], layout.masks[layout.assay[members]])
    )
    return layout._replace(
        bits=np.vstack([every, take_columns(pack(groups), slots)]),
        masks=np.vstack([assayed, pack(slots[None] >= 0)]),
        assay=np.minimum(np.arange(len(sets) + len(groups)), len(sets)),
        chance=products(layout.chance),
        own_chance=products(layout.own_chance),
        counted=np.array(
            [len(rows) == 1 and layout.counted[rows[0]] for rows in sets] + [False] * len(groups)
        ),
    )


def bootstrap(slots: Ints, layout: Layout, rows: Ints, rng: np.random.Generator) -> Layout:
    """The layout of some features, with each class's tumours drawn with replacement."""
    first = np.repeat(64 * layout.starts[:-1], 64 * np.diff(layout.starts))
    sizes = np.bincount(first, slots >= 0)[first]
    drawn = np.where(slots >= 0, first + (rng.random(len(slots)) * sizes).astype(np.int64), -1)
    return layout._replace(
        bits=take_columns(layout.bits[rows], drawn),
        masks=take_columns(layout.masks, drawn),
        assay=layout.assay[rows],
        chance=layout.chance[rows],
        own_chance=layout.own_chance[rows],
        counted=layout.counted[rows],
    )
