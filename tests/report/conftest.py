"""Made-up results with every drawn table, in which each kind of name holds markup, and a browser."""

import shutil

import numpy as np
import polars as pl
import pytest
from reader import watched
from typer.testing import CliRunner

from oncoscale import __version__
from oncoscale.cli.app import build as commands
from oncoscale.cohort.mutations import CLASSES
from oncoscale.report.page import render_report
from oncoscale.results import FORMAT_VERSION, Results
from oncoscale.tables import declared_tables

MARKUP = "</script><img src=x onerror=alert(1)>'\"&{{7*7}}"
GENE = f"../G{MARKUP}"
FORMULA = "=1+1"


def build(command="run", **rows):
    """Results from each table's rows; columns that are not given are empty."""
    tables = {name: pl.DataFrame(given, declared_tables()[name].schema) for name, given in rows.items()}
    record = {
        "format_version": FORMAT_VERSION,
        "oncoscale_version": __version__,
        "command": command,
        "inputs": [{"file": f"/private/folder/{MARKUP[9:]}.maf", "sha256": "0"}],
        "options": {"by": MARKUP},
        "seed": 7,
        "samples": len(tables["samples"]) if "samples" in tables else None,
        "mutations": len(tables.get("gene_mutations", ())),
        "dropped": {MARKUP: 3},
        "skipped": {"drugs": "needs --drugs and a table"},
        "notes": {"read": [MARKUP]},
        "facts": {},
        "seconds": {},
    }
    return Results(tables, record)


def _cohort():
    """40 tumours. The last 10 had a panel without KRAS, and the last 4 have no mutation."""
    names = [f"S{n:02}{MARKUP}" for n in range(40)]
    calls = [("KRAS", n, "missense", 12 + n % 2, f"p.G{12 + n % 2}D") for n in range(12)]
    calls += [("TP53", n, "nonsense", 10 * n, MARKUP) for n in range(10, 36)]
    calls += [(GENE, n, "frameshift", 12, MARKUP) for n in range(5)]
    keys = ("gene", "sample", "effect", "residue", "protein_change")
    return {
        "samples": [
            {"sample": name, "stratum": [MARKUP, "B"][n % 2], "burden": n * n, "counted": n < 39}
            | {"panel": MARKUP if n >= 30 else None, "has_copy_number": n < 20}
            for n, name in enumerate(names)
        ],
        "clinical": [{"column": "stage", "sample": s, "value": MARKUP} for s in names[:9]]
        + [{"column": MARKUP, "sample": s, "value": str(30 + n)} for n, s in enumerate(names)],
        "dropped": [{"reason": MARKUP, "rows": 3}],
        "spectrum": [{"kind": "effect", "change": "missense", "mutations": 12}],
        "proteins": [
            {"gene": gene, "samples": n, "length": length}
            for gene, n, length in (("TP53", 26, 393), ("KRAS", 12, 189), (GENE, 5, 60))
        ],
        "gene_mutations": [dict(zip(keys, (g, names[n], *rest), strict=True)) for g, n, *rest in calls],
        "copy_number": [{"event": "MYC(A)", "sample": s} for s in names[:5]]
        + [{"event": "KRAS(A)", "sample": names[0]}],
        "event_genes": [{"event": f"{gene}(A)", "gene": gene} for gene in ("KRAS", "MYC")],
        "panel_genes": [{"panel": MARKUP, "gene": gene} for gene in ("TP53", GENE)],
        "domains": [{"gene": "KRAS", "domain": MARKUP, "start": 5, "end": 160}],
    }


