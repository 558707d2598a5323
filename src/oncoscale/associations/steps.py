"""Which of a study's features are tested, and the reading of what they are tested against."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from oncoscale.analysis import Result
from oncoscale.arrays import Mask
from oncoscale.associations.design import with_modules
from oncoscale.associations.measures import read_drug_names
from oncoscale.associations.transfer import cluster_features, transfer_clusters
from oncoscale.associations.validation import FindClusters
from oncoscale.features import Features
from oncoscale.features.events import commonest
from oncoscale.hotspots.find import cluster_residues, published_options
from oncoscale.io.gene_sets import read_gene_sets
from oncoscale.io.matrices import cluster_file, each_matrix, read_clusters, read_drugs, read_expression
from oncoscale.io.text import Source
from oncoscale.pathways import find_pathways
from oncoscale.recorder import Recorder
from oncoscale.rules.steps import PANEL_FEATURES
from oncoscale.study import Study

#: A cohort with fewer drivers than the first also has this many of its commonest genes tested.
FEW_DRIVERS, STAND_INS = 5, 20
#: The most genes that are tested because they are drivers in the atlas.
FROM_ATLAS = 25


def read_outcomes(
    study: Study, expression: Any, gene_sets: Any, drugs: Any, drug_names: Any = None
) -> dict[str, Any]:
    """The contents of those of these inputs that were given, by their options' names."""
    given: dict[str, Any] = {
        "gene_sets": (read_gene_sets, gene_sets),
        "drugs": (read_drugs, drugs),
        "drug_names": (read_drug_names, drug_names),
        "expression": (read_expression, expression),
    }
    outcomes = study.step(
        "read_outcomes",
        lambda: {name: read(sources) for name, (read, sources) in given.items() if _is_given(sources)},
    )
    if in_folders := [
        file for matrix in each_matrix(outcomes.get("expression", ())) for file in matrix.parts
    ]:
        study.step("read_outcomes", lambda: Result(inputs=tuple(in_folders)))
    return outcomes


def _is_given(sources: Any) -> bool:
    return sources is not None and not (isinstance(sources, list | dict) and not sources)


def clusters_anew(study: Study, features: Features, as_published: bool) -> FindClusters:
    """A function that finds the clusters of the features' genes in some of the tumours, with a fit of their own."""

    def find(tumours: Mask) -> pl.DataFrame:
        half = replace(study, cohort=study.cohort.take(pl.Series(tumours)), by=None, recorder=Recorder())
        tested = features.table.filter(kind="gene")["feature"]
        genes = tested.filter(tested.is_in(half.background.genes["gene"].implode())).to_list()
        settings = published_options(half.cohort) if as_published else {}
        return cluster_residues(half.background, genes=genes, **settings).hotspots

    return find


def tested_features(
    study: Study,
    *,
    genes: Sequence[str],
    hotspots: Source | None,
    as_published: bool,
    min_samples: int | None,
) -> Features:
    """The given genes or clusters; else the drivers, their parts and modules, and some further genes.

    ``min_samples`` is None where there is neither expression nor drug response, and so no use for further genes.
    """
    names = study.names_among(study.background.genes["gene"])
    genes = names.require(genes)
    if hotspots is not None:
        clusters = read_clusters(hotspots)
        if file := cluster_file(hotspots):
            study.step("read_clusters", lambda: Result(inputs=(file,)))
        clusters = clusters.with_columns(gene=pl.Series(names.spelt(clusters["gene"]), dtype=pl.String))
        brought = clusters.unique().sort(pl.all()).filter(pl.col("gene").is_in(genes) | (not genes))
        study.step(
            "transfer", lambda: transfer_clusters(study.background, brought, calibrate=not as_published)
        )
        return cluster_features(study.grouped, study.gene_features, brought, genes=genes)
    if genes or as_published:
        genes = genes or [*_drivers(study), *_further_genes(study, min_samples)]
        settings = published_options(study.cohort) if as_published else {}
        found = study.step("hotspots", lambda: cluster_residues(study.background, genes=genes, **settings))
        return cluster_features(study.grouped, study.gene_features, found.hotspots, genes=genes)
    features = study.features
    if genes := _further_genes(study, min_samples):
        clusters = study.hotspots.hotspots.filter(pl.col("gene").is_in(genes))
        features = features.join(cluster_features(study.grouped, study.gene_features, clusters, genes=genes))
    return with_modules(features, _modules(study))


def _modules(study: Study) -> pl.DataFrame:
    """The study's modules. Shuffles and bootstraps only describe modules, so none are run for this."""
    if "pathways" in study.recorder.steps:
        return study.recorder.steps["pathways"].modules
    events = study.driver_features
    return study.step(
        "pathways", lambda: find_pathways(events, seed=study.seed, permutations=0, bootstraps=0).modules
    )


def _drivers(study: Study) -> list[str]:
    return study.driver_features.table.filter(kind="gene")["feature"].to_list()


def _further_genes(study: Study, min_samples: int | None) -> list[str]:
    """The genes beside the drivers that are tested against expression and drugs.

    They are the atlas's drivers that are likeliest here, and all the genes of a panel. In an exome the commonest genes
    are long passengers, so those are tested only for want of drivers.
    """
    if min_samples is None:
        return []
    whole, drivers = study.gene_features, _drivers(study)
    genes = whole.take((whole.table["kind"] == "gene").to_numpy())
    most = len(genes) if len(genes) <= PANEL_FEATURES else STAND_INS * (len(drivers) < FEW_DRIVERS)
    further = commonest(genes, most, min_samples).names
    if study.support is not None:
        common = genes.table.filter(genes.counts >= min_samples).select(gene="feature")
        known = study.support.genes.join(common, on="gene").filter(~pl.col("gene").is_in(drivers))
        further = [*further, *known.sort(-pl.col("share"), "gene")["gene"].head(FROM_ATLAS)]
    return sorted({*further} - {*drivers})
