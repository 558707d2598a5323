"""Whether a feature goes with a better or worse outcome."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Unpack

from oncoscale.errors import InputError, MissingInputError
from oncoscale.options import Input, Names, Option, Shared
from oncoscale.record import analysis

if TYPE_CHECKING:
    from oncoscale.cohort import Cohort
    from oncoscale.results import Results

#: The fewest patients on either side of a test, unless the features are listed.
MIN_SAMPLES = 5
_FOUND, _PANEL = "found by name", "Outcome"

Time = Annotated[
    str | None,
    Option(
        "The column of times to the event or last contact, or two columns of dates as START,END.",
        shown=_FOUND,
        metavar="COLUMN",
        panel=_PANEL,
    ),
]
Event = Annotated[
    str | None,
    Option(
        "The column and the values that mean an event, as in status=dead,DOD. Other values are censored.",
        shown=_FOUND,
        metavar="COLUMN=VALUE",
        panel=_PANEL,
    ),
]
Entry = Annotated[
    str | None,
    Option(
        "The time or date from which a patient is at risk, such as that of sequencing.",
        metavar="COLUMN",
        panel=_PANEL,
    ),
]
Adjust = Annotated[
    Sequence[str] | None,
    Option(
        "Adjust survival for these clinical columns, genes or burden, in place of the default; or for none.",
        shown="age, stage and burden",
        metavar="COLUMN",
        panel=_PANEL,
    ),
]


@analysis
def find_survival(
    cohort: "Cohort",
    *,
    time: Time = None,
    event: Event = None,
    entry: Entry = None,
    adjust: Adjust = None,
    genes: Annotated[
        Sequence[str],
        Option(
            "Test these genes or events, and their clusters, in place of the drivers.",
            flag="--gene",
            metavar="SYMBOL",
        ),
    ] = (),
    genes_file: Annotated[Names | None, Input("The same for those of a file, one a line.")] = None,
    min_samples: Annotated[
        int | None,
        Option("The fewest patients on either side of a test.", least=1, shown="5; for listed genes 1"),
    ] = None,
    **shared: Unpack[Shared],
) -> "Results":
    """Test drivers, their clusters, events, modules, pairs and burden against survival.

    Each is a Cox regression within cancer types, and within the groups of the column to group by. On a panel, every
    gene that enough patients have is tested.

    Example: oncoscale survival cohort.maf.gz --clinical clinical.tsv -o out
    """
    from oncoscale.study import Study
    from oncoscale.survival.outcomes import read_outcomes

    study = Study.of(cohort, **shared)
    try:
        outcomes, notes = read_outcomes(study.grouped, time=time, event=event, entry=entry)
    except InputError as problem:
        # `run` goes on without an outcome that nobody asked for.
        if time or event or entry or adjust:
            raise
        raise MissingInputError(f"Survival was not tested: {problem}.") from None
    from oncoscale.survival.steps import listed_names, survival_step

    names = listed_names(genes, genes_file)
    least = min_samples or (1 if names else MIN_SAMPLES)
    study.step("survival", lambda: survival_step(study, outcomes, notes, names, adjust or None, least))
    return study.results()
