"""The inverse gamma distribution, for a variance."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from posterity.distributions.base import Distribution
from posterity.distributions.gamma import Gamma
from posterity.distributions.large_batches import Standardised
from posterity.distributions.links import LOG
from posterity.distributions.region import Pieces
from posterity.distributions.unimodal import LevelPairs, pair_share
from posterity.numerics.arrays import Floats, as_positive
from posterity.numerics.special import digamma_minus_log


class InverseGamma(Standardised, LevelPairs):
    """The density scale^shape x^(-shape-1) exp(-scale/x) / Γ(shape): 1 / Gamma(shape, scale)."""

    shape: Floats
    scale: Floats
    _parameters = ("shape", "scale")
    _link = LOG
    _quantile_reach = 1.5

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

    def _hpd(self, level: float) -> Pieces:
        low, high = self._interpolate(
            lambda d: d._pair_holding(level), lambda d: np.exp(d._pair_holding(level)), 1.0
        )[..., None]
        return low, high

    def _level_pair(self, width: Floats) -> tuple[Floats, Floats, Floats]:
        low = np.log(self._mode() * -np.expm1(-width) / width)
        return low, low + width, 1 - pair_share(width)

    def _pair_expansion(self) -> tuple[Floats, float, float]:
        return 1 / (self.shape + 1), 1, 39

    def _standard_form(self) -> tuple[Floats, ...]:
        centre, *others = self._reciprocal._standard_form()
        return -centre, *others

    @classmethod
    def _at_coordinates(cls, *coordinates: Floats) -> Self:
        return cls._of(*Gamma._at_coordinates(*coordinates)._values)

    def _divergence(self, prior: Distribution) -> Floats:
        if not isinstance(prior, InverseGamma):
            return super()._divergence(prior)
        return self._reciprocal._divergence(prior._reciprocal)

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
