"""Sentences on modules and on named sets."""

from collections.abc import Iterator

import polars as pl
from markupsafe import Markup

from oncoscale.analysis import RunData
from oncoscale.defaults import MAX_Q, WHOLE_COHORT
from oncoscale.pathways.settings import COLLAPSED
from oncoscale.plots.parts import FOUND, FOUND_LABEL, counted, percent, q_text, table, within
from oncoscale.report.findings import Topic
from oncoscale.report.wording import (
    NoFinding,
    Row,
    alteration,
    best_of_each,
    joined,
    led_by,
    of_them,
    only_drivers,
    say,
    subject,
)


def modules(results: RunData) -> Iterator[str]:
    """A module's p is already corrected, so it stands for q."""
    every = results.modules.with_columns(q="p")
    if (found := every.filter(FOUND)).is_empty():
        yield NoFinding("No set of genes is shown to be more mutually exclusive than chance allows.")
    else:
        head = f"{len(found):,} {'set of genes is' if len(found) == 1 else 'sets of genes are'}"
        yield say("{} mutually exclusive{}", head, led_by(found, 2, _module, "; "))
        yield "Such a set, or module, may be a pathway, or may mark subtypes."
        if len(split := found.drop_nulls("split_by")):
            head, leading = of_them(split, found, "looks", "look"), led_by(split, 2, _split, "; ")
            yield say(
                "{} like subtypes, since the members' tumours differ in other ways too{}", head, leading
            )
        yield from _beside_modules(results)
    if results.record["command"] == "pathways":
        yield from _best_collection(results)
    graph = results.record["facts"].get("pathways", {}).get("settings", {}).get("modules") == "graph"
    if graph and len(parts := every.filter(group=WHOLE_COHORT)):
        leading = led_by(parts, 6, lambda row: joined(row["genes"]), "; ")
        yield say("The search's graph has {}, significant or not{}", counted(len(parts), "module"), leading)
        yield from (note for note in results.record["notes"]["pathways"] if note.startswith(COLLAPSED))


def _module(row: Row) -> Markup:
    share = percent(row["coverage"] / row["samples"])
    share = f"altered in {share} of tumours" if row["first"] else share
    return say("{} ({}{})", joined(row["genes"], "or"), share, within(row["group"]))


def _split(row: Row) -> Markup:
    return say("{} (in {})", joined(row["genes"], "or"), alteration(row["split_by"].partition(";")[0]))


def _beside_modules(results: RunData) -> Iterator[str]:
    genes = dict(results.modules.filter(group=WHOLE_COHORT).select("module", "genes").rows())

    def module(number: int) -> Markup:
        return say("module {} ({})", number, joined(genes[number], "or"))

    def pair(row: Row) -> Markup:
        shared = say(", not counting {}", joined(row["left_out"])) if row["left_out"] else ""
        return say("{} with {}{}", module(row["a"]), module(row["b"]), shared)

    known = table(results.tables, "module_gene_sets", pl.col("p_adjusted") < MAX_Q, group=WHOLE_COHORT)
    if len(known := best_of_each(known, "module")):
        leading = led_by(known, 3, lambda row: say("{} in {}", module(row["module"]), row["gene_set"]), "; ")
        yield say("{} enriched in a known pathway{}", subject(known, "module", "is", "are"), leading)
    pairs = table(results.tables, "module_pairs", FOUND, relation="co-occurring", group=WHOLE_COHORT)
    if len(pairs):
        head = f"{len(pairs):,} {'pair of modules is' if len(pairs) == 1 else 'pairs of modules are'}"
        leading = led_by(pairs, 1, pair)
        yield say("{} hit in the same tumours more often than chance allows{}", head, leading)


def _best_collection(results: RunData) -> Iterator[str]:
    cells = table(results.tables, "pathways", group=WHOLE_COHORT, collection=1, set=1)
    for best in cells.sort("total_weight", descending=True, maintain_order=True).head(1).to_dicts():
        proof = "proven optimal" if best["optimal"] else "not proven optimal"
        if best["p"] is not None:
            proof += f"; {q_text(best['p'], 'p')} for the whole"
        yield (
            f"The search's heaviest collection has {counted(best['sets'], 'set')} of up to "
            f"{counted(best['max_size'], 'event')}, and weighs {best['total_weight']:,g} ({proof})."
        )


def named_sets(results: RunData) -> Iterator[str]:
    head = f"Of {counted(len(results.set_tests), 'named set')},"
    if (found := results.set_tests.filter(FOUND)).is_empty():
        yield NoFinding(
            f"No named set, of {len(results.set_tests):,}, is mutually exclusive at {FOUND_LABEL}."
        )
        return
    leading = led_by(found, 3, lambda row: row["name"])
    yield say("{} {:,} {} mutually exclusive{}", head, len(found), "are" if len(found) > 1 else "is", leading)


TOPICS = (
    Topic("Pathways", "modules", modules, tested="set of genes", tests="pathways", why_untested=only_drivers),
    Topic("Named sets", "set_tests", named_sets),
)
