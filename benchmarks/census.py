"""Score the driver ranking on TCGA, with and without the atlas; prints the manual's tables in Markdown.

Each cohort is analysed from its MAF alone. The whole atlas, neutral rates included, is refitted without that
cohort and its sibling. This takes about three minutes.
Run as: python -m benchmarks.census [--folds N] [--calls]
"""

import argparse
import functools
import re
from collections import Counter, defaultdict

import numpy as np
import polars as pl

from benchmarks.harness import DATA
from oncoscale.atlas.fit import assemble, fit_part, with_weights
from oncoscale.background.prior_fit import fit_prior, prior_sites
from oncoscale.calls import judge_calls
from oncoscale.defaults import MAX_Q
from oncoscale.io import read
from oncoscale.study import Study

TRUTH = DATA / "reference/truth"
FILES = {path.name.split(".")[0]: path for path in sorted(DATA.glob("cohorts/tcga*/*.maf.gz"))}
SIBLINGS = {"COAD": "READ", "READ": "COAD", "GBM": "LGG", "LGG": "GBM"}
SUSPECT = re.compile(r"TTN|MUC16|CSMD3|FLG|OR\d+[A-Z]\d+P?")
#: Cohorts of at least `CUT_FROM` tumours are also scored on `CUT_TO` of them.
CUT_FROM, CUT_TO = 120, 40
#: Each fold costs a fit of the atlas. Fewer folds leave more cohorts out of the neutral rates.
FOLDS = 7
ROLES = {"TSG": "suppressor", "Oncogene": "oncogene"}


@functools.cache
def previous_symbols():
    """For each approved symbol, its earlier ones that no other gene has now."""
    hgnc = pl.read_csv(DATA / "reference/hgnc.tsv.gz", separator="\t", infer_schema=False, quote_char=None)
    cells = dict(hgnc.filter(Status="Approved").select("Approved symbol", "Previous symbols").rows())
    return {
        gene: [name for name in cell.split(", ") if name not in cells] for gene, cell in cells.items() if cell
    }


def with_previous(genes):
    return {name for gene in genes for name in (gene, *previous_symbols().get(gene, ()))}


@functools.cache
def census():
    """Both tiers, less three long genes that are listed on weak grounds."""
    listed = pl.read_csv(TRUTH / "cancer_gene_census_2024.TESTING_ONLY.csv.gz", infer_schema=False)
    return with_previous(set(listed["Gene Symbol"]) - {"MUC16", "MUC4", "CSMD3"})


@functools.cache
def same_type():
    """For 21 cohorts, the drivers of the same cancer in patients from outside TCGA."""
    table = pl.read_csv(TRUTH / "same_type_elsewhere.tsv", separator="\t")
    return {code: with_previous(genes) for code, genes in table.group_by("cohort").agg("gene").rows()}


@functools.cache
def vogelstein():
    table = pl.read_csv(TRUTH / "vogelstein2013.tsv.gz", separator="\t", infer_schema=False)
    listed = {
        gene: ROLES[role.strip()] for gene, role in table.select("Gene Symbol", "Classification*").rows()
    }
    renamed = {
        gene: listed[old] for gene, names in previous_symbols().items() for old in names if old in listed
    }
    return renamed | listed


@functools.cache
def cohort_of(code):
    return read(FILES[code])


@functools.cache
def calls_of(code):
    return judge_calls(cohort_of(code))


def cut(cohort):
    """`CUT_TO` tumours, evenly spaced in the order of their names."""
    size = len(cohort.samples)
    return cohort.take(np.isin(np.arange(size), np.linspace(0, size - 1, CUT_TO).astype(int)))


