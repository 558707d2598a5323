"""The fit to margins, the tails and the overlap test, against slow and outside results."""

from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from shared_data import shared

from oncoscale.background.margins import fit_margins
from oncoscale.background.overlap import OverlapTest
from oncoscale.features import Features, pack
from oncoscale.io import read_matrix
from oncoscale.stats.odds import odds_ratios
from oncoscale.stats.tails import ACCURATE, fisher_exact, overlap_tail
from verification.rules import SCENARIOS, simulated


def matrix(dense, strata=None):
    names = [f"G{row:04}" for row in range(len(dense))]
    return Features.from_bits(pack(dense), names, list(map(str, range(dense.shape[1]))), strata)


def poisson_binomial(chances):
    mass = np.ones(1)
    for chance in chances:
        mass = np.convolve(mass, [1 - chance, chance])
    return mass


@given(st.lists(st.integers(0, 300), min_size=4, max_size=4))
def test_fisher_equals_scipy(counts):
    expected = stats.fisher_exact(np.reshape(counts, (2, 2))).pvalue
    assert fisher_exact(np.array([counts]))[0] == pytest.approx(expected, rel=1e-6)


@given(st.lists(st.integers(0, 3) | st.integers(0, 3000), min_size=4, max_size=4))
def test_odds_ratios_and_their_intervals_equal_scipys(counts):
    expected = stats.contingency.odds_ratio(np.reshape(counts, (2, 2)))
    wanted = [expected.statistic, *expected.confidence_interval()]
    assert odds_ratios(np.array([counts]))[0] == pytest.approx(wanted, rel=1e-4, abs=1e-11, nan_ok=True)


