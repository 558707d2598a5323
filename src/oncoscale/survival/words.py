"""Names that the sentences and figures of survival share."""

import re
from collections.abc import Mapping
from typing import Any

import polars as pl

from oncoscale.plots.words import listed
from oncoscale.survival.tables import ENDPOINTS, WHOLE


def endpoint_name(code: str) -> str:
    return ENDPOINTS.get(code, f"the outcome {code}")


def adjustment(row: Mapping[str, Any]) -> str:
    """As in "adjusted for age, stage and burden"."""
    return f"adjusted for {listed(row['adjusted_for'].split(';'))}" if row["adjusted_for"] else "not adjusted"


def distinct(rows: pl.DataFrame, max_q: float) -> pl.DataFrame:
    """The rows that are worth naming, in their order: every whole gene, event and the like, and some of the rest.

    A part of a gene, a module or a pair mostly repeats its genes. It is named only if it is a finding, and none of
    those genes or earlier rows that hold one of them is.
    """
    tests = [
        (endpoint, re.split("[;|]", feature.partition(":")[0]), kind in WHOLE, q < max_q)
        for endpoint, feature, kind, q in zip(
            *(rows[name] for name in ("endpoint", "feature", "kind", "q")), strict=True
        )
    ]
    said = {(endpoint, names[0]) for endpoint, names, whole, found in tests if whole and found}
    kept = []
    for endpoint, names, whole, found in tests:
        own = {(endpoint, name) for name in names}
        kept.append(whole or (found and not own & said))
        said |= own if found and kept[-1] else set()
    return rows.filter(pl.Series(kept, dtype=pl.Boolean))
