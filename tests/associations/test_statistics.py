"""The array layer against SciPy, naive versions and the authors' results."""

from itertools import combinations, permutations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from shared_data import shared

from oncoscale.associations import sets, shuffles
from oncoscale.associations.brown import brown_log_p, brown_variance
from oncoscale.associations.counts import beta_binomial_tail, hypergeometric_tail
from oncoscale.associations.effects import median_shifts
from oncoscale.associations.kernels import draw_samples
from oncoscale.associations.ranks import RankTest, corrected_log_p, normal_log_p, rank, skewed_log_tail
from oncoscale.associations.sets import compare_sets, membership
from oncoscale.parallel import workers
from oncoscale.stats.seeds import generator


def whole(count):
    return np.array([0, count])


def rank_test(values, labels, edges):
    ranks = rank(values, edges)
    return RankTest(labels, edges)(ranks.scores, ranks.measured)


def moments(z):
    return [z.mean(), z.var(), (z**3).mean(), (z**4).mean() - 3]


def test_ranks_equal_scipys_for_any_floats_in_any_columns():
    values = np.array([[-0.0, 0.0, np.inf, -np.inf, -np.nan, 1e-300, -1e300, 2.5, 2.5, -2.5, 1 + 1e-9, 1, 7]])
    columns = np.random.default_rng(0).permutation(12)
    ranks = rank(values, whole(12), columns)
    expected = stats.rankdata(values[:, columns], axis=1, nan_policy="omit") / 12 - 0.5
    assert ranks.scores == pytest.approx(np.nan_to_num(expected))
    assert (ranks.measured == ~np.isnan(expected)).all() and ranks.varying == [9]


def test_median_shifts_equal_numpys():
    rng = np.random.default_rng(0)
    values, labels = rng.integers(9, size=(6, 41)) / 2, rng.random((20, 41)) < 0.4
    values[rng.random(values.shape) < 0.2] = np.nan
    expected = [np.nanmedian(values[:, has], 1) - np.nanmedian(values[:, ~has], 1) for has in labels]
    assert median_shifts(values, labels) == pytest.approx(np.transpose(expected))


@given(st.integers(0, 10**6), st.integers(2, 30))
def test_z_squared_is_kruskal_wallis_with_ties_and_missing_values(seed, levels):
    rng = np.random.default_rng(seed)
    values = rng.integers(levels, size=(3, 40)).astype(float)
    values[:, :2], values[rng.random(values.shape) < np.r_[0, 0, [0.2] * 38]] = [0, 1], np.nan
    labels = np.c_[[True, True], [False, False], rng.random((2, 38)) < 0.3]
    z = rank_test(values, labels, whole(40)).z
    expected = [
        [stats.kruskal(row[has], row[~has], nan_policy="omit").pvalue for has in labels] for row in values
    ]
    assert np.exp(normal_log_p(z)) == pytest.approx(np.array(expected))


def test_z_has_the_stated_moments_over_every_labeling_within_blocks():
    edges, values = np.array([0, 6, 7, 14]), np.array([[0, 0, 0, 0, 1, 5, 3, 9, 9, 9, 9, 9, 12, np.nan]])
    chosen = [[*a, 6, *b] for a in combinations(range(6), 2) for b in combinations(range(7, 13), 1)]
    labels = np.array([np.isin(range(14), each) for each in chosen])
    z, skewness, kurtosis = rank_test(values, labels, edges)
    assert moments(z) == pytest.approx([0, 1, skewness[0, 0], kurtosis[0, 0]], abs=1e-12)


def test_z_of_weighted_labels_has_the_stated_moments():
    values, weights = np.array([[0, 0, 0, 1, 5, np.nan]]), np.array([1.1, 0.8, -0.1, 0, 0.2])
    labels = np.c_[list(permutations(weights)), np.full(120, 0.7)]
    z, skewness, kurtosis = rank_test(values, labels, whole(6))
    assert moments(z) == pytest.approx([0, 1, skewness[0, 0], kurtosis[0, 0]], abs=1e-12)


