"""Modules that share a gene, subtypes that they follow, known pathways, pairs of modules, and their figures."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats
from shared_data import shared

import oncoscale
from oncoscale.features import Features, pack
from oncoscale.pathways.events import unfocused_peaks
from oncoscale.pathways.grid import collapse
from oncoscale.report.findings import findings
from verification.pathways import hidden_subtypes, null_matrix, saturated, shared_gene
from verification.steps import search

QUICK = {"sets": 1, "permutations": 0, "bootstraps": 0}
TWO_SETS = [(0.3, 0.15, 0.1), (0.25, 0.2, 0.15)]


def modules(result):
    return sorted(sorted(genes.split(";")) for genes in result.modules["genes"])


def test_modules_share_a_gene_unless_told_not_to():
    features = shared_gene(np.random.default_rng(0))
    result = search(features, **QUICK)
    assert modules(result) == [["G0", "G1", "G2"], ["G0", "G3", "G4"]]
    assert result.module_edges.drop_nulls("module")["module"].value_counts()["count"].to_list() == [3, 3]
    assert result.module_pairs["left_out"].to_list() == ["G0"]
    assert search(features, sets_per_event=1, **QUICK).module_members["feature"].is_unique().all()


def test_a_driver_of_the_atlas_joins_modules_but_not_the_grid():
    result = search(null_matrix(np.random.default_rng(0), planted=TWO_SETS[:1]), priors={"G1": 0.1}, **QUICK)
    assert result.modules["genes"][0] == "G0;G2;G1"
    assert "G1" not in result.pathways["genes"].str.split(";").explode()


def test_hidden_subtypes_are_marked_and_a_pathway_is_not():
    rng = np.random.default_rng(0)
    marks = search(hidden_subtypes(rng), **QUICK).modules["split_by"]
    assert len(marks) and set(marks[0].split(";")) <= {f"G{n}" for n in range(6)}
    plain = search(null_matrix(rng, planted=TWO_SETS), **QUICK).modules
    assert len(plain) == 2 and plain["split_by"].count() == 0


def test_three_cancers_in_one_unlabelled_file_are_marked():
    files = [shared(f"cohorts/tcga/{code}.maf.gz") for code in ("KIRC", "THCA", "UVM")]
    calls = pl.concat(
        (pl.read_csv(file, separator="\t", infer_schema=False, quote_char=None) for file in files),
        how="diagonal",
    )
    results = oncoscale.find_pathways(oncoscale.read(calls), **QUICK)
    first = results.modules.row(0, named=True)
    assert {"BRAF", "GNAQ"} <= set(first["genes"].split(";")) and results.modules[
        "split_by"
    ].null_count() == 0
    said = next(finding.text.striptags() for finding in findings(results) if finding.topic == "Pathways")
    assert "may mark subtypes" in said and "look like subtypes" in said


def test_modules_that_are_hit_together_are_found():
    rng = np.random.default_rng(0)
    features = null_matrix(rng, planted=TWO_SETS)
    assert search(features, **QUICK).module_pairs["p"].item() > 0.01
    dense = features.whole.dense()
    dense[3:6] = rng.integers(np.where(dense[:3].any(axis=0), 3, 8)) == np.arange(3)[:, None]
    pair = search(replace(features.whole, bits=pack(dense)).take(np.arange(20)), **QUICK).module_pairs
    assert pair["relation"].item() == "co-occurring" and pair["q"].item() < 1e-6
    assert pair["both"].item() == dense[:3].any(axis=0).sum()


def test_enrichment_is_the_hypergeometric_tail():
    features = null_matrix(np.random.default_rng(0), planted=TWO_SETS[:1])
    known = {"hit": ["G0", "G1", "G7", "G500", "absent"], "one": ["G2", "G9"], "unsearched": ["G600"]}
    row = search(features, gene_sets=known, **QUICK).module_gene_sets.row(
        by_predicate=pl.lit(True), named=True
    )
    assert (row["gene_set"], row["genes"]) == ("hit", "G0;G1")
    wanted = stats.hypergeom.sf(1, [20, 1020], [3, 4], 3)
    assert [row["p"], row["p_genome"]] == pytest.approx(wanted)
    assert [row["p_adjusted"], row["p_genome_adjusted"]] == pytest.approx(wanted * [2, 3])
    result = search(features, gene_sets={"ids": ["7157", "3845"]}, **QUICK)
    assert result.module_gene_sets.is_empty() and "by their symbols" in " ".join(result.notes)


def test_wide_unlabelled_peaks_and_those_at_excluded_genes_are_dropped():
    wide = [f"W{n}" for n in range(21)]
    genes = {
        "1p36(D)": wide,
        "MYC(A)": wide,
        "6q26(D)": ["PARK2", "QKI"],
        "6q26(A)": ["PARK2"],
        "2q1(A)": wide[1:],
    }
    features = Features.from_bits(pack(np.ones((5, 3), bool)), list(genes), list("abc"))
    features = replace(features, table=features.table.with_columns(genes=pl.Series(list(genes.values()))))
    assert unfocused_peaks(features, 20, ["park2(D)"]) == ["1p36(D)", "6q26(D)"]
    assert unfocused_peaks(features, None, ["PARK2"]) == []


def test_the_published_mode_filters_gistics_peaks():
    cohort = oncoscale.read(shared("formats/maf/tcga_laml.maf.gz"), cna=shared("formats/gistic_laml"))
    events = [
        oncoscale.find_pathways(cohort, as_published=True, **QUICK, **more).record["facts"]["pathways"][
            "events"
        ]
        for more in ({}, {"max_peak_genes": 10_000})
    ]
    assert events[0] < events[1]


def test_only_a_graph_that_is_mostly_one_module_has_collapsed():
    assert "--alpha" in collapse([12, 3], [3, 4, 5])
    assert not collapse([6, 5, 4, 3], [3, 4, 5]) and not collapse([5], [5]) and not collapse([], [3])


def test_hypermutated_tumours_do_not_hide_a_module():
    modules = search(saturated(np.random.default_rng(0)), **QUICK).modules
    assert set(modules["genes"][0].split(";")) == {"G0", "G1", "G2"}
    assert modules["overlap"][0] > 2 / 3 * modules["expected_overlap"][0]