@pytest.mark.parametrize("blocks", [1, 3, 12])
def test_saddlepoint_is_close_to_the_exact_tails(blocks):
    rng = np.random.default_rng(blocks)
    for _ in range(20):
        cells, mass = [], np.ones(1)
        for block in range(blocks):
            trials, odds = rng.integers(3, 60 // blocks + 4, 4), rng.lognormal(-1.5, 1, 4)
            chance = odds / (1 + odds)
            hits = rng.binomial(trials, np.clip(chance * rng.choice([0.2, 1, 3], 4), 0, 1))
            cells += [(block, *cell) for cell in zip(trials, hits, odds, (1, 1, 0, 0), strict=True)]
            inside, outside = (
                poisson_binomial(np.repeat(chance[s], trials[s])) for s in (np.s_[:2], np.s_[2:])
            )
            ways = [
                f * outside[hits.sum() - t] if 0 <= hits.sum() - t < len(outside) else 0
                for t, f in enumerate(inside)
            ]
            mass = np.convolve(mass, ways / np.sum(ways))
        cells = np.array(cells, float)
        seen = int(cells[:, 2] @ cells[:, 4])
        for side, exact in ((-1, mass[: seen + 1].sum()), (1, mass[seen:].sum())):
            _, p, _, mid = overlap_tail(cells, len(cells), side, np.empty((len(cells), 6)), ACCURATE)
            assert p == pytest.approx(exact, rel=0.2)
            assert p > 0.4 or mid == pytest.approx(exact - mass[seen] / 2, rel=0.2)


def test_fit_keeps_totals_within_strata_and_panels():
    features = simulated(np.random.default_rng(0), tumours=300, genes=200, load=10, types=2, panels=True)[
        0
    ].whole
    (fit,) = fit_margins(features)
    chance, dense = fit.probabilities(), features.dense()
    assert chance.sum(axis=0) == pytest.approx(dense.sum(axis=0), abs=1e-5)
    for stratum in (features.strata == 0, features.strata == 1):
        assert chance[:, stratum].sum(axis=1) == pytest.approx(dense[:, stratum].sum(axis=1), abs=1e-5)
    assert not chance[~replace(features, bits=features.assayed).dense()].any()


@given(st.integers(0, 2**32), st.integers(1, 12), st.integers(1, 12), st.floats(0, 1))
def test_degenerate_margins_fit_quietly(seed, rows, columns, density):
    dense = np.random.default_rng(seed).random((rows, columns)) < density
    chance = fit_margins(matrix(dense))[0].probabilities()
    assert chance.sum(axis=1) == pytest.approx(dense.sum(axis=1), abs=0.02)
    assert chance.sum(axis=0) == pytest.approx(dense.sum(axis=0), abs=0.02)
    excess, p, _, mid = OverlapTest(matrix(dense)).pairs(*np.triu_indices(rows, 1))
    assert np.isfinite(excess).all() and ((mid > 0) & (mid <= p) & (p <= 1)).all()


def test_fit_gives_discovers_p_values_and_nothing_to_empty_events():
    brca = read_matrix(shared("pathways/BRCA.m2"))
    features = matrix(np.vstack([brca.dense(), np.zeros((5000, 507), bool)]))
    chance, dense = fit_margins(features)[0].probabilities(), features.dense()
    assert not chance[-5000:].any()
    table = pl.read_csv(shared("pathways/discover_pairs.tsv"), separator="\t").head(40)
    for a, b, expected in zip(
        brca.rows(table[:, 0]), brca.rows(table[:, 1]), table["p_exclusive"], strict=True
    ):
        lower = poisson_binomial(chance[a] * chance[b])[: (dense[a] & dense[b]).sum() + 1].sum()
        assert lower == pytest.approx(expected, rel=1e-4)


def test_few_events_for_each_tumour_are_not_exclusive():
    """Tumours of exactly two events: the fit alone expects twice the overlap that they can have."""
    rng = np.random.default_rng(0)
    weights = np.r_[6, 4, np.ones(28)]
    choices = [(a, b) for a, b in product(range(30), repeat=2) if a < b]
    odds = np.array([weights[a] * weights[b] for a, b in choices])
    dense = np.zeros((30, 40_000), bool)
    dense[np.array(choices)[rng.choice(len(choices), 40_000, p=odds / odds.sum())].T, np.arange(40_000)] = (
        True
    )
    result = OverlapTest(matrix(dense)).set([0, 1])
    assert result.expected == pytest.approx(40_000 * odds[0] / odds.sum(), rel=0.04)
    assert result.p > 0.01


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_p_values_of_independent_drivers_are_not_small(scenario):
    rng, pairs, sets = np.random.default_rng(1), [], []
    for _ in range(10):
        test = OverlapTest(simulated(rng, **SCENARIOS[scenario])[0])
        pairs.append(
            [test.pairs(*np.triu_indices(15, 1), side=side).p for side in ("exclusive", "co-occurring")]
        )
        sets += [test.set(rng.permutation(15)[:size]).p for size in range(2, 11)]
    assert ((np.array(pairs) < 0.05).mean(axis=(0, 2)) < 0.065).all()
    assert np.mean(np.array(sets) < 0.05) < 0.1


def test_an_exclusive_set_is_found_in_any_order_and_in_its_bootstrap_samples():
    def plant(dense, _):
        dense[:5] = np.arange(dense.shape[1]) % 8 == np.arange(5)[:, None]

    rng = np.random.default_rng(0)
    test = OverlapTest(simulated(rng, plant=plant)[0])
    result = test.set([0, 1, 2, 3, 4])
    assert result == test.set([3, 1, 4, 0, 2])
    assert result.overlap == 0 and result.expected > 50 and result.p < 1e-20
    assert test.set([0, 1]).p == test.pairs(np.array([0]), np.array([1]), side="exclusive").p[0]
    assert test.against(np.array([[0, 1, 2]])).p[0] < test.set([0, 1]).p
    assert test.resampled(np.array([4, 2, 0]), rng).set([0, 1, 2]).p < 1e-5


def test_scattered_gaps_do_not_cost_the_power():
    def plant(dense, _):
        dense[:2] = np.arange(dense.shape[1]) % 4 == np.arange(2)[:, None]

    rng = np.random.default_rng(0)
    whole = simulated(rng, genes=100, load=10, plant=plant)[0].whole
    masks = pack(rng.random((100, 500)) > 0.05)
    gappy = replace(whole, bits=whole.bits & masks, masks=masks, assay=np.arange(100))
    assert OverlapTest(gappy).set([0, 1]).p < 1e-12


def test_one_fit_gives_each_stratum_its_own_tests():
    features, _ = simulated(np.random.default_rng(0), types=3, panels=True)
    (a, b), second = np.triu_indices(len(features), 1), features.strata == 1
    alone = OverlapTest(features, strata=np.where(second, 0, -1)).pairs(a, b, side="co-occurring")
    part = OverlapTest(features).within(second).pairs(a, b, side="co-occurring")
    assert np.array(part) == pytest.approx(np.array(alone), abs=1e-9)
