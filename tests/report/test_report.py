"""The report's words, and the commands that draw from a folder."""

from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from typer.testing import CliRunner

from oncoscale.cli.app import build
from oncoscale.cli.closing import closing
from oncoscale.errors import OncoscaleError
from oncoscale.report import bundle
from oncoscale.report.findings import findings
from oncoscale.report.page import render_report


def said(results):
    return {finding.topic: finding.text.unescape() for finding in findings(results)}


def test_findings_state_what_passes(results):
    text = {finding.topic: finding.text.striptags() for finding in findings(results)}
    assert text["Drivers"].startswith("3 genes are called drivers: KRAS (mutated in 30% of tumours), ")
    assert (
        text["Pathways"] == "1 set of genes is mutually exclusive: TP53 or KRAS (altered in 90% of tumours). "
        "Such a set, or module, may be a pathway, or may mark subtypes."
    )
    assert text["Pairs"].startswith(
        "Of 3 tested, 1 pair is mutually exclusive (TP53–KRAS), and 1 pair co-occurs"
    )


def test_nothing_is_found_at_the_threshold(results):
    at_threshold = {"p": pl.lit(0.1), "q": pl.lit(0.1), "ungrouped_q": pl.lit(0.1), "outlier": pl.lit(False)}
    tables = {
        name: table.with_columns(
            **{column: value for column, value in at_threshold.items() if column in table}
        )
        for name, table in results.tables.items()
    }
    sentences = said(replace(results, tables=tables))
    assert sentences.keys() == said(results).keys()
    del (
        sentences["Replication"],
        sentences["Joined in 3D"],
        sentences["Other cancers"],
        sentences["Mutations"],
        sentences["Gene sets"],
        sentences["Signatures"],
    )  # these describe other results, and have no threshold
    assert all(text.startswith("No ") and "<a" not in text for text in sentences.values())


def test_empty_tables_give_a_report(results):
    page = render_report(
        replace(results, tables={name: table.clear() for name, table in results.tables.items()})
    )
    assert "No gene could be tested." in page
    assert '<figure data-figure="figure' not in page


def test_the_page_names_missing_inputs_and_no_folder(results):
    page = render_report(results)
    assert "needs <code>--drugs</code> and a table" in page
    assert "/private/folder" not in page
    assert "not for clinical decisions" in page
    assert 'class="warning">These results' not in page
    assert page == render_report(results)


def test_published_statistics_carry_a_warning(results):
    published = replace(results, record={**results.record, "options": {"as_published": True}})
    assert "Its statistics are not calibrated" in render_report(published)


def test_the_script_is_bundled_once_and_also_without_a_cache(tmp_path, monkeypatch):
    made = []
    monkeypatch.setattr(bundle.vl_convert, "javascript_bundle", lambda: made.append(1) or "script")
    monkeypatch.setattr(bundle.platformdirs, "user_cache_path", lambda name: tmp_path / "cache" / name)
    (tmp_path / "cache").write_text("a file, where the folder would be")
    assert bundle.vega_script() == "script"
    (tmp_path / "cache").unlink()
    assert [bundle.vega_script(), bundle.vega_script(), len(made)] == ["script", "script", 2]


@pytest.fixture
def folder(results, tmp_path):
    return results.save(tmp_path / "out", report=False)


