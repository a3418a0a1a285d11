"""Finding where a log density lives, before any grid is placed on it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from posterity.errors import AccuracyError
from posterity.numerics.arrays import Floats, Indices

LogDensity = Callable[[Floats], Floats]
RowDensities = Callable[[Indices, Floats], Floats]
"""Log densities of the given rows, at points shaped (rows, n)."""

NEGLIGIBLE_DROP = 21.0
_STENCIL = np.array([-1.0, 0.0, 1.0])
_ZOOM = np.array([-3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0])
_MAX_STEPS = 200
_MAX_SCALE = 8.0


class Span(NamedTuple):
    """The range that holds all but a negligible part of a density, and its narrowest peak's sd."""

    low: float
    high: float
    scale: float


def locate(log_density: LogDensity, ladder: Floats) -> Span:
    """Scan a ladder of points, and close in on each peak that could matter."""
    x, values = ladder, log_density(ladder)
    for _ in range(_MAX_STEPS):
        peaks = [_parabola(x, values, i) for i in _peak_positions(values, NEGLIGIBLE_DROP)]
        coarse = [peak for peak in peaks if peak.spacing > 7 * peak.scale]
        if not coarse:
            return _span(x, values, peaks)
        new = np.concatenate(
            [p.place + _ZOOM * max(2.2 * p.scale, p.spacing / 12) for p in coarse],
        )
        x, first = np.unique(np.concatenate([x, new]), return_index=True)
        values = np.concatenate([values, log_density(new)])[first]
    raise AccuracyError("The peak of a posterior could not be located.")


class _Peak(NamedTuple):
    place: float
    scale: float
    spacing: float


def _peak_positions(values: Floats, drop: float) -> list[int]:
    """Local maxima whose true height, hidden between points, could be within `drop` of the top."""
    left, here, right = values[:-2], values[1:-1], values[2:]
    falls = here - np.minimum(left, right)
    # Beside a cliff any bump looks sharp, so none is taken to be much sharper than the highest.
    reach = here + np.minimum(falls / 4, falls[here.argmax()] + drop)
    found = (here >= left) & (here > right) & (reach > values.max() - drop)
    return [int(i) + 1 for i in np.flatnonzero(found)]


def _parabola(x: Floats, values: Floats, i: int) -> _Peak:
    (x0, x1, x2), (v0, v1, v2) = x[i - 1 : i + 2].tolist(), values[i - 1 : i + 2].tolist()
    rise, fall = min(v1 - v0, 1e30) / (x1 - x0), min(v1 - v2, 1e30) / (x2 - x1)
    curvature = 2 * (rise + fall) / (x2 - x0)
    return _Peak((x0 + x1) / 2 + rise / curvature, curvature**-0.5, max(x1 - x0, x2 - x1))


def _span(x: Floats, values: Floats, peaks: list[_Peak]) -> Span:
    # The root of the drop is linear in x for a normal density, so it interpolates well.
    depth, limit = np.sqrt(np.minimum(values.max() - values, 1e6)), NEGLIGIBLE_DROP**0.5
    inside = np.flatnonzero(depth < limit)

    def crossing(inner: int, outer: int) -> float:
        if not 0 <= outer < len(x):
            return float(x[inner])
        share = (limit - depth[inner]) / (depth[outer] - depth[inner])
        return float(x[inner] + (x[outer] - x[inner]) * min(share + 0.1, 1.0))

    low, high = crossing(inside[0], inside[0] - 1), crossing(inside[-1], inside[-1] + 1)
    return Span(low, high, min((peak.scale for peak in peaks), default=1.0))


def highest_peak(function: LogDensity, ladder: Floats) -> float:
    """Where a smooth function is greatest. An end of the ladder means it rises toward that end."""
    values = function(ladder)
    places = [float(ladder[0]), float(ladder[-1])]
    for i in _peak_positions(values, 1.0):
        peak = _parabola(ladder, values, i)
        for _ in range(_MAX_STEPS):
            # Closer points than this would differ by little more than rounding.
            if peak.spacing < 1e-3 * min(peak.scale, 1.0):
                break
            x = peak.place + _ZOOM * peak.spacing / 4
            near = function(x)
            top = int(near[1:-1].argmax()) + 1
            if not near[top - 1] <= near[top] > near[top + 1]:
                if np.ptp(near) < 1e-9:
                    break
                peak = peak._replace(place=float(x[near.argmax()]))
                continue
            peak = _parabola(x, near, top)
        places.append(peak.place)
    heights = function(np.array(places))
    heights[1] += 1e-9 + 1e-12 * abs(heights[1])  # a ripple of rounding on a plateau is no peak
    return places[int(heights.argmax())]


class Ridge(NamedTuple):
    """The peak of each of several densities: its place, its sd and its log height."""

    centre: Floats
    scale: Floats
    height: Floats


def climb(densities: RowDensities, centre: Floats, scale: Floats, *, probe: float = 1.0) -> Ridge:
    """Newton's method on each row's single peak, with differences taken `probe` sds apart.

    A wide probe sees the bulk that a grid must cover, and a narrow one finds the exact maximum.
    Rows that lie hopelessly below the best are left where they are.
    """
    centre, scale = centre.copy(), scale.copy()
    height = np.full(len(centre), -np.inf)
    rows = np.arange(len(centre))
    for _ in range(_MAX_STEPS):
        spacing = probe * scale[rows]
        left, here, right = densities(rows, centre[rows, None] + spacing[:, None] * _STENCIL).T
        slope, bend = (right - left) / (2 * spacing), (2 * here - left - right) / spacing**2
        new_scale = np.fmin(np.fmax(bend, _MAX_SCALE**-2) ** -0.5, 4 * scale[rows])
        reach = np.maximum(2.0, 0.5 * abs(centre[rows]))
        step = np.fmin(np.fmax(slope * new_scale**2, -reach), reach)
        gain = np.fmax(0.5 * slope * step, 0.0)
        height[rows] = here + np.minimum(gain, 8.0)
        settled = (abs(step) < 4 * probe * new_scale) & (abs(np.log(new_scale / scale[rows])) < 0.5)
        hopeless = ~(here + 2 * gain > height.max() - NEGLIGIBLE_DROP)
        centre[rows] += step
        scale[rows] = np.maximum(new_scale, np.where(abs(step) < new_scale, 0, scale[rows] / 4))
        rows = rows[~(settled | hopeless)]
        if not rows.size:
            break
    return Ridge(centre, scale, height)
