"""Helices and strands, told from a C-alpha trace, for drawing."""

import numpy as np
from numpy.typing import NDArray

from oncoscale.arrays import Floats

COIL, HELIX, STRAND = 0, 1, 2

#: Angstroms between residues 2, 3 and 4 apart in an ideal helix and strand, and how far a real one may depart.
_IDEAL = {HELIX: ((5.45, 5.2, 6.3), 1.5), STRAND: ((6.5, 10.2, 13.0), 1.5)}
#: A strand lies within so many angstroms of another; a chain that is merely stretched out does not.
_BESIDE = 5.6
#: The fewest residues in a row that are drawn as either.
_SHORTEST = 2


def secondary_structure(points: Floats, firm: NDArray[np.bool_]) -> NDArray[np.int8]:
    """Each residue's shape, from the distances among it and the two on each side. One that is not ``firm`` is coil."""
    shapes, size = np.full(len(points), COIL, np.int8), len(points)
    if size < 5:
        return shapes
    for shape, (ideal, slack) in _IDEAL.items():
        fits = np.zeros(size, bool)
        fits[2:-2] = firm[2:-2]
        for step, distance in enumerate(ideal, 2):
            near = abs(np.linalg.norm(points[step:] - points[:-step], axis=1) - distance) < slack
            for first in range(5 - step):
                fits[2:-2] &= near[first : first + size - 4]
        edges = np.flatnonzero(np.diff(fits, prepend=False, append=False)).reshape(-1, 2)
        for first, end in edges[edges[:, 1] - edges[:, 0] >= _SHORTEST]:
            if shape == HELIX or _in_sheet(points, first, end):
                # The test sees no helix in its first and last turn.
                shapes[first - (shape == HELIX) : end + 1] = shape
    return shapes


def _in_sheet(points: Floats, first: int, end: int) -> bool:
    others = np.concatenate([points[: max(first - 3, 0)], points[end + 3 :]])
    close = (np.linalg.norm(points[first:end, None] - others, axis=2) < _BESIDE).any(axis=1)
    return bool(close.mean() >= 0.6)
