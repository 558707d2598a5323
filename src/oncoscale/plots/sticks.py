"""The sticks, heads and labels of a lollipop, and the domains on its bar.

Vega does the counting and the placing, from plain rows. So the report holds one chart for all genes, and the same
chart is saved from Python. Each layer reads the parameter ``residues``, the protein's length, and follows ``width``.
"""

import polars as pl

from oncoscale.plots.parts import GREY, INK, PALE, Spec, layer, number, pixels, tips

#: The height of the protein's bar, and of a track below it.
TRACK = 16
_DOMAIN_COLOURS = ("#a6cee3", "#f6d98a", "#c9b8e0", "#a8dccb", "#f2b8c6", "#d4d99b", "#e6b89c", "#aab3bd")
#: The tallest heads that are named, whether or not they are the peaks of clusters.
_MOST_LABELS = 8
#: Pixels for a letter of a label, and for a label that stands upright.
_LETTER, _UPRIGHT = 6.7, 12
#: A longer change is named by its residue and kind.
_LONGEST_CHANGE = 16

RESIDUE = number(
    "residue",
    "Residue",
    scale={"domain": [0, {"expr": "residues + 1"}], "nice": False},
    axis={"format": "d", "tickCount": {"expr": "width / 90"}, "tickMinStep": 1},
)


def calculated(**formulas: str) -> list[Spec]:
    return [{"calculate": formula, "as": name} for name, formula in formulas.items()]


def _over(kind: str, *groups: str, **fields: tuple[str, ...]) -> Spec:
    """An ``aggregate``, ``joinaggregate`` or ``window``. Each new field is an operation, and the field it reads."""
    steps = [dict(zip(("op", "field"), how, strict=False)) | {"as": name} for name, how in fields.items()]
    return {kind: steps, "groupby": list(groups)}


def _in_order(*fields: str) -> Spec:
    """A window that runs along the rows, sorted by these fields; descending by one that starts with a minus."""
    order = [{"field": f.lstrip("-"), "order": "descending" if f[0] == "-" else "ascending"} for f in fields]
    return {"sort": order, "ignorePeers": True}


def _x(residue: str) -> str:
    return f"width * ({residue}) / (residues + 1)"


def by_field(field: str, room: int) -> Spec:
    """Colours that the rows bring in ``colour``, with a legend of only the values that they have.

    Its title is a blank, since Vega cannot lay out a legend that has neither entries nor a title.
    """
    legend: Spec = {"columns": {"expr": f"max(2, floor(width / {room}))"}, "symbolOpacity": 1}
    legend |= {"titleOrient": "top", "titlePadding": 0, "titleFontSize": 1}
    return {"field": field, "title": " ", "scale": {"range": {"field": "colour"}}, "legend": legend}


def heads(effects: dict[str, str]) -> list[Spec]:
    """From mutations to a row for each ``residue``, with its ``tumours``, ``changes`` and ``label``.

    Its ``effect`` is the commonest among any likely drivers there, and else among all. ``effects`` has their colours.
    """
    kind = (
        "datum.effect == 'frameshift' ? ' fs' : datum.effect == 'splice' ? ' splice' : datum.effect != 'inframe' ? '' "
        ": test(/delins|>[A-Z]/, datum.change) ? ' delins' : test(/del|>-/, datum.change) ? ' del' "
        ": test(/ins|dup/, datum.change) ? ' ins' : ' indel'"
    )
    named = r"/^([A-Z](?:[a-z]{2})?)[A-Z]*\d.*/"
    site = f"(test({named}, datum.change) ? replace(datum.change, {named}, '$1') : '') + datum.residue"
    numbered = "indexof(datum.change, '' + datum.residue) >= 0"
    plain = f"test({named}, datum.change) && length(datum.change) <= {_LONGEST_CHANGE} && {numbered}"
    whole = f"datum.kinds == 1 && datum.effect != 'splice' && {plain}"
    return [
        *calculated(
            effect="replace(datum.effect, /^(start|stop)_lost$/, 'start or stop lost')",
            change=r"replace(datum.protein_change || datum.effect, /^p\./, '')",
        ),
        {"filter": {"and": ["isValid(datum.residue)", {"field": "effect", "oneOf": list(effects)}]}},
        _over("joinaggregate", "residue", tumours=("distinct", "sample")),
        _over("joinaggregate", "residue", "effect", alike=("count",), driven=("max", "likely")),
        _over("aggregate", "residue", "tumours", "effect", "alike", "driven", "change", times=("count",)),
        _over("window", "residue", place=("row_number",)) | _in_order("-times", "change"),
        *calculated(
            weight="1e7 * datum.driven + datum.alike + 1 / (1 + datum.place)",
            told="pad('' + datum.place, 6, '0', 'left') + datum.change + ' (' + datum.times + ')'",
        ),
        _over(
            "aggregate",
            "residue",
            "tumours",
            lead=("argmax", "weight"),
            all=("values", "told"),
            kinds=("count",),
        ),
        *calculated(
            effect="datum.lead.effect",
            change="datum.lead.change",
            likely="datum.lead.driven > 0",
            colour=f"{effects}[datum.effect]",
            changes=r"replace(join(slice(sort(pluck(datum.all, 'told')), 0, 4), ', '), /(^|, )\d{6}/g, '$1')"
            " + (datum.kinds > 4 ? ', …' : '')",
            label=f"{whole} ? datum.change : {site} + ({kind})",
        ),
    ]


