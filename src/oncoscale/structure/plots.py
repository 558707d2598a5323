"""Figures of clusters in 3D, and the model that the report's viewer turns."""

from typing import Any

import numpy as np
import polars as pl

from oncoscale.plots.parts import (
    BARE,
    BLUE,
    FOUND,
    GREEN,
    GREY,
    INK,
    ON_CANVAS,
    ORANGE,
    PINK,
    SKY,
    VERMILION,
    WIDTH,
    NothingToDraw,
    Spec,
    Tables,
    category,
    colours,
    count_axis,
    counted,
    layer,
    needed,
    number,
    palette,
    q_text,
    table,
    tips,
    titled,
)
from oncoscale.plots.words import listed, part_name, span, split_name
from oncoscale.structure.cartoon import secondary_structure

CONTACT = 10  # angstroms between C-alpha atoms
_CONFIDENT = 70  # pLDDT
_BINS = 150
_METHODS = {"scan": "3D cluster", "graphpac": "GraphPAC", "ipac": "iPAC"}
_COLOURS = (VERMILION, BLUE, GREEN, ORANGE, PINK, SKY, "#332288", "#999933")
_OTHER, _FURTHER = "Other residues with a missense mutation", "Further clusters"


def _cluster_name(row: dict[str, Any]) -> str:
    """Results of format 1 do not count a cluster's tumours."""
    name = f"{_METHODS.get(row['method'], 'NMC')}, " + part_name(f"{row['start']}-{row['end']}")
    if row["feature"] and row["method"] == "scan":
        name = part_name(split_name(row["feature"])[1])
    tumours = f"{counted(row['samples'], 'tumour')}, " if row["samples"] else ""
    return f"{name} ({tumours}{q_text(row['q'])})"


def _trace(
    tables: Tables, gene: str | None, structure: str | None
) -> tuple[str, pl.DataFrame, dict[str, str]]:
    """A structure's title, its residues with each one's ``cluster``, and the clusters' colours.

    Of clusters that overlap, as those of the published methods do, only the best is shown.
    """
    clusters = table(tables, "structure_clusters", FOUND)
    traces = needed(tables, "structure_traces", gene=gene, structure=structure)
    best = clusters.join(traces, on=["gene", "structure"], how="semi", maintain_order="left")
    gene, structure = (best if len(best) else traces).select("gene", "structure").row(0)
    member: dict[int, str] = {}
    legend: dict[str, str] = {}
    for row in clusters.filter(gene=gene, structure=structure).iter_rows(named=True):
        residues = [int(residue) for residue in row["residues"].split(";")]
        if member.keys().isdisjoint(residues):
            name = _cluster_name(row) if len(legend) < len(_COLOURS) else _FURTHER
            legend[name] = INK if name == _FURTHER else _COLOURS[len(legend)]
            member |= dict.fromkeys(residues, name)
    trace = traces.filter(gene=gene, structure=structure).sort("residue")
    cluster = pl.Series([member.get(residue, _OTHER) for residue in trace["residue"]])
    return (
        gene if structure == gene else f"{gene} on {structure}",
        trace.with_columns(cluster=cluster),
        legend | {_OTHER: GREY},
    )


def model(tables: Tables, *, gene: str | None = None, structure: str | None = None) -> dict[str, Any]:
    """What the viewer draws: the trace, centred and turned so that its broadest side faces the reader.

    Its ``sites`` are the mutated residues in the order in which they get labels: each cluster's most mutated, the
    clusters' others, and the rest. Each has the number of its ``atom``, and the ``count`` of its tumours.
    """
    title, trace, legend = _trace(tables, gene, structure)
    faint = (trace["confidence"] < _CONFIDENT).fill_null(False).to_numpy()
    points = trace.select("x", "y", "z").to_numpy()
    core = points if faint.all() else points[~faint]
    centred = core - core.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
    axes[:, 2] = np.cross(axes[:, 0], axes[:, 1])  # a rotation, never a mirror image
    points = (points - core.mean(axis=0)) @ axes
    clustered = pl.col("cluster") != _OTHER
    if points[:, 2] @ trace.select(clustered * pl.col("mutations")).to_series().to_numpy() < 0:
        points *= (-1, 1, -1)  # bring the clusters to the front
    atoms = pl.DataFrame(points.round(1), ["x", "y", "z"], orient="row").with_columns(
        faint=faint, shape=secondary_structure(points, ~faint)
    )
    unit = "tumour" if trace["samples"].count() else "mutation"
    sites = (
        trace.with_row_index("atom")
        .filter(pl.col("mutations") > 0)
        .with_columns(count=pl.coalesce("samples", "mutations"))
        .sort("count", descending=True, maintain_order=True)
        .select(
            "atom",
            "count",
            name=pl.concat_str("amino_acid", "residue", ignore_nulls=True),
            colour=pl.col("cluster").replace_strict(legend, return_dtype=pl.String),
            peak=clustered & pl.col("cluster").is_first_distinct(),
            clustered=clustered,
        )
        .sort("peak", "clustered", descending=True, maintain_order=True)
    )
    about = f"Spheres are residues with a missense mutation, sized by their {unit}s, which labels give in brackets."
    about += f" The chain is thin and pale where the model is unsure (pLDDT below {_CONFIDENT})." * bool(
        faint.any()
    )
    key = [(name, colour) for name, colour in legend.items() if colour in sites["colour"]]
    return {
        "title": title,
        "about": about,
        "unit": unit,
        "atoms": atoms.to_dicts(),
        "sites": sites.to_dicts(),
        "legend": key,
    }


