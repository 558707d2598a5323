"""Small tables as people type them, and layouts that once were misread without a word."""

import polars as pl
import pytest
from io_files import rows, table, write

from oncoscale.errors import InputError
from oncoscale.io import read


@pytest.mark.parametrize("name", ["Change", "Variant", "Amino acid", "Mutation", "Protein"])
def test_a_loosely_named_column_gives_protein_changes_and_nothing_else(tmp_path, name):
    cells = {
        "G12D": 12,
        "KRAS g12v": 12,
        "c.35G>A (p.Gly12Asp)": 12,
        "E746_A750del": 746,
        "Pro72ArgfsTer5": 72,
        **dict.fromkeys(["P01116", "Q9H2K2", "COSM521", "12:253982C>T", "chr12_2539_C_T", "c.35G>A"]),
    }
    text = f"Sample,Gene,Class,{name}\n" + "".join(f"S{n:02},G,missense,{c}\n" for n, c in enumerate(cells))
    assert read(write(tmp_path, "a.csv", text)).mutations["residue"].to_list() == list(cells.values())


def test_type_gives_a_class_only_where_it_is_one(tmp_path):
    text = "Sample,Gene,Type,Protein_Change\nA,TP53,Splice site,\nB,TP53,LUAD,R175H\nC,TP53,RNA,R196*\n"
    assert rows(read(write(tmp_path, "a.csv", text)), "effect") == [("splice",), ("missense",), ("nonsense",)]


def test_merged_sample_cells_are_refused(tmp_path):
    text = "Sample,Gene,Change\n" + "".join(f"S{n},KRAS,G12D\n" for n in range(20)) + ",TP53,R175H\n" * 2
    with pytest.raises(InputError, match="line 22: 2 rows have no sample name"):
        read(write(tmp_path, "a.csv", text))


def test_no_patient_is_not_one_patient(tmp_path):
    text = "Patient,Sample,Gene,Change\nNone,A,KRAS,G12D\nNone,B,KRAS,G12D\n"
    path = write(tmp_path, "a.csv", text)
    assert len(read(path, clinical=path).samples) == 2


def test_annovar_keeps_a_vcfs_flags(tmp_path):
    text = table("""Chr Start Ref Alt Gene.refGene ExonicFunc.refGene Otherinfo10
        12 100 C T KRAS stopgain PASS
        12 200 C T KRAS stopgain germline;slippage""")
    assert read(write(tmp_path, "a.txt", text)).dropped == {"flagged germline": 1}


@pytest.mark.parametrize(
    ("names", "tumours"), [("T9 N9 T10 N10", "T10 T9"), ("N9 N10 N11 N8", "N10 N11 N8 N9")]
)
def test_numbered_normals(tmp_path, names, tumours):
    text = table(f"""#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT {names}
        12 100 . C T . PASS ANN=T|missense_variant||KRAS GT 0/1 0/0 0/1 0/0""")
    assert read(write(tmp_path, "a.vcf", text)).samples["sample"].to_list() == tumours.split()


def test_a_cell_of_several_changes_gives_each_but_not_each_isoform():
    cells = ["L858R, T790M", "p.E746_A750del + p.T790M", "p.L858R,p.L591R"]
    table = pl.DataFrame(
        {"sample": list("ABC"), "gene": "EGFR", "protein_change": cells, "class": "missense"}
    )
    assert read(table).mutations.select("sample", "protein_change", "effect").rows() == [
        ("A", "p.L858R", "missense"),
        ("A", "p.T790M", "missense"),
        ("B", "p.E746_A750del", "inframe"),
        ("B", "p.T790M", "missense"),
        ("C", "p.L858R", "missense"),
    ]
