"""Every number that the page shows, held to the result folder's tables.

A number agrees with a value if it is that value rounded once, or a bound on it. Whatever is counted is counted here
anew, by nothing of the report's.
"""

import re
from collections import Counter, defaultdict
from decimal import Decimal
from pathlib import Path

import polars as pl
import polars.selectors as cs
import pytest
from reader import filled, go, oncoplot, settled, table

import oncoscale
from oncoscale.plots.words import group_name, in_words, short_name

PANEL = Path(__file__).parents[3] / "shared" / "data" / "formats" / "cbioportal" / "lung_msk_2017"
FOUND = pl.col("q") < 0.1
LIKELY = pl.col("probability") >= 0.5
#: A number that is no part of a name such as ``NKX2-1``, ``G12D`` or ``3D``.
NUMBER = re.compile(r"(?<![\w.,*/])(?<!\w-)([<>]?)(−?\d+(?:,\d{3})*(?:\.\d+)?(?:e-\d+)?)(%?)(?![\w*]|[.,]\d)")
#: Words whose numbers are settings, not results.
SETTINGS = re.compile(
    r"q < 0\.0?1\b|95% interval|middle 80%|probability (of )?0\.5|under 20|within \d+ Å|[Tt]he (first|strongest) \d+|"
    r"the \d+ in most|up to 5|[Mm]odule \d+"
)


def numbers(text):
    return NUMBER.findall(SETTINGS.sub("", str(text)))


def agrees(number, value):
    bound, digits, percent = number
    shown = Decimal(digits.replace(",", "").replace("−", "-"))
    exact = Decimal(repr(float(value))) * (100 if percent else 1)
    half = Decimal(5).scaleb(shown.as_tuple().exponent - 1) * Decimal("1.000001")
    if bound:
        return (shown / 2 if shown < 1e-40 else 0) <= exact <= shown + half if bound == "<" else exact > shown
    if not percent and shown == shown.to_integral() and abs(shown) < 10 and shown.as_tuple().exponent == 0:
        half /= 10  # "2" may stand for 2.0, and for nothing coarser
    return abs(shown - exact) <= half


def unexplained(text, values):
    return ["".join(number) for number in numbers(text) if not any(agrees(number, value) for value in values)]


def cells(rows):
    """The numbers in a table's cells, also those in lists such as ``12-13;61``."""
    texts = rows.select(
        cs.by_name("hotspots", "residues", "feature", "a", "b", require_all=False) & cs.string()
    )
    listed = (
        int(part) for column in texts for cell in column.drop_nulls() for part in re.findall(r"\b\d+", cell)
    )
    return {value for column in rows.select(cs.numeric()) for value in column.drop_nulls()} | set(listed)


@pytest.mark.parametrize(
    ("text", "value", "verdict"),
    [
        ("1.4e-14", 1.4467e-14, True),
        ("1.5e-14", 1.4467e-14, False),
        ("54%", 0.5449, True),
        ("55%", 0.5449, False),
        ("(1,203 tumours)", 1203, True),
        ("46 tumours", 45, False),
        ("<1%", 0.004, True),
        ("<1%", 0.02, False),
        ("−0.825", 0.825, False),
    ],
)
def test_the_check_tells_a_right_number_from_a_near_one(text, value, verdict):
    assert (unexplained(text, [value]) == []) == verdict


@pytest.fixture(scope="module", params=["demo", "panel"])
def folder(request, tmp_path_factory):
    if request.param == "demo":
        return request.getfixturevalue("demo")
    if not PANEL.exists():
        pytest.skip("needs ../shared")
    return oncoscale.run(oncoscale.read(PANEL)).save(tmp_path_factory.mktemp("panel"))


@pytest.fixture(scope="module")
def run(folder):
    return oncoscale.load(folder)


@pytest.fixture(scope="module")
def page(browser, folder):
    page = browser.new_page()
    page.set_default_timeout(120_000)
    page.goto((folder / "report.html").as_uri())
    return filled(page, folds=True)


def listed_rows(run, name, test):
    rows = run.tables[name]
    if name == "expression_genes":
        rows = rows.filter(gene_set="all")
    return rows.sort((pl.col(test) >= 0.1).fill_null(True), maintain_order=True) if test in rows else rows


