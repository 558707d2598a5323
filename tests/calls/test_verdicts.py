import functools
from dataclasses import replace
from unittest import mock

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from shared_data import shared, tcga

import oncoscale
from oncoscale.calls import judge_calls
from oncoscale.calls.mixture import fit_mixture
from oncoscale.errors import InputError
from oncoscale.io import read
from oncoscale.simulate import Scenario, simulate_cohort, simulate_genome
from oncoscale.simulate.artefacts import plant_calls
from oncoscale.study import Study
from verification.calls import called

KEYS = ["gene", "sample", "pos"]


@functools.cache
def genome():
    return simulate_genome(8000)


@functools.cache
def neutral(scenario="typical"):
    return simulate_cohort(200, scenario=scenario, neutral=True, genome=genome()).cohort()


@functools.cache
def planted(kind, reads=True):
    cohort, calls = plant_calls(neutral(), [kind], reads=reads)
    return judge_calls(cohort), calls


def drivers(cohort, **options):
    return called(Study(cohort, atlas=False, **options))


@pytest.mark.parametrize("scenario", ["typical", "apobec", "uv", "mismatch_repair", "hypermutators"])
def test_a_clean_cohort_keeps_its_calls(scenario):
    assert len(judge_calls(neutral(scenario)).set_aside) < len(neutral(scenario).mutations) / 2000


def test_the_calls_of_true_drivers_stay_and_count():
    simulation = simulate_cohort(genome=genome())
    calls = judge_calls(simulation.cohort())
    true = pl.col("gene").is_in(simulation.truth["genes"].explode().implode())
    assert calls.set_aside.filter(true).is_empty()
    assert calls.mutations.filter(true)["redundant"].mean() < 0.01


@pytest.mark.parametrize("tumours", [2000, 3000, 5000])
def test_a_suppressor_that_is_crowded_with_true_calls_keeps_them(tumours):
    cohort = simulate_cohort(tumours, scenario="panels", genome=genome()).cohort()
    assert judge_calls(cohort).set_aside.is_empty()


def test_a_hotspot_stays_among_thousands_of_its_gene_s_passengers():
    rng, passengers, carriers = np.random.default_rng(0), 4000, 400
    gene = np.append(np.arange(10).repeat(passengers), np.arange(4).repeat(carriers))
    hot = np.arange(len(gene)) >= 10 * passengers
    residue = np.where(hot, 100, rng.integers(1, 30_000, len(gene)))
    calls = {
        "gene": np.char.add("G", gene.astype(str)),
        "sample": np.char.add("T", rng.integers(5000, size=len(gene)).astype(str)),
        "effect": np.where(hot | (rng.random(len(gene)) < 0.92), "missense", "nonsense"),
        "residue": residue,
        "pos": 100_000 * gene + 3 * residue,
        "alt": rng.choice(list("AGT"), len(gene)),
    }
    judged = judge_calls(read(pl.DataFrame(calls).with_columns(chrom=1, ref=pl.lit("C"))))
    assert judged.set_aside.is_empty()
    assert not judged.mutations.filter(residue=100)["redundant"].any()


@pytest.mark.parametrize(
    ("kind", "verdict", "reason"),
    [
        ("paralogues", "artefact", "linked to a neighbouring call"),
        ("recurrent errors", "artefact", "low allele fractions"),
        ("repeats", "artefact", "an indel of a repeat"),
        ("germline", "germline", "germline-like allele fractions"),
    ],
)
def test_errors_are_set_aside_with_their_reason(kind, verdict, reason):
    calls, errors = planted(kind)
    found = calls.set_aside.join(errors, on=KEYS, how="semi")
    assert len(found) > 0.7 * len(errors)
    assert len(calls.set_aside) - len(found) < len(calls.mutations) / 500
    assert (found["verdict"] == verdict).mean() > 0.9
    assert found["reason"].str.contains(reason).mean() > 0.5
    assert found["probability"].is_between(0.5, 1).all()


@pytest.mark.parametrize("kind", ["paralogues", "centre errors", "germline", "hairpins"])
def test_errors_make_no_driver_even_without_read_counts(kind):
    calls, errors = planted(kind, reads=False)
    # At q < 0.1, a tenth of the calls may be false.
    assert len(drivers(calls) & set(errors["gene"])) <= errors["gene"].n_unique() // 10


def test_the_alleles_of_a_repeat_are_one_change_and_other_indels_are_not():
    alleles = [
        ("Q", 100, "CAGCAG"),
        ("Q", 104, "CAG"),
        ("Q", 97, "CAGCAGCAG"),
        ("E", 102, "GAA"),
        ("Q", 300, "CAA"),
    ]
    rows = [(f"T{n}", f"p.{aa}{at}del", 3 * at, ref) for n, (aa, at, ref) in enumerate(alleles)]
    table = pl.DataFrame(rows, ["sample", "protein_change", "pos", "ref"], orient="row")
    cohort = read(table.with_columns(gene=pl.lit("A"), effect=pl.lit("inframe"), alt=pl.lit("-")))
    got = []
    with mock.patch("oncoscale.calls.judge.fit_mixture", lambda c: got.append(c) or fit_mixture(c)):
        judge_calls(cohort)
    assert sorted(got[0].carriers) == [1, 1, 3]


