"""The planted truth: driver mutations, and the patterns among them."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oncoscale.arrays import Ints, Mask
from oncoscale.errors import InputError
from oncoscale.simulate.genome import AMINO_ACIDS, SPLICE_SITE, Genome
from oncoscale.simulate.maf import substituted
from oncoscale.simulate.passengers import ACTIVATING, EVENT_SCHEMA, INACTIVATING
from oncoscale.simulate.processes import DELETION, INSERTION, SPLICE
from oncoscale.simulate.structure import pocket
from oncoscale.simulate.tumours import STAGES

TRUTH_SCHEMA = pl.Schema(
    {
        # oncogene, suppressor, hotspot, structure, pathway, rule, enrichment, expression, drug, survival, process
        # or artefact
        "kind": pl.String(),
        "feature": pl.String(),
        "genes": pl.List(pl.String),
        "residues": pl.List(pl.Int64),
        "target": pl.String(),  # the stage, gene set, drug, endpoint or kind of artefact
        "samples": pl.List(pl.String),  # those in which it was planted
    }
)

_DRIVERS = 13
#: The simulated processes that an analysis of signatures should name, and the share that counts as planted.
_PROCESSES = {
    "apobec": "APOBEC",
    "smoking": "tobacco",
    "uv": "UV",
    "polymerase": "POLE",
    "mismatch": "mismatch repair",
}
_PLAIN_SHARE = 0.25


def planted_processes(patients: pl.DataFrame) -> pl.DataFrame:
    """Rows of truth for the processes that made a plain share of some tumour's substitutions."""
    total = pl.sum_horizontal("ageing", "flat", *_PROCESSES)
    tumours = {
        name: patients.filter(pl.col(load) >= _PLAIN_SHARE * total)["sample"]
        for load, name in _PROCESSES.items()
    }
    rows: list[tuple] = [
        ("process", name, [], [], None, own.to_list()) for name, own in tumours.items() if len(own)
    ]
    return pl.DataFrame(rows, TRUTH_SCHEMA, orient="row")


