"""Replacing a long weighted sum by a short one that gives the same answer for smooth functions."""

import numpy as np
from numpy.typing import NDArray

from posterity.numerics.arrays import Floats, in_chunks

_PANEL_WIDTH = 4.0
_ORDER = 27
_ANGLES = np.pi * (np.arange(_ORDER) + 0.5) / _ORDER
_MOMENTS_TO_WEIGHTS = np.cos(np.outer(_ANGLES, np.arange(_ORDER))) * (2 / _ORDER)
_MOMENTS_TO_WEIGHTS[:, 0] /= 2


def condense(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Fewer positive values (m,) and weights (m, q) with the same Σ weights·f(values).

    It is exact to rounding for any f whose singularities all lie on the negative axis, such as
    log Γ(a + v) or 1 / (a + v) for every a > 0 at once: those are analytic in a strip around real
    log v, where Chebyshev interpolation converges at a known rate.
    """
    if len(values) <= 4 * _ORDER:
        return values, weights
    logs = np.log(values)
    low, width = logs.min(), max(np.ptp(logs), 1e-6)
    count = int(width / _PANEL_WIDTH) + 1
    if len(values) <= 2 * _ORDER * count:
        return values, weights
    width = width * (1 + 1e-12) / count

    def moments(chunk: slice) -> Floats:
        place = (logs[chunk] - low) / width
        panel = place.astype(np.intp)
        own = weights[chunk, None, :] * (panel[:, None] == np.arange(count))[..., None]
        return (_chebyshev(2 * (place - panel) - 1) @ own.reshape(len(place), -1))[None]

    summed = in_chunks(moments, len(values), 8192).sum(axis=0)
    nodes = np.exp(low + width * (np.arange(count) + (np.cos(_ANGLES)[:, None] + 1) / 2))
    return nodes.reshape(-1), (_MOMENTS_TO_WEIGHTS @ summed).reshape(nodes.size, -1)


def _chebyshev(x: Floats, order: int = _ORDER) -> Floats:
    """T_0(x) … T_(order-1)(x) along a new first axis, doubling the degree at each step."""
    table = np.empty((order, len(x)))
    table[0], table[1] = 1.0, x
    known = 1
    while known < order - 1:
        count = min(known, order - 1 - known)
        new = table[known + 1 : known + 1 + count]
        np.multiply(table[1 : count + 1], 2 * table[known], out=new)
        new -= table[known - count : known][::-1]
        known += count
    return table


def gauss_rule(points: Floats, weights: Floats, orders: NDArray[np.intp]) -> tuple[Floats, Floats]:
    """The Gauss rule of each row's discrete distribution, by Golub and Welsch (1969).

    `points` and `weights` are (rows, n), and each row's weights sum to one. A rule of order m keeps
    2m - 1 moments. Rows of lower order than the highest are padded with zero weights.
    """
    size = int(orders.max())
    jacobi = np.zeros((len(points), size, size))
    centre = np.vecdot(points, weights)[:, None]
    points = points - centre
    previous, current = 0.0, np.sqrt(weights)
    for k in range(size):
        product = points * current
        jacobi[:, k, k] = diagonal = np.vecdot(product, current)
        if k + 1 < size:
            product -= diagonal[:, None] * current + previous
            norm = np.sqrt(np.vecdot(product, product))[:, None]
            jacobi[:, k + 1, k] = np.where(k + 1 < orders, norm[:, 0], 0.0)
            previous, current = norm * current, product / np.maximum(norm, 1e-300)
    nodes, vectors = np.linalg.eigh(jacobi)
    return nodes + centre, vectors[:, 0] ** 2
