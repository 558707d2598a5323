"""Score the defaults on well-known drivers, hotspots, pairs, modules, differences and effects on expression or drugs.

The facts are a model-labelled list, and are used for scoring alone. Prints each miss, and a Markdown table.
Run as: python -m benchmarks.textbook [KIND...] [--cohort NAME] [--reference DIR] [--all]
"""

import argparse
import inspect
from dataclasses import replace

import polars as pl

import oncoscale
from benchmarks.harness import DATA
from oncoscale.defaults import MAX_Q
from oncoscale.reference import open_reference
from oncoscale.study import Study

#: Each kind of fact, and the public function that should find it.
KINDS = {
    "driver": "find_drivers",
    "hotspot": "find_hotspots",
    "exclusive": "find_rules",
    "cooccur": "find_rules",
    "module": "find_pathways",
    "difference": "find_rules",
    "expression": "associate",
    "drug": "associate",
}
SITES = {"MSK_LUAD": "LUNG", "MSK_CRC": "COLORECTAL", "MSK_BRCA": "BREAST"}
COHORTS, GDSC = DATA / "cohorts", DATA / "associations" / "gdsc"
FOUND = pl.col("q") < MAX_Q


def text_table(path):
    return pl.read_csv(path, separator="\t", infer_schema=False, quote_char=None)


def read_cohort(name, reference):
    """A cohort of the list, with its clinical table. Those of TCGA gain the column ``subtype``."""
    if name == "GDSC":
        lines = text_table(GDSC / "cell_lines.tsv").filter(sequenced="1")
        options = {"clinical": lines, "columns": {"sample": "cosmic_id"}}
        return oncoscale.read(GDSC / "mutations.tsv.gz", reference=reference, **options)
    if name in SITES:
        folder = COHORTS / "msk_impact"
        return oncoscale.read(
            folder / "msk_impact_2017_snv.maf.gz",
            clinical=folder / "msk_impact_2017_snv.clinical.tsv.gz",
            panel=sorted(folder.glob("data_gene_panel_*.txt")),
            where=f"CANCER_SITE={SITES[name]}",
            reference=reference,
        )
    files = [next(COHORTS.glob(f"tcga*/{code}.maf.gz")) for code in name.split("+")]
    tables = [text_table(str(file).replace(".maf.", ".clinical.tsv.")) for file in files]
    subtypes = text_table(COHORTS / "tcga_subtypes.tsv.gz").select(
        patient_barcode=pl.col("pan.samplesID").str.head(12), subtype="Subtype_Selected"
    )
    clinical = pl.concat(tables, how="diagonal").join(
        subtypes.unique("patient_barcode", keep="first"), on="patient_barcode", how="left"
    )
    return oncoscale.read(files, clinical=clinical, reference=reference)


def analysis_of(fact):
    """The public function that should find a fact, and the column to group by."""
    by = fact["b"].replace("~", "=").partition("=")[0] if fact["kind"] == "difference" else None
    return KINDS[fact["kind"]], by


def analyse(study, name, function, by):
    """The defaults' results. Analyses that do not group share the study, and so its drivers."""
    options = {}
    if function == "associate" and name == "GDSC":
        options = {"drugs": GDSC / "ln_ic50.tsv.gz"}
    elif function == "associate":
        options = {
            "expression": DATA / "associations" / "expression" / f"{name}.zscores.tsv.gz",
            "gene_sets": DATA / "associations" / "nci_pid.gmt",
        }
    if by is not None:
        study = replace(study, by=by, recorder=type(study.recorder)())
    return inspect.unwrap(getattr(oncoscale, function))(study, **options)


