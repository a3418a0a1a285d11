"""Regression the slow way: conditioning one joint normal in the space of the data."""

import numpy as np
from scipy import linalg, special, stats


def conditioned(x, y, mean, cov, noise, rows, flat_intercept=True):
    """For weights N(mean, cov) and noise of covariance `noise`: the log determinant and squared
    distance in the evidence, and the centres and variances of rows·(intercept, weights).
    """
    total, gaps = x @ cov @ x.T + noise, y - x @ mean
    inverse, log_det = np.linalg.inv(total), np.linalg.slogdet(total)[1]
    level, rows = (rows[:, 0], rows[:, 1:]) if flat_intercept else (0, rows)
    link = rows @ cov @ x.T
    variance = np.diag(rows @ cov @ rows.T - link @ inverse @ link.T)
    intercept = 0.0
    if flat_intercept:
        precision = inverse.sum()
        intercept = inverse.sum(axis=0) @ gaps / precision
        gaps, log_det = gaps - intercept, log_det + np.log(precision)
        variance = variance + (level - link @ inverse.sum(axis=0)) ** 2 / precision
    centre = level * intercept + rows @ mean + link @ inverse @ gaps
    return log_det, gaps @ inverse @ gaps, centre, variance


class Dense:
    """A mixture over nodes, each a log prior weight, a prior mean and covariance, and a noise.

    A noise of None makes the covariance a multiple of σ², with p(σ²) = 1/σ².
    """

    def __init__(self, x, y, nodes, rows=None, new_noise=0.0, weights=1.0):
        rows = np.eye(x.shape[1] + 1) if rows is None else rows
        self.dof, parts = len(y) - 1, []
        for log_prior, mean, cov, noise in nodes:
            errors = np.eye(len(y)) / weights * (noise or 1)
            log_det, squares, centre, variance = conditioned(x, y, mean, cov, errors, rows)
            half = self.dof / 2
            if noise is None:
                log_rest = special.gammaln(half) - half * np.log(np.pi * squares)
                variance = (variance + new_noise) * squares / self.dof
            else:
                log_rest = -half * np.log(2 * np.pi) - squares / 2
                variance = variance + new_noise * noise
            parts.append((log_prior - log_det / 2 + log_rest, centre, variance, squares))
        logs, self.centres, self.variances, self.squares = map(np.array, zip(*parts, strict=True))
        self.log_evidence = special.logsumexp(logs)
        self.shares = np.exp(logs - self.log_evidence)
        self.standard = stats.t(self.dof) if noise is None else stats.norm()

    def mean(self):
        return self.shares @ self.centres

    def cdf(self, values):
        scales = np.sqrt(np.maximum(self.variances, 1e-200))
        return self.shares @ self.standard.cdf((values - self.centres) / scales)

    def noise_cdf(self, variance):
        return self.shares @ stats.invgamma(self.dof / 2, scale=self.squares / 2).cdf(variance)


def panels(low, high, count):
    """Gauss–Legendre points and log weights."""
    points, weights = np.polynomial.legendre.leggauss(8)
    width = (high - low) / count
    starts = low + width * np.arange(count)[:, None]
    return (starts + width * (points + 1) / 2).ravel(), np.log(np.tile(weights * width / 2, count))


def ridge_nodes(x, count=40):
    """√(pg) = tan(angle) is half-Cauchy when the angle is uniform."""
    logits, log_weights = panels(-18, 11, count)
    ratios, size = np.exp(logits), x.shape[1]
    log_priors = log_weights + stats.halfcauchy.logpdf(ratios) + logits
    shape = np.diag(1 / x.var(axis=0)) / size
    return [
        (w, np.zeros(size), r**2 * shape, None) for w, r in zip(log_priors, ratios, strict=True)
    ]


def zellner_nodes(x, log_density):
    logs, log_weights = panels(-20, 20, 40)
    shape = linalg.inv(len(x) * np.atleast_2d(np.cov(x.T, bias=True)))
    log_priors = log_weights + log_density(np.exp(logs)) + logs
    zeros = np.zeros(x.shape[1])
    return [(w, zeros, np.exp(t) * shape, None) for w, t in zip(log_priors, logs, strict=True)]


def simulated(rows, columns, seed=0, noise=1.0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1)) / 2
    weights = rng.normal(size=columns) * (np.arange(columns) % 2 == 0)
    return x * rng.uniform(0.5, 3, columns) + 1, 2 + x @ weights + noise * rng.normal(size=rows)
