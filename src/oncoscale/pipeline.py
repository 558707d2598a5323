"""`run`: every analysis that a cohort's inputs allow."""

import inspect
from typing import TYPE_CHECKING, Unpack

from oncoscale.analysis import ANALYSES
from oncoscale.associations import DrugMeasure, DrugNames, Drugs, Expression
from oncoscale.errors import MissingInputError
from oncoscale.io import CatalogueOption, Genome, Signatures
from oncoscale.options import Shared, parameters
from oncoscale.pathways import GeneSets, Network
from oncoscale.record import analysis
from oncoscale.structure import Structures
from oncoscale.survival import Adjust, Entry, Event, Time

if TYPE_CHECKING:
    from oncoscale.cohort import Cohort
    from oncoscale.results import Results


@analysis
def run(
    cohort: "Cohort",
    *,
    expression: Expression = None,
    gene_sets: GeneSets = None,
    drugs: Drugs = None,
    drug_names: DrugNames = None,
    drug_measure: DrugMeasure = None,
    structures: Structures = None,
    network: Network = None,
    time: Time = None,
    event: Event = None,
    entry: Entry = None,
    adjust: Adjust = None,
    signatures: Signatures = None,
    catalogue: CatalogueOption = None,
    genome: Genome = None,
    **shared: Unpack[Shared],
) -> "Results":
    """Run every analysis that the inputs allow.

    Example: oncoscale run cohort.maf.gz --clinical clinical.tsv -o out
    """
    given = dict(locals())  # each analysis takes those that it has an option of the same name for
    from oncoscale.associations.steps import read_outcomes
    from oncoscale.io.events import network_of
    from oncoscale.io.processes import with_process_inputs
    from oncoscale.study import SharedStudy

    # Files are read before any work, so that a fault in one shows at once, and once for all the analyses.
    cohort = with_process_inputs(cohort, catalogue, genome, signatures)
    study = SharedStudy.of(cohort, structures=structures, **shared)
    given |= {"catalogue": None, "genome": None, "signatures": None, "network": network_of(network)}
    given |= read_outcomes(study, expression, gene_sets, drugs, drug_names)
    if study.structures is None:
        study.recorder.skipped["structure"] = (
            "3D clusters need protein structures: give --structures a folder of PDB or mmCIF files."
        )
    for item in (item for item in ANALYSES if item.in_run):
        taken = {name: given[name] for name in parameters(item.function) if name in given}
        try:
            inspect.unwrap(item.function)(study, **taken)
        except MissingInputError as reason:
            study.recorder.skipped[item.folder] = str(reason)
    return study.final_results()
