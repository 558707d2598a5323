"""Fit the background to a cohort, part by part."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from oncoscale.arrays import Mask
from oncoscale.background.catalogue import Catalogue, catalogue
from oncoscale.background.counts import (
    FRAMESHIFT,
    MISSENSE,
    coding_mutations,
    count_table,
    repeats,
    same_event,
)
from oncoscale.background.covariates import prior_bias, reference_terms
from oncoscale.background.model import Background, added_genes
from oncoscale.background.mutability import acid_pairs
from oncoscale.background.prior import shipped_prior
from oncoscale.background.rates import fit_rates
from oncoscale.background.spectrum import fit_spectrum
from oncoscale.calls import Calls, judge_calls
from oncoscale.calls.hypermutation import NONE, OTHER
from oncoscale.cohort import Cohort
from oncoscale.cohort.blocks import gene_slices
from oncoscale.cohort.codes import WORD, tally
from oncoscale.cohort.mutations import CLASSES
from oncoscale.parallel import local_map, pmap
from oncoscale.reference.model import Reference

#: How many tumours with the same substitution count towards a gene's total. More are evidence of another
#: kind, which the cluster test weighs against the overdispersion of sites.
SAME_SUBSTITUTION = 2
#: A stratum of fewer tumours is tested only with the others.
SMALLEST_PART = 20
#: A class of fewer hypermutated tumours is fitted with the class ``other``.
SMALLEST_CLASS = 8

_UNUSED = ("damaging", "center", "known_snp", "unconfirmed", "population_af", "normal_vaf", "depth")
_IN_PARTS = ("row", "tumour", "class", "effect", "vaf", "chrom", "acids", "independent", "repeated")


def fit_background(
    cohort: Cohort,
    *,
    reference: Reference | None = None,
    prior: pl.DataFrame | None = None,
) -> Background:
    """Estimate the mutations that each gene would have without selection.

    The ordinary tumours and each class of hypermutated ones are fitted apart, and so is each stratum of the former.

    Parameters
    ----------
    cohort
        Its calls are judged first, unless `judge_calls` has done so.
    reference
        Adds coding sequences, site counts and covariates to what the prior knows.
    prior
        In place of the prior that ships with oncoscale.
    """
    calls = judge_calls(cohort)
    mutations = coding_mutations(calls, _UNUSED)
    # Calls that are set aside still show that their genes exist, and how long they are.
    aside = coding_mutations(replace(calls, mutations=calls.set_aside), _UNUSED)
    genes = catalogue(calls, [mutations, aside], shipped_prior() if prior is None else prior, reference)
    samples = calls.samples.select(
        "sample",
        calls.strata(),
        "hypermutation",
        burden=np.bincount(mutations["tumour"].to_numpy(), minlength=len(calls.samples)),
        counted=pl.col("hypermutation") == NONE,
        assay=genes.assay,
        tumour=pl.int_range(pl.len(), dtype=pl.Int32),
    )
    mutations = _assayed(mutations.drop("transcript"), genes)
    named = pl.col("hypermutation")
    layer = samples.select(
        pl.when("counted")
        .then(named)
        .when(pl.len().over(named) >= SMALLEST_CLASS)
        .then(named)
        .otherwise(pl.lit(OTHER))
    ).to_series()
    classes = [(layer == name).to_numpy() for name in tally(layer)]
    ordinary = samples["stratum"].set(~samples["counted"], None)
    strata = [
        ordinary.eq_missing(name).to_numpy()
        for name, size in tally(ordinary).items()
        if SMALLEST_PART <= size < ordinary.count()
    ]
    mutations = _marked(mutations, classes)
    tasks = [_part(genes, samples, mutations, chosen, reference) for chosen in classes]
    if strata:
        by_stratum = _marked(mutations, strata)
        tasks += [_part(genes, samples, by_stratum, chosen, reference) for chosen in strata]
    fitted = pmap(_fit_part, tasks)
    layers = fitted[: len(classes)]
    return replace(
        layers[0],
        samples=samples,
        mutations=mutations.drop("listed"),
        genes=added_genes([layer.genes for layer in layers]),
        layers=tuple(layers),
        parts=tuple(fitted[1:]),
        set_aside=calls.set_aside,
        notes=(*genes.notes, *_notes(calls, mutations)),
    )


class _Part(NamedTuple):
    """Some tumours, with few columns of their ``mutations``, and for a spectrum all of the ``independent`` ones."""

    genes: Catalogue
    samples: pl.DataFrame
    mutations: pl.DataFrame
    independent: pl.DataFrame
    reference: Reference | None


def _part(
    genes: Catalogue,
    samples: pl.DataFrame,
    mutations: pl.DataFrame,
    chosen: Mask,
    reference: Reference | None,
) -> _Part:
    own = pl.Series(chosen[mutations["tumour"].to_numpy()])
    narrow = mutations.select(_IN_PARTS).filter(own).cast({"chrom": WORD})
    wide = mutations.clear() if reference is None else mutations.filter(own & mutations["independent"])
    return _Part(genes, samples.filter(chosen), narrow, wide, reference)


def _fit_part(part: _Part) -> Background:
    """The background of some tumours, from their mutations alone."""
    genes, samples, mutations, independent, reference = part
    size, assays = len(genes.genes), genes.covered.shape[1]
    assay, fitted = genes.assay[mutations["tumour"].to_numpy()], mutations["independent"].to_numpy()
    counts = [count_table(mutations, size, fitted & (assay == number)) for number in range(assays)]
    spectrum = None if reference is None else fit_spectrum(independent, reference)
    if reference is None or spectrum is None:
        rates = fit_rates(genes, counts, np.zeros((size, 0)), prior_bias(genes.genes))
    else:
        rates = fit_rates(
            genes, counts, *reference_terms(genes.genes, reference.covariates, spectrum.opportunity)
        )
    observed = count_table(mutations, size).astype(np.int64)
    assayed = genes.covered @ np.bincount(samples["assay"].to_numpy(), minlength=assays)
    table = genes.genes.select(
        "gene",
        "length",
        "protein_length",
        "entry",
        "kind",
        "prior_weight",
        "captured",
        assayed=assayed,
        assayed_all=assayed,
        **{f"observed_{name}": observed[:, number] for number, name in enumerate(CLASSES)},
        **{f"expected_{name}": rates.expected[:, number] for number, name in enumerate(CLASSES)},
        shape=1 / np.expm1(rates.variance),
        local_rate=rates.local,
        truncating_rate=rates.truncating_local,
        missense_shape=rates.missense_shape,
        truncating_shape=rates.truncating_shape,
        neutral=rates.neutral,
    )
    return Background(samples, mutations, table, spectrum.site_weights if spectrum else _no_sequence)


def _notes(calls: Calls, mutations: pl.DataFrame) -> list[str]:
    notes = []
    if 2 * mutations.select(pl.coalesce("pos", "residue").count()).item() < len(mutations):
        notes.append(
            "Most calls have no position, so an artefact that recurs at one site cannot be told from a driver."
        )
    if len(calls.set_aside):
        verdicts = ", ".join(f"{count:,} {name}" for name, count in tally(calls.set_aside["verdict"]).items())
        notes.append(
            f"Calls set aside from every test, frequency and figure: {verdicts}. set_aside.tsv has the reasons."
        )
    if classes := {
        name: count for name, count in tally(calls.samples["hypermutation"]).items() if name != NONE
    }:
        listed = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in classes.items())
        notes.append(f"Hypermutated tumours, each class tested against its own background: {listed}.")
    return notes


def _no_sequence(_gene: str) -> None:
    return None


def _assayed(coding: pl.DataFrame, genes: Catalogue) -> pl.DataFrame:
    """The mutations in assayed genes, each with its ``acids``, its gene's ``row`` and whether that is ``listed``."""
    row = coding["gene"].cast(pl.Enum(genes.genes["gene"]), strict=False).to_physical()
    mutations = coding.with_columns(row=row.cast(pl.Int32)).drop_nulls("row")
    rows = mutations["row"].to_numpy()
    assayed = genes.covered[rows, genes.assay[mutations["tumour"].to_numpy()]]
    return mutations.with_columns(acid_pairs(mutations), listed=genes.genes["listed"].gather(rows)).filter(
        assayed
    )


