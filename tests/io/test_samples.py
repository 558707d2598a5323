"""Denominators, clinical tables, panels, copy number and studies."""

from datetime import date

import polars as pl
import pytest
from io_files import call, maf_text, rows, table, write

from oncoscale import find_drivers
from oncoscale.cohort.ids import match_samples
from oncoscale.cohort.summary import summarise
from oncoscale.errors import InputError
from oncoscale.io import read
from oncoscale.io.clinical import stage_of

BARCODE = "TCGA-ZZ-0001-01A-11D-0000-01"


def frequencies(cohort):
    return {row["gene"]: (row["samples"], row["assayed"]) for row in summarise(cohort)["most_mutated"]}


@pytest.mark.parametrize(
    ("option", "text"),
    [
        ("samples", "S1,S2,S3,S4"),
        ("samples", "S1\nS2\nS3\nS4\n"),
        ("clinical", "sample\nS1\nS2\nS3\nS4\n"),
        ("clinical", "sample,sex\nS1,F\nS2,F\nS3,M\nS4,M\nTotal,4\n"),
    ],
)
def test_tumours_without_a_mutation_count(tmp_path, option, text):
    path = write(tmp_path, "a.maf", [call("S1", "TP53"), call("S2", change="p.G12G", pos=9, effect="Silent")])
    assert frequencies(read(path, **{option: write(tmp_path, "list.txt", text)})) == {"TP53": (1, 4)}
    assert frequencies(read(path, samples=["S1", "S2", "S3", "S4"])) == {"TP53": (1, 4)}


def test_patients_who_were_not_sequenced_do_not_count(tmp_path):
    calls = [
        call(name, f"G{n}", pos=1000 * n + 1 + 9 * (name == "S1")) for name in ("S1", "S2") for n in range(30)
    ]
    clinical = pl.DataFrame({"sample": ["S1", "S2", "S3"], "sex": "F"})
    assert len(read(write(tmp_path, "a.maf", calls), clinical=clinical).samples) == 2


def test_sequenced_samples_line(tmp_path):
    text = "#sequenced_samples: A B C D E\n" + maf_text([call("A", "PIK3CA"), call("B", "PIK3CA")])
    assert frequencies(read(write(tmp_path, "a.maf", text))) == {"PIK3CA": (2, 5)}


def test_placeholder_names(tmp_path):
    cohort = read([write(tmp_path, name, [call("TUMOR")]) for name in ("p1.maf", "p2.maf")])
    assert (rows(cohort, "sample"), cohort.dropped) == ([("p1",), ("p2",)], {})


def test_files_of_many_tumours_are_strata(tmp_path):
    paths = [
        write(tmp_path, f"{name}.maf.gz", [call(f"{name}{n}") for n in range(2)]) for name in ("lung", "skin")
    ]
    assert read(paths).strata().to_list() == ["lung", "lung", "skin", "skin"]


def test_identifier_join(tmp_path):
    path = write(tmp_path, "a.maf", [call(BARCODE), call("TCGA-ZZ-0003-01A")])
    clinical = "patient,stage\nTCGA-ZZ-0001,Stage IIIB\nTCGA-ZZ-0002,[Not Available]\n"
    cohort = read(path, clinical=write(tmp_path, "c.csv", clinical))
    assert cohort.clinical["stage"].to_list() == ["III", None]
    assert "unmatched clinical IDs, which are left out: 1 (" in cohort.notes[0]
    assert "unmatched tumours, which have no clinical data: 1 (" in cohort.notes[0]
    with pytest.raises(InputError, match=f"d.csv: none of its IDs.*P7.*{BARCODE}"):
        read(path, clinical=write(tmp_path, "d.csv", "patient,stage\nP7,I\n"))


def test_another_column_is_never_taken_for_the_id_by_chance(tmp_path):
    path = write(tmp_path, "a.maf", [call("50"), call("61")])
    with pytest.raises(InputError, match="none of its IDs"):
        read(path, clinical=pl.DataFrame({"sample": ["A", "B"], "age": [61, 50]}))


