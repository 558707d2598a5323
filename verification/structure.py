"""The 3D scan beside GraphPAC: false calls on uneven sites, and power on clusters of several shapes."""

import tempfile
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.harness import DATA
from oncoscale.io.structures import read_chains
from oncoscale.io.text import read_text
from oncoscale.stats.seeds import generator
from oncoscale.structure.analysis import cluster_structures
from oncoscale.structure.orders import find_runs, residue_order
from verification.exomes import nulls
from verification.harness import Null, Power
from verification.hotspots import bare_background, hot_sites, lognormal_sites, patchy_exons

KRAS = DATA / "structures/experimental/3GFT.pdb.gz"
PTEN = DATA / "structures/alphafold/AF-P60484-F1-model_v6.pdb.gz"
UNEVEN = hot_sites(0.05, 10)


def shapes(xyz):
    """Ways to choose the rows of a planted cluster."""
    size, distances = len(xyz), np.linalg.norm(xyz[:, None] - xyz, axis=2)
    crowding = (distances < 10).sum(axis=1)
    exposed = np.flatnonzero(crowding <= np.median(crowding))

    def groove(rng):
        start = rng.integers(size)
        line = np.linspace(xyz[start], xyz[np.argmin(abs(distances[start] - 22))], 12)
        return np.argsort(np.linalg.norm(xyz[:, None] - line, axis=2).min(axis=1))[:12]

    return {
        "an 8 Å sphere": lambda rng: np.flatnonzero(distances[rng.integers(size)] <= 8),
        "a surface patch": lambda rng: exposed[np.argsort(distances[rng.choice(exposed), exposed])[:10]],
        "a 22 Å groove": groove,
        "two patches": lambda rng: np.argsort(distances[rng.integers(size, size=2)])[:, :5].ravel(),
        "a helix face": lambda rng: rng.integers(size - 14) + np.array([0, 3, 4, 7, 11, 14]),
        "ten residues in a row": lambda rng: rng.integers(size - 9) + np.arange(10),
    }


class Bench:
    """Many genes on one fold. Each is analysed as a cohort of its own, so none learns from the others."""

    def __init__(self, source, folder):
        self.xyz = read_chains(source)[0].xyz
        self.order = residue_order(self.xyz, "graphpac", "cheapest")
        self.path = Path(folder) / "G0.pdb"
        lines = read_text(source).splitlines()
        alpha = [line for line in lines if line[:4] == "ATOM" and line[13:16] == "CA " and line[21] == "A"]
        self.path.write_text("\n".join([line for line in lines if line[:5] in ("TITLE", "EXPDT")] + alpha))

    def p_values(self, rng, replicates, sites, n, planted=0, shape=None, known=False):
        """Columns: the scan, its evidence beyond the sequence, and GraphPAC's corrected least p."""
        rows, size = [], len(self.xyz)
        for _ in range(replicates):
            weights = sites(rng, size)
            residues = rng.choice(size, n - planted, p=weights / weights.sum())
            residues = np.append(residues, rng.choice(shape(rng), planted)) if planted else residues
            told = weights if known else None
            background = bare_background(rng, [residues + 1], [size], lambda gene, told=told: told)
            gene = cluster_structures(background, self.path).structure_genes.row(0, named=True)
            runs = find_runs(np.bincount(residues, minlength=size)[self.order])
            rows.append((gene["p"], gene["p_beyond_linear"] or 1, runs.p.min() * len(runs.p)))
        return np.array(rows).T


def null(scenario, p, family="3D clusters"):
    return Null(family, scenario, p <= 0.05, p, 0.05)


def checks(replicates):
    yield from nulls("3D clusters in whole cohorts", replicates)
    rng = generator(0, "verification", "structure")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(PTEN, folder)
        uneven = {"log-normal sites": lognormal_sites, "unsequenced exons": patchy_exons}
        for n, (name, sites) in product((100, 300), uneven.items()):
            scan, beyond, _ = bench.p_values(rng, replicates, sites, n)
            yield null(f"PTEN model, {n} mutations, {name}", scan)
            yield null(f"PTEN model, {n} mutations, {name}", beyond, "3D evidence beyond the sequence")

        bench = Bench(KRAS, folder)
        for known, told in ((True, "known"), (False, "not known")):
            drawn = {n: bench.p_values(rng, replicates, UNEVEN, n, known=known) for n in (20, 60)}
            for n, (scan, _, _) in drawn.items():
                yield null(f"KRAS, {n} mutations, 5% of residues 10x, weights {told}", scan)
            cuts = np.quantile(drawn[20], 0.05, axis=1)
            for name, shape in shapes(bench.xyz).items():
                p = bench.p_values(rng, replicates // 2, UNEVEN, 20, 8, shape, known)
                scan, _, graphpac = (p < cuts[:, None]).sum(axis=1).tolist()
                scenario = f"8 of 20 mutations on {name}, weights {told}, at 5% false calls"
                yield Power("3D clusters", scenario, scan, p.shape[1])
                yield Power("3D clusters by GraphPAC", scenario, graphpac, p.shape[1])
