"""Counts of successes, at a known rate and at a Beta-distributed one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from posterity.distributions.batch import Parametric
from posterity.distributions.beta import Beta
from posterity.distributions.discrete import Discrete
from posterity.numerics.arrays import (
    Floats,
    Indices,
    as_counts,
    as_numbers,
    as_positive,
    quiet,
    require,
)
from posterity.numerics.special import (
    deviance,
    log1m_exp,
    log_factorial_remainder,
    log_multiset_remainder,
    opposed_log_ratios,
)
from posterity.numerics.sums import sum_terms

_BULK_SCORES = np.array([-12.0, -8, -5, -2.5, 0, 2.5, 5, 8, 12])


class Binomial(Parametric, Discrete):
    """The number of successes in `trials`, each with probability `p`."""

    trials: Floats
    p: Floats
    _parameters = ("trials", "p")

    def __init__(self, trials: ArrayLike, p: ArrayLike) -> None:
        rate = as_numbers(p, "p")
        require((rate >= 0) & (rate <= 1), "p", rate, "between 0 and 1")
        self._store(as_counts(trials, "trials"), rate)

    def _support(self) -> tuple[Floats, Floats]:
        return self.trials * (self.p == 1), self.trials * (self.p > 0)

    def _mean(self) -> Floats:
        return self.trials * self.p

    def _var(self) -> Floats:
        return self.trials * self.p * (1 - self.p)

    def _mode(self) -> Floats:
        mode: Floats = np.maximum(np.ceil((self.trials + 1) * self.p) - 1, 0)
        return mode

    def _count_logpmf(self, k: Floats) -> Floats:
        return binomial_logpmf(k, self.trials, self.p)

    def _count_log_tail(self, k: Floats, upper: bool) -> Floats:
        return Beta._of(k + 1, self.trials - k)._link_log_tail(special.logit(self.p), not upper)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return np.asarray(rng.binomial(self.trials.astype(np.int64), self.p, shape), np.float64)

    def _frozen(self, stats: Any) -> Any:
        return stats.binom(self.trials.astype(np.int64), self.p)


class BetaBinomial(Parametric, Discrete):
    """The number of successes in `trials` that share one rate, drawn from Beta(a, b)."""

    trials: Floats
    a: Floats
    b: Floats
    _parameters = ("trials", "a", "b")

    def __init__(self, trials: ArrayLike, a: ArrayLike, b: ArrayLike) -> None:
        self._store(as_counts(trials, "trials"), as_positive(a, "a"), as_positive(b, "b"))

    def _support(self) -> tuple[float, Floats]:
        return 0.0, self.trials

    def _mean(self) -> Floats:
        return self.trials * (self.a / (self.a + self.b))

    def _var(self) -> Floats:
        return self.trials * (self.a + self.b + self.trials) * Beta._of(self.a, self.b)._var()

    def _mode(self) -> Floats:
        a, b = self.a, self.b
        peak = np.ceil((self.trials + 1) * (a - 1) / (a + b - 2)) - 1
        end = np.where(a <= b, 0.0, self.trials)
        return np.where((a > 1) & (b > 1), np.clip(peak, 0, self.trials), end)

    def _count_logpmf(self, k: Floats) -> Floats:
        return beta_binomial_logpmf(k, self.trials, self.a, self.b)

    def _count_log_tail(self, k: Floats, upper: bool) -> Floats:
        positions, k, shape = self._align(k)
        logs = self._take(positions)._log_sum(k, upper)
        near_one = logs > -0.1
        if near_one.any():
            other = self._take(positions[near_one])._log_sum(k[near_one], not upper)
            logs[near_one] = log1m_exp(other)
        return logs.reshape(shape)

    def _log_sum(self, k: Floats, upper: bool) -> Floats:
        """A flat batch's log tail, summed in runs that widen away from both of its ends."""
        first, last = (k + 1, self.trials) if upper else (np.zeros_like(k), k)
        steps = np.r_[0, 8.0 ** np.arange(2, np.log2((last - first).max(initial=1)) / 3)][:, None]
        bulk = np.floor(self._mean() + _BULK_SCORES[:, None] * np.sqrt(self._var()))
        marks = np.clip(np.concatenate([first + steps, last - steps, bulk]), first, last)
        highest = self._count_logpmf(marks).max(axis=0)

        def term(rows: Indices, count: Floats) -> Floats:
            share: Floats = np.exp(self._take(rows)._count_logpmf(count) - highest[rows])
            return share

        edges = np.sort(np.concatenate([marks, [last + 1]]).T)
        log_sum: Floats = highest + np.log(sum_terms(term, edges, 1e-9))
        return log_sum

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return Binomial._of(self.trials, rng.beta(self.a, self.b, shape))._sample(shape, rng)

    def _frozen(self, stats: Any) -> Any:
        return stats.betabinom(self.trials.astype(np.int64), self.a, self.b)


@quiet
def binomial_logpmf(successes: Floats, trials: Floats, p: Floats) -> Floats:
    """log P(successes | trials, p), for whole 0 ≤ successes ≤ trials, in Loader's (2000) form."""
    failures, q = trials - successes, 1 - p
    excess = np.where(p < 0.5, trials * p - successes, failures - trials * q)
    lost = deviance(successes, trials * p, excess) + deviance(failures, trials * q, -excess)
    parts = log_factorial_remainder(successes) + log_factorial_remainder(failures)
    return log_factorial_remainder(trials) - parts - lost


@quiet
def beta_binomial_logpmf(successes: Floats, trials: Floats, a: Floats, b: Floats) -> Floats:
    """log P(successes | trials) when the rate is Beta(a, b), for 0 ≤ successes ≤ trials.

    The evidence is likelihood × prior / posterior at any rate. At the posterior mean each factor
    has a saddle-point form, in which nothing large cancels.
    """
    failures, weight = trials - successes, a + b
    total = weight + trials
    p, q = (a + successes) / total, (b + failures) / total
    excess = (a * failures - b * successes) / total
    log_pmf: Floats = (
        log_multiset_remainder(a, successes)
        + log_multiset_remainder(b, failures)
        - log_multiset_remainder(weight, trials)
        + opposed_log_ratios(successes, trials * p, failures, trials * q, excess)
        + opposed_log_ratios(b, weight * q, a, weight * p, excess)
    )
    return log_pmf