@pytest.mark.parametrize(("count", "least"), [(5, 1e-4), (10, 1e-6), (20, 1e-8)])
def test_the_far_tail_of_few_tumours_is_near_the_exact_one(count, least):
    values, labels = (
        np.arange(150.0)[None],
        np.array([np.isin(range(150), range(at, at + count)) for at in range(50)]),
    )
    exact = np.array(
        [stats.mannwhitneyu(values[0, has], values[0, ~has], method="exact").pvalue for has in labels]
    )
    ratios = (np.exp(corrected_log_p(rank_test(values, labels, whole(150))))[0] / exact)[exact > least]
    assert len(ratios) > 10 and ratios.min() > 0.9 and ratios.max() < 2


def test_heavy_ties_do_not_make_a_small_p_value():
    values, labels = (np.arange(400) < 20)[None] * 1.0, np.isin(np.arange(400), [0, 1, 2, 50, 51, 52])[None]
    tests = rank_test(values, labels, whole(400))
    exact = stats.hypergeom.sf(2, 400, 20, 6)
    assert np.exp(normal_log_p(tests.z)) < exact / 1000
    assert exact / 2 < np.exp(corrected_log_p(tests)) < 4 * exact


@pytest.mark.parametrize("skewness", [0.05, 0.7, 3.0])
def test_the_skewed_tail_is_the_inverse_gaussian(skewness):
    z, mean = np.array([-0.9, 0, 2, 8, 25]), (skewness / 3) ** 2
    expected = stats.invgauss.logsf(mean + z * mean**1.5, mean)
    assert skewed_log_tail(z, np.array(skewness)) == pytest.approx(expected, rel=1e-6, abs=1e-9)


def test_the_skewed_tail_at_its_limits():
    z = np.array([-50.0, -3, 1, 30, 1e4])
    assert skewed_log_tail(z[:4], np.array(-1.0)) == pytest.approx(
        stats.norm.logsf(z[:4]), rel=1e-4, abs=1e-6
    )
    assert np.all(np.diff(skewed_log_tail(z, np.array(2.0))) <= 0)
    assert skewed_log_tail(z, np.array(2.0))[0] == pytest.approx(0)


def test_browns_tail_does_not_underflow():
    x = np.array([1300.0, 1400, 5000, 1e6])
    # With 4 degrees of freedom the tail is (1 + x/2) exp(-x/2).
    assert brown_log_p(x, np.array(2.0), np.array(8.0)) == pytest.approx(np.log1p(x / 2) - x / 2, rel=1e-12)
    many = brown_log_p(np.array([52_000.0]), np.array(20_000.0), np.array(80_000.0))
    assert many == pytest.approx(np.logaddexp.reduce(stats.poisson.logpmf(np.arange(20_000), 26_000)))


def authors_cases():
    folder = shared("associations/ebm")
    random = pl.read_csv(folder / "RandomData.tsv", separator="\t", has_header=False)[:, 1:].to_numpy()
    yield "RandomData", random[1:], [stats.pearsonr(random[0], row).pvalue for row in random[1:]]
    matrix = pl.read_csv(folder / "ReducedFeatureMatrix.tsv", separator="\t", has_header=False)
    data = dict(zip(matrix[:, 0], matrix[:, 1:].to_numpy(), strict=True))
    p = dict(pl.read_csv(folder / "CDH4_Pvalues.tsv", separator="\t").rows())
    for (name,), rows in pl.read_csv(folder / "pathways.tsv", separator="\t").group_by("pathway"):
        genes = sorted(set(rows["gene"]) & set(p) & set(data))
        yield name, np.array([data[gene] for gene in genes]), [p[gene] for gene in genes]