def check_cells(block, rows, shown):
    headings, *lines = (
        settled(block)
        .locator("tr")
        .evaluate_all("all => all.map((row) => [...row.cells].map((cell) => cell.textContent))")
    )
    assert lines
    for line, row in zip(lines, rows.iter_rows(named=True), strict=False):
        for heading, text in zip(headings, line, strict=True):
            values = [row[field] for field in re.findall(r"{(\w+)}", shown[heading])]
            if all(type(value) in (int, float) and abs(value) < float("inf") for value in values):
                pairs = zip(NUMBER.findall(text), values, strict=True)
                assert all(agrees(*pair) for pair in pairs), (heading, text, values)


def test_each_cell_and_count_of_a_table(page, run):
    names = page.locator("main [data-table]").evaluate_all("all => all.map((block) => block.dataset.table)")
    assert len(names) > 15
    for name in names:
        listing = page.evaluate("name => import('data').then((data) => data.item(`table:${name}`))", name)
        rows, block, test = listed_rows(run, name, listing["test"]), table(page, name), listing["test"]
        passing = rows.filter(pl.col(test) < 0.1).height if test in rows else 0
        count = f"{passing:,} significant row" if passing else f"{len(rows):,} row"
        assert re.search(rf"(^| of ){count}", block.locator(".status").text_content()), name
        check_cells(block, rows, {label: cell for cell, label in listing["shown"]})


def test_the_rounded_rows_deep_in_a_long_table(page, run):
    block = table(page, "drivers")
    block.get_by_role("button", name=re.compile(r"^All \(")).click()
    settled(block).get_by_text("All columns").click()
    for _ in range(2):
        settled(block).get_by_text("Show more").click()
    check_cells(block, run.drivers, {name: f"{{{name}}}" for name in run.drivers.columns})
    for label in ("Show fewer", "Fewer columns", "Significant ("):
        settled(block).get_by_text(label).click()


def counts(run, name):
    """What a sentence may count in a table: its rows, its findings, and those of each kind."""
    rows = run.tables[name]
    found = rows.filter(pl.col("p") < 0.1 if name == "modules" else FOUND) if "p" in rows else rows
    kinds = [column for column in ("relation", "group", "gene_set", "new") if column in found]
    things = [column for column in ("gene", "genes", "feature") if column in found]
    return {
        len(rows),
        len(found),
        rows["p"].count() if "p" in rows else len(rows),
        rows["linked"].null_count() if "linked" in rows else len(rows),
        *(count for column in kinds for count in found[column].value_counts()["count"]),
        *(part[column].n_unique() for column in things for part in (found, rows)),
    }, found


def further(run, name):
    """What each topic says besides, from its own table or others."""
    tables = defaultdict(pl.DataFrame, run.tables)
    rows = tables[name]
    match name:
        case "drivers":
            strong, found = rows.filter(pl.col("q") < 0.01).height, rows.filter(FOUND)
            return {strong, len(found) - strong, found.filter(pl.col("q_alone") >= 0.1).height}
        case "drivers_by_group":
            return {rows.filter(FOUND).join(run.drivers.filter(FOUND), on="gene", how="anti").height}
        case "structure_clusters":
            return {run.structure_genes["gene"].n_unique(), rows.filter(FOUND, seen_in_sequence=False).height}
        case "joined_hotspots":
            return {rows.filter(pl.col("joined") > 1)["gene"].n_unique()}
        case "tumour_drivers":
            return cells(run.drivers_per_tumour.head(1))
        case "set_drivers":
            return {rows.filter(pl.col("samples") > 0).height}
        case "tumour_processes":
            whole = run.processes.filter(group="all")
            return {
                len(whole),
                *cells(whole),
                *rows["status"].value_counts()["count"],
                *cells(run.signature_links.filter(FOUND)),
            }
        case "modules":
            shares = rows["coverage"] / rows["samples"]
            return {
                *shares,
                rows["split_by"].count(),
                run.module_pairs.filter(FOUND, relation="co-occurring").height,
            }
        case "pairs":
            others = rows.filter(~FOUND)
            return {
                others.filter(pl.col("ungrouped_q") < 0.1).height,
                *others["explained_by"].value_counts()["count"],
            }
        case "itemsets":
            pairs = {*map(frozenset, run.pairs.filter(FOUND, relation="co-occurring")["a", "b"].rows())}
            repeats = [frozenset(genes.split(";")) in pairs for genes in rows.filter(FOUND)["genes"]]
            return {repeats.count(True), repeats.count(False)}
        case "differences":
            unsure = rows.filter("with_burden").join(rows.filter(FOUND), on="genes", how="anti")
            return {unsure["genes"].n_unique(), run.record["facts"]["differences"]["screened"]}
        case "expression":
            genes = run.expression_genes.filter(FOUND, gene_set="all")
            sides = genes.group_by("group", "feature", "direction").len()["len"]
            return {len(genes), *sides, genes.filter("own")["target"].n_unique()}
        case "survival":
            return {
                size
                for sizes in run.record["facts"]["survival"]["endpoints"].values()
                for size in sizes.values()
            }
        case "atlas_types":
            median = run.tumour_burden["per_megabase"].median()
            return {median, (rows["median"] < median).sum()}
    return set()


