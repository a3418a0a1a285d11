"""Expectations that may diverge, which no quadrature on a finite range would reveal.

Far out, where the tail probability p is tiny, a function's size grows like p^-α. Its expectation
is finite only if α < 1, and the part beyond any point is then p × size / (1 - α).
"""

from collections.abc import Callable

import numpy as np

from posterity.distributions.continuous import Continuous
from posterity.errors import AccuracyError
from posterity.numerics.arrays import Floats, Indices, in_chunks
from posterity.numerics.quadrature import integrate

SignedLog = Callable[[Indices, Floats], tuple[Floats, Floats]]
"""A function's sign and the log of its size, at z (points, rows). NaN marks lost precision."""

_OUTWARD = np.exp2([*np.arange(-2, 12), 14, 16, 20, 24, 32, 48, 64, 96, 128, 192, 256, 384, 490])
_INWARD = np.geomspace(1, 1e-8, len(_OUTWARD))
_NEGLIGIBLE = 40.0


def expect_or_diverge(flat: Continuous, function: SignedLog) -> Floats:
    """E[function] for a flat batch: ±inf if one tail diverges, and NaN if two do, oppositely."""
    return in_chunks(lambda rows: _expect(flat, flat._positions[rows], function), flat.size, 256)


def _expect(whole: Continuous, rows: Indices, function: SignedLog) -> Floats:
    flat = whole._take(rows)
    centre, low, high = flat._link_quantile(np.array([[0.5], [0.25], [0.75]]), False)
    scale = np.maximum(high - low, 1e-15 * abs(centre) + 1e-300)
    probes = _probes(flat)
    sign, log_size = function(rows, probes)
    (first, below), (last, above) = (
        _far_part(flat, probes[::step], centre, sign[::step], log_size[::step], step > 0)
        for step in (-1, 1)
    )
    rest: Floats = below[0] + above[0]
    finite = np.flatnonzero(np.isfinite(rest))

    # In asinh z, power-law tails are as easy as exponential ones.
    def integrand(chosen: Indices, s: Floats) -> Floats:
        i = finite[chosen]
        z = centre[i] + scale[i] * np.sinh(s.T)
        sign, log_size = function(rows[i], z)
        log_weight = flat._take(i)._link_logpdf(z) + np.log(scale[i] * np.cosh(s.T))
        terms = sign * np.exp(log_size + log_weight)
        rest[i] += np.where(np.isinf(terms), terms, 0.0).sum(axis=(0, 1))
        return np.where(np.isfinite(terms), terms, 0.0).T

    if finite.size:
        edges = np.arcsinh((np.clip(probes, first, last) - centre) / scale).T[finite]
        edges = edges[:, np.r_[True, (np.diff(edges) > 0).any(axis=0)]]
        bulk = integrate(integrand, edges, 1e-8)
        rest[finite] += bulk
    doubt = below[1] + above[1]
    if (doubt[finite] > 1e-6 * np.maximum(abs(rest), below[2] + above[2])[finite]).any():
        raise AccuracyError(
            "A moment depends on values too extreme to compute. Use median() and interval()."
        )
    return rest


def _probes(flat: Continuous) -> Floats:
    """Sorted z (points, rows): the panels' edges, and steps toward both ends of the support."""
    edges = flat._edges().T
    span = edges[-1] - edges[0]
    steps = []
    for end, edge, side in zip(flat._link_support(), (edges[0], edges[-1]), (-1, 1), strict=True):
        stop = np.broadcast_to(end, flat.size)
        inward = stop - side * 0.5 * span * _INWARD[:, None]
        steps.append(np.where(np.isinf(stop), edge + side * span * _OUTWARD[:, None] / 8, inward))
    edges = np.concatenate([edges, 0.5 * (edges[1:] + edges[:-1])])
    return np.sort(np.clip(np.concatenate([edges, *steps]), steps[0][-1], steps[1][-1]), axis=0)


def _far_part(
    flat: Continuous, z: Floats, centre: Floats, sign: Floats, log_size: Floats, upper: bool
) -> tuple[Floats, Floats]:
    """Where quadrature stops in one tail; and the part beyond, its doubt and the tail's size."""
    each, order = flat._positions, np.arange(len(z))[:, None]
    log_p = flat._link_log_tail(z, upper)
    usable = np.isfinite(log_size) & np.isfinite(log_p)
    usable[1:] &= log_p[1:] < log_p[:-1] - 1e-3
    outermost = np.sort(np.where(usable, order, 0), axis=0)[-3:]
    growth = -np.diff(log_size[outermost, each], axis=0) / np.diff(log_p[outermost, each], axis=0)
    growth = np.nan_to_num(growth, nan=0.0)

    log_share = np.where(usable, log_size + log_p, -np.inf)
    largest = np.where((z >= centre) == upper, log_share, -np.inf).max(axis=0)
    matters = np.where(log_share > largest - _NEGLIGIBLE, order, 0).max(axis=0)
    stop = np.minimum(
        np.where(usable & (order > matters), order, len(z)).min(axis=0), outermost[-1]
    )
    before, beyond = sign[stop, each] * np.exp(log_share[stop, each]) / (1 - growth)
    diverges = (growth[1] > 1 - 1e-6) | (largest > np.log(np.finfo(float).max))
    # A function that is truly infinite where there is probability leaves no usable points there.
    diverges |= ((log_size == np.inf) & (log_p > -20) & (order > outermost[-1])).any(axis=0)
    beyond = np.where(diverges, np.where(sign[outermost[-1], each] < 0, -np.inf, np.inf), beyond)
    return z[stop, each], np.stack([beyond, abs(beyond - before), np.exp(largest)])
