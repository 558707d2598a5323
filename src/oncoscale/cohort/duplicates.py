"""Each mutation once: not for each transcript, each sample of a patient, each build or each base."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oncoscale.arrays import in_runs
from oncoscale.cohort.codes import WORD, distinct, ranks, recode
from oncoscale.cohort.codons import joint_acid
from oncoscale.cohort.ledger import Ledger, some
from oncoscale.cohort.mutations import EFFECT, MUTATION_SCHEMA
from oncoscale.cohort.numbering import with_isoforms

#: Sort keys that put first the row with the most supporting reads, and the row with the best annotation.
BEST_SUPPORTED = (-pl.col("vaf") * pl.col("depth"), -pl.col("vaf"))
_ANNOTATION = (-pl.col("standing"), pl.col("residue").is_null(), pl.col("effect"))
#: What tells apart the calls of one gene and sample that have no place or allele.
UNPLACED = (
    pl.when(pl.col("pos").is_null() | pl.col("alt").is_null())
    .then(pl.struct("protein_change", "effect", "residue"))
    .alias("change")
)
_VARIANT = pl.struct("key", "locus", "pos", "ref", "alt", UNPLACED).alias("variant")


class Calls(NamedTuple):
    """Two tables of ``MUTATION_SCHEMA``, sorted by gene and sample; see `Cohort`."""

    mutations: pl.DataFrame
    weak: pl.DataFrame


def one_annotation(rows: pl.DataFrame, ledger: Ledger) -> pl.DataFrame:
    """Of a variant's rows for each transcript, keep one: coding if any is, and on the gene's main isoform."""
    several = rows["per_transcript"]
    if several.any():
        listed = with_isoforms(rows.filter(several))
        effect, unplaced = pl.col("effect"), pl.col("pos").is_null()
        variant = pl.struct(
            "file", "sample", "chrom", "pos", "ref", "alt", "status",
            pl.when(unplaced).then(pl.struct("gene", "protein_change")).alias("name"),
        )  # fmt: skip
        outside = (effect == "noncoding").fill_null(True)
        order = (
            outside,
            effect.is_null(),
            -pl.col("standing"),
            "choice",
            effect,
            pl.col("gene", "transcript").cast(pl.String),
            "residue",
            "depth",
        )
        # A gene's own best row is found first; between overlapping genes the more severe effect wins.
        best = listed.sort(*order, nulls_last=True).filter(
            pl.struct(variant.alias("variant"), "gene").is_first_distinct()
        )
        best = best.sort(effect, -pl.col("standing"), pl.col("gene").cast(pl.String), nulls_last=True).filter(
            variant.is_first_distinct()
        )
        ledger.count("further annotation of one variant", int(listed["counted"].sum()) - len(best))
        rows = pl.concat([rows.filter(~several), best.select(rows.columns)])
    return rows.drop("per_transcript", "counted")


def each_once(rows: pl.DataFrame, ledger: Ledger) -> tuple[Calls, Calls]:
    """The calls of the tumours, and of each sample of the patients with several, in an order of their own.

    ``sample`` names the tumour, and ``member`` ranks the patient's sample that each row came from. ``own``
    names that sample if the patient has several. The columns are taken out of ``rows``, to free their memory.
    """
    key = rows["weak"].cast(pl.UInt64) * 2**62 + ranks(rows["gene"]) * 2**32 + ranks(rows["sample"])
    order, close = _sorted(key, rows["locus"])
    # Few rows need a closer look. Those that remain of them go back among the others.
    crowd = rows.select(*MUTATION_SCHEMA, "standing", "member", "own", "locus", key=key)[order[close]]
    crowd = _distinct(crowd.with_columns(place=np.flatnonzero(close)), ledger)
    crowd = _join_bases(crowd, ledger)
    apart = order[~close & rows["own"].is_not_null().to_numpy()[order]]
    own = _own_calls([rows.select(*MUTATION_SCHEMA, "own", "locus", key=key)[apart], crowd.drop_nulls("own")])
    crowd = _best_sample(crowd, ledger).sort("key", "locus", maintain_order=True)
    places = crowd["place"].sort().to_numpy()
    order[places], close[places] = len(key) + np.arange(len(crowd)), False
    index = pl.Series(order[~close])
    strong = int((pl.concat([key, crowd["key"]], rechunk=True)[index] < 2**62).sum())
    # Column by column, since text takes four times the room of its codes. An empty column takes none as a literal.
    columns: list[pl.Series | pl.Expr] = []
    for name, kind in MUTATION_SCHEMA.items():
        column = pl.concat([rows.drop_in_place(name), crowd[name]])
        if column.count():
            column = column.rechunk()[index]
            columns.append(recode(column, str, kind) if column.dtype == WORD else column)
        else:
            columns.append(pl.lit(None, kind).alias(name))
    table = index.to_frame().select(columns) if len(index) else MUTATION_SCHEMA.to_frame()
    # The weak calls are copied, as a slice would keep the whole table in memory for as long as they live.
    return Calls(table[:strong], table[np.arange(strong, len(table))]), own


def _own_calls(parts: list[pl.DataFrame]) -> Calls:
    """Rows under the names of their ``own`` samples."""
    rows = pl.concat(part.select(*MUTATION_SCHEMA, "own", "locus", "key") for part in parts)
    rows = (
        rows.with_columns(sample="own")
        .cast(MUTATION_SCHEMA)
        .sort("gene", "sample", "locus", maintain_order=True)
    )
    return Calls(
        *(rows.select(*MUTATION_SCHEMA).filter((rows["key"] >= 2**62) == weak) for weak in (False, True))
    )


def _sorted(key: pl.Series, locus: pl.Series) -> tuple[NDArray[np.uint32], NDArray[np.bool_]]:
    """The rows by key and locus, and which of them have another of their key nearby or on another build."""
    keys, loci = key.to_numpy(), (locus + 2**44).fill_null(0).to_numpy()
    order = np.argsort(keys).astype(np.uint32)
    keys = keys[order]
    # Most keys have one row, so only the others are sorted by both.
    shared = in_runs(keys)
    keys, loci = keys[shared], loci[order[shared]]
    within = np.lexsort((order[shared], loci, keys))
    order[shared], loci = order[shared[within]], loci[within]
    same = keys[1:] == keys[:-1]
    near = same & (np.diff(loci) <= 2)
    mixed = pl.Series(keys[1:][same & (np.diff(loci // 2**42) != 0)])
    crowded, close = (
        pl.Series(keys).is_in(mixed.implode()).to_numpy(writable=True),
        np.zeros(len(order), bool),
    )
    crowded[1:] |= near
    crowded[:-1] |= near
    close[shared] = crowded
    return order, close


def _distinct(rows: pl.DataFrame, ledger: Ledger) -> pl.DataFrame:
    """Keep the best annotated and deepest row of each mutation of each sample."""
    rest = [pl.col(name).cast(pl.String) if rows.schema[name] == WORD else name for name in MUTATION_SCHEMA]
    rows = rows.sort(*_ANNOTATION, -pl.col("depth"), *rest, "member", nulls_last=True)
    own = rows.filter(pl.struct(_VARIANT, "member").is_first_distinct())
    ledger.count("duplicate", len(rows) - len(own))
    return own


def _best_sample(rows: pl.DataFrame, ledger: Ledger) -> pl.DataFrame:
    """Of a mutation in several samples of a patient, keep the row with the most supporting reads."""
    rows = rows.sort(*_ANNOTATION, *BEST_SUPPORTED, "member", nulls_last=True, maintain_order=True)
    kept = rows.filter(_VARIANT.is_first_distinct())
    # Across builds, and where one row has no position, only the protein change shows a repeat.
    frame = (pl.col("locus") // 2**42).fill_null(4)
    once = kept.filter(
        pl.col("protein_change").is_null() | (frame == frame.min().over("key", "protein_change"))
    )
    ledger.count("duplicate", len(kept) - len(once))
    ledger.count("also in another sample of the patient", len(rows) - len(kept))
    return once


def _join_bases(rows: pl.DataFrame, ledger: Ledger) -> pl.DataFrame:
    """Make one row of the two or three single-base rows into which a caller split one change."""
    bases = list("ACGT")
    single = pl.col("ref").is_in(bases) & pl.col("alt").is_in(bases) & pl.col("locus").is_not_null()
    ordered = rows.filter(single).sort("key", "member", "locus", pl.col("alt").cast(pl.String))
    gap = pl.col("locus").cast(pl.Int64).diff()
    apart = pl.col("residue").diff().abs()
    vaf, before = pl.col("vaf"), pl.col("vaf").shift()
    # Fractions far apart show that the changes lie on different reads.
    phased = (((vaf - before).abs() < 0.15) | (vaf / before).is_between(0.5, 2)).fill_null(True)
    follows = (
        (pl.col("key").diff() == 0)
        & (pl.col("member").diff() == 0)
        & phased
        & (((gap == 1) & (apart <= 1).fill_null(True)) | ((gap == 2) & (apart == 0)))
    )
    runs = ordered.with_columns(run=(~follows.fill_null(False)).cum_sum())
    runs = runs.filter(pl.len().over("run").is_between(2, 3))
    runs = runs.filter((pl.col("residue").drop_nulls().n_unique() <= 2).over("run"))
    if runs.is_empty():
        return rows
    text = {name: pl.col(name).cast(pl.String) for name in ("ref", "alt", "ref_aa", "alt_aa")}
    one_codon = pl.col("residue").n_unique() == 1
    changes = runs.group_by("run").agg(
        pl.col("pos", "locus").first(),
        **{
            name: pl.when(gap == 2).then("N" + text[name]).otherwise(text[name]).str.join()
            for name in ("ref", "alt")
        },
        halves=pl.when(one_codon & pl.col("residue").is_not_null().all()).then(
            pl.concat_str(
                text["ref_aa"].first().fill_null(""), text["alt_aa"].fill_null("?").str.join(), separator=" "
            )
        ),
    )
    severest = runs.sort("effect", "pos").unique("run", keep="first").drop("pos", "locus", "ref", "alt")
    joined = severest.join(changes, on="run")
    acid = recode(joined.select(pl.concat_str("ref", "alt", "halves", separator=" ")).to_series(), joint_acid)
    recoded, ref_aa = pl.col("halves").is_not_null(), pl.col("ref_aa")
    signs = {"silent": acid == joined["ref_aa"], "nonsense": acid == "*", "missense": acid.is_not_null()}
    plain = pl.col("effect").is_in(list(signs))
    joined = joined.with_columns(
        pl.col("ref", "alt").cast(WORD),
        alt_aa=pl.when(recoded).then(acid).otherwise("alt_aa"),
        effect=pl.coalesce(
            *(pl.when(plain, sign).then(pl.lit(name, EFFECT)) for name, sign in signs.items()), "effect"
        ),
        protein_change=pl.when(recoded & ref_aa.is_not_null())
        .then(pl.concat_str(pl.lit("p."), ref_aa, "residue", acid.cast(pl.String).fill_null("?")))
        .otherwise("protein_change"),
    )
    ledger.count("part of a multi-base change", len(runs) - len(joined))
    ledger.notes.append(
        f"Multi-base changes that were joined from adjacent bases in one tumour: {len(joined):,} "
        f"(in {some(distinct(joined['gene']))})."
    )
    rows = pl.concat(
        [rows.join(runs, on="place", how="anti", maintain_order="left"), joined.select(rows.columns)]
    )
    # Another caller may have given the same change whole.
    touched = pl.col("key").is_in(joined["key"].implode())
    return pl.concat([rows.filter(~touched), _distinct(rows.filter(touched), ledger)])
