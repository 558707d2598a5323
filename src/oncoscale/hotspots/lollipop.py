"""A protein's mutations with its domains and clusters: one chart, and the rows that make it any gene's.

The report fills the `lollipop_template` in the browser, as `lollipop` does here.
"""

import polars as pl

from oncoscale.mutations.marks import FAINT, KEY, with_likely
from oncoscale.overview.oncoplot import EFFECTS
from oncoscale.plots import sticks
from oncoscale.plots.parts import (
    CORNERS,
    FOUND,
    FOUND_LABEL,
    GREY,
    VERMILION,
    WIDTH,
    NothingToDraw,
    Spec,
    Tables,
    counted,
    data,
    layer,
    needed,
    number,
    pixels,
    q_text,
    table,
    titled,
)
from oncoscale.plots.sticks import TRACK, calculated
from oncoscale.plots.words import short_name

HEIGHT = 140
#: Past this many tumours at one residue, heights go by the square root, so that lesser peaks still show.
_LINEAR = 30
_TRACKS = ("Hotspots", "3D clusters")
_CLUSTERS = {"gene": pl.String, "start": pl.Int64, "end": pl.Int64, "name": pl.String, "track": pl.String}
_CLUSTERS |= {"found": pl.Boolean, "cluster": pl.Int64}


def lollipop(tables: Tables, *, gene: str | None = None) -> Spec:
    """A protein's mutations by residue, with its domains and its clusters on the sequence and in 3D."""
    if gene is None:
        gene = needed(tables, "hotspots" if len(table(tables, "hotspots")) else "proteins")["gene"][0]
    mutations = needed(tables, _source(tables), gene=gene)
    own = {
        name: table(tables, name, gene=gene)
        for name in ("proteins", "domains", "hotspots", "structure_clusters")
    }
    rows = lollipop_data({**tables, **own, _source(tables): mutations})
    if rows["protein"].is_empty():
        raise NothingToDraw(f"there is nothing to draw: no mutation of {gene} has a known residue")
    rows["mutations"] = mutation_rows(with_likely(tables, mutations))
    protein = rows["protein"].row(0, named=True)
    spec = titled(_chart() | {"height": protein["height"]}, gene, *protein["about"].split("\n"))
    return spec | {"datasets": {name: data(part)["values"] for name, part in rows.items()}}


def lollipop_template(_tables: Tables) -> Spec:
    """The chart without its ``datasets`` (``mutations``, ``protein`` and ``spans``), ``title`` and ``height``."""
    return titled(_chart(), "Mutations along the protein")


def mutation_rows(mutations: pl.DataFrame) -> pl.DataFrame:
    return mutations.select("sample", "effect", "residue", "protein_change", "likely")


def _source(tables: Tables) -> str:
    return "gene_mutations" if "gene_mutations" in tables else "hotspot_members"


def lollipop_data(tables: Tables) -> dict[str, pl.DataFrame]:
    """For every gene with a placed mutation: a row of ``protein``, and the ``spans`` of its domains and clusters."""
    mutations, domains = table(tables, _source(tables)), table(tables, "domains")
    sites = (
        mutations.drop_nulls("residue")
        .group_by("gene", "residue")
        .agg(tumours=pl.n_unique("sample"), lost=(pl.col("effect") == "stop_lost").any())
    )
    clusters = _clusters(tables, sites)
    ends = pl.concat(
        part.select("gene", length=pl.col(column).cast(pl.Int64))
        for part, column in (
            (table(tables, "proteins"), "length"),
            (table(tables, "hotspots"), "length"),
            (domains, "end"),
        )
    )
    protein = (
        sites.group_by("gene")
        .agg(
            tallest=pl.max("tumours"),
            last=pl.max("residue"),
            inner=pl.when(~pl.col("lost")).then("residue").max(),
        )
        .join(
            mutations.group_by("gene").agg(
                calls=pl.len(), samples=pl.n_unique("sample"), unplaced=pl.col("residue").null_count()
            ),
            on="gene",
        )
        .join(ends.group_by("gene").max(), on="gene", how="left")
        .join(
            clusters.group_by("gene").agg(tracks=pl.max("row"), some=pl.any("found"), every=pl.all("found")),
            on="gene",
            how="left",
        )
        .with_columns(length=pl.max_horizontal("length", "last"))
        .select(
            "gene",
            "length",
            "tallest",
            height=HEIGHT + 5 + TRACK * (1 + pl.col("tracks").fill_null(0)),
            about=_about(tables),
        )
        .sort("gene")
    )
    return {"protein": protein, "spans": pl.concat([sticks.domain_spans(domains), clusters], how="diagonal")}


def _about(tables: Tables) -> pl.Expr:
    def counts(column: str, noun: str) -> pl.Expr:
        digits = pl.col(column).cast(pl.String).str.replace(r"(\d)(\d{3})$", "$1,$2")
        return digits + pl.when(pl.col(column) == 1).then(pl.lit(f" {noun}")).otherwise(pl.lit(f" {noun}s"))

    return pl.concat_str(
        counts("calls", "non-silent mutation") + " in " + counts("samples", "tumour"),
        pl.lit(", only those in clusters" * ("gene_mutations" not in tables)),
        pl.when(pl.col("unplaced") > 0).then(
            "; " + counts("unplaced", "mutation") + " without a residue not drawn"
        ),
        pl.when(pl.col("inner") == pl.col("length")).then(pl.lit(". The protein may be longer than drawn")),
        pl.when("some").then(pl.lit(f". Orange clusters: {FOUND_LABEL}")),
        pl.when(~pl.col("every")).then(pl.lit(". Grey clusters are not significant")),
        pl.lit("." + f"\n{KEY}" * ("driver_mutations" in tables)),
        ignore_nulls=True,
    )


