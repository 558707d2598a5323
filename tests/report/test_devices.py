"""The report on paper, on a phone, by keyboard alone, and in Firefox."""

import json
import re
import shutil
import subprocess
from dataclasses import replace

import polars as pl
import pytest
from reader import column, filled, go, oncoplot, settled, table, view
from websockets.sync.client import connect

from oncoscale.report.page import render_report
from oncoscale.results import load

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
#: The smallest text in what is given, in pixels as it is drawn.
SMALLEST = """(root) => {
    const hasText = (own) => [...own.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
    const scale = ({ a, b } = { a: 1, b: 0 }) => Math.hypot(a, b);
    const size = (own) => parseFloat(getComputedStyle(own).fontSize) * scale(own.getScreenCTM?.());
    const texts = [...root.querySelectorAll("*")].filter((own) => own.checkVisibility() && hasText(own));
    return Math.min(...texts.map(size));
}"""


def installed(program):
    return shutil.which(program) or pytest.skip(f"{program} is not on the PATH")


def test_printing_at_once_gives_a_whole_supplement(visit, demo, tmp_path):
    reader, file = installed("pdftotext"), tmp_path / "report.pdf"
    page = visit(demo / "report.html")
    page.pdf(path=file, format="A4", prefer_css_page_size=True)
    text = subprocess.run([reader, "-layout", file, "-"], capture_output=True, text=True, check=True).stdout
    shown = "main :is(figure, .table):not(details *)"
    blocks = {
        kind: page.locator(shown).and_(page.locator(css)).count()
        for kind, css in (("Figure", "figure"), ("Table", ".table"))
    }
    for kind, count in blocks.items():
        assert count > 10
        assert sorted(map(int, re.findall(rf"{kind} S(\d+)\.", text))) == list(range(1, count + 1))
    assert "Tumours mutated, with 95% interval" in text  # the axis of a chart
    assert all(len(sheet.split()) > 15 for sheet in text.split("\f")[:-1])
    found = load(demo).drivers_by_group.filter(pl.col("q") < 0.1)
    printed = text.partition("Driver genes within each group")[2].partition("significant rows")[0]
    assert re.findall(r"GENE\d+", printed) == found["gene"].to_list()
    assert not re.search("Show more|Download|All columns", text)
    assert len(column(table(page, "drivers_by_group"))) == 10


def test_on_paper_nothing_is_cut_or_tiny(visit, demo):
    page = visit(demo / "report.html", viewport={"width": 672, "height": 900})  # A4, less the margins
    table(page, "drivers").get_by_text("All columns").click()
    settled(table(page, "drivers"))
    filled(page).emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.evaluate("document.documentElement.scrollWidth") == 672
    cut = "all => all.filter((own) => own.scrollWidth > own.clientWidth + 1).length"
    assert page.locator("main :is(td, .scroll, .frame)").evaluate_all(cut) == 0
    assert page.locator("main").evaluate(SMALLEST) * 0.75 >= 5.5  # points
    assert page.locator("nav:visible, input:visible, .tools button:visible").count() == 0


