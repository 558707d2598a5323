"""The annotation in a VCF's INFO: an annotator's entries, as `ANNOTATORS` lays them out, and plain keys."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

import polars as pl

from oncoscale.cohort.codes import recode
from oncoscale.io.contents import Plan, names_population_frequency
from oncoscale.io.dialects import ANNOTATORS, ANNOVAR, COMMON, VCF, Annotator
from oncoscale.io.fields import plan_fields
from oncoscale.io.header import column_key
from oncoscale.io.text import TableFile
from oncoscale.io.words import effect_of


def _keys(ours: str) -> set[str]:
    return {column_key(name) for own in ours.split() for name in (*COMMON[own], *VCF.columns.get(own, ()))}


_FIELDS = _keys(
    "gene gene_id effect protein_change protein_position amino_acids protein_length transcript canonical "
    "sift polyphen build dbsnp context"
) - {"variantclass"}
_GENES, _CLASSES = _keys("gene"), _keys("effect")
_FREQUENCIES = _keys("population_af")
#: The fields that say which allele an entry speaks of: by its number, and by its bases.
_NUMBERING, _NAMING = ("allelenum", "genotypeindex"), ("allele", "dnachange")
_ANNOVAR_KEYS = {column_key(name) for names in ANNOVAR.columns.values() for name in names}
_STATED = re.compile(r'##INFO=<ID=([\w.]+),.*(?:Format|fields are): *(\w+\|[^"]*)')
#: Mutect2's POPAF is -log10 of the frequency. For alleles that it does not know, it assumes up to 0.004.
_MUTECT_UNKNOWN = 2.35
#: Undeclared frequencies are looked for in this many characters of a file's records.
_SEARCHED = 1_000_000


@dataclass(frozen=True)
class Layout:
    """What a VCF's INFO may hold: the header's lines on it, and the keys of annotators and of population
    frequencies that these leave out."""

    declarations: tuple[str, ...]
    undeclared: tuple[str, ...]

    @classmethod
    def of(cls, table: TableFile) -> "Layout":
        lines = tuple(re.findall(r"##INFO=<ID=.*", table.preamble))
        declared = _declared(lines)
        others = (own.key for own in ANNOTATORS if (own.fields or own.keyed) and own.key not in declared)
        used = {key[1:] for key in re.findall(r"[\t;][\w.]+(?==)", table.head[:_SEARCHED])}
        frequencies = sorted(key for key in used.difference(declared) if _is_frequency(key))
        return cls(lines, (*(key for key in others if f"{key}=" in table.head), *frequencies))


@lru_cache(maxsize=16)
def _declared(lines: tuple[str, ...]) -> dict[str, None]:
    return dict.fromkeys(re.findall(r"##INFO=<ID=([\w.]+)", "\n".join(lines)))


def info_value(key: str) -> pl.Expr:
    return pl.col("INFO").str.extract(rf"(?:^|;){re.escape(key)}=([^;]*)")


def own_item(values: pl.Expr) -> pl.Expr:
    """An allele's item of a list that has one for each."""
    return values.str.split(",").list.get(pl.col("number") - 1, null_on_oob=True)


def annotations(alleles: pl.DataFrame, layout: Layout) -> tuple[pl.DataFrame, Plan]:
    """One or more rows of fields for each ``allele``, and which of our columns they give."""
    declared = _declared(layout.declarations)
    used = (*declared, *layout.undeclared)
    keys = {key: own_item(info_value(key)) for key in used if key != "POPAF" and _is_frequency(key)}
    keys |= {key: info_value(key) for key in declared if key == "TNC"}
    if "POPAF" in used:
        rarity = own_item(info_value("POPAF")).cast(pl.Float64, strict=False)
        keys["population_af"] = pl.when(rarity < _MUTECT_UNKNOWN).then(10**-rarity).cast(pl.String)
    dialect, fields = VCF, None
    for annotator, stated in _annotators(layout):
        entries = alleles.with_columns(entry=info_value(annotator.key))
        if entries["entry"].str.contains(annotator.sign).any():
            fields = _candidates(_entries(entries, annotator, trimmed=stated))
            break
    else:
        # ANNOVAR, Oncotator and bcftools +split-vep give each field a key of its own.
        dialect = ANNOVAR if any(key.startswith("ExonicFunc") for key in declared) else VCF
        wanted = _ANNOVAR_KEYS if dialect is ANNOVAR else _FIELDS
        own = [key for key in declared if column_key(key) in wanted]
        keys |= {key: info_value(key).str.replace_all(r"\\x3b", ";") for key in own}
    notes = alleles.select("allele", **{key: value for key, value in keys.items() if key != "allele"})
    if fields is not None:
        notes = notes.join(fields, on="allele", how="left", suffix="_", maintain_order="left_right")
    plan = plan_fields(dialect, notes.columns[1:], {})
    frequencies = sorted(filter(_is_frequency, notes.columns), key=lambda name: "max" in name.lower())
    if sources := [*plan.get("population_af", []), *((name, "") for name in frequencies)]:
        plan["population_af"] = list(dict.fromkeys(sources))
    return notes, plan


