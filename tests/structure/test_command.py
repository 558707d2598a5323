"""`oncoscale structure`, and the scripts that it writes."""

import sys

import polars as pl
import pytest
from shared_data import shared
from structure_inputs import changes, find, invented, model
from typer.testing import CliRunner

from oncoscale.cli.app import build


def run(folder, *options):
    inputs = [
        shared("structures/mutations/KRAS.tsv"),
        "--structures",
        shared("structures/experimental/3GFT.pdb.gz"),
    ]
    result = CliRunner().invoke(
        build(), ["structure", *map(str, inputs), "-o", str(folder), *options], catch_exceptions=False
    )
    assert result.exit_code == 0
    return pl.read_csv(folder / "structure_clusters.tsv", separator="\t")


def test_one_gene_and_one_file(tmp_path):
    top = run(tmp_path).row(0, named=True)
    assert (top["gene"], top["structure"], top["method"]) == ("KRAS", "3GFT", "scan")
    assert {"12", "13", "61"} <= set(top["residues"].split(";"))
    # Site rates have a log-normal tail, so p falls only slowly with a count on three residues, and under 1e-8 it only
    # ranks. The excess itself is held as well.
    assert top["q"] < 1e-15 and top["samples"] == 136 > 20 * top["expected"]
    assert "12+13+" in (tmp_path / "structures" / "KRAS_3GFT.pml").read_text()
    assert "/A:12,13," in (tmp_path / "structures" / "KRAS_3GFT.cxc").read_text()


def test_as_published_is_graphpac_with_every_insertion(tmp_path):
    counts = run(tmp_path, "--as-published").group_by("method", "insertion").len().sort("insertion").rows()
    assert counts == [("graphpac", "cheapest", 16), ("graphpac", "farthest", 14), ("graphpac", "nearest", 20)]


def test_methods_share_one_table(tmp_path):
    clusters = run(
        tmp_path, "--method", "ipac", "--method", "graphpac,nmc", "--insertion", "nearest,farthest"
    )
    counts = {row[:2]: row[2] for row in clusters.group_by("method", "insertion").len().rows()}
    assert counts == {
        ("ipac", None): 19,
        ("nmc", None): 11,
        ("graphpac", "nearest"): 20,
        ("graphpac", "farthest"): 14,
    }


def test_names_stay_text_in_scripts_and_file_names(tmp_path):
    protein = invented("text")
    path = model(tmp_path / "it's; print(1) é.pdb", protein)
    files = find({"../G1": changes(protein, [7] * 9)}, path).files
    assert all(name.count("/") == 1 and ".." not in name for name in files)
    (copy, text), *scripts = files.items()
    assert text == path.read_text()
    for _, script in scripts:
        assert copy.removeprefix("structures/") in script
        assert ";" not in script
        assert str(tmp_path) not in script


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_file_name_that_is_not_utf_8(tmp_path):
    protein = invented("text")
    result = find({"G1": changes(protein, [7] * 9)}, model(tmp_path / "mod\udce8le.pdb", protein))
    assert result.structure_clusters["structure"].to_list() == [r"mod\udce8le"]
