"""Figures of the tests of domains."""

import polars as pl

from oncoscale.plots.labels import point_labels
from oncoscale.plots.parts import (
    BARE,
    FOUND,
    GREY,
    INK,
    VERDICT,
    WIDTH,
    Spec,
    Tables,
    category,
    count_axis,
    counted,
    layer,
    needed,
    none_found,
    number,
    q_text,
    table,
    tips,
    titled,
    verdicts,
)
from oncoscale.plots.words import short_name

_HEIGHT = 190


def domain_enrichment(tables: Tables, *, top: int = 20) -> Spec:
    """The domains that stand out most within their genes: mutations against their expectation."""
    rows = needed(tables, "gene_domains").head(top)
    rows = rows.select(
        "samples",
        "count",
        "expected",
        "q",
        name=pl.Series([short_name(f"{gene}:{domain}") for gene, domain in rows["gene", "domain"].rows()]),
        verdict=VERDICT,
    )
    y, title = category("name", axis=BARE), "Missense mutations, up to three on a residue"
    scale = {"type": "sqrt"}
    bars = {"x": number("count", title, scale=scale, axis={"tickCount": 5}), "y": y, "color": verdicts(rows)}
    layers = [
        layer(
            rows,
            {"type": "bar"},
            **bars,
            tooltip=tips("samples", "q", count="Mutations counted", expected="Expected"),
        ),
        layer(
            rows,
            {"type": "tick", "color": INK, "thickness": 2},
            x=number("expected", title, scale=scale),
            y=y,
        ),
    ]
    about = "Ticks mark the expectation, given the gene's total. The scale is by the square root."
    return titled(
        {"layer": layers, "width": 420, "height": {"step": 17}},
        "Domains with the most missense mutations for their size",
        about,
        none_found(rows),
    )


def domain_alignment(tables: Tables, *, group: str | None = None) -> Spec:
    """A domain family's mutations by aligned position. ``group`` is the family; by default the best."""
    residues = needed(tables, "domain_residues", domain=group)
    families = table(tables, "domain_families").join(residues, on="domain", how="semi", maintain_order="left")
    name = (families if len(families) else residues)["domain"][0]
    residues = residues.filter(domain=name).sort("samples", descending=True, maintain_order=True)
    bars = (
        residues.group_by("position", maintain_order=True)
        .agg(
            tumours=pl.sum("mutations"), members=pl.format("{} {}", "gene", "residue").head(3).str.join(", ")
        )
        .join(
            table(tables, "domain_positions", domain=name).select("position", "q"), on="position", how="left"
        )
        .with_columns(verdict=VERDICT)
        .sort(FOUND.fill_null(False), "tumours", "position", descending=True)
    )
    last, tallest = bars.select(pl.max("position", "tumours")).row(0)
    ceiling = 1.25 * tallest
    named = bars.filter(FOUND).height or 1
    points = [
        (WIDTH * position / (last + 1), _HEIGHT * (1 - (tumours / ceiling) ** 0.5), members)
        for position, tumours, members in bars.select("position", "tumours", "members").rows()
    ]
    heights = {"type": "sqrt", "domain": [0, ceiling], "nice": False}
    chart = layer(
        bars,
        {"type": "bar", "width": max(1, min(8, 0.8 * WIDTH / (last + 1))), "color": GREY},
        x=number(
            "position",
            "Aligned position",
            scale={"domain": [0, last + 1], "nice": False, "padding": 0},
            axis={"format": "d"},
        ),
        y=number(
            "tumours", "Missense mutations (square-root scale)", scale=heights, axis=count_axis(ceiling)
        ),
        color=verdicts(bars),
        tooltip=tips("position", "q", tumours="Missense mutations", members="Most mutated"),
    )
    mutations, genes = int(residues["mutations"].sum()), residues["gene"].n_unique()
    about = f"{counted(mutations, 'missense mutation')} in {counted(genes, 'gene')}"
    about += f"; {q_text(families['q'][0])}." if len(families) else "."
    layers = [chart, point_labels(points, WIDTH, most=named, clear=3)]
    return titled(
        {"layer": layers, "width": WIDTH, "height": _HEIGHT},
        f"Mutations along the {name} domain, over related genes",
        about,
    )


FIGURES = (domain_enrichment, domain_alignment)
