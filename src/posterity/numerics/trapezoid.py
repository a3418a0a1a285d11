"""The trapezoid rule on the whole real line, for smooth densities given in logs."""

from typing import NamedTuple

import numpy as np

from posterity.errors import AccuracyError
from posterity.numerics.arrays import Floats
from posterity.numerics.peaks import RowDensities
from posterity.numerics.roughness import roughness_from, short_wave, tail_beyond

TAIL_MASS = 2e-9
_ROUGHNESS = 2e-7
_MAX_ROUNDS = 24
_MAX_POINTS = 4_000_000


class Grid(NamedTuple):
    """Equally spaced points for each of several densities, shaped (rows, n).

    Attributes:
        log_weights: The log of density times step. A row with fewer points is padded with -inf.
        error: The estimated error of the whole, as a share of its total.
    """

    points: Floats
    log_weights: Floats
    error: float


def trapezoid(
    densities: RowDensities, low: Floats, high: Floats, step: Floats, *, separately: bool = False
) -> Grid:
    """Widen and refine each row's grid until its tails and its roughness are negligible.

    Negligible is judged against all rows together, unless `separately`.
    """
    count = len(low)
    rows = np.arange(count)
    log_totals, errors = np.full(count, -np.inf), np.zeros(count)
    rounds = []
    for _ in range(_MAX_ROUNDS):
        size = int(np.ceil(((high - low) / step).max())) + 1
        if size * len(rows) > _MAX_POINTS:
            break
        step = (high - low) / (size - 1)
        points = low[:, None] + step[:, None] * np.arange(size)
        log_weights = densities(rows, points) + np.log(step)[:, None]
        rounds.append((rows, points, log_weights))

        top = np.maximum(log_weights.max(axis=1), -1e300)
        weights = np.exp(log_weights - top[:, None])
        total = np.maximum(weights.sum(axis=1), 1e-300)
        log_totals[rows] = top + np.log(total)
        masses = np.exp(log_totals - log_totals.max())
        importance = 1.0 if separately else masses[rows] / masses.max()

        roughness = roughness_from(abs(weights @ short_wave(size)) / total)
        tails = tail_beyond(weights[:, :: size - 1], weights[:, [1, -2]]) / total[:, None]
        errors[rows] = roughness + tails.sum(axis=1)

        excess = tails * np.reshape(importance, (-1, 1)) / (2 * TAIL_MASS)
        short = (excess > 1).any(axis=1)
        rough = (roughness * importance > _ROUGHNESS) & (tails.sum(axis=1) < 1e-3)
        again = short | rough
        if not again.any():
            return _assemble(rounds, count, float(errors @ masses / masses.sum()))
        decay = np.fmax(log_weights[:, [1, -2]] - log_weights[:, :: size - 1], 1e-3)
        needed = np.log(np.maximum(excess, 1)) / decay + 2
        extra = np.where(excess > 1, np.minimum(needed, 2 * size), 0.0)
        low, high = (low - extra[:, 0] * step)[again], (high + extra[:, 1] * step)[again]
        shrink = np.clip(np.log(roughness) / np.log(0.1 * _ROUGHNESS / importance), 0.4, 0.8)
        rows, step = rows[again], np.where(rough, shrink * step, step)[again]
    raise AccuracyError("A posterior is too spread out or too rough to integrate.")


def _assemble(rounds: list[tuple[np.ndarray, Floats, Floats]], count: int, error: float) -> Grid:
    _, points, log_weights = rounds[-1]
    if len(points) < count:
        shape = (count, max(points.shape[1] for _, points, _ in rounds))
        points, log_weights = np.zeros(shape), np.empty(shape)
        for rows, new_points, new_log_weights in rounds:
            size = new_points.shape[1]
            points[rows], log_weights[rows] = new_points[:, -1:], -np.inf
            points[rows, :size], log_weights[rows, :size] = new_points, new_log_weights
    return Grid(points, log_weights, error)