def run(*words):
    outcome = CliRunner().invoke(build(), [str(word) for word in words], catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output


def test_a_saved_folder_gives_the_same_report(results, folder):
    run("report", folder)
    assert (folder / "report.html").read_text(encoding="utf-8") == render_report(results)
    assert (folder / "drivers.tsv").exists()


def test_figures_get_safe_names(folder, hostile_gene):
    run("plot", folder, "lollipop", "--gene", "KRAS", "--gene", hostile_gene, "--format", "pdf")
    names = sorted(file.name for file in folder.parent.rglob("*.pdf") if file.parent == folder / "figures")
    assert names == ["lollipop_KRAS.pdf", "lollipop__G_script_img_src_x_onerror_alert_1_7_7_.pdf"]


def test_a_folder_with_some_tables_gives_their_figures(results, tmp_path):
    tables = {
        name: table for name, table in results.tables.items() if name.startswith(("module", "pathways"))
    }
    folder = replace(results, tables=tables).save(tmp_path / "out", report=False)
    run("plot", folder)
    run("report", folder)
    assert sorted(file.stem for file in folder.glob("figures/*.svg")) == [
        "module_graph",
        "module_matrix",
        "module_oncoprint",
    ]
    assert "TP53" in (folder / "report.html").read_text(encoding="utf-8")


def test_a_users_file_is_not_overwritten(folder, tmp_path):
    mine = tmp_path / "qq.svg"
    mine.write_text("mine")
    for out in (mine, tmp_path):
        with pytest.raises(OncoscaleError, match="not written by oncoscale"):
            run("plot", folder, "qq", "-o", out)
    assert mine.read_text() == "mine"


@pytest.mark.parametrize("name", ["new.svg", "new.png", "new.pdf"])
def test_a_figure_comes_alone_and_is_replaced_until_it_is_edited(folder, tmp_path, name):
    file = tmp_path / "paper" / name
    for figure in ("qq", "spectrum"):
        run("plot", folder, figure, "-o", file)
    assert list(file.parent.iterdir()) == [file]
    content = file.read_bytes()
    file.write_bytes(content[:60] + b" " + content[60:])
    with pytest.raises(OncoscaleError, match="edited since"):
        run("plot", folder, "qq", "-o", file)


def test_the_methods_give_what_ran_with_its_settings_and_citations(results):
    settings = {"greedy": False, "alpha": 2.5, "min_size": 3, "modules": "exclusive"}
    record = {
        **results.record,
        "options": {"network": "/private/edges.txt", "permutations": 0, "clusters": False, "threads": 8},
        "facts": {"pathways": {"settings": settings, "events": 2}},
    }
    tables = {"pathways": results.pathways.with_columns(max_size=4), "modules": results.modules}
    page = " ".join(render_report(replace(results, tables=tables, record=record)).split())
    assert "alpha = 2.5; 2 sets of at least 3 and at most 4 events" in page
    assert "Options: network = edges.txt; permutations = 0; seed = 7." in page
    assert "<li>Leiserson et al. 2013. " in page
    assert "Poole" not in page


def test_totals_are_not_counted_as_given_clusters(results):
    rows = pl.DataFrame(
        {"feature": ["all", "KRAS:clusters", "KRAS:12", "KRAS:61"], "q": [0.0, 0.0, 0.01, 0.5]}
    )
    (finding,) = findings(replace(results, tables={"transferred_clusters": rows}))
    assert "in 1 of the 2 clusters from another cohort: KRAS residue 12." in finding.text.striptags()


def only(results, *names, **changed):
    return replace(results, tables={name: results.tables[name] for name in names} | changed)


def test_the_closing_lines_give_what_a_published_method_lists_and_its_limits(results):
    grid = results.pathways.with_columns(collection=1, set=1, max_size=3, total_weight=34.0, optimal=False)
    record = {
        **results.record,
        "command": "pathways",
        "options": {"as_published": True},
        "facts": {"pathways": {"settings": {"modules": "graph"}}, "hotspots": {"method": "m2c"}},
        "notes": {"pathways": ["The search reached its effort limit."], "pairs": ["None at q < 0.1."]},
    }
    chance = {name: results.tables[name].with_columns(p=0.5, q=0.5) for name in ("modules", "hotspots")}
    text = closing(replace(only(results, pathways=grid, **chance), record=record), Path("a b"), report=False)
    for part in (
        "not calibrated",
        "M2C draws 2 clusters, significant or not: KRAS residues 12–13",
        "2 sets of up to 3 events, and weighs 34 (not proven optimal; p = 0.01 for the whole)",
        "1 module, significant or not: TP53 and KRAS.",
        "No set of genes is shown",
        "effort limit",
        "oncoscale report 'a b'",
    ):
        assert part in text
    assert "None at" not in text


def test_an_analysis_with_nothing_to_test_says_why_and_is_not_in_the_methods(results):
    bare = only(
        results,
        "samples",
        drivers=results.drivers.with_columns(q=1.0),
        gene_mutations=results.gene_mutations.with_columns(residue=pl.lit(None, pl.Int64)),
        hotspots=results.hotspots.clear(),
        hotspot_genes=pl.DataFrame(schema={"gene": pl.String, "p": pl.Float64, "q": pl.Float64}),
        pairs=results.pairs.clear(),
    )
    assert "The input has no protein changes" in said(bare)["Hotspots"]
    assert "only drivers" in said(bare)["Pairs"]
    paragraph = render_report(bare).partition('<p id="paragraph">')[2].partition("</p>")[0]
    assert "Gorlov" in paragraph
    assert "cluster" not in paragraph.lower().partition("hypermutated")[2]


def test_a_set_of_the_whole_cohort_is_not_put_down_to_one_group(results):
    sets = pl.DataFrame({"group": ["IV", "all"], "genes": "KRAS;STK11", "size": 2, "q": [0.001, 0.002]})
    (finding,) = findings(only(results, itemsets=sets))
    assert "led by KRAS and STK11. A set counts once for each group" in finding.text.striptags()


def test_drivers_are_counted_in_each_group(results):
    ranked = pl.DataFrame({"group": ["I", "II", "II", "IV"], "q": [0.01, 0.01, 0.01, 0.5]})
    assert ": 2 in stage II and 1 in stage I." in said(only(results, drivers_by_group=ranked))["By group"]


def test_a_pair_is_not_announced_again_as_a_set(results):
    pairs = results.pairs.head(1).with_columns(relation=pl.lit("co-occurring"))
    sets = pl.DataFrame({"group": "all", "genes": ["KRAS;TP53", "APC;KRAS;TP53"], "size": [2, 3], "q": 0.01})
    assert said(only(results, pairs=pairs, itemsets=sets.head(1)))["Sets"].startswith("No set")
    assert said(only(results, pairs=pairs, itemsets=sets))["Sets"].startswith("2 sets of genes occur")


def test_expression_counts_associations_and_is_led_by_strong_ones_of_different_genes(results):
    genes = ["TP53", "TP53", "TP53", "CDH1", "TP53", "TP53", "TP53", "WEAK"]
    rows = pl.DataFrame({"gene": genes, "feature": genes, "gene_set": list("ABCDEFGH")})
    rows = rows.with_columns(
        group=pl.lit("all"), kind=pl.lit("gene"), q=0.01, leading_genes=None, represented_by=None
    )
    (finding,) = findings(only(results, expression=rows))
    assert finding.text.striptags() == (
        "Alterations have 8 associations with expression, led by TP53 mutation, CDH1 mutation and WEAK mutation. "
        "With TP53 mutation, the leading gene sets are A and B. "
        "With CDH1 mutation, the leading gene set is D."
    )


def test_a_3d_cluster_says_whether_it_is_news(results):
    def sentence(seen):
        clusters = results.structure_clusters.with_columns(seen_in_sequence=seen)
        return said(only(results, "structure_genes", structure_clusters=clusters))["In 3D"]

    assert "the sequence alone shows it too." in sentence(True)
    assert "It shows only in 3D" in sentence(False)


def test_no_folder_of_any_system_is_named_and_no_file_name_spoils_the_page(results):
    options = {"inputs": ["C:\\private\\caf\udce9.maf"], "column": ["sample=Tumour/ID"]}
    page = render_report(replace(only(results), record={**results.record, "options": options}))
    assert b"<h1>caf?</h1>" in page.encode()
    assert "column = sample=Tumour/ID" in page
