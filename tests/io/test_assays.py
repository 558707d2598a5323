"""What each tumour was assayed for: panels, copy number and fusions, declared or inferred."""

import numpy as np
import polars as pl
import pytest
from io_files import call, maf_text, table, write
from shared_data import shared

import oncoscale
from oncoscale import InputError, read
from oncoscale.features import cohort_features
from oncoscale.features.events import commonest, recurrent_events
from oncoscale.features.matrix import ones
from oncoscale.rules.pairs import find_pairs

SIX = [call(f"S{n}", "KRAS" if n % 2 else "TP53", pos=1000 + 4000 * (n % 2)) for n in range(1, 7)]


def counts(cohort):
    """Each feature's tumours with it, and those assayed for it."""
    features = cohort_features(cohort)
    assayed = ones(features.assayed)
    return {name: (features.counts[row], assayed[row]) for row, name in enumerate(features.names)}


def study(folder, **files):
    """A folder of cBioPortal's usual file names."""
    for name, text in {"mutations": maf_text(SIX), **files}.items():
        write(folder, f"data_{name}.txt", text)
    return folder


def neutral(exomes, panels, genes=50):
    """Passengers alone. The last ``panels`` samples are cut to some of the most mutable genes."""
    random = np.random.default_rng(0)
    weights = np.sort(random.lognormal(0, 0.83, 18_000))[::-1]
    sample = np.repeat(np.arange(exomes + panels), random.lognormal(5, 0.5, exomes + panels).astype(int))
    gene = random.choice(len(weights), len(sample), p=weights / weights.sum())
    calls = pl.DataFrame({"n": sample, "g": gene, "residue": random.integers(1, 2000, len(gene))})
    calls = calls.filter((pl.col("n") < exomes) | ((pl.col("g") < 2 * genes) & (pl.col("g") % 2 == 0)))
    return calls.select("n", "residue", sample=pl.format("S{}", "n"), gene=pl.format("G{}", "g"))


def test_an_inferred_panel_reaches_the_features():
    calls = neutral(300, 900)
    cohort = read(calls.drop("n"))
    assert counts(cohort)["G1"][1] == pytest.approx(300, abs=5)
    assert find_pairs(commonest(cohort_features(cohort), 100)).pairs["q"].min() > 0.1


@pytest.mark.parametrize(("genes", "sizes"), [(100, [100]), (70, [70, 100])])
def test_centres_in_one_file_have_a_panel_each_only_if_their_genes_differ(genes, sizes):
    small = pl.col("n") % 3 == 0
    calls = neutral(0, 900, 100).filter(~small | (pl.col("gene").str.slice(1).cast(int) < 2 * genes))
    cohort = read(calls.with_columns(Center=small.replace_strict({True: "A", False: "B"})).drop("n"))
    assert sorted(map(len, cohort.panels.values())) == sizes


@pytest.mark.parametrize(("genes", "assayed"), [(300, 300), (30, 30)])
def test_samples_without_a_panel_take_the_others_if_they_fit_it(tmp_path, genes, assayed):
    unstated = pl.col("n") < (20 if genes == 300 else 200)
    calls = neutral(0, 400, 300).filter(~unstated | (pl.col("gene").str.slice(1).cast(int) < 2 * genes))
    clinical = calls.select("sample", GENE_PANEL=pl.when(unstated).then(None).otherwise(pl.lit("P"))).unique()
    listed = {"P": [f"G{2 * n}" for n in range(300)], "Q": ["G1"]}
    cohort = read(calls.drop("n"), clinical=clinical, panel=listed)
    assert len(cohort.panels[cohort.samples.filter(sample="S1")["panel"].item()]) == assayed