@pytest.mark.parametrize(
    "text",
    [
        "#Patient\tStage\n#STRING\tSTRING\n#1\t1\nPATIENT_ID\tAJCC_STAGE\nTCGA-ZZ-0001\tSTAGE IIA\n",
        table("""
            cases.case_id cases.submitter_id diagnoses.ajcc_pathologic_stage diagnoses.figo_stage therapy
            u1 TCGA-ZZ-0001 '-- IIA drug
            u1 TCGA-ZZ-0001 '-- IIA radiation"""),
        table("""bcr_patient_uuid bcr_patient_barcode patient_id ajcc_pathologic_tumor_stage
            bcr_patient_uuid bcr_patient_barcode patient_id pathologic_stage
            CDE_ID: CDE_ID:2003301 CDE_ID: CDE_ID:3203222
            u1 TCGA-ZZ-0001 0001 Stage_II"""),
        "Our cohort\n\nKey;T stage;Stage at diagnosis\r\ntcga.zz.0001.01;4;2b\r\n",
    ],
    ids=["cBioPortal", "GDC", "TCGA", "typed"],
)
def test_clinical_dialects(tmp_path, text):
    cohort = read(write(tmp_path, "a.maf", [call(BARCODE)]), clinical=write(tmp_path, "c.txt", text))
    assert cohort.clinical["stage"].to_list() == ["II"]
    assert not cohort.notes


def test_clinical_tables_add_up(tmp_path):
    path = write(tmp_path, "a.maf", [call(name) for name in "ABC"])
    one = pl.DataFrame({"sample": ["A", "B"], "Sex": ["Male", "Male"], "stage": ["early", "late"]})
    cohort = read(path, clinical=[one, pl.DataFrame({"id": ["C"], "SEX": ["MALE"]})])
    assert cohort.clinical.rows() == [("A", "Male", "early"), ("B", "Male", "late"), ("C", "Male", None)]


@pytest.mark.parametrize(
    ("stage", "texts"),
    [
        ("I", ["Stage I", "IS", "Stage_IA1", "1", "1.0", "pStage IB"]),
        ("II", ["IIa", "stage 2B", "Ⅱ", "FIGO Stage II NOS"]),
        ("III", ["Stage_IIIC2", "STAGE IIIB"]),
        ("IV", ["IVb", "Stage IV (M1)"]),
        (None, ["Stage X", "Stage 0", "I/II NOS", "I or II", "II-III", "Invasive", "T2", "12", "2.5"]),
    ],
)
def test_stage_spellings(stage, texts):
    assert [stage_of(text) for text in texts] == [stage] * len(texts)


def test_match_samples(tmp_path):
    cohort = read(write(tmp_path, "a.maf", [call("007"), call("A-1"), call(BARCODE)]))
    ids = ["7", "a.1", "TCGA-ZZ-0001", "TCGA.ZZ.0001.01A.21R", "TCGA-ZZ-0001-11A", "B", None]
    assert match_samples(cohort, ids).tolist() == [0, 1, 2, 2, -1, -1, -1]


def study(folder):
    """Six samples: three assayed for G1 and G2, three for G2 alone."""
    calls = [call("S1", "G1"), *(call(name, "G2", pos=5000) for name in ("S2", "S4", "S5"))]
    contents = {
        "MUTATION_EXTENDED MAF": maf_text(calls),
        "GENE_PANEL_MATRIX GENE_PANEL_MATRIX": "SAMPLE_ID\tmutations\n"
        + "".join(f"S{n}\t{'WIDE' if n < 4 else 'NARROW'}\n" for n in range(1, 7)),
        "COPY_NUMBER_ALTERATION DISCRETE": table("Hugo_Symbol Entrez_Gene_Id S1 S2\nG1 1 2 -1\nG2 2 NA -2"),
        "COPY_NUMBER_ALTERATION CONTINUOUS": "not read",
    }
    for number, (kinds, text) in enumerate(contents.items()):
        kind, form = kinds.split()
        write(
            folder,
            f"meta_{number}.txt",
            f"genetic_alteration_type: {kind}\ndatatype:{form}\ndata_filename: {number}.txt",
        )
        write(folder, f"{number}.txt", text)
    write(folder, "data_gene_panel_a.txt", "stable_id: WIDE\ngene_list: G1\tG2")
    write(folder, "data_gene_panel_b.txt", "stable_id: NARROW\ngene_list: G2")
    write(folder, "case_lists/s.txt", "stable_id: x_sequenced\ncase_list_ids: S1\tS2\tS3\tS4\tS5\tS6")
    return folder


