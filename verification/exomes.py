"""Neutral whole cohorts from the simulator. One pass over them serves genes, dN/dS, hotspots and 3D clusters."""

import functools
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from oncoscale.defaults import MAX_Q
from oncoscale.drivers.dnds import dnds_table
from oncoscale.simulate import SCENARIOS, simulate_cohort, simulate_genome
from oncoscale.simulate.structure import pdb_text
from oncoscale.stats.fdr import benjamini_hochberg
from oncoscale.structure.analysis import cluster_structures
from oncoscale.study import Study
from verification.harness import Null

SHARED = Path(__file__).resolve().parents[2] / "shared/data"
COVARIATES = SHARED / "genes/covariates.tsv.gz"
#: The scenarios without artefacts, which have a table of their own.
CLEAN = [name for name, scenario in SCENARIOS.items() if not scenario.artefacts]
EVIDENCE = {
    "clustering": "p_cluster",
    "allele fraction": "p_fraction",
    "low burden": "p_burden",
    "severity": "p_severity",
}
#: Proteins of each cohort that get a fold.
FOLDS = 25


@functools.cache
def genome(number):
    """Even numbers give human names and lengths, so that the prior is used, but rates that it knows nothing of."""
    if number % 2 or not COVARIATES.exists():
        return simulate_genome(seed=number)
    genes = pl.read_csv(COVARIATES, separator="\t", null_values="NA", schema_overrides={"chrom": pl.String})
    genes = genes.select("gene", "chrom", "start", length=pl.col("cds_length") // 3).filter(
        pl.col("length") > 30
    )
    return simulate_genome(genes, seed=number)


def folded(background, made):
    """The 3D scan of the most mutated proteins of modest length, on invented folds."""
    rows = {gene: row for row, gene in enumerate(made.genes["gene"])}
    modest = background.genes.filter(pl.col("length") < 2000, pl.col("gene").is_in(list(rows)))
    with tempfile.TemporaryDirectory() as folder:
        for gene in modest.sort("observed_missense", "gene").tail(FOLDS)["gene"]:
            Path(folder, f"{gene}.pdb").write_text(pdb_text(gene, made.protein(rows[gene])))
        return cluster_structures(background, folder).structure_genes


@functools.cache
def tested(scenario, seed):
    """For each family of tests on one cohort: whether it called anything, and its p-values."""
    made = genome(seed % 4)
    study = Study(simulate_cohort(scenario=scenario, neutral=True, genome=made, seed=seed).cohort())
    drivers = study.drivers.drivers
    tables = {
        "genes": study.genes.genes,
        "drivers": drivers,
        **{
            family: pl.DataFrame({"p": drivers[column], "q": benjamini_hochberg(drivers[column])})
            for family, column in EVIDENCE.items()
        },
        "dN/dS": dnds_table(study.background, study.recurrent).dnds,
        "hotspots in whole cohorts": study.hotspots.hotspot_genes,
        "3D clusters in whole cohorts": folded(study.background, made),
    }
    return {family: ((table["q"] < MAX_Q).any(), table["p"].to_numpy()) for family, table in tables.items()}


def nulls(family, replicates):
    """The replicates are shared among the scenarios, since each is a whole analysis of a whole exome."""
    for scenario in CLEAN:
        seeds = range(-(-replicates // len(CLEAN)))
        calls, p = zip(*(tested(scenario, seed)[family] for seed in seeds), strict=True)
        yield Null(family, scenario, np.array(calls), np.concatenate(p))
