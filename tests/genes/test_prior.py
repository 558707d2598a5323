import functools
from dataclasses import replace
from importlib import resources

import numpy as np
import polars as pl
import pytest
from shared_data import shared, tcga

from oncoscale.background.counts import MISSENSE
from oncoscale.background.fit import fit_background
from oncoscale.background.prior import FILE, match_prior, shipped_prior
from oncoscale.background.prior_fit import fit_prior, prior_sites
from oncoscale.background.prior_weights import LEAST_WEIGHT, log_weights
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


def test_prior_weights_learn_the_traits_of_selected_genes():
    rng = np.random.default_rng(0)
    traits = rng.normal(size=(20_000, 5))
    selected = rng.random(len(traits)) < 0.01 * np.exp(0.7 * traits[:, 0])
    weights = log_weights(traits, 1.0 * selected)
    assert np.corrcoef(weights, traits[:, 0])[0, 1] > 0.95
    assert np.exp(weights).mean() == pytest.approx(1 + LEAST_WEIGHT, abs=0.05)


def test_no_trait_of_a_gene_rests_on_its_selected_mutations():
    """Moving every missense mutation of a gene to another base changes no spectrum, which is of silent calls."""
    sites = [prior_sites(judge_calls(simulation.cohort())) for simulation in simulated()[1]]
    missense = pl.col("class") == MISSENSE
    moved = [part.with_columns(alt=pl.when(missense).then(pl.lit("A")).otherwise("alt")) for part in sites]
    before, after = (fit_prior(each).traits[:, -12:] for each in (sites, moved))
    assert before.std() > 0.9 and np.array_equal(before, after)


def test_a_gene_whose_fractions_are_diluted_is_marked_as_paralogous():
    sites = [prior_sites(judge_calls(simulation.cohort())) for simulation in simulated()[1]]
    gene = sites[1]["gene"].mode().sort()[0]
    diluted = pl.col("fraction") / pl.when(gene=gene).then(2).otherwise(1)
    prior = fit_prior([part.with_columns(diluted) for part in sites]).genes.explode("names")
    assert prior.filter(names=gene)["paralogous"].item() and prior["paralogous"].mean() < 0.03
