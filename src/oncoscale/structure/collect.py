"""From the outcomes of all files to the result tables."""

from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np
import polars as pl

from oncoscale.analysis import Result
from oncoscale.arrays import Floats
from oncoscale.atlas.clusters import cluster_weights, with_seen_in
from oncoscale.atlas.support import Support
from oncoscale.background.model import Background
from oncoscale.background.sites import gene_weights
from oncoscale.defaults import MAX_Q
from oncoscale.hotspots.counts import COUNTS, placed_calls, with_samples
from oncoscale.stats.fdr import benjamini_hochberg
from oncoscale.structure.pairing import GROUNDS
from oncoscale.structure.scripts import viewer_scripts
from oncoscale.structure.tables import (
    JOINED_HOTSPOTS,
    STRUCTURE_CLUSTERS,
    STRUCTURE_GENES,
    STRUCTURE_PAIRINGS,
    STRUCTURE_PATHS,
    STRUCTURE_TRACES,
)
from oncoscale.structure.tasks import SCAN, Outcome, Plan, Row, Variant
from oncoscale.tables import Table

#: The scan uses a further structure of a gene if at least this share of what it places is new.
_NEW_SHARE = 0.25
#: Clusters that a viewer script colours.
_DRAWN = 8


def collect(
    outcomes: list[Outcome],
    plan: Plan,
    background: Background,
    max_q: float,
    support: Support | None,
) -> Result:
    by_gene = defaultdict(list)
    for outcome in outcomes:
        if outcome.tests:
            by_gene[outcome.row["gene"]].append(outcome)
    genes, clusters, paths, used = [], [], [], set()
    for variant in plan.variants:
        chosen = [found for gene in sorted(by_gene) if (found := _choose(by_gene[gene], variant))]
        used |= {outcome for found in chosen for outcome in found}
        gene_rows, cluster_rows = _corrected(chosen, variant, plan, background, support)
        genes += gene_rows
        clusters += [row for row in cluster_rows if variant != SCAN or row["q"] <= max_q]
        tests = [(outcome, outcome.tests[variant].path) for found in chosen for outcome in found]
        paths += [_names(outcome, variant) | path for outcome, path in tests if path]
    spare = {"status": "redundant", "reason": "another file covers the same residues of the gene"}
    pairings = [
        outcome.row | (spare if outcome.tests and outcome not in used else {}) for outcome in outcomes
    ]
    order = (pl.col("q", "p"), -pl.col("mutations"), pl.col("gene", "structure", "method", "insertion"))
    table = _table(STRUCTURE_CLUSTERS, clusters).sort(*order, "start", "end")
    residue = pl.col("residues").str.split(";").cast(pl.List(pl.Int64))
    members = (
        table.head(len(table) if support else 0)
        .with_row_index()
        .select("index", "gene", start=residue)
        .explode("start")
        .with_columns(end="start")
    )
    table = STRUCTURE_CLUSTERS(with_samples(with_seen_in(table, support, background, members), background))
    traces, files = _drawings(table, used, background)
    paired = _table(STRUCTURE_PAIRINGS, pairings).sort(pl.col("status") != "tested", maintain_order=True)
    return Result(
        structure_clusters=table,
        structure_genes=_table(STRUCTURE_GENES, genes).sort(order),
        structure_pairings=paired,
        structure_paths=_table(STRUCTURE_PATHS, paths),
        structure_traces=traces,
        files=files,
        facts=dict(Counter(paired["status"])),
        notes=_notes(paired, plan),
    )


