"""Pathways: false calls on matrices without exclusivity, passengers in real modules, and power."""

from dataclasses import replace

import numpy as np

from oncoscale.features import Features, pack
from oncoscale.simulate.pathways import simulate_pathways
from oncoscale.stats.seeds import generator
from verification.harness import Null, Power
from verification.steps import search

DRIVERS = 20
NOISES = (0.0, 0.001, 0.005, 0.01, 0.02, 0.05)
SCENARIOS = {
    "uneven burden": {},
    "hypermutators": {"hypermutated": 0.05},
    "drivers that ignore burden": {"coupling": 0.0},
    "drivers that ignore burden, with hypermutators": {"coupling": 0.0, "hypermutated": 0.03},
    "drivers that ignore burden, 60 tumours": {"coupling": 0.0, "tumours": 60},
    "three subtypes with their own drivers": {"subtypes": 3},
    "two panels": {"passengers": 200, "panels": True},
    "no genes but those searched": {"passengers": 0},
    "20 tumours": {"tumours": 20},
    "drivers that ignore burden, searched among 100 rare genes": {"coupling": 0.0, "searched": DRIVERS + 100},
}


def null_matrix(
    rng,
    *,
    tumours=300,
    passengers=1000,
    coupling=1.0,
    hypermutated=0.0,
    subtypes=1,
    panels=False,
    planted=(),
    searched=DRIVERS,
):
    """`DRIVERS` common genes among passengers, all independent given each tumour's burden and subtype.

    Each of ``planted`` lists the frequencies of an exclusive set, which takes the next of the first rows.
    """
    burden = rng.lognormal(0, 0.8, tumours) * np.where(rng.random(tumours) < hypermutated, 50, 1)
    subtype = rng.integers(subtypes, size=tumours)
    rates = np.geomspace(0.4, 0.03, DRIVERS)[:, None] * rng.lognormal(
        0, 1.2 * (subtypes > 1), (DRIVERS, subtypes)
    )
    drivers = rates[:, subtype] * burden**coupling
    dense = rng.poisson(np.vstack([drivers, np.outer(rng.lognormal(-4.3, 0.8, passengers), burden)])) > 0
    first = 0
    for shares in planted:
        member = rng.choice(len(shares) + 1, tumours, p=[*shares, 1 - sum(shares)])
        dense[first : first + len(shares)] = member == np.arange(len(shares))[:, None]
        first += len(shares)
    second = rng.random(tumours) < 0.5
    assayed = np.stack([np.ones(tumours, bool), second, ~second])
    assay = np.arange(len(dense)) % 3 * panels
    names = [f"G{row}" for row in range(len(dense))]
    whole = Features.from_bits(
        pack(dense & assayed[assay]), names, [f"S{n}" for n in range(tumours)], [f"type {n}" for n in subtype]
    )
    return replace(whole, masks=pack(assayed), assay=assay).take(np.arange(searched))


def recovery(noise, replicates, *, greedy):
    """The paper's error on each of its simulations, given the true number and size of sets."""
    errors = []
    for number in range(replicates):
        planted = simulate_pathways(noise=noise, seed=number)
        found = search(
            planted.features,
            sets=4,
            min_size=4,
            max_size=4,
            greedy=greedy,
            modules="graph",
            permutations=0,
            bootstraps=0,
        )
        errors.append(planted.distance(found.pathways.filter(collection=1)["genes"].str.split(";").to_list()))
    return np.array(errors)


