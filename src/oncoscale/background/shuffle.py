"""Shuffles of a feature matrix that keep every tumour's total and every feature's total.

The chain swaps the tumours of two ones of the whole matrix, so it is uniform over the matrices with the
same totals and nothing outside the assay masks. Only the chosen features' ones start a swap; all other
genes serve as partners. A shuffle therefore costs a few steps for each chosen one, however many genes
there are.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from oncoscale.arrays import Bits, Ints
from oncoscale.background import shuffle_kernels as kernels
from oncoscale.background.margins import copy_number, fit_margins
from oncoscale.features.matrix import Features, pack, unpack

#: Accepted swaps for each one between two shuffles. It leaves pair overlaps a correlation near 0.01.
_MOVES = 2.0
#: Sweeps that measure how readily each feature moves, and the most that one is given for a shuffle.
_PILOT, _MAX_SWEEPS = 8, 60
#: Shuffles' worth of swaps that take a chain away from the observed matrix.
_BURN_IN = 3
#: The width in log odds of a group of burden, times the fourth root of its stratum's size.
_WIDTH = 1.25


@dataclass(frozen=True)
class _Block:
    """The ones of one group and one kind of event, with rows and tumours numbered within the block."""

    cells: NDArray[np.int32]  # row and tumour, sorted by row
    tumours: Ints  # each tumour's number in the cohort
    unassayed: Bits  # for each assay
    assay: Ints  # of each row
    spans: Ints  # the ranges of cells that belong to the rows behind the chosen features
    parted: Ints  # those of the spans that some feature holds only a part of
    sources: Ints  # the chosen features' ones, as feature and cell

    def draw(self, out: Bits, state: Bits) -> None:
        cells, closed = self.cells.copy(), self.unassayed[self.assay]
        kernels.occupy(cells, closed)
        moved = np.zeros(len(self.spans), np.int64)

        def advance(sweeps: Ints, parted: Ints, sources: Ints, out: Bits) -> None:
            kernels.shuffle_block(
                cells, closed, self.spans, sweeps, moved, parted, sources, self.tumours, out, state
            )

        unrecorded = self.parted[:0], self.sources[:0], out[:1]
        advance(np.full_like(moved, _PILOT), *unrecorded)
        ones = self.spans[:, 1] - self.spans[:, 0]
        wanted = _MOVES * np.minimum(ones, len(self.tumours) - ones)
        sweeps = np.ceil(wanted * _PILOT / np.maximum(moved, 0.5)).clip(1, _MAX_SWEEPS).astype(np.int64)
        advance(sweeps * _BURN_IN, *unrecorded)
        advance(sweeps, self.parted, self.sources, out)


class Shuffler:
    """Draws shuffles of ``features`` within ``features.whole``. Prepare once; it pickles and is thread-safe.

    Ones move only within a stratum and only to tumours that were assayed. A feature that ``whole`` lacks (a
    hotspot, a union of genes) moves with the mutations of its genes, so two clusters of one gene overlap
    as much as they did.

    Parameters
    ----------
    groups
        The groups of tumours within which ones move, in place of the strata: one row, or a row for mutations
        and one for copy-number events, which then keep separate totals. By default they do, since a tumour
        rich in one is often poor in the other.
    """

    def __init__(self, features: Features, *, groups: Ints | None = None) -> None:
        whole = features.whole
        self.shape = features.bits.shape
        rows, tumours = _cells(whole.bits)
        owner, source = _sources(features, tumours)
        groups = np.stack([whole.strata] * 2) if groups is None else groups
        kind = (copy_number(whole) & (len(groups) > 1)).astype(np.int32)[rows]
        # A fusion's second gene adds nothing to its tumour's total, so those move in blocks of their own.
        kind[whole.repeats[rows]] = 2
        block_of = 3 * groups.astype(np.int32)[kind % 2, tumours] + kind
        assayed = unpack(whole.masks, len(whole.samples))
        self._blocks = []
        block_of = block_of.astype(
            np.min_scalar_type(block_of.max(initial=0))
        )  # small types sort in linear time
        order = np.argsort(block_of, kind="stable")
        ordered, source_block = block_of[order], block_of[source]
        blocks = np.unique(source_block)
        firsts, lasts = np.searchsorted(ordered, blocks), np.searchsorted(ordered, blocks, side="right")
        for block, first, last in zip(blocks.tolist(), firsts, lasts, strict=True):
            inside = order[first:last]
            members = np.flatnonzero(groups[block % 3 % 2] == block // 3)
            ones = np.bincount(rows[inside])
            present = np.flatnonzero(ones)
            ends = np.cumsum(ones[present])
            cells = np.empty((len(inside), 2), np.int32)
            cells[:, 0] = np.repeat(np.arange(len(present), dtype=np.int32), ones[present])
            cells[:, 1] = np.searchsorted(members, tumours[inside])
            chosen = source_block == block
            sources = np.column_stack([owner[chosen], np.searchsorted(inside, source[chosen])])
            pairs, held = np.unique(
                sources[:, 0] * len(present) + cells[sources[:, 1], 0], return_counts=True
            )
            used = pairs % len(present)
            spans = np.column_stack([ends - ones[present], ends])
            self._blocks.append(
                _Block(
                    cells=cells,
                    tumours=members,
                    unassayed=pack(~assayed[:, members]),
                    assay=whole.assay[present],
                    spans=spans[np.unique(used)],
                    parted=spans[np.unique(used[held < ones[present][used]])],
                    sources=sources,
                )
            )

    def draw(self, count: int, rng: np.random.Generator) -> Bits:
        """``count`` x features x words. Each call starts a chain, at the cost of about six shuffles."""
        out = np.zeros((count, *self.shape), np.uint64)
        state = rng.integers(2**64, size=1, dtype=np.uint64)
        for block in self._blocks:
            block.draw(out, state)
        return out


def burden_groups(features: Features) -> Ints:
    """Groups for a `Shuffler`: for each kind of event, tumours alike in stratum, assay and burden.

    A shuffle that kept only the totals would move drivers into heavily mutated tumours, and so expect too much
    overlap. The groups narrow as a stratum grows, so that the remaining bias stays small beside the sampling error.
    """
    groups = []
    for fit in fit_margins(features.take(np.arange(0))):
        width = _WIDTH / np.bincount(fit.block)[fit.block] ** 0.25
        step = np.floor(np.log(np.maximum(fit.tumour_odds, 1e-12)) / width)
        groups.append(np.unique(np.column_stack([fit.block, step]), axis=0, return_inverse=True)[1].ravel())
    return np.stack(groups)


def _cells(bits: Bits) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    rows, tumours = np.empty((2, int(np.bitwise_count(bits).sum())), np.int32)
    kernels.list_cells(np.ascontiguousarray(bits), rows, tumours)
    return rows, tumours


def _sources(features: Features, tumours: NDArray[np.int32]) -> tuple[Ints, Ints]:
    """For each one of the chosen features: the feature, and its cell in the whole matrix."""
    whole = features.whole
    known = {name: row for row, name in enumerate(whole.names)}
    starts = np.concatenate([[0], np.cumsum(whole.counts)])
    links = [
        (feature, known[part])
        for feature, (name, genes) in enumerate(features.table.select("feature", "genes").iter_rows())
        for part in ([name] if name in known else genes)
        if part in known
    ]
    feature, row = np.array(links, np.int64).reshape(-1, 2).T
    ones = whole.counts[row]
    owner = np.repeat(feature, ones)
    cell = np.arange(ones.sum()) + np.repeat(starts[row] - (np.cumsum(ones) - ones), ones)
    held = features.bits[owner, tumours[cell] >> 6] >> (tumours[cell] & 63).astype(np.uint64) & 1 == 1
    return owner[held], cell[held]
