"""Differences between stages, cohorts or any other groups, in the whole cohort and in each cancer type."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from oncoscale.analysis import Result
from oncoscale.arrays import Floats, Ints, Mask
from oncoscale.background.margins import tally_blocks
from oncoscale.background.overlap import OverlapTest
from oncoscale.defaults import MAX_Q, WHOLE_COHORT
from oncoscale.features import Features, pack
from oncoscale.features.matrix import ones
from oncoscale.rules.counting import MIN_SAMPLES, Labels, group_masks
from oncoscale.rules.design import STEEPNESS, Design, Weights, shares_of
from oncoscale.rules.pairs import by_name
from oncoscale.rules.tables import DIFFERENCES
from oncoscale.stats.fdr import weighted_q
from oncoscale.stats.odds import odds_ratios
from oncoscale.stats.tails import fisher_exact

#: The share of the error rate for sets that a search within groups found, and again for genes chosen for an excess.
CHOSEN_SHARE = 0.1
#: A gene is chosen if its count in a group is this many standard deviations too high, and among this many highest.
#: Below that it could hardly pay for the choice among thousands.
SCREEN_Z, SCREENED = 4.0, 20
#: Burden sets a group apart if it explains this share of the variance of belonging to it.
SET_APART = 0.5


class _Comparisons(NamedTuple):
    """Each group against the others, in the whole cohort and in each cancer type that has two groups."""

    table: pl.DataFrame  # cancer_type, group, and how many groups are compared there
    inside: Mask  # comparisons x tumours
    among: Mask


def compare_groups(
    features: Features,
    *,
    groups: Labels | None,
    sets: pl.DataFrame | None = None,
    design: Design | None = None,
    others: Features | None = None,
) -> Result:
    """Test each feature, and each set, in each group against the other groups, by `OverlapTest.differences`.

    Strata are held equal, unless they are the very groups that are compared. So is burden, unless it sets the group
    apart and the feature is a driver. All tests are one Benjamini-Hochberg family. A test's weight is the feature's
    prior times V ** `STEEPNESS`, where V is the null variance of its count in the group.

    Parameters
    ----------
    groups
        Each tumour's stage or other group, or None for a tumour to leave out.
    sets
        The ``itemsets`` of `mine_rules` for these features. Those with a q are tested.
    others
        Further features, which are listed only where a group has a significant excess of them.
    """
    features, design = by_name(features), design or Design()
    masks = {name: mask for name, mask in group_masks(features, groups).items() if mask.sum() >= MIN_SAMPLES}
    if len(masks) < 2:
        note = f"Fewer than two groups have {MIN_SAMPLES} tumours, so none were compared."
        return Result(differences=DIFFERENCES(), notes=(note,))
    grouped, strata = np.logical_or.reduce(list(masks.values())), features.strata
    mixed = np.bincount(np.concatenate([np.unique(strata[mask]) for mask in masks.values()])).max() > 1
    strata, comparisons = np.where(grouped, strata * mixed, -1), _comparisons(masks, design.cancers)

    listed, searched = _listed(features, sets)
    tests = _planned(features, design, comparisons, listed, searched)
    if others is not None and len(others):
        rows, comparison = _screened(others, comparisons)
        chosen, which = np.unique(rows, return_inverse=True)
        share = CHOSEN_SHARE / (len(others) * len(comparisons.table))
        further = {"which": len(listed) + which, "comparison": comparison, "share": share, "driver": False}
        tests = pl.concat([tests, pl.DataFrame(further).with_columns(screened=True)], how="vertical_relaxed")
        listed |= {others.names[row]: [len(features) + number] for number, row in enumerate(chosen)}
        features = features.join(others.take(chosen))
    if tests.is_empty():
        note = f"No feature is in {MIN_SAMPLES} tumours, so the groups were not compared."
        return Result(differences=DIFFERENCES(), notes=(note,))

    table, apart = _test(features, strata, comparisons, listed, tests)
    tested = sum(len(listed[name]) == 1 for name in table.filter(~pl.col("screened"))["genes"].unique())
    names = comparisons.table.filter(apart, cancer_type=WHOLE_COHORT)["group"]
    notes = {
        f"None of the features and sets tested differs between the groups at q < {MAX_Q}.": not (
            table["q"] < MAX_Q
        ).any(),
        f"Burden itself sets these groups apart, so drivers are compared there without holding it equal: "
        f"{', '.join(names)}. See the column with_burden.": len(names) > 0,
    }
    return Result(
        differences=DIFFERENCES(table.sort("q", "p", "genes", "cancer_type", "group")),
        notes=tuple(note for note, applies in notes.items() if applies),
        facts={
            "groups": {name: int(mask.sum()) for name, mask in masks.items()},
            "features": tested,
            "screened": 0 if others is None else len(others),
        },
    )


def _comparisons(masks: dict[str, Mask], cancers: pl.Series | None) -> _Comparisons:
    groups = np.stack(list(masks.values()))
    grouped = groups.any(axis=0)
    scopes = {WHOLE_COHORT: grouped}
    for cancer in () if cancers is None or cancers.n_unique() < 2 else cancers.unique().sort():
        scopes[f"{cancer} (type)" if cancer == WHOLE_COHORT else cancer] = (
            grouped & (cancers == cancer).to_numpy()
        )
    rows, inside, among = [], [], []
    for cancer, everyone in scopes.items():
        sizes = np.count_nonzero(groups[:, everyone], axis=1)
        for name, mask, size in zip(masks, groups, np.minimum(sizes, sizes.sum() - sizes), strict=True):
            if size >= MIN_SAMPLES:
                rows.append((cancer, name, np.count_nonzero(sizes)))
                inside.append(mask & everyone)
                among.append(everyone)
    table = pl.DataFrame(rows, ["cancer_type", "group", "groups"], orient="row")
    return _Comparisons(table, np.stack(inside), np.stack(among))


def _listed(features: Features, sets: pl.DataFrame | None) -> tuple[dict[str, list[int]], set[str]]:
    """The rows of each feature and significant set, and the sets that only a search within groups found.

    Those would differ between the groups by that choice alone.
    """
    listed = {name: [row] for row, name in enumerate(features.names)}
    if sets is None:
        return listed, set()
    found = sets.drop_nulls("q").group_by("genes").agg((pl.col("group") != WHOLE_COHORT).all()).sort("genes")
    # A name in a ready matrix may itself hold a semicolon.
    names = sorted((re.escape(name) for name in features.names if ";" in name), key=len, reverse=True)
    member = re.compile(f"({'|'.join([*names, '[^;]+'])})(?:;|$)")
    rows = {genes: [listed[name][0] for name in member.findall(genes)] for genes in found["genes"]}
    return listed | rows, set(found.filter("group")["genes"])


def _counts(bits: np.ndarray, members: list[list[int]], tumours: Mask) -> Ints:
    """Sets x rows of ``tumours``: how many of them have every member."""
    shared = np.array([np.bitwise_and.reduce(bits[rows]) for rows in members], np.uint64)
    shared, masks = shared.reshape(-1, bits.shape[1]), [own.tobytes() for own in pack(tumours)]
    distinct = {own: ones(shared & np.frombuffer(own, np.uint64)) for own in set(masks)}
    return np.stack([distinct[own] for own in masks], 1)


def _planned(
    features: Features,
    design: Design,
    comparisons: _Comparisons,
    listed: dict[str, list[int]],
    searched: set[str],
) -> pl.DataFrame:
    """The tests of what enough of a comparison's tumours have, each with its share of the error rate."""
    members, prior = list(listed.values()), design.prior(features)
    counts, assayed = (
        _counts(bits, members, comparisons.among) for bits in (features.bits, features.assayed)
    )
    part = comparisons.inside.sum(axis=1) / comparisons.among.sum(axis=1)
    chance = np.array([prior[rows].prod() for rows in members])
    weights = (
        chance[:, None] * (counts * (1 - counts / np.maximum(assayed, 1)) * part * (1 - part)) ** STEEPNESS
    )
    which, comparison = np.nonzero(counts >= MIN_SAMPLES)
    chosen, share = np.isin(list(listed), list(searched))[which], np.empty(len(which))
    share[~chosen] = (1 - 2 * CHOSEN_SHARE) * shares_of(weights[which, comparison][~chosen])
    if chosen.any():
        among_sets = Weights(features, prior, design.types(features))
        for number in np.unique(which[chosen]):
            # Each size has half of what the sizes before it left.
            own = among_sets.shares(np.array([members[number]]))[0] / 2 ** (len(members[number]) - 1)
            share[which == number] = CHOSEN_SHARE * own / len(part)
    tests = {"which": which, "comparison": comparison, "share": share, "driver": chance[which] == 1}
    return pl.DataFrame(tests).with_columns(screened=False)


