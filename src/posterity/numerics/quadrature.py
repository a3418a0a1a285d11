"""Adaptive Gauss–Legendre panels, for a whole batch of functions at once.

A function's values at a panel's nodes define a polynomial. That one polynomial gives the
integral, the running integral and its inverse, and its last Legendre coefficients give the error.
Arrays are shaped (..., rows, panels, nodes), where each row has its own edges.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.polynomial import legendre

from posterity.errors import AccuracyError
from posterity.numerics import chebyshev
from posterity.numerics.arrays import Floats, Indices, in_chunks

ORDER = 16
_SMOOTH_ROUNDS, _MAX_ROUNDS = 3, 60
_KINK_FACTOR = 5
_MAX_PANELS = 4096
_CHUNK_NODES = 1 << 16

_NODES, _WEIGHTS = legendre.leggauss(ORDER)
_TO_LEGENDRE = legendre.legvander(_NODES, ORDER - 1) * _WEIGHTS[:, None] * (np.arange(ORDER) + 0.5)
_TO_ANTIDERIVATIVE = legendre.legint(_TO_LEGENDRE, lbnd=-1, axis=1)
_TO_RUNNING = _TO_ANTIDERIVATIVE @ legendre.legvander(_NODES, ORDER).T
_TO_LAST_TWO = np.ascontiguousarray(_TO_LEGENDRE[:, -2:])
_STOPS = np.concatenate([[-1.0], _NODES, [1.0]])
_TO_RUNNING_AT_STOPS = _TO_ANTIDERIVATIVE @ legendre.legvander(_STOPS, ORDER).T
_POINTS, _FROM_POINTS = chebyshev.rule(ORDER + 1)
_TO_SERIES = _FROM_POINTS @ np.array(  # of the running integral, and of its slope
    [legendre.legval(_POINTS, series.T).T for series in (_TO_ANTIDERIVATIVE, _TO_LEGENDRE)]
)


def _times(values: Floats, matrix: Floats) -> Floats:
    """`values @ matrix` as one matrix product, where NumPy would make one per leading index."""
    return (values.reshape(-1, ORDER) @ matrix).reshape(values.shape[:-1] + matrix.shape[1:])


class Panels:
    """Rows of adjoining panels, given by sorted edges shaped (rows, panels + 1)."""

    def __init__(self, edges: Floats) -> None:
        self.edges = edges
        self.half_widths = 0.5 * (edges[:, 1:] - edges[:, :-1])
        self.centres = edges[:, :-1] + self.half_widths

    @cached_property
    def nodes(self) -> Floats:
        """Where functions are evaluated, shaped (rows, panels, nodes)."""
        return self.centres[..., None] + self.half_widths[..., None] * _NODES

    def areas(self, values: Floats) -> Floats:
        """The integral over each panel."""
        return _times(values, _WEIGHTS) * self.half_widths

    def errors(self, values: Floats) -> Floats:
        """The estimated error of any integral within each panel."""
        last_two = abs(_times(values, _TO_LAST_TWO))
        return (last_two[..., 0] + last_two[..., 1]) * (0.25 * self.half_widths)

    def running(self, values: Floats) -> Floats:
        """The integral from the first edge to each node."""
        areas = self.areas(values)
        before: Floats = areas.cumsum(axis=-1) - areas
        within: Floats = _times(values, _TO_RUNNING) * self.half_widths[..., None]
        return within + before[..., None]

    def containing(self, rows: Indices, z: Floats) -> Indices:
        """The panel of each of `rows` that holds its z."""
        panels: Indices = (self.edges[rows, 1:-1] < z[:, None]).sum(axis=1)
        return panels

    def interpolate(self, values: Floats, rows: Indices, panels: Indices, z: Floats) -> Floats:
        """The function in each of these panels, at points z (panels, n) inside it."""
        local = (z.T - self.centres[rows, panels]) / self.half_widths[rows, panels]
        coefficients = _TO_LEGENDRE.T @ values[rows, panels].T
        return np.asarray(legendre.legval(local, coefficients, tensor=False), np.float64).T

    def invert(self, values: Floats, shares: Floats) -> Floats:
        """Where the running integral of a density reaches `shares` (rows, m) of its total."""
        rows = np.arange(len(values))[:, None]
        areas = self.areas(values)
        ends = areas.cumsum(axis=-1)
        target = shares * ends[:, -1:]
        panel = (ends[:, None, :-1] < target[..., None]).sum(axis=-1)
        half_width = self.half_widths[rows, panel]
        target = (target - ends[rows, panel] + areas[rows, panel]) / half_width
        local = _invert_polynomial(values[rows, panel].reshape(-1, ORDER), target.reshape(-1))
        place: Floats = self.centres[rows, panel] + half_width * local.reshape(panel.shape)
        return place


def _invert_polynomial(values: Floats, target: Floats) -> Floats:
    """Newton's method on the running integral, started between the two nodes around the root."""
    running = values @ _TO_RUNNING_AT_STOPS
    rows = np.arange(len(values))
    cell = (running[:, 1:-1] < target[:, None]).sum(axis=1)
    low, high = _STOPS[cell], _STOPS[cell + 1]
    start, end = running[rows, cell], running[rows, cell + 1]
    x = low + (high - low) * (target - start) / (end - start)
    series = _TO_SERIES @ values.T
    for _ in range(12):
        x = np.fmin(np.fmax(x, low), high)
        value, slope = np.einsum("skn,kn->sn", series, chebyshev.table(x, ORDER + 1))
        step = (value - target) / slope
        x -= step
        if not (abs(step) > 2e-5).any():
            break
    root: Floats = np.fmin(np.fmax(x, low), high)
    return root


