"""From the mixture's posterior to a verdict on each call, and its reason."""

import functools
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from oncoscale.arrays import Floats, Ints, Mask, earlier_alike
from oncoscale.background.catalogue import TYPICAL_LENGTH
from oncoscale.background.prior import shipped_prior
from oncoscale.calls.batches import batches
from oncoscale.calls.changes import KINDS, Changes, distinct_changes
from oncoscale.calls.hypermutation import hypermutation
from oncoscale.calls.mixture import Fit, fit_mixture
from oncoscale.calls.model import Calls
from oncoscale.calls.priors import ARTEFACT, FREE, GERMLINE, MUTABLE, PASSENGER, PATTERNS, SELECTED, WEIGHTS
from oncoscale.cohort import Cohort
from oncoscale.cohort.codes import tally
from oncoscale.parallel import local_map, pmap

#: How much worse it is to set aside a selected change than to keep an error; and how much is added for a recurrent one
#: that is all that shows a driver. Setting aside a passenger is no worse.
LOSS, SOLE_LOSS = 5, 50
#: All the carriers of a change count as evidence if it is this much likelier selected than of a free origin.
SURE_ODDS = 3
#: A sign is given as a reason if it has at least this likelihood ratio.
REASON_RATIO = 3
#: Recurrence is a reason in itself if the most mutable site has less than this chance of so many carriers.
OUT_OF_REACH = 0.001

_VERDICTS = pl.Schema(
    {"index": pl.UInt32(), "verdict": pl.String(), "probability": pl.Float64(), "reason": pl.String()}
)
_READ = (
    *("gene", "effect", "pos", "ref", "alt", "context"),
    *("protein_change", "residue", "ref_aa", "alt_aa", "protein_length"),
    *("vaf", "depth", "normal_vaf", "population_af", "known_snp", "unconfirmed"),
)


def judge_calls(cohort: Cohort, *, batch: str | None = None, consume: bool = False) -> Calls:
    """Judge each coding call to be somatic, germline or an artefact, and class the hypermutated tumours.

    Each source's distinct changes are fitted as a mixture of passengers, selected changes, mutable sites, artefacts
    and inherited variants. A change is set aside when keeping it has the greater expected loss. Nothing that other
    cohorts show of selection is used. A cohort that has been judged is returned as it is.

    Parameters
    ----------
    batch
        The clinical column that names centres or batches; by default the calls' own ``center``.
    consume
        Whether to take the columns out of ``cohort.mutations``, so that the table is never in memory twice.
    """
    if isinstance(cohort, Calls):
        return cohort
    tumours = batches(cohort, batch)
    judged = pmap(_judged, [(calls, tumours) for calls in _units(cohort, tumours["unit"])])
    aside = pl.concat([_VERDICTS.to_frame(), *(unit.aside for unit in judged)]).sort("index")
    redundant, somatic = np.zeros(len(cohort.mutations), bool), np.ones(len(cohort.mutations), bool)
    somatic[aside["index"].to_numpy()] = False
    kinds = np.zeros((len(tumours), len(KINDS)), np.int64)
    for unit in judged:
        redundant[unit.redundant], kinds[unit.tumours] = True, unit.kinds
    classes = hypermutation(kinds, _coverage(cohort), cohort.strata())
    rejected = cohort.mutations[aside["index"]].hstack(aside.drop("index"))
    counts = {f"set aside as {name}": count for name, count in tally(rejected["verdict"]).items()}
    changed: dict[str, Any] = {
        "mutations": _kept(cohort.mutations, somatic, consume).with_columns(redundant=redundant[somatic]),
        "samples": cohort.samples.with_columns(classes),
        "dropped": {**cohort.dropped, **counts},
    }
    values = {field.name: getattr(cohort, field.name) for field in fields(cohort)}
    calls = Calls(**values | changed, rejected=rejected)
    vars(calls)["carriers"] = cohort.carriers.filter(somatic)
    return calls


def _units(cohort: Cohort, unit: pl.Series) -> list[pl.DataFrame]:
    """The coding calls of each unit, with their ``index`` among the cohort's and their ``tumour``."""
    calls = cohort.mutations.select(_READ).with_row_index().with_columns(cohort.carriers)
    coding = calls.filter(pl.col("effect") != "noncoding")
    if unit.n_unique() == 1:  # parting would copy them
        return [coding] * (not coding.is_empty())
    return coding.with_columns(unit.gather(coding["tumour"])).partition_by("unit")


def _kept(mutations: pl.DataFrame, somatic: Mask, consume: bool) -> pl.DataFrame:
    """Column by column, each in one piece: polars copies all of a table whose columns are cut differently."""
    table, kept = mutations if consume else mutations.clone(), pl.Series(somatic)
    return pl.DataFrame([table.drop_in_place(name).filter(kept).rechunk() for name in table.columns])


@functools.cache
def _lengths() -> pl.DataFrame:
    named = shipped_prior().select("length", "paralogous", gene="names").explode("gene")
    return named.unique("gene", keep="first", maintain_order=True)


