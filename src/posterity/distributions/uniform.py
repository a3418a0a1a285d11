"""The uniform distribution on a range."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from posterity.distributions.batch import Parametric
from posterity.distributions.continuous import Continuous
from posterity.distributions.unimodal import Symmetric
from posterity.numerics.arrays import Floats, as_finite, quiet, require


class Uniform(Parametric, Symmetric, Continuous):
    """A constant density from `low` to `high`. Its mode and HPD region are the central ones."""

    low: Floats
    high: Floats
    _parameters = ("low", "high")

    @quiet
    def __init__(self, low: ArrayLike, high: ArrayLike) -> None:
        self._store(as_finite(low, "low"), as_finite(high, "high"))
        require(self.high > self.low, "high", self.high, "above low")
        require(self._width < np.inf, "high - low", self._width, "finite")

    @property
    def _width(self) -> Floats:
        return self.high - self.low

    def _support(self) -> tuple[Floats, Floats]:
        return self.low, self.high

    def _mean(self) -> Floats:
        return self.low + 0.5 * self._width

    def _var(self) -> Floats:
        return self._width**2 / 12

    def _moment(self, power: int) -> Floats:
        low, high, order = self.low, self.high, abs(power)
        # The mean of x^n, as a sum that has no difference of nearly equal powers.
        if power > 0:
            average: Floats = np.mean(
                [low**k * high ** (order - k) for k in range(order + 1)], axis=0
            )
            return average
        if power == -1:
            moment = np.log1p(self._width / low) / self._width
        else:
            moment = np.mean([low**-k * high ** (k - order) for k in range(1, order)], axis=0)
        divergent = np.where(low == 0, np.inf, np.where(high == 0, -np.inf, np.nan))
        return np.where((low > 0) | (high < 0), moment, divergent if order % 2 else np.inf)

    def _mode(self) -> Floats:
        return self._mean()

    def _entropy(self) -> Floats:
        return np.log(self._width)

    def _link_logpdf(self, z: Floats) -> Floats:
        return np.where((z >= self.low) & (z <= self.high), -np.log(self._width), -np.inf)

    def _link_tail(self, z: Floats, upper: bool) -> Floats:
        return np.clip((self.high - z if upper else z - self.low) / self._width, 0.0, 1.0)

    def _landmarks(self, scores: Floats) -> Floats:
        return self._link_quantile(special.ndtr(scores), False)

    def _edges(self) -> Floats:
        return np.stack([self.low, self._mean(), self.high], axis=-1)

    def _link_quantile(self, p: Floats, upper: bool) -> Floats:
        return self.high - self._width * p if upper else self.low + self._width * p

    def _frozen(self, stats: Any) -> Any:
        return stats.uniform(self.low, self._width)
