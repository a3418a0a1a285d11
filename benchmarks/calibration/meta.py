"""`meta` under its default proper priors, and the ranks of `rank`."""

from functools import partial

import numpy as np
from scipy import special, stats

import posterity as po
from benchmarks.calibration import Study, rank_among
from benchmarks.trials import log_uniform

DRAWS = 19
# The defaults, given so that they cannot widen to suit the data.
PRIORS = {1: (2, 1), 2: (2.8, 0.5)}
BASELINE_SD, SLOPE_SD = 10, 2.8


def study_count(rng, most):
    """Mostly few, where the prior and the skew matter most."""
    return int(log_uniform(rng, 1, most if rng.random() < 0.03 else 12))


def population(rng, arms, count, method="full"):
    mu_sd, tau_scale = PRIORS[arms]
    prior = {"mu": po.Normal(0, mu_sd), "tau": po.HalfNormal(tau_scale)}
    mu, tau = rng.normal(0, mu_sd), abs(rng.normal(0, tau_scale)) * (method == "full")
    return prior, mu, tau, rng.normal(mu, tau, count + 1)


def quantiles(r, mu, tau, effects, log_likelihood, rng):
    draws = log_likelihood(r.posterior.sample(DRAWS, rng))
    found = {
        "mu": r.mu.cdf(mu),
        "a study": r.posterior[0].cdf(effects[0]),
        "new study": r.new_group.cdf(effects[-1]),
        "log likelihood": rank_among(draws, log_likelihood(effects[:-1]), rng),
    }
    return found | ({"tau": r.tau.cdf(tau)} if tau else {})


def estimates(rng):
    prior, mu, tau, effects = population(rng, 2, count := int(log_uniform(rng, 1, 3000)))
    se = log_uniform(rng, 1e-4, 10) * rng.lognormal(0, 1, count)
    y = rng.normal(effects[:-1], se)
    r = po.meta(estimate=y, se=se, prior=prior)
    return quantiles(r, mu, tau, effects, lambda x: -(((x - y) / se) ** 2).sum(axis=-1), rng)


def counts(rng, effects, arms):
    """The keywords of `meta`, for arms of 1 to 1e9 patients."""
    n = (log_uniform(rng, 1, 1e9) * log_uniform(rng, 0.03, 1, (arms, len(effects)))).astype(int) + 1
    logits = effects[None]
    if arms == 2:
        logits = rng.normal(0, BASELINE_SD, len(effects)) + [[0.5], [-0.5]] * logits
    y = rng.binomial(n, special.expit(logits))
    names = "successes", "trials", "control_successes", "control_trials"
    return dict(zip(names, np.stack([y, n], axis=1).reshape(2 * arms, -1), strict=False))


def closeness(data):
    """A function of the effects and the data, like the log likelihood but cheap for two arms."""
    y, n = (np.array(list(data.values())[i::2]) for i in (0, 1))
    if len(y) == 1:
        return lambda p: stats.binom.logpmf(y[0], n[0], p).sum(axis=-1)
    own = np.subtract(*np.log((y + 0.5) / (n - y + 0.5)))
    variance = (1 / (y + 0.5) + 1 / (n - y + 0.5)).sum(axis=0)
    return lambda x: -((x - own) ** 2 / variance).sum(axis=-1)


def exact(arms, method, rng):
    prior, mu, tau, effects = population(rng, arms, study_count(rng, 2000), method)
    data = counts(rng, effects[:-1], arms)
    r = po.meta(**data, prior=prior, method=method)
    if method == "pooled":
        near, back = closeness(data), special.expit if arms == 1 else np.asarray
        draws = near(back(r.mu.sample(DRAWS, rng))[:, None])
        return {"mu": r.mu.cdf(mu), "log likelihood": rank_among(draws, near(back(mu)), rng)}
    effects = special.expit(effects) if arms == 1 else effects
    return quantiles(r, mu, tau, effects, closeness(data), rng)


def regression(arms, rng):
    prior, mu, tau, effects = population(rng, arms, count := 2 + study_count(rng, 1000))
    x, slope = stats.zscore(rng.normal(size=count)), rng.normal(0, SLOPE_SD)
    effects[:-1] += slope * x
    data = counts(rng, effects[:-1], arms)
    r = po.meta(**data, covariates=x, prior=prior)
    effects = special.expit(effects) if arms == 1 else effects
    found = quantiles(r, mu, tau, effects, closeness(data), rng)
    return found | {"slope": r.coefficients[1].cdf(slope)}


def ranks(rng):
    """A group's true rank, for the first group and for the one that looks best."""
    prior, _, _, effects = population(rng, 2, count := int(log_uniform(rng, 2, 12)))
    se = log_uniform(rng, 0.01, 3) * rng.lognormal(0, 0.7, count)
    y = rng.normal(effects[:-1], se)
    table = po.rank(estimate=y, se=se, prior=prior).probabilities

    def quantile(i):
        above = np.sum(effects[:-1] > effects[i])
        return table[i, :above].sum() + rng.random() * table[i, above]

    return {"a rank": quantile(0), "the raw leader's rank": quantile(y.argmax())}


def studies():
    yield Study("meta: estimates", estimates)
    for arms, name in (1, "proportions"), (2, "odds ratios"):
        yield Study(f"meta: {name}", partial(exact, arms, "full"), quick=3)
        yield Study(f"meta: {name}, common effect", partial(exact, arms, "pooled"), quick=10)
        yield Study(f"meta: {name}, regression (approximate)", partial(regression, arms), quick=3)
    yield Study("rank: exact", ranks, quick=15)
