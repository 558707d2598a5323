"""Tables as papers and laboratories write them: columns known by content, and classes by a row's other cells."""

import pytest
import xlsxwriter
from io_files import call, rows, table, write

from oncoscale.errors import InputError
from oncoscale.io import read


def read_text(folder, text, **options):
    return read(write(folder, "a.tsv", text if "," in text.partition("\n")[0] else table(text)), **options)


@pytest.mark.parametrize(
    ("word", "change", "cdna", "effect"),
    [
        ("missence", "p.G12D", "", "missense"),
        ("Faux-sens", "p.G12D", "", "missense"),
        ("nonsence", "", "", "nonsense"),
        ("LoF", "p.K70fs", "", "frameshift"),
        ("LoF", "", "c.375+1G>T", "splice"),
        ("LoF", "", "c.370_375+9del", "splice"),
        ("LoF", "", "c.20_21insAG", "frameshift"),
        ("indel", "", "c.20_22delinsAGGTCC", "inframe"),
        ("SNV", "", "c.375+40G>T", "noncoding"),
        ("SNV", "", "c.*12G>T", "noncoding"),
        ("", "splice site 375+5G>T", "", "splice"),
        ("Essential splice-site SNV", "", "", "splice"),
        ("extended_intronic_splice_region_variant", "", "", "noncoding"),
        ("Insertion (non-frameshift)", "", "", "inframe"),
        ("intronic;SNV", "", "", "noncoding"),
        ("Non-synonymous", "p.R196*", "", "nonsense"),
        ("Truncating", "p.K70fs", "", "frameshift"),
        ("Non-silent", "p.G12D", "", "missense"),
        ("protein_protein_contact", "p.G12D", "", "missense"),
        ("exonic", "", "", "frameshift"),  # by its alleles
    ],
)
def test_a_rows_other_cells_give_its_class(tmp_path, word, change, cdna, effect):
    calls = [call("A"), call("B", effect=word, change=change, HGVSc=cdna, alt="-")]
    assert rows(read(write(tmp_path, "a.maf", calls)), "effect")[1:] == [(effect,)]


def test_an_unknown_class_word_is_noted(tmp_path):
    cohort = read_text(
        tmp_path, "sample gene effect protein_change\nA NRAS misssense G12D\nB IDH2 misssense R140Q"
    )
    assert not cohort.dropped
    assert any("2 ('misssense')" in note for note in cohort.notes)


def test_a_column_of_classes_is_known_by_its_words(tmp_path):
    text = "Gene Class Ontology Samples\nKRAS Oncogene missense_variant s1\nTP53 TSG stop_gained s1;s2"
    assert rows(read_text(tmp_path, text), "gene", "sample", "effect") == [
        ("KRAS", "s1", "missense"),
        ("TP53", "s1", "nonsense"),
        ("TP53", "s2", "nonsense"),
    ]


def test_residues_regions_and_depths_in_columns_of_their_own(tmp_path):
    cohort = read_text(
        tmp_path,
        """sample gene vaf reads where codon mutationType oldCodon newCodon
        A AKT1 0.157 83 exonic 17 missense_SNV E K
        A GATA3 0.5 20 splicing -2 NA NA NA
        A TTN 0.3 10 intronic NA NA NA NA""",
    )
    assert rows(cohort, "effect", "protein_change", "residue", "depth") == [
        ("missense", "p.E17K", 17, 83),
        ("splice", None, None, 20),
        ("noncoding", None, None, 10),
    ]


def test_reads_that_do_not_fit_the_fraction_are_no_depth(tmp_path):
    text = "sample gene change vaf reads\nA KRAS G12D 0.157 9\nB KRAS G12D 0.071 5"
    assert rows(read_text(tmp_path, text), "depth") == [(None,), (None,)]


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("Tcov,Tac,Taf", "40,10,0.25"),
        ("Tumour ref reads,Tumour variant reads,Normal variant reads", "30,10,0"),
        ("Total depth,Mutant allele frequency (%),RNA VAF", "40,25,90"),
        ("Coverage,Allele Freq (T),Allele Freq (N)", "40,0.25,0"),
        ("tumor_reads1,tumor_reads2", "30,10"),
        ("AD_tumor,AD_normal", '"30,10","40,0"'),
        ("Variant reads/total reads", "10/40"),
        ("VAF,Depth,N alt,N ref", "0.25,40,10,30"),  # numbers of reads, and no normal's
        ("Depth,% mut in tumour", "40,25"),
        ("GEN[TUMOR].AD", '"30,10"'),
        ("DP,AF", "40,0.25"),
    ],
)
def test_reads_under_any_heading(tmp_path, headings, cells):
    cohort = read_text(tmp_path, f"Sample,Gene,Change,{headings}\nA,KRAS,G12D,{cells}\n")
    assert rows(cohort, "vaf", "depth") == [(0.25, 40)]


