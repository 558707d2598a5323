"""Sentences on pairs and sets of genes, and on differences between groups."""

from collections.abc import Iterator

import polars as pl
from markupsafe import Markup

from oncoscale.analysis import RunData
from oncoscale.defaults import MAX_Q, WHOLE_COHORT
from oncoscale.plots.parts import FOUND, FOUND_LABEL, STAGES, counted, percent, table, within
from oncoscale.plots.words import group_name, listed
from oncoscale.report.findings import Topic
from oncoscale.report.wording import (
    NoFinding,
    Row,
    best_of_each,
    feature_link,
    joined,
    led_by,
    named,
    only_drivers,
    say,
    subject,
)

#: A group is named if it has this share of the rules, while its share of the tumours is at most half of that.
_MOST_RULES = 0.5
#: What makes a pair look significant, by the value of ``explained_by``.
_IGNORED = {"cancer type": "cancer types are pooled", "hypermutation": "hypermutation is ignored"}


def pairs(results: RunData) -> Iterator[str]:
    rows = results.pairs
    found, tested = rows.filter(FOUND), rows["linked"].null_count()
    apart, together = (found.filter(relation=relation) for relation in ("exclusive", "co-occurring"))
    if found.is_empty():
        yield NoFinding(
            f"No pair of genes, of {tested:,} tested, occurs together or apart beyond chance at {FOUND_LABEL}."
        )
    else:
        clauses = [
            say(
                "{} ({}{})", subject(part, "pair", *verbs), "led by " * (len(part) > 2), named(part, 2, _pair)
            )
            for part, verbs in (
                (apart, ("is mutually exclusive", "are mutually exclusive")),
                (together, ("co-occurs", "co-occur")),
            )
            if len(part)
        ]
        yield say("Of {:,} tested, {}.", tested, Markup(", and ").join(clauses))
    further = rows.filter(~FOUND)
    if len(own := further.filter(pl.col("ungrouped_q") < MAX_Q).sort("ungrouped_q", maintain_order=True)):
        head = subject(own, "more pair", "is", "are")
        yield say("{} significant only without the groups held equal{}", head, led_by(own, 3, _pair))
    for reason, ignored in _IGNORED.items():
        if len(own := further.filter(explained_by=reason)):
            head = subject(own, "other pair", "is", "are")
            yield NoFinding(f"{head} significant only if {ignored}.")


def _pair(row: Row) -> Markup:
    a, b = feature_link(row["a"]), feature_link(row["b"])
    return say("{}{}{}", a, " with " if " " in a.striptags() + b.striptags() else "–", b)


def sets(results: RunData) -> Iterator[str]:
    """Of the calibrated sets, only those are named that the sentence on pairs has not counted."""
    if results.itemsets["q"].null_count():
        yield from _published_sets(results)
        return
    found = results.itemsets.filter(FOUND).sort(pl.col("group") != WHOLE_COHORT, maintain_order=True)
    together = table(results.tables, "pairs", FOUND, relation="co-occurring")
    said = together.select(members=pl.concat_list("a", "b").list.sort().list.join(";"))
    found = found.with_columns(members=pl.col("genes").str.split(";").list.sort().list.join(";"))
    further = found.join(said, on="members", how="anti", maintain_order="left")
    if found.is_empty():
        yield NoFinding(f"No set of genes occurs together more than chance allows at {FOUND_LABEL}.")
    elif further.is_empty():
        which = f"{len(found):,} that repeat" if len(found) > 1 else "one that repeats"
        yield NoFinding(
            f"No set of genes occurs together beyond chance, apart from {which} a co-occurring pair."
        )
    else:
        largest = best_of_each(further, "genes").sort("size", descending=True, maintain_order=True)
        leading = led_by(
            largest, 2, lambda row: joined(row["genes"]) + within(row["group"]), "; ", of=len(further)
        )
        head = f"{len(found):,} {'set of genes occurs' if len(found) == 1 else 'sets of genes occur'}"
        head += " together beyond chance"
        if repeats := len(found) - len(further):
            head += f". {repeats:,} of them {'repeats' if repeats == 1 else 'repeat'} a co-occurring pair"
            head += f", which leaves {len(further):,}"
        yield say("{}{}", head, leading)
        if found["members"].n_unique() < len(found):
            yield "A set counts once for each group in which it is found."
    if len(explained := table(results.tables, "explained_sets")):
        yield NoFinding(
            f"{subject(explained, 'other set', 'is', 'are')} explained by cancer type or subtype."
        )


