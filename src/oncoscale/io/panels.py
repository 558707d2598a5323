"""Which genes each sample was assayed for."""

import functools
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import polars as pl

from oncoscale.background.prior import known_synonyms
from oncoscale.cohort.codes import WORD, distinct, recode
from oncoscale.cohort.ledger import Ledger, some
from oncoscale.errors import InputError
from oncoscale.io.dialects import COMMON
from oncoscale.io.event_tables import Rename
from oncoscale.io.filters import UNMUTATED
from oncoscale.io.gene_lists import Panels, read_gene_lists, symbols
from oncoscale.io.header import find_column
from oncoscale.io.sources import Inputs
from oncoscale.io.study import MUTATIONS, PANEL_MATRIX, PROFILES, Study, panel_files
from oncoscale.io.text import File, column_key, read_table
from oncoscale.io.values import present

_EXOME = re.compile(r"(?i)wxs|wes|wgs|exome|genome")
#: A gene that no panel lists, yet is mutated in this many of their tumours, was assayed under another name.
_SEEN_ENOUGH = 3
#: A list is not a panel's if less than this share of its genes is mutated, and of its samples' calls is in them.
_LEAST_MUTATED, _LEAST_INSIDE = 0.02, 0.1


def stated_panels(study: Study, kind: str) -> dict[str, str | None]:
    """What a study's matrix gives as each sample's panel for one kind of data: None where it says NA."""
    stated: dict[str, str | None] = {}
    for path in study.files[PANEL_MATRIX]:
        rows = read_table(path, known=(*COMMON["sample"], "mutations"))
        sample = find_column(rows.columns, *COMMON["sample"]) or rows.columns[0]
        # Older studies put their own name before each profile's.
        headings = (
            name for name in rows.columns if re.search(rf"(?i)(^|_)({'|'.join(PROFILES[kind])})$", name)
        )
        if heading := next(headings, None):
            stated |= {
                name: panel and present(panel) for name, panel in rows.select(sample, heading).rows() if name
            }
    return stated


def listed_name(name: str, lists: Panels) -> str | None:
    """A panel's name as ``lists`` spells it; None for a name that stands for the exome or genome."""
    spelling = (ours for ours in (name, *lists) if ours in lists and column_key(ours) == column_key(name))
    return next(spelling, None if _EXOME.search(name) else name)


def screened(rows: pl.DataFrame) -> dict[str, frozenset[str]]:
    """Each screened sample's genes, in files that list the unmutated genes too, as COSMIC's do."""
    listed = rows.filter("lists_negatives").filter(
        UNMUTATED.any().over("file"), pl.col("genome_wide").ne_missing("y")
    )
    genes = listed.drop_nulls(["sample", "gene"]).group_by("sample").agg(pl.col("gene").unique())
    return {sample: frozenset(names) for sample, names in genes.rows()}


def find_panels(
    samples: pl.DataFrame,
    panel: Sequence[File] | Mapping[str, Iterable[str]],
    inputs: Inputs,
    screens: Mapping[str, frozenset[str]],
    rename: Rename,
    mutated: pl.Series,
) -> tuple[pl.DataFrame, Panels]:
    """Each sample's panel, and the gene lists: the user's, a study's, and those beside a clinical table."""
    stated = {
        name: own for study in inputs.studies for name, own in stated_panels(study, MUTATIONS).items() if own
    }
    whole = {study.name: study.panel.get(MUTATIONS) for study in inputs.studies}
    kinds = sorted(set(screens.values()), key=sorted)
    screen_names = {genes: f"screen {number}" for number, genes in enumerate(kinds, 1)}
    stated |= {sample: screen_names[genes] for sample, genes in screens.items()}
    samples = samples.with_columns(
        panel=pl.coalesce(
            recode(samples["name"], stated.get, pl.String()),
            "panel",
            recode(samples["source"], whole.get, pl.String()),
        )
    )
    folders = sorted(inputs.beside) if samples["panel"].count() else []
    beside = [path for folder in folders for path in panel_files(sorted(folder.glob("data_gene_panel_*")))]
    inputs.files += beside

    known = functools.cache(lambda: frozenset(distinct(mutated)))

    def read(paths: Iterable[File]) -> Panels:
        return {name: genes for path in paths for name, genes in read_gene_lists(Path(path), known()).items()}

    given = (
        {name: symbols(genes) for name, genes in panel.items()} if isinstance(panel, Mapping) else read(panel)
    )
    lists = read([*(path for study in inputs.studies for path in study.panels), *beside])
    lists |= {name: genes for genes, name in screen_names.items()} | given
    renames = rename(sorted(frozenset().union(*lists.values())))
    lists = {name: frozenset(renames.get(gene, gene) for gene in genes) for name, genes in lists.items()}
    lists = _as_mutated(lists, known()) if lists else lists
    return _assign(samples, lists, list(given)), lists


