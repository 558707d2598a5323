"""Feed damaged files to every reader: python -m verification.fuzz [SECONDS FOR EACH [READER...]]

A reader must soon give a value or an OncoscaleError. Files that do anything else are kept in ./fuzz-failures.
Each reader below yields its cases: a function of a folder, and the folder's files, of which one is damaged.
"""

import bz2
import gzip
import io
import itertools
import json
import lzma
import random
import re
import shutil
import sys
import tarfile
import tempfile
import time
import traceback
import warnings
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

import oncoscale
from benchmarks.harness import DATA
from oncoscale.associations.measures import named_drugs, read_drug_names
from oncoscale.background import prior
from oncoscale.cohort import MUTATION_SCHEMA
from oncoscale.cohort.summary import summarise
from oncoscale.features.build import cohort_features
from oncoscale.io import events, gene_sets, matrices, structures
from oncoscale.io.gene_lists import read_gene_lists
from oncoscale.reference import open_covariates, open_reference
from oncoscale.reference.build import build_reference
from oncoscale.signatures.catalogue import count_classes
from tests import reference_files
from tests.io_files import ANNOTATED, CALLERS, FUNCOTATED, NIRVANA, multianno
from tests.io_files import vcf as vcf_text
from tests.signature_inputs import catalogue, draw

CELLS = [
    *b"NA . - 0 -1 1 2 1e999 nan inf 2147483647 4294967296 99999999999999999999 0,5 50% \" ' # =1".split(),
    *b"; , : / | p. p.M1? * ^.*$ ( [ <DEL> 1-Mar column_2 sample \xff \x00".split(),
    *(b"", b" ", b"\r", b"\n", b"\t", "é".encode(), "٣".encode(), "²".encode()),
]
#: CPU seconds that no file this small should take.
SLOW = 5
LAML = "formats/maf/tcga_laml.maf.gz"


def head(name, rows=40):
    """A shared file's first rows, and the comments that a reader could use."""
    data = (DATA / name).read_bytes()
    lines = (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).splitlines(True)
    lines = [line for line in lines if not re.match(rb"##(?!INFO=<ID=(CSQ|ANN|EFF)|\w+_sample|PED)", line)]
    return b"".join(lines[:rows])


def each(reader, patterns, rows=40):
    """A case for each shared file that fits a pattern."""
    for path in (path for pattern in patterns.split() for path in sorted(DATA.glob(pattern))):
        yield one(reader, path.name.removesuffix(".gz"), head(path, rows))


def one(reader, name, content):
    return lambda folder: reader(folder / name), {name: content}


def read(*inputs, **options):
    """`oncoscale.read`, and what every cohort promises."""
    cohort = oncoscale.read(*inputs, **options)
    assert cohort.mutations.schema == MUTATION_SCHEMA
    assert cohort.mutations.select("sample", "gene", "effect").null_count().row(0) == (0, 0, 0)
    assert cohort.mutations["sample"].is_in(cohort.samples["sample"].implode()).all()
    assert cohort.clinical["sample"].equals(cohort.samples["sample"])
    assert all(count > 0 for count in cohort.dropped.values())
    summarise(cohort)


def tables():
    yield from each(read, "formats/maf/[Atv]*.maf.gz formats/gdc/3* formats/[ai]*/*.gz")
    yield from each(read, "formats/depmap/m* formats/cosmic/* cohorts/tcga/UVM.maf.gz")


def supplements():
    """Tables whose columns are known by their contents."""
    for path in sorted(DATA.glob("cohorts/other/*.gz")):
        if re.match(r"(aml|brca|chol|skcm)_[^.]*\.(tsv|csv|maf)", path.name):
            yield one(
                read, "a.txt", head(path, None).replace(b"\r", b"\n")[:6000].rpartition(b"\n")[0] + b"\n"
            )
    top = "Table 1,,,,,,,,\nSamples,Gene,Variant,Kind,Detail,Tumour,,Normal,\n,,,,,Depth,VAF (%),Depth,VAF\n"
    changes = ("c.35G>A (p.G12D)", "splice site 375+1G>T", "c.20_22delinsAG")
    body = "".join(
        f"A;B,G{n},chr1:g.{n}00C>T,missense,{text},40,25,30,0\n" for n, text in enumerate(changes, 1)
    )
    yield one(read, "a.csv", top + body)


