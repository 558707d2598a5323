"""Check every p-value on null data and rewrite docs/verification.md: python -m verification [AREA...]

Exits with 1 if a family of tests makes significantly more false calls than its level allows.
"""

import importlib
import os
import sys
import tempfile

import numpy as np
import vl_convert
from scipy.special import bdtrc

from benchmarks.page import DOCS, chosen, rewrite
from verification.harness import Calibration, Guard, Null, Power

REPLICATES = 200
AREAS = {
    "drivers": "Genes and drivers",
    "calls": "Artefacts and germline variants",
    "atlas": "The atlas",
    "dnds": "dN/dS",
    "hotspots": "Hotspots",
    "structure": "Clusters in 3D",
    "domains": "Domains",
    "mutations": "Driver mutations",
    "signatures": "Signatures",
    "pathways": "Pathways",
    "rules": "Pairs and rules",
    "associations": "Expression, drugs and enrichment",
    "survival": "Survival",
    "comparisons": "Comparisons",
}
#: An excess of false calls is significant below this. It allows for the hundred or so rows on the page.
ALARM = 0.001
#: The fewest data sets in a row. At a level of 0.1, 8 false calls among these fail.
FEWEST = 20
#: The most by which a mean probability may miss the share that is true.
LARGEST_GAP = 0.1


def excess(calls, level):
    return bdtrc(int(calls.sum()) - 1, len(calls), level) < ALARM


def null_line(family, scenario, calls, p, level):
    if len(calls) < FEWEST:
        raise ValueError(f"{family}, {scenario}: {len(calls)} data sets are too few to show a fault")
    shares = " | ".join(f"{(p < cut).mean():.2g}" if len(p) * cut >= 5 else "" for cut in (0.05, 0.001))
    verdict = " **too many**" if excess(calls, level) else ""
    return f"| {family} | {scenario} | {calls.sum()} of {len(calls):,}{verdict} | {level:g} | {shares} |"


def qq_plot(nulls, path):
    points = []
    for null in (null for null in nulls if len(null.p)):
        p = np.sort(null.p).astype(float)
        ranks = np.unique(np.geomspace(1, len(p), 25).astype(int))
        points += [
            {
                "family": null.family,
                "scenario": null.scenario,
                "x": -np.log10(rank / (len(p) + 1)),
                "y": -np.log10(p[rank - 1] + 1e-12),
            }
            for rank in ranks
        ]
    x = {"field": "x", "type": "quantitative", "title": "expected -log10 p"}
    y = {"field": "y", "type": "quantitative", "title": "observed -log10 p"}
    curves = {"x": x, "y": y, "detail": {"field": "scenario"}}
    layers = [
        {
            "mark": {"type": "line", "color": "#888", "strokeDash": [3, 3]},
            "encoding": {"x": x, "y": y | {"field": "x"}},
        },
        {"mark": {"type": "line", "color": "#0072B2", "opacity": 0.6, "strokeWidth": 1}, "encoding": curves},
    ]
    spec = {
        "data": {"values": points},
        "facet": {"field": "family", "title": None, "header": {"labelLimit": 190}},
        "columns": 4,
        "spec": {"width": 170, "height": 150, "layer": layers},
    }
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(vl_convert.vegalite_to_png(spec))


def guard_table(guards):
    lines = [
        "Each row plants one [kind of artefact](simulate.md#artefacts) and four new drivers into two simulated "
        "cohorts, or into\nTCGA's KIRC, LUAD and ESCA and a lung panel, and ranks the genes without the atlas. "
        "Hairpins and expression are somatic, so\ntheir calls should stay. Own drivers are those of the untouched "
        "cohort, with its read counts.\n",
        "| Planted | Cohorts | Its genes called | Its calls set aside | New drivers called | Their calls set aside "
        "| Own drivers kept |",
        "|---|---|---|---|---|---|---|",
    ]
    for guard in guards:
        kind, cohorts, *pairs = vars(guard).values()
        cells = (f"{count:,} of {total:,}" if total else "" for count, total in pairs)
        lines.append(f"| {kind} | {cohorts} | {' | '.join(cells)} |")
    return "\n".join(lines)


def section(area):
    """An area's part of the page, and whether all of it passed."""
    checks = list(importlib.import_module(f"verification.{area}").checks(REPLICATES))
    if guards := [check for check in checks if isinstance(check, Guard)]:
        return guard_table(guards), True
    nulls = [check for check in checks if isinstance(check, Null)]
    rows = []
    for family in dict.fromkeys(null.family for null in nulls):
        group = [null for null in nulls if null.family == family]
        rows += [(family, null.scenario, null.false_calls, null.p, null.level) for null in group]
        if len(group) > 1 and min(len(null.false_calls) for null in group) < REPLICATES:
            pooled = (
                np.concatenate([getattr(null, name) for null in group]) for name in ("false_calls", "p")
            )
            rows.append((family, "*all of these*", *pooled, group[0].level))
    lines = [
        "| Test | Null data | Data sets with a false call | Allowed share | p < 0.05 | p < 0.001 |",
        "|---|---|---|---|---|---|",
    ]
    lines += [null_line(*row) for row in rows]
    qq_plot(nulls, DOCS / "qq" / f"{area}.png")
    lines += ["", f"![QQ plots, a line for each kind of null data](qq/{area}.png)"]
    if powers := [check for check in checks if isinstance(check, Power)]:
        lines += ["", "| Test | Planted signal | Found |", "|---|---|---|"]
        lines += [
            f"| {power.family} | {power.scenario} | {power.found} of {power.planted} |" for power in powers
        ]
    curves = [check for check in checks if isinstance(check, Calibration)]
    bins = [(curve.scenario, *row) for curve in curves for row in curve.bins]
    if bins:
        lines += ["", "| Data | Mutations | Mean probability | Share planted |", "|---|---|---|---|"]
        lines += ["| {} | {:,} | {:.2f} | {:.2f} |".format(*row) for row in bins]
    calibrated = all(abs(given - true) <= LARGEST_GAP for _, _, given, true in bins)
    return "\n".join(lines), calibrated and not any(excess(calls, level) for _, _, calls, _, level in rows)


def main():
    passed = True
    for area in chosen(AREAS):
        text, calibrated = section(area)
        print(text, flush=True)
        rewrite("verification.md", AREAS[area], text)
        passed &= calibrated
    return 0 if passed else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["ONCOSCALE_CACHE"] = cache
        sys.exit(main())
