"""The mixture that says where each distinct change comes from, fitted to one source by expectation-maximisation.

Change j of gene g has one of five origins c. Given the gene's state s, which sets the shares w(s, c), its likelihood
is the sum over c of ``w(s, c) * kind(c, j) * count(c, j) * signs(c, j)``, relative to a passenger's kind and signs.
Only recurrent changes teach the model what errors are like, and which genes have them; single calls are judged after.
The manual's page on calls gives each factor.
"""

from dataclasses import dataclass
from functools import partial
from operator import methodcaller
from typing import NamedTuple

import numpy as np

from oncoscale.arrays import Floats, Ints, Mask, run_starts, sums
from oncoscale.calls import priors
from oncoscale.calls.changes import EFFECTS, KINDS, SUBSTITUTIONS, Changes, Chosen
from oncoscale.calls.priors import ARTEFACT, FREE, MUTABLE, PASSENGER, PRIOR_CHANGES, SELECTED
from oncoscale.calls.signs import FixedSigns, TumourSigns
from oncoscale.parallel import local_map
from oncoscale.stats.combine import SMALLEST

#: The rounds of one fit, and the most fits. If recurrent errors are more than the last share of a source's calls, its
#: single calls are judged too, and it is fitted again with the errors taken out of what is usual for each tumour.
ROUNDS, FITS, NOISY = 8, 3, 0.005
#: About how many recurrent changes, and single ones, are worked on at once, so that their tables stay small.
_BLOCK, _SINGLES_BLOCK = 20_000, 50_000

#: Selection states x `EFFECTS`, and proneness states x free origins. The first state of each is the ordinary one.
_SELECTED = np.pad(priors.DRIVERS, ((1, 0), (1, 0)))
_PRONE = np.pad(priors.PRONE, ((1, 0), (0, 1)))
_PRONE_TO_ARTEFACTS = _PRONE[:, ARTEFACT - MUTABLE] > 0
#: Mutable sites and artefacts favour kinds of change of their own. Inherited variants are like passengers.
_OWN_KINDS = np.array([[True], [True], [False]])
#: Each kind's group: 0 for a substitution, 1 for the rest.
_GROUP = (np.arange(len(KINDS)) >= SUBSTITUTIONS).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Fit:
    """What the mixture says of some ``changes``.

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
        For each kind of evidence, patterns x changes: the likelihood ratios.
    prone, driver
        The chances that the change's gene is prone to artefacts, and that it is a driver.
    kind_ratio
        For each of `KINDS`, its share of the artefacts over its share of all changes.
    """

    changes: Chosen
    posterior: Floats
    chance_carriers: Floats
    reach: Floats
    ratios: dict[str, Floats]
    prone: Floats
    driver: Floats
    kind_ratio: Floats


def fit_mixture(changes: Changes) -> list[Fit]:
    """Fit the shares of the origins, and what each is like, to one source.

    Gives the recurrent changes and then, if the source is noisy, the single ones, in blocks of genes.
    """
    model, fixed, wrong = _Model(changes), FixedSigns(changes), None
    singles: list[_Signed] = []
    local_map(methodcaller("read", fixed), model.blocks)
    for _ in range(FITS):
        fitted = TumourSigns(changes, wrong)
        local_map(methodcaller("read", fitted), model.blocks)
        fits = model.fit()
        if not model.noisy:
            break
        if not singles:
            parts = _by_genes(changes, changes.carriers == 1, _SINGLES_BLOCK)
            singles = local_map(lambda places: _Signed(changes.take(places)), parts)
            local_map(methodcaller("read", fixed), singles)
        local_map(methodcaller("read", fitted), singles)
        fits += model.of_singles(singles)
        wrong = np.empty(len(changes.change))
        for fit in fits:
            wrong[fit.changes.rows] = fit.posterior[ARTEFACT:].sum(axis=0)[fit.changes.change]
    return fits


def _by_genes(changes: Changes, chosen: Mask, size: int) -> list[Ints]:
    """The numbers of the chosen changes, in blocks of whole genes of about this size."""
    places = np.flatnonzero(chosen)
    genes = changes.gene[places]
    cuts = np.unique(np.searchsorted(genes, genes[size::size]))
    return np.split(places, cuts[cuts > 0])