def sticks(y: Spec, level: str, *, down: bool = False, **look: Spec) -> list[Spec]:
    """The layers for rows of `heads`, in which those that must be named have a ``peak``.

    ``level`` is the expression for the pixel at which ``y`` puts ``{}`` tumours. The sticks may hang ``down``.
    ``look`` encodes the heads' colour and opacity.
    """
    circle = {"type": "circle", "size": 46, "opacity": 1, "stroke": PALE, "strokeWidth": 0.5}
    told = tips("residue", "tumours", "changes")
    return [
        layer(None, {"type": "rule", "color": GREY}, x=RESIDUE, y=y, y2={"datum": 0}),
        layer(None, circle, x=RESIDUE, y=y, order={"field": "tumours"}, tooltip=told, **look),
        _labels(level, 1 if down else -1),
    ]


def _labels(level: str, outward: int) -> Spec:
    """Labels that are moved sideways until they clear each other, and then stand beyond every head under them.

    Give each label its ``room``, and let ``slack`` be its head's place less the room of the labels to its left. They
    clear each other if slack never falls from left to right, which holds for the mean of its running maximum from the
    left and its running minimum from the right. A label with a close neighbour stands upright.
    """
    common = "datum.tumours >= max(2, datum.tallest / 25)"
    worthy = f"({common} || datum.sites <= {_MOST_LABELS} || datum.likely && datum.tallest < 3)"
    steps = [
        *calculated(at=_x("datum.residue"), must="isValid(datum.peak) ? 1 : 0"),
        _over("joinaggregate", every=("values", "at"), sites=("count",), tallest=("max", "tumours")),
        _over("window", rank=("row_number",)) | _in_order("-tumours", "-likely", "residue"),
        {"filter": f"datum.must || datum.rank <= {_MOST_LABELS} && {worthy}"},
        _over("window", turn=("row_number",)) | _in_order("-must", "rank"),
        {"filter": f"datum.turn * {_UPRIGHT} <= width"},
        *calculated(half=f"{_LETTER / 2} * length(datum.label) + 3", left="datum.at - datum.half"),
        *calculated(right="datum.at + datum.half"),
        _over("window", before=("lag", "right"), after=("lead", "left")) | _in_order("residue"),
        *calculated(
            upright="isValid(datum.before) && datum.before > datum.left + 6"
            " || isValid(datum.after) && datum.after < datum.right - 6",
            room=f"datum.upright ? {_UPRIGHT} : 2 * datum.half",
        ),
        _over("joinaggregate", total=("sum", "room")),
        _over("window", upto=("sum", "room")) | _in_order("residue"),
        *calculated(slack="datum.at - datum.upto + datum.room / 2"),
        _over("window", most=("max", "slack")) | _in_order("residue"),
        _over("window", least=("min", "slack")) | _in_order("-residue"),
        *calculated(
            x="clamp((datum.most + datum.least) / 2, 0, width + 10 - datum.total) + datum.upto - datum.room / 2"
        ),
        {"flatten": ["every"], "as": ["other"]},
        *calculated(under="abs(datum.other.at - datum.x) < datum.room / 2 - 1 ? datum.other.tumours : 0"),
        _over("aggregate", "label", "tumours", "at", "x", "upright", under=("max", "under")),
        *calculated(
            aside="abs(datum.x - datum.at) > 3",
            head=f"{level.format('datum.tumours')} + {4 * outward}",
            y=f"{level.format('max(datum.tumours, datum.under)')} + {outward} * (datum.aside ? 13 : 6)",
        ),
    ]
    text = {
        "type": "text",
        "angle": {"expr": f"datum.upright ? {90 * outward} : 0"},
        "align": {"expr": "datum.upright ? 'left' : 'center'"},
        "baseline": {"expr": f"datum.upright ? 'middle' : '{'top' if outward > 0 else 'bottom'}'"},
    }
    at = {"x": pixels("x"), "y": pixels("y")}
    leader = {"type": "rule", "color": INK, "strokeWidth": 0.6, "strokeDash": [1.5, 1.5]}
    moved = {"filter": "datum.aside || datum.under > datum.tumours"}
    layers = [
        layer(None, leader, moved, **at, x2={"field": "at"}, y2={"field": "head"}),
        layer(None, text, **at, text={"field": "label"}),
    ]
    return {"transform": steps, "layer": layers}


