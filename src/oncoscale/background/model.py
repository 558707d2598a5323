"""The fitted expectation of neutral mutations."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oncoscale.arrays import Floats, Ints


@dataclass(frozen=True, eq=False, repr=False)
class Background:
    """What a cohort's mutations would look like without selection, as tumour x gene x site factors.

    Attributes
    ----------
    samples
        Row for row with the cohort's: ``sample``, ``stratum``, ``assay``, ``burden`` (coding mutations),
        ``hypermutation`` (its class) and ``counted`` (false for a hypermutated tumour).
    mutations
        The somatic coding mutations, silent ones included, in the cohort's order, with most of its columns and
        ``tumour`` and ``row`` (rows of the cohort's samples and of ``genes``), ``class``, ``acids`` (see `acid_pairs`),
        ``repeated`` (an earlier row of its layer has its site) and ``independent`` (it counts towards its gene's
        total). Layers and parts have only these, ``effect``, ``vaf`` and ``chrom``, as a copy of all would be large.
    genes
        A row for each gene tested, mutated or not, sorted by ``gene``: ``length`` in residues (at least the
        last mutated one); ``assayed`` (tumours);
        ``observed_<class>``; ``expected_<class>`` and the gamma ``shape`` of the gene's rate, before its
        own mutations are seen; ``local_rate``, the factor that its silent ones add, and the ``missense_shape``
        and ``truncating_shape`` that remain; and ``neutral``, false where counts alone show an excess.
        ``truncating_rate`` is ``local_rate`` for a test of truncations, given the missense count too.
        ``entry``, ``kind`` and ``prior_weight`` are the catalogue's.
    site_weights
        For a gene, the relative rate of missense mutation at each of its residues (residue 1 first) under the
        cohort's spectrum; None when its sequence is unknown.
    layers
        The backgrounds of the ordinary tumours and of each class of hypermutated ones, the largest first. They add
        up to this one, and have the same rows of ``genes``.
    parts
        The backgrounds that are also tested alone: the other layers, and each stratum of the ordinary tumours.
    set_aside
        The calls that are not somatic, as in `Calls`.
    notes
        What was assumed or left out.
    """

    samples: pl.DataFrame
    mutations: pl.DataFrame
    genes: pl.DataFrame
    site_weights: Callable[[str], NDArray[np.float64] | None]
    layers: tuple["Background", ...] = ()
    parts: tuple["Background", ...] = ()
    set_aside: pl.DataFrame = field(default_factory=pl.DataFrame)
    notes: tuple[str, ...] = ()


def added_genes(tables: list[pl.DataFrame]) -> pl.DataFrame:
    """The table of genes for several layers together. Their rates are taken to err in step, which is the worst case."""
    if len(tables) == 1:
        return tables[0]
    summed = [name for name in tables[0].columns if name.startswith(("assayed", "observed_", "expected_"))]
    means = np.array([table["expected_missense"] for table in tables]) + 1e-12
    share = means / means.sum(axis=0)

    def mean(name: str, power: float) -> np.ndarray:
        return (share * np.array([table[name] for table in tables]) ** power).sum(axis=0) ** (1 / power)

    return tables[0].with_columns(
        *(sum(table[name] for table in tables) for name in summed),
        **{name: mean(name, -0.5) for name in ("shape", "missense_shape", "truncating_shape")},
        **{name: mean(name, 1) for name in ("local_rate", "truncating_rate")},
        neutral=np.all([table["neutral"] for table in tables], axis=0),
    )


def best_of(p: Floats, tumours: Ints) -> Floats:
    """One p-value for each column of tests x genes, by Bonferroni's rule with each test weighted by its tumours."""
    return np.minimum((p * (tumours.sum() / tumours)[:, None]).min(axis=0), 1)
