"""`find_survival` on a made-up panel, and on cohorts with known results."""

import re
import tarfile

import numpy as np
import polars as pl
import pytest
from shared_data import shared, tcga

import oncoscale
from oncoscale.features import cohort_features
from oncoscale.report.findings import findings
from oncoscale.survival.steps import main_processes

SIZE = 600


@pytest.fixture(scope="module")
def tables():
    """TP53 is harmful, and KRAS at 61 but not at 12. ATRX goes with youth, and APC with a milder type."""
    rng = np.random.default_rng(0)
    names, age, mild = (
        np.array([f"P{n:03}" for n in range(SIZE)]),
        rng.normal(60, 12, SIZE),
        np.arange(SIZE) % 2,
    )
    ras, draw = rng.random(SIZE), lambda chance: rng.random(SIZE) < chance
    has = {"TP53": draw(0.3), "ATRX": draw(np.where(age < 52, 0.6, 0.03)), "APC": draw(0.05 + 0.5 * mild)}
    has |= {"PTEN": draw(0.25), "RB1": np.arange(SIZE) < 6} | {f"G{n}": draw(0.1) for n in range(30)}
    calls = [(name, gene, f"p.A{rng.integers(1, 300)}T") for gene, own in has.items() for name in names[own]]
    calls += [(name, "KRAS", "p.G12D") for name in names[ras < 0.15]]
    calls += [(name, "KRAS", "p.Q61H") for name in names[ras > 0.85]]
    mutations = pl.DataFrame(calls, ["sample", "gene", "HGVSp_Short"], orient="row")
    risk = np.log(2.5) * has["TP53"] + 1.2 * (ras > 0.85) + (age - 60) / 14 - 1.5 * mild
    time, limit = 30 * rng.exponential(size=SIZE) / np.exp(risk), 120 * rng.random(SIZE)
    clinical = pl.DataFrame(
        {
            "sample": names,
            "cancer_type": np.array(["A", "B"])[mild],
            "AGE": age.round(),
            "OS_MONTHS": np.minimum(time, limit).round(2),
            "OS_STATUS": np.where((time <= limit) & ~has["RB1"], "1:DECEASED", "0:LIVING"),
            "sequenced": (40 * rng.random(SIZE)).round(2),
        }
    )
    return mutations.with_columns(Variant_Classification=pl.lit("Missense_Mutation")), clinical


@pytest.fixture(scope="module")
def cohort(tables):
    return oncoscale.read(tables[0], clinical=tables[1])


@pytest.fixture(scope="module")
def results(cohort):
    return oncoscale.find_survival(cohort)


def row(results, feature, endpoint="OS"):
    return results.survival.filter(feature=feature, endpoint=endpoint).row(0, named=True)


def said(results):
    return " ".join(found.text.striptags() for found in findings(results) if found.section == "survival")


def test_true_effects_are_found_and_confounded_ones_are_not(results):
    tp53, atrx, rb1 = (row(results, gene) for gene in ("TP53", "ATRX", "RB1"))
    assert tp53["low"] < 2.5 < tp53["high"]
    assert tp53["q"] < 1e-4
    assert tp53["adjusted_for"] == "age;burden"
    assert atrx["unadjusted_q"] < 0.01 < 0.1 < atrx["q"]
    assert row(results, "APC")["logrank_p"] < 0.001 < 0.1 < row(results, "APC")["q"]
    assert rb1["events"] == 0 < rb1["low"] < rb1["hazard_ratio"] < 1
    assert "burden" in results.survival["feature"]
    contrast = results.survival_contrasts.row(0, named=True)
    assert {contrast["feature"], contrast["against"]} == {"KRAS:12", "KRAS:61"}
    assert contrast["q"] < 1e-3