def _screened(others: Features, comparisons: _Comparisons) -> tuple[Ints, Ints]:
    """The rows, and their comparisons, with the greatest excess over both the group's size and its burden."""
    masks = np.vstack([comparisons.inside, comparisons.among])
    keys = np.ascontiguousarray(np.packbits(masks, axis=0).T)
    _, first, cell = np.unique(keys.view(f"V{keys.shape[1]}").ravel(), return_index=True, return_inverse=True)
    totals, counts = tally_blocks(others, np.ones(len(others), bool), cell, len(first))
    rows, counts, scopes = [], np.ascontiguousarray(counts.T), dict[str, Ints]()
    for scope, inside, among in zip(
        comparisons.table["cancer_type"], comparisons.inside, comparisons.among, strict=True
    ):
        if scope not in scopes:
            scopes[scope] = counts[among[first]].sum(axis=0)
        own = counts[inside[first]].sum(axis=0)
        enough = np.flatnonzero(own >= MIN_SAMPLES)
        own, every = own[enough], scopes[scope][enough]
        part = max(inside.sum() / among.sum(), totals[inside].sum() / max(totals[among].sum(), 1))
        z = (own - every * part) / np.sqrt(np.maximum(every * part * (1 - part), 1e-9))
        high = np.flatnonzero(z >= SCREEN_Z)
        rows.append(enough[high[np.argsort(-z[high], kind="stable")[:SCREENED]]])
    return np.concatenate(rows), np.repeat(np.arange(len(rows)), list(map(len, rows)))