def pipelines():
    """Each annotator's layout and each caller's keys, in folders whose files are parsed as one."""
    for (header, info), cells in zip(itertools.cycle(ANNOTATED.values()), CALLERS.values()):
        records = [f"12 {n}00 rs1 C T . PASS {info} {cells}" for n in (1, 2, 3)]
        texts = {
            f"{n}_vs_N.strelka.vcf": vcf_text(f"FORMAT X{n} Y{n}", *records, header=header) for n in "AB"
        }
        yield read, texts
    yield one(
        read, "a.vcf", vcf_text("", "12 100 . C T,A . . DP=40;AF=0.2,0.1;DP4=1,2,3,4;CSQ=T|missense|G||")
    )
    yield one(read, "a.json", NIRVANA)
    calls = "A T,A . PASS . GT:AD 0/0:9,0,0 0/2:9,0,9", "T T . PASS . GT:AD 0/0:9,0 0/1:9,9"
    for numbered in (True, False):
        yield one(read, "a.hg38_multianno.txt", multianno(*calls, numbered=numbered))


def identities():
    """Two files that share plain names, with second symbols, a second isoform and adjacent bases."""
    top = "sample,gene,gene_id,transcript,protein_change,build,chrom,pos,ref,alt,vaf\n"
    kinds = [("KRAS", "ENSG1", 0), ("KRAS", "ENSG1", 2), ("KRAS2", "", 0), ("RASK", "ENSG1", 0)]
    rows = [
        f"S{4 * kind + n // 4},{gene},{stable},ENST{shift},p.G{12 + n // 3 + shift}D,37,12,{1000 + n},C,T,0.3\n"
        for kind, (gene, stable, shift) in enumerate(kinds)
        for n in range(14)
    ]
    elsewhere = [row.replace(",10", ",50").replace("p.G", "p.A") for row in rows]
    yield read, {"a.csv": top + "".join(rows), "b.csv": top + "".join(rows[::2])}
    yield (
        read,
        {
            "a.csv": top + "".join(rows),
            "b.csv": top + "".join(row.replace("37,12", "38,7") for row in elsewhere),
        },
    )


def vcf():
    yield from each(read, "formats/vcf/snpeff* formats/vcf/vep*", 20)
    yield one(read, "funcotator.vcf", FUNCOTATED)
    # Each caller's own keys for its reads.
    for path in sorted(DATA.glob("formats/vcf/unannotated*")):
        note = rb"\1ANN=A|missense_variant||KRAS|G|t|T|p|1|c|p.G12D;"
        yield one(
            read,
            "a.vcf",
            re.sub(rb"(?m)^((?:[^#\t]+\t){7})", note, head(path, 20).replace(b"REJECT", b"PASS")),
        )


def companions():
    """What comes with mutations: clinical tables, copy number, lists, and the files of a study."""
    calls = pl.read_csv(head(LAML), separator="\t", infer_schema=False)

    def given(option):
        return lambda path: read(calls, **{option: path})

    names, genes = (calls[name].unique().sort() for name in ("Tumor_Sample_Barcode", "Hugo_Symbol"))
    stages = "".join(f"{name}\tP{n // 2}\tStage {n % 5}\tX\tPrimary\n" for n, name in enumerate(names))
    yield one(given("clinical"), "a.tsv", f"sample\tpatient\tstage\tgene_panel\tsample_type\n{stages}")
    yield one(given("samples"), "a.txt", "\n".join(names))
    for name, text in (("a.txt", "{}\n"), ("a.csv", "gene,n\n{},1\n"), ("a.bed", "1\t1\t9\t{}\n")):
        yield one(given("panel"), name, "".join(map(text.format, genes)))
    yield one(given("exclude_sites"), "a.tsv", head(LAML, 9))
    yield one(given("exclude_sites"), "a.bed", "chr17\t1\t67170917\n1\t5\t9\n")
    yield one(given("cna"), "a.csv", f"gene,{names[0]},{names[1]}\nMYC,2,0\nPTEN,-2,NA\n")
    yield given("cna"), {path.stem: head(path, 9) for path in DATA.glob("formats/gistic_laml/*conf*")}
    study = DATA / "formats/cbioportal/study_es_0"
    yield read, {path.relative_to(study): head(path) for path in study.rglob("*") if path.is_file()}


