"""Helices and strands from C-alpha atoms, against those that a structure's authors list."""

import gzip

import numpy as np
import pytest
from shared_data import shared

from oncoscale.structure.cartoon import COIL, HELIX, STRAND, secondary_structure

TURNS = np.arange(20) * np.radians(100)
IDEAL_HELIX = np.c_[2.3 * np.cos(TURNS), 2.3 * np.sin(TURNS), 1.5 * np.arange(20)]
PLEATS = np.c_[3.3 * np.arange(10), np.zeros(10), 1.9 * (np.arange(10) % 2)]


def shapes(points, firm=True):
    return secondary_structure(points, np.full(len(points), firm))


def test_a_helix_is_one_only_where_the_model_is_sure():
    assert (shapes(IDEAL_HELIX)[1:-1] == HELIX).all()
    assert (shapes(IDEAL_HELIX, firm=False) == COIL).all()
    assert (shapes(IDEAL_HELIX[:4]) == COIL).all()


def test_a_stretched_chain_is_a_strand_only_beside_another():
    assert (shapes(PLEATS) == COIL).all()
    hairpin = shapes(np.r_[PLEATS, PLEATS[::-1] + np.array([0, 4.8, 0])])
    assert (hairpin[2:8] == STRAND).all() and (hairpin[12:18] == STRAND).all()


@pytest.mark.parametrize("name", ["3GFT", "1D5R"])
def test_real_structures_agree_with_their_records(name):
    lines = (
        gzip.decompress(shared(f"structures/experimental/{name}.pdb.gz").read_bytes()).decode().splitlines()
    )
    atoms, listed = {}, {}
    for line in lines:
        if line.startswith("ATOM") and line[12:16] == " CA " and line[21] == "A":
            atoms[int(line[22:26])] = [float(line[at : at + 8]) for at in (30, 38, 46)]
        elif line.startswith("HELIX") and line[19] == "A":
            listed |= dict.fromkeys(range(int(line[21:25]), int(line[33:37]) + 1), HELIX)
        elif line.startswith("SHEET") and line[21] == "A":
            listed |= dict.fromkeys(range(int(line[22:26]), int(line[33:37]) + 1), STRAND)
    ours, theirs = shapes(np.array(list(atoms.values()))), np.array([listed.get(at, COIL) for at in atoms])
    assert (ours == theirs).mean() > 0.75
    assert (ours + theirs == HELIX + STRAND).mean() < 0.01  # one is hardly ever taken for the other
