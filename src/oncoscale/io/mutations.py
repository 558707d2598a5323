"""Files of mutations: each one's calls under our column names, and the samples that it speaks for."""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from oncoscale.cohort.codes import WORD
from oncoscale.cohort.ledger import Ledger, some
from oncoscale.errors import InputError
from oncoscale.io import nirvana, vcf
from oncoscale.io.contents import Plan, leading_ids, planned_columns, unread_fractions
from oncoscale.io.dialects import ANNOVAR, COMMON, DIALECTS, KNOWN, PLAIN, VCF, Dialect
from oncoscale.io.excerpt import Excerpt
from oncoscale.io.fields import plan_fields, take_fields
from oncoscale.io.file_names import tumour_and_normal
from oncoscale.io.file_wide import judged_by_file
from oncoscale.io.files import BLOCK, text_blocks
from oncoscale.io.sample_names import UNNAMED_COLUMN, no_sample_column, with_samples
from oncoscale.io.text import (
    FILE,
    LINE,
    Source,
    TableFile,
    chunks_of,
    column_key,
    is_frame,
    open_table,
    table_in,
)
from oncoscale.io.values import sequenced_samples
from oncoscale.io.vcf_info import Layout
from oncoscale.io.vcf_samples import Samples, labelled_samples
from oncoscale.io.words import build_in
from oncoscale.parallel import local_map, streamed_map

#: Files under this size are read together, this many to a task.
_SMALL_BYTES, _BATCH = 500_000, 500
_UNREAD = "No allele fraction was read. If one of these columns holds it, name it with --column vaf=NAME"
_INFERRED = "Samples that have next to none of their file's calls were read as its matched normal"


@dataclass(frozen=True)
class MutationFile:
    """A file to read. ``name`` is its tumour's if it does not name one; ``source`` is its cohort's."""

    path: Source
    name: str
    source: str


@dataclass(frozen=True)
class Calls:
    """What a file holds. ``samples`` includes those without a row.

    ``unnamed``: its one sample took the file's name. ``complete``: it lists who was sequenced.
    ``normals``: the samples that its tumours were called against. ``notes``: for each of some sentences that
    end in a list, this file's item.
    """

    label: str
    rows: pl.DataFrame
    samples: list[str]
    source: str
    unnamed: bool
    complete: bool
    normals: frozenset[str] = frozenset()
    notes: Mapping[str, str] = field(default_factory=dict)


@dataclass
class _Group:
    """Files that are parsed as one: a large one alone, or small ones that have the same columns."""

    files: list[MutationFile] = field(default_factory=list)
    tables: list[TableFile] = field(default_factory=list)


def our_columns(columns: Mapping[str, str]) -> dict[str, str]:
    """A user's choice of columns, keyed by our names. A usual name for one, such as class, will do."""
    options = [ours for ours, names in COMMON.items() if names]
    ours = {column_key(name): ours for ours in reversed(options) for name in COMMON[ours]}
    ours |= {column_key(name): name for name in options}
    if unknown := [name for name in columns if column_key(name) not in ours]:
        raise InputError(f"{unknown[0]!r} is not one of our column names, which are: {', '.join(options)}")
    return {ours[column_key(name)]: theirs for name, theirs in columns.items()}


def read_files(files: Sequence[MutationFile], columns: Mapping[str, str], ledger: Ledger) -> list[Calls]:
    """Read every file. ``columns`` are the user's choices, as `our_columns` gives them."""
    done = local_map(functools.partial(read_calls, columns=columns), batches(files))
    calls = [file for batch in done for file in batch]
    notes = defaultdict(set)
    for sentence, item in (note for file in calls for note in file.notes.items()):
        notes[sentence].add(item)
    ledger.notes += [f"{sentence}: {some(sorted(items))}." for sentence, items in sorted(notes.items())]
    return calls


def batches(files: Sequence[MutationFile]) -> list[list[MutationFile]]:
    """The files as tasks: each large one alone, and small ones together, as their cost is in the steps."""
    small = [isinstance(file.path, Path) and file.path.stat().st_size < _SMALL_BYTES for file in files]
    few = list(itertools.compress(files, small))
    alone = [[file] for file, batched in zip(files, small, strict=True) if not batched]
    return [*alone, *(few[start : start + _BATCH] for start in range(0, len(few), _BATCH))]


