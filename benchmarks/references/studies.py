"""The normal random-effects model under its default prior, on a dense grid in log tau."""

import numpy as np
from scipy import special

from benchmarks.harness import TOLERANCE

STEP = 0.01


class Studies:
    """Given each tau, the studies, mu and a new study are normal, in that order."""

    def __init__(self, y, se):
        self.log_tau = np.arange(-22, 14, STEP) + np.log(np.median(se))
        tau = np.exp(self.log_tau)[:, None]
        weights = 1 / (se**2 + tau**2)
        total = weights.sum(axis=1, keepdims=True)
        mu = (weights * y).sum(axis=1, keepdims=True) / total
        scale = np.mean(se**-2.0) ** -0.5
        logs = 0.5 * (np.log(weights) - weights * (y - mu) ** 2).sum(axis=1, keepdims=True)
        logs += np.log(tau / (scale + tau) ** 2) - 0.5 * np.log(total)
        self.mass = special.softmax(logs[:, 0])
        pull = se**2 * weights
        self.means = np.hstack([y + pull * (mu - y), mu, mu])
        self.sds = np.sqrt(
            np.hstack([pull * tau**2 + pull**2 / total, 1 / total, tau**2 + 1 / total])
        )

    def matches(self, means, studies, mu, new, tau):
        """Whether the studies' means and every 95% interval are right."""
        ends = np.column_stack([studies, mu, new])
        found = [self.mass @ special.ndtr((end - self.means) / self.sds) for end in ends]
        # The running integral of the sinc interpolant, which is as accurate as the grid's total.
        steps = (np.log(tau)[:, None] - self.log_tau) / STEP
        of_tau = (0.5 + special.sici(np.pi * steps)[0] / np.pi) @ self.mass
        errors = np.column_stack([found, of_tau]) - [[0.025], [0.975]]
        gaps = (means - self.mass @ self.means[:, :-2]) / (self.mass @ self.sds[:, :-2])
        return bool(abs(errors).max() < TOLERANCE and abs(gaps).max() < TOLERANCE)
