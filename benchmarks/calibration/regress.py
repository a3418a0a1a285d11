"""`regress` and `average`, from one row to a billion.

A flat intercept, and 1/σ² under a prior in units of σ, are exactly calibrated for any fixed truth.
"""

from functools import partial

import numpy as np

import posterity as po
from benchmarks.calibration import Study, rank_among
from benchmarks.references.counts import log_likelihood as count_likelihood
from benchmarks.references.regression import columns_root, log_likelihood, summary_of
from benchmarks.trials import log_uniform
from posterity.api.average import AVERAGE
from posterity.api.regress.verb import REGRESS

NOISE = po.InverseGamma(3, 2)
G = {
    "g": lambda rng, n: n,
    "zs": lambda rng, n: n / rng.normal() ** 2,
    "hyper-g": lambda rng, n: rng.uniform() ** -2 - 1,
}


def ridge(rng, root, n, sd):
    spreads = np.linalg.norm(root, axis=0) / np.sqrt(n)
    signal = sd * abs(rng.standard_cauchy()) / np.sqrt(len(spreads))
    return {"noise_variance": NOISE}, signal * rng.normal(size=len(spreads)) / spreads


def zellner(name, rng, root, n, sd):
    scores = sd * np.sqrt(G[name](rng, n)) * rng.normal(size=len(root))
    return {"prior": name}, np.linalg.solve(root, scores)


def normal(rng, root, _n, _sd):
    return {"prior": "normal(1, 2)", "noise_variance": NOISE}, rng.normal(1, 2, root.shape[1])


def known_noise(rng, root, _n, sd):
    prior = po.MvNormal(np.zeros(root.shape[1] + 1), np.eye(root.shape[1] + 1) + 0.5)
    return {"prior": prior, "noise_variance": sd**2}, prior.sample(rng=rng)


def conjugate(rng, root, _n, sd):
    centre = np.ones(root.shape[1] + 1)
    return {"prior": po.NormalInverseGamma(centre, 0.25, 3, 2)}, rng.normal(centre, 2 * sd)


def spike_and_slab(rng, root, _n, _sd):
    weights = rng.normal(size=root.shape[1]) * rng.integers(2, size=root.shape[1])
    return {"prior": "point(0) + normal(0, 1)", "noise_variance": NOISE}, weights


# Each prior, with the fewest rows that it takes for so many columns.
PRIORS = {
    "ridge": (ridge, lambda _: 2),
    **{name: (partial(zellner, name), lambda width: width + 1) for name in G},
    "normal": (normal, lambda _: 1),
    "multivariate normal, known noise": (known_noise, lambda _: 1),
    "normal-inverse-gamma": (conjugate, lambda _: 1),
    "spike and slab": (spike_and_slab, lambda _: 1),
}


def size_and_root(rng, fewest):
    width = int(rng.integers(1, 5))
    count = int(log_uniform(rng, fewest(width), rng.choice([30, 1e9])))
    return count, columns_root(rng, count, width)


def quantiles(rng, fit, truth, sd, coefficients, sds):
    last, products = fit.coefficients[-1], fit._summary.products
    atom = last.cdf(0.0) - last.cdf(-1e-300) if truth[-1] == 0 else 0.0
    likelihoods = log_likelihood(products, np.vstack([truth, coefficients]), np.append(sd, sds))
    return {
        "weight": last.cdf(truth[-1]) - rng.uniform() * atom,
        "intercept": rank_among(coefficients[:, 0], truth[0], rng),
        "log likelihood": rank_among(likelihoods[1:], likelihoods[0], rng),
    }


def regression(prior, fewest, rng):
    (count, root), sd = size_and_root(rng, fewest), np.sqrt(NOISE.sample(rng=rng))
    options, truth = prior(rng, root, count, sd)
    truth = np.append(3.0, truth)[-root.shape[1] - 1 :]
    summary = summary_of(rng, count, root, rng.normal(size=root.shape[1]), truth[0], truth[1:], sd)
    fit = REGRESS.fit(summary, options | {"family": "normal", "level": 0.95})
    draws = fit.sample(100, rng)
    found = quantiles(rng, fit, truth, sd, draws["coefficients"], draws["noise_sd"])
    is_known = prior is known_noise
    return found if is_known else found | {"noise": fit.noise_variance.cdf(sd**2)}


def averaging(prior, model_prior, rng):
    count, root = size_and_root(rng, lambda width: width + 2)
    chosen = rng.random(width := len(root)) < (0.5 if model_prior == "uniform" else rng.uniform())
    weights = np.zeros(width)
    weights[chosen] = zellner(prior, rng, np.linalg.qr(root[:, chosen], "r"), count, 1.0)[1]
    summary = summary_of(rng, count, root, rng.normal(size=width), 3.0, weights, 1.0)
    options = {"prior": prior, "model_prior": model_prior, "force": (), "level": 0.95}
    fit = AVERAGE.fit(
        summary, options | {"max_size": None, "method": "auto", "top": 99, "sweeps": 4, "seed": 0}
    )
    draws = fit.sample(100, rng)
    coefficients = np.column_stack([draws["intercept"], draws["coefficients"]])
    found = quantiles(rng, fit, np.append(3.0, weights), 1.0, coefficients, draws["noise_sd"])
    return found | {"size": rank_among(draws["included"].sum(axis=1), chosen.sum(), rng)}


def counts(family, rng):
    """Laplace's approximation, where the counts are large enough for it: 300 to a billion."""
    x, truth = rng.normal(size=(20, 2)), rng.normal(0, 0.5, 3)
    eta, size = truth[0] + x @ truth[1:], np.full(20, int(log_uniform(rng, 15, 5e7)))
    if family == "logistic":
        y, sizes = rng.binomial(size, 1 / (1 + np.exp(-eta))), {"trials": size}
    else:
        y, sizes = rng.poisson(size * np.exp(eta)), {"exposure": size}
    fit = po.regress(x, y, family=family, prior=po.Normal(np.zeros(3), 0.5), **sizes)
    etas = np.vstack([truth, fit.sample(100, rng)["coefficients"]]) @ np.vstack([np.ones(20), x.T])
    logs = count_likelihood(family, etas, y, size)
    found = dict(zip(fit.terms, fit.coefficients.cdf(truth), strict=True))
    return found | {"log likelihood": rank_among(logs[1:], logs[0], rng)}


def studies():
    for name, (prior, fewest) in PRIORS.items():
        yield Study(f"regress, {name}", partial(regression, prior, fewest), quick=20)
    for prior, model_prior in zip(G, ("uniform", "beta-binomial", "beta-binomial"), strict=True):
        yield Study(f"average, {prior}", partial(averaging, prior, model_prior), quick=20)
    for family in ("logistic", "poisson"):
        yield Study(f"regress, {family}", partial(counts, family), quick=20)
