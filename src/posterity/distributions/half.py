"""The half-normal and half-Cauchy distributions, the usual priors for a standard deviation."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from posterity.distributions.batch import Parametric
from posterity.distributions.continuous import Continuous
from posterity.distributions.links import LOG
from posterity.distributions.unimodal import Falling
from posterity.numerics.arrays import Floats, as_positive
from posterity.numerics.special import LOG_HALF, softplus

_LOG_2_OVER_PI = math.log(2 / math.pi)
_ROOT_2 = math.sqrt(2)
_LINEAR_BELOW = -20.0  # the log(x / scale) under which the density is constant to the last digit


class _Half(Parametric, Falling, Continuous):
    """The size of a variable that is symmetric about zero."""

    scale: Floats
    _parameters = ("scale",)
    _link = LOG
    _log_at_zero: float  # the density at zero, for a scale of one

    def __init__(self, scale: ArrayLike) -> None:
        self._store(as_positive(scale, "scale"))

    def _log_size(self, z: Floats) -> Floats:
        return z - np.log(self.scale)

    def _logpdf_at_ends(self, x: Floats) -> Floats:
        return np.where(x == 0, self._log_at_zero - np.log(self.scale), -np.inf)

    def _link_quantile(self, p: Floats, upper: bool) -> Floats:
        return np.log(self._quantile(p, upper))

    def _landmarks(self, scores: Floats) -> Floats:
        tail = special.ndtr(-np.minimum(abs(scores), 37))
        above, below = self._link_quantile(tail, True), self._link_quantile(tail, False)
        return np.where(scores > 0, above, below)


class HalfNormal(_Half):
    """The density proportional to exp(-x² / 2 scale²) for x ≥ 0."""

    _log_at_zero = 0.5 * _LOG_2_OVER_PI

    def _mean(self) -> Floats:
        return self.scale * math.sqrt(2 / math.pi)

    def _var(self) -> Floats:
        return self.scale * self.scale * (1 - 2 / math.pi)

    def _moment(self, power: int) -> Floats:
        if power < 0:
            return np.full(self.batch_shape, np.inf)
        return (_ROOT_2 * self.scale) ** power * (math.gamma(0.5 * power + 0.5) / math.gamma(0.5))

    def _entropy(self) -> Floats:
        return np.log(self.scale) + (0.5 - self._log_at_zero)

    def _link_logpdf(self, z: Floats) -> Floats:
        u = self._log_size(z)
        return self._log_at_zero + u - 0.5 * np.exp(2 * u)

    def _link_tail(self, z: Floats, upper: bool) -> Floats:
        return (special.erfc if upper else special.erf)(np.exp(self._log_size(z)) / _ROOT_2)

    def _link_log_tail(self, z: Floats, upper: bool) -> Floats:
        u = self._log_size(z)
        if upper:
            far = special.log_ndtr(-np.exp(u)) - LOG_HALF
            return np.where(u > 0, far, np.log1p(-self._link_tail(z, False)))
        near = np.where(u < _LINEAR_BELOW, self._log_at_zero + u, np.log(self._link_tail(z, False)))
        return np.where(u > 0, np.log1p(-self._link_tail(z, True)), near)

    def _quantile(self, p: Floats, upper: bool) -> Floats:
        return self.scale * (_ROOT_2 * (special.erfcinv if upper else special.erfinv)(p))

    def _frozen(self, stats: Any) -> Any:
        return stats.halfnorm(scale=self.scale)


class HalfCauchy(_Half):
    """The density proportional to 1 / (1 + x² / scale²) for x ≥ 0. Its mean is infinite."""

    _log_at_zero = _LOG_2_OVER_PI

    def _mean(self) -> Floats:
        return np.full(self.batch_shape, np.inf)

    def _var(self) -> Floats:
        return self._mean()

    def _moment(self, power: int) -> Floats:
        return self._mean()

    def _entropy(self) -> Floats:
        return np.log(2 * np.pi * self.scale)

    def _link_logpdf(self, z: Floats) -> Floats:
        size = abs(self._log_size(z))
        return self._log_at_zero - size - softplus(-2 * size)

    def _link_tail(self, z: Floats, upper: bool) -> Floats:
        u = self._log_size(z)
        return np.arctan(np.exp(-u if upper else u)) / (0.5 * np.pi)

    def _link_log_tail(self, z: Floats, upper: bool) -> Floats:
        u = -self._log_size(z) if upper else self._log_size(z)
        small = np.where(
            u < _LINEAR_BELOW, self._log_at_zero + u, np.log(self._link_tail(z, upper))
        )
        return np.where(u > 0, np.log1p(-self._link_tail(z, not upper)), small)

    def _quantile(self, p: Floats, upper: bool) -> Floats:
        tangent = np.tan(0.5 * np.pi * np.minimum(p, 1 - p))
        return self.scale * np.where((p > 0.5) == upper, tangent, 1 / tangent)

    def _frozen(self, stats: Any) -> Any:
        return stats.halfcauchy(scale=self.scale)
