"""Figures of pairs, sets and rules."""

import math

import numpy as np
import polars as pl

from oncoscale.arrays import Floats
from oncoscale.plots import network
from oncoscale.plots.parts import (
    BARE,
    BLUE,
    CORNERS,
    DOT,
    FOUND,
    FOUND_LABEL,
    GREY,
    INK,
    ON_CANVAS,
    VERMILION,
    WIDTH,
    NothingToDraw,
    Spec,
    Tables,
    category,
    count_axis,
    counted,
    data,
    layer,
    log_p,
    needed,
    number,
    pixels,
    table,
    tips,
    titled,
    within,
)
from oncoscale.plots.words import group_name, short_name, worded
from oncoscale.rules.summary import DRAWN

#: The most panels of one figure, and the most genes whose names fit under the map.
_MAX_PANELS, _NAMED_GENES = 60, 60
_MAX_CELLS = 100_000
#: Sets of this size and more share a column.
_LARGEST = 9
_SIZE = {
    "field": "size",
    "type": "ordinal",
    "title": "Genes in a set",
    "axis": {"labelAngle": 0, "labelExpr": f"datum.label + (datum.value < {_LARGEST} ? '' : '+')"},
}


def pairs(tables: Tables, *, top: int = 25) -> Spec:
    """Exclusivity and co-occurrence between the features of the strongest pairs."""
    tested = needed(tables, "pairs").filter(pl.col("linked").is_null())
    if tested.is_empty():
        raise NothingToDraw("there is nothing to draw: no pair could be tested")
    named = tested.head(top * top).select(name=pl.concat_list("a", "b"))["name"].explode()
    names = named.unique(maintain_order=True).head(max(top, 2)).to_list()
    rank = {name: n for n, name in enumerate(names)}
    first = pl.col("a").replace_strict(rank, default=None) < pl.col("b").replace_strict(rank, default=None)
    cells = tested.filter(pl.col("a").is_in(names), pl.col("b").is_in(names)).select(
        "a", "b", "relation", "both", "expected", "q",
        x=pl.when(first).then("a").otherwise("b"),
        y=pl.when(first).then("b").otherwise("a"),
        signed=log_p("p") * pl.when(relation="exclusive").then(-1).otherwise(1),
        found=FOUND,
    ).with_columns(*map(worded, "abxy"))  # fmt: skip
    names = list(map(short_name, names))
    at = {
        "x": category("x", scale={"domain": names[:-1]}, axis=BARE | {"labelAngle": -90}),
        "y": category("y", scale={"domain": names[1:]}, axis=BARE),
    }
    scale = {"domain": [-6, 0, 6], "range": [BLUE, "#f1f3f6", VERMILION], "clamp": True, "interpolate": "lab"}
    words = "datum.value < 0 ? '6+ exclusive' : datum.value > 0 ? 'co-occurring 6+' : '0'"
    legend = {"values": [-6, 0, 6], "labelExpr": words, "direction": "horizontal", "gradientLength": 220}
    colour = number("signed", "−log10 p", scale=scale, legend=legend)
    tooltip = tips(
        a="One", b="The other", relation="Tend to be", both="Tumours with both", expected="Expected", q="q"
    )
    layers = [
        layer(None, {"type": "rect", "stroke": "white"}, **at, color=colour, tooltip=tooltip),
        layer(None, DOT, {"filter": "datum.found"}, **at, tooltip=tooltip),
    ]
    about = "Blue: in the same tumours less often than expected. Orange: more often. "
    about += "White: not tested. " * (2 * len(cells) < len(names) * (len(names) - 1))
    dots = f"A dot marks {FOUND_LABEL}; rare alterations need a smaller p for that."
    about += dots if cells["found"].any() else f"No pair reaches {FOUND_LABEL}."
    spec = {"data": data(cells), "layer": layers, "width": {"step": 17}, "height": {"step": 17}}
    return titled(spec, "Exclusive and co-occurring pairs", about)