def with_joined(result: Result, outcomes: list[Outcome], offered: int, background: Background) -> Result:
    """Add the ``offered`` linear clusters' places on the structures, and scripts that show those that were joined."""
    rows, files = [], dict(result.files)
    first = {(each.row["gene"], each.file.name): each for each in reversed(outcomes) if each.joined}
    for outcome in first.values():
        groups = sorted(outcome.joined, key=lambda group: -group["mutations"])
        rows += [outcome.row | group for group in groups]
        if outcome.fold and any(group["joined"] > 1 for group in groups):
            members = [list(map(int, group["residues"].split(";"))) for group in groups[:_DRAWN]]
            files |= viewer_scripts(outcome.file.path, f"{outcome.file.name}_hotspots", outcome.fold, members)
    table = JOINED_HOTSPOTS(with_samples(_table(JOINED_HOTSPOTS, rows), background)).sort(
        pl.col("joined") == 1, -pl.col("mutations"), "gene", "structure", "hotspots"
    )
    placed = table.select("gene", pl.col("hotspots").str.split(";")).explode("hotspots").n_unique()
    note = f"Linear clusters with a missense mutation on a structure: {placed:,} of {offered:,}."
    return result.replace(joined_hotspots=table, files=files, notes=(*result.notes, *[note] * bool(offered)))


def _choose(outcomes: list[Outcome], variant: Variant) -> list[Outcome]:
    """A gene's structures for one method, chosen without a look at where its mutations lie.

    The published methods test every structure, in one format. The scan takes the fullest, then those that add
    to it, so that a hundred crystals of one domain cost no power.
    """
    chosen: dict[str, Outcome] = {}
    covered = np.zeros(0, dtype=np.int32)

    def rank(outcome: Outcome) -> tuple[bool, int, int]:
        ground = outcome.row["matched_by"]
        return ground == "fingerprint", -len(outcome.placed), GROUNDS.index(ground)

    for outcome in sorted((outcome for outcome in outcomes if variant in outcome.tests), key=rank):
        adds = not chosen or np.isin(outcome.placed, covered, invert=True).sum() > _NEW_SHARE * len(
            outcome.placed
        )
        if outcome.file.name not in chosen and (adds or variant != SCAN):
            chosen[outcome.file.name] = outcome
            covered = np.append(covered, outcome.placed)
    return list(chosen.values())


def _corrected(
    chosen: list[list[Outcome]],
    variant: Variant,
    plan: Plan,
    background: Background,
    support: Support | None,
) -> tuple[list[Row], list[Row]]:
    """Rows of genes and of clusters: Bonferroni over a gene's structures, then the FDR over genes.

    The rough FDR of Ryslik et al. accepts p* <= alpha (k + 1) / 2k, for k structures times insertion methods.
    """
    genes, clusters = [], []
    for found in chosen:
        best = min(found, key=lambda outcome: outcome.tests[variant].summary["p"])
        summaries = [outcome.tests[variant].summary for outcome in found]
        row = _names(best, variant) | best.tests[variant].summary | {"unmapped": best.row["unmapped"]}
        for name in ("p", "p_beyond_linear"):
            values = [summary[name] for summary in summaries if summary.get(name) is not None]
            row[name] = min(min(values) * len(values), 1.0) if values else None
        genes.append(row)
    names, p = (
        pl.Series([row["gene"] for row in genes], dtype=pl.String),
        np.array([row["p"] for row in genes]),
    )
    even = gene_weights(background, names) if variant == SCAN else np.ones(len(genes))
    weights = cluster_weights(support, names, even) if variant == SCAN else even
    fdr, fdr_alone = _weighted_fdr(p, weights), _weighted_fdr(p, even)
    tests = max(sum(map(len, chosen)), 1) * sum(method == variant[0] for method, _ in plan.variants)
    rough_level = plan.alpha * (tests + 1) / (2 * tests)
    for number, (row, found) in enumerate(zip(genes, chosen, strict=True)):
        row |= {"q": fdr(row["p"], number), "p_alone": row["p"], "q_alone": fdr_alone(row["p"], number)}
        for outcome in found:
            for cluster in outcome.tests[variant].clusters:
                adjusted = cluster["p_adjusted"] * len(found)
                own = _names(outcome, variant) | {
                    "q": fdr(adjusted, number),
                    "p_alone": cluster["p"],
                    "q_alone": fdr_alone(adjusted, number),
                    "tested": cluster["mutations"],
                }
                if variant == SCAN:
                    own["mutations"] = _missense_on(outcome, cluster["residues"])
                    own["seen_in_sequence"] = fdr(cluster["p_sequence"] * len(found), number) < MAX_Q
                else:
                    own["passes_rfdr"] = cluster["p_star"] <= rough_level
                clusters.append(cluster | own)
    return genes, clusters