def names_in(row):
    """Each way in which the page may name something of a row."""
    texts = [part for value in row.values() if isinstance(value, str) for part in {value, *value.split(";")}]
    return {word(text).casefold() for text in texts for word in (str, short_name, in_words, group_name)}


def test_each_sentence(page, run):
    said = page.locator("main [data-topic]").evaluate_all(
        "all => all.map((own) => [own.dataset.topic, own.textContent])"
    )
    assert len(said) > 10
    wrong = []
    for name, text in said:
        counted, found = counts(run, name)
        words = set(re.findall(r"[\w-]+", text.casefold()))
        named = [
            any(own.partition(" ")[0] in words for own in names_in(row))
            for row in found.iter_rows(named=True)
        ]
        values = counted | further(run, name) | cells(found.filter(pl.Series(named, dtype=pl.Boolean)))
        wrong += [(name, number) for number in unexplained(text, values)]
    assert wrong == []


def test_a_headline_gives_the_count_that_its_table_opens_with(page, run):
    for name in (
        "drivers",
        "hotspots",
        "structure_clusters",
        "modules",
        "differences",
        "drugs",
        "expression",
    ):
        if name in run.tables and len(found := counts(run, name)[1]):
            headline = page.locator(f"main [data-topic={name}] .lead").first.text_content()
            assert numbers(headline)[0][1] == f"{len(found):,}", headline


def test_the_methods_and_the_counts_at_the_top(page, run):
    record, samples = run.record, run.samples
    top = {len(samples), run.spectrum.filter(kind="effect")["mutations"].sum(), len(run.set_aside)}
    assert unexplained(page.locator(".counts").text_content(), top | {(~samples["counted"]).sum()}) == []
    methods = " ".join(page.locator("#paragraph").text_content().split())
    assert f"{record['mutations']:,} somatic mutations in {len(samples)} tumours" in methods
    assert f"We tested {run.pairs['linked'].null_count():,} pairs" in methods
    works = " ".join(page.locator("li").all_text_contents())
    assert [
        name for name in re.findall(r"[A-Z]\w+(?: et al\.)? 20\d\d", methods) if f"{name}. " not in works
    ] == []
    if len(run.panel_genes):
        assert run.pairs["linked"].count()
        assert "2 gene panels of 341 to 410 genes in 860 tumours" in methods
        assert f"Copy number was measured in {samples['has_copy_number'].sum()} tumours" in methods


def carriers(run, name):
    """The tumours that have a row of the oncoplot mutated, that have it altered, and that were assayed for it."""
    events = pl.concat(rows.select("event", "sample") for rows in (run.copy_number, run.fusions))
    if len(own := events.filter(event=name)):
        return (
            set(),
            set(own["sample"]),
            run.samples["has_fusions" if "(F)" in name else "has_copy_number"].sum(),
        )
    mutated = set(run.gene_mutations.filter(gene=name)["sample"])
    covering = events.join(run.event_genes.filter(gene=name), on="event")
    return mutated, mutated | set(covering["sample"]), run.drivers.filter(gene=name)["assayed"].item()


def test_the_oncoplot(page, run):
    plot, hit = oncoplot(page), set()
    raw = {short_name(name): name for name in run.event_genes["event"]}
    plot.locator(".grid").focus()
    page.keyboard.press("ArrowDown")
    for row in plot.locator("g.row").all():
        label = row.locator("a").text_content()
        mutated, altered, assayed = carriers(run, raw.get(label, label))
        shares = row.locator(".share").all_text_contents()
        assert unexplained(shares[-1], [len(altered) / assayed]) == []
        assert len(shares) == 1 or unexplained(shares[0], [len(mutated) / assayed]) == []
        tumour, has, total = plot.locator(".tip > *").all_text_contents()
        assert total.startswith(f"Altered in {len(altered)} of {assayed} tumours")
        assert has.endswith(("not altered", "not assayed")) == (tumour not in altered)
        hit |= altered
        page.keyboard.press("ArrowDown")
    assert f" {len(hit)} of {len(run.samples)} " in plot.locator("figcaption").text_content()


