"""What a module may mean: subtypes that it follows, known pathways that it lies in, and modules that go with it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product
from typing import Any

import numpy as np
import polars as pl
from scipy.special import entr, ndtri

from oncoscale.arrays import Bits
from oncoscale.associations.counts import hypergeometric_tail
from oncoscale.background.margins import copy_number, tally_blocks
from oncoscale.background.overlap import OverlapTest
from oncoscale.features import Features, pack, unpack
from oncoscale.features.matrix import FEATURE_SCHEMA, ones
from oncoscale.pathways.group import MAX_CANDIDATES, Group
from oncoscale.pathways.modules import overlapped
from oncoscale.pathways.problem import EventSet
from oncoscale.rules.links import links

Row = dict[str, Any]

#: Markers split a module if each is significant at the first, after Bonferroni's correction, and together they explain
#: the second of the deviance of having some member.
SPLIT_LEVEL, SPLIT_DEVIANCE = 0.01, 0.1
#: The name of the marker that is a burden above the median, and the most markers that are named.
BURDEN, NAMED_MARKERS = "burden", 3


def split_by(events: Features, module: EventSet) -> list[str]:
    """The other events, or burden, by which the tumours of one member differ from those of the other members.

    Members that stand in for one another leave the rest of a tumour alike; markers of subtypes do not. Among the n
    tumours with exactly one member, each member is tested against each marker in stratified 2 x 2 tables. The share of
    deviance is z ** 2 / (2 n H), where H is the entropy of having that member (McFadden's R-squared). One event
    alone shows no split, since it may be a member's partner in a second pathway.
    """
    rows, tumours = np.array(module), len(events.samples)
    alone = np.bitwise_or.reduce(events.bits[rows]) & ~overlapped(events.bits[rows])
    strata = np.where(unpack(alone, tumours), events.strata, -1)
    others = np.setdiff1d(np.arange(min(len(events), MAX_CANDIDATES)), rows)
    linked = links(events, np.repeat(others, len(rows)), np.tile(rows, len(others))).reshape(-1, len(rows))
    whole = events.whole
    totals = tally_blocks(whole, (whole.table["kind"] == "gene").to_numpy(), 0 * strata, 1)[0]
    totals -= unpack(events.bits[rows[~copy_number(events)[rows]]], tumours).sum(axis=0)
    burden = pl.DataFrame({"total": totals, "stratum": strata})
    high = burden.select(pl.col("total") > pl.col("total").median().over("stratum")).to_series().to_numpy()
    tested = events.take(np.concatenate([rows, others[~linked.any(axis=1)]]))
    tested = tested.join(
        _made(events, [BURDEN], ["gene"], pack(high[None]), pack(np.ones((1, tumours), bool)))
    )

    member, marker = np.array(list(product(range(len(rows)), range(len(rows), len(tested))))).T
    p = OverlapTest(tested, strata=strata, burden=False).pairs(member, marker).two_sided
    count = max(int(ones(alone)), 1)
    share = ones(tested.bits[member] & alone) / count
    explained = ndtri(p / 2) ** 2 / np.maximum(2 * count * (entr(share) + entr(1 - share)), 1e-9)
    found = np.flatnonzero(p * len(p) < SPLIT_LEVEL)
    found = found[np.bincount(member[found], explained[found], len(rows))[member[found]] >= SPLIT_DEVIANCE]
    names = (tested.names[row] for row in marker[found[np.argsort(p[found], kind="stable")]])
    markers = list(dict.fromkeys(names))[:NAMED_MARKERS]
    return markers if len(markers) > 1 or markers == [BURDEN] else []


def _made(events: Features, names: list[str], kinds: list[str], bits: Bits, masks: Bits) -> Features:
    """Features that no file holds, in the same tumours."""
    table = pl.DataFrame(
        [{"feature": a, "kind": b} for a, b in zip(names, kinds, strict=True)], FEATURE_SCHEMA
    )
    return replace(
        events, table=table, bits=bits, masks=masks, assay=np.arange(len(names)), parent=events.whole
    )


def pair_rows(group: Group) -> Iterator[Row]:
    """Test whether having an event of one module goes with having one of another, as a pair of features is tested.

    Events that the two share, or that are linked on the genome, would make them co-occur, and are left out of both.
    Each side is held to the burden of its commonest event's kind.
    """
    events, pairs, sides = group.events, [], list[list[int]]()
    if len(group.modules) < 2:
        return
    members = np.unique(np.concatenate([module.events for module in group.modules]))
    a, b = np.repeat(members, len(members)), np.tile(members, len(members))
    barred = np.zeros((members[-1] + 1,) * 2, bool)
    barred[a, b] = (links(events, a, b) > 0) | (a == b)
    for (first, one), (second, other) in combinations(enumerate(group.modules, 1), 2):
        a, b = np.array(list(product(one.events, other.events))).T
        linked = barred[a, b]
        out = sorted({*a[linked], *b[linked]})
        kept = [[event for event in module.events if event not in out] for module in (one, other)]
        if all(kept):
            pairs.append({"a": first, "b": second, "left_out": ";".join(events.names[row] for row in out)})
            sides += kept
    if not pairs:
        return
    masks = np.array([np.bitwise_and.reduce(events.masks[events.assay[rows]]) for rows in sides])
    bits = np.array([np.bitwise_or.reduce(events.bits[rows]) for rows in sides]) & masks
    kinds = [events.table["kind"][rows[0]] for rows in sides]
    unions = _made(events, [str(rows) for rows in sides], kinds, bits, masks)
    tails = OverlapTest(unions).pairs(np.arange(0, len(sides), 2), np.arange(1, len(sides), 2))
    for row, both, excess, p in zip(
        pairs, ones(bits[::2] & bits[1::2]), tails.excess, tails.two_sided, strict=True
    ):
        relation = "exclusive" if excess < 0 else "co-occurring"
        yield row | {"relation": relation, "both": both, "expected": max(both - excess, 0), "p": p}


def names_a_gene(features: Features, gene_sets: Mapping[str, Sequence[str]]) -> bool:
    """Whether any gene of the sets has a feature."""
    return not set(features.table["genes"].explode()).isdisjoint(
        g for genes in gene_sets.values() for g in genes
    )


def gene_set_rows(group: Group, gene_sets: Mapping[str, Sequence[str]]) -> Iterator[Row]:
    """Test each module for enrichment in each known pathway that holds two of its events, by the hypergeometric tail.

    Events of the same genes are one, and lie in a pathway if any of their genes does. Searched events are mostly in
    cancer's pathways anyway, so ``p`` draws from those, and ``p_genome`` from everything that the cohort has.
    """
    if not gene_sets or not group.modules:
        return
    known = pl.DataFrame({"gene_set": list(gene_sets), "gene": list(gene_sets.values())})
    known = known.cast({"gene": pl.List(pl.String)}).explode("gene")

    def hits(table: pl.DataFrame) -> tuple[pl.DataFrame, int]:
        """Each pathway's events, how many distinct ones those are, and how many there are in all."""
        units = table.select("feature", gene="genes", unit=pl.col("genes").list.sort().list.join(";"))
        inside = units.explode("gene").join(known, on="gene", maintain_order="left").group_by("gene_set")
        listed = pl.col("feature").unique(maintain_order=True).str.join(";")
        return inside.agg(genes=listed, count=pl.col("unit").n_unique()), units["unit"].n_unique()

    searched = group.events.table
    universes = {"p": hits(searched), "p_genome": hits(pl.concat([group.events.whole.table, searched]))}
    for number, module in enumerate(group.modules, 1):
        own, drawn = hits(searched[list(module.events)])
        own = own.filter(pl.col("count") > 1).sort("gene_set")
        if own.is_empty():
            continue
        for name, (every, total) in universes.items():
            marked = own.join(every, on="gene_set", maintain_order="left")["count_right"].to_numpy()
            p = hypergeometric_tail(
                *np.array(np.broadcast_arrays(own["count"], marked, drawn, total), np.int64)
            )
            adjusted = np.minimum(p * len(every) * len(group.modules), 1)
            own = own.with_columns(pl.Series(name, p), pl.Series(f"{name}_adjusted", adjusted))
        yield from own.with_columns(module=number).to_dicts()
