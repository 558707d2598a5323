"""The one parser of protein changes: HGVS in one or three letters, and the older spellings."""

import numpy as np
import polars as pl

from oncoscale.cohort.mutations import EFFECT

THREE_TO_ONE = {
    "ALA": "A", "ARG": "R", "ASN": "N", "ASP": "D", "CYS": "C", "GLN": "Q", "GLU": "E", "GLY": "G",
    "HIS": "H", "ILE": "I", "LEU": "L", "LYS": "K", "MET": "M", "PHE": "F", "PRO": "P", "SER": "S",
    "THR": "T", "TRP": "W", "TYR": "Y", "VAL": "V", "SEC": "U", "PYL": "O", "TER": "*", "XAA": "X",
}  # fmt: skip
_TITLED = {three.title(): one for three, one in THREE_TO_ONE.items()}
#: Changes as people type them (R213Stop, T1556FS, E746_A750DEL, delE746-A750), and as HGVS has them.
_TYPED = {
    r"(?i)(\d)stop$": "${1}*",
    r"(\d[A-Z]?)FS([*X]?\d*)$": "${1}fs${2}",
    r"(\d)DEL$": "${1}del",
    r"^(?i:del) ?([A-Z]\d+)[-_]([A-Z]\d+)$": "${1}_${2}del",
}
_NUMBER = "[1-9][0-9]{0,5}"
_SHORT = (
    rf"^p\.(?:[A-WYZ]+{_NUMBER}(?:[A-Z]?fs[*?0-9]*|(?:_[A-Z]{_NUMBER})?(?:del|dup)|\?)|X{_NUMBER}_splice)$"
)
_PARTS = r"^(?<before>[A-Z*-]*)(?<residue>[0-9]{1,6})(?<after>(?:[^0-9].*)?)$"


def parse_protein_changes(changes: pl.Series) -> pl.DataFrame:
    """For each text: ``protein_change`` in short form, its first ``residue``, ``ref_aa`` and ``alt_aa``.

    What a text does not say is null. ``alt_aa`` is given for single-residue substitutions only.

    >>> parse_protein_changes(pl.Series(["R213Stop", "T1556FS", "delE746-A750"]))["protein_change"].to_list()
    ['p.R213*', 'p.T1556fs', 'p.E746_A750del']
    >>> parse_protein_changes(pl.Series(["p.Gln61Ter", "E80_A84del", "p."])).rows()
    [('p.Q61*', 61, 'Q', '*'), ('p.E80_A84del', 80, 'E', None), (None, None, None, None)]
    """
    texts = changes.cast(pl.String).to_frame("text")
    text = pl.col("text")
    # Nine in ten are short substitutions already, which slicing takes apart ten times as fast.
    plain = texts["text"].str.contains(r"^p\.[A-WYZ][1-9][0-9]{0,5}[A-WYZ*=]$").fill_null(False)
    sliced = texts.filter(plain).select(
        protein_change=text,
        residue=text.str.head(-1).str.slice(3).cast(pl.Int32),
        ref_aa=text.str.slice(2, 1),
        alt_aa=text.str.tail(1),
    )
    sliced = sliced.with_columns(alt_aa=pl.when(pl.col("alt_aa") == "=").then("ref_aa").otherwise("alt_aa"))
    places = (~plain).arg_true()
    others = texts["text"].gather(places)
    # Most of the rest are short frameshifts, indels and splice sites.
    short = others.str.contains(_SHORT)
    first = text.str.slice(2, 1)
    shortened = (
        others.filter(short)
        .to_frame()
        .select(
            protein_change=text,
            residue=text.str.extract("[0-9]+", 0).cast(pl.Int32),
            ref_aa=pl.when(first != "X").then(first),
            alt_aa=pl.lit(None, pl.String),
        )
    )
    rest = others.filter(~short)
    parts = [sliced.clear(1), sliced, shortened, *([_parse(rest)] if len(rest) else [])]
    order = np.zeros(len(texts), np.uint32)  # a missing text takes the first row, of nulls
    taken = pl.concat([plain.arg_true(), places.filter(short), places.filter(~short)]).to_numpy()
    order[taken] = np.arange(1, len(taken) + 1)
    return pl.concat(parts, rechunk=True)[order]


