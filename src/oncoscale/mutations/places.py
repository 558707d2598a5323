"""Which class, and which residue, a gene's next driver mutation will have."""

from typing import NamedTuple

import numpy as np
import polars as pl

from oncoscale.arrays import Floats, Ints
from oncoscale.atlas.support import Support
from oncoscale.background.mutability import substitution_rates
from oncoscale.drivers.evidence import GRANTHAM
from oncoscale.drivers.roles import SHARES, SUPPRESSOR
from oncoscale.mutations.grid import ALTERING, CHANNEL, FRAMESHIFT, IN_CHANNEL, MISSENSE, NONSENSE, SPLICE
from oncoscale.mutations.prior import GenePrior
from oncoscale.mutations.sites import atlas_sites

#: The atlas counts for at most this many of the cohort's own driver mutations in a gene, since cancers differ.
ATLAS_WEIGHT = 30
#: The usual shares of the classes within their channels. They count for one driver mutation in each.
USUAL_CLASSES = np.array([0.95, 0.42, 0.18, 0.4, 0.05])
#: The weight of residues that have not been seen yet, and what each one that has been seen gives up to them.
UNSEEN, DISCOUNT = 2, 0.9
#: A residue's neighbours are those within each of these distances, in equal parts.
REACHES = (2, 10)
#: How focal a gene is counts for this many of the cohort's own sites, in the share of new ones that lie near others.
LOCAL_WEIGHT, LOCAL_ROUNDS = 2, 2
#: Few changes activate a protein, so an oncogene's drivers lie far from the others this much as often as a
#: suppressor's. In types left out of the atlas, oncogenes have no excess over 25 residues from a known one.
ACTIVATED_ANYWHERE = 0.1
#: Away from recurrent residues, a change's odds rise by a factor of e over this many units of Grantham's distance.
#: They are 1 at a passenger's usual distance.
SEVERITY_SCALE, USUAL_DISTANCE = 120, 85
#: A count of passengers at one site is out of reach if it is rarer than this.
SITE_LEVEL = 1e-3

#: Keys of sites leave this much room for a gene's residues.
_ROOM = 2**24


class Density(NamedTuple):
    """For each mutation, its class's ``share`` of its channel's drivers, and the density of drivers at its residue.

    The density is over that of passengers, in four terms: from the same residue in the atlas and in this cohort, from
    residues nearby, and from anywhere in the protein.
    """

    share: Floats
    known: Floats
    recurrent: Floats
    near: Floats
    anywhere: Floats

    @property
    def ratio(self) -> Floats:
        return self.share * (self.known + self.recurrent + self.near + self.anywhere)


class Windows:
    """Sums of values over the keys that lie within each of some distances of each query."""

    def __init__(self, keys: Ints, queries: Ints, reaches: tuple[int, ...]) -> None:
        sites, self.site = np.unique(keys, return_inverse=True)
        asked, self.query = (sites, self.site) if queries is keys else np.unique(queries, return_inverse=True)
        self.size, spans = len(sites), np.array(reaches)[:, None]
        self.first, self.beyond = (
            np.searchsorted(sites, asked - spans),
            np.searchsorted(sites, asked + spans + 1),
        )

    def __call__(self, values: Floats) -> Floats:
        """Distances x queries."""
        running = np.append(0, np.bincount(self.site, values, self.size).cumsum())
        return (running[self.beyond] - running[self.first])[:, self.query]


