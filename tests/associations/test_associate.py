"""`find_associations` on small cohorts whose answer is known."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats
from scipy.stats import betabinom

import oncoscale
from oncoscale.associations.analysis import find_associations
from oncoscale.associations.design import with_modules
from oncoscale.associations.transfer import cluster_features, transfer_clusters
from oncoscale.background.fit import fit_background
from oncoscale.background.sites import fit_sites
from oncoscale.errors import InputError, OncoscaleError
from oncoscale.features import cohort_features
from oncoscale.io import read
from oncoscale.simulate import simulate_genome
from verification import associations as verification

N = np.arange(120)
SETS = {"MOVED": [f"X{n:02}" for n in range(10)], "STILL": [f"X{n}" for n in range(20, 30)], "ABSENT": ["Y"]}


def one(table, **where):
    (row,) = table.filter(**where).iter_rows(named=True)
    return row


def test_a_cluster_stands_beside_its_gene_and_is_contrasted_with_the_other(study, matrix):
    result = find_associations(*study(), expression=matrix(-2.0 * (N < 20)), gene_sets=SETS)
    best = result.expression.filter(pl.col("gene_set") != "all").row(0, named=True)
    assert (best["group"], best["feature"], best["gene_set"], best["samples"]) == (
        "all",
        "ONC:12-13",
        "MOVED",
        20,
    )
    assert best["direction"] < -3
    assert best["p"] < best["p_any"] == one(result.expression, feature="ONC", gene_set="MOVED")["p"]
    outside = one(result.expression, feature="ONC:outside", gene_set="MOVED")
    assert (outside["samples"], outside["p"], outside["p_outside"]) == (10, best["p_outside"], None)
    assert one(result.expression, feature="ONC:12-13", gene_set="STILL")["q"] > 0.1
    carriers = result.expression_genes.filter(feature="ONC:12-13", gene_set="all")
    assert sorted(carriers.select("target", "direction").rows()) == [(gene, "down") for gene in SETS["MOVED"]]
    contrast = one(result.contrasts, a="ONC:12-13", b="ONC:61", target="MOVED")
    assert (contrast["samples_a"], contrast["samples_b"]) == (20, 20)
    assert contrast["effect"] < 0 and contrast["q"] < 1e-4
    assert one(result.contrasts, a="ONC:61", b="ONC:outside", target="MOVED")["q"] > 0.1
    assert "1 gene sets have no gene with expression." in result.notes


def test_the_genes_behind_a_finding_are_its_sets_own_discoveries(study, matrix):
    table = matrix(count=300).with_columns(
        pl.col(f"S{n:03}") + np.linspace(0, 1.5, 300) for n in range(1, 120, 2)
    )
    sets = {"all": table["gene"].to_list(), "SOME": table["gene"][50:200:3].to_list()}
    found = find_associations(
        *study(), expression=table, gene_sets={"SOME": sets["SOME"]}, calibrate=False, stratify=False
    )
    for name, genes in sets.items():
        values = table.filter(pl.col("gene").is_in(genes)).drop("gene").to_numpy()
        q = np.sort(
            stats.false_discovery_control(stats.kruskal(values[:, 1::2], values[:, ::2], axis=1).pvalue)
        )
        ours = found.expression_genes.filter(feature="EVEN", gene_set=name)["q"].to_numpy()
        assert len(ours) > 5
        assert ours == pytest.approx(q[q < 0.01][:100], rel=1e-4, abs=0)


def test_levels_are_the_quantiles_of_each_feature_and_of_the_wild_type(study, matrix):
    table = matrix(3.0 * (N < 20))
    levels = find_associations(*study(), expression=table).expression_levels.filter(gene="ONC")
    target = levels["target"][0]
    values = table.filter(gene=target).drop("gene").to_numpy()[0]
    for feature, chosen in {"ONC:61": values[20:40], "wild type": values[50:]}.items():
        box = levels.filter(target=target, feature=feature).row(0)[4:10]
        assert box == pytest.approx((len(chosen), *np.percentile(chosen, [5, 25, 50, 75, 95])))


def test_drug_tests_leave_out_missing_values_and_give_effects(study, matrix):
    table = matrix(-2.0 * (N < 20), count=12).with_columns(S000=None, S100=float("inf"))
    values = table.drop("gene").cast(pl.Float64).to_numpy()[3]
    inside, rest = values[1:20], np.delete(values, 100)[20:]
    row = one(find_associations(*study(), drugs=table).drugs, feature="ONC:12-13", drug="X03")
    assert (row["samples"], row["controls"]) == (19, 99)
    # The normal tail of Kruskal-Wallis is too heavy this far out.
    assert (
        stats.mannwhitneyu(inside, rest, method="exact").pvalue
        < row["p"]
        < stats.kruskal(inside, rest).pvalue / 10
    )
    assert row["effect"] == pytest.approx(inside.mean() - rest.mean())
    assert row["median_shift"] == pytest.approx(np.median(inside) - np.median(rest))
    assert row["effect_size"] == pytest.approx(row["effect"] / np.r_[inside, rest].std(ddof=1))


@pytest.mark.parametrize("column", ["tissue", "cancer_type"])
@pytest.mark.parametrize("by", [None, "sex"])
def test_a_difference_between_tissues_is_not_credited_to_a_gene(study, matrix, column, by):
    skin = (N < 60) ^ (N % 10 == 0)
    both = study(by, **{column: np.where(skin, "skin", "lung"), "sex": np.where(N % 3, "F", "M")})
    table = matrix(4.0 * skin)
    result = find_associations(*both, expression=table, drugs=table)
    assert result.expression.filter(feature="ONC", group="all")["p"][0] > 0.01
    assert result.drugs.filter(feature="ONC")["q"].min() > 0.1
    assert result.drugs.filter(feature="ONC")["effect"].abs().max() < 1
    assert (
        find_associations(*both, drugs=table, calibrate=False, stratify=False)
        .drugs.filter(feature="ONC")["q"]
        .min()
        < 1e-6
    )


def test_the_long_table_of_drugs_brings_its_own_tissues(study, matrix):
    skin = (N < 60) ^ (N % 10 == 0)
    long = matrix(4.0 * skin, 10).unpivot(index="gene", variable_name="CELL_LINE_NAME", value_name="LN_IC50")
    long = long.rename({"gene": "DRUG_NAME"}).with_columns(
        TCGA_DESC=np.where(skin, "SKCM", "LUAD").repeat(10)
    )
    assert find_associations(*study(), drugs=long).drugs["q"].min() > 0.1
    assert find_associations(*study(), drugs=long.drop("TCGA_DESC")).drugs["q"].min() < 1e-6


def test_hypermutated_tumours_are_compared_only_with_each_other(study, matrix):
    heavy = (N < 17) | (N > 114)
    p = [
        one(
            find_associations(*study(), expression=matrix(4.0 * heavy), hypermutated=mask).expression,
            feature="ONC:12-13",
        )["p"]
        for mask in (None, heavy)
    ]
    assert p[0] < 1e-6 and p[1] > 0.01


def test_what_follows_burden_is_not_credited_to_a_passenger(matrix, maf):
    rng, samples = np.random.default_rng(0), matrix().columns[1:]
    load = np.rint(rng.lognormal(3, 1, 120)).astype(int)
    long = rng.random(120) < 1 - np.exp(-load / 50)
    rows = [(s, f"Q{s}_{n}") for s, count in zip(samples, load, strict=True) for n in range(count)]
    rows += [(s, "LONG") for s in np.array(samples)[long].tolist()]
    more = pl.DataFrame(rows, maf.columns[:2], orient="row").join(maf[:1, 2:], how="cross")
    cohort = read(pl.concat([maf, more]))
    whole, table = cohort_features(cohort), matrix(np.log(load) + 2.0 * (N % 2))
    inputs = cohort, whole.take(whole.rows(["LONG", "EVEN"]))
    plain, default = (
        find_associations(*inputs, expression=table, drugs=table, calibrate=on) for on in (False, True)
    )
    for name in ("expression", "drugs"):
        assert plain.tables[name].filter(feature="LONG")["q"].min() < 0.01
        assert default.tables[name].filter(feature="LONG")["q"].min() > 0.1
        assert default.tables[name].filter(feature="EVEN")["q"].min() < 1e-6
    assert default.drugs.filter(feature="EVEN").head(10)["effect"].mean() == pytest.approx(2, abs=0.3)


def test_samples_that_were_not_sequenced_or_assayed_are_not_controls(study, matrix, maf):
    table = matrix().with_columns(STRANGER=1.0)
    assert one(find_associations(*study(), drugs=table).drugs, feature="ONC", drug="X00")["controls"] == 70

    genes = set(maf["Hugo_Symbol"])
    clinical = pl.DataFrame({"sample": table.columns[1:-1], "panel": np.where(N < 100, "wide", "narrow")})
    cohort = read(maf, clinical=clinical, panel={"wide": genes, "narrow": genes - {"ONC"}})
    whole = cohort_features(cohort)
    result = find_associations(
        cohort,
        with_modules(whole.take(whole.rows(["EVEN", "ONC"])), pl.DataFrame({"genes": ["ONC;EVEN"]})),
        expression=table,
    )
    counts = {
        name: (samples, controls)
        for name, samples, controls in result.expression.select("feature", "samples", "controls").rows()
    }
    assert counts == {"ONC": (50, 50), "EVEN": (60, 60), "ONC|EVEN": (75, 25)}


def test_constant_empty_and_nearly_constant_genes_are_left_out(study, matrix):
    table = matrix()
    odd = np.array([np.full(120, 2.0), np.full(120, np.nan), (N < 2) * 1.0])
    extra = pl.DataFrame(odd, table.columns[1:], orient="row").insert_column(
        0, pl.Series("gene", list("ABC"))
    )
    clean, mixed = (
        find_associations(*study(), expression=each).expression for each in (table, pl.concat([extra, table]))
    )
    assert_frame_equal(clean, mixed, check_exact=True)
    assert set(
        find_associations(
            *study(), expression=pl.concat([extra, table]), calibrate=False, stratify=False
        ).expression["measured"]
    ) == {41}
    assert find_associations(*study(), expression=extra[:1], drugs=extra[:1]).expression.is_empty()


def test_a_row_of_totals_is_no_outcome(study, matrix):
    table = matrix(count=12)
    summed = pl.concat([table, table.sum().with_columns(gene=pl.lit("Total"))])
    clean, result = (find_associations(*study(), drugs=each) for each in (table, summed))
    assert_frame_equal(clean.drugs, result.drugs)
    assert any("1 totals or rows without a name" in note for note in result.notes)


def test_orientation_and_order_change_nothing(study, matrix):
    table = matrix(1.0 * (N < 20))
    turned = table.reverse().transpose(include_header=True, header_name="id", column_names="gene").reverse()
    first = find_associations(*study(), expression=table, drugs=table, gene_sets=SETS)
    second = find_associations(
        *study(), expression=turned, drugs=turned, gene_sets=dict(reversed(SETS.items()))
    )
    for name, found in first.tables.items():
        assert_frame_equal(found, second.tables[name], check_exact=True)


def test_a_patients_sequenced_sample_is_used_and_normals_are_not(maf, matrix):
    barcode = "TCGA-AA-0" + pl.col("Tumor_Sample_Barcode").str.slice(1) + "-01A-11D-0000-01"
    cohort = read(maf.with_columns(Tumor_Sample_Barcode=barcode))
    whole = cohort_features(cohort)
    features, table, other = whole.take(whole.rows(["ONC"])), matrix(), matrix(9.0 * (N < 50)).drop("gene")

    def named(frame, suffix):
        return frame.rename(lambda name: name if name == "gene" else f"TCGA.AA.0{name[1:]}{suffix}")

    several = pl.concat([named(table, ".01"), named(other, ".11"), named(other, ".06")], how="horizontal")
    first, second = (
        find_associations(cohort, features, expression=each).expression
        for each in (named(table, ""), several)
    )
    assert_frame_equal(first, second, check_exact=True)


def test_read_counts_are_scaled_to_their_library(study):
    cohort, features = study()
    counts = np.random.default_rng(0).poisson(np.outer(np.full(5000, 100), np.where(N < 50, 3, 1)))
    table = pl.DataFrame(counts, cohort.samples["sample"].to_list(), orient="row").with_row_index("gene")
    result = find_associations(cohort, features.take(features.rows(["ONC"])), expression=table)
    assert abs(result.expression["direction"][0]) < 0.2
    assert any("read counts" in note for note in result.notes)


def test_a_reference_translates_the_matrix_and_the_sets(study, matrix):
    symbols = {"ENSG01": "X00", "OLD": "X01", "X01": "X01"}
    table = matrix().with_columns(pl.col("gene").replace("X00", "ENSG01.4"))
    options = {"gene_sets": {"SET": ["X00", "OLD"]}, "reference": SimpleNamespace(symbols=symbols)}
    assert set(
        find_associations(*study(), expression=table, **options).expression.filter(gene_set="SET")["measured"]
    ) == {2}


def test_a_brought_cluster_of_an_uncommon_change_is_certain(maf):
    changes = ["A{}V", "R{}Q", "E{}K", "P{}L", "S{}F", "L{}P", "D{}N", "T{}M"]
    varied = [
        text if text == "p.G12D" else "p." + changes[n % 8].format(text[3:-1])
        for n, text in enumerate(maf["HGVSp_Short"])
    ]
    cohort = read(maf.with_columns(HGVSp_Short=pl.Series(varied)))
    brought = pl.DataFrame({"gene": ["ONC"], "start": 12, "end": 13})
    table = transfer_clusters(fit_background(cohort), brought).transferred_clusters
    assert table.filter(feature="ONC:12-13")["q"].item() < 1e-6


def test_enrichment_and_shares(study):
    kind = np.where(N < 25, "skin", np.where(N < 117, "lung", np.where(N < 119, "rare", None))).tolist()
    result = find_associations(*study("site", site=kind), calibrate=False, stratify=False)
    row = result.enrichment.row(0, named=True)
    assert (row["feature"], row["group"], row["samples"], row["assayed"]) == ("ONC:12-13", "skin", 20, 25)
    assert row["p"] == pytest.approx(
        stats.fisher_exact([[20, 0], [5, 94]], "greater").pvalue, rel=1e-9, abs=0
    )
    assert row["p_within_gene"] == pytest.approx(
        stats.fisher_exact([[20, 0], [5, 25]], "greater").pvalue, rel=1e-9, abs=0
    )
    assert row["odds_ratio"] == pytest.approx(20.5 * 94.5 / (0.5 * 5.5))
    assert set(result.enrichment["group"]) == {"skin", "lung"}
    assert result.cluster_shares.rows() == [("skin", 25, 25, 1.0), ("lung", 25, 15, 0.6)]
    default = find_associations(*study("site", site=kind)).enrichment
    assert one(default, feature="ONC:12-13", group="skin")["q"] < 1e-6
    assert one(default, feature="ONC:12-13", group="lung")["p"] == 1


def test_cross_validation_finds_a_real_effect_in_both_halves(study, matrix):
    table = matrix(3.0 * (N % 2), count=12)
    found = find_associations(
        *study(), expression=table, drugs=table, cross_validate=True
    ).association_validation
    real = found.filter(pl.col("target").is_in(["all", "X00"]), feature="EVEN")
    assert sorted(real.select("outcome", "half", "replicated").rows()) == [
        (outcome, half, True) for outcome in ("drug", "expression") for half in (1, 2)
    ]
    first, second = real.filter(outcome="drug").select("p", "p_held_out").rows()
    assert first == second[::-1] and first[0] != first[1]


def test_cross_validation_tests_each_halfs_own_clusters_and_matches_them(study, matrix):
    masks = []

    def find(tumours):
        masks.append(tumours)
        first = len(masks) == 1
        return pl.DataFrame(
            {"gene": "ONC", "start": [12, 61] if first else [10], "end": [13, 61] if first else [14]}
        )

    options = {"drugs": matrix(9.0 * (N < 40), count=10), "cross_validate": True, "find_clusters": find}
    found = find_associations(*study(), min_samples=3, **options).association_validation.filter(
        kind="hotspot", target="X00"
    )
    assert masks[0].sum() == 60 and (masks[0] ^ masks[1]).all()
    assert sorted(found.select("feature", "half", "replicated", "matched", "conserved").rows()) == [
        ("ONC:10-14", 2, True, "ONC:12-13", True),
        ("ONC:12-13", 1, True, "ONC:10-14", True),
        ("ONC:61", 1, True, None, False),
    ]


def test_brought_clusters_are_tested_against_the_cohorts_mutations(study):
    cohort, _ = study()
    clusters = pl.DataFrame(
        {"gene": ["EVEN", "NONE", "ONC", "ONC"], "start": [20, 1, 12, 200], "end": [39, 2, 13, 210]}
    )
    result = transfer_clusters(fit_background(cohort), clusters)
    table = result.transferred_clusters
    assert table.select("feature", "mutations", "gene_mutations").rows() == [
        ("all", 30, 110), ("ONC:12-13", 20, 50), ("ONC:clusters", 20, 50),
        ("EVEN:20-39", 10, 60), ("ONC:200-210", 0, 50),
    ]  # fmt: skip
    # Every call here is G to D, so the cohort's spectrum makes residue 12 a site that mutates readily.
    rate, spread = fit_sites(fit_background(cohort)).residues("ONC")
    a, share = rate[11:13].sum() ** 2 / (rate * spread)[11:13].sum(), table["expected"][1] / 50
    assert table["p"][1] == pytest.approx(betabinom.sf(19, 50, a, a / share - a), rel=1e-3)
    assert table["q"][1] < 0.1 < table["q"][3] and table["p"][4] == pytest.approx(1)
    assert result.notes == ("1 of 4 clusters are in genes without a mutation here.",)
    assert cluster_features(cohort, cohort_features(cohort), clusters).counts.tolist() == [60, 50, 10, 20, 0]
    assert transfer_clusters(fit_background(cohort), clusters.clear()).transferred_clusters.is_empty()


def test_nothing_to_test_gives_empty_tables(study, matrix, maf):
    cohort, features = study(cancer_type=np.where(N < 60, "a", "b"))
    lone = read(maf[:1])
    options = {"expression": matrix(), "drugs": matrix(), "gene_sets": SETS, "cross_validate": True}
    for result in (
        find_associations(cohort, features.take(np.zeros(len(features), bool)), **options),
        find_associations(cohort, features, min_samples=70, **options),
        find_associations(lone, cohort_features(lone), **options),
        find_associations(*study("name", name=N), **options | {"drugs": None}),
    ):
        assert {len(table) for table in result.tables.values()} == {0}
    assert list(find_associations(*study()).tables) == ["enrichment", "cluster_shares"]


def test_inputs_that_do_not_fit_are_explained(study, matrix):
    with pytest.raises(InputError, match=r"no sample matches.*'S000'.*'xS000'.*'X00'"):
        find_associations(*study(), expression=matrix().rename(lambda name: "x" + name))
    with pytest.raises(InputError, match=r"no gene of any gene set.*'7157'.*'X00'"):
        find_associations(*study(), expression=matrix(), gene_sets={"A": ["7157"]})
    with pytest.raises(OncoscaleError, match="gene_sets needs expression"):
        oncoscale.associate(study()[0], gene_sets={"SET": ["A"]})
    for name in ("Total", None):
        with pytest.raises(InputError, match="names no gene"):
            find_associations(*study(), expression=matrix()[:1].with_columns(gene=pl.lit(name, pl.String)))


def test_null_outcomes_that_follow_type_and_hypermutation_are_not_called():
    genome = simulate_genome(1000)
    checks = verification.confounded("pooled types with hypermutators", 6, genome)
    for check in (
        *checks,
        verification.enrichment("hypermutators", 20, genome),
        verification.transfer("uv", 20, genome),
    ):
        assert stats.binom.sf(check.false_calls.sum() - 1, len(check.false_calls), 0.1) > 0.001, check.family
        assert stats.binom.sf((check.p < 0.05).sum() - 1, len(check.p), 0.07) > 0.001, check.family