def _published_sets(results: RunData) -> Iterator[str]:
    groups = results.rule_groups
    yield (
        f"The published thresholds give {counted(int(groups['itemsets'].sum()), 'frequent set')} "
        f"and {counted(int(groups['rules'].sum()), 'rule')}."
    )
    for name, tumours, rules in (
        groups.top_k(1, by=["rules", "group"]).select("group", "samples", "rules").rows()
    ):
        share = rules / max(int(groups["rules"].sum()), 1)
        if share >= _MOST_RULES and tumours / int(groups["samples"].sum()) <= share / 2:
            size = counted(tumours, "tumour")
            yield f"One group, {group_name(name)}, with {size}, gives {percent(share)} of the rules."
    if not groups["shuffled_rules"].null_count():
        yield f"Shuffled data gives about {counted(round(groups['shuffled_rules'].sum()), 'rule')}."
    real = subject(results.rules.filter(FOUND), "rule", "reaches", "reach")
    yield f"With burden held equal, {real} {FOUND_LABEL}."


def differences(results: RunData) -> Iterator[str]:
    rows, facts = results.differences, results.record["facts"].get("differences", {})
    names = rows["group"].unique().sort()
    groups = "stages" if set(names) <= set(STAGES) else "groups"
    if table(results.tables, "atlas_types")["compared"].any():
        groups = f"this cohort and {listed(results.atlas_types.filter('compared')['type'])}"
    # A gene that is commoner in one group is rarer in the others: the excess is the thing to say.
    found = rows.filter(FOUND).sort(
        pl.col("samples") <= pl.col("expected"), pl.col("cancer_type") != WHOLE_COHORT, maintain_order=True
    )
    best = best_of_each(found, "genes").sort("q", "p", maintain_order=True)
    if found.is_empty():
        tested = rows["genes"].n_unique()
        yield NoFinding(f"No gene or set, of {tested:,} tested, differs between {groups} at {FOUND_LABEL}.")
        if facts.get("screened"):
            yield NoFinding(
                f"Of {counted(facts['screened'], 'other alteration')}, none stands out in a group."
            )
    else:
        count, leading = counted(len(found), "difference"), led_by(best, 3, _difference, of=len(found))
        yield say("Frequencies show {} between {}{}", count, groups, leading)
        if len(best) < len(found):
            yield f"They concern {len(best):,} {'gene or set' if len(best) == 1 else 'genes or sets'}."
    if len(more := rows.filter("with_burden").join(found, on="genes", how="anti")["genes"].unique()):
        which = f"{len(more):,} {'other ' * bool(len(found))}{'gene or set' if len(more) == 1 else 'genes or sets'}"
        yield NoFinding(f"The frequencies of {which} differ, but mutation burden can account for that.")


def _difference(row: Row) -> Markup:
    cancer = "" if row["cancer_type"] in (None, WHOLE_COHORT) else f" of {row['cancer_type']}"
    side = "commoner" if row["samples"] > row["expected"] else "rarer"
    said = f"{side}{within(row['group'])}{cancer}"
    if None not in (row["frequency"], row["other_frequency"]):
        these, others = percent(row["frequency"]), percent(row["other_frequency"])
        said += f": {these}{' of tumours' * row['first']} against {others}"
        # Within cancer types the order can be the reverse of the plain frequencies'.
        if (row["frequency"] > row["other_frequency"]) != (side == "commoner"):
            said += ", before like is compared with like"
    return say(
        "{} ({}{})", joined(row["genes"], "with"), said, "; burden goes with it" * bool(row["with_burden"])
    )


TOPICS = (
    Topic("Pairs", "pairs", pairs, tested="pair of genes", why_untested=only_drivers),
    Topic("Sets", "itemsets", sets, tests="pairs"),
    Topic("Differences", "differences", differences, tested="difference between groups"),
)
