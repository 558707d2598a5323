"""Find and describe the clusters of a cohort."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from oncoscale.analysis import Result
from oncoscale.arrays import Floats
from oncoscale.atlas.clusters import cluster_weights, with_known_residues, with_seen_in
from oncoscale.atlas.support import Support
from oncoscale.background.model import Background
from oncoscale.background.sites import USABLE, fit_sites, gene_weights
from oncoscale.calls.changes import KINDS
from oncoscale.cohort import Cohort
from oncoscale.defaults import MAX_Q
from oncoscale.features.names import INTERVAL_NAME
from oncoscale.gene_names import GeneNames
from oncoscale.hotspots.intervals import joined_windows, log_gaussian, mixture_clusters, overlapping
from oncoscale.hotspots.mixture import MIN_SD
from oncoscale.hotspots.settings import MIN_MEMBERS, MIN_MUTATIONS, Method
from oncoscale.hotspots.tables import DOUBTFUL_HOTSPOTS, HOTSPOT_GENES, HOTSPOT_MEMBERS, HOTSPOTS
from oncoscale.hotspots.windows import FEWEST_AT_SITE, combined, scan_genes, within
from oncoscale.reference.model import Reference
from oncoscale.reference.uniprot import with_uniprot_span
from oncoscale.stats.combine import SMALLEST
from oncoscale.stats.fdr import benjamini_hochberg
from oncoscale.stats.scan import PEEL_P

_PLACED = ("gene", "sample", "residue", "protein_change", "effect")


def cluster_residues(
    background: Background,
    *,
    genes: Sequence[str] | None = None,
    reference: Reference | None = None,
    method: Method = "scan",
    mutations: pl.DataFrame | None = None,
    min_mutations: int = MIN_MUTATIONS,
    max_q: float = MAX_Q,
    support: Support | None = None,
) -> Result:
    """Find the parts of proteins that hold more of their gene's mutations than chance allows.

    P-values come from a scan that is conditional on each gene's number of mutations and allows for uneven
    sites. Nothing in it is random. M2C is from Poole et al., PLoS Comput Biol 2017; `published_options` gives
    its settings.

    ``mutations`` are the calls that clusters are drawn over and count, as in `Cohort.mutations`: by default the
    somatic non-silent calls, which the p-values always rest on.
    ``support`` weights them by the atlas. `oncoscale.find_hotspots` describes the other options.
    """
    sites = fit_sites(background)
    known = background.genes["gene"]
    names = known.to_list() if genes is None else GeneNames(known, reference).require(genes)
    wanted = pl.col("gene").is_in(names)
    scan = scan_genes(background, sites, sites.calls if genes is None else sites.calls.filter(wanted))
    alone = _corrected(scan.genes, even := gene_weights(background, scan.genes["gene"]))
    tested, windows = alone, scan.windows
    if support is not None:
        p, windows = with_known_residues(support, scan.genes, windows, even, PEEL_P)
        tested = _corrected(scan.genes.with_columns(p=p), cluster_weights(support, scan.genes["gene"], even))
    tested = tested.with_columns(p_alone=alone["p"], q_alone=alone["q"])
    selected = pl.col("gene").is_in(tested.filter(pl.col("q") <= max_q)["gene"].implode())
    somatic = scan.calls.lazy().filter(pl.col("effect") != "silent")
    source = somatic if mutations is None else mutations.lazy().filter(wanted)
    calls = placed((source if max_q >= 1 else source.filter(selected)).select(_PLACED).collect(), background)
    usable = scan.calls.filter(USABLE) if max_q >= 1 else scan.calls.filter(USABLE, selected)
    if method == "scan":
        intervals = joined_windows(windows.filter(selected), usable)
    else:
        intervals = mixture_clusters(calls, min_mutations)
    intervals = intervals.with_columns(feature=INTERVAL_NAME)
    members, counted = within(calls, intervals), within(usable.select("gene", "residue"), intervals)
    clusters = (
        _tested(intervals, members, windows, tested)
        .join(
            _tested(intervals, members, scan.windows, alone).select("feature", p_alone="p", q_alone="q"),
            on="feature",
        )
        .join(_described(members), on="feature")
        .join(counted.group_by("feature").len("tested"), on="feature", how="left")
        .with_columns(pl.col("tested").fill_null(0))
        .filter(pl.col("q") <= max_q, pl.col("mutations") >= min_mutations)
        .sort("q", "p", -pl.col("score"), "gene", "start")
    )
    lengths = background.genes.select("gene", length="protein_length")
    clusters = clusters.drop("length").join(lengths, on="gene", how="left", maintain_order="left")
    clusters = with_uniprot_span(clusters, background.mutations, reference)
    members = clusters.select("feature").join(members, on="feature", maintain_order="left_right")
    clusters = HOTSPOTS(_with_domains(with_seen_in(clusters, support, background), reference))
    doubtful = DOUBTFUL_HOTSPOTS(_doubtful(background, wanted))
    facts: dict[str, Any] = {
        "site_variance": dict(zip(KINDS, sites.variances[0].round(3).tolist(), strict=True))
    }
    if reference is not None and len(reference.domains):
        facts["share_in_domains"] = clusters["domains"].is_not_null().mean()
    return Result(
        hotspots=clusters,
        hotspot_genes=HOTSPOT_GENES(tested.sort("p", -pl.col("mutations").cast(pl.Int64), "gene")),
        hotspot_members=HOTSPOT_MEMBERS(members),
        doubtful_hotspots=doubtful,
        notes=_notes(background, wanted, doubtful),
        facts={"method": method, **facts},
    )


def published_options(cohort: Cohort) -> dict[str, Any]:
    """The paper's options for `cluster_residues`: M2C on every coding call, with no cut on significance."""
    return {"method": "m2c", "mutations": cohort.mutations, "min_mutations": MIN_MEMBERS, "max_q": 1.0}


