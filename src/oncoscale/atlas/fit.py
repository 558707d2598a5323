"""Fit an atlas: neutral rates from all cohorts, then each cohort's selection without the others'."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from oncoscale.atlas.clusters import with_bases
from oncoscale.atlas.model import SCHEMAS, TYPE_SCHEMA, Atlas
from oncoscale.atlas.own import source_sites
from oncoscale.atlas.residues import SITE_SHAPE, missense_calls, residue_means
from oncoscale.background.prior_fit import NeutralFit, fit_prior, prior_sites
from oncoscale.background.prior_weights import log_weights
from oncoscale.calls import judge_calls
from oncoscale.cohort import NONSILENT, Cohort
from oncoscale.cohort.mutations import CLASSES
from oncoscale.defaults import MAX_Q
from oncoscale.stats.combine import SMALLEST, weighted
from oncoscale.stats.counts import upper_tail
from oncoscale.stats.fdr import benjamini_hochberg
from oncoscale.study import Study

#: A smaller cohort adds to the neutral rates only: its counts would be those of single patients.
FEWEST_TUMOURS = 10
#: A residue is stored if chance gives its count less often than this, and never for one tumour.
STORED_LEVEL = 1e-3


@dataclass(frozen=True, eq=False)
class Part:
    """What one cohort adds to an atlas: a row of its types, and tables that cover all the listed genes."""

    summary: dict[str, object]
    genes: pl.DataFrame
    residues: pl.DataFrame
    clusters: pl.DataFrame


def fit_atlas(cohorts: Mapping[str, Callable[[], Cohort]]) -> Atlas:
    """The atlas of these cancer types. Each is read when it is needed, so that one is in memory at a time."""
    names = sorted(cohorts)
    neutral = fit_prior([prior_sites(judge_calls(cohorts[name]())) for name in names])
    parts = {}
    for name in names:
        if len((cohort := cohorts[name]()).samples) >= FEWEST_TUMOURS:
            parts[name] = fit_part(cohort, neutral.genes)
    return assemble(with_weights(neutral, parts), parts)


def with_weights(neutral: NeutralFit, parts: Mapping[str, Part]) -> pl.DataFrame:
    """The genes with their ``log_weight``, fitted to which of them are a driver in any of the parts."""
    selected = np.zeros(len(neutral.genes))
    for part in parts.values():
        selected[_judged(part, neutral.genes).filter("driver")["entry"].to_numpy()] = 1
    fitted = pl.Series(log_weights(neutral.traits, selected).round(2), dtype=pl.Float32)
    return neutral.genes.with_columns(log_weight=fitted)


def _judged(part: Part, genes: pl.DataFrame) -> pl.DataFrame:
    """A part's genes with their ``log_p`` under the weights of ``genes``, and whether each is a ``driver``."""
    weights = np.exp(genes["log_weight"].to_numpy().astype(np.float64))[part.genes["entry"].to_numpy()]
    p = weighted(part.genes["p"].to_numpy(), weights / weights.mean())
    return part.genes.with_columns(driver=benjamini_hochberg(p) < MAX_Q, log_p=np.log10(p).round(1))


def fit_part(cohort: Cohort, neutral: pl.DataFrame) -> Part:
    """A cohort's selection by gene, class, residue and cluster, against ``neutral`` rates and with no weights."""
    even = Atlas(neutral.with_columns(log_weight=pl.lit(0, pl.Float32)))
    study = Study(replace(cohort, reference=None), prior=even, atlas=False)
    cohort, genes = study.cohort, study.background.genes.drop_nulls("entry")
    entries = genes.select("gene", "entry")
    evidence = study.drivers.drivers.select("gene", "samples", "p")
    table = genes.select(
        "gene",
        "entry",
        *(f"observed_{name}" for name in CLASSES),
        *((pl.col(f"expected_{name}") * pl.col("local_rate")).round_sig_figs(2) for name in CLASSES[1:]),
    ).join(evidence, on="gene")
    burdens = np.bincount(
        cohort.index(cohort.mutations.filter(pl.col("effect").is_in(NONSILENT))),
        minlength=len(cohort.samples),
    )
    summary = {
        "tumours": len(cohort.samples),
        "source_sites": source_sites(cohort),
        "burden_deciles": pl.Series(np.quantile(burdens, np.arange(1, 10) / 10)).round_sig_figs(2).to_list(),
    }
    return Part(
        summary, table, _residues(study).join(entries, on="gene"), _clusters(study).join(entries, on="gene")
    )


def assemble(genes: pl.DataFrame, parts: Mapping[str, Part]) -> Atlas:
    """The atlas of these neutral rates, and of the parts that were fitted against them."""
    if not parts:
        return Atlas(genes)
    counts = np.zeros((2, len(genes), len(parts)), np.uint32)
    for column, part in enumerate(parts.values()):
        counts[:, part.genes["entry"].to_numpy(), column] = (
            part.genes.select("samples", "observed_silent").to_numpy().T
        )

    def stacked(name: str, tables: list[pl.DataFrame]) -> pl.DataFrame:
        schema = SCHEMAS[name]
        typed = (table.with_columns(type=pl.lit(kind)) for kind, table in zip(parts, tables, strict=True))
        return pl.concat(table.select(schema.names()).cast(schema) for table in typed).sort(schema.names())

    atlas = Atlas(
        genes,
        pl.DataFrame([{"type": name, **part.summary} for name, part in parts.items()], TYPE_SCHEMA),
        counts[0],
        counts[1],
        stacked("selection", [_judged(part, genes) for part in parts.values()]),
        stacked("residues", [part.residues for part in parts.values()]),
        stacked("clusters", [part.clusters for part in parts.values()]),
    )
    # This keeps selection only for the genes that are a driver somewhere.
    return atlas.without([])


def _residues(study: Study) -> pl.DataFrame:
    """The residues with more missense mutations than their gene's neutral rate gives."""
    background = study.background
    residues = (
        missense_calls(background, background.genes["gene"])
        .drop_nulls("residue")
        .group_by("gene", "residue")
        .agg(
            pl.col("ref_aa").drop_nulls().mode().min(),
            pl.col("rate").max().fill_null(1).round_sig_figs(2),
            first=pl.min("place"),
            last=pl.max("place"),
            tumours=pl.n_unique("sample"),
        )
        .filter(pl.col("tumours") >= 2)
        .join(residue_means(background), on="gene")
    )
    p = upper_tail(residues["tumours"], residues["mean"] * residues["rate"], SITE_SHAPE)
    return residues.with_columns(log_p=np.log10(np.maximum(p, SMALLEST)).round(1)).filter(p < STORED_LEVEL)


def _clusters(study: Study) -> pl.DataFrame:
    found = study.hotspots.hotspots.filter(pl.col("q") < MAX_Q, pl.col("samples") >= 2)
    return with_bases(found.select("gene", "start", "end", tumours="samples"), study.background)
