import functools
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from shared_data import shared, tcga

from oncoscale.drivers.evidence import GRANTHAM
from oncoscale.io import read
from oncoscale.simulate import simulate_cohort
from oncoscale.study import Study
from verification.drivers import genome

SUSPECT = re.compile(r"TTN|MUC16|CSMD3|FLG|OR\d+[A-Z]\d+")


def called(cohort, **options):
    drivers = Study(cohort, **options).drivers.drivers.filter(pl.col("q") < 0.1)
    return dict(drivers.select("gene", "role").iter_rows())


@functools.cache
def planted():
    return simulate_cohort(genome=genome(0))


def table(rows):
    return read(
        pl.DataFrame(rows, ["gene", "sample", "Variant_Classification", "protein_change"], orient="row")
    )


def test_grantham_distances_are_the_published_ones():
    assert [GRANTHAM[pair] for pair in ("LI", "CW", "RK", "GD")] == pytest.approx([5, 215, 26, 94], abs=1)


def test_breast_cancer_drivers_and_roles():
    found = called(tcga("BRCA"))
    assert {found[gene] for gene in ("TP53", "GATA3", "CDH1", "MAP3K1")} == {"suppressor"}
    assert found["PIK3CA"] == found["AKT1"] == "oncogene"
    assert not any(map(SUSPECT.fullmatch, found))


@pytest.mark.parametrize(
    ("code", "drivers"),
    [
        ("COAD", {"APC", "TP53", "KRAS"}),
        ("STAD", {"TP53", "ARID1A", "RHOA"}),
        ("LUAD", {"KRAS", "STK11", "EGFR"}),
    ],
)
def test_hard_cohorts_give_their_drivers_and_no_long_gene(code, drivers):
    found = called(tcga(code))
    assert drivers <= set(found)
    assert not any(map(SUSPECT.fullmatch, found))


def test_a_flood_of_silent_errors_does_not_hide_a_driver():
    drivers = Study(tcga("COAD")).drivers.drivers
    assert drivers.filter(pl.col("gene").is_in(["TP53", "NRAS"]))["q"].max() < 0.01


def test_tumours_flooded_with_splice_calls_make_no_suppressor():
    simulation = simulate_cohort(neutral=True, genome=genome(0))
    clean = simulation.cohort()
    rng, rows = (
        np.random.default_rng(0),
        clean.mutations.filter(effect="missense").unique("gene", maintain_order=True),
    )
    sites = rows.head(40).with_columns(effect=pl.lit("splice", rows["effect"].dtype))
    quiet = clean.mutations["sample"].value_counts().sort("count", "sample")["sample"].head(30)
    errors = [
        sites.sample(int(rng.choice([2, 25])), seed=number).with_columns(sample=pl.lit(sample))
        for number, sample in enumerate(quiet)
    ]
    study = Study(replace(clean, mutations=pl.concat([clean.mutations, *errors]).sort("gene", "sample")))
    assert study.drivers.drivers.filter(
        pl.col("q") < 0.1, pl.col("gene").is_in(sites["gene"].implode())
    ).is_empty()
    assert (study.cohort.set_aside["effect"] == "splice").sum() > 0.9 * sum(map(len, errors))


def test_without_residues_a_change_must_recur_beyond_the_silent_ones():
    cohort = tcga("LAML")
    blank = (pl.lit(None, cohort.mutations[name].dtype).alias(name) for name in ("residue", "protein_change"))
    found = called(replace(cohort, mutations=cohort.mutations.with_columns(blank)))
    assert {"DNMT3A", "TP53", "RUNX1"} <= set(found)
    assert not {"ZCRB1", "GOLM1", "NCAPH", "ADAM20"} & set(found)


def test_an_indel_at_a_splice_site_counts_once():
    rows = {"gene": "TP53", "sample": list("ABCDEF"), "Variant_Classification": "Splice_Site", "chrom": "17"}
    changes = {"pos": [100] * 3 + [200] * 3, "ref": ["-"] * 3 + ["G"] * 3, "alt": "T"}
    counted = Study(read(pl.DataFrame(rows | changes))).background.mutations.filter("independent")
    assert sorted(counted["pos"]) == [100, 200, 200]


def test_hypermutated_loci_are_not_drivers_of_lymphoma():
    study = Study(tcga("DLBC"))
    found = set(study.drivers.drivers.filter(pl.col("q") < 0.1)["gene"])
    assert {"B2M", "KMT2D", "MYD88", "TNFAIP3"} <= found
    assert not any(re.match("IG[HKL]", gene) for gene in found)
    fitted = pl.col("local_rate") * pl.col("expected_silent")
    assert study.background.genes.filter(
        pl.col("observed_silent") > 5, fitted > 2 * pl.col("observed_silent")
    ).is_empty()


def test_two_halves_agree_on_the_leading_drivers():
    cohort = tcga("HNSC")
    odd = np.arange(len(cohort.samples)) % 2 == 1
    first, second = (list(called(cohort.take(half))) for half in (odd, ~odd))
    assert set(first[:8]) <= set(second)
    assert set(second[:8]) <= set(first)


def test_a_panel_without_its_gene_list_is_recognised():
    study = Study(read(shared("cohorts/msk_impact/msk_impact_2017_snv.maf.gz")))
    drivers = study.drivers.drivers
    found = drivers.filter(pl.col("q") < 0.1)["gene"]
    assert len(drivers) < 450
    assert {"TP53", "KRAS", "PIK3CA", "APC"} <= set(found)
    assert len(found) < len(drivers) / 3


