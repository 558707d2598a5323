"""From each group's sets and rules to the result tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from oncoscale.arrays import Floats, Ints, Mask
from oncoscale.defaults import WHOLE_COHORT
from oncoscale.features import Features, pack
from oncoscale.features.matrix import ones
from oncoscale.rules.settings import Settings
from oncoscale.rules.tables import GROUP_GENES, ITEMSETS, RULE_GROUPS, RULES, SET_SIZES, TOP_GENE_SETS

TOP_GENES = 5
#: The paper draws the rules whose Kulczynski measure is above this.
DRAWN = 0.7
_TABLES = (RULES, ITEMSETS, RULE_GROUPS, SET_SIZES, GROUP_GENES, TOP_GENE_SETS)


@dataclass(frozen=True)
class Group:
    """A group of tumours with what was found in it. Features are named by row.

    Attributes
    ----------
    sets
        members, samples, total (tumours assayed), expected, p, q and, as published, maximal.
    rules
        antecedent, consequent, samples, left and right (tumours with each side), total, p, q and, where
        the best of each set is kept, set.
    shuffled, shuffled_sizes
        Columns of its row in ``rule_groups``, and the shuffles' median number of sets by size.
    """

    name: str
    cancer: str
    tumours: Mask
    least: int
    closed: bool
    sets: pl.DataFrame
    rules: pl.DataFrame
    shuffled: Mapping[str, float] = field(default_factory=dict)
    shuffled_sizes: Floats = field(default_factory=lambda: np.empty(0))


def spell(features: Features, column: str) -> pl.Expr:
    """A list of rows as the features' names, joined."""
    name = pl.element().replace_strict(np.arange(len(features)), features.names, return_dtype=pl.String)
    return pl.col(column).list.eval(name).list.join(";")


def summarise(features: Features, groups: list[Group], limits: Settings) -> dict[str, pl.DataFrame]:
    """The tables of `find_rules`, by name."""
    if not groups:
        return {table.name: table() for table in _TABLES}
    support = (pl.col("samples") / pl.col("total")).alias("support")
    sets = _stack(groups, [group.sets for group in groups]).with_columns(
        support, genes=spell(features, "members"), size=pl.col("members").list.len()
    )
    sets = sets.with_columns(unique=_unique("genes")).sort(
        "q", "p", "order", -pl.col("samples"), "size", "genes"
    )
    rules = _passing(_stack(groups, [group.rules for group in groups]), limits).with_columns(
        support, spell(features, "antecedent"), spell(features, "consequent")
    )
    rules = rules.with_columns(unique=_unique("antecedent", "consequent")).sort(
        "q", "p", -pl.col("confidence"), "order", "antecedent", "consequent"
    )

    present = np.stack([_among(features.bits, group.tumours) for group in groups])
    frequent = present >= np.array([[group.least] for group in groups])
    shown = np.flatnonzero(frequent.any(axis=0))
    described = _describe(features, groups, shown, present[:, shown], sets, rules)
    frames = [rules, sets, *described]
    return {table.name: table(frame) for table, frame in zip(_TABLES, frames, strict=True)}


def _stack(groups: list[Group], frames: list[pl.DataFrame]) -> pl.DataFrame:
    order = np.repeat(np.arange(len(groups)), [len(frame) for frame in frames])
    named = pl.DataFrame(
        {"group": [group.name for group in groups], "cancer": [group.cancer for group in groups]}
    )
    return pl.concat(frames).with_columns(*named[order], order=order)


def _unique(*columns: str) -> pl.Expr:
    return pl.struct("cancer", pl.col("group") == WHOLE_COHORT, *columns).is_unique()


