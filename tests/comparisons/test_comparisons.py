"""`compare_cohort`: groups against each other, and a cohort against a type of the atlas."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import fisher_exact, mannwhitneyu
from shared_data import shared, tcga

import oncoscale
from oncoscale.atlas.model import shipped_atlas
from oncoscale.comparisons.burden import compare_burden
from oncoscale.report.findings import findings
from verification.comparisons import against_type, burden_p

SIZE = 200
PANEL = ["TP53", "KRAS", "EGFR", "PTEN", "APC", "NF1", "RB1", "ATM", "BRAF", "STK11", "KEAP1", "SMAD4"]


def mutations(rates, seed=0):
    """``rates`` has each gene's chance of a mutation, for all tumours or for each."""
    rng, names = np.random.default_rng(seed), np.array([f"S{n:03}" for n in range(SIZE)])
    calls = [
        (name, gene, f"p.A{rng.integers(1, 150)}T", "Missense_Mutation")
        for gene, rate in rates.items()
        for name in names[rng.random(SIZE) < rate]
    ]
    return pl.DataFrame(calls, ["sample", "gene", "HGVSp_Short", "Variant_Classification"], orient="row")


def clinical(**columns):
    return pl.DataFrame({"sample": [f"S{n:03}" for n in range(SIZE)], **columns})


def said(results):
    return {found.topic: found.text.striptags() for found in findings(results)}


@pytest.fixture(scope="module")
def cohort():
    smoker = np.arange(SIZE) < 80
    rates = dict.fromkeys(PANEL, np.where(smoker, 0.3, 0.15)) | {"EGFR": np.where(smoker, 0.05, 0.5)}
    table = clinical(habit=np.where(smoker, "smoker", "never"), site=["A"] * (SIZE - 2) + ["B"] * 2)
    return oncoscale.read(
        mutations(rates), clinical=table, samples=table["sample"].to_list(), panel={"ours": PANEL}
    )


def test_groups_get_odds_ratios_burden_and_figures(cohort):
    results = oncoscale.compare_cohort(cohort, by="habit")
    egfr = results.differences.row(0, named=True)
    assert (egfr["genes"], egfr["group"]) == ("EGFR", "never")
    others = round(egfr["other_frequency"] * 80)
    counts = [[egfr["samples"], 120 - egfr["samples"]], [others, 80 - others]]
    assert egfr["fisher_p"] == pytest.approx(fisher_exact(counts).pvalue)
    assert 1 < egfr["low"] < egfr["odds_ratio"] < egfr["high"]
    assert results.tumour_burden["megabases"][0] == pytest.approx(0.043, rel=0.15)
    smoker = results.group_burden.filter(group="smoker").row(0, named=True)
    assert smoker["median"] == results.tumour_burden.filter(group="smoker")["per_megabase"].median()
    assert f"higher in smoker (median {smoker['median']:.3g} mutations" in said(results)["Burden by group"]
    for group, ratio in (("never", egfr["odds_ratio"]), ("smoker", 1 / egfr["odds_ratio"])):
        drawn = results.plot("odds_ratios", group=group).spec["layer"][1]["data"]["values"]
        assert {row["name"]: row["ratio"] for row in drawn}["EGFR"] == pytest.approx(ratio, rel=1e-4)
    assert f"{others} of 80 tumours in smoker" in results.plot("mirrored_lollipop")._repr_svg_()
    panels = results.plot("group_oncoplots").spec["hconcat"]
    assert [panel["title"]["text"] for panel in panels] == ["never (120)", "smoker (80)"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give --by COLUMN or --with TYPE"),
        ({"by": "site"}, r"two groups of 5 tumours; those of site are: A \(198\), B \(2\)"),
        ({"with_type": "lung"}, "no type 'lung'; its types are: ACC"),
        ({"with_type": "LUAD", "by": "habit"}, "give only one"),
        ({"with_type": "LUAD", "genes": ["NOSUCH"]}, "none of the listed genes"),
    ],
)
def test_what_cannot_be_compared_is_refused(cohort, options, message):
    with pytest.raises(oncoscale.OncoscaleError, match=message):
        oncoscale.compare_cohort(cohort, **options)


