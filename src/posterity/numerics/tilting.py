"""Integrals of a log-concave curve times a normal density, for many pairs at once.

Gauss–Hermite fails here: with no events a likelihood is a cliff, and a wide normal sees it as a
step. So each product gets a trapezoid rule that is fine near the cliff and stretches far from it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from posterity.numerics.arrays import Floats, Indices, in_chunks
from posterity.numerics.peaks import NEGLIGIBLE_DROP, RowDensities
from posterity.numerics.roots import solve_increasing
from posterity.numerics.special import HALF_LOG_2PI
from posterity.numerics.trapezoid import trapezoid

_STENCIL = np.array([-1.0, 0.0, 1.0])
_SIDES = np.array([-1.0, 1.0])
_FARTHEST = 1e3
_SDS_COVERED = 6.5
_STEP_IN_SDS = 0.65
# A function of a logit is analytic within π/2 of the real line.
_MAX_STEP = 0.45
_CHUNK = 1024


class Curves(NamedTuple):
    """Log-concave functions of a logit.

    Attributes:
        logs: The logs of the given curves, at points shaped (curves, n).
        centre: Each curve's peak, or its cliff.
        scale: Its width there.
        stretch: How far from the centre the steps may begin to grow.
    """

    logs: RowDensities
    centre: Floats
    scale: Floats
    stretch: float = 4.0


class Tilt(NamedTuple):
    """Each product's log integral, its moments once normalised, and the ends of its mass."""

    log_total: Floats
    mean: Floats
    variance: Floats
    third_moment: Floats
    low: Floats
    high: Floats


def tilt(curves: Curves, which: Indices, mean: Floats, sd: Floats) -> Tilt:
    """Integrate curve `which` times N(mean, sd²). The three arrays broadcast."""
    joint = np.broadcast_arrays(which, mean, sd)
    shape, (which, mean, sd) = joint[0].shape, (array.reshape(-1) for array in joint)
    found = in_chunks(lambda c: _tilt(curves, which[c], mean[c], sd[c]), len(which), 8 * _CHUNK)
    return Tilt(*found.T.reshape(-1, *shape))


def _tilt(curves: Curves, which: Indices, mean: Floats, sd: Floats) -> Floats:
    def product(rows: Indices, x: Floats) -> Floats:
        score = (x - mean[rows, None]) / sd[rows, None]
        return curves.logs(which[rows], x) - 0.5 * score * score

    centre, stretch = curves.centre[which], curves.stretch
    mode, width = _peak(product, centre, curves.scale[which], mean, sd)
    ends = _ends(product, mode, width, sd)
    low, high = np.arcsinh((ends - centre[:, None]) / stretch).T
    step = _STEP_IN_SDS * width / np.hypot(stretch, mode - centre)
    step = np.minimum(step, _MAX_STEP / stretch)

    def integrate(chosen: Indices) -> Floats:
        def stretched(rows: Indices, u: Floats) -> Floats:
            x = centre[chosen[rows], None] + stretch * np.sinh(u)
            return product(chosen[rows], x) + np.log(np.cosh(u))

        grid = trapezoid(stretched, low[chosen], high[chosen], step[chosen], separately=True)
        return _summary(centre[chosen, None] + stretch * np.sinh(grid.points), grid.log_weights)

    found = _by_size((high - low) / step, integrate)
    found[:, 0] += np.log(stretch / sd) - HALF_LOG_2PI
    return found


def _peak(
    product: RowDensities, centre: Floats, scale: Floats, mean: Floats, sd: Floats
) -> tuple[Floats, Floats]:
    """The mode, and the sd that the curvature there implies."""
    width = (scale**-2 + sd**-2) ** -0.5
    spacing = 0.1 * width

    def equation(rows: Indices, x: Floats) -> tuple[Floats, Floats]:
        h = spacing[rows]
        left, here, right = product(rows, x[:, None] + h[:, None] * _STENCIL).T
        width[rows] = own = np.fmax((2 * here - left - right) / h**2, sd[rows] ** -2) ** -0.5
        return own * (left - right) / (2 * h), 1 / own

    start = mean + (centre - mean) * (width / scale) ** 2
    mode = solve_increasing(equation, start, step=width.copy(), tolerance=0.2)
    # Far down a curve of huge counts, differences that close are rounding, and can lead anywhere.
    if (lost := np.flatnonzero(abs(mode - start) > _FARTHEST + abs(centre - mean))).size:
        spacing[lost] = 1e-3
        near = start[lost]
        mode[lost] = solve_increasing(
            lambda i, x: equation(lost[i], x), near, low=near - _FARTHEST, high=near + _FARTHEST
        )
    return mode, width


def _ends(product: RowDensities, mode: Floats, width: Floats, sd: Floats) -> Floats:
    """Points (rows, 2) where the product has about fallen to nothing."""
    rows, reach = np.arange(len(mode)), _SDS_COVERED * width[:, None]
    logs = product(rows, mode[:, None] + reach * _STENCIL)
    shortfall = NEGLIGIBLE_DROP / np.clip(logs[:, 1:2] - logs[:, ::2], 0.5, NEGLIGIBLE_DROP)
    # The log falls at least linearly, and at least as fast as the normal's does.
    reach = np.minimum(reach * shortfall**0.85, _SDS_COVERED * sd[:, None])
    ends: Floats = mode[:, None] + _SIDES * reach
    return ends


def _by_size(sizes: Floats, integrate: Callable[[Indices], Floats]) -> Floats:
    """Integrate rows of like size together, since a grid is as long as its longest row."""
    order = sizes.argsort()
    found = np.empty((len(sizes), len(Tilt._fields)))
    for start in range(0, len(order), _CHUNK):
        rows = order[start : start + _CHUNK]
        found[rows] = integrate(rows)
    return found


def _summary(x: Floats, log_weights: Floats) -> Floats:
    top = log_weights.max(axis=1)
    weights = np.exp(log_weights - top[:, None])
    total = weights.sum(axis=1)
    mean = np.vecdot(weights, x) / total
    gaps = x - mean[:, None]
    weights *= gaps
    variance, third = np.vecdot(weights, gaps) / total, np.vecdot(weights, gaps * gaps) / total
    return np.stack([top + np.log(total), mean, variance, third, x[:, 0], x[:, -1]], axis=1)
