"""The 3D view in a browser."""

import struct
from urllib.parse import quote

import pytest
from reader import saved, view

#: Records what is written on any canvas, and where the spheres of the latest frame are.
WATCH = """() => {
    const pen = CanvasRenderingContext2D.prototype;
    const { fillText, arc, fillRect } = pen;
    Object.assign(window, { written: [], spheres: [] });
    pen.fillText = function (...given) { written.push(given[0]); fillText.apply(this, given); };
    pen.fillRect = function (...given) { spheres.length = 0; fillRect.apply(this, given); };
    pen.arc = function (...given) { spheres.push(given.slice(0, 3)); arc.apply(this, given); };
}"""


@pytest.fixture
def opened(visit, report, hostile_gene):
    def open_viewer(**settings):
        page = visit(report, f"#gene={quote(hostile_gene, safe='')}", **settings)
        figure = view(page, hostile_gene).locator(".viewer")
        figure.locator("canvas").scroll_into_view_if_needed()
        page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        page.evaluate(WATCH)
        figure.get_by_role("button", name="Reset").click()
        figure.locator("canvas").scroll_into_view_if_needed()
        return page, figure

    return open_viewer


def spheres(page):
    """Each sphere's x, y and radius, from left to right."""
    return sorted({tuple(round(value, 3) for value in sphere) for sphere in page.evaluate("spheres")})


def moved(before, right, down):
    return [pytest.approx((x + right, y + down, r), abs=0.01) for x, y, r in before]


def drag(page, box, right, down):
    page.mouse.move(box["x"] + 40, box["y"] + 40)
    page.mouse.down()
    page.mouse.move(box["x"] + 40 + right, box["y"] + 40 + down)
    page.mouse.up()


def test_mouse_and_keys_turn_move_and_zoom_it(opened):
    page, figure = opened()
    canvas, first = figure.locator("canvas"), spheres(page)
    box = canvas.bounding_box()
    assert len(first) == 3
    page.mouse.move(box["x"] + first[1][0], box["y"] + first[1][1])
    assert figure.locator("output").text_content() == "Residue 15: 5 mutations"
    page.keyboard.down("Shift")
    drag(page, box, 30, 20)
    page.keyboard.up("Shift")
    assert spheres(page) == moved(first, 30, 20)
    canvas.press("Shift+ArrowLeft")
    assert spheres(page) == moved(first, 15, 20)
    canvas.press("+")
    assert spheres(page)[2][0] - spheres(page)[0][0] == pytest.approx(
        1.2 * (first[2][0] - first[0][0]), abs=0.01
    )
    for turn in (lambda: drag(page, canvas.bounding_box(), 80, 0), lambda: canvas.press("ArrowRight")):
        before = spheres(page)
        turn()
        assert spheres(page)[2][0] - spheres(page)[0][0] < before[2][0] - before[0][0]
    figure.get_by_role("button", name="Reset").click()
    assert spheres(page) == first


def test_it_fits_a_phone_where_two_fingers_move_and_zoom_it(opened):
    page, figure = opened(viewport={"width": 360, "height": 740}, has_touch=True)
    box, first = figure.locator("canvas").bounding_box(), spheres(page)
    assert box["x"] >= 0 and box["x"] + box["width"] <= 360
    assert all(0 < x < box["width"] and 0 < y < box["height"] for x, y, _ in first)
    screen = page.context.new_cdp_session(page)

    def touch(kind, *points):
        places = [{"x": round(box["x"]) + x, "y": round(box["y"]) + y} for x, y in points]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": places})
        page.evaluate("new Promise(requestAnimationFrame)")

    touch("touchStart", (100, 100), (200, 100))
    touch("touchMove", (100, 140), (200, 140))
    assert [y for _, y, _ in spheres(page)] == pytest.approx([y + 40 for _, y, _ in first], abs=3)
    touch("touchMove", (50, 140), (250, 140))
    touch("touchEnd")
    assert spheres(page)[2][0] - spheres(page)[0][0] == pytest.approx(
        2 * (first[2][0] - first[0][0]), rel=0.02
    )


def test_its_picture_has_a_title_a_key_and_labels(opened, hostile_gene, markup):
    page, figure = opened()
    page.evaluate("written.length = 0")
    file = saved(figure, "PNG")
    written = page.evaluate("written")
    assert {f"{hostile_gene} on {markup}", "3D cluster at 12 (5 tumours, q = 1.0e-4)"} <= set(written)
    assert {"12 (5)", "15 (5)", "40 (5)"} <= set(written)
    assert file.suggested_filename.removesuffix(".png").replace("_", "").isalnum()
    assert struct.unpack(">I", file.path().read_bytes()[16:20]) == (2880,)
