"""The compute-heavy steps on two threads and on one. Each count has a process of its own, so polars follows it."""

import json
import os
import subprocess
import sys
from functools import partial

import oncoscale
from benchmarks.associations import EXPRESSION, GMT, full_size
from benchmarks.harness import DATA, Row

TCGA = DATA / "cohorts/tcga"


def step(name, analysis, data, **options):
    """A job that gives the seconds of one step of an analysis."""
    return lambda: analysis(data, **options).record["seconds"][name]


def jobs():
    breast, matrix = oncoscale.read(TCGA / "BRCA.maf.gz"), oncoscale.read_matrix(DATA / "pathways/GBM.m2")
    colon = oncoscale.read(TCGA / "COAD.maf.gz", clinical=TCGA / "COAD.clinical.tsv.gz")
    every = oncoscale.read(sorted(TCGA.glob("*.maf.gz")))
    grid = partial(step, "pathways", oncoscale.find_pathways, matrix, genes=DATA / "pathways/GBM.glst")
    hotspots, rules = partial(step, "hotspots", oncoscale.find_hotspots), oncoscale.find_rules
    return {
        "Hotspots of 24 cohorts": hotspots(every),
        "Hotspots of BRCA, as published": hotspots(breast, as_published=True),
        "3D clusters of BRCA on 72 models": step(
            "structure", oncoscale.find_structure_clusters, breast, structures=DATA / "structures/alphafold"
        ),
        "Pathways: the GBM grid, 10,000 shuffles": grid(as_published=True, permutations=10_000, bootstraps=0),
        "Pathways: the GBM grid, 1000 shuffles, 50 bootstraps": grid(as_published=True, permutations=1000),
        "Rules of COAD, as published, 199 shuffles": step(
            "rules", rules, colon, as_published=True, permutations=199
        ),
        "Pairs of COAD's 1,000 commonest genes": step("pairs", rules, colon, top=1000),
        "Associations with BRCA's expression": step(
            "associations", oncoscale.associate, breast, expression=EXPRESSION, gene_sets=GMT
        ),
        "Associations of 500 features with 20,000 genes": full_size,
    }


def measured(threads):
    words = [sys.executable, "-m", "benchmarks.threads", str(threads)]
    return json.loads(subprocess.check_output(words, env=os.environ | {"POLARS_MAX_THREADS": str(threads)}))


def rows():
    one, two = measured(1), measured(2)
    for job, seconds in two.items():
        yield Row(job, seconds, None, "one thread", one[job], target="1.7x")


if __name__ == "__main__":
    with oncoscale.workers(threads=int(sys.argv[1])):
        print(json.dumps({name: min(job() for _ in range(2)) for name, job in jobs().items()}))
