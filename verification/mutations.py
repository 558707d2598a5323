"""The probabilities of single mutations, on cohorts drawn from one type of the atlas, which is then left out of it."""

import copy
import functools
import inspect

import numpy as np
import polars as pl

from benchmarks.census import SIBLINGS
from oncoscale import associate, find_pathways, find_rules
from oncoscale.atlas.likeness import driver_posterior
from oncoscale.atlas.model import shipped_atlas
from oncoscale.cohort.codons import CODONS
from oncoscale.cohort.mutations import CLASSES
from oncoscale.defaults import MAX_Q
from oncoscale.io import read
from oncoscale.mutations.prior import TYPE_SHARE
from oncoscale.mutations.settings import LISTED
from oncoscale.recorder import Recorder
from oncoscale.study import SharedStudy, Study
from verification.harness import Calibration, Null, Power

#: The classes of an exome's passengers, and how a MAF names them.
CLASS_SHARES = np.array([0.26, 0.635, 0.048, 0.016, 0.034, 0.007])
NAMES = ("Silent", "Missense_Mutation", "Nonsense_Mutation", "Splice_Site", "Frame_Shift_Del", "In_Frame_Del")
#: The class of a protein change, by how it ends.
ENDINGS = {"*": NAMES[2], "fs": NAMES[4], "del": NAMES[5], "dup": "In_Frame_Ins", "": NAMES[1]}
#: The standard deviations of the log rates of genes about the atlas's, and of residues about their gene's.
GENE_SD, RESIDUE_SD = 0.3, 1.0
#: Features are compared in cohorts of these sizes, of types with many drivers and passengers. A planted pair loses
#: this share of the tumours in which both its genes are drivers.
PAIR_SIZES, PAIR_TYPES, EXCLUSIVITY = (120, 400), ("COAD", "UCEC", "LUAD", "BLCA", "HNSC"), 0.9
#: The share of tumours that are hypermutated, their burden's factor, and a driver's effect in standard deviations.
HYPERMUTATED, HYPERMUTATION, DRUG_EFFECT = 0.1, 12, 0.5
#: Each amino acid's replacements by one base, once for each way.
ONE_BASE = pl.DataFrame(
    [
        (old, new)
        for codon, old in CODONS.items()
        for other, new in CODONS.items()
        if sum(map(str.__ne__, codon, other)) == 1 and old != new and "*" not in old + new
    ],
    ["ref_aa", "alt_aa"],
    orient="row",
)


@functools.cache
def exome():
    """The atlas's genes, each with the ``offset`` of its residues; and those residues' amino acids and summed rates."""
    atlas, rng = shipped_atlas(), np.random.default_rng(0)
    genes = atlas.genes.with_columns(
        gene=pl.col("names").list.first(), offset=pl.col("length").cum_sum() - pl.col("length")
    )
    acids = rng.integers(len(ONE_BASE), size=genes["length"].sum(), dtype=np.int16)
    stored = atlas.residues.drop_nulls("ref_aa").join(
        ONE_BASE.with_row_index().unique("ref_aa", keep="first"), on="ref_aa"
    )
    stored = stored.filter(pl.col("residue") <= genes["length"].gather(stored["entry"])).sort(
        "tumours", "ref_aa"
    )
    acids[genes["offset"].gather(stored["entry"]) + stored["residue"] - 1] = stored["index"]
    return genes, acids, np.append(0, rng.lognormal(0, RESIDUE_SD, len(acids)).cumsum())


def _residues(entry, rng, start=None, end=None):
    """A residue of each gene, by the residues' rates, within the protein or a stretch of it."""
    genes, _, reach = exome()
    offset, length = (genes[name].to_numpy()[entry] for name in ("offset", "length"))
    first, last = (1, length) if start is None else (np.minimum(start, length), np.minimum(end, length))
    return np.searchsorted(reach, rng.uniform(reach[offset + first - 1], reach[offset + last])) - offset


