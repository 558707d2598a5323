"""Figures of data quality: burden, the spectrum, and whether p-values follow chance."""

import numpy as np
import polars as pl

from oncoscale.overview.oncoplot import oncoplot
from oncoscale.plots.parts import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALE,
    VERDICT,
    VERDICTS,
    WIDTH,
    NothingToDraw,
    Spec,
    Tables,
    category,
    colours,
    counted,
    data,
    layer,
    log_p,
    needed,
    number,
    table,
    tips,
    titled,
)

_MAX_GROUPS = 36
_MAX_POINTS = 500
_MIN_TESTS = 20
#: Tables that list every test made, and so can be held against chance.
_FAMILIES = {
    "drivers": "Drivers",
    "genes": "Mutation counts",
    "hotspot_genes": "Hotspots",
    "structure_genes": "3D clusters",
}


def burden(tables: Tables) -> Spec:
    """Each tumour's number of coding mutations, ranked within its group."""
    samples = needed(tables, "samples")
    groups = (
        samples.group_by("stratum")
        .agg(pl.len(), median=pl.col("burden").median())
        .sort("len", "stratum", descending=[True, False])
        .head(_MAX_GROUPS)
    )
    few = len(groups) <= 6
    groups = groups.sort("stratum" if few else ["median", "stratum"]).with_row_index("slot")
    rank = pl.int_range(pl.len()).over("slot")
    step = pl.col("len") // max(_MAX_POINTS // len(groups), 40) + 1
    points = (
        samples.join(groups, on="stratum")
        .sort("slot", "burden", "sample")
        .with_columns(x=(pl.col("slot") + 0.1 + 0.8 * (rank + 0.5) / pl.col("len")).round(3))
        .filter((pl.col("len") - 1 - rank) % step == 0)
        .select(
            "x",
            "sample",
            "burden",
            fill=pl.col("counted").replace_strict({True: BLUE, False: ORANGE}),
        )
    )
    largest = int(samples["burden"].to_numpy().max())
    ticks = [0, 1, *(10**power for power in range(1, len(str(largest)) + 1))]
    x = number("x", axis=None, scale={"domain": [0, len(groups)], "nice": False})
    y = number(
        "burden",
        "Coding mutations",
        scale={"type": "symlog", "domain": [0, 1.5 * largest + 1], "nice": False},
        axis={"values": ticks, "format": ",d", "grid": True, "gridColor": PALE},
    )
    medians = groups.select("stratum", burden="median", x=pl.col("slot") + 0.1, x2=pl.col("slot") + 0.9)
    colour = category("fill", scale=None)
    layers = [
        layer(
            points,
            {"type": "circle", "size": 16},
            x=x,
            y=y,
            color=colour,
            tooltip=tips(sample="Tumour", burden="Coding mutations"),
        ),
        layer(medians, {"type": "rule", "color": INK}, x=x, x2={"field": "x2"}, y=y),
    ]
    height = 170
    if len(groups) > 1:
        names = groups.select("stratum", x=pl.col("slot") + 0.5)
        mark = {"type": "text"} | (
            {"limit": 66, "dy": 4} if few else {"angle": 315, "align": "right", "limit": 120}
        )
        layers.append(layer(names, mark, x=x, y={"value": height + 8}, text={"field": "stratum"}))
    about = f"{counted(len(samples), 'tumour')}, ranked. Line: median."
    if not samples["counted"].all():
        about += " Orange: hypermutated."
    if len(groups) < samples["stratum"].n_unique():
        about += f" The {len(groups)} largest groups are drawn."
    size = {"width": min(WIDTH, max(280, 70 * len(groups))), "height": height}
    return titled({"layer": layers, **size}, "Mutation burden", about)


def spectrum(tables: Tables) -> Spec:
    """The shares of each effect and of each base substitution."""
    rows = needed(tables, "spectrum").with_columns(
        pl.col("change").str.replace("_", " "),
        share=pl.col("mutations") / pl.col("mutations").sum().over("kind"),
    )
    panels = [
        layer(
            part,
            {"type": "bar", "color": BLUE},
            x=number("share", f"Share of {kind}s", axis={"format": "%", "tickCount": 3}),
            y=category("change", axis={"ticks": False, "labelPadding": 5}),
            tooltip=tips("change", "mutations"),
        )
        | {"width": 110, "height": {"step": 18}}
        for (kind,), part in rows.group_by("kind", maintain_order=True)
    ]
    return titled({"hconcat": panels}, "Kinds of mutation", "All kept mutations.")


def qq(tables: Tables) -> Spec:
    """Observed p-values against those of chance, for each gene-level test."""
    panels = [
        _qq_panel(tables[name], title)
        for name, title in _FAMILIES.items()
        if table(tables, name)["p"].count() >= _MIN_TESTS
    ]
    if not panels:
        raise NothingToDraw("there is nothing to draw: these results have too few gene-level p-values")
    about = "Genes without signal lie on or below the line. Triangles lie beyond the top of the axis."
    return titled({"hconcat": panels}, "P-values against chance", about)


def _qq_panel(tests: pl.DataFrame, title: str) -> Spec:
    tests = tests.drop_nulls("p").sort("p", "gene")
    ranks = np.unique(np.geomspace(1, len(tests), 150).round().astype(int))
    expected = -np.log10(ranks / (len(tests) + 1))
    ceiling = max(10.0, 2 * expected[0])
    points = tests[ranks - 1].select(
        "gene",
        "p",
        expected=expected.round(2),
        observed=log_p("p").clip(upper_bound=ceiling).round(2),
        shape=pl.when(log_p("p") > ceiling).then(pl.lit("triangle-up")).otherwise(pl.lit("circle")),
        verdict=VERDICT,
    )
    x = number("expected", "Expected −log10 p", axis={"tickCount": 4})
    y = number("observed", "Observed −log10 p", scale={"domain": [0, ceiling]}, axis={"tickCount": 5})
    line = [{"expected": end, "observed": end} for end in (0, float(expected[0]))]
    dots = layer(
        None,
        {"type": "point", "filled": True, "size": 20, "opacity": 0.9},
        x=x,
        y=y,
        shape=category("shape", scale=None),
        color=colours("verdict", VERDICTS),
        tooltip=tips("gene", "p"),
    )
    return {
        "title": {"text": title, "subtitle": counted(len(tests), "gene"), "fontSize": 11, "frame": "group"},
        "data": data(points),
        "layer": [layer(line, {"type": "line", "color": GREY, "strokeWidth": 1}, x=x, y=y), dots],
        "width": 150,
        "height": 150,
    }


FIGURES = (oncoplot, qq, burden, spectrum)
