"""`shrink` for rates and counts with covariates.

The sampler integrates the groups out, and their distribution functions are averaged over its draws.
"""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
from scipy import special

import posterity as po
from benchmarks.distances import Distances, Problem, long_run

LEVELS = np.array([0.025, 0.25, 0.5, 0.75, 0.975])
DESIGNS = {  # groups, their typical size, and the typical rate
    "8 groups": (8, 50, 0.2),
    "30 groups": (30, 100, 0.2),
    "30 sparse groups": (30, 20, 0.02),
    "300 groups": (300, 100, 0.1),
}


def problems() -> Iterator[Problem]:
    for outcome in ("rates", "counts"):
        for name, design in DESIGNS.items():
            yield Problem(f"shrink {outcome}, {name}", partial(measure, outcome, design))


def measure(outcome, design) -> Distances:
    y, n, x = simulate(outcome, *design)
    trace = long_run(compiled(outcome).with_data(y=y, n=n, x=x), 25_000)
    beta = np.dstack([trace["intercept"], trace["slopes"]]).reshape(-1, 3)
    total = trace["concentration"].to_numpy().reshape(-1)
    names = ("successes", "trials") if outcome == "rates" else ("events", "exposure")
    result = po.shrink(**dict(zip(names, (y, n), strict=True)), covariates=x)

    def of_group(i):
        eta, at = beta @ np.append(1, x[i]), result[i].ppf(LEVELS)[:, None]
        if outcome == "counts":
            return special.gammainc(total + y[i], at * (total * np.exp(-eta) + n[i])).mean(axis=1)
        a, b = total * special.expit(eta) + y[i], total * special.expit(-eta) + n[i] - y[i]
        return special.betainc(a, b, at).mean(axis=1)

    telling = {*x.argmin(axis=0), *x.argmax(axis=0), n.argmin(), n.argmax(), (y / n).argmax()}
    below = {
        "groups": np.array([of_group(i) for i in telling]),
        "coefficients": (beta[:, None] <= result.coefficients.ppf(LEVELS[:, None])).mean(axis=0).T,
        "concentration": (total[:, None] <= result.hyper["concentration"].ppf(LEVELS)).mean(axis=0),
    }
    return Distances(result.error, {part: abs(p - LEVELS).max() for part, p in below.items()})


def simulate(outcome, groups, size, rate):
    rng = np.random.default_rng(groups + size)
    x, n = rng.normal(size=(groups, 2)), np.ceil(size * rng.lognormal(0, 0.7, groups)).astype(int)
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    mean = special.expit(special.logit(rate) + x @ [0.5, -0.2])
    if outcome == "rates":
        return rng.binomial(n, rng.beta(30 * mean, 30 * (1 - mean))), n, x
    return rng.poisson(n * rng.gamma(6, mean / 6)), n, x


@cache
def compiled(outcome):
    """The default priors. The data are replaced for each case."""
    import nutpie
    import pymc as pm

    y, n, x = simulate(outcome, 8, 50, 0.2)
    with pm.Model() as model:
        y, n, x = pm.Data("y", y), pm.Data("n", n), pm.Data("x", x)
        shift = x @ pm.Normal("slopes", 0, 2, shape=2)
        total = pm.Deterministic("concentration", pm.Uniform("spread", 0, 1) ** -2 - 1)
        if outcome == "rates":
            mean = pm.math.sigmoid(pm.Logistic("intercept", 0, 1) + shift)
            pm.BetaBinomial("seen", n=n, alpha=mean * total, beta=(1 - mean) * total, observed=y)
        else:
            intercept = pm.Normal("intercept", pm.math.log((y.sum() + 0.5) / n.sum()), 2)
            pm.NegativeBinomial("seen", n * pm.math.exp(intercept + shift), total, observed=y)
    return nutpie.compile_pymc_model(model)