def passengers(burdens, rng):
    genes = exome()[0]
    rate = genes["length"].to_numpy() * np.exp(
        genes["rate"].to_numpy() + GENE_SD * rng.standard_normal(len(genes))
    )
    parts = []
    for kind, name in enumerate(CLASSES):
        tumour = np.arange(len(burdens)).repeat(
            rng.poisson(burdens * CLASS_SHARES[kind] / CLASS_SHARES[1:].sum())
        )
        weight = (rate * np.exp(genes[f"bias_{name}"].to_numpy())).cumsum()
        entry = np.searchsorted(weight, rng.random(len(tumour)) * weight[-1])
        parts.append(_events(tumour, entry, kind, _residues(entry, rng), False))
    return pl.concat(parts)


def _events(tumour, entry, kind, residue, planted):
    columns = {"tumour": tumour, "entry": entry, "residue": residue}
    return pl.DataFrame(columns).cast(pl.Int64).with_columns(kind=pl.lit(kind, pl.Int64), planted=planted)


@functools.cache
def selection(kind):
    """A type's drivers: ``entry``, class (``kind``), the residues from ``start`` to ``end``, and ``frequency``.

    They are those that it calls, and each other gene of the atlas with its posterior of driving the type.
    A gene's excess of missense mutations goes to its recurrent residues, then to its clusters, then to all of it.
    """
    atlas, rows = shipped_atlas(), []
    tumours = atlas.types.filter(type=kind)["tumours"].item()
    fits = atlas.selection.filter(type=kind)
    chance = driver_posterior(10 ** fits["log_p"].to_numpy().astype(float), TYPE_SHARE)
    for gene in fits.filter(
        pl.col("driver") | (np.random.default_rng(0).random(len(fits)) < chance)
    ).iter_rows(named=True):
        entry, length = gene["entry"], atlas.genes["length"][gene["entry"]]
        excess = [max(gene[f"observed_{name}"] - gene[f"expected_{name}"], 0) for name in CLASSES[1:]]
        residues = atlas.residues.filter(entry=entry, type=kind).sort(
            "tumours", descending=True, maintain_order=True
        )
        spans = residues.select("residue", end="residue", count="tumours").rows()
        for start, end, count in (
            atlas.clusters.filter(entry=entry, type=kind).select("start", "end", "tumours").rows()
        ):
            spans.append(
                (
                    start,
                    end,
                    count - residues.filter(pl.col("residue").is_between(start, end))["tumours"].sum(),
                )
            )
        for start, end, count in [*spans, (1, length, np.inf)]:
            taken = min(max(count, 0), excess[0])
            excess[0] -= taken
            rows.append((entry, 1, start, end, taken / tumours))
        rows += [(entry, number, 1, length, count / tumours) for number, count in enumerate(excess[1:], 2)]
    return pl.DataFrame(rows, ["entry", "kind", "start", "end", "frequency"], orient="row")


def drivers(kind, tumours, rng):
    """Each row of a type's `selection` gives each tumour a Poisson number of mutations, whatever its burden."""
    sources = selection(kind)
    counts = rng.poisson(sources["frequency"].to_numpy(), (tumours, len(sources)))
    tumour, row = (place.repeat(counts[counts > 0]) for place in np.nonzero(counts))
    entry, classes, start, end = sources[row].select("entry", "kind", "start", "end").to_numpy().T
    return _events(tumour, entry, 0, _residues(entry, rng, start, end), True).with_columns(kind=classes)


def burdens_of(kind, tumours, rng):
    """Log-normal, with the type's median and its ratio of the ninth decile to the first."""
    deciles = np.log(np.maximum(shipped_atlas().types.filter(type=kind)["burden_deciles"][0].to_numpy(), 1))
    return rng.lognormal(deciles[4], min((deciles[8] - deciles[0]) / 2.56, 1.2), tumours)


def as_cohort(events, tumours, rng):
    """The cohort that the reader makes of some events, and the ``planted`` ones by sample, gene, residue and effect."""
    genes, acids, _ = exome()
    offset = genes["offset"].gather(events["entry"])
    old = ONE_BASE["ref_aa"].gather(acids[offset + events["residue"] - 1])
    options = ONE_BASE.group_by("ref_aa").agg("alt_aa")
    new = old.to_frame().join(options, on="ref_aa", maintain_order="left")["alt_aa"]
    new = new.list.get((rng.random(len(new)) * new.list.len()).cast(pl.Int64))
    ending = pl.col("kind").replace_strict({0: "=", 2: "*", 3: "_splice", 4: "fs", 5: "del"}, default=new)
    maf = events.select(
        "planted",
        "residue",
        Tumor_Sample_Barcode=pl.format("T{}", "tumour"),
        Hugo_Symbol=genes["gene"].gather(events["entry"]),
        Variant_Classification=pl.Series(NAMES).gather(events["kind"]),
        HGVSp_Short=pl.format("p.{}{}{}", old, "residue", ending),
    )
    cohort = read(maf.drop("planted", "residue"), samples=[f"T{number}" for number in range(tumours)])
    return cohort, maf.filter("planted").select(
        sample="Tumor_Sample_Barcode", gene="Hugo_Symbol", residue="residue"
    )


