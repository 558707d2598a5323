"""The step that lists a study's driver mutations, and the cohort that has only those."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from oncoscale.analysis import Result
from oncoscale.cohort import Cohort
from oncoscale.cohort.ledger import some
from oncoscale.cohort.mutations import CLASSES
from oncoscale.defaults import SMALLEST_COHORT
from oncoscale.mutations.marks import IS_LIKELY, SAME_MUTATION
from oncoscale.mutations.probability import unselected
from oncoscale.mutations.reasons import UNKNOWN
from oncoscale.mutations.summary import by_group, by_set, by_tumour
from oncoscale.mutations.tables import DRIVER_MUTATIONS

if TYPE_CHECKING:
    from oncoscale.study import Study


def describe_drivers(study: "Study", sets: Mapping[str, Sequence[str]] | None, least: float) -> Result:
    """The tables of mutations from the probability ``least``, of tumours, of groups and of gene ``sets``."""
    cohort, background, fitted = study.grouped, study.background, study.mutation_probabilities
    strangers = _strangers(study)
    if least == 0:
        rest = background.mutations.filter(pl.col("class") > 0).join(fitted, on="gene", how="anti")
        reason = pl.when(pl.col("gene").is_in(strangers)).then(pl.lit(UNKNOWN)).otherwise("reason")
        fitted = pl.concat([fitted, unselected(rest).with_columns(reason=reason)])
    order = ["probability", "gene", "residue", "protein_change", "effect", "tumour"]
    ranked = _named(fitted, study).sort(order, descending=[name == "probability" for name in order])
    tumours = by_tumour(ranked, cohort.samples["sample"])
    tables = {
        "driver_mutations": DRIVER_MUTATIONS(ranked.filter(pl.col("probability") >= least)),
        "tumour_drivers": tumours,
        "drivers_per_tumour": by_group(ranked, tumours, cohort.strata(study.by)),
    }
    notes = []
    if study.support is None:
        notes.append(
            "No other tumours vouch for these mutations, so only the selection that they show themselves counts."
        )
    if strangers:
        notes.append(
            f"The atlas has no gene named {some(strangers)}, so such mutations get 0."
            + " A --reference finds genes under their other names." * (study.reference is None)
        )
    if sets is not None:
        genes = background.genes["gene"]
        names = study.names_among(genes)
        tables["set_drivers"] = by_set(
            ranked, {name: names.spelt(own) for name, own in sets.items()}, cohort, genes
        )
        if missing := len(sets) - len(tables["set_drivers"]):
            notes.append(
                f"Gene sets left out, since none of their genes was assayed: {missing:,} of {len(sets):,}."
            )
    return Result(notes=tuple(notes)).replace(**tables)


def _strangers(study: "Study") -> list[str]:
    """The mutated genes that the atlas lacks, where the tumours are too few to show their selection themselves."""
    if len(study.cohort.samples) >= SMALLEST_COHORT or not study.atlas:
        return []
    changed = pl.sum_horizontal(f"observed_{name}" for name in CLASSES[1:]) > 0
    unknown = study.background.genes.filter(pl.col("entry").is_null(), changed)
    return unknown.join(study.mutation_probabilities, on="gene", how="anti")["gene"].sort().to_list()


def without_passengers(study: "Study") -> Cohort:
    """The grouped cohort in which each gene that may be a driver has only its likely driver mutations.

    The other genes keep all theirs, by which the tests of features judge each tumour's burden.
    """
    cohort, fitted = study.grouped, _named(study.mutation_probabilities, study)
    keys = SAME_MUTATION
    passengers = fitted.select(keys).join(fitted.filter(IS_LIKELY), on=keys, how="anti", nulls_equal=True)
    kept = cohort.mutations.join(passengers, on=keys, how="anti", nulls_equal=True, maintain_order="left")
    return replace(cohort, mutations=kept)


def _named(mutations: pl.DataFrame, study: "Study") -> pl.DataFrame:
    """Those of the grouped cohort, where a patient keeps one group's samples and can go by another one's name."""
    if study.grouped is study.cohort:
        return mutations
    named = mutations.with_columns(study.grouped.samples["sample"].gather(mutations["tumour"]))
    return named.join(
        study.grouped.mutations, on=SAME_MUTATION, how="semi", nulls_equal=True, maintain_order="left"
    )
