"""Small graphs, laid out so that no two labels collide."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from oncoscale.plots.labels import text_width
from oncoscale.plots.parts import BLUE, WIDTH, Spec, layer, pixels
from oncoscale.plots.words import short_name

_LONGEST_LABEL = 150


class Place(NamedTuple):
    x: float
    y: float
    left: bool  # the side of its ring, where its label goes
    centre: tuple[float, float]


def rings(links: Iterable[Sequence[str]]) -> tuple[dict[str, Place], Spec]:
    """Put each connected group of nodes on a ring of its own. Gives the places, and the size of the whole.

    A link joins any number of nodes. The nodes on each side of a ring are evenly spaced in height.
    """
    groups: list[list[str]] = []
    for link in links:
        touched = [group for group in groups if not set(link).isdisjoint(group)]
        merged = list(dict.fromkeys([*(node for group in touched for node in group), *link]))
        position = groups.index(touched[0]) if touched else len(groups)
        groups = [group for group in groups if group not in touched]
        groups.insert(position, merged)
    places: dict[str, Place] = {}
    left = top = width = height = 0.0
    for group in groups:
        half = (len(group) + 1) // 2
        sides = {True: group[:half], False: group[half:][::-1]}
        room = {
            side: min(max(map(text_width, map(short_name, nodes)), default=0), _LONGEST_LABEL) + 14
            for side, nodes in sides.items()
        }
        tall = max(36 if half > 1 else 0, min(46, 300 / half) * half, 16 * half)
        radius = min(max(36, tall / 2), 220)
        wide = room[True] + 2 * radius + room[False] + 16
        if left and left + wide > WIDTH + 60:
            left, top = 0, height + 12
        centre = (left + room[True] + radius, top + tall / 2)
        for side, nodes in sides.items():
            for n, node in enumerate(nodes):
                level = (2 * n + 1) / len(nodes) - 1
                x = centre[0] + (-radius if side else radius) * math.sqrt(1 - level**2)
                places[node] = Place(round(x, 1), round(centre[1] + level * tall / 2, 1), side, centre)
        left += wide
        width, height = max(width, left), max(height, top + tall)
    return places, {"width": round(width), "height": round(height)}


def segment(start: Place, end: Place | tuple[float, float]) -> dict[str, float]:
    return {"x": start[0], "y": start[1], "x2": end[0], "y2": end[1]}


def nodes(places: dict[str, Place], about: Mapping[str, Spec] | None = None, **encoding: Spec) -> list[Spec]:
    """The layers of the nodes and their names. The ``encoding`` reads the fields that ``about`` gives each node."""
    rows = [
        {"x": x, "y": y, "left": left, "name": short_name(name), **(about or {}).get(name, {})}
        for name, (x, y, left, _) in places.items()
    ]
    at = {"x": pixels("x"), "y": pixels("y")}
    beside = {"align": {"expr": "datum.left ? 'right' : 'left'"}, "dx": {"expr": "datum.left ? -10 : 10"}}
    return [
        layer(
            rows,
            {"type": "point", "filled": True, "color": BLUE, "size": 150, "opacity": 1},
            **at,
            **encoding,
        ),
        layer(rows, {"type": "text", "limit": _LONGEST_LABEL, **beside}, **at, text={"field": "name"}),
    ]
