"""The tables, features, figures and report that follow from the probabilities."""

import functools
import json

import polars as pl
import pytest

import oncoscale
from oncoscale.errors import InputError
from oncoscale.io.gene_sets import read_gene_sets
from oncoscale.mutations.settings import CAVEAT
from oncoscale.report.findings import findings
from oncoscale.report.page import render_report
from oncoscale.study import Study
from verification.mutations import calls_of, neutral_changes

SETS = {"RAS": ["kras", "BRAF", "NRAS"], "WNT": ["APC"], "quiet": ["TTN"], "unknown": ["NO_SUCH_GENE"]}
#: Tumours 0-9 have KRAS, 10-15 BRAF, 0-5 APC too; 16 and 17 only passengers in those genes, and 18 and 19 nothing.
OWN = [
    *(["KRAS G12D", *([f"APC Q{300 + 90 * n}*"] * (n < 6))] for n in range(10)),
    *[["BRAF V600E"]] * 6,
    ["KRAS E168*"],
    ["BRAF A150V"],
    [],
    [],
]


@functools.cache
def cohort(tumours=20):
    rows = pl.concat(
        calls_of([*own, *neutral_changes(1600)[n::20]], f"T{n:02}") for n, own in enumerate(OWN[:tumours])
    )
    clinical = pl.DataFrame({"sample": [f"T{n:02}" for n in range(tumours)]})
    side = pl.when(pl.int_range(pl.len()) < 10).then(pl.lit("left")).otherwise(pl.lit("right"))
    return oncoscale.read(rows, clinical=clinical.with_columns(side=side))


@functools.cache
def results():
    return oncoscale.find_driver_mutations(cohort(), gene_sets=SETS, by="side")


def test_each_tumour_has_its_drivers():
    tumours = results().tumour_drivers
    assert tumours["likely_drivers"].to_list() == [2] * 6 + [1] * 10 + [0] * 4
    assert tumours["explained"].to_list() == [True] * 16 + [False] * 4
    assert tumours["drivers"][0] == "KRAS G12D;APC Q300*"
    assert tumours["expected_drivers"].to_list() == pytest.approx(
        tumours["likely_drivers"].to_list(), abs=0.3
    )
    assert tumours["probability_none"][0] < 0.01 < 0.7 < tumours["probability_none"][-1]
    assert results().driver_mutations["probability"].min() >= 0.05


def test_the_cohort_and_its_groups_have_their_means():
    rows = results().drivers_per_tumour
    assert rows.select("group", "tumours", "samples").rows() == [
        ("all", 20, 16),
        ("left", 10, 10),
        ("right", 10, 6),
    ]
    whole = rows.row(0, named=True)
    assert whole["drivers"] == pytest.approx(1.1, abs=0.06)
    # The standard error of the mean of the counts is 0.157, and the interval of 16 in 20 is from tables.
    assert (whole["drivers_low"], whole["drivers_high"]) == pytest.approx((0.8, 1.42), abs=0.08)
    assert (whole["explained_low"], whole["explained_high"]) == pytest.approx((0.5634, 0.9427), abs=1e-4)


def test_gene_sets_count_likely_drivers_alone():
    assert results().set_drivers.select("gene_set", "size", "samples", "share", "drivers").rows() == [
        ("RAS", 3, 16, 0.8, "KRAS;BRAF"),
        ("WNT", 1, 6, 0.3, "APC"),
        ("quiet", 1, 0, 0.0, None),
    ]
    assert "1 of 4" in results().record["notes"]["mutations"][-1]


@pytest.mark.parametrize(
    "text",
    [
        "Pathway\tGene\tOG_TSG\nRAS\tKRAS\tOG\nWNT\tAPC\tTSG\nRAS\tBRAF\t\n",
        'Table S3\n\n"gene symbol","gene set"\nKRAS,RAS\nBRAF,RAS\n,\nAPC,WNT\n',
    ],
)
def test_gene_sets_can_be_a_table(tmp_path, text):
    (file := tmp_path / "sets.txt").write_text(text)
    assert read_gene_sets(file) == {"RAS": ["KRAS", "BRAF"], "WNT": ["APC"]}


def test_a_gene_without_its_set_is_refused(tmp_path):
    (file := tmp_path / "sets.tsv").write_text("Pathway\tGene\nRAS\tKRAS\n\tBRAF\n")
    with pytest.raises(InputError, match="has no Pathway"):
        read_gene_sets(file)


def test_features_can_be_of_likely_drivers_alone():
    counts = {}
    for only in (False, True):
        study = Study.of(cohort(), drivers_only=only)
        counts[only] = study.gene_features.counts[study.gene_features.rows(["KRAS", "BRAF"])].tolist()
        assert study.drivers.drivers.filter(gene="KRAS")["samples"].item() == 11
    assert counts == {False: [11, 7], True: [10, 6]}
    pair = oncoscale.find_rules(cohort(), drivers_only=True).pairs.filter(
        pl.col("a").is_in(["KRAS", "BRAF"]), pl.col("b").is_in(["KRAS", "BRAF"])
    )
    assert pair["neither"].item() == 4


def test_a_ready_matrix_has_no_likely_drivers():
    with pytest.raises(InputError, match="ready matrix"):
        oncoscale.find_rules(Study(cohort()).gene_features, drivers_only=True)


