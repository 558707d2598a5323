"""What the first screen says, and the order of the sections."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from oncoscale.analysis import ANALYSES, OVERVIEW
from oncoscale.report.findings import Finding

#: Findings on the first screen besides the leading one.
_HEADLINES = 3
#: Sentences of the leading finding there.
_LEADING = 3


@dataclass(frozen=True)
class Outline:
    """The findings by their place on the page.

    Attributes
    ----------
    lead, headlines, others
        The finding that opens the report, those that follow it as a sentence each, and those that are only named.
    empty
        Those that found nothing, or had nothing to test.
    sections, folded
        The sections in order, and those of them in which nothing was found.
    few
        Whether the tumours are too few to be a cohort.
    """

    lead: Finding | None
    headlines: list[Finding]
    others: list[Finding]
    empty: list[Finding]
    sections: list[str]
    folded: list[str]
    few: bool

    def said_of(self, finding: Finding) -> int:
        """How many of a finding's sentences open the report. Of a few tumours, each has its own."""
        return 0 if finding is not self.lead else len(finding.sentences) if self.few else _LEADING


def outline(findings: Sequence[Finding], command: str, ranks: Mapping[str, int], *, few: bool) -> Outline:
    """``ranks`` orders the tables whose findings may be headlines, the most telling first."""
    own = [item.folder for item in ANALYSES if item.command == command]
    said = [finding for finding in findings if finding.table]
    lead = next((finding for finding in said if finding.section in own), next(iter(said), None))
    rest = [finding for finding in said if finding is not lead]
    found = [finding for finding in rest if not finding.empty]
    ranked = sorted(
        (finding for finding in found if finding.table in ranks or finding.section in own),
        key=lambda finding: (
            finding.section not in own,
            finding.strength == "marginal",
            ranks.get(finding.table, 0),
        ),
    )
    headlines = ranked[:_HEADLINES]
    # A few tumours get only the sections that have something to say of them.
    usual = [finding.section for finding in findings] if few else [item.folder for item in ANALYSES]
    sections = list(dict.fromkeys([*own, *usual, OVERVIEW.folder]))
    telling = {finding.section for finding in (*found, lead) if finding} | set(own)
    return Outline(
        lead,
        headlines,
        [finding for finding in found if finding not in headlines],
        [finding for finding in rest if finding.empty],
        sections,
        [name for name in sections if name not in telling and any(each.section == name for each in said)],
        few,
    )
