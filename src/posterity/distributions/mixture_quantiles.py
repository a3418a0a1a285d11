"""Central quantiles of many mixtures with many components, which is most of a hierarchy's work.

A normal's distribution function is cheap, so Newton's method solves those directly. A Beta's or a
Gamma's costs hundreds of times its density, so there the mixture's density is tabulated and
integrated. Both take components shaped (rows, k) and give (rows, levels) on the link scale.
"""

import numpy as np
from scipy import special

from posterity.distributions.continuous import Continuous
from posterity.distributions.normal import Normal
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.quadrature import Panels, merge_edges, refine
from posterity.numerics.roots import solve_increasing

QUANTILE_ERROR = 3e-7
_LOG_TAIL = np.log(1e-10)
_SIDES = np.array([-1.0, 1.0])[:, None, None]
_BULK_SCORES = np.array([-6.6, -3.3, 0.0, 3.3, 6.6])


def normal_quantiles(components: Normal, weights: Floats, levels: Floats) -> Floats:
    """Solve on the normal-score scale, where a nearly normal mixture is nearly linear."""
    centre = components.loc @ weights
    offsets = components.loc - centre[:, None]
    # The mean of the sds, since heavy tails can leave the variance infinite.
    spread = np.exp(np.log(components.sd) @ weights) + abs(offsets) @ weights / 2
    precision = spread[:, None] / components.sd
    offsets /= components.sd
    scores = special.ndtri(levels)

    def equation(positions: Indices, x: Floats) -> tuple[Floats, Floats]:
        rows, level = np.divmod(positions, len(levels))
        steepness = precision.take(rows, axis=0)
        z = x[:, None] * steepness - offsets.take(rows, axis=0)
        score = special.ndtri(special.ndtr(z) @ weights)
        slope = (np.exp(-0.5 * z * z) * steepness) @ weights * np.exp(0.5 * score * score)
        return score - scores[level], slope

    roots = solve_increasing(equation, np.tile(scores, len(centre)), tolerance=1e-4)
    quantiles: Floats = centre[:, None] + spread[:, None] * roots.reshape(len(centre), -1)
    return quantiles


