from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from shared_data import shared, tcga
from typer.testing import CliRunner

from oncoscale.background.fit import fit_background
from oncoscale.background.sites import fit_sites
from oncoscale.cli.app import build
from oncoscale.errors import OncoscaleError
from oncoscale.hotspots.find import cluster_residues, published_options
from oncoscale.hotspots.validation import validate_halves
from oncoscale.io import read
from oncoscale.parallel import workers
from oncoscale.reference.build import build_reference

LONG_OR_OLFACTORY = r"^(TTN|MUC16|CSMD3|FLG|OR\d+[A-Z]\d+)$"


def maf(changes, gene="KRAS", effect="Missense_Mutation"):
    samples = [f"S{number}" for number in range(len(changes))]
    columns = {"Hugo_Symbol": gene, "Variant_Classification": effect}
    return pl.DataFrame({"Tumor_Sample_Barcode": samples, "HGVSp_Short": changes, **columns})


KRAS = maf(["p.G12D"] * 20 + ["p.Q61H"] * 16)


def hotspots(frame, **options):
    return cluster_residues(fit_background(read(frame)), **options)


@pytest.fixture(scope="module")
def brca():
    return fit_background(tcga("BRCA"))


def test_one_gene_gives_two_clusters_and_their_members():
    result = hotspots(KRAS)
    assert sorted(result.hotspots.select("feature", "mutations", "changes").rows()) == [
        ("KRAS:12", 20, "G12D:20"),
        ("KRAS:61", 16, "Q61H:16"),
    ]
    members = result.hotspot_members
    assert members["sample"].n_unique() == 36
    assert (members["feature"] == "KRAS:" + members["residue"].cast(pl.String)).all()
    assert result.hotspots.filter(start=12)["score"].item() == pytest.approx(
        20 * np.log(result.hotspots["length"][0])
    )


@pytest.mark.parametrize(
    "frame",
    [
        maf(["p.G12D"]),
        maf(["p.G12D", "p.A59T", "p.K117N", "p.A146T", "p.T183I"]),
        maf([""] * 9),
        maf(["p.G12G"] * 9, effect="Silent"),
    ],
)
def test_too_little_gives_empty_tables(frame):
    cohort = read(frame)
    background = fit_background(cohort)
    for options in ({}, published_options(cohort)):
        result = cluster_residues(background, **options)
        assert result.hotspots.is_empty()
        assert result.hotspot_members.is_empty()
        assert result.hotspot_genes["p"].is_between(0.05, 1).all()
        assert validate_halves(background, **options).hotspot_validation.is_empty()


def test_as_published_finds_a_hotspot_at_the_last_mutated_residue_of_an_unknown_gene():
    cohort = read(maf(["p.R900H"] * 30, "NOVEL1"))
    assert cluster_residues(fit_background(cohort), **published_options(cohort)).hotspots[
        "start"
    ].to_list() == [900]


def test_mutations_without_a_residue_are_counted_in_a_note():
    assert "left out: 3." in hotspots(maf(["p.G12D"] * 9 + [""] * 3)).notes[0]


def test_one_tumours_burst_of_calls_is_no_cluster():
    burst = maf([f"p.A{residue}T" for residue in range(50, 70)]).with_columns(
        Tumor_Sample_Barcode=pl.lit("S")
    )
    assert hotspots(burst).hotspots.is_empty()


def test_a_suppressors_nonsense_at_a_cga_codon_is_no_cluster():
    scattered = [f"p.{'QESWYGLC'[residue % 8]}{residue}*" for residue in range(30, 2800, 45)]
    assert hotspots(maf(scattered + ["p.R876*"] * 6, "APC", "Nonsense_Mutation")).hotspots.is_empty()
    assert len(hotspots(maf(scattered + ["p.K876*"] * 6, "APC", "Nonsense_Mutation")).hotspots) == 1


