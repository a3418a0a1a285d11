"""Model averaging the slow way: one least-squares fit for each model, on a fine grid in log g."""

from itertools import product
from math import comb

import numpy as np
from scipy import special, stats

LOG_G = np.arange(-40, 90, 0.1)


def prior_on_g(prior, n):
    """Values of g, and their log weights."""
    g = np.exp(LOG_G)
    if prior == "zs":
        return g, stats.invgamma(0.5, scale=n / 2).logpdf(g) + LOG_G + np.log(0.1)
    if prior == "hyper-g":
        return g, np.log(0.5 * 0.1) - 1.5 * np.log1p(g) + LOG_G
    return np.array([n if prior == "g" else np.inf]), np.zeros(1)


class BruteForce:
    """`blocks` are each term's columns. `allowed` says whether a tuple of 0/1 flags is a model."""

    def __init__(self, blocks, y, prior="zs", allowed=lambda model: True, forced=0):
        x, n, free = np.column_stack(blocks), len(y), len(blocks) - forced
        owners = np.concatenate([[i] * np.c_[block].shape[1] for i, block in enumerate(blocks)])
        self.centre, self.level, self.n = x.mean(axis=0), y.mean(), n
        x, y = x - self.centre, y - self.level
        models = [(1,) * forced + flags for flags in product((0, 1), repeat=free)]
        self.models = np.array([model for model in models if allowed(model)], bool)
        g, log_prior = prior_on_g(prior, n)
        self.shrinkage, self.fits, logs = 1 / (1 + 1 / g), [], []
        for model in self.models:
            own = x * model[owners]
            k, inverse = model[owners].sum(), np.linalg.pinv(own)
            left = ((y - own @ inverse @ y) ** 2).sum() / (y @ y)
            df = n - 1 - k * (prior == "bic")
            self.fits.append((inverse @ y, inverse, df, y @ y * (left + (1 - left) / (1 + g)) / df))
            if prior == "bic":
                logs.append([-n / 2 * np.log(left) - k / 2 * np.log(n)])
            else:
                logs.append((n - 1 - k) / 2 * np.log1p(g) - (n - 1) / 2 * np.log1p(g * left))
        model_prior = np.array([1 / comb(free, int(m.sum()) - forced) for m in self.models])
        self.weights = special.softmax(np.array(logs) + log_prior + np.log(model_prior)[:, None])
        self.probability = self.weights.sum(axis=1)
        self.inclusion = self.probability @ self.models
        self.prior_inclusion = model_prior @ self.models / model_prior.sum()
        self.means = self.weights @ self.shrinkage @ np.array([fit[0] for fit in self.fits])

    def cdf(self, row, value, error=0.0):
        """P(row·weights + an error of variance error·σ² ≤ value)."""
        total = 0.0
        for weights, (b, inverse, df, variance) in zip(self.weights, self.fits, strict=True):
            if (leverage := ((row @ inverse) ** 2).sum()) + error < 1e-25:
                total += weights.sum() * (value >= 0)
                continue
            scale = np.sqrt(variance * (self.shrinkage * leverage + error))
            total += weights @ special.stdtr(df, (value - self.shrinkage * (row @ b)) / scale)
        return total

    def predictive_cdf(self, row, value, noise=1.0):
        return self.cdf(row - self.centre, value - self.level, noise + 1 / self.n)
