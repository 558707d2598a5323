"""The permutation fit: a curve through three moments of Fisher's statistic under shuffled labels."""

from functools import partial, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from oncoscale.arrays import Floats, Ints
from oncoscale.associations.counts import log_choose
from oncoscale.associations.kernels import draw_samples, round_rows, shuffled_powers
from oncoscale.associations.ranks import normal_log_p, skewed_log_tail, spans
from oncoscale.parallel import pmap
from oncoscale.stats.seeds import generator

#: Shuffles: as many as the effort allows (in additions of one score), within these bounds.
FEWEST, MOST = 1000, 2500
#: Work is cut into a power of two of equal tasks, and a task into batches that bound its memory.
_TASKS, _TASK_COST, _BATCH_CELLS = 16, 4e8, 1e6
_TILE = 512
_STEPS_PER_Z = 128
#: -2 ln p less its mean of 2, which keeps sums small enough for single precision.
_TABLE = (-2 * normal_log_p(np.arange(32 * _STEPS_PER_Z) / _STEPS_PER_Z) - 2).astype(np.float32)
#: The cost of looking up one gene's log p, and of adding it to one set, in additions of one score.
_LOOKUP, _MEMBER = 24, 4
#: Group sizes that share a null differ by no more than this ratio.
_GRID = 1.25


class _Plan(NamedTuple):
    """The arguments of `shuffled_powers` that describe the genes, the designs and the sets."""

    tiles: NDArray[np.int8]
    cuts: Ints
    terms: Ints
    first_term: Ints
    scales: NDArray[np.float32]
    table: NDArray[np.float32]
    members: NDArray[np.uint32]
    first_member: Ints


def as_bytes(scores: Floats) -> NDArray[np.int8]:
    """Genes x samples of scores as whole numbers, whose sums fit in 16 bits up to z = 10.

    Running sums are rounded, and not the scores, so that each block still adds up to exactly 0.
    """
    spread, rounded = np.sqrt(np.vecdot(scores, scores) / 4).clip(1e-9), np.empty(scores.shape, np.int8)
    round_rows(scores, np.minimum(250, 2**15 / 10 / spread), rounded)
    return rounded


