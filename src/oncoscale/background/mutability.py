"""How readily each substitution happens under a cohort's spectrum, from amino-acid changes and contexts alone.

The rate of the change X>Y at a codon that allows it is ``r(X, Y) = (n(X, Y) + a(X, Y)) / u(X, Y)``: ``n`` counts the
cohort's distinct sites with that change, ``u`` is the share of human codons that allow it, and ``a`` is a small
pseudo-count from a generic spectrum. Rates are scaled so that all the changes of an average residue sum to 1.
"""

import functools
import itertools
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from oncoscale.arrays import Floats, Ints, Mask, sums
from oncoscale.cohort.codons import CODONS, reverse_complement

#: Human codons per thousand, in the order of `CODONS`, counted in the coding sequences of 919 genes.
_USAGE = np.array([
    15, 20, 6, 12, 13, 18, 11, 5, 11, 15, 0, 0, 10, 13, 0, 12,
    12, 20, 7, 41, 18, 22, 17, 9, 10, 16, 12, 37, 5, 12, 6, 13,
    14, 21, 6, 22, 12, 19, 13, 7, 16, 19, 22, 34, 12, 21, 11, 12,
    9, 15, 6, 28, 18, 31, 16, 9, 21, 27, 28, 45, 11, 25, 15, 17,
])  # fmt: skip
_CODON_SHARES = _USAGE / _USAGE.sum()
_ACIDS = sorted(set(CODONS.values()))
#: Every change of one amino acid, or stop, to another.
PAIRS = [old + new for old in _ACIDS for new in _ACIDS]
_OLD = np.array([_ACIDS.index(acid) for acid in CODONS.values()])
_CONTEXTS = [
    f"{left}{ref}{right}{alt}" for left, ref, right, alt in itertools.product("ACGT", repeat=4) if ref != alt
]

#: The generic spectrum: how much likelier a transition is than a transversion, and one at CpG again.
TRANSITION, CPG = 3, 10
#: The generic spectrum weighs as much as this many of the cohort's own calls.
GENERIC_CALLS = 200
#: No gene weighs more than this many calls, so that a driver's changes do not pass for the spectrum.
GENE_CALLS = 20


def acid_pairs(calls: pl.DataFrame) -> pl.Series:
    """``acids``: each call's ``ref_aa`` and ``alt_aa`` as a position in `PAIRS`, or past its end if one is unknown."""
    old, new = (
        calls[name].cast(pl.Enum(_ACIDS), strict=False).to_physical() for name in ("ref_aa", "alt_aa")
    )
    return (old.cast(pl.Int16) * len(_ACIDS) + new).fill_null(len(PAIRS)).alias("acids")


def substitution_rates(calls: pl.DataFrame, gene: Ints, counted: Mask | bool = True) -> pl.DataFrame:
    """Row for row with ``calls``, three relative rates under the spectrum of those that are ``counted``.

    ``gene`` numbers the calls' genes.

    ``change_rate`` is that of the change itself, and ``residue_rate`` that of every non-silent change of its residue.
    ``rarer_rate`` sums those that are no likelier than the change itself. All are null without an amino-acid change
    that one base can make.
    """
    changes = Substitutions.of(calls)
    return changes.rates(*fit_substitutions(*changes.counts(gene, counted)))


