"""`regress` by Laplace's method for counts, and with ARD's plugged-in scales."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
from scipy import special

import posterity as po
from benchmarks.distances import Distances, Problem, long_run
from benchmarks.references.counts import distance

SIZES = (20, 200, 2_000)
COLUMNS = 5


def problems() -> Iterator[Problem]:
    for family in ("logistic", "poisson"):
        for rows in SIZES:
            yield Problem(f"regress {family}, {rows:,} rows", partial(measure, family, rows))
    for rows in SIZES[:2]:  # its funnels are slow to sample
        yield Problem(f"regress ard, {rows:,} rows", partial(measure, "normal", rows))


def measure(family, rows) -> Distances:
    x, y = table(family, rows)
    trace = long_run(compiled(family).with_data(x=x, y=y), 10_000)
    draws = np.dstack([trace["intercept"], trace["weights"]]).reshape(-1, COLUMNS + 1)
    fit = po.regress(x, y, **({"prior": "ard"} if family == "normal" else {"family": family}))
    shift = abs(fit.coefficients.mean() - draws.mean(axis=0)) / draws.std(axis=0)
    true = {"coefficients": distance(fit.coefficients, draws)}
    return Distances(fit.error, true, f"means within {shift.max():.2f} sd")


def table(family, rows):
    rng = np.random.default_rng(rows)
    x = rng.normal(size=(rows, COLUMNS)) + 0.5 * rng.normal(size=(rows, 1))
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    eta = x[:, :3] @ [0.8, -0.5, 0.2] - 0.3
    if family == "normal":
        return x, eta + rng.normal(size=rows)
    y = rng.binomial(1, special.expit(eta)) if family == "logistic" else rng.poisson(np.exp(eta))
    return x, y.astype(float)


@cache
def compiled(family):
    """The default ridge for counts. ARD has no prior on its scales, so each gets a half-Cauchy."""
    import nutpie
    import pymc as pm

    with pm.Model() as model:
        x, y = map(pm.Data, "xy", table(family, SIZES[0]))
        if family == "normal":
            sd = pm.math.exp(pm.Flat("log_sd"))
            scale = sd * pm.HalfCauchy("scale", 1, shape=COLUMNS)
        else:
            scale = pm.HalfNormal("scale", 2.5) / np.sqrt(COLUMNS)
        weights = pm.Deterministic("weights", scale * pm.Normal("z", shape=COLUMNS))
        eta = pm.Flat("intercept") + x @ weights
        if family == "normal":
            pm.Normal("seen", eta, sd, observed=y)
        elif family == "logistic":
            pm.Potential("seen", y * eta - pm.math.log1pexp(eta))
        else:
            pm.Potential("seen", y * eta - pm.math.exp(eta))
    return nutpie.compile_pymc_model(model)
