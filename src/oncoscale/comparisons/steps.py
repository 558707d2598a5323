"""The steps that compare a study's groups, or the study with the atlas."""

import numpy as np
import polars as pl

from oncoscale.analysis import Result
from oncoscale.arrays import Floats
from oncoscale.atlas.model import Atlas
from oncoscale.atlas.own import own_types
from oncoscale.background.territory import burdens, megabases
from oncoscale.cohort import NONSILENT
from oncoscale.cohort.ledger import some
from oncoscale.comparisons.burden import compare_burden, mixed
from oncoscale.comparisons.tables import ATLAS_TYPES, THIS_COHORT, TUMOUR_BURDEN
from oncoscale.comparisons.with_type import burden_odds, type_burdens, type_differences
from oncoscale.defaults import WHOLE_COHORT
from oncoscale.errors import InputError
from oncoscale.io.events import names_of
from oncoscale.options import Names
from oncoscale.rules.counting import MIN_SAMPLES
from oncoscale.rules.selection import crossed
from oncoscale.rules.steps import PANEL_FEATURES, cancers_and_groups, compare_features
from oncoscale.rules.tables import DIFFERENCES
from oncoscale.study import Study

PIPELINES = (
    "The calls of {} come from another pipeline. Depth, purity, capture kits, callers and the lack of a normal can "
    "each change a gene's frequency, or the burden."
)
OWN_TUMOURS = (
    "{} holds some of these very tumours, so the differences are understated and the p-values do not hold."
)


def against_groups(study: Study, genes: Names | None) -> None:
    """The steps ``differences``, unless it has run, and ``burden``."""
    cancers, groups = cancers_and_groups(study)
    if groups is not None:
        sizes = groups.alias("group").to_frame().select(pl.len().over("group")).to_series()
        groups = groups.set(sizes < MIN_SAMPLES, None)
    if groups is None or groups.drop_nulls().n_unique() < 2:
        study.step("burden", lambda: Result(tumour_burden=_tumours(study, None)))
        return
    if "differences" not in study.recorder.steps:
        compare_features(study, genes)
    study.step("burden", lambda: _burden_by_group(study, cancers, groups))


def require_groups(study: Study) -> None:
    if study.by is None:
        raise InputError("say what to compare: give --by COLUMN or --with TYPE")
    sizes = study.grouped.column(study.by).drop_nulls().alias("group").value_counts().sort("group")
    if (sizes["count"] >= MIN_SAMPLES).sum() < 2:
        found = some(f"{name} ({count:,})" for name, count in sizes.rows()) or "none"
        raise InputError(
            f"a comparison needs two groups of {MIN_SAMPLES} tumours; those of {study.by} are: {found}"
        )


def _tumours(study: Study, groups: pl.Series | None) -> pl.DataFrame:
    tumours = burdens(study.grouped, study.background.genes, study.prior.genes)
    rate = pl.col("mutations") / pl.col("megabases")
    return TUMOUR_BURDEN(tumours.with_columns(group=groups, per_megabase=rate))


def _burden_by_group(study: Study, cancers: pl.Series, groups: pl.Series) -> Result:
    """Panels favour drivers, so rates of different assays are never ranked together."""
    tumours, inside = _tumours(study, groups), groups.is_not_null()
    cohort, groups, cancers = study.grouped, groups.drop_nulls(), cancers.filter(inside)
    strata = cancers if mixed(cancers, groups) else pl.repeat(WHOLE_COHORT, len(groups), eager=True)
    shown, (panels, numbers), notes = tumours["per_megabase"].filter(inside), cohort.assays(), []
    assay = pl.Series(numbers).filter(inside)
    if mixed(by_assay := crossed(strata, assay.cast(pl.String)), groups) or assay.n_unique() == 1:
        tested, strata = shown.to_numpy(), by_assay
    else:
        common = frozenset.intersection(
            *(panel for own in assay.unique() if (panel := panels[own]) is not None)
        )
        counted = cohort.mutations.select(
            pl.col("gene").is_in(sorted(common)) & pl.col("effect").is_in(NONSILENT)
        )
        tested = np.bincount(cohort.carriers, counted.to_series(), len(inside))[inside.to_numpy()]
        notes.append(
            f"The groups had different assays, so the test of burden counts only the {len(common):,} genes that all "
            "share."
        )
    table = compare_burden(shown, tested, groups, strata)
    return Result(tumour_burden=tumours, group_burden=table, notes=tuple(notes))


def among_types(study: Study, compared: str | None = None) -> None:
    """The step ``atlas_types``, if the atlas has any."""
    atlas = study.prior
    if atlas.types.is_empty():
        return
    likeness, own = (
        study.support.likeness if study.support else {},
        own_types(atlas, study.cohort, study.background),
    )
    name, deciles = pl.col("type"), pl.col("burden_deciles").list
    places = {"median": 4, "lowest_decile": 0, "highest_decile": 8}
    table = atlas.types.with_columns(
        likeness=name.replace_strict(likeness, default=None, return_dtype=pl.Float64).round(4),
        own=name.is_in(own),
        compared=name.eq_missing(pl.lit(compared, pl.String)),
        **{column: deciles.get(place) / megabases(atlas.genes) for column, place in places.items()},
    )
    table = table.sort("likeness", "type", descending=[True, False], nulls_last=True)
    study.step("atlas_types", lambda: Result(atlas_types=ATLAS_TYPES(table)))


