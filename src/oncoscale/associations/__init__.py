"""What a feature does: expression, drug response and tumour type."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Unpack

from oncoscale.associations.settings import MIN_SAMPLES
from oncoscale.options import AsPublished, Input, Names, Option, Shared
from oncoscale.record import analysis

if TYPE_CHECKING:
    from oncoscale.cohort import Cohort
    from oncoscale.io import gene_sets as gmt
    from oncoscale.io.text import Source
    from oncoscale.results import Results

Expression = Annotated[
    "Source | Sequence[Source] | None",
    Input("An expression matrix, genes by samples or the reverse, or a GDC download.", many=True),
]
GeneSets = Annotated[
    "gmt.GeneSets | Sequence[gmt.GeneSets] | None",
    Input("Gene sets as GMT; in Python also each set's genes by its name.", many=True, needs=("expression",)),
]
Drugs = Annotated[
    "Source | Sequence[Source] | None",
    Input("Drug responses: a matrix, or a long table such as GDSC's.", many=True),
]
DrugNames = Annotated[
    "Source | None", Input("A table of drug_id and name, for responses that give only IDs.", needs=("drugs",))
]
DrugMeasure = Annotated[
    Literal["ic50", "auc", "viability", "pic50", "aac"] | None,
    Option(
        "What the responses are, on any scale. Sensitive samples have a lower IC50, AUC or viability, and a higher "
        "pIC50 or area above the curve.",
        shown="what the heading or the file's name says",
        needs=("drugs",),
    ),
]


@analysis
def associate(
    cohort: "Cohort",
    *,
    expression: Expression = None,
    gene_sets: GeneSets = None,
    drugs: Drugs = None,
    drug_names: DrugNames = None,
    drug_measure: DrugMeasure = None,
    hotspots: Annotated[
        "Source | None",
        Input(
            "Test these clusters in place of the cohort's own, also for enrichment: a table with gene, start and "
            "end, or a result folder."
        ),
    ] = None,
    genes: Annotated[
        Sequence[str],
        Option(
            "Test these genes and their clusters, in place of the drivers.", flag="--gene", metavar="SYMBOL"
        ),
    ] = (),
    genes_file: Annotated[Names | None, Input("The same for the genes of a file, one a line.")] = None,
    min_samples: Annotated[
        int, Option("The fewest tumours on either side of a test.", least=2)
    ] = MIN_SAMPLES,
    cross_validate: Annotated[
        bool,
        Option(
            "Also find clusters and their associations in each half of the tumours, and check them in the other."
        ),
    ] = False,
    as_published: AsPublished = False,
    **shared: Unpack[Shared],
) -> "Results":
    """Test drivers, their clusters and modules against expression, drug response and tumour type.

    On a panel, every gene that enough tumours have is tested. With few drivers, so are the commonest genes. As
    published (Poole et al. 2017), it takes M2C's clusters, Empirical Brown's Method, Fisher's test and no strata.

    Example: oncoscale associate cohort.maf.gz --expression rna.tsv --gene-sets sets.gmt -o out
    """
    from oncoscale.associations.analysis import find_associations
    from oncoscale.associations.levels import of_likely_drivers
    from oncoscale.associations.steps import clusters_anew, read_outcomes, tested_features
    from oncoscale.gene_list import listed_genes
    from oncoscale.study import Study

    study = Study.of(cohort, as_published=as_published, **shared)
    outcomes: dict[str, Any] = read_outcomes(study, expression, gene_sets, drugs, drug_names)
    for name, what in (("expression", "expression"), ("drugs", "drug response")):
        if name not in outcomes:
            study.recorder.skipped[name] = f"Associations with {what} need a table of it: give --{name}."
    genes = listed_genes(study, genes, genes_file)
    features = tested_features(
        study,
        genes=genes,
        hotspots=hotspots,
        as_published=as_published,
        min_samples=min_samples if outcomes.keys() & {"expression", "drugs"} else None,
    )
    chosen = bool(genes) or hotspots is not None or as_published
    found = study.step(
        "associations",
        lambda: find_associations(
            study.grouped,
            features,
            drug_measure=drug_measure,
            drivers=None if chosen else study.drivers.drivers,
            grouped_by=study.by and study.grouped.column(study.by).name,
            find_clusters=None if hotspots is not None else clusters_anew(study, features, as_published),
            hypermutated=~study.background.samples["counted"].to_numpy(),
            reference=study.reference,
            calibrate=not as_published,
            stratify=not as_published,
            min_samples=min_samples,
            cross_validate=cross_validate,
            seed=study.seed,
            **outcomes,
        ),
    )
    if study.drivers_only:
        study.step("associations", lambda: of_likely_drivers(found))
    return study.results()
