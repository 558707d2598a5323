import itertools

import numpy as np
import pytest
from scipy.stats import betabinom, binom, norm

from oncoscale.hotspots.find import cluster_residues
from oncoscale.hotspots.windows import combined
from oncoscale.stats.scan import (
    LOG_SHARES,
    PEEL_P,
    STATISTIC,
    WIDTHS,
    best_window,
    log_expected,
    scan_lines,
)
from oncoscale.stats.site_counts import least_log_tail, log_site_count_tail, log_tail, tempered
from verification.hotspots import TRUNCATED, bare_background, bare_null, draw_residues, lognormal_sites


@pytest.mark.parametrize(
    ("k", "n", "share", "shape"), [(2, 2, 0.002, 0.5), (9, 30, 0.01, 0.3), (40, 90, 0.2, 8)]
)
def test_tail_is_beta_binomial(k, n, share, shape):
    exact = betabinom.pmf(np.arange(k, n + 1), n, shape, shape * (1 - share) / share).sum()
    assert np.exp(log_tail(float(k), float(n), share, float(shape), 0.0)) == pytest.approx(exact, rel=1e-4)


def test_long_tails_are_close_and_reach_far():
    exact = betabinom.pmf(np.arange(300, 5001), 5000, 0.5, 0.5 * 399).sum()
    assert np.exp(log_tail(300.0, 5000.0, 1 / 400, 0.5, 0.0)) == pytest.approx(exact, rel=0.01)
    assert -5000 < log_tail(5000.0, 5000.0, 1 / 4000, 0.5, 0.0) < -1000


@pytest.mark.parametrize(("k", "n"), [(4, 4), (4, 300), (18, 100), (390, 392), (900, 9000)])
def test_a_site_counts_tail_is_binomial_over_a_log_normal_rate(k, n):
    z = np.linspace(-6, 20, 26_001)
    odds = np.exp(z - 0.5) / 399
    exact = np.sum(norm.pdf(z) * binom.sf(k - 1, n, odds / (1 + odds))) / 1000
    assert np.exp(log_site_count_tail(float(k), float(n), 1 / 400, 1.0)) == pytest.approx(
        exact, rel=0.01, abs=0
    )


def test_a_tempered_site_count_is_as_rare_under_the_gamma():
    fewer = tempered(18.0, 100.0, 1 / 400, 1.0, np.e - 1)
    above, reached = (log_tail(k, 82 + k, 1 / 400, 1 / (np.e - 1), 0.0) for k in (fewer - 1, fewer))
    assert fewer < 18 and above > log_site_count_tail(18.0, 100.0, 1 / 400, 1.0) >= reached
    assert tempered(901.0, 983.0, 1 / 400, 1.0, 2.0) == tempered(900.0, 982.0, 1 / 400, 1.0, 2.0) + 1
    assert tempered(3.0, 3.0, 1 / 400, 1.0, 2.0) == 3


def test_the_far_tail_holds_in_dense_genes_with_log_normal_sites():
    rng, lengths = np.random.default_rng(0), np.full(3000, 400)
    rates = lognormal_sites(rng, (3000, 400))
    counts = rng.multinomial(200, rates / rates.sum(axis=1, keepdims=True))
    line, position = np.nonzero(counts)
    sites = np.column_stack(
        [position + 1, counts[line, position], np.ones(len(line)), np.full(len(line), 2.0)]
    )
    starts, found = np.searchsorted(line, np.arange(3001)), np.zeros((len(line), 2))
    gamma, heavy = (
        np.exp(scan_lines(sites.copy(), starts, 1.0 * lengths, np.full(3000, temper), 2.0, found)[:, 0])
        for temper in (False, True)
    )
    assert np.sum(heavy < 0.001) <= binom.ppf(0.99, 3000, 0.001) < np.sum(gamma < 0.001)


@pytest.mark.parametrize("number", range(20))
def test_best_window_is_the_best_of_all(number):
    rng = np.random.default_rng(number)
    positions, counts = np.unique(
        np.append(rng.integers(1, 400, 40), rng.integers(50, 60, 6)), return_counts=True
    )
    rate, spread = rng.choice([1.0, 4.0], len(counts)), rng.choice([2.0, 6.0], len(counts))
    statistics = []
    for start in positions:
        for width, log_share in zip(WIDTHS, LOG_SHARES, strict=True):
            inside = (positions >= start) & (positions < start + width)
            k, weight = counts[inside].sum(), width + (rate[inside] - 1).sum()
            if k >= 2 and k > 46 * weight / 400 and weight <= 200:
                own = np.average(spread[inside], weights=counts[inside])
                statistics.append(log_expected(float(k), 46.0, width, weight, own, 400.0, np.inf) - log_share)
    best = np.zeros(7)
    best_window(np.column_stack([positions, counts, rate, spread]), 0, len(counts), 46.0, 400.0, 1.0, best)
    assert best[STATISTIC] == pytest.approx(min(statistics))


