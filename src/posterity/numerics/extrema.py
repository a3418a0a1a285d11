"""The turning points of a batch of functions that a grid already resolves."""

from collections.abc import Callable

import numpy as np

from posterity.numerics.arrays import Floats, Indices

Height = Callable[[Indices, Floats], Floats]
"""``height(rows, z)``, where z is shaped (points, rows)."""

FLAT = 1e-9  # heights closer than this count as level

_ZOOM = np.linspace(0, 1, 9)[:, None]
_MAX_ZOOMS = 26
_NEARLY_QUADRATIC = 1e-5


def add_turning_points(height: Height, grid: Floats, heights: Floats) -> None:
    """Move each local extreme of a grid (rows, m) onto the function's own, in place.

    The function is then monotone from each point of the grid to the next.
    """
    rise = np.nan_to_num(np.diff(heights), nan=0.0)
    before, after = rise[:, :-1], rise[:, 1:]
    turns = (np.sign(before) * np.sign(after) <= 0) & (np.maximum(abs(before), abs(after)) > FLAT)
    rows, columns = np.nonzero(turns & np.isfinite(heights[:, 1:-1]))
    if not rows.size:
        return
    sign = np.sign(before - after)[rows, columns]
    places = _zoom(height, rows, sign, grid[rows, columns], grid[rows, columns + 2])
    found = height(rows, places[None])[0]
    better = sign * found > sign * heights[rows, columns + 1] - FLAT
    grid[rows[better], columns[better] + 1] = places[better]
    heights[rows[better], columns[better] + 1] = found[better]
    order = np.argsort(grid, axis=1)
    grid[:], heights[:] = np.take_along_axis(grid, order, 1), np.take_along_axis(heights, order, 1)


def _zoom(height: Height, rows: Indices, sign: Floats, low: Floats, high: Floats) -> Floats:
    """Where sign × height is greatest in each bracket. Corners and jumps only take longer."""
    places, active = np.empty(len(rows)), np.arange(len(rows))
    for _ in range(_MAX_ZOOMS):
        z = low + (high - low) * _ZOOM
        values, each = sign[active] * height(rows[active], z), np.arange(len(active))
        best = values.argmax(axis=0)
        middle = np.clip(best, 2, len(_ZOOM) - 3)
        near = values[middle + np.arange(-2, 3)[:, None], each]
        settled = np.ptp(near, axis=0) < _NEARLY_QUADRATIC
        shift = _vertex(near)
        smooth = settled & (abs(shift) <= 2)
        vertex = z[middle, each] + shift * (z[1] - z[0])
        places[active] = np.where(smooth, vertex, z[best, each])
        low, high = z[np.maximum(best - 1, 0), each], z[np.minimum(best + 1, len(_ZOOM) - 1), each]
        active, low, high = active[~settled], low[~settled], high[~settled]
        if not active.size:
            break
    return places


def _vertex(values: Floats) -> Floats:
    """The peak among five evenly spaced values, in steps from the middle; NaN unless smooth."""
    inner, outer = values[3] - values[1], values[4] - values[0]
    slope, twist = (8 * inner - outer) / 12, outer / 2 - inner
    bend = values[3] - 2 * values[2] + values[1]
    step = -slope / bend
    return np.where(abs(twist) < -0.1 * bend, step - 0.5 * twist * step * step / bend, np.nan)