def fitted_log_p(
    statistic: Floats,
    counts: Ints,
    scores: NDArray[np.int8],
    edges: Ints,
    sets: csc_array,
    *,
    effort: float,
    seed: tuple,
) -> Floats:
    """Log p of each statistic (sets x labelings), given its ``counts`` of positives (labelings x blocks).

    The statistic is Fisher's T = -2 sum ln p over a set's genes. Its null is the inverse Gaussian with the mean,
    variance and skewness that T has when labels are shuffled within blocks. Labelings of nearly equal counts share one
    *design*, and so one null.

    ``scores`` are from `as_bytes`, and ``sets`` is sets x genes.
    """
    sizes = np.diff(edges)
    # Scores are centred, so the sum over most of a block is minus the sum over the rest.
    fewer = np.minimum(counts, sizes - counts)
    rounded = np.rint(_GRID ** np.rint(np.log(fewer.clip(1)) / np.log(_GRID)))
    signed = np.where(fewer <= 8, fewer, rounded.clip(max=sizes // 2)) * np.where(fewer < counts, -1, 1)
    designs, design = np.unique(signed.astype(np.int64), axis=0, return_inverse=True)
    moments, shuffles = _moments(designs, scores, edges, sets, effort, seed)
    mean, sd, skewness = moments[:, :, design]
    # Sample skewness is biased low, which would make p-values too small, so 1.5 standard errors are added.
    skewness += 1.5 * np.sqrt(6 * (1 + skewness**2 / 4) * (1 + 5 * skewness**2 / 4) / shuffles)
    log_p = np.where(sd > 1e-4 * mean, skewed_log_tail((statistic - mean) / sd.clip(1e-6), skewness), 0)
    # A permutation p-value is at least 1 / labelings, or twice that if swapping the two sides gives the same T.
    labelings = log_choose(sizes, counts).sum(axis=1)
    mirrored = ((2 * fewer == sizes) | (fewer == 0)).all(axis=1)
    return np.clip(log_p, np.log(2) * mirrored - labelings, 0)


def _moments(
    designs: Ints, scores: NDArray[np.int8], edges: Ints, sets: csc_array, effort: float, seed: tuple
) -> tuple[Floats, int]:
    """Mean, standard deviation and skewness, each for sets x designs; and the number of shuffles."""
    squares = [np.einsum("ij,ij->i", scores[:, span], scores[:, span], dtype=float) for span in spans(edges)]
    chosen, sizes = np.abs(designs), np.diff(edges)
    variance = np.einsum("db,bg->gd", chosen * (sizes - chosen) / (sizes * (sizes - 1)).clip(1), squares)
    scales = np.divide(_STEPS_PER_Z, np.sqrt(variance), out=np.zeros_like(variance), where=variance > 0)

    # A shuffle draws from each block as many samples as the largest design needs; smaller ones use the first few.
    drawn = chosen.max(axis=0)
    opening = drawn.cumsum() - drawn
    places = np.arange(drawn.sum()) + (edges[:-1] - opening).repeat(drawn)
    design, block = np.nonzero(designs)
    signed = designs[design, block]
    stops, cut = np.unique(opening[block] + np.abs(signed), return_inverse=True)
    starts = np.r_[0, stops[:-1]]
    plan = _Plan(
        _tiled(scores),
        np.column_stack([starts, stops, ~np.isin(starts, opening)]),
        np.column_stack([cut, np.sign(signed)]),
        np.searchsorted(design, np.arange(len(designs) + 1)),
        _tiled(scales.astype(np.float32)),
        _TABLE,
        sets.indices.astype(np.uint32),
        sets.indptr.astype(np.int64),
    )
    per_gene = len(places) + len(stops) + len(cut) + _LOOKUP * len(designs)
    cost = len(scores) * per_gene + _MEMBER * len(designs) * sets.nnz
    wanted = np.clip(effort / cost, FEWEST, MOST)
    tasks = 2 ** int(np.log2(np.clip(wanted * cost / _TASK_COST, 1, _TASKS)))
    batches = int(
        np.ceil(wanted / tasks / max(_BATCH_CELLS / (len(designs) * sets.shape[0] + len(places)), 4))
    )
    batch = int(np.ceil(wanted / tasks / batches))
    run = partial(_power_sums, plan, places, edges[1:].repeat(drawn), sets.shape[0], batches, batch, seed)
    shuffles = tasks * batches * batch
    powers = reduce(np.add, pmap(run, range(tasks), label="Shuffling expression")) / shuffles
    first, second, third = powers.swapaxes(0, 1)
    spread = np.maximum(second - first**2, 0)
    skewness = (third - 3 * first * second + 2 * first**3) / spread.clip(1e-12) ** 1.5
    return np.array([2 * sets.sum(axis=1)[:, None] + first, np.sqrt(spread), skewness]), shuffles


def _tiled(matrix: NDArray) -> NDArray:
    """Genes x columns, as tiles x columns x genes: about `_TILE` genes to a tile, in whole vectors."""
    width = -(-len(matrix) // (64 * max(round(len(matrix) / _TILE), 1))) * 64
    padded = np.pad(matrix, ((0, -len(matrix) % width), (0, 0)))
    return np.ascontiguousarray(padded.reshape(-1, width, matrix.shape[1]).swapaxes(1, 2))


def _power_sums(
    plan: _Plan, places: Ints, stops: Ints, sets: int, batches: int, batch: int, seed: tuple, task: int
) -> Floats:
    powers, picks = np.zeros((sets, 3, len(plan.first_term) - 1)), np.empty((batch, len(places)), np.uint32)
    rng = generator(*seed, task)
    for _ in range(batches):
        draw_samples(rng.random(picks.shape), places, stops, picks)
        shuffled_powers(*plan, picks, powers)
    return powers
