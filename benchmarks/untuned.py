"""Inputs unlike those that the code was made fast on: other centres' files, many groups, and many gene sets."""

import json
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import DATA, ONCOSCALE, Row, command, floor, released

BRCA = DATA / "cohorts/tcga/BRCA.maf.gz"


def write_expression(folder, tumours, genes=60_000, sets=30_000):
    """Random expression, and gene sets of random genes with the sizes of MSigDB's."""
    rng, names = np.random.default_rng(0), np.array([f"G{number}" for number in range(genes)])
    values = pl.DataFrame(rng.standard_normal((genes, len(tumours)), np.float32), list(tumours), orient="row")
    values.insert_column(0, pl.Series("gene", names)).write_csv(
        folder / "rna.tsv", separator="\t", float_precision=2
    )
    sizes = rng.lognormal(np.log(40), 1, sets).clip(5, 2000).astype(int)
    lines = (
        "\t".join([f"SET{number}", "", *names[rng.integers(genes, size=size)]])
        for number, size in enumerate(sizes)
    )
    (folder / "sets.gmt").write_text("\n".join(lines) + "\n")
    return "--expression", folder / "rna.tsv", "--gene-sets", folder / "sets.gmt"


def rows():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        out = ("-o", folder / "out", "-q")
        command(*ONCOSCALE, "demo", "-o", folder / "demo", "-q")  # compiles the kernels
        least = floor(times=2)
        for file in sorted((DATA / "cohorts/other").glob("*.gz")):
            if ".clinical." not in file.name:
                measured = command(*ONCOSCALE, "run", file, *out)
                tumours = json.loads((folder / "out/run.json").read_text())["samples"]
                yield Row(
                    f"`run`, {file.name.partition('.')[0]} ({tumours:,} tumours)", *measured, floor=least
                )

        tumours = (
            pl.read_csv(BRCA, separator="\t", infer_schema=False)["Tumor_Sample_Barcode"].unique().sort()
        )
        cohorts = sorted((DATA / "cohorts/tcga").glob("[BH]*.maf.gz"))
        every = pl.concat(
            pl.read_csv(file, separator="\t", infer_schema=False)["Tumor_Sample_Barcode"] for file in cohorts
        )
        groups = (
            every.unique()
            .sort()
            .to_frame()
            .with_columns(site=pl.format("site {}", pl.int_range(pl.len()) % 300))
        )
        groups.write_csv(folder / "groups.tsv", separator="\t")
        by = ("--clinical", folder / "groups.tsv", "--by", "site")
        job = f"`run --by`, 300 groups of {len(groups):,} tumours in all"
        peer = released(1, *ONCOSCALE, "run", *cohorts, *by, "-o", folder / "old", "-q")
        yield Row(job, *command(*ONCOSCALE, "run", *cohorts, *by, *out), **peer, floor=floor(*cohorts))

        inputs = write_expression(folder, tumours[:500])
        measured = command(*ONCOSCALE, "associate", BRCA, *inputs, *out)
        job = "`associate`, 60,000 genes with 30,000 sets, 500 of BRCA's tumours"
        yield Row(job, *measured, floor=floor(BRCA, inputs[1]))
