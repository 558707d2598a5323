"""Why a mutation got its probability, in a few words."""

import polars as pl

from oncoscale.mutations.grid import FRAMESHIFT, NONSENSE, SPLICE
from oncoscale.mutations.settings import LIKELY

UNSELECTED, UNKNOWN = "no sign of selection in this gene", "the atlas has no gene of this name"
#: A gene is lost by truncation if this share of its drivers truncate it.
MOSTLY = 0.75


def _of(column: str, noun: str) -> pl.Expr:
    return pl.format(
        f"{{}} {noun}{{}}", column, pl.when(pl.col(column) == 1).then(pl.lit("")).otherwise(pl.lit("s"))
    )


def _first(*cases: tuple[pl.Expr | bool, pl.Expr | str]) -> pl.Expr:
    """The text of the first case that holds."""
    return pl.coalesce(
        pl.when(holds).then(pl.lit(text) if isinstance(text, str) else text) for holds, text in cases
    )


_EFFECT, _LIKELY = pl.col("effect"), pl.col("probability") >= LIKELY
_LARGEST = pl.max_horizontal("known", "recurrent", "near", "anywhere")
_TRUNCATES = pl.col("kind").is_in([NONSENSE, SPLICE, FRAMESHIFT])
_FOR = _first(
    (_TRUNCATES & pl.col("suppressor"), "truncates a suppressor"),
    (_EFFECT == "splice", "splice changes are selected in this gene"),
    (_TRUNCATES, "truncations are selected in this gene"),
    (pl.col("known") > 0, pl.format("hotspot seen in {}", _of("types", "type"))),
    (pl.col("recurrent") == _LARGEST, pl.format("same residue in {} here", _of("others", "other tumour"))),
    (pl.col("near") == _LARGEST, "in a cluster of drivers"),
    (_EFFECT == "inframe", "in-frame change in a driver gene"),
    (True, pl.format("{} in a driver gene", _EFFECT.cast(pl.String).str.replace("_", " "))),
)
_SCATTERED = (_EFFECT == "missense") & (pl.col("anywhere") == _LARGEST)
#: From the columns that `mutation_probabilities` gathers: the terms of the `Density`, and what the gene is like.
REASON = _first(
    (_LIKELY & pl.col("established"), _FOR),
    (_LIKELY, "the gene may be selected in these tumours"),
    (~pl.col("changes"), "keeps its amino acid"),
    (~pl.col("established"), "weak sign of selection in this gene"),
    (_TRUNCATES & ~pl.col("suppressor"), "truncates an oncogene"),
    (_SCATTERED & (pl.col("truncating_share") >= MOSTLY), "missense in a gene that is lost by truncation"),
    (_SCATTERED & (pl.col("anywhere") < 1 - MOSTLY), "away from the gene's hotspots"),
    (True, pl.format("{}, but chance is likelier", _FOR)),
)