def test_impact_s_two_panels_are_told_apart_and_its_cancers_are_not():
    calls = pl.read_csv(
        shared("cohorts/msk_impact/msk_impact_2017_snv.maf.gz"), separator="\t", infer_schema=False
    )
    assert sorted(map(len, read(calls).panels.values())) == pytest.approx([341, 410], rel=0.03)
    clinical = pl.read_csv(shared("cohorts/msk_impact/msk_impact_2017_snv.clinical.tsv.gz"), separator="\t")
    later = clinical.filter(GENE_PANEL="IMPACT410").select("Tumor_Sample_Barcode", Center="CANCER_SITE")
    unnamed = calls.join(later, on="Tumor_Sample_Barcode").with_columns(
        pl.col("Tumor_Sample_Barcode").str.head(-4)
    )
    assert len(read(unnamed).panels) == 1


def test_a_source_cut_to_a_few_genes_does_not_differ(tmp_path):
    calls = neutral(300, 300)
    for name, part in (("exomes", pl.col("n") < 300), ("cut", pl.col("n") >= 300)):
        calls.filter(part).drop("n").write_csv(tmp_path / f"{name}.csv")
    cohort = read(tmp_path)
    assert [len(genes) for genes in cohort.panels.values()] == [50]
    differences = oncoscale.find_rules(cohort, by="source", genes=["G1", "G3", "G5"]).differences
    assert not (differences["q"] < 0.1).any()


@pytest.mark.parametrize(
    "row",
    [
        "chr1\t10\t90\t{}_exon2",
        "chr1\t10\t90\t{}-ex2\t0\t+",
        "1 10 90 AMPL77 . GENE_ID={};Pool=1",
        "chr1\t10\t90\tNM_000546.5_{}_cds_3",
        "chr1\t10\t90\t+\tref|{},ens|ENST0001",
        "{}_exon2",
    ],
)
def test_names_of_targets(tmp_path, row):
    text = "track name=ours\n" + "".join(row.format(gene) + "\n" for gene in ("KRAS", "TP53", "NKX2-1"))
    cohort = read(write(tmp_path, "a.maf", SIX), panel=write(tmp_path, "ours.bed", text))
    assert cohort.panels == {"ours": {"KRAS", "TP53", "NKX2-1"}}


def test_a_list_of_other_things_is_no_panel(tmp_path):
    with pytest.raises(InputError, match="matches almost no mutated gene"):
        read(write(tmp_path, "a.maf", SIX), panel={"ours": [f"AMPL{n}" for n in range(99)]})


def test_a_panels_old_symbol(tmp_path):
    cohort = read(
        write(tmp_path, "a.maf", [*SIX, call("S1", "KMT2C", pos=9000)]),
        panel={"ours": ["KRAS", "TP53", "MLL3"]},
    )
    assert counts(cohort)["KMT2C"] == (1, 6)


def test_a_release_without_meta_files(tmp_path):
    matrix = "SAMPLE_ID\tours_mutations\n" + "".join(
        f"S{n}\t{'BIG' if n < 7 else 'SMALL'}\n" for n in range(1, 9)
    )
    write(tmp_path, "gene_panels/data_gene_panel_big.txt", "stable_id: BIG\ngene_list: KRAS\tTP53")
    write(tmp_path, "gene_panels/data_gene_panel_small.txt", "stable_id: SMALL\ngene_list: KRAS")
    patients = table("PATIENT_ID SAMPLE_ID\nP1 S1\nP1 S3")
    cohort = read(study(tmp_path, gene_matrix=matrix, clinical_sample=patients))
    assert counts(cohort) == {"KRAS": (2, 7), "TP53": (3, 5)}


def test_a_meta_files_panel_and_the_files_that_are_not_read(tmp_path):
    study(
        tmp_path,
        gene_panel_x="stable_id: X\ngene_list: KRAS TP53 EGFR",
        mutations_new="",
        mrna_seq="",
        rppa="",
    )
    meta = "genetic_alteration_type: MUTATION_EXTENDED\ndata_filename: data_mutations.txt\ngene_panel: X"
    write(tmp_path, "meta_mutations.txt", meta)
    cohort = read(tmp_path)
    assert cohort.panels == {"X": {"KRAS", "TP53", "EGFR"}}
    assert ["data_mrna_seq.txt" in text for text in cohort.warnings] == [True, False]
    assert "data_mutations_new.txt" in cohort.warnings[1] and "data_rppa.txt" in cohort.notes[-1]


