"""Matrices joined to the cohort: outcomes x tumours, whichever way round they were written."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import polars as pl

from oncoscale.arrays import Floats, Ints
from oncoscale.associations.depth import is_counts, without_depth
from oncoscale.associations.measures import measure_of
from oncoscale.associations.ranks import row_tasks
from oncoscale.cohort import Cohort
from oncoscale.cohort.ids import canonical, match_samples, tcga_sample_type
from oncoscale.cohort.symbols import resolve
from oncoscale.errors import InputError
from oncoscale.gene_names import current_symbols
from oncoscale.io.header import column_key, find_column
from oncoscale.io.matrices import CELL_LINES, SYMBOLS, TISSUES, Matrices, Matrix, each_matrix, one_spelling
from oncoscale.io.text import legible
from oncoscale.reference import Reference

#: Rows and columns that sum up the others, as people add them and as HTSeq and STAR write them.
_SUMMARY = (
    r"(?i)^((grand )?total|sum|mean|median|average|__\w+|N_(unmapped|multimapping|noFeature|ambiguous))$"
)
#: Files whose large values differ by more than this factor, in the same genes, are on different scales.
_SAME_SCALE = 3


@dataclass(frozen=True, eq=False)
class Sheet:
    """Outcomes (genes or drugs, sorted by name) x the tumours that have any.

    ``tumours`` are rows of the cohort's samples, and ``tissues`` is what the matrix itself says of them.
    ``measures`` says what each drug's values are, where that is known.
    """

    names: pl.Series
    tumours: Ints
    values: Floats
    tissues: pl.Series | None
    notes: tuple[str, ...]
    measures: tuple[str | None, ...] = ()


class _Oriented(NamedTuple):
    """The samples (``id``, ``row`` in the cohort, any ``tissue``), outcomes x samples, and the outcomes."""

    samples: pl.DataFrame
    values: Floats
    names: pl.Series


def align_expression(matrices: Matrices, cohort: Cohort, reference: Reference | None) -> Sheet:
    """Genes are named by symbol where the matrix or the reference gives one. Depth is taken out of counts."""
    listed = each_matrix(matrices)
    parts = [_orient(matrix, cohort, SYMBOLS) for matrix in listed]
    symbols = current_symbols(reference)
    parts = _spelt_alike([part._replace(names=_symbols(part.names, symbols)) for part in parts], "gene")
    _refuse_mixed_scales(parts, _labels(listed))
    sheet = _join(_merged(parts), cohort, "expression")
    if sheet.names.is_empty():
        raise InputError("the expression matrix names no gene: it has only totals or blanks", listed[0].file)
    values, notes = without_depth(sheet.values)
    return replace(sheet, values=values, notes=(*sheet.notes, *notes))


def _symbols(names: pl.Series, symbols: dict[str, str]) -> pl.Series:
    # TP53|7157 (Firehose), TP53 (7157) (DepMap) and ENSG00000141510.18; ?|100 keeps its number.
    names = names.str.replace(r"^([^?|]+)\|.*| \(\d+\)$|^(ENSG\d+)\.\d+$", "${1}${2}")
    capitals = names.str.to_uppercase()
    changed = resolve(capitals.drop_nulls().unique().to_list(), symbols)
    return capitals.replace_strict(changed, default=names, return_dtype=pl.String)


def _refuse_mixed_scales(parts: list[_Oriented], labels: list[str]) -> None:
    """Ranks across files on different scales would tell only which file a tumour is in."""
    first, *others = parts
    counted = bool(others) and is_counts(first.values)
    for part, label in zip(others, labels[1:], strict=True):
        sizes = [_large(part, first.names), _large(first, part.names)]
        if counted != is_counts(part.values) or (not counted and max(sizes) > _SAME_SCALE * min(sizes)):
            raise InputError(
                f"the expression in {labels[0]} and in {label} is on different scales, such as read counts, TPM, "
                "logarithms or z-scores: give files of one kind, or analyse them apart"
            )


def _large(part: _Oriented, genes: pl.Series) -> float:
    values = part.values[part.names.is_in(genes.implode()).fill_null(False).to_numpy()]
    return float(np.quantile(np.append(np.abs(values[np.isfinite(values)]), 0), 0.95))


def align_drugs(matrices: Matrices, cohort: Cohort, measure: str | None = None) -> Sheet:
    """A drug of several files is one drug, unless they are different screens of it."""
    listed = each_matrix(matrices)
    parts = _spelt_alike([_orient(matrix, cohort, ("drug_name", "drug")) for matrix in listed], "drug")
    parts = [_with_drug_ids(part, matrix.labels) for part, matrix in zip(parts, listed, strict=True)]
    measures = [measure_of(matrix, measure) for matrix in listed]
    apart = _screened_twice(
        parts, [own or matrix.measure for own, matrix in zip(measures, listed, strict=True)]
    )
    parts = [
        part._replace(names=part.names.replace({drug: f"{drug} ({label})" for drug in apart}))
        for part, label in zip(parts, _labels(listed), strict=True)
    ]
    sheet = _join(_merged(parts), cohort, "drug responses")
    known = {drug: own for part, own in zip(parts, measures, strict=True) if own for drug in part.names}
    return replace(sheet, measures=tuple(map(known.get, sheet.names)))


def _with_drug_ids(part: _Oriented, labels: pl.DataFrame) -> _Oriented:
    names, column = part.names, find_column(labels.columns, "drug_id")
    if not column or len(names) != len(labels):
        return part
    longer = names + " (" + labels[column].fill_null("?") + ")"
    return part._replace(names=longer.zip_with(names.is_duplicated(), names))


def _screened_twice(parts: list[_Oriented], measures: list[str | None]) -> list[str]:
    """The drugs for which two files have different measures, or different values in one tumour."""
    if len(parts) == 1:
        return []
    cells = pl.concat(
        pl.DataFrame(
            {
                "drug": part.names.gather(drug),
                "row": part.samples["row"].gather(sample),
                "value": part.values[drug, sample],
            }
        ).with_columns(file=number, measure=pl.lit(measure and column_key(measure), pl.String))
        for number, (part, measure) in enumerate(zip(parts, measures, strict=True))
        for drug, sample in [np.nonzero(np.isfinite(part.values) & (part.samples["row"].to_numpy() >= 0))]
    )
    differs = (pl.col("file").n_unique() > 1) & (pl.col("value").n_unique() > 1)
    mixed = pl.col("measure").drop_nulls().n_unique() > 1
    return (
        cells.filter(differs.over("drug", "row") | mixed.over("drug"))["drug"].drop_nulls().unique().to_list()
    )


def _labels(matrices: Sequence[Matrix]) -> list[str]:
    """The files' names; their numbers where names do not tell them apart."""
    names = [matrix.file and legible(matrix.file.name) for matrix in matrices]
    return [name if name and names.count(name) == 1 else f"table {at}" for at, name in enumerate(names, 1)]


