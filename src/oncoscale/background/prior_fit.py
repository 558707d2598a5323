"""Fit the prior from many cohorts, without taking a driver's excess for its neutral rate."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import networkx as nx
import numpy as np
import polars as pl
from scipy.special import logsumexp

from oncoscale.arrays import Floats, Mask
from oncoscale.background.counts import (
    FRAMESHIFT,
    INFRAME,
    MISSENSE,
    NONSENSE,
    SILENT,
    SPLICE,
    coding_mutations,
    count_table,
    repeats,
)
from oncoscale.background.hypermutable import transcription_damage, with_indel_shapes
from oncoscale.background.prior import BUILD, PRIOR_SCHEMA, TRAITS
from oncoscale.background.prior_weights import gene_traits
from oncoscale.calls import Calls
from oncoscale.cohort.mutations import CLASSES, MUTATION_SCHEMA
from oncoscale.errors import InputError
from oncoscale.stats.counts import log_likelihood, neighbour_sums, rate_covariance, regress, upper_tail

#: No tumour weighs more than this many mutations: the most mutated have spectra of their own.
HEAVIEST_TUMOUR = 2000
#: The share of genes taken to be under selection, and the factors by which it may raise their counts.
SELECTED = 0.03
MISSENSE_EXCESS, TRUNCATING_EXCESS = (1, 1.4, 2, 3, 5, 8, 14, 25, 45, 80), (1, 1.7, 3, 6, 12, 25, 60, 150)
#: The gamma shapes of each class's rate about its gene's, in the order of CLASSES.
CLASS_SHAPE = (40.0, 60.0, 20.0, 15.0, 8.0, 2.0)
#: A gene needs this many mutated residues to be listed, since its length is estimated from them.
FEWEST_SITES = 3
#: A log rate this far below that of like genes is taken to show poor capture.
POORLY_CAPTURED = -0.2
#: The log rate of the quietest regions of the genome.
QUIETEST = -0.4
#: A cohort's count is left out of a gene's neutral rate at this p-value.
STANDS_OUT = 5e-4
#: A gene shares reads with a paralogue if its calls' allele fractions lie at this quantile of their tumours', or lower.
#: The mean is shrunk to a half, which counts for the second number of calls.
DILUTED, UNDILUTED_CALLS = 0.42, 20
#: The posterior at which a gene is marked as prone to indels. The mark holds in every cohort, so it is high.
SURELY_PRONE = 0.8


def prior_sites(calls: Calls) -> pl.DataFrame:
    """What the prior needs of one cohort: its distinct coding changes, weighted by their tumours' burdens.

    Calls that were set aside weigh nothing, but still give names and lengths. The verdicts use the shipped
    lengths, so lengths that used the verdicts would change with each refit.
    """
    every = pl.concat(
        part.select(MUTATION_SCHEMA.names()).with_columns(somatic=somatic)
        for part, somatic in ((calls.mutations, True), (calls.set_aside, False))
    ).sort("gene", "sample", "pos", "alt", "effect", "residue")
    coding = coding_mutations(replace(calls, mutations=every)).drop_nulls(["chrom", "pos"])
    if coding.is_empty() or (coding["build"].drop_nulls() != BUILD).any():
        raise InputError(
            f"a prior is fitted from exomes with genomic positions on {BUILD}", next(iter(calls.files), None)
        )
    coding = coding.with_columns(
        row=pl.col("gene").rle_id(),
        weight=(HEAVIEST_TUMOUR / pl.sum("somatic").over("tumour")).clip(0, 1) * pl.col("somatic"),
        fraction=((pl.col("vaf").rank() - 0.5) / pl.col("vaf").count()).over("tumour"),
    )
    kept = (
        "gene",
        "transcript",
        "chrom",
        "pos",
        "ref",
        "alt",
        "ref_aa",
        "alt_aa",
        "residue",
        "class",
        "weight",
        "fraction",
    )
    return coding.filter(repeats(coding) == 0).select(kept)


class NeutralFit(NamedTuple):
    """The prior's ``genes``, all of the same weight, and their `gene_traits`."""

    genes: pl.DataFrame
    traits: Floats


