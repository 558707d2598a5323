"""Calibration and power of the associations. Run as a module, it prints the tail rates on real expression."""

from dataclasses import replace

import numpy as np
import polars as pl

from benchmarks.harness import DATA
from oncoscale.associations.analysis import find_associations
from oncoscale.associations.discoveries import Tested, discoveries
from oncoscale.associations.genes import gene_p
from oncoscale.associations.ranks import normal_scores
from oncoscale.associations.sets import compare_sets, membership
from oncoscale.associations.transfer import cluster_features, transfer_clusters
from oncoscale.background.fit import fit_background
from oncoscale.defaults import MAX_Q
from oncoscale.features import cohort_features
from oncoscale.io.gene_sets import read_gene_sets
from oncoscale.io.matrices import read_expression
from oncoscale.simulate import SCENARIOS, Scenario, simulate_cohort, simulate_genome
from oncoscale.stats.fdr import benjamini_hochberg
from oncoscale.stats.seeds import generator
from verification.harness import Null, Power

COHORTS = ("BLCA", "BRCA", "GBM", "HNSC", "LGG", "LUAD")
#: Tumours with the feature. The last three fall between the sizes at which the null is fitted.
SIZES = (5, 10, 17, 26, 41)
FEATURES = 250
BY_BURDEN = "outcomes that follow burden"
BY_TISSUE = "tissues that differ in features and outcomes"
CONFOUNDED = {
    "pooled types with hypermutators": Scenario(160, SCENARIOS["pooled"].types[:2], polymerase=0.08),
    "20 tumours": SCENARIOS["small"],
    BY_BURDEN: Scenario(200),
    BY_TISSUE: Scenario(240),
}


def real(code):
    """A cohort's expression, and the NCI-PID sets of its genes."""
    matrix = read_expression(DATA / "associations" / "expression" / f"{code}.zscores.tsv.gz")
    return matrix.values, membership(
        matrix.labels["gene"], read_gene_sets(DATA / "associations" / "nci_pid.gmt")
    )


def compared(values, labels, sets, seed):
    edges = np.array([0, labels.shape[1]])
    return compare_sets(values, labels, edges, sets, min_varying=0.1, effort=4e10, seed=seed)


