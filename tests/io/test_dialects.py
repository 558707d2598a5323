"""Each table of mutations, each VCF, and the words in them."""

import polars as pl
import pytest
from io_files import CALLERS, FUNCOTATED, call, rows, table, vcf, write

from oncoscale.cohort.protein import _parse, parse_protein_changes
from oncoscale.errors import InputError
from oncoscale.io import read


@pytest.mark.parametrize(
    ("text", "parsed"),
    [
        ("p.Q61*", ("p.Q61*", 61, "Q", "*")),
        ("p.Gln61Ter", ("p.Q61*", 61, "Q", "*")),
        ("Q61X", ("p.Q61*", 61, "Q", "*")),
        ("p.K70Nfs*12", ("p.K70Nfs*12", 70, "K", None)),
        ("p.E80_A84del", ("p.E80_A84del", 80, "E", None)),
        ("ENSP00000256078.4:p.Gly12%3D", ("p.G12=", 12, "G", "G")),
        ("p.(Val600Glu)", ("p.V600E", 600, "V", "E")),
        ("P.GLY12ASP", ("p.G12D", 12, "G", "D")),
        ("p.g12d", ("p.G12D", 12, "G", "D")),
        ("p.X142_splice", ("p.X142_splice", 142, None, None)),
        ("p.1101_1102AA>A", ("p.1101_1102AA>A", 1101, "A", None)),
        ("p.*319C", ("p.*319C", 319, "*", "C")),
        ("196R>X", ("p.R196*", 196, "R", "*")),
        ("p.-733fs", ("p.-733fs", 733, None, None)),
        ("-888", (None,) * 4),  # the ICGC's code for "does not apply"
        *((text, (None,) * 4) for text in ("p.", "", None, "p.%3D", "p.?", "c.35G>A", "375+1G>T", "p.0?")),
    ],
)
def test_protein_changes(text, parsed):
    assert parse_protein_changes(pl.Series(["p.A1V", text, "p.C2F"])).row(1) == parsed


def test_short_changes_are_read_as_the_full_parser_reads_them():
    texts = pl.Series(
        ["p.A32Rfs*85", None, "p.G12D", "p.TY111fs", ".", "p.X142_splice", "p.G779Efs*?", "p.R9*", "p.M1?"]
    )
    assert parse_protein_changes(texts).rows() == _parse(texts).rows()


def test_a_mutation_without_a_residue_still_counts(tmp_path):
    path = write(
        tmp_path, "a.tsv", table("gene sample class protein_change\nKRAS A missense p.\nKRAS B missense ~")
    )
    assert rows(read(path), "sample", "effect", "residue") == [
        ("A", "missense", None),
        ("B", "missense", None),
    ]


def test_effect_from_the_protein_change_alone(tmp_path):
    changes = {
        "G12D": "missense",
        "G12G": "silent",
        "R213*": "nonsense",
        "K70fs": "frameshift",
        "M1?": "start_lost",
    }
    changes |= {"E746_A750del": "inframe", "X25_splice": "splice", "*394L": "stop_lost"}
    frame = pl.DataFrame(
        {"Sample": list(changes), "Gene": "G1", "Mutation": list(changes), "Type": "Primary"}
    )
    assert dict(rows(read(frame), "sample", "effect")) == changes


def test_consequence_vocabulary(tmp_path):
    terms = [
        "stop_gained",
        "splice_region_variant,missense_variant",
        "synonymous_variant",
        "banana",
        "banana",
    ]
    cohort = read(
        write(tmp_path, "a.maf", [call(f"S{n}", change="", effect=term) for n, term in enumerate(terms)])
    )
    assert cohort.mutations["effect"].to_list() == ["nonsense", "missense", "silent"]
    assert cohort.dropped == {"unknown class 'banana'": 2}
    assert len(cohort.samples) == 5


def test_the_allele_that_differs_from_the_reference(tmp_path):
    pairs = ["GA", "AA", "AG", ["A", ""]]
    calls = [call(f"S{n}", ref="G", Tumor_Seq_Allele1=one, alt=two) for n, (one, two) in enumerate(pairs)]
    assert rows(read(write(tmp_path, "a.maf", calls)), "ref", "alt") == [("G", "A")] * 4


def test_protein_position(tmp_path):
    calls = [call(text, "BRAF", "", Protein_position=text, Amino_acids="V/E") for text in ("600", "600/766")]
    found = rows(read(write(tmp_path, "a.maf", calls)), "residue", "protein_length", "protein_change")
    assert found == [(600, None, "p.V600E"), (600, 766, "p.V600E")]


