"""Summaries from which an outcome by cluster can be drawn without the matrix."""

import numpy as np
import polars as pl

from oncoscale.analysis import Result
from oncoscale.associations.align import Sheet
from oncoscale.associations.design import PARTS, Design, feature_keys
from oncoscale.associations.tables import DRUG_LEVELS, EXPRESSION_LEVELS, NO_DRIVER, WILD_TYPE
from oncoscale.defaults import MAX_Q, WHOLE_COHORT

#: A gene's strongest targets, and drugs, that are summarised.
_TARGETS, _DRUGS = 3, 8


def expression_levels(sheet: Sheet, design: Design, tests: pl.DataFrame, genes: pl.DataFrame) -> pl.DataFrame:
    """For each gene with a significant association: its own expression, and that of its strongest targets.

    What is found in one group is summarised in the whole cohort too, after the cohort's own findings.
    """
    found = pl.concat([rows.select("group", "gene") for rows in (tests.filter(pl.col("q") < MAX_Q), genes)])
    own = (
        found.unique(maintain_order=True)
        .with_columns(target="gene")
        .filter(pl.col("target").is_in(sheet.names.implode()))
    )
    strongest = genes.filter(pl.col("target") != pl.col("gene")).sort("p", "target").select(own.columns)
    if WHOLE_COHORT in dict(design.scopes(sheet.tumours)):
        own, strongest = (
            pl.concat([rows, rows.with_columns(group=pl.lit(WHOLE_COHORT))]) for rows in (own, strongest)
        )
    levels = _levels(sheet, design, pl.concat([own, _leading(strongest, _TARGETS)]))
    keys = ["group", "feature", "target"]
    q = genes.filter(gene_set=WHOLE_COHORT).select(*keys, "q")
    return EXPRESSION_LEVELS(levels.join(q, on=keys, how="left", maintain_order="left"))


def drug_levels(sheet: Sheet, design: Design, tests: pl.DataFrame) -> pl.DataFrame:
    """For each gene with a significant association: the response to its strongest drugs."""
    found = tests.filter(pl.col("q") < MAX_Q).select(group=pl.lit(WHOLE_COHORT), gene="gene", target="drug")
    levels = _levels(sheet, design.pooled(), _leading(found, _DRUGS)).rename({"target": "drug"})
    levels = levels.join(
        tests.select("feature", "drug", "q"), on=["feature", "drug"], how="left", maintain_order="left"
    )
    measures = tests.select("drug", "measure").unique()
    return DRUG_LEVELS(levels.join(measures, on="drug", how="left", maintain_order="left"))


def _leading(wanted: pl.DataFrame, most: int) -> pl.DataFrame:
    return wanted.unique(maintain_order=True).filter(pl.int_range(pl.len()).over("group", "gene") < most)


def of_likely_drivers(result: Result) -> Result:
    """Where features count likely drivers alone, the samples without one may still be mutated."""
    renamed = pl.col("feature").replace(WILD_TYPE, NO_DRIVER)
    names = {EXPRESSION_LEVELS.name, DRUG_LEVELS.name} & result.tables.keys()
    return result.replace(**{name: result.tables[name].with_columns(renamed) for name in names})


def _levels(sheet: Sheet, design: Design, wanted: pl.DataFrame) -> pl.DataFrame:
    has, assayed, scopes = (
        design.having(sheet.tumours),
        design.assayed(sheet.tumours),
        dict(design.scopes(sheet.tumours)),
    )
    keys = feature_keys(design.features).with_row_index("row").filter(pl.col("kind").is_in(["gene", *PARTS]))
    by_gene = keys.group_by("gene").agg("row", "feature")
    wanted = wanted.unique(maintain_order=True).join(by_gene, on="gene", maintain_order="left")
    summaries = []
    at = sheet.names.search_sorted(wanted["target"])
    for (group, gene, target, rows, names), row in zip(wanted.rows(), at, strict=True):
        values = sheet.values[row]
        wild = assayed[design.features.assay[rows[0]]] & ~has[rows].any(axis=0)
        order = np.argsort(values)
        order = order[scopes[group][order] & np.isfinite(values[order])]
        for name, mask in zip([*names, WILD_TYPE], [*has[rows], wild], strict=True):
            if len(chosen := values[order[mask[order]]]) >= design.min_samples:
                places = np.array([0.05, 0.25, 0.5, 0.75, 0.95]) * (len(chosen) - 1)
                box = np.interp(places, np.arange(len(chosen)), chosen)
                summaries.append((group, gene, target, name, len(chosen), *box.tolist()))
    schema = {name: kind for name, kind in EXPRESSION_LEVELS.schema.items() if name != "q"}
    return pl.DataFrame(summaries, schema, orient="row")
