"""Clusters in 3D: GraphPAC beside R's recorded times, and the scan on a proteome's worth of models."""

import functools
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import DATA, FULL, ONCOSCALE, Row, command, once, warm
from oncoscale.background.fit import fit_background
from oncoscale.background.sites import fit_sites
from oncoscale.io import read
from oncoscale.io.structures import list_structures, read_chains
from oncoscale.parallel import workers
from oncoscale.simulate.structure import fold
from oncoscale.stats.seeds import generator
from oncoscale.structure.analysis import cluster_structures
from oncoscale.structure.contacts import find_contacts
from oncoscale.structure.orders import find_runs, residue_order
from oncoscale.structure.scan import scan
from oncoscale.structure.significance import Residues

FOLDER = DATA / "structures"
RECORDED = {"peer": "GraphPAC 1.49 in R", "recorded": True}


def graphpac(case, insertion):
    table = pl.read_csv(FOLDER / f"expected/{case}.positions.tsv", separator="\t")
    mutations = pl.read_csv(FOLDER / f"mutations/{case.partition('_')[0]}.tsv", separator="\t")
    xyz = np.ascontiguousarray(table["x", "y", "z"].to_numpy())
    counts = np.bincount(mutations["position"], minlength=2000)[table["position"].to_numpy()]
    return warm(lambda: find_runs(counts[residue_order(xyz, "graphpac", insertion)]).adjusted("bonferroni"))


@functools.cache
def real_models():
    files = [file.path for file in list_structures([FOLDER / "alphafold"]) if ".pdb" in file.path.name]
    return sorted((read_chains(path)[0].sequence, path) for path in files)


def proteome(folder, size):
    """Links to real models, as long as human proteins are, and a mutation for every 30 residues of each."""
    rng, models = generator(0, "benchmark", "structure"), real_models()
    lengths = np.array([len(sequence) for sequence, _ in models])
    (folder / "models").mkdir()
    table = []
    for number, length in enumerate(rng.lognormal(np.log(430), 0.75, size)):
        sequence, path = models[np.argmin(abs(lengths - length))]
        (folder / "models" / f"G{number}.pdb.gz").symlink_to(path)
        for at in rng.integers(len(sequence), size=2 + len(sequence) // 30):
            change = f"p.{sequence[at]}{at + 1}{'W' if sequence[at] != 'W' else 'C'}"
            table.append((f"T{rng.integers(3000)}", f"G{number}", "Missense_Mutation", change))
    columns = ["Tumor_Sample_Barcode", "Hugo_Symbol", "Variant_Classification", "HGVSp_Short"]
    pl.DataFrame(table, columns, orient="row").write_csv(folder / "cohort.maf", separator="\t")
    return folder / "cohort.maf", folder / "models"


def long_protein():
    positions, even = np.arange(1, 5001), np.ones(5000)
    residues = Residues(generator(0, "long").poisson(0.1, 5000), even, 2 * even, even)
    return warm(lambda: scan(residues, find_contacts(fold(5000), positions), positions, generator(0)))


def rows():
    timings = pl.read_csv(FOLDER / "expected/timings.tsv", separator="\t")
    for case, name in (("KRAS_3GFT", "KRAS"), ("PIK3CA_AF_full", "PIK3CA")):
        for insertion in ("cheapest", "nearest", "farthest"):
            theirs = timings.filter(case=case, step=f"graphpac_{insertion}").row(0, named=True)
            job = f"GraphPAC, {name}, {insertion} insertion" + " (R's time is an estimate)" * (
                theirs["basis"] != "measured"
            )
            yield Row(
                job, graphpac(case, insertion), peer_seconds=theirs["cpu_s"], target="1000x", **RECORDED
            )
    yield Row("3D scan, 5,000 residues and 500 mutations", long_protein())

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        structure = [*ONCOSCALE, "structure", "-o", folder / "out"]
        tiny = [FOLDER / "mutations/KRAS.tsv", "--structures", FOLDER / "experimental/3GFT.pdb.gz"]
        yield Row("`structure`, KRAS on 3GFT", *command(*structure, *tiny))
        brca = [DATA / "cohorts/tcga/BRCA.maf.gz", "--structures", FOLDER / "alphafold"]
        yield Row("`structure`, BRCA on 72 AlphaFold files", *command(*structure, *brca))

        maf, models = proteome(folder, 500)
        background, files = fit_background(read(maf)), list_structures([models])
        fit_sites(background)
        reading = once(lambda: [len(read_chains(file.path)) for file in files])
        with workers(threads=1):
            whole = once(lambda: cluster_structures(background, models))
        yield Row("Reading one gzipped model, mean of 500", reading / 500)
        yield Row("Pairing and scanning one model, mean of 500", (whole - reading) / 500, target="10 ms")

        # Two sizes show how little memory grows with the folder.
        yield Row("`structure`, 500 models", *command(*structure, maf, "--structures", models))
        size = 20_000 if FULL else 2000
        (folder / "large").mkdir()
        maf, models = proteome(folder / "large", size)
        measured = command(*structure, maf, "--structures", models)
        yield Row(f"`structure`, {size:,} models", *measured, target="20,000 in minutes and 2 GB")
