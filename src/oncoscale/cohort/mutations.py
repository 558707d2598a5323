"""The columns of a table of mutations, and the words for their effects."""

import numpy as np
import polars as pl

from oncoscale.arrays import run_starts

TRUNCATING = ("frameshift", "nonsense", "splice")
NONSILENT = (*TRUNCATING, "start_lost", "stop_lost", "inframe", "missense")
#: Effects, most severe first.
EFFECT = pl.Enum([*NONSILENT, "silent", "noncoding"])

#: The classes of coding mutation whose rates are fitted.
CLASSES = ("silent", "missense", "nonsense", "splice", "frameshift", "inframe")

_COMPLEMENT = {"A": "T", "C": "G", "G": "C", "T": "A"}
#: The six kinds of substitution, named by the pyrimidine, for ``ref + alt`` on either strand.
BASE_CHANGES = {
    written: f"{ref}>{alt}"
    for ref in "CT"
    for alt in "ACGT".replace(ref, "")
    for written in (ref + alt, _COMPLEMENT[ref] + _COMPLEMENT[alt])
}

MIN_READS = 3
#: The reason under which `Cohort.weak` is counted.
FEW_READS = f"fewer than {MIN_READS} supporting reads"
#: The reason under which the published methods drop the ``unconfirmed`` calls.
UNCONFIRMED = "a polymorphism or of unknown origin in COSMIC"
#: How many bases ``context`` has on each side, at most.
CONTEXT_BASES = 5

#: The first three are never null; the rest are null where the input does not say.
MUTATION_SCHEMA = pl.Schema(
    {
        "sample": pl.String(),
        "gene": pl.String(),
        "effect": EFFECT,
        "build": pl.String(),  # GRCh37 or GRCh38
        "chrom": pl.String(),  # 1-22, X, Y, MT
        "pos": pl.Int64(),  # as in a MAF: from 1, no anchor base
        "ref": pl.String(),  # "-" for an insertion
        "alt": pl.String(),  # "-" for a deletion
        "transcript": pl.String(),  # without version
        "protein_change": pl.String(),
        "residue": pl.Int32(),  # the first one changed, from 1, in one numbering per gene
        "ref_aa": pl.String(),  # one letter, * for a stop
        "alt_aa": pl.String(),  # only for single-residue substitutions
        "protein_length": pl.Int32(),
        "vaf": pl.Float32(),  # 0-1
        "depth": pl.Int32(),
        "normal_vaf": pl.Float32(),
        "population_af": pl.Float32(),
        "damaging": pl.Boolean(),  # by SIFT and PolyPhen
        "center": pl.String(),  # the sequencing centre
        "context": pl.String(),  # of a single-base substitution: the forward strand, with ref in the middle
        "known_snp": pl.Boolean(),  # has a dbSNP ID, as many hotspots do, or COSMIC's SNP flag
        "unconfirmed": pl.Boolean(),  # COSMIC flags it as a SNP, or as of unknown origin
    }
)


def mutated_tumours(mutations: pl.DataFrame) -> pl.DataFrame:
    """Each ``gene`` with a non-silent mutation, and the number of ``samples`` that have one.

    The rows are sorted by gene and sample, so runs stand in for hashing, which takes far more time and memory.
    """
    runs = mutations["gene"].rle().struct.unnest()
    lengths, gene = runs["len"].to_numpy(), np.arange(len(runs), dtype=np.int32)
    altering, gene = mutations["effect"].is_in(NONSILENT).to_numpy(), gene.repeat(lengths)
    # A number that rises with each new gene and each new sample.
    pair = (mutations["sample"].rle_id().to_numpy() + gene.astype(np.uint32))[altering]
    samples = np.bincount(gene[altering][run_starts(pair)], minlength=len(runs)).astype(np.uint32)
    return runs.select(gene="value", samples=samples).filter(pl.col("samples") > 0)
