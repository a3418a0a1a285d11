"""A value that is known exactly."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from posterity.distributions.base import Distribution, Function
from posterity.distributions.batch import Parametric
from posterity.distributions.discrete import HasMasses
from posterity.distributions.links import IDENTITY
from posterity.distributions.region import Pieces
from posterity.numerics.arrays import Floats, as_finite

if TYPE_CHECKING:
    from posterity.distributions.maps import Map


class Point(Parametric, HasMasses):
    """All the probability at `value`. Its density is infinite there, and its entropy is -inf."""

    value: Floats
    _parameters = ("value",)

    def __init__(self, value: ArrayLike) -> None:
        self._store(as_finite(value, "value"))

    def _support(self) -> tuple[Floats, Floats]:
        return self.value, self.value

    def _logpdf(self, x: Floats) -> Floats:
        return np.where(x == self.value, np.inf, -np.inf)

    def _logpmf(self, x: Floats) -> Floats:
        return np.where(x == self.value, 0.0, -np.inf)

    def _tail(self, x: Floats, upper: bool) -> Floats:
        return np.where((x < self.value) == upper, 1.0, 0.0)

    def _quantile(self, p: Floats, upper: bool) -> Floats:
        return self.value + np.zeros_like(p)

    def _mean(self) -> Floats:
        return self.value

    def _var(self) -> Floats:
        return np.zeros(self.batch_shape)

    def _mode(self) -> Floats:
        return self.value

    def _hpd(self, level: float) -> Pieces:
        return self._marks(), self._marks()

    def _transform(self, function: "Map") -> Distribution:
        return Point(as_finite(function.forward(self.value), f"The {function.name} of the point"))

    def _entropy(self) -> Floats:
        return np.full(self.batch_shape, -np.inf)

    def _expect(self, function: Function, marks: Floats | None = None) -> Floats:
        return function(self._positions, self.value, IDENTITY)

    def _marks(self) -> Floats:
        return np.asarray(self.value)[..., None]
