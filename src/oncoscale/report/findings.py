"""The findings in sentences: what each analysis says, and whether it had anything to test."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass

from markupsafe import Markup, escape

from oncoscale.analysis import ANALYSES, RunData
from oncoscale.defaults import SMALLEST_COHORT
from oncoscale.plots.parts import FOUND, Tables, counted
from oncoscale.report.wording import NoFinding

#: The analyses that say something of a single tumour.
_OF_EACH_TUMOUR = ("mutations", "signatures")
_NEEDS_COHORT = (
    "The tests of driver genes, hotspots, 3D clusters, pathways, pairs, rules and associations need a cohort. With {}, "
    "that they find little or nothing is no evidence of absence."
)


@dataclass(frozen=True)
class Topic:
    """A line of the findings, which ``write`` words if its ``table`` is there.

    Attributes
    ----------
    tested, tests, why_untested
        If the table is empty, and so is any other that lists the ``tests``, nothing was tested, which is not the same
        as finding nothing. That is said, with the reason, where ``tested`` names what; other topics are then left out.
    names_genes
        Whether the genes with a finding in the table get figures in their views.
    """

    name: str
    table: str
    write: Callable[[RunData], Iterator[str]]
    _: KW_ONLY
    tested: str = ""
    tests: str = ""
    why_untested: Callable[[Tables], str] = lambda _tables: ""
    names_genes: bool = False


@dataclass(frozen=True)
class Finding:
    """What a topic says of its ``table``, which is ``empty`` if it found nothing or had nothing to test."""

    topic: str
    section: str
    table: str
    sentences: tuple[Markup, ...]
    empty: bool = False
    tested: bool = True

    @property
    def text(self) -> Markup:
        return Markup(" ").join(self.sentences)

    @property
    def strength(self) -> str:
        """That of the strongest result that it names; none, if it describes and does not test."""
        return next((name for name in ("strong", "marginal") if f'<span class="{name}' in self.text), "")


def topics() -> list[tuple[str, Topic]]:
    """Every analysis's topics, each with its section of the report."""
    return [(item.folder, topic) for item in ANALYSES for topic in item.part("text").get("TOPICS", ())]


def too_few(tables: Tables) -> bool:
    """Whether the results are those of single tumours, which are too few to be a cohort."""
    return 0 < len(tables.get("tumour_drivers", ())) < SMALLEST_COHORT


def findings(results: RunData) -> list[Finding]:
    """A few sentences for each analysis that ran. ``text.striptags()`` is their plain text."""
    tables, said = results.tables, []
    for section, topic in topics():
        if topic.table not in tables:
            continue
        if too_few(tables) and section not in _OF_EACH_TUMOUR and not _has_finding(tables, topic):
            continue
        tests = tables.get(topic.tests or topic.table)
        if tested := bool(len(tables[topic.table]) or tests is None or len(tests)):
            sentences = list(filter(None, topic.write(results)))
        elif topic.tested:
            reasons = (f"No {topic.tested} could be tested.", topic.why_untested(tables))
            sentences = list(map(NoFinding, filter(None, reasons)))
        else:
            continue
        empty = all(isinstance(sentence, NoFinding) for sentence in sentences)
        said.append(Finding(topic.name, section, topic.table, tuple(map(escape, sentences)), empty, tested))
    if too_few(tables):
        text = _NEEDS_COHORT.format(counted(len(tables["tumour_drivers"]), "tumour"))
        said.append(Finding("No cohort", "mutations", "", (escape(text),)))
        said.sort(key=lambda finding: finding.section not in _OF_EACH_TUMOUR)
    return said


def _has_finding(tables: Tables, topic: Topic) -> bool:
    """Whether a test of a few tumours found something. What one tumour shows is no recurrence."""
    rows = tables[topic.table]
    return len(tables["tumour_drivers"]) > 1 and "q" in rows and not rows.filter(FOUND).is_empty()
