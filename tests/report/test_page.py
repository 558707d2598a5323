"""The report as a reader meets it, in Chromium."""

from dataclasses import replace
from xml.etree import ElementTree

import polars as pl
import pytest
from reader import column, downloaded, filled, go, oncoplot, saved, settled, table, view

from oncoscale.overview import tracks
from oncoscale.overview.oncoplot import KINDS
from oncoscale.report import cohort
from oncoscale.report.page import render_report


@pytest.fixture
def page(visit, report):
    return visit(report)


@pytest.fixture
def changed(visit, results, tmp_path):
    """Opens the report of the made-up results with other or further tables, or with only the given ones."""

    def open_report(address="", *, only=False, **tables):
        file = tmp_path / "report.html"
        tables = tables if only else {**results.tables, **tables}
        file.write_text(render_report(replace(results, tables=tables)), encoding="utf-8")
        return visit(file, address)

    return open_report


def rows_of(plot):
    """Each row's name and percentages."""
    return [row.locator("text").all_text_contents() for row in settled(plot).locator("g.row").all()]


def tip_at(plot, *keys):
    plot.locator(".grid").focus()
    for key in keys:
        plot.page.keyboard.press(key)
    return plot.locator(".tip > *").all_text_contents()


def test_every_figure_is_drawn_and_markup_stays_text(page, markup, hostile_gene):
    figures = filled(page, folds=True).locator("main figure:is([data-figure], [data-lollipop])")
    assert figures.count() >= 20
    assert figures.locator(".chart > svg, .chart > canvas").count() == figures.count()
    assert page.locator("img").count() == 0
    for place in ("#findings .lead", "main [data-table=drugs] tbody", "#rules"):
        assert markup in page.locator(place).text_content()
    page.locator("#drivers .mark-rect.role-mark path").nth(1).hover()
    assert hostile_gene in page.wait_for_selector("#vg-tooltip-element.visible").text_content()


def test_the_first_screen_has_the_picture_a_few_sentences_and_one_line_for_the_rest(visit, demo):
    page = visit(demo / "report.html", viewport={"width": 1366, "height": 768})
    grid = oncoplot(page).locator(".grid").bounding_box()
    assert grid["y"] + grid["height"] < 768
    assert page.locator("#findings :is(.lead, .headlines p)").count() == 4
    rest = page.locator("#findings .nothing")
    assert rest.bounding_box()["height"] < 25
    assert "found nothing" in rest.inner_text()
    rest.locator("summary").click()
    rest.get_by_text("Larger sets of genes").click()
    page.wait_for_selector("#of-itemsets[open]")


def test_strong_marginal_and_new_drivers_look_different(changed, results):
    page = changed(drivers=results.drivers.with_columns(new=pl.col("gene") == "KRAS"))
    look = """link => {
        const { fontWeight, fontStyle } = getComputedStyle(link);
        return [fontWeight, fontStyle, getComputedStyle(link.parentNode, "::after").content];
    }"""
    for place in (page.locator("#findings .lead"), table(page, "drivers")):
        assert place.get_by_role("link", name="KRAS").evaluate(look) == ["700", "normal", '"new"']
        assert place.get_by_role("link", name="TP53").evaluate(look) == ["400", "italic", "none"]


def test_a_table_opens_on_its_significant_rows_and_few_columns(page, hostile_gene):
    drivers = table(page, "drivers")
    assert drivers.locator("h4").text_content() == "Driver genes"
    assert column(drivers) == ["KRAS", hostile_gene, "TP53"]  # q = 0.1 is no finding, but 0.09999 is
    assert drivers.locator("tbody tr").last.locator("td").all_text_contents() == [
        *("TP53", "26 of 40", "65.0%", "oncogene", "0.09999")
    ]
    drivers.get_by_text("All columns").click()
    assert "p_count" in settled(drivers).locator("th").all_text_contents()
    drivers.get_by_text("All (34)").click()
    assert len(column(drivers)) == 10
    drivers.get_by_text("Show more").click()
    assert len(column(drivers)) == 34
    drivers.get_by_text("Show fewer").click()
    assert len(column(drivers)) == 10
    assert {"'=1+1", hostile_gene} < {row["gene"] for row in downloaded(drivers)}


def test_alterations_are_named_in_words(changed, results):
    pairs = results.pairs.with_columns(a=pl.Series(["MYC(A)", "TP53:3D-249", "TP53:outside"]), q=0.01)
    assert column(table(changed(pairs=pairs), "pairs")) == [
        *("MYC amplification", "TP53 3D cluster at 249", "TP53 outside clusters")
    ]