def test_chromosome_names_and_builds(tmp_path):
    names = {"chr7": "7", "7": "7", "23": "X", "chrM": "MT", "NC_000024.9": "Y", "7.0": "7"}
    calls = [
        call(name, chrom=name, NCBI_Build=build)
        for name, build in zip(names, ["hg19", "37", "GRCh37.p13"] * 2, strict=True)
    ]
    cohort = read(write(tmp_path, "a.maf", calls))
    assert dict(rows(cohort, "sample", "chrom")) == names
    assert set(cohort.mutations["build"]) == {"GRCh37"}


def test_column_option(tmp_path):
    path = write(tmp_path, "a.tsv", table("Gen Probe Art\nKRAS A missense\nKRAS B silent"))
    cohort = read(path, columns={"gene": "Gen", "sample": "probe", "class": "Art"})
    assert rows(cohort, "sample", "effect") == [("A", "missense"), ("B", "silent")]
    with pytest.raises(InputError, match="no column 'Prob'; its columns are: Gen, Probe, Art"):
        read(path, columns={"sample": "Prob"})
    with pytest.raises(InputError, match="'colour' is not one of our column names"):
        read(path, columns={"colour": "Art"})


def test_an_unrecognised_sample_column_is_not_one_tumour(tmp_path):
    path = write(tmp_path, "a.tsv", table("gene Biopsy_no class\nKRAS A missense\nTP53 B missense"))
    with pytest.raises(InputError, match=r"it may be 'Biopsy_no'.*--column sample="):
        read(path)


def test_vep_table(tmp_path):
    text = "## assembly version GRCh38.p14\n" + table("""
        #Uploaded_variation Location Allele Gene Feature Consequence Protein_position Amino_acids Extra
        12_100_C/T 12:100 T ENSG01 ENST01 missense_variant 5 G/D SYMBOL=KRAS
        12_100_C/T 12:100 T ENSG01 ENST02 missense_variant 12 G/D SYMBOL=KRAS;CANONICAL=YES;SIFT=deleterious
        12_100_C/T 12:100 T ENSG02 ENST03 upstream_gene_variant - - SYMBOL=LYRM5;CANONICAL=YES
        17_200_A/- 17:200 - ENSG03 ENST04 frameshift_variant 70 K/X SYMBOL=TP53""")
    cohort = read(write(tmp_path, "p1.vep.txt", text))
    assert rows(cohort, "sample", "gene", "effect", "residue", "build", "ref", "alt", "damaging") == [
        ("p1", "KRAS", "missense", 12, "GRCh38", "C", "T", True),
        ("p1", "TP53", "frameshift", 70, "GRCh38", "A", "-", None),
    ]
    assert cohort.dropped == {"further annotation of one variant": 2}


def test_annovar_rows_share_one_transcript(tmp_path):
    text = table("""
        Chr Start End Ref Alt Func.refGene Gene.refGene ExonicFunc.refGene AAChange.refGene
        4 100 100 A T exonic KIT nonsynonymous_SNV KIT:NM_2:exon2:c.A1T:p.D812V,KIT:NM_1:exon2:c.A1T:p.D816V
        4 500 500 A T exonic KIT stopgain KIT:NM_1:exon3:c.A9T:p.K900X,KIT:NM_2:exon3:c.A9T:p.K896X
        4 900 900 A T splicing KIT . .""")
    cohort = read(write(tmp_path, "p1.hg19_multianno.txt", text))
    assert rows(cohort, "effect", "protein_change", "transcript", "build") == [
        ("missense", "p.D816V", "NM_1", "GRCh37"),
        ("nonsense", "p.K900*", "NM_1", "GRCh37"),
        ("splice", None, None, "GRCh37"),
    ]
    assert not cohort.dropped


def test_cosmic_alleles_are_on_the_forward_strand_and_negatives_are_assayed(tmp_path):
    text = table("""
        Gene_name Sample_name Mutation_CDS Mutation_AA Mutation_Description Mutation_genome_position strand
        KRAS A c.35G>A p.G12D Substitution-Missense 12:25398284-25398284 -
        BRAF A ~ ~ ~ ~ ~
        KRAS B ~ ~ ~ ~ ~""")
    cohort = read(write(tmp_path, "cosmic.tsv", text))
    assert rows(cohort, "pos", "ref", "alt") == [(25398284, "C", "T")]
    assert [cohort.panels[name] for name in cohort.samples["panel"]] == [{"KRAS", "BRAF"}, {"KRAS"}]