def packed():
    import xlsxwriter

    text = head(LAML, 12)
    book, zipped, tarred = io.BytesIO(), io.BytesIO(), io.BytesIO()
    with xlsxwriter.Workbook(book) as workbook:
        sheet = workbook.add_worksheet()
        for number, line in enumerate(text.decode().splitlines()):
            sheet.write_row(number, 0, line.split("\t"))
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("study/a.maf", text)
    with tarfile.open(fileobj=tarred, mode="w") as tar:
        member = tarfile.TarInfo("study/a.maf")
        member.size = len(text)
        tar.addfile(member, io.BytesIO(text))
    pl.read_csv(text, separator="\t").write_parquet(columnar := io.BytesIO())
    forms = [
        columnar.getvalue(),
        book.getvalue(),
        zipped.getvalue(),
        tarred.getvalue(),
        gzip.compress(tarred.getvalue()),
    ]
    for content in (
        *forms,
        text.decode().encode("utf-16"),
        *(kind.compress(text) for kind in (gzip, bz2, lzma)),
    ):
        yield one(read, "a.packed", content)


def event_files():
    yield from each(oncoscale.read_matrix, "pathways/GBM_2008.m2")
    yield one(oncoscale.read_matrix, "a.csv", "sample,TP53,KRAS,EGFR\nA,1,0,NA\nB,0,1,0\nC,0,0,1\n")
    yield from each(events.read_network, "pathways/iref_edgelist.gz", 9)
    yield one(events.read_network, "a.sif", "A\tpp\tB\tC\nD\n")
    yield from each(events.read_names, "pathways/GBM.glst", 9)
    yield from each(events.read_sets, "pathways/GBM_2008.m2", 9)
    yield from each(lambda path: events.read_labels(path, ["TCGA-A2-A0T2"], None), "pathways/BRCA_sub*", 9)


def matrix_files():
    yield from each(matrices.read_expression, "associations/expression/GBM*", 9)
    yield one(matrices.read_expression, "a.csv", "sample,gene,value\nA,MYC,1.5\nB,MYC,2\nA,KIT,0\nB,KIT,3\n")
    counts = (
        "# gene-model\ngene_id\tgene_name\ttpm_unstranded\nN_unmapped\t\t\nENSG1\tMYC\t3.5\nENSG2\tKIT\t0\n"
    )
    sheet = "File Name\tSample ID\na.star_gene_counts.tsv\tA\nb.star_gene_counts.tsv\tB\n"
    cart = {f"{name}.star_gene_counts.tsv": counts for name in "ab"}
    yield matrices.read_expression, {**cart, "gdc_sample_sheet.tsv": sheet}
    yield from each(matrices.read_drugs, "associations/gdsc/ln_ic50*", 9)
    yield one(matrices.read_drugs, "a.csv", "COSMIC_ID,DRUG_NAME,LN_IC50\n1,X,1.5\n2,X,2\n1,Y,0\n1,Y,3\n")
    yield from each(gene_sets.read_gene_sets, "associations/nci_pid.gmt", 9)
    yield from each(matrices.read_clusters, "hotspots/paper_clusters.tsv", 9)


def structure_files():
    patterns = "structures/experimental/1A8O.* structures/alphafold/AF-P01116-F1-model_v6.*"
    for path in (path for pattern in patterns.split() for path in sorted(DATA.glob(pattern))):
        # Only the lines that are read, or the damage would seldom meet them.
        text = re.sub(rb"(?m)^(?:ATOM(?!.* CA )|HETATM.*HOH|REMARK).*\n", b"", head(path, None))
        yield one(structures.read_chains, path.stem, text)
    errors = json.dumps([{"predicted_aligned_error": [[0, 5], [4, 0]]}])
    yield one(lambda path: structures.read_pae(path, 2), "a.json", errors)


