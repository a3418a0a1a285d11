"""Summaries of distributions that have no closed form in posterity, but do on paper.

They report no error of their own, so each is held to the accuracy that the manual states.
"""

import numpy as np
from scipy import special, stats

import posterity as po
from benchmarks.honesty import Errors, Routine
from benchmarks.trials import log_uniform

STATED = 1e-6


def transformed_moments(rng):
    """In sds: the mean and sd of a Beta's logit, or of a Gamma's log, are polygammas."""
    a, b = log_uniform(rng, 0.02, 1e9, 2)
    if rng.random() < 0.5:
        found = po.Beta(a, b).transform("logit")
        mean, variance = special.digamma(a) - special.digamma(b), special.polygamma(1, [a, b]).sum()
    else:
        found = po.Gamma(a, b).transform("log")
        mean, variance = special.digamma(a) - np.log(b), special.polygamma(1, a)
    gaps = found.mean() - mean, found.std() - variance**0.5
    return Errors(STATED, np.max(np.abs(gaps)) / variance**0.5)


def mixture_regions(rng):
    """The probability that SciPy finds in a mixture's central interval and in its HPD region."""
    count, level = rng.integers(1, 6), rng.choice([0.5, 0.9, 0.95, 0.999])
    weights, shapes = rng.dirichlet(np.full(count, 0.5)), log_uniform(rng, 0.7, 1e6, (2, count))
    if rng.random() < 0.5:
        family, peer = po.Beta, stats.beta(*shapes)
    else:
        family, peer = po.Gamma, stats.gamma(shapes[0], scale=1 / shapes[1])
    mixture = po.Mixture([family(*pair) for pair in shapes.T], weights)
    region, (low, high) = np.array(list(mixture.hpd(level))), mixture.interval(level)
    assert low <= high
    assert (np.diff(region.ravel()) >= 0).all()
    inside = np.diff(peer.cdf(region[..., None]) @ weights).sum()
    tails = peer.cdf(low) @ weights, peer.sf(high) @ weights
    assert mixture.logpdf(mixture.mode()) >= mixture.logpdf(peer.median()).max() - 1e-6
    return Errors(STATED, max(abs(inside - level), *abs(np.array(tails) - (1 - level) / 2)))


def routines():
    yield Routine("moments of a transform", transformed_moments, quick=50)
    yield Routine("a mixture's interval and HPD region", mixture_regions, quick=20)