def test_repeats_make_no_driver_in_a_real_cohort():
    cohort, errors = plant_calls(tcga("KIRC"), ["repeats"], spared=drivers(tcga("KIRC")))
    assert not drivers(cohort) & set(errors["gene"])


def test_every_table_follows_the_verdicts():
    cohort, errors = plant_calls(neutral(), ["paralogues"])
    results = oncoscale.find_drivers(cohort, atlas=False)
    gene = errors.filter(effect="missense")["gene"].mode().sort()[0]
    before = set(neutral().mutations.filter(pl.col("effect") < "silent", gene=gene)["sample"])
    assert set(results.gene_mutations.filter(gene=gene)["sample"]) <= before
    assert results.drivers.filter(gene=gene)["samples"].item() <= len(before)
    assert len(results.set_aside.filter(gene=gene)) >= len(errors.filter(gene=gene))
    assert results.dropped.filter(reason="set aside as artefact")["rows"].item() == len(results.set_aside)
    carriers = set(errors.filter(gene=gene)["sample"]) - before
    assert carriers <= set(cohort.subset(f"{gene}=wild-type").samples["sample"])


def test_the_published_methods_keep_every_call():
    cohort, _ = plant_calls(neutral(), ["paralogues"])
    assert len(Study.of(cohort, as_published=True).cohort.mutations) == len(cohort.mutations)


def test_groups_and_row_order_change_no_verdict():
    maf = simulate_cohort(100, scenario=Scenario(artefacts=("paralogues", "germline")), genome=genome()).maf
    one, other = (judge_calls(read(rows)) for rows in (maf, maf.sample(fraction=1, shuffle=True, seed=1)))
    assert len(one.set_aside) > 100
    assert_frame_equal(one.set_aside, other.set_aside, check_exact=True)
    half = one.take(np.arange(100) % 2 == 0)
    assert_frame_equal(
        Study(half).cohort.set_aside, one.set_aside.join(half.samples, on="sample", how="semi")
    )


def test_the_size_of_the_blocks_changes_no_verdict(monkeypatch):
    cohort, _ = plant_calls(neutral(), ["paralogues", "recurrent errors", "germline"])
    whole, fits = judge_calls(cohort), []
    monkeypatch.setattr("oncoscale.calls.mixture._BLOCK", 20)
    monkeypatch.setattr("oncoscale.calls.mixture._SINGLES_BLOCK", 1000)
    monkeypatch.setattr("oncoscale.calls.judge.fit_mixture", lambda c: fits.extend(fit_mixture(c)) or fits)
    parted = judge_calls(cohort)
    singles = [fit.changes.carriers.max() == 1 for fit in fits]
    assert min(singles.count(True), singles.count(False)) > 2
    assert_frame_equal(whole.set_aside, parted.set_aside)
    assert_frame_equal(whole.mutations, parted.mutations)


def test_a_clinical_column_can_name_the_batches():
    cohort, errors = plant_calls(neutral(), ["centre errors"])
    centres = cohort.mutations.select("sample", "center").unique()
    labs = cohort.clinical.join(centres, on="sample", how="left", maintain_order="left").rename(
        {"center": "lab"}
    )
    bare = replace(
        cohort, mutations=cohort.mutations.with_columns(center=pl.lit(None, pl.String)), clinical=labs
    )
    assert_frame_equal(
        *(calls.set_aside.drop("center") for calls in (judge_calls(bare, batch="lab"), judge_calls(cohort)))
    )
    assert not drivers(bare, batch="lab") & set(errors["gene"])
    with pytest.raises(InputError, match="no clinical column"):
        judge_calls(bare, batch="site")


def test_centres_of_different_cancer_types_are_not_compared():
    cohort, errors = plant_calls(neutral(), ["centre errors"])
    one = errors["gene"][0]
    calls = cohort.mutations.join(errors.filter(pl.col("gene") != one), on=KEYS, how="anti")
    types = cohort.clinical.drop("cancer_type").join(
        calls.select("sample", cancer_type="center").unique(), on="sample", how="left", maintain_order="left"
    )
    assert one in drivers(replace(cohort, mutations=calls, clinical=types))