def effect_of_change() -> pl.Expr:
    """The effect that the columns of `parse_protein_changes` imply, or null."""
    change, before, after = pl.col("protein_change"), pl.col("ref_aa"), pl.col("alt_aa")
    signs = {
        "frameshift": change.str.contains("fs"),
        "splice": change.str.contains("splice"),
        "silent": before == after,
        "stop_lost": (before == "*") | change.str.contains("ext"),
        "nonsense": change.str.ends_with("*"),
        "start_lost": (before == "M") & (pl.col("residue") == 1),
        "inframe": change.str.contains("del|ins|dup|>"),
        "missense": after.is_not_null(),
    }
    return pl.coalesce(pl.when(sign).then(pl.lit(effect, EFFECT)) for effect, sign in signs.items())


def _parse(changes: pl.Series) -> pl.DataFrame:
    text = pl.col("text")
    distinct = changes.unique().to_frame("key").with_columns(text="key")
    bare = text.str.replace_all("%3D", "=", literal=True).str.replace(
        r"^(?:[^,;]*?[:\s(])?[pP]\.|^[^,;]*:", ""
    )
    distinct = distinct.with_columns(bare.str.replace(r"[,;].*", "").str.strip_chars(" ()[]"))
    for typed, standard in _TYPED.items():
        distinct = distinct.with_columns(text.str.replace(typed, standard))
    # 12G>D is an old spelling of G12D; but 375+1G>T and -124C>T are changes of bases, and -888 is no value.
    reordered = text.str.replace(r"^(\d+)([A-Z])>([A-Z*])$", "${2}${1}${3}")
    other = text.str.contains(r"^\d+[+-]\d|^-\d+(?:[ACGT]>|(?:\.0)?$)")
    distinct = distinct.with_columns(pl.when(~other).then(reordered))
    # Three capitals are a residue's name only when both sides are one: "ALA12V" is three residues.
    names = "|".join(THREE_TO_ONE)
    named = text.str.contains(rf"(?i)^(?:{names})\d+(?:{names}|\*|=)$")
    short = (
        pl.when(named)
        .then(text.str.to_uppercase().str.replace_many(THREE_TO_ONE))
        .when(text.str.contains(r"^[a-z]\d+[a-z*=]$"))
        .then(text.str.to_uppercase())
        .otherwise(text.str.replace_many(_TITLED))
    )
    parts = distinct.with_columns(short).with_columns(text.str.extract_groups(_PARTS).struct.unnest())
    before, after, residue = pl.col("before"), pl.col("after"), pl.col("residue").cast(pl.Int32)
    # Oncotator puts the residues after the positions: "1101_1102AA>A".
    first = pl.when(before == "").then(after.str.extract(r"^(?:_\d+)?([A-Z*])[A-Z*]*>")).otherwise(before)
    first = first.str.head(1)
    single = (before.str.len_bytes() <= 1) & after.str.contains(r"^[A-Z*=]$")
    new = pl.when(after == "=").then(first).otherwise(after.replace("X", "*"))
    spelt = pl.when(single & (after == "X")).then(before + pl.col("residue") + "*").otherwise(text)
    parsed = parts.select(
        "key",
        protein_change=pl.when(residue > 0).then("p." + spelt),
        residue=pl.when(residue > 0).then(residue),
        ref_aa=pl.when(residue > 0, ~first.is_in(["-", "X"])).then(first),
        alt_aa=pl.when(residue > 0, single).then(new),
    )
    return changes.to_frame("key").join(parsed, on="key", how="left", maintain_order="left").drop("key")
