"""How like a cohort each type of the atlas is, and so which genes are likely to be its drivers."""

import numpy as np
from scipy.special import softmax

from oncoscale.arrays import Floats

#: The chance that a gene of which nothing is known is a driver of a type: some 40 genes of 19,000.
DRIVER_SHARE = 0.002
#: A driver's p-value is Beta(a, 1) with this a, under which half of them are below 0.01.
BETA_SHAPE = 0.15
#: A driver that is selected in this share of a type's tumours counts half: rarer ones are seldom seen again.
HALF_FREQUENCY = 0.05
#: A type's own drivers are joined by this many drawn from all types, which matters where it has few.
PSEUDO_DRIVERS = 3
#: The share of a cohort's drivers that come from the type that it resembles: a related cancer, or the same one.
RELATED_SHARE, SAME_SHARE = 0.5, 0.9
#: How many of the atlas's genes a cohort is expected to show as drivers.
USUAL_DRIVERS = 15


def driver_posterior(p: Floats, prior: Floats | float = DRIVER_SHARE) -> Floats:
    """The chance that a gene is a driver, if its p-value is uniform or else Beta(`BETA_SHAPE`, 1)."""
    driver = prior * BETA_SHAPE * np.maximum(p, 1e-100) ** (BETA_SHAPE - 1)
    return driver / (driver + 1 - prior)


def gene_shares(posterior: Floats, frequency: Floats, p: Floats) -> tuple[Floats, Floats]:
    """Each gene's expected share of a cohort's drivers, and the posterior that the cohort resembles each type.

    A cohort's drivers are draws from (1 - r) b + r d_t, where b is the profile of all types together and d_t
    that of one type. The cohort is like no type (r = 0), or related to t, whose d_t then holds only what other
    types replicate, or of the same cancer as t. The posterior of these cases comes from the cohort's own evidence.
    For each gene it is formed from all the other genes, so that no p-value has a say in its own weight.

    Parameters
    ----------
    posterior, frequency
        Genes x types: the chance that the gene is a driver, and its excess of mutations for each tumour.
    p
        Each gene's p-value in the cohort; 1 if it was not assayed.
    """
    strength = posterior * frequency / (frequency + HALF_FREQUENCY) + 1e-9
    total = strength.sum(axis=1, keepdims=True)
    # A gene that one type alone shows is mostly peculiar to it, or an artefact, so its best type does not count.
    replicated = total - strength.max(axis=1, keepdims=True) + 1e-9
    common = replicated / replicated.sum()

    def profile(drivers: Floats, share: float) -> Floats:
        own = (drivers + PSEUDO_DRIVERS * common) / (drivers.sum(axis=0) + PSEUDO_DRIVERS)
        return (1 - share) * common + share * own

    related = strength * replicated / total
    profiles = np.hstack(
        [profile(related, 0), profile(related, RELATED_SHARE), profile(strength, SAME_SHARE)]
    )
    drives = driver_posterior(p[:, None], -np.expm1(-DRIVER_SHARE - USUAL_DRIVERS * common))
    terms = drives * np.log(profiles / common)
    fit = terms.sum(axis=0)
    shares = (softmax(fit - terms, axis=1) * profiles).sum(axis=1)
    return shares, softmax(fit).reshape(-1, strength.shape[1])[1:].sum(axis=0)