def test_centres_that_sequenced_different_cancers_keep_their_hotspots_in_one_unlabelled_file():
    files = [shared(f"cohorts/tcga/{code}.maf.gz") for code in ("KIRC", "LUAD", "UCEC", "UVM", "GBM", "THCA")]
    rows = pl.concat((pl.read_csv(f, separator="\t", infer_schema=False) for f in files), how="diagonal")
    judged = judge_calls(read(rows))
    for gene, residue in (("GNA11", 209), ("GNAQ", 209), ("EGFR", 858), ("PPP2R1A", 179)):
        calls = judged.mutations.filter(gene=gene, residue=residue)
        assert len(calls) > 5 and not calls["redundant"].any(), gene
    assert not {"VHL", "STK11", "PIK3R1", "EGFR"} & set(judged.set_aside["gene"])


def test_hypermutated_tumours_are_classed_and_can_be_chosen():
    cohort = simulate_cohort(
        200, scenario=Scenario(polymerase=0.05, mismatch_repair=0.1), neutral=True
    ).cohort()
    samples = judge_calls(cohort).samples
    frameshifts = cohort.mutations.group_by("sample").agg(
        pl.len(), share=(pl.col("effect") == "frameshift").mean()
    )
    heavy = samples.join(frameshifts.filter(pl.col("len") > 1000), on="sample")
    assert set(heavy.filter(pl.col("share") > 0.1)["hypermutation"]) == {"mismatch_repair"}
    # The simulator also has heavy tumours of the usual spectrum, which are rightly "other".
    assert (heavy.filter(pl.col("share") < 0.02)["hypermutation"] == "POLE").mean() > 0.7
    chosen = cohort.subset("hypermutation=POLE").samples["sample"]
    assert chosen.to_list() == samples.filter(hypermutation="POLE")["sample"].to_list()


def test_a_panel_s_few_calls_show_no_defect_by_chance():
    skin = judge_calls(read(shared("cohorts/other/normal_skin_2015.maf.gz"))).samples
    assert set(skin["hypermutation"]) == {"none", "other"}
    # Under 1% of lung adenocarcinomas lack mismatch repair. Smokers' tumours have frameshifts too.
    lung = judge_calls(read(shared("formats/cbioportal/lung_msk_2017"))).samples
    assert (lung["hypermutation"] == "mismatch_repair").mean() < 0.005


def test_colorectal_cancer():
    study = Study(read([shared(f"cohorts/tcga/{code}.maf.gz") for code in ("COAD", "READ")]), atlas=False)
    ranked = study.drivers.drivers
    assert {"APC", "TP53", "KRAS"} <= set(ranked["gene"][:5])
    assert {"BRAF", "SMAD4"} <= called(study)
    assert "BRAF:600" in study.hotspots.hotspots["feature"]
    # Firehose's calls put PTEN in 30% of these tumours, and PIK3CA in 38%. TCGA's paper of 2012 has about 6% and 20%.
    frequency = dict(ranked.select("gene", "frequency").rows())
    assert 0.03 < frequency["PTEN"] < 0.09 and 0.15 < frequency["PIK3CA"] < 0.3
    assert frequency["APC"] > 0.7 and frequency["TP53"] > 0.45


def test_pole_is_found_in_the_tumours_that_it_hypermutates():
    study = Study(tcga("UCEC"), atlas=False)
    assert "POLE" in called(study)
    assert {"POLE:286", "POLE:411"} <= set(study.hotspots.hotspots["feature"])


def test_cell_lines_keep_their_drivers_and_lose_their_common_variants():
    study = Study(read(shared("associations/gdsc/mutations.tsv.gz")), atlas=False)
    assert {"PTEN", "RB1", "BRAF", "KRAS", "NRAS", "PIK3CA", "TP53"} <= called(study)
    assert study.drivers.drivers.filter(gene="NR1H2")["frequency"].item() < 0.05  # 91% have one insertion


@pytest.mark.parametrize(
    ("code", "gene"),
    [("UVM", "GNAQ"), ("LUAD", "ERBB2"), ("LAML", "NPM1"), ("THYM", "GTF2I"), ("UCEC", "BCOR")],
)
def test_true_hotspots_with_odd_reads_stay(code, gene):
    assert gene not in judge_calls(tcga(code)).set_aside["gene"]


def test_polymorphisms_in_a_panel_without_read_counts_leave_its_drivers():
    clean = read(shared("formats/cbioportal/lung_msk_2017"))
    mixed, _ = plant_calls(clean, ["germline"])
    assert len(called(Study(mixed)) ^ called(Study(clean))) <= 2


def test_pooling_costs_a_small_type_no_more_than_its_share():
    quiet, loud = (shared(f"cohorts/tcga/{code}.maf.gz") for code in ("TGCT", "READ"))
    alone, pooled = (Study(read(files), atlas=False) for files in (quiet, [quiet, loud]))
    p = [study.hotspots.hotspot_genes.filter(gene="KIT")["p"].item() for study in (alone, pooled)]
    # The pool pays for its parts, and its sites are more uneven, so only the order of log p can be held.
    assert p[1] < 1e-8 and np.log(p[1]) < 0.7 * np.log(p[0])
