"""The published method on real tumours and cell lines."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from shared_data import shared, tcga

from oncoscale.associations import design
from oncoscale.associations.analysis import find_associations
from oncoscale.associations.transfer import cluster_features, transfer_clusters
from oncoscale.background.fit import fit_background
from oncoscale.cohort import NONSILENT
from oncoscale.features import cohort_features
from oncoscale.io import read
from oncoscale.io.matrices import read_clusters, read_drugs, read_expression
from verification.associations import shuffled


def expected(name):
    table = pl.read_csv(shared(f"associations/{name}/expected.tsv"), separator="\t")
    span = pl.format("{}:{}-{}", "gene", "start", "end")
    return table.with_columns(feature=span.str.replace(r":(61|132)-\d+", ":$1"))


def features(cohort, table):
    return cluster_features(cohort, cohort_features(cohort), read_clusters(table))


@pytest.mark.parametrize("code", ["BRCA", "BLCA", "LGG", "LUAD", "HNSC"])
def test_expression_equals_the_reference_values(code):
    rows, cohort = expected("expression").filter(cohort=code), tcga(code)
    matrix = read_expression(shared(f"associations/expression/{code}.zscores.tsv.gz"))
    result = find_associations(
        cohort, features(cohort, rows), expression=matrix, calibrate=False, stratify=False
    )
    for row in rows.iter_rows(named=True):
        ours = result.expression.filter(feature=row["feature"]).row(0, named=True)
        assert (ours["samples"], ours["controls"]) == (row["in_cluster"], row["tumours"] - row["in_cluster"])
        assert (ours["p"], ours["p_any"]) == pytest.approx(
            (row["p_ebm_cluster"], row["p_ebm_any"]), rel=1e-4, abs=0
        )
        top = result.expression_genes.filter(feature=row["feature"]).select("target", "p").row(0)
        assert top == (row["top_gene"], pytest.approx(row["top_gene_p"], rel=1e-4, abs=0))


def test_the_default_keeps_the_papers_orderings():
    cohort, matrix = tcga("BRCA"), read_expression(shared("associations/expression/BRCA.zscores.tsv.gz"))
    result = find_associations(
        cohort, features(cohort, expected("expression").filter(cohort="BRCA")), expression=matrix
    )
    p = dict(result.expression.select("feature", "p").rows())
    assert p["PIK3CA:539-547"] < p["PIK3CA:1043-1049"] < 0.001
    assert p["GATA3:390-421"] < min(p["GATA3:325-334"], p["GATA3:429-443"])


def test_long_passengers_of_smokers_tumours_are_not_called():
    cohort, matrix = tcga("LUAD"), read_expression(shared("associations/expression/LUAD.zscores.tsv.gz"))
    whole, passengers = cohort_features(cohort), ["TTN", "CSMD3", "ZFHX4", "RYR2", "MUC16"]
    chosen = whole.take(whole.rows([*passengers, "KEAP1", "STK11", "TP53", "EGFR"]))
    published, default = (
        dict(
            find_associations(cohort, chosen, expression=matrix, **options)
            .expression.select("feature", "p")
            .rows()
        )
        for options in ({"calibrate": False, "stratify": False}, {})
    )
    assert max(published[gene] for gene in passengers) < 0.001
    assert min(default.pop(gene) for gene in passengers) > 0.01
    assert max(default.values()) < 0.001


def test_the_default_is_calibrated_on_glioma_where_browns_method_is_not():
    shared("associations")
    default, _, brown = shuffled("LGG", 40)[0][:, 0]
    assert (default < 0.05).mean() == pytest.approx(0.05, abs=0.012)
    assert (default < 0.001).mean() < 0.0025 < 0.005 < (brown < 0.001).mean()


@pytest.fixture(scope="module")
def lines():
    folder = shared("associations/gdsc")
    cohort = read(
        folder / "mutations.tsv.gz", clinical=folder / "cell_lines.tsv", columns={"sample": "cosmic_id"}
    )
    return cohort, read_drugs(folder / "ln_ic50.tsv.gz")


def aligned_rank_p(cohort, drugs, row):
    """Hodges and Lehmann's test of a cluster within tissues, over every labeling, with burden ignored."""
    calls = cohort.mutations.filter(pl.col("residue").is_between(row["start"], row["end"]), gene=row["gene"])
    mutant = calls.filter(pl.col("effect").is_in(NONSILENT))["sample"].implode()
    lines = drugs.join(cohort.clinical, on="sample").drop_nulls(drug := str(row["drug_id"]))
    normal = pl.lit(stats.norm.ppf(stats.rankdata(lines[drug]) / (len(lines) + 1)))
    lines = lines.with_columns(normal=normal, has=pl.col("sample").is_in(mutant))
    lines = lines.with_columns(rank=(pl.col("normal") - pl.mean("normal").over("tissue")).round(9).rank())
    chances, seen = np.ones(1), 0
    for block in lines.partition_by("tissue"):
        ranks, has = (
            (block["rank"].to_numpy() / 8).round().astype(int),
            block["has"].to_numpy(),
        )  # coarser, for speed
        ways = np.zeros((has.sum() + 1, has.sum() * ranks.max() + 1))
        ways[0, 0] = 1
        for rank in ranks * has.any():
            ways[1:, rank:] += ways[:-1, : ways.shape[1] - rank].copy()
        chances, seen = np.convolve(chances, ways[-1] / ways[-1].sum()), seen + ranks[has].sum()
    return 2 * min(chances[: seen + 1].sum(), chances[seen:].sum())