def tabulated_quantiles(
    components: Continuous, weights: Floats, levels: Floats, priors: Continuous | None = None
) -> Floats:
    """Integrate each mixture's density on panels, and invert that.

    Where row i's component k is ``priors[0, k]`` times a likelihood that is row i's alone, the
    density is that likelihood times a weighted sum of the priors. Similar rows then share a
    *bucket* with one set of panels, and their sums over k are one matrix product.
    """
    count, nodes = components.batch_shape
    widest, central, narrow = _telling_nodes(components._take(np.arange(nodes)), weights)
    marks = components._take(np.arange(count)[:, None] * nodes + central)._landmarks(_BULK_SCORES)
    buckets = _buckets(marks, 0 if priors is None else nodes)
    anchors = components._take(buckets[..., None] * nodes + widest)
    # Each row's density is its widest component times Σ factor_k · prior_k / prior_widest.
    logs = np.tile(np.log(weights), (count, 1))
    if priors is not None:
        likelihoods = components._link_logpdf(marks[:, 2:3]) - priors._link_logpdf(marks[:, 2:3])
        logs += likelihoods - likelihoods[:, widest, None]
    log_scales = logs.max(axis=1, keepdims=True)
    factors = _exp(logs - log_scales)
    each_node = np.arange(nodes)[:, None]
    priors = priors and priors._take(each_node)

    def attempt(rows: Indices, panels: Panels) -> tuple[Floats, Floats]:
        z = panels.nodes.reshape(len(rows), 1, -1)
        shared = priors or components._take(buckets[rows, None] * nodes + each_node)
        logs = shared._link_logpdf(z)
        top = logs.max(axis=1, keepdims=True)
        envelope = anchors[rows]._link_logpdf(z) + (top - logs[:, widest, None])
        envelope += log_scales[buckets[rows]]
        density = _exp(envelope) * (factors[buckets[rows]] @ _exp(logs - top))
        density = density.reshape(len(rows), -1, *panels.nodes.shape[1:]).swapaxes(0, 1)
        # The total is known to be one, which exposes any mass that the panels cannot see.
        missing = abs(panels.areas(density).sum(axis=2, keepdims=True) - 1)
        errors = panels.errors(density) + missing / density.shape[2]
        worst = errors.max(axis=0)
        errors = worst * (errors.sum(axis=2).max(axis=0) / worst.sum(axis=1))[:, None]
        settled = errors.sum(axis=1) <= QUANTILE_ERROR
        quantiles = np.empty((len(rows), buckets.shape[1], len(levels)))
        if settled.any():
            each = Panels(panels.edges[settled].repeat(buckets.shape[1], axis=0))
            density = density.swapaxes(0, 1)[settled].reshape(each.nodes.shape)
            quantiles[settled] = each.invert(density, levels[None]).reshape(
                -1, *quantiles.shape[1:]
            )
        return quantiles.reshape(len(rows), -1), errors

    bulk = marks[buckets]
    if narrow != central:
        needles = components._take(buckets[:, :1, None] * nodes + narrow)._landmarks(_BULK_SCORES)
        bulk = np.concatenate([bulk, needles], axis=1)
    edges = _first_edges(components, weights, buckets, bulk, anchors)
    solved = refine(attempt, edges, QUANTILE_ERROR, cost=(nodes + buckets.shape[1]) // 2)
    quantiles = np.empty((count, len(levels)))
    quantiles[buckets.reshape(-1)] = solved[:, :-1].reshape(-1, len(levels))
    return quantiles


def _exp(logs: Floats) -> Floats:
    """Stops short of underflow, which is many times slower."""
    return np.exp(np.maximum(logs, -300.0, out=logs), out=logs)


def _telling_nodes(components: Continuous, weights: Floats) -> tuple[int, int, int]:
    """From one row's components, a wide node, one of middle width and a narrow one."""
    low, high = components._landmarks(_SIDES[:, 0])
    order = np.argsort(low - high)
    widest, central, narrow = order[np.searchsorted(weights[order].cumsum(), [1e-5, 0.5, 0.95])]
    return (
        int(widest),
        int(central),
        int(narrow if (high - low)[narrow] < 0.6 * (high - low)[central] else central),
    )


def _buckets(marks: Floats, nodes: int) -> Indices:
    """Rows (buckets, size) of like width and place. The last row repeats to fill its bucket.

    A larger bucket shares the work on its `nodes` more widely, but needs more panels.
    """
    count, widths, centres = len(marks), marks[:, -1] - marks[:, 0], marks[:, 2]
    order = np.lexsort([centres, np.floor(np.log2(widths))])
    gap = np.minimum(abs(np.diff(centres[order])) / widths[order[1:]], 1).sum() / count
    best = max(int(np.sqrt(0.4 * nodes / (gap + 1e-4))), 1)
    size = -(-count // -(-count // best))
    return np.append(order, np.full(-count % size, order[-1])).reshape(-1, size)


def _first_edges(
    components: Continuous, weights: Floats, buckets: Indices, marks: Floats, anchors: Continuous
) -> Floats:
    """Panels over the bulk of a bucket's rows, growing outward to where the last tail ends."""
    nodes = len(weights)
    furthest = (_SIDES * anchors._landmarks(6 * _SIDES[..., None])[..., 0]).argmax(axis=2)
    outermost = buckets[np.arange(len(buckets)), furthest]
    # A component of little weight matters only near its own middle.
    scores = np.sqrt(2 * np.maximum(np.log(weights) - _LOG_TAIL, 0.5))
    reach = components._take(outermost[..., None] * nodes + np.arange(nodes))._landmarks(
        _SIDES * scores
    )
    bulk = merge_edges(marks)
    inner, width = bulk[:, [0, -1]].T[..., None], (bulk[:, -1:] - bulk[:, :1]) / 2
    step = np.minimum(width, 3.0)
    length = np.maximum((_SIDES * (reach - inner)).max(axis=2, keepdims=True) / step, 0.1)
    count = int(np.log1p(length.max()) / np.log(3)) + 1
    low, high = inner + _SIDES * step * ((1 + length) ** (np.arange(1, count + 1) / count) - 1)
    return np.concatenate([low[:, ::-1], bulk, high], axis=1)