def test_browns_method_equals_the_authors_code():
    expected = pl.read_csv(shared("associations/ebm/expected.tsv"), separator="\t").filter(method="ebm")
    cases = list(authors_cases())
    assert len(cases) == len(expected) == 4
    for name, values, p in cases:
        row, w = (
            expected.filter(case=name).row(0, named=True),
            rank(values, whole(values.shape[1])).w,
        )
        genes, total = np.array([float(len(p))]), -2 * np.log(p).sum(keepdims=True)
        variance = brown_variance(genes, w.sum(axis=0, keepdims=True), (w**2).sum())
        assert (len(p), variance[0] / (4 * len(p))) == pytest.approx((row["k"], row["scale_c"]))
        assert np.exp(brown_log_p(total, genes, variance)) == pytest.approx(
            row["p_combined"], rel=1e-8, abs=0
        )
        assert np.exp(brown_log_p(total, genes, 4 * genes)) == pytest.approx(row["p_fisher"], rel=1e-8, abs=0)


def test_count_tails_equal_scipys():
    rng = np.random.default_rng(1)
    total = rng.integers(2, 30_000, 200)
    marked, drawn = rng.integers(1, total), rng.integers(1, total)
    seen = np.minimum(
        rng.hypergeometric(marked, total - marked, drawn) + rng.integers(0, 40, 200),
        np.minimum(marked, drawn),
    )
    expected = stats.hypergeom.sf(seen - 1, total, marked, drawn)
    assert hypergeometric_tail(seen, marked, drawn, total) == pytest.approx(expected, rel=1e-6, abs=1e-290)
    seen, trials, a, b = (
        np.array([0, 3, 40]),
        np.array([5, 9, 60]),
        np.array([0.5, 2, 9]),
        np.array([200, 7, 8.5]),
    )
    assert beta_binomial_tail(seen, trials, a, b) == pytest.approx(stats.betabinom.sf(seen - 1, trials, a, b))


def correlated(rng, genes, tumours):
    return rng.standard_normal((genes, tumours)) + rng.normal(0, 0.7, (genes, 2)) @ rng.standard_normal(
        (2, tumours)
    )


SETS = membership(
    list(map(str, range(150))), {"a": list(map(str, range(120, 140))), "b": ["3", "149", "absent"]}
)


def test_shuffles_draw_every_ordered_choice_of_each_block_equally_often():
    places, stops, picks = np.array([0, 1, 5]), np.array([4, 4, 8]), np.empty((36_000, 3), np.uint32)
    draw_samples(np.random.default_rng(0).random(picks.shape), places, stops, picks)
    drawn, counts = np.unique(picks, axis=0, return_counts=True)
    assert drawn.tolist() == [[*pair, last] for pair in permutations(range(4), 2) for last in (5, 6, 7)]
    assert stats.chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("tumours", [12, 100_000])
def test_rounded_scores_stay_centred_and_their_sums_fit(tumours):
    edges = np.array([0, 5, tumours])
    scores = rank(np.random.default_rng(0).standard_normal((3, tumours)).round(1), edges).scores
    rounded = shuffles.as_bytes(scores).astype(float)
    assert not np.add.reduceat(rounded, edges[:-1], axis=1).any()
    assert min(np.corrcoef(pair)[0, 1] for pair in zip(scores, rounded, strict=True)) > 0.999
    assert 9.9 * np.sqrt((rounded**2).sum(axis=1) / 4).max() < 2**15


