"""The peaks of a log density of a few variables, and its shape around them.

Functions here take points shaped (n, d) and give values shaped (n,). A *frame* is a d × d matrix
whose columns are steps of about one standard deviation, so that frame @ frame.T is a covariance.
"""

from collections.abc import Callable
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from posterity.numerics.arrays import Floats

Field = Callable[[Floats], Floats]

_MAX_STEPS = 150
_STRIDES = np.array([1 / 1024, 1 / 128, 1 / 16, 0.25, 0.5, 1, 2, 8, 64, 1024])
_WIDE_PROBE = 0.5
_FARTHEST = 1e100
_IRRELEVANT = 40.0
_VALLEY = 0.01


class Summit(NamedTuple):
    """A local maximum: its place, its frame and its log height."""

    place: Floats
    frame: Floats
    height: float

    @property
    def log_mass(self) -> float:
        """The log of the integral around it, were it normal."""
        volume = np.linalg.slogdet(self.frame)[1] + 0.5 * len(self.place) * np.log(2 * np.pi)
        return float(self.height + volume)


def find_summits(
    field: Field, starts: Floats, frames: Floats, *, every: bool = False
) -> list[Summit]:
    """Climb from all starts. Gives the peaks that have mass, or `every` one, heaviest first."""
    places, frames, heights = starts.copy(), frames + np.zeros((len(starts), 1, 1)), field(starts)
    rows = np.arange(len(starts))
    for _ in range(_MAX_STEPS):
        before = heights[rows]
        places[rows], heights[rows], reshape = _step(
            field, places[rows], frames[rows], before, _WIDE_PROBE
        )
        frames[rows] = frames[rows] @ reshape
        reshaped = abs(np.log(np.linalg.norm(reshape, axis=1))).max(axis=1) > 0.2
        within = abs(frames[rows]).max(axis=(1, 2)) < _FARTHEST
        rows = rows[((heights[rows] > before + 1e-3) | reshaped) & within]
        if not rows.size:
            break
    found = [Summit(*summit) for summit in zip(places, frames, heights, strict=True)]
    distinct: list[Summit] = []
    for summit in sorted(found, key=lambda summit: -summit.height):
        if not any(_same_peak(summit, other) for other in distinct):
            distinct.append(summit)
    distinct.sort(key=lambda summit: -summit.log_mass)
    return [s for s in distinct if every or not s.log_mass < distinct[0].log_mass - _IRRELEVANT]


def _same_peak(first: Summit, second: Summit) -> bool:
    gap = first.place - second.place
    return all(np.linalg.norm(np.linalg.pinv(s.frame, 0) @ gap) < 1 for s in (first, second))


def polish(field: Field, summit: Summit) -> Summit:
    """Close in on the exact maximum with ever finer probes, which also finds a kink or a cliff."""
    place, height = summit.place[None], np.array([summit.height])
    probe = _WIDE_PROBE
    for _ in range(_MAX_STEPS):
        before = height
        place, height, _ = _step(field, place, summit.frame[None], height, probe)
        if not height[0] > before[0] + 0.01 * probe**2:
            probe /= 4
        if probe < 1e-9:
            break
    return Summit(place[0], summit.frame, float(height[0]))


def _step(
    field: Field, places: Floats, frames: Floats, heights: Floats, probe: float
) -> tuple[Floats, Floats, Floats]:
    """One Newton step with a line search: the new places, heights, and changes of frame."""
    size = places.shape[1]
    around = places[:, None] + probe * _stencil(size) @ frames.transpose(0, 2, 1)
    values = field(around.reshape(-1, size)).reshape(len(places), -1)
    # A cliff counts as a gentle fall, so that the frame fits the side that has the mass.
    drops = np.where(np.isfinite(values), values - heights[:, None], -0.5 * probe**2)
    slope, hessian = _differences(np.clip(drops, -1e150, 1e150), probe, size)
    bends, axes = np.linalg.eigh(-hessian)
    bends = np.maximum(abs(bends), 1e-6)
    newton = frames @ axes @ (axes.transpose(0, 2, 1) @ slope[..., None] / bends[..., None])
    line = np.clip(places[:, None] + _STRIDES[:, None] * newton[:, None, :, 0], -1e120, 1e120)
    along = field(line.reshape(-1, size)).reshape(len(places), -1)
    # Beyond a valley lies another peak, and leaping to it would lose this one.
    falls = along < np.maximum.accumulate(along, axis=1) - _VALLEY
    along = np.where(np.logical_or.accumulate(falls, axis=1), -np.inf, along)
    tried = np.concatenate([places[:, None], line, around], axis=1)
    reached = np.concatenate([heights[:, None], along, values], axis=1)
    best = np.arange(len(places)), reached.argmax(axis=1)
    return tried[best], reached[best], axes * np.clip(bends**-0.5, 1 / 16, 2)[:, None]


@cache
def _stencil(size: int) -> Floats:
    """Steps along each axis and each pair of axes, followed by their opposites."""
    axes = np.eye(size)
    steps = [*axes, *(a + sign * b for a, b in combinations(axes, 2) for sign in (1, -1))]
    return np.concatenate([steps, np.negative(steps)])


def _differences(drops: Floats, probe: float, size: int) -> tuple[Floats, Floats]:
    """Gradients and Hessians from the changes of value (rows, points) over the stencil."""
    ahead, behind = drops[:, : size**2], drops[:, size**2 :]
    second = (ahead + behind) / probe**2
    hessian = second[:, :size, None] * np.eye(size)
    for k, (i, j) in enumerate(combinations(range(size), 2)):
        mixed = (second[:, size + 2 * k] - second[:, size + 2 * k + 1]) / 4
        hessian[:, i, j] = hessian[:, j, i] = mixed
    return (ahead - behind)[:, :size] / (2 * probe), hessian


def hessian_at(field: Field, place: Floats, frame: Floats) -> tuple[Floats, float]:
    """The Hessian in units of `frame`, and its relative error, by Richardson extrapolation."""
    probes, size = (1.0, 0.5, 0.25), len(place)
    steps, height = _stencil(size) @ frame.T, field(place[None])
    wide, middle, close = (
        _differences(field(place + probe * steps)[None] - height, probe, size)[1][0]
        for probe in probes
    )
    rough, fine = (4 * middle - wide) / 3, (4 * close - middle) / 3
    return (16 * fine - rough) / 15, float(abs(fine - rough).max() / abs(fine).max())
