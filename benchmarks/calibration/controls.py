"""One right posterior and three wrong ones for a rate, to show what the check catches."""

from functools import partial

from scipy.special import xlog1py, xlogy

import posterity as po
from benchmarks.calibration import Study, rank_among
from benchmarks.trials import log_uniform

A, B = 2, 6

POSTERIORS = {
    "right": lambda y, n: po.Beta(A + y, B + n - y),
    "the prior returned": lambda y, n: po.Beta(A, B),
    "data counted twice": lambda y, n: po.Beta(A + 2 * y, B + 2 * (n - y)),
    "prior ignored": lambda y, n: po.Beta(1 + y, 1 + n - y),
}


def trial(posterior_of, rng):
    rate, n = rng.beta(A, B), int(log_uniform(rng, 1, 1_000))
    y = rng.binomial(n, rate)
    posterior = posterior_of(y, n)

    def log_likelihood(p):
        return xlogy(y, p) + xlog1py(n - y, -p)

    draws = log_likelihood(posterior.sample(100, rng))
    return {
        "rate": posterior.cdf(rate),
        "log likelihood": rank_among(draws, log_likelihood(rate), rng),
    }


def studies():
    for name, posterior_of in POSTERIORS.items():
        wrong = name != "right"
        yield Study(f"control: {name}", partial(trial, posterior_of), wrong, quick=1_000)
