"""How events are chosen and searched, once the options are known."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

from oncoscale.errors import OncoscaleError

#: A number, several, or text such as ``2-4``.
Sizes = int | Iterable[int] | str

#: A collection's sets are bits of one word.
MAX_SETS = 60
#: The fewest events in a set, by default and as published, and the grid's greatest sizes.
MIN_SIZE, PUBLISHED_MIN_SIZE, MAX_SIZES = 2, 3, range(3, 6)
#: Begins the note on a graph that is mostly one module, which the findings repeat.
COLLAPSED = "The graph has collapsed"


def shuffles_in_run(tumours: int) -> int:
    """`run` states the modules alone, which need no shuffles. These few give its collections a p down to 0.01.

    Their time grows with the tumours, so a very large cohort gets only enough for 0.05.
    """
    return 100 if tumours <= 20_000 else 20


def numbers(sizes: Sizes) -> tuple[int, ...]:
    """Sizes as sorted numbers."""
    if isinstance(sizes, str):
        parts = [re.fullmatch(r"\s*(\d{1,5})\s*(?:[-–]\s*(\d{1,5})\s*)?", part) for part in sizes.split(",")]
        spans = [range(int(part[1]), int(part[2] or part[1]) + 1) if part else () for part in parts]
        sizes = [number for span in spans for number in span] if all(spans) else []
    if not (found := {int(size) for size in sizes} if isinstance(sizes, Iterable) else {int(sizes)}):
        raise ValueError("a number or a rising range, as in 3 or 2-4")
    return tuple(sorted(found))


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of `oncoscale.find_pathways` that the search reads, made to suit one another by `of`."""

    as_published: bool
    seed: int
    sets: Sequence[int]
    min_size: int
    max_size: Sequence[int]
    alpha: float
    sets_per_event: int
    shared_events: int
    cluster_pairs: bool
    greedy: bool
    each_group: bool
    effort: float
    modules: Literal["exclusive", "graph"]
    min_runs: int
    permutations: int | None
    null: Literal["burden", "matrix"]
    bootstraps: int | None
    #: Whether the user gave the greatest sizes, so that none is left out as a repeat.
    own_sizes: bool
    #: The default modules that one event may join.
    modules_per_event: int

    @classmethod
    def of(cls, count: int, /, **options: Any) -> Self:
        """The settings for a search among ``count`` events."""
        least, given = options["min_size"], options["max_size"]
        if given == "any":
            given = [max(count, least or PUBLISHED_MIN_SIZE)]
        least = least or min(PUBLISHED_MIN_SIZE if options["as_published"] else MIN_SIZE, *given or MAX_SIZES)
        sizes = tuple(size for size in given or MAX_SIZES if size >= least)
        if given and not sizes:
            raise OncoscaleError(f"the greatest size of a set must be at least the least size, {least}")
        reuse = options["sets_per_event"] or (2 if options["shared_events"] else 1)
        shared = 0 if reuse == 1 else 1 if options["shared_events"] is None else options["shared_events"]
        suited: dict[str, Any] = {
            "sets": tuple(options["sets"]),
            "min_size": least,
            "max_size": sizes or (least,),
            "own_sizes": bool(given),
            "sets_per_event": reuse if shared else 1,
            "shared_events": shared,
            "modules_per_event": 1 if options["shared_events"] == 0 else options["sets_per_event"] or 2,
        }
        return cls(**{item.name: (options | suited)[item.name] for item in fields(cls)})
