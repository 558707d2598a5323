import functools
from dataclasses import replace
from importlib import resources

import numpy as np
import polars as pl
import pytest
from shared_data import shared, tcga

from oncoscale.background.fit import fit_background
from oncoscale.background.prior import FILE, match_prior, shipped_prior
from oncoscale.background.prior_fit import fit_prior, prior_sites
from oncoscale.calls import judge_calls
from oncoscale.errors import InputError
from oncoscale.simulate import simulate_cohort, simulate_genome


def test_the_shipped_prior_is_small_and_its_lengths_are_right():
    assert len((resources.files("oncoscale.background") / FILE).read_bytes()) < 5_000_000
    known = pl.read_csv(shared("genes/covariates.tsv.gz"), separator="\t", columns=["gene", "cds_length"])
    both = shipped_prior().explode("names").join(known, left_on="names", right_on="gene")
    assert len(both) > 18_000
    assert (both["length"] * 3 / both["cds_length"]).is_between(0.85, 1.15).mean() > 0.85


def test_genes_match_by_transcript_then_symbol_then_place():
    prior = shipped_prior().with_row_index("entry").with_columns(name=pl.col("names").list.first())
    tp53, kras = (prior.row(by_predicate=pl.col("name") == name, named=True) for name in ("TP53", "KRAS"))
    rows = [
        ("EGFR", tp53["transcript"], None, None),
        ("mll3", None, None, None),
        ("RENAMED", None, kras["chrom"], kras["start"] + 5000),
        ("NOWHERE", None, "1", 1),
    ]
    genes = pl.DataFrame(rows, ["gene", "transcript", "chrom", "place"], orient="row").with_columns(sites=1)
    found = match_prior(genes, shipped_prior()).join(prior, on="entry")
    assert dict(found.select("gene", "name").rows()) == {"EGFR": "TP53", "mll3": "KMT2C", "RENAMED": "KRAS"}


@functools.cache
def simulated():
    genome = simulate_genome(3000)
    return genome, [
        simulate_cohort(600, genome=genome, seed=0),
        *(simulate_cohort(600, genome=genome, neutral=True, seed=s) for s in (1, 2)),
    ]


def test_a_fit_learns_rates_but_not_a_driver_s_excess():
    genome, simulations = simulated()
    prior = fit_prior([prior_sites(judge_calls(simulation.cohort())) for simulation in simulations]).genes
    both = prior.explode("names").join(genome.genes, left_on="names", right_on="gene", suffix="_true")
    error = pl.col("rate") - pl.col("rate_true").log()
    both = both.with_columns(error=error - error.median())
    assert np.corrcoef(both["rate"], both["rate_true"].log())[0, 1] > 0.75
    drivers = both.filter(pl.col("names").is_in(simulations[0].truth["genes"].explode().to_list()))
    assert len(drivers) >= 8
    assert abs(drivers["error"].mean()) < 0.2


def test_too_little_data_is_refused():
    with pytest.raises(InputError, match="needs many exomes"):
        fit_prior([prior_sites(judge_calls(tcga("UVM")))])


def test_a_flood_of_one_substitution_is_dropped_only_in_its_source():
    colon, breast = tcga("COAD"), tcga("BRCA")
    parts = {
        name: pl.concat([getattr(colon, name), getattr(breast, name)])
        for name in ("mutations", "samples", "clinical")
    }
    kept = fit_background(replace(colon, **parts)).mutations.filter(gene="PIK3CA")
    assert len(kept.filter(residue=1047, alt_aa="R")) > 110
    assert len(kept.filter(effect="silent")) < 40