def placed(mutations: pl.DataFrame, background: Background) -> pl.DataFrame:
    """The calls that have a residue, with their gene's ``length`` and ``total`` of calls."""
    return (
        mutations.select(_PLACED)
        .filter(pl.col("residue") >= 1, pl.col("effect") != "noncoding")
        .join(background.genes.select("gene", "length"), on="gene")
        .with_columns(length=pl.max_horizontal("length", pl.col("residue").max().over("gene")))
        .with_columns(total=pl.len().over("gene"))
        .sort("gene", "residue", "sample", "protein_change", "effect")
    )


def _corrected(genes: pl.DataFrame, weights: Floats) -> pl.DataFrame:
    """Add the q of the weighted Benjamini-Hochberg procedure."""
    p = genes["p"].to_numpy()
    return genes.with_columns(q=np.maximum(benjamini_hochberg(p / weights), p))


def _tested(
    intervals: pl.DataFrame, members: pl.DataFrame, windows: pl.DataFrame, genes: pl.DataFrame
) -> pl.DataFrame:
    """Each interval's p, from the windows that it shares, and its q.

    It shares a window that covers half of the shorter of the two, or that holds half of its ``members``.
    A cluster is false if its gene has none, or if it is a chance one in a gene that has: so q is the sum of
    the gene's q and the cluster's p. For the gene's best cluster the two faults are the same.
    """
    windows = windows.with_row_index("number")
    held = within(
        members.select("feature", "gene", "residue", size=pl.len().over("feature")), windows
    ).filter(2 * pl.len().over("feature", "number") >= pl.col("size"))
    pairs = pl.concat(
        part.select("feature", "number", "log_p") for part in (overlapping(intervals, windows), held)
    )
    shared = pairs.unique().group_by("feature").agg(pl.col("log_p").sort())
    p = {name: min(math.exp(log_p[0]), combined(np.array(log_p))) for name, log_p in shared.rows()}
    own = pl.col("feature").replace_strict(p, default=1.0, return_dtype=pl.Float64).clip(SMALLEST)
    table = intervals.join(genes.select("gene", "q"), on="gene", how="left").with_columns(p=own)
    best = pl.col("p") == pl.col("p").min().over("gene")
    q = pl.when(best).then(pl.max_horizontal("q", "p")).otherwise(pl.col("q") + pl.col("p"))
    return table.with_columns(q=q.clip(0, 1).fill_null(1.0))


