"""`shrink`, from one group to thousands and from one trial to 1e9.

A group's quantile comes from its distribution function. The hyperparameters and the log likelihood
are ranked among joint draws, so those are tested too.
"""

from functools import partial

import numpy as np
from scipy.special import expit, xlog1py, xlogy

import posterity as po
from benchmarks.calibration import Study, rank_among
from benchmarks.trials import log_uniform

DRAWS = 20
LEAST, MOST = 1e-300, 1 - 1e-12  # past these, a double cannot tell rates apart
MEAN_RATE = po.Gamma(2, 10)
NORMAL_PRIORS = {"mu": po.Normal(1, 2), "tau": po.HalfNormal(0.5)}
SIGMA = po.Gamma(4, 2)


def sizes(rng, fewest=1):
    groups = int(log_uniform(rng, fewest, 3_000))
    spread = rng.lognormal(0, rng.uniform(0, 2), groups)
    return np.clip(log_uniform(rng, 1, 1e9) * spread, 1, 1e9).astype(int)


def quantiles(result, truths, hyper, log_likelihood, rng):
    group, draws = result.posterior[0], result.sample(DRAWS, rng)
    low = high = group.cdf(truths[0])
    if 0 <= truths[0] < LEAST:
        low, high = 0.0, group.cdf(LEAST)
    elif MOST < truths[0] <= 1:
        low, high = group.cdf(MOST), group.cdf(1)
    heights = log_likelihood(draws["groups"]).sum(axis=1)
    return {
        "a group": low + rng.uniform() * (high - low),
        "log likelihood": rank_among(heights, log_likelihood(truths).sum(), rng),
        **{name: rank_among(draws[name], value, rng) for name, value in hyper.items()},
    }


def counted(outcome, with_covariate, rng):
    """The default priors, without the parts that are centred on the data."""
    n, options, shift = sizes(rng, 30 if with_covariate else 1), {}, 0.0
    concentration = rng.uniform() ** -2 - 1
    if with_covariate:
        x = rng.normal(size=len(n))
        options["covariates"], shift = x, rng.normal(0, 2) * (x - x.mean()) / x.std()
    if outcome == "rates":
        mean = rng.uniform()
        logit = np.log(mean / (1 - mean)) + shift + np.zeros(len(n))
        truths = rng.beta(concentration * expit(logit), concentration * expit(-logit))
        y = rng.binomial(n, truths)
        result = po.shrink(successes=y, trials=n, prior="uniform", **options)
    else:
        mean = MEAN_RATE.sample(rng=rng)
        truths = rng.gamma(concentration, mean * np.exp(shift) / concentration, len(n))
        y = rng.poisson(n * truths)
        if y.sum() > 2**53:  # such counts are refused; choosing by the data keeps calibration
            return counted(outcome, with_covariate, rng)
        result = po.shrink(events=y, exposure=n, prior={"mean": MEAN_RATE}, **options)

    def log_likelihood(rate):
        if outcome == "rates":
            return xlogy(y, rate.clip(LEAST)) + xlog1py(n - y, -rate.clip(max=MOST))
        return xlogy(y, rate.clip(LEAST)) - n * rate

    hyper = {"mean": mean, "concentration": concentration}
    return quantiles(result, truths, hyper, log_likelihood, rng)


def normal(outcome, with_covariate, rng):
    """A slope's prior is flat, so any one value of it will do."""
    n = sizes(rng, 3 if with_covariate else 1)
    hyper = {name: prior.sample(rng=rng) for name, prior in NORMAL_PRIORS.items()}
    truths, options = rng.normal(hyper["mu"], hyper["tau"], len(n)), {}
    if with_covariate:
        options["covariates"] = x = rng.normal(size=len(n))
        truths += 3 * (x - x.mean())
    if outcome == "estimates":
        se = 2 / np.sqrt(n)
        y = rng.normal(truths, se)
        result = po.shrink(estimate=y, se=se, prior=NORMAL_PRIORS, **options)
    else:
        hyper["sigma"] = sigma = SIGMA.sample(rng=rng)
        se, degrees = sigma / np.sqrt(n), np.maximum(n - 1, 1)
        y, sd = rng.normal(truths, se), sigma * np.sqrt(rng.chisquare(degrees) / degrees)
        result = po.shrink(mean=y, sd=sd, n=n, prior=NORMAL_PRIORS | {"sigma": SIGMA}, **options)
    return quantiles(result, truths, hyper, lambda mean: -(((y - mean) / se) ** 2), rng)


def studies():
    trials = {"rates": counted, "counts": counted, "estimates": normal, "means": normal}
    for outcome, trial in trials.items():
        yield Study(f"shrink: {outcome}", partial(trial, outcome, False), quick=12)
        yield Study(f"shrink: {outcome}, a covariate", partial(trial, outcome, True), quick=5)
