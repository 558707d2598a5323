import bz2
import gzip
import json
import lzma
import re
import shutil
import subprocess
import sys
import tarfile
import textwrap
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from full_disk import room_for
from polars.testing import assert_frame_equal
from reference_files import bed, biomart, cds_fasta, fasta, gtf, invent, translated, write
from shared_data import shared

from oncoscale.errors import OncoscaleError
from oncoscale.folders import staged
from oncoscale.reference import open_reference, sites
from oncoscale.reference.build import build_reference
from oncoscale.reference.names import read_hgnc
from oncoscale.reference.site_counts import SITE_COLUMNS

HGNC = """symbol\tstatus\tlocus_type\tprev_symbol\talias_symbol\tensembl_gene_id\tentrez_id\tuniprot_ids
NEW1\tApproved\tgene with protein product\t"G1X|SHARED"\tG3X\t\t11\tP00001
NEW2\tApproved\tgene with protein product\tSHARED\tNICK\tENSG00000000002\t12\tP00002
G3X\tApproved\tgene with protein product\t\t\t\t13\tP00003
G4X\tEntry Withdrawn\tunknown\t\tGONE\t\t\t
RNA1\tApproved\tRNA, micro\tOLDRNA\t\t\t\t
"""


def built(folder, **texts):
    files = write(folder, **texts)
    lists = {name: [files.pop(name)] for name in ("covariates", "lengths", "domains") if name in files}
    return build_reference(folder / "out", build="GRCh38", **files, **lists)


def test_site_counts_equal_those_of_dndscv(segment):
    expected = pl.read_csv(shared("genes/chr3_segment/expected_sites.tsv.gz"), separator="\t")
    chosen = expected.select("gene", transcript="protein_id").unique().sort("gene")
    assert_frame_equal(segment.genes.drop_nulls("cds").select("gene", "transcript"), chosen)
    order = pl.col("substitution").cast(pl.Enum(sites.CHANGES))
    counts = expected.sort("gene", order).select(sites.EFFECTS).to_numpy().reshape(5, 192, 4)
    assert np.array_equal(segment.sites.trinucleotides, counts.transpose(0, 2, 1))


@pytest.mark.parametrize("form", [gtf, bed, biomart])
@pytest.mark.parametrize("source", ["genome", "cds"])
def test_every_format_gives_the_same_genes(form, source, invented, reference, tmp_path):
    genome, genes = invented
    by_name = fasta((gene.name, gene.cds.lower()) for gene in genes)
    sequences = {
        "genome": fasta([("NC_000001.11 a title", genome)]),
        "cds": by_name if form is bed else cds_fasta(genes),
    }
    result = built(tmp_path, annotation=form(genes), **{source: sequences[source]})
    assert result.genes["cds"].to_list() == [gene.cds for gene in genes]
    assert result.genes["protein"].to_list() == [translated(gene.cds)[:-1] for gene in genes]
    assert_frame_equal(result.genes.drop("transcript"), reference.genes.drop("transcript"))
    assert_frame_equal(result.exons, reference.exons)
    assert np.array_equal(result.sites.classes.sum(axis=2), reference.sites.classes.sum(axis=2))
    assert np.array_equal(result.sites.codes, reference.sites.codes) == (source == "genome")


def test_coding_sequences_alone(invented, tmp_path):
    result = built(tmp_path, cds=cds_fasta(invented[1]))
    assert result.genes.select("gene", "transcript", "length").row(1) == ("G2X", "ENST00000000002", 62)
    assert result.exons.is_empty()
    assert result.sites.classes[1].sum() == 9 * 63 - 7  # less those that lose TAA


def gencode_gtf(genes, chrom="chr1", suffix="", build="GRCh38"):
    text = re.sub(r'(ENS[GT]\d+)"', rf'\1.12{suffix}"', gtf(genes).partition("\n")[2])
    about = f"##description: evidence-based annotation of the human genome ({build}), version 44\n"
    return about + re.sub(r"(?m)^1\t", f"{chrom}\t", text)


def gencode_fasta(genes):
    return fasta(
        (
            f"{gene.transcript}.12|{gene.identifier}.12|-|-|{gene.name}-201|{gene.name}|{len(gene.cds) + 9}|"
            f"UTR5:1-4|CDS:5-{len(gene.cds) + 4}|UTR3:{len(gene.cds) + 5}-{len(gene.cds) + 9}|",
            f"GGCC{gene.cds}CCCCC",
        )
        for gene in genes
    )


