"""How far regression's approximations are from the truth: `python -m benchmarks.approximations`.

A distance is the largest error in a coefficient's cumulative probabilities, or in an inclusion
probability. The truth is 4 chains of 10,000 draws from PyMC with nutpie, or an enumeration.
"""

import numpy as np
from scipy import special

import posterity as po
from benchmarks.references.counts import distance

SIZES = (20, 200, 2_000)
COLUMNS = 5


def table(family, rows):
    rng = np.random.default_rng(rows)
    x = rng.normal(size=(rows, COLUMNS)) + 0.5 * rng.normal(size=(rows, 1))
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    eta = x[:, :3] @ [0.8, -0.5, 0.2] - 0.3
    if family == "normal":
        return x, eta + rng.normal(size=rows)
    y = rng.binomial(1, special.expit(eta)) if family == "logistic" else rng.poisson(np.exp(eta))
    return x, y.astype(float)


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


def against_sampler(family):
    import nutpie

    model = compiled(family)
    for rows in SIZES[: 2 if family == "normal" else None]:  # its funnels are slow to sample
        x, y = table(family, rows)
        options = {"chains": 4, "seed": 1, "target_accept": 0.95, "progress_bar": False}
        trace = nutpie.sample(model.with_data(x=x, y=y), draws=10_000, **options).posterior
        draws = np.dstack([trace["intercept"].values, trace["weights"].values])
        draws = draws.reshape(-1, COLUMNS + 1)
        fit = po.regress(x, y, **({"prior": "ard"} if family == "normal" else {"family": family}))
        shift = abs(fit.coefficients.mean() - draws.mean(axis=0)) / draws.std(axis=0)
        name = "ard" if family == "normal" else family
        print(
            f"{name}, {rows:,} rows: distance {distance(fit.coefficients, draws):.3f}, "
            f"reported {fit.error:.3f}, means within {shift.max():.2f} sd",
            flush=True,
        )


def search_against_enumeration(problems=20):
    gaps = []
    for seed in range(problems):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(80, 20)) + rng.uniform(0, 3) * rng.normal(size=(80, 1))
        y = x @ (rng.normal(0, 0.5, 20) * (rng.random(20) < 0.3)) + rng.normal(size=80)
        exact, found = po.average(x, y), po.average(x, y, method="search")
        gaps.append((abs(found.inclusion - exact.inclusion).max(), found.error))
    true, reported = np.array(gaps).T
    print(
        f"average's search, 20 terms: median distance {np.median(true):.4f}, largest "
        f"{true.max():.4f}, within the reported error in {(true <= reported).sum()} of {problems}"
    )


if __name__ == "__main__":
    for family in ("logistic", "poisson", "normal"):
        against_sampler(family)
    search_against_enumeration()
