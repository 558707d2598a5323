"""Single genes, the competitive test of gene sets, and what is said and drawn of them."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from shared_data import shared, tcga

import oncoscale
from oncoscale.analysis import RunData
from oncoscale.associations import plots, text
from oncoscale.associations.analysis import find_associations
from oncoscale.associations.sets import compare_sets, membership

N = np.arange(120)
SETS = pl.col("gene_set") != "all"


def shifted(table, effects, tumours):
    return table.with_columns(pl.col(f"S{n:03}") + np.asarray(effects) for n in N[tumours])


def names(rows):
    return [f"X{row:02}" for row in rows]


def said(write, result):
    return " ".join(getattr(part, "striptags", part.strip)() for part in write(RunData(result.tables, {})))


def test_every_gene_that_passes_is_listed_with_its_effect(study, matrix):
    table = shifted(matrix(count=400), np.linspace(-2, 2, 400), N % 2 == 1)
    cohort, features = study()
    result = find_associations(cohort, features.take(features.rows(["EVEN"])), expression=table)
    values = table.drop("gene").to_numpy()
    # The beta curve with the excess kurtosis of Wilcoxon's statistic in 60 and 60 tumours.
    kurtosis, h = (
        -1.2 * (3 * 60**2 + 120) / (60**2 * 121),
        stats.kruskal(values[:, 1::2], values[:, ::2], axis=1)[0],
    )
    freedom = -6 / kurtosis - 2
    p = stats.beta.sf(h / freedom, 0.5, (freedom - 1) / 2)
    q, difference = (
        stats.false_discovery_control(p),
        values[:, 1::2].mean(axis=1) - values[:, ::2].mean(axis=1),
    )
    wanted = table.select(target="gene", q=q, effect=difference, size=difference / values.std(axis=1, ddof=1))
    wanted, ours = wanted.filter(q < 0.1).sort("target"), result.expression_genes.sort("target")
    assert len(ours) > 300 and ours["target"].to_list() == wanted["target"].to_list()
    assert ours.select("q", "effect", "effect_size").to_numpy() == pytest.approx(
        wanted[:, 1:].to_numpy(), rel=1e-3, abs=0
    )
    assert ((ours["effect"] > 0) == (ours["direction"] == "up")).all()
    assert {*result.expression_background["target"]} == {*table["gene"]} - {*ours["target"]}
    up, down = (len(ours.filter(direction=side)) for side in ("up", "down"))
    sentence = said(text.expression, result)
    assert all(
        words in sentence
        for words in (
            f"they have {up + down} associations",
            f"{up} genes are higher",
            f"{down} genes are lower",
        )
    )
    legend = plots.volcano(result.tables)["layer"][0]["encoding"]["color"]["scale"]["domain"]
    assert legend[:2] == [f"lower ({down})", f"higher ({up})"]


def test_linear_values_give_log2_fold_changes_that_one_wild_value_does_not_bend(study, matrix):
    logs = matrix(2.0 * (N % 2)).with_columns(pl.exclude("gene") / 4 + 8)
    linear = logs.with_columns((pl.exclude("gene") * np.log(2)).exp() - 1).with_columns(
        S000=pl.col("S000") * 2.0**300
    )
    effects = find_associations(*study(), expression=linear).expression_genes.filter(feature="EVEN").head(10)
    assert effects["effect"].to_numpy() == pytest.approx(0.5, abs=0.15)


def test_a_slight_effect_counts_on_the_features_own_gene_alone(study, matrix):
    table = matrix(count=1000)
    weak = np.tile(stats.norm.ppf((np.arange(60) + 0.5) / 60).repeat(2) - 0.7 * (N % 2), (2, 1))
    extra = pl.DataFrame(weak, table.columns[1:], orient="row").insert_column(
        0, pl.Series("gene", ["EVEN", "TWIN"])
    )
    result = find_associations(*study(), expression=pl.concat([table, extra]))
    twins = result.expression_genes.filter(pl.col("target").is_in(["EVEN", "TWIN"]), feature="EVEN")
    assert twins.select("feature", "target", "direction", "own").rows() == [("EVEN", "EVEN", "down", True)]
    assert "itself differs for 1 gene: EVEN (lower)." in said(text.expression, result)


def test_a_feature_that_moves_everything_is_found_only_with_the_sets_that_stand_out(study, matrix):
    effects = np.random.default_rng(1).normal(0, 0.7, 600)
    effects[:30] = 2
    sets = {f"S{start}": names(range(start, start + 20)) for start in range(40, 600, 20)}
    sets |= {"BIG": names(range(25)), "PART": names(range(12, 28))}
    result = find_associations(
        *study(), expression=shifted(matrix(count=600), effects, N % 2 == 1), gene_sets=sets
    )
    rows = result.expression.filter(SETS)
    assert rows.filter(feature="EVEN")["p_self_contained"].max() < 1e-6
    found = rows.filter(pl.col("q") < 0.1)
    assert found.select("feature", "gene_set", "represented_by").rows() == [
        ("EVEN", "BIG", "BIG"),
        ("EVEN", "PART", "BIG"),
    ]
    assert {*found["leading_genes"][1].split(";")} < {*sets["PART"]}
    assert "Its leading gene set is BIG (higher: X" in said(text.expression, result)
    cells = plots.gene_set_heat_map(result.tables)["data"]["values"]
    assert [(cell["gene_set"], cell["direction"] > 0) for cell in cells if cell["found"]] == [("BIG", True)]


def test_a_still_set_is_not_found_because_the_others_move(study, matrix):
    table = shifted(matrix(count=400), np.r_[np.zeros(40), np.full(360, -1.0)], N % 2 == 1)
    found = find_associations(*study(), expression=table, gene_sets={"STILL": names(range(10))}).expression
    assert found.filter(SETS)["q"].min() > 0.1


def test_one_extreme_gene_does_not_carry_its_sets(study, matrix):
    table = shifted(matrix(count=400), np.r_[9.0, np.zeros(399)], N % 2 == 1)
    sets = {f"S{start}": names([0, *range(start, start + 9)]) for start in range(1, 390, 9)}
    found = find_associations(*study(), expression=table, gene_sets=sets).expression.filter(
        SETS, feature="EVEN"
    )
    assert found["p_self_contained"].median() < 1e-6 and found["p"].median() > 0.1


def test_the_competitive_test_allows_for_correlation_within_a_set():
    rng = np.random.default_rng(0)
    values = rng.standard_normal((400, 100))
    values[:30] += rng.standard_normal(100)
    sets = membership(names(range(400)), {"tight": names(range(30)), "loose": names(range(30, 60))})
    labels = rng.permuted(np.tile(np.arange(100) < 20, (4000, 1)), axis=1)
    tests = compare_sets(values, labels, np.array([0, 100]), sets, min_varying=0.1, effort=1, seed=(0,))
    assert (stats.ttest_ind(tests.z[:30], tests.z[30:]).pvalue < 0.05).mean() > 0.5
    assert (np.exp(tests.log_p[1:]) < 0.05).mean(axis=1) == pytest.approx(0.05, abs=0.015)


def test_a_genes_figures_draw_the_cohort_though_a_group_is_stronger(study, matrix):
    table = matrix(5.0 * (N % 2) * (N < 30))
    tables = find_associations(*study("stage", stage=np.where(N < 30, "II", "III")), expression=table).tables
    assert tables["expression"].filter(feature="EVEN")["group"][0] == "II"
    assert (
        plots.expression_by_cluster(tables, gene="EVEN")["title"]["text"] == "Expression by mutation of EVEN"
    )
    assert plots.expression_by_cluster(tables, gene="EVEN", group="II")["title"]["text"].endswith(
        "in stage II"
    )


def real(code):
    files = {"expression": f"expression/{code}.zscores.tsv.gz", "gene_sets": "nci_pid.gmt"}
    results = oncoscale.associate(
        tcga(code), **{name: shared("associations") / file for name, file in files.items()}
    )
    shares = results.expression.filter(SETS).group_by("feature").agg((pl.col("q") < 0.1).mean())
    assert shares["q"].max() < 0.25
    return results


def test_tp53_in_breast_cancer_leads_with_the_cell_cycle():
    sets = real("BRCA").expression.filter(SETS, pl.col("q") < 0.1, feature="TP53")
    assert {name.split()[0] for name in sets["gene_set"].head(2)} == {"FOXM1", "PLK1"}


def test_keap1_in_lung_cancer_leads_with_a_target_of_nrf2():
    genes = real("LUAD").expression_genes.filter(feature="KEAP1", gene_set="all")
    assert genes.select("target", "direction").row(0) == ("OSGIN1", "up")
