"""What is known of each tumour besides its alterations: the tracks below an oncoplot."""

from collections.abc import Sequence

import polars as pl

from oncoscale.plots import grid
from oncoscale.plots.parts import GREY, NothingToDraw, Spec, Tables, colours, number, table, tips

#: Muted colours, none of which could pass for that of an alteration.
PALETTE = ("#2f3e73", "#d8c69a", "#7d2e46", "#93ad94", "#b0a6d6", "#1f5f5b", "#f0e442", "#8c7b6b", "#c9d1d9")
#: The ends of the scale of a track of numbers.
RAMP = ("#ece4d0", "#2f3e73")
#: Values that have the same colour in every track.
FIXED = {"I": "#cdd3e6", "II": "#97a2c6", "III": "#606fa0", "IV": "#2f3e73"}
FIXED |= {"measured": "#8c7b6b", "not measured": "#ece4d0"}
_USUAL = ("stage", "group", "panel", "copy number", "main_process")


def all_tracks(tables: Tables) -> pl.DataFrame:
    """Each track's ``column``, ``sample`` and ``value``. A clinical column replaces one of ours of its name."""
    samples, clinical = tables["samples"], table(tables, "clinical")
    measured = pl.when("has_copy_number").then(pl.lit("measured")).otherwise(pl.lit("not measured"))
    own = {"group": pl.col("stratum"), "panel": pl.col("panel").fill_null("exome"), "copy number": measured}
    main = table(tables, "tumour_processes").select(
        column=pl.lit("main_process"), sample="sample", value="main_process"
    )
    ours = pl.concat(
        [samples.select("sample", **own).unpivot(index="sample", variable_name="column"), main],
        how="diagonal",
    )
    ours = ours.drop_nulls().join(clinical, on="column", how="anti", maintain_order="left")
    return pl.concat([ours.select(clinical.columns), clinical])


def usual_tracks(tracks: pl.DataFrame) -> list[str]:
    """The stage, the groups, the assays and the main process, where they vary."""
    rows = {name: tracks.filter(column=name).drop("column") for name in _USUAL}
    if rows["stage"].equals(rows["group"].filter(pl.col("value") != "unknown")):
        del rows["group"]
    return [name for name, own in rows.items() if own["value"].n_unique() > 1]


def chosen_tracks(tables: Tables, wanted: Sequence[str] | None) -> dict[str, pl.DataFrame]:
    """The ``sample`` and ``value`` of each track that is wanted, in any letter case; by default the usual ones."""
    tracks = all_tracks(tables)
    if wanted is None:
        names = usual_tracks(tracks)
    else:
        known = tracks["column"].unique(maintain_order=True)
        spelled = {name.casefold(): name for name in known} | {name: name for name in known}
        try:
            names = [spelled.get(name) or spelled[name.casefold()] for name in wanted]
        except KeyError as error:
            raise NothingToDraw(f"no track is named {error}; the tracks are: {', '.join(known)}") from None
    return {name: tracks.filter(column=name).drop("column") for name in names}


def track_layer(name: str, rows: pl.DataFrame, columns: int, shift: int) -> Spec:
    """A track's cells. Its categories take their colours from ``shift`` places along the palette."""
    numbers = rows["value"].cast(pl.Float64, strict=False)
    if numbers.drop_nulls().n_unique() > len(PALETTE):
        rows = rows.with_columns(numbers).drop_nulls()
        colour = number("value", name, scale={"range": list(RAMP)}, legend={"direction": "horizontal"})
    else:
        common = rows["value"].value_counts().sort("count", "value", descending=[True, False])["value"]
        shown = {
            value: PALETTE[place % len(PALETTE)]
            for place, value in enumerate(sorted(common.head(len(PALETTE))), shift)
        }
        if set(shown) <= set(FIXED):
            shown = {value: FIXED[value] for value in shown}
        if len(common) > len(shown):
            rest = f"{len(common) - len(shown)} more"
            rows = rows.with_columns(pl.col("value").replace(common[len(shown) :].to_list(), [rest]))
            shown[rest] = GREY
        longest = max(map(len, shown), default=0)
        colour = colours("value", shown, name, columns=11 if longest < 6 else 6 if longest < 14 else 3)
    return grid.cells(rows.sort("x"), columns, inset=3, color=colour, tooltip=tips("value"))
