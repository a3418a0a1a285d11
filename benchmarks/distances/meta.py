"""`meta` for counts with a covariate."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
from scipy import special, stats

import posterity as po
from benchmarks.distances import Distances, Problem, long_run
from benchmarks.references.counts import distance

# The number of studies, the size of an arm, and the logit of its risk.
DESIGNS = {
    "4 studies, 1 event an arm": (4, 50, -4),
    "13 studies, 1 event an arm": (13, 50, -4),
    "5 studies, 12 events an arm": (5, 100, -2),
    "20 studies, 12 events an arm": (20, 100, -2),
}
MOST = 20  # one compiled model serves for all, with empty studies as padding


def problems() -> Iterator[Problem]:
    for name, design in DESIGNS.items():
        yield Problem(f"meta with a covariate, {name}", partial(measure, *design))


def measure(studies, size, logit) -> Distances:
    x, y = table(studies, size, logit)
    padded = np.pad([x, *y, np.full(studies, size)], [(0, 0), (0, MOST - studies)])
    trace = long_run(compiled().with_data(x=padded[0], y=padded[1:3], size=padded[3]), 10_000)
    arms = {"trials": [size] * studies, "control_trials": [size] * studies}
    fit = po.meta(successes=y[0], control_successes=y[1], **arms, covariates=x)
    found = {"mu": fit.mu, "slope": fit.coefficients[1], "tau": fit.tau, "effects": fit.posterior}
    true = {
        part: distance(ours, trace[part].values.reshape(40_000, -1)[:, :studies])
        for part, ours in found.items()
    }
    return Distances(fit.error, true)


def table(studies, size, logit):
    """A covariate, and each arm's events shaped (2, studies)."""
    rng = np.random.default_rng(studies)
    x = stats.zscore(rng.normal(size=studies))
    effects = rng.normal(0.4 * x - 0.3, 0.3)
    logits = rng.normal(logit, 0.5, studies) + np.outer([0.5, -0.5], effects)
    return x, rng.binomial(size, special.expit(logits))


@cache
def compiled():
    import nutpie
    import pymc as pm

    with pm.Model(coords={"study": range(MOST)}) as model:
        x, size = pm.Data("x", np.zeros(MOST)), pm.Data("size", np.zeros(MOST))
        y = pm.Data("y", np.zeros((2, MOST)))
        mu, slope, tau = (
            pm.Normal("mu", 0, 2.8),
            pm.Normal("slope", 0, 2.8),
            pm.HalfNormal("tau", 0.5),
        )
        effects = mu + slope * x + tau * pm.Normal("z", dims="study")
        pm.Deterministic("effects", effects, dims="study")
        logits = pm.Normal("baseline", 0, 10, dims="study") + np.array([[0.5], [-0.5]]) * effects
        pm.Potential("seen", y * logits - size * pm.math.log1pexp(logits))
    return nutpie.compile_pymc_model(model)
