"""Selection on whole genes, and one ranking of genes from every kind of evidence."""

from typing import TYPE_CHECKING, Annotated, Any, Unpack

from oncoscale.options import Input, Names, Option, Shared
from oncoscale.record import analysis

if TYPE_CHECKING:
    from oncoscale.cohort import Cohort
    from oncoscale.io.text import Source
    from oncoscale.results import Results


def _published(help: str) -> Input:
    return Input(help, needs=("as_published",), panel="With --as-published")


@analysis
def find_drivers(
    cohort: "Cohort",
    *,
    as_published: Annotated[
        bool,
        Option(
            "Instead, regress the counts of all tumours on gene characteristics (Gorlov et al. 2018), which is "
            "not calibrated.",
            excludes=("by",),
        ),
    ] = False,
    covariates: Annotated["Source | None", _published("A table of numbers by gene, as predictors.")] = None,
    suppressors: Annotated[
        Names | None, _published("Genes whose mean Z is compared with the rest's.")
    ] = None,
    oncogenes: Annotated[Names | None, _published("A second such list.")] = None,
    known_snps: Annotated[
        "Source | None", _published("Genomic sites whose mutations are not counted.")
    ] = None,
    known: Annotated[Names | None, _published("Cancer genes, to mark outliers as known or new.")] = None,
    unfitted: Annotated[
        Names | None,
        _published(
            "Genes to score but not fit, in place of those with ten times the mean density of mutations."
        ),
    ] = None,
    **shared: Unpack[Shared],
) -> "Results":
    """Test each gene for selection, rank the drivers, and estimate dN/dS.

    Example: oncoscale genes cohort.maf.gz -o out
    """
    from oncoscale.drivers.dnds import dnds_table
    from oncoscale.io.events import names_of
    from oncoscale.study import Study

    study = Study.of(cohort, as_published=as_published, **shared)
    if not as_published:
        study.rank()
        study.step("dnds", lambda: dnds_table(study.background, study.recurrent))
        return study.results()
    from oncoscale.characteristics.fit import regress_characteristics

    given = {"suppressors": suppressors, "oncogenes": oncogenes, "known": known, "unfitted": unfitted}
    lists: dict[str, Any] = {name: names_of(genes) for name, genes in given.items() if genes is not None}
    study.step(
        "characteristics",
        lambda: regress_characteristics(
            study.cohort,
            study.background,
            reference=study.reference,
            covariates=covariates,
            known_snps=known_snps,
            atlas=study.prior,
            **lists,
        ),
    )
    return study.results()
