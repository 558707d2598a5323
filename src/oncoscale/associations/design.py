"""What is compared with what: features against the rest, and parts of one gene against each other."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oncoscale.arrays import Floats, Ints, Mask
from oncoscale.associations.burden import without_burden
from oncoscale.associations.priors import information
from oncoscale.defaults import WHOLE_COHORT
from oncoscale.features import Features, pack, unpack

CLUSTERS = ("hotspot", "structure")
#: The kinds of feature that are a part of one gene.
PARTS = (*CLUSTERS, "domain", "outside")
#: Of each gene, the commonest clusters are tested against each other.
_CONTRASTED = 5


class Comparison(NamedTuple):
    """Labelings of the same samples: columns of a sheet, sorted into the blocks that begin at ``edges``.

    ``keys`` says what each row of ``labels`` is, and has its ``prior`` weight. ``weights`` are the labels as they are
    tested, with burden regressed out.
    """

    keys: pl.DataFrame
    columns: Ints
    edges: Ints
    labels: Mask
    weights: Floats


@dataclass(frozen=True, eq=False)
class Design:
    """Features, and how the tumours are divided.

    Attributes
    ----------
    groups
        Each tumour's group; groups are tested one by one. Null leaves a tumour out.
    blocks
        Each tumour's block, within which it is ranked and shuffled. None for a single block, in which case
        several groups are not also tested together.
    min_samples
        The fewest tumours on either side of a test.
    burden
        Features x tumours: the burden to allow for, if any.
    evidence
        Each feature's prior weight apart from its size. With None, all tests weigh the same.
    """

    features: Features
    groups: pl.Series
    blocks: Ints | None
    min_samples: int
    burden: NDArray[np.float32] | None
    evidence: Floats | None = None

    def of(self, chosen: Mask) -> "Design":
        """The same for some of the features."""
        return replace(
            self,
            features=self.features.take(chosen),
            burden=None if self.burden is None else self.burden[chosen],
            evidence=None if self.evidence is None else self.evidence[chosen],
        )

    def scopes(self, tumours: Ints) -> Iterator[tuple[str, Mask]]:
        """The name of each group that is large enough, with its mask over ``tumours``."""
        groups = self.groups.gather(tumours)
        sizes = sorted(groups.drop_nulls().value_counts().rows())
        if self.blocks is not None and len(sizes) > 1:
            yield WHOLE_COHORT, groups.is_not_null().to_numpy()
        for name, size in sizes:
            if size >= 2 * self.min_samples:
                yield name, groups.eq_missing(name).to_numpy()

    def pooled(self) -> "Design":
        """The same with one group."""
        whole = pl.select(pl.when(self.groups.is_not_null()).then(pl.lit(WHOLE_COHORT))).to_series()
        return replace(self, groups=whole)

    def against_rest(self, tumours: Ints) -> Iterator[Comparison]:
        """Each feature against all the others of ``tumours`` that were assayed for it."""
        has, keys = self.having(tumours), feature_keys(self.features)
        masks, assay = np.unique(pack(self.assayed(tumours)), axis=0, return_inverse=True)
        for group, inside in self.scopes(tumours):
            for number, mask in enumerate(unpack(masks, len(tumours))):
                rows = np.flatnonzero(assay[self.features.assay] == number)
                named = keys[rows].hstack([pl.Series("group", [group] * len(rows), pl.String)])
                yield from self._comparison(named, rows, has, inside & mask, tumours)

    def contrasts(self, tumours: Ints) -> Iterator[Comparison]:
        """Pairs of one gene's clusters, in the tumours that have exactly one of the two."""
        has, keys = self.having(tumours), feature_keys(self.features).with_row_index("row")
        parts = pl.concat([keys.filter(pl.col("kind").is_in(CLUSTERS)), keys.filter(kind="outside")])
        genes, names = parts.group_by("gene", maintain_order=True).agg("row").rows(), self.features.names
        for group, inside in self.scopes(tumours):
            counts = (has & inside).sum(axis=1)
            for gene, rows in genes:
                leading = np.array(rows)[np.sort(np.argsort(-counts[rows], kind="stable")[:_CONTRASTED])]
                for a, b in combinations(leading[counts[leading] >= self.min_samples], 2):
                    pair = pl.DataFrame({"group": [group], "gene": [gene], "a": [names[a]], "b": [names[b]]})
                    yield from self._comparison(pair, np.array([a]), has, inside & (has[a] ^ has[b]), tumours)

    def having(self, tumours: Ints) -> Mask:
        """Features x tumours."""
        return self.features.dense()[:, tumours]

    def assayed(self, tumours: Ints) -> Mask:
        """Assays x tumours."""
        return unpack(self.features.masks, len(self.groups))[:, tumours]

    def _comparison(
        self, keys: pl.DataFrame, rows: Ints, has: Mask, chosen: Mask, tumours: Ints
    ) -> Iterator[Comparison]:
        """The comparison of those of the features ``rows`` that have enough on both sides, if any has."""
        columns = np.flatnonzero(chosen)
        if len(columns) < 2 * self.min_samples:
            return
        blocks = np.zeros(len(columns), np.int64) if self.blocks is None else self.blocks[tumours[columns]]
        order = np.argsort(blocks, kind="stable")
        edges = np.r_[np.flatnonzero(np.diff(blocks[order], prepend=-1)), len(columns)]
        columns = columns[order]
        labels = has[np.ix_(rows, columns)]
        counts = np.add.reduceat(labels, edges[:-1], axis=1, dtype=np.int64)
        enough = np.minimum(counts, np.diff(edges) - counts).sum(axis=1) >= self.min_samples
        if not enough.any():
            return
        labels = labels[enough]
        weights = (
            labels.astype(float)
            if self.burden is None
            else without_burden(labels, self.burden[np.ix_(rows[enough], tumours[columns])], edges)
        )
        prior = np.ones(len(rows))
        if self.evidence is not None:
            prior = self.evidence[rows] * information(counts, np.diff(edges))
        keys = keys.hstack([pl.Series("prior", prior)])
        yield Comparison(
            keys if enough.all() else keys[np.flatnonzero(enough)], columns, edges, labels, weights
        )


