"""The manual's commands for the paper's tables and figures, and the values that it gives for them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from shared_data import shared

import oncoscale

PAGE = Path(__file__).parents[2] / "docs" / "methods" / "associations.md"
FOUND, CLUSTER, ALL_GENES = pl.col("q") < 0.1, pl.col("kind") == "hotspot", pl.col("gene_set") == "all"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    (block,) = re.findall(r"```bash\n(.*?)```", PAGE.read_text(encoding="utf-8"), flags=re.S)
    script = f'oncoscale() {{ "$PYTHON" -m oncoscale "$@"; }}\n{block}'
    environment = os.environ | {"DATA": str(shared("")), "PYTHON": sys.executable}
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return folder


def test_every_figure_is_drawn(out):
    drawn = {file.stem: file.read_text(encoding="utf-8") for file in (out / "figures").glob("*.svg")}
    assert "Clusters found anew" in drawn["association_replication"]
    assert "clearer than its gene" in drawn["cluster_associations"]
    assert "CDH1 residues 644–733" in drawn["gene_set_heat_map_CDH1"]
    assert "in LGG" in drawn["gene_set_heat_map_FUBP1"]
    assert "Temsirolimus" in drawn["drug_response_PTEN"] and "AZD6482" in drawn["drug_response_PIK3CA"]


def test_the_papers_clusters_have_the_stated_associations(out):
    results = oncoscale.load(out / "printed")
    p = dict(results.expression.filter(ALL_GENES, group="BRCA").select("feature", "p").rows())
    names = ("PIK3CA:539-547", "PIK3CA:1043-1049", "GATA3:390-421", "GATA3:325-334", "GATA3:429-443")
    assert [p[name] for name in names] == pytest.approx([2e-10, 9e-6, 5e-5, 0.02, 0.007], rel=0.3, abs=0)
    assert results.expression.filter(pl.col("p") < pl.col("p_any"), FOUND, feature="FGFR3:248-254").is_empty()
    enriched = set(results.enrichment.filter(pl.col("q") < 0.01).select("feature", "group").rows())
    assert enriched > {
        *(("PIK3CA:539-547", group) for group in ("BRCA", "HNSC", "UCEC")),
        *(("PIK3CA:1043-1049", group) for group in ("BRCA", "UCEC")),
        *(("CTNNB1:25-45", group) for group in ("ACC", "LIHC", "UCEC")),
        *((name, "BRCA") for name in names[2:]),
        ("FGFR3:248-254", "BLCA"), ("PGM5:88-98", "STAD"), ("ZBTB20:681-714", "STAD"), ("PPP2R1A:167-183", "UCEC"),
    }  # fmt: skip
    drugs = oncoscale.load(out / "printed_lines").drugs.filter(FOUND, response="more sensitive")
    for feature, drug, stated in (
        ("PTEN:116-146", "Temsirolimus", (2e-4, 1e-3)),
        ("PIK3CA:1043-1049", "AZD6482 (156)", (1e-4, 0.4)),
    ):
        assert drugs.filter(feature=feature, drug=drug).select("p", "p_any").row(0) == pytest.approx(
            stated, rel=0.3
        )


def shares(out):
    """The values of the manual's table that depend on the clusters that M2C draws, as percentages."""
    tumours, lines = oncoscale.load(out / "drawn"), oncoscale.load(out / "drawn_lines")
    tests, halves = tumours.expression.filter(CLUSTER, FOUND), tumours.association_validation.filter(CLUSTER)
    genes = lines.transferred_clusters.filter(pl.col("gene_mutations") >= 10, pl.col("gene") != "all")
    genes = genes.filter(pl.col("feature").str.ends_with(":clusters") | (pl.len().over("gene") == 1))
    beats = pl.col("p") < pl.col("p_any")
    pairs = lines.drugs.filter(FOUND, pl.col("kind") != "outside").group_by("gene", "drug").agg(beats.any())
    values = {
        "beat their gene": tests.filter(pl.col("q") < 0.01).select(beats).to_series(),
        "beat the mutations outside": tests["p"] < tests["p_outside"],
        "Association robustness": halves["q_held_out"] < 0.1,
        "M2C plus association robustness": halves["conserved"],
        "enriched in the clusters": genes["p"] <= 0.05,
        "pairs in which a cluster": pairs["p"],
    }
    return {name: 100 * each.mean() for name, each in values.items()}


def test_the_drawn_clusters_give_the_stated_shares(out):
    rows = [line.split("|") for line in PAGE.read_text(encoding="utf-8").splitlines() if line.startswith("|")]
    for name, share in shares(out).items():
        (ours,) = (row[3] for row in rows if name in row[1])
        assert share == pytest.approx(int(re.search(r"(\d+)%", ours)[1]), abs=7), name
