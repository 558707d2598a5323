"""The scan for hotspots, on neutral cohorts whose overdispersion is not of the kind that it assumes."""

import numpy as np
import polars as pl

from oncoscale.background.counts import coding_mutations
from oncoscale.background.model import Background
from oncoscale.background.mutability import acid_pairs
from oncoscale.calls import judge_calls
from oncoscale.cohort.model import SAMPLE_SCHEMA, Cohort
from oncoscale.cohort.mutations import MUTATION_SCHEMA
from oncoscale.hotspots.find import cluster_residues
from oncoscale.stats.seeds import generator
from verification.exomes import nulls
from verification.harness import Null, Power

TUMOURS = 3000


def hot_sites(share, fold):
    return lambda rng, length: np.where(rng.random(length) < share, fold, 1.0)


def lognormal_sites(rng, length):
    return rng.lognormal(0, 1, length)


def too_long(rng, length):
    """The protein ends well before its supposed length."""
    return hot_sites(0.06, 10)(rng, length) * (np.arange(length) < length * rng.uniform(0.3, 1))


def patchy_exons(rng, length):
    """Exons are sequenced unequally well, and up to half of the protein not at all."""
    exon = np.repeat(np.arange(length), rng.integers(25, 90, length))[:length]
    depth = rng.lognormal(0, 0.3, exon[-1] + 1)
    order = rng.permutation(len(depth))
    depth[order[np.cumsum(np.bincount(exon)[order]) <= length * rng.uniform(0, 0.5)]] = 0
    return hot_sites(0.06, 10)(rng, length) * depth[exon]


def few_genes(rng):
    return np.repeat([30, 60, 200, 600], 3), np.full(12, 500)


def many_genes(rng):
    lengths = rng.lognormal(np.log(450), 0.7, 1000).astype(int) + 50
    return rng.poisson(lengths / 60 * rng.lognormal(0, 0.5, 1000)), lengths


#: The null whose genes are scanned twice.
TRUNCATED = "6% of sites 10x, 12 genes, 30% of mutations nonsense"

NULLS = {
    "even sites, 1,000 genes": (hot_sites(0, 1), many_genes),
    "6% of sites 10x, 12 genes of 30 to 600 mutations": (hot_sites(0.06, 10), few_genes),
    TRUNCATED: (hot_sites(0.06, 10), few_genes),
    "1% of sites 10x, 12 genes of 30 to 600 mutations": (hot_sites(0.01, 10), few_genes),
    "6% of sites 10x, 1,000 genes": (hot_sites(0.06, 10), many_genes),
    "2% of sites 30x, 1,000 genes": (hot_sites(0.02, 30), many_genes),
    "log-normal sites, 1,000 genes": (lognormal_sites, many_genes),
    "log-normal sites, 12 genes": (lognormal_sites, few_genes),
    "lengths up to 3x too long, 12 genes": (too_long, few_genes),
    "lengths up to 3x too long, 1,000 genes": (too_long, many_genes),
    "unsequenced exons, 12 genes": (patchy_exons, few_genes),
    "unsequenced exons, 1,000 genes": (patchy_exons, many_genes),
}


def draw_residues(rng, sites, counts, lengths):
    """For each gene, residues drawn by rates that ``sites`` makes up."""
    rates = (np.cumsum(sites(rng, length)) for length in lengths)
    return [
        1 + np.searchsorted(rate, rng.random(n) * rate[-1]) for rate, n in zip(rates, counts, strict=True)
    ]


def bare_background(rng, residues, lengths, site_weights=lambda gene: None, nonsense=0.0):
    """Mutations of which only gene (G0, G1, ...), tumour and residue are known: missense, or ``nonsense``."""
    names = pl.Series([f"G{number}" for number in range(len(lengths))])
    tumours = pl.Series([f"T{number:04}" for number in range(TUMOURS)])
    sizes = [len(part) for part in residues]
    calls = pl.DataFrame(
        {
            "gene": names.gather(np.repeat(np.arange(len(names)), sizes)),
            "sample": tumours.gather(rng.integers(TUMOURS, size=sum(sizes))),
            "residue": np.concatenate(residues),
            "effect": pl.Series(["missense", "nonsense"]).gather(1 * (rng.random(sum(sizes)) < nonsense)),
        }
    )
    calls = calls.select(
        (pl.col(name) if name in calls.columns else pl.lit(None)).cast(kind).alias(name)
        for name, kind in MUTATION_SCHEMA.items()
    )
    calls = calls.with_columns(protein_length=pl.Series(np.repeat(lengths, sizes), dtype=pl.Int32))
    samples = pl.DataFrame({"sample": tumours}).join(SAMPLE_SCHEMA.to_frame(), on="sample", how="left")
    judged = judge_calls(Cohort(calls.sort("gene", "sample"), samples, samples.select("sample")))
    coding = coding_mutations(judged)
    return Background(
        samples=pl.DataFrame({"sample": tumours, "stratum": "all", "counted": True}),
        mutations=coding.with_columns(acid_pairs(coding), independent=True, row=pl.col("gene").rle_id()),
        genes=pl.DataFrame({"gene": names, "length": lengths, "neutral": True, "captured": 1.0})
        .with_columns(protein_length="length")
        .sort("gene"),
        site_weights=site_weights,
        set_aside=judged.set_aside,
    )


def bare_null(name, seed):
    rng = generator(seed, "verification", name)
    sites, genes = NULLS[name]
    counts, lengths = genes(rng)
    residues = draw_residues(rng, sites, counts, lengths)
    return cluster_residues(bare_background(rng, residues, lengths, nonsense=0.3 * (name == TRUNCATED)))


def null(scenario, results):
    calls, p = zip(
        *((len(result.hotspots) > 0, result.hotspot_genes["p"]) for result in results), strict=True
    )
    return Null("hotspots", scenario, np.array(calls), np.concatenate(p))


def planted(rng, extra, width):
    """How many of 20 planted clusters are found among 1,000 uneven genes."""
    counts, lengths = many_genes(rng)
    residues = draw_residues(rng, hot_sites(0.06, 10), counts, lengths)
    starts = [rng.integers(1, length - width) for length in lengths[:20]]
    for number, start in enumerate(starts):
        residues[number] = np.append(residues[number], start + rng.integers(width, size=extra))
    found = cluster_residues(bare_background(rng, residues, lengths)).hotspots
    return sum(
        not found.filter(
            pl.col("end") >= start, pl.col("start") < start + width, gene=f"G{number}"
        ).is_empty()
        for number, start in enumerate(starts)
    )


def checks(replicates):
    for name in NULLS:
        yield null(name, (bare_null(name, seed) for seed in range(replicates)))
    yield from nulls("hotspots in whole cohorts", replicates)
    for extra, width in ((4, 1), (6, 1), (9, 1), (9, 5), (15, 30)):
        found = sum(planted(generator(seed, "power", extra, width), extra, width) for seed in range(5))
        yield Power("hotspots", f"{extra} mutations in {width} residues, among uneven sites", found, 100)