def _signatures(*inputs, **options):
    oncoscale.find_signatures(oncoscale.read_catalogue(*inputs, **options))


def class_tables():
    """Catalogues and signature sets, in both layouts."""
    counts = catalogue(draw({}, [40, 300, 90], np.random.default_rng(0)), ["Lung::A", "Lung::B", "C"])
    across = counts.transpose(include_header=True, header_name="sample", column_names="Type")
    paired = counts.select(
        pl.col("Type").str.slice(2, 3).alias("change"),
        pl.col("Type").str.replace(r"\[(.).*\]", "$1").alias("context"),
        pl.exclude("Type"),
    )
    for table in (counts, across.with_columns(cancer_type=pl.lit("LUAD")), paired):
        yield one(_signatures, "a.csv", table.write_csv())
        yield one(lambda path: _signatures(counts, signatures=path), "a.tsv", table.write_csv(separator="\t"))
    cosmic = pl.read_csv(next(DATA.glob("signatures/cosmic*genome*")), separator="\t")[:, :6]
    yield one(lambda path: _signatures(counts, signatures=path), "a.txt", cosmic.write_csv(separator="\t"))
    yield one(
        lambda path: oncoscale.find_signatures(oncoscale.read(_calls("ABC"), catalogue=path)),
        "a.csv",
        catalogue(counts[:, 1:].to_numpy().T, [*"ABC"]).write_csv(),
    )


def contexts():
    """A genome with bare calls, and a column of contexts."""
    bases = "".join(random.Random(0).choices("ACGT", k=300))
    rows = [(f"S{at % 2}", at + 1, bases[at], "CGTA"["ACGT".index(bases[at])]) for at in range(5, 290, 4)]
    calls = "sample,chrom,pos,ref,alt\n" + "".join("{},1,{},{},{}\n".format(*row) for row in rows)
    files = {"a.csv": calls, "a.fa": reference_files.fasta([("chr1", bases), ("chr2", bases[:70])])}
    yield lambda folder: _signatures(folder / "a.csv", genome=folder / "a.fa"), files
    given = "sample,chrom,pos,ref,alt,gene,effect,CONTEXT\n" + "".join(
        "{},1,{},{},{},G,missense,".format(*row) + bases[row[1] - 6 : row[1] + 5] + "\n" for row in rows
    )
    yield one(lambda path: count_classes(oncoscale.read(path)), "a.csv", given)


def _calls(samples):
    genes = ["KRAS", "TP53", "EGFR"]
    rows = [(name, genes[n % 3], f"p.G{12 + n}D") for n, name in enumerate(samples)]
    return pl.DataFrame(rows, ["sample", "gene", "protein_change"], orient="row")


_PATIENTS = [f"S{n}" for n in range(16)]


def _clinical(header, cells):
    return f"sample,{header}\n" + "".join(f"{name},{cells(n)}\n" for n, name in enumerate(_PATIENTS))


def outcomes():
    """Each layout of survival, through to the fitted model."""

    def tested(**options):
        return lambda path: oncoscale.find_survival(
            oncoscale.read(_calls(_PATIENTS), clinical=path), genes=["KRAS"], atlas=False, **options
        )

    codes, words = ("1:DECEASED", "0:LIVING"), ("DOD", "NED", "dead")
    layouts = {
        "OS_STATUS,OS_MONTHS,AGE,stage": lambda n: f"{codes[n % 4 == 0]},{n}.5,{50 + n},{1 + n % 4}",
        "PFI,PFI.time,OS,OS.time": lambda n: f"{n % 2},{30 * n},{n // 2 % 2},{40 * n}",
        "vital_status,days_to_death,days_to_last_followup": lambda n: (f"Alive,,{n}0", f"Dead,{n}5,")[n % 2],
        "status,diagnosis_date,last_seen_date": lambda n: f"{words[n % 3]},2010-01-{n + 10},20{n + 11}-05-20",
    }
    for header, cells in layouts.items():
        yield one(tested(), "a.csv", _clinical(header, cells))
    named = tested(time="t", event="e=2", entry="joined", adjust=["grade", "size"])
    yield one(
        named,
        "a.csv",
        _clinical("t,e,joined,grade,size", lambda n: f"{9 + n},{1 + n % 2},{n % 5},G{n % 3},{n}"),
    )


