"""Groups side by side: odds ratios, oncoplots, lollipops and burden."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from oncoscale.comparisons.tables import THIS_COHORT
from oncoscale.defaults import WHOLE_COHORT
from oncoscale.hotspots.lollipop import HEIGHT, lollipop_data, mutation_rows
from oncoscale.overview.oncoplot import EFFECT, EFFECTS, alterations, assayed_for, cell_style
from oncoscale.plots import grid, sticks
from oncoscale.plots.forest import forest, interval_text, ratio_text
from oncoscale.plots.parts import (
    BARE,
    BLUE,
    GREY,
    INK,
    ON_CANVAS,
    VERDICT,
    VERMILION,
    WIDTH,
    NothingToDraw,
    Spec,
    Tables,
    category,
    colours,
    counted,
    data,
    layer,
    needed,
    none_found,
    number,
    p_text,
    percent,
    q_text,
    table,
    titled,
    verdicts,
)
from oncoscale.plots.words import capital, group_name, short_name, worded

_MOST_PANELS, _MOST_BOXES = 4, 30
_PER_MEGABASE = "Non-silent mutations per megabase"
#: Pixels between two oncoplots, which hold the percentages.
_GAP = 48
_HANGING_LABELS = 40


def _differences(tables: Tables) -> pl.DataFrame:
    """The rows of the whole cohort. A folder of format 1 has no others."""
    return table(tables, "differences", pl.col("cancer_type").fill_null(WHOLE_COHORT) == WHOLE_COHORT)


def odds_ratios(tables: Tables, *, group: str | None = None, top: int = 20) -> Spec:
    """A forest plot of the features that differ most, in a group against the others."""
    needed(tables, "differences")
    rows, groups = (
        _differences(tables).drop_nulls("odds_ratio"),
        table(tables, "group_burden")["group"].sort(),
    )
    other = "".join(table(tables, "atlas_types", pl.col("compared"))["type"]) or "the others"
    if other != "the others":
        group = THIS_COHORT
    elif len(groups) == 2 and (group is None or group in groups):
        group = group or groups[1]
        other, turned = groups.filter(groups != group)[0], rows.filter(pl.col("group") != group)
        inverse = {"odds_ratio": "odds_ratio", "low": "high", "high": "low"}
        turned = turned.with_columns(
            **{name: 1 / pl.col(source) for name, source in inverse.items()},
            frequency="other_frequency",
            other_frequency="frequency",
            group=pl.lit(group),
        )
        rows = pl.concat([rows.filter(group=group), turned]).sort("q", "p", "genes")
    rows = (
        rows.unique("genes", keep="first", maintain_order=True) if group is None else rows.filter(group=group)
    )
    if rows.is_empty():
        raise NothingToDraw(f"there is nothing to draw: no odds ratios{f' for group {group}' * bool(group)}")
    rows = rows.head(top).sort("odds_ratio", descending=True, maintain_order=True)
    cells, own, other = rows.to_dicts(), group_name(group or "its group"), group_name(other)
    names = [short_name(row["genes"]) + f" in {group_name(row['group'])}" * (group is None) for row in cells]
    columns = {
        capital(own): [percent(row["frequency"]) for row in cells],
        capital(other) + " " * (other == own): [percent(row["other_frequency"]) for row in cells],
        "Odds ratio": [interval_text(row["odds_ratio"], row["low"], row["high"]) for row in cells],
        "Fisher's p": [p_text(row["fisher_p"]) for row in cells],
        "q": [p_text(row["q"]) for row in cells],
    }
    drawn = rows.select("low", "high", "q", name=pl.Series(names), ratio="odds_ratio")
    about = (
        "Percentages are of the tumours assayed. Odds ratios, 95% intervals and Fisher's p are of the plain "
    )
    about += "counts. The q-values allow for mutation burden"
    about += "." if group == THIS_COHORT else " and cancer type."
    title = f"Frequencies in {own if group else 'each group'} against {other}"
    return titled(forest(drawn, "Odds ratio", ("rarer", "commoner"), columns), title, about, none_found(rows))


def _members(tables: Tables) -> tuple[pl.Series, list[str]]:
    """Each tumour's group, row for row with ``samples``, and the groups from the largest down."""
    groups = needed(tables, "group_burden").sort("samples", "group", descending=[True, False])["group"]
    tumours = needed(tables, "tumour_burden").select("sample", "group")
    return needed(tables, "samples").join(tumours, on="sample", how="left", maintain_order="left")["group"], [
        *groups
    ]


def _differing(tables: Tables) -> list[str]:
    """The single features that were compared and can be drawn, those that differ most first."""
    drawable = {*table(tables, "proteins")["gene"], *table(tables, "event_genes")["event"]}
    return [name for name in dict.fromkeys(_differences(tables)["genes"]) if name in drawable]