def fit_prior(cohorts: Sequence[pl.DataFrame]) -> NeutralFit:
    """The prior from several cohorts' `prior_sites`.

    Each class's pooled count is a negative binomial regression on the gene's length, composition, number of
    exons and its neighbours' counts. A gene's own rate about that is a posterior mean (`_neutral_rate`).
    Values are rounded, which keeps the file small and the same on every machine.
    """
    sites = pl.concat([part.with_columns(cohort=pl.lit(number)) for number, part in enumerate(cohorts)])
    genes, sites = _genes(sites)
    parts = sites.partition_by("cohort")
    by_cohort = np.array([count_table(part, len(genes), part["weight"].to_numpy()) for part in parts])
    altering, silent = _ordinary(by_cohort[:, :, MISSENSE:].sum(axis=2)), _ordinary(by_cohort[:, :, SILENT])
    counts, share = _pooled(by_cohort, altering, silent)
    line = genes["chrom"].rle_id().to_numpy()
    length = genes["length"].to_numpy().astype(np.float64)
    exposure = share * length[:, None] * counts.sum(axis=0) / (length @ share)

    def around(seen: Floats, wanted: Floats, reach: int) -> Floats:
        return np.log((neighbour_sums(seen, line, reach) + 10) / (neighbour_sums(wanted, line, reach) + 10))

    def trait(name: str) -> Floats:
        hits, trials = genes[name].to_numpy(), genes[f"{name}_of"].to_numpy()
        usual = trials * (hits.sum() + 1) / (trials.sum() + 1)
        local = np.exp(around(hits, usual, 5))
        return np.log((hits + 25 * local) / (usual + 25))

    gc, transversions = trait("gc"), trait("transversions")
    stops = [trait("stop_prone"), trait("cpg_arginine")]
    exons = np.log((genes["exons"].to_numpy() - 0.7) * 50 / length) / 2
    seen, wanted = counts[:, : MISSENSE + 1].sum(axis=1), exposure[:, : MISSENSE + 1].sum(axis=1)
    tamed = np.minimum(seen, 3 * wanted)
    region = around(tamed, wanted, 10)
    nearby = [around(tamed, wanted, reach) for reach in (2, 40)]
    design = np.column_stack(
        [np.ones(len(genes)), region, *nearby, gc, transversions, exons, *stops, np.log(length / 400)]
    )
    design = np.clip(design, *np.quantile(design, [0.005, 0.995], axis=0))
    free = {"centre": np.zeros(design.shape[1]), "spread": np.ones(design.shape[1])}
    usual = np.column_stack(
        [
            design
            @ regress(
                np.minimum(counts[:, k], 4 * exposure[:, k] + 5), design, exposure[:, k], variance=0.2, **free
            )
            for k in range(len(CLASSES))
        ]
    )
    expected = exposure * np.exp(usual)
    variance = max(
        rate_covariance(
            counts[:, SILENT], expected[:, SILENT], counts[:, MISSENSE], expected[:, MISSENSE], 0.1
        )[0],
        0.02,
    )
    own, uncertainty, neutral = _neutral_rate(counts, expected, variance)
    # A rate far below the usual one shows poor capture, which another cohort's kit need not share.
    uncaptured = np.maximum(POORLY_CAPTURED - own, 0)
    rate = usual[:, MISSENSE] + own + uncaptured * 0.6
    uncertainty += np.minimum(uncaptured, 1) ** 2 / 2
    # Indels do not follow a gene's own excess of substitutions all the way.
    follows = np.where(np.arange(len(CLASSES)) >= FRAMESHIFT, 0.5, 1) * own[:, None]
    residual = np.log((counts + CLASS_SHAPE) / (expected * np.exp(follows) + CLASS_SHAPE))
    # What one cohort shows to be selected is likely to be so, more weakly, in others.
    residual *= (neutral * altering.all(axis=0))[:, None]
    bias = usual + follows + residual - (usual[:, MISSENSE] + own)[:, None]
    # Drivers are long and lie in quiet regions, but a rate that is lower still shows poor capture or mapping.
    unmapped = np.minimum(usual[:, MISSENSE] + own - QUIETEST, 0)
    traits = gene_traits(
        genes,
        sites.filter(pl.col("weight") > 0, pl.col("class") == SILENT),
        np.column_stack([np.maximum(usual[:, MISSENSE], QUIETEST), unmapped, region, gc, transversions]),
    )
    fitted = dict(zip(TRAITS, [rate, region, gc, transversions, np.zeros(len(genes)), *bias.T], strict=True))
    relative = length[:, None] * np.exp(usual)
    damage = [
        transcription_damage(
            with_indel_shapes(genes, part.filter(pl.col("weight") > 0), "row"),
            seen,
            relative * seen.sum(axis=0) / relative.sum(axis=0),
        )
        for part, seen in zip(parts, by_cohort, strict=True)
    ]
    table = genes.with_columns(
        indel_prone=np.max(damage, axis=0) > SURELY_PRONE,
        captured=np.exp(-uncaptured).round(2),
        rate_variance=np.ceil(uncertainty * 200) / 200,
        **{name: np.round(v * 50) / 50 for name, v in fitted.items()},
    )
    return NeutralFit(table.select(PRIOR_SCHEMA.names()).cast(PRIOR_SCHEMA), traits)