def simulated(kind, tumours, seed):
    rng = np.random.default_rng([seed, tumours])
    events = pl.concat([passengers(burdens_of(kind, tumours, rng), rng), drivers(kind, tumours, rng)])
    return as_cohort(events, tumours, rng)


def calls_of(changes, sample="T"):
    """One tumour's MAF, from changes such as ``KRAS G12D``."""
    genes, proteins = zip(*map(str.split, changes), strict=True)
    return pl.DataFrame(
        {
            "Hugo_Symbol": genes,
            "HGVSp_Short": [f"p.{change}" for change in proteins],
            "Variant_Classification": [
                next(name for end, name in ENDINGS.items() if change.endswith(end)) for change in proteins
            ],
            "Tumor_Sample_Barcode": sample,
        }
    )


@functools.cache
def neutral_changes(count):
    """Changes in genes that the atlas knows as no driver, one in 13 of them nonsense."""
    atlas = shipped_atlas()
    genes = atlas.genes.filter(~pl.int_range(pl.len()).is_in(atlas.selection["entry"].to_list()))
    names = genes.filter(pl.col("length") > 300)["names"].list.first().sample(count, seed=0)
    return [f"{gene} Q{20 + n % 200}{'H' if n % 13 else '*'}" for n, gene in enumerate(names)]


@functools.cache
def others(kind):
    """The atlas without a type, and without the type of the same organ."""
    return shipped_atlas().without([kind, SIBLINGS.get(kind, kind)])


def scored(kind, tumours, seed):
    """The ``probability`` of each mutation of a simulated cohort, and whether it was ``planted``."""
    cohort, planted = simulated(kind, tumours, seed)
    planted = planted.unique().cast({"residue": pl.Int32}).with_columns(planted=True)
    found = Study(cohort, prior=others(kind)).mutation_probabilities
    return found.join(planted, on=["sample", "gene", "residue"], how="left").select(
        "probability", pl.col("planted").fill_null(False)
    )


def calibration(tumours, cohorts):
    types = shipped_atlas().types["type"]
    every = pl.concat(scored(types[seed % len(types)], tumours, seed) for seed in range(cohorts))
    bins = every.filter(pl.col("probability") >= LISTED).group_by(
        bin=(pl.col("probability") * 5).floor().clip(0, 4)
    )
    rows = bins.agg(pl.len(), pl.mean("probability", "planted")).sort("bin").drop("bin").rows()
    return Calibration(f"{cohorts} cohorts of {tumours}", tuple(rows))


def commonest(events):
    """Eight common drivers. The first two are passed over, since any test finds what is planted in them."""
    return (
        events.group_by("entry").len().sort("len", "entry", descending=[True, False])["entry"][2:10].to_list()
    )


def exclusive(events, tumours, rng):
    """Make pairs of the commonest drivers nearly exclusive, by moving one's mutations to tumours without the other."""
    genes = commonest(events)
    pairs, tumour = list(zip(genes[::2], genes[1::2], strict=True)), events["tumour"].to_numpy().copy()
    entry = events["entry"].to_numpy()
    for first, second in pairs:
        taken = tumour[entry == first]
        moved = (entry == second) & np.isin(tumour, taken) & (rng.random(len(tumour)) < EXCLUSIVITY)
        tumour[moved] = rng.choice(np.setdiff1d(np.arange(tumours), taken), moved.sum())
    return events.with_columns(tumour=tumour), {frozenset(exome()[0]["gene"].gather(pair)) for pair in pairs}


def with_hypermutators(burdens, rng):
    return burdens * np.where(rng.random(len(burdens)) < HYPERMUTATED, HYPERMUTATION, 1)