def _genes():
    driver = {"role": "oncogene", "assayed": 40, "frequency_low": 0.1, "frequency_high": 0.8, "p_count": 1e-4}
    ranked = [("KRAS", 12, 0.0), (GENE, 5, 1e-5), ("TP53", 26, 0.09999), (FORMULA, 1, 0.1)]
    ranked += [(f"P{n}", 1, 0.5 + n / 100) for n in range(30)]
    cluster = {"start": 12, "end": 13, "samples": 5, "mutations": 5, "q": 1e-4}
    turn = np.arange(60) * 1.75
    helix = np.c_[2.3 * np.cos(turn), 2.3 * np.sin(turn), 1.5 * np.arange(60)].tolist()
    on = {"gene": GENE, "structure": MARKUP}
    return {
        "drivers": [
            driver | {"gene": g, "samples": n, "frequency": n / 40, "p": q, "q": q} for g, n, q in ranked
        ],
        "genes": [
            {"gene": GENE, "p": 0.01, "q": 0.02}
            | {f"{kind}_{name}": 2 for kind in ("observed", "expected") for name in CLASSES}
        ],
        "hotspots": [cluster | {"gene": gene, "feature": f"{gene}:12-13"} for gene in ("KRAS", GENE)],
        "structure_clusters": [
            on | cluster | {"method": "scan", "residues": "12;15", "feature": f"{GENE}:3D-12"},
            on | {"method": "ipac", "residues": "12", "q": 0.5, "passes_rfdr": True},
        ],
        "hotspot_validation": [
            cluster
            | {"half": 1, "gene": GENE, "conserved": True}
            | {"gene_log_likelihood": -20.0, "gene_held_out_log_likelihood": -25.0}
        ],
        "joined_hotspots": [on | {"hotspots": "12-13;15-15", "joined": 2, "mutations": 10}],
        "structure_paths": [on | {"method": method, "kendall_tau": 9} for method in ("nmc", "ipac")],
        "gene_domains": [{"gene": GENE, "domain": MARKUP, "count": 9, "expected": 2.0, "q": 0.01}],
        "domain_families": [{"domain": MARKUP, "q": 0.01}],
        "domain_positions": [
            {"domain": MARKUP, "position": 8, "q": 0.01, "members": f"KRAS:12 (6);{GENE}:12 (5)"}
        ],
        "domain_residues": [
            {"domain": MARKUP, "position": 8, "gene": gene, "residue": 12, "samples": 5, "mutations": 5}
            for gene in ("KRAS", GENE)
        ],
        "structure_genes": [on | {"method": "scan", "p": 1e-4, "q": 1e-4}],
        "structure_traces": [
            on | dict(zip("xyz", point, strict=True)) | {"residue": n, "mutations": 5 * (n in (12, 15, 40))}
            for n, point in enumerate(helix, 1)
        ],
        "characteristic_residuals": [
            {"gene": gene, "outcome": "all", "observed": n, "predicted": 2.0, "z": n / 2, "outlier": n > 4}
            for gene, n, _ in ranked
        ],
        "characteristic_correlations": [{"a": "length", "b": MARKUP, "rho": -0.3}],
        "characteristic_trends": [
            {"predictor": MARKUP, "outcome": "all", "measure": "mutations", "x": x, "mean": x}
            for x in (1.0, 2.0)
        ],
        "characteristic_roles": [{"group": "other", "outcome": "all", "mean_z": 1.0, "standard_error": 0.2}],
    }


def _mutations():
    """Every mutation but those of the first tumour is a likely driver."""
    cohort = _cohort()
    calls = [row for row in cohort["gene_mutations"] if not row["sample"].startswith("S00")]
    counts = {
        row["sample"]: sum(call["sample"] == row["sample"] for call in calls) for row in cohort["samples"]
    }
    means = {"drivers": 1.0, "drivers_low": 0.8, "drivers_high": 1.2, "samples": 35, "explained": 0.875}
    return {
        "driver_mutations": [call | {"probability": 0.9, "reason": MARKUP} for call in calls],
        "tumour_drivers": [{"sample": name, "likely_drivers": count} for name, count in counts.items()],
        "drivers_per_tumour": [{"group": "all", "tumours": 40} | means],
        "set_drivers": [{"gene_set": MARKUP, "samples": 35, "share": 0.875, "drivers": f"TP53;KRAS;{GENE}"}],
    }


