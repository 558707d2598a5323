"""What a feature does: its associations with expression, drug response and tumour type."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oncoscale.analysis import Result
from oncoscale.arrays import Ints
from oncoscale.associations.align import Sheet, align_drugs, align_expression
from oncoscale.associations.burden import burden_elsewhere
from oncoscale.associations.design import CLUSTERS, Design, with_outside
from oncoscale.associations.drugs import DrugTests
from oncoscale.associations.enrichment import enrichment
from oncoscale.associations.priors import driver_evidence
from oncoscale.associations.settings import MIN_SAMPLES
from oncoscale.associations.transfer import cluster_features
from oncoscale.associations.validation import FindClusters, halves, split_half
from oncoscale.associations.with_burden import with_burden
from oncoscale.cohort import Cohort
from oncoscale.defaults import DEFAULT_SEED, MAX_Q, WHOLE_COHORT
from oncoscale.features import Features
from oncoscale.gene_names import GeneNames
from oncoscale.io.header import find_column
from oncoscale.io.matrices import TISSUES, MatrixSources, read_drugs, read_expression
from oncoscale.pathways.events import spelt_sets
from oncoscale.reference import Reference
from oncoscale.rules.selection import apart_from

if TYPE_CHECKING:
    from oncoscale.associations.expression import ExpressionTests

_FOUND = pl.col("q") < MAX_Q


def find_associations(
    cohort: Cohort,
    features: Features,
    *,
    expression: MatrixSources | None = None,
    gene_sets: Mapping[str, Sequence[str]] | None = None,
    drugs: MatrixSources | None = None,
    drug_names: pl.DataFrame | None = None,
    drug_measure: str | None = None,
    drivers: pl.DataFrame | None = None,
    grouped_by: str | None = None,
    hypermutated: NDArray[np.bool_] | None = None,
    reference: Reference | None = None,
    calibrate: bool = True,
    stratify: bool = True,
    min_samples: int = MIN_SAMPLES,
    cross_validate: bool = False,
    find_clusters: FindClusters | None = None,
    seed: int = DEFAULT_SEED,
) -> Result:
    """Test features against expression, drug response and the groups of tumours (Poole et al. 2017).

    Each outcome gets a rank test; those of genes are combined over all genes and over each gene set. Every
    gene with a cluster gains the feature ``GENE:outside``, and its clusters are tested against each other.

    Parameters
    ----------
    features
        Their strata are the groups. If there is one stratum, a clinical column of tissues takes its place.
    expression, drugs
        With samples in rows or in columns. Samples that the cohort lacks are left out.
    drug_names, drug_measure
        As `read_drug_names` gives them, and the kind of measure that the responses are.
    drivers
        Each gene's p as a driver, which weights the tests of its features.
    grouped_by
        The name of what makes the groups. If it is a feature, it is not tested for enrichment in them.
    hypermutated
        A mask over the tumours. When stratifying, these are compared only with each other.
    reference
        Translates the stable IDs and old symbols of ``expression`` and ``gene_sets``.
    calibrate
        Use the permutation fit and the competitive test in place of Brown's method, allow for heavy ties and for
        burden, and weight the tests.
    stratify
        Rank and shuffle within groups and cancer types. Otherwise drugs are tested without regard to groups.
    find_clusters
        Gives each half of the cross-validation its own clusters. Without it they are those of ``features``.
    """
    groups, types = _divided(cohort, features)
    heavy = pl.Series(np.zeros(len(groups), bool) if hypermutated is None else hypermutated)
    known = groups.replace("unknown", None)
    anything = expression is not None or drugs is not None or known.drop_nulls().n_unique() > 1

    def design_of(features: Features) -> Design:
        evidence = np.ones(len(features)) if drivers is None else driver_evidence(features, drivers)
        burden = burden_elsewhere(cohort, features) if calibrate and anything else None
        blocks = _numbered(groups, types, heavy) if stratify else None
        return Design(features, groups, blocks, min_samples, burden, evidence if calibrate else None)

    design = design_of(with_outside(features))
    free = design
    if grouped_by is not None:
        apart = apart_from(design.features, grouped_by).table["feature"]
        free = design.of(design.features.table["feature"].is_in(apart.implode()).to_numpy())
    tables = [_in_groups(free, known, types)]

    if expression is not None:
        from oncoscale.associations.expression import ExpressionTests  # loads scipy.sparse

    outcomes: list[ExpressionTests | DrugTests] = []
    facts: dict[str, Any] = {
        "as_published": not (calibrate or stratify),
        "groups": known.drop_nulls().n_unique(),
    }
    if expression is not None:
        sheet = align_expression(read_expression(expression), cohort, reference)
        sets = spelt_sets(gene_sets or {}, GeneNames(sheet.names, reference).spelt)
        outcomes.append(ExpressionTests(sheet, sets, calibrate, seed))
    if drugs is not None:
        outcomes.append(
            DrugTests(align_drugs(read_drugs(drugs), cohort, drug_measure), drug_names, calibrate)
        )
    notes: list[str] = []
    for tests in outcomes:
        own = tests.tables(_by_tissue(design, tests, types))
        name, main = next(iter(own.items()))
        notes += tests.notes
        if untested := len(design.features) - main["feature"].n_unique():
            notes.append(
                f"{untested:,} of {len(design.features):,} features were not tested against {name}: they have fewer "
                f"than {min_samples} comparable tumours on one side."
            )
        if calibrate:
            mixed = _by_tissue(
                replace(design, blocks=_numbered(groups, types) if stratify else None), tests, types
            )
            own["burden_associations"] = tests.with_burden(mixed, own)
        tables.append(own)
    if cross_validate and outcomes:
        masks = halves(groups, [tests.sheet.tumours for tests in outcomes], seed)
        clusters = None if find_clusters is None else [find_clusters(mask) for mask in masks]
        split = design if clusters is None else design_of(_with_clusters(cohort, features, clusters))
        tables += [
            {
                "association_validation": split_half(
                    _by_tissue(split, tests, types), masks, clusters, tests.signed
                )
            }
            for tests in outcomes
        ]
    merged: dict[str, Any] = {}
    for name, table in (item for each in tables for item in each.items()):
        merged[name] = (
            pl.concat([merged[name], table]).sort("p", maintain_order=True) if name in merged else table
        )
    return Result(**merged, notes=tuple(notes), facts=facts)


def _in_groups(design: Design, groups: pl.Series, types: pl.Series) -> dict[str, pl.DataFrame]:
    """Enrichment in the groups; and where burden is held equal, also what that hides."""
    tables = enrichment(
        design.features, groups, _numbered(types), evidence=design.evidence, min_samples=design.min_samples
    )
    if design.burden is None or (tests := tables["enrichment"]).is_empty():
        return tables
    names, tumours = tests["group"].unique().sort(), np.flatnonzero(groups.is_not_null())
    members = np.array([groups.gather(tumours) == name for name in names], float)
    # Where the groups are the types, or unions of them, no type has tumours of two groups to compare.
    nested = types.gather(tumours).n_unique() == len(np.unique(_numbered(types, groups)[tumours]))
    mixed = replace(design, blocks=None if nested else _numbered(types))
    found = tests.filter(_FOUND).select("feature", target="group")
    hidden = with_burden(mixed, Sheet(names, tumours, members, None, ()), "group", found, only_higher=True)
    return tables | {"burden_associations": hidden}


def _with_clusters(cohort: Cohort, features: Features, clusters: Sequence[pl.DataFrame]) -> Features:
    """These clusters in place of the features' own, which all the tumours helped to find."""
    intervals = pl.concat(each.select("gene", "start", "end") for each in clusters).unique().sort(pl.all())
    kept = features.take(~features.table["kind"].is_in(CLUSTERS).to_numpy())
    added = cluster_features(cohort, features.whole, intervals)
    return kept.join(added.take((added.table["kind"] == "hotspot").to_numpy()))


