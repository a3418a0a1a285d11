"""How far `shrink` with covariates is from a long PyMC run: `python -m benchmarks.laplace_groups`.

Each figure is the largest error in a probability, at our 2.5%, 25%, 50%, 75% and 97.5% quantiles.
The sampler integrates the groups out, and their distribution functions are averaged over its draws.
"""

import sys

import numpy as np
from scipy import special

import posterity as po

LEVELS = np.array([0.025, 0.25, 0.5, 0.75, 0.975])
DRAWS = 25_000  # in each of four chains, which leaves a noise of about 0.002
CASES = {  # groups, their typical size, and the typical rate
    "8 groups": (8, 50, 0.2),
    "30 groups": (30, 100, 0.2),
    "30 sparse groups": (30, 20, 0.02),
    "300 groups": (300, 100, 0.1),
}
LINE = "{:<28}{:>9}{:>9}{:>14}{:>15}"


def simulate(outcome, groups, size, rate):
    rng = np.random.default_rng(groups + size)
    x, n = rng.normal(size=(groups, 2)), np.ceil(size * rng.lognormal(0, 0.7, groups)).astype(int)
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    mean = special.expit(special.logit(rate) + x @ [0.5, -0.2])
    if outcome == "rates":
        return rng.binomial(n, rng.beta(30 * mean, 30 * (1 - mean))), n, x
    return rng.poisson(n * rng.gamma(6, mean / 6)), n, x


def compiled_model(outcome):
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


def distances(outcome, model, y, n, x):
    """The stated error, then the true one in the groups, the coefficients and the concentration."""
    import nutpie

    settings = {"draws": DRAWS, "chains": 4, "seed": 1, "target_accept": 0.95}
    trace = nutpie.sample(model.with_data(y=y, n=n, x=x), progress_bar=False, **settings).posterior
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
    below = (
        [of_group(i) for i in telling],
        (beta[:, None] <= result.coefficients.ppf(LEVELS[:, None])).mean(axis=0).T,
        (total[:, None] <= result.hyper["concentration"].ppf(LEVELS)).mean(axis=0),
    )
    return result.error, *(abs(np.array(shares) - LEVELS).max() for shares in below)


def main() -> int:
    print(LINE.format("data", "stated", "groups", "coefficients", "concentration"))
    for outcome in ("rates", "counts"):
        model = compiled_model(outcome)
        for name, case in CASES.items():
            found = distances(outcome, model, *simulate(outcome, *case))
            print(LINE.format(f"{outcome}, {name}", *(f"{x:.4f}" for x in found)), flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