KRAS = "chr12 100 . C T . PASS CSQ=T|missense_variant|KRAS|p.Gly12Asp|"


@pytest.mark.parametrize("cells", CALLERS.values(), ids=CALLERS)
def test_vcf_read_counts(tmp_path, cells):
    cohort = read(write(tmp_path, "p1.vcf", vcf("FORMAT NORMAL TUMOR", f"{KRAS} {cells}")))
    assert rows(cohort, "sample", "protein_change", "vaf", "depth", "normal_vaf") == [
        ("p1", "p.G12D", 0.25, 40, 0)
    ]


@pytest.mark.parametrize(
    ("names", "extra"),
    [
        ("A B", "##normal_sample=B\n"),
        ("A B", "##tumor_sample=A\n"),
        ("A A_N", ""),
        ("A blood", ""),
        ("A B", ""),
    ],
)
def test_vcf_normal_is_no_tumour(tmp_path, names, extra):
    cohort = read(write(tmp_path, "p.vcf", vcf(f"FORMAT {names}", f"{KRAS} GT 0/1 0/0", extra=extra)))
    assert cohort.samples["sample"].to_list() == ["A"]


def test_vcf_alleles_get_their_own_annotation_and_carriers(tmp_path):
    info = "CSQ=-|frameshift_variant|TP53|p.Lys70fs|,AAAA|inframe_insertion|TP53|p.Lys70dup|"
    records = (
        f"17 200 . CA C,CAAAA,<DEL> . . {info.replace('-', 'C').replace('AAAA', 'CAAAA')} GT ./. ./. 0/3",
        f"17 300 . CA C,CAAAA . . {info} GT 0/1 0/2 0/0",
    )
    cohort = read(write(tmp_path, "p.vcf", vcf("FORMAT A B C", *records)))
    assert rows(cohort, "sample", "effect", "pos", "ref", "alt") == [
        ("A", "frameshift", 301, "A", "-"),
        ("B", "inframe", 300, "-", "AAA"),
    ]
    assert cohort.dropped == {"no tumour carries the allele": 2, "not a small variant": 1}
    assert len(cohort.samples) == 3


def test_folder_of_vcfs(tmp_path):
    write(tmp_path, "p1.snv.vcf", vcf("", KRAS))
    write(tmp_path, "p1.indel.vcf", vcf("", "17 300 . CA C . . CSQ=-|frameshift_variant|TP53||"))
    write(tmp_path, "p2.vcf", vcf("FORMAT TUMOR"))
    write(tmp_path, "p3/somatic.vcf", vcf("", KRAS))
    write(tmp_path, "p4/somatic.vcf", vcf("", KRAS))
    cohort = read(tmp_path)
    assert cohort.samples["sample"].to_list() == ["p1", "p2", "p3/somatic", "p4/somatic"]
    assert rows(cohort, "gene", "sample")[-1] == ("TP53", "p1")
    assert set(cohort.strata()) == {"all"}


def test_annovar_vcf(tmp_path):
    keys = {
        "Func": "exonic",
        "Gene": "KRAS",
        "ExonicFunc": "nonsynonymous_SNV",
        "AAChange": "KRAS:NM_1:e2:c.G35A:p.G12D",
    }
    extra = "".join(f"##INFO=<ID={key}.refGene,Number=.>\n" for key in keys)
    info = ";".join(f"{key}.refGene={value}" for key, value in keys.items())
    cohort = read(write(tmp_path, "p.vcf", vcf("", f"12 100 . C T . PASS {info}", extra=extra)))
    assert rows(cohort, "gene", "effect", "residue") == [("KRAS", "missense", 12)]


def test_a_file_without_annotation_says_what_to_do(tmp_path):
    annotated = write(tmp_path, "a.vcf", vcf("", KRAS))
    with pytest.raises(InputError, match=r"b\.vcf: has no annotation.*VEP.*--reference"):
        read([annotated, write(tmp_path, "b.vcf", vcf("", "12 100 . C T . PASS ."))])


def test_a_list_of_residues_holds_substitutions(tmp_path):
    text = table("sample gene position protein_length\nA KRAS 12 188\nB KRAS 12 188\nB KRAS 61 188")
    found = rows(read(write(tmp_path, "a.tsv", text)), "effect", "residue", "protein_length", "pos")
    assert found == [("missense", residue, 188, None) for residue in (12, 12, 61)]


