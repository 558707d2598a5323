"""Writing the report, its size, and how soon Chromium makes it usable."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.harness import DATA, ONCOSCALE, Row, command, once, warm
from oncoscale.report.page import render_report
from oncoscale.results import load

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


def use(page, file):
    """Open the report, wait for the oncoplot, and go to the driver table."""
    page.goto(file.as_uri())
    page.wait_for_selector("#findings figure[aria-busy=false]")
    page.get_by_role("link", name="Driver genes").click()
    page.wait_for_selector("main [data-table=drivers][aria-busy=false]")


def follow(page):
    page.locator("#findings .lead a").first.click()
    page.wait_for_selector("#view[aria-busy=false]:not([hidden])")


def cohort_rows(browser, name, files, target, folder):
    command(*ONCOSCALE, "run", *files, "-o", folder)
    results, file = load(folder), folder / "report.html"
    yield Row(f"Report of {name}: render_report", warm(lambda: render_report(results), repeats=1))
    yield Row(f"Report of {name}: oncoscale report", *command(*ONCOSCALE, "report", folder))
    page = browser.new_page()
    size = f"{file.stat().st_size / 1e6:.1f} MB"
    yield Row(f"Report of {name} ({size}): usable in Chromium", once(lambda: use(page, file)), target=target)
    yield Row(f"Report of {name}: first gene view", once(lambda: follow(page)))
    page.close()
    figure = ["plot", folder, "oncoplot", "--format", "pdf"]
    yield Row(f"Oncoplot of {name} as PDF: oncoscale plot", *command(*ONCOSCALE, *figure))


def rows():
    tcga = DATA / "cohorts" / "tcga"
    cohorts = {
        "BRCA": ([tcga / "BRCA.maf.gz"], "under 5 MB and 2 s"),
        "24 cohorts": (sorted(tcga.glob("*.maf.gz")), "under 25 MB and 5 s"),
    }
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for name, (files, target) in cohorts.items():
            yield from cohort_rows(browser, name, files, target, Path(scratch) / name)
