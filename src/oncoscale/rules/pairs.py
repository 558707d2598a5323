"""Mutual exclusivity and co-occurrence of pairs."""

from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from oncoscale.analysis import Result
from oncoscale.arrays import Bits, Floats, Ints, Mask
from oncoscale.background.overlap import MIN_FOR_BURDEN, OverlapTest
from oncoscale.defaults import MAX_Q
from oncoscale.errors import OncoscaleError
from oncoscale.features import Features
from oncoscale.features.matrix import ones
from oncoscale.parallel import pmap
from oncoscale.rules.design import Design, Weights, shares_of
from oncoscale.rules.links import REASONS, explains_exclusivity, links
from oncoscale.rules.mining import together
from oncoscale.rules.network import pair_network
from oncoscale.rules.tables import PAIRS
from oncoscale.stats.fdr import weighted_q
from oncoscale.stats.tails import fisher_exact

#: The most features whose pairs are all tested.
MAX_FEATURES = 2_500
_PAIRS_PER_TASK = 50_000


class _Tested(NamedTuple):
    """For each pair: observed minus expected overlap, the two-sided p, q, and whether its link bars it."""

    excess: Floats
    p: Floats
    q: Floats
    barred: Mask


def find_pairs(features: Features, *, gene: str | None = None, design: Design | None = None) -> Result:
    """Test pairs of features for mutual exclusivity and co-occurrence, with burden and strata held equal.

    The p-value is twice the mid-p of `OverlapTest`, in the tumours assayed for both features. All pairs are one
    Benjamini-Hochberg family, with the shares of `Weights`.

    Parameters
    ----------
    gene
        Test, and correct for, only the pairs with this feature.
    """
    features, design = by_name(features), design or Design()
    if gene is None:
        a, b = all_pairs(len(features))
    else:
        b = np.delete(np.arange(len(features)), features.rows([gene]))
        a = np.repeat(features.rows([gene]), len(b))
    if len(a) == 0:
        return Result(pairs=PAIRS(), notes=("There are fewer than two features, so no pair was tested.",))

    (counts, fisher_p), code = _tables(features, a, b), links(features, a, b)
    types, strata = design.types(features), design.with_classes(features.strata)
    shares = shares_of(Weights(features, design.prior(features), types).of(np.column_stack([a, b])))
    run = partial(_test, a, b, shares, code > 0, explains_exclusivity(features, a, b, code))
    test = OverlapTest(features, strata=strata)
    one_table = not (test.knows_burden or strata.any() or len(features.masks) > 1)
    excess, p, q, barred = found = run(test, fisher_p if one_table else None)

    # Ever less is held equal. A pair is explained by the first thing without which it would be significant.
    ungrouped, coarser = found, {}
    if features.strata.max() > types.max():
        ungrouped = coarser["groups"] = run(OverlapTest(features, strata=design.with_classes(types)))
    if types.any():
        coarser["cancer type"] = run(OverlapTest(features, strata=design.with_classes(0 * types), rough=True))
    explains = {name: is_explained(excess, q, other.excess, other.q) for name, other in coarser.items()}
    apparent = [excess, *(other.excess for other in coarser.values())]
    if design.classes is not None:
        # Burden stands in for these classes, so here it is ignored both with them and without.
        plain = run(OverlapTest(features, strata=types, burden=False, rough=True))
        within = np.zeros(len(a))
        if len(rows := np.flatnonzero(plain.q < MAX_Q)):
            classed = OverlapTest(features, strata=design.with_classes(types), burden=False, rough=True)
            within[rows] = classed.pairs(a[rows], b[rows]).excess
        explains["hypermutation"] = is_explained(within, q, plain.excess, plain.q)
        apparent.append(plain.excess)
    reason = np.array([np.zeros(len(a), bool), *explains.values()]).argmax(axis=0)

    odds_ratio = (counts[:, 0] + 0.5) * (counts[:, 3] + 0.5) / ((counts[:, 1] + 0.5) * (counts[:, 2] + 0.5))
    side = np.choose(reason, apparent)
    names, exclusive = features.table["feature"], np.where(side == 0, odds_ratio < 1, side < 0)
    columns = {
        "a": names.gather(a),
        "b": names.gather(b),
        "relation": pl.Series(["co-occurring", "exclusive"]).gather(exclusive.astype(np.int64)),
        **dict(zip(("both", "a_only", "b_only", "neither"), counts.T, strict=True)),
        "expected": np.maximum(counts[:, 0] - excess, 0),
        "odds_ratio": odds_ratio,
        "fisher_p": fisher_p,
        "p": p,
        "q": q,
        "explained": reason > 0,
        "explained_by": pl.Series([None, *explains], dtype=pl.String).gather(reason),
        "ungrouped_expected": np.maximum(counts[:, 0] - ungrouped.excess, 0),
        "ungrouped_p": ungrouped.p,
        "ungrouped_q": ungrouped.q,
        "weight": shares * len(shares),
        "linked": pl.Series(REASONS).gather(code * barred),
    }
    pairs = PAIRS(pl.DataFrame(columns).sort("q", "p", maintain_order=True))
    notes = {
        f"No pair of the {len(a):,} tested is significant at q < {MAX_Q}.": not (q < MAX_Q).any(),
        f"Pairs that groups, cancer types or hypermutation explain: {np.count_nonzero(reason):,}. See the column "
        "explained_by.": reason.any(),
        f"Pairs left untested, being parts of one gene or neighbours on the genome: {barred.sum():,}. "
        "See the column linked.": barred.any(),
        f"Fewer than {MIN_FOR_BURDEN} features cannot measure burden, so it is not held equal. Give every "
        "mutated gene, and choose among them with a gene list.": not test.knows_burden,
    }
    return Result(
        pairs=pairs,
        notes=tuple(note for note, applies in notes.items() if applies),
        facts={"features": len(features), "pairs": len(a), "hypermutation": design.classes is not None},
        files=pair_network(pairs.filter(pl.col("q") < MAX_Q)),
    )


