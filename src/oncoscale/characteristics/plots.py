"""Figures of the regression on gene characteristics."""

import numpy as np
import polars as pl

from oncoscale.plots.labels import point_labels
from oncoscale.plots.parts import (
    BARE,
    BLUE,
    GREY,
    INK,
    ON_CANVAS,
    VERMILION,
    Spec,
    Tables,
    category,
    colours,
    data,
    layer,
    needed,
    number,
    palette,
    tips,
    titled,
)

_SIDE = 290


def observed_predicted(tables: Tables) -> Spec:
    """Each gene's observed against predicted mutations, for each class, with the outliers named."""
    rows = needed(tables, "characteristic_residuals")
    panels = [
        _scatter(part, str(outcome)) for (outcome,), part in rows.group_by("outcome", maintain_order=True)
    ]
    about = "Orange genes pass the Bonferroni threshold of the published Z, which is not calibrated."
    about += " Blue ones pass it and are not on the list of known genes." * (False in rows["known"])
    return titled(
        {"concat": panels, "columns": 2, **ON_CANVAS}, "Observed against predicted mutations", about
    )


def _scatter(rows: pl.DataFrame, outcome: str) -> Spec:
    """One class's panel. To keep the figure small, only one of the genes that share a spot is drawn."""
    rows = rows.with_columns(pl.col("predicted").clip(0)).sort("z", "gene", descending=[True, False])
    largest = 1.3 * max(1, rows.select("observed", "predicted").to_numpy().max())
    stretch = _SIDE / np.log1p(largest)
    rows = rows.with_columns(
        x=pl.col("predicted").log1p() * stretch, y=_SIDE - pl.col("observed").log1p() * stretch
    )
    spots = rows.filter(pl.struct(pl.col("x") // 2, pl.col("y") // 2).is_first_distinct()).reverse()
    scale: Spec = {"type": "symlog", "domain": [0, float(largest)], "nice": False}
    axis = {"values": [0, 1, 3, *(first * 10**n for n in range(1, 7) for first in (1, 3))], "format": ",d"}
    x, y = (number(name, name.title(), scale=scale, axis=axis) for name in ("predicted", "observed"))
    fill = (
        pl.when(~pl.col("outlier"))
        .then(pl.lit(GREY))
        .when(known=False)
        .then(pl.lit(BLUE))
        .otherwise(pl.lit(VERMILION))
    )
    layers = [
        layer(
            spots.select("gene", "observed", "predicted", "z", fill=fill),
            {"type": "circle", "size": 14},
            x=x,
            y=y,
            color=category("fill", scale=None),
            tooltip=tips("gene", "observed", "predicted", "z"),
        ),
        layer(
            [{"observed": end, "predicted": end} for end in scale["domain"]],
            {"type": "line", "color": INK, "strokeWidth": 1},
            x=x,
            y=y,
        ),
        point_labels(rows.filter("outlier").select("x", "y", "gene").rows(), _SIDE, most=12, clear=4),
    ]
    title = {"text": outcome, "fontSize": 11, "frame": "group"}
    return {"title": title, "layer": layers, "width": _SIDE, "height": _SIDE}


def moving_averages(tables: Tables) -> Spec:
    """Mutations against each gene characteristic, as moving averages over the genes ranked by it."""
    rows = needed(tables, "characteristic_trends").filter(pl.col("mean") > 0)
    colour = colours("outcome", palette(rows["outcome"].unique(maintain_order=True).to_list()))
    panels = [
        layer(
            part.select("x", "mean", "outcome"),
            {"type": "line", "strokeWidth": 1.5},
            x=number("x", str(predictor).replace("_", " "), scale={"zero": False}, axis={"tickCount": 3}),
            y=number(
                "mean",
                str(measure),
                scale={"type": "log", "nice": False},
                axis={"tickCount": 3, "format": "~g"},
            ),
            color=colour,
        )
        | {"width": 130, "height": 95}
        for (predictor, measure), part in rows.group_by("predictor", "measure", maintain_order=True)
    ]
    about = "Moving averages over genes ranked by each characteristic, on a log scale."
    return titled({"concat": panels, "columns": 4}, "Mutations by gene characteristic", about)


def correlations(tables: Tables) -> Spec:
    """Spearman's correlation between the gene characteristics."""
    rows = needed(tables, "characteristic_correlations").select(
        pl.col("a", "b").str.replace_all("_", " "), "rho"
    )
    names = {"domain": pl.concat([rows["a"], rows["b"]]).unique(maintain_order=True).to_list()}
    at = {
        "x": category("a", scale=names, axis=BARE | {"labelAngle": -45}),
        "y": category("b", scale=names, axis=BARE),
    }
    scale = {"domain": [-1, 0, 1], "range": ["#4a9fd1", "#f7f8fa", "#e8853d"], "interpolate": "lab"}
    colour = number("rho", "ρ", scale=scale, legend={"direction": "horizontal", "values": [-1, 0, 1]})
    layers = [
        layer(None, {"type": "rect", "stroke": "white"}, **at, color=colour),
        layer(None, {"type": "text", "fontSize": 10}, **at, text={"field": "rho", "format": ".2f"}),
    ]
    spec = {"data": data(rows), "layer": layers, "width": {"step": 31}, "height": {"step": 19}}
    return titled(spec, "Spearman correlation of gene characteristics")


def role_scores(tables: Tables) -> Spec:
    """The mean Z of the listed suppressors and oncogenes, against that of other genes."""
    mean, error = pl.col("mean_z"), pl.col("standard_error")
    rows = needed(tables, "characteristic_roles").with_columns(low=mean - error, high=mean + error)
    y = category("group", axis=BARE)
    layers = [
        layer(
            None,
            {"type": "bar", "color": BLUE},
            x=number("mean_z", "Mean Z"),
            y=y,
            tooltip=tips("genes", "p", mean_z="Mean Z"),
        ),
        layer(None, {"type": "rule", "color": INK}, x=number("low", "Mean Z"), x2={"field": "high"}, y=y),
    ]
    spec = {
        "data": data(rows),
        "facet": category("outcome"),
        "spec": {"layer": layers, "width": 140, "height": 60},
    }
    return titled(spec, "Z of suppressors and oncogenes", "Lines span one standard error each way.")


FIGURES = (observed_predicted, moving_averages, correlations, role_scores)
