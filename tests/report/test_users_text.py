"""Names that are markup, paths or formulas stay text in the page and the figures of a whole run."""

from xml.etree import ElementTree

import pytest
from odd_study import DOMAIN, GENE, GENE_SET, GROUP, MARKUP, SIGNATURE, write_study
from reader import filled
from typer.testing import CliRunner

from oncoscale.cli.app import build


def oncoscale(*words):
    assert CliRunner().invoke(build(), list(map(str, words)), catch_exceptions=False).exit_code == 0


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    oncoscale(
        "run", *write_study(folder), "--gene-sets", folder / "sets.tsv", "--by", "arm", "-o", folder / "out"
    )
    return folder / "out"


def test_the_page_shows_them_and_runs_nothing(out, browser):
    file, page, faults = out / "report.html", browser.new_page(), []
    assert MARKUP[9:20] not in file.read_text(encoding="utf-8")
    page.on("request", lambda request: request.url == file.as_uri() or faults.append(request.url))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.goto(file.as_uri())
    text = filled(page, folds=True).locator("main").text_content()
    assert [name for name in (GENE, GROUP, SIGNATURE, DOMAIN, GENE_SET) if name[:12] not in text] == []
    assert (page.locator("img[src^=x]").count(), faults) == (0, [])
    page.close()


def test_figures_show_them_and_stay_in_their_folder(out, tmp_path):
    place = tmp_path / "deep" / "figures"
    oncoscale("plot", out, "-o", place)
    oncoscale("plot", out, "--gene", GENE, "-o", place)
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert {file.parent for file in files} == {place}
    texts = {}
    for file in files:
        root = ElementTree.parse(file).getroot()
        assert not {node.tag.rpartition("}")[2] for node in root.iter()} & {"script", "img", "image", "a"}
        texts[file.stem] = "".join(root.itertext())
    shown = {"hazard_ratios": GENE, "profiles": SIGNATURE, "odds_ratios": GROUP, "set_oncoplot": GENE_SET}
    assert [figure for figure, name in shown.items() if name[:6] not in texts[figure]] == []
