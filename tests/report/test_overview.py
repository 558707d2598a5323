from dataclasses import replace

import polars as pl
import pytest

from oncoscale.background.fit import fit_background
from oncoscale.io import read
from oncoscale.overview import describe as module
from oncoscale.overview.describe import describe
from oncoscale.results import Results

MAF = """\
#sequenced_samples: S1 S2 S3 S4
Hugo_Symbol,Tumor_Sample_Barcode,Variant_Classification,Reference_Allele,Tumor_Seq_Allele2,HGVSp_Short
TP53,S1,Missense_Mutation,G,A,p.R175H
TP53,S1,Nonsense_Mutation,C,T,p.R213*
TP53,S2,Frame_Shift_Del,C,-,p.P152fs
KRAS,S2,Silent,T,G,p.G12G
NRAS,S3,Missense_Mutation,A,C,p.Q61H
"""


@pytest.fixture
def cohort(tmp_path):
    (tmp_path / "cohort.maf").write_text(MAF.replace(",", "\t"))
    (tmp_path / "clinical.csv").write_text("sample,stage\nS1,Stage IIB\nS9,Stage I\n")
    return read(tmp_path / "cohort.maf", clinical=tmp_path / "clinical.csv")


def test_the_cohort_is_described(cohort):
    result = describe(cohort, fit_background(cohort))
    assert result.samples["burden"].to_list() == [2, 2, 1, 0]
    assert result.proteins.select("gene", "samples").rows() == [("TP53", 2), ("NRAS", 1)]
    assert result.clinical.filter(column="stage").select("sample", "value").rows() == [("S1", "II")]
    substitutions = result.spectrum.filter(kind="substitution").drop("kind")
    assert substitutions.rows() == [("C>T", 2), ("T>G", 2)]
    assert result.spectrum.filter(kind="effect")["mutations"].sum() == 5
    assert "3 of 4 tumours" in Results(result.tables, {}).plot().spec["description"]


def test_a_protein_is_whole_however_early_its_mutations_lie(cohort):
    early = (
        cohort.mutations.filter(gene="TP53", effect="missense")
        .select(pl.all().repeat_by(60).explode())
        .with_columns(residue=pl.int_range(1, 61, dtype=cohort.mutations["residue"].dtype))
    )
    cohort = replace(cohort, mutations=early)
    assert describe(cohort, fit_background(cohort)).proteins["length"].to_list() == [393]


def test_other_symbols_are_kept_without_a_reference(cohort):
    cohort = replace(cohort, mutations=cohort.mutations.with_columns(pl.col("gene").replace("NRAS", "KMT2C")))
    assert describe(cohort, fit_background(cohort)).gene_aliases.rows() == [("KMT2C", "MLL3")]


def test_wanted_genes_are_kept_past_the_limit(cohort, monkeypatch):
    monkeypatch.setattr(module, "MAX_ROWS", 3)
    background = fit_background(cohort)
    domains = pl.DataFrame({"gene": ["NRAS"], "domain": ["Ras"], "start": [5], "end": [165]})
    without = describe(cohort, background, domains=domains)
    assert (without.proteins["gene"].to_list(), len(without.domains)) == (["TP53"], 0)
    kept = describe(cohort, background, domains=domains, genes=["NRAS"])
    assert (len(kept.gene_mutations), len(kept.domains)) == (4, 1)
