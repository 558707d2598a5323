"""What the cohort and the reference know of each protein, arranged for matching against structures.

The reference residues in a gene's protein changes (the G and the 12 of p.G12D) are a sparse copy of its
sequence: its fingerprint.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from oncoscale.arrays import Ints
from oncoscale.cohort.blocks import gene_blocks, gene_borders
from oncoscale.gene_names import GeneNames, current_symbols
from oncoscale.parallel import pmap
from oncoscale.reference.model import Reference

_LETTERS = {letter: ord(letter) for letter in "ACDEFGHIKLMNPQRSTVWY"}
_PEPTIDE = 12


@dataclass(frozen=True, eq=False)
class Protein:
    """A gene's substitutions, with a row for each residue and reference letter that they name.

    Attributes
    ----------
    residues, letters
        Zero where the input does not say. Letters are ASCII codes.
    targets
        The residues that the row's missense changes lead to, as bits numbered from A.
    missense, trusted
        Tumours with a missense change there: all of them, and those left by the screening of calls.
    length, sequence
        As the mutation table and the reference state them, if they do.
    """

    gene: str
    residues: Ints
    letters: Ints
    targets: Ints
    missense: Ints
    trusted: Ints
    length: int | None
    sequence: str | None


class Catalogue:
    """Every gene with a substitution, found by name, accession, sequence or fingerprint.

    ``trusted`` has the gene, sample and residue of each missense call that the scan uses.
    """

    def __init__(self, mutations: pl.DataFrame, trusted: pl.DataFrame, reference: Reference | None) -> None:
        columns = ("gene", "sample", "residue", "effect", "ref_aa", "alt_aa", "protein_length")
        tables, borders = (mutations.select(columns), trusted), gene_borders(mutations["gene"])
        rows = pl.concat(pmap(_rows, zip(*(gene_blocks(table, borders) for table in tables), strict=True)))
        genes = rows.group_by("gene", maintain_order=True).agg(pl.len(), pl.col("protein_length").max())
        self.genes: list[str] = genes["gene"].to_list()
        self._lengths = genes["protein_length"].to_list()
        self._number = dict(zip(self.genes, range(len(genes)), strict=True))
        sizes = genes["len"].to_numpy().astype(np.int64)
        self._starts = np.concatenate([[0], np.cumsum(sizes)])
        names = ("residue", "letter", "targets", "missense", "trusted")
        self._columns = [rows[name].to_numpy().astype(np.int64) for name in names]
        keys = self._columns[0] * 128 + self._columns[1]
        order = np.argsort(keys)
        self._keys, self._owners = keys[order], np.repeat(np.arange(len(genes)), sizes)[order]

        self._symbols = current_symbols(reference)
        self._names = GeneNames(self.genes, self._symbols)
        self._accessions: dict[str, list[str]] = {}
        self._sequences: dict[str, str] = {}
        if reference is not None:
            for gene, accession in reference.genes.select("gene", "uniprot").drop_nulls().rows():
                self._accessions.setdefault(accession.partition("-")[0], []).append(gene)
            known = reference.genes.select("gene", pl.col("protein").str.strip_chars_end("*"))
            self._sequences = dict(known.drop_nulls().rows())
        self._proteins = pl.DataFrame(list(self._sequences.items()), ["gene", "protein"], orient="row")

    def __contains__(self, gene: str) -> bool:
        return gene in self._number

    def protein(self, gene: str) -> Protein:
        number = self._number[gene]
        rows = slice(self._starts[number], self._starts[number + 1])
        residues, letters, targets, missense, trusted = (column[rows] for column in self._columns)
        sequence = self._sequences.get(gene) or self._sequences.get(self._symbols.get(gene.upper(), ""))
        return Protein(gene, residues, letters, targets, missense, trusted, self._lengths[number], sequence)

    def named(self, name: str) -> str:
        """The cohort's spelling of a gene's name or alias; the name itself for a gene that it lacks."""
        return self._names.get(name) or name

    def with_accession(self, accession: str) -> list[str]:
        """The reference's genes for a UniProt accession, mutated or not."""
        return [self.named(gene) for gene in self._accessions.get(accession, ())]

    def with_sequence(self, sequence: str) -> list[str]:
        """The reference's genes, mutated or not, that share the most peptides with a sequence."""
        peptides = [sequence[at : at + _PEPTIDE] for at in range(0, len(sequence) - _PEPTIDE + 1, _PEPTIDE)]
        if not peptides or not self._sequences:
            return []
        found = self._proteins.filter(pl.col("protein").str.contains(sequence, literal=True))
        if found.is_empty():
            shared = pl.col("protein").str.extract_many(peptides).list.n_unique()
            found = self._proteins.with_columns(shared=shared).filter(
                pl.col("shared") == pl.col("shared").max(), pl.col("shared") >= max(2, len(peptides) / 4)
            )
        return [self.named(gene) for gene in found["gene"]]

    def with_fingerprint(self, positions: Ints, letters: Ints) -> list[str]:
        """The few genes whose fingerprints a numbered chain matches best."""
        keys = positions * 128 + letters
        first, end = np.searchsorted(self._keys, [keys, keys + 1])
        sizes = end - first
        rows = np.arange(sizes.sum()) + np.repeat(end - sizes.cumsum(), sizes)
        matches = np.bincount(self._owners[rows], minlength=len(self.genes))
        # A much mutated gene gathers chance matches, one for about every fifteen of its rows.
        excess = matches - np.minimum(np.diff(self._starts), len(keys)) / 8
        numbers = np.flatnonzero(excess > 2)
        best = [
            self.protein(self.genes[number])
            for number in numbers[np.argsort(-excess[numbers], kind="stable")[:8]]
        ]
        return [protein.gene for protein in best if _mostly_agrees(positions, letters, protein)]


def locate(positions: Ints, protein: Protein) -> tuple[Ints, Ints]:
    """The protein's rows that lie on rising ``positions``, and their places among them."""
    places = np.searchsorted(positions, protein.residues)
    rows = np.flatnonzero(np.append(positions, -1)[places] == protein.residues)
    return rows, places[rows]


def _mostly_agrees(positions: Ints, letters: Ints, protein: Protein) -> bool:
    rows, places = locate(positions, protein)
    named = protein.letters[rows]
    return bool(2 * np.count_nonzero(named == letters[places]) >= np.count_nonzero(named))


def _rows(task: tuple[pl.DataFrame, pl.DataFrame]) -> pl.DataFrame:
    mutations, trusted = task
    missense = pl.col("effect") == "missense"
    key = ["gene", "sample", "residue"]
    kept = trusted.lazy().select(*key, trusted=True)
    counted = missense & (pl.struct(*key, "effect").is_first_distinct() | pl.col("residue").is_null())
    bits = {letter: 1 << code - ord("A") for letter, code in _LETTERS.items()}
    return (
        mutations.lazy()
        .filter(pl.col("effect").is_in(["missense", "nonsense", "silent"]))
        .join(kept, on=key, how="left", maintain_order="left")
        .select(
            "gene",
            "protein_length",
            pl.col("residue").fill_null(0),
            letter=pl.col("ref_aa").replace_strict(_LETTERS, default=0, return_dtype=pl.Int64),
            targets=pl.col("alt_aa").replace_strict(bits, default=0, return_dtype=pl.Int64),
            missense=counted,
            trusted=counted & pl.col("trusted").fill_null(False),
        )
        .group_by("gene", "residue", "letter")
        .agg(pl.col("protein_length").max(), pl.col("targets").bitwise_or(), pl.sum("missense", "trusted"))
        .sort("gene", "residue", "letter")
        .collect(engine="in-memory")
    )
