"""Closed-form evidence for counts, written so that nothing large cancels.

A model's log evidence is its best log likelihood plus a small Occam factor. Between two models the
best log likelihoods differ by half the G statistic, a sum of deviances that are each small.
"""

import numpy as np

from posterity.numerics.arrays import Floats
from posterity.numerics.special import deviance, log_factorial_remainder, log_multiset


def log_occam(counts: Floats, alpha: Floats | float) -> Floats:
    """Log evidence minus best log likelihood, for shares ~ Dirichlet(alpha) on the last axis."""
    alpha = alpha + np.zeros(counts.shape[-1])
    counts = np.concatenate([counts, counts.sum(axis=-1, keepdims=True)], axis=-1)
    terms = log_multiset(np.append(alpha, alpha.sum()), counts) + log_factorial_remainder(counts)
    return np.asarray(terms[..., :-1].sum(axis=-1) - terms[..., -1])


def gain_over_shares(counts: Floats, shares: Floats) -> Floats:
    """How much the best shares raise the log likelihood above these."""
    expected = counts.sum(axis=-1, keepdims=True) * shares
    return np.asarray(np.where(expected > 0, deviance(counts, expected), 0.0).sum(axis=-1))


def gain_over_independence(tables: Floats) -> Floats:
    """How much association raises the log likelihood of tables (tests, rows, columns)."""
    columns = tables.sum(axis=1, keepdims=True)
    shares = columns / np.maximum(columns.sum(axis=2, keepdims=True), 1)
    return np.asarray(gain_over_shares(tables, shares).sum(axis=1))


def rough_shares(counts: Floats) -> tuple[Floats, Floats]:
    """Each count's share along the last axis, and an sd that is not zero where the count is."""
    total = counts.sum(axis=-1, keepdims=True) + 2
    padded = (counts + 1) / total
    return padded, np.sqrt(padded * (1 - padded) / np.maximum(total - 2, 1))


def rough_log_odds(counts: Floats) -> tuple[Floats, Floats]:
    """An estimate and its variance, from successes and failures along the last axis."""
    padded = counts + 0.5
    return np.log(padded[..., 0] / padded[..., 1]), (1 / padded).sum(axis=-1)


def rough_log_odds_ratio(tables: Floats) -> tuple[Floats, Floats]:
    """An estimate and its sd, for tables shaped (tests, 2, 2)."""
    estimates, variances = rough_log_odds(tables)
    return estimates[:, 0] - estimates[:, 1], np.sqrt(variances.sum(axis=1))


def bic_of(gain: Floats, parameters: int, observations: Floats) -> Floats:
    """The BIC approximation to a log Bayes factor."""
    return np.asarray(gain - 0.5 * parameters * np.log(np.maximum(observations, 1)))
