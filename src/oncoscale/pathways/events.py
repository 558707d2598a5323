"""Building the matrix: which events are searched, and in which tumours."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import bdtrc

from oncoscale.arrays import Bits, Ints
from oncoscale.background.margins import copy_number
from oncoscale.features import Features
from oncoscale.features.matrix import FEATURE_SCHEMA, ones
from oncoscale.gene_names import GeneNames
from oncoscale.rules.links import CYTOBAND

#: The paper's length filter applies above this many coding bases.
LONG_GENE = 6_000
#: Copy-number events this near, whose tumours agree this well (Jaccard), are one metagene.
_NEAR, _ALIKE = 10_000_000, 0.9
#: How many blocks of each sort `complete_block` compares.
_BLOCKS = 32


def named(features: Features, names: Iterable[str]) -> NDArray[np.bool_]:
    """Which features a list names."""
    return features.table["feature"].is_in(GeneNames(features.names).spelt(names)).to_numpy()


def unmatched(features: Features, names: Iterable[str]) -> list[str]:
    """The names that no tumour has."""
    present = GeneNames(features.table["feature"].filter(features.counts > 0))
    return sorted({name for name in names if not present.get(name)})


def spelt_sets(
    gene_sets: Mapping[str, Sequence[str]], spelt: Callable[[list[str]], list[str]]
) -> dict[str, Sequence[str]]:
    """Gene sets with their genes as ``spelt`` spells them. It is asked once for each gene."""
    given = sorted(set().union(*gene_sets.values()))
    changed = {old: new for old, new in zip(given, spelt(given), strict=True) if old != new}
    return {
        name: genes if changed.keys().isdisjoint(genes) else [changed.get(gene, gene) for gene in genes]
        for name, genes in gene_sets.items()
    }


def choose_events(
    features: Features,
    *,
    allow: Iterable[str] | None = None,
    deny: Iterable[str] = (),
    min_samples: int = 1,
    min_frequency: float = 0.0,
) -> Features:
    """The events on the ``allow`` list and not on the ``deny`` list that enough assayed tumours have."""
    assayed = ones(features.masks)[features.assay]
    kept = (features.counts >= min_samples) & (features.counts >= min_frequency * assayed - 1e-9)
    return features.take(kept & ~named(features, deny) & (True if allow is None else named(features, allow)))


def unfocused_peaks(features: Features, most_genes: int | None, excluded: Iterable[str]) -> list[str]:
    """The paper's filters on copy-number peaks, which name the events to drop.

    A peak of more than ``most_genes`` goes, unless it has a label in place of its cytoband. So does a peak that holds
    the gene of an excluded event of its kind, as ``WWOX(D)`` stands for every deletion at that fragile site.
    """
    peaks = features.table.filter(copy_number(features))
    unlabelled = pl.col("feature").str.contains(CYTOBAND) | pl.col("feature").str.contains(r"^\w+:\d+-\d+")
    wide = peaks.filter(unlabelled & (pl.col("genes").list.len() > (most_genes or math.inf)))["feature"]
    each = peaks.explode("genes").select("feature", event=pl.col("genes") + pl.col("feature").str.tail(3))
    denied = [name.upper() for name in excluded]
    return [*wide, *each.filter(pl.col("event").str.to_uppercase().is_in(denied))["feature"]]


def long_passengers(features: Features, lengths: pl.DataFrame) -> list[str]:
    """The paper's length filter: long genes that are not mutated significantly above a uniform rate.

    Model: a gene of L residues is mutated in Binomial(tumours, 1 - exp(-r L)), where r is the cohort's mean rate. The
    level is 0.05, with Bonferroni's correction over the long genes.

    ``lengths`` has each assayed ``gene`` and its ``length`` in residues.
    """
    whole, tumours = features.whole, len(features.samples)
    counts = pl.DataFrame({"gene": whole.table["feature"], "samples": whole.counts})
    genes = lengths.join(counts, on="gene", how="left", maintain_order="left").fill_null(0)
    long = genes.filter(3 * pl.col("length") > LONG_GENE)
    if long.is_empty():
        return []
    rate = float(genes["samples"].sum()) / float(genes["length"].sum()) / tumours
    p = bdtrc(long["samples"].to_numpy() - 1, tumours, -np.expm1(-rate * long["length"].to_numpy()))
    return long.filter(p >= 0.05 / len(long))["gene"].to_list()


def alike_events(features: Features) -> dict[str, list[str]]:
    """Metagenes for events with the same tumours, and for nearby copy-number events with nearly the same."""
    import networkx as nx

    graph: nx.Graph = nx.Graph()
    first: dict[bytes, int] = {}
    graph.add_edges_from(
        (first.setdefault(bits.tobytes(), row), row) for row, bits in enumerate(features.bits)
    )
    placed = features.table.with_row_index("row").filter(copy_number(features)).drop_nulls(["chrom", "pos"])
    for part in placed.sort("pos", "feature").partition_by("kind", "chrom"):
        rows, places = part["row"].to_numpy(), part["pos"].to_numpy()
        for number, row in enumerate(rows):
            near = rows[number + 1 : np.searchsorted(places, places[number] + _NEAR, side="right")]
            both = ones(features.bits[near] & features.bits[row])
            alike = near[both >= _ALIKE * (features.counts[near] + features.counts[row] - both)]
            graph.add_edges_from((int(row), other) for other in alike.tolist())
    groups = [sorted(features.names[row] for row in rows) for rows in nx.connected_components(graph)]
    return {",".join(names): names for names in sorted(groups) if len(names) > 1}


def merge_events(features: Features, metagenes: Mapping[str, Sequence[str]]) -> Features:
    """Replace each metagene's events by their union, among these features and in the whole matrix."""
    whole = features.whole
    parts = {name: np.flatnonzero(named(whole, events)) for name, events in metagenes.items()}
    parts = {name: rows for name, rows in parts.items() if len(rows)}
    if not parts:
        return features
    masks = np.array([np.bitwise_and.reduce(whole.masks[whole.assay[rows]]) for rows in parts.values()])
    bits = np.array([np.bitwise_or.reduce(whole.bits[rows]) for rows in parts.values()]) & masks
    rows = [
        whole.table.row(rows[0], named=True)
        | {"feature": name, "genes": sorted({gene for genes in whole.table["genes"][rows] for gene in genes})}
        for name, rows in parts.items()
    ]
    masks, assay = np.unique(masks, axis=0, return_inverse=True)
    merged = Features(whole.samples, pl.DataFrame(rows, FEATURE_SCHEMA), bits, masks, assay.ravel())
    gone = [*parts, *(whole.names[row] for rows in parts.values() for row in rows)]

    def swapped(matrix: Features) -> Features:
        return matrix.take(~matrix.table["feature"].is_in(gone).to_numpy()).join(merged)

    return replace(swapped(features), parent=replace(swapped(whole), parent=None))