def test_another_assay_is_no_difference_in_burden(tmp_path):
    small = np.arange(SIZE) < 100
    for name, genes in (("small", PANEL[:4]), ("large", PANEL)):
        (tmp_path / f"{name}.txt").write_text("\n".join(genes))
    calls = mutations(dict.fromkeys(PANEL[:4], 0.5) | dict.fromkeys(PANEL[4:], 0.05 * ~small))
    table = clinical(GENE_PANEL=np.where(small, "small", "large"))
    cohort = oncoscale.read(calls, clinical=table, panel=sorted(tmp_path.iterdir()))
    results = oncoscale.compare_cohort(cohort, by="GENE_PANEL")
    own = results.group_burden.filter(group="small").row(0, named=True)
    assert own["median"] > 3 * own["other_median"]
    assert own["p"] > 0.05
    assert "only the 4 genes" in results.record["notes"]["burden"][0]


def test_in_one_stratum_the_test_of_burden_is_wilcoxons():
    counts, first = np.random.default_rng(0).poisson(4, 50).astype(float), np.arange(50) < 15
    found = compare_burden(
        pl.Series(counts), counts, pl.Series(np.where(first, "a", "b")), pl.Series([0] * 50)
    )
    theirs = mannwhitneyu(counts[first], counts[~first], use_continuity=False)
    assert found.filter(group="a").select("p", "higher").row(0) == pytest.approx(
        (theirs.pvalue, theirs.statistic / (15 * 35))
    )


def test_null_data_gives_few_calls_where_fishers_test_gives_many():
    rng = np.random.default_rng(0)
    assert 0.02 < np.mean([burden_p(rng, 100) < 0.05 for _ in range(200)]) < 0.09
    rows = pl.concat(against_type(rng, factor=3) for _ in range(25))
    assert (rows["p"] < 0.05).mean() < 0.05 < 0.3 < (rows["fisher_p"] < 0.05).mean()


def test_a_cohort_drawn_from_a_type_differs_only_where_it_was_changed():
    atlas = shipped_atlas()
    column = atlas.types["type"].to_list().index("LUAD")
    shares = dict(
        zip(
            atlas.genes["names"].list.first(),
            atlas.mutated[:, column] / atlas.types["tumours"][column],
            strict=True,
        )
    )
    calls = mutations({gene: shares[gene] for gene in PANEL} | {"EGFR": 0.45, "KRAS": 0})
    cohort = oncoscale.read(calls, samples=clinical()["sample"].to_list(), panel={"ours": PANEL})
    results = oncoscale.compare_cohort(cohort, with_type="luad")
    found = {row["genes"]: row for row in results.differences.filter(pl.col("q") < 0.01).to_dicts()}
    assert found.keys() == {"EGFR", "KRAS"}
    assert found["KRAS"]["odds_ratio"] == 0 < 1 < found["EGFR"]["low"]
    assert found["EGFR"]["other_frequency"] == pytest.approx(shares["EGFR"])
    assert "Pipelines differ" in said(results)["Other cancers"]
    assert results.plot().spec["title"]["text"] == "Frequencies in this cohort against LUAD"


def test_a_type_that_holds_the_cohort_is_said_to():
    results = oncoscale.compare_cohort(tcga("UVM"), with_type="UVM")
    assert results.differences["frequency"].to_numpy() == pytest.approx(
        results.differences["other_frequency"], abs=0.02
    )
    assert "holds some of its own" in said(results)["Other cancers"]
    assert "p-values do not hold" in results.record["notes"]["differences"][1]


def test_run_names_the_type_that_a_cohort_is_most_like():
    results = oncoscale.run(oncoscale.read(shared("cohorts/other/paad_utsw_2015.maf.gz")))
    assert "most like those of PAAD" in said(results)["Other cancers"]
    assert (
        f"{results.tumour_burden['per_megabase'].median():.3g} mutations per megabase"
        in said(results)["Other cancers"]
    )
