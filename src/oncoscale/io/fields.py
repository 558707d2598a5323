"""From a dialect's columns to ours, one chunk of a file at a time."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from oncoscale.cohort.codes import WORD, distinct, recode
from oncoscale.cohort.protein import parse_protein_changes
from oncoscale.errors import InputError
from oncoscale.io import words
from oncoscale.io.contents import Plan, complete_plan
from oncoscale.io.dialects import COMMON, MAYBE_CLASS, Dialect
from oncoscale.io.excerpt import Excerpt
from oncoscale.io.header import column_key, find_column
from oncoscale.io.text import FILE, LINE
from oncoscale.io.values import integers, number, numbers, present

_COUNTS = ("depth", "alt_count", "ref_count", "normal_depth", "normal_alt_count", "normal_ref_count")
_INTEGERS = ("protein_length", *_COUNTS)
_FRACTIONS = ("vaf", "normal_vaf", "population_af")
_PERCENT = re.compile(r"(?i)%|percent|pct")
_FREE_TEXT = ("protein_change", "protein_position", "cdna_change", "transcripts")
_ACIDS = ("amino_acids", "old_residue", "new_residue")
#: The columns that give a class, and which of their cells do.
_CLASSES = {"effect": present, "maybe_effect": words.sure_class}
_SPECIFIC = 4
#: Mixing two columns of these would mix two kinds of name, or two units.
_FROM_ONE_COLUMN = ("sample", "patient", "cancer_type", "vaf", "normal_vaf", "pos")
#: How papers head their column of cases: Case No., Pt #, Tumor name, UPN.
_CHANGE = r"(?:p\.)?[A-Z](?:[a-z]{2})?\d+[A-Za-z*_][\w*]*"
_CHANGES = rf"^\s*{_CHANGE}(?:\s*(?:[,;+&/]|\sand\s)\s*{_CHANGE})+\s*$"
_CASE = re.compile(
    r"(?:case|pt|pat|proband|specimen)(?:id)?|upn|pdid"
    r"|(?:case|pt|pat|patient|subject|sample|specimen|tumou?r|lesion)(?:no|nr|number|code|name)"
)


def plan_fields(
    dialect: Dialect, columns: Sequence[str], named: Mapping[str, str], excerpt: Excerpt | None = None
) -> Plan:
    """Which of a file's columns to read, by name and then by content. ``named`` are the user's choices."""
    plan: Plan = {}
    for ours, common in COMMON.items():
        wanted = [name.partition("~") for name in (*dialect.columns.get(ours, ()), *common)]
        found = [(column, pattern) for name, _, pattern in wanted if (column := find_column(columns, name))]
        free = [source for source in dict.fromkeys(found) if source[0] not in named.values()]
        if ours in named:
            plan[ours] = [(named[ours], "")]
        elif free:
            plan[ours] = free[:1] if ours in _FROM_ONE_COLUMN else free
            if ours == "sample" and free[1:]:
                plan["other_sample"] = free[1:]
    unclassed = "effect" not in plan
    if excerpt:
        complete_plan(plan, excerpt, named)
    if (
        not plan.keys() & {"chrom", "ref", "protein_position"}
        and "pos" in plan.keys() - named.keys()
        and find_column(columns, "position")
    ):
        plan["protein_position"] = plan.pop("pos")
    # Beside a genomic position, COSMIC_ID is a variant's; in GDSC's tables it is a cell line's.
    if not plan.keys() & {"sample", "patient", "pos"} and (column := find_column(columns, "cosmic_id")):
        plan["sample"] = [(column, "")]
    if not plan.keys() & {"sample", "samples", "patient"}:
        cases = [(column, "") for column in columns if _CASE.fullmatch(column_key(column))]
        plan |= {"sample": cases[:1]} if cases else {}
    if unclassed:
        if plan.keys() & {"protein_change", "effect"}:
            found = [(column, "") for name in MAYBE_CLASS if (column := find_column(columns, name))]
            plan |= {"maybe_effect": found} if found else {}
        elif column := find_column(columns, "type", "annotation"):
            plan["effect"] = [(column, "")]
    return plan


def take_fields(chunk: pl.DataFrame, plan: Plan, labels: Sequence[str]) -> pl.DataFrame:
    """A chunk under our names, with numbers and protein changes parsed.

    A row that lists several transcripts becomes several, of which only the first is ``counted``. A row that
    lists several samples, or several changes and no position, becomes one for each. ``described`` is the class
    that a row's change in words or in coding bases shows, where no class is given.
    """
    fields = {"counted": chunk.get_column("counted", default=pl.repeat(True, len(chunk), eager=True))}
    for ours, sources in plan.items():
        for column, pattern in sources if ours not in _CLASSES else ():
            text = chunk[column].str.extract(pattern) if pattern else chunk[column]
            values = _typed(ours, text, mixed=len(sources) > 1)
            if ours in _FRACTIONS and _PERCENT.search(column):
                bare = ~text.str.contains("%").fill_null(True)
                if ours == "population_af":
                    values = (values / 100).zip_with(bare, values)
                elif ours == "vaf":
                    # A workbook holds the cell that it shows as 35% as 0.35.
                    stored = pl.Series(labels).str.contains(r"(?i)\.(?:xls[xmb]?|ods)$")
                    fields["headed_percent"] = bare & ((values > 1) | ~stored.gather(chunk[FILE]))
            if ours == "pos":
                _check_positions(text, values, chunk, labels)
            earlier = fields.get(ours)
            fields[ours] = values if earlier is None else earlier.zip_with(earlier.is_not_null(), values)
            if not fields[ours].has_nulls():
                break
    rows = pl.DataFrame(fields).with_columns(*_classes(chunk, plan), chunk[LINE], chunk[FILE])
    if "samples" in plan:
        listed = pl.col("samples").cast(pl.String).str.extract_all(r"[^\s,;](?:[^,;]*[^\s,;])?")
        rows = rows.with_columns(sample=listed).explode("sample", empty_as_null=True).drop("samples")
        rows = rows.cast({"sample": WORD})
    if "other_sample" in plan:
        # A row that only names a tumour without calls may do so in one of the sample columns alone.
        empty = pl.all_horizontal(True, pl.col("^(gene|effect|protein_change|ref)$").is_null())
        rows = rows.with_columns(pl.col("sample").fill_null(pl.when(empty).then("other_sample")))
    if "germline" in plan:
        marked = pl.when(recode(rows["germline"], words.affirms, pl.Boolean())).then(pl.lit("germline", WORD))
        rows = rows.with_columns(status=pl.coalesce(marked, pl.col("^status$"))).drop("germline")
    if "transcripts" in plan:
        rows = _by_transcript(rows)
    elif "protein_change" in plan and "pos" not in plan:
        rows = _by_change(rows)
    return _with_protein(_with_reads(rows.drop("other_sample", strict=False)))


def _by_change(rows: pl.DataFrame) -> pl.DataFrame:
    """A row for each change in a cell such as "L858R, T790M", each of the class that it shows itself.

    Changes that differ only in their numbers are one change in several isoforms, and stay one row.
    """
    cell = pl.col("protein_change").cast(pl.String)
    if not rows.select(cell.str.contains(_CHANGES).any()).item():
        return rows
    changes = cell.str.extract_all(_CHANGE)
    shapes = changes.list.eval(pl.element().str.replace_all(r"\d|^p\.", "")).list.n_unique()
    listed = (cell.str.contains(_CHANGES) & (shapes > 1)).fill_null(False)
    return rows.with_columns(
        pl.when(~listed).then(pl.col("^(effect|described)$")),
        protein_change=pl.when(listed).then(changes).otherwise(pl.concat_list(cell)),
    ).explode("protein_change", empty_as_null=True)


def _classes(chunk: pl.DataFrame, plan: Plan) -> list[pl.Series]:
    """``effect``, the first of a row's class cells that says most; and ``described``."""
    best = pl.repeat(None, len(chunk), dtype=WORD, eager=True)
    unsettled = pl.int_range(len(chunk), dtype=pl.UInt32, eager=True)
    sources = [(column, meaning) for ours, meaning in _CLASSES.items() for column, _ in plan.get(ours, ())]
    for place, (column, meaning) in enumerate(sources):
        if not place:
            best = recode(chunk[column].cast(WORD), meaning)
        elif len(unsettled):
            cells = recode(chunk[column].gather(unsettled), meaning)
            better = _ranks(cells) > _ranks(best.gather(unsettled))
            best = best.scatter(unsettled.filter(better), cells.filter(better))
        vague = [cell for cell in distinct(best) if _rank(cell) < _SPECIFIC]
        unsettled = (best.is_in(vague).fill_null(True) if vague else best.is_null()).arg_true()
    found = [best.alias("effect")] if plan.keys() & _CLASSES else []
    texts = [column for ours in ("protein_change", "cdna_change") for column, _ in plan.get(ours, ())]
    # With coding bases alone, a file is left whole for a reference to annotate.
    if texts and plan.keys() & {*_CLASSES, "protein_change"} and len(unsettled):
        text = pl.concat_str(pl.selectors.by_name(dict.fromkeys(texts)), separator="\t", ignore_nulls=True)
        cells = chunk[unsettled].select(text).to_series()
        # A cell that starts as a protein change needs no other reading.
        wordy = ~cells.str.contains(r"^(?:p\.)?[A-Z](?:[a-z]{2})?\d+[A-Z*f]") & (cells != "")
        described = recode(cells.filter(wordy), words.effect_in_description)
        found.append(best.clear(len(best)).scatter(unsettled.filter(wordy), described).alias("described"))
    return found


