"""Every conjugate family, mixture priors, `select` and `custom`, from 1 to 1e9 observations.

NumPy draws the parameters and the data. Long sequences of measurements are drawn as their
sufficient statistics.
"""

from functools import partial

import numpy as np
from scipy import stats
from scipy.special import expit, xlog1py, xlogy

import posterity as po
from benchmarks.calibration import Study, rank_among
from benchmarks.trials import log_uniform
from posterity.api.conjugate import _EXPONENTIAL, _MVNORMAL
from posterity.api.samples import Sample
from posterity.statistics.vectors import Scatter
from posterity.statistics.waits import Waits

DRAWS = 50
MOST_ROWS = 1_000


def size(rng):
    return int(log_uniform(rng, 1, 1e9))


def quantiles(posterior, truth, log_likelihood, rng):
    """Of one unknown. A point mass takes a random share of its own probability."""
    mass = posterior.pmf(truth) if isinstance(posterior, po.Mixture) else 0
    draws = log_likelihood(posterior.sample(DRAWS, rng))
    return {
        "parameter": posterior.cdf(truth) - rng.random() * mass,
        "log likelihood": rank_among(draws, log_likelihood(truth), rng),
    }


def beta_prior(rng):
    a, b = log_uniform(rng, 0.5, 100, 2)
    return po.Beta(a, b), rng.beta(a, b)


def mixture_prior(rng):
    parts = [po.Point(0.5), po.Beta(2, 40), po.Uniform(0.4, 0.7)]
    truths, weights = [0.5, rng.beta(2, 40), rng.uniform(0.4, 0.7)], rng.dirichlet([2, 2, 2])
    return po.Mixture(parts, weights), rng.choice(truths, p=weights)


def binomial(draw_prior, rng):
    (prior, rate), trials = draw_prior(rng), np.array([size(rng), size(rng)])
    counts = rng.binomial(trials, rate)
    fit = po.binomial(counts[0], trials[0], prior).update(counts[1], trials[1])
    y, n = counts.sum(), trials.sum()
    return quantiles(fit.posterior, rate, lambda p: xlogy(y, p) + xlog1py(n - y, -p), rng)


def poisson(rng):
    shape, rate = log_uniform(rng, 0.5, 100, 2)
    truth, exposure = rng.gamma(shape) / rate, size(rng)
    y = rng.poisson(truth * exposure)
    fit = po.poisson(y, exposure, po.Gamma(shape, rate))
    return quantiles(fit.posterior, truth, lambda r: xlogy(y, r) - r * exposure, rng)


def fit_to(analysis, statistics, prior):
    """A conjugate fit, for data that are too many to list."""
    return analysis.start(Sample.recorded(statistics, None, False), prior)


def exponential(rng):
    """The test stops at a chosen event, and censors the rest. Their total time is then a gamma."""
    shape, rate = log_uniform(rng, 0.5, 100, 2)
    truth, prior, n = rng.gamma(shape) / rate, po.Gamma(shape, rate), size(rng)
    ended = rng.integers(n) + 1
    if n <= MOST_ROWS:
        waits = np.sort(rng.exponential(1 / truth, n))
        times = np.minimum(waits, waits[ended - 1])
        fit, total = po.exponential(times, np.arange(n) < ended, prior), times.sum()
    else:
        total = rng.gamma(ended) / truth
        fit = fit_to(_EXPONENTIAL, Waits(*np.array([ended, total])), prior)
    return quantiles(fit.posterior, truth, lambda r: xlogy(ended, r) - r * total, rng)


def normal_mean(rng):
    sds, se = log_uniform(rng, 0.1, 10, 2), size(rng) ** -0.5
    truth = rng.normal(*[(-3, sds[0]), (5, sds[1])][rng.random() < 0.3])
    y = rng.normal(truth, se)
    fit = po.normal([y], se, po.Mixture(po.Normal([-3, 5], sds), [0.7, 0.3]))
    return quantiles(fit.posterior, truth, lambda mean: -((y - mean) ** 2), rng)


def normal_data(rng, mean, variance, n):
    """The mean and sd of n values, and their log likelihood."""
    centre = rng.normal(mean, np.sqrt(variance / n))
    squares = variance * rng.chisquare(n - 1) if n > 1 else 0.0

    def log_likelihood(mean, variance):
        return -0.5 * (n * np.log(variance) + (squares + n * (centre - mean) ** 2) / variance)

    return centre, np.sqrt(squares / max(n - 1, 1)), log_likelihood


def normal(rng):
    kappa, shape, scale = log_uniform(rng, 0.5, 50, 3)
    variance, n = scale / rng.gamma(shape), size(rng)
    mean = rng.normal(1e3, np.sqrt(variance / kappa))
    centre, sd, log_likelihood = normal_data(rng, mean, variance, n)
    prior = po.NormalInverseGamma(1e3, kappa, shape, scale)
    posterior = po.estimate(mean=centre, sd=sd, n=n, prior=prior).posterior[0]
    draws = log_likelihood(*posterior.sample(DRAWS, rng))
    return {
        "mean": posterior.marginal("mean").cdf(mean),
        "variance": posterior.marginal("variance").cdf(variance),
        "log likelihood": rank_among(draws, log_likelihood(mean, variance), rng),
    }


