"""What is known of genes apart from any cohort."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oncoscale.reference.sites import ASSUMED_CODES

CHROMOSOMES = (*map(str, range(1, 23)), "X", "Y")
#: The reason under which unannotated calls are dropped if the reference lacks their gene's sequence.
NO_SEQUENCE = "no sequence"

GENE_SCHEMA = pl.Schema(
    {
        "gene": pl.String,
        "transcript": pl.String,
        "uniprot": pl.String,
        "chrom": pl.String,
        "start": pl.Int64,  # of the coding sequence, from 1, both ends included
        "end": pl.Int64,
        "strand": pl.String,  # + or -
        "length": pl.Int32,
        "cds": pl.String,  # with its stop codon
        "protein": pl.String,
    }
)

EXON_SCHEMA = pl.Schema(
    {
        "gene": pl.String,
        "chrom": pl.String,
        "start": pl.Int64,
        "end": pl.Int64,
        "strand": pl.String,
        "number": pl.Int64,  # from 0, in the order of transcription
        "offset": pl.Int64,  # coding bases before this exon
        "last": pl.Boolean,
    }
)

DOMAIN_SCHEMA = pl.Schema({"gene": pl.String, "domain": pl.String, "start": pl.Int32, "end": pl.Int32})

UNIPROT_SCHEMA = pl.Schema({"gene": pl.String, "uniprot": pl.String, "sequence": pl.String})

STRETCH_SCHEMA = pl.Schema(
    {
        "gene": pl.String,
        "uniprot": pl.String,
        "start": pl.Int32,  # residues of the gene's protein
        "end": pl.Int32,
        "shift": pl.Int32,  # added to them, it gives those of the UniProt entry
    }
)


@dataclass(frozen=True, eq=False, repr=False)
class Sites:
    """The places where genes can mutate, in the terms of `oncoscale.reference.sites`.

    Attributes
    ----------
    index
        ``gene``; and, for the genes with sequence, which come first, ``at`` (where its ``codes`` begin) and
        ``coding`` (bases).
    codes
        For each gene with sequence, a code for each coding base, then five for each intron.
    trinucleotides
        Possible substitutions: genes with sequence x 4 effects x 192 changes in context. Splice sites are
        counted only where the genome gave their bases.
    classes
        Possible substitutions: all genes of ``index`` x 4 effects x 9 classes.
    """

    index: pl.DataFrame
    codes: NDArray[np.uint16]
    trinucleotides: NDArray[np.uint16]
    classes: NDArray[np.float32]

    @property
    def assumed(self) -> NDArray[np.bool_]:
        """For each gene with sequence, whether it has splice sites whose bases the genome did not give."""
        starts = self.index["at"].drop_nulls().to_numpy()
        return self.codes[np.append(starts, len(self.codes))[1:] - 1] >= ASSUMED_CODES


@dataclass(frozen=True, eq=False, repr=False)
class Reference:
    """An opened reference folder. A part that was not supplied is an empty table or a null column.

    Attributes
    ----------
    build
        GRCh37 or GRCh38.
    genes
        A row for each gene: ``gene``, ``transcript``, ``uniprot``, ``chrom``, ``start``, ``end``, ``strand``,
        ``length`` (residues), ``cds`` and ``protein`` (sequences).
    names
        ``name`` (a symbol, old symbol, alias or stable ID) and the one ``gene`` that it stands for.
        Entrez IDs are written ``NCBI:7157``. Non-coding genes are here, though not in ``genes``.
    covariates
        ``gene``, then numeric columns, with nulls.
    domains
        ``gene``, ``domain``, ``start``, ``end``.
    exons
        The coding exons of each gene's transcript.
    sites
        Site counts, if any gene has them.
    structures
        The folder of AlphaFold models that were fetched, if any were.
    uniprot
        UniProt's entries, of which a gene may have several: ``gene``, ``uniprot``, ``sequence``.
    stretches
        Where a gene's protein and an entry have the same residues.
    folder
        Where it was opened from.
    checksum
        The SHA-256 of its ``reference.json``, which names the build, the version of oncoscale that made it
        and the checksums of its files and sources. A moved or copied folder keeps it. Models do not count.
    """

    build: str
    genes: pl.DataFrame
    names: pl.DataFrame
    covariates: pl.DataFrame
    domains: pl.DataFrame
    exons: pl.DataFrame = field(default_factory=EXON_SCHEMA.to_frame)
    sites: Sites | None = None
    structures: Path | None = None
    uniprot: pl.DataFrame = field(default_factory=UNIPROT_SCHEMA.to_frame)
    stretches: pl.DataFrame = field(default_factory=STRETCH_SCHEMA.to_frame)
    folder: Path | None = None
    checksum: str | None = None

    def __repr__(self) -> str:
        return f"Reference({self.build}, {len(self.genes):,} genes)"

    @cached_property
    def symbols(self) -> dict[str, str]:
        """Today's symbol for each name, in capitals. Of names that differ only in case, a symbol wins."""
        names = self.names.sort(pl.col("name") == pl.col("gene"), "name")
        return dict(zip(names["name"].str.to_uppercase().to_list(), names["gene"].to_list(), strict=True))

    def contents(self) -> dict[str, int]:
        """How much of each part there is."""
        return {
            "genes": len(self.genes),
            "genes with exons": self.exons["gene"].n_unique(),
            "genes with sequence": self.genes["cds"].count(),
            "genes with site counts": len(self.sites.index) if self.sites else 0,
            "genes with domains": self.domains["gene"].n_unique(),
            "genes with UniProt sequence": self.uniprot["gene"].n_unique(),
            "names": len(self.names),
            "covariates": self.covariates.width - 1,
            "AlphaFold models": len(list(self.structures.glob("AF-*-model*"))) if self.structures else 0,
        }
