"""Reading, checking and de-duplicating, beside pymaftools' reader."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import DATA, FULL, ONCOSCALE, PEER_PYTHON, Row, command, warm
from oncoscale.io import read

RECORDED_SECONDS = 30.0
TIME_PEER = """
import sys, time
from pymaftools import MAF
start = time.perf_counter()
for path in sys.argv[1:]:
    MAF.read_maf(path)
print(time.perf_counter() - start)
"""


def peer_seconds(paths, folder):
    """pymaftools' time, without its import, or None where it is not installed.

    It refuses a MAF without Tumor_Seq_Allele1, so it reads copies that have one, and need no unpacking.
    """
    copies = [folder / path.stem for path in paths]
    for path, copy in zip(paths, copies, strict=True):
        table = pl.read_csv(path, separator="\t", infer_schema=False)
        table.with_columns(Tumor_Seq_Allele1="Reference_Allele").write_csv(copy, separator="\t")
    done = subprocess.run(
        [PEER_PYTHON, "-c", TIME_PEER, *copies], capture_output=True, text=True, check=False
    )
    return None if done.returncode else float(done.stdout.split()[-1])


def write_cohort(path, samples, each, genes):
    """A MAF of random substitutions, a fiftieth of them at a few hundred hotspots."""
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        for start in range(0, samples, 5000):
            size = min(5000, samples - start) * each
            hot = random.random(size) < 0.02
            gene = np.where(hot, random.integers(0, 100, size), random.integers(0, genes, size))
            base = np.where(hot, random.integers(0, 3, size) * 30, random.integers(0, 1800, size))
            numbers = {"gene": gene, "base": base, "sample": start + np.arange(size) // each}
            pl.DataFrame({**numbers, "reads": random.integers(3, 60, size)}).select(
                Hugo_Symbol=pl.format("GENE{}", "gene"),
                NCBI_Build=pl.lit("GRCh38"),
                Chromosome=pl.col("gene") % 22 + 1,
                Start_Position=pl.col("gene") * 10_000 + pl.col("base") + 1,
                Variant_Classification=pl.lit("Missense_Mutation"),
                Reference_Allele=pl.lit("C"),
                Tumor_Seq_Allele2=pl.lit("T"),
                Tumor_Sample_Barcode=pl.format("SIMULATED-TUMOUR-{}", "sample"),
                HGVSp_Short=pl.format("p.A{}V", pl.col("base") // 3 + 1),
                t_alt_count="reads",
                t_ref_count=100 - pl.col("reads"),
            ).write_csv(file, separator="\t", include_header=not start)
    return path


def write_vcfs(folder, tumours=3000, each=60):
    """A VCF for each tumour, as Mutect2 and VEP write them: a matched normal, and two transcripts a call."""
    random = np.random.default_rng(0)
    fields = "Allele|Consequence|IMPACT|SYMBOL|Gene|Feature|HGVSc|HGVSp|CANONICAL|gnomAD_AF"
    top = [
        "##fileformat=VCFv4.2",
        *(f"##contig=<ID=chr{number},length={248956422 // number}>" for number in range(1, 23)),
        f'##INFO=<ID=CSQ,Number=.,Type=String,Description="From Ensembl VEP. Format: {fields}">',
    ]
    folder.mkdir()
    for tumour in range(tumours):
        names = f"CASE{tumour:05}_N", f"CASE{tumour:05}_T"
        lines = [*top, f"##normal_sample={names[0]}", f"##tumor_sample={names[1]}"]
        lines.append("\t".join(("#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *names)))
        for gene, base, reads in random.integers((0, 0, 3), (19_000, 1800, 60), (each, 3)).tolist():
            named = f"GENE{gene}|ENSG{gene:011}"
            notes = (
                f"T|missense_variant|MODERATE|{named}|ENST{gene:010}1|c.{base + 1}C>T|p.Ala{base // 3 + 1}Val|YES|,"
                f"T|intron_variant|MODIFIER|{named}|ENST{gene:010}2||||"
            )
            cells = f"GT:AD:AF:DP\t0/0:40,0:0.02:40\t0/1:{100 - reads},{reads}:{reads / 100}:100"
            place = f"chr{gene % 22 + 1}\t{gene * 10_000 + base + 1}"
            lines.append(f"{place}\t.\tC\tT\t.\tPASS\tDP=140;TLOD=30;CSQ={notes}\t{cells}")
        (folder / f"CASE{tumour:05}.vcf").write_text("\n".join(lines) + "\n")
    return folder


def rows():
    cohorts = sorted((DATA / "cohorts" / "tcga").glob("*.maf.gz"))
    breast = DATA / "cohorts" / "tcga" / "BRCA.maf.gz"
    yield Row("read() of BRCA, 135,000 rows", warm(lambda: read(breast)))
    yield Row("`summary` of BRCA", *command(*ONCOSCALE, "summary", breast))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        peer = peer_seconds(cohorts, folder) if FULL else None
        yield Row(
            "read() of 24 cohorts, 1.5 million rows",
            warm(lambda: read(cohorts), repeats=2),
            peer="pymaftools",
            peer_seconds=peer or RECORDED_SECONDS,
            recorded=peer is None,
            target="10x",
        )
        yield Row("`summary` of 24 cohorts", *command(*ONCOSCALE, "summary", *cohorts), target="under 1 GB")
        vcfs = write_vcfs(folder / "vcfs")
        yield Row("read() of 3,000 VCFs of 60 calls", warm(lambda: read(vcfs), repeats=2))
        large = {
            "100,000 exomes, 15 million rows": (100_000, 150, 19_000),
            "250,000 panels, 2 million rows": (250_000, 8, 500),
        }
        for job, shape in large.items() if FULL else ():
            path = write_cohort(folder / "large.maf", *shape)
            yield Row(f"`summary` of {job}", *command(*ONCOSCALE, "summary", path), target="under 12 GB")
