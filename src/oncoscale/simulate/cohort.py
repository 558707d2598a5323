"""A whole simulated cohort."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from oncoscale.arrays import Ints
from oncoscale.cohort import Cohort
from oncoscale.defaults import DEFAULT_SEED
from oncoscale.errors import InputError
from oncoscale.folders import staged
from oncoscale.io import read
from oncoscale.simulate.artefacts import plant_calls
from oncoscale.simulate.genome import Genome, default_genome
from oncoscale.simulate.maf import maf_rows, write_maf
from oncoscale.simulate.passengers import EVENT_SCHEMA, draw_passengers, inherit
from oncoscale.simulate.phenotypes import draw_drugs, draw_expression, draw_survival, planted_survival
from oncoscale.simulate.planting import TRUTH_SCHEMA, plant, planted_processes
from oncoscale.simulate.structure import pdb_text
from oncoscale.simulate.tumours import SCENARIOS, STAGES, Scenario, draw_tumours
from oncoscale.stats.seeds import generator

_ROWS_AT_ONCE = 500_000


@dataclass(frozen=True, eq=False, repr=False)
class Simulation:
    """A simulated cohort's inputs, and the truth about it.

    Attributes
    ----------
    maf, clinical
        The mutations, and a row for each sample.
    truth
        Each planted signal: ``kind``, ``feature``, ``genes``, ``residues``, ``target``, ``samples``.
    panels
        The genes of each panel that ``clinical`` names.
    expression, gene_sets, drugs, structures
        Genes x samples, sets of genes, samples x drugs, and PDB text by gene; only with ``all_inputs``.
    """

    maf: pl.DataFrame
    clinical: pl.DataFrame
    truth: pl.DataFrame
    panels: Mapping[str, frozenset[str]]
    expression: pl.DataFrame | None = None
    gene_sets: Mapping[str, list[str]] = field(default_factory=dict)
    drugs: pl.DataFrame | None = None
    structures: Mapping[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Simulation({len(self.clinical):,} samples, {len(self.maf):,} mutations)"

    def cohort(self) -> Cohort:
        """The cohort, as the ordinary reader makes it of these inputs."""
        samples = self.clinical.to_series().to_list()
        return read(self.maf, clinical=self.clinical, samples=samples, panel=self.panels or None)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the inputs and the truth as the files that a user would have."""
        truth = self.truth.with_columns(
            pl.col("genes", "residues", "samples").cast(pl.List(str)).list.join(";")
        )
        tables = {
            "mutations.maf": self.maf,
            "clinical.tsv": self.clinical,
            "truth.tsv": truth,
            "expression.tsv": self.expression,
            "drugs.tsv": self.drugs,
        }
        texts = {f"structures/{gene}.pdb": text for gene, text in self.structures.items()}
        for name, genes in self.panels.items():
            texts[f"panels/{name}.txt"] = f"stable_id: {name}\ngene_list: " + "\t".join(sorted(genes)) + "\n"
        if self.gene_sets:
            lines = ("\t".join([name, "simulated", *genes]) for name, genes in self.gene_sets.items())
            texts["gene_sets.gmt"] = "\n".join(lines) + "\n"
        texts["mutations.maf"] = f"#sequenced_samples: {' '.join(self.clinical.to_series())}\n"
        return save_files(folder, texts, {name: table for name, table in tables.items() if table is not None})


def save_files(
    folder: str | PathLike[str], texts: Mapping[str, str], tables: Mapping[str, pl.DataFrame]
) -> Path:
    """Write each file's text and then its table. Any results that are in the folder move to a subfolder."""
    with staged(folder, keep_earlier_as=None if Path(folder, "truth.tsv").exists() else "earlier") as stage:
        for name in {*texts, *tables}:
            (stage / name).parent.mkdir(exist_ok=True)
            with (stage / name).open("wb") as file:
                file.write(texts.get(name, "").encode())
                if name in tables:
                    tables[name].write_csv(file, separator="\t", quote_style="never")
    return Path(folder)


