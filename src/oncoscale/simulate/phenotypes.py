"""Expression, gene sets, drug responses and survival, with the planted effects of mutations."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oncoscale.simulate.genome import Genome

_GENES, _SETS, _DRUGS = 1500, 30, 12
_HAZARD_RATIO = 2.5


def draw_expression(
    genome: Genome, samples: pl.DataFrame, truth: pl.DataFrame, rng: np.random.Generator
) -> tuple[pl.DataFrame, dict[str, list[str]]]:
    """Genes x samples on a log2 scale, and gene sets.

    Genes are correlated through hidden programmes, purity, cancer type and their sets. A planted cluster
    moves most genes of its set, and a suppressor's own expression falls when it is mutated.
    """
    drivers = truth.filter(pl.col("kind").is_in(["oncogene", "suppressor"]))["feature"].to_list()
    others = genome.genes["gene"].filter(~genome.genes["gene"].is_in(drivers))
    names = [*others.gather(rng.permutation(len(others))[: _GENES - len(drivers)]), *drivers]
    members = np.array_split(np.arange(len(names) // 2), _SETS)
    sets = {f"SET_{number}": rows for number, rows in enumerate(members, 1)}

    kind, count = samples["type"].to_numpy(), len(samples)
    programmes = np.vstack([rng.standard_normal((5, count)), 5 * samples["purity"].to_numpy()])
    values = rng.standard_t(6, (len(names), count)) * 0.8 + rng.normal(0, 0.2, (len(names), 6)) @ programmes
    values += rng.normal(0, 0.8, (len(names), kind.max() + 1))[:, kind]
    for rows in members:
        values[rows] += np.outer(rng.normal(0.3, 0.2, len(rows)), rng.standard_normal(count))
    for sign, (row, carriers) in zip((1, -1), _planted(truth, samples, "expression"), strict=False):
        rows = sets[row["target"]]
        values[rows] += sign * np.outer(rng.uniform(0, 1.6, len(rows)), carriers)
    for row, carriers in _planted(truth, samples, "suppressor"):
        values[names.index(row["feature"])] -= 1.2 * carriers
    values = np.maximum(values + rng.normal(7, 2.5, (len(names), 1)), 0).round(2)
    table = pl.DataFrame(values, samples["sample"].to_list(), orient="row").insert_column(
        0, pl.Series("gene", names)
    )
    return table, {name: [names[row] for row in rows] for name, rows in sets.items()}


def draw_drugs(samples: pl.DataFrame, truth: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Samples x drugs as ln IC50, a tenth missing. Cancer types differ, and a planted cluster sensitises."""
    names, kind = [f"DRUG_{number + 1}" for number in range(_DRUGS)], samples["type"].to_numpy()
    values = rng.standard_normal((len(kind), _DRUGS)) + rng.normal(0, 0.5, (len(kind), 1))
    values += rng.normal(2, 1, (kind.max() + 1, _DRUGS))[kind]
    for row, carriers in _planted(truth, samples, "drug"):
        values[:, names.index(row["target"])] -= 1.5 * carriers
    values[rng.random(values.shape) < 0.1] = np.nan
    return (
        pl.DataFrame(values.round(3), names, orient="row").fill_nan(None).insert_column(0, samples["sample"])
    )


def planted_survival(truth: pl.DataFrame) -> pl.DataFrame:
    """The row of truth for survival: patients with the first suppressor mutated die sooner."""
    return truth.filter(kind="suppressor").head(1).with_columns(kind=pl.lit("survival"), target=pl.lit("OS"))


def draw_survival(samples: pl.DataFrame, truth: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Each sample's patient's overall survival, in cBioPortal's columns.

    Times are Weibull's, with a hazard that rises with age and stage, and are censored evenly between 1 and 8 years.
    """
    risk = 0.03 * (samples["age"].to_numpy() - 62) + 0.35 * samples["stage"].to_numpy()
    for _, carriers in _planted(truth, samples, "survival"):
        risk += np.log(_HAZARD_RATIO) * carriers
    patient = samples["patient"].to_numpy()
    death = 110 * (rng.exponential(size=len(patient))[patient] / np.exp(risk)) ** 0.8
    last_seen = rng.uniform(12, 96, len(patient))[patient]
    return pl.DataFrame(
        {
            "OS_MONTHS": np.minimum(death, last_seen).round(1),
            "OS_STATUS": np.where(death <= last_seen, "1:DECEASED", "0:LIVING"),
        }
    )


def _planted(
    truth: pl.DataFrame, samples: pl.DataFrame, kind: str
) -> Iterator[tuple[dict, NDArray[np.bool_]]]:
    for row in truth.filter(kind=kind).iter_rows(named=True):
        yield row, samples["sample"].is_in(row["samples"]).to_numpy()[samples["patient"].to_numpy()]
