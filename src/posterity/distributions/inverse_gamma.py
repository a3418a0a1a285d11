"""The inverse gamma distribution, for a variance."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from posterity.distributions.batch import Parametric
from posterity.distributions.continuous import Continuous
from posterity.distributions.gamma import Gamma
from posterity.distributions.links import LOG
from posterity.numerics.arrays import Floats, as_positive
from posterity.numerics.special import digamma_minus_log


class InverseGamma(Parametric, Continuous):
    """The density scale^shape x^(-shape-1) exp(-scale/x) / Γ(shape): 1 / Gamma(shape, scale)."""

    shape: Floats
    scale: Floats
    _parameters = ("shape", "scale")
    _link = LOG

    def __init__(self, shape: ArrayLike, scale: ArrayLike) -> None:
        self._store(as_positive(shape, "shape"), as_positive(scale, "scale"))

    @cached_property
    def _reciprocal(self) -> Gamma:
        return Gamma._of(self.shape, self.scale)

    def _mean(self) -> Floats:
        return self._moment(1)

    def _var(self) -> Floats:
        return np.where(self.shape > 2, self._mean() ** 2 / (self.shape - 2), np.inf)

    def _moment(self, power: int) -> Floats:
        return self._reciprocal._moment(-power)

    def _mode(self) -> Floats:
        return self.scale / (self.shape + 1)

    def _entropy(self) -> Floats:
        mean_log = -self._reciprocal._centre - digamma_minus_log(self.shape)
        return self._reciprocal._entropy() + 2 * mean_log

    def _link_logpdf(self, z: Floats) -> Floats:
        return self._reciprocal._link_logpdf(-z)

    def _link_tail(self, z: Floats, upper: bool) -> Floats:
        return self._reciprocal._link_tail(-z, not upper)

    def _link_log_tail(self, z: Floats, upper: bool) -> Floats:
        return self._reciprocal._link_log_tail(-z, not upper)

    def _landmarks(self, scores: Floats) -> Floats:
        return -self._reciprocal._landmarks(-scores)

    def _quantile(self, p: Floats, upper: bool) -> Floats:
        return 1 / self._reciprocal._quantile(p, not upper)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return 1 / self._reciprocal._sample(shape, rng)

    def _frozen(self, stats: Any) -> Any:
        return stats.invgamma(self.shape, scale=self.scale)
