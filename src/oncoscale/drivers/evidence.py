"""What each mutation says, apart from its class: is it early, in a quiet tumour, and severe?"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oncoscale.arrays import Floats, Ints
from oncoscale.background.counts import FRAMESHIFT, MISSENSE
from oncoscale.background.model import Background
from oncoscale.background.mutability import PAIRS

#: Grantham's (1974) composition, polarity and volume of each amino acid.
_PROPERTIES = {
    "A": (0, 8.1, 31), "C": (2.75, 5.5, 55), "D": (1.38, 13.0, 54), "E": (0.92, 12.3, 83), "F": (0, 5.2, 132),
    "G": (0.74, 9.0, 3), "H": (0.58, 10.4, 96), "I": (0, 5.2, 111), "K": (0.33, 11.3, 119), "L": (0, 4.9, 111),
    "M": (0, 5.7, 105), "N": (1.33, 11.6, 56), "P": (0.39, 8.0, 32.5), "Q": (0.89, 10.5, 85),
    "R": (0.65, 10.5, 124), "S": (1.42, 9.2, 32), "T": (0.71, 8.6, 61), "V": (0, 5.9, 84),
    "W": (0.13, 5.4, 170), "Y": (0.20, 6.2, 136),
}  # fmt: skip
GRANTHAM = {
    a + b: round(50.723 * float(np.sqrt(np.dot((1.833, 0.1018, 0.000399), np.subtract(one, other) ** 2))))
    for a, one in _PROPERTIES.items()
    for b, other in _PROPERTIES.items()
}

#: A driver mutation is about as likely in any tumour: its rate grows only as this power of the burden.
BURDEN_POWER = 0.15


def mutation_covariates(background: Background) -> pl.DataFrame:
    """For each counted mutation, three quantiles that are uniform among passengers and high among drivers.

    ``fraction`` ranks the allele fraction within the tumour, and then within the chromosome, since some are
    often lost. ``burden`` ranks how quiet the tumour is, and ``severity`` the amino-acid change. ``log_odds``
    sums them up as a log likelihood ratio of driver to passenger, apart from a constant.
    """
    mutations = background.mutations
    tumours = background.samples["tumour"].to_numpy()
    place = np.zeros(tumours[-1] + 1, np.int32)
    place[tumours] = np.arange(len(tumours))
    indel = (mutations["class"] >= FRAMESHIFT).to_numpy()
    cell = 2 * place[mutations["tumour"].to_numpy()] + indel
    log_burden, quiet = _burdens(cell, background.samples["assay"].to_numpy())
    by_tumour = mutations.select("chrom", indel=indel, fraction=_quantile(pl.col("vaf")).over("tumour"))
    covariates = mutations.select(
        "row", "class", "tumour", "independent", "repeated", "effect",
        log_burden=log_burden,
        burden=quiet,
        fraction=by_tumour.select(_quantile(pl.col("fraction")).over("chrom", "indel")).to_series(),
        severity=_severities(mutations),
    )  # fmt: skip
    early, severe = pl.col("fraction") - 0.5, pl.col("severity") - 0.5
    return covariates.with_columns(
        log_odds=(2 * early + 2 * (early**2 - 1 / 12)).fill_null(0)
        + (1.2 * severe).fill_null(0)
        - (1 - BURDEN_POWER) * pl.col("log_burden")
    )


def _severities(mutations: pl.DataFrame) -> pl.Series:
    """The quantile of each missense mutation's Grantham distance."""
    pairs = mutations.select(
        pl.when(pl.col("class") == MISSENSE).then("acids").otherwise(len(PAIRS))
    ).to_series()
    known = np.array([pair in GRANTHAM for pair in PAIRS] + [False])
    distance = np.array([GRANTHAM[pair] for pair in PAIRS if pair in GRANTHAM])
    tied = np.bincount(distance, np.bincount(pairs.to_numpy(), minlength=len(known))[known])
    quantiles = np.full(len(known), np.nan)
    quantiles[known] = (tied.cumsum() - tied / 2)[distance] / max(tied.sum(), 1)
    return pl.Series(quantiles, nan_to_null=True).gather(pairs)


def _burdens(cell: NDArray[np.integer], assay: Ints) -> tuple[Floats, Floats]:
    """For each mutation, its tumour's log rate of ones like it, and the share of like mutations at a higher rate.

    ``cell`` is twice the tumour's row, plus one for an indel. The rate is judged from the tumour's other mutations.
    """
    same = np.bincount(cell, minlength=2 * len(assay)).reshape(-1, 2)
    burden, share = same.sum(axis=1, keepdims=True).clip(1), same.sum(axis=0) / max(len(cell), 1)
    log_burden = np.log(burden * (same + 1) / (share * (burden - 1) + 2))
    # A tumour is not quiet for having been sequenced on a panel.
    usual = np.bincount(assay, (same * log_burden).sum(axis=1)) / np.bincount(assay, same.sum(axis=1)).clip(1)
    log_burden -= usual[assay, None]
    quiet = np.empty_like(log_burden)
    for kind in (0, 1):
        level = np.unique(-log_burden[:, kind], return_inverse=True)[1]
        tied = np.bincount(level, same[:, kind])
        quiet[:, kind] = (tied.cumsum() - tied / 2)[level] / max(tied.sum(), 1)
    return log_burden.ravel()[cell], quiet.ravel()[cell]


def _quantile(value: pl.Expr) -> pl.Expr:
    return (value.rank() - 0.5) / value.count()
