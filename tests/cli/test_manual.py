"""The manual's commands and examples run, its links lead somewhere, and its generated page is current."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from shared_data import shared

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/python.md", "docs/figures.md"])
def test_examples_run(page, tmp_path, monkeypatch):
    """Blocks marked `sh install` and `sh test` are run by .ci/run."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)
    assert blocks
    if page == "README.md":
        blocks.insert(0, ("sh", "oncoscale simulate -o oncoscale-demo/inputs"))
    if page == "docs/tutorial.md":
        (tmp_path / "lung").symlink_to(shared("formats/cbioportal/lung_msk_2017"))
    names = {}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        else:
            done = subprocess.run(["bash", "-ec", code], capture_output=True, text=True)
            assert done.returncode == 0, code + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_stubs_are_current():
    for file, text in runpy.run_path(str(ROOT / "docs/stubs.py"))["stubs"]().items():
        assert file.read_text(encoding="utf-8") == text


def test_the_page_of_columns_is_current():
    script = runpy.run_path(str(ROOT / "docs/columns.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"]()
