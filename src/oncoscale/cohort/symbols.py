"""One symbol for each gene: from a reference, from stable IDs, from where the mutations lie, and from other cohorts."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import polars as pl

from oncoscale.cohort.codes import WORD, distinct, ranks, recode
from oncoscale.cohort.ledger import Ledger, some
from oncoscale.cohort.numbering import SAME_EXON, SUBSTITUTION, in_same_exon

_MONTHS = {"MAR": 3, "MARCH": 3, "SEP": 9, "SEPT": 9, "DEC": 12}
_FAMILIES = {3: "MARCH", 9: "SEPT", 12: "DEC"}
#: HGNC renamed the families that spreadsheets turn into dates.
_RENAMED = ((r"^SEPT(\d+)$", r"SEPTIN\1"), (r"^MARCH(\d+)$", r"MARCHF\1"), (r"^MARC([12])$", r"MTARC\1"))
#: Further than the longest gene reaches, or than a gene moved between builds.
_GENE_REACH = 10_000_000
_MAYBE_DATE = re.compile(r"\d|MAR|SEP|DEC|MTARC")
_PROVISIONAL = re.compile(r"^(ENSG\d|\d|C[\dXY]+orf|KIAA\d|FAM\d|LOC\d|FLJ\d|MGC\d)|\.|-[A-Z]\w{3}")


def _date(symbol: str) -> tuple[int, int] | None:
    """Month and day of a symbol made a date (9-SEP, SEP-09, 2019-09-09); zeros if their order is unknown."""
    if not _MAYBE_DATE.match(symbol):
        return None
    if match := re.fullmatch(r"(\d\d?)[-. /]+([A-Z]+)\.?(?:[-. /]\d+)?", symbol):
        month, day = _MONTHS.get(match[2]), int(match[1])
    elif match := re.fullmatch(r"([A-Z]+)[-. /](\d\d?)", symbol):
        month, day = _MONTHS.get(match[1]), int(match[2])
    elif match := re.fullmatch(r"(\d{4})-(\d\d)-(\d\d)(?:[ T].*)?", symbol):
        month, day = int(match[2]), int(match[3])
    elif re.fullmatch(r"\d\d?[/.]\d\d?[/.]\d{2,4}|(3[6-9]|4\d)\d{3}", symbol):
        return 0, 0
    else:
        return None
    return (month, day) if month else None


def _undated(symbol: str) -> str:
    """The gene that a date was, where only one can be meant: 1-Mar may be MARCH1 or MARC1."""
    if not (date := _date(symbol)):
        return symbol
    month, day = date
    if (month, day) == (9, 15):
        return "SEP15"
    certain = {3: range(3, 12), 9: range(1, 15), 12: range(1, 2)}
    return f"{_FAMILIES[month]}{day}" if day in certain.get(month, ()) else symbol


def resolve(symbols: list[str], names: dict[str, str]) -> dict[str, str]:
    """The symbols that change, as dates are undone and a reference's ``names`` (in capitals) are applied."""
    if not names:  # only dates and the families that they come from can change
        symbols = list(filter(_MAYBE_DATE.match, symbols))
    known = {symbol: names.get(name.upper(), name) for symbol in symbols for name in [_undated(symbol)]}
    used = set(known.values())
    for symbol, name in known.items():
        if name.startswith(("SEPT", "MARC")):
            known[symbol] = next(
                (new for old, to in _RENAMED if (new := re.sub(old, to, name)) in used and new != name), name
            )
    return {symbol: name for symbol, name in known.items() if name != symbol}