def _spelt_alike(parts: list[_Oriented], what: str) -> list[_Oriented]:
    names = one_spelling(pl.concat(part.names for part in parts), what)
    starts = accumulate((len(part.names) for part in parts), initial=0)
    return [
        part._replace(names=names.slice(at, len(part.names))) for part, at in zip(parts, starts, strict=False)
    ]


def _merged(parts: list[_Oriented]) -> _Oriented:
    """The files' samples side by side. A name that a file repeats keeps a row for each time."""
    if len(parts) == 1:
        return parts[0]
    keys = [
        part.names.to_frame("name").with_columns(time=pl.int_range(pl.len()).over("name")) for part in parts
    ]
    rows = pl.concat(keys).unique(maintain_order=True).with_row_index("row")
    samples = pl.concat((part.samples for part in parts), how="diagonal")
    values, start = np.full((len(rows), len(samples)), np.nan), 0
    for part, key in zip(parts, keys, strict=True):
        at = key.join(rows, on=["name", "time"], nulls_equal=True, maintain_order="left")["row"].to_numpy()
        values[at, start : (start := start + len(part.samples))] = part.values
    return _Oriented(samples, values, rows["name"])


def _orient(matrix: Matrix, cohort: Cohort, preferred: tuple[str, ...]) -> _Oriented:
    labels, header = matrix.labels, pl.Series(matrix.columns, dtype=pl.String)
    candidates, rows = [header], [match_samples(cohort, header)]
    # Numbered drugs or genes can match numbered samples by chance, so a column that says what it holds wins.
    if rows[0].max() < 0 or not find_column(labels.columns, *preferred, "drug_id", "entrez_gene_id"):
        candidates += labels.get_columns()
        rows += np.split(match_samples(cohort, pl.concat(candidates[1:])), labels.width)
    matched = [len(np.setdiff1d(each, -1)) for each in rows]
    if not max(matched):
        raise InputError(
            f"no sample matches the cohort: its samples are named like {cohort.samples['sample'][0]!r}, "
            f"while these columns are named like {header[0]!r} and these rows like {labels[0, 0]!r}",
            matrix.file,
        )
    best = max(range(len(matched)), key=lambda at: (matched[at], -len(candidates[at]), at == 1))
    if any(matched[1:]) and find_column(labels.columns, *CELL_LINES):
        best = 1 + int(np.argmax(matched[1:]))
    samples = pl.DataFrame({"id": candidates[best], "row": rows[best]})
    if best:
        if (outcome := find_column(labels.columns, *preferred)) and samples["id"].is_duplicated().any():
            problem = f"has a row for each sample and {outcome}: name its column of samples 'sample'"
            raise InputError(problem, matrix.file)
        if tissue := find_column(labels.columns, *TISSUES):
            samples = samples.with_columns(tissue=labels[tissue])
        return _Oriented(samples, matrix.values.T, header.str.strip_chars())
    order = dict.fromkeys([find_column(labels.columns, *preferred) or labels.columns[0], *labels.columns])
    known = [pl.col(name).str.strip_chars().replace(["", "NA"], None) for name in order]
    return _Oriented(samples, matrix.values, labels.select(pl.coalesce(known)).to_series())