def against_type(study: Study, name: str, genes: Names | None) -> None:
    """The steps ``differences``, ``burden`` and ``atlas_types``."""
    known = study.prior.types["type"].to_list()
    if not known:
        raise InputError(
            "this prior holds no cancer types to compare with: make it anew with `oncoscale prior`"
        )
    same = [
        own for own in known if own.casefold() in (name.casefold(), name.casefold().removeprefix("tcga-"))
    ]
    if not same:
        raise InputError(f"the atlas has no type {some([name])!r}; its types are: {some(known, 100)}")
    name = name if name in same else same[0]
    study.step("differences", lambda: _differences(study, name, genes))
    study.step("burden", lambda: Result(tumour_burden=_tumours(study, None)))
    among_types(study, name)


def _differences(study: Study, name: str, listed: Names | None) -> Result:
    atlas, cohort = study.prior, study.cohort
    column = atlas.types["type"].to_list().index(name)
    size, deciles = atlas.types.select("tumours", "burden_deciles").row(column)
    mutated = atlas.mutated[:, column].astype(np.int64)
    said = (
        PIPELINES.format(name),
        *[OWN_TUMOURS.format(name)] * (name in own_types(atlas, cohort, study.background)),
    )
    # Two symbols of one gene are one row, under the first.
    genes = study.background.genes.select("gene", "entry").drop_nulls()
    calls = cohort.mutations.select("gene", "effect", cohort.carriers)
    hits = (
        calls.filter(pl.col("effect").is_in(NONSILENT))
        .join(genes, on="gene")
        .select("tumour", "entry")
        .unique()
    )
    chosen, notes = _chosen(study, name, genes, listed)
    genes = genes.sort(~pl.col("gene").is_in(chosen), "gene").unique(
        "entry", keep="first", maintain_order=True
    )
    entry, (panels, assay) = genes["entry"].to_numpy(), cohort.assays()
    assayed = np.column_stack(
        [np.ones(len(genes), bool) if own is None else genes["gene"].is_in(list(own)) for own in panels]
    )
    # A tumour's mutated genes, scaled up by the share of the type's that its assay would have seen.
    seen = np.maximum(mutated[entry] @ assayed, 1) / max(mutated.sum(), 1)
    burden = np.bincount(hits["tumour"], minlength=len(assay)) / seen[assay]
    ours, tumours = np.bincount(hits["entry"], minlength=len(mutated))[entry], assayed @ np.bincount(assay)
    tables = np.column_stack([ours, np.maximum(tumours - ours, 0), mutated[entry], size - mutated[entry]])
    enough = ours + mutated[entry] >= (MIN_SAMPLES if listed is None else 1)
    tested = genes["gene"].is_in(chosen).to_numpy() & enough & (tumours > 0)
    if not tested.any():
        return Result(differences=DIFFERENCES(), notes=(*said, *notes))
    theirs, neutral = type_burdens(deciles, mutated.sum() / size), _passenger_shares(atlas, name)[entry]
    odds = burden_odds(tables[tested], assayed[tested], assay, burden, theirs, neutral[tested])
    table = type_differences(tables[tested], odds).with_columns(
        genes=genes["gene"].filter(tested), group=pl.lit(THIS_COHORT), cancer_type=pl.lit(WHOLE_COHORT)
    )
    facts = {"groups": {THIS_COHORT: len(assay), name: size}, "features": len(table)}
    return Result(differences=DIFFERENCES(table.sort("q", "p", "genes")), notes=(*said, *notes), facts=facts)


def _passenger_shares(atlas: Atlas, name: str) -> Floats:
    """For each of the atlas's genes, the share of its mutations in a type that chance explains; 1 if no driver."""
    drivers, shares = atlas.selection.filter("driver", type=name), np.ones(len(atlas.genes))
    expected, observed = (pl.sum_horizontal(f"^{kind}_.*$") for kind in ("expected", "observed"))
    shares[drivers["entry"].to_numpy()] = drivers.select((expected / observed.clip(1)).clip(0, 1)).to_series()
    return shares


def _chosen(
    study: Study, name: str, genes: pl.DataFrame, listed: Names | None
) -> tuple[list[str], tuple[str, ...]]:
    """The listed genes; else all of a panel; else the drivers here and in the type. With notes."""
    if listed is not None:
        names = study.names_among(genes["gene"])
        given = names_of(listed)
        unknown = [gene for gene in given if not names.get(gene)]
        if len(unknown) == len(given):
            raise InputError("none of the listed genes is both in the atlas and assayed in this cohort")
        note = f"Listed names that the atlas lacks, or that were not assayed: {some(unknown)}."
        return names.spelt(given), (note,) * bool(unknown)
    if len(genes) <= PANEL_FEATURES:
        return genes["gene"].to_list(), ()
    theirs = genes.join(study.prior.selection.filter("driver", type=name), on="entry", how="semi")
    return [*study.driver_features.names, *theirs["gene"]], ()
