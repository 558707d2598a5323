"""Features and groups in a biologist's words, from their names in the tables.

A feature is a gene (``TP53``), a part of one (``KRAS:12-13``, ``TP53:3D-249``, ``TP53:outside``, ``EGFR:Pkinase``)
or an event (``EGFR(A)``). Events of the same tumours are joined by commas, a module's alternatives by ``|``, and the
members of a set by ``;``.
"""

import re
from collections.abc import Callable, Iterable

import polars as pl

from oncoscale.defaults import WHOLE_COHORT
from oncoscale.plots.parts import STAGES

_EVENTS = {"A": "amplification", "D": "deletion", "F": "fusion"}
_ENDING = re.compile(r"\(([ADF])\)(?=,|$)")
#: A tumour's main mutational process, as a feature.
_PROCESS = "mainly "
_WHOLE_TUMOUR = {"burden": "mutation burden", WHOLE_COHORT: WHOLE_COHORT}
_JOINTS = {";": "and", "|": "or"}


def listed(items: Iterable[str], word: str = "and") -> str:
    """As in "A, B and C"."""
    *first, last = items
    return f"{', '.join(first)} {word} {last}" if first else last


def split_name(feature: str) -> tuple[str, str]:
    """A feature's gene, and the part of it that is meant, if any."""
    gene, _, part = feature.partition(":")
    return gene, part


def gene_of(feature: str) -> str | None:
    """The gene that a feature is about, or the first of those altered together. None for a set, burden or a process."""
    if feature in _WHOLE_TUMOUR or feature.startswith(_PROCESS) or any(sign in feature for sign in _JOINTS):
        return None
    return _ENDING.sub("", split_name(feature)[0]).partition(",")[0]


def span(residues: str) -> str:
    """``12-13`` with a dash, and ``12-12`` as one residue."""
    return "–".join(dict.fromkeys(residues.split("-")))


def _part(part: str) -> tuple[str, str]:
    """A part of a gene as a label, and as the place of a mutation."""
    if re.fullmatch(r"\d+(-\d+)?", part):
        label = f"residue{'s' * ('–' in span(part))} {span(part)}"
        return label, f"at {label}"
    if part == "outside":
        return "outside clusters", "outside its clusters"
    if part == "clusters":
        return "all clusters", "in any of its clusters"
    if spatial := re.fullmatch(r"3D-(\d+).*", part):
        return f"3D cluster at {spatial[1]}", f"in the 3D cluster around residue {spatial[1]}"
    label = part if part.lower().endswith("domain") else f"{part} domain"
    return label, f"in the {label}"


def part_name(part: str) -> str:
    """As in "residues 12–13"."""
    return _part(part)[0]


def place(part: str) -> str:
    """As in "at residues 12–13"."""
    return _part(part)[1]


def short_name(feature: str) -> str:
    """For an axis or a cell: "TP53", "KRAS residues 12–13", "EGFR amplification" or "KRAS or BRAF"."""
    for sign, word in _JOINTS.items():
        if sign in feature:
            return listed(map(short_name, feature.split(sign)), word)
    gene, part = split_name(feature)
    if part:
        return f"{gene} {part_name(part)}"
    if len(kinds := set(_ENDING.findall(feature))) == 1 and feature.endswith(")"):
        return f"{_ENDING.sub('', feature).replace(',', '/')} {_EVENTS[kinds.pop()]}"
    if "," in feature and gene_of(feature):
        return "/".join(map(short_name, feature.split(",")))
    return _WHOLE_TUMOUR.get(feature, feature)


def in_words(feature: str) -> str:
    """For a sentence: "TP53 mutation", "KRAS mutation at residues 12–13" or "mutation of KRAS or BRAF"."""
    for sign, word in _JOINTS.items():
        if sign in feature:
            members = feature.split(sign)
            if _ENDING.search(",".join(members)) or ":" in feature:
                return listed(map(in_words, members), word)
            return f"mutation of {listed(members, word)}"
    if feature.startswith(_PROCESS):
        return f"{feature.removeprefix(_PROCESS)} as the main mutational process"
    gene, part = split_name(feature)
    if part:
        return f"{gene} mutation {place(part)}"
    return short_name(feature) + " mutation" * (feature not in _WHOLE_TUMOUR and not _ENDING.search(feature))


def wording_of(members: Iterable[str]) -> Callable[[str], str]:
    """How a list names its members. In short, "TP53 or MDM2 amplification" would seem to amplify both."""
    return in_words if _ENDING.search(",".join(members)) else short_name


def group_name(group: str) -> str:
    return f"stage {group}" if group in STAGES else "all tumours" if group == WHOLE_COHORT else group


def worded(column: str, words: Callable[[str], str] = short_name) -> pl.Expr:
    """A column of features, or of groups, as a figure shows them."""
    return pl.col(column).map_elements(words, return_dtype=pl.String)


def capital(text: str) -> str:
    """Unlike `str.capitalize`, it leaves a gene's name alone."""
    return text[:1].upper() + text[1:]
