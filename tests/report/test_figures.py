import itertools
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from full_disk import room_for
from hypothesis import given
from hypothesis import strategies as st

from oncoscale.errors import OncoscaleError
from oncoscale.plots import grid
from oncoscale.plots.catalogue import figures
from oncoscale.plots.labels import LINE, point_labels, text_width
from oncoscale.plots.network import rings
from oncoscale.plots.parts import NothingToDraw
from oncoscale.results import Results
from oncoscale.structure.plots import model


def plot(tables, name=None, **options):
    return Results(tables, {}).plot(name, **options)


def rows_with(spec, *keys):
    """The data rows, anywhere in a chart, that have these keys."""
    if isinstance(spec, list):
        return [row for part in spec for row in rows_with(part, *keys)]
    if not isinstance(spec, dict):
        return []
    own = [row for row in spec.get("data", {}).get("values", ()) if set(keys) <= set(row)]
    return own + rows_with([value for key, value in spec.items() if key != "data"], *keys)


def texts(figure):
    root = ElementTree.fromstring(figure._repr_svg_())
    assert not [node for node in root.iter() if node.tag.endswith(("script", "img", "image"))]
    return ["".join(node.itertext()) for node in root.iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize("name", figures())
def test_each_figure_is_svg_with_its_title_and_markup_as_text(results, name):
    figure = plot(results.tables, name)
    assert any(figure.spec["description"].startswith(text) for text in texts(figure) if len(text) > 3)


@pytest.mark.parametrize("name", figures())
def test_each_figure_says_when_it_has_nothing_to_draw(results, name):
    for tables in ({}, {key: table.clear() for key, table in results.tables.items()}):
        with pytest.raises(NothingToDraw):
            plot(tables, name)


@pytest.mark.parametrize(("suffix", "start"), [("svg", b"<svg"), ("PNG", b"\x89PNG"), ("pdf", b"%PDF")])
def test_saving(results, tmp_path, suffix, start):
    assert results.plot("lollipop").save(tmp_path / f"figure.{suffix}").read_bytes().startswith(start)


def test_a_full_disk_leaves_the_earlier_figure(results, tmp_path):
    earlier = results.plot("spectrum").save(tmp_path / "figure.svg").read_bytes()
    with pytest.raises(OncoscaleError, match="cannot write"), room_for(1000):
        results.plot("qq").save(tmp_path / "figure.svg")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [earlier]


def test_the_main_figure_follows_the_command_and_options(results):
    def title(names, command="run", **options):
        tables = {name: results.tables[name] for name in names}
        return Results(tables, {"command": command}).plot(**options).spec["title"]["text"]

    assert title(results.tables).startswith("Drivers, and")
    assert title(results.tables, gene="tp53") == "TP53"
    assert title(["pairs", "rules"]).startswith("Exclusive")
    assert title(["samples", "proteins", "drivers", "modules", "module_samples"], "pathways").startswith(
        "Module 1"
    )
    assert title(["samples", "proteins", "gene_mutations", "hotspots"], "hotspots") == "KRAS"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("pie", {}, "the figures are: oncoplot"),
        ("qq", {"gene": "TP53"}, "qq takes: none"),
        ("lollipop", {"gene": "NOPE"}, "no rows for gene NOPE"),
        ("oncoplot", {"genes": ["TP53", "NOPE"]}, "no mutations of NOPE"),
        ("oncoplot", {"tracks": "grade"}, "the tracks are: .*stage"),
    ],
)
def test_wrong_requests_name_the_choices(results, name, options, message):
    with pytest.raises(OncoscaleError, match=message):
        results.plot(name, **options)


