"""What the atlas leads one to expect of each gene's selection in a new cohort."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import logit

from oncoscale.arrays import Floats, Ints
from oncoscale.atlas.likeness import driver_posterior
from oncoscale.atlas.model import Atlas
from oncoscale.atlas.support import Support
from oncoscale.cohort.mutations import CLASSES
from oncoscale.drivers.roles import SHARES, SUPPRESSOR
from oncoscale.mutations.grid import (
    ALTERING,
    FREQUENCIES,
    IN_CHANNEL,
    MISSENSE,
    TRUNCATING,
    normalised,
    relative,
)
from oncoscale.mutations.sites import stored_residues

#: The median frequency of a driver gene of which nothing else is known, and the standard deviation of its log.
USUAL_FREQUENCY, FREQUENCY_SD = 0.015, 1.3
#: A suppressor is lost anywhere along it, so its frequency rises with this power of its length over the usual one.
USUAL_LENGTH, LENGTH_POWER = 500, 0.7
#: How common each of `SHARES` is among driver genes. A third are never selected by truncation, and few only seldom.
USUAL_SHARES = normalised(np.array([10, 0.1, 0.1, 0.5, 1, *[2] * (len(SHARES) - 5)]))
#: The odds that a gene is selected by truncation at all are exp(-this x the share of its drivers at known residues).
FOCUS_SLOPE = 4
#: The chance that a gene of the atlas drives any one of its types.
TYPE_SHARE = 0.1
#: The odds that an oncogene, and a suppressor, drives a new type whatever its record. With these, the atlas's rarest
#: drivers are expected as often as a type that is left out shows them.
NEW_TYPE = (0.015, 0.03)
#: The variance of a type's neutral count, over its mean squared, beyond Poisson noise.
OVERDISPERSION = 0.2
#: A gene's neutral rate counts for this many mutations, against those in the types that it does not drive.
RATE_WEIGHT = 25
#: Between cancer types, the standard deviation of a driver's log frequency and of the logit of its truncating share.
DRIFT = 0.6
#: The chance that a gene's truncating share has nothing to do with that in the atlas.
UNRELATED = 1e-4
ROUNDS = 3


def _bell(values: Floats, centres: Floats, deviation: float) -> Floats:
    """Centres x values: normal weights that sum to 1."""
    return normalised(np.exp(-0.5 * ((values - centres[:, None]) / deviation) ** 2))


def _drift(values: Floats, shift: Floats | float) -> Floats:
    """Transitions between the points of a grid. The first point, which is zero, stays where it is.

    ``shift`` times half the variance is taken off each centre, so that the mean stays where it was too.
    """
    moves = np.eye(len(values) + 1)
    moves[1:, 1:] = _bell(values, values - shift * DRIFT**2 / 2, DRIFT)
    return moves


def _selected(log_medians: Floats) -> Floats:
    """Medians x `FREQUENCIES`: log-normal distributions."""
    return np.pad(_bell(np.log(FREQUENCIES[1:]), log_medians, FREQUENCY_SD), ((0, 0), (1, 0)))


#: The distribution over `FREQUENCIES` of a gene that is known only to be a driver.
SELECTED = _selected(np.log([USUAL_FREQUENCY]))[0]
_NEUTRAL = np.eye(len(FREQUENCIES))[0]


@dataclass(frozen=True)
class GenePrior:
    """A row for each gene.

    Attributes
    ----------
    frequency, share
        Its distributions over `FREQUENCIES` and over `SHARES`.
    excess, at_known
        Its mutations beyond chance in the atlas, by non-silent class; and those of them at its known residues.
    """

    frequency: Floats
    share: Floats
    excess: Floats
    at_known: Floats


def gene_prior(entries: pl.Series, support: Support | None) -> GenePrior:
    """The prior of the genes with these rows of the atlas. One that it does not know as a driver is neutral.

    A gene's mutations fall in three parts: the two channels, and its known residues apart. The truncating share s has
    the binomial likelihood of `roles` in each type, raised to the posterior that the gene drives that type. A type's
    frequency f has a quasi-Poisson likelihood, with the mean e_j + N f s_j in part j for its N tumours. The types are
    taken as draws from one distribution of f for the gene, which a few steps of EM fit, and a new cohort as one more.
    """
    count = len(entries)
    prior = GenePrior(
        np.tile(_NEUTRAL, (count, 1)),
        np.tile(USUAL_SHARES, (count, 1)),
        np.zeros((count, len(IN_CHANNEL))),
        np.zeros(count),
    )
    if support is None:
        return prior
    atlas = support.atlas
    known = entries.is_in(atlas.selection["entry"].implode()).fill_null(False).to_numpy()
    rows, inverse = np.unique(entries.filter(known).to_numpy(), return_inverse=True)
    for name, values in vars(_fitted(atlas, rows.astype(np.int64))).items():
        getattr(prior, name)[known] = values[inverse]
    return prior


def _fitted(atlas: Atlas, entries: Ints) -> GenePrior:
    """The prior of some of the atlas's drivers."""
    length, place = atlas.genes["length"].to_numpy()[entries], np.full(len(atlas.genes), -1)
    place[entries] = np.arange(len(entries))

    def by_type(table: pl.DataFrame, *columns: str) -> Floats:
        """Genes x types x columns, summed over the table's rows."""
        sums, row = np.zeros((len(entries), len(atlas.types), len(columns))), place[table["entry"].to_numpy()]
        column = table["type"].cast(pl.Enum(atlas.types["type"])).to_physical().to_numpy()
        np.add.at(sums, (row[row >= 0], column[row >= 0]), table.select(columns).to_numpy()[row >= 0])
        return sums

    counts = [f"{part}_{name}" for part in ("observed", "expected") for name in CLASSES[1:]]
    log_p, observed, expected = np.split(
        by_type(atlas.selection, "log_p", *counts), [1, len(CLASSES)], axis=2
    )
    drives = driver_posterior(10**log_p, TYPE_SHARE)
    hits, reach = np.moveaxis(by_type(stored_residues(atlas).filter("known"), "tumours", "reach"), 2, 0)
    by_chance = expected[..., MISSENSE] * np.minimum(reach.sum(axis=1) / length, 1)[:, None]
    observed[..., MISSENSE] = np.maximum(observed[..., MISSENSE] - hits, 0)
    expected[..., MISSENSE] -= by_chance
    # An excess of missense changes in the types that a gene does not drive is an error in its neutral rate.
    seen, usual = (
        ((1 - drives) * part).sum(axis=1)[:, MISSENSE] + RATE_WEIGHT for part in (observed, expected)
    )
    expected[..., MISSENSE] *= np.maximum(seen / usual, 1)[:, None]
    # An excess that is small beside the neutral count may be an error in that.
    excess = np.maximum((drives * (observed - expected * (1 + OVERDISPERSION))).sum(axis=1), 0)
    at_known = hits.sum(axis=1)
    excess[:, MISSENSE] += at_known
    observed = np.dstack([observed @ IN_CHANNEL, hits])
    expected = np.dstack([expected @ IN_CHANNEL, by_chance]) + 1e-3
    share = _share(
        observed, expected * (1 + OVERDISPERSION, 1, 1), drives, at_known / (excess.sum(axis=1) + 1)
    )
    truncating, focus = share @ SHARES, at_known / (excess @ IN_CHANNEL[:, ALTERING] + 1)
    split = np.column_stack([(1 - truncating) * (1 - focus), truncating, (1 - truncating) * focus])
    frequency = _frequency(observed, expected, atlas.types["tumours"].to_numpy(), split)
    suppressor = share @ SUPPRESSOR
    anew = _selected(np.log(USUAL_FREQUENCY) + suppressor * LENGTH_POWER * np.log(length / USUAL_LENGTH))
    return GenePrior(
        normalised(frequency + np.interp(suppressor, (0, 1), NEW_TYPE)[:, None] * anew),
        (1 - UNRELATED) * share @ _drift(logit(SHARES[1:]), 1 - 2 * SHARES[1:]) + UNRELATED * USUAL_SHARES,
        excess,
        at_known,
    )