def _join(oriented: _Oriented, cohort: Cohort, what: str) -> Sheet:
    samples, values, names = oriented
    # Of a patient's several samples, the one that was sequenced is used; failing that, their mean.
    own, theirs = pl.col("own"), pl.col("id")
    same = (canonical(own) == canonical(theirs)) | (tcga_sample_type(own) == tcga_sample_type(theirs))
    columns = (
        samples.with_row_index("index")
        .with_columns(own=cohort.samples["sample"].gather(samples["row"].clip(0)))
        .with_columns(same=same.fill_null(False))
        .filter(pl.col("row") >= 0, ~np.isnan(np.fmax.reduce(values, axis=0, initial=np.nan)))
        .filter(pl.col("same") == pl.col("same").max().over("row"))
        .sort("row", "id")
    )
    outcomes = names.to_frame("key").with_row_index("index").sort("key", maintain_order=True)
    outcomes = outcomes.filter(~pl.col("key").str.contains(_SUMMARY))
    chosen, places = np.empty((len(outcomes), len(columns))), columns["index"].to_numpy().astype(np.int64)
    for rows, part in zip(
        *(row_tasks(each, len(samples)) for each in (outcomes["index"].to_numpy(), chosen)), strict=True
    ):
        values[rows].take(places, axis=1, out=part, mode="clip")
    chosen = np.ascontiguousarray(_averaged(_averaged(chosen, outcomes["key"]).T, columns["row"]).T)
    first, distinct = (
        columns.unique("row", keep="first", maintain_order=True),
        outcomes["key"].unique().sort(),
    )
    notes = [f"{len(first):,} of {len(cohort.samples):,} tumours have {what}."]
    if unknown := (samples["row"] < 0).sum():
        notes.append(
            f"In the {what}, {unknown:,} of {len(samples):,} samples are not tumours of the cohort and were left "
            "out. If any were sequenced and have no mutation, list the sequenced samples with --samples."
        )
    if averaged := columns.filter(pl.col("row").is_duplicated())["row"].n_unique():
        notes.append(
            f"In the {what}, {averaged:,} tumours are listed more than once, and get the mean of their values."
        )
    if unused := len(samples) - unknown - len(columns):
        notes.append(f"In the {what}, {unused:,} samples were left out as empty or as a patient's second.")
    if len(distinct) < len(names):
        notes.append(
            f"In the {what}, {len(outcomes) - len(distinct):,} repeated names were averaged, and "
            f"{len(names) - len(outcomes):,} totals or rows without a name were left out."
        )
    return Sheet(
        distinct, first["row"].to_numpy(), chosen, first.get_column("tissue", default=None), tuple(notes)
    )


def _averaged(values: Floats, keys: pl.Series) -> Floats:
    """The mean of each run of rows with one key, without the missing values."""
    starts = np.flatnonzero(keys.is_first_distinct())
    if len(starts) == len(values):
        return values
    means, stops = values[starts], np.r_[starts[1:], len(values)]
    with np.errstate(invalid="ignore"):
        for row in np.flatnonzero(stops - starts > 1):
            run = values[starts[row] : stops[row]]
            means[row] = np.nansum(run, axis=0) / (~np.isnan(run)).sum(axis=0)
    return means
