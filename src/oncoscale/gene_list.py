"""The genes to which a user limits an analysis."""

from collections.abc import Sequence
from os import PathLike

from oncoscale.analysis import Result
from oncoscale.errors import InputError
from oncoscale.io.events import names_of
from oncoscale.options import Names
from oncoscale.study import Study


def listed_genes(study: Study, genes: Sequence[str], file: Names | None) -> list[str]:
    """The genes given one by one, and those of a list. A list may name genes that the cohort does not know."""
    if file is None:
        return list(genes)
    names, listed = study.names_among(study.background.genes["gene"]), names_of(file)
    known = [gene for gene in map(names.get, listed) if gene]
    if not known:
        problem = f"names no gene of the cohort; it begins with {listed[0]!r}" if listed else "names no gene"
        raise InputError(f"the list of genes {problem}", file if isinstance(file, str | PathLike) else None)
    if unknown := [name for name in listed if not names.get(name)]:
        note = (
            f"{len(unknown):,} of the {len(listed):,} listed names are no known gene, such as {unknown[0]}."
        )
        study.step("read_genes", lambda: Result(notes=(note,)))
    return list(dict.fromkeys([*genes, *known]))
