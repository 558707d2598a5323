"""Each tumour's substitutions by class: from a joined catalogue, from contexts, or from the reference."""

from typing import NamedTuple

import numpy as np
import polars as pl

from oncoscale.arrays import Floats, Mask
from oncoscale.cohort import Cohort
from oncoscale.cohort.ids import closest, match_members, no_match
from oncoscale.cohort.ledger import some
from oncoscale.cohort.model import Catalogue
from oncoscale.cohort.processes import SUBSTITUTION, ClassTable
from oncoscale.errors import MissingInputError
from oncoscale.io.contexts import disagreement
from oncoscale.reference import sites
from oncoscale.reference.locate import IS_SUBSTITUTION, substitution_sites
from oncoscale.signatures.classes import CLASSES, PLACES, class_of

#: A change that this share of a panel's tumours have, and at least this many, owes its count to selection.
RECURRENT = 0.005, 3
#: A tumour with this many substitutions, of which at most this share are coding, had its whole genome read.
WHOLE_GENOME = 200, 0.1
_CHANGE = ("build", "chrom", "pos", "alt")
_CLASS_OF_CHANGE = np.array([PLACES[change[:3] + change[5]] for change in sites.CHANGES])
_REMEDY = "give --genome FASTA, a --reference with sequence, or a --catalogue of their 96 classes"
_NO_BASES = f"Signatures need the bases beside each substitution: {_REMEDY}."


class Classed(NamedTuple):
    """Tumours x classes ``counts``, which tumours are whole ``genomes``, and ``notes`` on what was left out."""

    counts: Floats
    genomes: Mask
    notes: list[str]


def count_classes(cohort: Cohort) -> Classed:
    """Raises `MissingInputError` if no substitution has a context, or the contexts are of another build."""
    if (ready := cohort.processes.catalogue) is not None:
        return _joined(cohort, ready)
    inputs, reference = cohort.processes, cohort.reference
    has_contexts = cohort.mutations["context"].count() or len(inputs.outside) or inputs.disagreeing
    if not (has_contexts or (reference and reference.sites)):
        raise MissingInputError(_NO_BASES)
    calls = with_classes(cohort, cohort.mutations).with_columns(coding=pl.col("effect") != "noncoding")
    calls = calls.select(*_CHANGE, "class", "coding", tumour=cohort.index(calls))
    if len(outside := cohort.processes.outside) and outside["context"].count():
        rows = cohort.samples.with_row_index("tumour").select("tumour", sample="members").explode("sample")
        outside = outside.join(rows, on="sample").with_columns(_from_context(), coding=False)
        outside = outside.select(calls.columns).cast(calls.schema).sort("class", nulls_last=True)
        # The samples of one patient share calls.
        first = pl.struct("tumour", *_CHANGE).is_first_distinct() | pl.col("pos").is_null()
        calls = pl.concat([calls, outside.filter(first)])
    if not calls["class"].count():
        raise MissingInputError(_NO_BASES)

    notes, size = [], len(cohort.samples)
    tumour = calls["tumour"].to_numpy()
    totals, coding = (
        np.bincount(tumour, minlength=size),
        np.bincount(tumour, calls["coding"].to_numpy(), size),
    )
    genomes = (
        (totals >= WHOLE_GENOME[0])
        & (coding <= WHOLE_GENOME[1] * totals)
        & (not isinstance(cohort, Catalogue))
    )
    if unknown := calls["class"].null_count():
        notes.append(
            f"Substitutions without a known context, left out of signatures: {unknown:,} of {len(calls):,}."
        )
    calls = calls.drop_nulls("class")
    if (paneled := cohort.samples["panel"].is_not_null()).any():
        least = max(RECURRENT[0] * int(paneled.sum()), RECURRENT[1])
        on_panel = pl.lit(paneled).gather(pl.col("tumour"))
        marked = calls.with_columns(on_panel=on_panel & pl.col("pos").is_not_null())
        calls = marked.filter(~pl.col("on_panel") | (pl.col("on_panel").sum().over(_CHANGE) < least))
        if hot := len(marked) - len(calls):
            notes.append(
                f"Recurrent changes on panels, which selection makes common, left out of signatures: {hot:,}."
            )
    cells = calls["tumour"].to_numpy() * len(CLASSES) + calls["class"].to_numpy()
    return Classed(
        np.bincount(cells, minlength=size * len(CLASSES)).reshape(size, -1).astype(float), genomes, notes
    )