def _selected_law(k: Ints | int, effect: Ints | slice, odds: Floats | float = 0.0) -> Floats:
    """The chance of k carriers for a selected change.

    Of those that can be hotspots, one in k has k or more. The others have these ``odds`` of each further carrier.
    """
    share, again = priors.RECURRING[effect], odds / (1 + odds)
    return share / (k * (k + 1.0)) + (1 - share) * (1 - again) * again ** (k - 1.0)


def _free_laws(k: Ints) -> Floats:
    """`priors.LAWS` x changes: the chance of k carriers, given two or more."""
    survival = [np.exp(-priors.LAWS @ [np.log(at), np.log(at) ** 2]) for at in (k - 1.0, k + 0.0)]
    return survival[0] - survival[1]


def _bounded(repeats: Ints, again: Floats) -> Floats:
    """Repeats, cut where a passenger's chance of so many would underflow."""
    return np.minimum(repeats, np.log(SMALLEST) / 2 / np.log(again))


def _by_cell(values: Floats, cell: Ints, size: int) -> Floats:
    """Sums along the last axis, by cell."""
    rows = values.reshape(int(np.prod(values.shape[:-1])), len(cell))
    return np.array([sums(cell, row, size) for row in rows]).reshape(*values.shape[:-1], size)


class _Totals(NamedTuple):
    """Sums over recurrent changes, weighted by the posterior, from which the parameters of a source follow.

    ``repeats`` and ``room`` are by kind: the passengers' further carriers, and the mean of the changes that are none.
    ``kinds`` and ``laws`` are the free origins by kind, and by law and group; ``anywhere`` is their part that owes
    nothing to a prone gene. ``prone`` counts genes by whether they are paralogous and by proneness. ``errors`` is for
    each origin of errors: its changes, its calls, and its changes with two carriers.
    """

    repeats: Floats
    room: Floats
    kinds: Floats
    laws: Floats
    free: Floats
    anywhere: Floats
    prone: Floats
    errors: Floats


class _Signed:
    """The changes of some genes, with the likelihood ``ratios`` of the signs that have been read."""

    def __init__(self, changes: Chosen) -> None:
        self.changes = changes
        self.ratios: dict[str, Floats] = {}

    def read(self, evidence: FixedSigns | TumourSigns) -> None:
        self.ratios |= {name: np.exp(table) for name, table in evidence.ratios(self.changes).items()}


