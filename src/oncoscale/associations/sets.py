"""Labelings against sets of genes: a rank test for each gene, combined over each set. Arrays only."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from oncoscale.arrays import Floats, Ints, Mask
from oncoscale.associations.brown import brown_log_p, brown_variance
from oncoscale.associations.competitive import Competition, set_sums
from oncoscale.associations.kernels import Singles
from oncoscale.associations.ranks import RankTest, corrected_log_p, normal_log_p, rank, row_tasks
from oncoscale.associations.shuffles import as_bytes, fitted_log_p
from oncoscale.parallel import pmap

#: The permutation fit takes sets of this many genes in all, the most significant first. Its time grows with them.
MAX_FITTED = 100_000
#: Sets are tested in runs of this many sets x samples, and the runs in this many tasks at most.
_RUN_CELLS, _TASKS = 100_000, 8

_SetTest = Callable[[csr_array], tuple[Floats, Floats]]


class SetTests(NamedTuple):
    """The tests of one comparison.

    Attributes
    ----------
    genes, z, gene_log_p
        The rows of the genes that were tested, and genes x labelings of their rank statistics and log p.
    measured, direction
        How many genes each set has among those, and sets x labelings of their mean z.
    log_p_brown, log_p_self_contained
        Sets x labelings, for no difference in any gene of the set: by Brown's method, and by the permutation fit,
        which is NaN for the sets that it leaves out.
    log_p
        Self-contained for the first set, which is all genes, and competitive for the others.
    """

    genes: Ints
    z: Singles
    gene_log_p: Singles
    measured: Ints
    direction: Floats
    log_p_brown: Floats
    log_p_self_contained: Floats
    log_p: Floats


class _Genes(NamedTuple):
    """What the tests of sets need of the genes that are ``used``. What a comparison does not need has no columns."""

    used: Mask
    z: Singles
    log_p: Singles
    brown: Singles  # -2 ln p by the normal tail, the w of `Ranks`, and the sum of its squares
    competing: Singles  # the terms of `Competition`
    byte_scores: np.ndarray


def membership(genes: Sequence[str], gene_sets: Mapping[str, Sequence[str]]) -> csr_array:
    """Sets x genes. The first set is all genes."""
    column = {gene: number for number, gene in enumerate(genes)}
    lists = [range(len(genes)), *({*map(column.get, each)} - {None} for each in gene_sets.values())]
    first = np.cumsum([0, *map(len, lists)])
    members = np.fromiter(chain.from_iterable(lists), np.int64, first[-1])
    return csr_array(
        (np.ones(first[-1], bool), members, first), shape=(len(lists), len(genes))
    ).sorted_indices()


def compare_sets(
    values: Floats,
    labels: Mask,
    edges: Ints,
    sets: csr_array,
    *,
    columns: Ints | None = None,
    weights: Floats | None = None,
    min_varying: float,
    effort: float,
    self_contained: bool = True,
    seed: tuple,
) -> SetTests:
    """Test labelings x samples against genes x samples, or these ``columns`` of them, whose blocks begin at ``edges``.

    Genes in which less than ``min_varying`` of the samples differ from the commonest value are left out, and
    constant ones always. With no ``effort`` to spend on shuffles, every p-value is Brown's. Any ``weights`` are
    tested in place of the labels. Without ``self_contained``, a set that has a competitive test gets no other.
    """
    test, competes = RankTest(labels if weights is None else weights, edges), effort > 0 and sets.shape[0] > 1
    work = partial(_test_genes, test, columns, max(min_varying * edges[-1], 1), effort > 0, competes)
    runs = pmap(work, row_tasks(values, max(labels.shape)))
    found = _Genes(*pmap(np.concatenate, zip(*runs, strict=True))) if len(runs) > 1 else runs[0]
    del runs
    genes = np.flatnonzero(found.used)
    sets = sets if found.used.all() else sets[:, genes]
    measured, samples = np.diff(sets.indptr).astype(np.int64), int(edges[-1])
    statistic, brown = np.full((2, len(measured), len(labels)), np.nan)
    given = slice(None if self_contained or not effort else 1)
    statistic[given], brown[given] = _by_runs(partial(_brown, found.brown, samples), sets[given], samples)
    if competes and len(genes):
        direction, log_p = _by_runs(Competition(found.competing, test), sets, samples)
    else:
        direction, log_p = set_sums(sets, found.z) / measured[:, None].clip(1), brown.copy()
    contained = brown
    if effort and len(genes):
        best = 1 + np.argsort(log_p[given][1:].min(axis=1), kind="stable")
        fitted = np.sort(np.append(0, best[measured[best].cumsum() <= MAX_FITTED]))
        counts = np.add.reduceat(labels, edges[:-1], axis=1, dtype=np.int64)
        contained = np.full_like(brown, np.nan)
        contained[fitted] = fitted_log_p(
            statistic[fitted],
            counts,
            found.byte_scores,
            edges,
            sets[fitted].tocsc(),
            effort=effort,
            seed=seed,
        )
        log_p[0] = contained[0]
    return SetTests(genes, found.z, found.log_p, measured, direction, brown, contained, log_p)


def _test_genes(
    test: RankTest, columns: Ints | None, min_varying: float, calibrate: bool, competes: bool, values: Floats
) -> _Genes:
    scores, w, _, varying = rank(values, test.edges, columns)
    if not (used := varying >= min_varying).all():
        scores, w = scores[used], w[used]
    statistics, lengths = test(scores), np.sqrt(np.vecdot(scores, scores))[:, None]
    normal = normal_log_p(statistics.z)
    log_p = corrected_log_p(statistics, normal) if calibrate else normal
    z, nothing = statistics.z, w[:, :0]
    terms = (
        [z],
        [log_p],
        [-2 * normal, w, np.vecdot(w, w)[:, None]],
        [scores / lengths, z] if competes else [nothing],
    )
    singles = (np.concatenate(each, axis=1, dtype=np.float32) for each in terms)
    return _Genes._make([used, *singles, as_bytes(scores) if calibrate else nothing])


def _brown(terms: Singles, samples: int, sets: csr_array) -> tuple[Floats, Floats]:
    """Sets x labelings of Fisher's statistic, and of its log p by Brown's method."""
    statistic, sums, squares = np.split(set_sums(sets, terms), [-1 - samples, -1], axis=1)
    count = np.diff(sets.indptr).clip(1).astype(float)
    return statistic, brown_log_p(
        statistic, count[:, None], brown_variance(count, sums, squares[:, 0])[:, None]
    )


def _by_runs(test: _SetTest, sets: csr_array, samples: int) -> Floats:
    """What ``test`` gives for all the sets. It gets them in runs, so that its arrays stay small."""
    step = _RUN_CELLS // samples + 1
    runs = [sets[at : at + step] for at in range(0, sets.shape[0], step)] if sets.shape[0] > step else [sets]
    size = -(-len(runs) // _TASKS)
    parts = pmap(partial(_each_run, test), [runs[at : at + size] for at in range(0, len(runs), size)])
    return np.concatenate([run for part in parts for run in part], axis=1)


def _each_run(test: _SetTest, runs: list[csr_array]) -> list[tuple[Floats, Floats]]:
    return [test(run) for run in runs]