def _sets():
    module = {"module": 1, "group": "all"}
    cells = [("KRAS", n) for n in range(12)] + [("TP53", n) for n in range(10, 36)]
    groups = (MARKUP, "II")
    return {
        "pathways": [module | {"sets": 2, "genes": "TP53;KRAS", "weight": 12345.0, "p": 0.01}],
        "modules": [module | {"genes": "TP53;KRAS", "coverage": 36, "samples": 40, "overlap": 2, "p": 0.001}],
        "module_members": [module | {"feature": gene} for gene in ("TP53", "KRAS")],
        "module_edges": [module | {"a": "TP53", "b": b, "weight": 0.5, "both": 2} for b in ("KRAS", GENE)],
        "module_samples": [
            module | {"feature": gene, "sample": f"S{n:02}{MARKUP}", "alone": n not in (10, 11)}
            for gene, n in cells
        ],
        "pairs": [
            {"a": "TP53", "b": "KRAS", "relation": "exclusive", "p": 1e-5, "q": 1e-4},
            {"a": GENE, "b": "KRAS", "relation": "co-occurring", "p": 1e-3, "q": 0.01},
            {"a": GENE, "b": "TP53", "relation": "exclusive", "p": 0.1, "q": 0.2},
        ],
        "itemsets": [{"group": MARKUP, "genes": f"KRAS;TP53;{GENE}", "size": 3, "q": 0.01}],
        "rules": [
            {"group": MARKUP, "antecedent": a, "consequent": b, "confidence": 1.0, "drawn": True}
            for a, b in ((GENE, "KRAS"), ("KRAS", GENE), ("TP53", GENE))
        ],
        "set_sizes": [{"group": group, "size": 2, "sets": 3, "shuffled": 1.0} for group in groups],
        "top_gene_sets": [{"group": group, "gene": GENE, "size": 2, "sets": 3} for group in groups],
        "group_genes": [
            {"group": group, "gene": GENE, "frequency": 0.2, "frequent": True} for group in groups
        ],
        "differences": [
            {"genes": GENE, "group": MARKUP, "samples": 5, "expected": 2.0, "q": 0.05}
            | {
                "frequency": 0.25,
                "other_frequency": 0.0,
                "odds_ratio": np.inf,
                "low": 1.1,
                "high": np.inf,
                "fisher_p": 0.04,
            }
        ],
    }


def _associations():
    feature = {
        "gene": GENE,
        "feature": f"{GENE}:12-13",
        "kind": "hotspot",
        "samples": 5,
        "p": 1e-4,
        "q": 0.01,
    }
    box = {"low": 0.0, "lower_quartile": 1.0, "median": 2.0, "upper_quartile": 3.0, "high": 4.0}
    return {
        "expression": [feature | {"group": "all", "gene_set": name} for name in (MARKUP, "all")],
        "expression_genes": [
            feature | {"group": "all", "gene_set": "all", "target": MARKUP, "direction": "up", "effect": 1.0}
        ],
        "association_validation": [feature | {"target": MARKUP, "p_held_out": 0.01, "replicated": True}],
        "expression_levels": [feature | box | {"group": "all", "target": MARKUP}],
        "drugs": [feature | {"drug": MARKUP, "effect": -1.0}],
        "drug_levels": [feature | box | {"drug": MARKUP}],
        "enrichment": [feature | {"group": MARKUP}],
        "contrasts": [feature | {"a": GENE, "b": GENE, "outcome": "drug", "target": MARKUP}],
        "cluster_shares": [{"group": MARKUP, "share": 0.4}],
    }


