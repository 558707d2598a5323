"""One ranking of genes from every kind of evidence."""

import numpy as np
import polars as pl

from oncoscale.analysis import Result
from oncoscale.arrays import Floats
from oncoscale.atlas.model import SCHEMAS
from oncoscale.atlas.support import Support
from oncoscale.background.model import Background
from oncoscale.background.rates import LARGEST_PANEL
from oncoscale.cohort import Cohort
from oncoscale.cohort.mutations import mutated_tumours
from oncoscale.defaults import MAX_Q, SMALLEST_COHORT
from oncoscale.drivers.roles import roles
from oncoscale.drivers.tables import CERTAIN, DRIVERS
from oncoscale.stats.combine import SMALLEST, fisher, simes, weighted
from oncoscale.stats.counts import upper_tail
from oncoscale.stats.fdr import benjamini_hochberg
from oncoscale.stats.intervals import clopper_pearson

#: The word for each p-value in the ``evidence`` column, and the level below which it is listed.
EVIDENCE = {
    "p_missense": "missense",
    "p_truncating": "truncating",
    "p_linear": "cluster",
    "p_spatial": "3D cluster",
    "p_residues": "known residue",
    "p_fraction": "allele fraction",
    "p_burden": "low burden",
    "p_severity": "severity",
}
LISTED = 0.01
#: The weights in Simes' rule of linear against 3D clusters, and of counts with clusters against counts alone.
LINEAR_PART, CLUSTERED_PART = 0.8, 0.7
#: The weight of loss against activation. More drivers are suppressors than oncogenes.
LOST_PART = 0.6
#: The level of the first pass, which finds the genes of a panel that are clearly not null.
FIRST_PASS = 0.05
_NEW = (pl.col("q") < MAX_Q) & pl.col("seen_in").is_null()


def rank_drivers(
    cohort: Cohort,
    background: Background,
    evidence: pl.DataFrame,
    linear: pl.DataFrame,
    spatial: pl.DataFrame | None,
    support: Support | None,
) -> Result:
    """Join the gene test to the cluster tests, and weight the result by the atlas's ``support``.

    The cluster tests are conditional on a gene's count, and so independent of it. Fisher's method joins them to
    the pattern of activation, and Simes' rule joins that to the pattern of loss.

    ``evidence`` is the background's `selection_evidence`; ``linear`` and ``spatial`` have ``gene`` and ``p``.
    """
    mutated = mutated_tumours(cohort.mutations)
    table = background.genes.hstack(evidence).join(mutated, on="gene", how="left", maintain_order="left")
    table = table.with_columns(pl.col("samples").fill_null(0))
    for name, tests in (("p_linear", linear), ("p_spatial", linear.clear() if spatial is None else spatial)):
        table = table.join(
            tests.select("gene", pl.col("p").alias(name)), on="gene", how="left", maintain_order="left"
        )
    counted, lost, on_line, in_space, even = (
        table.select(
            "p_activated",
            "p_lost",
            pl.col("p_linear").fill_null(1),
            "p_spatial",
            pl.col("prior_weight") / pl.col("prior_weight").mean(),
        )
        .to_numpy()
        .T
    )
    cluster = np.where(np.isnan(in_space), on_line, simes(on_line, in_space, LINEAR_PART))
    if len(table) <= LARGEST_PANEL:
        # A panel's genes were chosen as likely drivers, so the traits that tell those from other genes say nothing.
        even = np.ones(len(table))
    # The sites of a gene with a background of its own do not mutate as the cohort's do.
    cluster[table["kind"].is_not_null().to_numpy()] = 1
    activated = simes(fisher(counted, cluster), counted, CLUSTERED_PART)
    alone = np.maximum(weighted(simes(lost, activated, LOST_PART), even), CERTAIN)
    table = table.with_columns(
        p_alone=alone, q_alone=_rates(alone, even), p_count=simes(counted, lost), p_cluster=cluster
    )
    table = _without_atlas(table) if support is None else _with_atlas(table, activated, even, support)
    if support is not None and len(cohort.samples) < SMALLEST_COHORT:
        # A few tumours do not show whether they are a panel, on which any mutation falls in a gene of the atlas.
        table = table.with_columns(p="p_alone", q="q_alone").with_columns(new=_NEW)
    table = table.with_columns(
        length="protein_length",
        assayed=pl.max_horizontal("assayed_all", "samples"),
        role=_roles(table, support),
        evidence=_evidence(table),
    ).sort("p", "samples", "gene", descending=[False, True, False])
    rarest = _rarest_driver(background)
    reach = (
        "even a gene mutated in every tumour"
        if rarest is None
        else f"a driver rarer than {rarest:.1%} of tumours"
    )
    return Result(
        drivers=DRIVERS(_with_frequency(table)),
        notes=(f"By counts alone, in a gene of usual length and rate, this cohort could miss {reach}.",),
        facts={"genes_tested": len(table), "rarest_driver": rarest},
    )


