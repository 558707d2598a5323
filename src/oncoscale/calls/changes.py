"""A source's calls, grouped into distinct changes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from oncoscale.arrays import Floats, Ints, Mask, Wholes, grouped, run_starts, sums
from oncoscale.background.catalogue import TYPICAL_LENGTH
from oncoscale.background.counts import CLASS, FRAMESHIFT, INFRAME, SLIP, SPLICE
from oncoscale.background.mutability import Substitutions, acid_pairs, fit_substitutions
from oncoscale.cohort.blocks import GENE, gene_slices
from oncoscale.cohort.mutations import BASE_CHANGES
from oncoscale.parallel import local_map

#: The kinds of change that an error can favour. The first seven are substitutions.
KINDS = (*sorted(set(BASE_CHANGES.values())), "substitution", "splice", "slippage", "frameshift", "inframe")
SUBSTITUTIONS = KINDS.index("splice")
#: The effects that selection tells apart, and the one that each of `CLASSES` has.
EFFECTS, _EFFECT_OF = ("silent", "missense", "truncating", "inframe"), np.array([0, 1, 2, 2, 2, 3])
#: An in-frame indel of this many bases is often a unit of a minisatellite, which can be placed anywhere along it.
LONG_UNIT = 18
#: In-frame indels of the same amino acid, within this many residues of one that repeats itself, are of its repeat.
REPEAT_REACH = 20

_REF, _ALT = (pl.col(name).str.len_bytes().cast(pl.Int32) - (pl.col(name) == "-") for name in ("ref", "alt"))
_SIZE = _ALT - _REF
#: The columns of a call that its signs are read from.
_SIGNS = ("pos", "residue", "vaf", "depth", "normal_vaf", "population_af", "known_snp", "unconfirmed")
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
        Sorted by gene and tumour, with the columns that signs are read from, ``size`` and ``repeat``.
    tumours
        The ``batch`` and ``batch_share`` of each tumour that has a call.
    change, tumour, call_gene
        For each call, the number of its change, tumour and gene.
    gene, carriers, effect, kind
        For each change, in the order of the genes: its number of tumours, a position in `EFFECTS` and one in `KINDS`.
    accompanied
        For each change, whether other tumours have other non-silent changes of its residue.
    mean
        For each change, its gene's ``density`` times the change's share of an average residue's rate.
    density, paralogous
        For each gene, its changes per residue, and whether other cohorts show that it shares reads with a paralogue.
    """

    calls: pl.DataFrame
    tumours: pl.DataFrame
    change: Wholes
    tumour: Wholes
    call_gene: Wholes
    gene: Wholes
    carriers: Wholes
    effect: Wholes
    kind: Wholes
    accompanied: Mask
    mean: Floats
    density: Floats
    paralogous: Mask

    def total(self, values: Floats) -> Floats:
        """For each change, the sum of a value over its calls."""
        return sums(self.change, values, len(self.gene))

    def having(self, flag: pl.Expr) -> Mask:
        """The changes that have a call with the flag."""
        found = np.zeros(len(self.gene), bool)
        found[self.change[self.calls.select(flag).to_series().arg_true().to_numpy()]] = True
        return found

    def take(self, places: Ints) -> "Chosen":
        """Some changes, by their rising numbers, with their calls."""
        genes = np.array(
            [self.gene[places[0]], self.gene[places[-1]] + 1] if len(places) else [0, 0], self.gene.dtype
        )
        (first, end), (low, high) = (np.searchsorted(each, genes) for each in (self.call_gene, self.gene))
        number = np.full(high - low, -1)
        number[places - low] = np.arange(len(places))
        change = number[self.change[first:end] - low]
        rows = first + np.flatnonzero(change >= 0)
        return Chosen(
            calls=self.calls[first:end].filter(change >= 0),
            tumours=self.tumours,
            change=change[change >= 0],
            tumour=self.tumour[rows].astype(np.int64),
            call_gene=self.call_gene[rows].astype(np.int64),
            **{
                name: getattr(self, name)[places].astype(np.int64)
                for name in ("gene", "carriers", "effect", "kind")
            },
            accompanied=self.accompanied[places],
            mean=self.mean[places],
            density=self.density,
            paralogous=self.paralogous,
            places=places,
            rows=rows,
        )


@dataclass(frozen=True, eq=False)
class Chosen(Changes):
    """Some of a source's changes. There they have these ``places``, and their calls these ``rows``."""

    places: Ints
    rows: Ints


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
    return np.bincount(chosen["row"].to_numpy(), minlength=len(calls)) > 0


