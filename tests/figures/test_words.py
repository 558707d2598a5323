"""Names and numbers as a reader sees them."""

import polars as pl
import pytest
from scene import drawn

from oncoscale.associations.plots import box_label
from oncoscale.plots.parts import layer, p_text, q_text, tips
from oncoscale.plots.words import gene_of, in_words, short_name
from oncoscale.report.wording import joined, led_by


@pytest.mark.parametrize(
    ("feature", "short", "words", "gene"),
    [
        ("TP53", "TP53", "TP53 mutation", "TP53"),
        ("BRAF:600", "BRAF residue 600", "BRAF mutation at residue 600", "BRAF"),
        ("KRAS:12-13", "KRAS residues 12–13", "KRAS mutation at residues 12–13", "KRAS"),
        (
            "TP53:3D-249",
            "TP53 3D cluster at 249",
            "TP53 mutation in the 3D cluster around residue 249",
            "TP53",
        ),
        ("TP53:outside", "TP53 outside clusters", "TP53 mutation outside its clusters", "TP53"),
        ("MET:zf-C2H2", "MET zf-C2H2 domain", "MET mutation in the zf-C2H2 domain", "MET"),
        ("ALK(F)", "ALK fusion", "ALK fusion", "ALK"),
        ("CDK4,MDM2(A)", "CDK4/MDM2 amplification", "CDK4/MDM2 amplification", "CDK4"),
        ("CDK4(A),MDM2(A)", "CDK4/MDM2 amplification", "CDK4/MDM2 amplification", "CDK4"),
        ("CDK4(A),RB1(D)", "CDK4 amplification/RB1 deletion", "CDK4 amplification/RB1 deletion", "CDK4"),
        ("KRAS|BRAF|NF1", "KRAS, BRAF or NF1", "mutation of KRAS, BRAF or NF1", None),
        ("RB1|CDKN2A(D)", "RB1 or CDKN2A deletion", "RB1 mutation or CDKN2A deletion", None),
        ("KRAS;STK11", "KRAS and STK11", "mutation of KRAS and STK11", None),
        ("burden", "mutation burden", "mutation burden", None),
        ("mainly APOBEC", "mainly APOBEC", "APOBEC as the main mutational process", None),
    ],
)
def test_features_in_words(feature, short, words, gene):
    assert (short_name(feature), in_words(feature), gene_of(feature)) == (short, words, gene)


def test_a_list_with_an_event_says_which_members_are_mutations():
    assert joined("TP53;KRAS", "or").striptags() == "TP53 or KRAS"
    assert joined("TP53;MDM2(A)", "or").striptags() == "TP53 mutation or MDM2 amplification"


def test_a_figure_of_one_gene_leaves_its_name_out():
    features = ("TP53", "TP53:12-13", "TP53:3D-249", "TP53:outside", "TP53:zf-C2H2")
    labels = ["Any mutation", "Residues 12–13", "3D cluster at 249", "Outside clusters", "zf-C2H2 domain"]
    assert list(map(box_label, features)) == labels


P_VALUES = {
    1.4467e-14: "1.4e-14",
    5.9e-5: "5.9e-5",
    0.0037: "0.0037",
    0.09999: "0.09999",
    0.1: "0.1",
    0.456: "0.46",
    1e-300: "<1e-300",
    0.0: "<1e-300",
}


def test_p_values_are_rounded_once_and_a_floor_is_a_bound():
    assert {p: p_text(p) for p in P_VALUES} == P_VALUES
    assert (q_text(1e-300), q_text(0.03, "p")) == ("q < 1e-300", "p = 0.03")


def test_a_tooltip_gives_p_values_as_the_sentences_do():
    told = layer(pl.DataFrame({"q": list(P_VALUES)}), {"type": "text"}, tooltip=tips("q"))
    assert [item["tooltip"]["q"] for item in drawn(told)] == list(P_VALUES.values())


def test_named_results_show_their_strength_and_only_a_driver_gene_is_new():
    rows = pl.DataFrame({"gene": list("ABC"), "q": [0.001, 0.05, 0.1], "new": True})
    assert led_by(rows.with_columns(role=None), 3, lambda row: row["gene"]) == (
        ': <span class="strong new">A</span>, <span class="marginal new" title="q = 0.05">B</span> and C.'
    )
    assert "new" not in led_by(rows, 3, lambda row: row["gene"])