def test_scattered_truncations_hide_no_missense_region():
    rng = np.random.default_rng(0)
    missense = maf([f"p.L{residue}P" for residue in rng.integers(200, 320, 60)], "NOVEL1")
    nonsense = maf([f"p.K{residue}*" for residue in rng.integers(2, 600, 240)], "NOVEL1", "Nonsense_Mutation")
    both = pl.concat([missense, nonsense.with_columns(pl.col("Tumor_Sample_Barcode") + "N")])
    result = hotspots(both)
    assert result.hotspot_genes["mutations"].item() == 300
    assert result.hotspots["start"].item() in range(200, 210)
    assert result.hotspots["end"].item() in range(310, 320)


def test_tp53_in_ovarian_cancer_clusters_in_its_dna_binding_domain():
    found = cluster_residues(fit_background(tcga("OV"))).hotspots.filter(gene="TP53")
    covered = [residue for start, end in found[:, 1:3].rows() for residue in range(start, end + 1)]
    assert {175, 248, 273} <= set(covered) <= set(range(95, 300))
    assert len(set(covered)) == len(covered)


def test_brca(brca):
    result = cluster_residues(brca)
    expected = {"PIK3CA:542-546", "PIK3CA:1047", "AKT1:17", "SF3B1:700", "TP53:193-196"}
    assert expected <= set(result.hotspots["feature"])
    tp53 = result.hotspots.filter(gene="TP53")
    assert all(((tp53["start"] <= at) & (at <= tp53["end"])).any() for at in (175, 248, 273))
    genes = result.hotspot_genes
    assert genes.filter(gene="PIK3CA")["p"].item() < 1e-50
    assert (genes["p_mid"] <= genes["p"]).all()
    for level in (0.01, 0.1, 0.5):
        assert 0.4 * level < (genes["p_mid"] < level).mean() < 1.1 * level


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("LGG", {"IDH1:132", "IDH2:172"}),
        ("UVM", {"GNAQ:209", "GNA11:209", "SF3B1:625"}),
        ("THYM", {"GTF2I:424"}),
        ("STAD", {"KRAS:12-13"}),
        ("COAD", {"KRAS:12-13", "BRAF:600", "PIK3CA:542-545"}),
    ],
)
def test_real_cohorts_give_their_hotspots_and_no_long_genes(code, expected):
    found = cluster_residues(fit_background(tcga(code))).hotspots
    assert expected <= set(found["feature"])
    assert found["gene"].n_unique() < 30
    # In the stomach, TP53 and PIK3CA alone have eight true clusters between them, so these two count once each.
    split = found["gene"].is_in(["TP53", "PIK3CA"]) & (code == "STAD")
    assert len(found.filter(~split | found["gene"].is_first_distinct())) < 30
    assert not found["gene"].str.contains(LONG_OR_OLFACTORY).any()


def test_tp53_175_in_the_colon_is_a_very_mutable_site():
    """R175H, in 25 tumours, is no cluster of this cohort alone, though it is a driver.

    It is a CpG transition, the commonest change in the colon. It has ten times the calls that such a site would have
    in TP53, and sites of neutral genes there reach fifty times theirs.
    """
    sites = fit_sites(fit_background(tcga("COAD")))
    calls = sites.mutations.filter(gene="TP53")
    r175 = calls.filter(residue=175)
    assert len(r175) >= 25
    assert r175["rate"].mean() > 4 and (r175["spread"] / r175["rate"]).mean() > 2


def test_chosen_genes_keep_their_p_values(brca):
    whole, chosen = (
        cluster_residues(brca).hotspot_genes,
        cluster_residues(brca, genes=["pik3ca", "TTN"]).hotspot_genes,
    )
    assert chosen["gene"].to_list() == ["PIK3CA", "TTN"]
    assert_frame_equal(
        chosen.drop("q", "q_alone"),
        whole.filter(pl.col("gene").is_in(["PIK3CA", "TTN"])).drop("q", "q_alone"),
    )
    with pytest.raises(OncoscaleError, match="no gene is named PIK3CZZ"):
        cluster_residues(brca, genes=["PIK3CZZ"])


