"""The gene test and the driver ranking, on neutral and planted cohorts that share none of their assumptions."""

import polars as pl

from oncoscale.simulate import simulate_cohort
from oncoscale.study import Study
from verification.exomes import EVIDENCE, SHARED, genome, nulls  # noqa: F401  (calls.py takes SHARED here)
from verification.harness import Power


def checks(replicates):
    for family in ("genes", "drivers", *EVIDENCE):
        yield from nulls(family, replicates)
    for scenario in ("typical", "mismatch_repair", "pooled", "panels"):
        simulation = simulate_cohort(scenario=scenario, genome=genome(0))
        planted = set(simulation.truth.filter(pl.col("kind").is_in(["oncogene", "suppressor"]))["feature"])
        called = set(Study(simulation.cohort()).drivers.drivers.filter(pl.col("q") < 0.1)["gene"])
        yield Power("drivers", scenario, len(planted & called), len(planted))
