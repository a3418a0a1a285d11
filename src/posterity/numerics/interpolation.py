"""A smooth, costly function of two variables at very many points, from few evaluations."""

from collections.abc import Callable

import numpy as np

from posterity.numerics import chebyshev
from posterity.numerics.arrays import Floats, in_chunks

_CHUNK = 16384
_ORDER = 18
_WORTHWHILE = 2 * _ORDER**2
_POINTS, _TO_COEFFICIENTS = chebyshev.rule(_ORDER)
_GRID = np.stack([_POINTS.repeat(_ORDER), np.tile(_POINTS, _ORDER)])


def interpolate(function: Callable[[Floats], Floats], points: Floats) -> Floats:
    """``function(points)`` for points (2, n), without its last row.

    The function gives values (q + 1, n), whose last row is the error that is acceptable at each
    point. A Chebyshev series serves for all the points in a box once its last terms are below
    that; until then the box is halved, and a box of few points is evaluated outright.
    """
    if points.shape[1] < _WORTHWHILE:
        return function(points)[:-1]
    low, high = points.min(axis=1, keepdims=True), points.max(axis=1, keepdims=True)
    centre, half = (low + high) / 2, (high - low) / 2
    sampled = function(centre + half * _GRID)
    values, tolerance = sampled[:-1].reshape(-1, _ORDER, _ORDER), sampled[-1].min()
    coefficients = _TO_COEFFICIENTS @ values @ _TO_COEFFICIENTS.T
    sizes = abs(coefficients).max(axis=0)
    # What each axis would lose if its series stopped before each degree.
    losses = np.stack([sizes.sum(axis=1), sizes.sum(axis=0)])[:, ::-1].cumsum(axis=1)[:, ::-1]
    if losses[:, -2].max() <= 4 * tolerance:  # the terms left out are smaller still
        rows, columns = np.maximum((losses > tolerance / 2).sum(axis=1), 1)
        return _evaluate(coefficients[:, :rows, :columns], points, centre, half)
    axis = int(losses[:, -2].argmax())
    below = points[axis] < centre[axis]
    if not below.any():
        return function(points)[:-1]
    joined = np.empty((len(values), points.shape[1]))
    for side in map(np.flatnonzero, (below, ~below)):
        joined[:, side] = interpolate(function, points.take(side, axis=1))
    return joined


def _evaluate(coefficients: Floats, points: Floats, centre: Floats, half: Floats) -> Floats:
    inverse = 1 / np.where(half > 0, half, np.inf)

    def of_chunk(chunk: slice) -> Floats:
        return chebyshev.evaluate(
            coefficients, *(0.5 + 0.5 * inverse * (points[:, chunk] - centre))
        ).T

    return in_chunks(of_chunk, points.shape[1], _CHUNK).T
