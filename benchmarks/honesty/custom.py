"""`custom` on likelihoods whose answers have closed forms, from one observation to 1e8.

Each problem compares the log evidence, and probabilities in the middle and in both tails.
"""

import mpmath
import numpy as np
from scipy import special

import posterity as po
from benchmarks.honesty import Errors, Routine
from benchmarks.trials import log_uniform

LEVELS = np.array([0.001, 0.025, 0.3, 0.5, 0.9, 0.999])


def errors(fit, log_evidence, quantiles):
    """`quantiles` holds the exact ones at `LEVELS`, for each parameter."""
    found = np.array([fit.marginal(j).cdf(x) for j, x in enumerate(quantiles)])
    for j in range(len(quantiles)):
        low, high = fit.marginal(j).interval()
        assert low < high
    true = max(abs(fit.log_evidence - log_evidence), abs(found - LEVELS).max())
    return Errors(fit.describe().error, true, blur=1e-10)


def rate(rng):
    (a, b), n = log_uniform(rng, 0.5, 1e3, 2), int(log_uniform(rng, 1, 1e8))
    y = int(rng.choice([0, rng.binomial(n, rng.beta(a, b)), rng.integers(n + 1)]))
    fit = po.custom(lambda p: special.xlogy(y, p) + special.xlog1py(n - y, -p), po.Beta(a, b))
    with mpmath.workdps(40):
        after = mpmath.beta(mpmath.mpf(a) + y, mpmath.mpf(b) + n - y)
        log_evidence = float(mpmath.log(after / mpmath.beta(a, b)))
    return errors(fit, log_evidence, [special.betaincinv(a + y, b + n - y, LEVELS)])


def two_peaks(rng):
    """A mixture of two normal likelihoods, of different widths, under a wide normal prior."""
    centres, sds = rng.normal(0, 3, 2), log_uniform(rng, 0.02, 2, 2)

    def log_likelihood(x):
        logs = -0.5 * ((x[..., None] - centres) / sds) ** 2 - np.log(sds)
        return np.logaddexp(logs[..., 0], logs[..., 1])

    fit = po.custom(log_likelihood, po.Normal(0, 5))
    wide = np.hypot(sds, 5)
    masses, x = np.exp(-0.5 * (centres / wide) ** 2) / wide, fit.posterior.ppf(LEVELS)
    scores = (x[:, None] - centres * (5 / wide) ** 2) / (sds * 5 / wide)
    missed = abs(special.ndtr(scores) @ masses / masses.sum() - LEVELS).max()
    return Errors(fit.error, max(missed, abs(fit.log_evidence - np.log(masses.sum()))), 1e-10)


def two_rates(rng):
    """Two Poisson rates, whose counts make the posterior skewed or needle-sharp."""
    shapes, exposures = log_uniform(rng, 0.5, 50, 2), log_uniform(rng, 1, 1e6, 2)
    counts = rng.poisson(rng.gamma(shapes) / shapes * exposures)

    def log_likelihood(*rates):
        terms = zip(counts, exposures, rates, strict=True)
        return sum(special.xlogy(y, rate) - t * rate for y, t, rate in terms)

    fit = po.custom(log_likelihood, [po.Gamma(shape, shape) for shape in shapes])
    with mpmath.workdps(40):
        log_evidence = sum(
            mpmath.log(mpmath.rf(a, y) * a**a / (a + t) ** (a + y))
            for a, y, t in zip(map(mpmath.mpf, shapes), counts.tolist(), exposures, strict=True)
        )
    quantiles = special.gammaincinv((shapes + counts)[:, None], LEVELS)
    return errors(fit, float(log_evidence), quantiles / (shapes + exposures)[:, None])


def regression(rng):
    """Two or, now and then, three coefficients with correlations up to 0.9999."""
    size = 3 if rng.random() < 0.03 else 2
    root = np.linalg.qr(rng.normal(size=(size, size)))[0] * log_uniform(rng, 1, 300, size)
    estimate = rng.normal(size=size)

    def log_likelihood(*slopes):
        return -0.5 * (((np.stack(slopes, axis=-1) - estimate) @ root) ** 2).sum(axis=-1)

    fit = po.custom(log_likelihood, [po.Normal(0, 1)] * size)
    cov = np.linalg.inv(root @ root.T + np.eye(size))
    mean = estimate - cov @ estimate
    log_evidence = 0.5 * (np.linalg.slogdet(cov)[1] - estimate @ mean)
    quantiles = mean[:, None] + np.outer(np.sqrt(np.diag(cov)), special.ndtri(LEVELS))
    return errors(fit, log_evidence, quantiles)


def routines():
    yield Routine("custom: a rate", rate, quick=30)
    yield Routine("custom: two peaks", two_peaks, quick=30)
    yield Routine("custom: two skewed rates", two_rates, quick=4)
    yield Routine("custom: correlated coefficients", regression, quick=4)