@pytest.mark.parametrize("annotated", [True, False])
def test_gencode_files(annotated, invented, reference, tmp_path):
    genes = invented[1]
    lifted = gencode_gtf(genes, build="GRCh37, mapped to GRCh38")
    files = {"annotation": lifted} if annotated else {}
    result = built(tmp_path, cds=gencode_fasta(genes), **files)
    columns = ("gene", "transcript", "cds", "protein")
    assert_frame_equal(result.genes.select(columns), reference.genes.select(columns))


def test_copies_and_fragments_give_way_to_the_main_gene(tmp_path):
    both, male, plain, patched, fragment, *others = invent(7)[1]
    patched, fragment = replace(patched, name=male.name), replace(fragment, name=plain.name)
    annotation = (
        gencode_gtf([patched], "KI270728.1")
        + gencode_gtf([both], "chrY", "_PAR_Y")
        + gencode_gtf([male], "chrY")
        + gencode_gtf([both], "chrX")
        + gencode_gtf([fragment, plain, others[0]])
        + gencode_gtf(others[1:], "chrM")
    )
    padded = replace(fragment, cds="NN" + fragment.cds)
    result = built(
        tmp_path, annotation=annotation, cds=cds_fasta([both, male, plain, patched, padded, *others])
    )
    kept = [(both, "X"), (male, "Y"), (plain, "1"), (others[0], "1")]
    assert result.genes.select("cds", "chrom").rows() == [(gene.cds, chrom) for gene, chrom in kept]


def test_mitochondrial_sequences_are_left_out(invented, tmp_path):
    first, second, *_ = invented[1]
    cds = cds_fasta([first]) + cds_fasta([second]).replace("GRCh38:1:", "GRCh38:MT:")
    assert built(tmp_path, cds=cds).genes["gene"].to_list() == [first.name]


def test_choice_of_transcript(tmp_path):
    genome, (short, long, longest, broken, *others) = invent(7)
    genome = genome[: broken.exons[0][0] - 1] + "CCC" + genome[broken.exons[0][0] + 2 :]
    short, long, longest, broken = (replace(gene, name="A") for gene in (short, long, longest, broken))
    files = {"genome": fasta([("1", genome)])}
    plain = gtf([short, longest, broken, *others])

    def chosen(**texts):
        return built(tmp_path, **files, **texts).genes.filter(gene="A")["transcript"].item()

    assert chosen(annotation=plain + gtf([long])) == longest.transcript
    for tag in ("MANE_Select", "MANE Select", "appris_principal"):
        marked = plain + gtf([long], f' tag "{tag}";')
        assert chosen(annotation=marked) == long.transcript
    assert (
        chosen(annotation=marked, transcripts=f"#enst_id\tgene_name\n{short.transcript}.2\tA\n")
        == short.transcript
    )


def test_names(invented, tmp_path):
    result = built(tmp_path, annotation=gtf(invented[1]), hgnc=HGNC)
    assert result.genes["gene"].to_list() == ["G3X", "G4X", "G5X", "G6X", "NEW1", "NEW2"]
    names = dict(result.names.iter_rows())
    asked = [
        "G1X",
        "G2X",
        "NICK",
        "G3X",
        "NCBI:11",
        "ENST00000000002",
        "P00003",
        "OLDRNA",
        "SHARED",
        "GONE",
        "11",
    ]
    assert list(map(names.get, asked)) == [
        "NEW1",
        "NEW2",
        "NEW2",
        "G3X",
        "NEW1",
        "NEW2",
        "G3X",
        "RNA1",
        None,
        None,
        None,
    ]


def test_both_hgnc_downloads_are_read():
    for name in ("hgnc.tsv.gz", "hgnc_complete_set_2018.sample.txt.gz"):
        row = read_hgnc(shared("reference") / name).filter(gene="KMT2D").row(0, named=True)
        assert {"TNRC21", "MLL2"} <= set(row["previous"])
        assert (row["entrez"], row["uniprot"], row["coding"]) == ("NCBI:8085", ["O14686"], True)


def test_covariates_follow_the_names_and_survive_a_spreadsheet(invented, tmp_path):
    table = "My covariates\n\nGene;Chrom;note;Timing\nNICK;1;a;9\nNEW2;1;b;0,25\nG1X;1;c;1,5\nG3X;1;d;NA\n"
    result = built(tmp_path, annotation=gtf(invented[1]), hgnc=HGNC, covariates=table)
    assert result.covariates.drop_nulls().to_dict(as_series=False) == {
        "gene": ["NEW1", "NEW2"],
        "Timing": [1.5, 0.25],
    }