def test_tables_do_not_depend_on_threads_or_row_order(brca):
    with workers(threads=1):
        first = cluster_residues(brca)
    with workers(threads=3):
        rows = pl.read_csv(shared("cohorts/tcga/BRCA.maf.gz"), separator="\t", infer_schema=False)
        second = cluster_residues(fit_background(read(rows.sample(fraction=1, shuffle=True, seed=1))))
    for name, table in first.tables.items():
        assert_frame_equal(table, second.tables[name], check_exact=True)


def test_domains_are_named_and_aliases_understood():
    domains = [
        ("KRAS", "P-loop", 10, 17),
        ("KRAS", "Ras", 5, 164),
        ("KRAS", "tail", 166, 189),
        ("NRAS", "x", 1, 99),
    ]
    reference = SimpleNamespace(
        uniprot=pl.DataFrame(),
        domains=pl.DataFrame(domains, ["gene", "domain", "start", "end"], orient="row"),
        symbols={"KRAS2": "KRAS"},
    )
    result = hotspots(KRAS, genes=["KRAS2"], reference=reference)
    assert result.hotspots.sort("start")["domains"].to_list() == ["P-loop;Ras", "Ras"]


def test_a_real_sequence_gives_the_site_rates(tmp_path):
    files = shared("genes/chr3_segment")
    reference = build_reference(
        tmp_path, build="hg19", annotation=files / "transcripts.tsv", genome=files / "genome.fa.gz"
    )
    rows = pl.read_csv(
        shared("cohorts/tcga/BRCA.maf.gz"), separator="\t", infer_schema=False, quote_char=None
    )
    rows = rows.filter(Hugo_Symbol="PIK3CA").with_columns(pl.col("^.*_Position$").cast(int) - 178_799_999)
    background = fit_background(read(rows, reference=reference), reference=reference)
    rate, _ = fit_sites(background).residues("PIK3CA")
    cga, histidine = 88 - 1, 1047 - 1
    weights = background.site_weights("PIK3CA")
    unmutated = np.setdiff1d(np.arange(1000), background.mutations["residue"].drop_nulls() - 1)
    assert rate[unmutated] == pytest.approx(np.maximum(weights[unmutated], 0.1))
    assert rate[cga] == pytest.approx(weights[cga]) and rate[histidine] <= weights[histidine]
    assert rate[cga] > rate[histidine]
    found = cluster_residues(background, reference=reference).hotspots
    assert {"PIK3CA:345", "PIK3CA:1047"} <= set(found["feature"])


def test_cross_validation_by_hand():
    result = validate_halves(fit_background(read(maf(["p.G12D"] * 40))))
    table, length = result.hotspot_validation, hotspots(KRAS).hotspots["length"][0]
    assert table.select("half", "mutations", "held_out", "conserved").rows() == [
        (1, 20, 20, True),
        (2, 20, 20, True),
    ]
    assert table["gene_held_out_log_likelihood"][0] == pytest.approx(
        20 * np.log(20 / 21 + 1 / 21 / length), abs=0.01
    )


def test_cross_validation_conserves_real_clusters(brca):
    result = validate_halves(brca)
    largest = result.hotspot_validation.filter(pl.col("mutations") >= 50, gene="PIK3CA")
    assert largest["significant_in_both"].to_list() == [True] * 4
    assert 0.4 < result.facts["significant_in_both"] <= result.facts["conserved"] < 1
    assert result.facts["spearman"] > 0.7


def test_the_command(tmp_path):
    arguments = ["hotspots", str(shared("cohorts/tcga/UVM.maf.gz")), "--gene", "GNAQ", "--cross-validate"]
    for name, more in (("default", []), ("paper", ["--as-published"])):
        done = CliRunner().invoke(build(), [*arguments, *more, "-o", str(tmp_path / name)])
        assert done.exit_code == 0, done.output
        found = pl.read_csv(tmp_path / name / "hotspots.tsv", separator="\t")
        assert found["gene"].unique().to_list() == ["GNAQ"]
        assert found["start"][0] <= 209 <= found["end"][0]
        assert len(pl.read_csv(tmp_path / name / "hotspot_validation.tsv", separator="\t")) >= 2
