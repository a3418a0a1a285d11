"""Replacing a long weighted sum by a short one that gives the same answer for smooth functions."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from posterity.numerics import chebyshev
from posterity.numerics.arrays import Floats, in_chunks

_CHUNK = 16384
_FEW = 48
_PANEL_WIDTH = 5.0
_LOG_PRECISION = 32.0


def condense(values: Floats, weights: Callable[[slice], Floats]) -> tuple[Floats, Floats]:
    """Fewer positive values (m,) and weights (m, q) with the same Σ weights·f(values).

    It is exact to rounding for any f whose singularities all lie on the negative axis, such as
    log Γ(a + v) or 1 / (a + v) for every a > 0 at once: those are analytic in a strip around real
    log v, where Chebyshev interpolation converges at a known rate. `weights` gives those of a
    slice of the values, so that they are never all in memory.
    """
    if len(values) <= _FEW:
        return values, weights(slice(None))
    logs = np.log(values)
    low = logs.min()
    span = max(logs.max() - low, 1e-6) * (1 + 1e-12)
    count = int(span / _PANEL_WIDTH) + 1
    width = span / count
    order = _order(width)
    if len(values) <= 1.5 * order * count:
        return values, weights(slice(None))
    points, to_coefficients = chebyshev.rule(order)

    def moments(chunk: slice) -> Floats:
        place = (logs[chunk] - low) / width
        panel = np.floor(place)
        table = chebyshev.table(2 * (place - panel) - 1, order)
        own = weights(chunk).T * (panel == np.arange(count)[:, None, None])
        sums: Floats = np.dot(own.reshape(-1, len(place)), table.T)
        return sums.reshape(1, count, -1, order)

    summed = in_chunks(moments, len(values), _CHUNK).sum(axis=0)
    nodes = np.exp(low + width * (np.arange(count)[:, None] + (points + 1) / 2))
    return nodes.reshape(-1), (summed @ to_coefficients).swapaxes(1, 2).reshape(nodes.size, -1)


def shared_out(values: Floats) -> tuple[Floats, Floats]:
    """`condense` for any weights to come: nodes (m,), and each value's shares in them (m, n)."""
    low, width = np.log(values.min()), np.log(values.max() / values.min())
    points, to_coefficients = chebyshev.rule(_order(width))
    table = chebyshev.table(2 * (np.log(values) - low) / width - 1, len(points))
    return np.exp(low + width * (points + 1) / 2), to_coefficients.T @ table


def _order(width: float) -> int:
    return int(_LOG_PRECISION / np.arcsinh(2 * np.pi / width)) + 2


def gauss_rule(points: Floats, weights: Floats, orders: NDArray[np.intp]) -> tuple[Floats, Floats]:
    """The Gauss rule of each row's discrete distribution, by Golub and Welsch (1969).

    `points` and `weights` are (rows, n), and each row's weights sum to one. A rule of order m keeps
    2m - 1 moments. Rows of lower order than the highest are padded with zero weights.
    """
    size = int(orders.max())
    diagonals, norms = np.zeros((2, size, len(points)))
    centre = np.vecdot(points, weights)[:, None]
    points = points - centre
    previous, current = 0.0, np.sqrt(weights)
    for k in range(size):
        product = points * current
        diagonal = np.vecdot(product, current, out=diagonals[k])
        if k + 1 < size:
            product -= diagonal[:, None] * current + previous
            norm = np.sqrt(np.vecdot(product, product), out=norms[k])[:, None]
            previous, current = norm * current, product / np.maximum(norm, 1e-300)
    steps, jacobi = np.arange(size), np.zeros((len(points), size, size))
    jacobi[:, steps, steps] = diagonals.T
    jacobi[:, steps[1:], steps[:-1]] = norms[:-1].T * (steps[1:] < orders[:, None])
    nodes, vectors = np.linalg.eigh(jacobi)
    return nodes + centre, vectors[:, 0] ** 2