def held_out(folds):
    """Each cohort with an atlas to which neither it nor its sibling has added anything.

    The neutral rates and prior weights are fitted without the cohort's whole fold, and every type's selection
    against those.
    """
    groups = sorted({tuple(sorted({code, SIBLINGS.get(code, code)})) for code in FILES})
    groups.sort(key=lambda group: -sum(len(cohort_of(code).mutations) for code in group))
    sites = {code: prior_sites(calls_of(code)) for code in FILES}
    for fold in (groups[first::folds] for first in range(min(folds, len(groups)))):
        left_out = {code for group in fold for code in group}
        kept = [code for code in sorted(FILES) if code not in left_out]
        neutral = fit_prior([sites[code] for code in kept])
        parts = {code: fit_part(calls_of(code), neutral.genes) for code in sorted(FILES)}
        atlas = assemble(with_weights(neutral, {code: parts[code] for code in kept}), parts)
        yield from ((code, atlas.without(group)) for group in fold for code in group)


def scored_sets(code):
    """Each part of a cohort that is scored, with the table's rows that it counts in and their truths."""
    cohort, rows = calls_of(code), {"All cohorts, against the Census": census()}
    if FILES[code].parent.name == "tcga":
        rows["Those with MutSig2CV's calls, against the Census"] = census()
    if code in same_type():
        rows["Whole, against the same cancer elsewhere"] = same_type()[code]
        if len(cohort.samples) >= CUT_FROM:
            yield (
                judge_calls(cut(cohort_of(code))),
                {f"Cut to {CUT_TO} tumours, against the same cancer elsewhere": same_type()[code]},
            )
    yield cohort, rows


def score(atlases, listing=False):
    """For each row of the table, with and without the atlas, the counts over all cohorts."""
    totals = defaultdict(Counter)
    for code, atlas in atlases:
        for cohort, rows in scored_sets(code):
            for weighted in (False, True):
                drivers = Study(cohort, prior=atlas, atlas=weighted).drivers.drivers
                called = dict(drivers.filter(pl.col("q") < MAX_Q).select("gene", "role").rows())
                listed = {gene: role for gene, role in called.items() if gene in vogelstein()}
                for row, truth in rows.items():
                    totals[row, weighted].update(
                        cohorts=1,
                        calls=len(called),
                        right=len(truth & called.keys()),
                        top=len(truth.intersection(drivers["gene"].head(25))),
                        suspects=sum(bool(SUSPECT.fullmatch(gene)) for gene in called),
                        listed=len(listed),
                        named=sum(role != "unclear" for role in listed.values()),
                        agreed=sum(role == vogelstein()[gene] for gene, role in listed.items()),
                    )
            if listing:
                print(code, len(cohort.samples), *(gene if gene in truth else f"[{gene}]" for gene in called))
    return totals


def show(totals):
    def ratio(counts, part, whole):
        return f"{counts[part]} / {counts[whole]} ({counts[part] / max(counts[whole], 1):.2f})"

    rows = sorted({row for row, _ in totals}, key=lambda row: (totals[row, True]["cohorts"], row))
    print(
        "| Cohorts | Number | Confirmed / called, `--no-atlas` | With the atlas | In the top 25, `--no-atlas` | With |"
    )
    print("|---|---|---|---|---|---|")
    for row in rows:
        both = totals[row, False], totals[row, True]
        cells = (
            both[0]["cohorts"],
            *(ratio(counts, "right", "calls") for counts in both),
            *(counts["top"] for counts in both),
        )
        print(f"| {row} |", *(f"{cell} |" for cell in cells))
    print(
        "\n| | Calls on Vogelstein's list that get a role | Of those, with the list's role | Suspect genes called |"
    )
    print("|---|---|---|---|")
    for name, weighted in (("`--no-atlas`", False), ("With the atlas", True)):
        counts = totals[rows[-1], weighted]
        cells = ratio(counts, "named", "listed"), ratio(counts, "agreed", "named"), counts["suspects"]
        print(f"| {name} |", *(f"{cell} |" for cell in cells))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", type=int, default=FOLDS, help="26 leaves each out alone")
    parser.add_argument(
        "--calls", action="store_true", help="list each cohort's calls, unconfirmed ones in brackets"
    )
    options = parser.parse_args()
    show(score(held_out(options.folds), options.calls))


if __name__ == "__main__":
    main()
