"""The probabilities of single mutations: their cost, and the manual's scores against labels.

The scores are printed by: python -m benchmarks.mutations
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import binomtest, rankdata

from benchmarks.harness import DATA, ONCOSCALE, Row, command, once
from oncoscale import find_driver_mutations, read, run
from oncoscale.atlas.model import shipped_atlas
from oncoscale.mutations.marks import with_likely
from oncoscale.mutations.settings import LIKELY
from verification.mutations import ONE_BASE, calls_of, neutral_changes

PREDICTORS = ("CHASMplus", "FATHMM_cancer", "VEST", "PolyPhen2", "SIFT")
#: Labelled changes are scored this many at a time, in one tumour with this many passengers.
AT_ONCE, BURDEN = 12, 80
#: How many of MSK-IMPACT's tumours are also scored one at a time.
ALONE = 200
#: The tumours of a well-known hotspot and of a well-known suppressor, and the residues that count as far.
HOTSPOT_TUMOURS, SUPPRESSOR_TUMOURS, FAR = 50, 200, 20
#: What a plain driver should get at least, and a plain passenger at most.
HIGH, LOW = 0.8, 0.35


def whole_cost(results):
    """The seconds of the step, of writing its tables, and of making its figures and those marks in the others."""

    def shown():
        for name in ("driver_mutations", "tumour_drivers", "drivers_per_tumour"):
            results.tables[name].write_csv(separator="\t")
        results.plot("driver_mutations"), results.plot("drivers_per_tumour")
        with_likely(results.tables, results.gene_mutations)

    return results.record["seconds"]["mutations"] + once(shown)


def rows():
    cohort = read(DATA / "cohorts/tcga/BRCA.maf.gz")
    seconds = min(whole_cost(run(cohort)) for _ in range(3))
    yield Row("Its part of `run`, with tables and figures, BRCA", seconds, target="0.1 s")
    with tempfile.TemporaryDirectory() as folder:
        tumour = Path(folder, "tumour.maf")
        calls_of(["KRAS G12D", *neutral_changes(BURDEN)]).write_csv(tumour, separator="\t")
        words = (*ONCOSCALE, "mutations", tumour, "-o", Path(folder, "out"), "-q")
        yield Row("`mutations`, one tumour", *min(command(*words) for _ in range(3)), target="1.5 s")


def truth(name):
    return pl.read_csv(DATA / f"reference/truth/{name}.tsv.gz", separator="\t", infer_schema=False)


def labels(name):
    return pl.read_csv(DATA / f"variants/{name}.TESTING_ONLY.tsv.gz", separator="\t")


def in_one_tumour(changes, burden=BURDEN):
    """Add each ``gene`` and ``change``'s probability. A tumour's mutations do not vouch for one another."""
    named = changes.with_columns(name=pl.format("{} {}", "gene", "change"))
    names, parts = named["name"].unique().sort().shuffle(0).to_list(), []
    for start in range(0, len(names), AT_ONCE):
        cohort = read(calls_of([*names[start : start + AT_ONCE], *neutral_changes(burden)]))
        found = find_driver_mutations(cohort, min_probability=0).driver_mutations
        parts.append(
            found.select(
                "probability", name=pl.format("{} {}", "gene", pl.col("protein_change").str.slice(2))
            )
        )
    return named.join(pl.concat(parts).unique("name"), on="name")


def auc(scores, true):
    return (rankdata(scores)[true].mean() - (true.sum() + 1) / 2) / (~true).sum()


def auc_text(scores, true):
    """The area under the ROC curve, with the 95% interval of a bootstrap within each label."""
    rng, scores, true = np.random.default_rng(0), scores.to_numpy(), true.to_numpy()
    groups = [np.flatnonzero(true == label) for label in (True, False)]
    draws = (np.concatenate([rng.choice(group, len(group)) for group in groups]) for _ in range(500))
    low, high = np.quantile([auc(scores[rows], true[rows]) for rows in draws], [0.025, 0.975])
    return f"{auc(scores, true):.2f} ({low:.2f}-{high:.2f})"


def share_text(flags):
    low, high = binomtest(flags.sum(), len(flags)).proportion_ci()
    return f"{flags.mean():.2f} ({low:.2f}-{high:.2f})"


def line(*cells):
    print("| " + " | ".join(map(str, cells)) + " |")


def plain_cases():
    """Changes that leave little doubt: the ``kind``, whether it is a ``driver``, ``gene`` and ``change``."""
    rng, atlas, hotspots = np.random.default_rng(0), shipped_atlas().genes, truth("cancerhotspots_v2")
    lengths = dict(atlas.select("names", "length").explode("names").unique("names", keep="first").rows())
    genes = truth("vogelstein2013").select(
        gene=pl.nth(0), tumours=pl.nth(2).cast(float), inactivating=pl.nth(4).cast(float), role=pl.nth(5)
    )
    genes = genes.filter(pl.col("gene").is_in(list(lengths)))
    oncogenes = genes.filter(role="Oncogene")["gene"]
    suppressors = genes.filter(pl.col("tumours") >= SUPPRESSOR_TUMOURS, role="TSG")
    listed = truth("oncokb_cancer_genes.TESTING_ONLY")[:, 0]
    longest = atlas.sort("length", descending=True)["names"].list.first()
    longest = longest.filter(~longest.is_in(listed.implode())).head(25)

    def missense(gene, away=False):
        sites = hotspots.filter(gene=gene)["position"].str.extract(r"(\d+)").cast(int).to_numpy()
        residues = np.arange(2, lengths[gene])
        residues = residues[(abs(residues[:, None] - sites) >= FAR * away).all(axis=1)]
        pairs = ONE_BASE[rng.integers(len(ONE_BASE), size=3)].rows()
        return [f"{old}{residue}{new}" for (old, new), residue in zip(pairs, rng.permutation(residues))]  # noqa: B905

    def truncations(gene):
        return [f"Q{lengths[gene] // 3}*", f"K{lengths[gene] // 2}fs"]

    common = hotspots.filter(
        pl.col("mutation_count").cast(int) >= HOTSPOT_TUMOURS,
        pl.col("variant_aa").str.contains("^[A-Z]:"),
        type="single_residue",
    )
    named = pl.concat_str(pl.col("reference_aa").str.head(1), "position", pl.col("variant_aa").str.head(1))
    cases = [("A recurrent change", True, *row) for row in common.select("gene", named).rows()]
    for kind, driver, names, changes in (
        ("A truncation of a suppressor", True, suppressors["gene"], truncations),
        (
            "A change in a long passenger",
            False,
            longest,
            lambda gene: missense(gene)[:1] + truncations(gene)[:1],
        ),
        ("A truncation of an oncogene", False, oncogenes, truncations),
        (
            "Missense, far from an oncogene's hotspots",
            False,
            oncogenes,
            lambda gene: missense(gene, away=True),
        ),
        (
            "Missense, in a suppressor lost by truncation",
            False,
            genes.filter(pl.col("inactivating") >= 0.7, role="TSG")["gene"],
            missense,
        ),
    ):
        cases += [(kind, driver, gene, change) for gene in names for change in changes(gene)]
    return pl.DataFrame(cases, ["kind", "driver", "gene", "change"], orient="row")


def one_tumour():
    met = pl.when("driver").then(pl.col("probability") > HIGH).otherwise(pl.col("probability") < LOW)
    cases = plain_cases()
    runs = [in_one_tumour(cases, burden).with_columns(met=met) for burden in (0, 20, BURDEN)]
    for kind in cases["kind"].unique(maintain_order=True):
        own = [scored.filter(kind=kind) for scored in runs]
        line(kind, own[0]["gene"].n_unique(), len(own[0]), *(rows["met"].sum() for rows in own))
        print("Missed:", *pl.concat(own).filter(~pl.col("met"))["gene"].unique().sort())


def martelotto():
    scored = in_one_tumour(labels("martelotto2014")).with_columns(
        true=pl.col("label") == "driver", likely=(pl.col("probability") >= LIKELY).cast(int)
    )
    genes = [scored.filter(gene=gene) for gene in ("TP53", "BRCA1", "BRCA2", "ERBB2")]
    line(
        "Predictor",
        *(f"{rows['gene'][0]} ({rows['true'].sum()}, {(~rows['true']).sum()})" for rows in genes),
        "TP53 sensitivity",
        "TP53 specificity",
    )
    for name in ("probability", "likely", *PREDICTORS):
        called = genes[0][name] >= LIKELY
        rates = share_text(called.filter(genes[0]["true"])), share_text(~called.filter(~genes[0]["true"]))
        line(name, *(auc_text(rows[name], rows["true"]) for rows in genes), *rates)
    print(scored.filter("true").group_by("gene").agg(pl.len(), pl.sum("likely")).sort("gene").rows())


def pten():
    changes = labels("pten_mighell2018").filter(
        pl.col("label").is_in(["damaging", "neutral"]), type="missense"
    )
    pair = {"ref_aa": pl.col("change").str.head(1), "alt_aa": pl.col("change").str.tail(1)}
    scored = in_one_tumour(
        changes.with_columns(gene=pl.lit("PTEN"), **pair).join(ONE_BASE, on=list(pair), how="semi")
    )
    true, likely = scored["label"] == "damaging", scored["probability"] >= LIKELY
    print(
        f"PTEN: {true.sum()} damaging, {(~true).sum()} neutral; AUC {auc_text(scored['probability'], true)};"
    )
    print(
        f"likely: {share_text(likely.filter(true))} of damaging, {share_text(likely.filter(~true))} of neutral"
    )


def impact():
    folder = DATA / "cohorts/msk_impact"
    cohort = read(
        folder / "msk_impact_2017_snv.maf.gz",
        clinical=folder / "msk_impact_2017_snv.clinical.tsv.gz",
        panel=sorted(folder.glob("data_gene_panel*")),
    )
    sites = truth("cancerhotspots_v2")
    sites = sites.filter(type="single_residue").select(
        "gene", residue=pl.col("position").cast(int), true=True
    )
    numbers = np.arange(len(cohort.samples))
    runs = {
        "The cohort": [(cohort, True)],
        "The cohort, `--no-atlas`": [(cohort, False)],
        f"{ALONE} tumours, each alone": [
            (cohort.take(numbers == n), True) for n in numbers[:: len(numbers) // ALONE][:ALONE]
        ],
    }
    for name, parts in runs.items():
        found = pl.concat(
            find_driver_mutations(part, min_probability=0, atlas=atlas).driver_mutations
            for part, atlas in parts
        )
        found = found.filter(pl.col("gene").is_in(sites["gene"].implode()), effect="missense")
        found = found.join(sites.unique(), on=["gene", "residue"], how="left").fill_null(False)
        true, likely = found["true"], found["probability"] >= LIKELY
        mixed = [rows for _, rows in found.group_by("gene") if rows["true"].n_unique() == 2]
        within = [auc(rows["probability"].to_numpy(), rows["true"].to_numpy()) for rows in mixed]
        line(
            name,
            *(f"{share_text(likely.filter(part))} of {part.sum():,}" for part in (true, ~true)),
            f"{np.average(within, weights=list(map(len, mixed))):.2f}",
        )


if __name__ == "__main__":
    for score in (one_tumour, martelotto, pten, impact):
        score()
