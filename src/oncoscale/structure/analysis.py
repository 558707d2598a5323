"""Clustering in 3D, over all files."""

import math
from collections import defaultdict
from collections.abc import Sequence
from os import PathLike

import polars as pl

from oncoscale.analysis import Result
from oncoscale.atlas.support import Support
from oncoscale.background.model import Background
from oncoscale.background.sites import USABLE, fit_sites
from oncoscale.defaults import DEFAULT_SEED, MAX_Q
from oncoscale.errors import InputError, OncoscaleError
from oncoscale.io.structures import list_structures
from oncoscale.parallel import pmap
from oncoscale.reference.model import Reference
from oncoscale.structure.catalogue import Catalogue
from oncoscale.structure.collect import collect, with_joined
from oncoscale.structure.joining import intervals_by_gene
from oncoscale.structure.pairing import Rules
from oncoscale.structure.settings import ALPHA
from oncoscale.structure.tasks import SCAN, Outcome, Plan, run_files

#: Every task carries the cohort's fingerprints, so a large folder is cut into no more tasks than this.
_MOST_TASKS = 128


def cluster_structures(
    background: Background,
    structures: str | PathLike[str] | Sequence[str | PathLike[str]],
    *,
    reference: Reference | None = None,
    genes: str | Sequence[str] = (),
    method: str | Sequence[str] = "scan",
    mutations: pl.DataFrame | None = None,
    max_q: float = MAX_Q,
    hotspots: pl.DataFrame | None = None,
    insertion: str | Sequence[str] = "cheapest",
    correction: str = "bonferroni",
    alpha: float = ALPHA,
    chain: str | None = None,
    numbering: str = "auto",
    keep_mismatches: bool = True,
    must_pair: bool = True,
    seed: int = DEFAULT_SEED,
    support: Support | None = None,
) -> Result:
    """Pair structures with genes, and test each for clusters of missense mutations.

    ``mutations`` are the calls that the published methods count, as in `Cohort.mutations`; by default those
    that are somatic. The scan always uses those, one for each tumour and residue.
    ``hotspots`` are linear clusters (gene, start, end) to join where they touch.
    If no file can be paired, the reason is an error with ``must_pair``, and else a note.
    `oncoscale.find_structure_clusters` describes the other options.
    """
    methods, insertions = ([given] if isinstance(given, str) else given for given in (method, insertion))
    if numbering == "alignment" and reference is None:
        raise OncoscaleError("numbering by alignment needs protein sequences: supply a reference")
    files = list_structures([structures] if isinstance(structures, str | PathLike) else structures)
    variants = tuple(
        (name, rule) for name in methods for rule in (insertions if name == "graphpac" else [None])
    )
    sites = fit_sites(background) if SCAN in variants else None
    calls = background.mutations if mutations is None else mutations
    trusted = sites.calls.lazy().filter(USABLE, effect="missense") if sites else calls.clear().lazy()
    catalogue = Catalogue(calls, trusted.select("gene", "sample", "residue").collect(), reference)
    wanted = frozenset(map(catalogue.named, [genes] if isinstance(genes, str) else genes))
    if wanted and not any(gene in catalogue for gene in wanted):
        raise InputError(f"the cohort has no substitution in {', '.join(sorted(wanted))}")
    rules = Rules(catalogue, wanted, len(files), chain, numbering, keep_mismatches)
    lengths = dict(background.genes.select("gene", "length").rows()) if "nmc_full" in methods else {}
    linear = {} if hotspots is None else intervals_by_gene(hotspots, catalogue.named)
    plan = Plan(
        rules, variants, sites, correction, alpha, seed, lengths, linear, _domains(reference, catalogue)
    )
    size = math.ceil(len(files) / _MOST_TASKS)
    tasks = [(plan, files[first : first + size]) for first in range(0, len(files), size)]
    outcomes = [outcome for done in pmap(run_files, tasks, label="structures") for outcome in done]
    paired = any(outcome.row["status"] in ("tested", "untested") for outcome in outcomes)
    result = collect(outcomes, plan, background, max_q, support)
    if hotspots is not None:
        result = with_joined(result, outcomes, hotspots.height, background)
    result = result.replace(inputs=tuple(path for file in files for path in (file.path, file.pae) if path))
    # The reference's models were not fetched for this cohort, and may well not suit it.
    if paired or not catalogue.genes or (reference is not None and structures == reference.structures):
        return result
    if must_pair:
        raise _unpaired(outcomes)
    return result.replace(notes=(f"No structure was tested: {_unpaired(outcomes)}.",))


def _domains(reference: Reference | None, catalogue: Catalogue) -> dict[str, list[tuple[str, int, int]]]:
    """Each mutated gene's domains, with their first and last residues."""
    spans = defaultdict(list)
    for gene, name, start, end in reference.domains.iter_rows() if reference else ():
        if gene in catalogue:
            spans[gene].append((name, start, end))
    return spans


def _unpaired(outcomes: list[Outcome]) -> InputError:
    """The most telling of the reasons that nothing was paired."""
    first = min(
        outcomes, key=lambda outcome: ("refused", "unmatched", "unreadable").index(outcome.row["status"])
    )
    status, files = first.row["status"], len({outcome.file for outcome in outcomes})
    if status == "unmatched" and files > 1:
        unreadable = sum(outcome.row["status"] == "unreadable" for outcome in outcomes)
        return InputError(
            f"none of the {files:,} structure files could be paired with a gene to test ({unreadable:,} "
            "unreadable); name a file after its gene, give it alone with --gene, or supply a reference"
        )
    rest = f". No other of the {files:,} files could be paired" if files > 1 else ""
    verdict = {"refused": f"refused for {first.row['gene']}: ", "unmatched": "not paired: "}
    return InputError(verdict.get(status, "") + first.row["reason"] + rest, first.file.path)
