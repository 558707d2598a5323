"""The columns that tumours can be chosen and grouped by."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from oncoscale.cohort.ledger import some
from oncoscale.cohort.mutations import NONSILENT
from oncoscale.errors import InputError

if TYPE_CHECKING:
    from oncoscale.cohort.model import Cohort

MAIN_PROCESS = "main_process"
#: The columns of `Cohort.samples` that count as clinical ones.
_OWN = ("source", "panel", "sample", "patient")


def _nonsilent(cohort: "Cohort") -> pl.Series:
    calls = cohort.judged()
    tumours = calls.carriers.filter(calls.mutations["effect"].is_in(NONSILENT))
    return pl.Series(np.bincount(tumours.to_numpy(), minlength=len(cohort.samples)))


def _hypermutation(cohort: "Cohort") -> pl.Series:
    unknown = pl.repeat(None, len(cohort.samples), dtype=pl.String, eager=True)
    return cohort.judged().samples.get_column("hypermutation", default=unknown)


def _main_process(cohort: "Cohort") -> pl.Series:
    main = cohort.processes.main
    return main(cohort) if main else pl.Series(dtype=pl.String).clear(len(cohort.samples))


#: Columns that are worked out when they are asked for. Each function gives a value for each tumour, which all
#: of its samples share. A clinical column of the same name comes first.
COMPUTED: dict[str, Callable[["Cohort"], pl.Series]] = {
    "nonsilent_mutations": _nonsilent,
    "hypermutation": _hypermutation,
    MAIN_PROCESS: _main_process,
}


def plain(text: str) -> str:
    """Without letter case, spaces, dots, dashes or underscores."""
    return re.sub(r"[\s_.-]+", "", text).casefold()


def stored_values(cohort: "Cohort", name: str) -> pl.Series | None:
    """A column of ``clinical`` or ``samples``: as spelt, else in any letter case, else with other separators."""
    names = [*cohort.clinical.columns[1:], *_OWN]
    for key in (str, str.casefold, plain):
        if (found := next((ours for ours in names if key(ours) == key(name)), None)) is not None:
            return (cohort.clinical if found in cohort.clinical.columns else cohort.samples)[found]
    return None


def find_values(cohort: "Cohort", name: str) -> pl.Series | None:
    """A stored or computed column with its type, if there is one of this name."""
    if (stored := stored_values(cohort, name)) is not None:
        return stored
    ours = next((ours for ours in COMPUTED if plain(ours) == plain(name)), None)
    return None if ours is None else COMPUTED[ours](cohort).alias(ours)


def no_column(cohort: "Cohort", name: str, also: str = "") -> InputError:
    known = some([*cohort.clinical.columns[1:], *_OWN, *COMPUTED], 200)
    return InputError(f"no clinical column is named {some([name])!r}{also}; the columns are: {known}")
