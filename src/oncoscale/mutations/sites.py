"""Where in each protein the atlas shows driver mutations."""

import numpy as np
import polars as pl

from oncoscale.arrays import Floats
from oncoscale.atlas.model import Atlas
from oncoscale.atlas.residues import KNOWN_LEVEL
from oncoscale.atlas.support import Support

#: A residue that the atlas stores, but does not know, counts as this much of a site.
WEAK_SITE = 0.3

_RESIDUE = ("entry", "residue", "ref_aa")


def stored_residues(atlas: Atlas) -> pl.DataFrame:
    """The atlas's residues by type, whether each is ``known``, and its ``reach``: its rate, shared among its rows."""
    return atlas.residues.with_columns(
        known=pl.sum("log_p").over(_RESIDUE) < np.log10(KNOWN_LEVEL),
        reach=pl.col("rate") / pl.len().over(_RESIDUE),
    )


def atlas_sites(entries: pl.Series, altering: Floats, support: Support | None) -> pl.DataFrame:
    """The ``index`` of a gene among ``entries``, a ``residue``, its ``weight``, and whether it is ``known``.

    A known residue weighs 1. So does each type's cluster, spread along it. A cluster can be of truncations, so it
    counts only by the ``altering`` share of its gene's drivers.
    """
    if support is None:
        return pl.DataFrame(schema={"index": pl.Int64, "residue": pl.Int64, "weight": float, "known": bool})
    genes = pl.DataFrame({"entry": entries, "altering": altering}).with_columns(index=pl.int_range(pl.len()))
    residues, clusters = (
        table.join(genes, on="entry", maintain_order="left")
        for table in (stored_residues(support.atlas), support.atlas.clusters)
    )
    span = pl.int_ranges("start", pl.col("end") + 1)
    parts = (
        residues.unique(_RESIDUE, keep="first", maintain_order=True).select(
            "index", "residue", weight=pl.when("known").then(1.0).otherwise(WEAK_SITE), known="known"
        ),
        clusters.filter(pl.col("end") > pl.col("start"))
        .select("index", residue=span, weight=pl.col("altering") / span.list.len(), known=False)
        .explode("residue"),
    )
    return pl.concat(parts, how="vertical_relaxed")
