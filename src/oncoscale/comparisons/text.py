"""Sentences on burden between groups, and on the cohort among the atlas's types."""

from collections.abc import Iterator

import polars as pl

from oncoscale.analysis import RunData
from oncoscale.atlas.support import NAMED_LIKENESS
from oncoscale.plots.forest import ratio_text
from oncoscale.plots.parts import FOUND, FOUND_LABEL, counted, table, within
from oncoscale.plots.words import listed
from oncoscale.report.findings import Topic
from oncoscale.report.wording import NoFinding, Row, named, say


def burden(results: RunData) -> Iterator[str]:
    rows = results.group_burden
    found = rows.filter(FOUND).sort(pl.col("higher") < 0.5, maintain_order=True)
    if found.is_empty():
        yield NoFinding(f"No group differs from the others in mutation burden at {FOUND_LABEL}.")
        return
    # Of two groups, the second only mirrors the first.
    yield say("Mutation burden is {}.", named(found, 1 if len(rows) == 2 else 2, _group, "; "))
    if len(found) > 2:
        yield f"In all, {len(found):,} of {len(rows):,} groups differ from the others."


def _group(row: Row) -> str:
    side = "higher" if row["higher"] > 0.5 else "lower"
    own, others = ratio_text(row["median"]), ratio_text(row["other_median"])
    medians = f"median {own} mutations per megabase, against {others} in the rest"
    medians = medians if row["first"] else f"{own} against {others}"
    # Within cancer types and assays the order can be the reverse of the medians'.
    like = ", by rank within cancer type and assay" * (
        (row["median"] - row["other_median"]) * (row["higher"] - 0.5) <= 0
    )
    return f"{side}{within(row['group'])}{like} ({medians})"


def atlas_types(results: RunData) -> Iterator[str]:
    """What can be said comes first, since the first sentence is the headline."""
    yield from sorted(_among_types(results), key=lambda sentence: isinstance(sentence, NoFinding))


def _among_types(results: RunData) -> Iterator[str]:
    types, tumours = results.atlas_types, table(results.tables, "tumour_burden")
    own = types.filter("own")["type"]
    for row in types.filter("compared").iter_rows(named=True):
        holds = ", which holds some of its own" * bool(row["own"])
        yield f"The cohort is compared with the atlas's {counted(row['tumours'], 'tumour')} of {row['type']}{holds}."
        yield "Pipelines differ, which can by itself make a difference."
    if len(alike := types.filter(pl.col("likeness") >= NAMED_LIKENESS)):
        apart = (
            f"Apart from {', '.join(own)}, which holds some of these tumours, the" if len(own) == 1 else "The"
        )
        yield f"{apart} cohort's drivers are most like those of {listed(alike['type'])}."
    elif types["likeness"].count():
        yield NoFinding(
            f"No one {'other ' * bool(len(own))}cancer type has drivers clearly like this cohort's."
        )
    if len(tumours):
        median = tumours.select(pl.median("per_megabase")).item()
        theirs = "".join(
            f" ({name} has {ratio_text(value)})"
            for name, value in types.filter("compared")["type", "median"].rows()
        )
        below = (types["median"] < median).sum()
        rank = {0: "no more than in any", len(types): "more than in any"}.get(
            int(below), f"more than in {below}"
        )
        yield (
            f"The median tumour has {ratio_text(median)} mutations per megabase{theirs}, {rank} "
            f"of the atlas's {counted(len(types), 'cancer type')}."
        )
        if table(results.tables, "samples")["panel"].count():
            yield "Panels favour drivers, so they give more per megabase than the atlas's exomes would."


TOPICS = (
    Topic("Burden by group", "group_burden", burden),
    Topic("Other cancers", "atlas_types", atlas_types),
)