def shuffled(code, data_sets):
    """For random labels on real expression: three arrays of p, and the `Null` of single genes.

    The arrays are sets x data sets x features: the default's, the self-contained test's and Brown's.
    """
    (values, sets), parts, called, single = real(code), [], [], []
    for number, share in enumerate(np.array_split(range(data_sets), -(-data_sets // 20))):
        labels = np.arange(values.shape[1]) < np.resize(SIZES, len(share) * FEATURES)[:, None]
        tests = compared(
            values, generator(0, "labels", code, number).permuted(labels, axis=1), sets, (code, number)
        )
        each = [tests.log_p, tests.log_p_self_contained, tests.log_p_brown]
        parts.append(np.exp(each, dtype=np.float32)[:, tests.measured > 0])
        for columns in np.split(np.arange(len(labels)), len(share)):
            own = Tested(tests.gene_log_p[:, columns[:25]], np.ones(25), [[row] for row in range(25)])
            called.append(len(discoveries([own])) > 0)
            single += [gene_p(tests, slice(None, None, 5), labeling) for labeling in columns[: len(SIZES)]]
    genes = Null(
        "expression, single genes", f"shuffled labels on {code}", np.array(called), np.concatenate(single)
    )
    return np.concatenate(parts, axis=2).reshape(3, -1, data_sets, FEATURES), genes


def scattered(code, share, size, data_sets):
    """The competitive null: a feature moves a ``share`` of the genes, chosen with no regard to their sets."""
    (values, sets), rng = real(code), generator(0, "scattered", code, str(share))
    values, found = normal_scores(values[:, :200]), []
    labels, edges = np.arange(200)[None] < 60, np.array([0, 200])
    for number in range(data_sets):
        effects = rng.normal(0, size, len(values)) * (rng.random(len(values)) < share)
        moved = rng.permutation(values, axis=1) + effects[:, None] * labels
        tests = compare_sets(moved, labels, edges, sets, min_varying=0.1, effort=1, seed=(number,))
        found.append(np.exp(tests.log_p[tests.measured > 0, 0][1:]))
    return null("expression, gene sets", f"{share:.0%} of {code}'s genes moved at random", found)


def null(family, scenario, data_sets, called=None):
    """From each data set's p-values, and whether anything was ``called``: by default, by Benjamini-Hochberg."""
    if called is None:
        called = [(benjamini_hochberg(p) < MAX_Q).any() for p in data_sets]
    pooled = np.concatenate(data_sets)
    return Null(family, scenario, np.array(called), pooled[:: len(pooled) // 200_000 * 5 + 1])


def null_of_tables(family, scenario, tables):
    """From each data set's result table, with its own weighted q."""
    return null(
        family,
        scenario,
        [table["p"].to_numpy() for table in tables],
        [(table["q"] < MAX_Q).any() for table in tables],
    )


def planted(simulation, by=None):
    """A simulated cohort, its planted genes and hotspots as features, and its hypermutated tumours."""
    cohort, truth = simulation.cohort(), simulation.truth
    ends = {"start": pl.col("residues").list.first(), "end": pl.col("residues").list.last()}
    clusters = truth.filter(kind="hotspot").select(gene=pl.col("genes").list.first(), **ends)
    whole = cohort_features(cohort, by=by)
    genes = whole.table.join(truth.filter(kind="suppressor"), on="feature")["feature"].to_list()
    long = whole.table["feature"].gather(np.argsort(-whole.counts, kind="stable")[:20]).to_list()
    features = cluster_features(cohort, whole, clusters, genes=[*genes, *long])
    return cohort, features, ~fit_background(cohort).samples["counted"].to_numpy()


def log_burden(cohort, features):
    """The features themselves are left out, so that what follows this does not depend on them."""
    others = cohort.mutations.filter(~pl.col("gene").is_in(features.names))
    burden = np.log1p(np.bincount(cohort.index(others), minlength=len(cohort.samples)))
    return burden - burden.mean()


def outcomes(cohort, trait, count, rng):
    """Correlated, tied and partly missing outcomes that follow cancer type and a trait, and no gene."""
    kind = cohort.strata("tissue" if "tissue" in cohort.clinical else None).rank("dense").to_numpy() - 1
    values = rng.standard_normal((count, len(kind))) + rng.normal(0, 1, (count, kind.max() + 1))[:, kind]
    values += rng.normal(0, 0.6, (count, 3)) @ np.vstack([rng.standard_normal((2, len(kind))), trait])
    values[::3] = values[::3].clip(max=-0.5)
    values[rng.random(values.shape) < 0.1] = np.nan
    table = pl.DataFrame(values, cohort.samples["sample"].to_list(), orient="row")
    return table.insert_column(0, pl.Series("name", [f"X{number}" for number in range(count)]))


def confounded(name, replicates, genome):
    scenario, rng = CONFOUNDED[name], generator(0, "confounded", name)
    gene_sets = {
        f"S{start}": [f"X{number}" for number in range(start, start + 12)] for start in (0, 12, 24, 36)
    }
    families, genes_called = {}, []
    for replicate in range(replicates):
        if replicate % 20 == 0:
            simulation = simulate_cohort(scenario=scenario, genome=genome, seed=replicate)
            cohort, features, hypermutated = planted(simulation)
            if name == BY_TISSUE:  # each of six tissues is rich in one feature
                favoured = features.dense()[np.argsort(-features.counts, kind="stable")[:6]]
                tissue = (favoured + rng.gumbel(0, 0.5, favoured.shape)).argmax(axis=0).astype(str)
                cohort = replace(cohort, clinical=cohort.clinical.with_columns(tissue=tissue))
            trait = log_burden(cohort, features) if name == BY_BURDEN else 4 * hypermutated
        expression, drugs = (outcomes(cohort, trait, count, rng) for count in (64, 12))
        options = {"gene_sets": gene_sets, "hypermutated": hypermutated, "seed": replicate}
        result = find_associations(cohort, features, expression=expression, drugs=drugs, **options)
        single = result.expression_genes.filter(gene_set="all")
        genes_called.append(len(single) > 0)
        for family, table in {
            "expression, all genes": result.expression.filter(gene_set="all"),
            "expression, gene sets": result.expression.filter(pl.col("gene_set") != "all"),
            "drug response": result.drugs,
            "contrasts in expression": result.contrasts.filter(pl.col("target").str.starts_with("S")),
            "contrasts in drug response": result.contrasts.filter(outcome="drug"),
        }.items():
            families.setdefault(family, []).append(table)
    nulls = [
        null_of_tables(family, name, tables) for family, tables in families.items() if any(map(len, tables))
    ]
    return [*nulls, Null("expression, single genes", name, np.array(genes_called), np.empty(0))]


def enrichment(name, replicates, genome, *, by_burden=True):
    """Groups that follow burden and nothing else, or are random, against the longest passengers and the drivers."""
    rng, found = generator(0, "enrichment", name), []
    for replicate in range(replicates):
        if replicate % 50 == 0:
            cohort, features, _ = planted(simulate_cohort(scenario=name, genome=genome, seed=replicate))
            burden = log_burden(cohort, features)
        groups = np.digitize(burden * by_burden + rng.normal(0, 1, len(burden)), [-0.6, 0.6]).astype(str)
        grouped = replace(features, samples=features.samples.with_columns(stratum=groups))
        found.append(find_associations(cohort, grouped).enrichment)
    return null_of_tables("enrichment in groups", name if by_burden else "random groups", found)


def transfer(name, replicates, genome):
    """Random intervals in the most mutated genes of a neutral cohort."""
    rng, found = generator(0, "transfer", name), []
    for replicate in range(replicates):
        if replicate % 50 == 0:
            background = fit_background(
                simulate_cohort(scenario=name, neutral=True, genome=genome, seed=replicate).cohort()
            )
            genes = (
                background.mutations.group_by("gene").len().sort(-pl.col("len").cast(int), "gene").head(400)
            )
            genes = genes.join(genome.genes, on="gene", maintain_order="left")
        chosen = genes[rng.choice(len(genes), 15, replace=False)]
        start = rng.integers(1, chosen["length"].to_numpy() - 40)
        clusters = chosen.select("gene", start=start, end=start + rng.choice([0, 3, 40], len(start)))
        found.append(transfer_clusters(background, clusters).transferred_clusters["p"].to_numpy())
    return null("clusters from another cohort", name, found)


def power(replicates, genome):
    hits = {"expression": [], "drug": [], "enrichment": []}
    for seed in range(max(replicates // 4, 1)):
        simulation = simulate_cohort(all_inputs=True, genome=genome, seed=seed)
        cohort, features, _ = planted(simulation, by="stage")
        features = features.take(features.table["kind"].eq("hotspot").to_numpy())
        inputs = {name: getattr(simulation, name) for name in ("expression", "gene_sets", "drugs")}
        result = find_associations(cohort, features, **inputs)
        for kind, table, column in (
            ("expression", result.expression, "gene_set"),
            ("drug", result.drugs, "drug"),
            ("enrichment", result.enrichment, "group"),
        ):
            found = table.filter(pl.col("q") < MAX_Q).select("feature", column).rows()
            hits[kind] += [
                row in found for row in simulation.truth.filter(kind=kind).select("feature", "target").rows()
            ]
    return [
        Power(kind, "a planted cluster in 300 tumours", sum(each), len(each)) for kind, each in hits.items()
    ]


def few_tumours(count, replicates):
    """A feature of few among 300 tumours raises one of 1,000 genes by 2.5 standard deviations."""
    rng, labels, found = generator(0, "few", count), np.arange(300)[None] < count, 0
    for _ in range(replicates):
        values = rng.standard_normal((1000, 300))
        values[0] += 2.5 * labels[0]
        tests = compare_sets(
            values,
            labels,
            np.array([0, 300]),
            membership(range(1000), {}),
            min_varying=0.1,
            effort=1,
            seed=(0,),
        )
        found += 0 in discoveries([Tested(tests.gene_log_p, np.ones(1))])["place"]
    return Power(
        "expression", f"one gene of 1,000, raised by 2.5 SD in {count} of 300 tumours", found, replicates
    )


def checks(replicates):
    for code in COHORTS:
        (p, contained, _), genes = shuffled(code, replicates)
        yield null("expression, all genes", genes.scenario, list(p[0]))
        for family, values in (("expression, gene sets", p), ("expression, self-contained", contained)):
            yield null(family, genes.scenario, [each.ravel() for each in values[1:].swapaxes(0, 1)])
        yield genes
    yield scattered("LUAD", 1, 0.4, replicates)
    yield scattered("LUAD", 0.02, 1.5, replicates)
    genome = simulate_genome(3000)
    for name in CONFOUNDED:
        yield from confounded(name, replicates, genome)
    for name in ("hypermutators", "panels"):
        yield enrichment(name, replicates, genome)
    yield enrichment("hypermutators", replicates, genome, by_burden=False)
    for name in ("uv", "mismatch_repair"):
        yield transfer(name, replicates, genome)
    yield from power(replicates, genome)
    yield few_tumours(6, max(replicates // 4, 1))


if __name__ == "__main__":
    print("cohort", "method", "all genes: 0.05", "0.001", "gene sets: 0.05", "0.001", "0.00001", sep="\t")
    for code in COHORTS:
        for method, p in zip(("default", "self-contained", "Brown"), shuffled(code, 200)[0], strict=True):
            rates = [(p[0] < level).mean() for level in (0.05, 0.001)]
            rates += [(p[1:] < level).mean() for level in (0.05, 0.001, 0.00001)]
            print(code, method, *(f"{rate:.2g}" for rate in rates), sep="\t", flush=True)
