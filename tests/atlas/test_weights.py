import functools
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.stats import betabinom
from shared_data import shared, tcga

import oncoscale
from oncoscale.atlas.clusters import with_known_residues
from oncoscale.atlas.likeness import gene_shares
from oncoscale.atlas.model import SCHEMAS, shipped_atlas
from oncoscale.atlas.residues import known_residues, residue_tails
from oncoscale.atlas.support import Support
from oncoscale.drivers.text import drivers as findings
from oncoscale.study import Study
from verification.atlas import NULLS, atlas_by_number, neutral_cohort, tumours_needed, with_planted

FOUND = pl.col("q") < 0.1


@functools.cache
def neutral():
    return neutral_cohort("40 tumours", 0)


@functools.cache
def planted():
    """Two tumours at a known hotspot, three with a known suppressor lost, and eight with an unknown one."""
    rng = np.random.default_rng(0)
    cohort = with_planted(neutral(), "IDH1", 2, "missense", rng, residues=[132, 132])
    hotspot = pl.col("gene").eq("IDH1") & pl.col("residue").eq(132)
    cohort = replace(
        cohort,
        mutations=cohort.mutations.with_columns(
            ref_aa=pl.when(hotspot).then(pl.lit("R")).otherwise("ref_aa")
        ),
    )
    return with_planted(with_planted(cohort, "ARID1A", 3, "nonsense", rng), "ACTN4", 8, "nonsense", rng)


@functools.cache
def results(**options):
    return oncoscale.find_drivers(planted(), **options)


def row(table, gene):
    return table.row(by_predicate=pl.col("gene") == gene, named=True)


def barcoded(cohort, sites):
    """The cohort with TCGA barcodes from these tissue source sites."""
    names = {
        name: f"TCGA-{sites[n % len(sites)]}-{n:04}-01A" for n, name in enumerate(cohort.samples["sample"])
    }
    calls = cohort.mutations.select(
        "gene", "effect", "protein_change", sample=pl.col("sample").replace_strict(names)
    )
    return oncoscale.read(calls)


def test_known_genes_need_few_tumours_and_a_new_gene_is_named():
    drivers = results().drivers
    assert dict(drivers.filter(FOUND).select("gene", "role").rows()) == {
        "IDH1": "oncogene",
        "ARID1A": "suppressor",
        "ACTN4": "suppressor",
    }
    assert row(drivers, "IDH1")["q_alone"] > 0.1
    assert "LGG" in row(drivers, "IDH1")["seen_in"].split(";")
    assert drivers.filter("new")["gene"].to_list() == ["ACTN4"]
    assert any("is new" in sentence and "ACTN4" in sentence for sentence in findings(results()))


def test_two_tumours_at_a_known_residue_are_a_hotspot():
    hotspot = row(results().hotspots, "IDH1")
    assert (hotspot["feature"], hotspot["new"]) == ("IDH1:132", False)
    assert "LGG" in hotspot["seen_in"]
    assert hotspot["q"] < 0.1 < hotspot["q_alone"]


@pytest.mark.parametrize("table", ["drivers", "hotspot_genes"])
def test_no_atlas_makes_the_alone_columns_the_result(table):
    alone = results().tables[table].select("gene", p="p_alone", q="q_alone").sort("gene")
    assert_frame_equal(
        results(atlas=False).tables[table].select("gene", "p", "q").sort("gene"), alone, check_exact=True
    )


def test_as_published_uses_no_weights():
    genes = oncoscale.find_hotspots(planted(), as_published=True, genes=["IDH1", "TTN"]).hotspot_genes
    assert genes["q"].equals(genes["q_alone"])


def test_an_unknown_gene_loses_at_most_a_factor_of_two_and_one_tumour():
    unknown = results().drivers.filter(pl.col("seen_in").is_null())
    assert (unknown["p"] <= 2 * unknown["p_alone"]).all()
    assert np.subtract(*tumours_needed(neutral(), "ACTN4", "nonsense", 0)) <= 1


def test_an_oncogene_gains_nothing_from_truncations():
    cohort = with_planted(neutral(), "IDH1", 2, "nonsense", np.random.default_rng(0))
    cohort = with_planted(cohort, "PTEN", 2, "nonsense", np.random.default_rng(1))
    drivers = Study(cohort).drivers.drivers.with_columns(gain=pl.col("p_alone") / pl.col("p"))
    assert row(drivers, "IDH1")["gain"] < 10 and row(drivers, "PTEN")["gain"] > 100


def test_barcodes_leave_their_types_out():
    sites = dict(shipped_atlas().types.select("type", pl.col("source_sites").list.first()).rows())
    some = oncoscale.find_drivers(barcoded(planted(), [sites["LGG"], sites["GBM"]]))
    assert some.record["facts"]["atlas"]["left_out"] == ["GBM", "LGG"]
    assert "GBM, LGG" in some.record["notes"]["atlas"][1]
    assert not some.drivers["seen_in"].str.contains("LGG").any()
    every = oncoscale.find_drivers(barcoded(planted(), list(sites.values()))).drivers
    assert every["q"].equals(every["q_alone"])
    assert every["new"].count() == 0


@pytest.mark.parametrize("name", [name for name in NULLS if name != "UV"])
def test_neutral_cohorts_give_no_strong_call(name):
    study = Study(neutral_cohort(name, 1), prior=atlas_by_number())
    p = study.drivers.drivers["p"]
    for level in (0.05, 0.001):
        assert (p < level).sum() <= len(p) * level + 4 * np.sqrt(len(p) * level)
    assert min(study.drivers.drivers["q"].min(), study.hotspots.hotspot_genes["q"].min()) > 0.005


