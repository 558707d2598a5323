"""One numbering of residues for each gene, when its rows are annotated on several isoforms."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from oncoscale.cohort.codes import distinct, ranks
from oncoscale.cohort.ledger import Ledger, some

#: Coding bases this close lie in one exon, since introns are longer.
SAME_EXON = 60
#: Rows whose base fixes their residue. An indel's residue may lie a repeat away.
SUBSTITUTION = pl.col("alt_aa").is_not_null() & pl.col("effect").is_in(["missense", "silent", "nonsense"])
#: Rows are numbered alike if they name one transcript, or name none and come from one source.
_ISOFORM = pl.coalesce("transcript", "source")


def locus(rows: pl.DataFrame) -> pl.Series:
    """Build, chromosome and base as one number under 2**44. No build counts as the commonest."""
    builds = ranks(rows["build"])
    if builds.has_nulls():
        builds = builds.fill_null(builds.drop_nulls().mode().min() or 0)
    place = (builds & 3) * 2**10 + (ranks(rows["chrom"]) & 2**10 - 1)
    return (place * 2**32 + rows["pos"].cast(pl.UInt64)).alias("locus")


def in_same_exon(rows: pl.DataFrame, others: pl.DataFrame, by: str) -> pl.DataFrame:
    """Beside each row, as ``*_right``, the nearest of ``others`` that lies whole codons away in its exon.

    Both are sorted by ``locus``.
    """
    phase = (pl.col("locus") % 3).alias("phase")
    return rows.with_columns(phase).join_asof(
        others.select(by, phase, "locus", "residue", "ref_aa"),
        on="locus",
        by=[by, "phase"],
        strategy="nearest",
        tolerance=SAME_EXON,
        coalesce=False,
        check_sortedness=False,
    )


def with_isoforms(rows: pl.DataFrame) -> pl.DataFrame:
    """Add ``isoform``, the row's numbering, and ``choice``: 0 for its gene's main one, then 1, 2...

    The main one is marked canonical, else has most coding rows, else is the longest.
    """
    rows = rows.with_columns(isoform=_ISOFORM)
    isoforms = rows.group_by("gene", "isoform").agg(
        pl.col("standing").max(), rows=pl.col("residue").count(), reach=pl.col("residue").cast(pl.Int64).sum()
    )
    order = (pl.col("rows") > 0, "standing", "rows", "reach", pl.col("isoform").cast(pl.String))
    isoforms = isoforms.sort(order, descending=[True, True, True, True, False])
    isoforms = isoforms.select("gene", "isoform", choice=pl.int_range(pl.len(), dtype=pl.UInt32).over("gene"))
    return rows.join(isoforms, on=["gene", "isoform"], how="left", maintain_order="left")


def renumber(rows: pl.DataFrame, proteins: Mapping[str, str], ledger: Ledger) -> pl.DataFrame:
    """Move residues to their gene's main isoform, wherever one base is seen under two numbers.

    Such an isoform's rows shift as the nearest of them did that shares an exon and a codon position with a
    row of the main isoform. What still differs at a base takes the commonest number there. An
    isoform that fits its gene's sequence in ``proteins`` is the main one.
    """
    sites = (
        rows.select("gene", "residue", "ref_aa", "locus", coding=SUBSTITUTION).filter("coding").drop_nulls()
    )
    # Few bases are seen under two numbers, and sorting finds them far faster than grouping would.
    keys = np.sort(
        sites["locus"].to_numpy() << np.uint64(20) | sites["residue"].to_numpy().astype(np.uint64) % 2**20
    )
    places = keys >> np.uint64(20)
    sites = sites.filter(
        pl.col("locus").is_in(pl.Series(places[1:][(np.diff(places) == 0) & (np.diff(keys) != 0)]).implode())
    )
    clashes = sites.group_by("gene", "locus", "ref_aa").agg(
        differ=pl.col("residue").min() != pl.col("residue").max()
    )
    genes = distinct(clashes.filter("differ")["gene"])
    if not genes:
        return rows
    columns = ("gene", "transcript", "source", "standing", "effect", "residue", "ref_aa", "alt_aa")
    some_rows = (
        rows.select(*columns, pl.col("locus").cast(pl.Int64))
        .with_row_index("row")
        .filter(pl.col("gene").is_in(genes))
    )
    placed = with_isoforms(_favouring(some_rows.drop_nulls(["residue", "locus"]), proteins)).sort(
        "locus", "residue"
    )
    placed = _settled(_shifted(placed.with_columns(coding=SUBSTITUTION)))
    main = placed.filter(choice=0).select("gene", "transcript").unique("gene")
    moved = (
        placed.filter(pl.col("shift") != 0).drop("transcript").join(main, on="gene", how="left").sort("row")
    )
    if moved.is_empty():
        return rows
    where = moved["row"]
    ledger.notes.append(
        "Annotations on another isoform that now have the residue numbers of their gene's main one: "
        f"{len(moved):,} (in {some(distinct(moved['gene']))})."
    )
    changes = [
        _shift_text(change, shift)
        for change, shift in zip(rows["protein_change"].gather(where), moved["shift"], strict=True)
    ]
    residues = moved["residue"] + moved["shift"]
    return rows.with_columns(
        rows["residue"].clone().scatter(where, residues.set(residues < 1, None)),
        rows["protein_change"]
        .clone()
        .scatter(where, pl.Series(changes, dtype=pl.String).set(residues < 1, None)),
        rows["transcript"].clone().scatter(where, moved["transcript"]),
        rows["protein_length"].clone().scatter(where, None),
        rows["standing"].clone().scatter(where, 0),
    )


def _favouring(rows: pl.DataFrame, proteins: Mapping[str, str]) -> pl.DataFrame:
    """Raise the standing of the isoforms whose residues are those of the known sequence."""
    if not proteins:
        return rows
    sites = rows.select("gene", "residue", "ref_aa").rows()
    fits = [acid and proteins.get(gene, "")[residue - 1 : residue] == acid for gene, residue, acid in sites]
    fitting = pl.col("fits").mean().over("gene", _ISOFORM).fill_null(0) > 0.9
    rows = rows.with_columns(fits=pl.Series(fits, dtype=pl.Boolean))
    return rows.with_columns(pl.col("standing") + 2 * fitting.cast(pl.Int8)).drop("fits")


def _shift_text(change: str | None, shift: int) -> str | None:
    return change and re.sub(
        r"(^p\.\D*|_\D?)(\d+)", lambda match: f"{match[1]}{int(match[2]) + shift}", change
    )


def _shifted(placed: pl.DataFrame) -> pl.DataFrame:
    """Add ``shift``, from each row's isoform to the main one."""
    main = placed.filter("coding", choice=0)
    build = pl.col("locus") // 2**32
    strands = main.group_by("gene", part=build).agg(
        strand=pl.cov("locus", "residue").sign().cast(pl.Int64, strict=False)
    )
    anchors = in_same_exon(placed.filter("coding", pl.col("choice") > 0), main, "gene")
    gap = pl.col("locus") - pl.col("locus_right")
    codons = pl.when(gap == 0).then(0).otherwise(gap // 3 * pl.col("strand").replace(0, None))
    anchors = (
        anchors.with_columns(part=build)
        .join(strands, on=["gene", "part"], how="left", maintain_order="left")
        .filter((gap != 0) | (pl.col("ref_aa") == pl.col("ref_aa_right")))
        .with_columns(shift=(pl.col("residue_right") + codons - pl.col("residue")).cast(pl.Int32))
        .drop_nulls("shift")
        .filter(((gap == 0) & (pl.col("shift") != 0)).any().over("gene", "isoform"))
        .select("gene", "isoform", "locus", "shift")
    )
    return placed.join_asof(
        anchors,
        on="locus",
        by=["gene", "isoform"],
        strategy="nearest",
        tolerance=2**30,
        check_sortedness=False,
    ).with_columns(pl.col("shift").fill_null(0))


def _settled(placed: pl.DataFrame) -> pl.DataFrame:
    """Give each base one residue. A base under more than three is not a real coordinate, and is left."""
    base = ("gene", "locus", "ref_aa")
    numbered = placed.filter("coding").with_columns(number=pl.col("residue") + pl.col("shift"))
    votes = numbered.group_by(*base, "number").agg(pl.len(), pl.col("choice").min())
    votes = votes.filter(pl.len().over(base).is_between(2, 3))
    winners = votes.sort("choice", "len", "number", descending=[False, True, False]).unique(
        base, keep="first"
    )
    won = placed.join(winners.select(*base, "number", coding=True), on=[*base, "coding"], how="left")
    return won.with_columns(shift=pl.coalesce(pl.col("number") - pl.col("residue"), "shift"))
