"""Labels that do not collide."""

from collections.abc import Sequence
from typing import Any

from oncoscale.plots.parts import Spec, layer, pixels

LINE = 12
#: Where a label may go: above, to the right, to the left, then above on either side.
_SIDES = ((0, -1), (1, 0), (-1, 0), (0.8, -1), (-0.8, -1))
_WIDTHS = dict.fromkeys("MWmw@", 10.5) | dict.fromkeys(" .,:'()/-ijlft", 3.7)


def text_width(text: str) -> float:
    """Pixels at the figures' text size; on the generous side."""
    return sum(_WIDTHS.get(letter) or (8.3 if letter.isupper() else 6.2) for letter in text)


def point_labels(
    points: Sequence[tuple[float, float, str]],
    width: float,
    *,
    most: int,
    clear: float = 6,
    floor: float | None = None,
) -> Spec:
    """Label the first of some points, which are given in pixels. A label with no free place is left out.

    No label covers another, or comes within ``clear`` of any of the points. With a ``floor``, the points
    stand on stems, which labels keep clear of too.
    """
    taken = [(x, y, clear - 1, clear - 1) for x, y, _ in points]
    if floor is not None:
        taken += [(x, (y + floor) / 2, 1, (floor - y) / 2) for x, y, _ in points]
    placed: list[dict[str, Any]] = []
    for x, y, text in points[:most]:
        half = text_width(text) / 2
        for dx, dy in _SIDES:
            at_x, at_y = x + dx * (half + clear), y + dy * (LINE / 2 + clear)
            free = all(abs(at_x - a) >= half + w or abs(at_y - b) >= LINE / 2 + h for a, b, w, h in taken)
            if free and half <= at_x <= width + 30 - half:
                taken.append((at_x, at_y, half, LINE / 2))
                placed.append({"x": round(at_x, 1), "y": round(at_y, 1), "text": text})
                break
    return layer(placed, {"type": "text"}, x=pixels("x"), y=pixels("y"), text={"field": "text"})