@pytest.mark.parametrize(
    ("cell", "depth", "vaf"),
    [("0.4", "", 0.004), ("0.4", 5000, 0.004), ("0.4%", "", 0.004), ("0.4", 50, 0.4)],
)
def test_a_heading_of_percent_holds_unless_the_depth_rules_it_out(tmp_path, cell, depth, vaf):
    cohort = read_text(
        tmp_path, f"Sample,Gene,Change,VAF(%),Depth,gnomAD (%)\nA,KRAS,G12D,{cell},{depth},0.1%\n"
    )
    assert rows(cohort, "vaf", "population_af") == [pytest.approx((vaf, 0.001))]


def test_a_workbook_holds_a_percentage_as_a_fraction(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Sample", "Gene", "Change", "VAF (%)"])
        sheet.write_row(1, 0, ["A", "KRAS", "G12D", 0.25], book.add_format({"num_format": "0%"}))
    assert rows(read(tmp_path / "a.xlsx"), "vaf") == [(0.25,)]


def test_a_cell_of_two_lines_shifts_no_column(tmp_path):
    text = 'Sample,Remark,Gene,Change,Tcov,Tac\nA,"seen,\ntwice",KRAS,G12D,40,10\n'
    assert rows(read_text(tmp_path, text), "vaf") == [(0.25,)]


def test_fractions_that_were_not_read_are_named(tmp_path):
    text = "sample gene change Anteil SIFT_score\nA KRAS G12D 0.31 0.2\nB KRAS G12V 0.2 0.1"
    assert any(note.endswith("vaf=NAME: Anteil.") for note in read_text(tmp_path, text).notes)
    assert not any("Anteil" in note for note in read_text(tmp_path, text, columns={"vaf": "Anteil"}).notes)


@pytest.mark.parametrize(
    ("cells", "residues"),
    [
        ("p.Gly12Asp p.R175H p.Q61K", [12, 175, 61]),
        ("G12D R175H E746_A750del", [12, 175, 746]),
        ("K:NM_1:exon2:c.G35A:p.G12D . .", [12, None, None]),
        ("P1N P2N P3N", [None] * 3),
        ("G35A C524T A181G", [None] * 3),
        ("c.35G>A c.524G>A c.181C>A", [12, 175, 61]),
    ],
)
def test_protein_changes_under_any_heading(tmp_path, cells, residues):
    lines = "".join(f"S{n} G missense {cell}\n" for n, cell in enumerate(cells.split()))
    assert (
        read_text(tmp_path, f"sample gene class Detail\n{lines}").mutations["residue"].to_list() == residues
    )


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("Genomic change", "chr12:g.25398284C>T"),
        ("Variant", "12-25398284-C-T"),
        ("key", "chr12_25398284_25398284_C_T"),
        ("Location,Change in bases", "chr12:25398284-25398284,C>T"),
        ("Position,Substitution", "chr12:25398284,C>T"),
        ("Chr,Position,WT,MT", "12,25398284-25398284,c,t"),
        ("Chr (hg19),Genomic position (hg19),Ref base,Mutant base", "chr12,25398284,C,T"),
    ],
)
def test_places_under_any_heading(tmp_path, headings, cells):
    cohort = read_text(tmp_path, f"Sample,Gene,Protein change,{headings}\nA,KRAS,G12D,{cells}\n")
    assert rows(cohort, "chrom", "pos", "ref", "alt") == [("12", 25398284, "C", "T")]


