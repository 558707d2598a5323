"""Sentences on clusters along the protein."""

from collections.abc import Iterator

from oncoscale.analysis import RunData
from oncoscale.plots.parts import FOUND, FOUND_LABEL, Tables, counted, table
from oncoscale.plots.words import listed, span, split_name
from oncoscale.report.findings import Topic
from oncoscale.report.wording import NoFinding, Row, feature_link, lacks_residues, led_by, say


def hotspots(results: RunData) -> Iterator[str]:
    clusters = results.hotspots
    if (found := clusters.filter(FOUND)).is_empty():
        yield NoFinding(f"No hotspot of mutations along a protein reaches {FOUND_LABEL}.")
    else:
        genes = counted(found["gene"].n_unique(), "gene")
        leading = led_by(found, 3, _hotspot)
        yield say("Mutations gather in {} of {}{}", counted(len(found), "hotspot"), genes, leading)
    if results.record["facts"].get("hotspots", {}).get("method") == "m2c" and len(clusters) > len(found):
        best = clusters.sort("score", descending=True, nulls_last=True, maintain_order=True)
        drawn = counted(len(clusters), "cluster")
        yield say("M2C draws {}, significant or not{}", drawn, led_by(best, 3, _hotspot))


def _hotspot(row: Row) -> str:
    tumours = counted(row["samples"], "tumour")
    return say("{}{} ({})", feature_link(row["feature"]), _in_uniprot(row), tumours)


def _in_uniprot(row: Row) -> str:
    """A cluster's residues in UniProt's protein, if they are not the input's."""
    first, last = row.get("uniprot_start"), row.get("uniprot_end")
    if first is None or (row["start"] <= first and last <= row["end"]):
        return ""
    return f" [{span(f'{first}-{last}')} in UniProt]"


def _why_untested(tables: Tables) -> str:
    return lacks_residues(tables) or "None has enough mutations with a known residue."


def of_gene(_gene: str, tables: Tables) -> Iterator[str]:
    if len(found := table(tables, "hotspots", FOUND)):
        spans = [
            f"{span(split_name(row['feature'])[1])}{_in_uniprot(row)} ({counted(row['samples'], 'tumour')})"
            for row in found.sort("start").iter_rows(named=True)
        ]
        where = "residue" if len(found) == 1 and found["start"][0] == found["end"][0] else "residues"
        yield f"It has {'a hotspot' if len(found) == 1 else 'hotspots'} at {where} {listed(spans)}."


TOPICS = (
    Topic(
        "Hotspots",
        "hotspots",
        hotspots,
        tested="protein",
        tests="hotspot_genes",
        why_untested=_why_untested,
        names_genes=True,
    ),
)
