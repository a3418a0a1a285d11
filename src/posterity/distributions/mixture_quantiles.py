"""Central quantiles of many mixtures with many components, which is most of a hierarchy's work.

A normal's distribution function is cheap, so Newton's method solves those directly. A Beta's or a
Gamma's costs hundreds of times its density, so there the mixture's density is tabulated and
integrated. Both take components shaped (rows, k) and give (rows, levels) on the link scale.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special

from posterity.distributions.base import Distribution
from posterity.distributions.continuous import Continuous, ExponentialTails
from posterity.distributions.mixture_densities import (
    log_densities,
    separate_densities,
    shared_densities,
)
from posterity.distributions.mixture_panels import buckets_of, first_edges, survey
from posterity.distributions.normal import Normal
from posterity.distributions.student_t import StudentT
from posterity.distributions.tabulated import Tabulated
from posterity.errors import AccuracyError
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.quadrature import Panels, refine
from posterity.numerics.roots import solve_increasing
from posterity.numerics.special import HALF_LOG_2PI

QUANTILE_ERROR = 3e-7
_MOST_TERMS = 30_000_000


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
        score = special.ndtri(np.minimum(below @ weights, 1.0))  # the weights may round above one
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
    components: Continuous, weights: Floats, levels: Floats, priors: Distribution | None = None
) -> Floats:
    """Integrate each mixture's density on panels, and invert that.

    Given `priors`, as for `shared_densities`, similar rows share a *bucket* with one set of panels.
    """
    count, nodes = components.batch_shape
    widest, narrow, marks = survey(components, weights)
    buckets, densities = np.arange(count)[:, None], separate_densities(components, np.log(weights))
    if isinstance(components, ExponentialTails) and isinstance(priors, ExponentialTails):
        alike = buckets_of(marks, nodes)
        shared = shared_densities(components, priors, np.log(weights), alike, marks[alike], widest)
        if shared is not None:
            buckets, densities = alike, shared

    def attempt(rows: Indices, panels: Panels) -> tuple[Floats, Floats]:
        z = panels.nodes.reshape(len(rows), -1)
        if z.shape[1] * nodes > _MOST_TERMS:
            raise AccuracyError("A posterior is too spread out to find its quantiles.")
        return _inverted(panels, densities(rows, z), levels)

    edges = first_edges(components, weights, buckets, marks[buckets], widest, narrow)
    solved = refine(attempt, edges, QUANTILE_ERROR, cost=(nodes + buckets.shape[1]) // 2)
    quantiles = np.empty((count, len(levels)))
    quantiles[buckets.reshape(-1)] = solved[:, :-1].reshape(-1, len(levels))
    return quantiles


def tabulate(components: Continuous, weights: Floats) -> Tabulated:
    """Each mixture as a table, after which its many components cost nothing more."""
    widest, narrow, marks = survey(components, weights)
    alone = np.arange(len(marks))[:, None]
    edges = first_edges(components, weights, alone, marks[:, None], widest, narrow)
    logs = partial(log_densities, components, np.log(weights))
    return Tabulated.batch(logs, edges, components._link, QUANTILE_ERROR)


def _inverted(panels: Panels, density: Floats, levels: Floats) -> tuple[Floats, Floats]:
    """Quantiles of densities (buckets, size, points), with errors summing to the worst's."""
    (buckets, size, _), count = density.shape, panels.centres.shape[1]
    each = Panels(panels.edges.repeat(size, axis=0))
    density = density.reshape(buckets * size, count, -1)
    # The total is known to be one, which exposes any mass that the panels cannot see.
    missing = abs(each.areas(density).sum(axis=1, keepdims=True) - 1)
    errors = (each.errors(density) + missing / count).reshape(buckets, size, count)
    worst, shares = errors.sum(axis=2).max(axis=1), errors.max(axis=1)
    quantiles = np.empty((buckets, size * len(levels)))
    if worst.min() <= QUANTILE_ERROR:
        quantiles = each.invert(density, levels[None]).reshape(buckets, -1)
    return quantiles, shares * (worst / shares.sum(axis=1))[:, None]
