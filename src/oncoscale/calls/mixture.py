"""The mixture that says where each distinct change comes from, fitted to one source by expectation-maximisation.

Change j of gene g has one of five origins c. Given the gene's state s, which sets the shares w(s, c), its likelihood
is the sum over c of ``w(s, c) * kind(c, j) * count(c, j) * signs(c, j)``, relative to a passenger's kind and signs.
Only recurrent changes teach the model what errors are like, and which genes have them; single calls are judged after.
The manual's page on calls gives each factor.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from oncoscale.arrays import Floats, Ints, sums
from oncoscale.calls import priors, signs
from oncoscale.calls.changes import EFFECTS, KINDS, SUBSTITUTIONS, Changes
from oncoscale.calls.priors import ARTEFACT, FREE, MUTABLE, PASSENGER, PRIOR_CHANGES, SELECTED
from oncoscale.stats.combine import SMALLEST

#: The rounds of one fit, and the most fits. If recurrent errors are more than the last share of a source's calls, its
#: single calls are judged too, and it is fitted again with the errors taken out of what is usual for each tumour.
ROUNDS, FITS, NOISY = 8, 3, 0.005

#: Selection states x `EFFECTS`, and proneness states x free origins. The first state of each is the ordinary one.
_SELECTED = np.pad(priors.DRIVERS + priors.OTHER_SELECTED, ((1, 0), (1, 0)))
_PRONE = np.pad(priors.PRONE, ((1, 0), (0, 1)))
_PRONE_TO_ARTEFACTS = _PRONE[:, ARTEFACT - MUTABLE] > 0
#: Mutable sites and artefacts favour kinds of change of their own. Inherited variants are like passengers.
_OWN_KINDS = np.array([[True], [True], [False]])
#: Each kind's group: 0 for a substitution, 1 for the rest.
_GROUP = (np.arange(len(KINDS)) >= SUBSTITUTIONS).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Fit:
    """What the mixture says of each change.

    Attributes
    ----------
    posterior
        Origins x changes.
    chance_carriers
        The carriers with which a passenger is as probable as the change is under all origins but selection,
        and at least those that the tests allow an uneven site.
    reach
        The chance that the most mutable site of its kind, once it recurs, has as many carriers.
    ratios
        For each kind of evidence, patterns x changes: the log likelihood ratios.
    prone, driver
        The chances that the change's gene is prone to artefacts, and that it is a driver.
    kind_ratio
        For each of `KINDS`, its share of the artefacts over its share of all changes.
    """

    posterior: Floats
    chance_carriers: Floats
    reach: Floats
    ratios: dict[str, Floats]
    prone: Floats
    driver: Floats
    kind_ratio: Floats


def fit_mixture(changes: Changes) -> Fit:
    """Fit the shares of the origins, and what each is like, to one source."""
    model, ratios = _Model(changes), signs.fixed_ratios(changes)
    wrong = np.zeros(len(changes.change))
    for _ in range(FITS):
        ratios |= signs.tumour_ratios(changes, wrong)
        fit = model.fit(ratios)
        if not model.noisy:
            break
        wrong = fit.posterior[ARTEFACT:].sum(axis=0)[changes.change]
    return fit


def _selected_law(k: Ints | int, effect: Ints | slice) -> Floats:
    """The chance of k carriers for a selected change. Of those that can recur, one in k has k or more."""
    return priors.RECURRING[effect] / (k * (k + 1.0)) + (1 - priors.RECURRING[effect]) * (k == 1)


def _free_laws(k: Ints) -> Floats:
    """`priors.LAWS` x changes: the chance of k carriers, given two or more."""
    survival = [np.exp(-priors.LAWS @ [np.log(at), np.log(at) ** 2]) for at in (k - 1.0, k + 0.0)]
    return survival[0] - survival[1]


def _bounded(repeats: Ints, again: Floats) -> Floats:
    """Repeats, cut where a passenger's chance of so many would underflow."""
    return np.minimum(repeats, np.log(SMALLEST) / 2 / np.log(again))


def _by_cell(values: Floats, cell: Ints, size: int = 0) -> Floats:
    """Sums along the last axis, by cell."""
    rows = values.reshape(int(np.prod(values.shape[:-1])), len(cell))
    return np.array([sums(cell, row, size) for row in rows]).reshape(*values.shape[:-1], -1)