#: Each chart's name, caption, tooltips and texts, from the marks that Vega has drawn.
CHARTS = """(figures) => figures.map((figure) => {
    const [tips, texts] = [new Set(), new Set()];
    const walk = (mark) => mark.items.forEach((item) => {
        if (mark.role === "mark" && item.tooltip) tips.add(JSON.stringify(item.tooltip));
        if (mark.role === "mark" && mark.marktype === "text") texts.add([item.text].flat().join(" "));
        item.items?.forEach(walk);
    });
    walk(figure.querySelector(".chart").view.scenegraph().root);
    const name = figure.dataset.figure?.replace(/^figure:|:\\d+$/g, "") ?? "lollipop";
    return [name, figure.querySelector("figcaption").textContent, [...tips].map(JSON.parse), [...texts]];
})"""


def sources(run, figure, caption):
    """The tables that a chart draws, and those that it counts from them."""
    tables, gene = run.tables, next(iter(set(run.proteins["gene"]) & set(re.split("[ :]", caption))), None)
    calls = run.gene_mutations.filter(gene=gene) if gene else run.gene_mutations.clear()
    tumours = {"tumours": pl.n_unique("sample"), "mutations": pl.len()}
    match figure:
        case "lollipop":
            clusters = [
                tables[name].filter(gene=gene)
                for name in ("hotspots", "structure_clusters", "proteins")
                if name in tables
            ]
            totals = calls.select(**tumours, unplaced=pl.col("residue").null_count())
            sites = calls.group_by("residue").agg(**tumours, changes=pl.col("protein_change").unique_counts())
            return [sites, totals, *clusters]
        case "mirrored_lollipop":
            grouped = calls.join(run.samples, on="sample")
            sides = [pl.col("stratum") == own for own in grouped["stratum"].unique()]
            parts = [grouped.filter(side) for own in sides for side in (own, ~own)]
            sizes = [run.samples.filter(side).select(pl.len()) for own in sides for side in (own, ~own)]
            sites = [
                part.group_by("residue").agg(**tumours, changes=pl.col("protein_change").unique_counts())
                for part in parts
            ]
            return [*sites, *sizes, *(part.select(**tumours) for part in parts)]
        case "driver_mutations":
            likely = (
                run.driver_mutations.filter(LIKELY)
                .group_by("gene")
                .agg(likely=pl.len(), tumours=pl.n_unique("sample"))
            )
            both = likely.join(run.gene_mutations.group_by("gene").len(), on="gene")
            return [both.with_columns(other=pl.col("len") - pl.col("likely"))]
        case "drivers_per_tumour":
            tally = run.tumour_drivers.group_by("likely_drivers").len().sort("likely_drivers")
            return [tally.with_columns(or_more=pl.col("len").cum_sum(reverse=True))]
        case "exposures":
            shares = run.exposures.group_by("sample", "process").agg(pl.sum("share"))
            return [shares, run.tumour_processes.drop_nulls("main_process")]
        case "module_oncoprint" | "module_matrix":
            covered = run.module_samples.select(
                pl.n_unique("sample"), share=pl.n_unique("sample") / len(run.samples)
            )
            return [
                run.modules.with_columns(share=pl.col("coverage") / pl.col("samples")),
                run.module_members,
                covered,
            ]
        case "burden_among_types":
            return [run.atlas_types, run.tumour_burden.select(pl.median("per_megabase"))]
        case "volcano":
            own = run.expression_genes.filter(FOUND, gene_set="all")
            return [own, run.expression_background, own.group_by("group", "feature").len()]
        case "rule_network":
            return [run.rules, run.rules.filter("drawn").group_by("group").len()]
        case "top_gene_sets":
            largest = run.top_gene_sets.group_by("group", "gene", pl.col("size").clip(None, 9)).sum()
            return [run.top_gene_sets, largest]
        case "group_oncoplots":
            return [run.differences, run.group_genes]
    return [tables[name] for name in DRAWN[figure].split() if name in tables]


