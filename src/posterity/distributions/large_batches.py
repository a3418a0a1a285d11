"""The same quantile of very many distributions, by interpolating over their parameters.

Standardised, a quantile is a smooth function of one or two shape parameters. A polynomial through
exact values at a thousand of them is checked to 1e-10 standard deviations, and costs a small
fraction of an inverse incomplete beta or gamma function.
"""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import ClassVar, Self

import numpy as np

from posterity.distributions.batch import Parametric
from posterity.distributions.continuous import Continuous
from posterity.numerics import chebyshev
from posterity.numerics.arrays import Floats, in_chunks

_WORTHWHILE_FROM = 8192
_TOLERANCE = 1e-10
_CHUNK = 4096


class Standardised(Parametric, Continuous):
    """A family in which (z - centre) / spread depends only on a few coordinates.

    The first coordinate is 0 in the normal limit. Any second one lies between 0 and 1.
    """

    _quantile_reach: ClassVar[float]  # the first coordinate up to which quantiles are fitted

    @abstractmethod
    def _standard_form(self) -> tuple[Floats, ...]:
        """The centre, the spread and the coordinates."""

    @classmethod
    @abstractmethod
    def _at_coordinates(cls, *coordinates: Floats) -> Self:
        """Members that have these coordinates."""

    def _quantiles(self, levels: Floats) -> Floats:
        if self.size < _WORTHWHILE_FROM:
            return super()._quantiles(levels)
        p, reach = levels[:, None], self._quantile_reach
        return self._interpolate(
            lambda d: d._link_quantile(p, False), lambda d: d._quantile(p, False), reach
        )

    def _interpolate(
        self, on_link: Callable[[Self], Floats], exact: Callable[[Self], Floats], reach: float
    ) -> Floats:
        """Values (m, *batch) of x. Both functions take a flat batch; the first gives z for x."""

        def standardised(first: Floats, *others: Floats) -> Floats:
            nodes = self._at_coordinates(first * reach, *others)
            centre, spread, *_ = nodes._standard_form()
            return (on_link(nodes) - centre) / spread

        def fitted(coefficients: Floats, chunk: slice) -> Floats:
            members = self._of(*(value[chunk] for value in flat._values))
            centre, spread, first, *others = members._standard_form()
            scores = chebyshev.evaluate(coefficients, first / reach, *others)
            return np.where(
                first <= reach, self._link.from_real(centre + spread * scores), np.nan
            ).T

        flat = self._of(*(value.reshape(-1) for value in self._values))
        coefficients = None
        if self.size >= _WORTHWHILE_FROM:
            dimensions = len(flat[:1]._standard_form()) - 2
            coefficients = chebyshev.fit(standardised, dimensions, _TOLERANCE)
        if coefficients is None:
            x = exact(flat)
        else:
            x = np.ascontiguousarray(in_chunks(partial(fitted, coefficients), self.size, _CHUNK).T)
            beyond = np.flatnonzero(np.isnan(x[0]))
            x[:, beyond] = exact(flat._take(beyond))
        return x.reshape(len(x), *self.batch_shape)
