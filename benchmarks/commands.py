"""Every command in a new process, and its function in a warm one, on one of BRCA's tumours, on 40 and on all."""

import tempfile
from contextlib import suppress
from pathlib import Path

import polars as pl

import oncoscale
from benchmarks.associations import EXPRESSION, GMT
from benchmarks.harness import DATA, ONCOSCALE, Row, command, floor, once
from benchmarks.reference import BUILD, TABLES
from oncoscale.analysis import ANALYSES
from oncoscale.options import parameters
from oncoscale.reference import open_reference

TCGA = DATA / "cohorts/tcga"
FUNCTIONS = {"run": oncoscale.run} | {item.command: item.function for item in ANALYSES if item.name}
#: The options without which a command has nothing to do.
NEEDS = {
    "structure": {"structures": DATA / "structures/alphafold"},
    "signatures": {"catalogue": DATA / "signatures/tcga_sbs96_catalogues.tsv.gz"},
    "associate": {"expression": EXPRESSION, "gene_sets": GMT},
    "compare": {"with_type": "OV"},
}


def build_reference(folder):
    command(
        *BUILD, "GRCh37", *(word for option, file in TABLES for word in (option, DATA / file)), "-o", folder
    )
    return folder


def each_command(label, files, clinical, reference, folder, skipped=()):
    """A row for each command that the cohort allows. Only `domains` gets the reference, and `survival` the tables."""
    least, plain = floor(*files, times=2), oncoscale.read(files)
    reading = {"domains": {"reference": reference}, "survival": {"clinical": clinical}}
    summary = command(*ONCOSCALE, "summary", *files)
    more = {"Function": once(lambda: oncoscale.read(files).judged())}
    yield Row(f"`summary`, {label}", *summary, floor=least, more=more)
    for name, function in FUNCTIONS.items():
        if name in skipped:
            continue
        options, extra = NEEDS.get(name, {}), reading.get(name, {})
        cohort = oncoscale.read(files, **extra) if extra else plain
        flags = parameters(function) | parameters(oncoscale.read)
        words = [
            word
            for key, value in (options | extra).items()
            for item in (value if isinstance(value, list) else [value])
            for word in (flags[key].flag, getattr(item, "folder", item))
        ]
        with suppress(oncoscale.OncoscaleError):  # one tumour has no survival to test
            more = {"Function": once(lambda: function(cohort, **options))}  # noqa: B023
            measured = command(*ONCOSCALE, name, *files, *words, "-o", folder / name, "-q")
            yield Row(f"`{name}`, {label}", *measured, floor=least, more=more)
    results = oncoscale.load(folder / "run")
    more = {"Function": once(lambda: results.save(folder / "saved"))}
    yield Row(f"`report`, {label}", *command(*ONCOSCALE, "report", folder / "run"), more=more)


def warm_up(reference):
    """Compile and load every kernel, so that no row pays for that."""
    cohort = oncoscale.read(TCGA / "BRCA.maf.gz", clinical=TCGA / "BRCA.clinical.tsv.gz", reference=reference)
    cohort = cohort.subset(samples=cohort.samples["sample"][:200])
    oncoscale.run(cohort, **NEEDS["structure"], **NEEDS["signatures"], **NEEDS["associate"])


def rows():
    calls = pl.read_csv(TCGA / "BRCA.maf.gz", separator="\t", infer_schema=False)
    names = calls["Tumor_Sample_Barcode"].unique().sort()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        reference = open_reference(build_reference(folder / "reference"))
        warm_up(reference)
        for label, size in (("one tumour", 1), ("40 tumours", 40), ("BRCA", None)):
            file = folder / f"{size}.maf" if size else TCGA / "BRCA.maf.gz"
            if size:
                chosen = pl.col("Tumor_Sample_Barcode").is_in(names[:size].implode())
                calls.filter(chosen).write_csv(file, separator="\t")
            yield from each_command(label, [file], [TCGA / "BRCA.clinical.tsv.gz"], reference, folder / label)
