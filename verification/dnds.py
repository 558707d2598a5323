"""The dN/dS test on neutral cohorts, and on planted drivers."""

import polars as pl

from oncoscale import find_drivers
from oncoscale.defaults import MAX_Q
from oncoscale.simulate import simulate_cohort
from verification.exomes import genome, nulls
from verification.harness import Power


def checks(replicates):
    yield from nulls("dN/dS", replicates)
    for scenario in ("typical", "mismatch_repair"):
        simulation = simulate_cohort(scenario=scenario, genome=genome(0))
        planted = set(simulation.truth.filter(pl.col("kind").is_in(["oncogene", "suppressor"]))["feature"])
        called = find_drivers(simulation.cohort()).dnds.filter(pl.col("q") < MAX_Q)["gene"]
        yield Power("dN/dS", f"drivers, {scenario}", len(planted & set(called)), len(planted))