def conditions():
    """The text of --where and --by, and the typed columns that they read."""
    table = _clinical(
        "age,stage,seen,site,purity",
        lambda n: f"{50 + n},{1 + n % 4},{n + 10}.01.2020,{'AB'[n % 2]},{n + 1}0%",
    )
    where = (
        "age >= 52\nstage = I,II, III\nseen > 2020-01-10\nsite != C\npurity < 500\nTP53 = wild-type\n"
        "KRAS:1-99 = mutated\nKRAS = G15D,G18D,G21D,missense\nnonsilent_mutations < 9\nsource != NA"
    )

    cohort = oncoscale.read(_calls(_PATIENTS), clinical=pl.read_csv(table.encode(), infer_schema=False))

    def text_of(path):
        return path.read_text(encoding="utf-8", errors="replace")

    def grouped(cohort, by):
        return cohort.grouped(by).strata(by)

    def every_column(path):
        typed = oncoscale.read(_calls(_PATIENTS), clinical=path)
        return [grouped(typed, by) for by in typed.clinical.columns[1:]]

    for line in where.split("\n"):
        yield one(lambda path: cohort.subset(where=[text_of(path)]), "where", line)
    for by in ("age", "seen", "KRAS", "KRAS:12-20"):
        yield one(lambda path: grouped(cohort, text_of(path)), "by", by)
    yield one(every_column, "a.csv", table)


def event_tables():
    """Fusions and the long forms of copy number."""

    def given(option, name=""):
        return lambda path: cohort_features(oncoscale.read(_calls(_PATIENTS), **{option: path / name}))

    for text in (
        "Sample_Id,Site1_Hugo_Symbol,Site2_Hugo_Symbol,SV_Status\nS1,EML4,ALK,Somatic\nS2,RET,,GERMLINE\nS3,ALK,ALK,\n",
        "#sequenced_samples: S1 S2 S3\nsample,Fusion\nS1,EML4-ALK fusion\nS2,NKX2-1::HLA-A\nS3,negative\n",
        "sample,gene\nS1,ALK\nS2,\n",
    ):
        yield one(given("fusions"), "a.csv", text)
    arriba = "#gene1\tgene2\ttype\tconfidence\nEML4\tALK\tinv\thigh\nA(12),B(40)\tRET\tread-through\tlow\n"
    star = "#FusionName\tLeftGene\tRightGene\nBCR--ABL1\tBCR^ENSG1.2\tABL1^ENSG2.1\n"
    yield given("fusions"), {"S1.fusions.tsv": arriba, "S2/star-fusion.fusion_predictions.tsv": star}
    for text in (
        "Hugo_Symbol,Entrez_Gene_Id,Sample_Id,Value\nMYC,4609,S1,2\n,1029,S2,-2\nPTEN,5728,S3,-1\n",
        "gene,sample,CN\nMYC,S1,Amp\nPTEN,S2,Del\n",
        "sample,gene,alteration\nS1,MYC,amplification\nS2,CDKN2A,loss\n",
        "Gene Symbol,Locus ID,Cytoband,S1,S2,S3\nMYC,4609,8q24,2,0,\nPTEN,5728,10q23,-2,1,0\n",
    ):
        yield one(given("cna"), "a.csv", text)


