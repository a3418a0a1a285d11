"""The transform that stabilises a user's variance function."""

from collections.abc import Callable
from typing import Any

import numpy as np

from posterity.distributions.links import LOG, LOGIT, Link
from posterity.distributions.maps import Map, OnArrays
from posterity.errors import InputError
from posterity.numerics.arrays import Floats

_STEP = 1 / 64
_REACH = 32.0
_NEGLIGIBLE = 1e-5


def derived_map(variance: Callable[[Any], Any], raw: Floats, low: float, high: float) -> Map:
    """The way back from g = ∫ V^(-1/2), which is zero near the middle of the `raw` values.

    g is tabulated between `low` and `high` against a coordinate u in which it is smooth up to the
    ends, by Simpson's rule, and both directions are cubic Hermite splines.
    """
    from scipy.interpolate import CubicHermiteSpline

    of_mean = OnArrays(variance)
    link = _coordinate(of_mean, raw, low, high)
    # Logits much past 36 round to a rate of one, so the table cannot be far off centre.
    limit = 3.0 if high == 1 else 300.0
    centre = np.clip(link.to_real(np.array(raw.mean())), -limit, limit)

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
    ends = link.from_real(np.array([-np.inf, np.inf]))
    open_ends = ends[slopes[[0, -1]] > _NEGLIGIBLE * slopes[len(slopes) // 2]]

    def coordinate(z: Floats) -> Floats:
        return np.asarray(to_u(np.clip(z, g[0], g[-1]))).clip(u[0], u[-1])

    def inverse(x: Floats) -> Floats:
        z = to_g(np.clip(link.to_real(x), u[0], u[-1]))
        return np.where(np.isin(x, open_ends), np.nan, z)

    def forward(z: Floats) -> Floats:
        return link.from_real(coordinate(z))

    return Map("back", forward, inverse, lambda z: 0.5 * np.log(of_mean(forward(z))))


def _coordinate(variance: OnArrays, raw: Floats, low: float, high: float) -> Link:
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
