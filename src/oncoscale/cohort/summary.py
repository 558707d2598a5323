"""What was read, kept and dropped."""

from typing import Any

import polars as pl

from oncoscale.cohort.codes import distinct, tally
from oncoscale.cohort.model import Cohort
from oncoscale.cohort.mutations import EFFECT, mutated_tumours

_LEADING = 10


def summarise(cohort: Cohort) -> dict[str, Any]:
    """A cohort's counts as JSON values. ``rows`` is always ``mutations`` plus all that was ``dropped``.

    ``samples`` counts tumours, one for each patient; ``samples_read`` counts them before merging. A gene's
    frequency is among the tumours that were assayed for it.
    """
    mutations, samples = cohort.mutations, cohort.samples
    effects = tally(mutations["effect"])
    burden = pl.Series(tally(mutations["sample"]).values(), dtype=pl.Int64)
    burden = burden.extend_constant(0, len(samples) - len(burden))
    on_panel = tally(samples["panel"])
    leading = []
    for gene, count in (
        mutated_tumours(mutations).sort("samples", "gene", descending=[True, False])[:_LEADING].rows()
    ):
        assayed = len(samples) - sum(n for panel, n in on_panel.items() if gene not in cohort.panels[panel])
        leading.append({"gene": gene, "samples": count, "assayed": assayed, "frequency": count / assayed})
    return {
        "samples": len(samples),
        "samples_read": int(samples["members"].list.len().sum()),
        "samples_without_mutation": int((burden == 0).sum()),
        "rows": len(mutations) + sum(cohort.dropped.values()),
        "mutations": len(mutations),
        "dropped": dict(cohort.dropped),
        "effects": {effect: effects[effect] for effect in EFFECT.categories if effect in effects},
        "genes": len(mutations["gene"].rle()),
        "mutations_per_sample": {"median": burden.median(), "most": burden.max()},
        "with_residue": mutations["residue"].count(),
        "with_allele_fraction": mutations["vaf"].count(),
        "builds": distinct(mutations["build"]),
        "panels": {name: {"samples": n, "genes": len(cohort.panels[name])} for name, n in on_panel.items()},
        "copy_number": {
            "samples": int(samples["has_copy_number"].sum()),
            "events": cohort.copy_number["event"].n_unique(),
        },
        "fusions": {
            "samples": int(samples["has_fusions"].sum()),
            "events": cohort.fusions["event"].n_unique(),
        },
        "clinical_columns": cohort.clinical.columns[1:],
        "stages": dict(sorted(tally(cohort.clinical.get_column("stage", default=pl.Series())).items())),
        "most_mutated": leading,
        "notes": list(cohort.notes),
        "warnings": list(cohort.warnings),
    }
