"""Central quantiles of many mixtures with many components, which is most of a hierarchy's work.

A normal's distribution function is cheap, so Newton's method solves those directly. A Beta's or a
Gamma's costs hundreds of times its density, so there the mixture's density is tabulated and
integrated. Both take components shaped (rows, k) and give (rows, levels) on the link scale.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special

from posterity.distributions.continuous import Continuous
from posterity.distributions.mixture_panels import (
    BULK_SCORES,
    buckets_of,
    first_edges,
    telling_nodes,
)
from posterity.distributions.normal import Normal
from posterity.distributions.student_t import StudentT
from posterity.distributions.tabulated import Tabulated
from posterity.errors import AccuracyError
from posterity.numerics.arrays import Floats, Indices, in_chunks
from posterity.numerics.quadrature import Panels, refine
from posterity.numerics.roots import solve_increasing
from posterity.numerics.special import HALF_LOG_2PI, floored_exp

QUANTILE_ERROR = 3e-7
_LOG_FLOOR = -300.0
_exp = partial(floored_exp, floor=_LOG_FLOOR)
_MOST_TERMS = 30_000_000
_CHUNK = 1 << 15


def normal_quantiles(
    components: Normal | StudentT,
    weights: Floats,
    levels: Floats,
    guesses: Floats | None = None,
    tolerance: float = 1e-4,
) -> Floats:
    """Solve on the normal-score scale, where a nearly normal mixture is nearly linear.

    Student's t components must share their df. The error in a score is about `tolerance` squared.
    """
    scale = components.sd if isinstance(components, Normal) else components.scale
    df = np.inf if isinstance(components, Normal) else float(components.df.flat[0])
    centre = components.loc @ weights
    offsets = components.loc - centre[:, None]
    # The mean of the scales, since heavy tails can leave the variance infinite.
    spread = np.exp(np.log(scale) @ weights) + abs(offsets) @ weights / 2
    precision = spread[:, None] / scale
    offsets /= scale
    scores, standard = special.ndtri(levels), _standard_form(df)

    def equation(positions: Indices, x: Floats) -> tuple[Floats, Floats]:
        rows, level = np.divmod(positions, len(levels))
        steepness = precision.take(rows, axis=0)
        below, height = standard(x[:, None] * steepness - offsets.take(rows, axis=0))
        score = special.ndtri(below @ weights)
        return score - scores[level], (height * steepness) @ weights * np.exp(0.5 * score * score)

    if guesses is None:
        start = np.tile(scores if df == np.inf else special.stdtrit(df, levels), len(centre))
    else:
        start = ((guesses - centre[:, None]) / spread[:, None]).reshape(-1)
    roots = solve_increasing(equation, np.asarray(start, np.float64), tolerance=tolerance)
    quantiles: Floats = centre[:, None] + spread[:, None] * roots.reshape(len(centre), -1)
    return quantiles


def _standard_form(df: float) -> Callable[[Floats], tuple[Floats, Floats]]:
    """The distribution function, and the density times √(2π)."""
    if df == np.inf:
        return lambda z: (special.ndtr(z), np.exp(-0.5 * z * z))
    log_peak = StudentT._of(df, 0.0, 1.0)._log_peak + HALF_LOG_2PI

    def student(t: Floats) -> tuple[Floats, Floats]:
        height = np.exp(log_peak - (df + 1) / 2 * np.log1p(t * t / df))
        return np.asarray(special.stdtr(df, t), np.float64), height

    return student


def tabulated_quantiles(
    components: Continuous, weights: Floats, levels: Floats, priors: Continuous | None = None
) -> Floats:
    """Integrate each mixture's density on panels, and invert that.

    Where row i's component k is ``priors[0, k]`` times a likelihood that is row i's alone, the
    density is that likelihood times a weighted sum of the priors. Similar rows then share a
    *bucket* with one set of panels, and their sums over k are one matrix product.
    """
    count, nodes = components.batch_shape
    widest, central, narrow = telling_nodes(components._take(np.arange(nodes)), weights)
    marks = components._take(np.arange(count)[:, None] * nodes + central)._landmarks(BULK_SCORES)
    # Each row's density is its widest component times Σ exp(logs_k) · prior_k / prior_widest.
    logs = np.zeros((count, nodes))
    if priors is not None:
        logs = components._link_logpdf(marks[:, 2:3]) - priors._link_logpdf(marks[:, 2:3])
        logs -= logs[:, widest, None]
        if (outlying := np.ptp(logs, axis=1) > -0.8 * _LOG_FLOOR).any():
            quantiles = np.empty((count, len(levels)))
            for rows, shared in ((outlying, None), (~outlying, priors)):
                if rows.any():
                    quantiles[rows] = tabulated_quantiles(components[rows], weights, levels, shared)
            return quantiles
    logs += np.log(weights)
    log_scales = logs.max(axis=1, keepdims=True)
    factors = _exp(logs - log_scales)
    buckets = buckets_of(marks, 0 if priors is None else nodes)
    anchors = components._take(buckets[..., None] * nodes + widest)
    each_node = np.arange(nodes)[:, None]
    priors = priors and priors._take(each_node)

    def attempt(rows: Indices, panels: Panels) -> tuple[Floats, Floats]:
        z = panels.nodes.reshape(len(rows), 1, -1)
        if z.shape[2] * nodes > _MOST_TERMS:
            raise AccuracyError("A posterior is too spread out to find its quantiles.")
        logs = (priors or components._take(buckets[rows, None] * nodes + each_node))._link_logpdf(z)
        top = logs.max(axis=1, keepdims=True)
        envelope = (
            top if priors is None else anchors[rows]._link_logpdf(z) + (top - logs[:, widest, None])
        )
        envelope = _exp(envelope + log_scales[buckets[rows]])
        logs -= top
        density = envelope * (factors[buckets[rows]] @ _exp(logs))
        return _inverted(panels, density.reshape(len(rows), -1, *panels.nodes.shape[1:]), levels)

    edges = first_edges(components, weights, buckets, marks[buckets], anchors, narrow)
    solved = refine(attempt, edges, QUANTILE_ERROR, cost=(nodes + buckets.shape[1]) // 2)
    quantiles = np.empty((count, len(levels)))
    quantiles[buckets.reshape(-1)] = solved[:, :-1].reshape(-1, len(levels))
    return quantiles


def tabulate(components: Continuous, weights: Floats) -> Tabulated:
    """Each mixture as a table, after which its many components cost nothing more."""
    count, nodes = components.batch_shape
    widest, central, narrow = telling_nodes(components._take(np.arange(nodes)), weights)
    firsts = np.arange(count)[:, None, None] * nodes
    marks, anchors = components._take(firsts + central), components._take(firsts + widest)
    alone, bulk = np.arange(count)[:, None], marks._landmarks(BULK_SCORES)
    edges = first_edges(components, weights, alone, bulk, anchors, narrow)
    each_node, log_weights = np.arange(nodes)[:, None], np.log(weights)[:, None]

    def log_densities(rows: Indices, z: Floats) -> Floats:
        def of_chunk(chunk: slice) -> Floats:
            logs = components._take(firsts[rows[chunk]] + each_node)._link_logpdf(z[chunk, None])
            logs += log_weights
            top = logs.max(axis=1)
            logs -= top[:, None]
            return np.asarray(top + np.log(_exp(logs).sum(axis=1)))

        return in_chunks(of_chunk, len(rows), _CHUNK // (nodes * z.shape[1]))

    return Tabulated.batch(log_densities, edges, components._link, QUANTILE_ERROR)


def _inverted(panels: Panels, density: Floats, levels: Floats) -> tuple[Floats, Floats]:
    """Quantiles of densities (buckets, size, panels, n), with errors summing to the worst's."""
    buckets, size, count, _ = density.shape
    each = Panels(panels.edges.repeat(size, axis=0))
    density = density.reshape(buckets * size, count, -1)
    # The total is known to be one, which exposes any mass that the panels cannot see.
    missing = abs(each.areas(density).sum(axis=1, keepdims=True) - 1)
    errors = (each.errors(density) + missing / count).reshape(buckets, size, count)
    worst, shares = errors.sum(axis=2).max(axis=1), errors.max(axis=1)
    quantiles = np.empty((buckets, size * len(levels)))
    if (worst <= QUANTILE_ERROR).any():
        quantiles = each.invert(density, levels[None]).reshape(buckets, -1)
    return quantiles, shares * (worst / shares.sum(axis=1))[:, None]
