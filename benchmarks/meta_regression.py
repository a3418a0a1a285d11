"""How far a meta-regression of counts is from the truth: `python -m benchmarks.meta_regression`.

A distance is the largest error in a cumulative probability. The truth is 4 chains of 10,000 draws
from PyMC with nutpie, under the same priors, which are good to about 0.005.
"""

import numpy as np
from scipy import special, stats

import posterity as po
from benchmarks.references.counts import distance

# The number of studies, the size of an arm, and the logit of its risk.
DESIGNS = {
    "4 studies, 1 event an arm": (4, 50, -4),
    "13 studies, 1 event an arm": (13, 50, -4),
    "5 studies, 12 events an arm": (5, 100, -2),
    "20 studies, 12 events an arm": (20, 100, -2),
}
MOST = 20  # one compiled model serves for all, with empty studies as padding


def table(studies, size, logit):
    """A covariate, and each arm's events shaped (2, studies)."""
    rng = np.random.default_rng(studies)
    x = stats.zscore(rng.normal(size=studies))
    effects = rng.normal(0.4 * x - 0.3, 0.3)
    logits = rng.normal(logit, 0.5, studies) + np.outer([0.5, -0.5], effects)
    return x, rng.binomial(size, special.expit(logits))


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


def main():
    import nutpie

    model = compiled()
    for name, (studies, size, logit) in DESIGNS.items():
        x, y = table(studies, size, logit)
        padded = np.pad([x, *y, np.full(studies, size)], [(0, 0), (0, MOST - studies)])
        given = model.with_data(x=padded[0], y=padded[1:3], size=padded[3])
        options = {"chains": 4, "seed": 1, "target_accept": 0.95, "progress_bar": False}
        trace = nutpie.sample(given, draws=10_000, **options).posterior
        arms = {"trials": [size] * studies, "control_trials": [size] * studies}
        fit = po.meta(successes=y[0], control_successes=y[1], **arms, covariates=x)
        found = {
            "mu": fit.mu,
            "slope": fit.coefficients[1],
            "tau": fit.tau,
            "effects": fit.posterior,
        }
        gaps = (
            f"{key} {distance(ours, trace[key].values.reshape(40_000, -1)[:, :studies]):.3f}"
            for key, ours in found.items()
        )
        print(f"{name}: {', '.join(gaps)}; reported {fit.error:.3f}", flush=True)


if __name__ == "__main__":
    main()
