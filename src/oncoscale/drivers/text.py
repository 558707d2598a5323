"""Sentences on drivers."""

from collections.abc import Iterator

import polars as pl

from oncoscale.analysis import RunData
from oncoscale.defaults import MAX_Q
from oncoscale.plots.parts import (
    FOUND,
    FOUND_LABEL,
    STRONG_Q,
    counted,
    percent,
    table,
    within,
)
from oncoscale.plots.words import listed
from oncoscale.report.findings import Topic
from oncoscale.report.wording import NoFinding, Row, gene_of, led_by, say, subject

#: The most new drivers that the findings name. They are the cohort's discoveries, so the list is a long one.
NEW_NAMED = 15


def drivers(results: RunData) -> Iterator[str]:
    tested = counted(len(results.drivers), "gene")
    if (found := results.drivers.filter(FOUND)).is_empty():
        yield NoFinding(f"No gene, of {len(results.drivers):,} tested, is a driver at {FOUND_LABEL}.")
        yield NoFinding("A small cohort can miss real drivers.")
        return
    strong = pl.col("q") < STRONG_Q
    commonest = found.sort(strong, "frequency", descending=True, nulls_last=True, maintain_order=True)
    head = subject(found, "gene", "is called a driver", "are called drivers")
    yield say("{}{}", head, led_by(commonest, 6, _with_frequency))
    sure = len(found.filter(strong))
    kinds = {f"strong (q < {STRONG_Q})": sure, f"marginal ({FOUND_LABEL})": len(found) - sure}
    grades = listed(f"{kind} for {count:,}" for kind, count in kinds.items() if count)
    yield f"Of {tested} tested, the evidence is {grades}."
    if "new" in found.columns and found["new"].count():
        yield from _against_atlas(found)


def _with_frequency(row: Row) -> str:
    share = percent(row["frequency"])
    return say("{} ({})", gene_of(row), f"mutated in {share} of tumours" if row["first"] else share)


def _against_atlas(found: pl.DataFrame) -> Iterator[str]:
    """The drivers that no other cancer type shows, and those that this cohort would not show alone."""
    if len(new := found.filter("new")):
        head = subject(new, "driver", "is new", "are new")
        yield say("{}, seen in no other cancer type of the atlas{}", head, led_by(new, NEW_NAMED, gene_of))
    if len(helped := found.filter(pl.col("q_alone") >= MAX_Q)):
        head = subject(helped, "driver", "is called", "are called")
        yield say("{} only with the atlas's evidence from other cohorts{}", head, led_by(helped, 4, gene_of))


def group_drivers(results: RunData) -> Iterator[str]:
    if (found := results.drivers_by_group.filter(FOUND)).is_empty():
        yield NoFinding(f"No gene is a driver within one group alone at {FOUND_LABEL}.")
        return
    counts = found.group_by("group").len().sort("len", "group", descending=[True, False])
    leading = led_by(counts, 5, lambda row: say("{:,}{}", row["len"], within(row["group"])))
    yield say("Groups tested alone give {}{}", counted(len(found), "call") + " of a driver", leading)
    yield "Larger groups show more, so this is no test of a difference."
    whole = table(results.tables, "drivers", FOUND)
    if "drivers" in results.tables and len(own := found.join(whole, on="gene", how="anti")):
        own = own.sort("q", "gene", "group")
        leading = led_by(own, 3, lambda row: gene_of(row) + within(row["group"]))
        yield say("The whole cohort misses {:,} of these calls{}", len(own), leading)


TOPICS = (
    Topic("Drivers", "drivers", drivers, tested="gene", names_genes=True),
    Topic("By group", "drivers_by_group", group_drivers),
)