def split_genes(features: Features) -> Features:
    """Cut each gene that has hotspots among the features down to its other tumours, as ``GENE:other``."""
    kinds, bits, names = features.table["kind"].to_list(), features.bits.copy(), list(features.names)
    rows = {name: row for row, name in enumerate(names)}
    for row, genes in enumerate(features.table["genes"].to_list()):
        if kinds[row] == "hotspot" and (gene := rows.get(genes[0])) is not None:
            bits[gene] &= ~bits[row]
            kinds[gene], names[gene] = "outside", f"{genes[0]}:other"
    table = features.table.with_columns(
        pl.Series("feature", names, pl.String), pl.Series("kind", kinds, pl.String)
    )
    return replace(features, table=table, bits=bits, parent=features.whole)


def families(features: Features) -> Ints:
    """A number for each event, the same for a gene and its parts: parts are exclusive by construction."""
    one_gene = (pl.col("genes").list.len() == 1) & pl.Series(~copy_number(features))
    key = pl.when(one_gene).then(pl.col("genes").list.first()).otherwise("feature")
    return np.array(features.table.select(key.rank("dense")).to_series(), np.int64)


def complete_block(features: Features) -> tuple[NDArray[np.bool_], Bits]:
    """The events and tumours that hold the most ones with every tumour assayed for every event.

    The weight cannot tell unknown from unmutated, so it is computed within this block alone.
    """
    assays = np.unique(features.assay)
    held = np.bincount(features.assay, features.counts)[assays]
    widest = assays[np.argsort(-ones(features.masks[assays]), kind="stable")]
    # Tried: the tumours of each of the richest assays, and those common to ever more of the widest.
    common = np.bitwise_and.accumulate(features.masks[widest])[::-1][:: len(assays) // _BLOCKS + 1]
    options = [
        ((features.masks & tumours == tumours).all(axis=1)[features.assay], tumours)
        for tumours in (*common, *features.masks[assays[np.argsort(-held, kind="stable")[:_BLOCKS]]])
    ]
    events, tumours = max(
        options, key=lambda o: (o[0].sum() > 1, np.bitwise_count(features.bits[o[0]] & o[1]).sum())
    )
    return events & (features.bits & tumours).any(axis=1), tumours