def test_likeness_is_learnt_and_no_gene_weights_itself():
    posterior = np.kron(np.eye(3), np.ones((10, 1)))
    p = np.ones(30)
    p[:5] = 1e-9
    shares, likeness = gene_shares(posterior, posterior / 5, p)
    assert likeness[0] > 10 * likeness[1]
    assert shares[7] > 3 * shares[17]
    p[17] = 1e-9
    assert gene_shares(posterior, posterior / 5, p)[0][17] == pytest.approx(shares[17])


def test_the_test_at_known_residues_is_calibrated():
    rng, genes = np.random.default_rng(0), 20_000
    mean = np.tile([0.02, 0.05, 0.3], genes)
    known = pl.DataFrame(
        {
            "gene": np.repeat(np.arange(genes), 3).astype(str),
            "share": np.tile([0.7, 0.2, 0.1], genes),
            "mean": mean,
            "tumours": rng.poisson(mean * rng.exponential(size=genes).repeat(3)),
        }
    )
    p = residue_tails(known)["p_residues"]
    for level in (0.05, 0.005):
        assert level / 3 < (p < level).sum() / genes < level * 1.25


def test_a_known_residue_s_cluster_p_is_the_beta_binomial_tail():
    residues = pl.DataFrame(
        {"gene": "A", "residue": 12, "tumours": 3, "length": 200, "rate": 2.0, "share": 1.0}
    )
    support = Support(shipped_atlas(), pl.DataFrame({"gene": "A", "share": 1.0, "lost": 0.0}), residues, {})
    genes = pl.DataFrame({"gene": ["A", "B"], "mutations": 7, "p": 0.5})
    windows = pl.DataFrame(
        schema={"gene": pl.String, "start": pl.Int64, "end": pl.Int64, "log_p": pl.Float64}
    )
    p, windows = with_known_residues(support, genes, windows, np.ones(2), 0.1)
    # Gene A has weights of 0.5 and 1, and its residues get half of the second.
    assert p == pytest.approx([betabinom.sf(2, 7, 1, 100) * 3, 0.5])
    assert windows.select("gene", "start", "end").rows() == [("A", 12, 12)]


def test_a_panel_s_suppressors_are_called_and_its_giant_genes_are_not():
    pooled = Study(oncoscale.read(shared("cohorts/msk_impact/msk_impact_2017_snv.maf.gz"))).drivers.drivers
    assert pooled["gene"][0] == "TP53"
    assert {"KEAP1", "RB1", "PBRM1", "NF1"} <= set(pooled.filter(FOUND)["gene"])
    breast = Study(oncoscale.read(shared("cohorts/other/brca_metabric_2016.tsv.gz")))
    called = set(breast.drivers.drivers.filter(FOUND)["gene"])
    assert {"KRAS", "ERBB2", "SF3B1"} <= called
    assert not called & {"MUC16", "AHNAK", "AHNAK2", "SYNE1"}
    assert breast.support.likeness["BRCA"] > 0.9


def test_single_neurons_have_no_driver():
    study = Study(oncoscale.read(shared("cohorts/other/normal_neurons_2022.maf.gz")))
    assert study.drivers.drivers.filter(FOUND).is_empty()
    assert study.hotspots.hotspots.is_empty()


@pytest.mark.parametrize(("code", "gene"), [("READ", "SMAD4"), ("HNSC", "KEAP1"), ("LGG", "TP53")])
def test_a_suppressor_that_is_lost_by_missense_keeps_its_role(code, gene):
    assert row(Study(tcga(code)).drivers.drivers, gene)["role"] == "suppressor"


def test_a_panel_of_known_drivers_alone_still_gains_at_known_residues():
    panel = ["ARID1A", "IDH1", "KMT2C", "KMT2D", "FAT1", "NF1", "APC", "ATM"]
    calls = (
        planted()
        .mutations.filter(pl.col("gene").is_in(panel))
        .select("gene", "sample", "effect", "ref_aa", "residue")
    )
    calls = calls.with_columns(protein_change=pl.format("p.{}{}H", "ref_aa", "residue")).drop(
        "ref_aa", "residue"
    )
    found = row(Study(oncoscale.read(calls, panel={"known": panel})).drivers.drivers, "IDH1")
    assert found["p"] < found["p_alone"] / 3


def test_one_codon_under_two_numberings_is_one_known_residue():
    rows = [("A", 201, 500, 501), ("B", 844, 500, 500), ("B", 845, 503, 503)]
    entry = shipped_atlas().genes["names"].list.contains("GNAS").arg_true()[0]
    residues = pl.DataFrame(rows, ["type", "residue", "first", "last"], orient="row").with_columns(
        entry=entry, ref_aa=pl.lit("R"), tumours=5, rate=1, log_p=-9
    )
    atlas = replace(
        shipped_atlas(), residues=residues.select(SCHEMAS["residues"].names()).cast(SCHEMAS["residues"])
    )
    cohort = oncoscale.read(pl.DataFrame({"sample": ["S"], "gene": "GNAS", "protein_change": "p.R844C"}))
    known = known_residues(atlas, Study(cohort).background)
    assert known.select("types", "elsewhere", "tumours").rows() == [(["A", "B"], 10, 1), (["B"], 5, 0)]