def unify_genes(
    rows: pl.DataFrame, names: dict[str, str], synonyms: Sequence[list[str]], ledger: Ledger
) -> tuple[pl.DataFrame, dict[str, str]]:
    """The rows with one symbol for each gene, and what became of each symbol that is gone.

    ``names`` are a reference's. Each list of ``synonyms`` has the symbols under which other cohorts showed a gene.
    """
    given = rows["gene"]
    symbols = distinct(given)
    renames = resolve(symbols, names)
    by_symbol = recode(given, lambda symbol: renames.get(symbol, symbol)) if renames else given
    if names:
        listed = recode(by_symbol, lambda symbol: symbol if symbol.upper() in names else None)
        by_ensembl, by_entrez = (recode(rows[name], names.get) for name in ("gene_id", "entrez"))
        # An Entrez ID is too often stale or made up to overrule a symbol that the reference knows.
        by_symbol = by_ensembl.fill_null(listed).fill_null(by_entrez).fill_null(by_symbol)
    rows = rows.with_columns(gene=by_symbol)
    approved = frozenset(names.values())
    for name in ("gene_id", "entrez"):
        rows = _by_id(rows, name, approved)
    if merged := _by_position(rows, approved):
        rows = rows.with_columns(recode(rows["gene"], lambda symbol: merged.get(symbol, symbol)))
    if merged := _by_synonym(rows, synonyms, approved):
        rows = rows.with_columns(recode(rows["gene"], lambda symbol: merged.get(symbol, symbol)))
    changes = pl.DataFrame({"old": given, "new": rows["gene"]}).filter(pl.col("old") != pl.col("new"))
    pairs = changes.group_by("old", "new").len().cast({"old": pl.String, "new": pl.String})
    pairs = pairs.sort("len", "old", "new", descending=[True, False, False])
    final = set(distinct(rows["gene"]))
    if len(pairs):
        shown = some(f"{old} as {new}" for old, new, _ in pairs.rows())
        ledger.notes.append(f"Genes under another name were read under one: {shown}.")
    if dates := list(filter(_date, filter(_MAYBE_DATE.match, symbols))):
        note = f"A spreadsheet has turned gene symbols into dates: {some(map(str.title, dates), 30)}."
        if left := {symbol: symbol.title() for symbol in dates if symbol in final}:
            note += f" More than one gene may be meant by {some(left.values())}, so no guess was made."
            rows = rows.with_columns(recode(rows["gene"], lambda symbol: left.get(symbol, symbol)))
        ledger.notes.append(note)
    return rows.drop("gene_id", "entrez"), {
        old: new for old, new, _ in pairs.reverse().rows() if old not in final
    }


def _preference(
    rows: pl.DataFrame, symbols: set[str], approved: frozenset[str]
) -> dict[str, tuple[int | str, ...]]:
    """Sort keys: approved first, a real name before a provisional one, then the newer, then the commoner."""
    seen = (
        rows.filter(pl.col("gene").is_in(list(symbols)))
        .group_by("gene")
        .agg((pl.col("build") == "GRCh38").any(), pl.col("transcript").is_not_null().any(), pl.len())
    )
    return {
        gene: (
            gene not in approved,
            bool(_date(gene)),
            bool(_PROVISIONAL.search(gene)),
            not recent,
            not mapped,
            -count,
            gene,
        )
        for gene, recent, mapped, count in seen.rows()
    }


def _by_id(rows: pl.DataFrame, name: str, approved: frozenset[str]) -> pl.DataFrame:
    """Give the symbols of one stable ID the best of them. An ID on many symbols or places is not believed."""
    if not rows[name].count():
        return rows
    pairs = rows.group_by("gene", "chrom", id=name).agg(pl.col("pos").min()).drop_nulls(["gene", "id"])
    genes = pl.col("gene").unique()
    shared = pairs.group_by("id").agg(
        genes,
        apart=(pl.col("chrom").drop_nulls().n_unique() > 1)
        | (pl.col("pos").max() - pl.col("pos").min() > _GENE_REACH),
    )
    shared = shared.filter(pl.col("gene").list.len().is_between(2, 3), ~pl.col("apart").fill_null(False))
    groups = {
        identifier: group for identifier, group, _ in shared.rows() if len(approved.intersection(group)) < 2
    }
    if not groups:
        return rows
    order = _preference(rows, {gene for group in groups.values() for gene in group}, approved)
    best = {identifier: min(group, key=order.__getitem__) for identifier, group in groups.items()}
    # A symbol with one ID takes its rows without an ID along.
    only = pairs.select("gene", "id").unique().unique("gene", keep="none")
    along = {gene: best[identifier] for gene, identifier in only.rows() if identifier in best}
    return rows.with_columns(
        gene=pl.coalesce(recode(rows[name], best.get), recode(rows["gene"], along.get), "gene")
    )


def _reads_through(a: str, b: str) -> bool:
    """Whether one symbol names a transcript that runs through the other gene, as LY75-CD302 does."""
    return f"-{a}-" in f"-{b}-" or f"-{b}-" in f"-{a}-"


