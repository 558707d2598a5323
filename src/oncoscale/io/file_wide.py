"""Cells whose meaning depends on the rest of their file: a fraction's unit, a zero, a flag, an empty cell."""

import polars as pl

from oncoscale.cohort.codes import WORD, distinct, recode
from oncoscale.io.text import FILE
from oncoscale.io.values import present
from oncoscale.io.words import flags_of, is_fault

#: A file's fractions are percent if more than this share of them are over 1.
_PERCENT_SHARE = 0.05
#: A fraction of the depth that comes to fewer reads than this cannot have been counted from it.
_UNDER_ONE_READ = 0.7


def judged_by_file(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows of some files, sorted by `FILE`, with their fractions, ``flag``, ``dbsnp`` and ``status``."""
    rows = _with_flag(_with_fractions(rows))
    if "dbsnp" in rows.columns:
        # In a file that gives dbSNP IDs, a call without one has none.
        dbsnp = pl.col("dbsnp")
        rows = rows.with_columns(pl.when(_in_file(dbsnp.any(), rows)).then(dbsnp.fill_null(False)))
    if "status" in rows.columns and (
        none := [word for word in distinct(rows["status"]) if word.lower() == "none"]
    ):
        # In a MAF, None is a call that was found to be no mutation; but it is also Python's empty cell.
        somatic = recode(rows["status"], lambda word: "somatic" in word.lower(), pl.Boolean())
        stated = ~pl.col("status").is_in(none) | _in_file(pl.col("somatic").any(), rows)
        rows = rows.with_columns(somatic=somatic).with_columns(pl.when(stated).then("status")).drop("somatic")
    return rows


def _in_file(summary: pl.Expr, rows: pl.DataFrame) -> pl.Expr:
    """For each row, a summary of its file."""
    return summary.over(FILE) if len(rows) and rows[FILE][0] != rows[FILE][-1] else summary


def _with_fractions(rows: pl.DataFrame) -> pl.DataFrame:
    """Use stated allele fractions where read counts gave none, in the file's unit."""
    names = ("vaf", "normal_vaf")
    stated = (
        pl.when(pl.col("sample").is_not_null()).then(f"stated_{name}") for name in names
    )  # and no total
    over_one = (_in_file((values > 1).mean(), rows) > _PERCENT_SHARE for values in stated)
    unit = pl.when(pl.any_horizontal(*over_one, _headed_percent(rows))).then(100).otherwise(1)
    rows = rows.with_columns(
        (pl.col(f"stated_{name}").cast(pl.Float64) / unit).cast(pl.Float32) for name in names
    )
    rows = rows.with_columns(
        pl.coalesce(name, pl.when(value.is_between(0, 1)).then(value))
        for name in names
        for value in [pl.col(f"stated_{name}")]
    ).drop("stated_vaf", "stated_normal_vaf", "headed_percent", strict=False)
    # A fraction that is less than one read is in another unit than the file's others, and says nothing.
    implied = pl.col("vaf") * pl.col("depth")
    fits = ~implied.is_between(0, _UNDER_ONE_READ, closed="none").fill_null(False)
    rows = rows.with_columns(pl.when(fits).then("vaf"))
    rows = rows.with_columns(pl.coalesce("alt_count", implied.round().cast(pl.Int32)))
    # Zero reads in every row, or at no depth, is how some files say that they did not count.
    reads = pl.col("alt_count")
    counted = (reads > 0) | ((reads == 0) & pl.col("depth").is_not_null() & (_in_file(reads.max(), rows) > 0))
    return rows.with_columns(
        pl.when(counted).then(reads), pl.when(_in_file(pl.col("vaf").max(), rows) > 0).then("vaf")
    )


def _headed_percent(rows: pl.DataFrame) -> pl.Expr:
    """Whether the heading says percent, and the depths are great enough for so small fractions."""
    if "headed_percent" not in rows.columns:
        return pl.lit(False)
    reads = pl.col("stated_vaf") / 100 * pl.col("depth")
    too_few = reads.is_between(0, _UNDER_ONE_READ, closed="none").mean().fill_null(0) > _PERCENT_SHARE
    return _in_file(pl.col("headed_percent").any() & ~too_few, rows)


def _with_flag(rows: pl.DataFrame) -> pl.DataFrame:
    """``flag`` is the FILTER word that faults a call. One that we do not know does, unless no call passes."""
    flag = pl.lit(None, WORD)
    for cells in (rows[name] for name in ("second_filter", "filter") if name in rows.columns):
        flags = {cell: flags_of(cell) for cell in distinct(cells) if present(cell)}
        first = {cell: words[0] for cell, words in flags.items() if words}
        if not first:
            continue
        faults = {cell: next(filter(is_fault, words), None) for cell, words in flags.items()}
        options = rows.select(FILE).with_columns(
            first=recode(cells, first.get), fault=recode(cells, faults.get)
        )
        none_passes = _in_file(pl.col("first").is_not_null().all(), rows)
        flag = pl.coalesce(
            options.select(pl.when(none_passes).then("fault").otherwise("first")).to_series(), flag
        )
    return rows.with_columns(flag=flag).drop("filter", "second_filter", strict=False)