def _missense_on(outcome: Outcome, residues: str) -> int:
    assert outcome.fold is not None
    inside = np.isin(outcome.fold.positions, list(map(int, residues.split(";"))))
    return int(outcome.fold.missense[inside].sum())


def _weighted_fdr(p: Floats, weights: Floats) -> Callable[[float, int], float]:
    """For a p-value in one of these genes, the least rate at which weighted Benjamini-Hochberg would accept it."""
    ranked = np.sort(p / weights)
    rates = np.append(benjamini_hochberg(ranked), 1.0)

    def fdr(p: float, gene: int) -> float:
        scaled = p / weights[gene]
        rank = max(int(np.searchsorted(ranked, scaled, side="right")), 1)
        rate = min(scaled * len(ranked) / rank, rates[np.searchsorted(ranked, scaled)])
        return float(min(max(rate, p), 1.0))

    return fdr


def _names(outcome: Outcome, variant: Variant) -> Row:
    return {
        "gene": outcome.row["gene"],
        "structure": outcome.file.name,
        "method": variant[0],
        "insertion": variant[1],
    }


def _table(table: Table, rows: list[Row]) -> pl.DataFrame:
    return table(pl.DataFrame({name: [row.get(name) for row in rows] for name in table.schema}, table.schema))


def _drawings(
    clusters: pl.DataFrame, used: set[Outcome], background: Background
) -> tuple[pl.DataFrame, dict[str, str]]:
    outcomes = {(outcome.row["gene"], outcome.file.name): outcome for outcome in used}
    listed = pl.col("residues").head(_DRAWN).str.split(";").cast(pl.List(pl.Int64))
    found = (
        clusters.filter(pl.col("q") < MAX_Q).group_by("gene", "structure", maintain_order=True).agg(listed)
    )
    traces, calls = [STRUCTURE_TRACES()], placed_calls(background, found["gene"])
    sites = calls.group_by("gene", "residue").agg(
        samples=COUNTS["samples"], amino_acid=pl.col("ref_aa").drop_nulls().mode().min()
    )
    files: dict[str, str] = {}
    for gene, structure, members in found.rows():
        outcome = outcomes[gene, structure]
        fold = outcome.fold
        assert fold is not None
        trace = pl.DataFrame(fold.xyz.round(2), ["x", "y", "z"], orient="row").with_columns(
            gene=pl.lit(gene),
            structure=pl.lit(structure),
            residue=fold.positions.astype(np.int64),
            confidence=None if fold.plddt is None else fold.plddt.round(1),
            mutations=fold.missense,
        )
        trace = trace.join(sites, on=["gene", "residue"], how="left", maintain_order="left")
        traces.append(STRUCTURE_TRACES(trace.with_columns(pl.col("samples").fill_null(0))))
        files |= viewer_scripts(outcome.file.path, structure, fold, members)
    return pl.concat(traces), files


def _notes(pairings: pl.DataFrame, plan: Plan) -> tuple[str, ...]:
    notes = []
    counts = Counter(pairings["status"])
    if left_out := [
        f"{counts[kind]:,} {kind}"
        for kind in ("refused", "unmatched", "unreadable", "untested")
        if counts[kind]
    ]:
        notes.append(
            f"Structures left out: {', '.join(left_out)}. structure_pairings.tsv gives each one's reason."
        )
    if missed := sorted(plan.rules.genes - set(pairings.filter(status="tested")["gene"])):
        notes.append(f"Not tested, for lack of a structure or of mutations on it: {', '.join(missed)}.")
    if (
        unmapped := pairings.filter(status="tested")
        .group_by("gene")
        .agg(pl.min("unmapped"))["unmapped"]
        .sum()
    ):
        notes.append(f"Missense mutations that are unmapped on their gene's structure: {unmapped:,}.")
    if set(plan.variants) - {SCAN}:
        notes.append(
            "GraphPAC, iPAC and NMC assume that all residues mutate alike, and call too many clusters."
        )
    return tuple(notes)
