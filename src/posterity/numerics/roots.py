"""Safeguarded root finding for a whole batch of equations at once."""

from collections.abc import Callable

import numpy as np

from posterity.errors import AccuracyError
from posterity.numerics.arrays import Floats, Indices

Equation = Callable[[Indices, Floats], tuple[Floats, Floats | None]]

_MAX_STEPS = 400
_ROUNDING = 4e-16


def solve_increasing(
    equation: Equation,
    start: Floats,
    *,
    step: Floats | float = 1.0,
    low: Floats | float = -np.inf,
    high: Floats | float = np.inf,
    tolerance: float = 1e-8,
) -> Floats:
    """Find where each of a batch of increasing functions crosses zero.

    Takes Newton steps (secant steps without a slope) while they stay in the bracket and shrink
    it, and otherwise bisects, or strides outward until there is a bracket. A function that jumps
    over zero gives the place of the jump.

    Args:
        equation: Given the positions in the batch still unsolved and a point for each, the
            functions' values and their slopes (or None).
        start: A first guess for each, one-dimensional.
        step: The first stride when no bracket is known.
        low: A point at or below the root.
        high: A point at or above the root.
        tolerance: A value this close to zero ends the search after one last step, which about
            squares it.
    """
    roots = np.array(start, dtype=np.float64)
    rows = np.arange(roots.size)
    x = roots.copy()
    zeros = np.zeros(x.shape)
    below, above, stride = zeros + low, zeros + high, zeros + step
    last_x = last_value = zeros + np.nan
    for iteration in range(_MAX_STEPS):
        if not rows.size:
            return roots
        value, slope = equation(rows, x)
        if slope is None:
            slope = (value - last_value) / (x - last_x)
            # A secant from far away can be so steep that its step, though lost, proves nothing.
            stalled = (x - value / slope == x) & (abs(x - last_x) > 1e-6 * abs(x))
            slope = np.where(stalled, np.nan, slope)
        short = value < 0
        below, above = np.where(short, x, below), np.where(short, above, x)
        newton = x - value / slope
        inside = (newton >= below) & (newton <= above) & (slope > 0) & (slope < np.inf)
        closed = above - below <= _ROUNDING * abs(x) + 1e-300
        done = (abs(value) <= tolerance) | closed | (inside & (newton == x)) | np.isinf(x)
        roots[rows] = np.where(inside, newton, x)
        if (solved := np.count_nonzero(done)) == rows.size:
            return roots
        # From the eighth step on, every other one is safe, so that the bracket always closes.
        trusted = inside & np.isfinite(newton) & (iteration < 8 or iteration % 2 == 1)
        if np.count_nonzero(trusted | done) < rows.size:
            bracketed = np.isfinite(below) & np.isfinite(above)
            safe = np.where(bracketed, _split(below, above), x - np.sign(value) * stride)
            if iteration >= 32:  # halving would take a thousand steps to find a jump at zero
                safe = np.where((below < 0) & (above > 0), 0.0, safe)
            stride = np.where(trusted, stride, stride * (4 if iteration < 16 else 4096))
            newton = np.where(trusted, newton, safe)
        last_x, last_value, x = x, value, newton
        if solved:
            state = (rows, x, below, above, stride, last_x, last_value)
            rows, x, below, above, stride, last_x, last_value = (a[~done] for a in state)
    raise AccuracyError("A root search did not converge.")


def _split(low: Floats, high: Floats) -> Floats:
    """The middle of a bracket: geometric where its ends differ by orders of magnitude."""
    near, far = np.minimum(abs(low), abs(high)), np.maximum(abs(low), abs(high))
    geometric = np.sign(low + high) * np.sqrt(np.maximum(near, 1e-20 * far)) * np.sqrt(far)
    return np.where(far > 1e3 * near, geometric, 0.5 * low + 0.5 * high)