def feature_keys(features: Features) -> pl.DataFrame:
    """``feature``, ``gene`` and ``kind``."""
    return features.table.select("feature", gene=pl.col("genes").list.join(";"), kind="kind")


def with_outside(features: Features) -> Features:
    """Add for each gene with a cluster the feature of being mutated in it, but in none of its clusters."""
    keys = feature_keys(features).with_row_index("row")
    clusters = keys.filter(pl.col("kind").is_in(CLUSTERS)).group_by("gene").agg(clusters="row")
    genes = keys.filter(kind="gene").join(clusters, on="gene", maintain_order="left")
    whole = features.take(genes["row"].to_numpy().astype(np.int64))
    bits = whole.bits.copy()
    for row, members in zip(bits, genes["clusters"].to_list(), strict=True):
        row &= ~np.bitwise_or.reduce(features.bits[members])
    table = whole.table.with_columns(feature=pl.col("feature") + ":outside", kind=pl.lit("outside"))
    return features.join(replace(whole, table=table, bits=bits))


def with_modules(features: Features, table: pl.DataFrame) -> Features:
    """Add for each row of a ``modules`` table the feature of having any member, where all were assayed."""
    modules = table["genes"].unique(maintain_order=True).str.split(";").to_list()
    if not modules:
        return features
    rows = [features.rows(members) for members in modules]
    masks = np.array([np.bitwise_and.reduce(features.masks[features.assay[each]]) for each in rows])
    bits = np.array([np.bitwise_or.reduce(features.bits[each]) for each in rows]) & masks
    named = [("|".join(members), "module", members, None, None) for members in modules]
    added = pl.DataFrame(named, features.table.schema, orient="row")
    return features.join(Features(features.samples, added, bits, masks, np.arange(len(rows))))


def beside_gene(tests: pl.DataFrame, on: list[str]) -> pl.DataFrame:
    """Give each part of a gene ``p_any`` and ``p_outside``: the p of the whole gene and of its rest."""
    for kind, name in (("gene", "p_any"), ("outside", "p_outside")):
        theirs = tests.filter(kind=kind).select("gene", *on, pl.col("p").alias(name))
        tests = tests.join(theirs, on=["gene", *on], how="left", maintain_order="left")
        tests = tests.with_columns(pl.when(pl.col("kind").is_in(PARTS), pl.col("kind") != kind).then(name))
    return tests