def name_tables():
    """Drugs' names, gene sets, lists of genes and open covariates."""

    def drugs(path):
        named_drugs(pl.Series(["1", "1003", "7 (a)"]), [None] * 3, read_drug_names(path))

    yield one(
        drugs, "a.csv", "DRUG_ID,DRUG_NAME,TARGET\n1,Erlotinib,EGFR\n1003,Camptothecin,TOP1\n7,Erlotinib,\n"
    )
    for name, text in {
        "a.gmx": "RAS\tP53\nna\tna\nKRAS\tTP53\nNRAS\t\n",
        "a.csv": "Title\ngs_name,gene_symbol\nRAS,KRAS\nRAS,NRAS\nP53,TP53\n",
        "a.txt": "RAS\t\tKRAS,1.0\tNRAS,0.5\nP53\t\tTP53,1.0\n",
    }.items():
        yield one(gene_sets.read_gene_sets, name, text)
    for text in (
        "panel,gene\nA,KRAS\nA,TP53\nB,EGFR\n",
        "chr1\t5\t90\tNM_000546_TP53_cds_3\nchr2\t5\t90\tGENE_ID=KRAS;pool=1\nchr3\t1\t9\tEGFR-ex2\n",
        "stable_id: A\ngene_list: KRAS\tTP53\tEGFR\n",
    ):
        yield one(lambda path: read_gene_lists(path, {"KRAS", "TP53", "EGFR"}), "a.txt", text)
    constraint = "gene,gene_id,obs_mis,obs_syn,obs_lof,oe_lof_upper,cds_length\nKRAS,ENSG1,50,30,1,0.9,567\n"
    yield one(open_covariates.read_constraint, "a.csv", constraint)
    tissues = "#1.2\n2\t2\nName\tDescription\tLung\tLiver\nENSG1.4\tKRAS\t1.5\t0\nENSG2.1\tTP53\t9\t3\n"
    yield one(open_covariates.read_tissue_expression, "a.gct", tissues)


def stored():
    """A prior and a reference as they are stored. Their tables are read whole, and then used."""
    calls = oncoscale.read(DATA / "cohorts/tcga/UVM.maf.gz").subset(where=["GNAQ=mutated"])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        genome, genes = reference_files.invent(4)
        inputs = {"annotation": reference_files.gtf(genes), "genome": reference_files.fasta([("1", genome)])}
        build_reference(folder / "reference", build="GRCh38", **reference_files.write(folder, **inputs))
        reference = {path.name: path.read_bytes() for path in (folder / "reference").glob("[!.]*")}
    shipped = Path(prior.__file__).with_name(prior.FILE).read_bytes()
    yield one(lambda path: oncoscale.find_drivers(calls, prior=path), "prior.parquet", shipped)
    yield open_reference, reference


def _build(folder):
    """A reference from files that are named after its options."""
    several = ("covariates", "lengths", "domains")
    files = {path.name: [path] if path.name in several else path for path in folder.iterdir()}
    build_reference(folder / "reference", build="GRCh38", **files)


def annotation():
    genome, genes = reference_files.invent(4)
    yield _build, {"cds": reference_files.cds_fasta(genes)}
    yield _build, {"cds": reference_files.cds_fasta(genes), "annotation": reference_files.gtf(genes)}
    for form in (reference_files.gtf, reference_files.bed, reference_files.biomart):
        yield _build, {"annotation": form(genes), "genome": reference_files.fasta([("1", genome)])}


def gene_tables():
    names = {
        "hgnc": "reference/hgnc*.gz",
        "covariates": "genes/covariates.tsv.gz",
        "site_counts": "genes/sites.tsv.gz",
        "lengths": "reference/*lengths*",
        "domains": "reference/protein_domains*",
    }
    lengths = head("reference/uniprot_reviewed_lengths.tsv.gz", 15)
    yield _build, {"domains": head("reference/pfam37_uniprot.tsv.gz", 15), "lengths": lengths}
    for option, patterns in names.items():
        for _, files in each(None, patterns, 15):
            yield _build, dict.fromkeys([option], *files.values())
    exons, preferred = (
        head("genes/cds_grch37.bed.gz", 15),
        head("reference/canonical_transcripts_mane_grch38.tsv.gz", 15),
    )
    yield (
        _build,
        {"annotation": exons, "site_counts": head(names["site_counts"], 15), "transcripts": preferred},
    )