DRAWN = {
    "drivers": "drivers",
    "selection": "genes",
    "contact_map": "structure_clusters structure_traces",
    "touching_hotspots": "joined_hotspots",
    "processes": "processes",
    "profiles": "signature_profiles signatures",
    "signature_links": "signature_links",
    "module_graph": "module_edges",
    "pairs": "pairs",
    "set_sizes": "set_sizes",
    "group_genes": "group_genes",
    "drug_response": "drug_levels",
    "expression_by_cluster": "expression_levels",
    "gene_set_heat_map": "expression",
    "enrichment": "enrichment",
    "cluster_shares": "cluster_shares",
    "hazard_ratios": "survival",
    "survival_curves": "survival survival_curves",
    "cluster_survival": "survival_contrasts survival_curves",
    "odds_ratios": "differences",
    "burden_by_group": "group_burden",
    "burden": "samples",
    "spectrum": "spectrum",
    "qq": "drivers genes hotspot_genes structure_genes",
}


def row_values(row):
    flat = [part for value in row.values() for part in (value if isinstance(value, list) else [value])]
    texts = [row.get(column) for column in ("feature", "a", "b") if isinstance(row.get(column), str)]
    inside = [int(part) for text in texts for part in re.findall(r"\b\d+", text)]
    return [value for value in flat if type(value) in (int, float)] + inside


def check_charts(place, run):
    """All of a tooltip's numbers must be in one row, which has the names that the tooltip gives."""
    wrong, checked = [], Counter()
    for figure, caption, tips, texts in place.locator("figure:has(.chart)").evaluate_all(CHARTS):
        drawn = sources(run, figure, caption)
        rows = [row for own in drawn for row in own.iter_rows(named=True)]
        index = defaultdict(set)
        for number, row in enumerate(rows):
            for name in names_in(row):
                index[name].add(number)
        for tip in tips:
            told = [str(value) for value in (tip.values() if isinstance(tip, dict) else [tip])]
            if not numbers(text := " ; ".join(told)):
                continue
            named = [
                index[value.casefold()] for value in told if value.casefold() in index and not numbers(value)
            ]
            fitting = set.intersection(*named) if named else range(len(rows))
            checked[figure] += 1
            if all(unexplained(text, row_values(rows[number])) for number in fitting):
                wrong.append((figure, tip))
        sizes = {len(part) for own in drawn for part in (own, own.filter(FOUND) if "q" in own else own)}
        sizes |= {own[column].n_unique() for own in drawn for column in ("gene", "feature") if column in own}
        values = sizes.union(*map(cells, drawn))
        wrong += [(figure, text, bad) for text in (caption, *texts) if (bad := unexplained(text, values))]
    assert wrong == []
    return checked


def test_each_tooltip_label_and_caption_of_a_chart(page, run):
    assert len(check_charts(page.locator("main"), run)) >= 10


def test_the_views_of_genes_and_tumours(page, run):
    likely = run.driver_mutations.filter(LIKELY)
    for gene in (
        *run.drivers["gene"].head(2),
        run.proteins.join(run.drivers.filter(~FOUND), on="gene")["gene"][0],
    ):
        view, row = go(page, "gene", gene), run.drivers.filter(gene=gene).row(0, named=True)
        first, *_, verdict = re.split(
            r"(?<=\.) (?=It is [nc])|(?<=%\)\.) (?=It is in)", view.locator(".lead").text_content()
        )
        pairs = zip(numbers(first), (row["samples"], row["assayed"], row["frequency"]), strict=True)
        assert all(agrees(*pair) for pair in pairs)
        assert unexplained(verdict, [row["q"]]) == []
        own = [
            rows.filter(gene=gene)
            for name, rows in run.tables.items()
            if {"gene", "q"} <= set(rows.columns) or name == "hotspot_processes"
        ]
        values = {run.gene_mutations.filter(gene=gene).height, likely.filter(gene=gene).height}
        values = values.union(*map(cells, own), (len(rows.filter(FOUND)) for rows in own if "q" in rows))
        assert unexplained(view.locator(".more").text_content(), values) == []
        check_charts(view, run)
    name, burden = run.samples["sample", "burden"].row(7)
    said = numbers(go(page, "tumour", name).locator(".lead").text_content())
    expected = [
        likely.filter(sample=name).height,
        burden,
        (run.samples["burden"] < burden).sum(),
        len(run.samples),
    ]
    assert [int(number[1].replace(",", "")) for number in said] == expected[not expected[0] :]
    page.keyboard.press("Escape")