def marks(spec):
    """Every row of a figure's data that says whether it is a likely driver."""
    if isinstance(spec, dict):
        return [spec] if "likely" in spec else marks(list(spec.values()))
    return [row for item in spec for row in marks(item)] if isinstance(spec, list) else []


def test_figures_tell_likely_drivers_from_the_rest():
    cells = marks(results().plot("oncoplot").spec)
    assert {(cell["sample"], cell["gene"]) for cell in cells if not cell["likely"]} == {
        ("T16", "KRAS"),
        ("T17", "BRAF"),
    }
    heads = marks(results().plot("lollipop", gene="KRAS").spec)
    assert {head["residue"]: head["likely"] for head in heads} == {12: True, 168: False}


@pytest.mark.parametrize(
    "name", ["oncoplot", "lollipop", "driver_mutations", "drivers_per_tumour", "set_oncoplot"]
)
def test_every_figure_says_what_it_is_not(name, tmp_path):
    results().plot(name).save(file := tmp_path / "figure.svg")
    assert CAVEAT in file.read_text()


@pytest.mark.parametrize("tumours", [1, 3])
def test_a_run_on_a_few_tumours_leads_with_their_drivers(tumours):
    found = oncoscale.run(cohort(tumours))
    said = {finding.topic: finding.text.striptags() for finding in findings(found)}
    assert next(iter(said)) == "Mutations"
    assert "T00 has 2 likely drivers: KRAS G12D (probability >99%) and APC" in said["Mutations"]
    assert CAVEAT in said["Mutations"]
    assert "need a cohort" in said["No cohort"]
    assert "Pairs" not in said
    assert '<section id="rules">' not in render_report(found)
    assert "hotspot seen in" in json.dumps(found.plot("driver_mutations").spec)


def test_tumours_without_a_driver_or_a_coding_change_are_said_to_have_none():
    for effect in ("Missense_Mutation", "Silent", "Intron"):
        rows = calls_of(["TTN A1000T"]).with_columns(Variant_Classification=pl.lit(effect))
        found = oncoscale.find_driver_mutations(oncoscale.read(rows), gene_sets=SETS)
        assert found.tumour_drivers.select("expected_drivers", "explained").rows() == [(0, False)]
        assert "T has no likely driver" in render_report(found)


def test_sentences_equal_their_tables():
    said = {finding.topic: finding.text.striptags() for finding in findings(results())}
    whole = results().drivers_per_tumour.row(0, named=True)
    assert said["Mutations"].startswith(f"16 of 20 tumours (80%) have a likely driver mutation. {CAVEAT}")
    assert (
        f"{whole['drivers']:.1f} drivers on average (95% interval {whole['drivers_low']:.1f}"
        in said["Mutations"]
    )
    assert "in 2 of 3 gene sets: RAS (in 80% of tumours) and WNT (30%)." in said["Gene sets"]
    assert CAVEAT in said["Gene sets"]


def test_informal_names_are_told_and_cost_the_other_genes_nothing():
    found = oncoscale.find_driver_mutations(
        oncoscale.read(calls_of(["HER2 S310F", "P53 R175H", "KRAS G12D"])), min_probability=0
    )
    assert found.driver_mutations.filter(gene="KRAS")["probability"].item() > 0.8
    assert found.driver_mutations.filter(gene="HER2")["reason"].item() == "the atlas has no gene of this name"
    assert "HER2, P53" in found.record["notes"]["mutations"][0]


def test_a_gene_set_finds_its_genes_under_earlier_symbols():
    old = oncoscale.read(calls_of(["MLL2 Q1000*", "FAM123B R358*", *neutral_changes(20)]))
    sets = oncoscale.find_driver_mutations(old, gene_sets={"a": ["KMT2D"], "b": ["AMER1"]}).set_drivers
    assert sets["samples"].to_list() == [1, 1]


def test_a_gene_that_is_activated_by_splicing_is_no_suppressor():
    calls = pl.DataFrame({"gene": ["MET", "APC"], "protein_change": ["X1010_splice", "R876*"], "sample": "T"})
    rows = oncoscale.find_driver_mutations(oncoscale.read(calls)).driver_mutations
    assert dict(rows["gene", "reason"].rows()) == {
        "MET": "splice changes are selected in this gene",
        "APC": "truncates a suppressor",
    }


def test_a_typed_change_that_is_not_understood_names_its_gene():
    calls = pl.DataFrame({"gene": ["EGFR", "KRAS", "TP53"], "protein_change": ["ex19del", "G12D", "R175H"]})
    assert any(
        "dropped in EGFR" in note for note in oncoscale.read(calls.with_columns(sample=pl.lit("T"))).notes
    )


def test_a_tumour_with_only_a_passenger_is_not_drawn_as_unmutated():
    response = {f"T{n:02}": [n % 3 / 10 - 5.0 * (n < 10)] for n in range(20)}
    drugs = pl.DataFrame({"drug": ["against KRAS"], **response})
    found = oncoscale.associate(cohort(), drugs=drugs, drivers_only=True)
    assert "no likely driver" in found.drug_levels["feature"]
    drawn = json.dumps(found.plot("drug_response", gene="KRAS").spec)
    assert "No likely driver" in drawn and "Any likely driver" in drawn and "Not mutated" not in drawn