def _own_level(before: Floats, after: Floats, gene: Ints) -> Floats:
    """For each single call, the factor by which its gene has more errors than its state says.

    ``before`` and ``after`` are the odds that a call is an error, without and with its signs. At the factor,
    both expect as many errors, so it stays 1 where the signs say nothing.
    """
    factor = np.ones(len(gene))
    for _ in range(ROUNDS**2):
        expected, seen = (np.bincount(gene, odds / (odds + 1 / factor)) + 1 for odds in (before, after))
        factor *= (seen / expected)[gene]
    return np.minimum(factor, priors.MOST_SINGLES)


class _Model:
    """The state of the fit. ``repeated`` and ``single`` index the changes; the rounds work on the former alone."""

    def __init__(self, changes: Changes) -> None:
        self.changes, size = changes, len(changes.gene)
        self.repeated, self.single = (
            np.flatnonzero(changes.carriers > 1),
            np.flatnonzero(changes.carriers == 1),
        )
        self.k, self.kind = changes.carriers[self.repeated], changes.kind[self.repeated]
        self.genes, self.gene = np.unique(changes.gene[self.repeated], return_inverse=True)
        self.gene_kind, self.gene_group = (
            np.unique(self.gene * len(KINDS) + each, return_inverse=True)[1]
            for each in (self.kind, _GROUP[self.kind])
        )
        cells = (changes.gene * len(EFFECTS) + changes.effect)[self.single]
        self.singles = np.bincount(cells, minlength=(changes.gene[-1] + 1) * len(EFFECTS)).reshape(
            -1, len(EFFECTS)
        )
        self.kinds, effects = (
            (np.bincount(values, minlength=len(names)) + 1) / (size + len(names))
            for values, names in ((changes.kind, KINDS), (changes.effect, EFFECTS))
        )
        # A file without indels cannot show selected ones.
        selected = _SELECTED * (np.bincount(changes.effect, minlength=len(EFFECTS)) > 0)
        self.neutral, self.enrichment = 1 - selected.sum(axis=1), selected / effects
        self.once_selected = self.enrichment * _selected_law(1, slice(None))
        # Selection needs certain changes, however seldom the spectrum makes them.
        self.unusual, bases = np.ones(len(KINDS)), self.kinds[: KINDS.index("substitution")]
        self.unusual[: len(bases)] = (1 + bases.mean() / bases) / 2
        self.expected = priors.EXPECTED_FREE * size / (size + priors.SMALL_SOURCE)
        self.mean = changes.density * changes.rate
        self.room = sums(changes.kind, self.mean, len(KINDS))
        self.laws = _free_laws(self.k)
        # The fit starts with an even share of each recurrent change for each origin but selection, and light tails.
        steep = self.laws * np.exp(priors.LAWS.sum(axis=1, keepdims=True)) ** 3
        self.posterior = np.outer(np.arange(5) != SELECTED, np.full(len(self.k), 1 / 4))
        self.by_law = np.tile(steep / steep.sum(axis=0), (len(_OWN_KINDS), 1, 1))
        self.anywhere = self.posterior[FREE] / 2
        self.states = np.zeros((len(self.genes), len(_SELECTED), len(_PRONE)))
        self.weights = dict(priors.WEIGHTS)
        self.singles_ratio = np.array([0, 1, 1]) * np.sqrt(priors.MOST_SINGLES)

    def fit(self, ratios: dict[str, Floats]) -> Fit:
        tables = {name: np.exp(values[:, self.repeated]) for name, values in ratios.items()}
        for _ in range(ROUNDS):
            self._maximise()
            self._expect(tables)
        posterior = np.zeros((len(self.posterior), len(self.mean)))
        posterior[PASSENGER], posterior[:, self.repeated] = 1, self.posterior
        self.noisy = self.posterior[ARTEFACT:].sum(axis=0) @ self.k > NOISY * len(self.changes.change)
        if self.noisy:
            posterior[:, self.single] = self._singles(ratios)
        genes = np.zeros((2, len(self.singles)))
        genes[:, self.genes] = (
            self.states.sum(axis=1) @ _PRONE_TO_ARTEFACTS,
            self.states[:, 1:].sum(axis=(1, 2)),
        )
        prone, driver = genes[:, self.changes.gene]
        again = self._again(slice(None))
        fewer = np.log1p(posterior[FREE].sum(axis=0) / posterior[PASSENGER]) / -np.log(again)
        chance = 1 + _bounded(self.changes.carriers - 1, again) - fewer
        chance = np.maximum(chance, 1 + priors.USUALLY_MUTABLE * self.mean)
        return Fit(
            posterior,
            chance,
            self._reach(slice(None)),
            ratios,
            prone,
            driver,
            self.kind_ratio[ARTEFACT - MUTABLE],
        )

    def _again(self, rows: Ints | slice, times: float = 1) -> Floats:
        odds = times * self.mean[rows] * self.overdispersion[self.changes.kind[rows]]
        return odds / (1 + odds)

    def _reach(self, rows: Ints | slice) -> Floats:
        return self._again(rows, priors.MOST_MUTABLE) ** (self.changes.carriers[rows] - 2.0)

    def _maximise(self) -> None:
        """Each origin's numbers of carriers and kinds of change, and how common it is.

        A change is held against what the other genes show, so that a driver's hotspots cannot accuse each other.
        """
        k, kind, group = self.k, self.kind, _GROUP[self.kind]
        passenger, free = self.posterior[PASSENGER] + self.posterior[MUTABLE], self.posterior[FREE]
        repeats = sums(kind, passenger * (k - 1), len(KINDS))
        room = self.room - sums(kind, (1 - passenger) * self.mean[self.repeated], len(KINDS))
        self.overdispersion = np.minimum(
            (repeats + PRIOR_CHANGES) / (room + PRIOR_CHANGES), priors.MOST_DISPERSION
        )

        own = free * _OWN_KINDS
        usual = (self.kinds + _GROUP / _GROUP.sum() * np.where(_OWN_KINDS, 1, _GROUP @ self.kinds)) / 2
        kinds = _by_cell(own, kind, len(KINDS)) + priors.USUAL_KINDS * usual
        self.kind_ratio = kinds / kinds.sum(axis=1, keepdims=True) / self.kinds
        within = kinds[:, kind] - _by_cell(own, self.gene_kind)[:, self.gene_kind]
        within /= _by_cell(kinds, _GROUP)[:, group] - _by_cell(own, self.gene_group)[:, self.gene_group]

        members = self.by_law * free[:, None, :]
        counts = _by_cell(members, group, 2) + self.expected / 2 * priors.LAW_SHARES[:, None]
        others = counts[:, :, group] - _by_cell(members, self.gene_group)[:, :, self.gene_group]
        carriers = others * self.laws
        self.by_law = carriers / carriers.sum(axis=1, keepdims=True)
        singles = self.singles_ratio * (counts.sum(axis=2) @ _free_laws(np.array([2]))[:, 0])
        total = counts.sum(axis=(1, 2)) + singles
        self.once = singles / total
        self.free = carriers.sum(axis=1) / total[:, None] * within / self.kinds[kind]
        self.free[0] *= np.where(group, 1, self._reach(self.repeated))
        self.level = total * (self.anywhere.sum(axis=1) + 1) / (free.sum(axis=1) + 1) / len(self.mean)
        self.level /= max(1, 2 * self.level.sum())

    def _signs(self, tables: dict[str, Floats]) -> dict[str, Floats]:
        """For each kind of evidence, its likelihood ratio under each origin but the passenger."""
        return {
            name: (weights / weights.sum(axis=1, keepdims=True)) @ tables[name]
            for name, weights in self.weights.items()
        }

    def _shares(self) -> tuple[Floats, Floats]:
        """For each proneness state: the share of passengers and selected changes, and that of each free origin."""
        rest = 1 - _PRONE.sum(axis=1)
        return rest * (1 - self.level.sum()), _PRONE + np.outer(rest, self.level)

    def _state_prior(self) -> Floats:
        """Each gene's log odds of each state. The number of drivers is not fitted, or errors would pass for them.

        The few paralogous genes are expected to hold as many of those prone to artefacts as all the others do.
        """
        scale = np.sqrt((self.changes.tumour.max() + 1) / priors.USUAL_TUMOURS)
        drivers = np.append(len(self.singles), priors.EXPECTED_DRIVERS * scale)
        group = self.changes.paralogous[self.genes].astype(np.int64)
        sizes = np.bincount(self.changes.paralogous, minlength=2)[:, None] + 1
        found = self.states.sum(axis=1)
        expected = (
            self.expected + priors.PRONE_PER_ERROR * self.posterior[ARTEFACT:].sum() * _PRONE_TO_ARTEFACTS
        )
        odds = np.where(
            _PRONE_TO_ARTEFACTS,
            (_by_cell(found.T, group, 2).T + expected / 2) / sizes,
            (found.sum(axis=0) + expected) / sizes.sum(),
        )
        odds[:, 0] = 1
        return np.log(drivers[:, None] * odds[group, None, :])

    def _expect(self, tables: dict[str, Floats]) -> None:
        """The posterior of each gene's state and of each recurrent change's origin."""
        k, effect = self.k, self.changes.effect[self.repeated]
        factors, again = self._signs(tables), self._again(self.repeated)
        shown = np.prod(list(factors.values()), axis=0)
        somatic, free_shares = self._shares()
        passenger = np.outer((1 - again) * again ** _bounded(k - 1, again), self.neutral)
        selected = (
            self.enrichment.T[effect]
            * (_selected_law(k, effect) * shown[0] * self.unusual[self.kind])[:, None]
        )
        free = self.free * shown[1:]
        mixed = (passenger + selected)[:, :, None] * somatic + (free_shares @ free).T[:, None, :]
        # Single calls speak for selection by their effects, and against proneness by not recurring.
        once = (self.neutral + self.once_selected.T)[:, :, None] * somatic + free_shares @ self.once
        evidence = np.tensordot(self.singles[self.genes], np.log(once), 1)
        evidence += np.add.reduceat(np.log(mixed), np.flatnonzero(np.diff(self.gene, prepend=-1)))
        self.states = softmax(evidence + self._state_prior(), axis=(1, 2))
        share = self.states[self.gene] / mixed
        by_driver, by_prone = share @ somatic, share.sum(axis=1)
        ordinary = [(by_driver * each).sum(axis=1) for each in (passenger, selected)]
        self.posterior = np.vstack([*ordinary, free * (by_prone @ free_shares).T])
        self.anywhere = free * (by_prone @ (free_shares - _PRONE)).T
        errors = (np.arange(SELECTED, len(self.posterior)) >= ARTEFACT)[:, None]
        for name in priors.FITTED:
            usual = self.weights[name] / self.weights[name].sum(axis=1, keepdims=True)
            used = usual * ((self.posterior[SELECTED:] / factors[name]) @ tables[name].T)
            self.weights[name] = priors.WEIGHTS[name] + used * errors

    def _singles(self, ratios: dict[str, Floats]) -> Floats:
        """The posterior of the origin of each change with one carrier, and how many of them are errors."""
        changes, rows = self.changes, self.single
        somatic, free_shares = self._shares()
        states = np.zeros((len(self.singles), len(_SELECTED), len(_PRONE)))
        states[:, 0, 0], states[self.genes] = 1, self.states
        gene, kind, by_driver = changes.gene[rows], changes.kind[rows], states @ somatic
        factors = self._signs({name: np.exp(values[:, rows]) for name, values in ratios.items()})
        like = np.empty((len(self.posterior), len(rows)))
        like[PASSENGER] = (by_driver @ self.neutral)[gene] * (1 - self._again(rows))
        like[SELECTED] = (by_driver @ self.once_selected)[gene, changes.effect[rows]] * self.unusual[kind]
        like[FREE] = (states.sum(axis=1) @ free_shares * self.once).T[:, gene]
        prone = np.flatnonzero((states.sum(axis=1) @ _PRONE_TO_ARTEFACTS > 0.5)[gene])
        before = like[ARTEFACT, prone] / like[:ARTEFACT, prone].sum(axis=0) / self.singles_ratio[1]
        like[FREE] *= self.kind_ratio[:, kind]
        for factor in factors.values():
            like[SELECTED:] *= factor
        twice = self.posterior[ARTEFACT:] @ (self.k == 2) + self.expected
        for _ in range(FITS):
            ratio = np.clip(like[ARTEFACT:] @ (1 / like.sum(axis=0)) / twice, SMALLEST, priors.MOST_SINGLES)
            like[ARTEFACT:] *= (ratio / self.singles_ratio[1:])[:, None]
            self.singles_ratio[1:] = ratio
        # In a prone gene, errors that do not recur follow the kinds of the others only half of the time.
        like[ARTEFACT, prone] *= (1 + 1 / self.kind_ratio[ARTEFACT - MUTABLE, kind[prone]]) / 2
        after = like[ARTEFACT, prone] / like[:ARTEFACT, prone].sum(axis=0)
        like[ARTEFACT, prone] *= _own_level(before * self.singles_ratio[1], after, gene[prone])
        return like / like.sum(axis=0)