def test_domains_of_another_isoform_are_moved_or_left_out(invented, tmp_path):
    genome, genes = invented
    first, second, third = (translated(gene.cds)[:-1] for gene in genes[:3])
    lengths = (
        "Entry\tGene Names (primary)\tLength\tSequence\n"
        f"P00001\tG1X\t{len(first)}\t{first}\n"
        f"P00002\tG2X\t{len(second) + 4}\tMWWW{second}\nP00003\tG3X\t99\t\n"
    )
    pfam = "#Pfam-A regions\n#<seq id> <alignment start> <alignment end> <envelope start> <envelope end>\n"
    pfam += "".join(f"P0000{number}\t11\t29\t10\t30\tPF1\tFold\tDomain\n" for number in (1, 2, 3))
    result = built(
        tmp_path, annotation=gtf(genes), genome=fasta([("1", genome)]), lengths=lengths, domains=pfam
    )
    assert len(third) != 99
    assert result.domains.rows() == [("G1X", "Fold", 10, 30), ("G2X", "Fold", 6, 26)]
    notes = json.loads((tmp_path / "out" / "reference.json").read_text())["notes"]
    assert notes == ["Genes whose domains are on another isoform and were left out: 1."]


def test_site_counts_are_scaled_to_the_gene_model(invented, tmp_path):
    table = (
        "\t".join(["gene", *SITE_COLUMNS]) + "\nG1X" + "\t10" * 36 + "\nG2X" + "\t10" * 27 + "\t0" * 9 + "\n"
    )
    result = built(tmp_path, annotation=bed(invented[1]), site_counts=table)
    assert result.sites.index["gene"].to_list() == ["G1X", "G2X"]
    assert result.sites.classes[:, :3].sum(axis=(1, 2)) == pytest.approx([9 * 62, 9 * 63])
    assert result.sites.classes[:, 3].sum(axis=1) == pytest.approx([30, 30])


def test_tables_alone(tmp_path):
    result = built(
        tmp_path,
        lengths="gene\tlength\nB\t1,200\nA\t30\n",
        domains="gene,domain,start,end\nA,x,2,9\nA,y,2,99\n",
    )
    assert result.genes.select("gene", "length").rows() == [("A", 30), ("B", 1200)]
    assert result.domains.rows() == [("A", "x", 2, 9)]
    assert result.sites is None
    assert built(tmp_path, hgnc=HGNC).genes["gene"].to_list() == ["G3X", "NEW1", "NEW2"]


GENOME, GENES = invent(4)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({}, "no file names a gene"),
        ({"genome": ">1\nACGT\n"}, "needs --annotation"),
        ({"annotation": gtf(GENES), "genome": fasta([("1", "A" + GENOME)])}, "another build"),
        ({"annotation": gtf(GENES), "genome": fasta([("scaffold", GENOME)])}, "names its records"),
        ({"annotation": gtf(GENES), "genome": "<html>Not found</html>"}, "FASTA|complete coding"),
        ({"annotation": gtf(GENES), "cds": ""}, "FASTA|complete coding"),
        ({"annotation": gtf(GENES).replace("GRCh38", "GRCh37")}, "build mismatch"),
        ({"annotation": gencode_gtf(GENES, build="GRCh37")}, "build mismatch"),
        ({"annotation": bed(GENES) + "chr1\t5\t9\tG\n"}, "line 5: is not a BED12 row"),
        ({"annotation": "##gff-version 3\n1\tx\tCDS\t1\t9\t.\t+\t0\tID=a\n"}, "GFF3"),
        ({"annotation": "a\tb\n1\t2\n"}, "no column is named 'Gene name'"),
        ({"covariates": "gene\tx\nA\t1\nB\t2\nC\thigh\n"}, "line 4: x 'high' is not a number"),
        ({"covariates": "gene\tx\nA\t1,234\nB\t2\n"}, "line 2: .*thousands"),
        ({"annotation": gtf(GENES), "covariates": "gene\tx\nTrp53\t1\n"}, "none of the reference's genes"),
        ({"site_counts": "gene\tsilent\nA\t1\n"}, "36 columns"),
    ],
)
def test_bad_input_is_explained_and_writes_nothing(texts, message, tmp_path):
    with pytest.raises(OncoscaleError, match=message):
        built(tmp_path, **texts)
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(texts)


def test_sequences_that_are_cut_short_or_absent_are_noticed(tmp_path):
    files = write(tmp_path, annotation=gtf(GENES), cds=cds_fasta(GENES[:3]))
    build_reference(tmp_path / "out", build="38", **files)
    assert "Genes kept without sequence: 1 (G4X)." in (tmp_path / "out" / "reference.json").read_text()
    files["cds"].write_bytes(gzip.compress(cds_fasta(GENES).encode())[:-30])
    with pytest.raises(OncoscaleError, match="damaged or cut short"):
        build_reference(tmp_path / "out", build="38", **files)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("block", [7, 2**24])