def test_copy_number_is_unknown_where_it_is_missing_or_off_its_panel(tmp_path):
    cna = table("Hugo_Symbol S1 S2 S3 S4 S5 S6\nMDM2 2 2 0 NA NA NA\nMYC 0 2 0 0 0 0\nRB1 -2 0 0 0 0 NA")
    assert counts(read(study(tmp_path, cna=cna))).items() >= {"MDM2(A)": (2, 3), "RB1(D)": (1, 5)}.items()
    matrix = "SAMPLE_ID\tcna\n" + "".join(f"S{n}\t{'BIG' if n < 5 else 'SMALL'}\n" for n in range(1, 7))
    lists = {"gene_panel_BIG": "MDM2 MYC RB1", "gene_panel_SMALL": "RB1"}
    assert counts(read(study(tmp_path, gene_matrix=matrix, **lists)))["MYC(A)"] == (1, 4)


def test_tables_of_copy_number_with_other_genes(tmp_path):
    tables = [table("gene S1 S2\nMYC 2 0\nRB1 0 -2"), table("gene S3 S4\nMYC 0 2")]
    cohort = read(
        write(tmp_path, "a.maf", SIX), cna=[write(tmp_path, f"{n}.tsv", t) for n, t in enumerate(tables)]
    )
    assert counts(cohort).items() >= {"MYC(A)": (2, 4), "RB1(D)": (1, 2)}.items()


def test_genome_wide_copy_number_beside_a_panel(tmp_path):
    cna = write(tmp_path, "cna.tsv", table("gene S1 S2 S3\nMYC AMP ~ ~"))
    cohort = read(write(tmp_path, "a.maf", SIX), cna=cna, panel={"ours": ["KRAS", "TP53"]})
    assert counts(cohort)["MYC(A)"] == (1, 3)