def read_calls(files: Sequence[MutationFile], columns: Mapping[str, str]) -> list[Calls]:
    """Read tables of any dialect, and VCFs."""
    return [
        calls
        for group in _groups(files, KNOWN | set(columns.values()))
        for calls in (_read_vcfs(group) if vcf.is_vcf(group.tables[0]) else _read_tables(group, columns))
    ]


def _groups(files: Sequence[MutationFile], known: frozenset[str]) -> Iterator[_Group]:
    """The files, opened. No more than about a block of text is held at once."""
    held: dict[Hashable, _Group] = defaultdict(_Group)
    size = 0
    for file in files:
        table = open_table(file.path, known=known)
        if nirvana.is_nirvana(table) and not is_frame(file.path):
            table = table_in(
                [nirvana.vcf_blocks(text_blocks(Path(file.path)), table.label)], table.label, known
            )
        if not table.is_small():
            yield _Group([file], [table])
            continue
        alike: Hashable = tuple(table.names)
        if vcf.is_vcf(table):
            alike = Layout.of(table), tuple(name.startswith("column_") and name for name in table.names)
        group = held[alike, table.header.separator]
        group.files.append(file)
        group.tables.append(table)
        if (size := size + len(table.head) + len(table.preamble)) > 2 * BLOCK:
            yield from held.values()
            held, size = defaultdict(_Group), 0
    yield from held.values()


def _read_vcfs(group: _Group) -> list[Calls]:
    samples = [
        labelled_samples(vcf.sample_columns(table), table.preamble, Path(table.label).name)
        for table in group.tables
    ]
    return _calls(group, VCF, vcf.read_vcfs(group.tables, samples, Layout.of(group.tables[0])), samples, {})


def _read_tables(group: _Group, columns: Mapping[str, str]) -> list[Calls]:
    tables, excerpt = group.tables, Excerpt(group.tables)
    dialect = next((dialect for dialect in DIALECTS if _is_of(tables[0], dialect)), PLAIN)
    plan = _plan(tables[0], dialect, columns, excerpt)
    if dialect is ANNOVAR and (record := vcf.embedded_record(excerpt)):
        # A table that names each row's sample was pooled from VCFs, whose columns need not be in one order.
        names = [] if "sample" in plan and len(record) > 10 else record[9:]
        samples = [
            _annovar_samples(names, file.name, table) for file, table in zip(group.files, tables, strict=True)
        ]
        rows = vcf.read_annovar(tables, samples, record, plan)
        if "sample" in plan or not names:
            rows, samples = rows if "sample" in plan else rows.drop("sample"), [Samples([])] * len(tables)
        return _calls(group, dialect, rows, samples, {})
    if dialect is PLAIN and not plan.keys() & {"sample", "samples", "patient"}:
        for table in tables if leading_ids(plan, excerpt) else ():
            if column := leading_ids(plan, Excerpt([table])):
                raise no_sample_column(table, f"it may be {column!r}")
    labels = [table.label for table in tables]
    chunks = chunks_of(tables, planned_columns(plan))
    rows = pl.concat(streamed_map(lambda chunk: take_fields(chunk, plan, labels), chunks), how="diagonal")
    if not plan.keys() & {"effect", "protein_change", "amino_acids", "new_residue", "pos"}:
        # Lists of mutated residues, as methods for hotspots take them, hold substitutions.
        rows = rows.with_columns(effect=pl.when(pl.col("residue") > 0).then(pl.lit("missense", WORD)))
    notes = {_UNREAD: some(unread)} if (unread := unread_fractions(plan, excerpt)) else {}
    return _calls(group, dialect, rows, [Samples(sequenced_samples(t.preamble)) for t in tables], notes)


