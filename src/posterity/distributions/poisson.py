"""Counts of events, at a known mean and at a Gamma-distributed one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from posterity.distributions.batch import Parametric
from posterity.distributions.beta import Beta
from posterity.distributions.discrete import Discrete
from posterity.distributions.gamma import Gamma
from posterity.numerics.arrays import Floats, as_finite, as_positive, quiet, require
from posterity.numerics.special import (
    deviance,
    log_factorial_remainder,
    log_multiset_remainder,
    opposed_log_ratios,
)

_LARGEST_DRAWN = 1e18  # NumPy's limit, at which the Poisson is normal to nine digits


class Poisson(Parametric, Discrete):
    """The number of events, when their mean (kept as `expected`) is known."""

    expected: Floats
    _parameters = ("expected",)

    def __init__(self, mean: ArrayLike) -> None:
        expected = as_finite(mean, "mean")
        require(expected >= 0, "mean", expected, "zero or more")
        self._store(expected)

    def _support(self) -> tuple[float, Floats]:
        return 0.0, np.where(self.expected > 0, np.inf, 0.0)

    def _mean(self) -> Floats:
        return self.expected

    def _var(self) -> Floats:
        return self.expected

    def _mode(self) -> Floats:
        mode: Floats = np.maximum(np.ceil(self.expected) - 1, 0)
        return mode

    def _count_logpmf(self, k: Floats) -> Floats:
        return poisson_logpmf(k, self.expected)

    def _count_log_tail(self, k: Floats, upper: bool) -> Floats:
        # There are more than k events if the next one after the kth comes before time one.
        return Gamma._of(k + 1, self.expected)._link_log_tail(np.zeros(()), not upper)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        draws = np.asarray(
            rng.poisson(np.minimum(self.expected, _LARGEST_DRAWN), shape), np.float64
        )
        huge = self.expected > _LARGEST_DRAWN
        if not huge.any():
            return draws
        return np.where(huge, rng.normal(self.expected, np.sqrt(self.expected), shape), draws)

    def _frozen(self, stats: Any) -> Any:
        return stats.poisson(self.expected)


class NegativeBinomial(Parametric, Discrete):
    """The number of events, when their mean is drawn from Gamma(shape, rate)."""

    shape: Floats
    rate: Floats
    _parameters = ("shape", "rate")

    def __init__(self, shape: ArrayLike, rate: ArrayLike) -> None:
        self._store(as_positive(shape, "shape"), as_positive(rate, "rate"))

    def _support(self) -> tuple[float, float]:
        return 0.0, np.inf

    def _mean(self) -> Floats:
        return self.shape / self.rate

    def _var(self) -> Floats:
        return self._mean() * (1 + 1 / self.rate)

    def _mode(self) -> Floats:
        mode: Floats = np.maximum(np.ceil((self.shape - 1) / self.rate) - 1, 0)
        return mode

    def _count_logpmf(self, k: Floats) -> Floats:
        return negative_binomial_logpmf(k, self.shape, self.rate)

    def _count_log_tail(self, k: Floats, upper: bool) -> Floats:
        return Beta._of(self.shape, k + 1)._link_log_tail(np.log(self.rate), upper)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return Poisson._of(rng.standard_gamma(self.shape, shape) / self.rate)._sample(shape, rng)

    def _frozen(self, stats: Any) -> Any:
        return stats.nbinom(self.shape, self.rate / (1 + self.rate))


@quiet
def poisson_logpmf(count: Floats, mean: Floats) -> Floats:
    """log P(count | mean), for count ≥ 0, in Loader's (2000) saddle-point form."""
    return -log_factorial_remainder(count) - deviance(count, mean)


@quiet
def negative_binomial_logpmf(
    count: Floats, shape: Floats, rate: Floats, exposure: Floats | float = 1.0
) -> Floats:
    """log P(count) for a Poisson whose mean is exposure × Gamma(shape, rate), for count ≥ 0.

    As in `beta_binomial_logpmf`, this is likelihood × prior / posterior at the posterior mean.
    """
    total, whole = shape + count, rate + exposure
    seen, unseen = exposure / whole, rate / whole
    excess = shape * seen - count * unseen
    ratios = opposed_log_ratios(count, total * seen, shape, total * unseen, excess)
    return ratios + log_multiset_remainder(shape, count)