@pytest.mark.parametrize("scenario", ["hypermutators", "mismatch_repair", "pooled", "panels", "small"])
@pytest.mark.parametrize("names", [0, 1])
def test_neutral_p_values_are_uniform_or_conservative(scenario, names):
    study = Study(simulate_cohort(scenario=scenario, neutral=True, genome=genome(names)).cohort())
    for p in (study.genes.genes["p"], study.drivers.drivers["p"]):
        for level in (0.05, 0.001):
            assert (p < level).sum() <= len(p) * level + 4 * np.sqrt(len(p) * level)
        assert p.min() * len(p) > 0.001


def test_planted_drivers_are_found_with_their_roles():
    truth = dict(
        planted()
        .truth.filter(pl.col("kind").is_in(["oncogene", "suppressor"]))
        .select("feature", "kind")
        .rows()
    )
    found = called(planted().cohort())
    assert sum(found.get(gene) == role for gene, role in truth.items()) >= 0.8 * len(truth)
    assert len(found.keys() - set(planted().truth["genes"].explode())) <= 3


def test_row_order_changes_nothing():
    maf = planted().maf
    one, other = (
        Study(read(rows)).drivers.drivers for rows in (maf, maf.sample(fraction=1, shuffle=True, seed=1))
    )
    assert_frame_equal(one, other, check_exact=True)


def test_each_group_is_ranked_apart():
    groups = Study(tcga("UVM", True), by="sex").rank().drivers_by_group.filter(pl.col("q") < 0.1)
    assert groups.filter(gene="GNAQ")["group"].n_unique() == 2
    assert groups.filter(gene="GNAQ")["assayed"].sum() == 80


def test_groups_do_not_change_the_whole_cohort_s_drivers():
    cohort = tcga("COAD", True)
    assert_frame_equal(Study(cohort, by="stage").drivers.drivers, Study(cohort).drivers.drivers)


def test_frequency_counts_tumours_without_a_mutation():
    rows = {
        "gene": ["TP53", "KRAS"],
        "sample": ["S1", "S2"],
        "Variant_Classification": ["Missense_Mutation", "Silent"],
    }
    drivers = Study(read(pl.DataFrame(rows), samples=["S1", "S2", "S3", "S4"])).drivers.drivers
    interval = drivers.filter(gene="TP53").select("frequency", "frequency_low", "frequency_high").row(0)
    assert interval == pytest.approx((0.25, 0.006309, 0.80588), rel=1e-3)


@pytest.mark.parametrize(
    "rows",
    [
        [("TP53", f"S{i}", "Missense_Mutation", f"p.A{40 * i + 5}V") for i in range(5)],
        [
            (gene, f"S{i}{gene}", "Missense_Mutation", f"p.A{90 * i + 5}V")
            for gene in ("KRAS", "EGFR", "NEW")
            for i in range(2)
        ],
        [("TP53", "S1", "Silent", "p.A5A")],
        [("TP53", "S1", "Intron", None)],
    ],
)
def test_tiny_inputs_give_valid_p_values_and_no_call(rows):
    study = Study(table(rows))
    for found in (study.genes.genes, study.drivers.drivers):
        assert found["p"].is_between(0, 1).all()
        assert (found["q"] >= 0.1).all()


def test_panels_among_exomes_in_one_file_are_recognised():
    exomes = simulate_cohort(100, neutral=True, genome=genome(0)).maf
    panels = simulate_cohort(600, scenario="panels", neutral=True, genome=genome(0)).maf
    renamed = panels.with_columns(Tumor_Sample_Barcode="panel " + pl.col("Tumor_Sample_Barcode"))
    drivers = Study(read(pl.concat([exomes, renamed], how="diagonal"))).drivers.drivers
    assert drivers["q"].min() > 0.01
    assert 90 < drivers["assayed"].median() < 120


def test_a_gene_with_one_hotspot_leads_the_gene_table_too():
    assert Study(tcga("THCA")).genes.genes["gene"][0] == "BRAF"


def test_one_stray_residue_number_does_not_erase_a_driver():
    cohort = tcga("KIRC")
    first = pl.int_range(pl.len()) == (pl.col("gene") == "PTEN").arg_max()
    stray = cohort.mutations.with_columns(
        residue=pl.when(first).then(90_000).otherwise("residue").cast(pl.Int32)
    )
    assert "PTEN" in called(replace(cohort, mutations=stray))


def test_close_calls_of_one_tumour_count_once_by_the_most_severe():
    rows = [("A", 1000, "silent"), ("A", 1020, "nonsense"), ("A", 1500, "missense"), ("B", 1010, "missense")]
    table = pl.DataFrame(rows, ["sample", "pos", "effect"], orient="row").with_columns(gene=pl.lit("TP53"))
    counted = Study(read(table)).background.mutations.filter("independent")
    assert sorted(counted["pos"]) == [1010, 1020, 1500]


def test_a_hotspot_in_most_tumours_does_not_make_other_sites_look_uneven():
    """IDH1 has no excess of distinct sites, so it is among the genes that the sites' variance is fitted to."""
    found = Study(tcga("LGG"), atlas=False).hotspots.hotspots
    assert found.filter(feature="IDH1:132")["q"].item() < 1e-20 and "TP53:273" in found["feature"]