def verdict(fact, results):
    """Whether the results hold a fact, and the row that comes nearest to it."""
    kind, a, b = fact["kind"], fact["a"], fact["b"]
    if kind == "driver":
        rows, holds = results.drivers.filter(gene=a).select("gene", "p", "q"), FOUND
    elif kind == "hotspot":
        rows, holds = results.hotspots.filter(pl.lit(int(b)).is_between("start", "end"), gene=a), FOUND
    elif kind in ("exclusive", "cooccur"):
        rows = results.pairs.filter(pl.col("a").is_in([a, b]), pl.col("b").is_in([a, b]))
        relation = "exclusive" if kind == "exclusive" else "co-occurring"
        holds = (FOUND & (pl.col("relation") == relation)) | (
            pl.col("explained") & ((pl.col("odds_ratio") < 1) == (kind == "exclusive"))
        )
    elif kind == "module":
        members = pl.col("genes").str.split(";")
        rows = results.modules.filter(members.list.contains(a))
        holds = pl.all_horizontal(members.list.contains(gene) for gene in b.split(";"))
    elif kind == "difference":
        value, group = b.replace("~", "=").partition("=")[2], pl.col("group").str.replace_all(" ", "_")
        named = group.str.contains(value, literal=True) if "~" in b else group == value
        rows = results.differences.filter(named, genes=a)
        holds = FOUND & (pl.col("frequency") > pl.col("other_frequency"))
    elif kind == "expression":
        rows, holds = results.expression_genes.filter(feature=a, target=b).sort("q"), FOUND
    else:
        drugs = text_table(GDSC / "drugs.tsv").filter(pl.col("name").str.starts_with(b))
        rows = results.drugs.filter(pl.col("drug").is_in([*drugs["drug_id"], *drugs["name"]]), gene=a)
        rows, holds = rows.sort("q"), FOUND
    found = rows.filter(holds)
    return len(found) > 0, next(pl.concat([found, rows]).iter_rows(named=True), None)


def facts(kinds=tuple(KINDS), cohorts=()):
    listed = text_table(DATA / "reference" / "truth" / "textbook.tsv")
    return listed.filter(pl.col("kind").is_in(kinds), pl.col("cohort").is_in(cohorts) | (not cohorts))


def score(listed, study_of):
    """Each fact with its `verdict`. ``study_of`` gives the study of a cohort's name."""
    for (name,), own in listed.partition_by("cohort", as_dict=True).items():
        study, done = study_of(name), {}
        for fact in own.iter_rows(named=True):
            if (key := analysis_of(fact)) not in done:
                done[key] = analyse(study, name, *key)
            yield fact, *verdict(fact, done[key])


def show(scored, *, every=False):
    totals = {}
    for fact, found, row in scored:
        explained = found and row.get("explained", False)
        totals.setdefault(fact["kind"], []).append((int(fact["found_by_0.1.0"]), found, explained))
        if every or not found:
            cells = (
                f"{key}={value:.2g}" if isinstance(value, float) else f"{key}={value}"
                for key, value in (row or {}).items()
            )
            print(
                "found" if found else "MISSED",
                *filter(None, list(fact.values())[:4]),
                "|",
                " ".join(cells) or "not listed",
                flush=True,
            )
    rows = {kind: totals[kind] for kind in KINDS if kind in totals}
    rows["all"] = [pair for pairs in rows.values() for pair in pairs]
    print("| Kind | Facts | Release 0.1.0 | Found | Of those, as explained |\n|---|---|---|---|---|")
    for kind, pairs in rows.items():
        print(f"| {kind} | {len(pairs)} |", *(f"{sum(column)} |" for column in zip(*pairs, strict=True)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=f"any of {', '.join(KINDS)}")
    parser.add_argument("--cohort", action="append", default=[])
    parser.add_argument("--reference")
    parser.add_argument("--all", action="store_true", help="also print the facts that were found")
    options = parser.parse_args()
    if unknown := set(options.kinds) - set(KINDS):
        parser.error(f"unknown kind: {', '.join(sorted(unknown))}")
    reference = open_reference(options.reference) if options.reference else None
    listed = facts(options.kinds or list(KINDS), options.cohort)
    show(score(listed, lambda name: Study.of(read_cohort(name, reference))), every=options.all)


if __name__ == "__main__":
    main()
