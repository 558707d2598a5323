"""Sentences on driver mutations."""

from collections.abc import Iterator

import polars as pl

from oncoscale.analysis import RunData
from oncoscale.defaults import SMALLEST_COHORT
from oncoscale.mutations.marks import IS_LIKELY, LABEL
from oncoscale.mutations.settings import CAVEAT
from oncoscale.plots.parts import counted, percent
from oncoscale.report.findings import Topic
from oncoscale.report.wording import NoFinding, Row, gene_link, led_by, say


def _mutation(row: Row) -> str:
    # A probability is stored to four places, and none is certain.
    chance = percent(min(row["probability"], 0.999))
    return say("{} ({})", gene_link(row["gene"], row["label"]), "probability " * row["first"] + chance)


def mutations(results: RunData) -> Iterator[str]:
    if len(results.tumour_drivers) < SMALLEST_COHORT:
        yield from _each_tumour(results)
        yield CAVEAT
        return
    whole = results.drivers_per_tumour.row(0, named=True)
    # The headline is also shown alone, so it has the caveat.
    yield (
        f"{whole['samples']:,} of {whole['tumours']:,} tumours ({percent(whole['explained'])}) "
        f"{'has' if whole['samples'] == 1 else 'have'} a likely driver mutation. {CAVEAT}"
    )
    yield (
        f"By the sum of its mutations' probabilities, a tumour has {whole['drivers']:.1f} drivers on average "
        f"(95% interval {whole['drivers_low']:.1f} to {whole['drivers_high']:.1f})."
    )


def _each_tumour(results: RunData) -> Iterator[str]:
    likely = results.driver_mutations.filter(IS_LIKELY).with_columns(label=LABEL)
    for sample in results.tumour_drivers["sample"]:
        if len(own := likely.filter(sample=sample)):
            yield say(
                "{} has {}{}<br>", sample, counted(len(own), "likely driver"), led_by(own, 8, _mutation)
            )
        else:
            yield say("{} has no likely driver among its mutations.<br>", sample)


def gene_sets(results: RunData) -> Iterator[str]:
    driven = results.set_drivers.filter(pl.col("samples") > 0)
    tested = counted(len(results.set_drivers), "gene set")
    if driven.is_empty():
        yield NoFinding(f"There is no likely driver mutation in the {tested}.")
        return

    def with_share(row: Row) -> str:
        if len(results.tumour_drivers) == 1:
            return f"{row['gene_set']} ({row['drivers'].replace(';', ', ')})"
        share = percent(row["share"])
        return f"{row['gene_set']} ({f'in {share} of tumours' if row['first'] else share})"

    yield say(
        "There is a likely driver mutation in {:,} of {}{}",
        len(driven),
        tested,
        led_by(driven, 5, with_share),
    )
    yield CAVEAT


TOPICS = (
    Topic("Mutations", "tumour_drivers", mutations),
    Topic("Gene sets", "set_drivers", gene_sets, tested="gene set"),
)