def _passing(rules: pl.DataFrame, limits: Settings) -> pl.DataFrame:
    samples, left, right = pl.col("samples"), pl.col("left"), pl.col("right")
    confidence, reverse = samples / left, samples / right
    lift, kulczynski = samples * pl.col("total") / (left * right), (confidence + reverse) / 2
    if limits.max_consequent:
        rules = rules.filter(pl.col("consequent").list.len() <= limits.max_consequent)
    bound = pl.lit(limits.min_confidence)
    if limits.keep_best:
        bound = pl.min_horizontal(bound, confidence.max().over("order", "set"))
    return rules.with_columns(
        confidence=confidence,
        lift=lift,
        kulczynski=kulczynski,
        interchangeable=reverse >= bound,
        drawn=kulczynski > DRAWN * limits.as_published,
    ).filter(confidence >= bound, lift > limits.min_lift)


def _among(bits: np.ndarray, tumours: Mask) -> np.ndarray:
    return ones(bits & pack(tumours))


def _describe(
    features: Features,
    groups: list[Group],
    shown: Ints,
    samples: Ints,
    sets: pl.DataFrame,
    rules: pl.DataFrame,
) -> tuple[pl.DataFrame, ...]:
    """The last four tables. ``samples`` counts each of the ``shown`` features in each group."""
    names = pl.Series([group.name for group in groups])

    def per_group(rows: pl.DataFrame, flag: str | None = None) -> Ints:
        counted = rows["order"].filter(rows[flag]) if flag else rows["order"]
        return np.bincount(counted.to_numpy(), minlength=len(groups))

    counts = {
        "itemsets": per_group(sets),
        "unique_itemsets": per_group(sets, "unique"),
        "rules": per_group(rules),
        "unique_rules": per_group(rules, "unique"),
    } | ({"maximal_itemsets": per_group(sets, "maximal")} if "maximal" in sets else {})
    about = [
        {
            "group": group.name,
            "samples": int(group.tumours.sum()),
            "min_samples": group.least,
            "closed": group.closed,
        }
        | {name: int(column[order]) for name, column in counts.items()}
        | dict(group.shuffled)
        for order, group in enumerate(groups)
    ]

    orders, set_sizes = sets["order"].to_numpy(), sets["size"].to_numpy()
    largest = max(set_sizes.max(initial=0) + 1, *(len(group.shuffled_sizes) for group in groups))
    by_size, shuffled = np.zeros((len(groups), largest), np.int64), np.zeros((len(groups), largest))
    np.add.at(by_size, (orders, set_sizes), 1)
    for order, group in enumerate(groups):
        shuffled[order] = 0.0 if "shuffled_itemsets" in group.shuffled else np.inf
        shuffled[order, : len(group.shuffled_sizes)] = group.shuffled_sizes
    cells = np.nonzero((by_size > 0) | ((shuffled > 0) & np.isfinite(shuffled)))
    sizes = pl.DataFrame(
        {
            "group": names.gather(cells[0]),
            "size": cells[1],
            "sets": by_size[cells],
            "shuffled": pl.Series(shuffled[cells]).replace(np.inf, None),
        }
    )

    keys = ["order", "row"]
    held = sets.select(pl.col("order").cast(pl.Int64), "size", row="members").explode("row").drop_nulls()
    held = held.group_by(*keys, "size").len("sets")
    larger = held.filter(pl.col("size") > 1).group_by(keys).agg(pl.col("sets").sum())
    assayed = np.stack([_among(features.masks, group.tumours)[features.assay[shown]] for group in groups])
    owner, place = np.indices(samples.shape).reshape(2, -1)
    columns = {
        "order": owner,
        "group": names.gather(owner),
        "row": shown[place],
        "gene": features.table["feature"].gather(shown[place]),
        "samples": samples.ravel(),
        "frequency": (pl.Series(samples.ravel()) / assayed.ravel()).fill_nan(None),
        "frequent": samples.ravel() >= np.array([group.least for group in groups])[owner],
    }
    ranking = [pl.col("order"), -pl.col("samples"), pl.col("gene")]
    genes = (
        pl.DataFrame(columns)
        .join(larger, on=keys, how="left")
        .with_columns(pl.col("sets").fill_null(0))
        .sort(ranking)
    )
    top = genes.filter(pl.int_range(pl.len()).over("order") < TOP_GENES).drop("sets").join(held, on=keys)
    return pl.DataFrame(about, RULE_GROUPS.schema), sizes, genes, top.sort(*ranking, "size")
