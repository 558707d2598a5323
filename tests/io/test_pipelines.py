"""What callers, annotators and whole pipelines write: their layouts, their flags and their files' names."""

import pytest
from io_files import ANNOTATED, NIRVANA, call, multianno, rows, table, vcf, write
from polars.testing import assert_frame_equal

from oncoscale.errors import InputError
from oncoscale.io import mutations, read
from oncoscale.io.file_names import names_of


def record(number=1, cells="", flag="PASS", info=""):
    """A missense call in a gene of its own."""
    return f"12 {number}00 . C T . {flag} {info}CSQ=T|missense_variant|G{number}|p.G12D| {cells}"


@pytest.mark.parametrize("annotator", ANNOTATED)
def test_annotators(tmp_path, annotator):
    header, info = ANNOTATED[annotator]
    cohort = read(write(tmp_path, "a.vcf", vcf("", f"12 100 . C T . PASS {info}", header=header)))
    assert rows(cohort, "gene", "effect", "protein_change") == [("KRAS", "missense", "p.G12D")]


def test_bcftools_changes_and_alleles(tmp_path):
    entries = "synonymous|G|T|p|+|5L|100C>T,stop_gained|G|T|p|+|5L>5*|100C>A"
    records = (
        f"1 100 . C A,T . . BCSQ={entries} GT 0/1 0/2",
        "1 200 . CA C . . BCSQ=frameshift|G|T|p|+|70KLM*>70NW|200CA>C GT 0/1 0/0",
    )
    cohort = read(write(tmp_path, "a.vcf", vcf("FORMAT A B", *records, header="")))
    assert rows(cohort, "sample", "effect", "residue", "alt_aa") == [
        ("A", "nonsense", 5, "*"),
        ("A", "frameshift", 70, None),
        ("B", "silent", 5, "L"),
    ]


def test_an_entry_that_leaves_its_allele_blank_is_of_none_of_several(tmp_path):
    blank = "1 100 . CAAA C,CA . . ANN=|inframe_deletion||G"
    cohort = read(
        write(tmp_path, "a.vcf", vcf("", blank, "1 200 . CAAA C . . ANN=|inframe_deletion||G", header=""))
    )
    assert (rows(cohort, "pos"), cohort.dropped) == ([(201,)], {"no gene": 2})


def test_nirvana_vcf(tmp_path):
    header = '##INFO=<ID=CSQT,Description="Format: GenotypeIndex|HGNC|Transcript ID|Consequence">\n'
    line = "12 100 rs7 C A,T . . CSQT=1|KRAS|NM_1.2|stop_gained,2|KRAS|NM_1.2|missense_variant GT 0/2"
    cohort = read(write(tmp_path, "a.vcf", vcf("FORMAT A", line, header=header)))
    assert rows(cohort, "gene", "effect", "transcript", "known_snp") == [("KRAS", "missense", "NM_1", True)]


def test_nirvana_json(tmp_path):
    cohort = read(write(tmp_path, "a.json", NIRVANA))
    assert rows(cohort, "sample", "protein_change", "build", "vaf", "normal_vaf", "known_snp") == [
        ("P1", "p.G12D", "GRCh37", 0.25, 0, True)
    ]
    assert cohort.dropped == {"common in the population": 1, "no tumour carries the allele": 1}
    with pytest.raises(InputError, match=r"line 3: .*cut short"):
        read(write(tmp_path, "b.json", NIRVANA.partition('],"genes')[0]))
    with pytest.raises(InputError, match="line 2: is not JSON as Nirvana"):
        read(write(tmp_path, "c.json", NIRVANA.replace('"position":100', '"position":')))


@pytest.mark.parametrize(
    ("info", "vaf"),
    [
        ("DP4=16,14,7,3", 0.25),
        ("DP=40;AF=0.25", 0.25),
        ("t_alt_count=10;t_ref_count=30", 0.25),
        ("DP=40;AF=0.25;AN=4", None),  # a cohort's frequency
    ],
)
def test_reads_in_info(tmp_path, info, vaf):
    assert rows(read(write(tmp_path, "a.vcf", vcf("", record(info=f"{info};")))), "vaf") == [(vaf,)]