def _from_context() -> pl.Expr:
    context = pl.col("context")
    return class_of(
        context.str.slice(context.str.len_bytes().cast(pl.Int64) // 2 - 1, 3), pl.col("alt")
    ).alias("class")


def with_classes(cohort: Cohort, mutations: pl.DataFrame, *, must_fit: bool = True) -> pl.DataFrame:
    """The substitutions among some of a cohort's mutations, each with its ``class`` or null."""
    inputs, reference = cohort.processes, cohort.reference
    calls = mutations.select(*SUBSTITUTION, "gene", "effect", "residue").filter(IS_SUBSTITUTION)
    if inputs.disagreeing:
        calls = calls.with_columns(context=pl.lit(None, pl.String))
    calls, complaint = (
        calls.with_columns(_from_context()),
        inputs.disagreeing and f"the input's, {inputs.disagreeing}",
    )
    if reference is not None and reference.sites is not None and len(reference.sites.codes):
        open_ = calls.with_row_index("row").filter(pl.col("class").is_null(), pl.col("pos").is_not_null())
        ours = open_.filter(pl.col("build").fill_null(reference.build) == reference.build)
        hits = substitution_sites(ours.select("row", "chrom", "pos", "ref", "alt"), reference).drop_nulls(
            "agrees"
        )
        hits = hits.sort("row", "code").unique("row", keep="first", maintain_order=True)
        if wrong := disagreement(int((~hits["agrees"]).sum()), len(hits), ours["build"], reference.build):
            complaint = f"the reference's, {wrong}"
        else:
            hits = hits.filter("agrees")
            found = _CLASS_OF_CHANGE[sites.CHANGE_OF[hits["code"].to_numpy(), hits["new"].to_numpy()]]
            calls = calls.with_columns(calls["class"].clone().scatter(hits["row"], found))
        if len(open_) and ours.is_empty():
            complaint = (
                f"the reference's, the build is {reference.build}, and the calls are {open_['build'].min()!s}"
            )
    if complaint and must_fit and not calls["class"].count():
        raise MissingInputError(
            f"Signatures have no contexts that fit. In {complaint}. To mend it, {_REMEDY}."
        )
    return calls


def _joined(cohort: Cohort, ready: ClassTable) -> Classed:
    """A tumour that the catalogue has several samples of takes its own first sample's counts, else the first's."""
    members = cohort.samples.with_row_index("tumour").select("tumour", "patient", "members", first="sample")
    members = members.explode("members").rename({"members": "sample"})
    order = np.argsort(ready.names)
    pairs = closest(match_members(members, [ready.names[at] for at in order]))
    if pairs.is_empty():
        raise no_match(ready.names, cohort.samples["sample"][0], ready.label)
    pairs = pairs.hstack(members[pairs["row"]]).sort("loose", pl.col("sample") != pl.col("first"), "id")
    pairs = pairs.unique("tumour", keep="first")
    counts = np.zeros((len(cohort.samples), len(CLASSES)))
    counts[pairs["tumour"].to_numpy()] = ready.values[order[pairs["id"].to_numpy()]]
    absent = cohort.samples["sample"].filter(~np.isin(np.arange(len(counts)), pairs["tumour"].to_numpy()))
    notes = [f"Tumours that the catalogue lacks: {len(absent):,} ({some(absent, 2)})."] * (len(absent) > 0)
    return Classed(counts, np.zeros(len(counts), bool), notes)
