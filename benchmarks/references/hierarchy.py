"""The beta-binomial hierarchy under the default hyperprior, by brute force.

With mean m = a/(a+b) and concentration k = a+b, the posterior is tabulated on a wide grid in
(logit m, log k). As k grows, a group's conditional cdf becomes a step in m, so each slice of
constant k is interpolated and integrated on panels placed around that step.
"""

import numpy as np
from scipy import interpolate, optimize, special

from benchmarks.harness import TOLERANCE
from benchmarks.references.panels import panel_rule

_NEGLIGIBLE = 24.0  # a fall in log density


class Hierarchy:
    """The posterior of every group's rate."""

    def __init__(self, successes: np.ndarray, trials: np.ndarray) -> None:
        self.successes, self.trials = successes, trials
        sides = successes, trials - successes, trials
        self._tallies = [np.unique(side, return_counts=True) for side in sides]
        start = [special.logit((successes.sum() + 0.5) / (trials.sum() + 1)), 4.0]
        options = {"xatol": 1e-5, "fatol": 1e-2}
        mode = optimize.minimize(
            lambda point: -self._log_density(*point), start, method="Nelder-Mead", options=options
        ).x
        self._logit_m, _ = self._axis(mode, 0, step=0.25)
        self._log_k, self._k_weights = self._axis(mode, 1, step=0.15)
        table = np.array([self._log_density(self._logit_m, log_k) for log_k in self._log_k])
        self._table = table - table.max()

    def matches(self, mean: np.ndarray, low: np.ndarray, high: np.ndarray) -> bool:
        """Whether means and 95% intervals are right, for the extreme groups and a few others."""
        rate = self.successes / self.trials
        groups = {0, 1, rate.argmin(), rate.argmax(), self.trials.argmin(), self.trials.argmax()}
        errors = []
        for i in groups:
            true_mean, below = self._mean_and_cdf(i, low[i])
            _, within = self._mean_and_cdf(i, high[i])
            errors += [(mean[i] - true_mean) / (high[i] - low[i]), below - 0.025, within - 0.975]
        return bool(np.abs(errors).max() <= TOLERANCE)

    def _log_density(self, logit_m, log_k):
        m, k = special.expit(logit_m), np.exp(log_k)
        log_prior = np.log(m * (1 - m)) + log_k - 1.5 * np.log1p(k)
        a, b, both = map(
            np.vectorize(_sum_log_rising, excluded={1}), (m * k, (1 - m) * k, k), self._tallies
        )
        successes, failures, _ = (values @ counts for values, counts in self._tallies)
        return log_prior + successes * np.log(m) + failures * np.log1p(-m) + a + b - both

    def _axis(self, mode: np.ndarray, axis: int, step: float) -> tuple[np.ndarray, np.ndarray]:
        """Nodes that are dense at the mode and reach far into both tails, and their weights."""
        top = self._log_density(*mode)

        def reach(sign: int, fall: float) -> float:
            distance = 1e-6
            while top - self._log_density(*(mode + sign * distance * np.eye(2)[axis])) < fall:
                distance *= 2
            return distance

        scale = min(reach(-1, 0.5), reach(1, 0.5))
        # Where k is small, m spreads much further than it does along the line through the mode.
        ends = [min(2 * reach(sign, _NEGLIGIBLE), (12, 60)[axis]) for sign in (-1, 1)]
        t = np.arange(-np.arcsinh(ends[0] / scale), np.arcsinh(ends[1] / scale) + step, step)
        return mode[axis] + scale * np.sinh(t), np.cosh(t)

    def _mean_and_cdf(self, group: int, x: float) -> np.ndarray:
        y, n = self.successes[group], self.trials[group]
        totals = np.zeros(3)
        for log_k, k_weight, row in zip(self._log_k, self._k_weights, self._table, strict=True):
            if row.max() < -_NEGLIGIBLE:
                continue
            k = np.exp(log_k)
            step = (x * (k + n) - y + np.sqrt(x * (1 - x) * (k + n)) * np.arange(-8, 9, 2)) / k
            step = special.logit(np.clip(step, 0, 1)).clip(*self._logit_m[[0, -1]])
            logit_m, weights = panel_rule(np.r_[self._logit_m, step])
            log_density = interpolate.make_interp_spline(self._logit_m, row, k=7)(logit_m)
            keep = log_density > -_NEGLIGIBLE
            weights = k_weight * weights[keep] * np.exp(log_density[keep])
            m = special.expit(logit_m[keep])
            a, b = k * m + y, k * (1 - m) + n - y
            totals += [weights.sum(), weights @ (a / (a + b)), weights @ _beta_cdf(a, b, x)]
        return totals[1:] / totals[0]


def _sum_log_rising(a: float, tally: tuple[np.ndarray, np.ndarray]) -> float:
    """Σ log(Γ(a + n) / (Γ(a) aⁿ)) over the tallied n, by Stirling where gammaln cancels."""
    n, counts = tally
    if a < 1000:
        return counts @ (special.gammaln(a + n) - special.gammaln(a) - n * np.log(a))
    return counts @ ((a + n - 0.5) * np.log1p(n / a) - n - n / (12 * a * (a + n)))


def _beta_cdf(a: np.ndarray, b: np.ndarray, x: float) -> np.ndarray:
    """betainc, or an Edgeworth expansion where that is slow and this is good to 1e-8."""
    if np.minimum(a, b).min(initial=np.inf) < 1e7:
        return special.betainc(a, b, x)
    total = a + b
    z = (x - a / total) * total / np.sqrt(a * b / (total + 1))
    skewness = 2 * (b - a) / np.sqrt(a * b * total)
    return special.ndtr(z) - skewness / 6 * (z**2 - 1) * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
