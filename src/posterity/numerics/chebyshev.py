"""Chebyshev interpolation of a few smooth functions on the unit interval or square."""

from collections.abc import Callable
from functools import cache

import numpy as np

from posterity.numerics.arrays import Floats

_ORDER = 32


@cache
def rule(order: int) -> tuple[Floats, Floats]:
    """Chebyshev points on (-1, 1), and the matrix from values there to coefficients."""
    angles = np.pi * (np.arange(order) + 0.5) / order
    to_coefficients = np.cos(np.outer(np.arange(order), angles)) * (2 / order)
    to_coefficients[0] /= 2
    return np.cos(angles), to_coefficients


def table(x: Floats, order: int) -> Floats:
    """T_0(x) … T_(order-1)(x) along a new first axis, doubling the degree at each step."""
    rows = np.empty((max(order, 2), len(x)))
    rows[0], rows[1] = 1.0, x
    known = 1
    while known < order - 1:
        count = min(known, order - 1 - known)
        new = rows[known + 1 : known + 1 + count]
        np.multiply(rows[1 : count + 1], 2 * rows[known], out=new)
        new -= rows[known - count : known][::-1]
        known += count
    return rows[:order]


def fit(function: Callable[..., Floats], dimensions: int, tolerance: float) -> Floats | None:
    """The coefficients of ``function(*coordinates)``, which gives (outputs, points).

    They are None unless they decay well below `tolerance`.
    """
    points, to_coefficients = rule(_ORDER)
    grid = np.meshgrid(*[0.5 + 0.5 * points] * dimensions, indexing="ij")
    coefficients = function(*(axis.reshape(-1) for axis in grid)).reshape(-1, *grid[0].shape)
    for _ in range(dimensions):
        coefficients = np.tensordot(coefficients, to_coefficients, (1, 1))
    needed = np.nonzero(~(abs(coefficients) < 0.05 * tolerance))[1:]
    orders = [int(axis.max(initial=1)) + 1 for axis in needed]
    if max(orders) > _ORDER - 2:
        return None
    return np.ascontiguousarray(coefficients[(slice(None), *map(slice, orders))])


def evaluate(coefficients: Floats, *coordinates: Floats) -> Floats:
    """The fitted functions at flat coordinates, shaped (outputs, points)."""
    *others, last = map(table, (2 * x - 1 for x in coordinates), coefficients.shape[1:])
    values = coefficients.reshape(-1, len(last)) @ last
    for basis in others:
        values = np.einsum("okn,kn->on", values.reshape(len(coefficients), *basis.shape), basis)
    return values
