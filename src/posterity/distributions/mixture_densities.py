"""The densities of many mixtures on their link's scale, with components shaped (rows, k)."""

from collections.abc import Callable
from functools import partial

import numpy as np

from posterity.distributions.continuous import Continuous, ExponentialTails
from posterity.numerics.arrays import Floats, Indices, blas_for, in_chunks, slices
from posterity.numerics.special import floored_exp

_LOG_FLOOR = -300.0
_exp = partial(floored_exp, floor=_LOG_FLOOR)
_MOST_CANCELLED = 2e8
_CHUNK = 1 << 15

Densities = Callable[[Indices, Floats], Floats]
"""Takes some buckets and points (buckets, n), and gives densities (buckets, size, n)."""


def log_densities(components: Continuous, log_weights: Floats, rows: Indices, z: Floats) -> Floats:
    """The log density of each of `rows` at its own points (rows, n)."""
    nodes = len(log_weights)
    positions = (rows[:, None] * nodes + np.arange(nodes))[..., None]

    def of_chunk(chunk: slice) -> Floats:
        logs = components._take(positions[chunk])._link_logpdf(z[chunk, None])
        logs += log_weights[:, None]
        top = logs.max(axis=1)
        logs -= top[:, None]
        return np.asarray(top + np.log(_exp(logs).sum(axis=1)))

    return in_chunks(of_chunk, len(rows), _CHUNK // (nodes * z.shape[1]))


def separate_densities(components: Continuous, log_weights: Floats) -> Densities:
    """For buckets of one row each."""
    return lambda rows, z: _exp(log_densities(components, log_weights, rows, z))[:, None]


def shared_densities(
    components: ExponentialTails,
    priors: ExponentialTails,
    log_weights: Floats,
    buckets: Indices,
    marks: Floats,
    widest: int,
) -> Densities | None:
    """Where row i's component k is ``priors[0, k]`` times a likelihood that is row i's alone.

    A density is then that likelihood times a weighted sum of the priors, so the sums of all the
    rows in a bucket are one matrix product. It is None if rows lie too far apart for the digits
    to last; `marks` (buckets, size, m) span the bulk of each.
    """
    about = marks[:, :1, marks.shape[2] // 2]
    of_priors = priors._coefficients(about)
    of_rows = components._take(buckets * len(log_weights) + widest)._coefficients(about)
    in_tails = (of_rows[0] * abs(marks - about[..., None]).max(axis=2)).max()
    logs, in_bulk = _logs_at(components, log_weights, buckets, about)
    leading = logs[:, :1].copy()
    factors = logs - leading
    scales = factors.max(axis=2, keepdims=True)
    factors -= scales
    if not (in_tails + in_bulk < _MOST_CANCELLED and factors.min() > 0.8 * _LOG_FLOOR):
        return None
    np.exp(factors, out=factors)
    of_nodes, likelihoods = np.empty((*leading.shape[::2], 3)), np.empty((*buckets.shape, 3))
    for j, (row, prior) in enumerate(zip(of_rows, of_priors, strict=True)):
        of_nodes[..., j], likelihoods[..., j] = prior, row - prior[:, widest, None]
    of_nodes[..., 2], likelihoods[..., 2] = leading[:, 0] + log_weights, scales[..., 0]

    def densities(rows: Indices, z: Floats) -> Floats:
        features = np.ones((len(rows), 3, z.shape[1]))
        features[:, 0], features[:, 1] = priors._features(about[rows], z)
        terms = of_nodes[rows] @ features
        top = terms.max(axis=1, keepdims=True)
        terms -= top
        density: Floats = likelihoods[rows] @ features
        density += top
        _exp(density)
        with blas_for(factors.shape[1], terms[0].size):
            density *= factors[rows] @ _exp(terms)
        return density

    return densities


def _logs_at(
    components: ExponentialTails, log_weights: Floats, buckets: Indices, about: Floats
) -> tuple[Floats, float]:
    """Each component's log density at its bucket's point, and what cancels on the way back."""
    nodes, points = len(log_weights), about.repeat(buckets.shape[1], axis=0)
    weights = np.maximum(np.exp(log_weights), 1e-6)  # even a light one must not blow up
    logs, cancelled = np.empty((buckets.size, nodes)), 0.0
    for rows in slices(buckets.size, _CHUNK // 4 // nodes + 1):  # few enough to stay in the cache
        some = components._take(buckets.reshape(-1, 1)[rows] * nodes + np.arange(nodes))
        logs[rows] = some._link_logpdf(points[rows])
        sizes = some._coefficients(points[rows])[0] * abs(some._centre - points[rows]) - logs[rows]
        cancelled = max(cancelled, (sizes @ weights).max())
    return logs.reshape(*buckets.shape, nodes), cancelled