@pytest.mark.parametrize(
    ("flag", "info", "reason"),
    [
        *((flag, "", None) for flag in ("Tier1", "Tier4", "PASS;HighConf")),
        ("Tier5", "", "flagged Tier5"),
        ("PASS", "GermlineStatus=Somatic;", None),
        ("PASS", "STATUS=LikelySomatic;", None),
        *(
            ("PASS", f"{tag};", "germline")
            for tag in ("GermlineStatus=Germline_DB", "STATUS=StrongLOH", "SS=1", "GERMLINE")
        ),
    ],
)
def test_callers_verdicts(tmp_path, flag, info, reason):
    cohort = read(write(tmp_path, "a.vcf", vcf("", record(), record(2, flag=flag, info=info))))
    assert cohort.dropped == ({reason: 1} if reason else {})


@pytest.mark.parametrize(
    ("cells", "tumours"),
    [
        (["GT:AD 0/1:33,0 0/1:30,20"] * 2, ["Y"]),  # the normal has the tumour's genotype
        (["RO:AO 30:20 40:0", "RO:AO 30:20 39:1"], ["X"]),  # and a stray read
        (["GT:AD 0/1:990,10 0/0:1000,0"], ["X"]),
        (["GT:AD 0/1:30,20 0/1:40,10", "GT:AD 0/1:30,20 0/0:40,0"], ["X", "Y"]),  # two regions
    ],
)
def test_the_reads_show_an_unlabelled_normal(tmp_path, cells, tumours):
    records = [record(number, own) for number, own in enumerate(cells, 1)]
    cohort = read(write(tmp_path, "a.vcf", vcf("FORMAT X Y", *records)))
    assert sorted(cohort.samples["members"].explode(empty_as_null=False)) == tumours
    assert cohort.mutations["normal_vaf"].is_not_null().all() == (len(tumours) == 1)


def test_stray_reads_under_a_reference_genotype_are_no_call(tmp_path):
    cells = ("0/1:900:100", "0/0:1995:5", "0/0:70:30")
    records = [record(number, f"GT:RO:AO {own}") for number, own in enumerate(cells, 1)]
    assert rows(read(write(tmp_path, "a.vcf", vcf("FORMAT A", *records))), "gene") == [("G1",), ("G3",)]


def test_an_unlabelled_pair_without_calls_follows_the_other_files(tmp_path):
    write(tmp_path, "a.vcf", vcf("FORMAT L1 L2", record(1, "GT 0/0 0/1")))
    write(tmp_path, "b.vcf", vcf("FORMAT L3 L4"))
    cohort = read(tmp_path)
    assert cohort.samples["sample"].to_list() == ["L2", "L4"]
    assert any("matched normal: L1 in a.vcf, L3 in b.vcf" in note for note in cohort.notes)


@pytest.mark.parametrize("numbered", [True, False])
def test_annovar_keeps_a_vcfs_flags_and_reads(tmp_path, numbered):
    lines = [f"T T . {flag} . GT:AD 0/1:30,10" for flag in ("PASS", "our_own_word", "germline")]
    cohort = read(write(tmp_path, "p1.hg38_multianno.txt", multianno(*lines, numbered=numbered)))
    assert rows(cohort, "sample", "residue", "vaf") == [("p1", 1, 0.25)]
    assert cohort.dropped == {"flagged germline": 1, "flagged our_own_word": 1}


def test_annovar_of_several_tumours_and_alleles(tmp_path):
    lines = ["A T,A, . PASS . GT 0/1 0/2 0/0", "T T . PASS . GT 0/1 0/0 0/1"]
    cohort = read(write(tmp_path, "all.hg38_multianno.txt", multianno(*lines)))
    assert rows(cohort, "sample", "residue") == [
        ("all/column 1", 2),
        ("all/column 2", 1),
        ("all/column 3", 2),
    ]


def test_annovar_of_a_tumour_and_its_normal(tmp_path):
    cohort = read(
        write(tmp_path, "p1.hg38_multianno.txt", multianno("T T . PASS . GT:AD 0/0:40,0 0/1:30,10"))
    )
    assert rows(cohort, "sample", "vaf", "normal_vaf") == [("p1", 0.25, 0)]


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        ("mutect2/T1_vs_N1/T1_vs_N1.mutect2.filtered_VEP.ann.vcf.gz "
         "strelka/T1_vs_N1/T1_vs_N1.strelka.somatic_snvs_snpEff.ann.vcf", "T1 T1"),
        ("Mutect2_filtered_A_vs_B.vcf Strelka_A_vs_B_somatic_indels.vcf", "A A"),
        ("p1/mutect2.vcf p1/strelka/results/variants/somatic.snvs.vcf p2/mutect2.vcf", "p1 p1 p2"),
        ("PD1a_vs_PD1b.caveman.annot.vcf PD1a_vs_PD1b.pindel.annot.vcf", "PD1a PD1a"),
        ("a/tumour.mutect2.vcf b/tumour.strelka.vcf", "a/tumour b/tumour"),
        ("MUSE-01.vcf SAGE_2.vcf", "MUSE-01 SAGE_2"),
    ],
)  # fmt: skip
def test_a_tumours_files_have_one_name(paths, names):
    assert names_of([f"/study/{path}" for path in paths.split()]) == names.split()