def rule_network(tables: Tables, *, group: str | None = None, top: int = 30) -> Spec:
    """One group's rules: lines from the antecedents meet at a dot, and arrows lead on to the consequents."""
    if (every := needed(tables, "rules", group=group).filter("drawn")).is_empty():
        raise NothingToDraw(
            f"there is nothing to draw: no rule{within(group)} has a Kulczynski measure above {DRAWN}"
        )
    group = every["group"][0]
    every = every.filter(group=group)
    rules = every.head(top).select("antecedent", "consequent", "confidence", "lift").to_dicts()
    sides = [(rule["antecedent"].split(";"), rule["consequent"].split(";")) for rule in rules]
    places, size = network.rings(left + right for left, right in sides)
    lines, arrows, dots = [], [], []
    for rule, (left, right) in zip(rules, sides, strict=True):
        start, end = (np.mean([places[gene][:2] for gene in genes], axis=0) for genes in (left, right))
        # Towards the ring's centre, and off the straight line so that a rule and its reverse stay apart.
        aside = 0.12 * (end - start)[::-1] * (1, -1)
        hub = tuple(
            (0.38 * start + 0.3 * end + 0.32 * np.array(places[left[0]].centre) + aside).round(1).tolist()
        )
        names = {side: short_name(rule[side]) for side in ("antecedent", "consequent")}
        dots.append(rule | names | {"x": hub[0], "y": hub[1]})
        lines += [network.segment(places[gene], hub) for gene in left + right]
        for x, y, *_ in (places[gene] for gene in right):
            angle = math.atan2(x - hub[0], hub[1] - y)
            arrows.append(
                {"x": x - 11 * math.sin(angle), "y": y + 11 * math.cos(angle), "angle": math.degrees(angle)}
            )
    at = {"x": pixels("x"), "y": pixels("y")}
    confidence = number(
        "confidence",
        "Share that have it",
        scale={"domain": [0, 1], "range": [0, 70]},
        legend={"values": [0.2, 0.5, 1], "format": "%"},
    )
    layers = [
        layer(lines, {"type": "rule", "color": GREY}, **CORNERS),
        layer(
            arrows,
            {"type": "point", "shape": "triangle", "filled": True, "color": INK, "size": 45},
            **at,
            angle=pixels("angle"),
        ),
        layer(
            dots,
            {"type": "circle", "color": VERMILION, "opacity": 1},
            **at,
            size=confidence,
            tooltip=tips(
                antecedent="Tumours with",
                consequent="also have",
                confidence="Share of them",
                lift="Times its usual share",
            ),
        ),
        *network.nodes(places),
    ]
    which = f"The first {top} of {len(every):,} rules" if len(every) > top else counted(len(every), "rule")
    about = (
        f"{which}. Each orange dot is a rule: tumours with every alteration whose line enters it tend to have the one "
        "that its arrow points to. An arrow shows neither order nor cause."
    )
    return titled({"layer": layers, **size}, f"Alterations that occur together{within(group)}", about)


def set_sizes(tables: Tables, *, group: str | None = None) -> Spec:
    """How many sets of each size each group has, beside shuffled data where that was counted."""
    rows, left_out = _panels(tables, "set_sizes", group)
    rows = _with_largest_pooled(rows, "group")
    if not rows["sets"].sum():
        raise NothingToDraw("there is nothing to draw: no group has a set")
    largest = max(filter(None, [*rows["sets"], *rows["shuffled"]]))
    y = number("sets", "Sets", axis=count_axis(largest))
    if largest > 100:
        ticks = [0, *(10**n for n in range(1, len(str(int(largest)))))]
        y |= {"scale": {"type": "symlog"}, "axis": {"values": ticks, "format": ",d", "labelOverlap": True}}
    layers = [
        layer(
            None,
            {"type": "bar", "color": BLUE},
            x=_SIZE,
            y=y | {"stack": None},
            tooltip=tips("sets", size="Genes in a set", shuffled="In shuffled data"),
        )
    ]
    about = ""
    if rows["shuffled"].count():
        layers.append(layer(None, DOT, x=_SIZE, y=y | {"field": "shuffled"}))
        about = "Dots: the median in shuffled data."
    panel = {"layer": layers, "width": 140, "height": 70}
    return titled(
        {"data": data(rows), "facet": category("group"), "columns": 4, "spec": panel},
        "Sizes of the sets that occur together",
        f"{about} {left_out}".strip(),
    )


def top_gene_sets(tables: Tables, *, group: str | None = None) -> Spec:
    """Bubbles: how many sets of each size hold each group's five commonest genes."""
    rows, left_out = _panels(tables, "top_gene_sets", group)
    rows = _with_largest_pooled(rows, "group", "gene").with_columns(worded("gene"))
    bubbles = layer(
        None,
        {"type": "circle", "color": BLUE, "opacity": 0.8},
        x=_SIZE,
        y=category("gene", axis=BARE),
        size=number(
            "sets",
            "Sets",
            scale={"type": "log", "range": [8, 200], "domain": [1, max(10, *rows["sets"])]},
            legend={"values": [10**n for n in range(len(str(max(10, *rows["sets"]))))], "format": ",d"},
        ),
        tooltip=tips("gene", "sets", size="Genes in a set"),
    )
    spec = {
        "data": data(rows.filter(pl.col("sets") > 0)),
        "facet": category("group"),
        "columns": 4,
        "spec": bubbles | {"width": 120, "height": 85},
        "resolve": {"scale": {"y": "independent"}},
    }
    return titled(spec, "Sets that hold each group's commonest genes", left_out)


