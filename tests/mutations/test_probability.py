"""The probability of each mutation: in one tumour, in a cohort, and against plain arithmetic."""

import functools
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm

import oncoscale
from oncoscale.atlas.model import shipped_atlas
from oncoscale.drivers.roles import SHARES
from oncoscale.mutations.grid import FREQUENCIES, PARTS
from oncoscale.mutations.places import Windows
from oncoscale.mutations.posterior import LOG_ACTIVITIES, LOG_RATIOS, Counts, fit_posterior
from oncoscale.mutations.probability import _found
from oncoscale.study import Study
from verification.mutations import as_cohort, calls_of, neutral_changes, others, passengers, scored, simulated

DRIVERS = (
    *("KRAS G12D", "BRAF V600E", "PIK3CA H1047R", "TP53 R175H", "IDH1 R132H", "EGFR L858R", "AKT1 E17K"),
    *("GNAS R201C", "DNMT3A R882H", "APC R876*", "RB1 R320*", "PTEN R233*", "VHL E160*", "CDH1 Q255*"),
)
PASSENGERS = (
    *("TTN A1000T", "CSMD3 E500*", "KRAS E168*", "PIK3CA Q200*"),
    *("PIK3CA I211V", "BRAF A150V", "APC A2000V"),
    *("HRAS E97*", "CTNNB1 K260fs", "KRAS Y175N", "NFE2L2 C474S", "EGFR R1100W"),
)
#: From a bare list of changes, through a quiet exome, to a usual one.
BURDENS = (0, 15, 80)


@functools.cache
def one_tumour(*changes, burden=80, **options):
    cohort = oncoscale.read(calls_of([*changes, *neutral_changes(burden)]))
    rows = oncoscale.find_driver_mutations(cohort, min_probability=0, **options).driver_mutations
    return {f"{row['gene']} {row['protein_change'][2:]}": row for row in rows.to_dicts()}


@pytest.mark.parametrize("burden", BURDENS)
def test_one_tumour_shows_its_drivers(burden):
    rows = one_tumour(*DRIVERS, *PASSENGERS, burden=burden)
    assert [change for change in DRIVERS if rows[change]["probability"] <= 0.8] == []


@pytest.mark.parametrize("burden", BURDENS)
def test_passengers_are_unlikely_with_or_without_drivers_beside_them(burden):
    for changes in ((*DRIVERS, *PASSENGERS), PASSENGERS, PASSENGERS[4:6]):
        rows = one_tumour(*changes, burden=burden)
        assert [change for change in {*PASSENGERS} & {*changes} if rows[change]["probability"] >= 0.35] == []


def test_each_row_says_why():
    reasons = {change: row["reason"] for change, row in one_tumour(*DRIVERS, *PASSENGERS).items()}
    assert len(reasons) == len(DRIVERS) + len(PASSENGERS) + 80
    assert reasons["KRAS G12D"].startswith("hotspot seen in")
    assert reasons["APC R876*"] == "truncates a suppressor"
    assert reasons["KRAS E168*"] == "truncates an oncogene"
    assert reasons["BRAF A150V"] == "away from the gene's hotspots"
    assert reasons["APC A2000V"] == "missense in a gene that is lost by truncation"
    assert reasons["TTN A1000T"] == "no sign of selection in this gene"


def test_a_short_list_of_calls_is_neither_a_quiet_exome_nor_a_tiny_panel():
    rows = one_tumour("KRAS G12D", "APC R876*", "TP53 R213*", "PIK3CA I211V", "TTN A1000T", burden=0)
    assert min(rows[change]["probability"] for change in ("KRAS G12D", "APC R876*", "TP53 R213*")) > 0.8
    assert rows["PIK3CA I211V"]["probability"] < 0.35


def test_a_truncation_means_less_in_a_heavily_mutated_tumour():
    quiet, heavy = (one_tumour("NF1 R440*", burden=burden)["NF1 R440*"] for burden in (40, 4000))
    assert quiet["probability"] > 0.8
    assert heavy["probability"] < 0.35