class _Block(_Signed):
    """The recurrent changes of some genes, and the state of their fit. Changes are each table's last axis."""

    def __init__(self, changes: Chosen) -> None:
        super().__init__(changes)
        self.k, self.kind = changes.carriers, changes.kind
        self.starts = run_starts(changes.gene)
        self.genes, self.sizes = changes.gene[self.starts], np.diff(self.starts, append=len(self.k))
        gene = np.arange(len(self.genes)).repeat(self.sizes)
        self.gene_kind, self.gene_group = gene * len(KINDS) + self.kind, gene * 2 + _GROUP[self.kind]
        self.laws = _free_laws(self.k)
        self.selected_law = _selected_law(self.k, changes.effect, priors.MOST_DISPERSION * changes.mean)
        # The fit starts with an even share of each recurrent change for each origin but selection, and light tails.
        steep = self.laws * np.exp(priors.LAWS.sum(axis=1, keepdims=True)) ** 3
        self.posterior = np.outer(np.arange(5) != SELECTED, np.full(len(self.k), 1 / 4))
        self.states = np.zeros((len(self.genes), len(_SELECTED), len(_PRONE)))
        self._add_up(steep / steep.sum(axis=0), self.posterior[FREE] / 2)

    def _add_up(self, by_law: Floats, anywhere: Floats) -> None:
        """Take the `_Totals`, and each gene's own part of their ``kinds`` and ``laws``."""
        free, genes = self.posterior[FREE], len(self.genes)
        passenger = self.posterior[PASSENGER] + self.posterior[MUTABLE]
        self.own_kinds = _by_cell(free * _OWN_KINDS, self.gene_kind, genes * len(KINDS))
        self.own_laws = _by_cell(by_law * free[:, None, :], self.gene_group, genes * 2)
        paralogous = self.changes.paralogous[self.genes].astype(np.int64)
        self.totals = _Totals(
            repeats=sums(self.kind, passenger * (self.k - 1), len(KINDS)),
            room=sums(self.kind, (1 - passenger) * self.changes.mean, len(KINDS)),
            kinds=self.own_kinds.reshape(len(free), genes, len(KINDS)).sum(axis=1),
            laws=self.own_laws.reshape(len(free), len(self.laws), genes, 2).sum(axis=2),
            free=free.sum(axis=1),
            anywhere=anywhere.sum(axis=1),
            prone=_by_cell(self.states.sum(axis=1).T, paralogous, 2).T,
            errors=np.array([np.ones(len(self.k)), self.k, self.k == 2]) @ self.posterior[ARTEFACT:].T,
        )

    def _free(self, model: "_Model") -> tuple[Floats, Floats]:
        """Each free origin's likelihood of each change's kind and carriers, and the shares of its laws in that.

        A change is held against what the other genes show, so that a driver's hotspots cannot accuse each other.
        """
        genes = len(self.genes)
        kinds = np.tile(model.free_kinds, genes) - self.own_kinds
        groups = kinds.reshape(len(kinds), genes, len(KINDS)) @ np.eye(2)[_GROUP]
        within = kinds.take(self.gene_kind, axis=1) / groups.reshape(len(kinds), -1).take(
            self.gene_group, axis=1
        )
        carriers = (np.tile(model.free_laws, genes) - self.own_laws).take(self.gene_group, axis=2) * self.laws
        total = carriers.sum(axis=1)
        free = total / model.free_total[:, None] * within / model.kinds[self.kind]
        free[0] *= np.where(_GROUP[self.kind], 1, model.reach(self.changes))
        return free, carriers / total[:, None]

    def expect(self, model: "_Model") -> dict[str, Floats]:
        """The posterior of each gene's state and of each change's origin. Gives each fitted pattern's use by origin."""
        k, effect = self.k, self.changes.effect
        factors, again = model.signs(self.ratios), model.again(self.changes)
        shown = np.prod(list(factors.values()), axis=0)
        somatic, free_shares = model.shares()
        passenger = (1 - again) * again ** _bounded(k - 1, again)
        selected = self.selected_law * shown[0] * model.unusual[self.kind]
        free, by_law = self._free(model)
        free *= shown[1:]
        by_state = model.neutral[:, None] * passenger, model.enrichment.take(effect, axis=1) * selected
        mixed = np.add(*by_state)[:, None, :] * somatic[:, None]
        mixed += free_shares @ free
        # Single calls speak for selection by their effects, and against proneness by not recurring.
        once = (model.neutral + model.once_selected.T)[:, :, None] * somatic + free_shares @ model.once
        evidence: Floats = np.tensordot(model.singles[self.genes], np.log(once), 1)
        evidence += np.add.reduceat(np.log(mixed), self.starts, axis=2).transpose(2, 0, 1)
        evidence += model.state_prior[self.changes.paralogous[self.genes].astype(np.int64)]
        odds = np.exp(evidence - evidence.max(axis=(1, 2), keepdims=True))
        self.states = odds / odds.sum(axis=(1, 2), keepdims=True)
        share = np.divide(self.states.transpose(1, 2, 0).repeat(self.sizes, axis=2), mixed, out=mixed)
        by_driver, by_prone = somatic @ share, share.sum(axis=0)
        ordinary = [(by_driver * each).sum(axis=0) for each in by_state]
        self.posterior = np.vstack([*ordinary, free * (free_shares.T @ by_prone)])
        self._add_up(by_law, free * ((free_shares - _PRONE).T @ by_prone))
        return {
            name: (self.posterior[SELECTED:] / factors[name]) @ self.ratios[name].T for name in priors.FITTED
        }