def test_numbers_are_rounded_once_and_bounds_are_shown_as_bounds(changed, results):
    pairs = results.pairs.with_columns(
        q=pl.Series([1.4467e-14, 1e-300, 0.05]), expected=pl.Series([3.3099999999999996, float("inf"), 12345])
    )
    drivers = results.drivers.head(1).with_columns(p=1e-50, q=1.9e-46)
    page = changed(only=True, pairs=pairs, drivers=drivers)
    shown = set(table(page, "pairs").locator("td").all_text_contents())
    assert {"1.4e-14", "<1e-300", "3.31", "∞", "12,345"} <= shown
    assert [row["expected"] for row in downloaded(table(page, "pairs"))] == ["3.31", "Infinity", "12345"]
    assert table(page, "drivers").locator(".verdict").text_content() == "<1.9e-46"
    assert "(q < 1.9e-46)" in go(page, "gene", "KRAS").locator(".lead").text_content()


def test_search_finds_what_is_on_the_screen_in_any_order_and_by_any_symbol(changed, results):
    others = pl.DataFrame({"a": "KRAS", "b": [f"P{n}" for n in range(12)], "relation": "exclusive", "q": 0.5})
    page = changed(
        pairs=pl.concat([results.pairs, others], how="diagonal"),
        gene_aliases=pl.DataFrame({"gene": ["TP53"], "alias": ["LFS1"]}),
    )
    pairs, drivers = table(page, "pairs"), table(page, "drivers")
    for typed in ("KRAS, TP53", "tp53 kras", "TP53–KRAS", "LFS1 KRAS", "1.0e-4"):
        pairs.locator("input").fill(typed)
        assert (column(pairs), column(pairs, 2)) == (["TP53"], ["KRAS"]), typed
    for typed, found in (("TP53, KRAS", ["KRAS", "TP53"]), ("26 of 40", ["TP53"]), ("p29", ["P29"])):
        drivers.locator("input").fill(typed)
        assert column(drivers) == found
    for address in ("tp53", "LFS1"):
        go(page, "gene", "KRAS")
        page.evaluate("hash => { location.hash = hash }", f"gene={address}")
        assert "Also known as LFS1" in view(page, "TP53").text_content()
    page.locator("#find input").fill("kras, lfs1")
    page.keyboard.press("Enter")
    both = view(page, "kras, lfs1")
    assert [row[0] for row in rows_of(both.locator(".oncoplot"))] == ["TP53", "KRAS"]
    assert column(both.locator("[data-table=pairs]")) == ["TP53"]


def test_a_gene_without_a_finding_has_a_whole_view_in_whichever_shard(changed, results, monkeypatch):
    monkeypatch.setattr(cohort, "_SHARD", 10)
    calls = results.gene_mutations.filter(gene="TP53")
    more = pl.concat(calls.with_columns(gene=pl.lit(gene)) for gene in ("P1", "P2"))
    page = changed(
        gene_mutations=pl.concat([results.gene_mutations, more]),
        panel_genes=pl.concat(
            [results.panel_genes, results.panel_genes.head(1).with_columns(gene=pl.lit("P2"))]
        ),
    )
    shown = go(page, "gene", "P2")
    assert shown.locator(".lead").text_content() == (
        "P2 is mutated in 26 of 40 tumours (65%). It is not called a driver in this cohort (q = 0.52)."
    )
    assert shown.locator("[data-lollipop] .role-mark.mark-symbol path").count() == 26
    assert "no gene of this name" in go(page, "gene", "TP35").text_content()


def test_a_genes_view_counts_assayed_tumours_and_has_its_own_rows(page, hostile_gene):
    page.locator("#findings .lead a", has_text="KRAS").click()
    shown = view(page, "KRAS")
    assert (
        shown.locator(".lead")
        .text_content()
        .startswith(
            "KRAS is mutated in 12 of 30 tumours assayed for it (40%). It is in an amplification in 1 of 20 tumours."
        )
    )
    assert "G12D" in shown.locator("[data-lollipop] svg").text_content()
    assert len(column(shown.locator("[data-table=pairs]"))) == 2
    shown = go(page, "gene", hostile_gene)
    for figure in ("contact_map", "expression_by_cluster", "gene_set_heat_map", "drug_response"):
        assert shown.locator(f"[data-figure={figure}] .chart > :is(svg, canvas)").count() == 1
    assert shown.locator(".viewer canvas").is_visible()


