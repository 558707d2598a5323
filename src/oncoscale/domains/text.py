"""Sentences on domains."""

from collections.abc import Iterator

from markupsafe import Markup

from oncoscale.analysis import RunData
from oncoscale.plots.parts import FOUND, FOUND_LABEL, Tables, counted, table
from oncoscale.plots.words import listed
from oncoscale.report.findings import Topic
from oncoscale.report.wording import (
    NoFinding,
    Row,
    feature_link,
    gene_link,
    lacks_residues,
    led_by,
    say,
    subject,
)


def domains(results: RunData) -> Iterator[str]:
    """What was found comes first, since the first sentence is the headline."""
    yield from sorted(_sentences(results), key=lambda sentence: isinstance(sentence, NoFinding))


def _sentences(results: RunData) -> Iterator[str]:
    if (found := results.gene_domains.filter(FOUND)).is_empty():
        yield NoFinding(f"No domain stands out within its gene at {FOUND_LABEL}.")
    else:
        leading = led_by(found, 3, lambda row: feature_link(f"{row['gene']}:{row['domain']}"))
        head = subject(found, "domain", "holds more than its", "hold more than their")
        yield say("{} share of a gene's missense mutations{}", head, leading)
    if (families := results.domain_families.filter(FOUND)).is_empty():
        yield NoFinding("No domain family stands out when its genes are pooled.")
        return
    number = f"{len(families):,} domain {'family stands' if len(families) == 1 else 'families stand'}"
    leading = led_by(families, 3, lambda row: row["domain"])
    yield say("{} out when related genes are pooled{}", number, leading)
    if len(positions := results.domain_positions.filter(FOUND)):
        count, leading = counted(len(positions), "mutated position"), led_by(positions, 3, _position, "; ")
        yield say("Related genes share {}{}", count, leading)


def _position(row: Row) -> Markup:
    """A position by its most mutated residues."""
    residues = (member.rpartition(" (")[0].rpartition(":") for member in row["members"].split(";")[:3])
    return Markup(" = ").join(say("{} {}", gene_link(gene), residue) for gene, _, residue in residues)


def of_gene(_gene: str, tables: Tables) -> Iterator[str]:
    if len(found := table(tables, "gene_domains", FOUND)):
        yield f"Missense mutations gather in its {listed(found['domain'])} domain{'s' * (len(found) > 1)}."


def _why_untested(tables: Tables) -> str:
    return lacks_residues(tables) or "No gene with a domain in the reference has a missense mutation."


TOPICS = (
    Topic("Domains", "gene_domains", domains, tested="domain", why_untested=_why_untested, names_genes=True),
)