def _survival():
    named = {"endpoint": MARKUP, "gene": GENE, "unit": "days"}
    row = named | {
        "samples": 5,
        "events": 3,
        "hazard_ratio": 3.0,
        "low": 1.2,
        "high": 900.0,
        "p": 1e-3,
        "q": 0.01,
    }
    pair = {"feature": f"{GENE}:12-13", "against": f"{GENE}:outside"}
    points = [
        named | {"has_feature": has, "time": time, "at_risk": 5, "censored": 1, "survival": 0.5, "tick": True}
        for has in (True, False)
        for time in (0.0, 400.0)
    ]
    return {
        "survival": [row | {"feature": GENE, "kind": "gene", "adjusted_for": MARKUP}],
        "survival_contrasts": [row | pair],
        "survival_curves": [point | own for own in ({"feature": GENE}, pair) for point in points],
    }


def _comparisons():
    groups, spread = (MARKUP, "B"), {"median": 2.0, "lowest_decile": 0.5, "highest_decile": 9.0}
    box = {"samples": 20, "median": 2.0, "lower_quartile": 0.0, "upper_quartile": 3.0, "other_median": 1.0}
    return {
        "tumour_burden": [
            {"sample": f"S{n:02}{MARKUP}", "group": groups[n % 2], "per_megabase": n / 9} for n in range(40)
        ],
        "group_burden": [box | {"group": group, "higher": 0.7, "p": 0.01, "q": 0.01} for group in groups],
        "atlas_types": [
            spread | {"type": MARKUP, "tumours": 50, "likeness": 0.9, "own": False, "compared": False}
        ],
    }


def _signatures():
    named, samples = {"signature": MARKUP, "process": MARKUP}, [f"S{n:02}{MARKUP}" for n in range(4)]
    fitted = {"substitutions": 50, "status": "fitted", "main_process": MARKUP, "main_share": 1.0}
    whole = named | {"samples": 4, "share": 1.0}
    link = {
        "feature": MARKUP,
        "kind": "group",
        "share_with": 0.6,
        "share_without": 0.1,
        "p": 0.001,
        "q": 0.01,
    }
    return {
        "signatures": [whole | {"cause": MARKUP}],
        "processes": [whole | {"group": group, "main_in": 4, "fitted": 4} for group in ("all", MARKUP)],
        "exposures": [named | {"sample": sample, "share": 1.0} for sample in samples],
        "tumour_processes": [fitted | {"sample": sample, "group": sample} for sample in samples],
        "signature_profiles": [
            {"signature": MARKUP, "extracted": own, "change": "A[C>T]G", "share": 1.0}
            for own in (True, False)
        ],
        "extracted": [{"signature": MARKUP, "match": MARKUP, "cosine": 0.5, "new": True}],
        "signature_links": [whole | link],
    }


@pytest.fixture(scope="session")
def results():
    return build(
        **_cohort(),
        **_genes(),
        **_mutations(),
        **_sets(),
        **_associations(),
        **_survival(),
        **_comparisons(),
        **_signatures(),
    )


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def hostile_gene():
    return GENE


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The result folder of the simulated cohort, which has every analysis."""
    folder = tmp_path_factory.mktemp("demo")
    outcome = CliRunner().invoke(commands(), ["demo", "-o", str(folder), "-q"], catch_exceptions=False)
    assert outcome.exit_code == 0
    return folder


@pytest.fixture(scope="session")
def report(results, tmp_path_factory):
    file = tmp_path_factory.mktemp("page") / "report.html"
    file.write_text(render_report(results), encoding="utf-8")
    return file


@pytest.fixture
def visit(browser):
    """Opens a report. The test fails if a page asks for anything, runs a stray script or logs an error."""
    pages, faults = [], []

    def open_page(file, address="", **settings):
        pages.append(watched(browser.new_page(**settings), file, faults))
        pages[-1].goto(file.as_uri() + address)
        return pages[-1]

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture(scope="module")
def driver():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module")
def browser(driver):
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("Chromium is not on the PATH")
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    return driver.chromium.launch(executable_path=program, args=[*quiet, "--no-first-run"])
