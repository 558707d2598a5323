"""Chance at the scale of residues: how unevenly the sites of a protein mutate.

A residue's neutral rate is log-normal. Its mean ``rate`` (1 for an average residue) follows from the change seen there
and the spectrum of its tumour's part. Its variance over its mean, the ``spread``, is fitted to how often that kind of
change recurs in neutral genes. The linear and the 3D scan share this null.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from oncoscale.arrays import Floats
from oncoscale.background.model import Background
from oncoscale.background.placing import LEAST_RATE, Block, in_blocks, placed
from oncoscale.calls.changes import KINDS, SUBSTITUTIONS
from oncoscale.calls.priors import USUALLY_MUTABLE
from oncoscale.cohort.blocks import GENE, SITE
from oncoscale.cohort.mutations import EFFECT
from oncoscale.parallel import pmap

#: The residues of a protein for each of its splice junctions.
RESIDUES_PER_JUNCTION = 27
#: The variance of a residue's log rate before a cohort shows it; the pairs
#: of calls, and the genes, that this counts for; and the least that is ever assumed.
USUAL_VARIANCE, USUAL_PAIRS, LEAST_VARIANCE = 1.0, 10, 0.6
#: The share of nonsense mutations among the non-silent passengers of a usual spectrum.
NONSENSE_SHARE = 0.07

#: The extra weight that genes with an excess of mutations share, against 1 for all genes; and the fewest
#: sharers.
_EXCESS_WEIGHT = 0.4
_FEWEST_EXCESS = 30

#: The rows of `Sites.calls` that a test may use.
USABLE = (pl.col("effect") != "silent") & pl.col("independent")

_MISSENSE, _SILENT = (EFFECT.categories.to_list().index(name) for name in ("missense", "silent"))


@dataclass(frozen=True, eq=False, repr=False)
class Sites:
    """The mutations that a test of clustering may use, and the null for their places.

    Attributes
    ----------
    calls
        Every call that has a residue, one for each tumour and residue, sorted by gene and residue. Besides some of
        the cohort's columns: its tumour's ``layer`` and ``part`` (positions in the background's, or -1);
        ``independent`` (false just after another call of the same tumour, and for a repeat that is ``redundant`` or
        a short frameshift); the protein's ``length`` and ``territory`` (residues that appear to be sequenced);
        whether the gene's counts are ``neutral``; the ``rate`` and ``spread`` that the call implies; and that rate's
        ``share`` of its whole residue's.
    variances
        Layers x `KINDS`: the fitted variance of the log rate.
    site_weights
        As in `Background`.
    """

    calls: pl.DataFrame
    variances: Floats
    site_weights: Callable[[str], Floats | None]

    @property
    def mutations(self) -> pl.DataFrame:
        """The calls that are non-silent and independent."""
        return self.calls.filter(USABLE)

    @property
    def spread(self) -> float:
        """The spread at a residue of which nothing is known."""
        return float(np.expm1(self.variances[0, KINDS.index("substitution")]))

    @cached_property
    def _spans(self) -> dict[str, tuple[int, int]]:
        runs = self.calls["gene"].rle().struct.unnest()
        sizes = runs["len"].to_numpy()
        spans = zip((sizes.cumsum() - sizes).tolist(), sizes.tolist(), strict=True)
        return dict(zip(runs["value"].to_list(), spans, strict=True))

    def of(self, gene: str) -> pl.DataFrame:
        """The calls of a mutated gene."""
        return self.calls.slice(*self._spans[gene])

    def weights(self, gene: str) -> Floats:
        """The rate that the sequence alone gives each residue of a gene; empty if it is unknown."""
        known = self.site_weights(gene)
        return (
            np.zeros(0) if known is None or not known.any() else np.maximum(known / known.mean(), LEAST_RATE)
        )

    def residues(self, gene: str) -> tuple[Floats, Floats]:
        """The rate and spread at each residue of a mutated gene, from its sequence where that is known."""
        calls, weights = self.of(gene), self.weights(gene)
        length, at = calls["length"][0], calls["residue"].to_numpy() - 1
        rate, relative = np.ones(length), np.full(length, self.spread)
        implied, effect = calls["rate"].to_numpy(), calls["effect"].to_physical().to_numpy()
        seen = calls["spread"].to_numpy() / implied
        if len(weights):
            rate[: len(weights)] = weights[:length]
            # The sequence is weighed by the first layer's spectrum, so it says nothing of other layers' calls.
            known = (effect == _MISSENSE) & (calls["layer"].to_numpy() == 0)
            implied = np.where(known, np.maximum(rate[at] * calls["share"].to_numpy(), LEAST_RATE), implied)
        used = effect != _SILENT
        count = np.bincount(at[used], minlength=length)
        for values, each in ((rate, implied), (relative, seen)):
            np.divide(np.bincount(at[used], each[used], length), count, out=values, where=count > 0)
        return rate, rate * relative


_FITTED: WeakKeyDictionary[Background, Sites] = WeakKeyDictionary()


def fit_sites(background: Background) -> Sites:
    """Place the calls on their proteins, and learn from them how unevenly sites mutate. The result is cached."""
    if background not in _FITTED:
        _FITTED[background] = _fit(background)
    return _FITTED[background]


def gene_weights(background: Background, genes: pl.Series) -> Floats:
    """Weights of mean 1 for a false discovery rate over ``genes``, higher where mutations are in excess.

    A test of clustering is conditional on the number of mutations, so that number may set its weight.
    """
    excess = ~genes.is_in(background.genes.filter("neutral")["gene"].implode()).to_numpy()
    weights = np.where(excess, 1 + _EXCESS_WEIGHT * len(genes) / max(excess.sum(), _FEWEST_EXCESS), 1.0)
    return weights * len(genes) / max(weights.sum(), 1)


def _fit(background: Background) -> Sites:
    layers = max(len(background.layers), 1)
    rated, pairs = zip(*pmap(_rated, [(block, layers) for block in in_blocks(background)]), strict=True)
    genes = sum(block.select(GENE.filter("neutral").n_unique()).item() for block in rated)
    # A few genes cannot tell uneven sites from selection, and a lone gene's cluster would set its own null.
    trust = genes / (genes + USUAL_PAIRS) if genes > 1 else 0
    variances = (trust * _variances(*np.sum(pairs, axis=0)) + (1 - trust) * USUAL_VARIANCE).round(6)
    relative = np.expm1(variances)
    calls = pl.concat(
        block.with_columns(spread=pl.col("rate") * relative[block["layer"], block["kind"]]).drop("kind")
        for block in rated
    )
    return Sites(calls, variances, background.site_weights)


def _rated(task: tuple[Block, int]) -> tuple[pl.DataFrame, Floats]:
    """The calls with their ``rate``; and by layer and kind, the pairs of calls at one residue, seen and expected.

    Where any truncation is selected, the few sites that make one fill up without being special. So a nonsense or
    splice site's rate rises with the share of its class among the gene's mutations at other residues.
    """
    calls, layers = placed(task[0]), task[1]
    gene, site, layer, kind, effect, usable, neutral = (
        column.to_numpy().astype(np.int64)
        for column in calls.select(
            GENE,
            SITE.alias("site"),
            "layer",
            "kind",
            pl.col("effect").to_physical(),
            USABLE.alias("usable"),
            "neutral",
        )
    )

    def total(group: np.ndarray, values: np.ndarray) -> Floats:
        return np.bincount(group, values)[group]

    rate, whole = calls["rate"].to_numpy().copy(), (calls["rate"] / calls["share"]).to_numpy()
    for name, usual in (("nonsense", NONSENSE_SHARE), ("splice", 1 / RESIDUES_PER_JUNCTION)):
        chosen = effect == EFFECT.categories.to_list().index(name)
        here = total(site, chosen * usable)
        share = (total(gene, chosen * usable) - here) / (total(gene, usable) - here + 5)
        rate[chosen] *= np.maximum(share[chosen] / usual, 1)
    # A selected site in a gene that looks neutral must not set the variance, so it is cut to what the others allow.
    here, each = total(site * layers + layer, usable), whole / calls["territory"].to_numpy()
    most = np.minimum(here, 2 + USUALLY_MUTABLE * (total(gene * layers + layer, usable) - here) * each)
    kept = usable * most / np.maximum(here, 1)
    others, chance = most - 1, (total(gene * layers + layer, kept) - 1) * each
    cell, size = layer * len(KINDS) + kind, layers * len(KINDS)
    pairs = [
        np.bincount(cell, values * kept * neutral, size).reshape(layers, -1) for values in (others, chance)
    ]
    return calls.with_columns(rate=rate), np.array(pairs)


def _variances(seen: Floats, expected: Floats) -> Floats:
    """The variance v of log-normal rates, by which calls share a residue exp(v) times as often as even rates allow.

    Each kind of substitution is shrunk to all of them together, and that to the usual.
    """
    usual = np.full_like(seen, np.exp(USUAL_VARIANCE))

    def shrunk(pairs: Floats, room: Floats, centre: Floats) -> Floats:
        return (pairs + USUAL_PAIRS) / (room + USUAL_PAIRS / centre)

    pairs, room = (values[:, :SUBSTITUTIONS].sum(axis=1, keepdims=True) for values in (seen, expected))
    usual[:, :SUBSTITUTIONS] = shrunk(pairs, room, usual[:, :1])
    return np.maximum(np.log(shrunk(seen, expected, usual)), LEAST_VARIANCE)
