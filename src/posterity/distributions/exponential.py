"""Waiting times, at a known rate and at a Gamma-distributed one."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from posterity.distributions.batch import Parametric
from posterity.distributions.continuous import Continuous
from posterity.distributions.gamma import Gamma
from posterity.distributions.links import LOG
from posterity.distributions.unimodal import Falling
from posterity.numerics.arrays import Floats, as_positive
from posterity.numerics.special import log1m_exp, softplus

_LINEAR_BELOW = -40.0  # the log of a number that is lost beside one


class _Waiting(Parametric, Falling, Continuous):
    """A time whose survival function is exp(-H), for a cumulative hazard H."""

    _link = LOG

    @abstractmethod
    def _log_hazard(self, z: Floats) -> Floats:
        """log H at the log time z."""

    @abstractmethod
    def _log_time(self, hazard: Floats) -> Floats:
        """The log time at which H reaches `hazard`."""

    def _link_tail(self, z: Floats, upper: bool) -> Floats:
        hazard = np.exp(self._log_hazard(z))
        return np.exp(-hazard) if upper else -np.expm1(-hazard)

    def _link_log_tail(self, z: Floats, upper: bool) -> Floats:
        log_hazard = self._log_hazard(z)
        if upper:
            return -np.exp(log_hazard)
        return np.where(log_hazard < _LINEAR_BELOW, log_hazard, log1m_exp(-np.exp(log_hazard)))

    def _landmarks(self, scores: Floats) -> Floats:
        return self._log_time(-special.log_ndtr(-np.maximum(scores, -37)))

    def _link_quantile(self, p: Floats, upper: bool) -> Floats:
        return self._log_time(-np.log(p) if upper else -np.log1p(-p))


class Exponential(_Waiting):
    """The density rate·exp(-rate·x) for x ≥ 0."""

    rate: Floats
    _parameters = ("rate",)

    def __init__(self, rate: ArrayLike) -> None:
        self._store(as_positive(rate, "rate"))

    def _mean(self) -> Floats:
        return 1 / self.rate

    def _var(self) -> Floats:
        return self._mean() ** 2

    def _moment(self, power: int) -> Floats:
        return Gamma._of(1.0, self.rate)._moment(power)

    def _entropy(self) -> Floats:
        return 1 - np.log(self.rate)

    def _log_hazard(self, z: Floats) -> Floats:
        return z + np.log(self.rate)

    def _log_time(self, hazard: Floats) -> Floats:
        return np.log(hazard) - np.log(self.rate)

    def _link_logpdf(self, z: Floats) -> Floats:
        log_hazard = self._log_hazard(z)
        return log_hazard - np.exp(log_hazard)

    def _logpdf_at_ends(self, x: Floats) -> Floats:
        return np.where(x == 0, np.log(self.rate), -np.inf)

    def _frozen(self, stats: Any) -> Any:
        return stats.expon(scale=1 / self.rate)


class Lomax(_Waiting):
    """The survival function (1 + x/scale)^-shape: an exponential with rate Gamma(shape, scale)."""

    shape: Floats
    scale: Floats
    _parameters = ("shape", "scale")

    def __init__(self, shape: ArrayLike, scale: ArrayLike) -> None:
        self._store(as_positive(shape, "shape"), as_positive(scale, "scale"))

    def _mean(self) -> Floats:
        return self._moment(1)

    def _var(self) -> Floats:
        return np.where(self.shape > 2, self._mean() ** 2 * self.shape / (self.shape - 2), np.inf)

    def _moment(self, power: int) -> Floats:
        return Gamma._of(1.0, 1.0)._moment(power) * Gamma._of(*self._values)._moment(-power)

    def _entropy(self) -> Floats:
        entropy: Floats = np.log(self.scale / self.shape) + 1 + 1 / self.shape
        return entropy

    def _log_hazard(self, z: Floats) -> Floats:
        u = z - np.log(self.scale)
        return np.log(self.shape) + np.where(u < _LINEAR_BELOW, u, np.log(softplus(u)))

    def _log_time(self, hazard: Floats) -> Floats:
        growth = hazard / self.shape
        return np.log(self.scale) + growth + log1m_exp(-growth)

    def _link_logpdf(self, z: Floats) -> Floats:
        u = z - np.log(self.scale)
        return np.log(self.shape) - softplus(-u) - self.shape * softplus(u)

    def _logpdf_at_ends(self, x: Floats) -> Floats:
        return np.where(x == 0, np.log(self.shape / self.scale), -np.inf)

    def _frozen(self, stats: Any) -> Any:
        return stats.lomax(self.shape, scale=self.scale)
