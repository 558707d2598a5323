"""The lollipop, as Vega draws it."""

import itertools

import numpy as np
import polars as pl
import pytest
import vl_convert
from scene import drawn

from oncoscale.hotspots.lollipop import lollipop, lollipop_data, lollipop_template, mutation_rows
from oncoscale.plots.labels import text_width
from oncoscale.tables import declared_tables


def tables_of(calls, length=400, **more):
    """The tables of one gene, G. A call is a change, its residue, its effect, and how many tumours have it."""
    rows = [
        {"gene": "G", "sample": f"S{residue}-{change}-{n}", "residue": residue, "effect": effect}
        | {"protein_change": change}
        for change, residue, effect, tumours in calls
        for n in range(tumours)
    ]
    given = {"gene_mutations": rows, "proteins": [{"length": length}], **more}
    return {
        name: pl.DataFrame([{"gene": "G"} | row for row in own], declared_tables()[name].schema)
        for name, own in given.items()
    }


def labels(spec):
    return [item for item in drawn(spec, "text") if item.get("baseline") != "middle" or item.get("angle")]


def hotspot(residue):
    return {"feature": f"G:{residue}", "start": residue, "end": residue, "samples": 2, "q": 0.05}


def test_heads_count_tumours_and_the_rest_is_said():
    tables = tables_of(
        [("p.G12D", 12, "missense", 6), ("p.G12V", 12, "missense", 2), (None, None, "splice", 1)]
    )
    tables["gene_mutations"] = pl.concat([tables["gene_mutations"], tables["gene_mutations"].head(1)])
    spec = lollipop(tables)
    assert [head["tooltip"] for head in drawn(spec, "symbol")] == [
        {"Residue": 12, "Tumours": 8, "Changes": "G12D (7), G12V (2)"}
    ]
    assert "10 non-silent mutations in 9 tumours; 1 mutation without a residue" in spec["description"]


def test_labels_keep_the_kind_of_change():
    calls = [
        ("p.V20E", 20, "missense", 9),
        *(
            ("p.E80_A84del", 80, "inframe", 5),
            ("p.ELREA80del", 80, "inframe", 2),
            ("p.E80K", 80, "missense", 1),
        ),
        *(("p.D140_N141insG", 140, "inframe", 3), ("p.D140dup", 140, "inframe", 2)),
        ("p.L200_P206delinsSTVW", 200, "inframe", 4),
        *(("p.T260fs", 260, "frameshift", 3), ("p.T260Nfs*3", 260, "frameshift", 1)),
        *(("p.R320*", 320, "nonsense", 3), ("p.R320Q", 320, "missense", 2)),
        ("p.T380T", 380, "splice", 3),
    ]
    wanted = {"V20E", "E80 del", "D140 ins", "L200 delins", "T260 fs", "R320", "T380 splice"}
    assert {label["text"] for label in labels(lollipop(tables_of(calls)))} == wanted


@pytest.mark.parametrize("width", [280, 720])
def test_every_significant_cluster_is_named_and_no_labels_collide(width):
    rng = np.random.default_rng(0)
    residues = rng.choice(np.arange(1, 401), 150, replace=False).tolist()
    calls = [
        (f"p.A{at}V", at, "missense", 2 if n < 14 else 1 + int(rng.geometric(0.1)))
        for n, at in enumerate(residues)
    ]
    spatial = [{"feature": "G:3D-1", "residues": f"{residues[13]}", "q": 0.01}]
    tables = tables_of(calls, hotspots=list(map(hotspot, residues[:13])), structure_clusters=spatial)
    placed = sorted(labels(lollipop(tables) | {"width": width}), key=lambda label: label["x"])
    assert {f"A{at}V" for at in residues[:14]} <= {label["text"] for label in placed}
    halves = [5.5 if label["angle"] else text_width(label["text"]) / 2 for label in placed]
    for (a, left), (b, right) in itertools.pairwise(zip(placed, halves, strict=True)):
        assert b["x"] - a["x"] >= left + right


def test_a_domain_is_named_on_its_own_colour_or_in_the_legend():
    spans = [
        ("Sema_MET", 25, 516),
        ("Sema", 52, 487),
        ("PSI", 480, 700),
        ("Pkinase", 1096, 1355),
        ("PTKc", 1100, 1361),
    ]
    domains = [dict(zip(("domain", "start", "end"), span, strict=True)) for span in spans]
    spec = lollipop(tables_of([("p.V20E", 20, "missense", 1)], 1390, domains=domains))
    boxes = [box for box in drawn(spec, "rect") if "tooltip" in box]
    names = [text for text in drawn(spec, "text") if text["fontSize"] == 10]
    assert {text["text"] for text in names} == {"Sema_MET", "PSI", "Pkinase"}
    for text in names:
        (under,) = [
            b for b in boxes if 0 < text["x"] - b["x"] < b["width"] and 0 < text["y"] - b["y"] < b["height"]
        ]
        assert under["tooltip"].startswith(f"{text['text']}, ")
    assert len({box["fill"] for box in boxes}) == len(spans)
    assert all(f">{name}<" in vl_convert.vegalite_to_svg(spec) for name in ("Sema", "PTKc"))


def test_it_says_when_its_end_is_only_the_last_mutation():
    def about(effect, length):
        return lollipop(tables_of([("p.A350V", 350, effect, 1)], length))["description"]

    assert "may be longer" in about("missense", 350)
    assert "may be longer" not in about("missense", 393) + about("stop_lost", 350)


def test_the_template_with_a_gene_s_rows_is_its_figure():
    one = tables_of([("p.G12D", 12, "missense", 40)], hotspots=[hotspot(12)])
    other = tables_of([("p.A5V", 5, "missense", 1)], 90)
    both = {
        name: pl.concat([one[name], other.get(name, one[name].clear()).with_columns(gene=pl.lit("H"))])
        for name in one
    }
    rows = {name: part.filter(gene="G") for name, part in lollipop_data(both).items()}
    rows["mutations"] = mutation_rows(one["gene_mutations"].with_columns(likely=True))
    filled = lollipop_template(both) | {"datasets": {name: part.to_dicts() for name, part in rows.items()}}
    filled["height"] = rows["protein"]["height"][0]
    for kind in ("symbol", "text", "rect"):
        assert drawn(filled, kind) == drawn(lollipop(both, gene="G"), kind)