def by_name(features: Features) -> Features:
    """The features that occur, sorted, so that their order cannot change a result."""
    order = features.table["feature"].arg_sort().to_numpy()
    return features.take(order[features.counts[order] > 0])


def all_pairs(count: int) -> tuple[Ints, Ints]:
    """Every pair of rows, the lower first."""
    if count > MAX_FEATURES:
        raise OncoscaleError(f"{count:,} features have too many pairs: choose at most {MAX_FEATURES:,}")
    a, b = np.triu_indices(count, 1)
    return a, b


def is_explained(excess: Floats, q: Floats, pooled_excess: Floats, pooled_q: Floats) -> Mask:
    """Significant only while something is ignored, which takes away at least half of the departure from chance."""
    return (pooled_q < MAX_Q) & (q >= MAX_Q) & (excess * np.sign(pooled_excess) <= np.abs(pooled_excess) / 2)


def _tables(features: Features, a: Ints, b: Ints) -> tuple[Ints, Floats]:
    """Rows of (both, a only, b only, neither), among the tumours assayed for both, and Fisher's p."""
    masks, assay = features.masks, features.assay
    among = np.stack([ones(features.bits & mask) for mask in masks], 1)
    shared = np.stack([ones(masks & mask) for mask in masks])
    tasks = np.array_split(np.column_stack([a, b]), len(a) // _PAIRS_PER_TASK + 1)
    counts, p = zip(*pmap(partial(_count, features.bits, assay, among, shared), tasks), strict=True)
    return np.concatenate(counts), np.concatenate(p)


def _count(bits: Bits, assay: Ints, among: Ints, shared: Ints, pairs: Ints) -> tuple[Ints, Floats]:
    (a, b), both = pairs.T, together(bits, pairs)
    a_only, b_only = among[a, assay[b]] - both, among[b, assay[a]] - both
    counts = np.column_stack([both, a_only, b_only, shared[assay[a], assay[b]] - both - a_only - b_only])
    return counts, fisher_exact(counts)


def _test(
    a: Ints,
    b: Ints,
    shares: Floats,
    bars_together: Mask,
    bars_apart: Mask,
    test: OverlapTest,
    exact: Floats | None = None,
) -> _Tested:
    tails = test.pairs(a, b)
    barred = np.where(tails.excess < 0, bars_apart, bars_together)
    p = np.where(barred, 1.0, tails.two_sided if exact is None else exact)
    return _Tested(tails.excess, p, weighted_q(p, shares), barred)
