import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize_scalar
from shared_data import shared, tcga

from oncoscale import find_drivers, simulate_cohort
from oncoscale.background.fit import fit_background
from oncoscale.drivers.dnds import dnds, dnds_table
from verification.exomes import genome


def test_ratios_and_p_equal_those_of_dndscv():
    table = pl.read_csv(shared("genes/dndscv_expected_HNSC.tsv.gz"), separator="\t", infer_schema_length=None)
    names, rate = ("syn", "mis", "non", "spl"), pl.col("exp_syn_cv") / pl.col("exp_syn")
    observed = table.select(f"n_{name}" for name in names).to_numpy()
    result = dnds(observed, table.select(pl.col(f"exp_{name}") * rate for name in names).to_numpy(), 5.674749)
    for ours, theirs in (("missense", "wmis_cv"), ("truncating", "wnon_cv"), ("p", "pallsubs_cv")):
        np.testing.assert_allclose(result[ours], table[theirs], rtol=1e-4, atol=1e-12)


@pytest.mark.parametrize(
    ("silent", "missense", "theta"), [(0, 1, 5), (3, 40, 2), (0, 900, 1.3), (200, 2, 50)]
)
def test_intervals_against_a_numerical_profile(silent, missense, theta):
    def profile(ratio):
        def loss(log_rate):
            rate = np.exp(log_rate)
            counts = silent * log_rate - 2 * rate + missense * np.log(5 * rate * ratio) - 5 * rate * ratio
            return -counts - (theta - 1) * log_rate + theta * rate

        return -minimize_scalar(loss, bounds=(-30, 10), options={"xatol": 1e-10}).fun

    row = dnds([[silent, missense, 0, 0]], [[2, 5, 0.4, 0.2]], theta).row(0, named=True)
    assert row["missense_low"] < row["missense"] < row["missense_high"]
    for end in ("low", "high"):
        assert profile(row["missense"]) - profile(row[f"missense_{end}"]) == pytest.approx(1.92073, abs=1e-3)


@pytest.mark.parametrize("ratio", [1, 4])
def test_calibration_and_coverage(ratio):
    rng = np.random.default_rng(0)
    expected = rng.lognormal(0.5, 1, (40_000, 1)) * [1, 2.6, 0.2, 0.1]
    observed = rng.poisson(expected * rng.gamma(6, 1 / 6, (40_000, 1)) * [1, ratio, ratio, ratio])
    result = dnds(observed, expected, 6)
    for name in ("missense", "truncating", "nonsense", "splice"):
        assert ((result[f"{name}_low"] <= ratio) & (result[f"{name}_high"] >= ratio)).mean() > 0.93
    if ratio == 1:
        assert (result["p"] < 0.05).mean() < 0.055
        assert (result["p"] < 0.001).mean() < 0.0015


def test_impossible_classes_and_extreme_shapes():
    result = dnds(
        [[0, 3, 0, 2], [0, 3, 0, 0], [0, 0, 0, 0], [0, 2, 0, 0]],
        [[1, 3, 0, 0]] * 2 + [[0] * 4, [1, 3, 1, 1]],
        [0.5, 0.5, np.inf, 1 + 1e-9],
    )
    assert result["splice"].to_list() == [None, None, None, 0]
    assert result["missense"].to_list()[:3] == [1, 1, None]
    assert result["p"].to_list()[:3] == pytest.approx([1, 1, 1])
    assert np.isfinite(result.row(3)).all()


def test_suppressors_and_oncogenes_of_a_real_cohort():
    table = dnds_table(fit_background(tcga("GBM"))).dnds
    assert {"TP53", "PTEN", "EGFR"} <= set(table["gene"].head(5))
    row = {gene: table.filter(gene=gene).row(0, named=True) for gene in ("NF1", "EGFR", "TTN")}
    assert row["NF1"]["truncating_low"] > 10
    assert row["EGFR"]["missense_low"] > 4
    assert row["TTN"]["missense_low"] < 1.2


def test_mutations_that_related_tumours_share_are_no_selection():
    cohort = simulate_cohort(scenario="related", neutral=True, genome=genome(1), seed=1).cohort()
    assert find_drivers(cohort).dnds["q"].min() > 0.1


def test_a_panel_without_silent_calls_has_ratios_of_one_and_no_depleted_gene_of_unknown_size():
    cohort = simulate_cohort(scenario="panels", neutral=True, genome=genome(1), seed=1).cohort()
    table = find_drivers(cohort).dnds
    assert table["q"].min() > 0.1
    assert table["missense"].mean() == pytest.approx(1, abs=0.1)