def plant(
    genome: Genome, patients: pl.DataFrame, rng: np.random.Generator
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The drivers' mutations (`EVENT_SCHEMA`) and the truth about them (`TRUTH_SCHEMA`)."""
    usable = genome.genes["length"].is_between(300, 700).to_numpy() & (genome.counts[SPLICE_SITE] > 0)
    if usable.sum() < _DRIVERS:
        raise InputError(
            f"planting needs {_DRIVERS} genes of 300-700 residues; the genome has {usable.sum()}"
        )
    genes = iter(rng.choice(np.flatnonzero(usable), _DRIVERS, replace=False).tolist())
    bed = _Bed(genome, patients["sample"], rng)
    stage = patients["stage"].to_numpy()

    def draw() -> NDArray[np.float64]:
        return rng.random(len(patients))

    # Two clusters of one gene with different consequences, a broad cluster and a rare one.
    which = draw()
    first, second = bed.oncogene(next(genes), [(4, which < 0.16), (1, which > 0.87)])
    bed.note("expression", first, target="SET_1")
    bed.note("expression", second, target="SET_2")
    bed.note("drug", first, target="DRUG_1")
    (broad,) = bed.oncogene(next(genes), [(14, draw() < np.where(stage == 0, 0.3, 0.04))])
    bed.note("enrichment", broad, target=STAGES[0])
    bed.oncogene(next(genes), [(1, draw() < 0.035)])
    bed.pocket(next(genes), draw() < 0.13)
    for share in (0.3, 0.14, 0.07, 0.05):
        bed.suppressor(next(genes), draw() < share)

    route, members = np.digitize(draw(), [0.28, 0.5, 0.68]), [next(genes) for _ in range(3)]
    bed.oncogene(members[0], [(2, route == 0)])
    bed.oncogene(members[1], [(1, route == 1)])
    bed.suppressor(members[2], route == 2)
    bed.record("pathway", members, route < 3)

    late = stage == len(STAGES) - 1
    both, pair = late & (draw() < 0.42), [next(genes) for _ in range(2)]
    for gene in pair:
        bed.suppressor(gene, both | (draw() < np.where(late, 0.03, 0.1)))
    bed.record("rule", pair, both, target=STAGES[-1])
    return pl.concat(bed.events), pl.DataFrame(bed.truth, TRUTH_SCHEMA)


class _Bed:
    """Collects planted mutations and the truth about them."""

    def __init__(self, genome: Genome, names: pl.Series, rng: np.random.Generator) -> None:
        self.genome, self.names, self.rng = genome, names, rng
        self.events: list[pl.DataFrame] = []
        self.truth: list[dict] = []

    def oncogene(self, gene: int, clusters: list[tuple[int, Mask]]) -> list[dict]:
        """Missense clusters, each given by its width and its carriers."""
        room = self.genome.genes["length"][gene] // len(clusters)
        self.record("oncogene", [gene], np.any([carriers for _, carriers in clusters], axis=0))
        for number, (width, carriers) in enumerate(clusters):
            residues = number * room + self.rng.integers(30, room - 30) + np.arange(width)
            self._missense(gene, residues, carriers, ACTIVATING)
            span = f":{residues[0]}" + f"-{residues[-1]}" * (width > 1)
            self.record("hotspot", [gene], carriers, residues.tolist(), span)
        return self.truth[-len(clusters) :]

    def pocket(self, gene: int, carriers: Mask) -> None:
        """Missense mutations on residues that touch in the fold."""
        residues = pocket(self.genome.genes["length"][gene], 12)
        self._missense(gene, residues, carriers, ACTIVATING)
        self.record("oncogene", [gene], carriers)
        self.record("structure", [gene], carriers, residues.tolist())

    def suppressor(self, gene: int, carriers: Mask) -> None:
        """Mostly truncating mutations, anywhere in the gene."""
        codons = self.genome.codons(gene)
        how = np.where(carriers, self.rng.choice(4, len(carriers), p=[0.2, 0.35, 0.35, 0.1]), -1)
        self._missense(gene, np.arange(2, len(codons) + 1), how == 0, INACTIVATING)
        residue, phase, base = np.nonzero(_outcomes(codons[1:]) == "*")
        pick = self.rng.integers(len(residue), size=(how == 1).sum())
        self._add(gene, how == 1, 3 * (residue[pick] + 1) + phase[pick], base[pick], INACTIVATING)
        shifts = self.rng.choice([DELETION, DELETION, INSERTION], (how == 2).sum())
        self._add(gene, how == 2, self.rng.integers(3, 3 * len(codons), len(shifts)), shifts, INACTIVATING)
        sites = self.rng.integers(self.genome.counts[SPLICE_SITE, gene], size=(how == 3).sum())
        self._add(gene, how == 3, sites, np.full(len(sites), SPLICE), INACTIVATING)
        self.record("suppressor", [gene], carriers)

    def record(
        self,
        kind: str,
        genes: list[int],
        carriers: Mask,
        residues: Sequence[int] = (),
        suffix: str = "",
        target: str | None = None,
    ) -> None:
        names = sorted(self.genome.genes["gene"].gather(genes))
        values = (
            kind,
            ";".join(names) + suffix,
            names,
            residues,
            target,
            self.names.filter(carriers).to_list(),
        )
        self.truth.append(dict(zip(TRUTH_SCHEMA, values, strict=True)))

    def note(self, kind: str, cluster: dict, target: str) -> None:
        """One more truth about a cluster."""
        self.truth.append(cluster | {"kind": kind, "target": target})

    def _missense(self, gene: int, residues: Ints, carriers: Mask, role: int) -> None:
        codons = self.genome.codons(gene)[residues - 1]
        outcomes = _outcomes(codons)
        index, phase, base = np.nonzero((outcomes != "*") & (outcomes != AMINO_ACIDS[codons, None, None]))
        weights = self.rng.lognormal(0, 1 if role == ACTIVATING else 0, len(index))  # some alleles do more
        pick = self.rng.choice(len(index), carriers.sum(), p=weights / weights.sum())
        self._add(gene, carriers, 3 * (residues[index[pick]] - 1) + phase[pick], base[pick], role)

    def _add(self, gene: int, carriers: Mask, sites: Ints, changes: Ints, role: int) -> None:
        columns = [
            np.flatnonzero(carriers),
            np.full(len(sites), gene),
            sites,
            changes,
            np.full(len(sites), role),
        ]
        self.events.append(pl.DataFrame(columns, EVENT_SCHEMA, orient="col"))


def _outcomes(codons: Ints) -> NDArray[np.str_]:
    """Codons x phases x new bases: the amino acid that each substitution gives."""
    return AMINO_ACIDS[substituted(codons[:, None, None], np.arange(3)[:, None], np.arange(4))]
