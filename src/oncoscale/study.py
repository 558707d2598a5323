"""A cohort and the steps that its analyses share, each run once and only when something needs it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar, Unpack

import numpy as np
import polars as pl

from oncoscale.analysis import Result
from oncoscale.atlas.model import Atlas, load_atlas, shipped_atlas
from oncoscale.atlas.support import Support, consult
from oncoscale.background import prior as priors
from oncoscale.background.fit import fit_background
from oncoscale.background.model import Background
from oncoscale.calls import judge_calls
from oncoscale.cohort import Cohort
from oncoscale.defaults import DEFAULT_SEED, MAX_GROUPS, MAX_Q
from oncoscale.drivers.ranking import rank_drivers
from oncoscale.drivers.selection import gene_table, selection_evidence
from oncoscale.drivers.tables import DRIVERS_BY_GROUP
from oncoscale.errors import InputError
from oncoscale.features import Features, cohort_features, region_features
from oncoscale.features.events import recurrent_events
from oncoscale.folders import checksum
from oncoscale.gene_names import GeneNames
from oncoscale.options import SHARED_DEFAULTS, File, Shared
from oncoscale.overview.describe import describe
from oncoscale.parallel import pmap
from oncoscale.recorder import Recorder
from oncoscale.reference import Reference, open_reference
from oncoscale.reference.isoforms import in_cohort_numbering
from oncoscale.results import Results

T = TypeVar("T")

_FOUND = pl.col("q") < MAX_Q
#: Groups of fewer tumours are not ranked apart.
SMALLEST_GROUP = 5


@dataclass
class Study:
    """A cohort and what its analyses share. A public function makes one by `of`, runs steps, and gives `results`.

    Attributes
    ----------
    reference
        By default the one that the cohort was read with.
    structures
        Structure files or folders of them; by default the reference's.
    by
        The column or feature whose groups are ranked apart, and are the features' strata. The background ignores it.
    prior, prior_file
        The atlas, by default the one that ships, and the file that it came from.
    atlas
        Whether its evidence of selection weights the tests. Its neutral rates are always used.
    batch
        The clinical column that names centres or batches, for the judgement of calls.
    every_call
        Whether ``cohort`` keeps the calls that are not somatic, as the published methods do. Otherwise it becomes
        the `Calls`. The background never has them.
    drivers_only
        Whether the features of genes that may be drivers count only likely driver mutations.
    """

    cohort: Cohort
    reference: Reference | None = None
    structures: File | Sequence[File] | None = None
    by: str | None = None
    seed: int = DEFAULT_SEED
    prior: Atlas = field(default_factory=shipped_atlas)
    prior_file: Path | None = None
    atlas: bool = True
    batch: str | None = None
    every_call: bool = False
    drivers_only: bool = False
    recorder: Recorder = field(default_factory=Recorder)

    def __post_init__(self) -> None:
        if (
            self.by is not None
            and (groups := self.grouped.column(self.by).drop_nulls().n_unique()) > MAX_GROUPS
        ):
            raise InputError(
                f"{groups:,} groups are too many: choose a column of at most {MAX_GROUPS} values"
            )
        if not self.every_call:
            self.cohort = self._judged()
            vars(self).pop("grouped", None)
        self.reference = self.reference or self.cohort.reference
        if not self.structures:
            self.structures = self.reference.structures if self.reference else None

    @classmethod
    def of(
        cls,
        cohort: object,
        *,
        as_published: bool = False,
        structures: File | Sequence[File] | None = None,
        **shared: Unpack[Shared],
    ) -> Self:
        """The study for a public function's arguments. `run` passes its own in place of the cohort."""
        if isinstance(cohort, cls):
            return cohort
        if not isinstance(cohort, Cohort):
            raise TypeError(
                f"this analysis takes a Cohort from oncoscale.read(), not {type(cohort).__name__}"
            )
        shared = SHARED_DEFAULTS | shared
        reference, prior = shared["reference"], shared["prior"]
        reference = reference if isinstance(reference, Reference | None) else open_reference(reference)
        cohort = replace(cohort, reference=reference or cohort.reference)
        return cls(
            cohort.with_weak_calls() if as_published else cohort,
            reference=in_cohort_numbering(cohort.reference, cohort.mutations),
            structures=structures,
            by=shared["by"],
            seed=shared["seed"],
            drivers_only=shared["drivers_only"],
            prior=load_atlas(prior),
            prior_file=None if prior is None else Path(prior),
            atlas=shared["atlas"] and not as_published,
            batch=shared["batch"],
            every_call=as_published,
        )

    def _judged(self) -> Cohort:
        consume = self.cohort.disposable and not self.every_call
        return self.step("calls", lambda: judge_calls(self.cohort, batch=self.batch, consume=consume))

    @cached_property
    def grouped(self) -> Cohort:
        """The cohort with each patient in one group of ``by``. Only what compares or shows groups uses it."""
        return self.cohort if self.by is None else self.cohort.grouped(self.by)

    def step(self, name: str, work: Callable[[], T]) -> T:
        """Run and time a step. If it gives a `Result`, that is among the `results`."""
        return self.recorder.step(name, work)

    def spelt(self, names: Iterable[str]) -> list[str]:
        """A user's names of genes and events, as the cohort spells them."""
        return self._names.spelt(names) if names else []

    @cached_property
    def _names(self) -> GeneNames:
        return self.names_among(self.gene_features.names)

    def names_among(self, known: Iterable[str]) -> GeneNames:
        """Finds genes by the reference's names or, without any, by those that the atlas's cohorts use."""
        if self.reference is not None and len(self.reference.names):
            return GeneNames(known, self.reference)
        return GeneNames(known, {name.upper(): own[0] for own in priors.known_synonyms() for name in own})

    @cached_property
    def background(self) -> Background:
        calls = self._judged()
        fitted = self.step(
            "background", lambda: fit_background(calls, reference=self.reference, prior=self.prior.genes)
        )
        self.step("background", lambda: Result(notes=fitted.notes))
        return fitted

    @cached_property
    def _evidence(self) -> pl.DataFrame:
        return selection_evidence(self.background)

    @cached_property
    def support(self) -> Support | None:
        """What the atlas says of this cohort's genes; None if it weights nothing."""
        if not self.atlas:
            return None
        background, evidence = self.background, self._evidence
        support, said = self.step("atlas", lambda: consult(self.prior, self.cohort, background, evidence))
        self.step("atlas", lambda: said)
        return support

    @cached_property
    def recurrent(self) -> list[str]:
        """The genes whose repeated changes are beyond doubt no chance."""
        return self.hotspots.hotspot_genes.filter(pl.col("q_alone") < MAX_Q / 10)["gene"].to_list()

    @cached_property
    def genes(self) -> Result:
        return self.step("genes", lambda: gene_table(self.background, self._evidence, self.recurrent))

    @cached_property
    def hotspots(self) -> Result:
        from oncoscale.hotspots.find import cluster_residues

        return self.step(
            "hotspots",
            lambda: cluster_residues(self.background, reference=self.reference, support=self.support),
        )

    @cached_property
    def structure(self) -> Result | None:
        structures = self.structures
        if structures is None:
            return None
        from oncoscale.structure.analysis import cluster_structures

        return self.step(
            "structure",
            lambda: cluster_structures(
                self.background,
                structures,
                reference=self.reference,
                hotspots=self.hotspots.hotspots.filter(_FOUND),
                must_pair=False,
                seed=self.seed,
                support=self.support,
            ),
        )

    @cached_property
    def drivers(self) -> Result:
        def rank() -> Result:
            found = self.structure
            spatial = None if found is None else found.structure_genes.select("gene", p="p_beyond_linear")
            linear = self.hotspots.hotspot_genes.select("gene", p="p_alone")
            return rank_drivers(self.cohort, self.background, self._evidence, linear, spatial, self.support)

        return self.step("drivers", rank)

    def rank(self) -> Result:
        """The gene test and the driver ranking, in the whole cohort and in each group of ``by``."""
        _ = self.genes
        ranked = self.drivers
        if self.by is None:
            return ranked
        return self.step("drivers", lambda: ranked.replace(drivers_by_group=self._rank_groups()))

    def _rank_groups(self) -> pl.DataFrame:
        strata = self.grouped.strata(self.by)
        groups = strata.value_counts().filter(pl.col("count") >= SMALLEST_GROUP)["stratum"].sort()
        # A group is weighted by the same types as the whole cohort.
        whole = replace(self, prior=self.support.atlas) if self.support else replace(self, atlas=False)
        studies = [
            replace(whole, cohort=self.grouped.take(strata == group), by=None, recorder=Recorder())
            for group in groups
        ]
        ranked = zip(groups, pmap(_leading, studies, label="drivers by group"), strict=True)
        parts = [DRIVERS_BY_GROUP(table.with_columns(group=pl.lit(group))) for group, table in ranked]
        return pl.concat([DRIVERS_BY_GROUP(), *parts]).sort("p", maintain_order=True)

    @cached_property
    def mutation_probabilities(self) -> pl.DataFrame:
        """The mutations of the genes that may be drivers, each with its probability of being one."""
        from oncoscale.mutations.probability import mutation_probabilities

        tests = self.drivers.drivers if len(self.cohort.samples) > 1 else None
        return self.step(
            "mutations", lambda: mutation_probabilities(self.cohort, self.background, self.support, tests)
        )

    @cached_property
    def gene_features(self) -> Features:
        """Every mutated gene, copy-number event and fusion."""
        from oncoscale.mutations.steps import without_passengers

        cohort = without_passengers(self) if self.drivers_only else self.grouped
        if self.drivers_only:
            note = (
                "Pairs, pathways and associations count a driver gene as mutated only by its likely drivers."
            )
            self.step("features", lambda: Result(notes=(note,)))
        return self.step("features", lambda: cohort_features(cohort, by=self.by))

    @cached_property
    def driver_features(self) -> Features:
        """The drivers found, and the recurrent copy-number events and fusions."""
        whole, drivers = self.gene_features, self.drivers.drivers.filter(_FOUND)["gene"].to_list()
        rows = np.flatnonzero(whole.table["feature"].is_in(drivers).to_numpy())
        return whole.take(np.concatenate([rows, recurrent_events(whole, drivers)]))

    @cached_property
    def features(self) -> Features:
        """`driver_features`, then the drivers' linear clusters, 3D clusters and domains."""
        span = pl.int_ranges("start", pl.col("end") + 1)
        parts = [
            self.hotspots.hotspots.filter(_FOUND).select(
                "feature", "gene", kind=pl.lit("hotspot"), residues=span
            )
        ]
        if self.structure is not None:
            listed = pl.col("residues").str.split(";").cast(pl.List(pl.Int64))
            spatial = self.structure.structure_clusters.filter(_FOUND)
            parts.append(spatial.select("feature", "gene", kind=pl.lit("structure"), residues=listed))
        if self.reference is not None:
            named = pl.format("{}:{}", "gene", "domain")
            domains = self.reference.domains.select(
                "gene", feature=named, kind=pl.lit("domain"), residues=span
            )
            parts.append(
                domains.group_by("feature", "gene", "kind")
                .agg(pl.col("residues").list.explode())
                .sort("feature")
            )
        regions = pl.concat(parts).filter(pl.col("gene").is_in(self.driver_features.names))
        regions = regions.unique("feature", keep="first", maintain_order=True)
        return self.driver_features.join(region_features(self.grouped, self.gene_features, regions))

    def results(self) -> Results:
        """The steps that ran, and the tables that their figures need of the cohort itself."""
        tables = [table for step in self.recorder.steps.values() for table in step.tables.values()]
        found = [table.filter(_FOUND)["gene"] for table in tables if {"gene", "q"} <= set(table.columns)]
        domains = None if self.reference is None else self.reference.domains
        if "driver_features" in vars(self):
            found.extend(self.driver_features.table["genes"])
        shown = set().union(*found) - {None}
        self.step(
            "overview",
            lambda: describe(self.grouped, self.background, by=self.by, domains=domains, genes=shown),
        )
        return self.recorder.results(self.cohort, self.cohort.read_with, seed=self.seed, **self._sources())

    def _sources(self) -> dict[str, Any]:
        """The reference and the prior that were used, for the record."""
        used, prior = self.reference, self.prior_file
        folder = used and used.folder and str(used.folder)
        return {
            "reference": used and {"folder": folder, "build": used.build, "sha256": used.checksum},
            "prior": {
                "file": str(prior or "built in"),
                "sha256": checksum(prior or Path(priors.__file__).with_name(priors.FILE)),
            },
        }


