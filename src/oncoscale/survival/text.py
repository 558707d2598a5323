"""Sentences on survival."""

from collections.abc import Iterator

import polars as pl
from markupsafe import Markup

from oncoscale.analysis import RunData
from oncoscale.defaults import MAX_Q
from oncoscale.plots.forest import interval_text, ratio_text
from oncoscale.plots.parts import FOUND, FOUND_LABEL, Tables, counted, q_text, table
from oncoscale.plots.words import capital, place, split_name
from oncoscale.report.findings import Topic
from oncoscale.report.wording import NoFinding, Row, alteration, best_of_each, gene_of, led_by, named, say
from oncoscale.survival.tables import ENDPOINTS, WHOLE
from oncoscale.survival.words import adjustment, distinct, endpoint_name

#: With fewer events than this, even a hazard ratio of 2 in a third of the patients is more often missed than not.
FEW_EVENTS = 50
#: The findings that an endpoint's sentence names.
_NAMED = 4


def _endpoints(rows: pl.DataFrame) -> list[str]:
    present = set(rows["endpoint"])
    return [*(code for code in ENDPOINTS if code in present), *sorted(present - set(ENDPOINTS))]


def _name(row: Row) -> Markup:
    return say("a higher mutation burden") if row["kind"] == "burden" else alteration(row["feature"])


def _ratio(row: Row) -> str:
    each = " for each doubling" * (row.get("kind") == "burden")
    changing = ", changing with time" * bool(row["not_proportional"])
    return f"({'hazard ratio ' * row['first']}{ratio_text(row['hazard_ratio'])}{each}{changing})"


def survival(results: RunData) -> Iterator[str]:
    """Each endpoint in turn, those with a finding first."""
    sizes, every = results.record["facts"].get("survival", {}).get("endpoints", {}), results.survival
    found = set(every.filter(FOUND)["endpoint"])
    for endpoint in sorted(_endpoints(every), key=lambda code: code not in found):
        yield from _of_endpoint(every.filter(endpoint=endpoint), endpoint_name(endpoint), sizes.get(endpoint))


def _of_endpoint(rows: pl.DataFrame, name: str, size: Row | None) -> Iterator[str]:
    among = f" ({counted(size['events'], 'event')} in {counted(size['patients'], 'patient')})" if size else ""
    adjusted = adjustment(max(rows.to_dicts(), key=lambda row: len(row["adjusted_for"] or "")))
    worth_naming, count = distinct(rows, MAX_Q), len(rows.filter(FOUND))
    if not count:
        yield NoFinding(
            f"No alteration, of {len(rows):,} tested, goes with {name}{among} at {FOUND_LABEL}, {adjusted}."
        )
        if size and size["events"] < FEW_EVENTS:
            yield NoFinding("So few events can hide a large effect.")
    else:
        found, worse = worth_naming.filter(FOUND).head(_NAMED), pl.col("hazard_ratio") > 1
        clauses = [
            say("{} with {}", word, named(own, _NAMED, lambda row: say("{} {}", _name(row), _ratio(row))))
            for word, side in (("worse", worse), ("better", ~worse))
            if len(own := found.filter(side))
        ]
        others = ", among others" * (count > len(found))
        yield say("{} is {}{}.", capital(name), Markup(", and ").join(clauses), others)
        repeats = count - len(worth_naming.filter(FOUND))
        yield (
            f"In all, {count:,} of {counted(len(rows), 'feature')} tested {'goes' if count == 1 else 'go'} with it"
            f"{among} at {FOUND_LABEL}, {adjusted}"
            + f"; {repeats:,} of them {'shares' if repeats == 1 else 'share'} a gene with another"
            * bool(repeats)
            + "."
        )
    # A feature that only just misses is not explained by the covariates.
    lost = worth_naming.filter(pl.col("unadjusted_q") < MAX_Q, ~FOUND, pl.col("p") >= 0.05)
    if len(lost):
        leading = led_by(lost.sort("unadjusted_p"), 4, _name)
        yield say(
            "Only without the adjustment does {} go with {}{}",
            name,
            counted(len(lost), "alteration"),
            leading,
        )


def contrasts(results: RunData) -> Iterator[str]:
    rows = results.survival_contrasts
    if (found := rows.filter(FOUND)).is_empty():
        tests = counted(len(rows), "test")
        yield NoFinding(f"No two parts of one gene differ in outcome at {FOUND_LABEL}, in {tests}.")
        return
    best = best_of_each(found, "feature", "against")
    yield say("{}.", named(best, 1, _contrast))
    rest = say(" Next: {}.", named(best[1:], 2, _contrast, "; ")) if len(best) > 1 else ""
    yield say(
        "The place of a mutation matters in {:,} of {}.{}", len(found), counted(len(rows), "test"), rest
    )


def _contrast(row: Row) -> Markup:
    here, there = (place(split_name(row[side])[1]) for side in ("feature", "against"))
    side = "worse" if row["hazard_ratio"] > 1 else "better"
    outcome = f"{side} {endpoint_name(row['endpoint'])}"
    return say(
        "{} mutation {} goes with {} than mutation {} {}", gene_of(row), here, outcome, there, _ratio(row)
    )


def of_gene(gene: str, tables: Tables) -> Iterator[str]:
    rows = table(tables, "survival").iter_rows(named=True)
    for row in [row for row in rows if row["feature"] == gene and row["kind"] in WHOLE][:1]:
        ratio, name = (
            interval_text(row["hazard_ratio"], row["low"], row["high"]),
            endpoint_name(row["endpoint"]),
        )
        side = "worse" if row["hazard_ratio"] > 1 else "better"
        said = f"go with {side} {name}" if row["q"] < MAX_Q else f"show no significant link to {name}"
        yield f"Its mutations {said}: hazard ratio {ratio}, {adjustment(row)} ({q_text(row['q'])})."


TOPICS = (
    Topic(
        "Survival",
        "survival",
        survival,
        tested="alteration",
        why_untested=lambda _tables: "Too few of the patients with an outcome have any one of them.",
        names_genes=True,
    ),
    Topic("Survival by cluster", "survival_contrasts", contrasts),
)