def _ranks(cells: pl.Series) -> pl.Series:
    return recode(cells, _rank, pl.Int8()).fill_null(0)


def _rank(text: str) -> int:
    """How much a class cell says. A word that we do not know may yet be settled, or named in a message."""
    effect = words.effect_of(text)
    return _SPECIFIC if words.is_specific(effect) else {words.EXONIC: 3, None: 2}.get(effect, 1)


def _typed(ours: str, text: pl.Series, *, mixed: bool) -> pl.Series:
    if ours == "pos":
        positions = integers(text)
        if positions.null_count() > text.null_count():  # perhaps a span, as in 25398284-25398285
            positions = positions.fill_null(integers(text.str.extract(r"^(\d+)[-_]\d+$")))
        return positions
    if ours in _INTEGERS:
        return integers(text)
    if ours in _FRACTIONS:
        return numbers(text).cast(pl.Float32)
    if ours in _FREE_TEXT:
        return text.set(~text.str.contains("[0-9]").fill_null(True), None) if mixed else text
    if ours == "context":
        return text
    if ours == "dbsnp":
        return text.str.contains(r"(?i)\brs\d").fill_null(False).replace(False, None)
    if mixed:
        return recode(text, words.allele_of if ours in ("ref", "alt") else present)
    return text.cast(WORD)


