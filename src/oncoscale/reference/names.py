"""Gene names: HGNC's symbols, old symbols, aliases and stable IDs."""

from pathlib import Path

import polars as pl

from oncoscale.reference.columns import read_columns

_HGNC = {
    "gene": ("symbol", "Approved symbol"),
    "status": ("status",),
    "locus": ("locus_type",),
    "hgnc": ("hgnc_id",),
    "entrez": ("entrez_id", "NCBI Gene ID", "NCBI Gene ID(supplied by NCBI)"),
    "ensembl": ("ensembl_gene_id", "Ensembl ID(supplied by Ensembl)"),
    "uniprot": ("uniprot_ids", "UniProt ID(supplied by UniProt)", "UniProt accession"),
    "previous": ("prev_symbol", "Previous symbols"),
    "aliases": ("alias_symbol", "Alias symbols"),
}

#: A name that fits several genes stands for the one where it has the lowest rank, and else for none.
OWN, ANNOTATED, APPROVED, IDENTIFIER, PREVIOUS, ALIAS = range(6)


def read_hgnc(path: Path | None) -> pl.DataFrame:
    """Approved genes, from either of HGNC's tables. ``uniprot``, ``previous`` and ``aliases`` are lists."""
    table = pl.Schema(dict.fromkeys(_HGNC, pl.String)).to_frame()
    if path is not None:
        table = read_columns(path, _HGNC, optional=_HGNC.keys() - {"gene", "previous"})
    return table.filter(pl.col("status").fill_null("Approved") == "Approved").select(
        "gene",
        "hgnc",
        "ensembl",
        pl.col("uniprot", "previous", "aliases").str.extract_all(r'[^|,"\s](?:[^|,"]*[^|,"\s])?'),
        entrez="NCBI:" + pl.col("entrez"),
        coding=pl.col("locus").fill_null("protein product").str.contains("protein product"),
    )


def ranked(table: pl.DataFrame, column: str, rank: int) -> pl.DataFrame:
    """The names in one column, as ``name``, ``gene`` and ``rank``."""
    names = table.select(name=column, gene="gene", rank=pl.lit(rank, pl.Int32))
    if names["name"].dtype == pl.List:
        names = names.explode("name", empty_as_null=False)
    return names.drop_nulls()


def hgnc_names(hgnc: pl.DataFrame) -> pl.DataFrame:
    ranks = {"gene": APPROVED, "previous": PREVIOUS, "aliases": ALIAS}
    columns = ("gene", "hgnc", "entrez", "ensembl", "uniprot", "previous", "aliases")
    return pl.concat(ranked(hgnc, column, ranks.get(column, IDENTIFIER)) for column in columns)


def _best(names: pl.DataFrame) -> pl.DataFrame:
    return names.filter(pl.col("rank") == pl.col("rank").min().over("name")).unique()


def unambiguous(names: pl.DataFrame) -> pl.DataFrame:
    return _best(names).filter(pl.col("name").is_unique()).sort("name")


def assign_symbols(annotated: pl.DataFrame, hgnc: pl.DataFrame) -> dict[str, str]:
    """Today's symbol for each ``name`` of an annotation, found by ``gene_id`` before the name itself.

    No two genes get one symbol. An old symbol that two genes have had goes to the one that is still free.
    """
    names = hgnc_names(hgnc)
    annotated = annotated.select("name", "gene_id")
    by_id = annotated.join(names.filter(rank=IDENTIFIER), left_on="gene_id", right_on="name")
    claims = pl.concat([ranked(by_id, "name", OWN), names.join(annotated, on="name", how="semi")]).unique()
    symbols: dict[str, str] = {}
    for rank in (OWN, APPROVED, IDENTIFIER, PREVIOUS, PREVIOUS, ALIAS):
        free = claims.filter(
            ~pl.col("name").is_in(list(symbols)), ~pl.col("gene").is_in(list(symbols.values()))
        )
        sole = free.filter(rank=rank).filter(pl.col("name").is_unique()).filter(pl.col("gene").is_unique())
        symbols |= dict(sole.select("name", "gene").iter_rows())
    taken = set(symbols.values())
    for name, gene_id in annotated.iter_rows():
        symbols.setdefault(name, (gene_id or f"{name}_2") if name in taken else name)
    return symbols


def by_gene(table: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    """Put a table's ``gene`` in the reference's words. Of a gene's several names, the best keeps its rows.

    A name that ``names`` lacks stays as it is.
    """
    known = names.select(
        gene="name", resolved="gene", **{"#rank": "rank" if "rank" in names.columns else pl.lit(ALIAS)}
    )
    table = table.join(known, on="gene", how="left", maintain_order="left")
    table = table.with_columns(pl.col("resolved").fill_null(pl.col("gene")))
    rank = pl.when(pl.col("gene") == pl.col("resolved")).then(OWN).otherwise(pl.col("#rank"))
    best = pl.col("gene").get(rank.arg_min()).over("resolved")
    return (
        table.filter(pl.col("gene").eq_missing(best)).with_columns(gene="resolved").drop("resolved", "#rank")
    )
