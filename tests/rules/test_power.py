"""Where the error rate is spent, what explains a pair, and how groups are compared."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy import stats
from shared_data import shared, tcga

import oncoscale
from benchmarks import textbook
from oncoscale.features import pack
from oncoscale.report.findings import findings
from oncoscale.rules.compare import compare_groups
from oncoscale.rules.design import EVEN, Design, Weights
from oncoscale.rules.pairs import find_pairs
from oncoscale.rules.selection import with_strata
from oncoscale.stats.fdr import benjamini_hochberg, weighted_q
from oncoscale.study import Study
from verification.rules import simulated, with_hypermutators

FOUND = pl.col("q") < 0.1


def said(results, topic):
    return next(finding.text.striptags() for finding in findings(results) if finding.topic == topic)


def test_even_shares_are_plain_benjamini_hochberg_and_unseen_tests_count():
    p = np.random.default_rng(0).random(50) ** 4
    assert weighted_q(p, np.full(50, 1 / 50)) == pytest.approx(benjamini_hochberg(p))
    assert weighted_q(p, np.full(50, 1 / 80)) == pytest.approx(benjamini_hochberg([*p, *[1] * 30])[:50])


@pytest.mark.parametrize("size", [2, 3, 4])
def test_the_shares_of_all_sets_sum_to_one(size):
    rng = np.random.default_rng(size)
    features = simulated(rng, tumours=200, genes=100, types=3, panels=True)[0].take(np.arange(9))
    strata = np.where(rng.random(200) < 0.2, -1, features.strata)
    shares = Weights(features, rng.random(9), strata).shares(np.array(list(combinations(range(9), size))))
    assert shares.sum() == pytest.approx(1) and shares.min() >= EVEN / len(shares)


def test_a_panels_passengers_do_not_bury_a_pair_of_its_drivers():
    def plant(dense, _):
        place = np.arange(dense.shape[1])
        dense[0], dense[1] = place < 150, (place >= 95) & (place < 245)

    whole = simulated(np.random.default_rng(0), tumours=600, genes=400, load=8, plant=plant)[0].whole
    pairs = find_pairs(whole, design=Design(dict.fromkeys(whole.names[15:], 0.1))).pairs
    pair = pairs.with_columns(even_q=benjamini_hochberg(pairs["p"])).filter(a="G0000", b="G0001")
    assert pair["q"].item() < 0.1 and pair["even_q"].item() > 0.5
    assert pairs["weight"].mean() == pytest.approx(1)


def test_a_pair_is_explained_by_the_first_thing_that_hides_it():
    rng = np.random.default_rng(0)
    kind, group = rng.random((2, 1000)) < 0.5

    def plant(dense, high):
        for rows, favoured in ((np.s_[:2], kind), (np.s_[2:4], group), (np.s_[4:6], high)):
            dense[rows] = rng.random((2, 1000)) < np.where(favoured, 0.7, 0.05)

    features, _, design = with_hypermutators(rng, plant, tumours=1000)
    design = replace(design, cancers=pl.Series(kind).cast(pl.String))
    pairs = find_pairs(
        with_strata(features, pl.Series(2 * kind + group).cast(pl.String)), design=design
    ).pairs
    rows = [pairs.filter(a=f"G000{n}", b=f"G000{n + 1}").row(0, named=True) for n in (0, 2, 4)]
    assert [row["explained_by"] for row in rows] == ["cancer type", "groups", "hypermutation"]
    assert [row["ungrouped_q"] < 0.1 for row in rows] == [False, True, False]
    assert all(row["explained"] and row["q"] >= 0.1 for row in rows)
    assert all((row["relation"] == "exclusive") == (row["odds_ratio"] < 1) for row in rows)


@pytest.mark.parametrize(
    ("kinds", "apart", "barred"),
    [
        (("gene", "gene"), True, False),
        (("gene", "gene"), False, True),
        (("amplification", "amplification"), True, False),
        (("amplification", "deletion"), True, True),
        (("gene", "deletion"), True, True),
    ],
)
def test_nearness_bars_only_what_it_can_explain(kinds, apart, barred):
    def plant(dense, _):
        dense[0], dense[1] = np.arange(500) % 3 == 0, np.arange(500) % 3 == apart

    features = simulated(np.random.default_rng(0), plant=plant)[0].take(np.arange(2))
    table = features.table.with_columns(
        kind=pl.Series(kinds), chrom=pl.lit("3"), pos=pl.Series([10**6, 10**6 + 1000])
    )
    pair = find_pairs(replace(features, table=table)).pairs.row(0, named=True)
    assert (pair["linked"], pair["q"] < 0.1) == ("neighbours" if barred else None, not barred)


def test_a_driver_of_hypermutators_is_reported_and_marked_and_passengers_stay_at_equal_burden():
    rng = np.random.default_rng(0)

    def plant(dense, high):
        dense[0] = rng.random(len(high)) < np.where(high, 0.6, 0.15)

    features, classes, design = with_hypermutators(rng, plant)
    result = compare_groups(features, groups=classes, design=design)
    row = result.differences.filter(genes="G0000").row(0, named=True)
    assert (
        row["group"] == "high" and row["q"] < 1e-6 and row["with_burden"] and row["samples"] > row["expected"]
    )
    passengers = result.differences.filter(pl.col("genes") >= "G0015")
    assert passengers.filter(~FOUND)["with_burden"].all() and (passengers["any_burden_q"] < 1e-3).all()
    assert (passengers["p"] == passengers["equal_burden_p"]).all() and passengers["p"].median() > 0.1
    assert any(note.startswith("Burden itself sets") for note in result.notes)

    has, high = features.dense()[0], (classes == "high").to_numpy()
    cells = [[(has & high).sum(), (~has & high).sum()], [(has & ~high).sum(), (~has & ~high).sum()]]
    odds = stats.contingency.odds_ratio(cells)
    wanted = [odds.statistic, *odds.confidence_interval(), stats.fisher_exact(cells).pvalue]
    assert [row[name] for name in ("odds_ratio", "low", "high", "fisher_p")] == pytest.approx(
        wanted, rel=1e-4, abs=0
    )


def test_opposite_differences_in_two_cancers_are_found_within_each():
    rng = np.random.default_rng(0)
    features, _ = simulated(rng, tumours=800, types=2)
    dense, late = features.whole.dense(), rng.random(800) < 0.5
    dense[0] = rng.random(800) < np.where(late == features.strata, 0.45, 0.15)
    features = replace(features.whole, bits=pack(dense)).take(np.arange(30))
    design = Design(cancers=features.samples["stratum"])
    table = compare_groups(features, groups=np.where(late, "late", "early"), design=design).differences
    assert sorted(table.filter(FOUND, genes="G0000").select("cancer_type", "group").rows()) == [
        ("0", "early"),
        ("1", "late"),
    ]
    assert len(table.filter(genes="G0000")) == 3


def test_a_gene_chosen_for_its_excess_pays_for_the_choice():
    def plant(dense, stages):
        own = np.flatnonzero(stages == "III")
        dense[100:102] = False
        dense[100, own[:30]] = dense[101, own[-7:]] = True

    features, stages = simulated(np.random.default_rng(0), plant=plant)
    whole = features.whole
    chosen = compare_groups(features, groups=stages, others=whole.take(np.arange(30, 2000))).differences
    named = compare_groups(whole.take(np.arange(100, 102)), groups=stages).differences
    assert set(chosen.filter(pl.col("genes") >= "G0030")["genes"]) == {"G0100"}
    assert set(named.filter(FOUND, group="III")["genes"]) == {"G0100", "G0101"}


def test_lung_by_stage_tests_the_atlas_drivers_and_says_what_was_tested():
    cohort = tcga("LUAD", clinical=True)
    results = oncoscale.find_rules(cohort, by="stage")
    pair = results.pairs.filter(a="KRAS", b="STK11").row(0, named=True)
    assert max(pair["q"], pair["ungrouped_q"]) < 0.1 and pair["p"] != pair["ungrouped_p"]
    uncalled = results.drivers.filter(~FOUND, pl.col("seen_in").is_not_null(), pl.col("frequency") > 0.03)
    assert len(uncalled) > 10 and set(uncalled["gene"]) <= set(results.differences["genes"])
    null = replace(results, tables={**results.tables, "differences": results.differences.filter(~FOUND)})
    count = null.differences["genes"].n_unique()
    assert said(null, "Differences").startswith(f"No gene or set, of {count} tested, differs")


def test_the_scorer_finds_the_kidney_pairs():
    shared("reference/truth/textbook.tsv")
    scored = textbook.score(
        textbook.facts(["exclusive", "cooccur"], ["KIRC"]),
        lambda name: Study.of(textbook.read_cohort(name, None)),
    )
    assert {fact["b"]: found for fact, found, _ in scored} == {"BAP1": True, "SETD2": True}
