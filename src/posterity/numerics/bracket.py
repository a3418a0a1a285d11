"""First panels for a batch of densities, from marks that lie around their features."""

import numpy as np

from posterity.errors import AccuracyError
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.peaks import RowDensities

_GRADING = np.array([0.11, 0.37, 0.69])
_RESOLVED = 6.0
_NEGLIGIBLE = 36.0
_EDGES = 11
_MAX_ROUNDS = 80


def first_edges(densities: RowDensities, marks: Floats) -> Floats:
    """Edges that close in on each row's highest point, and stop where its mass does.

    Args:
        densities: The log densities.
        marks: Points (rows, m) that span the range. Beside the highest point, only features that
            they resolve are seen.
    """
    rows = np.arange(len(marks))
    each = rows[:, None]
    x, values = _sorted(marks, densities(rows, marks))
    for _ in range(_MAX_ROUNDS):
        last = (x < np.inf).sum(axis=1, keepdims=True) - 1
        best = values.argmax(axis=1)[:, None]
        beside = np.clip(best + np.array([-1, 1]), 0, last)
        gaps = x[each, beside] - x[each, best]
        steep = values[each, best] - values[each, beside] > _RESOLVED
        if not (steep & (abs(gaps) > 1e-13 * abs(x[each, best]))).any():
            return _thinned(x, values, last)
        new = x[each, best] + (gaps[..., None] * _GRADING).reshape(len(x), -1)
        x, values = _sorted(np.hstack([x, new]), np.hstack([values, densities(rows, new)]))
    raise AccuracyError("The peak of a posterior could not be located.")


def _sorted(x: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Each row's distinct points in order, followed by +inf in place of its repeats."""
    each = np.arange(len(x))[:, None]
    order = x.argsort(axis=1)
    x, values = x[each, order], values[each, order]
    x[:, 1:][x[:, 1:] == x[:, :-1]] = np.inf
    order = x.argsort(axis=1)
    x, values = x[each, order], values[each, order]
    return x, np.where((x < np.inf) & (values < np.inf), values, -np.inf)


def _thinned(x: Floats, values: Floats, last: Indices) -> Floats:
    """The same number of edges in each row, evenly spaced in rank among the points with mass."""
    each, ranks = np.arange(len(x))[:, None], np.arange(x.shape[1])
    widths = x[each, np.minimum(ranks + 1, last)] - x[each, np.clip(ranks - 1, 0, last)]
    masses = np.where(ranks <= last, values + np.log(widths), -np.inf)
    held = masses > masses.max(axis=1, keepdims=True) - _NEGLIGIBLE
    start = np.maximum(held.argmax(axis=1)[:, None] - 1, 0)
    stop = np.minimum(x.shape[1] - held[:, ::-1].argmax(axis=1)[:, None], last)
    places = start + (stop - start) * np.linspace(0, 1, _EDGES)
    cell = np.minimum(places, stop - 1).astype(np.intp)
    edges: Floats = x[each, cell] + (places - cell) * (x[each, cell + 1] - x[each, cell])
    return edges
