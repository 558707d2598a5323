"""Which tumours are judged together, and which batches are compared."""

import polars as pl

from oncoscale.cohort import Cohort
from oncoscale.cohort.related import components

#: A source with fewer tumours is judged with the other small ones, and a smaller batch is compared with none.
FEWEST_TUMOURS = 10


def batches(cohort: Cohort, batch: str | None) -> pl.DataFrame:
    """For each tumour: the ``unit`` whose calls are fitted together, its ``batch``, and the ``batch_share``.

    Sources that share a cancer type are one unit. A batch is a value of the clinical column ``batch``, else the
    centre that made most of the tumour's calls, else its source. Its share is of the tumours of the same type, and
    is 1 where there is nothing to compare. Without a column of types, each source is taken to be another type,
    unless ``batch`` says what the batches are.
    """
    source = cohort.samples["source"].fill_null("")
    typed = any(name.casefold() == "cancer_type" for name in cohort.clinical.columns)
    untyped = pl.lit("") if batch is not None and not typed else pl.format("source {}", "source")
    tumours = pl.DataFrame(
        {
            "source": source,
            "type": cohort.column("cancer_type") if typed else source.clear(len(source)),
            "batch": _centres(cohort).fill_null(source) if batch is None else cohort.column(batch),
        }
    ).with_columns(
        type=pl.coalesce("type", untyped),
        source=pl.when(pl.len().over("source") >= FEWEST_TUMOURS).then("source").otherwise(pl.lit("")),
    )
    compared = pl.col("batch").is_not_null() & (pl.len().over("type", "batch") >= FEWEST_TUMOURS)
    tumours = tumours.with_columns(compared=compared).select(
        pl.col("source", "type", "batch").rank("dense").fill_null(0).cast(pl.Int64),
        batch_share=pl.when("compared")
        .then(pl.len().over("type", "batch") / pl.col("compared").sum().over("type"))
        .otherwise(1.0),
    )
    sources, types = tumours.select("source", "type").to_numpy().T
    unit = components(sources, len(tumours) + types, 2 * len(tumours) + 1)[sources]
    return tumours.select("batch", "batch_share", unit=unit)


def _centres(cohort: Cohort) -> pl.Series:
    counts = cohort.mutations.select("sample", "center").drop_nulls().group_by("sample", "center").len()
    commonest = counts.sort("len", "center").unique("sample", keep="last")
    return cohort.samples.join(commonest, on="sample", how="left", maintain_order="left")["center"]