def _check_positions(
    text: pl.Series, positions: pl.Series, chunk: pl.DataFrame, labels: Sequence[str]
) -> None:
    bad = text.is_not_null() & ~positions.is_between(0, 2**31).fill_null(False)
    for row in bad.arg_true():
        value = text[row]
        if present(value) and value != "None" and number(value) != -1:
            rounded = "; a spreadsheet has rounded it, so export the column as whole numbers" * (
                "E+" in value
            )
            problem = f"the position {value[:40]!r} is not a base's number{rounded}"
            raise InputError(problem, labels[chunk[FILE][row]], chunk[LINE][row])


def _by_transcript(rows: pl.DataFrame) -> pl.DataFrame:
    """ANNOVAR's ``gene:transcript:exon:c.change:p.change`` entries, a row each."""
    entry = pl.col("transcripts")
    parts = entry.str.split(":")
    listed = rows.with_columns(entry.str.extract_all(r"[^,;:]+:[^,;]+").list.unique(maintain_order=True))
    listed = listed.with_row_index("row").explode("transcripts", empty_as_null=True)
    return listed.with_columns(
        counted=pl.col("counted") & pl.col("row").is_first_distinct(),
        gene=pl.coalesce(parts.list.first().cast(WORD), pl.col("^gene$")),
        transcript=parts.list.get(1, null_on_oob=True).cast(WORD),
        protein_change=entry.str.extract(r":(p\.[^:]+)"),
    ).drop("row", "transcripts")


