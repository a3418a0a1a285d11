"""Integrals of many smooth functions along a line, when only the totals are wanted.

This is `trapezoid`'s rule and error estimate without its grids, for callers who already know about
where each function lives and who make so many calls that every array operation counts.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from posterity.errors import AccuracyError
from posterity.numerics.arrays import Floats, Indices, in_chunks
from posterity.numerics.peaks import RowDensities
from posterity.numerics.roughness import roughness_from, short_wave, tail_beyond

_ROUGHNESS = 3e-7
_TAIL = 5e-8
_UNSEEN = 5e-9  # the roughness of a steep side, which a long tail on the other hides
_NEGLIGIBLE = 40.0
_MAX_NODES = 1 << 18
_CHUNK_ROWS = 384


class Estimate(NamedTuple):
    """Logs of integrals, and the largest estimated error in any of them."""

    log: Floats
    error: float = 0.0


@cache
def _functionals(size: int) -> tuple[Floats, Floats]:
    """Node places in (0, 1), and columns that take the sum, a short wave and the end nodes."""
    k, wave = np.arange(size), short_wave(size)
    columns = [np.ones(size), wave.real, wave.imag, *(k == end % size for end in (0, -1, 1, -2))]
    return k / (size - 1), np.stack(columns, axis=1)


def log_integrals(logs: RowDensities, low: Floats, high: Floats, step: Floats | float) -> Estimate:
    """Integrate exp(logs(rows, x)) over the real line, widening and refining where needed.

    Args:
        logs: The log integrands. The array it returns is overwritten.
        low: For each row, a point below nearly all of the mass.
        high: Likewise above.
        step: A first spacing of the nodes.
    """
    rows, span = np.arange(len(low)), high - low
    cells = span / step
    found = in_chunks(
        lambda c: _settle(logs, rows[c], low[c], span[c], cells[c]).T, len(low), _CHUNK_ROWS
    )
    return Estimate(found[:, 0], float(found[:, 1].max()) + _UNSEEN)


def _settle(logs: RowDensities, rows: Indices, low: Floats, span: Floats, cells: Floats) -> Floats:
    """The log integrals and their errors, shaped (2, rows)."""
    size = int(min(cells.max(), _MAX_NODES)) + 2
    if size > _MAX_NODES:
        raise AccuracyError("An integrand is too spread out or too rough to integrate.")
    if size * len(rows) > _MAX_NODES:
        halves = np.array_split(np.arange(len(rows)), 2)
        return np.hstack([_settle(logs, rows[h], low[h], span[h], cells[h]) for h in halves])
    places, functionals = (_functionals if size < 512 else _functionals.__wrapped__)(size)
    values = logs(rows, low[:, None] + span[:, None] * places)
    top = values.max(axis=1)
    values -= top[:, None]
    sums = (np.exp(values) @ functionals).T
    shares = sums / sums[0]
    roughness = roughness_from(np.hypot(shares[1], shares[2]))
    first, last = 4 * shares[3:5] + tail_beyond(shares[3:5], shares[5:])
    found = np.array([top + np.log(sums[0] * span / (size - 1)), roughness + first + last])
    if found[1].max() < _TAIL:
        return found
    rounding = 1e-15 * abs(top)
    before, after = first > _TAIL + rounding, last > _TAIL + rounding
    rough = ~(roughness < _ROUGHNESS + rounding) & ~(first + last > 5e-4 + rounding)
    if (again := before | after | rough).any():
        start, stop = np.where(rough, _occupied(values), [[0], [1]])
        start, stop = start - 0.5 * before, stop + 0.5 * after
        cells = size * np.maximum((stop - start) * (1 + 0.5 * rough), 1)
        moved = low + start * span, (stop - start) * span, cells
        found[:, again] = _settle(logs, rows[again], *(array[again] for array in moved))
    return found


def _occupied(values: Floats) -> Floats:
    """The part of (0, 1) that could hold mass, allowing for a peak hidden between two nodes."""
    size = values.shape[1]
    padded = np.pad(values, ((0, 0), (1, 1)), mode="edge")
    left, right = padded[:, :-2], padded[:, 2:]
    hidden = np.where(values >= np.maximum(left, right), values - np.minimum(left, right), 0)
    held = ~(values + hidden < -_NEGLIGIBLE)
    ends = np.array([held.argmax(axis=1) - 1, size - held[:, ::-1].argmax(axis=1)])
    return np.asarray(np.clip(ends / (size - 1), 0, 1))
