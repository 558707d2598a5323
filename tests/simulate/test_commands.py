"""`oncoscale demo` and `simulate`, and `associate` on their files."""

import json

import polars as pl
import pytest
from typer.testing import CliRunner

from oncoscale.cli.app import build
from oncoscale.drivers import find_drivers
from oncoscale.errors import OncoscaleError
from oncoscale.results import load
from oncoscale.simulate import SCENARIOS, compare, simulate_cohort


def oncoscale(*words):
    return CliRunner().invoke(build(), list(map(str, words)), catch_exceptions=False).output


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "out"
    return folder, oncoscale("demo", "-o", folder)


def test_the_demo_finds_what_it_planted_and_skips_nothing_that_it_simulates(demo):
    folder, printed = demo
    assert "Found 30 of 30 planted signals" in printed
    assert json.loads((folder / "run.json").read_text())["skipped"].keys() <= {"domains"}
    assert (folder / "report.html").is_file()
    tables = load(folder).tables
    assert all(
        len(tables[name]) for name in ("expression_levels", "drug_levels", "contrasts", "cluster_shares")
    )
    assert "module" in set(tables["expression"]["kind"])


def test_the_comparison_reports_misses_and_unplanted_calls(demo):
    tables, other = load(demo[0]).tables, simulate_cohort(seed=1).truth
    table = compare(other, tables)
    assert table.drop_nulls("planted")["found"].null_count() == len(other)
    assert table["planted"].null_count() == (tables["drivers"]["q"] < 0.1).sum()


def test_associate_takes_the_clusters_of_a_result_folder(demo, tmp_path):
    inputs, (cluster,) = demo[0] / "inputs", simulate_cohort().truth.filter(kind="drug")["feature"]
    words = ("associate", inputs / "mutations.maf", "--drugs", inputs / "drugs.tsv", "-o", tmp_path / "out")
    oncoscale(*words, "--hotspots", demo[0], "--cross-validate")
    results = load(tmp_path / "out")
    assert results.drugs.select("feature", "drug").row(0) == (cluster, "DRUG_1")
    assert results.transferred_clusters.filter(feature=cluster)["q"][0] < 1e-6
    assert results.association_validation["replicated"][0]
    assert "expression" in results.record["skipped"]

    gene = cluster.partition(":")[0]
    oncoscale(*words, "--gene", gene, "--as-published")
    results = load(tmp_path / "out")
    assert set(results.drugs["gene"]) == {gene} and results.drugs["kind"][0] == "hotspot"
    assert results.record["facts"]["associations"]["as_published"]


def test_simulate_writes_a_cohort_or_the_planted_pathways(tmp_path):
    assert "7 samples" in oncoscale("simulate", "--tumours", 7, "--neutral", "-o", tmp_path / "a")
    assert pl.read_csv(tmp_path / "a" / "truth.tsv", separator="\t").is_empty()
    oncoscale("simulate", "--planted-pathways", "--samples", 50, "-o", tmp_path / "b")
    assert len((tmp_path / "b" / "matrix.m2").read_text().splitlines()) == 50
    assert all(name in oncoscale("simulate", "--help") for name in SCENARIOS)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_interrupted_demo_writes_nothing(demo, tmp_path, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("oncoscale.cli.demo.run", interrupt)
    before = contents(demo[0])
    for folder in (tmp_path / "new", demo[0]):
        oncoscale("demo", "--seed", 1, "-o", folder)
    assert not any(tmp_path.iterdir())
    assert contents(demo[0]) == before


def test_the_demo_keeps_earlier_results_and_the_users_inputs(tmp_path, monkeypatch):
    monkeypatch.setattr("oncoscale.cli.demo.run", lambda cohort, **_: find_drivers(cohort))
    monkeypatch.chdir(tmp_path)
    oncoscale("simulate", "--tumours", 7, "-o", "out")
    before = contents(tmp_path / "out")
    monkeypatch.setattr("oncoscale.report.page.render_report", lambda _: "")
    oncoscale("demo", "-q", "-o", "out")
    assert contents(tmp_path / "out" / "earlier-1") == before

    (tmp_path / "out" / "inputs" / "drugs.tsv").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(OncoscaleError, match=r"drugs\.tsv was not written by oncoscale, or was edited"):
        oncoscale("demo", "-o", "out")
    assert contents(tmp_path) == before