def _as_mutated(lists: Panels, mutated: frozenset[str]) -> Panels:
    """Spell a listed gene as the mutations do, where other cohorts have shown both to be its symbols."""
    unlisted = mutated.difference(*lists.values())
    if not unlisted:
        return lists
    spelling = {
        name: used[0]
        for names in known_synonyms()
        if len(used := [name for name in names if name in mutated]) == 1 and used[0] in unlisted
        for name in names
    }
    return {name: frozenset(spelling.get(gene, gene) for gene in genes) for name, genes in lists.items()}


def _assign(samples: pl.DataFrame, lists: Panels, given: Sequence[str]) -> pl.DataFrame:
    """Spell each sample's ``panel`` as ``lists`` does. A user's one panel covers those that name none."""
    named = recode(samples["panel"], lambda name: listed_name(name, lists), pl.String())
    if len(given) == 1 and given[0] not in named:
        named = pl.repeat(given[0], len(samples), eager=True)
    elif len(given) == 1:
        named = named.set(samples["panel"].is_null(), given[0])
    elif given and not named.is_in(list(given)).any():
        raise InputError(
            f"no sample is said to be on any of the panels {some(given)}; add a clinical column GENE_PANEL "
            "that gives each sample's"
        )
    return samples.with_columns(panel=named)


def complete_panels(
    samples: pl.DataFrame, rows: pl.DataFrame, lists: Panels, ledger: Ledger
) -> tuple[Panels, pl.Series]:
    """The genes of each panel in use, and which rows lie outside their sample's panel.

    A panel without a list is taken to hold the genes that are mutated in its samples.
    """
    names = distinct(samples["panel"])
    if not names:
        return {}, pl.repeat(False, len(rows), eager=True)
    panel_of = dict(samples.select("name", "panel").rows())
    calls = rows.select("gene", "sample", "effect", panel=recode(rows["sample"], panel_of.get))
    seen = (
        calls.drop_nulls("panel")
        .group_by("panel", "gene")
        .agg(coding=(pl.col("effect") != "noncoding").any(), samples=pl.col("sample").n_unique())
    )
    mutated: dict[str, dict[str, int]] = {name: {} for name in names}
    for name, gene, coding, count in seen.rows():
        mutated[name][gene] = count if coding else 0
    panels = {
        name: lists.get(name) or frozenset(gene for gene, n in mutated[name].items() if n) for name in names
    }
    if unlisted := [name for name in names if name not in lists]:
        ledger.notes.append(
            f"The panel {some(unlisted)} has no gene list, so it is taken to hold the genes mutated "
            "in its samples. Give the list with --panel."
        )
    for name in (name for name in names if name in lists):
        _check_fit(name, lists[name], mutated[name])
    panels = _with_renamed(panels, {name: mutated[name] for name in names if name in lists}, ledger)
    assayed = [(name, gene, True) for name in names for gene in mutated[name] if gene in panels[name]]
    assayed_table = pl.DataFrame(assayed, {"panel": WORD, "gene": WORD, "on": pl.Boolean}, orient="row")
    calls = calls.join(assayed_table, on=["panel", "gene"], how="left", maintain_order="left")
    outside = calls["panel"].is_not_null() & calls["on"].is_null()
    if outside.any():
        ledger.notes.append(
            f"Calls off their sample's panel were dropped: {some(distinct(calls['gene'].filter(outside)))}."
        )
    return panels, outside


def _check_fit(name: str, genes: frozenset[str], mutated: Mapping[str, int]) -> None:
    """Refuse a list that is not of the genes that its samples have mutated, which would lose their calls."""
    inside, calls = [mutated[gene] for gene in genes if gene in mutated], sum(mutated.values())
    if len(mutated) > 1 and len(inside) < _LEAST_MUTATED * len(genes) and sum(inside) < _LEAST_INSIDE * calls:
        commonest = sorted(mutated, key=lambda gene: (-mutated[gene], gene))
        raise InputError(
            f"the panel {name} matches almost no mutated gene: it lists {some(sorted(genes), 3)}, and its samples "
            f"have mutations in {some(commonest, 3)}; give its genes' symbols, one on each line"
        )


def _with_renamed(panels: Panels, mutated: Mapping[str, Mapping[str, int]], ledger: Ledger) -> Panels:
    """Add the genes that a panel lists under an older symbol, as MLL3 for KMT2C.

    They show as a few genes on no panel that are mutated again and again. Calls
    from wider sequencing have far more unlisted genes than that, and are left outside.
    """
    listed = frozenset().union(*(panels[name] for name in mutated))
    totals = Counter[str]()
    for genes in mutated.values():
        totals.update(genes)
    extra = {gene for gene, count in totals.items() if gene not in listed and count >= _SEEN_ENOUGH}
    if not extra or len(extra) > len(listed) / 20:
        return panels
    ledger.notes.append(
        f"No panel lists {some(sorted(extra), 10)}, but tumours have mutations there, so these count as "
        "assayed: the panel may use older symbols."
    )
    return panels | {
        name: panels[name] | {gene for gene in extra if genes.get(gene)} for name, genes in mutated.items()
    }
