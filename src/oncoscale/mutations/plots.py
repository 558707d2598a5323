"""Figures of driver mutations: by tumour or gene, their number, and by gene set."""

import polars as pl

from oncoscale.defaults import SMALLEST_COHORT
from oncoscale.mutations.marks import IS_LIKELY, LABEL, driven_genes, with_likely
from oncoscale.mutations.settings import CAVEAT, LIKELY
from oncoscale.overview.oncoplot import grouped_oncoplot
from oncoscale.plots.parts import (
    BARE,
    GREY,
    VERMILION,
    NothingToDraw,
    Spec,
    Tables,
    category,
    colours,
    count_axis,
    counted,
    data,
    layer,
    needed,
    number,
    percent,
    table,
    tips,
    titled,
)

_KINDS = {f"likely driver (probability {LIKELY} or more)": VERMILION, "other mutation": GREY}
_BARS: Spec = {"width": 360, "height": {"step": 18}}
#: The most genes that are drawn of one set.
_SET_GENES = 5


def _kind(likely: pl.Expr) -> pl.Expr:
    return likely.replace_strict(dict(zip((True, False), _KINDS, strict=True)), return_dtype=pl.String)


def driver_mutations(tables: Tables, *, top: int = 30) -> Spec:
    """Of a few tumours, the likeliest drivers with their reasons; of a cohort, the likely drivers in each gene."""
    listed, tumours = needed(tables, "driver_mutations"), len(tables["tumour_drivers"])
    if tumours >= SMALLEST_COHORT:
        return _by_gene(tables, top)
    rows = listed.head(top).sort("sample", maintain_order=True)
    rows = rows.select("sample", "probability", "reason", mutation=LABEL, kind=_kind(IS_LIKELY))
    rows = rows.unique(["sample", "mutation"], keep="first", maintain_order=True)
    y = category("mutation", axis=BARE)
    x = number(
        "probability", "Probability of being a driver", scale={"domain": [0, 1]}, axis={"tickCount": 5}
    )
    layers = [
        layer(
            None,
            {"type": "bar"},
            x=x,
            y=y,
            color=colours("kind", _KINDS),
            tooltip=tips("mutation", "probability", "reason"),
        ),
        layer(
            None,
            {"type": "text", "align": "left"},
            x={"value": _BARS["width"] + 8},
            y=y,
            text={"field": "reason"},
        ),
    ]
    title = "Driver mutations" if len(listed) <= top else f"The {top} likeliest driver mutations"
    panels = {
        "facet": {"row": category("sample", header={"labelOrient": "top", "labelAnchor": "start"})},
        "spec": {"layer": layers, **_BARS},
        "resolve": {"scale": {"y": "independent"}},
        "spacing": 6,
    }
    return titled({"data": data(rows), **panels}, title, CAVEAT)


def _by_gene(tables: Tables, top: int) -> Spec:
    every = driven_genes(tables)
    genes = every.head(top)
    if genes.is_empty():
        raise NothingToDraw("there is nothing to draw: no mutation is a likely driver")
    mutations = with_likely(tables, needed(tables, "gene_mutations").join(genes, on="gene", how="semi"))
    counts = mutations.group_by("gene", "likely").len("mutations")
    rows = genes.join(counts, on="gene").sort("likely", "mutations", "gene", descending=[True, True, False])
    bars = layer(
        rows.select("gene", "mutations", kind=_kind(pl.col("likely"))),
        {"type": "bar"},
        x=number("mutations", "Non-silent mutations", axis=count_axis(len(mutations))),
        y=category("gene", axis=BARE),
        color=colours("kind", _KINDS),
        order={"field": "kind"},
        tooltip=tips("gene", "mutations", kind="Judged as"),
    )
    chosen = f"Of {counted(len(every), 'gene')} with a likely driver, the {top} in most tumours." * (
        len(every) > top
    )
    return titled(bars | _BARS, "Likely drivers among each gene's mutations", chosen, CAVEAT)


def drivers_per_tumour(tables: Tables) -> Spec:
    """How many tumours have each number of likely driver mutations."""
    counts = needed(tables, "tumour_drivers")["likely_drivers"]
    last, most = (int(counts.quantile(share, "higher") or 0) for share in (0.98, 1))
    tally = dict(counts.clip(0, last).value_counts().rows())
    rows = [
        {"drivers": f"{n}+" if n == last < most else str(n), "tumours": tally.get(n, 0)}
        for n in range(last + 1)
    ]
    bars = layer(
        rows,
        {"type": "bar", "color": VERMILION},
        x=category(
            "drivers",
            f"Likely driver mutations in a tumour (probability {LIKELY} or more)",
            axis=BARE | {"labelAngle": 0, "labelOverlap": True},
        ),
        y=number("tumours", "Tumours", axis=count_axis(max(tally.values()))),
        tooltip=tips("tumours", drivers="Likely drivers"),
    )
    return titled(bars | {"width": 400, "height": 140}, "Likely drivers in each tumour", CAVEAT)


def set_oncoplot(tables: Tables, *, top: int = 10) -> Spec:
    """Likely driver mutations by tumour, with genes grouped by the sets of `--gene-sets`."""
    needed(tables, "set_drivers")
    sets = table(tables, "set_drivers", pl.col("samples") > 0)
    if sets.is_empty():
        raise NothingToDraw("there is nothing to draw: no gene set holds a likely driver")
    groups = {
        row["gene_set"]: (row["drivers"].split(";"), percent(row["share"]))
        for row in sets.head(top).to_dicts()
    }
    title = "Share of tumours with a likely driver, by gene set"
    title += f": the first {top} of {counted(len(sets), 'set')}" * (len(sets) > top)
    return grouped_oncoplot(tables, groups, _SET_GENES, title)


FIGURES = (driver_mutations, drivers_per_tumour, set_oncoplot)