def _is_frequency(name: str) -> bool:
    return column_key(name) in _FREQUENCIES or names_population_frequency(name)


def _annotators(layout: Layout) -> list[tuple[Annotator, bool]]:
    """The annotators that a file may have, best first, and whether its header lists their fields."""
    stated = dict(_STATED.findall("\n".join(layout.declarations)))
    usual = {annotator.key: annotator for annotator in ANNOTATORS}
    found = []
    for key in usual | stated:
        if fields := stated.get(key):
            names = set(map(_field_key, fields.split("|")))
            # A program's key can be renamed, but its fields stay.
            known = next((own for own in ANNOTATORS if own.fields == fields), usual.get(key, Annotator(key)))
            if key in usual or (names & _GENES and names & _CLASSES):
                found.append((replace(known, key=key, fields=fields), known.fields != fields))
        elif (usual[key].fields or usual[key].keyed) and key in (
            *layout.undeclared,
            *_declared(layout.declarations),
        ):
            found.append((usual[key], False))
    return found


def _field_key(name: str) -> str:
    # VEP's AF is that of the 1000 Genomes. Funcotator puts its release of GENCODE before a name.
    return column_key("1000G_AF" if name == "AF" else re.sub(r"^Gencode_\d+_", "", name))


def _entries(alleles: pl.DataFrame, annotator: Annotator, *, trimmed: bool) -> pl.DataFrame:
    """The fields of the entries that speak of each allele.

    With ``trimmed``, as VEP does, entries name the alleles of an indel without a first base that all share.
    """
    entry, ref, alt = pl.col("entry"), pl.col("REF"), pl.col("ALT")
    several = not annotator.by_allele and (alleles["alts"] > 1).any()
    spelt = alt
    if several and trimmed:
        indel = (alt.str.len_bytes() != ref.str.len_bytes()).any().over("record")
        anchored = ((alt.str.head(1) == ref.str.head(1)) | (alt == "*")).all().over("record")
        spelt = pl.when(indel & anchored).then(alt.str.slice(1).replace("", "-")).otherwise(alt)
    listed = (own_item(entry) if annotator.by_allele else entry).str.split(annotator.between_entries)
    beside = {column_key(name): info_value(key) for name, key in annotator.beside.items()}
    rows = alleles.select("allele", "number", "alts", listed, spelt=spelt, **beside)
    text = entry
    for pattern, replacement in annotator.rewrites.items():
        text = text.str.replace(pattern, replacement)
    rows = rows.explode("entry", empty_as_null=False)
    if not annotator.keyed:
        rows = rows.with_columns(text.str.split(annotator.between_fields))
    fields: dict[str, pl.Expr] = {
        key: pl.when(value != "").then(value)
        for index, key in enumerate(map(_field_key, annotator.fields.split("|")))
        if key in _FIELDS or key in (*_NUMBERING, *_NAMING) or _is_frequency(key)
        for value in [entry.list.get(index, null_on_oob=True)]
    }
    fields |= {column_key(name): entry.str.extract(pattern) for name, pattern in annotator.keyed.items()}
    # Where several known variants match, each gives its frequency.
    fields |= {
        key: field.str.extract(r"\d[\d.eE-]*", 0) for key, field in fields.items() if _is_frequency(key)
    }
    number = pl.col("number").cast(pl.String)
    # An entry that does not say is of every allele, unless its layout has a field to say it in.
    of_any = not fields.keys() & {"allele", *_NUMBERING}
    tests = [fields.pop(key) == number for key in _NUMBERING if key in fields]
    for named in (fields.pop(key).str.replace(".*>", "") for key in _NAMING if key in fields):
        tests.append((named == pl.col("spelt")) | (named == number))
    if several:
        rows = rows.filter((pl.col("alts") == 1) | pl.coalesce(*tests, pl.lit(of_any)))
    return rows.select("allele", *beside, **fields)


def _candidates(rows: pl.DataFrame) -> pl.DataFrame:
    """The entries that could be an allele's annotation: canonical where marked, and coding if any is."""
    terms = [name for name in rows.columns if name in _CLASSES]
    if not terms:
        return rows
    term = rows.select(pl.coalesce(terms)).to_series()
    genes = [name for name in rows.columns if name in _GENES or name == "geneid"]
    # SnpEff names the space between two genes after both.
    within = ~recode(term, lambda text: text.lower().startswith("intergenic"), pl.Boolean())
    rows = rows.with_columns(pl.when(within.fill_null(True)).then(name) for name in genes)
    if rows["allele"].is_unique().all():
        return rows
    rows = rows.with_columns(coding=recode(term, effect_of).ne_missing("noncoding"))
    if "canonical" in rows.columns:
        canonical = pl.col("canonical").is_not_null()
        rows = rows.filter(canonical | ~canonical.any().over("allele", *genes))
    coding = pl.col("coding")
    first = pl.col("allele").is_first_distinct() & ~coding.any().over("allele")
    return rows.filter(coding | first).drop("coding")
