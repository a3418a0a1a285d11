"""A smooth, costly function of two variables at very many points, from few evaluations."""

from collections.abc import Callable
from functools import cache

import numpy as np

from posterity.numerics.arrays import Floats, in_chunks

_ORDER = 18
_WORTHWHILE = 2 * _ORDER**2


@cache
def chebyshev_rule(order: int) -> tuple[Floats, Floats]:
    """Chebyshev points on (-1, 1), and the matrix from values there to coefficients."""
    angles = np.pi * (np.arange(order) + 0.5) / order
    to_coefficients = np.cos(np.outer(np.arange(order), angles)) * (2 / order)
    to_coefficients[0] /= 2
    return np.cos(angles), to_coefficients


def chebyshev_table(x: Floats, order: int) -> Floats:
    """T_0(x) … T_(order-1)(x) along a new first axis, doubling the degree at each step."""
    table = np.empty((max(order, 2), len(x)))
    table[0], table[1] = 1.0, x
    known = 1
    while known < order - 1:
        count = min(known, order - 1 - known)
        new = table[known + 1 : known + 1 + count]
        np.multiply(table[1 : count + 1], 2 * table[known], out=new)
        new -= table[known - count : known][::-1]
        known += count
    return table[:order]


_POINTS, _TO_COEFFICIENTS = chebyshev_rule(_ORDER)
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
    count, rows, columns = coefficients.shape
    matrix, inverse = coefficients.reshape(-1, columns), 1 / np.where(half > 0, half, np.inf)
    values = np.empty((count, points.shape[1]))

    def fill(chunk: slice) -> Floats:
        x, y = (points[:, chunk] - centre) * inverse
        partial = (matrix @ chebyshev_table(y, columns)).reshape(count, rows, -1)
        np.einsum("qrn,rn->qn", partial, chebyshev_table(x, rows), out=values[:, chunk])
        return np.empty(0)

    in_chunks(fill, points.shape[1], 4096)
    return values
