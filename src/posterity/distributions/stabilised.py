"""The way back from a variance-stabilised scale."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial import legendre

from posterity.distributions.base import Distribution
from posterity.distributions.continuous import Continuous
from posterity.distributions.maps import Map
from posterity.distributions.normal import Normal
from posterity.distributions.point import Point
from posterity.distributions.shared import SharedMixture
from posterity.distributions.transformed import Transformed
from posterity.numerics.arrays import Floats, in_chunks

_CHUNK = 1024
_SCORES_COVERED = 8.0
_POINTS, _WEIGHTS = legendre.leggauss(40)


def transformed_back(source: Distribution, back: Map) -> Distribution:
    """The distribution of ``back.forward(z)``."""
    if isinstance(source, Point):
        return Point._of(back.forward(source.value))
    assert isinstance(source, Continuous)
    return Stabilised(source, back)


class Stabilised(Transformed):
    """An increasing function of z that is flat where z has passed the values it can map back."""

    def _quantiles(self, levels: Floats) -> Floats:
        return self._map.forward(self.source._quantiles(levels))

    @cached_property
    def _two_moments(self) -> Floats | None:
        """The mean and the variance (2, *batch), where z is normal or a light mixture of them."""
        source = self.source
        if isinstance(source, Normal):
            moments = self._of_normals(source)
        elif isinstance(source, SharedMixture) and source._tail_power == np.inf:
            moments = source._of_members(lambda d: self._of_mixture(d._blocks[0], d.weights))
        else:
            return None
        return np.moveaxis(moments, -1, 0)

    def _mean(self) -> Floats:
        return super()._mean() if self._two_moments is None else np.array(self._two_moments[0])

    def _moment_about(self, centre: Floats, power: int) -> Floats:
        if power > 2 or self._two_moments is None:
            return super()._moment_about(centre, power)
        mean, variance = self._two_moments
        return np.asarray(mean - centre if power == 1 else variance + (mean - centre) ** 2)

    def _of_mixture(self, components: Any, weights: Floats) -> Floats:
        if isinstance(components, Point):
            components = Normal._of(components.value, 1e-300)
        means, variances = np.moveaxis(self._of_normals(components), -1, 0)
        mean = np.vecdot(means, weights)
        return np.stack([mean, np.vecdot(variances + (means - mean[:, None]) ** 2, weights)], -1)

    def _of_normals(self, z: Normal) -> Floats:
        flat = z._flat
        moments = in_chunks(lambda rows: self._by_rule(flat[rows]), z.size, _CHUNK)
        return moments.reshape(*z.batch_shape, 2)

    def _by_rule(self, z: Normal) -> Floats:
        """Mean and variance along a last axis, from a Gauss rule and the mass at the flat ends."""
        loc, sd = z.loc[..., None], z.sd[..., None]
        ends = self._map.inverse(self._map.forward(np.array([-np.inf, np.inf])))
        scores = np.clip((ends - loc) / sd, -_SCORES_COVERED, _SCORES_COVERED + 2 * np.tanh(sd))
        half = np.diff(scores) / 2
        inside = scores[..., :1] + half * (1 + _POINTS)
        standard = Normal._of(0.0, 1.0)
        weights = np.concatenate(
            [
                half * _WEIGHTS * np.exp(standard._logpdf(inside)),
                standard._tail(scores * [1, -1], upper=False),
            ],
            axis=-1,
        )
        values = self._map.forward(loc + sd * np.concatenate([inside, scores], axis=-1))
        mean = np.vecdot(values, weights)
        return np.stack([mean, np.vecdot((values - mean[..., None]) ** 2, weights)], axis=-1)

    def _given_shared(
        self, other: Distribution, only_difference: bool = False
    ) -> tuple[Distribution, Distribution, Floats] | None:
        if not (isinstance(other, Stabilised) and isinstance(self.source, SharedMixture)):
            return None
        if (shared := self.source._given_shared(other.source)) is None:
            return None
        first, second, log_weights = shared
        return transformed_back(first, self._map), transformed_back(second, other._map), log_weights

    def __eq__(self, other: object) -> bool:
        same_map = isinstance(other, Stabilised) and other._map == self._map
        return same_map and other.source == self.source  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash((self._map, self.source))
