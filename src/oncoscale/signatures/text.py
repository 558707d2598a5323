"""Sentences on mutational processes."""

from collections.abc import Iterator

import polars as pl

from oncoscale.analysis import RunData
from oncoscale.plots.parts import FOUND, Tables, counted, percent, table
from oncoscale.plots.words import group_name, place, split_name
from oncoscale.report.findings import Topic
from oncoscale.report.wording import NoFinding, Row, alteration, best_of_each, led_by, named, say, subject
from oncoscale.signatures.causes import ARTEFACT
from oncoscale.signatures.settings import MIN_MUTATIONS
from oncoscale.signatures.summary import POOR_FIT, TOO_FEW


def signatures(results: RunData) -> Iterator[str]:
    tumours, processes = results.tumour_processes, results.processes
    few, poor = (int((tumours["status"] == status).sum()) for status in (TOO_FEW, POOR_FIT))
    least = results.record["facts"].get("signatures", {}).get("min_mutations", MIN_MUTATIONS)
    if processes.is_empty():
        yield NoFinding(
            f"No signature was fitted, since every tumour has too few mutations: under {least:,} substitutions with a "
            "context."
        )
        return
    whole = processes.filter(pl.col("process").is_first_distinct())  # the whole cohort's rows come first
    yield say(
        "{} made the substitutions of {}{}",
        f"{len(whole):,} mutational {'process' if len(whole) == 1 else 'processes'}",
        counted(len(tumours) - few, "tumour"),
        led_by(whole, 3, _process),
    )
    if len(tumours) - few > 1:
        main = whole.filter(pl.col("main_in") > 0).sort("main_in", descending=True, maintain_order=True)
        yield say(
            "The main process of a tumour is {}{}.", named(main, 4, _main), ", among others" * (len(main) > 4)
        )
    for row in whole.filter(pl.col("main_in") > 0, process=ARTEFACT).iter_rows(named=True):
        yield f"A probable artefact is the main process of {counted(row['main_in'], 'tumour')}: check their calls."
    if few:
        yield f"{counted(few, 'other tumour')} {'has' if few == 1 else 'have'} too few substitutions (under {least:,})."
    if poor:
        remedy = "" if "extracted" in results.tables else "; --extract looks for what the set lacks"
        yield f"The fit is poor in {counted(poor, 'tumour')}{remedy}."
    if len(own := table(results.tables, "extracted")):
        new = own.filter("new")
        lacking = (
            say("{} not in the set{}", subject(new, "signature", "is", "are"), led_by(new, 4, _name))
            if len(new)
            else "The set explains each."
        )
        yield say("By itself the cohort shows {}. {}", counted(len(own), "stable signature"), lacking)
    if len(found := table(results.tables, "signature_links", FOUND)):
        leading = led_by(best_of_each(found, "feature", "process"), 3, _link, "; ", of=len(found))
        links = counted(len(found), "link")
        yield say("Signatures have {} to drivers, hotspots or groups{}", links, leading)


def _name(row: Row) -> str:
    return say("{}", row["signature"])


def _process(row: Row) -> str:
    of = " of a tumour's substitutions" + " on average" * (row["fitted"] > 1)
    return f"{row['process']} ({percent(row['share'])}{of * row['first']})"


def _main(row: Row) -> str:
    count = counted(row["main_in"], "tumour") if row["first"] else f"{row['main_in']:,}"
    return f"{row['process']} in {count}"


def _link(row: Row) -> str:
    group = row["kind"] == "group"
    where = f"in {group_name(row['feature'])}" if group else say("with {}", alteration(row["feature"]))
    cause = "" if row["signature"].startswith(row["process"]) else f" ({row['process']})"
    these, others = percent(row["share_with"]), percent(row["share_without"])
    shares = (
        f"{these} of substitutions, against {others} in the others"
        if row["first"]
        else f"{these} against {others}"
    )
    return say("{}{} {} ({})", row["signature"], cause, where, shares)


def of_gene(_gene: str, tables: Tables) -> Iterator[str]:
    for row in table(tables, "hotspot_processes").head(3).iter_rows(named=True):
        yield (
            f"The likeliest cause of the mutations {place(split_name(row['feature'])[1])} is {row['process']} "
            f"(probability {percent(row['probability'])})."
        )


TOPICS = (Topic("Signatures", "tumour_processes", signatures),)
