"""Where a model's posterior of log g lies, and equally spaced nodes that cover it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from posterity.analyses.bf.anova.model import Model
from posterity.numerics.arrays import Floats

_RUNG = 0.5
_LADDER = np.arange(-6, 100, _RUNG)
_WIDEST_STEP = 0.45
_STEP_IN_SDS = 0.55
_MOST_SWEEPS = 12
_NEGLIGIBLE = 25.0
_FAR = 4.0


class Peak(NamedTuple):
    """A maximum, and for each axis through it the sd and the ends of all that matters."""

    point: Floats
    height: float
    sd: Floats
    low: Floats
    high: Floats


def find_peaks(model: Model, drop: float) -> list[Peak]:
    """The highest maximum first, then other maxima and shoulders that matter.

    Strong effects can also be read as noise, and a term's as those of the subjects or of the
    terms that it is aliased with.
    """
    small = model.log_units
    share = model.residual if model.rank < model.dof else 1 / model.dof
    large = np.maximum(small, -np.log(share))
    found = [_ascend(model, large, drop)]
    far = found[0].point - small > _FAR
    if far.any() and model.log_density(small[None])[0] > found[0].height - _NEGLIGIBLE:
        found.append(_ascend(model, small, drop))
    if model.confounded:
        for axis in np.flatnonzero(far):
            start = np.where(np.arange(len(far)) == axis, small, large)
            shoulder = _ascend(model, start, drop, held=int(axis))
            found += [shoulder, _ascend(model, shoulder.point, drop)]
    peaks: list[Peak] = []
    for peak in sorted(found, key=lambda peak: -peak.height):
        is_new = all(abs(peak.point - other.point).max() > 1 for other in peaks)
        if not peaks or (is_new and peak.height > peaks[0].height - _NEGLIGIBLE):
            peaks.append(peak)
    return peaks + _ridge(model, peaks[0], drop)


def _ridge(model: Model, peak: Peak, drop: float) -> list[Peak]:
    """With few rows, more noise and smaller variances all round can be nearly as probable."""
    shifts = np.arange(_FAR, (peak.point - model.log_units).max(), _FAR / 2)
    if not shifts.size:
        return []
    points = np.maximum(peak.point - shifts[:, None], model.log_units)
    lows = np.maximum(peak.low - shifts[:, None], model.log_units + _LADDER[0])
    found = zip(points, model.log_density(points).tolist(), lows, strict=True)
    return [
        Peak(p, height, peak.sd, low, peak.high)
        for p, height, low in found
        if height > peak.height - drop
    ]


def _ascend(model: Model, start: Floats, drop: float, held: int = -1) -> Peak:
    """Move to a ladder's best rung along each axis but `held` in turn, until little changes."""
    point, (sd, low, high) = start.copy(), np.empty((3, len(start)))
    calm = 0
    for turn in range(_MOST_SWEEPS * len(point)):
        axis = turn % len(point)
        rungs = (
            model.log_units[axis]
            + _LADDER[: int((point.max() - model.log_units[axis] + 55) / _RUNG)]
        )
        logs = model.log_likelihood(model.along(point[None], axis, rungs))[0]
        logs += model.log_prior(axis, rungs)
        top = 1 + int(logs[1:-1].argmax())
        left, height, right = logs[top - 1 : top + 2].tolist()
        bend = max(2 * height - left - right, 1e-3)
        best = rungs[top] + _RUNG * min(max((right - left) / (2 * bend), -1), 1)
        best = point[axis] if axis == held else best
        matters = np.flatnonzero(logs > height - drop)
        sd[axis], low[axis], high[axis] = _RUNG / bend**0.5, rungs[matters[0]], rungs[matters[-1]]
        calm = calm + 1 if abs(best - point[axis]) < _RUNG else 1
        point[axis] = best
        if calm == len(point):
            break
    return Peak(point, float(model.log_density(point[None])[0]), sd, low - _RUNG, high + _RUNG)


def cover(peaks: Sequence[Peak], fineness: float = 1.0) -> list[Floats]:
    """Nodes for each axis."""
    lows, highs = np.min([p.low for p in peaks], axis=0), np.max([p.high for p in peaks], axis=0)
    sds = np.min([peak.sd for peak in peaks], axis=0)
    steps = np.minimum(_STEP_IN_SDS * sds, _WIDEST_STEP) / fineness
    return [np.arange(a, b + h, h) for a, b, h in zip(lows, highs, steps, strict=True)]


def widen(
    axes: Sequence[Floats], shares: Sequence[Floats], most: float
) -> tuple[list[Floats], float]:
    """Extend each end that leaves out more than `most`. Also give all that was left out."""
    wider, total = [], 0.0
    for nodes, share in zip(axes, shares, strict=True):
        step, ends = nodes[1] - nodes[0], share[[0, -1]] + 1e-300
        # Past each end the shares are taken to keep falling by the same factor.
        decay = np.maximum(np.log((share[[1, -2]] + 1e-300) / ends), 0.25 * step)
        tails = ends / np.expm1(decay)
        needed = np.log(np.maximum(tails / most, 1)) / decay + 2 * (tails > most)
        before, after = np.minimum(needed, len(nodes)).astype(int)
        wider.append(nodes[0] + step * np.arange(-before, len(nodes) + after))
        total += float(tails.sum())
    return wider, total
