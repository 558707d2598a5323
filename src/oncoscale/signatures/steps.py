"""The steps of the analysis: exposures, with extraction if it is asked for; then their links to the rest."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import polars as pl

from oncoscale.analysis import Result
from oncoscale.arrays import Ints, Mask
from oncoscale.cohort import Cohort
from oncoscale.cohort.columns import MAIN_PROCESS, plain
from oncoscale.defaults import MAX_Q, WHOLE_COHORT
from oncoscale.features import Features
from oncoscale.features.matrix import unpack
from oncoscale.signatures import summary, tables
from oncoscale.signatures.catalogue import Classed, count_classes
from oncoscale.signatures.extraction import extract_signatures
from oncoscale.signatures.fit import Fit, choose_scalings, codes, fit_cohort, offered
from oncoscale.signatures.links import link_tests
from oncoscale.signatures.naming import as_file, named
from oncoscale.signatures.origins import hotspot_processes
from oncoscale.signatures.sets import POWERS, described, scaled
from oncoscale.signatures.settings import Rescale
from oncoscale.stats.fdr import benjamini_hochberg

EXTRACTED_FILE = "extracted_signatures.tsv"
#: A feature or a signature is tested if this many tumours have it, and for a feature as many lack it.
FEWEST = 3
_SCALED = {"to-exome": "exomes", "to-coding": "coding sequence", "to-genome": "whole genomes"}


def exposures(
    cohort: Cohort,
    by: str | None,
    *,
    min_mutations: int,
    rescale: Rescale,
    extract: bool,
    restarts: int,
    seed: int,
) -> tuple[Fit, Result]:
    """``cohort`` is grouped by ``by``. Evidence is shared within cancer types, whatever the groups."""
    classed, signatures = count_classes(cohort), offered(cohort)
    fitted, samples = classed.counts.sum(axis=1) >= min_mutations, cohort.samples["sample"]
    scalings = choose_scalings(cohort, classed, fitted, signatures.profiles, rescale)
    used = Counter(scalings[fitted])
    usual = max(sorted(used), key=used.__getitem__, default="none")
    more: dict[str, Any] = {}
    profiles = []
    if extract and fitted.any():
        found = extract_signatures(classed.counts[fitted & (scalings == usual)], restarts, seed)
        table, ours = named(found, signatures.names, scaled(signatures.profiles, POWERS[usual]))
        names, new = table["signature"].to_list(), table["new"].to_numpy()
        more |= {"extracted": table, "files": {EXTRACTED_FILE: as_file(names, ours)}}
        profiles.append(summary.profile_table(names, ours, extracted=True))
        added = np.vstack([signatures.profiles, scaled(ours[new], -POWERS[usual])])
        signatures = described([*signatures.names, *table.filter("new")["signature"]], added)
    if cohort.processes.catalogue is None:
        more["catalogue"] = summary.catalogue_table(classed.counts, samples)

    fit = fit_cohort(classed, cohort.strata(), signatures, fitted, scalings)
    present = np.flatnonzero(fit.exposures.share.any(axis=0))
    shown = summary.profile_table(
        [signatures.names[at] for at in present], fit.profiles(usual)[present], extracted=False
    )
    notes = classed.notes + [
        f"The signatures were rescaled to the trinucleotides of {_SCALED[name]} in {count:,} of {fitted.sum():,} "
        "tumours; --rescale overrides that."
        for name, count in sorted(used.items())
        if name != "none" and rescale == "auto"
    ]
    facts = {
        "built_in": cohort.processes.signatures is None,
        "offered": len(signatures.names),
        "min_mutations": min_mutations,
        "rescaled": dict(sorted(used.items())),
        "substitutions": round(classed.counts.sum()),
    }
    more |= summary.fit_tables(fit, samples, cohort.strata(by))
    return fit, Result(
        signature_profiles=pl.concat([shown, *profiles]),
        notes=tuple(notes),
        facts=facts,
        **more,
    )


def links(
    cohort: Cohort, fit: Fit, by: str | None, drivers: Features | None, hotspots: Result | None
) -> Result:
    """Signatures against the groups of ``by`` and the ``drivers``, and the origins of the ``hotspots``."""
    parts, more = [tables.SIGNATURE_LINKS()], {}
    if drivers is not None:
        has, assayed = (unpack(bits, len(fit.fitted)) for bits in (drivers.bits, drivers.assayed))
        # Panels differ in how many substitutions they can show.
        assays = codes(pl.select(pl.struct(fit.strata, cohort.samples["panel"])).to_series())
        regions = (drivers.table["kind"] == "hotspot").to_numpy()
        for kind, rows in (("driver", ~regions), ("hotspot", regions)):
            features = zip(np.array(drivers.names)[rows].tolist(), has[rows], assayed[rows], strict=True)
            parts.append(_tested(fit, kind, features, assays))
    if by is not None and plain(by) != plain(MAIN_PROCESS):
        parts.append(_groups(cohort.column(by), fit))
    if hotspots is not None:
        found = hotspots.hotspots.filter(pl.col("q") < MAX_Q)
        more["hotspot_processes"] = hotspot_processes(cohort, fit, found, hotspots.hotspot_members)
    if len(parts) > 1:
        more["signature_links"] = pl.concat(parts).sort("p", "kind", "feature", "signature")
    return Result().replace(**more)


def _groups(groups: pl.Series, fit: Fit) -> pl.DataFrame:
    """Each group against the others.

    If the groups are made of whole cancer types, what each type's tumours lend each other would count as evidence many
    times over. So they are then fitted again, as one type.
    """
    known = groups.is_not_null().to_numpy()
    pairs = pl.DataFrame({"type": fit.strata, "group": groups}).drop_nulls().unique()
    if pairs["type"].is_unique().all() and len(pairs) > 1:
        whole = pl.repeat(WHOLE_COHORT, len(groups), eager=True)
        fit = fit_cohort(Classed(fit.counts, known, []), whole, fit.signatures, fit.fitted, fit.scalings)
    members = (
        (name, (groups == name).fill_null(False).to_numpy(), known) for name in pairs["group"].unique().sort()
    )
    return _tested(fit, "group", members, codes(fit.strata))


def _tested(fit: Fit, kind: str, features: Iterable[tuple[str, Mask, Mask]], types: Ints) -> pl.DataFrame:
    """One family of tests, of features given by name, carriers and the tumours that were assayed."""
    rows = list(_tests(fit, kind == "driver", features, types))
    names = ["feature", "signature", "process", "tested", "share_with", "share_without", "p"]
    table = pl.DataFrame(rows, names, orient="row")
    return tables.SIGNATURE_LINKS(table.with_columns(kind=pl.lit(kind), q=benjamini_hochberg(table["p"])))


def _tests(
    fit: Fit, given_burden: bool, features: Iterable[tuple[str, Mask, Mask]], types: Ints
) -> Iterator[tuple[Any, ...]]:
    log_burden, known = np.log(fit.counts.sum(axis=1) + 1), fit.signatures
    common = np.flatnonzero((fit.exposures.share > 0).sum(axis=0) >= FEWEST)
    for name, carriers, assayed in features:
        rows = assayed & fit.fitted
        has, shares = carriers[rows], fit.exposures.share[np.ix_(rows, common)]
        if min(has.sum(), (~has).sum()) < FEWEST:
            continue
        p, odds = link_tests(has, shares, types[rows], log_burden[rows] if given_burden else None)
        used = odds > 0
        if min((has & used).sum(), (~has & used).sum()) < FEWEST:
            continue
        means = shares[has & used].mean(axis=0), np.average(shares, axis=0, weights=odds * ~has)
        for at in np.flatnonzero((shares[used] > 0).sum(axis=0) >= FEWEST):
            signature = known.names[common[at]], known.processes[common[at]]
            yield (
                name,
                *signature,
                int((has & used).sum()),
                float(means[0][at]),
                float(means[1][at]),
                float(p[at]),
            )