def test_the_oncoplot_counts_unmutated_tumours_and_not_unassayed_ones(results):
    figure = results.plot("oncoplot", genes=["KRAS", "TP53", "MYC(A)"], tracks=["STAGE"])
    assert len(rows_with(figure.spec, "burden")) == 40
    assert "includes its copy-number events" in figure.spec["description"]
    assert [text for text in texts(figure) if text.endswith("%")] == ["40%", "65%", "25%"]
    assayed = [0, 0, 0]
    for run in rows_with(figure.spec, "x2", "y2"):
        assayed[run["y"] // grid.ROW] += run["x2"] - run["x"]
    assert assayed == [30, 40, 20]
    assert len(rows_with(figure.spec, "value")) == 9  # the other tumours have no stage
    kras = [cell for cell in rows_with(figure.spec, "kind") if cell["gene"] == "KRAS"]
    assert sorted(cell["x"] for cell in kras if cell["kind"] == "missense") == list(range(12))
    assert [cell["change"] for cell in kras if cell["kind"] == "amplification"] == ["KRAS(A)"]


def test_a_gene_whose_mutations_were_not_kept_is_not_drawn_as_unmutated(results):
    assert "5 of 40" in results.plot("oncoplot", genes="MYC").spec["description"]
    more = results.spectrum.with_columns(mutations=10**6)
    with pytest.raises(NothingToDraw, match="no mutations of MYC"):
        plot({**results.tables, "spectrum": more}, "oncoplot", genes="MYC")


def test_a_large_oncoplot_draws_some_tumours_and_counts_all(results, monkeypatch):
    monkeypatch.setattr(grid, "MAX_COLUMNS", 10)
    figure = results.plot("oncoplot", genes="TP53")
    assert len(rows_with(figure.spec, "burden")) == 10
    assert "26 of 40 tumours" in figure.spec["description"]


@pytest.mark.parametrize("swap", [False, True])
def test_the_pair_map_agrees_with_the_table(results, hostile_gene, swap):
    table = results.pairs.rename({"a": "b", "b": "a"}) if swap else results.pairs
    cells = {frozenset((c["x"], c["y"])): c for c in rows_with(plot({"pairs": table}).spec, "signed")}
    assert cells[frozenset(("TP53", "KRAS"))]["signed"] == -5
    assert cells[frozenset((hostile_gene, "KRAS"))]["signed"] == 3
    assert not cells[frozenset((hostile_gene, "TP53"))]["found"]


def test_the_model_is_turned_but_not_mirrored(results):
    def twist(points):
        return np.linalg.det(np.diff(points[:4], axis=0))

    before = results.structure_traces.select("x", "y", "z").to_numpy()
    after = np.array([[atom[axis] for axis in "xyz"] for atom in model(results.tables)["atoms"]])
    assert twist(after) == pytest.approx(twist(before), rel=0.15)


@given(st.lists(st.tuples(st.floats(0, 200), st.floats(0, 60), st.text("AW1f", min_size=1, max_size=8))))
def test_labels_never_collide(points):
    for a, b in itertools.combinations(rows_with(point_labels(points, 200, most=20), "text"), 2):
        apart = (text_width(a["text"]) + text_width(b["text"])) / 2
        assert abs(a["x"] - b["x"]) > apart - 0.2 or abs(a["y"] - b["y"]) > LINE - 0.2


@given(st.lists(st.sets(st.integers(0, 40).map(str), min_size=2, max_size=4).map(sorted), min_size=1))
def test_every_node_of_a_graph_has_room_for_its_label(links):
    places, _ = rings(links)
    assert set(places) == set().union(*links)
    for (ax, ay, *_), (bx, by, *_) in itertools.combinations(places.values(), 2):
        assert abs(ay - by) >= LINE or abs(ax - bx) >= 20


def test_a_control_character_does_not_spoil_a_file(results):
    shares = results.cluster_shares.with_columns(group=pl.lit("a\x0bb"))
    assert "a b" in texts(plot({"cluster_shares": shares}))


def test_a_module_oncoprint_tells_unassayed_from_wild_type(results):
    spec = results.plot("module_oncoprint").spec
    ground = {(run["y"] // grid.ROW, x) for run in rows_with(spec, "y2") for x in range(run["x"], run["x2"])}
    assert [sum(row == n for row, _ in ground) for n in (0, 1)] == [40, 30]
    kras_assayed = {cell["sample"][:3]: (1, cell["x"]) in ground for cell in rows_with(spec, "state")}
    assert kras_assayed == {f"S{n:02}": n < 30 for n in range(36)}
    assert "White: not assayed" in spec["description"]
    matrix = {name: table for name, table in results.tables.items() if name.startswith("module")}
    assert "or not assayed" in plot(matrix).spec["description"]


def test_one_gene_neither_fills_nor_saturates_the_gene_set_map():
    strong = [("TP53", f"TP53:{n}", f"SET{m}", 10.0 ** (n + m - 90)) for n in range(25) for m in range(25)]
    rows = [*strong, ("CDH1", "CDH1", "ADHESION", 1e-9), ("TTN", "TTN", "MUSCLE", 0.5)]
    table = pl.DataFrame(rows, ["gene", "feature", "gene_set", "q"], orient="row")
    table = table.with_columns(
        group=pl.lit("all"), samples=9, direction=1.0, p="q", represented_by="gene_set"
    )
    drawn = plot({"expression": table}).spec["layer"][0]["encoding"]
    assert drawn["x"]["scale"]["domain"] == [*(f"TP53 residue {n}" for n in range(19)), "CDH1"]
    assert "ADHESION" in drawn["y"]["scale"]["domain"]
    assert drawn["color"]["scale"]["domain"] == [-3, 0, 3]


@pytest.mark.parametrize("name", ["constructor", "valueOf"])
def test_a_name_that_javascript_objects_inherit_is_drawn(results, name):
    tables = {
        "cluster_shares": results.cluster_shares.with_columns(group=pl.lit(name)),
        "drug_levels": results.drug_levels.with_columns(drug=pl.lit(name)),
    }
    for figure in ("cluster_shares", "drug_response"):
        assert name in map(str.strip, texts(plot(tables, figure)))


def test_restyling_one_figure_leaves_the_next_alone(results):
    results.plot("qq").spec["config"]["axis"]["labelFontSize"] = 30
    assert results.plot("qq").spec["config"]["axis"]["labelFontSize"] == 11