def multinomial(rng):
    alpha = log_uniform(rng, 0.5, 50, rng.integers(2, 12))
    shares = rng.dirichlet(alpha)
    counts = rng.multinomial(size(rng), shares)
    fit = po.multinomial(counts, po.Dirichlet(alpha))
    draws = xlogy(counts, fit.sample(DRAWS, rng)["probability"]).sum(axis=1)
    return {
        "share": fit.marginal(0).cdf(shares[0]),
        "log likelihood": rank_among(draws, xlogy(counts, shares).sum(), rng),
    }


def mvnormal(rng):
    columns = rng.integers(1, 5)
    df = columns + rng.integers(2, 9)
    root = rng.normal(size=(df, columns))
    cov = np.linalg.inv(root.T @ root)
    mean = rng.multivariate_normal(np.zeros(columns), cov / 2)
    n, prior = size(rng), po.NormalInverseWishart(np.zeros(columns), 2, df, np.eye(columns))
    if n <= MOST_ROWS:
        rows = rng.multivariate_normal(mean, cov, n)
        fit, centre = po.mvnormal(rows, prior), rows.mean(axis=0)
        products = (rows - centre).T @ (rows - centre)
    else:
        centre = rng.multivariate_normal(mean, cov / n)
        products = np.atleast_2d(stats.wishart.rvs(n - 1, cov, random_state=rng))
        fit = fit_to(_MVNORMAL, Scatter(np.array(float(n)), centre, products), prior)

    def log_likelihood(mean, cov):
        gap = centre - mean
        scatter = products + n * gap[..., None] * gap[..., None, :]
        return -n * np.linalg.slogdet(cov)[1] - (np.linalg.inv(cov) * scatter).sum(axis=(-2, -1))

    draws = log_likelihood(*fit.posterior.sample(DRAWS, rng))
    return {
        "mean": fit.marginal("mean").marginal(0).cdf(mean[0]),
        "variance": fit.marginal("covariance").marginal(0).cdf(cov[0, 0]),
        "log likelihood": rank_among(draws, log_likelihood(mean, cov), rng),
    }


def select(rng):
    """The true model's quantile, where the models are ordered by their own probabilities."""
    priors = [po.Point(0.5), po.Beta(20, 20), po.Beta(1, 3)]
    true, n = rng.choice(3, p=[0.5, 0.3, 0.2]), size(rng)
    y = rng.binomial(n, [0.5, rng.beta(20, 20), rng.beta(1, 3)][true])
    chosen = po.select([po.binomial(y, n, prior) for prior in priors], [5, 3, 2])
    p = np.array(list(chosen.probability.values()))
    return {"model": p[p < p[true]].sum() + rng.random() * p[true]}


def custom_one(rng):
    """A rate with a Cauchy prior on its log odds."""
    truth, n = 0.1 * rng.standard_cauchy(), size(rng)
    y = rng.binomial(n, expit(truth))

    def log_likelihood(z):
        return -y * np.logaddexp(0, -z) - (n - y) * np.logaddexp(0, z)

    fit = po.custom(log_likelihood, po.StudentT(1, 0, 0.1))
    return quantiles(fit.posterior, truth, log_likelihood, rng)


def custom_two(rng):
    """A mean and a variance with independent priors, which are not conjugate."""
    mean, variance = rng.normal(0, 2), rng.gamma(3) / 3
    *_, log_likelihood = normal_data(rng, mean, variance, size(rng))
    fit = po.custom(log_likelihood, [po.Normal(0, 2), po.Gamma(3, 3)], tolerance=1e-4)
    draws = fit.posterior.sample(DRAWS, rng)
    return {
        "mean": rank_among(draws[:, 0], mean, rng),
        "variance": rank_among(draws[:, 1], variance, rng),
        "log likelihood": rank_among(log_likelihood(*draws.T), log_likelihood(mean, variance), rng),
    }


def studies():
    yield Study("binomial", partial(binomial, beta_prior), quick=200)
    yield Study("binomial, point + Beta + range", partial(binomial, mixture_prior), quick=60)
    yield Study("poisson", poisson, quick=200)
    yield Study("exponential, censored", exponential, quick=200)
    yield Study("normal, known sd, mixture prior", normal_mean, quick=100)
    yield Study("normal", normal, quick=200)
    yield Study("multinomial", multinomial, quick=200)
    yield Study("mvnormal", mvnormal, quick=100)
    yield Study("select", select, quick=100)
    yield Study("custom, one parameter", custom_one, quick=30)
    yield Study("custom, two parameters", custom_two, quick=15)