def test_a_genes_span_is_no_position(tmp_path):
    text = (
        "sample gene change locus\nA KRAS G12D chr12:25357723-25403870\nB KRAS G13D chr12:25357723-25403870"
    )
    assert rows(read_text(tmp_path, text), "pos", "residue") == [(None, 12), (None, 13)]


def test_regions_and_coding_bases_alone_are_no_annotation(tmp_path):
    text = """sample gene chrom pos ref alt region HGVSc
        A KRAS 12 100 C T exonic c.35G>A
        A KRAS 12 900 C T intronic c.111+90G>A"""
    with pytest.raises(InputError, match="has no annotation"):
        read_text(tmp_path, text)


@pytest.mark.parametrize(("heading", "cells"), [("ExAC", (1, 0)), ("gnomAD AF (%)", (0.05, 0))])
def test_a_mark_or_a_small_percentage_is_no_common_allele(tmp_path, heading, cells):
    calls = [call(f"S{n}", **{heading: cell}) for n, cell in enumerate(cells)]
    assert not read(write(tmp_path, "a.maf", calls)).dropped


def test_signed_indels_and_missing_alleles(tmp_path):
    calls = [call("A", alt="+AG"), call("B", alt="-AG"), call("C", ref="NA", alt="na")]
    found = rows(read(write(tmp_path, "a.maf", calls)), "pos", "ref", "alt")
    assert found == [(1000, "-", "AG"), (1001, "AG", "-"), (1000, None, None)]


def test_a_laboratorys_report_with_copy_number_among_its_rows(tmp_path):
    text = """SAMPLE ID,VARIANT-TYPE,GENE,SV-PROTEIN-CHANGE,SV-GENOME-POSITION,SV-COVERAGE,SV-PERCENT-READS
A,short-variant,BRAF,V600E,chr7:140453136,800,25
B,short-variant,RB1,splice site 607+1G>C,chr13:48923160,800,25
B,copy-number-alteration,MYC,-,-,-,-
C,rearrangement,ALK,-,-,-,-
C,short-variant,TERT,promoter -146C>T,chr5:1295250,800,25
"""
    cohort = read_text(tmp_path, text)
    assert rows(cohort, "effect", "residue", "vaf") == [
        ("missense", 600, 0.25),
        ("splice", None, 0.25),
        ("noncoding", None, 0.25),
    ]
    assert cohort.dropped == {"not a small variant": 2}


@pytest.mark.parametrize(
    "header",
    [
        [["Sample", "Gene", "Change", "Tumour", None, "Normal", None], [None] * 3 + ["Depth", "VAF"] * 2],
        [[None] * 3 + ["Tumour", None, "Normal", None], ["Sample", "Gene", "Change"] + ["Depth", "VAF"] * 2],
    ],
)
def test_a_header_of_two_rows(tmp_path, header):
    lines = [
        ["Table 3"],
        *header,
        ["A", "KRAS", "G12D", 40, 0.25, 30, 0],
        ["B", "TP53", "P72R", 40, 0.5, 30, 0.5],
    ]
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for number, line in enumerate(lines):
            sheet.write_row(number, 0, line)
    cohort = read(tmp_path / "a.xlsx")
    assert rows(cohort, "gene", "vaf", "depth", "normal_vaf") == [("KRAS", 0.25, 40, 0)]
    assert cohort.dropped == {"present in the matched normal": 1}


@pytest.mark.parametrize(
    "headings", ["AF AF_popmax", "x gnomAD_exomes_AF", "x ExAC_nontcga_ALL", "x esp6500siv2_all"]
)
def test_population_frequencies_under_any_heading(tmp_path, headings):
    text = f"""Chr Start Ref Alt Gene.refGene ExonicFunc.refGene {headings} gnomAD_AFR_AF
        12 100 C T KRAS stopgain . . 0.3
        17 200 C T TP53 stopgain 0.6 0.7 ."""
    cohort = read_text(tmp_path, text)
    assert (rows(cohort, "gene", "vaf"), cohort.dropped) == (
        [("KRAS", None)],
        {"common in the population": 1},
    )