Attempt = Callable[[Indices, Panels], tuple[Floats, Floats]]


def refine(attempt: Attempt, edges: Floats, tolerance: float, *, cost: int = 1) -> Floats:
    """Split each row's worst panels until its errors sum to at most `tolerance`.

    Args:
        attempt: Given some row numbers and their panels, the answers (rows, m) and each panel's
            error (rows, panels).
        edges: The first panels. They must show every narrow feature: refinement only improves
            on what it can see.
        tolerance: The error to reach in every row.
        cost: About how many numbers `attempt` holds for each node, which sets the chunk size.

    Returns:
        The answers, with each row's estimated error as one more column.
    """

    def settle(rows: Indices, edges: Floats, rounds: int) -> Floats:
        if rounds == _MAX_ROUNDS or edges.shape[1] > _MAX_PANELS:
            raise AccuracyError(f"An integral did not reach its accuracy of {tolerance:g}.")

        def settle_chunk(chunk: slice) -> Floats:
            answers, errors = attempt(rows[chunk], Panels(edges[chunk]))
            if rounds >= _SMOOTH_ROUNDS:  # a kink, where the coefficients left out fall slowly
                errors = _KINK_FACTOR * errors
            error = errors.sum(axis=1)
            answers = np.concatenate([answers, error[:, None]], axis=1)
            rough = ~(error <= tolerance)
            if rough.any():
                finer = _split_worst(edges[chunk][rough], errors[rough], tolerance, rounds)
                answers[rough] = settle(rows[chunk][rough], finer, rounds + 1)
            return answers

        return in_chunks(settle_chunk, len(rows), _CHUNK_NODES // (edges.shape[1] * ORDER * cost))

    return settle(np.arange(len(edges)), edges, 0)


def _split_worst(edges: Floats, errors: Floats, tolerance: float, rounds: int) -> Floats:
    if np.isnan(errors).any():
        raise AccuracyError("An integrand could not be evaluated.")
    # Panels far better than a row's worst wait, so that a singularity costs few panels a round.
    bar = np.maximum(tolerance / errors.shape[1], 1e-3 * errors.max(axis=1, keepdims=True))
    count = int((errors >= bar).sum(axis=1).max())
    worst = np.argsort(errors, axis=1)[:, -count:]
    rows = np.arange(len(edges))[:, None]
    low, high = edges[rows, worst], edges[rows, worst + 1]
    cuts = [0.5] if rounds < _SMOOTH_ROUNDS else [0.125, 0.5, 0.875]
    return np.sort(np.concatenate([edges, *(low + c * (high - low) for c in cuts)], axis=1))


def integrate(
    integrand: Callable[[Indices, Floats], Floats],
    edges: Floats,
    tolerance: float = 1e-9,
    *,
    floor: float = 1e-300,
) -> Floats:
    """Integrate ``integrand(rows, nodes)`` between each row's first and last edge.

    The error is at most `tolerance` times the integral of its absolute value plus `floor`.
    """

    def attempt(rows: Indices, panels: Panels) -> tuple[Floats, Floats]:
        values = integrand(rows, panels.nodes)
        size = panels.areas(abs(values)).sum(axis=1, keepdims=True) + floor
        return panels.areas(values).sum(axis=1, keepdims=True), panels.errors(values) / size

    return refine(attempt, edges, tolerance)[:, 0]


def merge_edges(edges: Floats, *, outward: bool = False) -> Floats:
    """One set of edges (rows, m) that resolves each of several sets (rows, sets, n).

    Each edge moves to a power-of-two lattice finer than its own neighbours, so that sets which
    are alike share edges, and a narrow one keeps its own. With `outward`, no set's ends move in.
    """
    gaps = edges[..., 1:] - edges[..., :-1]
    spacing = np.concatenate(
        [gaps[..., :1], np.minimum(gaps[..., :-1], gaps[..., 1:]), gaps[..., -1:]], axis=-1
    )
    lattice = np.exp2(np.floor(np.log2(np.maximum(spacing, 1e-290))))
    steps = edges / lattice
    if outward:
        steps[..., 0] -= 0.5
        steps[..., -1] += 0.5
    snapped = np.where(spacing > 0, np.rint(steps) * lattice, edges)
    return distinct_edges(snapped.reshape(len(edges), -1))


def distinct_edges(edges: Floats) -> Floats:
    """Each row's edges in order, with repeats as copies of the last: empty panels at the end."""
    merged = np.sort(edges, axis=1)
    repeated = merged[:, 1:] == merged[:, :-1]
    merged[:, 1:] = np.where(repeated, merged[:, -1:], merged[:, 1:])
    merged.sort(axis=1)
    return merged[:, : max(merged.shape[1] - int(repeated.sum(axis=1).min()), 2)]