def test_a_change_that_keeps_its_amino_acid_is_no_hotspot():
    rows = one_tumour("KRAS G12G", "KRAS G13D")
    assert (rows["KRAS G12G"]["probability"], rows["KRAS G12G"]["reason"]) == (0, "keeps its amino acid")
    assert rows["KRAS G13D"]["probability"] > 0.8


def test_a_stop_that_is_classed_as_missense_is_no_hotspot():
    calls = calls_of(["KRAS Q61*", *neutral_changes(80)])
    cohort = oncoscale.read(calls.with_columns(Variant_Classification=pl.lit("Missense_Mutation")))
    row = oncoscale.find_driver_mutations(cohort, min_probability=0).driver_mutations.filter(gene="KRAS")
    assert row["probability"].item() < 0.35
    assert row["reason"].item() == "truncates an oncogene"


def test_an_in_frame_change_is_judged_by_its_place():
    rows = one_tumour("EGFR E746_A750del", "ERBB2 Y772_A775dup", "BRAF A150del")
    assert rows["EGFR E746_A750del"]["reason"] == "in a cluster of drivers"
    assert min(rows[change]["probability"] for change in ("EGFR E746_A750del", "ERBB2 Y772_A775dup")) > 0.8
    assert rows["BRAF A150del"]["probability"] < 0.35


def test_without_the_atlas_one_tumour_shows_nothing():
    assert {row["probability"] for row in one_tumour(*DRIVERS, atlas=False).values()} == {0}


def test_a_tumour_of_the_atlas_is_not_vouched_for_by_its_own_type():
    """Thymoma alone shows GTF2I's hotspot."""
    atlas = shipped_atlas()
    entry = atlas.genes["names"].list.contains("GTF2I").arg_true().item()
    residue, acid = atlas.residues.filter(entry=entry).sort("tumours").select("residue", "ref_aa").row(-1)
    site = atlas.types.filter(type="THYM")["source_sites"][0][0]
    given = {}
    for sample in ("other", f"TCGA-{site}-0001"):
        cohort = oncoscale.read(calls_of([f"GTF2I {acid}{residue}H", *neutral_changes(60)], sample))
        given[sample] = oncoscale.find_driver_mutations(cohort).tumour_drivers["expected_drivers"].item()
    assert given["other"] > 0.9
    assert given[f"TCGA-{site}-0001"] == 0


def test_without_the_atlas_no_other_cohort_has_a_say():
    cohort, _ = simulated("READ", 60, 0)
    found = [
        Study(cohort, prior=prior, atlas=False).mutation_probabilities
        for prior in (shipped_atlas(), others("COAD"))
    ]
    assert found[0].equals(found[1])
    assert found[0].filter(gene="APC", effect="nonsense")["probability"].median() > 0.9


def test_probabilities_match_the_share_of_planted_drivers():
    """Types differ more than draws of one type do, so there is one draw of every second type."""
    rows = pl.concat(scored(kind, 200, seed) for seed, kind in enumerate(shipped_atlas().types["type"][::2]))
    for low, high in ((0.05, 0.3), (0.3, 0.8), (0.8, 1)):
        given, planted = rows.filter(pl.col("probability").is_between(low, high)).mean().row(0)
        assert abs(given - planted) < 0.1


def test_a_neutral_cohort_has_hardly_a_likely_driver():
    rng = np.random.default_rng(0)
    cohort, _ = as_cohort(passengers(rng.lognormal(np.log(80), 1, 200), rng), 200, rng)
    assert oncoscale.find_driver_mutations(cohort).drivers_per_tumour["explained"].item() < 0.03


def test_the_least_of_many_uniform_p_values_is_no_driver_unless_others_are():
    uniform = (np.arange(19_000) + 0.5) / 19_000
    assert _found(uniform).max() < 0.35
    assert _found(np.append(uniform, np.geomspace(1e-30, 1e-6, 100)))[0] > 0.8