def test_two_callers_are_one_tumour_under_the_sample_sheets_name(tmp_path):
    for n in (1, 2):
        pair = f"T{n}_vs_N{n}"
        shared, own = (record(number, "GT 0/0 0/1") for number in (n, n + 2))
        write(tmp_path, f"out/mutect2/{pair}/{pair}.mutect2.vcf", vcf(f"FORMAT P{n}_N{n} P{n}_T{n}", shared))
        write(
            tmp_path, f"out/strelka/{pair}/{pair}.strelka.snvs.vcf", vcf("FORMAT NORMAL TUMOR", shared, own)
        )
    write(tmp_path, "out/haplotypecaller/N1/N1.haplotypecaller.vcf", vcf("FORMAT P1_N1", record(9, "GT 0/1")))
    cohort = read(tmp_path / "out", clinical=write(tmp_path, "c.tsv", table("sample stage\nT1 I\nT2 IV")))
    assert cohort.clinical.select("sample", "stage").rows() == [("T1", "I"), ("T2", "IV")]
    assert cohort.dropped == {"duplicate": 2, "from a normal sample": 1}


def test_small_files_give_the_same_together_as_alone(tmp_path, monkeypatch):
    """Each file has its own unit, flags, sample order and build."""
    for name, vafs, flags in (("a", (0.5, 0.25), ("PASS", "odd")), ("b", (50, 0.8), ("odd", "odd"))):
        calls = [call(name, f"G{n}", vaf=vafs[n], FILTER=flags[n]) for n in (0, 1)]
        write(tmp_path, f"{name}.maf", calls)
    pair = record(1, "GT:AD 0/0:40,0 0/1:30,10"), record(2, "GT:AD 0/1:20,20 0/0:40,0")
    write(tmp_path, "c.vcf", vcf("FORMAT NORMAL C", pair[0], extra="##reference=hg19\n").rstrip())
    write(tmp_path, "d.vcf", vcf("FORMAT D NORMAL", pair[1], extra="##reference=hg38\n"))
    write(tmp_path, "e.vcf", vcf("FORMAT NORMAL TUMOR"))
    together = read(tmp_path)
    assert rows(together, "sample", "vaf", "build") == [
        ("a", 0.5, None),
        ("b", 0.5, None),
        ("C", 0.25, "GRCh37"),
        ("b", pytest.approx(0.008), None),
        ("D", 0.5, "GRCh38"),
    ]
    monkeypatch.setattr(mutations, "_BATCH", 1)
    alone = read(tmp_path)
    assert_frame_equal(alone.mutations, together.mutations)
    assert (alone.samples.rows(), alone.dropped) == (together.samples.rows(), together.dropped)


@pytest.mark.parametrize("fault", ["12 x . C T . . .", "12 100"])
def test_a_fault_among_small_files_names_its_own_file_and_line(tmp_path, fault):
    write(tmp_path, "a.vcf", vcf("", record(), record(2)))
    write(tmp_path, "b.vcf", vcf("", record(), fault, record(2), extra="##source=x\n"))
    with pytest.raises(InputError, match=r"b\.vcf, line 5: "):
        read(tmp_path)


@pytest.mark.parametrize("frequency", ["gnomAD_AF=0.2", "ExAC_ALL=0.2", "POPAF=0.7"])
def test_a_population_frequency_needs_no_header_line(tmp_path, frequency):
    common = f"12 100 . C T . PASS CSQ=T|missense_variant|KRAS|p.G12D|;{frequency} GT 0/1"
    rare = "12 900 . C T . PASS CSQ=T|missense_variant|KRAS|p.Q61H| GT 0/1"
    cohort = read(write(tmp_path, "a.vcf", vcf("FORMAT T1", common, rare)))
    assert (rows(cohort, "residue"), cohort.dropped) == ([(61,)], {"common in the population": 1})