def _divided(cohort: Cohort, features: Features) -> tuple[pl.Series, pl.Series]:
    """Each tumour's group, and its cancer type or tissue."""
    groups, types = features.samples["stratum"], cohort.strata()
    tissue = find_column(cohort.clinical.columns, *TISSUES)
    if tissue and types.n_unique() == 1 and cohort.column(tissue).drop_nulls().n_unique() > 1:
        types = cohort.strata(tissue)
        groups = types if groups.n_unique() == 1 else groups
    return groups if groups.n_unique() == 1 else groups.replace(WHOLE_COHORT, "all (group)"), types


def _numbered(*columns: pl.Series) -> Ints:
    """Each tumour's combination of values, as a number."""
    codes = np.column_stack([column.rank("dense").fill_null(0).to_numpy() for column in columns])
    return np.ravel_multi_index(tuple(codes.T), codes.max(axis=0, initial=0) + 1)


def _by_tissue(design: Design, tests: "ExpressionTests | DrugTests", types: pl.Series) -> Design:
    """Where the cohort does not tell tissues apart, the table of responses may."""
    sheet = tests.sheet
    if tests.outcome != "drug" or sheet.tissues is None or design.blocks is None or types.n_unique() > 1:
        return design
    tissues = pl.repeat(None, len(types), dtype=pl.String, eager=True).scatter(sheet.tumours, sheet.tissues)
    return replace(design, blocks=_numbered(pl.Series(design.blocks), tissues))