def _genes(sites: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """One row for each gene, in genome order, and the sites with their gene's ``row``."""
    sites = sites.filter(pl.col("chrom") == pl.col("chrom").mode().min().over("gene")).sort(
        "chrom", "pos", "gene", "cohort"
    )
    symbols = _symbols(sites)
    sites = sites.join(symbols.select("gene", "key"), on="gene", maintain_order="left")
    placed = pl.col("residue").is_not_null() & (pl.col("class") <= NONSENSE)
    # Within an exon, three bases pass for each residue.
    jump = (
        pl.col("pos").filter(placed).diff().abs() - 3 * pl.col("residue").filter(placed).diff().abs()
    ).abs() > 60
    residues = pl.col("residue").drop_nulls().n_unique()
    substitution = (pl.col("class") <= SPLICE) & pl.col("ref").is_in(["C", "G"])
    genes = (
        sites.group_by("key")
        .agg(
            pl.col("chrom").first(),
            transcript=pl.col("transcript").drop_nulls().mode().min(),
            start=pl.col("pos").min() // 1000 * 1000,
            end=pl.col("pos").max() // 1000 * 1000 + 1000,
            length=(pl.col("residue").max() * (1 + 1 / residues)).clip(30),
            residues=residues,
            silent=((pl.col("class") == SILENT) & (pl.col("weight") > 0)).sum(),
            exons=1 + jump.sum(),
            forward=pl.corr("pos", "residue") > 0,
            paralogous=pl.sum("fraction") + UNDILUTED_CALLS / 2
            < DILUTED * (pl.count("fraction") + UNDILUTED_CALLS),
            gc=pl.col("ref_aa").is_in(list("GARP")).sum(),
            stop_prone=(pl.col("ref_aa").is_in(list("QEW")) & (pl.col("class") < NONSENSE)).sum(),
            cpg_arginine=((pl.col("ref_aa") == "R") & (pl.col("alt_aa") == "Q")).sum(),
            gc_of=pl.col("ref_aa").is_not_null().sum(),
            stop_prone_of=pl.col("ref_aa").is_not_null().sum(),
            cpg_arginine_of=pl.col("ref_aa").is_not_null().sum(),
            transversions=(substitution & (pl.col("ref") + pl.col("alt")).is_in(["CA", "GT"])).sum(),
            transversions_of=substitution.sum(),
        )
        .filter(pl.col("residues") >= FEWEST_SITES)
        .join(symbols.group_by("key").agg(names=pl.col("gene")), on="key")
        .sort("chrom", "start", "key")
        .with_row_index("row")
    )
    if len(genes) < 1000:
        raise InputError(
            f"a prior needs many exomes: only {len(genes):,} genes have {FEWEST_SITES} or more mutated residues"
        )
    return genes, sites.join(genes.select("key", "row"), on="key", maintain_order="left")


def _symbols(sites: pl.DataFrame) -> pl.DataFrame:
    """Each symbol with a ``key`` for its gene. Two symbols are one gene if they share exons and no cohort."""
    used = sites.group_by("gene").agg(cohorts=pl.col("cohort").unique()).sort("gene")
    cohorts = {gene: set(found) for gene, found in used.iter_rows()}
    close = sites.select("gene", other=pl.col("gene").shift(), near=pl.col("pos").diff().is_between(0, 30))
    links = close.filter("near", pl.col("gene") != pl.col("other")).group_by("gene", "other").len()
    groups = nx.utils.UnionFind(cohorts)
    for one, other, _ in links.sort("len", "gene", "other", descending=True).iter_rows():
        first, second = cohorts[groups[one]], cohorts[groups[other]]
        if not first & second:
            groups.union(one, other)
            cohorts[groups[one]] = first | second
    keyed = used.with_columns(
        key=pl.Series([groups[gene] for gene in used["gene"]]), uses=pl.col("cohorts").list.len()
    )
    return keyed.with_columns(key=pl.col("gene").min().over("key")).sort(
        "uses", "gene", descending=[True, False]
    )


def _pooled(counts: Floats, altering: Mask, silent: Mask) -> tuple[Floats, Floats]:
    """Sum cohorts x genes x classes over the cohorts whose ``altering`` and ``silent`` counts do not stand out.

    Non-silent ones stand out where the gene drives that cancer, and silent ones where the calls are faulty.
    Also gives the share of each class's mutations that the cohorts kept for a gene hold.
    """
    share = (counts.sum(axis=1) + 1e-9) / (counts.sum(axis=(0, 1)) + 1e-9 * len(counts))
    used = np.ones(counts.shape, bool)
    used[:, :, MISSENSE:] = altering[:, :, None]
    used &= silent[:, :, None]
    return (counts * used).sum(axis=0), np.einsum("cgk,ck->gk", used, share)


def _ordinary(counts: Floats) -> Mask:
    """Whether each cohort's count for each gene is in line with the other cohorts'."""
    portion = ((counts.sum(axis=1) + 1e-9) / (counts.sum() + 1e-9))[:, None]
    kept = np.ones(counts.shape, bool)
    for _ in range(2):
        others, exposure = ((part * kept).sum(axis=0) - part * kept for part in (counts, portion))
        mean = portion * (others + 1) / np.maximum(exposure, 0.05)
        suspect = (counts > 1.5 * mean + 2) & (exposure > 0.3)
        kept[suspect] &= (
            upper_tail(counts[suspect], mean[suspect], 1 / (0.1 + 1 / (others[suspect] + 1))) > STANDS_OUT
        )
    return kept


def _neutral_rate(counts: Floats, expected: Floats, variance: float) -> tuple[Floats, Floats, Floats]:
    """The mean and variance of each gene's log rate, and the chance that the gene is neutral.

    Non-silent counts inform the rate only as far as the gene looks neutral beside its silent count.
    """
    grid = np.linspace(-2, 2.5, 31)

    def fits(classes: slice, shape: float, excess: Sequence[float]) -> tuple[Floats, Floats]:
        seen, wanted = (table[:, classes].sum(axis=1, keepdims=True) for table in (counts, expected))
        each = [log_likelihood(seen, wanted * factor * np.exp(grid), shape) for factor in excess]
        return each[0], logsumexp(each, axis=0) - np.log(len(excess))

    # Student's t: a few genes are far off what their neighbours suggest.
    base = (
        -4 * np.log1p((grid + variance / 2) ** 2 / (5 * variance))
        + fits(slice(0, 1), CLASS_SHAPE[SILENT], (1,))[0]
    )
    missense = fits(slice(MISSENSE, NONSENSE), CLASS_SHAPE[MISSENSE], MISSENSE_EXCESS)
    truncating = fits(slice(NONSENSE, INFRAME), 15.0, TRUNCATING_EXCESS)
    neutral = base + missense[0] + truncating[0] + np.log1p(-SELECTED)
    either = np.logaddexp(neutral, base + missense[1] + truncating[1] + np.log(SELECTED))
    total = logsumexp(either, axis=1, keepdims=True)
    weight = np.exp(either - total)
    mean = weight @ grid
    return mean, weight @ grid**2 - mean**2, np.exp(neutral - total).sum(axis=1)