def _described(members: pl.DataFrame) -> pl.DataFrame:
    """Each cluster's counts and score. A cluster that M2C did not draw gets its best-fitting Gaussian."""
    residue = pl.col("residue").cast(pl.Float64)
    fitted = "mean" in members.columns
    mean = pl.col("mean").first() if fitted else residue.mean()
    sd = pl.col("sd").first() if fitted else residue.std(ddof=0).clip(MIN_SD)
    likelihood = pl.col("length").log() + log_gaussian(mean, sd)
    counts = members.group_by("feature").agg(
        pl.col("length").first(),
        mutations=pl.len(),
        samples=pl.col("sample").n_unique(),
        share=pl.len() / pl.col("total").first(),
        score=likelihood.sum().round(6),
        **({} if fitted else {"mean": mean.round(6), "sd": sd.round(6)}),
    )
    return counts.join(_changes(members, "feature"), on="feature", how="left")


def _changes(calls: pl.DataFrame, *by: str) -> pl.DataFrame:
    counts = calls.drop_nulls("protein_change").group_by(*by, "protein_change").len()
    text = pl.format("{}:{}", pl.col("protein_change").str.strip_prefix("p."), "len")
    ranked = counts.sort("len", "protein_change", descending=[True, False])
    return ranked.group_by(by).agg(changes=text.head(5).str.join(";"))


def _with_domains(clusters: pl.DataFrame, reference: Reference | None) -> pl.DataFrame:
    if reference is None:
        return clusters.with_columns(domains=None)
    shared = overlapping(clusters.select("feature", "gene", "start", "end"), reference.domains)
    names = shared.group_by("feature").agg(domains=pl.col("domain").unique().sort().str.join(";"))
    return clusters.join(names, on="feature", how="left", maintain_order="left")


def _doubtful(background: Background, wanted: pl.Expr) -> pl.DataFrame:
    """Recurrent non-silent changes that are set aside or count only in part, in runs of close residues."""
    change = ["gene", "residue", "protein_change"]
    repeated = background.mutations.select(change).filter(background.mutations["redundant"])
    discounted = (
        background.mutations.select(_PLACED)
        .filter(pl.col("gene").is_in(repeated["gene"].unique().implode()))
        .join(repeated, on=change, how="semi", nulls_equal=True)
        .with_columns(reason=pl.lit("recurs no more than errors and mutable sites do here"))
    )
    listed = (
        pl.concat(table.select(*_PLACED, doubt="reason") for table in (background.set_aside, discounted))
        .filter(
            wanted,
            pl.col("effect") != "silent",
            pl.col("residue") >= 1,
            pl.len().over(change) >= FEWEST_AT_SITE,
        )
        .sort(change)
    )
    by = ("gene", "doubt", "run")
    listed = listed.with_columns(run=(pl.col("residue").diff() > 10).fill_null(False).cum_sum().over(by[:2]))
    table = listed.group_by(by).agg(
        start=pl.col("residue").min(), end=pl.col("residue").max(), samples=pl.col("sample").n_unique()
    )
    table = table.join(_changes(listed, *by), on=by, how="left")
    return table.sort(-pl.col("samples").cast(pl.Int64), "gene", "start", "doubt")


def _notes(background: Background, wanted: pl.Expr, doubtful: pl.DataFrame) -> tuple[str, ...]:
    changing = background.mutations.lazy().filter(wanted, pl.col("effect") != "silent")
    unplaced = changing.select(pl.col("residue").null_count()).collect().item()
    notes = []
    if unplaced:
        notes.append(
            f"Non-silent mutations without a residue, which the search for clusters left out: {unplaced:,}."
        )
    if len(doubtful):
        notes.append(
            f"Recurrent calls that may be germline or artefacts count towards clusters in part or not at all: "
            f"{len(doubtful):,} places, listed in doubtful_hotspots.tsv."
        )
    return tuple(notes)
