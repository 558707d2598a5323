"""Sentences on what features go with: expression, drug response and groups of tumours."""

from collections.abc import Callable, Iterator

import polars as pl
from markupsafe import Markup

from oncoscale.analysis import RunData
from oncoscale.defaults import WHOLE_COHORT
from oncoscale.plots.parts import FOUND, FOUND_LABEL, Tables, counted, table, within
from oncoscale.plots.words import in_words, listed, place, split_name
from oncoscale.report.findings import Topic
from oncoscale.report.wording import (
    NoFinding,
    Row,
    alteration,
    best_of_each,
    feature_link,
    gene_link,
    led_by,
    named,
    say,
    subject,
)

_ALL_GENES = pl.col("gene_set") == WHOLE_COHORT
#: Rows that lead a sentence only when there are no others.
_VAGUE = pl.col("kind").is_in(["outside", "module"])
#: A set that no stronger, overlapping one stands for.
_DISTINCT = pl.col("represented_by").is_null() | (pl.col("represented_by") == pl.col("gene_set"))


def _alteration(row: Row) -> Markup:
    return alteration(row["feature"])


def _leading(found: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """The best row for each value of the columns. Plain features, and the whole cohort, come first."""
    order = [_VAGUE, *[pl.col("group") != WHOLE_COHORT] * ("group" in found.columns)]
    return best_of_each(found.sort(order, maintain_order=True), *columns)


def expression(results: RunData) -> Iterator[str]:
    """The counts; then the genes and sets of the two strongest features; then the features' own genes."""
    found = results.expression.filter(FOUND)
    genes = table(results.tables, "expression_genes", FOUND, _ALL_GENES)
    if found.is_empty() and genes.is_empty():
        yield NoFinding(f"No alteration goes with a difference in expression at {FOUND_LABEL}.")
        return
    keys, overall = ("group", "feature", "gene", "kind", "q"), found.filter(_ALL_GENES)
    rows = pl.concat([part.select(keys) for part in (overall, genes.drop_nulls("kind"), found)])
    best = _leading(rows.sort(pl.col("kind") != "gene", maintain_order=True), "gene")
    count, what = (len(found), "expression") if len(found) else (len(genes), "single genes' expression")
    heads = (
        best.join(found, on=["group", "feature"], how="semi", maintain_order="left") if len(found) else best
    )
    heads = heads if len(heads) or found.is_empty() else _leading(found, "gene")
    leading = (
        led_by(heads, 3, lambda row: _alteration(row) + within(row["group"]), of=count) if len(heads) else "."
    )
    yield say("Alterations have {} with {}{}", counted(count, "association"), what, leading)
    if 0 < len(overall) < len(found):
        yield f"They are {len(overall):,} with all genes together and {len(found) - len(overall):,} with a gene set."
    if len(found) and _is_whole(genes):
        yield f"Gene by gene, they have {counted(len(genes), 'association')}."
    for row in best.head(2).iter_rows(named=True):
        yield from _profile(row, found, genes)
    if len(own := _leading(genes.filter("own"), "target")):
        yield say(
            "Expression of the altered gene itself differs for {}{}",
            counted(len(own), "gene"),
            led_by(own, 4, _own),
        )


def _is_whole(genes: pl.DataFrame) -> bool:
    """Whether every gene that passes is listed. As published, and in format 1, only the strongest are."""
    return genes["effect"].count() > 0


def _own(row: Row) -> Markup:
    return say("{} ({})", gene_link(row["target"]), "higher" if row["direction"] == "up" else "lower")


def _profile(row: Row, found: pl.DataFrame, genes: pl.DataFrame) -> Iterator[Markup]:
    """What one feature does to genes and to sets, in each direction."""
    same = {"group": row["group"], "feature": row["feature"]}
    genes, sets = (
        genes.filter(**same).sort("p", maintain_order=True),
        found.filter(~_ALL_GENES, _DISTINCT, **same),
    )
    clauses = []
    for (direction,), part in genes.group_by("direction", maintain_order=True):
        side, names = "higher" if direction == "up" else "lower", listed(part["target"].head(3))
        if len(part) <= 3 or not _is_whole(genes):
            clauses.append(f"expression of {names} is {side}")
        else:
            clauses.append(f"{len(part):,} genes are {side} (led by {names})")
    opening = say("With {}{}", _alteration(row), within(row["group"]))
    if clauses:
        yield say("{}, {}.", opening, ", and ".join(clauses))
    if len(sets):
        first = named(sets, 2, _set)
        noun = "gene sets are" if len(sets) > 1 else "gene set is"
        yield (
            say("Its leading {} {}.", noun, first)
            if clauses
            else say("{}, the leading {} {}.", opening, noun, first)
        )


def _set(row: Row) -> str:
    if not row["leading_genes"]:  # the self-contained test has no direction
        return row["gene_set"]
    genes = ", ".join(row["leading_genes"].split(";")[:3])
    return f"{row['gene_set']} ({'higher' if row['direction'] > 0 else 'lower'}: {genes})"


def drugs(results: RunData) -> Iterator[str]:
    if (found := results.drugs.filter(FOUND)).is_empty():
        yield NoFinding(f"No alteration goes with the response to a drug at {FOUND_LABEL}.")
        return

    def describe(row: Row) -> Markup:
        return say("samples with {} {}", _alteration(row), _response(row, row["drug"]))

    count = counted(len(found), "association")
    yield say(
        "Alterations have {} with drug response{}", count, _clearest(_leading(found, "gene"), describe, found)
    )


def _clearest(best: pl.DataFrame, describe: Callable[[Row], str], found: pl.DataFrame) -> Markup:
    """As `led_by`, for clauses."""
    start = ". Most clearly," if len(found) > min(len(best), 2) else ":"
    return say("{} {}.", start, named(best, 2, describe, "; "))


def _response(row: Row, drug: str) -> str:
    if row["response"]:
        return f"are {row['response']} to {drug}"
    return f"have {'lower' if (row['effect'] or 0) < 0 else 'higher'} values for {drug}"


def enrichment(results: RunData) -> Iterator[str]:
    if (found := results.enrichment.filter(FOUND)).is_empty():
        yield NoFinding(f"No alteration is commoner in one group than in the others at {FOUND_LABEL}.")
        return
    best = best_of_each(found.sort(_VAGUE, maintain_order=True), "gene")
    leading = led_by(best, 3, lambda row: _alteration(row) + within(row["group"]), of=len(found))
    cases = counted(len(found), "case")
    yield say("In {}, an alteration is commoner in one group than in the others{}", cases, leading)


def burden(results: RunData) -> Iterator[str]:
    rows = results.burden_associations

    def describe(row: Row) -> Markup:
        side = "higher" if row["direction"] == "up" else "lower"
        what = {
            "group": within(row["target"]) or f" in {row['target']}",
            "expression": f" with {side} {row['target']} expression",
            "drug": f" with {side} values for {row['target']}",
        }
        return _alteration(row) + what[row["outcome"]]

    # These are not findings, so they are not marked as such.
    leading = led_by(_leading(rows, "gene").drop("q"), 2, describe, of=len(rows))
    head = subject(rows, "further association", "holds", "hold")
    yield say("{} only if mutation burden is ignored{}", head, leading)
    yield "The burden may be the biology, as with mismatch repair, or may be the whole explanation."


def contrasts(results: RunData) -> Iterator[str]:
    if (found := results.contrasts.filter(FOUND)).is_empty():
        yield NoFinding(f"No two parts of one gene differ in expression or drug response at {FOUND_LABEL}.")
        return

    def describe(row: Row) -> Markup:
        a, b = (place(split_name(row[side])[1]) for side in "ab")
        if row["outcome"] == "drug":
            differ = f"{_response(row, row['target'])} than"
        else:
            of_set = f" of the set {row['target']}" * (row["target"] != WHOLE_COHORT)
            differ = f"differ in expression{of_set} from"
        return say(
            "samples with {} mutated {} {} those with it mutated {}{}",
            gene_link(row["gene"]),
            a,
            differ,
            b,
            within(row["group"]),
        )

    best = best_of_each(found.sort(pl.col("group") != WHOLE_COHORT, maintain_order=True), "gene")
    leading = _clearest(best, describe, found)
    yield say(
        "The place of a mutation in its gene matters in {}{}", counted(len(found), "comparison"), leading
    )


def transferred(results: RunData) -> Iterator[str]:
    rows = results.transferred_clusters
    clusters = rows.filter(~pl.col("feature").str.contains("^all$|:clusters$"))
    given = f"{counted(len(clusters), 'cluster')} from another cohort"
    if (found := clusters.filter(FOUND)).is_empty():
        yield NoFinding(f"No excess of mutations lies in the {given}, at {FOUND_LABEL}.")
    else:
        leading = led_by(found, 3, lambda row: feature_link(row["feature"]))
        yield say("Mutations are enriched in {:,} of the {}{}", len(found), given, leading)
    if len(genes := rows.filter(FOUND, pl.col("feature").str.ends_with(":clusters"))):
        yield f"With each gene's clusters taken together, they are enriched in {counted(len(genes), 'gene')}."


def replication(results: RunData) -> Iterator[str]:
    rows = results.association_validation
    held, anew = rows["replicated"], rows["conserved"].drop_nulls()
    untested = f", and {held.null_count():,} could not be tested there" * (held.null_count() > 0)
    found = counted(len(held), "association")
    yield f"Of {found} found in half of the tumours, {held.sum():,} held in the other half{untested}."
    if len(anew):
        yield (
            f"Of the {len(anew):,} that are of clusters, {anew.sum():,} were found again by the other half with "
            "clusters of its own."
        )


def of_gene(gene: str, tables: Tables) -> Iterator[str]:
    own = table(tables, "expression_genes", _ALL_GENES, feature=gene, target=gene, group=WHOLE_COHORT)
    for row in own.iter_rows(named=True):
        yield f"Its own expression is {'higher' if row['direction'] == 'up' else 'lower'} where it is mutated."
    if len(found := table(tables, "drugs", FOUND)):
        row = _leading(found, "gene").row(0, named=True)
        yield f"Samples with {in_words(row['feature'])} {_response(row, row['drug'])}."


TOPICS = (
    Topic("Expression", "expression", expression, tested="association with expression", names_genes=True),
    Topic("Drugs", "drugs", drugs, tested="association with drug response", names_genes=True),
    Topic("Enrichment", "enrichment", enrichment),
    Topic("With burden", "burden_associations", burden),
    Topic("Within genes", "contrasts", contrasts),
    Topic("Given clusters", "transferred_clusters", transferred),
    Topic("Replication", "association_validation", replication),
)
