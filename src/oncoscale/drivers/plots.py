"""Figures of the driver ranking."""

import polars as pl

from oncoscale.cohort.mutations import CLASSES
from oncoscale.defaults import MAX_Q
from oncoscale.drivers.tables import CERTAIN
from oncoscale.plots.parts import (
    BARE,
    BLUE,
    FOUND,
    FOUND_LABEL,
    GREY,
    INK,
    PALE,
    SKY,
    VERMILION,
    NothingToDraw,
    Spec,
    Tables,
    category,
    colours,
    count_axis,
    data,
    layer,
    log_p,
    needed,
    number,
    p_text,
    strength,
    tips,
    titled,
)

_ROLES = {"oncogene": VERMILION, "suppressor": BLUE, "unclear": GREY}
#: A label's lines are parted by a slash.
_EVIDENCE = {
    "p_count": "More than/expected",
    "p_cluster": "In/clusters",
    "p_fraction": "High allele/fraction",
    "p_burden": "In quiet/genomes",
    "p_severity": "Severe/changes",
    "p_residues": "At known/residues",
}
_TAGS = {
    ", new": "New: a driver in no other cancer type of the atlas.",
    ", atlas": "Atlas: significant only with its evidence from other cohorts.",
}
_WIDTH = 260


def selection(tables: Tables, *, gene: str | None = None) -> Spec:
    """One gene's mutations of each class, against the expectation without selection."""
    row = needed(tables, "genes", gene=gene).row(0, named=True)
    counts = [
        {"class": name, "observed": row[f"observed_{name}"] or 0, "expected": row[f"expected_{name}"]}
        for name in CLASSES
    ]
    at = {"y": category("class", axis=BARE), "tooltip": tips("expected", observed="Counted")}
    x = number("observed", "Mutations", axis=count_axis(max(count["observed"] for count in counts)))
    layers = [
        layer(None, {"type": "bar", "color": SKY}, x=x, **at),
        layer(None, {"type": "tick", "color": INK, "thickness": 2}, x=x | {"field": "expected"}, **at),
    ]
    spec = {"data": data(counts), "layer": layers, "width": 360, "height": {"step": 16}}
    return titled(
        spec,
        f"Selection on {row['gene']}",
        "Bars: the mutations that the test counted. Ticks: the expectation without selection.",
    )


def drivers(tables: Tables, *, top: int = 25) -> Spec:
    """The leading drivers: frequency with its interval, role, and the evidence for each."""
    found = needed(tables, "drivers").filter(FOUND)
    if found.is_empty():
        raise NothingToDraw(f"there is nothing to draw: no gene reaches {FOUND_LABEL}")
    rows = found.head(top)
    tags = [
        ", new" if new else ", atlas" * (alone >= MAX_Q)
        for new, alone in rows.select("new", pl.col("q_alone").fill_null(0)).rows()
    ]
    q = [_q(*pair) + tag for pair, tag in zip(rows.select("p", "q").rows(), tags, strict=True)]
    y = category("gene", scale={"domain": rows["gene"].to_list()}, axis=BARE)
    grid = {"format": "%", "tickCount": 5, "grid": True, "gridColor": PALE}
    title = "Tumours mutated, with 95% interval"
    shape = category(
        "role", scale={"domain": list(_ROLES), "range": ["triangle-up", "triangle-down", "circle"]}
    )
    frequency = {
        "data": data(
            rows.select("gene", "role", "samples", "assayed", pl.col("^frequency.*$"), said=pl.Series(q))
        ),
        "layer": [
            layer(
                None,
                {"type": "rule", "color": GREY},
                x=number("frequency_low", title),
                x2={"field": "frequency_high"},
                y=y,
            ),
            layer(
                None,
                {"type": "point", "filled": True, "size": 80, "opacity": 1},
                x=number("frequency", title, axis=grid),
                y=y,
                color=colours("role", _ROLES),
                shape=shape,
                tooltip=tips("gene", "role", samples="Tumours mutated", assayed="Tumours assayed", said="q"),
            ),
            layer(None, {"type": "text", "align": "left", "x": _WIDTH + 12}, y=y, text={"field": "said"}),
            layer(
                [{}],
                {
                    "type": "text",
                    "align": "left",
                    "x": _WIDTH + 12,
                    "y": -9,
                    "text": "q",
                    "fontWeight": "bold",
                },
            ),
        ],
        "width": _WIDTH,
        "height": {"step": 17},
    }
    evidence = (
        rows.select("gene", *(pl.col(column).alias(name) for column, name in _EVIDENCE.items()))
        .unpivot(index="gene", variable_name="evidence", value_name="p")
        .drop_nulls()
        .filter((pl.col("p") < 1).any().over("evidence"))
        .with_columns(strength=log_p("p"))
    )
    heat = layer(
        evidence,
        {"type": "rect", "stroke": "white"},
        x=category(
            "evidence",
            axis=BARE | {"labelAngle": 0, "labelExpr": "split(datum.label, '/')", "labelFontSize": 10},
        ),
        y=y | {"axis": None},
        color=strength("Evidence, −log10 p", evidence["strength"], most=20),
        tooltip=tips("gene", "p"),
    ) | {"width": {"step": 56}, "height": {"step": 17}}
    about = f"The first {top} of {len(found):,} genes" if len(found) > top else "Genes"
    return titled(
        {
            "hconcat": [frequency, heat],
            "resolve": {"scale": {"color": "independent", "shape": "independent"}},
        },
        "Drivers",
        f"{about} with {FOUND_LABEL}, strongest first. The darker a cell, the more the gene's mutations show that "
        "sign of selection.",
        " ".join(meaning for tag, meaning in _TAGS.items() if tag in tags),
    )


def _q(p: float | None, q: float) -> str:
    """A q that rests on the least p is a bound."""
    return "<" * (p == CERTAIN) + p_text(q)


FIGURES = (drivers, selection)