def test_not_assayed_is_not_wild_type(tmp_path):
    cohort = read(study(tmp_path))
    assert frequencies(cohort) == {"G1": (1, 3), "G2": (3, 6)}
    assert cohort.copy_number.select("sample", "event", "pos").rows() == [
        ("S1", "G1(A)", 1000),
        ("S2", "G2(D)", 5000),
    ]
    assert cohort.samples["has_copy_number"].to_list() == [True] * 2 + [False] * 4


def test_a_panel_without_its_list_holds_its_mutated_genes(tmp_path):
    (study(tmp_path) / "data_gene_panel_b.txt").unlink()
    assert read(tmp_path).panels == {"NARROW": {"G2"}, "WIDE": {"G1", "G2"}}


def test_a_studys_bad_copy_number_does_not_stop_its_mutations(tmp_path):
    write(study(tmp_path), "2.txt", table("Hugo_Symbol S1\nG1 0.37"))
    cohort = read(tmp_path)
    assert (len(cohort.mutations), len(cohort.copy_number)) == (4, 0)
    assert "2.txt, line 2" in cohort.warnings[0]


def test_a_meta_file_cannot_name_a_file_outside_its_study(tmp_path):
    write(tmp_path, "other.maf", [call()])
    write(
        tmp_path,
        "study/meta_m.txt",
        "genetic_alteration_type: MUTATION_EXTENDED\ndata_filename: ../other.maf",
    )
    with pytest.raises(InputError, match="not in the study's folder"):
        read(tmp_path / "study")


@pytest.mark.parametrize("text", ["KRAS\nbraf\n", "KRAS, BRAF", "Gene,exons\nKRAS,2\nBRAF,15\n"])
def test_a_users_gene_list(tmp_path, text):
    path = write(tmp_path, "a.maf", [call("A"), call("B", "TTN", pos=9000)])
    cohort = read(path, panel=write(tmp_path, "ours.txt", text))
    assert (cohort.panels, cohort.dropped) == ({"ours": {"KRAS", "BRAF"}}, {"outside the sample's panel": 1})


def test_a_gene_that_the_panel_lists_under_an_old_symbol_is_kept(tmp_path):
    path = write(tmp_path, "a.maf", [call(name, "KMT2C") for name in "ABC"])
    cohort = read(path, panel={"ours": ["MLL3", *(f"G{n}" for n in range(40))]})
    assert frequencies(cohort) == {"KMT2C": (3, 3)}


def test_a_patients_panels_are_united(tmp_path):
    path = write(tmp_path, "a.maf", [call("A"), call("C")])
    clinical = pl.DataFrame({"sample": list("ABC"), "patient": list("PPQ"), "gene_panel": ["x", "y", "WES"]})
    panels = {"X": ["KRAS"], "Y": ["BRAF"]}
    cohort = read(path, clinical=clinical, panel=panels)
    assert (cohort.samples["panel"].to_list(), cohort.panels) == (["X+Y", None], {"X+Y": {"KRAS", "BRAF"}})
    with pytest.raises(InputError, match="add a clinical column GENE_PANEL"):
        read(path, panel=panels)


def test_long_copy_number(tmp_path):
    path = write(tmp_path, "a.maf", [call("A"), call("B")])
    text = table("Hugo_Symbol Sample_Id Value\nEGFR A 2\nPTEN A -1.5\nEGFR B 1\nEGFR Z 2")
    cohort = read(path, cna=write(tmp_path, "cna.txt", text))
    assert cohort.copy_number.select("sample", "event").rows() == [("A", "EGFR(A)"), ("A", "PTEN(D)")]
    with pytest.raises(InputError, match=r"line 4: '0.37' is not a discrete copy number"):
        read(path, cna=write(tmp_path, "cna.txt", text.replace("\t1\n", "\t0.37\n")))
    with pytest.raises(InputError, match="none of its IDs"):
        read(path, cna=write(tmp_path, "cna.txt", table("gene X Y\nEGFR 2 0")))


@pytest.mark.parametrize(
    ("column", "values", "strata"),
    [
        ("Cancer Type", ["Lung", "Skin"], ["Lung", "Skin"]),
        ("CANCER_SITE", ["LUNG", "SKIN"], ["LUNG", "SKIN"]),
        ("TUMOR_TYPE", ["Primary", "Metastasis"], ["all", "all"]),
    ],
)
def test_other_names_for_the_cancer_type(tmp_path, column, values, strata):
    clinical = write(tmp_path, "c.csv", "sample,{}\nA,{}\nB,{}\nC,\n".format(column, *values))
    cohort = read(
        write(
            tmp_path, "a.maf", [call("A", pos=n) for n in (1, 5, 9)] + [call("B", pos=n) for n in (1, 5, 9)]
        ),
        clinical=clinical,
    )
    assert cohort.strata().to_list() == strata
    assert cohort.notes == ("In c.csv, unmatched clinical IDs, which are left out: 1 (C).",)


