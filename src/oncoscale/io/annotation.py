"""Variants that came without a gene or an effect: annotated from a reference, else refused or counted."""

from collections.abc import Mapping

import polars as pl

from oncoscale.cohort import MUTATION_SCHEMA
from oncoscale.cohort.codes import WORD, distinct
from oncoscale.cohort.ledger import LOUD_SHARE, NO_CLASS, NO_GENE, Ledger, some
from oncoscale.errors import NotAnnotatedError
from oncoscale.reference.model import NO_SEQUENCE, Reference

#: Names what was assayed, where the reference's sequence limits it.
_SEQUENCED = "genes with sequence in the reference"


def annotated(rows: pl.DataFrame, reference: Reference | None, ledger: Ledger) -> pl.DataFrame:
    """The rows that have a gene and an effect, or that the reference can give them."""
    gene, effect = pl.col("gene"), pl.col("effect")
    bare = _bare_files(rows)
    located = pl.all_horizontal(pl.col("chrom", "pos", "ref", "alt").is_not_null())
    open_ = pl.col("file").is_in(bare["file"].to_list())
    if len(bare) and (reference is None or not rows.select((open_ & located).any()).item()):
        file, genes, _, _ = bare.sort("file").row(0)
        lacks = "effect (such as Variant_Classification)" if genes else "gene (such as Hugo_Symbol)"
        raise NotAnnotatedError(
            f"has no annotation: its variants have no {lacks}. Annotate it with VEP, SnpEff or Funcotator, "
            "give --reference DIR (see `oncoscale reference`), or name the column with --column",
            file,
        )
    # An annotated file's few other rows are not worth a refusal, were the reference of another build.
    open_ &= located
    if typed := distinct(rows.select(gene.filter(effect.is_null() & pl.col("pos").is_null())).to_series()):
        ledger.notes.append(
            f"Rows were dropped in {some(typed)}, as they show no class: write each change in full, as in E746_A750del."
        )
    rows = ledger.drop(rows, {NO_GENE: gene.is_null() & ~open_, NO_CLASS: effect.is_null() & ~open_})
    if reference is None:
        return rows
    from oncoscale.reference.annotate import annotate, build_mismatch, unreadable

    words = [name for name in MUTATION_SCHEMA if rows.schema[name] == WORD and name != "sample"]
    outside = int((rows["effect"] == "noncoding").sum())
    rows = rows.with_columns(pl.when(~open_).then(effect)).cast(dict.fromkeys(words, pl.String))
    rows = annotate(rows, reference)
    ledger.coding_rows -= int((rows["effect"] == "noncoding").sum()) - outside
    if mismatch := build_mismatch(rows, reference):
        ledger.notes.append(mismatch)
    rules = {**unreadable(rows, reference), NO_GENE: gene.is_null()}
    return ledger.drop(rows.cast(dict.fromkeys(words, WORD)), rules)


def readable_genes(
    rows: pl.DataFrame, reference: Reference | None, ledger: Ledger
) -> tuple[list[str], frozenset[str]]:
    """The samples whose calls were annotated from a reference of part of the genome, and its genes.

    Give the rows that `annotated` was given, after it has run. Both are empty if few calls were lost.
    """
    if reference is None or ledger.lost[NO_SEQUENCE] <= LOUD_SHARE * ledger.coding_rows:
        return [], frozenset()
    samples = rows.filter(pl.col("file").is_in(_bare_files(rows)["file"].to_list()))["sample"]
    genes = frozenset(reference.genes.drop_nulls("cds")["gene"])
    ledger.notes.append(
        f"The reference has sequence for {len(genes):,} genes, so unannotated calls were read in those alone, and "
        "other genes count as not assayed. `oncoscale reference fetch` brings every gene's sequence."
    )
    return distinct(samples), genes


def within_reference(
    samples: pl.DataFrame, panels: Mapping[str, frozenset[str]], names: list[str], genes: frozenset[str]
) -> tuple[pl.DataFrame, dict[str, frozenset[str]]]:
    """Cut what the samples of `readable_genes` were assayed for down to its genes."""
    chosen, panel = pl.col("name").is_in(names), pl.col("panel")
    cut = pl.coalesce(pl.format("{}, {}", panel, pl.lit(_SEQUENCED)), pl.lit(_SEQUENCED))
    pairs = samples.filter(chosen).select(panel, cut=cut).unique().sort("cut").rows()
    lists = {new: panels.get(old, genes) & genes for old, new in pairs}
    return samples.with_columns(panel=pl.when(chosen).then(cut).otherwise(panel)), {**panels, **lists}


def _bare_files(rows: pl.DataFrame) -> pl.DataFrame:
    """The files whose rows all lack an effect, or a gene, with how many have each."""
    gene, effect = pl.col("gene"), pl.col("effect")
    files = rows.group_by("file").agg(gene.count(), effect.count(), outside=(effect == "noncoding").any())
    return files.filter((effect == 0) | ((gene == 0) & ~pl.col("outside"))).cast({"file": pl.String})