def stretch(least: float = 2) -> list[Spec]:
    """The pixels ``x`` and ``x2`` of the residues ``start`` to ``end``, at ``least`` so far apart."""
    return calculated(
        margin=f"max(0.5, {least / 2} * (residues + 1) / width - (datum.end - datum.start) / 2)",
        x=_x("datum.start - datum.margin"),
        x2=_x("datum.end + datum.margin"),
    )


def domain_spans(domains: pl.DataFrame) -> pl.DataFrame:
    """Each domain's ``name`` and ``shade``, and the residue ``shown`` from which earlier ones leave the bar to it.

    That is empty for a domain that they mostly cover. The colours go to those that come first.
    """
    free = pl.max_horizontal("start", pl.col("end").cum_max().shift().over("gene") + 1)
    first = pl.struct("gene", "domain").is_first_distinct()
    return (
        domains.sort("gene", "start", "end", descending=[False, False, True])
        .with_columns(free=free, shade=first.cum_sum())
        .with_columns(pl.col("shade").first().over("gene", "domain") - pl.col("shade").first().over("gene"))
        .select(
            "gene",
            "start",
            "end",
            pl.col("shade").clip(0, len(_DOMAIN_COLOURS) - 1).cast(pl.Int64),
            name="domain",
            shown=pl.when(2 * pl.col("free") <= pl.col("start") + pl.col("end")).then("free"),
        )
    )


def protein_bar(top: float) -> Spec:
    """The bar, for a chart whose data is one row."""
    steps = calculated(x=_x("0.5"), x2=_x("residues + 0.5"))
    bar = {"type": "rect", "color": "#d9dee3", "y": top + 3, "y2": top + TRACK - 3}
    return layer(None, bar, *steps, x=pixels("x"), x2={"field": "x2"})


def domain_layers(top: float) -> Spec:
    """Rows of `domain_spans` on the bar. A name stands on its own colour or else in the legend.

    A domain that others cover is a thin line along the bar's lower edge.
    """
    last = len(_DOMAIN_COLOURS) - 1
    steps = [
        {"filter": "isValid(datum.shade)"},
        *calculated(
            about="datum.name + ', residues ' + datum.start + '–' + datum.end",
            start="datum.shown || datum.start",
            y=f"datum.shown ? {top} : {top + TRACK}",
            y2=f"datum.shown ? {top + TRACK} : {top + TRACK + 3}",
            colour=f"{list(_DOMAIN_COLOURS)}[datum.shade]",
            kind=f"datum.shade < {last} ? datum.name : 'other domains'",
        ),
        *stretch(),
        *calculated(fits="datum.shown && datum.x2 - datum.x > 6.4 * length(datum.name) + 2 ? 1 : 0"),
        _over("joinaggregate", "name", named=("max", "fits")),
    ]
    corners = {"x": pixels("x"), "x2": {"field": "x2"}, "y": pixels("y"), "y2": {"field": "y2"}}
    box: Spec = {"type": "rect", "stroke": "white", "strokeWidth": 0.4}
    names = {"type": "text", "fontSize": 10, "y": top + TRACK / 2}
    layers = [
        layer(
            None,
            box,
            {"filter": "!datum.named"},
            **corners,
            fill=by_field("kind", 160),
            tooltip={"field": "about"},
        ),
        layer(
            None,
            box | {"fill": {"expr": "datum.colour"}},
            {"filter": "datum.named"},
            **corners,
            tooltip={"field": "about"},
        ),
        layer(
            None,
            names,
            {"filter": "datum.fits"},
            *calculated(middle="(datum.x + datum.x2) / 2"),
            x=pixels("middle"),
            text={"field": "name"},
        ),
    ]
    return {"transform": steps, "layer": layers}
