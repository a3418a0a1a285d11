"""`compare` under proper priors, with two to five arms of 1 to 1e9 observations each."""

from functools import partial

import numpy as np
from scipy.special import xlog1py, xlogy

import posterity as po
from benchmarks.calibration import Study, rank_among
from benchmarks.trials import log_uniform

ROBUST = po.Mixture([po.Beta(20, 60), po.Beta(1, 1)], [0.7, 0.3])


def sizes(rng, fewest=1):
    """Half the time alike and small enough to leave the winner in doubt, and else far apart."""
    arms = rng.integers(2, 6)
    return np.rint(log_uniform(rng, fewest, rng.choice([100, 1e9]), arms)).astype(np.int64)


def rates(rng, robust=False):
    n = sizes(rng)
    truth = rng.beta(2, 6, len(n))
    truth[0] = ROBUST.sample(1, rng)[0] if robust else truth[0]
    y = rng.binomial(n, truth)
    data = {"successes": y, "trials": n, "control_prior": ROBUST if robust else None}
    return truth, data | {"prior": "beta(2,6)"}, lambda p: xlogy(y, p) + xlog1py(n - y, -p)


def counts(rng):
    exposure = sizes(rng)
    truth = rng.gamma(1.5, 0.5, len(exposure))
    y = rng.poisson(truth * exposure)
    data = {"events": y, "exposure": exposure, "prior": "gamma(1.5,2)"}
    return truth, data, lambda rate: xlogy(y, rate) - rate * exposure


def estimates(rng):
    se = 3 * sizes(rng) ** -0.5
    truth = rng.normal(10, 1, len(se))
    y = rng.normal(truth, se)
    data = {"estimate": y, "se": se, "prior": "normal(10,1)"}
    return truth, data, lambda mean: -(((y - mean) / se) ** 2)


def means(rng):
    """The variance's prior is flat on its logarithm, which a wide range stands in for."""
    n = sizes(rng, fewest=3)
    truth, sd = rng.normal(10, 1, len(n)), log_uniform(rng, 1e-3, 1e5, len(n))
    y, spread = rng.normal(truth, sd / np.sqrt(n)), sd * np.sqrt(rng.chisquare(n - 1) / (n - 1))
    data = {"mean": y, "sd": spread, "n": n, "prior": "normal(10,1)"}
    return truth, data, lambda mean: -n * np.log1p(n * ((y - mean) / spread) ** 2 / (n - 1))


def trial(simulate, rng):
    truth, keywords, log_likelihood = simulate(rng)
    result = po.compare(**keywords, control=0)
    (draws,) = result.sample(100, rng).values()
    fits = log_likelihood(draws).sum(axis=1), log_likelihood(truth).sum()
    return {
        "arm": result[0].cdf(truth[0]),
        "difference": result.difference(1).cdf(truth[1] - truth[0]),
        "lift": result.lift(1).cdf(truth[1] / truth[0] - 1),
        "best": quantile_of_best(result.prob_best, truth, rng),
        "log likelihood": rank_among(*fits, rng),
    }


def quantile_of_best(chances, truth, rng):
    """Where the true winner falls among the arms, laid end to end from the likeliest."""
    order = np.argsort(-chances)
    place = np.flatnonzero(order == truth.argmax())[0]
    return chances[order[:place]].sum() + rng.uniform() * chances[order[place]]


def past(rng):
    """A normal approximation, so each arm expects at least 200 events."""
    exposure = log_uniform(rng, 200, rng.choice([1e4, 1e9]), rng.integers(2, 5))
    truth = np.exp(rng.normal(0, 0.05 / np.sqrt(2), len(exposure)) + rng.uniform(0, 3))
    result = po.compare(
        events=rng.poisson(truth * exposure), exposure=exposure, past="normal(0,0.05)"
    )
    return {
        "lift": result.lift(1).cdf(truth[1] / truth[0] - 1),
        "best": quantile_of_best(result.prob_best, truth, rng),
    }


def segments(rng):
    """The pattern's prior is flat, so its true value changes no quantile."""
    shape = int(log_uniform(rng, 2, 40)), rng.integers(2, 5)
    se = log_uniform(rng, 0.3, 3, shape) * log_uniform(rng, 1e-5, 1)
    scale, share = np.mean(1 / (2 * np.mean(se**2, axis=1))) ** -0.5, rng.uniform()
    truth = rng.normal(0, scale * share / (1 - share) / np.sqrt(2), shape)
    truth += rng.normal(0, 30 * scale, shape[1])
    y = rng.normal(truth, se)
    result = po.compare(estimate=y, se=se, within=np.arange(shape[0]))
    fits = (
        -(((y - means) / se) ** 2).sum(axis=(-2, -1))
        for means in (result.sample(100, rng)["groups"], truth)
    )
    return {
        "difference": result.difference(1)[0].cdf(truth[0, 1] - truth[0, 0]),
        "log likelihood": rank_among(*fits, rng),
    }


def studies():
    models = {"rates": rates, "rates, robust control": partial(rates, robust=True)}
    for name, simulate in (
        models | {"counts": counts, "estimates": estimates, "means": means}
    ).items():
        yield Study(f"compare: {name}", partial(trial, simulate), quick=20)
    yield Study("compare: past experiments", past)
    yield Study("compare: segments", segments, quick=20)
