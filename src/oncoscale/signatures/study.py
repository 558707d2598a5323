"""The analysis on a study of a cohort, or on a catalogue, which has no genes to study."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from oncoscale.cohort import Cohort
from oncoscale.cohort.model import Catalogue
from oncoscale.defaults import MAX_GROUPS
from oncoscale.errors import OncoscaleError
from oncoscale.features import Features
from oncoscale.io.processes import with_process_inputs
from oncoscale.options import SHARED_DEFAULTS, Shared
from oncoscale.recorder import Recorder
from oncoscale.signatures.steps import exposures, links
from oncoscale.study import Study

if TYPE_CHECKING:
    from oncoscale.results import Results


def analyse(
    cohort: Cohort | Study,
    inputs: Sequence[Any],
    genes: Sequence[str],
    options: Mapping[str, Any],
    shared: Shared,
) -> "Results":
    """`oncoscale.find_signatures`. Within `run`, the study has the inputs already."""
    if isinstance(cohort, Cohort):
        cohort = with_process_inputs(cohort, *inputs)
    if isinstance(cohort, Catalogue):
        if genes:
            raise OncoscaleError(
                "a catalogue has no genes: give the mutations as INPUT, and it as --catalogue"
            )
        return _of_catalogue(cohort, options, SHARED_DEFAULTS | shared)
    study = Study.of(cohort, **shared)
    fit, found = study.step(
        "signatures", partial(exposures, study.grouped, study.by, seed=study.seed, **options)
    )
    study.step("signatures", lambda: found)
    study.step(
        "signature_links", lambda: links(study.grouped, fit, study.by, _tested(study, genes), study.hotspots)
    )
    return study.results()


def _tested(study: Study, genes: Sequence[str]) -> Features:
    """The drivers, the genes that were asked for, and the drivers' hotspots."""
    whole = study.gene_features
    chosen = whole.take(np.unique(whole.rows([*study.driver_features.names, *study.spelt(genes)])))
    return chosen.join(study.features.take((study.features.table["kind"] == "hotspot").to_numpy()))


def _of_catalogue(cohort: Catalogue, options: Mapping[str, Any], shared: Shared) -> "Results":
    by, seed, recorder = shared["by"], shared["seed"], Recorder()
    grouped = cohort if by is None else cohort.grouped(by)
    if by is not None and grouped.column(by).drop_nulls().n_unique() > MAX_GROUPS:
        raise OncoscaleError(f"--by needs a column of at most {MAX_GROUPS} values")
    fit, found = recorder.step("signatures", partial(exposures, grouped, by, seed=seed, **options))
    recorder.step("signatures", lambda: found)
    recorder.step("signature_links", lambda: links(grouped, fit, by, None, None))
    results = recorder.results(cohort, cohort.read_with, seed=seed, reference=None, prior=None)
    return replace(results, record={**results.record, "mutations": found.facts["substitutions"]})