def test_on_a_phone_text_keeps_its_size_and_names_and_q_stay_in_sight(visit, demo):
    page = filled(visit(demo / "report.html", **PHONE))
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("main").evaluate(SMALLEST) >= 9
    hidden = "all => all.filter((own) => own.getBoundingClientRect().right > 360).length"
    assert page.locator("main :is(td, .oncoplot text, [data-lollipop] svg)").evaluate_all(hidden) == 0
    chart = page.locator("#drivers .frame")
    page.wait_for_selector("#drivers .pinned")
    chart.evaluate("frame => { frame.scrollLeft = 300 }")
    assert 0 < chart.locator(".pinned .role-axis-label text", has_text="GENE").first.bounding_box()["x"] < 60
    drivers = table(page, "drivers")
    drivers.get_by_text("All columns").tap()
    settled(drivers).locator(".scroll").evaluate("rows => { rows.scrollLeft = 300 }")
    assert 0 < drivers.locator("td").first.bounding_box()["x"] < 30
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    assert page.get_by_role("button", name="Sections").bounding_box()["y"] < 50
    page.get_by_role("button", name="Sections").tap()
    page.locator("#menu").get_by_text("Hotspots").tap()
    page.wait_for_function(
        "Math.abs(document.getElementById('hotspots').getBoundingClientRect().top - 60) < 10"
    )
    assert not page.locator("#menu").is_visible()
    shown = go(page, "gene", load(demo).structure_clusters["gene"][0])
    assert shown.locator(".viewer canvas").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_keyboard_alone_reaches_everything(visit, results, tmp_path):
    def tab_to(text):
        for _ in range(300):
            page.keyboard.press("Tab")
            if page.evaluate(
                "document.activeElement.ariaLabel ?? document.activeElement.textContent"
            ).startswith(text):
                return
        raise AssertionError(f"Tab does not reach {text}")

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    file, members = tmp_path / "report.html", ";".join(f"P{n}" for n in range(12))
    tables = {**results.tables, "drivers": results.drivers.with_columns(evidence=pl.lit(members))}
    file.write_text(render_report(replace(results, tables=tables)), encoding="utf-8")
    page = visit(file)
    oncoplot(page)
    tab_to("Oncoplot")
    press("ArrowRight", "ArrowRight")
    tumour = page.locator(".tip b").text_content()
    press("Enter")
    view(page, tumour)
    press("Escape")
    page.wait_for_function("document.activeElement.matches('.grid')")
    tab_to("Tumours mutated")
    press("Enter")
    settled(table(page, "drivers"))
    press("Enter")
    assert column(table(page, "drivers"))[:2] == ["TP53", "KRAS"]
    tab_to("6 more")
    cell = table(page, "drivers").locator("td:has(button)").first
    assert "P11" not in cell.inner_text()
    press("Enter")
    assert "P11" in cell.inner_text()
    press("/")
    page.keyboard.type("p2")
    page.get_by_role("option", name="P20").wait_for()
    press("ArrowDown", "Enter")
    view(page, "P20")


@pytest.fixture
def firefox(tmp_path):
    """Sends a WebDriver BiDi command to Debian's Firefox, which Playwright cannot drive, and gives its result."""
    start = [
        installed("firefox-esr"),
        "--headless",
        "--offline",
        "--profile",
        tmp_path,
        "--remote-debugging-port",
        "0",
    ]
    with subprocess.Popen(start, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if "BiDi listening" in line)
            with connect(f"{address}/session", proxy=None, open_timeout=120, max_size=None) as socket:

                def send(method, **params):
                    socket.send(json.dumps({"id": 1, "method": method, "params": params}))
                    answer = json.loads(socket.recv(timeout=120))
                    assert answer["type"] == "success", answer
                    return answer["result"]

                send("session.new", capabilities={})
                yield send
        finally:
            process.terminate()


def test_firefox_loads_the_report_and_draws_a_genes_view(firefox, demo):
    script = """(async () => {
        const faults = [];
        addEventListener("error", (event) => faults.push(event.message));
        const all = (selector) => document.querySelectorAll(selector);
        const until = async (selector) => {
            while (!all(selector).length) await new Promise((resume) => setTimeout(resume, 20));
            return all(selector)[0];
        };
        const rows = (await until(".oncoplot[aria-busy=false]")).querySelectorAll("g.row").length;
        (await until("[data-table=drivers] tbody a")).click();
        const lead = (await until("#view[aria-busy=false] .lead")).textContent;
        return JSON.stringify([rows, lead, all("#view [data-lollipop] .role-mark.mark-symbol path").length, faults]);
    })()"""
    tab = {"context": firefox("browsingContext.create", type="tab")["context"]}
    firefox("browsingContext.navigate", **tab, url=(demo / "report.html").as_uri(), wait="complete")
    answer = firefox("script.evaluate", expression=script, target=tab, awaitPromise=True)
    rows, lead, heads, faults = json.loads(answer["result"]["value"])
    results = load(demo)
    gene, samples = results.drivers["gene", "samples"].row(0)
    assert lead.startswith(f"{gene} is mutated in {samples} of 300 tumours")
    assert heads == results.gene_mutations.filter(gene=gene)["residue"].drop_nulls().n_unique()
    assert (rows, faults) == (12, [])