class Substitutions(NamedTuple):
    """Calls as `acid_pairs` and, if any has a context, as positions in `_CONTEXTS`.

    Each belongs to a ``part`` of the cohort, one of ``parts`` that have a spectrum of their own.
    """

    pair: Ints
    context: Ints | None
    part: Ints
    parts: int

    @classmethod
    def of(cls, calls: pl.DataFrame, part: ArrayLike = 0, parts: int = 1) -> "Substitutions":
        pair = (calls["acids"] if "acids" in calls.columns else acid_pairs(calls)).to_numpy()
        number = None
        if calls["context"].count():
            context = pl.col("context").str
            named = context.slice(context.len_bytes().cast(pl.Int64) // 2 - 1, 3) + pl.col("alt")
            place = named.cast(pl.Enum(_CONTEXTS), strict=False).to_physical().cast(pl.Int16)
            number = calls.select(place.fill_null(len(_CONTEXTS))).to_series().to_numpy()
        return cls(pair, number, np.asarray(part, np.int64), parts)

    def counts(self, gene: Ints, counted: Mask | bool) -> tuple[Floats, Floats]:
        """Parts x pairs, and parts x contexts: the weighted numbers of calls. Those of different genes add up."""
        own = gene.astype(np.int64) * self.parts + self.part
        weights = np.minimum(GENE_CALLS / np.bincount(own)[own], 1) * counted

        def table(cells: Ints | None, size: int) -> Floats:
            if cells is None:
                return np.zeros((self.parts, size))
            totals = sums(self.part * (size + 1) + cells, weights, self.parts * (size + 1))
            return totals.reshape(self.parts, -1)[:, :-1]

        return table(self.pair, len(PAIRS)), table(self.context, len(_CONTEXTS))

    def rates(self, by_pair: Floats, by_context: Floats) -> pl.DataFrame:
        """`substitution_rates`, from the tables of `fit_substitutions`."""
        change, residue, rarer = by_pair.reshape(3, -1).take(self.part * by_pair.shape[2] + self.pair, axis=1)
        if self.context is not None:
            # A context shows more than the amino acids do: S>L is ten times as likely at TCG as at TCA.
            shift = np.nan_to_num(by_context[self.part, self.context] - change)
            change, residue, rarer = change + shift, residue + shift, rarer * (1 + shift / change)
        rates = {"change_rate": change, "residue_rate": residue, "rarer_rate": rarer}
        return pl.DataFrame(rates, nan_to_null=True)


def fit_substitutions(pairs: Floats, contexts: Floats) -> tuple[Floats, Floats]:
    """From `Substitutions.counts`: 3 rates x parts x pairs, and parts x contexts. Each row ends in a NaN."""
    by_pair, by_context = zip(*map(_fit_part, pairs, contexts), strict=True)
    return np.stack(by_pair, axis=1), np.array(by_context)


def _fit_part(pairs: Floats, contexts: Floats) -> tuple[Floats, Floats]:
    size, generic = len(_ACIDS), _generic()
    allowed, owner = generic > 0, np.eye(size)[_OLD].T * _CODON_SHARES
    room, seen, usual = owner @ allowed, pairs.reshape(size, size), owner @ generic
    rate = (seen + GENERIC_CALLS * usual / usual.sum()) / np.where(room > 0, room, np.inf)
    changing = (rate * (1 - np.eye(size)))[_OLD] * allowed
    scale = _CODON_SHARES @ changing.sum(axis=1)
    rarer = np.einsum("cz,cyz->cy", changing, changing[:, None, :] <= changing[:, :, None])
    with np.errstate(invalid="ignore"):
        means = [owner @ (allowed * values) / room for values in (changing.sum(axis=1)[:, None], rarer)]
    by_pair = np.array(
        [np.append(np.where(room > 0, table, np.nan), np.nan) / scale for table in (rate, *means)]
    )
    return by_pair, _context_rates(contexts) * seen.sum() / max((seen * (1 - np.eye(size))).sum(), 1)


def _speed(before: str, at: int, base: str) -> float:
    """The generic rate of a substitution within some bases."""
    if before[at] + base not in ("AG", "GA", "CT", "TC"):
        return 1.0
    in_cpg = (before[at : at + 2], base) == ("CG", "T") or (before[max(at - 1, 0) : at + 1], base) == (
        "CG",
        "A",
    )
    return TRANSITION * (CPG if in_cpg else 1.0)


@functools.cache
def _generic() -> Floats:
    """Codons x new amino acids: the generic rate of the substitutions that lead there."""
    table = np.zeros((len(CODONS), len(_ACIDS)))
    for (row, codon), at, base in itertools.product(enumerate(CODONS), range(3), "ACGT"):
        if base != codon[at]:
            table[row, _ACIDS.index(CODONS[codon[:at] + base + codon[at + 1 :]])] += _speed(codon, at, base)
    return table


@functools.cache
def _context_table() -> tuple[Ints, Floats, Floats]:
    """For each of `_CONTEXTS`: the same on the other strand, its sites in a residue, and its generic share of calls."""
    shares = dict(zip(CODONS, _CODON_SHARES, strict=True))
    sites = dict.fromkeys(CODONS, 0.0)
    for one, other in itertools.product(CODONS, repeat=2):
        # Neighbouring codons avoid making a CpG between them, as the bases within one do.
        weight = shares[one] * shares[other] / (2 if one[-1] + other[0] == "CG" else 1)
        for start in range(3):
            sites[(one + other)[start : start + 3]] += weight
    mirror = np.array([_CONTEXTS.index(reverse_complement(name[3] + name[:3])) for name in _CONTEXTS])
    room = np.array([sites[name[:3]] for name in _CONTEXTS])
    usual = room * [_speed(name[:3], 1, name[3]) for name in _CONTEXTS]
    return mirror, room, usual / usual.sum()


def _context_rates(counts: Floats) -> Floats:
    """The rate of each change in its trinucleotide, both strands together."""
    mirror, room, usual = _context_table()
    seen = counts + GENERIC_CALLS * usual
    return np.append((seen + seen[mirror]) / (room + room[mirror]) / seen.sum(), np.nan)