def simulate_cohort(
    tumours: int | None = None,
    *,
    scenario: str | Scenario = "typical",
    neutral: bool = False,
    all_inputs: bool = False,
    genome: Genome | None = None,
    seed: int = DEFAULT_SEED,
) -> Simulation:
    """Simulate a cohort base by base, without any of the assumptions that the analyses make.

    Parameters
    ----------
    tumours
        How many patients; by default the scenario's number, which for most is 300.
    scenario
        A key of `SCENARIOS`, or a `Scenario`.
    neutral
        Plant nothing: every finding in such a cohort is false.
    all_inputs
        Also make contexts, expression, gene sets, drug responses, survival and, unless neutral, a protein structure.
    genome
        From `simulate_genome`; by default one fixed exome of 18,000 invented genes.
    """
    if isinstance(scenario, str):
        if scenario not in SCENARIOS:
            raise InputError(f"no scenario is named {scenario!r}; the scenarios are: {', '.join(SCENARIOS)}")
        scenario = SCENARIOS[scenario]
    count = scenario.tumours if tumours is None else tumours
    if count < 1:
        raise InputError(f"a cohort needs at least one tumour, not {count}")
    genome = genome or default_genome()
    rng = generator(seed, "cohort")
    samples = draw_tumours(scenario, count, rng)
    drivers, truth = (
        (EVENT_SCHEMA.to_frame(), TRUTH_SCHEMA.to_frame()) if neutral else plant(genome, samples[:count], rng)
    )
    panels = _panels(genome, drivers["gene"].unique().to_numpy(), rng) if scenario.panels else []
    events = inherit(pl.concat([drivers, draw_passengers(genome, samples, panels, rng)]), samples, rng)
    key = (pl.col("sample").cast(pl.Int64) * 2**20 + pl.col("gene")) * 2**20 + pl.col("site")
    events = events.sort(key, maintain_order=True).filter((key != key.shift()).fill_null(True))
    starts = range(0, max(len(events), 1), _ROWS_AT_ONCE)
    maf = pl.concat(
        write_maf(genome, samples, events.slice(start, _ROWS_AT_ONCE), rng, contexts=all_inputs)
        for start in starts
    )

    names = genome.genes["gene"]
    simulation = Simulation(
        maf.filter(pl.col("Variant_Classification") != "Silent") if panels else maf,
        samples.select(
            Tumor_Sample_Barcode="sample",
            cancer_type=pl.format("TYPE_{}", pl.col("type") + 1),
            stage=pl.Series(STAGES).gather(samples["stage"]),
            sex="sex",
            age="age",
            **({"panel": pl.format("PANEL_{}", pl.col("panel") + 1)} if panels else {}),
        ),
        truth,
        {f"PANEL_{number}": frozenset(names.gather(genes)) for number, genes in enumerate(panels, 1)},
    )
    if scenario.artefacts:
        simulation = _with_artefacts(simulation, scenario.artefacts, seed)
    if not all_inputs:
        return simulation
    expression, gene_sets = draw_expression(genome, samples, truth, rng)
    folded = np.flatnonzero(names.is_in(truth.filter(kind="structure")["feature"].implode())).tolist()
    truth = simulation.truth
    if not neutral:
        truth = pl.concat([truth, planted_survival(truth), planted_processes(samples[:count])])
    return replace(
        simulation,
        clinical=simulation.clinical.hstack(draw_survival(samples, truth, generator(seed, "survival"))),
        truth=truth,
        expression=expression,
        gene_sets=gene_sets,
        drugs=draw_drugs(samples, truth, rng),
        structures={names[gene]: pdb_text(names[gene], genome.protein(gene)) for gene in folded},
    )


def _with_artefacts(simulation: Simulation, kinds: tuple[str, ...], seed: int) -> Simulation:
    """Add the calls of `plant_calls` to the MAF, and a row of truth for each of their genes."""
    drivers = simulation.truth["genes"].explode().drop_nulls().to_list()
    cohort, planted = plant_calls(simulation.cohort(), kinds, spared=drivers, seed=seed)
    maf = pl.concat([simulation.maf, maf_rows(planted)], how="diagonal_relaxed")
    if cohort.mutations["center"].count():
        centres = cohort.mutations.select(Tumor_Sample_Barcode="sample", Center="center").unique()
        maf = maf.join(centres, on="Tumor_Sample_Barcode", how="left", maintain_order="left")
    truth = planted.group_by(target="planted", feature="gene").agg(
        genes=pl.col("gene").unique(),
        residues=pl.col("residue").unique().sort(),
        samples=pl.col("sample").unique().sort(),
    )
    truth = truth.with_columns(kind=pl.lit("artefact")).select(TRUTH_SCHEMA.names()).cast(TRUTH_SCHEMA)
    return replace(simulation, maf=maf, truth=pl.concat([simulation.truth, truth.sort("target", "feature")]))


def _panels(genome: Genome, drivers: Ints, rng: np.random.Generator) -> list[Ints]:
    """Three panels that share 200 genes and the drivers. Like real ones, they favour long genes."""
    order = np.argsort(rng.exponential(size=len(genome.genes)) / np.sqrt(genome.genes["length"].to_numpy()))
    chosen = order[:340], order[:470], np.concatenate([order[:200], order[400:520]])
    return [np.union1d(genes, drivers) for genes in chosen]
