"""The manual's commands for the paper's table and figures, and the values that it gives for them."""

import polars as pl
import pytest
from paper_pages import run_page

import oncoscale
from oncoscale.report.findings import findings


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    page = run_page("rules.md", folder)
    return page, folder, oncoscale.load(folder / "paper")


def test_table_1_is_as_stated(run):
    page, _, results = run
    cells = {}
    for row in results.rule_groups.iter_rows(named=True):
        counts = f"{row['itemsets']:,}/{row['maximal_itemsets']:,}/{row['rules']:,}" + "*" * row["closed"]
        cells.setdefault(row["group"].split()[0], []).append(counts)
    assert len(cells) == 10
    for cancer, counts in cells.items():
        assert f"| {cancer} | here | {' | '.join(counts)} |" in page
    peaks = results.set_sizes.sort("sets", "size").group_by("group").last()
    assert f"1 or 2 in {(peaks['size'] <= 2).sum()} of the 40" in page


def test_the_figures_show_every_group(run):
    page, folder, results = run
    drawn = {file.stem: file.read_text(encoding="utf-8") for file in folder.glob("paper/figures/*.svg")}
    for name in ("group_genes", "set_sizes", "top_gene_sets"):
        assert all(f">{group}<" in drawn[name] for group in results.rule_groups["group"]), name
    assert ">1,000<" in drawn["set_sizes"] and "k<" not in drawn["set_sizes"]
    assert "The 474 genes" in drawn["group_genes"] and "| 474 |" in page
    assert "occur together in LUAD IV" in drawn["rule_network_LUAD_IV"]


def test_the_summary_names_the_group_that_gives_most_rules(run):
    said = next(finding.text for finding in findings(run[2]) if finding.topic == "Sets").striptags()
    assert (
        "One group, UCEC IV, with 13 tumours, gives >99% of the rules." in said and " 0 rules reach" in said
    )


def test_rnf43_differs_by_stage_in_colorectal_cancer_as_burden_does(run):
    table = oncoscale.load(run[1] / "stages").differences
    row = table.row(by_predicate=(pl.col("genes") == "RNF43") & (pl.col("cancer_type") == "CRC"), named=True)
    assert row["group"] == "I+II" and row["with_burden"] and row["fisher_p"] < 0.01 and row["p"] > 0.1
    assert [row[name] for name in ("odds_ratio", "low", "high")] == pytest.approx([2.8, 1.3, 6.2], rel=0.1)