@pytest.mark.parametrize(
    ("heading", "statuses", "dropped"),
    [
        ("Mutation_Status", ["Somatic", "None"], {"failed validation": 1}),
        ("Mutation_Status", ["None", "None"], {}),
        ("Mutation_Status", ["Somatic", "Somatic or germline"], {}),
        ("MS", ["Somatic", "Germline"], {"germline": 1}),
        ("Origin", ["", "germline"], {}),  # as ClinVar has it for some hotspots
        ("Variant origin", ["somatic", "likely germline"], {"germline": 1}),
    ],
)
def test_statuses(tmp_path, heading, statuses, dropped):
    calls = [call(f"S{n}", **{heading: status}) for n, status in enumerate(statuses)]
    assert read(write(tmp_path, "a.maf", calls)).dropped == dropped


def test_cosmics_doubts_are_kept_as_evidence(tmp_path):
    text = """Gene name,Sample name,Mutation AA,Mutation Description,SNP,Mutation somatic status
KRAS,A,p.G12D,Substitution - Missense,n,Confirmed somatic variant
KRAS,B,p.G12D,Substitution - Missense,y,Confirmed somatic variant
KRAS,C,p.G12D,Substitution - Missense,n,Variant of unknown origin
"""
    cohort = read_text(tmp_path, text)
    assert rows(cohort, "known_snp", "unconfirmed") == [(False, False), (True, True), (False, True)]


def test_rows_that_only_name_a_tumour(tmp_path):
    text = """sample gene chrom start Tumor_Sample_Barcode effect
        A KRAS 12 100 A missense_variant
        B ~ ~ -1 ~ ~
        C ~ ~ -1 ~ ~
        D WT ~ ~ D ~
        E KRAS ~ ~ E wild-type"""
    cohort = read_text(tmp_path, text)
    assert cohort.samples["sample"].to_list() == list("ABCDE")
    assert cohort.dropped == {"names a tumour without a call": 3, "gene screened and found unmutated": 1}
    assert not cohort.warnings


def calls(count, first=0, **cells):
    return [call(f"S{n % 7}", f"G{n}", pos=1000 * n + 1, **cells) for n in range(first, first + count)]


@pytest.mark.parametrize(("lost", "loud"), [(5, False), (6, True)])
def test_a_loss_of_over_a_twentieth_is_a_warning(tmp_path, lost, loud):
    weak, strong = ({"t_alt_count": reads, "t_depth": 50} for reads in (1, 9))
    outside = calls(300, 100, effect="Intron", change="", **weak)  # which neither dilute a loss nor add to it
    cohort = read(
        write(tmp_path, "a.maf", [*calls(lost, **weak), *calls(100 - lost, lost, **strong), *outside])
    )
    assert (
        cohort.warnings
        == ("6% of the coding rows were dropped (306 in all): fewer than 3 supporting reads.",) * loud
    )


def test_flags_are_one_reason_and_never_an_error(tmp_path):
    flagged = [row for n in range(30) for row in calls(3, 3 * n, FILTER=f"flag{n:02}")]
    [warning] = read(write(tmp_path, "a.maf", [*flagged, *calls(10, 90, FILTER="PASS")])).warnings
    assert warning.startswith("90% of the coding rows were dropped (90 in all): flagged ")


def test_a_genomes_rows_between_genes_are_no_loss(tmp_path):
    between = [{**row, "gene": ""} for row in calls(90, 10, effect="", change="")]
    cohort = read(write(tmp_path, "a.maf", [*calls(10), *between]))
    assert (cohort.dropped, cohort.warnings) == ({"no gene": 90}, ())


def test_rows_without_any_class_may_be_non_coding(tmp_path):
    [warning] = read(write(tmp_path, "a.maf", [*calls(10), *calls(90, 10, effect="", change="")])).warnings
    assert "no class. They may be non-coding" in warning


@pytest.mark.parametrize(("word", "reason"), [("banana", "unknown class 'banana'"), ("SNV", "no class")])
def test_losing_most_rows_is_an_error(tmp_path, word, reason):
    path = write(tmp_path, "a.maf", [*calls(4), *calls(6, 4, effect=word, change="")])
    with pytest.raises(
        InputError, match=rf"a\.maf: most of its rows cannot be read. 60% .*{reason}.*--column"
    ):
        read(path)