class SharedStudy(Study):
    """The study that `run` hands to each analysis in turn. The cohort is described once, after the last."""

    def results(self) -> Results:
        return self.recorder.results(None, {})

    def final_results(self) -> Results:
        return super().results()


@dataclass
class MatrixStudy:
    """What stands in for a `Study` where the input is a ready matrix."""

    gene_features: Features
    seed: int
    recorder: Recorder = field(default_factory=Recorder)

    def step(self, name: str, work: Callable[[], T]) -> T:
        return self.recorder.step(name, work)

    def spelt(self, names: Iterable[str]) -> list[str]:
        """A matrix has no reference, and letter case is allowed for wherever events are looked up."""
        return list(names)

    def results(self) -> Results:
        return self.recorder.results(
            None, self.gene_features.read_with, seed=self.seed, reference=None, prior=None
        )


def study_or_matrix(
    data: Cohort | Features, *, as_published: bool, **shared: Unpack[Shared]
) -> Study | MatrixStudy:
    """`Study.of`, for an analysis that also takes a ready matrix."""
    if not isinstance(data, Features):
        return Study.of(data, as_published=as_published, **shared)
    if shared.get("by") is not None:
        raise TypeError("a ready matrix is grouped as it is read: give `by` to oncoscale.read_matrix()")
    if shared.get("drivers_only"):
        raise InputError("a ready matrix has no mutations to tell drivers from passengers by")
    return MatrixStudy(data, (SHARED_DEFAULTS | shared)["seed"])


def _leading(study: Study) -> pl.DataFrame:
    """Works on a copy, so that the group's fit is freed at once."""
    return replace(study, recorder=Recorder()).drivers.drivers.filter(pl.col("p") < 0.05)
