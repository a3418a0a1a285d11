"""Chebyshev interpolation of a few smooth functions on the unit interval or square."""

from collections.abc import Callable

import numpy as np

from posterity.numerics.arrays import Floats

_ORDER = 32
_ANGLES = (np.arange(_ORDER) + 0.5) * (np.pi / _ORDER)
_NODES = 0.5 + 0.5 * np.cos(_ANGLES)
_TO_COEFFICIENTS = np.cos(np.arange(_ORDER)[:, None] * _ANGLES) * (2 / _ORDER)
_TO_COEFFICIENTS[0] /= 2


def fit(function: Callable[..., Floats], dimensions: int, tolerance: float) -> Floats | None:
    """The coefficients of ``function(*coordinates)``, which gives (outputs, points).

    They are None unless they decay well below `tolerance`.
    """
    grid = np.meshgrid(*[_NODES] * dimensions, indexing="ij")
    coefficients = function(*(axis.reshape(-1) for axis in grid)).reshape(-1, *grid[0].shape)
    for _ in range(dimensions):
        coefficients = np.tensordot(coefficients, _TO_COEFFICIENTS, (1, 1))
    needed = np.nonzero(~(abs(coefficients) < 0.05 * tolerance))[1:]
    orders = [int(axis.max(initial=1)) + 1 for axis in needed]
    if max(orders) > _ORDER - 2:
        return None
    return np.ascontiguousarray(coefficients[(slice(None), *map(slice, orders))])


def evaluate(coefficients: Floats, *coordinates: Floats) -> Floats:
    """The fitted functions at flat coordinates, shaped (outputs, points)."""
    *others, last = map(_basis, coordinates, coefficients.shape[1:])
    values = coefficients.reshape(-1, len(last)) @ last
    for basis in others:
        values = np.einsum("okn,kn->on", values.reshape(len(coefficients), *basis.shape), basis)
    return values


def _basis(coordinate: Floats, order: int) -> Floats:
    basis = np.empty((order, len(coordinate)))
    basis[0], basis[1] = 1, 2 * coordinate - 1
    twice = 2 * basis[1]
    for k in range(2, order):
        np.multiply(twice, basis[k - 1], out=basis[k])
        basis[k] -= basis[k - 2]
    return basis