def distinct_changes(calls: pl.DataFrame, tumours: pl.DataFrame, lengths: pl.DataFrame) -> Changes:
    """Group coding ``calls``, whose ``tumour`` is a row of ``tumours``.

    ``lengths`` has the ``length`` of each ``gene`` that is known, and whether it is ``paralogous``. A large source has
    ten million changes, so they are found block by block and kept in narrow types.
    """
    blocks = local_map(_grouped, gene_slices(calls))
    spectrum = fit_substitutions(
        *(np.sum(each, axis=0) for each in zip(*(block.counts for block in blocks), strict=True))
    )
    genes = pl.concat(block.genes for block in blocks).join(
        lengths, on="gene", how="left", maintain_order="left"
    )
    length = pl.max_horizontal(pl.coalesce("length", "protein_length", TYPICAL_LENGTH), "residue")
    density = genes.select((pl.col("changes") - 0.5) / length).to_series().to_numpy()
    gene, call_gene = (
        np.arange(len(genes), dtype=np.int32).repeat(genes[name]) for name in ("changes", "calls")
    )
    starts = np.cumsum([0, *(len(block.changes) for block in blocks)]).tolist()
    own = pl.concat(
        block.calls.with_columns(pl.col("change") + start)
        for block, start in zip(blocks, starts, strict=False)
    )
    rate = np.concatenate(
        [block.substitutions.rates(*spectrum)["change_rate"].fill_null(1) for block in blocks]
    )
    tumour = calls["tumour"].to_numpy()
    called = np.bincount(tumour, minlength=len(tumours)) > 0
    return Changes(
        calls=calls.select(_SIGNS).hstack(own.drop("change").rechunk()),
        tumours=tumours.filter(called),
        change=own["change"].to_numpy(),
        tumour=(called.cumsum(dtype=np.int32) - 1)[tumour],
        call_gene=call_gene,
        gene=gene,
        **{column.name: column.to_numpy() for column in pl.concat(block.changes for block in blocks)},
        mean=density[gene] * rate,
        density=density,
        paralogous=genes["paralogous"].fill_null(False).to_numpy(),
    )


class _Block(NamedTuple):
    """The columns that `Changes` has for the calls, changes and genes of a block; and what its spectrum needs."""

    calls: pl.DataFrame
    changes: pl.DataFrame
    genes: pl.DataFrame
    substitutions: Substitutions
    counts: tuple[Floats, Floats]


def _grouped(calls: pl.DataFrame) -> _Block:
    """The changes of some whole genes.

    Callers place an indel anywhere in its repeat, so indels of one size at one residue are one change. So are all the
    in-frame indels of a gene's tandem repeats.
    """
    indel = pl.col("class") >= FRAMESHIFT
    unplaced = -1 - pl.int_range(pl.len())
    place = pl.when(indel).then(pl.coalesce("residue", "pos")).otherwise(pl.coalesce("pos", "residue"))
    place = pl.when("repeat").then(0).otherwise(place)
    allele = pl.when(pl.col("pos").is_null()).then("alt_aa").otherwise("alt").fill_null("").str.head(1)
    allele = allele.cast(pl.Enum(list("ACDEFGHIKLMNPQRSTVWY*")), strict=False).to_physical().cast(pl.Int64)
    calls = calls.with_columns(CLASS, size=_SIZE, number=GENE)
    calls = calls.with_columns(repeat=_in_repeats(calls))
    allele = pl.when("repeat").then(0).when(indel).then("size").otherwise(allele).fill_null(-1) % 64
    number = pl.col("number").cast(pl.Int64) * 2**33
    keys, residues = calls.select(
        key=((number + place.cast(pl.Int64).fill_null(unplaced) % 2**33) * 8 + pl.col("class")) * 64 + allele,
        residue=number + pl.coalesce("residue", pl.col("pos") // 3, unplaced) % 2**33,
    )
    first, change, carriers = grouped(keys.to_numpy())
    heads = calls.select("number", "class", "context", "alt", acid_pairs(calls), kind=KIND)[first]
    effect = _EFFECT_OF[heads["class"].to_numpy()]
    residue = grouped(residues.to_numpy()[first])[1]
    changes = pl.DataFrame(
        {
            "carriers": carriers.astype(np.int32),
            "effect": effect.astype(np.int8),
            "kind": heads["kind"],
            "accompanied": _accompanied(residue, effect > 0, carriers, change, calls["tumour"].to_numpy()),
        }
    )
    gene, substitutions = heads["number"].to_numpy(), Substitutions.of(heads)
    genes = calls.group_by("number", maintain_order=True).agg(
        pl.first("gene"), pl.max("residue", "protein_length"), calls=pl.len()
    )
    return _Block(
        calls.select("size", "repeat", change=change.astype(np.int32)),
        changes,
        genes.with_columns(changes=np.bincount(gene)),
        substitutions,
        substitutions.counts(gene, True),
    )


def _accompanied(residue: Ints, changing: Mask, carriers: Ints, change: Ints, tumour: Ints) -> Mask:
    """`Changes.accompanied`. ``residue`` is a number that the changes of one residue share."""
    several = np.bincount(residue, changing)[residue] > 1
    # Two changes of one codon in one tumour are one event.
    rows = np.flatnonzero((changing & several)[change])
    pairs = np.sort(residue[change[rows]] * 2**32 + tumour[rows])
    tumours = np.bincount(pairs[run_starts(pairs)] >> 32, minlength=len(residue))[residue]
    return several & (tumours > carriers)