def _marked(mutations: pl.DataFrame, parts: list[Mask]) -> pl.DataFrame:
    """With the columns of `_independent`, as they are when each of some disjoint sets of tumours is fitted alone."""
    part = np.argmax([*parts, np.ones_like(parts[0])], axis=0)
    marks = local_map(
        lambda block: _independent(
            block.with_columns(
                own=pl.col("row") * (len(parts) + 1) + pl.lit(part[block["tumour"].to_numpy()])
            )
        ),
        gene_slices(mutations),
    )
    return mutations.with_columns(pl.concat(marks, rechunk=True))


def _independent(mutations: pl.DataFrame) -> pl.DataFrame:
    """Which mutations count towards their gene's total, and which are ``repeated``. ``own`` numbers gene and part."""
    indel = (pl.col("class") >= FRAMESHIFT) | (pl.col("ref") == "-") | (pl.col("alt") == "-")
    allowed = pl.when(indel).then(1).otherwise(SAME_SUBSTITUTION)
    unlisted = (
        mutations.select("own", "residue")
        .with_row_index()
        .filter(~mutations["listed"])
        .sort("residue", "index")
    )
    last = pl.int_range(pl.len()).is_in(unlisted.unique("own", keep="last")["index"].cast(pl.Int64).implode())
    earlier = repeats(mutations, "own")
    # Without a residue no cluster test can weigh a change's repeats, so they count here.
    unplaced = pl.col("residue").is_null() & (pl.col("class") == MISSENSE)
    independent = ((earlier < allowed) | unplaced) & ~pl.col("redundant") & ~last & ~same_event(mutations)
    return mutations.select(independent=independent, repeated=earlier > 0)
