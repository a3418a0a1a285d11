"""`regress` and `average` against finer and wider rules, and counts against importance sampling."""

from functools import partial
from itertools import product

import numpy as np
from scipy import special

import posterity as po
from benchmarks.honesty import Errors, Routine
from benchmarks.references import counts
from benchmarks.references.regression import columns_root, summary_of
from benchmarks.trials import log_uniform
from posterity.api.average import AVERAGE
from posterity.api.regress.verb import REGRESS


def problem(rng, widest, spare):
    """From no signal to almost no noise, with columns nearly collinear and in wild units."""
    width = int(log_uniform(rng, 1, widest + 1))
    fewest = 2 if spare is None else width + spare
    count = int(log_uniform(rng, fewest, rng.choice([fewest + 30, 1e9])))
    closeness = log_uniform(rng, 1e-3 ** (1 / width), 2)
    units = log_uniform(rng, 1e-6, 1e6, width) ** rng.integers(2)
    root = columns_root(rng, count, width, closeness) * units
    weights = rng.normal(size=width) * (rng.random(width) < 0.7) * log_uniform(rng, 1e-6, 1e5)
    return summary_of(rng, count, root, units, 1.0, weights / units, 1.0)


def regression(options, spare, rng):
    summary = problem(rng, 6 if "+" in options["prior"] else 30, spare)
    fit = REGRESS.fit(summary, options | {"family": "normal", "level": 0.95})
    fit.to_dict()
    points, rows = fit._fit.quadrature.points, np.eye(len(fit.terms))[[0, -1]]
    step, reach = (points[1] - points[0]) / 2.3, min(np.ptp(points), 25)
    fine = fit._fit.quadrature.at(np.arange(points[0] - reach, points[-1] + reach, step))
    low, high = ends = np.array(fit.coefficients[[0, -1]].interval())
    assert (low <= high).all()
    centre, scale = fine.moments(rows)
    with np.errstate(all="ignore"):
        scores = (ends[..., None] - centre) / scale
    below = special.stdtr(fine.df, scores) if fine.df < np.inf else special.ndtr(scores)
    gaps = abs(below @ np.exp(fine.log_weights) - [[0.025], [0.975]])[ends != 0]
    evidence = special.logsumexp(fine.log_joint) - special.logsumexp(fit._fit.whole.log_joint)
    blur = 1e-11 + 1e-15 * (abs(ends) / np.maximum(high - low, 1e-300)).max()
    return Errors(fit.error, max(gaps.max(), abs(evidence + np.log(step)) / 4), blur)


def averaging(prior, rng):
    summary = problem(rng, 5, 2)
    options = {"prior": prior, "model_prior": "uniform", "force": (), "level": 0.95, "seed": 0}
    fit = AVERAGE.fit(
        summary, options | {"max_size": None, "method": "auto", "top": 99, "sweeps": 4}
    )
    low, high = fit.coefficients.interval()
    assert (low <= high).all()
    n, root = summary.products.count, summary.products.root
    models = np.array(list(product([False, True], repeat=summary.design.width)))
    left = [np.linalg.qr(root[:, np.append(model, True)], "r")[-1, -1] ** 2 for model in models]
    left, t = np.array(left)[:, None] / left[0], np.arange(-45, 120, 0.1)
    g = np.exp(t)
    logs = -t / 2 - n / (2 * g) if prior == "zs" else t - 1.5 * np.log1p(g)
    logs = logs - models.sum(axis=1)[:, None] / 2 * np.log1p(g)
    logs -= (n - 1) / 2 * np.log((left + 1 / g) / (1 + 1 / g))
    exact = special.softmax(special.logsumexp(logs, axis=1)) @ models
    rounding = 1e-12 + 4e-15 * n / np.sqrt(left.min())  # in 1 − R² itself
    return Errors(fit.error, abs(fit.inclusion - exact).max(), min(rounding, 1e-3))


def laplace(family, rng):
    """Few rows, skewed or sparse columns and strong effects, so often separated."""
    shape = int(log_uniform(rng, 6, 100)), rng.integers(1, 6)
    x = [rng.normal(size=shape), rng.lognormal(size=shape), rng.random(shape).round()]
    x = x[rng.integers(3)]
    x[:2] = [[0], [1]]
    weights = rng.normal(size=shape[1]) * log_uniform(rng, 0.1, 3) / np.sqrt(shape[1])
    eta = np.minimum((x - x.mean(axis=0)) / x.std(axis=0) @ weights + rng.normal(), 6)
    y = rng.poisson(np.exp(eta)) if family == "poisson" else rng.binomial(1, special.expit(eta))
    y[:2] = y[:2] if y.std() > 0 else [0, 1]
    fit = po.regress(x, y, family=family)
    fit.to_dict()
    prior = counts.ridge_prior(x.std(axis=0))
    draws, shares = counts.weighted_draws(fit, x, y, 1.0, prior, 6_000, rng)
    blur = 1.5 * np.linalg.norm(shares)  # three standard errors
    return Errors(fit.error, counts.distance(fit.coefficients, draws, shares), blur)


def routines():
    noise = {"noise_variance": "invgamma(1, 1)"}
    for name, options, spare in (
        ("ridge", {"prior": "ridge"}, None),
        ("ridge, known noise", {"prior": "ridge", "noise_variance": 1}, None),
        ("zs", {"prior": "zs"}, 1),
        ("hyper-g", {"prior": "hyper-g"}, 1),
        ("normal", {"prior": "normal(0, 1)"}, 2),
        ("spike and slab", {"prior": "point(0) + normal(0, 10)", **noise}, None),
    ):
        yield Routine(f"regress, {name}", partial(regression, options, spare))
    for prior in ("zs", "hyper-g"):
        yield Routine(f"average, {prior}", partial(averaging, prior))
    for family in ("logistic", "poisson"):
        yield Routine(f"regress, {family}", partial(laplace, family), stated=0.3)
