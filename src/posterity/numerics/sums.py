"""Adaptive sums over whole numbers, at a cost that grows with the log of how many there are.

Short runs are added term by term. On a long run, the terms at a few whole numbers near the
Gauss–Legendre nodes define a polynomial, whose sum the Euler–Maclaurin formula gives exactly.
"""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import legendre
from scipy import special

from posterity.errors import AccuracyError
from posterity.numerics.arrays import Floats, Indices, in_chunks

Term = Callable[[Indices, Floats], Floats]

_ORDER = 16
_SHORT = 64
_MAX_RUNS = 1 << 18
_NODES = legendre.leggauss(_ORDER)[0]


def _midpoint_corrections() -> Floats:
    """Entry (m, j): the coefficient of h^2m in the midpoint rule for ∫ P_j on (-1, 1)."""
    table = np.zeros((_ORDER // 2, _ORDER))
    table[0, 0] = 2
    bernoulli = special.bernoulli(_ORDER)
    for m in range(1, _ORDER // 2):
        slopes = legendre.legval(np.array([-1.0, 1.0]), legendre.legder(np.eye(_ORDER), 2 * m - 1))
        factor = (2.0 ** (1 - 2 * m) - 1) * bernoulli[2 * m] / special.factorial(2 * m)
        table[m] = factor * (slopes[:, 1] - slopes[:, 0])
    return table


_CORRECTIONS = _midpoint_corrections()


def sum_terms(term: Term, edges: Floats, tolerance: float = 1e-10) -> Floats:
    """Σ term(row, k) over whole k from each row's first edge up to, but not including, its last.

    `edges` (rows, m) are sorted whole numbers, and must show every narrow feature. Each run's
    estimated error is at most `tolerance` times the row's sum of absolute values.
    """
    return in_chunks(lambda c: _sum_chunk(term, edges[c], c.start, tolerance), len(edges), 256)


def _sum_chunk(term: Term, edges: Floats, first_row: int, tolerance: float) -> Floats:
    def by_row(rows: Indices, values: Floats) -> Floats:
        return np.bincount(rows, values, len(edges)).astype(np.float64)

    lengths = np.diff(edges)
    rows, columns = np.nonzero(lengths)
    start, length = edges[rows, columns], lengths[rows, columns]
    total, size = np.zeros((2, len(edges)))
    while rows.size:
        if rows.size > _MAX_RUNS:
            raise AccuracyError(f"A sum did not reach its accuracy of {tolerance:g}.")
        sums, errors = np.zeros((2, rows.size))
        short = length <= np.maximum(_SHORT, 1e-13 * start)
        if short.any():
            sums[short] = _add_up(term, first_row + rows[short], start[short], length[short])
        if not short.all():
            long = ~short
            sums[long], errors[long] = _fit(term, first_row + rows[long], start[long], length[long])
        rough = errors > tolerance * (size + by_row(rows, abs(sums)))[rows]
        total += by_row(rows[~rough], sums[~rough])
        size += by_row(rows[~rough], abs(sums[~rough]))
        rows, start, length = rows[rough], start[rough], length[rough]
        half = np.floor(0.5 * length)
        rows, start, length = (
            np.tile(rows, 2),
            np.r_[start, start + half],
            np.r_[half, length - half],
        )
    return total


def _add_up(term: Term, rows: Indices, start: Floats, length: Floats) -> Floats:
    # A run is longer than `_SHORT` only where doubles can barely tell its numbers apart.
    count = np.minimum(length, _SHORT).astype(np.intp)
    first, stride = count.cumsum() - count, length / count
    steps = np.arange(count.sum()) - first.repeat(count)
    values = term(rows.repeat(count), start.repeat(count) + np.floor(steps * stride.repeat(count)))
    sums: Floats = np.add.reduceat(values, first) * stride
    return sums


def _fit(term: Term, rows: Indices, start: Floats, length: Floats) -> tuple[Floats, Floats]:
    """The sum of each run's polynomial, and its estimated error."""
    half = 0.5 * length[:, None]
    k = start[:, None] + np.floor(half * (1 + _NODES))
    values = term(rows.repeat(_ORDER), k.reshape(-1)).reshape(k.shape)
    basis = legendre.legvander((k - start[:, None] + 0.5) / half - 1, _ORDER - 1)
    coefficients = np.linalg.solve(basis, values[..., None])[..., 0] * half
    weights = half ** (-2.0 * np.arange(_ORDER // 2)) @ _CORRECTIONS
    return (coefficients * weights).sum(axis=1), 0.25 * abs(coefficients[:, -2:]).sum(axis=1)