def group_oncoplots(tables: Tables, *, genes: Sequence[str] = (), top: int = 15) -> Spec:
    """Oncoplots of the largest groups, side by side, with the same genes."""
    member, groups = _members(tables)
    names, shown = list(dict.fromkeys(genes)) or _differing(tables)[:top], sorted(groups[:_MOST_PANELS])
    if not names:
        raise NothingToDraw("there is nothing to draw: no feature was compared")
    found, assayed = alterations(tables, names), assayed_for(tables, names)
    altered = np.zeros_like(assayed)
    for part in found:
        altered[part["row"].to_numpy(), part["tumour"].to_numpy()] = True
    assayed |= altered
    rank = np.arange(len(names)) if genes else np.argsort(-altered.sum(axis=1), kind="stable")
    tops, kinds = np.argsort(rank) * grid.ROW, {kind for part in found for kind in part["kind"]}
    rows = pl.DataFrame({"row": range(len(names)), "y": tops, "gene": names})
    width, panels = WIDTH // len(shown) - _GAP, list[Spec]()
    for group in shown:
        own = np.flatnonzero(member.eq_missing(group))
        order = own[grid.waterfall(altered[rank][:, own], panels=len(shown))]
        drawn = tables["samples"].select("sample").with_row_index("tumour")[order].with_row_index("x")
        layers = [grid.bands(assayed[:, order], tops.tolist())]
        for part, inset in zip(found[::-1], (1, 5 if len(found[1]) else 1), strict=True):
            cells = part.join(rows, on="row").join(drawn, on="tumour").sort("y", "x")
            cells = cells.select("x", "y", "kind", "sample", "gene", "change")
            layers.append(grid.cells(cells, len(order), inset=inset, **cell_style(kinds)))
        counts = zip(tops.tolist(), altered[:, own].sum(axis=1), assayed[:, own].sum(axis=1), strict=True)
        layers.append(
            grid.row_labels({y: percent(hit / size) for y, hit, size in counts if size}, width + 32, "right")
        )
        if not panels:
            layers.append(grid.row_labels(dict(rows.select("y", worded("gene")).rows()), -6, "right"))
        head = {
            "text": f"{group_name(group)} ({len(own):,})",
            "fontSize": 11,
            "frame": "group",
            "limit": width + 30,
        }
        panels.append({"layer": layers, "width": width, "height": len(names) * grid.ROW, "title": head})
    about = "Percentages are of each group's assayed tumours." + " White: not assayed." * (not assayed.all())
    about += f" The {len(shown)} largest of {len(groups):,} groups." * (len(groups) > len(shown))
    title = "Chosen genes in each group" if genes else "The genes that differ most between the groups"
    return titled(
        {"hconcat": panels, "spacing": 14, **ON_CANVAS},
        title,
        about,
        "" if genes else none_found(_differences(tables)),
    )


def mirrored_lollipop(tables: Tables, *, gene: str | None = None, group: str | None = None) -> Spec:
    """A protein's mutations in one group, upwards, and in the others, downwards, as shares of their tumours."""
    member, groups = _members(tables)
    if gene is None:
        gene = next((name for name in _differing(tables) if name in tables["proteins"]["gene"]), "")
    mutations = needed(tables, "gene_mutations", gene=gene).with_columns(likely=True)
    best = _differences(tables).filter(genes=gene)["group"]
    group = group or next((name for name in best if name in groups), groups[0])
    if group not in groups:
        raise NothingToDraw(f"no group is named {group!r}; the groups are: {', '.join(sorted(groups))}")
    rest = group_name(groups[groups[0] == group]) if len(groups) == 2 else "the other groups"
    own = {name: table(tables, name, gene=gene) for name in ("proteins", "domains")}
    whole = lollipop_data({**own, "gene_mutations": mutations})
    if whole["protein"].is_empty():
        raise NothingToDraw(f"there is nothing to draw: no mutation of {gene} has a known residue")
    assayed, sides, counts, ceiling = assayed_for(tables, [gene])[0], [], [], 1e-3
    for name, inside in ((group_name(group), member == group), (rest, member != group)):
        samples = tables["samples"]["sample"].filter(inside.fill_null(False).to_numpy() & assayed)
        calls = mutations.filter(pl.col("sample").is_in(samples.implode()))
        counts.append(f"{calls['sample'].n_unique():,} of {counted(len(samples), 'tumour')} in {name}")
        sides.append((name, calls, max(len(samples), 1)))
        heights = calls.drop_nulls("residue").group_by("residue").agg(pl.n_unique("sample"))["sample"]
        ceiling = max([ceiling, *(1.25 * heights / len(samples))])
    bottom, present = (
        2 * HEIGHT + sticks.TRACK,
        set(mutations.drop_nulls("residue").select(EFFECT).to_series()),
    )
    colour = colours("effect", {name: own for name, own in sorted(EFFECTS.items()) if name in present})
    layers = [
        {"data": data([{}]), **sticks.protein_bar(HEIGHT)},
        {"data": data(whole["spans"]), **sticks.domain_layers(HEIGHT)},
    ]
    for (name, calls, size), (base, end) in zip(sides, ((HEIGHT, 0), (bottom - HEIGHT, bottom)), strict=True):
        axis = {"format": ".2~p", "tickCount": 4, "orient": "left", "titleY": (base + end) / 2}
        axis |= {"titleLimit": HEIGHT, "titleFontWeight": "bold"}
        scale = {"domain": [0, ceiling], "range": [base, end], "nice": False}
        y = number("share", capital(name), scale=scale, axis=axis)
        level = f"({base} + {(end - base) / ceiling / size} * {{}})"
        steps = [*sticks.heads(EFFECTS), *sticks.calculated(share=f"datum.tumours / {size}")]
        own_layers = sticks.sticks(y, level, down=end > 0, color=colour)
        layers.append({"data": data(mutation_rows(calls)), "transform": steps, "layer": own_layers})
    spec = {
        "params": [{"name": "residues", "value": whole["protein"]["length"][0]}],
        "layer": layers,
        "resolve": {"scale": {"y": "independent", "fill": "independent"}},
        "width": WIDTH,
        "height": bottom + _HANGING_LABELS,
    }
    about = "Heights are the share of each side's assayed tumours with a mutation at the residue."
    return titled(
        spec, f"{gene} in {group_name(group)} and in {rest}", f"Mutated in {' and '.join(counts)}.", about
    )


