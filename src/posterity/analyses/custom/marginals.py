"""One parameter's distribution, from a lattice whose first axis is that parameter."""

from collections.abc import Callable
from functools import cache

import numpy as np

from posterity.distributions.links import Link
from posterity.distributions.tabulated import Tabulated
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.lattice import Lattice
from posterity.numerics.special import log_sum_exp
from posterity.numerics.summits import Field

_ROWS_PER_PANEL = 8
_DEEPEST = 90.0
_NEGLIGIBLE = 30.0


def first_marginal(field: Field, lattice: Lattice, link: Link, tolerance: float) -> Tabulated:
    """Tabulate the integral of exp(field) over all coordinates but the first."""
    _, first, row = np.unique(lattice.indices[:, 0], return_index=True, return_inverse=True)
    places, top = lattice.points[first, 0], lattice.log_weights.max()
    masses = np.bincount(row, np.exp(lattice.log_weights - top))
    held = np.flatnonzero(masses > np.exp(-_DEEPEST))
    logs = np.log(masses[held]) - lattice.log_widths[first[held], 0]
    edges = places[np.r_[held[::_ROWS_PER_PANEL], held[-1]]]
    if lattice.points.shape[1] > 1:
        log_density = _slices(field, lattice, places, row)
    else:
        log_density = _along_line(field)
        for end, beyond in ((0, held[0] - 1), (-1, held[-1] + 1)):
            if 0 <= beyond < len(places):
                edges[end] = _brink(log_density, edges[end], places[beyond])
    return Tabulated(log_density, edges, link, _tail_power(places[held], logs, link), tolerance)


def _along_line(field: Field) -> Callable[[Floats], Floats]:
    return lambda z: field(z[:, None])


def _slices(
    field: Field, lattice: Lattice, places: Floats, row: Indices
) -> Callable[[Floats], Floats]:
    """The inner integral at any value of the first coordinate, on the nearest row's nodes."""
    shear = lattice.layout.shear
    middles = 0.5 * (places[1:] + places[:-1])
    order = np.argsort(row, kind="stable")
    rows = np.split(order, np.flatnonzero(np.diff(row[order])) + 1)

    @cache
    def one_slice(z: float) -> float:
        nearest = np.searchsorted(middles, z)
        nodes = rows[nearest]
        points = lattice.points[nodes] + (z - places[nearest]) * shear[:, 0] / shear[0, 0]
        return float(log_sum_exp(field(points) + lattice.log_widths[nodes, 1:].sum(axis=1)))

    return lambda z: np.array([one_slice(value) for value in z.tolist()])


def _brink(log_density: Callable[[Floats], Floats], inside: float, outside: float) -> float:
    """Where the density drops to nothing, so that a panel ends exactly at a cliff."""
    floor = log_density(np.array([inside]))[0] - _NEGLIGIBLE
    for _ in range(14):
        z = np.linspace(inside, outside, 17)
        beyond = log_density(z) < floor
        if not beyond.any():
            return outside
        inside, outside = z[beyond.argmax() - 1], z[beyond.argmax()]
    return inside


def _tail_power(z: Floats, logs: Floats, link: Link) -> float:
    """The α for which P(|X| > x) falls as x^-α in the heavier tail, judged far out."""
    x, peak = link.from_real(z), logs.argmax()
    log_distance = np.log(abs(x - x[peak]))
    # The probability per unit of log distance, which falls as the tail does.
    log_mass = logs - link.log_jacobian(z) + log_distance
    powers = [np.inf]
    for side, end in zip((-1, 1), link.from_real(np.array([-np.inf, np.inf])), strict=True):
        outward = np.flatnonzero(side * (z - z[peak]) > 0)[::side]
        if np.isfinite(end) or len(outward) < 2:
            continue
        if not np.isfinite(x[outward]).all():
            return 0.0
        # Deeper than this, a lattice may hold only part of a row.
        depth = log_mass[outward].max() - log_mass[outward]
        far = np.flatnonzero(depth < _NEGLIGIBLE)[-1]
        if far < len(outward) - 1 and depth[far] > _NEGLIGIBLE / 3:
            pair = outward[far - 1 : far + 1]
            powers.append(-np.diff(log_mass[pair])[0] / np.diff(log_distance[pair])[0])
    return float(min(powers)) - 0.02
