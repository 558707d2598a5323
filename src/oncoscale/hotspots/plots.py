"""Figures of all clusters together."""

from typing import Any

import polars as pl

from oncoscale.hotspots.lollipop import lollipop
from oncoscale.plots.parts import (
    BLUE,
    GREY,
    SKY,
    VERDICT,
    VERMILION,
    Spec,
    Tables,
    category,
    colours,
    count_axis,
    counted,
    layer,
    needed,
    number,
    percent,
    tips,
    titled,
    verdicts,
)


def _binned(values: pl.Expr) -> pl.Expr:
    """The lower end of each value's bin; bins double in width."""
    return (2 ** values.clip(1).log(2).floor()).cast(pl.Int64)


def _bin_axis(field: str, title: str, lows: pl.Series, **axis: Any) -> Spec:
    """An axis of every bin from the lowest to the highest."""
    first, last = (int(low).bit_length() - 1 for low in lows.sort()[[0, -1]])
    label = "datum.value < 2 ? '1' : datum.value + '–' + (2 * datum.value - 1)"
    scale = {"domain": [2**power for power in range(first, last + 1)], "reverse": field == "row"}
    return category(field, title, scale=scale, axis={"labelExpr": label, **axis})


_SIZES = {"Length (residues)": pl.col("end") - pl.col("start") + 1, "Mutations": pl.col("mutations")}


def cluster_sizes(tables: Tables) -> Spec:
    """How long the clusters are and how many mutations they hold (Figure 2A and B of Poole et al.)."""
    clusters, panels = needed(tables, "hotspots"), []
    for title, size in _SIZES.items():
        bars = clusters.group_by(low=_binned(size), verdict=VERDICT).len("clusters").sort("low", "verdict")
        encoding = {
            "x": _bin_axis("low", title, bars["low"], labelAngle=-45),
            "y": number("clusters", "Clusters", axis=count_axis(bars["clusters"].to_numpy().max())),
            "color": verdicts(bars),
        }
        panels.append(layer(bars, {"type": "bar"}, **encoding) | {"width": 290, "height": 170})
    about = f"{counted(len(clusters), 'cluster')} in {counted(clusters['gene'].n_unique(), 'gene')}"
    if inside := clusters["domains"].count():
        about += f"; {percent(inside / len(clusters))} overlap a domain"
    return titled({"hconcat": panels}, "Sizes of clusters", about + ".")


def cluster_validation(tables: Tables) -> Spec:
    """Each half's clusters in the other half (Figure 2D and S4 of Poole et al.)."""
    clusters = needed(tables, "hotspot_validation")
    genes = clusters.unique(["half", "gene"], maintain_order=True).select(
        "gene",
        half=pl.format("half {}", "half"),
        own=-pl.col("gene_log_likelihood"),
        held_out=-pl.col("gene_held_out_log_likelihood"),
    )
    values = genes.select("own", "held_out").to_numpy()
    ends = [0.8 * max(float(values.min()), 0), 1.2 * max(float(values.max()), 1)]
    scale = {"type": "symlog", "domain": ends, "nice": False}
    axis = {"values": [first * 10**n for n in range(7) for first in (1, 3)], "format": ",d"}
    at = {
        "x": number("own", "− log-likelihood of its own half", scale=scale, axis=axis),
        "y": number("held_out", "− log-likelihood of the other half", scale=scale, axis=axis),
    }
    fitted = colours("half", {"half 1": BLUE, "half 2": VERMILION}, "Gene's mixture from")
    scatter = [
        layer([{"own": end, "held_out": end} for end in ends], {"type": "line", "color": GREY}, **at),
        layer(
            genes, {"type": "circle", "size": 22}, **at, color=fitted, tooltip=tips("gene", half="Fitted to")
        ),
    ]
    (across, length), (down, mutations) = _SIZES.items()
    cells = (
        clusters.group_by(column=_binned(length), row=_binned(mutations))
        .agg(pl.col("conserved").mean(), clusters=pl.len())
        .sort("column", "row")
    )
    place = {
        "x": _bin_axis("column", across, cells["column"], labelAngle=-45),
        "y": _bin_axis("row", down, cells["row"]),
    }
    shades = {"domain": [0, 1], "range": ["#f1f3f6", SKY]}
    legend = {"format": "%", "direction": "horizontal", "values": [0, 1]}
    grid = [
        layer(
            cells,
            {"type": "rect", "stroke": "white"},
            **place,
            fill=number("conserved", "Conserved", scale=shades, legend=legend),
        ),
        layer(cells, {"type": "text"}, **place, text={"field": "clusters"}),
    ]
    panels = [{"layer": layers, "width": 280, "height": 250} for layers in (scatter, grid)]
    share = percent(int(clusters["conserved"].sum()) / len(clusters))
    about = (
        f"Of {counted(len(clusters), 'cluster')} found in half of the tumours, {share} are conserved in the other. "
        "Left: a gene near the line is fitted as well there. Right: cells count clusters."
    )
    resolve = {"legend": {"color": "independent", "fill": "independent"}}
    return titled({"hconcat": panels, "resolve": resolve}, "Cross-validation of clusters", about)


FIGURES = (lollipop, cluster_sizes, cluster_validation)
