"""What the templates ask to show, packed as they ask."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from oncoscale.plots.catalogue import figures
from oncoscale.plots.parts import NothingToDraw, Tables, table
from oncoscale.report.cohort import pack_cohort
from oncoscale.report.findings import Finding
from oncoscale.report.genes import gene_views, models
from oncoscale.report.listing import Listing, pack_table, plain_listing
from oncoscale.report.outline import Outline
from oncoscale.report.payload import Payload


@dataclass
class Contents:
    """Each method packs something, and gives the name by which the scripts find it; or nothing, if there is nothing."""

    tables: Tables
    findings: Sequence[Finding]
    listings: dict[str, Listing] = field(default_factory=dict)
    outline: Outline = field(init=False)
    #: The findings that a section has put beside their figures. The others open their section.
    placed: list[Finding] = field(default_factory=list)
    headings: dict[str, str] = field(default_factory=dict)
    _payload: Payload = field(default_factory=Payload)
    _features: set[str] = field(default_factory=set)
    _lollipops: list[str] = field(default_factory=list)
    _gene_figures: dict[str, Sequence[str]] = field(default_factory=dict)

    def finding(self, name: str, heading: str | None) -> Finding | None:
        """What was found in a table, which the section shows under a heading of its own or at its top."""
        if heading:
            self.headings[name] = heading
        own = [finding for finding in self.findings if finding.table == name]
        self.placed += own
        return next(iter(own), None)

    def figure(self, name: str, **options: Any) -> str | None:
        try:
            spec = figures()[name](self.tables, **options)
        except NothingToDraw:
            return None
        return self._payload.add(f"figure:{name}:{len(self._payload.items)}", spec, at_once=True)

    def lollipop(self, gene: str) -> str | None:
        if not len(table(self.tables, "samples")):
            return None
        self._lollipops.append(gene)
        return gene

    def model(self, gene: str) -> str | None:
        own = {
            name: table(self.tables, name, gene=gene) for name in ("structure_clusters", "structure_traces")
        }
        best = models({**self.tables, **own})
        return self._payload.add(f"model:{gene}", best[0], at_once=True) if best else None

    def gene_figure(self, name: str, sources: Sequence[str]) -> str:
        """A figure for the views of the genes that have a finding in any of the named tables."""
        self._gene_figures[name] = sources
        return name

    def table(self, name: str) -> str | None:
        if not len(self.tables.get(name, ())):
            return None
        if f"table:{name}" not in self._payload.items:
            self._features |= pack_table(self._payload, name, self.tables[name], self.listing(name))
        return name

    def listing(self, name: str) -> Listing:
        return self.listings.get(name) or plain_listing(name)

    def packed(self) -> Payload:
        """All that was asked for, with what the views of genes and tumours need."""
        pack_cohort(self._payload, self.tables, self._lollipops, self._features)
        for gene, view in gene_views(self.tables, self._gene_figures):
            self._payload.add(f"gene:{gene}", view)
        return self._payload