def result_folder():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "results")
        oncoscale.run(oncoscale.read(DATA / "cohorts/tcga/UVM.maf.gz")).save(folder, report=False)
        files = {path.name: head(path, 9) for path in folder.glob("*.tsv")}
        files |= {
            path.relative_to(folder): path.read_bytes()
            for path in folder.rglob("*.*")
            if path.suffix != ".tsv"
        }
    yield oncoscale.load, files


READERS = {
    reader.__name__: reader
    for reader in (
        tables, supplements, pipelines, identities, vcf, companions, packed, event_files, matrix_files,
        structure_files, class_tables, contexts, outcomes, conditions, event_tables, name_tables, stored,
        annotation, gene_tables, result_folder,
    )
}  # fmt: skip


def damage(data, rng):
    """Change, move or repeat a cell or a line; or fill or remove a column; or cut the file short."""
    if b"\0" in data:
        at = rng.randrange(len(data))
        return (
            data[:at] + rng.randbytes(rng.choice((1, 1, 4))) + data[at + rng.choice((1, 1, 4, len(data))) :]
        )
    for _ in range(rng.choice((1, 1, 2, 6))):
        separator = b"\t" if b"\t" in data else b","
        if rng.random() < 0.25:
            rows = [line.split(separator) for line in data.split(b"\n")]
            widest = max(map(len, rows))
            at, cell = rng.randrange(widest), rng.choice((rng.choice(CELLS), b"", None))
            for row in [row for row in rows if len(row) == widest][cell is not None :]:
                row[at : at + 1] = [] if cell is None else [cell]
            data = b"\n".join(map(separator.join, rows))
            continue
        parts = re.split(rng.choice((rb"([%b\n])" % separator, rb"([|;:=,\t\n]| +)", rb"(\n)")), data)
        at, other = (2 * rng.randrange(len(parts) // 2 + 1) for _ in range(2))
        own = parts[at]
        parts[at] = rng.choice((rng.choice(CELLS), rng.choice(CELLS), parts[other], own * 2, own[:-1]))
        data = b"".join(parts[: at + 1] if rng.random() < 0.05 else parts)
    return data


def attempt(reader, files, folder):
    """What came of some files: read, refused, or the place and nature of a fault."""
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    start = time.process_time()
    try:
        with warnings.catch_warnings(action="error"):
            reader(folder)
        outcome = "read"
    except oncoscale.OncoscaleError:
        outcome = "refused"
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a panic in polars is no Exception
        frames = traceback.extract_tb(error.__traceback__)
        last = [
            frame
            for frame in frames
            if "site-packages" not in frame.filename and "/lib/" not in frame.filename
        ][-1]
        return f"{Path(last.filename).name}:{last.lineno}: {type(error).__name__}"
    return outcome if time.process_time() - start < SLOW else "slow"


def main(seconds="180", *names):
    faults = set()
    for name in names or READERS:
        cases = [
            (reader, {path: text.encode() if isinstance(text, str) else text for path, text in files.items()})
            for reader, files in READERS[name]()
        ]
        for reader, files in cases:
            with tempfile.TemporaryDirectory() as folder:
                outcome = attempt(reader, files, Path(folder))
            assert outcome in ("read", "slow"), f"{name}: undamaged {[*files]}: {outcome}"
        rng, end, seen = random.Random(seconds), time.process_time() + float(seconds), Counter()
        while time.process_time() < end:
            reader, files = rng.choice(cases)
            hit = rng.choice(sorted(files, key=str))
            with tempfile.TemporaryDirectory() as folder:
                outcome = attempt(reader, files | {hit: damage(files[hit], rng)}, Path(folder))
                seen[outcome] += 1
                if outcome not in ("read", "refused") and seen[outcome] == 1:
                    faults.add(outcome)
                    kept = Path("fuzz-failures", f"{name}-{seen.total()}")
                    shutil.copytree(folder, kept, dirs_exist_ok=True)
                    print(f"{kept / hit}: {outcome}", flush=True)
        print(f"{name}: {seen.total():,} cases in {seconds} s: {dict(seen.most_common())}", flush=True)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