def _by_synonym(
    rows: pl.DataFrame, synonyms: Sequence[list[str]], approved: frozenset[str]
) -> dict[str, str]:
    """Symbols of one gene that both occur, as MLL2 and KMT2D do where two pipelines' calls were pooled.

    Copies of a gene (CCL4L1, CCL4L2) stay apart, and so does an old name that is used for another chromosome's.
    """
    used = set(distinct(rows["gene"]))
    groups = [
        group
        for symbols in synonyms
        if len(group := used.intersection(symbols)) > 1 and len(group & approved) < 2
        if not any(_reads_through(a, b) or a[:-1] == b[:-1] for a, b in combinations(group, 2))
    ]
    if not groups:
        return {}
    symbols = set().union(*groups)
    places = rows.select("gene", "chrom").filter(pl.col("gene").is_in(list(symbols))).drop_nulls().unique()
    chromosomes = defaultdict[str, list[str]](list, places.group_by("gene").agg("chrom").rows())
    order = _preference(rows, symbols, approved)
    return {
        gene: min(group, key=order.__getitem__)
        for group in groups
        if len({chrom for gene in group for chrom in chromosomes[gene]}) < 2
        for gene in group
    }


def _by_position(rows: pl.DataFrame, approved: frozenset[str]) -> dict[str, str]:
    """Symbols that name one protein: they number the same bases alike, and never in one sample.

    Overlapping genes are read in other frames or numbered from other starts. Those that share exons fail the
    last test: taken together, their residues do not rise with position.
    """
    sites = rows.select("gene", "sample", "gene_id", "residue", "ref_aa", "locus", coding=SUBSTITUTION)
    sites = sites.filter("coding").drop_nulls(["gene", "locus"])
    symbols = distinct(sites["gene"])
    places, genes = sites["locus"].to_numpy(), ranks(sites["gene"]).to_numpy()
    keys = np.sort(places << np.uint64(20) | genes)
    places, genes = keys >> np.uint64(20), keys & np.uint64(2**20 - 1)
    touching = np.flatnonzero((genes[1:] != genes[:-1]) & (np.diff(places) <= SAME_EXON))
    found = {tuple(sorted((symbols[genes[at]], symbols[genes[at + 1]]))) for at in touching}
    found = {pair for pair in found if not approved.issuperset(pair) and not _reads_through(*pair)}
    if not found:
        return {}
    pairs = pl.DataFrame(sorted(found), {"a": WORD, "b": WORD}, orient="row").with_row_index("pair")
    sides = pairs.unpivot(index="pair", variable_name="side", value_name="gene").with_columns(
        pl.col("side") == "a"
    )
    both = sites.cast({"locus": pl.Int64}).join(sides, on="gene")
    both = both.sort("locus", "residue")
    near = in_same_exon(both.filter("side"), both.filter(~pl.col("side")), "pair")
    gap = (pl.col("locus") - pl.col("locus_right")).abs()
    alike = gap == 3 * (pl.col("residue") - pl.col("residue_right")).abs()
    same = (gap == 0) & (pl.col("ref_aa") == pl.col("ref_aa_right"))
    agreeing = (
        near.filter(alike, (gap > 0) | same)
        .group_by("pair")
        .agg(
            sure=(gap == 0).any() | (pl.col("locus").n_unique() > 1) & (pl.col("locus_right").n_unique() > 1)
        )
    )
    both = both.join(agreeing.filter("sure"), on="pair")
    twice = (
        both.select("pair", "side", "sample", "locus")
        .unique()
        .filter(pl.struct("pair", "sample", "locus").is_duplicated())
    )
    linked = (
        both.join(twice, on="pair", how="anti")
        .group_by("pair")
        .agg(
            rising=pl.corr("locus", "residue", method="spearman").abs().fill_nan(1).fill_null(1) > 0.95,
            one_id=pl.col("gene_id").drop_nulls().n_unique() <= 1,
        )
    )
    links = pairs.join(linked.filter("rising", "one_id"), on="pair").select("a", "b").rows()
    groups: dict[str, set[str]] = defaultdict(set)
    for a, b in links:
        group = {a, b} | groups[a] | groups[b]
        groups.update(dict.fromkeys(group, group))
    order = _preference(rows, set(groups), approved)
    return {
        gene: min(group, key=order.__getitem__)
        for gene, group in groups.items()
        if len(group) <= 3 and len(group & approved) <= 1
    }