@pytest.mark.parametrize("n", [2, 5, 20, 100])
def test_p_values_hold_under_their_own_null_without_much_waste(n):
    rng, lines, length = np.random.default_rng(n), 6000, 400
    counts = rng.multinomial(n, rng.dirichlet(np.full(length, 0.5), lines))
    line, position = np.nonzero(counts)
    sites = np.column_stack(
        [position + 1, counts[line, position], np.ones(len(line)), np.full(len(line), 2.0)]
    )
    starts, found = np.searchsorted(line, np.arange(lines + 1)), np.zeros((len(line), 2))
    p, below = np.exp(
        scan_lines(sites, starts, np.full(lines, float(length)), np.zeros(lines, bool), 2.0, found)
    ).T
    for level in (0.01, 0.05, 0.2):
        margin = 3 * np.sqrt(level / lines)
        assert np.mean(p <= level) <= level + margin
        assert np.mean(below <= level) >= level / 4


def test_combined_windows_give_a_uniform_tail():
    rng = np.random.default_rng(0)
    windows = [np.log(rng.uniform(0, PEEL_P, count)) for count in rng.poisson(PEEL_P, 100_000) if count]
    p = np.array([combined(log_p) for log_p in windows])
    assert np.sum(p < 0.005) == pytest.approx(500, rel=0.15)


@pytest.mark.parametrize(
    "name",
    ["6% of sites 10x, 12 genes of 30 to 600 mutations", "lengths up to 3x too long, 12 genes", TRUNCATED],
)
def test_uneven_neutral_genes_have_no_clusters(name):
    assert sum(len(bare_null(name, seed).hotspots) > 0 for seed in range(20)) <= 2


def test_a_known_sequence_explains_a_site_count_that_is_otherwise_a_finding():
    rng = np.random.default_rng(0)
    weights = np.ones(500)
    weights[99] = 150
    residues = draw_residues(rng, lambda rng, length: weights, [150], [500])
    assert cluster_residues(bare_background(rng, residues, [500])).hotspots["feature"].to_list() == ["G0:100"]
    assert cluster_residues(bare_background(rng, residues, [500], lambda gene: weights)).hotspots.is_empty()


def test_a_strong_hotspot_hides_no_weaker_one():
    rng = np.random.default_rng(0)
    residues = np.concatenate([[100] * 500, [300] * 9, [411, 412, 413, 414] * 4, rng.integers(1, 600, 30)])
    found = cluster_residues(bare_background(rng, [residues], [600])).hotspots
    assert sorted(found["feature"]) == ["G0:100", "G0:300", "G0:411-414"]


def test_a_broad_cluster_stays_whole():
    rng = np.random.default_rng(0)
    residues = np.concatenate([rng.integers(200, 240, 40), rng.integers(1, 900, 20)])
    (start, end), *others = cluster_residues(bare_background(rng, [residues], [900])).hotspots[:, 1:3].rows()
    assert not others
    assert 185 <= start <= 205
    assert 235 <= end <= 255


@pytest.mark.parametrize("n", [2, 5, 16, 50, 300, 3000])
def test_the_shortcuts_never_pass_over_a_window_that_is_within_the_limit(n):
    counts = np.arange(1.0, n + 1)
    for share, shape in itertools.product((1e-4, 0.01, 0.1, 0.3, 0.5), (0.05, 0.3, 1.0, 3.0, 10.0)):
        masses = betabinom.pmf(counts, n, shape, shape * (1 - share) / share)
        for k, tail in zip(counts[: n // 2 + 1], masses[::-1].cumsum()[::-1], strict=False):
            assert k <= n * share or np.exp(least_log_tail(k, float(n), share, shape)) <= tail
            exact, cut = (log_tail(k, float(n), share, shape, limit) for limit in (0.0, -6.0))
            assert cut == exact if exact <= -6 else -6 < cut <= exact