def _share(observed: Floats, expected: Floats, drives: Floats, focus: Floats) -> Floats:
    """Genes x `SHARES`, from counts by gene, type and part, and each gene's share of drivers at known residues."""
    neutral, total = expected.sum(axis=2, keepdims=True), observed.sum(axis=2, keepdims=True)
    excess, truncating = np.maximum(total - neutral, 1), observed[..., [TRUNCATING]]
    chance = (expected[..., [TRUNCATING]] + SHARES * excess) / (neutral + excess)
    fit = truncating * np.log(chance) + (total - truncating) * np.log1p(-chance)
    fit = (drives * fit / (1 + OVERDISPERSION * neutral)).sum(axis=1)
    return normalised(USUAL_SHARES * relative(fit - FOCUS_SLOPE * np.outer(focus, SHARES > 0)))


def _frequency(observed: Floats, expected: Floats, tumours: Ints, split: Floats) -> Floats:
    """Genes x `FREQUENCIES`, from counts by gene, type and part, and the parts' shares of each gene's drivers.

    A type counts by its tumours, since the large types are the common cancers, and the best measured.
    """
    mean = expected[..., None] + (tumours[:, None] * split[:, None])[..., None] * FREQUENCIES
    fit = (observed[..., None] * np.log(mean) - mean) / (1 + OVERDISPERSION * expected[..., None])
    likelihood, size = relative(fit.sum(axis=2)), tumours / tumours.mean()
    start = (1 - TYPE_SHARE) * _NEUTRAL + TYPE_SHARE * SELECTED
    weights, moves = np.tile(start, (len(observed), 1)), _drift(np.log(FREQUENCIES[1:]), 1)
    for _ in range(ROUNDS):
        weights = (size @ normalised(likelihood * weights[:, None]) @ moves + start) / (len(size) + 1)
    return weights