def contact_map(tables: Tables, *, gene: str | None = None, structure: str | None = None) -> Spec:
    """Which residues touch in the fold, with the contacts inside each 3D cluster."""
    title, trace, legend = _trace(tables, gene, structure)
    residues = trace["residue"].to_numpy()
    points = trace.select("x", "y", "z").to_numpy().astype(np.float32)
    squares = (points**2).sum(axis=1)
    blocks = np.array_split(np.arange(len(points)), len(points) // 500 + 1)
    near = np.concatenate(
        [squares[b, None] + squares - 2 * points[b] @ points.T <= CONTACT**2 for b in blocks]
    )
    i, j = np.nonzero(near)
    step = (residues[-1] - residues[0]) // _BINS + 1
    bins = residues // step * step
    ground = (
        pl.DataFrame({"a": bins[i], "b": bins[j]}).filter(pl.col("a") <= pl.col("b")).unique().sort("a", "b")
    )
    clusters, counts = trace["cluster"].to_numpy(), trace["mutations"].to_numpy()
    inside = (clusters[i] == clusters[j]) & (clusters[i] != _OTHER) & (counts[i] > 0) & (counts[j] > 0)
    marked = pl.DataFrame(
        {"a": residues[i[inside]], "b": residues[j[inside]], "cluster": trace["cluster"][i[inside]]}
    )
    scale = {"domain": [int(bins[0]) - 0.5, int(bins[-1] + step) - 0.5], "nice": False, "zero": False}
    x, y = (number(name, "Residue", scale=scale, axis={"format": "d", "tickCount": 6}) for name in "ab")
    steps = {
        "a": "datum.side ? datum.pair[0] : datum.pair[1]",
        "b": "datum.side ? datum.pair[1] : datum.pair[0]",
    }
    steps |= {"a2": f"datum.a + {step}", "b2": f"datum.b + {step}"}
    mirror: list[Spec] = [
        {"calculate": "[datum.a - 0.5, datum.b - 0.5]", "as": "pair"},
        {"calculate": "[0, 1]", "as": "side"},
        {"flatten": ["side"]},
        *({"calculate": formula, "as": name} for name, formula in steps.items()),
    ]
    del legend[_OTHER]
    layers = [
        layer(
            ground,
            {"type": "rect", "color": "#c3cad2"},
            *mirror,
            x=x,
            x2={"field": "a2"},
            y=y,
            y2={"field": "b2"},
        ),
        layer(
            marked,
            {"type": "circle", "size": 22, "opacity": 1},
            x=x,
            y=y,
            color=colours("cluster", legend, columns=1),
            tooltip=tips("cluster", a="Residue", b="Touches"),
        ),
    ]
    about = f"Grey: residues within {CONTACT} Å. Dots: mutated residues of one cluster in contact."
    return titled(
        {"layer": layers, "width": 340, "height": 340, **ON_CANVAS}, f"Contact map of {title}", about
    )


def touching_hotspots(tables: Tables, *, top: int = 20) -> Spec:
    """The linear clusters that touch in the fold: a row for each group, on the first structure that shows it."""
    groups = needed(tables, "joined_hotspots").filter(pl.col("joined") > 1)
    if groups.is_empty():
        raise NothingToDraw("there is nothing to draw: no two linear clusters touch")
    groups = groups.filter(pl.col("structure") == pl.col("structure").first().over("gene")).head(top)
    ends = pl.col("span").str.split("-").cast(pl.List(pl.Int64))
    bars = (
        groups.with_columns(
            name=pl.Series(
                [
                    f"{gene} {listed(map(span, own.split(';')))}"
                    for gene, own in groups["gene", "hotspots"].rows()
                ]
            ),
            span=pl.col("hotspots").str.split(";"),
        )
        .explode("span")
        .select(
            "name",
            "structure",
            "samples",
            "distance",
            start=ends.list.first() - 0.5,
            end=ends.list.last() + 0.5,
        )
    )
    at = {
        "x": number("start", "Residue", axis={"format": "d"}),
        "x2": {"field": "end"},
        "y": category("name", axis=BARE),
    }
    links = bars.group_by("name", maintain_order=True).agg(pl.min("start"), pl.max("end"))
    mark = {"type": "bar", "color": VERMILION, "stroke": VERMILION, "height": 10}
    layers = [
        layer(links, {"type": "rule", "color": GREY}, **at),
        layer(bars, mark, **at, tooltip=tips("structure", "samples", distance="Closest contact (Å)")),
    ]
    about = "Each row's hotspots lie apart in the sequence, but have mutated residues within 8 Å in the fold."
    return titled(
        {"layer": layers, "width": WIDTH - 240, "height": {"step": 18}}, "Hotspots that touch in 3D", about
    )


#: A published method's name, or GraphPAC's insertion rule.
_ORDER = pl.coalesce("insertion", pl.col("method").replace({"ipac": "iPAC"})).alias("order")
_ORDERS = ("cheapest", "nearest", "farthest", "iPAC")


def rearrangement(tables: Tables) -> Spec:
    """How far each method's order of residues is from the sequence (Figure 2 of Ryslik et al.)."""
    paths = needed(tables, "structure_paths").filter(pl.col("method") != "nmc").sort("gene", "structure")
    if paths.is_empty():
        raise NothingToDraw("there is nothing to draw: only GraphPAC and iPAC reorder the residues")
    several = pl.col("structure").n_unique().over("gene") > 1
    name = pl.when(several).then(pl.format("{} {}", "gene", "structure")).otherwise("gene")
    rows = paths.select(_ORDER, "kendall_tau", name=name)
    size = rows["name"].n_unique()
    used = {name: colour for name, colour in palette(_ORDERS).items() if name in rows["order"]}
    points = layer(
        rows,
        {"type": "circle", "size": 30, "opacity": 0.8},
        x=category(
            "name", axis={"labelAngle": -90, "labelFontSize": 10, "labelOverlap": True, "labelLimit": 70}
        ),
        y=number(
            "kendall_tau",
            "Kendall tau distance",
            scale={"type": "sqrt"},
            axis={"format": ",d", "tickCount": 5},
        ),
        color=colours("order", used),
        tooltip=tips("order", name="Structure", kendall_tau="Kendall tau distance"),
    )
    about = (
        f"Pairs of residues out of sequence order, in {counted(size, 'structure')}, on a square-root scale."
    )
    return titled(
        points | {"width": min(WIDTH - 40, 40 * size + 200), "height": 220},
        "Rearrangement of residues",
        about,
    )


def against_nmc(tables: Tables) -> Spec:
    """Whether a 3D order gives fewer or more clusters than the sequence (Figure 4 of Ryslik et al.)."""
    needed(tables, "structure_paths", method="nmc")
    passed = needed(tables, "structure_clusters").filter("passes_rfdr")
    counts = passed.group_by("gene", "structure", _ORDER).len("clusters")
    linear = counts.filter(order="nmc").select("gene", "structure", linear="clusters")
    shades = {"fewer": BLUE, "as many": GREY, "more": VERMILION}
    gain = pl.col("clusters").cast(pl.Int64) - pl.col("linear").fill_null(0)
    bars = (
        counts.filter(pl.col("order").is_in(_ORDERS))
        .join(linear, on=["gene", "structure"], how="left")
        .group_by("order", rank=gain.sign() + 1)
        .len("structures")
        .with_columns(clusters=pl.lit(pl.Series(list(shades))).gather("rank"))
        .sort(pl.col("order").cast(pl.Enum(_ORDERS)), "rank")
    )
    if bars.is_empty():
        raise NothingToDraw("there is nothing to draw: GraphPAC and iPAC have no significant cluster")
    most = bars.select(pl.sum("structures").over("order").max()).item()
    chart = layer(
        bars,
        {"type": "bar"},
        x=number("structures", "Structures", axis=count_axis(most)),
        y=category("order", axis=BARE),
        color=colours("clusters", shades, "Clusters, against NMC"),
        order={"field": "rank"},
        tooltip=tips("clusters", "structures"),
    )
    about = "Structures with a cluster that passes the rough FDR, for GraphPAC's paths and iPAC."
    return titled(chart | {"width": 420, "height": {"step": 26}}, "Number of clusters, against NMC", about)


FIGURES = (contact_map, touching_hotspots, rearrangement, against_nmc)