def _clusters(tables: Tables, sites: pl.DataFrame) -> pl.DataFrame:
    """The stretches of hotspots and the residues of 3D clusters, each on its track's ``row`` below the bar.

    A significant cluster's most mutated residue is its ``peak``.
    """
    linear, spatial = table(tables, "hotspots"), table(tables, "structure_clusters", FOUND)
    rows: list[tuple[object, ...]] = []
    for track, clusters in zip(_TRACKS, (linear, spatial), strict=True):
        for row in clusters.with_columns(found=FOUND.fill_null(False)).iter_rows(named=True):
            tumours = f", {counted(row['samples'], 'tumour')}" if row.get("samples") else ""
            name = f"{short_name(row['feature']) if row['feature'] else row['method']}{tumours}, {q_text(row['q'])}"
            ends = (
                [(int(at),) * 2 for at in row["residues"].split(";")]
                if "residues" in row
                else [(row["start"], row["end"])]
            )
            number = len(rows)
            rows += [(row["gene"], *pair, name, track, row["found"], number) for pair in ends]
    spans = pl.DataFrame(rows, _CLUSTERS, orient="row").unique(
        ["gene", "track", "start", "end"], keep="first", maintain_order=True
    )
    peaks = (
        spans.filter("found")
        .select("gene", "cluster", residue=pl.int_ranges("start", pl.col("end") + 1))
        .explode("residue")
        .join(sites, on=["gene", "residue"])
        .sort("tumours", "residue", descending=[True, False])
        .unique("cluster", keep="first")
        .select("cluster", peak="residue")
    )
    below = (pl.col("track") == _TRACKS[1]).rank("dense").over("gene").cast(pl.Int64)
    return (
        spans.join(peaks, on="cluster", how="left", maintain_order="left")
        .drop("cluster")
        .with_columns(row=below)
    )


def _chart() -> Spec:
    params = {
        "residues": "data('protein')[0].length",
        "power": f"data('protein')[0].tallest > {_LINEAR} ? 0.5 : 1",
        "ceiling": "max(4, data('protein')[0].tallest * pow(1.2, 1 / power))",
        "tens": "pow(10, floor(log(ceiling) / LN10))",
        "tick": "tens * (ceiling < 2 * tens ? 1 : ceiling < 5 * tens ? 2 : 5)",
    }
    step = "ceiling < 7 ? 1 : ceiling < 13 ? 2 : ceiling < 26 ? 5 : 10"
    y = number(
        "tumours",
        scale={
            "type": "pow",
            "exponent": {"expr": "power"},
            "domain": [0, {"expr": "ceiling"}],
            "range": [HEIGHT, 0],
            "nice": False,
        },
        axis={
            "title": {"expr": "power < 1 ? 'Tumours (square-root scale)' : 'Tumours'"},
            "titleY": HEIGHT / 2,
            "format": ",d",
            "values": {
                "expr": f"power < 1 ? [0, tick / 10, tick / 2, tick] : sequence(0, ceiling + 0.1, {step})"
            },
            "labelOverlap": False,
        },
    )
    peak = {"lookup": "residue", "from": {"data": {"name": "spans"}, "key": "peak", "fields": ["peak"]}}
    layers = [
        {"data": {"name": "spans"}, **_cluster_layers()},
        {"data": {"name": "protein"}, **sticks.protein_bar(HEIGHT)},
        {"data": {"name": "spans"}, **sticks.domain_layers(HEIGHT)},
        {
            "data": {"name": "mutations"},
            "transform": [*sticks.heads(EFFECTS), peak],
            "layer": sticks.sticks(
                y,
                f"{HEIGHT} * (1 - pow({{}} / ceiling, power))",
                color=sticks.by_field("effect", 110),
                fillOpacity=FAINT,
            ),
        },
    ]
    return {
        "params": [{"name": name, "expr": formula} for name, formula in params.items()],
        "layer": layers,
        "resolve": {"scale": {"fill": "independent"}},
        "width": WIDTH,
    }


def _cluster_layers() -> Spec:
    """The tracks below the bar with their names, and a shade behind each hotspot."""
    top = f"{HEIGHT + 3} + {TRACK} * datum.row"
    steps = [
        {"filter": "isValid(datum.track)"},
        *sticks.stretch(),
        *calculated(y=f"{top} + 3", y2=f"{top} + {TRACK - 3}", middle=f"{top} + {TRACK / 2}"),
    ]
    told, across = {"field": "name"}, {"x": pixels("x"), "x2": {"field": "x2"}}
    shade = {"type": "rect", "color": "#fbe9dc", "y": 0, "y2": HEIGHT}
    box = {"type": "rect", "color": {"expr": f"datum.found ? '{VERMILION}' : '{GREY}'"}}
    once = {"aggregate": [{"op": "count", "as": "spans"}], "groupby": ["track", "middle"]}
    layers = [
        layer(
            None, shade, {"filter": f"datum.found && datum.track == '{_TRACKS[0]}'"}, **across, tooltip=told
        ),
        layer(None, box, **CORNERS, tooltip=told),
        layer(
            None,
            {"type": "text", "align": "right", "x": -6},
            once,
            y=pixels("middle"),
            text={"field": "track"},
        ),
    ]
    return {"transform": steps, "layer": layers}