def test_sentences_and_figures_give_the_numbers_of_the_table(results):
    text = said(results)
    ratios = re.findall(r"(\S+) mutation \((?:hazard ratio )?([\d.]+)[,)]", text)
    assert "TP53" in dict(ratios)
    for feature, ratio in ratios:
        assert float(ratio) == pytest.approx(row(results, feature)["hazard_ratio"], rel=5e-3)
    assert re.search(r"Only without the adjustment does overall survival go with \d alterations?: ATRX", text)
    assert re.search(
        r"KRAS mutation at residue (12|61) goes with \w+ overall survival than mutation at", text
    )
    tp53, start = row(results, "TP53"), results.survival_curves.filter(feature="TP53", time=0)
    assert start["at_risk"].to_list() == [tp53["samples"], tp53["other_samples"]]
    for name, words in (
        ("TP53", "TP53 mutation"),
        ("KRAS:61", "KRAS mutation at residue 61"),
        ("burden", "Mutation burden"),
    ):
        assert (
            results.plot("survival_curves", gene=name).spec["title"]["text"] == f"{words}: overall survival"
        )


def test_options_choose_features_and_covariates(cohort):
    plain = oncoscale.find_survival(cohort, genes=["atrx", "NOSUCH"], adjust="none")
    assert set(plain.survival["feature"]) == {"ATRX", "burden"}
    assert plain.survival["p"].equals(plain.survival["unadjusted_p"])
    assert "NOSUCH" in plain.record["notes"]["survival"][-1]
    held = oncoscale.find_survival(cohort, genes=["TP53", "PTEN"], adjust=["age", "tp53"])
    assert "TP53" not in held.survival["feature"]
    assert row(held, "PTEN")["adjusted_for"] == "age;TP53"
    with pytest.raises(oncoscale.InputError, match="no clinical column"):
        oncoscale.find_survival(cohort, adjust="height")


def test_patients_who_were_not_assayed_or_lack_a_covariate_are_left_out(tables, tmp_path):
    mutations, clinical = tables
    genes, number = mutations["gene"].unique().to_list(), pl.int_range(pl.len())
    for name, own in (("small", set(genes) - {"PTEN"}), ("large", genes)):
        (tmp_path / f"{name}.txt").write_text("\n".join(own))
    clinical = clinical.with_columns(
        GENE_PANEL=pl.when(number < 200).then(pl.lit("small")).otherwise(pl.lit("large")),
        AGE=pl.when(number < SIZE - 10).then("AGE"),
    )
    mutations = mutations.filter((pl.col("gene") != "PTEN") | (pl.col("sample") >= "P200"))
    cohort = oncoscale.read(mutations, clinical=clinical, panel=sorted(tmp_path.iterdir()))
    results = oncoscale.find_survival(cohort, genes=["PTEN", "TP53"])
    assert [
        row(results, gene)["samples"] + row(results, gene)["other_samples"] for gene in ("PTEN", "TP53")
    ] == [390, 590]
    assert "age is unknown: 10 left out" in results.record["notes"]["survival"][1]


def test_delayed_entry_removes_the_benefit_of_having_lived_to_be_sequenced(tables):
    mutations, clinical = tables
    late = pl.col("sample").is_in(mutations.filter(gene="PTEN")["sample"].implode())
    clinical = clinical.with_columns(sequenced=pl.col("sequenced") * late).filter(
        pl.col("sequenced") < pl.col("OS_MONTHS")
    )
    cohort = oncoscale.read(mutations, clinical=clinical)
    naive, delayed = (
        oncoscale.find_survival(cohort, genes="PTEN", entry=entry) for entry in (None, "sequenced")
    )
    assert row(naive, "PTEN")["high"] < 1
    assert row(delayed, "PTEN")["low"] < 1 < row(delayed, "PTEN")["high"]


def test_the_order_of_rows_and_the_threads_change_nothing(tables, results):
    with oncoscale.workers(threads=1):
        again = oncoscale.find_survival(oncoscale.read(tables[0].reverse(), clinical=tables[1].reverse()))
    for name in ("survival", "survival_contrasts", "survival_curves"):
        assert again.tables[name].equals(results.tables[name])


