"""From inputs to a Cohort: the steps of reading, in order."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from oncoscale.background.prior import known_synonyms
from oncoscale.cohort import SAMPLE_SCHEMA, Cohort
from oncoscale.cohort.codes import WORD, distinct, recode
from oncoscale.cohort.duplicates import Calls, each_once, one_annotation
from oncoscale.cohort.inferred_panels import infer_panels
from oncoscale.cohort.ledger import Ledger, some
from oncoscale.cohort.merge import in_order, merged
from oncoscale.cohort.mutations import FEW_READS
from oncoscale.cohort.numbering import renumber
from oncoscale.cohort.patients import group_samples
from oncoscale.cohort.processes import ProcessInputs
from oncoscale.cohort.symbols import resolve, unify_genes
from oncoscale.errors import InputError, NotAnnotatedError
from oncoscale.gene_names import current_symbols
from oncoscale.io import panels as assays
from oncoscale.io.annotation import annotated, readable_genes, within_reference
from oncoscale.io.clinical import join_clinical, listed_patients, read_clinical, with_patients
from oncoscale.io.collisions import settle_collisions
from oncoscale.io.contexts import disagreeing_column, written_contexts
from oncoscale.io.event_tables import placed
from oncoscale.io.filters import drop_faulty
from oncoscale.io.mutations import our_columns, read_files
from oncoscale.io.processes import left_out, main_process, substitutions, with_process_inputs
from oncoscale.io.profiles import Profiles
from oncoscale.io.samples import (
    list_samples,
    read_sample_list,
    unmutated_in,
    with_listed,
    with_pooled_sources,
    with_stated,
)
from oncoscale.io.sites import excluded
from oncoscale.io.sources import Inputs
from oncoscale.io.study import CLINICAL, MUTATIONS
from oncoscale.io.text import File, Source, is_frame
from oncoscale.io.tidy import tidy
from oncoscale.reference import open_reference
from oncoscale.reference.locate import IS_SUBSTITUTION
from oncoscale.reference.model import Reference


def read(
    inputs: Source | Sequence[Source],
    *,
    clinical: Source | Sequence[Source] | None = None,
    cna: Source | Sequence[Source] | None = None,
    panel: File | Sequence[File] | Mapping[str, Iterable[str]] | None = None,
    samples: Source | Iterable[str] | None = None,
    reference: Reference | File | None = None,
    columns: Mapping[str, str] | None = None,
    exclude_sites: Source | None = None,
    fusions: Source | Sequence[Source] | None = None,
    where: str | Sequence[str] | None = None,
    catalogue: Source | None = None,
    genome: File | None = None,
    signatures: Source | None = None,
) -> Cohort:
    """`oncoscale.read`, which describes the options."""
    found = Inputs()
    tables: list[Source] = _listed(clinical)
    panels: Sequence[File] | Mapping[str, Iterable[str]] = (
        panel if isinstance(panel, Mapping) else _listed(panel)
    )
    with ExitStack() as stack:
        try:
            found.add(_listed(inputs), stack)
            extras = [*tables, *_listed(panel), samples, exclude_sites]
            found.files += [Path(source) for source in extras if isinstance(source, str | PathLike)]
            reading = _Reading(found)
            parts = reading.calls(our_columns(columns or {}), samples, tables)
            cohort = reading.cohort(
                reading.mutations(parts, reference, exclude_sites), panels, _listed(cna), _listed(fusions)
            )
        except InputError as error:
            kind = NotAnnotatedError if isinstance(error, NotAnnotatedError) else InputError
            raise kind(found.as_given(str(error))) from None
    cohort = with_process_inputs(replace(cohort, judge=_judged), catalogue, genome, signatures)
    return cohort.subset(where=conditions) if (conditions := _listed(where)) else cohort


def read_substitutions(
    inputs: Sequence[Source], columns: Mapping[str, str]
) -> tuple[pl.DataFrame, ProcessInputs, Ledger, list[Path]]:
    """Of calls that need have no annotation: the samples, the substitutions, what was dropped, and the files."""
    found = Inputs()
    with ExitStack() as stack:
        found.add(list(inputs), stack)
        reading = _Reading(found)
        rows = drop_faulty(tidy(reading.calls(our_columns(columns), None, [])), reading.ledger)
    rows = reading.ledger.drop(
        rows, {FEW_READS: pl.col("weak"), "no substitution": ~IS_SUBSTITUTION.fill_null(False)}, loss=False
    )
    samples = reading.samples.select("source", sample="name", cancer_type=pl.lit(None, pl.String))
    return samples, ProcessInputs(outside=substitutions(rows)), reading.ledger, found.files


def _judged(cohort: Cohort) -> Cohort:
    from oncoscale.calls import judge_calls  # loads SciPy, which reading alone does not need

    return judge_calls(cohort)


def _listed(value: object) -> list[Any]:
    """An argument that may be nothing, one thing or several."""
    return (
        [] if value is None else list(value) if isinstance(value, list | tuple | Set | Iterator) else [value]
    )


class _Reading:
    """The state that the steps of one `read` share."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.ledger = Ledger()
        self.names: dict[str, str] = {}
        self.renames: dict[str, str] = {}

    def calls(
        self, columns: Mapping[str, str], listed: Source | Iterable[str] | None, clinical: list[Source]
    ) -> list[pl.DataFrame]:
        """Read every file, and list the samples."""
        if not self.inputs.mutations:
            raise InputError("no input was given")
        files = read_files(self.inputs.mutations, columns, self.ledger)
        self.labels = some(file.label for file in files)
        studies = self.inputs.studies
        files = settle_collisions(files, self.ledger, may_rename=not (studies or clinical) and listed is None)
        tables = [
            read_clinical(source)
            for source in (*clinical, *(path for s in studies for path in s.files[CLINICAL]))
        ]
        lists: list[Source | Iterable[str]] = [
            source for source, table in zip(clinical, tables, strict=False) if table.rows.width == 1
        ]
        self.tables = [table for table in tables if table.rows.width > 1]
        self.inputs.beside = {Path(source).parent for source in clinical if not is_frame(source)}
        self.samples = list_samples(files, studies, self.ledger)
        lists += [] if listed is None else [listed]
        if not (lists or any(file.complete for file in files) or any(study.sequenced for study in studies)):
            lists = [names for table in self.tables if (names := unmutated_in(table, files))]
            # A sample whose mutations have a panel was sequenced.
            stated = (assays.stated_panels(study, MUTATIONS) for study in studies)
            self.samples = with_listed(
                self.samples, studies, [[name for name in own if own[name]] for own in stated]
            )
        for source in lists:
            self.samples = read_sample_list(source, self.samples, self.ledger)
        return [file.rows for file in files]

    def mutations(
        self, parts: list[pl.DataFrame], reference: Reference | File | None, exclude_sites: Source | None
    ) -> pl.DataFrame:
        """One row for each somatic call, under one name for each gene and residue."""
        ledger = self.ledger
        contexts = written_contexts(parts)
        rows = tidy(parts)
        disagreeing = disagreeing_column(contexts, rows)
        if not isinstance(reference, Reference):
            reference = open_reference(
                reference, build=min(distinct(rows["build"].drop_nulls().mode()), default=None)
            )
        self.reference = reference
        self.names = current_symbols(reference)
        ids = rows.select("entrez", "gene_id")
        rows, self.renames = unify_genes(rows, self.names, known_synonyms(), ledger)
        self.ids = ids.with_columns(rows["gene"])
        self.screens = assays.screened(rows)
        proteins = (
            {} if reference is None else dict(reference.genes.select("gene", "protein").drop_nulls().rows())
        )
        rows = one_annotation(renumber(rows, proteins, ledger), ledger)
        self.samples = with_patients(with_stated(self.samples, rows), self.tables)
        given = drop_faulty(rows.drop("patient", "cancer_type"), ledger)
        rows = annotated(given, reference, ledger)
        self.readable = readable_genes(given, reference, ledger)
        outside = left_out(given, rows)
        if exclude_sites is not None:
            outside = outside.filter(~excluded(outside.cast({"chrom": WORD, "alt": WORD}), exclude_sites))
            rows = ledger.drop(rows, {"at an excluded site": excluded(rows, exclude_sites)})
        self.processes = ProcessInputs(outside=outside, disagreeing=disagreeing, main=main_process)
        if len(builds := distinct(rows["build"])) > 1:
            ledger.notes.append(
                f"The calls are on several builds ({some(builds)}); positions are compared within each."
            )
        return rows

    def cohort(
        self,
        rows: pl.DataFrame,
        panel: Sequence[File] | Mapping[str, Iterable[str]],
        cna: list[Source],
        fusions: list[Source],
    ) -> Cohort:
        """Add what else is known of each sample, and merge each patient's."""
        ledger = self.ledger
        members = group_samples(self.samples, rows, listed_patients(self.tables), ledger)
        members, lists = assays.find_panels(
            members, panel, self.inputs, self.screens, self._renamed, rows["gene"]
        )
        panels, outside = assays.complete_panels(members, rows, lists, ledger)
        rows = ledger.drop(rows, {"outside the sample's panel": outside})
        declared = lists | {name: genes for name, genes in panels.items() if name in lists}
        members, inferred = infer_panels(with_pooled_sources(members), rows, panels, ledger, *self.readable)
        members, panels = within_reference(members, panels | inferred, *self.readable)
        members = members.sort("tumour", "member").rename({"name": "sample"})
        several = members["tumour"].is_duplicated()
        own = {name: name for name in members["sample"].filter(several)}
        rows = rows.with_columns(
            own=recode(rows["sample"], own.get),
            member=recode(rows["sample"], dict(members.select("sample", "member").rows()).get, pl.UInt32()),
            sample=recode(rows["sample"], dict(members.select("sample", "tumour").rows()).get),
        )
        (mutations, weak), unmerged = self._each_once(rows)
        samples = members.with_columns(
            members=pl.concat_list("sample"),
            has_copy_number=False,
            has_fusions=False,
            gaps=pl.lit(None, pl.String),
        )
        clinical = join_clinical(members, self.tables, ledger)
        parts = Cohort(mutations.clear(), samples.select(SAMPLE_SCHEMA.names()), clinical, panels=panels)
        parts = Profiles(self.inputs, declared, self._renamed, ledger).added(parts, cna, fusions)
        parts = replace(
            parts, copy_number=placed(parts.copy_number, mutations), fusions=placed(parts.fusions, mutations)
        )
        for study in self.inputs.studies:
            study.tell_unread(self.inputs.files, ledger)
        return replace(
            in_order(merged(parts)),
            mutations=mutations,
            weak=weak,
            unmerged=replace(parts.take(several), **unmerged._asdict()) if own else None,
            reference=self.reference,
            processes=self.processes,
            dropped=dict(sorted(ledger.dropped.items(), key=lambda item: (-item[1], item[0]))),
            notes=tuple(ledger.notes),
            warnings=ledger.all_warnings(),
            files=tuple(dict.fromkeys(self.inputs.files)),
        )

    def _each_once(self, rows: pl.DataFrame) -> tuple[Calls, Calls]:
        """`each_once`, if enough calls are left."""
        ledger = self.ledger
        merged_calls, own = each_once(rows, ledger)
        ledger.count(FEW_READS, len(merged_calls.weak))
        if merged_calls.mutations.is_empty():
            reasons = "; ".join(f"{reason}: {count:,}" for reason, count in ledger.dropped.most_common())
            problem = f"no mutation is left, as every row was dropped ({reasons})"
            raise InputError(problem if reasons else "no mutation is listed", self.labels)
        ledger.refuse_if_most_are_lost(self.labels)
        return merged_calls, own

    def _renamed(self, symbols: list[str]) -> dict[str, str]:
        """The symbols and gene IDs of another file that the mutations spell otherwise."""
        known = resolve(symbols, self.names) | self.renames
        if ids := [symbol for symbol in symbols if symbol.startswith(("NCBI:", "ENSG"))]:
            for name in ("entrez", "gene_id"):
                pairs = self.ids.select(name, "gene").filter(pl.col(name).is_in(ids)).drop_nulls().unique()
                known |= dict(pairs.unique(name, keep="none").rows())
        return known