def test_a_fasta_is_read_however_it_is_packed_and_wrapped(pack, block, tmp_path, monkeypatch):
    monkeypatch.setattr("oncoscale.reference.fasta._BLOCK", block)
    lines = ["\ufeff>2\tother", "ACGT", "", ">chr1 a title", *textwrap.wrap(GENOME.lower(), 60), ">3"]
    (tmp_path / "genome").write_bytes(pack("\r\n".join(lines).encode()))
    files = write(tmp_path, annotation=bed(GENES))
    result = build_reference(tmp_path / "out", build="38", genome=tmp_path / "genome", **files)
    assert result.genes["cds"].to_list() == [gene.cds for gene in GENES]


def test_a_reference_knows_its_folder_and_its_checksum_follows_its_contents(tmp_path):
    first = built(tmp_path, annotation=bed(GENES), covariates="gene\tx\nG1X\t1\n")
    moved = open_reference(shutil.copytree(first.folder, tmp_path / "copy"))
    assert (first.folder, moved.folder) == (tmp_path / "out", tmp_path / "copy")
    same, other = (built(tmp_path, annotation=bed(GENES), covariates=f"gene\tx\nG1X\t{x}\n") for x in (1, 2))
    assert first.checksum == moved.checksum == same.checksum != other.checksum