class Places:
    """The distribution of each gene's driver mutations over classes and residues, as other tumours show it.

    Residues follow absolute discounting with back-off. A residue keeps its count of drivers less
    `DISCOUNT`. The rest goes to the neighbours of the residues seen and to the whole protein, and the more focal a
    gene's drivers are, the less of it goes to the whole protein. In-frame changes follow those two terms alone.

    ``mutations`` has ``index`` (a row of ``genes`` and ``prior``), ``kind``, ``pair`` (a number for its gene and
    tumour), and ``elsewhere`` and ``rate`` (of `known_residues`, if its residue is one).
    """

    def __init__(
        self, mutations: pl.DataFrame, genes: pl.DataFrame, prior: GenePrior, support: Support | None
    ) -> None:
        self.index, self.kind, self.pair = (mutations[name].to_numpy() for name in ("index", "kind", "pair"))
        residue = mutations["residue"].fill_null(0).clip(0, _ROOM // 2).to_numpy()
        self.placed = residue > 0
        self.altering = self.placed & (CHANNEL[self.kind] == ALTERING)
        self.missense = self.placed & (self.kind == MISSENSE)
        self.length = genes["length"].to_numpy()[self.index]
        rates = substitution_rates(mutations, self.index, ~mutations["repeated"].to_numpy())["residue_rate"]
        self.mutability = np.where(
            self.missense, mutations["rate"].fill_null(rates).fill_null(1).to_numpy(), 1
        )
        distance = (pl.col("ref_aa") + pl.col("alt_aa")).replace_strict(
            GRANTHAM, default=None, return_dtype=pl.Float64
        )
        severity = ((distance - USUAL_DISTANCE) / SEVERITY_SCALE).exp()
        self.severity = (
            mutations.select(pl.when(pl.col("kind") == MISSENSE).then(severity).fill_null(1))
            .to_series()
            .to_numpy()
        )
        site, own = (
            (group * len(CHANNEL) + self.kind) * _ROOM + residue for group in (self.index, self.pair)
        )
        self.windows, self.own_windows = (Windows(keys, keys, (0, *REACHES)) for keys in (site, own))

        excess, sites = prior.excess, atlas_sites(genes["entry"], 1 - prior.share @ SHARES, support)
        gene, place, size, known = (
            sites[name].to_numpy() for name in ("index", "residue", "weight", "known")
        )
        missense = excess[:, MISSENSE]
        weight = ATLAS_WEIGHT / (ATLAS_WEIGHT + missense)
        self.atlas_total, self.atlas_unplaced = weight * missense, weight * (missense - prior.at_known)
        self.atlas_discounts = weight * DISCOUNT * np.bincount(gene, known, len(genes))
        self.atlas_here = weight[self.index] * np.maximum(mutations["elsewhere"].to_numpy() - DISCOUNT, 0)
        self.atlas_sites = np.bincount(gene, size, len(genes))
        self.atlas_near = Windows(gene * _ROOM + place, self.index * _ROOM + residue, REACHES)(size)
        self.scatter = np.interp(prior.share @ SUPPRESSOR, (0, 1), (ACTIVATED_ANYWHERE, 1))[self.index]
        self.classes = (
            USUAL_CLASSES + excess * ATLAS_WEIGHT / (ATLAS_WEIGHT + excess @ IN_CHANNEL)[:, CHANNEL]
        )

    @property
    def spliced(self) -> Floats:
        """Each gene's share of splice changes among its truncating drivers in the atlas."""
        return self.classes[:, SPLICE] / (self.classes @ IN_CHANNEL)[:, CHANNEL[SPLICE]]

    def around(self, values: Floats) -> Floats:
        """For each mutation, sums over other tumours' of its gene and class: at its residue, and within `REACHES`."""
        return np.maximum(self.windows(values) - self.own_windows(values), 0) * self.placed

    def _in_gene(self, values: Floats) -> Floats:
        """For each mutation, the sum over the other tumours' mutations of its gene."""
        return np.maximum(
            np.bincount(self.index, values)[self.index] - np.bincount(self.pair, values)[self.pair], 0
        )

    def density(self, probability: Floats) -> Density:
        """Given each mutation's probability of being a driver. No tumour counts towards its own mutations."""
        index, each = self.index, np.arange(len(self.index))
        counts = self.classes[index] + np.column_stack(
            [self._in_gene(probability * (self.kind == kind)) for kind in range(len(CHANNEL))]
        )
        share = counts[each, self.kind] / (counts @ IN_CHANNEL)[each, CHANNEL[self.kind]]
        drivers, unknown = probability * self.missense, self.atlas_here == 0
        here = self.around(drivers)[0]
        # A residue that the atlas does not know counts as one site, which its drivers share.
        sites = unknown * drivers / np.maximum(here + drivers, 1)
        own_sites = self._in_gene(sites)
        total = UNSEEN + self.atlas_total[index] + self._in_gene(drivers)
        unplaced = UNSEEN + self.atlas_unplaced[index] + DISCOUNT * own_sites
        spare = np.where(self.missense, (unplaced + self.atlas_discounts[index]) / total, 1)
        seen = self.atlas_sites[index] + own_sites
        nearby = (self.atlas_near + self.around(sites)[1:]) / (2 * np.array(REACHES)[:, None] + 1)
        near = nearby.mean(axis=0) * self.length / np.maximum(seen, 1e-9)
        # The cohort's own sites say how many lie near others, by EM from even odds.
        usual, local = 1 - self.scatter * unplaced / total, 0.5
        for _ in range(LOCAL_ROUNDS):
            clustered = self._in_gene(sites * local * near / (local * near + 1 - local))
            local = (LOCAL_WEIGHT * usual + clustered) / (LOCAL_WEIGHT + own_sites)
        local = local * self.altering * (seen > 0)
        at_residue = self.length / self.mutability / total
        return Density(
            share,
            self.atlas_here * at_residue,
            (here - unknown * DISCOUNT * np.minimum(here, 1)) * at_residue,
            spare * local * near * self.severity,
            spare * (1 - local) * self.severity,
        )

    def recurrence(self, probability: Floats, gene_rate: Floats) -> Floats:
        """The factor on each mutation's passenger rate, given the other tumours' passengers at its site.

        A site's rate is exponential about its mean m, so k passengers there make it (1 + k) / (1 + m) times as high.
        k is at most the count that such a site reaches with probability `SITE_LEVEL`, or else a new hotspot would
        explain itself away. Frameshifts have no such bound, since slippage makes a few sites hundreds of times as
        mutable. Nonsense and splice changes have few sites to fall on, so their repeats say nothing.
        """
        mean = gene_rate[self.index, self.kind] * self.mutability / self.length
        most = np.where(self.kind == FRAMESHIFT, np.inf, -np.log(SITE_LEVEL) / np.log1p(1 / mean))
        factor = (1 + np.minimum(self.around(1 - probability)[0], most)) / (1 + mean)
        return np.where(np.isin(self.kind, (NONSENSE, SPLICE)), 1, factor)
