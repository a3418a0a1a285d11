"""Highest-density regions that follow from the shape of a density with one peak."""

import numpy as np

from posterity.distributions.base import Distribution
from posterity.numerics.arrays import Floats


class Symmetric(Distribution):
    """A density that falls away equally on both sides of its peak."""

    def _hpd(self, level: float) -> tuple[Floats, Floats]:
        low, high = self._quantiles(np.array([0.5 - 0.5 * level, 0.5 + 0.5 * level]))
        return low[..., None], high[..., None]


class Falling(Distribution):
    """A density on the positive numbers that is highest at zero."""

    def _mode(self) -> Floats:
        return np.zeros(self.batch_shape)

    def _hpd(self, level: float) -> tuple[Floats, Floats]:
        high = self._quantiles(np.array([level]))[0][..., None]
        return np.zeros_like(high), high
