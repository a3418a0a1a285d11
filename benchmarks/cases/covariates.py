"""`shrink` for rates with covariates: every group's interval, against NUTS on the same model."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import special

import posterity as po
from benchmarks.harness import Case, Outcome, best_time, race

GOAL = 2
SAMPLING_NOISE = 0.04  # four standard errors of a median's level, from 2,500 effective draws


def cases() -> Iterator[Case]:
    for groups in (80, 1_000):
        yield Case(f"shrink {groups} groups, two covariates (nutpie)", partial(measure, groups))


def measure(groups: int) -> Outcome:
    import nutpie

    y, n, x = simulate(groups)
    sample = partial(nutpie.sample, compiled_model(y, n, x), chains=4, seed=1, progress_bar=False)
    seconds = best_time(partial(sample, return_raw_trace=True))
    slopes = sample().posterior["slopes"].to_numpy().reshape(-1, 2)

    def ours():
        r = po.shrink(successes=y, trials=n, covariates=x)
        return r.coefficients.median()[1:], r.posterior.mean(), r.posterior.interval()

    def check(answer) -> bool:
        return bool(abs((slopes < answer[0]).mean(axis=0) - 0.5).max() < SAMPLING_NOISE)

    return race(ours, seconds, GOAL, check)


def simulate(groups: int):
    rng = np.random.default_rng(groups)
    x, n = rng.normal(size=(groups, 2)), rng.integers(5, 500, groups)
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    mean = special.expit(x @ [0.4, -0.2] - 1.5)
    return rng.binomial(n, rng.beta(40 * mean, 40 * (1 - mean))), n, x


def compiled_model(y, n, x):
    """The same priors in PyMC, with the rates integrated out, which mixes best."""
    import nutpie
    import pymc as pm

    with pm.Model() as model:
        slopes = pm.Normal("slopes", 0, 2, shape=2)
        mean = pm.math.sigmoid(pm.Logistic("intercept", 0, 1) + x @ slopes)
        total = pm.Uniform("spread", 0, 1) ** -2 - 1
        pm.BetaBinomial("y", n=n, alpha=mean * total, beta=(1 - mean) * total, observed=y)
    return nutpie.compile_pymc_model(model)
