"""Conjugate fits, from the data to an answer, against conjugate-models.

The peer has no evidence, so its stand-in is the prior predictive probability of the data. Where it
takes sums and not data, NumPy's time to make them counts. Both must give the same answer.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

import posterity as po
from benchmarks.harness import Case, Outcome, best_time, race

GOAL = 2
SIZES = {"binomial": (1, 10**6), "poisson": (1, 10**6), "normal": (30, 10**6)}


def cases() -> Iterator[Case]:
    for family, sizes in SIZES.items():
        for answer in ("interval",) if family == "normal" else ("interval", "evidence"):
            for size in sizes:
                yield Case(
                    f"fit {family}, {answer}, {size:,}", partial(measure, family, answer, size)
                )
    yield Case("fit binomial, 100 updates, interval", updates)


def measure(family: str, answer: str, size: int) -> Outcome:
    ours, theirs = {"binomial": binomial, "poisson": poisson, "normal": normal}[family](size)
    peer = theirs[answer]
    expected = peer()
    return race(ours[answer], best_time(peer), GOAL, lambda x: np.allclose(x, expected, 1e-6, 1e-9))


def counts(size: int):
    rng = np.random.default_rng(size)
    n = rng.integers(20, 5000, size)
    y = rng.binomial(n, rng.beta(2, 8, size))
    return (y, n) if size > 1 else (int(y[0]), int(n[0]))


def binomial(size: int):
    from conjugate import distributions, models

    y, n = counts(size)
    prior, theirs = po.Beta(2, 3), distributions.Beta(2, 3)
    return {
        "interval": lambda: po.binomial(y, n, prior).posterior.interval(0.95),
        "evidence": lambda: po.binomial(y, n, prior).log_evidence,
    }, {
        "interval": lambda: models.binomial_beta(n=n, x=y, prior=theirs).dist.interval(0.95),
        "evidence": lambda: models.binomial_beta_predictive(n=n, distribution=theirs).dist.logpmf(
            y
        ),
    }


def poisson(size: int):
    from conjugate import distributions, models

    y, t = counts(size)
    prior, theirs = po.Gamma(2, 8), distributions.Gamma(2, 8)

    def evidence():
        # Its `n` sums independent predictives, so the exposure goes into the prior's rate.
        return models.poisson_gamma_predictive(
            distribution=distributions.Gamma(2, 8 / t)
        ).dist.logpmf(y)

    return {
        "interval": lambda: po.poisson(y, t, prior).posterior.interval(0.95),
        "evidence": lambda: po.poisson(y, t, prior).log_evidence,
    }, {
        "interval": lambda: models.poisson_gamma(x_total=y, n=t, prior=theirs).dist.interval(0.95),
        "evidence": evidence,
    }


def normal(size: int):
    from conjugate import distributions, models

    y = np.random.default_rng(size).normal(3, 2, size)
    prior = po.NormalInverseGamma(0, 1, 2, 3)
    theirs = distributions.NormalInverseGamma(mu=0, nu=1, alpha=2, beta=3)

    def peer():
        sums = {"x_total": y.sum(), "x2_total": y @ y, "n": size}
        return models.normal(**sums, prior=theirs).inverse_gamma.dist.interval(0.95)

    return {
        "interval": lambda: po.normal(y, prior=prior).posterior.marginal("variance").interval(0.95)
    }, {"interval": peer}


def updates() -> Outcome:
    from conjugate import distributions, models

    steps = list(zip(*(values.tolist() for values in counts(100)), strict=True))

    def ours():
        fit = po.binomial(0, 0)
        for y, n in steps:
            fit = fit.update(y, n)
        return fit.posterior.interval()

    def peer():
        belief = distributions.Beta(1, 1)
        for y, n in steps:
            belief = models.binomial_beta(n=n, x=y, prior=belief)
        return belief.dist.interval(0.95)

    return race(ours, best_time(peer), GOAL, lambda answer: np.allclose(answer, peer()))
