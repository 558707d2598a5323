"""A source's calls, grouped into distinct changes."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from oncoscale.arrays import Floats, Ints, Mask, sums
from oncoscale.background.catalogue import TYPICAL_LENGTH
from oncoscale.background.counts import CLASS, FRAMESHIFT, INFRAME, SLIP, SPLICE
from oncoscale.background.mutability import substitution_rates
from oncoscale.cohort.mutations import BASE_CHANGES

#: The kinds of change that an error can favour. The first seven are substitutions.
KINDS = (*sorted(set(BASE_CHANGES.values())), "substitution", "splice", "slippage", "frameshift", "inframe")
SUBSTITUTIONS = KINDS.index("splice")
#: The effects that selection tells apart, and the one that each of `CLASSES` has.
EFFECTS, _EFFECT_OF = ("silent", "missense", "truncating", "inframe"), np.array([0, 1, 2, 2, 2, 3])
#: An in-frame indel of this many bases is often a unit of a minisatellite, which can be placed anywhere along it.
LONG_UNIT = 18
#: In-frame indels of the same amino acid, within this many residues of one that repeats itself, are of its repeat.
REPEAT_REACH = 20

_SIZE = (
    pl.col("alt").str.strip_chars("-").str.len_bytes().cast(pl.Int64)
    - pl.col("ref").str.strip_chars("-").str.len_bytes()
)
#: A position in `KINDS` for each call that has a ``class``.
KIND = (
    pl.when(pl.col("class") == SPLICE)
    .then(KINDS.index("splice"))
    .when(pl.col("class") == INFRAME)
    .then(KINDS.index("inframe"))
    .when(pl.col("class") == FRAMESHIFT)
    .then(pl.when(_SIZE.abs() > SLIP).then(KINDS.index("frameshift")).otherwise(KINDS.index("slippage")))
    .otherwise(
        (pl.col("ref") + pl.col("alt")).replace_strict(
            {bases: KINDS.index(name) for bases, name in BASE_CHANGES.items()},
            default=KINDS.index("substitution"),
        )
    )
    .cast(pl.Int8)
)


@dataclass(frozen=True, eq=False)
class Changes:
    """The coding calls of one source, and the distinct changes that they make.

    Attributes
    ----------
    calls
        Sorted by gene and tumour.
    change, tumour, call_gene
        For each call, the number of its change, tumour and gene.
    gene, carriers, effect, kind
        For each change, in the order of the genes: its number of tumours, a position in `EFFECTS` and one in `KINDS`.
    residue
        For each change, a number that it shares with the other changes of its residue.
    density
        For each change, its gene's other changes per residue.
    rate
        For each change, its share of an average residue's rate.
    paralogous
        For each gene, whether other cohorts show that it shares reads with a paralogue.
    """

    calls: pl.DataFrame
    change: Ints
    tumour: Ints
    call_gene: Ints
    gene: Ints
    carriers: Ints
    effect: Ints
    kind: Ints
    residue: Ints
    density: Floats
    rate: Floats
    paralogous: Mask

    def total(self, values: Floats) -> Floats:
        """For each change, the sum of a value over its calls."""
        return sums(self.change, values, len(self.gene))


def _in_repeats(calls: pl.DataFrame) -> Mask:
    """The in-frame indels of one unit over and over, those beside them, and those as long as a minisatellite's."""
    rows = (calls["class"] == INFRAME).arg_true()
    bases = pl.when(_SIZE > 0).then("alt").otherwise("ref")
    acids = pl.col("protein_change").str.extract(r"([A-Z]{2,})")
    periodic = pl.any_horizontal(
        (text.str.len_bytes() >= 2 * unit) & (text.str.slice(unit) == text.str.head(-unit))
        for text, unit in ((acids, 1), (bases, 3), (bases, 6), (bases, 9))
    )
    indels = calls.select("gene", "residue", "ref_aa", "ref", "alt", "protein_change")[rows].with_columns(
        row=rows
    )
    marked = pl.when(periodic).then("residue")
    near = pl.any_horizontal(
        (pl.col("residue") - marked.fill_null(strategy=side).over("gene", "ref_aa")).abs() <= REPEAT_REACH
        for side in ("forward", "backward")
    )
    chosen = indels.sort("gene", "residue", periodic).filter(periodic | near | (_SIZE.abs() >= LONG_UNIT))
    return np.isin(np.arange(len(calls)), chosen["row"].to_numpy())


def distinct_changes(calls: pl.DataFrame, lengths: pl.DataFrame) -> Changes:
    """Group coding ``calls``, which have a ``tumour``. ``lengths`` has the ``length`` of each ``gene`` that is known,
    and whether it is ``paralogous``.

    Callers place an indel anywhere in its repeat, so indels of one size at one residue are one change. So are all the
    in-frame indels of a gene's tandem repeats.
    """
    indel = pl.col("class") >= FRAMESHIFT
    unplaced = -1 - pl.int_range(pl.len())
    place = pl.when(indel).then(pl.coalesce("residue", "pos")).otherwise(pl.coalesce("pos", "residue"))
    place = pl.when("repeat").then(0).otherwise(place)
    allele = pl.when(pl.col("pos").is_null()).then("alt_aa").otherwise("alt").fill_null("").str.head(1)
    allele = allele.cast(pl.Enum(list("ACDEFGHIKLMNPQRSTVWY*")), strict=False).to_physical().cast(pl.Int64)
    calls = calls.with_columns(CLASS)
    calls = calls.with_columns(repeat=_in_repeats(calls)).with_columns(
        kind=KIND,
        size=_SIZE,
        number=pl.col("gene").rle_id(),
        place=place.cast(pl.Int64).fill_null(unplaced),
        allele=pl.when("repeat").then(0).when(indel).then(_SIZE).otherwise(allele).fill_null(-1) % 64,
    )
    number, effects, places, alleles = calls.select("number", "class", "place", "allele").to_numpy().T
    keys = ((number * 2**33 + places % 2**33) * 8 + effects) * 64 + alleles
    _, first, change, carriers = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    heads = calls.select(
        "number", "class", "kind", "ref_aa", "alt_aa", "context", "alt",
        residue=pl.coalesce("residue", pl.col("pos") // 3, unplaced) % 2**33,
    )[first]  # fmt: skip
    gene, effect_of, kinds, residue = heads.select("number", "class", "kind", "residue").to_numpy().T
    genes = calls.group_by("number", maintain_order=True).agg(
        pl.first("gene"), pl.max("residue", "protein_length")
    )
    genes = genes.join(lengths, on="gene", how="left", maintain_order="left")
    length = genes.select(
        pl.max_horizontal(pl.coalesce("length", "protein_length", TYPICAL_LENGTH), "residue")
    )
    rate = substitution_rates(heads, gene)["change_rate"]
    return Changes(
        calls=calls,
        change=change,
        tumour=np.unique(calls["tumour"].to_numpy(), return_inverse=True)[1],
        call_gene=number,
        gene=gene,
        carriers=carriers,
        effect=_EFFECT_OF[effect_of],
        kind=kinds,
        residue=np.unique(gene * 2**33 + residue, return_inverse=True)[1],
        density=((np.bincount(gene) - 0.5) / length.to_series().to_numpy())[gene],
        rate=rate.fill_null(1).to_numpy(),
        paralogous=genes["paralogous"].fill_null(False).to_numpy(),
    )