def test_a_new_hotspot_among_many_passengers_does_not_explain_itself_away():
    rng, genes = np.random.default_rng(0), [change.split()[0] for change in neutral_changes(60)]
    calls = calls_of(
        [f"{rng.choice(genes)} Q{rng.integers(2, 300)}H" for _ in range(2400)] + [f"{genes[0]} V100E"] * 150
    )
    calls = calls.with_columns(Tumor_Sample_Barcode=pl.format("T{}", pl.int_range(pl.len()) % 600))
    study = Study(oncoscale.read(calls, panel={"panel": genes}), atlas=False)
    own = study.mutation_probabilities.filter(gene=genes[0])
    assert own.filter(protein_change="p.V100E")["probability"].min() > 0.9
    assert own.filter(pl.col("residue") != 100)["probability"].median() < 0.35


def test_the_order_of_rows_changes_nothing():
    rows = pl.concat(calls_of([*DRIVERS[n % 3 :: 3], *neutral_changes(300)[n::6]], f"T{n}") for n in range(6))
    first, second = (oncoscale.find_driver_mutations(oncoscale.read(part)) for part in (rows, rows.reverse()))
    for name in ("driver_mutations", "tumour_drivers", "drivers_per_tumour"):
        assert first.tables[name].equals(second.tables[name])


def test_a_declared_panel_sets_the_burden_by_its_size():
    genes = [change.split()[0] for change in neutral_changes(400)]
    cohort = oncoscale.read(
        calls_of(["NF1 R440*", *neutral_changes(400)[:60]]), panel={"panel": ["NF1", *genes]}
    )
    as_exome = replace(cohort, samples=cohort.samples.with_columns(panel=pl.lit(None, pl.String)), panels={})
    on_panel, in_exome = (
        Study(each).mutation_probabilities["probability"].item() for each in (cohort, as_exome)
    )
    assert in_exome > 0.8
    # The panel is about a fortieth of the exome.
    assert on_panel == pytest.approx(
        one_tumour("NF1 R440*", burden=2400)["NF1 R440*"]["probability"], abs=0.15
    )
    assert on_panel < 0.5


def test_the_odds_are_those_of_a_plain_sum_over_the_grid():
    rng = np.random.default_rng(0)
    prior, bins, channels = rng.dirichlet(np.ones(PARTS.shape[1]), 1), [14, 20, 25, 30], [0, 0, 1, 1]
    binned = np.zeros((2, 1, len(LOG_RATIOS)))
    binned[channels, 0, bins] = 1
    counts = Counts(binned, np.zeros((2, 1)), np.array([[2.0], [0.3]]), np.full((2, 1), 30.0))
    posterior = fit_posterior(counts, np.full((2, 1), 1e-6), prior, prior, np.zeros(1), 30)
    ratios, channel = np.exp(LOG_RATIOS[bins]), np.array(channels)
    odds = ratios * posterior.without(np.zeros(4, int), channel, channel, ratios)
    frequency = FREQUENCIES[PARTS]
    drivers = frequency[channels] * ratios[:, None]
    factors = np.exp(LOG_ACTIVITIES)[:, None] ** (FREQUENCIES > 0).repeat(len(SHARES))
    averaged = norm.pdf(LOG_ACTIVITIES, -(0.75**2) / 2, 0.75) @ (
        factors * prior / (factors @ prior[0])[:, None]
    )
    weight = averaged * np.exp(-30 * frequency.sum(axis=0)) * (1 + drivers).prod(axis=0)
    assert odds / (1 + odds) == pytest.approx(drivers / (1 + drivers) @ weight / weight.sum())


def test_windows_sum_what_a_loop_would():
    rng = np.random.default_rng(0)
    keys, queries, values = rng.integers(100, size=60), rng.integers(-5, 110, size=40), rng.random(60)
    naive = [[values[abs(keys - query) <= reach].sum() for query in queries] for reach in (0, 3)]
    assert Windows(keys, queries, (0, 3))(values) == pytest.approx(np.array(naive))
