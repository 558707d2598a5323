"""Protein domains that hold more mutations than chance allows, in one gene and over a family."""

from typing import TYPE_CHECKING, Annotated, Unpack

from oncoscale.defaults import MAX_Q
from oncoscale.errors import MissingInputError
from oncoscale.options import Option, Shared
from oncoscale.record import analysis

if TYPE_CHECKING:
    from oncoscale.cohort import Cohort
    from oncoscale.results import Results


@analysis
def find_domains(
    cohort: "Cohort",
    *,
    max_q: Annotated[
        float, Option("List aligned positions, and their families' residues, up to this q.", least=0, most=1)
    ] = MAX_Q,
    **shared: Unpack[Shared],
) -> "Results":
    """Find the protein domains in which missense mutations gather, in one gene and over a domain family.

    A family's members are also aligned, so that rare changes at one position of related proteins add up. It needs a
    reference with domains, and for the alignment, with protein sequences.

    Example: oncoscale domains cohort.maf.gz --reference ref -o out
    """
    from oncoscale.study import Study

    study = Study.of(cohort, **shared)
    if (reference := study.reference) is None or reference.domains.is_empty():
        raise MissingInputError(
            "The test of domains needs a reference with protein domains: run `oncoscale reference fetch`, or give "
            "--reference one that was built with --domains."
        )
    from oncoscale.domains.find import domain_tests

    study.step("domains", lambda: domain_tests(study.background, reference, max_q=max_q))
    return study.results()