def test_cancer_types_in_the_rows_are_strata(tmp_path):
    text = table("cosmic_id gene protein_change cancer_type\n7 KRAS G12D LUAD\n8 KRAS G12D COAD")
    assert read(write(tmp_path, "a.tsv", text)).strata().to_list() == ["LUAD", "COAD"]


def test_a_splice_region_has_its_protein_changes_effect(tmp_path):
    changes = {"p.G12=": "silent", "p.E469delinsDK": "inframe", "p.X25_splice": "noncoding", ".": "noncoding"}
    calls = [call(f"S{text}", change=text, effect="Splice_Region", pos="") for text in changes]
    assert dict(rows(read(write(tmp_path, "a.maf", calls)), "sample", "effect")) == {
        f"S{text}": effect for text, effect in changes.items()
    }


def test_funcotator(tmp_path):
    cohort = read(write(tmp_path, "a.vcf", FUNCOTATED))
    assert rows(cohort, "gene", "pos", "alt", "effect", "protein_change", "transcript", "depth") == [
        ("KRAS", 100, "T", "missense", "p.G12D", "ENST1", 70),
        ("KRAS", 100, "A", "missense", "p.G12V", "ENST1", 60),
        ("PIK3CA", 600, "A", "splice", "p.G118D", "ENST4", 70),
        ("TP53", 200, "A", "nonsense", "p.R196*", "ENST2", 70),
        ("TP53", 300, "T", "splice", None, "ENST2", 70),
        ("TP53", 400, "T", "splice", "p.T125T", "ENST2", 70),
        ("TP53", 501, "-", "frameshift", "p.ER51fs", "ENST2", 70),
        ("VHL", 700, "T", "start_lost", "p.M1I", "ENST5", 70),
        ("VHL", 800, "T", "noncoding", None, "ENST5", 70),
        ("VHL", 900, "T", "noncoding", None, "ENST5", 70),
    ]
    assert set(rows(cohort, "sample", "build")) == {("T1", "GRCh38")}
    assert cohort.dropped == {"common in the population": 2, "no gene": 1, "no class": 1}


@pytest.mark.parametrize(
    ("info", "in_csq", "kept"),
    [
        ("gnomAD_AF=0.0001,0", "", ["A", "T"]),
        ("gnomAD_AF=0.0001,0.3", "", ["T"]),
        ("POPAF=0.5,7.3", "", ["A"]),
        ("POPAF=2.4,3.4", "", ["A", "T"]),  # Mutect2's guess for an unknown mitochondrial allele; JAK2 V617F
        ("DP=9", "0.3&0.3", ["A"]),
    ],
)
def test_each_allele_has_its_own_population_frequency(tmp_path, info, in_csq, kept):
    notes = f"CSQ=T|missense_variant|KRAS|p.G12D|{in_csq},A|missense_variant|KRAS|p.G12V|"
    declared = f"##INFO=<ID={info.partition('=')[0]},Number=A>\n"
    text = vcf("FORMAT T1", f"12 100 . C T,A . . {info};{notes} GT 0/1/2", extra=declared)
    assert read(write(tmp_path, "a.vcf", text)).mutations["alt"].to_list() == kept


@pytest.mark.parametrize(
    ("written", "context"),
    [
        ("CTTCTCCTGGG", "CTTCTCCTGGG"),  # the GDC's
        ("aaaaaCTTCTCCTGGGttttt", "CTTCTCCTGGG"),  # Oncotator's
        ("CACxAGC", "CACCAGC"),  # MuTect's
        ("A[C>T]G", "ACG"),
        ("TGA", "TCA"),  # the other strand
        *((text, None) for text in ("TAA", "TCAA", "NA", "", "CpG")),
    ],
)
def test_context_is_on_the_forward_strand_around_the_reference_base(tmp_path, written, context):
    calls = [call("A", CONTEXT=written), call("B", CONTEXT="TCA", alt="-")]
    assert rows(read(write(tmp_path, "a.maf", calls)), "context") == [(context,), (None,)]


def test_centre_and_dbsnp_are_null_where_the_file_does_not_say(tmp_path):
    says = [call("A", Center="broad.mit.edu", dbSNP_RS="rs12"), call("B", Center="NA", dbSNP_RS="")]
    silent = [call("C", dbSNP_RS="")]
    cohort = read([write(tmp_path, "a.maf", says), write(tmp_path, "b.maf", silent)])
    assert rows(cohort, "center", "known_snp", "unconfirmed") == [
        ("broad.mit.edu", True, None),
        (None, False, None),
        (None, None, None),
    ]
