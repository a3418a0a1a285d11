"""A smooth, costly function of two variables at very many points, from few evaluations."""

from collections.abc import Callable
from functools import cached_property
from math import isqrt

import numpy as np

from posterity.numerics import chebyshev
from posterity.numerics.arrays import Floats, in_chunks

_CHUNK = 16384
_ORDER = 18
_LOW_ORDER, _LOW_BELOW = 14, 2000
_LEAST_SAVING = 1.8
_WORTHWHILE = 2 * _ORDER**2


def interpolate(
    function: Callable[[Floats], Floats], points: Floats, *, lenient: bool = False
) -> Floats:
    """The values (q, n) of a function at points (2, n).

    The function gives (2q, n): its values, and below them the error that is acceptable in each. A
    Chebyshev series serves for all the points in a box once its last terms are below that; until
    then the box is halved, and a box of few points is evaluated outright. `lenient` says that
    the acceptable errors are on the large side.
    """
    centre, half = _box(points)
    # For few points the grid is most of the cost, so it can pay to risk a coarser one.
    order = _LOW_ORDER if lenient and points.shape[1] < _LOW_BELOW else _ORDER
    if points.shape[1] < _LEAST_SAVING * (order * order if half.all() else order):
        return np.split(function(points), 2)[0]
    values, tolerances = np.split(_on_grid(function, centre, half, order), 2)
    coefficients, sizes = _series(values, tolerances.min(axis=1))
    losses = _losses(sizes)
    if _beyond(sizes) <= 1:
        rows, columns = np.maximum((losses > 0.5).sum(axis=1), 1)
        return _evaluate(coefficients[:, :rows, :columns], points, centre, half)
    axis = int(losses[:, -2].argmax())
    below = points[axis] < centre[axis]
    if not below.any():
        return np.split(function(points), 2)[0]
    joined = np.empty((len(values), points.shape[1]))
    for side in map(np.flatnonzero, (below, ~below)):
        for row, part in zip(joined, interpolate(function, points.take(side, axis=1)), strict=True):
            row[side] = part
    return joined


class Cloud:
    """Weighted points (2, n), over which smooth functions are summed at a cost free of n."""

    def __init__(self, points: Floats, weights: Floats) -> None:
        self._points, self._weights = points, weights
        self._centre, self._half = _box(points)
        self._halves: tuple[Cloud, ...] = ()

    def total(self, function: Callable[[Floats], Floats], tolerance: float) -> Floats:
        """The weighted sums of functions (q, n), each from series this close to it, box by box."""
        if len(self._weights) < _WORTHWHILE:
            return function(self._points) @ self._weights
        if not self._halves:
            values = _on_grid(function, self._centre, self._half, _ORDER)
            coefficients, sizes = _series(values, tolerance)
            if (losses := _losses(sizes))[:, -2].max() <= 1:
                return np.tensordot(coefficients, self._moments)
            axis = int(losses[:, -2].argmax())
            if not (below := self._points[axis] < self._centre[axis]).any():
                return function(self._points) @ self._weights
            self._halves = tuple(
                Cloud(self._points[:, k], self._weights[k]) for k in (below, ~below)
            )
        first, second = (half.total(function, tolerance) for half in self._halves)
        return first + second

    @cached_property
    def _moments(self) -> Floats:
        """The weighted sum of each product of two Chebyshev polynomials."""
        scaled = (self._points - self._centre) / np.where(self._half > 0, self._half, np.inf)

        def of_chunk(chunk: slice) -> Floats:
            rows, columns = (chebyshev.table(x, _ORDER) for x in scaled[:, chunk])
            return np.asarray(np.dot(rows * self._weights[chunk], columns.T))[None]

        return np.asarray(in_chunks(of_chunk, len(self._weights), _CHUNK).sum(axis=0))


def _box(points: Floats) -> tuple[Floats, Floats]:
    """The centre and the half-widths of the least box around the points."""
    low, high = points.min(axis=1, keepdims=True), points.max(axis=1, keepdims=True)
    return (low + high) / 2, (high - low) / 2


def _on_grid(
    function: Callable[[Floats], Floats], centre: Floats, half: Floats, order: int
) -> Floats:
    axis = chebyshev.rule(order)[0]
    grid = centre + half * np.array([axis.repeat(order), np.tile(axis, order)])
    if half.all():
        return function(grid)
    distinct, places = np.unique(grid, axis=1, return_inverse=True)
    return function(distinct)[:, places]


def _series(values: Floats, tolerance: Floats | float) -> tuple[Floats, Floats]:
    """Coefficients from values on the grid, and the largest at each degree, in tolerances."""
    order = isqrt(values.shape[1])
    transform = chebyshev.rule(order)[1]
    coefficients = transform @ values.reshape(-1, order, order) @ transform.T
    return coefficients, (abs(coefficients).T / tolerance).max(axis=2).T


def _losses(sizes: Floats) -> Floats:
    """The tolerances lost by cutting each axis short at each degree."""
    return np.stack([sizes.sum(axis=1), sizes.sum(axis=0)])[:, ::-1].cumsum(axis=1)[:, ::-1]


def _beyond(sizes: Floats) -> float:
    """The tolerances that the terms after the last would add up to, if they keep falling.

    The fall is judged over four terms, as they can dip. They count twice, because they alias.
    Across the other axis they add in quadrature, or mere rounding would look like a slow fall.
    """
    norms = np.linalg.norm([sizes[-8:], sizes.T[-8:]], axis=2)
    before, last = norms.reshape(2, 2, 4).sum(axis=2).T
    return float((2 * last * last / np.maximum(before - last, last + 1e-300)).max())


def _evaluate(coefficients: Floats, points: Floats, centre: Floats, half: Floats) -> Floats:
    inverse = 1 / np.where(half > 0, half, np.inf)

    def of_chunk(chunk: slice) -> Floats:
        return chebyshev.evaluate(
            coefficients, *(0.5 + 0.5 * inverse * (points[:, chunk] - centre))
        ).T

    return in_chunks(of_chunk, points.shape[1], _CHUNK).T