def test_genes_that_the_genome_lacks_or_garbles_stay_without_sequence(tmp_path):
    genome, genes = invent(8)
    masked, garbled, cut, beyond = (genes[number].exons[0][0] for number in (0, 2, 6, 7))
    genome = f"{genome[:masked]}N{genome[masked + 1 : garbled + 2]}TAG{genome[garbled + 5 : cut + 4]}"
    result = built(tmp_path, annotation=bed(genes), genome=fasta([("1", genome)]))
    assert beyond > len(genome)
    assert result.genes["length"].to_list() == [len(gene.cds) // 3 - 1 for gene in genes]
    assert result.genes.filter(pl.col("cds").is_null())["gene"].to_list() == ["G1X", "G3X", "G7X", "G8X"]
    assert json.loads((tmp_path / "out" / "reference.json").read_text())["notes"] == [
        "Genes kept without sequence, as theirs does not translate: 1 (G3X).",
        "Genes kept without sequence: 3 (G1X, G7X, G8X).",
    ]


def test_real_genes_beyond_the_end_of_a_cut_chromosome_stay(real):
    assert real.genes["cds"].count() == 911
    assert {"ATRX", "MED12", "STAG2"} <= set(real.genes.filter(pl.col("cds").is_null())["gene"])


def test_splice_sites_have_contexts_only_from_a_genome(invented, reference, tmp_path):
    genome, genes = invented
    assert (reference.sites.trinucleotides[:, sites.SPLICE].sum(axis=1) == 30).all()
    end = genes[1].exons[0][1]
    masked = built(
        tmp_path, annotation=gtf(genes), genome=fasta([("1", f"{genome[:end]}N{genome[end + 1 :]}")])
    )
    assert masked.sites.trinucleotides[:, sites.SPLICE].sum(axis=1).tolist() == [30, 0, 30, 30, 30, 30]
    result = built(tmp_path, annotation=gtf(genes), cds=cds_fasta(genes))
    assert not result.sites.trinucleotides[:, sites.SPLICE].any()
    assert (result.sites.classes[:, sites.SPLICE].sum(axis=1) == 30).all()

    # Format 1 had fewer tables, and counted the consensus's contexts.
    folder, counts = tmp_path / "out", result.sites.trinucleotides.copy()
    record = json.loads((folder / "reference.json").read_text())
    (folder / "reference.json").write_text(json.dumps(record | {"format": 1}))
    for name in ("uniprot.parquet", "stretches.parquet", "trinucleotides.npy"):
        (folder / name).unlink()
    np.save(folder / "trinucleotides.npy", counts + (np.arange(4) == sites.SPLICE)[:, None].astype(np.uint16))
    assert np.array_equal(open_reference(folder).sites.trinucleotides, counts)


def test_a_released_reference_opens_whole(real, tmp_path):
    with tarfile.open(shared("released/format1.tar.xz")) as archive:
        for member in archive:
            if member.isfile() and Path(member.name).parent.name == "reference":
                (tmp_path / Path(member.name).name).write_bytes(archive.extractfile(member).read())
    released = open_reference(tmp_path)
    stored = json.loads((tmp_path / "reference.json").read_text())["contents"]
    assert stored.items() <= released.contents().items()
    assert_frame_equal(released.genes.drop("uniprot"), real.genes.drop_nulls("cds").drop("uniprot"))
    for name in ("codes", "trinucleotides", "classes"):
        assert np.array_equal(getattr(released.sites, name), getattr(real.sites, name))
    assert len(released.checksum) == 64


def test_a_failed_build_leaves_the_earlier_reference(tmp_path):
    built(tmp_path, annotation=gtf(GENES))
    with pytest.raises(OncoscaleError):
        built(tmp_path, annotation=bed(GENES[:2]), covariates="gene\tx\nZ\t1\n")
    assert len(open_reference(tmp_path / "out").genes) == 4


def test_a_disk_that_fills_in_any_file_leaves_the_earlier_reference(invented, tmp_path):
    genome, genes = invented
    files = write(tmp_path, annotation=gtf(genes), genome=fasta([("1", genome)]))
    build_reference(tmp_path / "whole", build="GRCh38", **files)
    build_reference(tmp_path / "out", build="GRCh38", annotation=files["annotation"])
    for file in ("names.parquet", "codes.npy", "trinucleotides.npy"):
        size = (tmp_path / "whole" / file).stat().st_size
        with pytest.raises(OncoscaleError, match="cannot write"), room_for(size - 1):
            build_reference(tmp_path / "out", build="GRCh38", **files)
        assert open_reference(tmp_path / "out").sites is None


def test_results_in_the_way_are_moved_aside(invented, tmp_path):
    with staged(tmp_path / "out") as stage:
        (stage / "drivers.tsv").write_text("a year's work")
    built(tmp_path, annotation=gtf(invented[1]))
    assert (tmp_path / "out" / "earlier-1" / "drivers.tsv").read_text() == "a year's work"


def test_a_gene_at_the_very_ends_of_its_chromosome_keeps_its_bases(tmp_path):
    row = "1\t0\t12\tEDGE\t0\t+\t0\t12\t0\t1\t12,\t0,\n"
    result = built(tmp_path, annotation=row, genome=fasta([("1", "ATGAAACCCTAA")]))
    assert result.genes["protein"].to_list() == ["MKP"]


def test_other_formats_and_damage_are_refused(tmp_path):
    with pytest.raises(OncoscaleError, match="not a reference folder"):
        open_reference(tmp_path)
    built(tmp_path, annotation=gtf(GENES))
    names = tmp_path / "out" / "names.parquet"
    pl.read_parquet(names.read_bytes()).head(1).write_parquet(names)
    with pytest.raises(OncoscaleError, match=r"names\.parquet has changed"):
        open_reference(tmp_path / "out")
    names.write_text("cut")
    with pytest.raises(OncoscaleError, match="is damaged"):
        open_reference(tmp_path / "out")
    (tmp_path / "out" / "reference.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(OncoscaleError, match="has format 99"):
        open_reference(tmp_path / "out")


def test_the_cache_gives_the_build_that_is_asked_for(tmp_path, monkeypatch):
    monkeypatch.setenv("ONCOSCALE_CACHE", str(tmp_path / "cache"))
    assert open_reference() is None
    assert not (tmp_path / "cache").exists()
    files = write(tmp_path, annotation=bed(GENES))
    build_reference(tmp_path / "cache" / "GRCh37", build="GRCh37", **files)
    assert open_reference(build="GRCh38").build == "GRCh37"
    build_reference(tmp_path / "cache" / "GRCh38", build="GRCh38", **files)
    assert [open_reference(build=build).build for build in ("GRCh37", "GRCh38", None)] == [
        "GRCh37",
        "GRCh38",
        "GRCh38",
    ]


def test_opening_loads_no_network_library():
    code = "import sys, oncoscale.reference.annotate\n"
    code += "print({'requests', 'oncoscale.io'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_an_exon_that_no_genome_has_is_refused(tmp_path):
    with pytest.raises(OncoscaleError, match="G1 has a coding exon from 101 to 900100"):
        built(tmp_path, annotation="1\t100\t900100\tG1\t0\t+\t100\t900100\t0\t1\t900000,\t0,\n")
    with pytest.raises(OncoscaleError, match="line 1: is not a BED12 row"):
        built(tmp_path, annotation=f"1\t{10**20}\t200\tG1\t0\t+\t100\t200\t0\t1\t99,\t0,\n")
    with pytest.raises(OncoscaleError, match="which no genome has"):
        built(tmp_path, annotation=f'1\tx\tCDS\t1\t{10**20}\t.\t+\t0\tgene_id "G1"; transcript_id "T1";\n')