def _ranges(rows: pl.DataFrame, colour: Spec) -> Spec:
    """Rows of ``name``, ``low``, ``median``, ``high`` and ``text``, on a scale that is logarithmic but holds 0."""
    largest = max(*rows["high"], 1)
    ticks = [0, *(tick for tick in (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000) if tick <= 1.5 * largest)]
    scale = {"type": "symlog", "constant": 0.1, "domain": [0, 1.5 * largest], "nice": False}
    x = number("median", _PER_MEGABASE, scale=scale, axis={"values": ticks, "format": ",.3~r", "grid": True})
    y = category("name", axis=BARE)
    layers = [
        layer(
            None,
            {"type": "rule", "strokeWidth": 6},
            x=x | {"field": "low"},
            x2={"field": "high"},
            y=y,
            color=colour,
        ),
        layer(None, {"type": "tick", "color": INK, "thickness": 2, "size": 12, "opacity": 1}, x=x, y=y),
        layer(None, {"type": "text", "align": "left", "x": 410}, y=y, text={"field": "text"}),
    ]
    return {"data": data(rows), "layer": layers, "width": 400, "height": {"step": 17}}


def burden_by_group(tables: Tables) -> Spec:
    """Each group's median and quartiles of burden per megabase, with its test."""
    every = needed(tables, "group_burden")
    rows = every.sort("samples", "group", descending=[True, False]).head(_MOST_BOXES).sort("group")
    cells = rows.to_dicts()
    drawn = rows.select(
        "median",
        name=pl.Series([f"{group_name(row['group'])} ({row['samples']:,})" for row in cells]),
        low="lower_quartile",
        high="upper_quartile",
        text=pl.Series([f"{ratio_text(row['median'])}, {q_text(row['q'])}" for row in cells]),
        verdict=VERDICT,
    )
    about = "Medians and quartiles. Each group is tested against the others, within cancer type and assay."
    about += f" The {len(rows)} largest of {len(every):,} groups." * (len(every) > len(rows))
    about += " In brackets: its tumours."
    return titled(_ranges(drawn, verdicts(drawn)), "Mutation burden in each group", about)


def burden_among_types(tables: Tables) -> Spec:
    """The cohort's burden per megabase among the atlas's types."""
    types, own = needed(tables, "atlas_types"), needed(tables, "tumour_burden")["per_megabase"].to_numpy()
    ours = dict(zip(("low", "median", "high"), np.quantile(own, [0.1, 0.5, 0.9]), strict=True))
    theirs = types.select(
        "median",
        low="lowest_decile",
        high="highest_decile",
        name="type",
        fill=pl.when("compared").then(pl.lit(BLUE)),
    )
    rows = pl.concat(
        [theirs, pl.DataFrame([ours | {"name": THIS_COHORT, "fill": VERMILION}])], how="diagonal"
    )
    rows = rows.sort("median", "name", descending=[True, False]).with_columns(pl.col("fill").fill_null(GREY))
    rows = rows.with_columns(text=pl.Series([ratio_text(value) for value in rows["median"]]))
    about = "Medians, with the middle 80% of tumours. Pipelines differ, and panels give more per megabase than exomes."
    return titled(
        _ranges(rows, category("fill", scale=None)), "Mutation burden among the atlas's cancer types", about
    )


FIGURES = (odds_ratios, group_oncoplots, mirrored_lollipop, burden_by_group, burden_among_types)