@pytest.mark.parametrize("patients", [1, 3, 12])
def test_a_few_patients_give_finite_numbers_or_none(tables, patients):
    dead = tables[1].filter(OS_STATUS="1:DECEASED").head(patients)
    cohort = oncoscale.read(tables[0].join(dead, on="sample", how="semi"), clinical=dead)
    results = oncoscale.find_survival(cohort, min_samples=1)
    assert np.isfinite(results.survival.select("hazard_ratio", "low", "high", "p", "q").to_numpy()).all()
    assert said(results)


def test_run_tests_survival_or_says_why_not(tables, cohort):
    assert row(oncoscale.run(cohort), "TP53")["q"] < 1e-4
    unclear = oncoscale.read(tables[0], clinical=tables[1].drop("OS_STATUS"))
    assert "--event" in oncoscale.run(unclear).record["skipped"]["survival"]
    with pytest.raises(oncoscale.InputError, match="--event"):
        oncoscale.find_survival(unclear)


def test_each_tumour_has_one_main_process(cohort):
    processes = pl.DataFrame({"sample": ["P000", "P001", "P002"], "main_process": ["UV", "APOBEC", None]})
    found = main_processes(cohort_features(cohort), processes)
    assert found.names == ["mainly APOBEC", "mainly UV"]
    assert found.dense()[:, :3].tolist() == [[False, True, False], [True, False, False]]


def test_known_results_in_tcga():
    lgg, brca, gbm = (oncoscale.find_survival(tcga(code, clinical=True)) for code in ("LGG", "BRCA", "GBM"))
    for gene, worse in (("IDH1", False), ("EGFR", True), ("CIC", False)):
        assert row(lgg, gene)["q"] < 0.001
        assert (row(lgg, gene)["hazard_ratio"] > 1) == worse
    assert {"hotspot", "module", "pair"} <= set(lgg.survival["kind"])
    assert row(lgg, "IDH1")["not_proportional"]
    assert row(brca, "TP53")["hazard_ratio"] == pytest.approx(2, abs=0.2)
    assert row(gbm, "ATRX")["unadjusted_p"] < 0.05 < 0.5 < row(gbm, "ATRX")["p"]


def test_published_cohorts_work_as_they_are(tmp_path):
    folder = shared("cohorts/other")
    metabric = oncoscale.read(
        folder / "brca_metabric_2016.tsv.gz", clinical=folder / "brca_metabric_2016.clinical.tsv.gz"
    )
    found = oncoscale.find_survival(metabric, genes=["TP53", "GATA3", "MAP3K1"])
    assert (
        row(found, "TP53", "DSS")["low"]
        > 1
        > max(row(found, gene, "DSS")["high"] for gene in ("GATA3", "MAP3K1"))
    )
    with tarfile.open(folder / "ampca_bcm_2016.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    ampulla = oncoscale.find_survival(oncoscale.read(tmp_path / "ampca_bcm_2016"))
    # Every death in the clinical table counts: the MAF's first line lists the tumours that have no call too.
    assert ampulla.record["facts"]["survival"]["endpoints"]["OS"]["events"] == 76
    with pytest.raises(oncoscale.InputError, match="--event COLUMN=VALUE"):
        oncoscale.find_survival(
            oncoscale.read(
                folder / "skcm_riaz_2017.csv.gz", clinical=folder / "skcm_riaz_2017.clinical.csv.gz"
            )
        )


def test_long_genes_do_not_inherit_the_survival_of_the_most_mutated_melanomas():
    folder = shared("cohorts/other")
    cohort = oncoscale.read(
        folder / "skcm_riaz_2017.csv.gz", clinical=folder / "skcm_riaz_2017.clinical.csv.gz"
    )
    common = (
        cohort.mutations.group_by("gene").agg(pl.n_unique("sample")).filter(pl.col("sample") >= 5)["gene"]
    )
    found = oncoscale.find_survival(cohort, event="OS_SOR=0", genes=common.to_list()).survival
    assert len(found) > 500
    assert (found["p"] < 0.05).mean() < 0.1