def _column(rows: pl.DataFrame, name: str, kind: pl.DataType) -> pl.Expr:
    return pl.col(name) if name in rows.columns else pl.lit(None, kind)


def _with_reads(rows: pl.DataFrame) -> pl.DataFrame:
    """Depth and allele fractions from read counts. A fraction that the file states becomes ``stated_*``."""
    derived = {"alt_count": _column(rows, "alt_count", pl.Int64()).cast(pl.Int32, strict=False)}
    for tissue in ("", "normal_"):
        names = [tissue + name for name in ("alt_count", "ref_count", "depth")]
        alt, ref, depth = (pl.col(f"#{name}") for name in names)
        counts = [_column(rows, name, pl.Int32()).cast(pl.Int32, strict=False) for name in names]
        rows = rows.with_columns(
            pl.when(count.is_between(0, 10**9)).then(count).alias(f"#{name}")
            for name, count in zip(names, counts, strict=True)
        )
        both = alt + ref
        rows = rows.with_columns(
            pl.when(both > 0).then(both).when(depth > 0).then(depth).alias(f"#{tissue}depth"),
            pl.coalesce(alt, pl.when(depth >= ref, ref > 0).then(depth - ref)),
        )
        derived[f"{tissue}depth"] = depth
        derived[f"{tissue}vaf"] = pl.when(alt <= depth).then(alt / depth).cast(pl.Float32)
        derived[f"stated_{tissue}vaf"] = _column(rows, f"{tissue}vaf", pl.Float32())
    spent = ("ref_count", "normal_alt_count", "normal_ref_count", *(f"#{name}" for name in _COUNTS))
    return rows.with_columns(**derived).drop(spent, strict=False)


def _with_protein(rows: pl.DataFrame) -> pl.DataFrame:
    """The parsed protein change; else one made from a residue's number, or a coding base's, and amino acids."""
    changes = rows.with_columns(change=_column(rows, "protein_change", pl.String()))["change"]
    parsed = parse_protein_changes(changes)
    place, length = (
        _column(rows, "protein_position", pl.String()),
        _column(rows, "protein_length", pl.Int64()),
    )
    if "protein_position" in rows.columns:
        length = pl.coalesce(length, place.str.extract(r"/([0-9]{1,6})$").cast(pl.Int64))
    if {"protein_position", "cdna_change"} & {*rows.columns} and len(
        at := parsed["residue"].is_null().arg_true()
    ):
        base = _column(rows, "cdna_change", pl.String()).str.extract(r"(?:^|:)c\.([0-9]{1,6})[ACGT]>[ACGT]$")
        residue = pl.coalesce(
            place.str.extract(r"^(?:\?-)?([0-9]+)(?:$|[^:0-9])"),
            ((base.cast(pl.Int32) + 2) // 3).cast(pl.String),
        )
        acids, old, new = (_column(rows, name, WORD).cast(pl.String) for name in _ACIDS)
        one = r"^([A-Z*]|[A-Z][a-z]{2})$"
        before = pl.coalesce(acids.str.extract(r"^([A-Z*])"), old.str.extract(one), pl.lit(""))
        after = pl.coalesce(
            acids.str.extract(r"^(?:[A-Z*][/>])?([A-WYZ*])$"), new.str.extract(one), pl.lit("")
        )
        made = rows[at].with_columns(made=before + residue + after)["made"]
        if made.count():
            spare = parse_protein_changes(made)
            spare = spare.with_columns(pl.when(pl.col("alt_aa").is_not_null()).then("protein_change"))
            parsed = pl.DataFrame(column.scatter(at, spare[column.name]) for column in parsed)
    return rows.with_columns(
        *parsed.cast({"ref_aa": WORD, "alt_aa": WORD}),
        protein_length=length.cast(pl.Int32, strict=False),
    ).drop("protein_position", "cdna_change", *_ACIDS, strict=False)
