"""The way back from a variance-stabilised scale."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial import legendre

from posterity.distributions.base import Distribution
from posterity.distributions.continuous import Continuous
from posterity.distributions.links import LOG, LOGIT, Link
from posterity.distributions.maps import Map, _OnArrays
from posterity.distributions.normal import Normal
from posterity.distributions.point import Point
from posterity.distributions.shared import SharedMixture
from posterity.distributions.transformed import Transformed
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, in_chunks

_STEP = 1 / 64
_REACH = 32.0
_NEGLIGIBLE = 1e-5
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

    def _moment_about(self, centre: Floats, power: int) -> Floats:
        source = self.source
        if isinstance(source, Normal):
            flat = source._flat
            moments = in_chunks(lambda rows: self._of_normal(flat[rows]), flat.size, 1024)
        elif isinstance(source, SharedMixture) and source._tail_power == np.inf:
            moments = source._of_members(lambda d: self._of_mixture(d._blocks[0], d.weights))
        else:
            return super()._moment_about(centre, power)
        mean, variance = np.moveaxis(moments.reshape(*self.batch_shape, 2), -1, 0)
        if power > 2:
            return super()._moment_about(centre, power)
        return np.asarray(mean - centre if power == 1 else variance + (mean - centre) ** 2)

    def _of_mixture(self, components: Any, weights: Floats) -> Floats:
        if isinstance(components, Point):
            components = Normal._of(components.value, 1e-300)
        means, variances = np.moveaxis(self._of_normal(components), -1, 0)
        mean = np.vecdot(means, weights)
        return np.stack([mean, np.vecdot(variances + (means - mean[:, None]) ** 2, weights)], -1)

    def _of_normal(self, z: Normal) -> Floats:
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


def derived_map(variance: Callable[[Any], Any], raw: Floats, low: float, high: float) -> Map:
    """The way back from g = ∫ V^(-1/2), which is zero near the middle of the `raw` values.

    g is tabulated between `low` and `high` against a coordinate u in which it is smooth up to the
    ends, by Simpson's rule, and both directions are cubic Hermite splines.
    """
    from scipy.interpolate import CubicHermiteSpline

    of_mean = _OnArrays(variance)
    link = _coordinate(of_mean, raw, low, high)
    centre = np.clip(link.to_real(np.array(raw.mean())), *([-3, 3] if high == 1 else [-300, 300]))

    def slope(u: Floats) -> Floats:
        return np.exp(link.log_jacobian(u)) / np.sqrt(of_mean(link.from_real(u)))

    u = centre + np.arange(-_REACH, _REACH + _STEP, _STEP)
    slopes = slope(u)
    rises = (slopes[:-1] + 4 * slope(u[:-1] + _STEP / 2) + slopes[1:]) * (_STEP / 6)
    at = link.to_real(raw)
    first, last = _usable_span(rises, np.searchsorted(u, np.append(at, centre)), raw)
    middle = len(u) // 2
    below, above = rises[first:middle][::-1].cumsum()[::-1], rises[middle:last].cumsum()
    g = np.concatenate([-below, [0.0], above])
    distinct = np.diff(g, prepend=-np.inf) > 0
    u, slopes, g = u[first : last + 1][distinct], slopes[first : last + 1][distinct], g[distinct]
    to_g, to_u = CubicHermiteSpline(u, g, slopes), CubicHermiteSpline(g, u, 1 / slopes)
    # An end of the support has a transformed value only if the integral converges there.
    open_ends = [
        link.from_real(end) for end, i in ((-np.inf, 0), (np.inf, -1)) if not _flat(slopes, i)
    ]

    def coordinate(z: Floats) -> Floats:
        return np.clip(to_u(np.clip(z, g[0], g[-1])), u[0], u[-1])

    def inverse(x: Floats) -> Floats:
        z = to_g(np.clip(link.to_real(x), u[0], u[-1]))
        return np.where(np.isin(x, open_ends), np.nan, z)

    def forward(z: Floats) -> Floats:
        return link.from_real(coordinate(z))

    return Map("back", forward, inverse, lambda z: 0.5 * np.log(of_mean(forward(z))))


def _flat(slopes: Floats, end: int) -> bool:
    return bool(slopes[end] < _NEGLIGIBLE * slopes[len(slopes) // 2])


def _coordinate(variance: _OnArrays, raw: Floats, low: float, high: float) -> Link:
    """Logits for rates, logs for what is positive, and otherwise a line with its tails drawn in."""
    if high == 1:
        return LOGIT
    if low == 0 or (raw.min() >= 0 and not variance(np.zeros(1))[0] > 0):
        return LOG
    centre, scale = raw.mean(), raw.std() or 1.0
    return Link(
        lambda x: np.arcsinh((x - centre) / scale),
        lambda u: centre + scale * np.sinh(u),
        lambda u: np.log(scale * np.cosh(u)),
    )


def _usable_span(rises: Floats, places: Any, raw: Floats) -> tuple[int, int]:
    """The run of steps around the data over which the variance is positive and finite."""
    inner = places[(places > 0) & (places <= len(rises))]
    broken = np.flatnonzero(~((rises > 0) & (rises < np.inf)))
    if ((broken >= inner.min() - 1) & (broken < inner.max())).any():
        raise InputError(
            "The variance function must be positive and finite over the groups' raw estimates, "
            f"which run from {raw.min():g} to {raw.max():g}."
        )
    first = broken[broken < inner.min()].max(initial=-1) + 1
    return int(first), int(broken[broken >= inner.max()].min(initial=len(rises)))
