"""Hotspots: M2C beside the recorded times of the authors' code, and the scan of whole cohorts."""

from dataclasses import replace
from functools import partial

import polars as pl

from benchmarks.harness import DATA, Row, once, warm
from oncoscale.background.fit import fit_background
from oncoscale.hotspots import m2c_clusters
from oncoscale.hotspots.find import cluster_residues, published_options
from oncoscale.hotspots.m2c import BANDWIDTHS
from oncoscale.io import read


def table(name):
    return pl.read_csv(DATA / "hotspots" / name, separator="\t")


def rows():
    pooled = table("pancancer_positions.tsv.gz")
    timed = table("original_timing.tsv").drop_nulls("original_cpu_s")
    for name, length, seconds in timed.select("input", "length", "original_cpu_s").rows():
        calls = table("pten_authors_positions.tsv") if name.startswith("PTEN") else pooled.filter(gene=name)
        bandwidths = (10, 15, 20) if name.endswith("bw3") else BANDWIDTHS
        cluster = partial(m2c_clusters, calls["position"].to_numpy(), length, bandwidths=bandwidths)
        yield Row(
            f"M2C: {name}, {len(calls)} mutations",
            warm(cluster, repeats=10),
            peer="the authors' code",
            peer_seconds=seconds,
            recorded=True,
            target="2000x",
        )

    files = sorted((DATA / "cohorts/tcga").glob("*.maf.gz"))
    brca = read(DATA / "cohorts/tcga/BRCA.maf.gz")
    background = fit_background(brca)
    # A copy of the background has no fitted sites yet.
    yield Row(
        "Hotspots: all genes of BRCA", warm(lambda: cluster_residues(replace(background))), target="1 s"
    )
    yield Row(
        "Hotspots: all genes of BRCA, as published",
        warm(lambda: cluster_residues(replace(background), **published_options(brca)), repeats=1),
    )
    everything = fit_background(read(files))
    yield Row("Hotspots: all genes of 24 cohorts", once(lambda: cluster_residues(everything)), target="15 s")