@pytest.mark.parametrize(
    "text",
    [
        "Entrez_Gene_Id S1 S2\n3845 2 0",
        "Hugo_Symbol Entrez_Gene_Id S1 S2\n~ 3845 2 0",
        "Tumor_Sample_Barcode Hugo_Symbol Copy_Number_Alteration\nS1 KRAS Amplification\nS2 KRAS Gain",
    ],
)
def test_layouts_of_copy_number(tmp_path, text):
    path = write(tmp_path, "a.maf", [call("S1", Entrez_Gene_Id=3845), call("S2", "TP53", pos=9000)])
    assert counts(read(path, cna=write(tmp_path, "cna.txt", table(text))))["KRAS(A)"] == (1, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gene S1 S2", "a header but no rows"),
        ("gene sample value", "a header but no rows"),
        ("gene S1 S2 S3\nMYC 2 2 2\nRB1 2 1 0", "absolute copies"),
        ("gene S1 S2\nMYC 2 7", "line 2: '7'.*absolute copies"),
        ("gene sample cn\nMYC S1 2\nMYC S2 2\nRB1 S1 2\nRB1 S2 1", "absolute copies"),
    ],
)
def test_tables_that_are_no_discrete_copy_number(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(write(tmp_path, "a.maf", SIX), cna=write(tmp_path, "cna.txt", table(text)))


@pytest.mark.parametrize(
    "text",
    [
        "Hugo_Symbol\tTumor_Sample_Barcode\tFusion\nALK\tS1\tEML4-ALK fusion\nEML4\tS1\tEML4-ALK fusion\n"
        "NKX2-1\tS2\tNKX2-1-intragenic\n",
        table("""Sample_Id SV_Status Site1_Hugo_Symbol Site2_Hugo_Symbol
            S1 SOMATIC EML4 ALK\nS2 SOMATIC NKX2-1 NA\nS3 GERMLINE BRCA1 BRCA1"""),
        table("""sample gene1 gene2 confidence
            S1 EML4 ALK high\nS2 NKX2-1 A(20),B(300) medium\nS3 X1 X2 low"""),
        table(
            "sample FusionName LeftGene RightGene\nS1 ~ EML4^ENSG01.2 ALK^ENSG02.3\nS2 ~ NKX2-1^E NKX2-1^E"
        ),
        "patient,fusion\nS1,eml4::alk\nS2,NKX2-1\n",
    ],
    ids=["fusions", "sv", "Arriba", "STAR-Fusion", "typed"],
)
def test_layouts_of_fusions(tmp_path, text):
    given = read(write(tmp_path, "a.maf", SIX), fusions=write(tmp_path, "f.txt", text))
    for cohort in (given, read(study(tmp_path / "study", sv=text))):
        found = {name: own for name, own in counts(cohort).items() if "(" in name}
        assert found == {"ALK(F)": (1, 6), "EML4(F)": (1, 6), "NKX2-1(F)": (1, 6)}


def test_who_was_assayed_for_fusions(tmp_path):
    header = "#gene1\tgene2\tconfidence\n"
    write(tmp_path, "arriba/S1.fusions.tsv", header + "EML4\tALK\thigh\n")
    write(tmp_path, "arriba/S1.fusions.discarded.tsv", header + "X1\tX2\thigh\n")
    write(tmp_path, "arriba/S2/fusions.tsv", header)
    cohort = read(write(tmp_path, "a.maf", SIX), fusions=tmp_path / "arriba")
    assert counts(cohort)["ALK(F)"] == (1, 2) and len(cohort.fusions) == 2
    write(tmp_path, "study/case_lists/sv.txt", "stable_id: x_sv\ncase_list_ids: S1\tS2\tS3")
    assert counts(read(study(tmp_path / "study", fusions="Sample_Id\tFusion\nS1\tEML4-ALK\n")))["ALK(F)"] == (
        1,
        3,
    )
    with pytest.raises(InputError, match="none of its IDs"):
        read(tmp_path / "a.maf", fusions=pl.DataFrame({"sample": ["X"], "fusion": ["EML4-ALK"]}))


def test_lung_fusions_exclude_egfr_and_kras():
    results = oncoscale.find_rules(read(shared("formats/cbioportal/lung_msk_2017")))
    exclusive = results.pairs.filter(pl.col("q") < 0.1, relation="exclusive", a="ALK(F)")
    assert {"EGFR", "KRAS"} <= set(exclusive["b"])
    drawn = str(results.plot("oncoplot").spec)
    assert all(f"{gene}(F)" in drawn for gene in ("ALK", "ROS1", "RET")) and "EML4(F)" not in drawn


def test_a_row_without_a_gene_lists_a_sample_as_assayed(tmp_path):
    path = write(tmp_path, "a.maf", SIX)
    for last, assayed in (("S2,", 2), ("Total,", 6)):
        fusions = write(tmp_path, "f.csv", f"sample,fusion\nS1,EML4-ALK\n{last}\n")
        assert counts(read(path, fusions=fusions))["ALK(F)"] == (1, assayed)


def test_a_fusion_is_one_event():
    """Counted for both of its genes, it would raise its tumours' burden and seem to exclude every common gene."""
    random, names = np.random.default_rng(0), np.array([f"S{n}" for n in range(1000)])
    sample, gene = np.nonzero(random.random((1000, 204)) < np.r_[0.5, 0.3, 0.2, 0.2, np.full(200, 0.01)])
    calls = pl.DataFrame({"sample": names[sample], "gene": [f"G{n}" for n in gene], "class": "missense"})
    fusions = pl.DataFrame({"sample": names[random.random(1000) < 0.4], "fusion": "TMPRSS2-ERG"})
    features = cohort_features(read(calls, fusions=fusions, samples=names.tolist()))
    assert features.take(recurrent_events(features, [])).names == ["ERG(F)"]
    assert find_pairs(commonest(features, 6)).pairs["q"].min() > 0.1
