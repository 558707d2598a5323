"""What each origin of a change is taken to be like before a source's own calls are seen."""

import numpy as np

#: A change is a passenger, selected, a passenger at an unusually mutable site (a hairpin, a microsatellite, a target
#: of somatic hypermutation), an artefact, or inherited. The last three are `FREE`: they are fitted to each source.
PASSENGER, SELECTED, MUTABLE, ARTEFACT, GERMLINE = range(5)
FREE = slice(MUTABLE, None)

#: The kinds of driver gene: the shares of its changes that are selected missense, truncating and in-frame ones; and how
#: many genes of the kind a source of `USUAL_TUMOURS` is expected to show, more with the root of their number.
#: A gene with hundreds of changes that falls between two kinds would have the gap filled with errors.
_KINDS_OF_DRIVER = {
    (0.003, 0, 0): 1,  # a few hotspots, among the passengers of very many tumours
    (0.04, 0.02, 0.02): 10,
    (0.17, 0.02, 0.02): 10,
    (0.72, 0.02, 0.02): 4,
    (0.32, 0.02, 0.42): 2,
    (0.42, 0.42, 0.02): 3,
    (0.02, 0.82, 0.02): 3,
    (0.02, 0.57, 0.02): 3,
    (0.02, 0.32, 0.02): 9,
}
DRIVERS, EXPECTED_DRIVERS = np.array(list(_KINDS_OF_DRIVER)), np.array(list(_KINDS_OF_DRIVER.values()))
USUAL_TUMOURS = 200
#: For each of `EFFECTS`, the share of selected changes that can be hotspots. Any truncation will do, so few of them
#: can. The rest recur only where their gene is crowded, as passengers do.
RECURRING = np.array([1, 1, 0.3, 1])
#: Passengers recur at most this many times as often as their spectrum explains. Sites beyond that are mutable.
MOST_DISPERSION = 2.5
#: The kinds of gene that are prone to a free origin: the shares of its changes that are mutable sites and artefacts.
PRONE = np.array([[0.5, 0], [0, 0.3], [0, 0.8]])
#: The genes of each of these kinds, and the recurrent changes of each free origin, that a source is expected to have.
EXPECTED_FREE = 0.5
#: A source of this many distinct changes is expected to have half as many, and one of a gene or two next to none.
SMALL_SOURCE = 500
#: Errors come together, so each recurrent one also raises the expected number of genes prone to artefacts by this.
PRONE_PER_ERROR = 0.05
#: The carriers of a free origin's recurrent changes follow a fitted mixture of these laws, with these prior shares.
#: Under a law (a, b), the share with over k carriers is k^-(a + b ln k).
LAWS, LAW_SHARES = np.array([[0.4, 0], [1, 0.1], [0.5, 0.6], [2, 1]]), np.array([0.05, 0.45, 0.2, 0.3])
#: A mutable site takes a substitution at most about this many times as readily as other sites of its kind.
MOST_MUTABLE = 100
#: Up to this many times, the tests' own model of uneven sites allows for it.
USUALLY_MUTABLE = 30

#: For each kind of evidence, the patterns that a change can follow, and each pattern's weight among the changes that
#: are selected, at mutable sites, artefacts and inherited. A passenger follows the first pattern. The weights of the
#: last two origins are pseudo-counts, which the source's own errors soon outweigh.
PATTERNS = {
    "carriers": {
        "by burden": (20, 1, 0, 0),
        "even": (80, 0, 2, 2),
        "carriers have many other errors": (1, 0, 2, 2),
        "carriers come from one batch": (1, 0, 2, 1),
    },
    "fractions": {
        "usual": (30, 1, 2, 0),
        "clonal": (30, 0, 1, 0),
        "low allele fractions": (2, 0, 2, 0),
        "few supporting reads": (8, 0, 2, 0),
        "germline-like allele fractions": (1, 0, 0, 1),
    },
    "normal": {"absent": (100, 1, 4, 0), "reads in the normal": (1, 0, 1, 0), "in the normal": (0, 0, 0, 1)},
    "population": {
        "unlisted": (100, 4, 2, 1),
        "a known polymorphism": (50, 1, 2, 2),
        "common in the population": (1, 0, 1, 2),
    },
    "neighbours": {"alone": (1000, 20, 4, 20), "linked to a neighbouring call": (1, 1, 1, 1)},
    "sequence": {"plain": (20, 1, 1, 1), "an indel of a repeat": (1, 1, 1, 1)},
    "alleles": {"one": (1, 4, 20, 1), "several": (2, 1, 1, 0)},
}
#: The same as origins x patterns.
WEIGHTS = {name: np.array(list(patterns.values()), float).T for name, patterns in PATTERNS.items()}
#: The origins whose weights are fitted. Several alleles define selection, so theirs are not. The carriers of selected
#: changes are fitted too: where centres sequenced different cancers, true hotspots also come from one batch.
FITTED = {name: np.array([[name == "carriers"], [0], [1], [1]]) for name in PATTERNS if name != "alleles"}
#: The usual kinds of error, and the usual recurrence of passengers, weigh as much as this many changes.
USUAL_KINDS, PRIOR_CHANGES = 30, 5
#: An error that is seen once shows little of its own, so such errors number at most this many times those seen twice.
MOST_SINGLES = 10
