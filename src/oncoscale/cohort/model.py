"""The Cohort and the columns of its tables."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from oncoscale.arrays import Ints, Mask
from oncoscale.cohort.alterations import find_alteration
from oncoscale.cohort.choice import subset
from oncoscale.cohort.columns import find_values, no_column
from oncoscale.cohort.groups import grouped
from oncoscale.cohort.merge import NOT_CHOSEN
from oncoscale.cohort.mutations import FEW_READS, MUTATION_SCHEMA, UNCONFIRMED
from oncoscale.cohort.processes import ProcessInputs
from oncoscale.defaults import WHOLE_COHORT

if TYPE_CHECKING:
    from oncoscale.reference.model import Reference

SAMPLE_SCHEMA = pl.Schema(
    {
        "sample": pl.String(),  # names the patient's first sample
        "patient": pl.String(),
        "members": pl.List(pl.String),  # every sample of the patient, as the input names them
        "source": pl.String(),  # the file or study; files of one tumour each share a source
        "panel": pl.String(),  # a key of Cohort.panels, null for an exome
        "has_copy_number": pl.Boolean(),
        "has_fusions": pl.Boolean(),  # whether fusions were looked for
        "gaps": pl.String(),  # a key of Cohort.gaps, null if every event was assayed
    }
)

COPY_NUMBER_SCHEMA = pl.Schema(
    {
        "sample": pl.String(),
        "event": pl.String(),  # EGFR(A), CDKN2A(D), 11q23.3(A)
        "genes": pl.List(pl.String),
        "chrom": pl.String(),
        "pos": pl.Int64(),
    }
)

#: A fusion is an event of each of its genes. ``genes`` has that gene, then its more recurrent partners.
FUSION_SCHEMA = pl.Schema({**COPY_NUMBER_SCHEMA, "fusion": pl.String()})  # ALK(F), EML4::ALK


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """Tumours and their somatic mutations, one tumour for each patient.

    Attributes
    ----------
    mutations
        ``MUTATION_SCHEMA``, sorted by gene and sample, in an order that the input's row order cannot change.
    samples
        ``SAMPLE_SCHEMA``, sorted by sample, with the tumours that have no mutation.
    clinical
        ``sample``, then columns of text, numbers or dates, row for row with ``samples``. ``stage`` is I, II,
        III or IV.
    copy_number
        ``COPY_NUMBER_SCHEMA``: a row for each event that a tumour has.
    panels
        The genes that each panel assays, whether it was declared or inferred.
    dropped
        Rows of the input that are not in ``mutations``, by reason.
    notes
        What else a user should know of the reading.
    warnings
        Losses of rows or files that a user must not miss.
    files
        Every file that was read.
    weak
        As ``mutations``: the calls that were dropped only for having one or two supporting reads.
    reference
        The reference that it was read with, given or fetched.
    read_with
        How it was read, for the record of a run: ``options``, ``files`` and ``seconds``.
    fusions
        ``FUSION_SCHEMA``: a row for each gene that is fused or rearranged in a tumour.
    gaps
        The copy-number and fusion events that a tumour was not assayed for, by its key in ``samples``.
    unmerged
        The samples of the patients who have several, as a cohort with a row for each, in merging order.
    groups
        After `grouped`, each tumour's group, or null.
    processes
        The inputs of signatures.
    judge
        What `judged` calls. The reader sets it.
    disposable
        Whether nobody keeps the cohort but the analysis that it is given to, which may then empty it to save memory.
    """

    mutations: pl.DataFrame
    samples: pl.DataFrame
    clinical: pl.DataFrame
    copy_number: pl.DataFrame = field(default_factory=COPY_NUMBER_SCHEMA.to_frame)
    panels: Mapping[str, frozenset[str]] = field(default_factory=dict)
    dropped: Mapping[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()
    weak: pl.DataFrame = field(default_factory=MUTATION_SCHEMA.to_frame)
    reference: "Reference | None" = None
    read_with: Mapping[str, Any] = field(default_factory=dict)
    fusions: pl.DataFrame = field(default_factory=FUSION_SCHEMA.to_frame)
    gaps: Mapping[str, frozenset[str]] = field(default_factory=dict)
    unmerged: "Cohort | None" = None
    groups: pl.Series | None = None
    processes: ProcessInputs = field(default_factory=ProcessInputs)
    judge: "Callable[[Cohort], Cohort] | None" = None
    disposable: bool = False

    def __repr__(self) -> str:
        return f"Cohort({len(self.samples):,} tumours, {len(self.mutations):,} mutations)"

    def judged(self) -> "Cohort":
        """With its somatic calls alone, and each tumour's class of hypermutation."""
        return self.judge(self) if self.judge else self

    def index(self, table: pl.DataFrame) -> Ints:
        """For each row of a table with a ``sample`` column, that tumour's row in ``samples``."""
        return table["sample"].cast(pl.Enum(self.samples["sample"])).to_physical().to_numpy().astype(np.int64)

    @cached_property
    def carriers(self) -> pl.Series:
        """``tumour``: the `index` of ``mutations``, which is slow enough in a large cohort to be kept."""
        return pl.Series("tumour", self.index(self.mutations), pl.Int32)

    def assays(self) -> tuple[list[frozenset[str] | None], Ints]:
        """The genes of each assay of mutations in use (None for an exome), and each tumour's assay."""
        return _in_use(self.samples["panel"], self.panels)

    def event_assays(self) -> tuple[list[frozenset[str] | None], Ints]:
        """The events that each assay of copy number and fusions misses (None if none), and each tumour's."""
        return _in_use(self.samples["gaps"], self.gaps)

    def column(self, name: str) -> pl.Series:
        """As text, a value for each tumour: a clinical column (in any case), ``source``, ``panel`` or `groups`."""
        values = find_values(self, name)
        if self.groups is not None:
            named = find_alteration(self, name) if values is None else values
            if name == self.groups.name or (named is not None and named.name == self.groups.name):
                return self.groups
        if values is None:
            raise no_column(self, name)
        return values.cast(pl.String)

    def strata(self, by: str | None = None) -> pl.Series:
        """The group that each tumour is compared within: its ``by``, else its cancer type or source.

        Tumours without a value form the stratum ``unknown``. A cohort of one kind is the stratum ``all``.
        """
        if by is not None:
            return self.column(by).fill_null("unknown").alias("stratum")
        typed = any(name.casefold() == "cancer_type" for name in self.clinical.columns)
        for name in ("cancer_type", "source") if typed else ("source",):
            if self.column(name).drop_nulls().n_unique() > 1:
                return self.strata(name)
        return pl.repeat(WHOLE_COHORT, len(self.samples), eager=True).alias("stratum")

    def subset(
        self,
        column: str | Iterable[str] = (),
        values: object = None,
        *more: str,
        where: str | Iterable[str] = (),
        samples: Iterable[str] | None = None,
    ) -> "Cohort":
        """The samples that meet every condition, or that are named, merged anew into one tumour a patient.

        ``subset("age>=60", "TP53=mutated")`` and ``subset(["S1", "S2"])`` can also be written with ``where``
        and ``samples``. ``subset("stage", ["I", "II"])`` keeps some values of one column.

        Raises
        ------
        InputError
            If a condition names no column or feature, or no tumour is left.
        """
        return subset(self, column, values, more, where, samples)

    def grouped(self, by: str) -> "Cohort":
        """The same patients, row for row, each in one group of a column or feature; see `groups`.

        Numbers are split at their median, unless they are a few codes. A patient with samples in several groups
        keeps those of one group, so no call counts for a group that its sample is not in.
        """
        return grouped(self, by)

    def take(self, chosen: pl.Series | Mask) -> "Cohort":
        """The tumours marked in a mask over ``samples``."""
        samples = self.samples.filter(chosen)
        kept = pl.col("sample").is_in(samples["sample"].implode())
        mutations = self.mutations.filter(kept)
        left_out = self.dropped.get(NOT_CHOSEN, 0) + len(self.mutations) - len(mutations)
        panels, parts = set(samples["panel"].unique()), self.unmerged
        return replace(
            self,
            mutations=mutations,
            samples=samples,
            clinical=self.clinical.filter(chosen),
            copy_number=self.copy_number.filter(kept),
            fusions=self.fusions.filter(kept),
            panels={name: genes for name, genes in self.panels.items() if name in panels},
            dropped={**self.dropped, NOT_CHOSEN: left_out},
            weak=self.weak.filter(kept),
            unmerged=parts and parts.take(parts.samples["patient"].is_in(samples["patient"].implode())),
            groups=None if self.groups is None else self.groups.filter(pl.Series(chosen)),
        )

    def with_weak_calls(self) -> "Cohort":
        """With the calls that the published methods use: the ``weak`` ones too, but not the ``unconfirmed`` ones."""
        unconfirmed = pl.col("unconfirmed").fill_null(False)
        if self.weak.is_empty() and not self.mutations["unconfirmed"].any():
            return self
        keys = ["gene", "sample", "pos", "residue"]
        new = self.weak.join(self.mutations, on=keys, how="anti", nulls_equal=True, maintain_order="left")
        calls = pl.concat([self.mutations, new]).sort("gene", "sample", maintain_order=True)
        mutations = calls.filter(~unconfirmed)
        gone = Counter({"duplicate": len(self.weak) - len(new), UNCONFIRMED: len(calls) - len(mutations)})
        return replace(
            self,
            mutations=mutations,
            dropped=dict(Counter(self.dropped) + gone - Counter({FEW_READS: len(self.weak)})),
            warnings=tuple(warning for warning in self.warnings if FEW_READS not in warning),
            weak=self.weak.clear(),
            unmerged=self.unmerged and self.unmerged.with_weak_calls(),
        )


class Catalogue(Cohort):
    """Tumours without ``mutations``: only the classes of their substitutions are known, in ``processes``."""

    def __repr__(self) -> str:
        return f"Catalogue({len(self.samples):,} tumours)"


def _in_use(keys: pl.Series, sets: Mapping[str, frozenset[str]]) -> tuple[list[frozenset[str] | None], Ints]:
    """The sets that some keys name, with None first if a key is null, and each key's place among them."""
    names = keys.unique().sort()
    places = keys.cast(pl.Enum(names.drop_nulls())).to_physical().cast(pl.Int64) + names.null_count()
    return [None if name is None else sets[name] for name in names], places.fill_null(0).to_numpy()