def _without_atlas(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(
        p="p_alone", q="q_alone", seen_in=None, new=None, p_residues=pl.lit(None, pl.Float64)
    )


def _with_atlas(table: pl.DataFrame, activated: Floats, even: Floats, support: Support) -> pl.DataFrame:
    """Test each gene for activation, loss and known residues, each with its own weight, by Simes' rule."""
    table = table.join(support.genes.drop("entry"), on="gene", how="left", maintain_order="left")
    usual, extra = support.weights(table["gene"], even, pl.col("share"))
    weights = extra[:, None] * table.select("activated", "lost", "residues").fill_null(0).to_numpy()
    weights[:, :2] += np.outer(usual, [1 - LOST_PART, LOST_PART])
    patterns = np.column_stack([activated, table["p_lost"], table["p_residues"].fill_null(1)])
    order, total = np.argsort(patterns, axis=1, kind="stable"), weights.sum(axis=1)
    parts = np.take_along_axis(weights, order, axis=1).cumsum(axis=1) / total[:, None]
    joint = (np.take_along_axis(patterns, order, axis=1) / np.maximum(parts, SMALLEST)).min(axis=1)
    p = np.maximum(weighted(np.minimum(joint, 1), total), CERTAIN)
    table = table.with_columns(p=p, q=_rates(p, total))
    return table.with_columns(new=_NEW)


def _rates(p: Floats, weights: Floats) -> Floats:
    """The q-values of weighted p-values.

    Benjamini-Hochberg's false discovery rate is q times the null genes' share of the weights. On a panel that
    share is well under 1, so a first pass estimates it (after Benjamini, Krieger and Yekutieli 2006).
    """
    q = benjamini_hochberg(p)
    if len(p) > LARGEST_PANEL:
        return q
    # One gene of mean weight is added, so that the share is not 0 when all are drivers.
    null_share = (weights[q >= FIRST_PASS].sum() + 1) / (len(p) + 1)
    return np.maximum(q * null_share, p)


def _roles(table: pl.DataFrame, support: Support | None) -> pl.Series:
    """The fitted role of each driver; ``unclear`` for the other genes."""
    called = table["q"] < MAX_Q
    drivers = table.filter(called).with_columns(pl.col("^expected_.*$") * pl.col("local_rate"))
    elsewhere = (
        SCHEMAS["selection"].to_frame() if support is None else support.atlas.selection.filter("driver")
    )
    return pl.repeat("unclear", len(table), eager=True).scatter(called.arg_true(), roles(drivers, elsewhere))


def _evidence(table: pl.DataFrame) -> pl.Series:
    """Each gene's strong kinds of evidence. A driver that is called on several weak ones still names the best."""
    p, words = table.select(pl.col(*EVIDENCE).fill_null(1)).to_numpy(), np.array(list(EVIDENCE.values()))
    shown = np.maximum((p < LISTED).sum(axis=1), (table["q"] < MAX_Q).to_numpy())
    rows = np.flatnonzero(shown)
    listed = [";".join(words[np.lexsort((words, p[row]))[: shown[row]]]) for row in rows]
    return pl.repeat("", len(table), eager=True).scatter(rows, pl.Series(listed, dtype=pl.String))


def _with_frequency(table: pl.DataFrame) -> pl.DataFrame:
    """Add each gene's frequency with its Clopper-Pearson interval."""
    pairs = table.select("samples", "assayed").unique()
    hit, total = pairs.to_numpy().T.astype(np.float64)
    low, high = clopper_pearson(hit, total)
    intervals = pairs.with_columns(frequency=hit / total, frequency_low=low, frequency_high=high)
    return table.join(intervals, on=["samples", "assayed"], maintain_order="left")


def _rarest_driver(background: Background) -> float | None:
    """The share of tumours whose missense mutations make the median gene a finding 90% of the time."""
    genes = background.genes
    mean, shape, tumours = genes.select(
        pl.col("expected_missense", "missense_shape", "assayed").median()
    ).row(0)
    counts = np.arange(1, 2 * int(tumours) + 2)
    needed = counts[upper_tail(counts, mean, shape) < MAX_Q / len(genes)]
    if not len(needed):
        return None
    extra = np.arange(1, int(tumours) + 1)
    enough = extra[upper_tail(needed[0], mean + extra, 1e6) >= 0.9]
    return float(enough[0] / tumours) if len(enough) else None