def test_copy_number_with_a_column_of_notes_and_a_total(tmp_path):
    cna = write(tmp_path, "cna.tsv", table("gene A B note\nMYC 2 0 checked\nPTEN 0 -2 ~\nTotal 2 -2 ~"))
    cohort = read(write(tmp_path, "a.maf", [call("A"), call("B")]), cna=cna)
    assert cohort.copy_number.select("event", "sample").rows() == [("MYC(A)", "A"), ("PTEN(D)", "B")]
    assert not cohort.notes


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["+", "-", "NA"], ["+", "-", None]),
        (["yes", "-", "no"], ["yes", None, "no"]),
        (["61", "62.0", ""], [61, 62, None]),
        (["61,5", "7", "0,25"], [61.5, 7, 0.25]),
        (["1,234", "987", "12,000"], [1234, 987, 12000]),
        (["1.234", "987", "15"], [1234, 987, 15]),
        (["1.234", "9", "15"], [1.234, 9, 15]),
        (["15.01.2020", "03.11.2018"], [date(2020, 1, 15), date(2018, 11, 3)]),
        (["1/15/2020", "11/3/2018"], [date(2020, 1, 15), date(2018, 11, 3)]),
        (["1/2/2020", "11/3/2018"], ["1/2/2020", "11/3/2018"]),
        (["30%", "5%", "100%"], [30, 5, 100]),
        (["007", "12", "3"], ["007", "12", "3"]),
        (["1", "2", "3a"], ["1", "2", "3a"]),
        ([*map(str, range(40, 60)), ">89", "<18", "not done"], [*range(40, 60), 90, 17, None]),
    ],
)
def test_clinical_values(tmp_path, cells, values):
    names = [f"S{n}" for n in range(len(cells))]
    clinical = pl.DataFrame({"sample": names, "x": cells})
    found = dict(read(write(tmp_path, "a.maf", list(map(call, names))), clinical=clinical).clinical.rows())
    assert [found[name] for name in names] == values


def test_a_wide_clinical_table_is_read_whole(tmp_path):
    columns = {f"c{n}": [n, n + 1, n + 1] for n in range(1200)}
    clinical = pl.DataFrame({"sample": list("ABB"), "patient": "P1", **columns}).write_csv()
    cohort = read(
        write(tmp_path, "a.maf", [call("A"), call("B")]), clinical=write(tmp_path, "c.csv", clinical)
    )
    assert cohort.subset("B").clinical.row(0)[2:] == tuple(range(1, 1201))


def test_only_tumours_in_no_clinical_table_lack_data(tmp_path):
    tables = [pl.DataFrame({"sample": [name], "sex": "F"}) for name in "AB"]
    (note,) = read(write(tmp_path, "a.maf", list(map(call, "ABC"))), clinical=tables).notes
    assert note.endswith("no clinical data: 1 (C).")


def test_a_metastasis_row_does_not_describe_the_primary(tmp_path):
    clinical = pl.DataFrame({"sample": ["TCGA-ZZ-0001-01", "TCGA-ZZ-0001-06"], "site": ["skin", "liver"]})
    cohort = read(write(tmp_path, "a.maf", [call(BARCODE)]), clinical=clinical)
    assert cohort.clinical["site"].to_list() == ["skin"]


@pytest.mark.parametrize("out", ["out", "."])
def test_our_own_results_are_no_input(tmp_path, out):
    write(tmp_path, "calls.tsv", [call("A"), call("B", "TP53", pos=9000)])
    first = read(tmp_path)
    find_drivers(first).save(tmp_path / out, report=False)
    again = read(tmp_path)
    assert (again.files, again.dropped) == (first.files, first.dropped)
    (tmp_path / "calls.tsv").unlink()
    with pytest.raises(InputError, match=r"own results|holds no MAF"):
        read(tmp_path)


def test_an_older_study_s_list_of_sequenced_samples(tmp_path):
    path = write(tmp_path, "a.maf", "#seq_samples:  S1 S2\n" + maf_text([call()]))
    assert read(path).samples["sample"].to_list() == ["S1", "S2"]