def test_the_shuffle_kernel_equals_a_rank_test_of_each_labeling(monkeypatch):
    monkeypatch.setattr(shuffles, "FEWEST", 250)
    monkeypatch.setattr(shuffles, "_TILE", 64)
    edges, designs = np.array([0, 30, 31, 50]), np.array([[7, 0, 2], [0, 0, 9], [15, 0, -3], [7, 0, 0]])
    scores = shuffles.as_bytes(rank(correlated(np.random.default_rng(0), 150, 50).round(), edges).scores)
    fitted, _ = shuffles._moments(designs, scores, edges, SETS.tocsc(), 1, (5,))

    places, picks = np.r_[0:15, 31:40], np.empty((250, 24), np.uint32)
    draw_samples(generator(5, 0).random(picks.shape), places, np.repeat([30, 50], [15, 9]), picks)
    for design, (mean, sd, skewness) in zip(designs, fitted.transpose(2, 0, 1), strict=True):
        drawn = picks[:, np.r_[: design[0], 15 : 15 + abs(design[2])]]
        labels = (drawn[:, :, None] == np.arange(50)).any(axis=1) ^ (design < 0).repeat(np.diff(edges))
        totals = SETS @ (-2 * normal_log_p(RankTest(labels, edges)(scores.astype(float)).z))
        assert mean == pytest.approx(totals.mean(axis=1), rel=1e-3)
        assert sd == pytest.approx(totals.std(axis=1), rel=2e-3)
        assert skewness == pytest.approx(stats.skew(totals, axis=1), abs=0.02)


@pytest.mark.parametrize("counts", [(5, 0), (11, 3), (70, 6), (40, 30)])
def test_the_permutation_fit_is_calibrated_within_blocks(counts):
    rng, edges = np.random.default_rng(2), np.array([0, 80, 140])
    values = np.hstack([correlated(rng, 150, 80), 3 + rng.standard_normal((150, 60))])
    values[::4], values[rng.random(values.shape) < 0.1] = values[::4].clip(min=0.5), np.nan
    parts = [
        rng.permuted(np.tile(np.arange(size) < count, (6000, 1)), axis=1)
        for size, count in zip((80, 60), counts, strict=True)
    ]
    p = np.exp(
        compare_sets(
            values, np.hstack(parts), edges, SETS, min_varying=0.1, effort=1e10, seed=(0,)
        ).log_p_self_contained
    )
    assert (p < 0.05).mean(axis=1) == pytest.approx([0.05] * 3, abs=0.015)
    assert (p < 0.002).mean() < 0.004


def test_no_p_value_is_below_the_chance_of_its_labeling():
    labels = (np.arange(10) < 5)[None]
    values = np.random.default_rng(3).standard_normal((150, 10)) + 50 * labels
    tests = compare_sets(values, labels, whole(10), SETS, min_varying=0.1, effort=1, seed=(0,))
    assert np.exp(tests.log_p).min() == pytest.approx(2 / 252)


def test_threads_do_not_change_a_bit():
    rng = np.random.default_rng(4)
    values, labels, found = correlated(rng, 150, 60), rng.random((3, 60)) < 0.3, []
    for threads in (1, 3):
        with workers(threads=threads):
            found.append(
                compare_sets(values, labels, whole(60), SETS, min_varying=0.1, effort=1, seed=(0,)).log_p
            )
    assert found[0].tobytes() == found[1].tobytes()


def test_many_sets_are_tested_in_runs_and_the_best_get_the_permutation_fit(monkeypatch):
    rng, names = np.random.default_rng(5), list(map(str, range(150)))
    values, labels = correlated(rng, 150, 60), rng.random((2, 60)) < 0.3
    many = membership(names, {name: rng.choice(names, 10, replace=False) for name in names[:40]})
    whole_run = compare_sets(values, labels, whole(60), many, min_varying=0.1, effort=1, seed=(0,))
    monkeypatch.setattr(sets, "_RUN_CELLS", 100)
    monkeypatch.setattr(sets, "MAX_FITTED", 50)
    tests = compare_sets(values, labels, whole(60), many, min_varying=0.1, effort=1, seed=(0,))
    assert tests.log_p == pytest.approx(whole_run.log_p) and tests.log_p_brown == pytest.approx(
        whole_run.log_p_brown
    )
    fitted = np.flatnonzero(np.isfinite(tests.log_p_self_contained[1:, 0]))
    assert {*fitted} == {*np.argsort(tests.log_p[1:].min(axis=1))[:5]}