def group_genes(tables: Tables, *, top: int | None = None) -> Spec:
    """The gene-by-stage map of frequencies, for the 40 commonest genes.

    As published, it shows those that are frequent in two groups or more, and clusters genes and groups by average
    linkage.
    """
    rows = needed(tables, "group_genes").with_columns(pl.col("frequency").fill_null(0))
    groups = rows["group"].unique(maintain_order=True)
    if len(groups) < 2:
        raise NothingToDraw("there is nothing to draw: the gene-by-group map needs two groups")
    published = table(tables, "rule_groups")["maximal_itemsets"].count() > 0
    genes = rows.group_by("gene").agg(pl.mean("frequency"), pl.sum("frequent"))
    shared = published and (genes["frequent"] > 1).any()
    genes = genes.filter(pl.col("frequent") > int(shared)).sort("frequency", "gene", descending=[True, False])
    names = genes["gene"].head(top or (_MAX_CELLS // len(groups) if published else 40))
    rows = rows.filter(pl.col("gene").is_in(names.implode()))
    values = np.zeros((len(names), len(groups)))
    at_cells = (
        rows[column].cast(pl.Enum(own)).to_physical() for column, own in (("gene", names), ("group", groups))
    )
    values[tuple(at_cells)] = rows["frequency"]
    named = len(names) <= _NAMED_GENES
    at = {
        "x": category(
            "gene",
            scale={"domain": list(map(short_name, _clustered(names, values) if published else names))},
            axis=BARE | {"labelAngle": -90} if named else None,
        ),
        "y": category(
            "group",
            scale={"domain": list(map(group_name, _clustered(groups, values.T) if published else groups))},
            axis=BARE,
        ),
    }
    scale = {
        "range": ["#f1f3f6", BLUE],
        "zero": True,
        "interpolate": "lab",
        "type": "linear" if named else "sqrt",
    }
    colour = number(
        "frequency", "Share of tumours", scale=scale, legend={"format": ".0%", "direction": "horizontal"}
    )
    cells = layer(
        rows.filter(pl.col("frequent") | named).select(
            worded("gene"), worded("group", group_name), "samples", "frequency"
        ),
        {"type": "rect", "stroke": "white" if named else None},
        **at,
        color=colour,
        tooltip=tips("gene", "group", "samples", "frequency"),
    )
    which = f"The {len(names):,} commonest" if len(names) < len(genes) else f"The {len(names):,}"
    about = f"{which} genes that are frequent in {'two groups or more' if shared else 'some group'}"
    about += ", clustered." if published else "."
    about += " Not adjusted for burden." if named else " White: not frequent."
    size = {"width": min(17 * len(names), WIDTH), "height": {"step": 17 if len(groups) < 25 else 13}}
    return titled(
        cells | size | ({} if named else ON_CANVAS), "How often each gene is altered in each group", about
    )


def _clustered(names: pl.Series, values: Floats) -> list[str]:
    """The names of the rows, in the order of their average-linkage tree. Distances are between root frequencies."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    return names.gather(leaves_list(linkage(np.sqrt(values), "average")) if len(names) > 1 else [0]).to_list()


def _with_largest_pooled(rows: pl.DataFrame, *keys: str) -> pl.DataFrame:
    counts = pl.exclude(*keys, "size")
    pooled = rows.with_columns(pl.col("size").clip(None, _LARGEST)).group_by(
        *keys, "size", maintain_order=True
    )
    return pooled.agg(pl.when(counts.count() > 0).then(counts.sum()))


def _panels(tables: Tables, name: str, group: str | None) -> tuple[pl.DataFrame, str]:
    """A table's rows for the groups that get a panel, and a sentence if some do not.

    ``group`` is one group or, as published, a cancer that stands for its stages.
    """
    rows, own = needed(tables, name), pl.col("group")
    if group is not None:
        rows = rows.filter((own == group) | own.str.starts_with(f"{group} "))
    if rows.is_empty():
        raise NothingToDraw(f"there is nothing to draw: the table {name} has no rows for group {group}")
    groups = rows["group"].unique(maintain_order=True)
    said = f"The first {_MAX_PANELS} of {len(groups):,} groups: choose others with --group."
    rows = rows.filter(own.is_in(groups.head(_MAX_PANELS).implode()))
    return rows.with_columns(worded("group", group_name)), said * (len(groups) > _MAX_PANELS)


FIGURES = (pairs, rule_network, set_sizes, top_gene_sets, group_genes)