def _annovar_samples(columns: list[str], file_name: str, table: TableFile) -> Samples:
    """ANNOVAR leaves the samples' columns unnamed, unless the user has put their names back."""
    if not any(re.fullmatch(r"(?i)otherinfo\d*|column_\d+", name) for name in columns):
        return labelled_samples(columns, "", Path(table.label).name)
    return Samples([f"{file_name}{UNNAMED_COLUMN}{number}" for number in range(1, len(columns) + 1)])


def _calls(
    group: _Group, dialect: Dialect, rows: pl.DataFrame, samples: Sequence[Samples], notes: Mapping[str, str]
) -> list[Calls]:
    """Settle what must be judged file by file, and part the rows by file."""
    rows, names, unnamed = with_samples(
        rows, group.tables, [file.name for file in group.files], [file.tumours for file in samples], dialect
    )

    def each_row(values: Sequence[str | None]) -> pl.Series:
        return pl.Series(values, dtype=WORD).gather(rows[FILE])

    sources = [file.source if len(own) > 1 else "" for file, own in zip(group.files, names, strict=True)]
    rows = judged_by_file(rows).with_columns(
        build=pl.coalesce(pl.col("^build$"), each_row([_build(table) for table in group.tables])),
        file=each_row([table.label for table in group.tables]),
        source=each_row(sources),
        per_transcript=dialect.per_transcript,
        lists_negatives=dialect.lists_negatives,
    )
    starts = np.searchsorted(rows[FILE].to_numpy(), np.arange(len(names) + 1)).tolist()
    rows = rows.drop(LINE, FILE)
    calls = []
    for number, (file, table, own) in enumerate(zip(group.files, group.tables, samples, strict=True)):
        name = Path(table.label).name
        normals = frozenset((*own.normals, *(tumour_and_normal(name) or ())[1:]))
        inferred = {_INFERRED: f"{min(own.normals)} in {name}"} if own.inferred else {}
        part = rows.slice(starts[number], starts[number + 1] - starts[number])
        complete = bool(own.tumours)
        calls.append(
            Calls(
                table.label,
                part,
                names[number],
                file.source,
                unnamed[number],
                complete,
                normals,
                {**notes, **inferred},
            )
        )
    return calls


def _build(table: TableFile) -> str | None:
    """The build that a file's first contigs show, else the rest of its header, else its name or a heading."""
    start = table.preamble.find("##contig")
    contigs = "".join(re.findall("##contig.*", table.preamble[start : start + 2000])) if start >= 0 else ""
    places = " ".join(name for name in table.names[:50] if re.search("(?i)pos|start|coord|chr", name))
    texts = (contigs, table.preamble, Path(table.label).name, places)
    return next(filter(None, map(_build_in, texts)), None)


_build_in = functools.lru_cache(maxsize=16)(build_in)


def _is_of(table: TableFile, dialect: Dialect) -> bool:
    return any(all(map(table.find, marks.split())) for marks in dialect.marks)


def _plan(table: TableFile, dialect: Dialect, columns: Mapping[str, str], excerpt: Excerpt) -> Plan:
    has = f"its columns are: {some(table.names, 150)}"
    named = {}
    for ours, theirs in columns.items():
        if not (found := theirs if theirs in table.names else table.find(theirs)):
            raise InputError(f"has no column {theirs!r}; {has}", table.label, table.header.line)
        named[ours] = found
    plan = plan_fields(dialect, table.names, named, excerpt)
    if "gene" not in plan and "gene_id" in plan:
        plan["gene"] = plan["gene_id"]
    located = {"chrom", "pos", "ref"} <= plan.keys() and ("alt" in plan or "other_alt" in plan)
    described = bool(plan.keys() & {"effect", "protein_change", "protein_position"})
    if not located and not described and "gene" not in plan:
        problem = f"is not a table of mutations or a VCF: no column gives a gene or a variant; {has}"
        raise InputError(problem, table.label)
    if not located and not (described and "gene" in plan):
        ours, usual = ("effect", "Variant_Classification") if "gene" in plan else ("gene", "Hugo_Symbol")
        problem = f"has no {ours} column, such as {usual}; name it with --column {ours}=NAME; {has}"
        raise InputError(problem, table.label, table.header.line)
    return plan
