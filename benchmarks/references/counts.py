"""Logistic and Poisson posteriors by importance sampling, with the likelihood written out."""

import numpy as np
from scipy import special, stats


def log_likelihood(family, eta, y, size=1.0):
    if family == "logistic":
        return (y * eta - size * np.logaddexp(0, eta)).sum(axis=-1)
    return (y * eta - size * np.exp(np.minimum(eta, 300))).sum(axis=-1)


def weighted_draws(fit, x, y, size, log_prior, count, rng):
    """Draws of the intercept and weights, with their weights. The fit only guides the proposal.

    `log_prior(weights, strength)` is the joint log density of the weights and the log strength.
    """
    normals, draws, logs = fit._normals, [], []
    shares = special.softmax(normals.log_weights / 2)
    strengths = [0.0] if normals.log_strengths is None else normals.log_strengths
    standard = stats.multivariate_t(np.zeros(x.shape[1] + 1), 1.2, df=5)
    for mean, root, share, log_strength in zip(
        normals.means, normals.roots, shares, strengths, strict=True
    ):
        scores = standard.rvs(own := int(count * share) + 20, rng)
        theta = mean + scores @ root.T
        proposal = standard.logpdf(scores) - np.linalg.slogdet(root)[1] + np.log(own)
        target = log_likelihood(fit.family, theta[:, :1] + theta[:, 1:] @ x.T, y, size)
        draws.append(theta)
        logs.append(target + log_prior(theta[:, 1:], np.exp(log_strength)) - proposal)
    return np.vstack(draws), special.softmax(np.concatenate(logs))


def ridge_prior(sds):
    """The default, for columns with these sds."""

    def log_prior(weights, strength):
        signal = np.sqrt(len(sds) / strength)
        spread = -0.5 * strength * ((weights * sds) ** 2).sum(axis=1)
        return spread + len(sds) / 2 * np.log(strength) - (signal / 2.5) ** 2 / 2 + np.log(signal)

    return log_prior


def distance(coefficients, draws, weights=None):
    """The largest gap between a coefficient's distribution function and that of the draws."""
    levels = np.array([0.025, 0.1, 0.3, 0.5, 0.7, 0.9, 0.975])[:, None]
    below = np.average(draws[:, None] <= coefficients.ppf(levels), axis=0, weights=weights)
    return float(abs(below - levels).max())