def test_drugs_equal_the_reference_values(lines, monkeypatch):
    (cohort, drugs), rows = lines, expected("gdsc")
    tables = [
        find_associations(cohort, features(cohort, rows), drugs=drugs, **options).drugs
        for options in ({"calibrate": False, "stratify": False}, {"calibrate": False}, {})
    ]
    monkeypatch.setattr(design, "without_burden", lambda labels, *_: labels.astype(float))
    tables.append(find_associations(cohort, features(cohort, rows), drugs=drugs).drugs)
    file = shared("associations/gdsc") / "ln_ic50.tsv.gz"
    table = pl.read_csv(file, separator="\t", null_values="NA", infer_schema_length=None)
    table = table.rename({table.columns[0]: "sample"}).cast({"sample": pl.String})
    for row in rows.iter_rows(named=True):
        ours, within, default, any_burden = (
            table.filter(feature=row["feature"], drug=str(row["drug_id"])).row(0, named=True)
            for table in tables
        )
        assert 1 / 2 < any_burden["p"] / aligned_rank_p(cohort, table, row) < 2
        assert 1 / 3 < default["p"] / any_burden["p"] < 3  # these are no effects of burden
        assert default["p"] < 3 * within["p"]  # nor do aligned ranks lose what ranks within tissues see
        assert default["effect"] == pytest.approx(within["effect"], rel=0.1)
        assert ours["samples"] + ours["controls"] == row["lines"]
        assert np.sign(ours["effect"]) == np.sign(within["effect"]) == np.sign(row["median_shift"])
        assert ours["median_shift"] == pytest.approx(row["median_shift"], abs=1e-3)
        found, wanted = (
            [ours["p"], ours["p_any"], within["p"]],
            [row[name] for name in ("p_cluster", "p_any", "p_cluster_within_tissue")],
        )
        # The reference counts one line's silent TP53 p.S20S, and had more decimals and so fewer ties.
        silent = row["gene"] == "TP53"
        assert ours["samples"] == row["in_cluster"] - silent
        assert found == pytest.approx(wanted, rel=0.5 if silent else 0.07, abs=0)


def test_tumour_clusters_are_enriched_in_cell_lines(lines):
    table = transfer_clusters(fit_background(lines[0]), read_clusters(expected("gdsc"))).transferred_clusters
    q = dict(table.select("feature", "q").rows())
    assert (
        max(q[name] for name in ("all", "BRAF:600-601", "KRAS:12-13", "NRAS:61", "PIK3CA:1043-1049")) < 1e-6
    )
    assert q["TP53:1-393"] > 0.99