class _Singles(NamedTuple):
    """A block of changes with one carrier, and origins x changes: how ``like`` each origin they are.

    ``prone`` are the changes in genes that are prone to artefacts. ``before`` is their odds of being one without
    their signs, over the source's ratio of errors with one carrier to those with two.
    """

    block: _Signed
    like: Floats
    prone: Ints
    before: Floats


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
    """The parameters of a source. The rounds work on its recurrent changes alone, which are in ``blocks``."""

    def __init__(self, changes: Changes) -> None:
        self.changes, size = changes, len(changes.gene)
        parts = _by_genes(changes, changes.carriers > 1, _BLOCK)
        self.blocks = local_map(lambda places: _Block(changes.take(places)), parts)
        cells = (changes.gene * len(EFFECTS) + changes.effect)[changes.carriers == 1]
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
        self.room = sums(changes.kind, changes.mean, len(KINDS))
        self.genes = np.concatenate([block.genes for block in self.blocks])
        self.weights = dict(priors.WEIGHTS)
        self.singles_ratio = np.array([0, 1, 1]) * np.sqrt(priors.MOST_SINGLES)

    def fit(self) -> list[Fit]:
        for _ in range(ROUNDS):
            self._maximise()
            used = local_map(lambda block: block.expect(self), self.blocks)
            for name, fitted in priors.FITTED.items():
                usual = self.weights[name] / self.weights[name].sum(axis=1, keepdims=True)
                self.weights[name] = priors.WEIGHTS[name] + usual * sum(each[name] for each in used) * fitted
            # Of a selected change's carriers only the last pattern, one batch, is free. Else mutable sites would pass.
            others, usual = self.weights["carriers"][0, :-1], priors.WEIGHTS["carriers"][0, :-1]
            others[:] = usual * others.sum() / usual.sum()
        self.states = np.concatenate([block.states for block in self.blocks])
        _, wrong, self.twice = self._totals().errors
        self.noisy = wrong.sum() > NOISY * len(self.changes.change)
        self.of_genes = np.zeros((2, len(self.singles)))
        self.of_genes[:, self.genes] = (
            self.states.sum(axis=1) @ _PRONE_TO_ARTEFACTS,
            self.states[:, 1:].sum(axis=(1, 2)),
        )
        return [self._fit(block, block.posterior) for block in self.blocks]

    def _fit(self, block: _Signed, posterior: Floats) -> Fit:
        changes, ratios = block.changes, block.ratios
        prone, driver = self.of_genes[:, changes.gene]
        again = self.again(changes)
        fewer = np.log1p(posterior[FREE].sum(axis=0) / posterior[PASSENGER]) / -np.log(again)
        chance = 1 + _bounded(changes.carriers - 1, again) - fewer
        chance = np.maximum(chance, 1 + priors.USUALLY_MUTABLE * changes.mean)
        kind_ratio = self.kind_ratio[ARTEFACT - MUTABLE]
        return Fit(changes, posterior, chance, self.reach(changes), ratios, prone, driver, kind_ratio)

    def again(self, changes: Changes, times: float = 1) -> Floats:
        odds = times * changes.mean * self.overdispersion[changes.kind]
        return odds / (1 + odds)

    def reach(self, changes: Changes) -> Floats:
        return self.again(changes, priors.MOST_MUTABLE) ** (changes.carriers - 2.0)

    def _totals(self) -> _Totals:
        return _Totals(
            *(np.sum(each, axis=0) for each in zip(*(block.totals for block in self.blocks), strict=True))
        )

    def _maximise(self) -> None:
        """Each origin's numbers of carriers and kinds of change, and how common it is."""
        totals = self._totals()
        self.overdispersion = np.minimum(
            (totals.repeats + PRIOR_CHANGES) / (self.room - totals.room + PRIOR_CHANGES),
            priors.MOST_DISPERSION,
        )
        usual = (self.kinds + _GROUP / _GROUP.sum() * np.where(_OWN_KINDS, 1, _GROUP @ self.kinds)) / 2
        self.free_kinds = totals.kinds + priors.USUAL_KINDS * usual
        self.kind_ratio = self.free_kinds / self.free_kinds.sum(axis=1, keepdims=True) / self.kinds

        self.free_laws = totals.laws + self.expected / 2 * priors.LAW_SHARES[:, None]
        singles = self.singles_ratio * (self.free_laws.sum(axis=2) @ _free_laws(np.array([2]))[:, 0])
        self.free_total = self.free_laws.sum(axis=(1, 2)) + singles
        self.once = singles / self.free_total
        self.level = self.free_total * (totals.anywhere + 1) / (totals.free + 1) / len(self.changes.gene)
        self.level /= max(1, 2 * self.level.sum())
        self.state_prior = self._state_prior(totals)

    def signs(self, tables: dict[str, Floats]) -> dict[str, Floats]:
        """For each kind of evidence, its likelihood ratio under each origin but the passenger."""
        return {
            name: (weights / weights.sum(axis=1, keepdims=True)) @ tables[name]
            for name, weights in self.weights.items()
        }

    def shares(self) -> tuple[Floats, Floats]:
        """For each proneness state: the share of passengers and selected changes, and that of each free origin."""
        rest = 1 - _PRONE.sum(axis=1)
        return rest * (1 - self.level.sum()), _PRONE + np.outer(rest, self.level)

    def _state_prior(self, totals: _Totals) -> Floats:
        """The log odds of each state, for an ordinary gene and for a paralogous one.

        The number of drivers is not fitted, or errors would pass for them. The few paralogous genes are expected to
        hold as many of those prone to artefacts as all the others do.
        """
        scale = np.sqrt(len(self.changes.tumours) / priors.USUAL_TUMOURS)
        drivers = np.append(len(self.singles), priors.EXPECTED_DRIVERS * scale)
        sizes = np.bincount(self.changes.paralogous, minlength=2)[:, None] + 1
        expected = self.expected + priors.PRONE_PER_ERROR * totals.errors[0].sum() * _PRONE_TO_ARTEFACTS
        odds = np.where(
            _PRONE_TO_ARTEFACTS,
            (totals.prone + expected / 2) / sizes,
            (totals.prone.sum(axis=0) + expected) / sizes.sum(),
        )
        odds[:, 0] = 1
        return np.log(drivers[:, None] * odds[:, None, :])

    def of_singles(self, blocks: list[_Signed]) -> list[Fit]:
        """Judge the changes with one carrier, and fit how many of them are errors."""
        somatic, free_shares = self.shares()
        states = np.zeros((len(self.singles), len(_SELECTED), len(_PRONE)))
        states[:, 0, 0], states[self.genes] = 1, self.states
        by_driver, free = states @ somatic, (states.sum(axis=1) @ free_shares * self.once).T
        shares = by_driver @ self.neutral, by_driver @ self.once_selected, free
        singles = local_map(partial(self._singles, *shares), blocks)
        twice = self.twice + self.expected
        for _ in range(FITS):
            errors = sum(each.like[ARTEFACT:] @ (1 / each.like.sum(axis=0)) for each in singles)
            ratio = np.clip(errors / twice, SMALLEST, priors.MOST_SINGLES)
            for each in singles:
                each.like[ARTEFACT:] *= (ratio / self.singles_ratio[1:])[:, None]
            self.singles_ratio[1:] = ratio
        return local_map(self._judged, singles)

    def _singles(self, passenger: Floats, selected: Floats, free: Floats, block: _Signed) -> _Singles:
        """From each gene's shares of the origins among its changes with one carrier."""
        changes, gene, kind = block.changes, block.changes.gene, block.changes.kind
        like = np.empty((len(self.blocks[0].posterior), len(gene)))
        like[PASSENGER] = passenger[gene] * (1 - self.again(changes))
        like[SELECTED] = selected[gene, changes.effect] * self.unusual[kind]
        like[FREE] = free[:, gene]
        prone = np.flatnonzero(self.of_genes[0, gene] > 0.5)
        before = like[ARTEFACT, prone] / like[:ARTEFACT, prone].sum(axis=0) / self.singles_ratio[1]
        like[FREE] *= self.kind_ratio[:, kind]
        for factor in self.signs(block.ratios).values():
            like[SELECTED:] *= factor
        return _Singles(block, like, prone, before)

    def _judged(self, singles: _Singles) -> Fit:
        block, like, prone, before = singles
        gene, kind = block.changes.gene[prone], block.changes.kind[prone]
        # In a prone gene, errors that do not recur follow the kinds of the others only half of the time.
        like[ARTEFACT, prone] *= (1 + 1 / self.kind_ratio[ARTEFACT - MUTABLE, kind]) / 2
        after = like[ARTEFACT, prone] / like[:ARTEFACT, prone].sum(axis=0)
        like[ARTEFACT, prone] *= _own_level(before * self.singles_ratio[1], after, gene)
        return self._fit(block, np.divide(like, like.sum(axis=0), out=like))