def _test(
    features: Features,
    strata: Ints,
    comparisons: _Comparisons,
    listed: dict[str, list[int]],
    tests: pl.DataFrame,
) -> tuple[pl.DataFrame, Mask]:
    """The table of differences, and which comparisons' groups burden sets apart."""
    members, which, comparison = (
        list(listed.values()),
        tests["which"].to_numpy(),
        tests["comparison"].to_numpy(),
    )
    held, plain, by_burden = OverlapTest(features, strata=strata).differences(
        members, comparisons.inside, which, comparison
    )
    apart = by_burden >= SET_APART
    waived = apart[comparison] & tests["driver"].to_numpy()
    samples, every, assayed, all_assayed = (
        _counts(bits, members, tumours)[which, comparison]
        for bits in (features.bits, features.assayed)
        for tumours in (comparisons.inside, comparisons.among)
    )
    others, others_assayed = every - samples, all_assayed - assayed
    cells = np.column_stack([samples, assayed - samples, others, others_assayed - others])
    table = tests.hstack(comparisons.table[comparison]).with_columns(
        genes=pl.Series(list(listed)).gather(which),
        samples=samples,
        excess=np.where(waived, plain.excess, held.excess),
        frequency=(pl.Series(samples) / assayed).fill_nan(None),
        other_frequency=(pl.Series(others) / others_assayed).fill_nan(None),
        p=np.where(waived, plain.two_sided, held.two_sided),
        equal_burden_p=held.two_sided,
        plain_p=plain.two_sided,
        plain_excess=plain.excess,
        fisher_p=fisher_exact(cells),
        **{
            name: pl.Series(values).fill_nan(None)
            for name, values in zip(("odds_ratio", "low", "high"), odds_ratios(cells).T, strict=True)
        },
    )
    # Of two groups, one test is the mirror of the other: the one with the excess takes both shares.
    key = ["which", "cancer_type", pl.when(pl.col("groups") > 2).then("comparison")]
    table = (
        table.with_columns(pl.col("share").sum().over(key))
        .sort("plain_excess", descending=True, maintain_order=True)
        .filter(pl.int_range(pl.len()).over(key) == 0)
    )

    def q_of(column: str) -> Floats:
        return weighted_q(table[column].to_numpy(), table["share"].to_numpy())

    q, plain_q = q_of("p"), q_of("plain_p")
    shown = (q_of("equal_burden_p") < MAX_Q) | (
        (q < MAX_Q) & (table["p"] == table["equal_burden_p"]).to_numpy()
    )
    table = table.with_columns(
        q=q,
        any_burden_q=plain_q,
        with_burden=(plain_q < MAX_Q) & ~shown,
        expected=(pl.col("samples") - pl.col("excess")).clip(0),
    )
    return table.filter(~pl.col("screened") | (pl.col("q") < MAX_Q)), apart