def checks(replicates):
    yield from _nulls(replicates)
    yield from _beside_real_sets(replicates)
    yield from _among_rare_events(replicates)
    yield _weak_sets(replicates)
    yield _set_with_hypermutators(max(replicates // 4, 1))
    yield from _subtypes_and_shared_genes(max(replicates // 4, 1))
    for noise in NOISES:
        for name, greedy in (("Multi-Dendrix", False), ("Iter-Dendrix", True)):
            errors = recovery(noise, replicates // 4, greedy=greedy)
            yield Power(
                f"Planted sets, {name}",
                f"noise {noise}: all four exact",
                int((errors == 0).sum()),
                len(errors),
            )


def _nulls(replicates):
    for scenario, options in SCENARIOS.items():
        results = [
            search(
                null_matrix(generator(number, "pathways", scenario), **options),
                sets=2,
                max_size=4,
                permutations=99,
                bootstraps=0,
                test_sets={"given": ["G0", "G1", "G3"]},
                seed=number,
            )
            for number in range(replicates)
        ]
        for family, table in (("Pathway permutation test", "pathways"), ("Named sets", "set_tests")):
            p = np.array([result.tables[table]["p"].min() or 1.0 for result in results])
            yield Null(family, scenario, p <= 0.1, p)
        p = np.array([result.modules["p"].min() or 1.0 for result in results])
        yield Null("Modules", scenario, p < 1, p)


def _beside_real_sets(replicates):
    truth = [{"G0", "G1", "G2"}, {"G3", "G4", "G5"}]
    wrong, found, marked, between = [], 0, [], []
    for number in range(replicates):
        features = null_matrix(
            generator(number, "pathways", "real"), planted=[(0.4, 0.25, 0.15), (0.25, 0.2, 0.15)]
        )
        result = search(features, sets=1, max_size=6, permutations=0, bootstraps=0)
        modules = [set(genes.split(";")) for genes in result.modules["genes"]]
        wrong.append(any(not any(module <= real for real in truth) for module in modules))
        found += sum(real in modules for real in truth)
        marked.append(result.modules["split_by"].count() > 0)
        between.append(result.module_pairs["p"].first() if modules[:2] in (truth, truth[::-1]) else None)
    wrong = np.array(wrong)
    yield Null("Modules", "a passenger in or beside two real sets, or the two joined", wrong, np.empty(0))
    yield Null("Marks of a split", "two real sets, and no subtypes", np.array(marked), np.empty(0))
    p = np.array([value for value in between if value is not None])
    yield Null("Pairs of modules", "two real sets that are independent", p < 0.1, p)
    yield Power("Modules", "sets covering 80% and 60% of 300 tumours, found exactly", found, 2 * replicates)


def _among_rare_events(replicates):
    wrong = []
    for number in range(replicates):
        rng = generator(number, "pathways", "rare")
        features = null_matrix(rng, passengers=60, planted=[(0.25, 0.15, 0.1)]).whole
        result = search(features, sets=1, max_size=4, permutations=0, bootstraps=0)
        wrong.append(not set(result.module_members["feature"]) <= {"G0", "G1", "G2"})
    yield Null(
        "Modules", "a passenger in or beside a real set, among 60 rare genes", np.array(wrong), np.empty(0)
    )


def _weak_sets(replicates):
    found = 0
    for number in range(replicates):
        features = null_matrix(generator(number, "pathways", "weak"), planted=[(0.15, 0.1, 0.08)])
        result = search(features, sets=1, permutations=0, bootstraps=0)
        found += {"G0", "G1", "G2"} in [set(genes.split(";")) for genes in result.modules["genes"]]
    return Power("Modules", "a set covering 33% of 300 tumours, found exactly", found, replicates)


def saturated(rng):
    """G0, G1 and G2 are exclusive, but for a tenth of the tumours, which have most genes."""
    features = null_matrix(rng, planted=[(0.25, 0.15, 0.1)])
    dense = features.whole.dense()
    dense[:, :30] |= (
        rng.random((len(dense), 30)) < np.where(np.arange(len(dense)) < DRIVERS, 0.9, 0.5)[:, None]
    )
    return replace(features.whole, bits=pack(dense)).take(np.arange(DRIVERS))


def _set_with_hypermutators(replicates):
    rng, found = generator(0, "pathways", "saturated"), 0
    for _ in range(replicates):
        modules = search(saturated(rng), sets=1, permutations=0, bootstraps=0).modules
        found += {"G0", "G1", "G2"} in [set(genes.split(";")) for genes in modules["genes"]]
    return Power(
        "Modules", "a set covering half of 270 tumours, beside 30 that have most genes", found, replicates
    )


def hidden_subtypes(rng):
    """G0, G1 and G2 each mark a third of the tumours, which G3, G4 and G5 also favour."""
    features = null_matrix(rng)
    dense, subtype = features.whole.dense(), rng.integers(3, size=len(features.samples))
    own = subtype == np.arange(3)[:, None]
    dense[:6] = rng.random((6, len(subtype))) < np.vstack([0.7 * own, 0.02 + 0.4 * own])
    return replace(features.whole, bits=pack(dense)).take(np.arange(DRIVERS))


def shared_gene(rng):
    """G0 stands in for G1 and G2 in one pathway, and for G3 and G4 in another."""
    features = null_matrix(rng, planted=[(0.35, 0.25, 0.2)])
    dense = features.whole.dense()
    dense[3:5] = ~dense[0] & (rng.choice(3, dense.shape[1], p=[0.4, 0.3, 0.3]) == np.arange(2)[:, None])
    return replace(features.whole, bits=pack(dense)).take(np.arange(DRIVERS))


def _subtypes_and_shared_genes(replicates):
    rng, marked, both = generator(0, "pathways", "subtypes"), 0, 0
    for _ in range(replicates):
        modules = search(hidden_subtypes(rng), sets=1, permutations=0, bootstraps=0).modules
        marked += modules["split_by"].first() is not None
        modules = search(shared_gene(rng), sets=1, permutations=0, bootstraps=0).modules
        found = [set(genes.split(";")) for genes in modules["genes"]]
        both += {"G0", "G1", "G2"} in found and {"G0", "G3", "G4"} in found
    yield Power("Marks of a split", "the markers of three hidden subtypes in 300 tumours", marked, replicates)
    yield Power("Modules", "two sets that share a gene, both found exactly", both, replicates)


if __name__ == "__main__":
    print("| noise | Multi-Dendrix | Iter-Dendrix |\n|---|---|---|")
    for level in NOISES:
        errors = [recovery(level, 300, greedy=greedy) for greedy in (False, True)]
        print(f"| {level:g} |", *(f"{e.mean():.2f} ({(e == 0).mean():.0%}) |" for e in errors))