def test_every_tumour_has_a_view(page, markup):
    shown = go(page, "tumour", f"S10{markup}")
    assert shown.locator(".lead").text_content() == (
        f"This tumour has 2 likely driver mutations: KRAS G12D, TP53 {markup}. "
        "It has 100 coding mutations, more than 10 of the cohort's 40 tumours."
    )
    assert "40" in shown.locator(".facts dd").all_text_contents()
    assert "MYC amplification" in go(page, "tumour", f"S00{markup}").text_content()
    assert (
        "No mutation of this tumour is a likely driver" in go(page, "tumour", f"S39{markup}").text_content()
    )


def test_the_oncoplot_marks_several_hits_and_what_was_not_assayed(changed, results, markup):
    second = results.gene_mutations.filter(gene="TP53").head(1).with_columns(protein_change=pl.lit("p.R1*"))
    amplified = results.copy_number.tail(1).with_columns(sample=pl.lit(f"S19{markup}"))
    more = {"gene_mutations": second, "copy_number": amplified}
    plot = oncoplot(changed(**{name: pl.concat([results.tables[name], rows]) for name, rows in more.items()}))
    assert [row[1:] for row in rows_of(plot)] == [["65%", "65%"], ["40%", "43%"], ["25%"], ["12%", "12%"]]
    assert plot.locator(f"path[fill='{KINDS['several mutations']}']").count() == 1
    assert {"several mutations", "not assayed"} < set(plot.locator("text").all_text_contents())
    tips = [tip_at(plot, "ArrowDown", "ArrowDown")] + [tip_at(plot, "ArrowRight") for _ in range(39)]
    assert {tip[0] for tip in tips if tip[1] == "KRAS: not assayed"} == {
        f"S{n}{markup}" for n in range(30, 40)
    }
    assert {tip[2] for tip in tips} == {"Altered in 13 of 30 tumours, and mutated in 12"}


def test_no_track_has_a_colour_near_that_of_an_alteration():
    def channels(colour):
        return [int(colour[at : at + 2], 16) for at in (1, 3, 5)]

    for track in (*tracks.PALETTE, *tracks.FIXED.values(), *tracks.RAMP):
        for cell in KINDS.values():
            assert max(abs(a - b) for a, b in zip(channels(track), channels(cell), strict=True)) > 35


def test_the_oncoplot_sorts_by_a_track_takes_other_genes_and_saves(page, markup):
    plot = oncoplot(page)
    plot.locator("select").select_option(f"track {markup}")
    names = [tip_at(settled(plot), "ArrowRight")[0] for _ in range(40)]
    assert names == [f"S{n:02}{markup}" for n in range(40)]
    plot.locator("input").fill("myc amplification, kras nope")
    plot.get_by_text("Show only").click()
    assert [row[0] for row in rows_of(plot)] == ["KRAS", "MYC amplification"]
    assert plot.locator(".status").text_content() == "Not in these results: nope."
    plot.locator("input").fill("TP53")
    page.keyboard.press("Enter")
    assert [row[0] for row in rows_of(plot)] == ["TP53", "KRAS", "MYC amplification"]
    assert "Chosen genes" in ElementTree.parse(saved(plot, "SVG").path()).getroot().itertext()
    assert saved(plot, "PNG").path().read_bytes().startswith(b"\x89PNG")
    plot.get_by_text("Reset").click()
    assert len(rows_of(plot)) == 4


def test_a_saved_chart_has_its_title(page):
    figure = filled(page).locator("#drivers figure")
    assert "Drivers" in ElementTree.parse(saved(figure, "SVG").path()).getroot().itertext()


def test_back_and_reload_keep_the_readers_place_and_choices(page):
    def place():
        return table(page, "pairs").bounding_box()["y"]

    def is_back():
        page.wait_for_function(
            "top => Math.abs(document.querySelector('main [data-table=pairs]').getBoundingClientRect().top - top) < 3",
            arg=top,
        )
        return len(column(table(page, "pairs"))) == 3

    page.get_by_role("link", name="Combinations").click()
    filled(page)
    table(page, "pairs").get_by_text("All (3)").click()
    page.evaluate("scrollBy(0, 130)")
    top = place()
    link = table(page, "pairs").get_by_role("link", name="TP53").first
    link.click()
    view(page, "TP53").locator("[data-table=pairs]").get_by_role("link", name="KRAS").click()
    view(page, "KRAS")
    page.go_back()
    view(page, "TP53")
    assert page.evaluate("scrollY") > 0
    page.go_back()
    assert is_back()
    page.reload()
    assert is_back()
    link.click()
    view(page, "TP53")
    page.reload()
    view(page, "TP53").get_by_text("Back to the report").click()
    assert is_back()