def responses(burdens, carriers, rng):
    """A drug for each of some genes. All follow burden, and each also the tumours in which its gene is a driver."""
    values = rng.standard_normal((len(carriers), len(burdens))) + 0.3 * np.log(burdens)
    for row, tumours in zip(values, carriers.values(), strict=True):
        row[tumours] += DRUG_EFFECT
    table = pl.DataFrame(values, [f"T{number}" for number in range(len(burdens))], orient="row")
    return table.insert_column(0, pl.Series("drug", [f"against {gene}" for gene in carriers]))


def both_features(tumours, seed, *, planted):
    """A cohort's tests with any mutation and with likely drivers alone; and the pairs and drug targets planted.

    Every second cohort has hypermutated tumours, in which fewer of the drivers are likely ones.
    """
    rng, kind = np.random.default_rng([seed, planted]), PAIR_TYPES[seed % len(PAIR_TYPES)]
    events, pairs = drivers(kind, tumours, rng), set()
    if planted:
        events, pairs = exclusive(events, tumours, rng)
    burdens = burdens_of(kind, tumours, rng)
    burdens = with_hypermutators(burdens, rng) if seed % 2 else burdens
    carriers = {
        exome()[0]["gene"][entry]: events.filter(entry=entry)["tumour"].to_list() if planted else []
        for entry in commonest(events)
    }
    drugs = responses(burdens, carriers, rng)
    cohort, _ = as_cohort(pl.concat([passengers(burdens, rng), events]), tumours, rng)
    whole, found = SharedStudy(cohort, prior=others(kind)), {}
    _ = whole.mutation_probabilities
    for name, only in (("any mutation", False), ("likely drivers", True)):
        study = copy.copy(whole)
        study.drivers_only, study.recorder = only, Recorder()
        inspect.unwrap(find_rules)(study, max_size=2)
        inspect.unwrap(find_pathways)(study, permutations=0, bootstraps=0)
        results = inspect.unwrap(associate)(study, drugs=drugs)
        found[name] = {"pairs": results.pairs, "modules": results.modules, "drug response": results.drugs}
    return found, pairs, list(carriers)


def recovered(tables, pairs, targets):
    """How many of the planted signals each test finds, and of how many."""
    called = tables["pairs"].filter(pl.col("q") < MAX_Q, relation="exclusive")
    modules = tables["modules"].filter(pl.col("p") < MAX_Q)["genes"].str.split(";")
    drugs = tables["drug response"].filter(
        pl.col("q") < MAX_Q, pl.col("drug") == "against " + pl.col("feature")
    )
    return {
        "pairs": (len(pairs & set(map(frozenset, called.select("a", "b").rows()))), len(pairs)),
        "modules": (sum(any(pair <= set(module) for module in modules) for pair in pairs), len(pairs)),
        "drug response": (len(drugs), len(targets)),
    }


def feature_checks(tumours, cohorts):
    nulls = [both_features(tumours, seed, planted=False)[0] for seed in range(cohorts)]
    planted = [both_features(tumours, seed, planted=True) for seed in range(cohorts)]
    for test, column in (("pairs", "q"), ("modules", "p"), ("drug response", "q")):
        signal = "a shift where a gene is a driver" if test == "drug response" else "exclusive pairs"
        for name in nulls[0]:
            tables = [found[name][test] for found in nulls]
            calls = np.array([(table[column] < MAX_Q).any() for table in tables])
            p = np.concatenate([table["p"] for table in tables]) if column == "q" else np.zeros(0)
            yield Null(f"{test}, of {name}", f"independent drivers, {tumours} tumours", calls, p)
            counts = [recovered(found[name], *truth)[test] for found, *truth in planted]
            yield Power(f"{test}, of {name}", f"{signal}, {tumours} tumours", *np.sum(counts, axis=0))


def checks(replicates):
    """Each cohort is a whole analysis, so there are few. Every type is drawn from equally often.

    It takes 1,000 single tumours to measure a share in the middle of the scale to within 0.03.
    """
    types = len(shipped_atlas().types)
    for tumours, rounds in ((1, replicates // 5), (40, replicates // 100), (500, replicates // 200)):
        yield calibration(tumours, rounds * types)
    for tumours in PAIR_SIZES:
        yield from feature_checks(tumours, replicates // 5)