def _coverage(cohort: Cohort) -> Floats:
    """The share of the exome that each tumour was assayed for."""
    panels, assay = cohort.assays()
    exome = float(shipped_prior()["length"].sum())

    def size(genes: frozenset[str]) -> float:
        known = _lengths().filter(pl.col("gene").is_in(genes))["length"]
        return float(known.sum()) + TYPICAL_LENGTH * max(len(genes) - len(known), 1)

    return np.array([1.0 if genes is None else size(genes) / exome for genes in panels])[assay]


class _Judged(NamedTuple):
    """A unit's calls that are set ``aside`` or ``redundant``, and its ``tumours`` x `KINDS` of the somatic ones."""

    aside: pl.DataFrame
    redundant: Ints
    tumours: Ints
    kinds: Ints


def _judged(task: tuple[pl.DataFrame, pl.DataFrame]) -> _Judged:
    calls, tumours = task
    changes = distinct_changes(calls, tumours.with_row_index(), _lengths())
    verdicts, repeats = zip(*local_map(_verdicts, fit_mixture(changes)), strict=True)
    aside, index = pl.concat(verdicts), calls["index"]
    cells, size = (
        changes.tumour * len(KINDS) + changes.kind[changes.change],
        len(changes.tumours) * len(KINDS),
    )
    kinds = np.bincount(cells, minlength=size) - np.bincount(cells[aside["index"].to_numpy()], minlength=size)
    return _Judged(
        aside.with_columns(index.gather(aside["index"])),
        index.to_numpy()[np.concatenate(repeats)],
        changes.tumours["index"].to_numpy(),
        kinds.reshape(-1, len(KINDS)),
    )


def _verdicts(fit: Fit) -> tuple[pl.DataFrame, Ints]:
    """`_VERDICTS` of the calls of some changes that are not somatic, and the redundant calls; as rows of their unit."""
    changes, chance = fit.changes, fit.posterior
    wrong = chance[ARTEFACT] + chance[GERMLINE]
    loss = LOSS + SOLE_LOSS * (1 - fit.driver) * (changes.carriers > 1)
    suspects = np.flatnonzero(wrong > chance[PASSENGER] + chance[MUTABLE] + loss * chance[SELECTED])
    germline = chance[GERMLINE, suspects] > chance[ARTEFACT, suspects]
    verdicts = pl.DataFrame(
        {
            "change": suspects,
            "verdict": pl.Series(["artefact", "germline"]).gather(germline.astype(np.int64)),
            "probability": wrong[suspects].round(6),
            "reason": _reasons(changes, fit, suspects),
        }
    ).drop_nulls("reason")
    calls = pl.DataFrame({"index": changes.rows, "change": changes.change})
    aside = calls.join(verdicts, on="change").drop("change").cast(_VERDICTS)
    telling = _telling(changes, fit)
    rows = np.flatnonzero((telling < changes.carriers)[changes.change])
    return aside, changes.rows[rows[earlier_alike(changes.change[rows]) >= telling[changes.change[rows]]]]


def _telling(changes: Changes, fit: Fit) -> Floats:
    """How many of each change's carriers count as evidence of selection.

    All do, unless a free origin is likelier than a passenger and selection is not sure. Then it is the number with
    which a passenger is as probable as the change is without selection, so that a test against passengers keeps its
    level: rounded towards the likelier side, and one fewer in a gene that is prone to artefacts.
    """
    passenger, selected, free = *fit.posterior[: SELECTED + 1], fit.posterior[FREE].sum(axis=0)
    unsure = free > np.maximum(passenger, selected / SURE_ODDS)
    fewer = np.maximum(np.floor(fit.chance_carriers), 1) - (fit.prone > 0.5) + (selected > free)
    return np.where(unsure, fewer, changes.carriers)


def _reasons(changes: Changes, fit: Fit, rows: Ints) -> pl.Series:
    """For some changes, the signs that speak against them; null for one that shows none, and so stays."""
    shown: dict[str, np.ndarray] = {}
    least = np.log(REASON_RATIO)
    for name, patterns in PATTERNS.items():
        weights, ratios = (
            WEIGHTS[name] / WEIGHTS[name].sum(axis=1, keepdims=True),
            np.log(fit.ratios[name][:, rows]),
        )
        against = weights[ARTEFACT - SELECTED :].max(axis=0) > weights[0]
        against[0] = False
        best = np.where(ratios.max(axis=0) > ratios[~against].max(axis=0) + least, ratios.argmax(axis=0), 0)
        shown |= {pattern: best == number for number, pattern in enumerate(patterns) if against[number]}
    for number in np.flatnonzero(fit.kind_ratio > REASON_RATIO):
        shown[f"many errors are {KINDS[number]} calls"] = changes.kind[rows] == number
    some = np.any(list(shown.values()), axis=0)
    shown["recurs beyond any passenger, as errors here do"] = ~some & (fit.reach[rows] < OUT_OF_REACH)
    prone = shown["its gene has many errors"] = fit.prone[rows] > 0.5
    shown["its gene shares reads with a paralogue"] = prone & changes.paralogous[changes.gene[rows]]
    listed = pl.concat_str(
        (pl.when(name).then(pl.lit(name)) for name in shown), separator=";", ignore_nulls=True
    )
    return pl.DataFrame(shown).select(listed.replace("", None)).to_series()
