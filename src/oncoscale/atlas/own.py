"""Recognise the types of an atlas that hold a cohort's own tumours."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import pdtr

from oncoscale.atlas.model import Atlas
from oncoscale.background.model import Background
from oncoscale.cohort import Cohort
from oncoscale.cohort.ids import tcga_patient

#: Tumours are taken for a type's own if they mutate under this share of the unmutated genes that new tumours
#: would, and if chance gives as few less often than this.
NESTED_SHARE, NESTED_LEVEL = 0.2, 1e-6


def source_sites(cohort: Cohort) -> list[str]:
    """The tissue source sites in a cohort's TCGA barcodes. Each code belongs to one of TCGA's studies."""
    names = pl.concat([cohort.samples["patient"], cohort.samples["members"].explode()]).to_frame("name")
    return names.select(tcga_patient(pl.col("name")).str.slice(5, 2).drop_nulls().unique().sort())[
        "name"
    ].to_list()


def own_types(atlas: Atlas, cohort: Cohort, background: Background) -> list[str]:
    """The types that share tumours with the cohort: by TCGA barcode, or by their genes if they are renamed."""
    barcoded = atlas.types["source_sites"].list.eval(pl.element().is_in(source_sites(cohort))).list.any()
    return atlas.types["type"].filter(barcoded.to_numpy() | _nested(atlas, cohort, background)).to_list()


def _nested(atlas: Atlas, cohort: Cohort, background: Background) -> NDArray[np.bool_]:
    """For each type, whether the mutated genes of one of the cohort's sources are nearly all mutated in it too.

    A type's own tumours cannot mutate a gene that it never shows mutated. New tumours do: if they mutate n
    genes, a gene with a share w of the neutral rate is among them with probability 1 - exp(-n w) or more.
    """
    genes = background.genes.with_row_index("row").drop_nulls("entry")
    if genes.is_empty():
        return np.zeros(len(atlas.types), bool)
    unmutated = (atlas.mutated[genes["entry"].to_numpy()] == 0).astype(np.float32)
    rate = genes["expected_missense"].to_numpy()
    calls = background.mutations.select("row", "tumour", "effect").filter(effect="missense")
    source = cohort.samples["source"].rank("dense").fill_null(0).to_numpy()[calls["tumour"].to_numpy()]
    hit = np.zeros((source.max(initial=0) + 1, len(background.genes)), bool)
    hit[source, calls["row"].to_numpy()] = True
    hit = hit[:, genes["row"].to_numpy()]
    chance = -np.expm1(-np.outer(hit.sum(axis=1), rate / max(rate.sum(), 1e-9)))
    seen, expected = hit.astype(np.float32) @ unmutated, chance @ unmutated
    return ((seen < NESTED_SHARE * expected) & (pdtr(seen, expected) < NESTED_LEVEL)).any(axis=0)
