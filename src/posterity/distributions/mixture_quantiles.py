"""Central quantiles of many mixtures with many components, which is most of a hierarchy's work.

A normal's distribution function is cheap, so Newton's method solves those directly. A Beta's or a
Gamma's costs hundreds of times its density, so there the mixture's density is tabulated and
integrated. Both take components shaped (rows, k) and give (rows, levels) on the link scale.
"""

import numpy as np
from scipy import special

from posterity.distributions.beta import Beta
from posterity.distributions.gamma import Gamma
from posterity.distributions.normal import Normal
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.quadrature import Panels, refine
from posterity.numerics.roots import solve_increasing
from posterity.numerics.special import HALF_LOG_2PI

QUANTILE_ERROR = 3e-7
_LOG_TAIL = np.log(1e-9)
_SIDES = np.array([-1.0, 1.0])[:, None, None]
_EDGE_SHARES = np.array([-1.0, -0.45, 0.0, 0.45, 1.0])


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


def tabulated_quantiles(components: Beta | Gamma, weights: Floats, levels: Floats) -> Floats:
    """Tabulate in y, where z = centre + scale·sinh(y) draws the long tails in."""
    log_weights = np.log(weights)
    centre, scale, ends = _extent(components, weights, log_weights)
    coefficients = components._log_density_coefficients(centre)
    coefficients[..., 0] += log_weights
    ones = np.ones(len(weights))

    def attempt(rows: Indices, panels: Panels) -> tuple[Floats, Floats]:
        y = panels.nodes.reshape(len(rows), -1)
        features = components._log_density_features(centre[rows], scale[rows] * np.sinh(y))
        terms = coefficients[rows] @ features
        density = (ones @ np.exp(terms, out=terms)) * (scale[rows] * np.cosh(y))
        density = density.reshape(panels.nodes.shape)
        # The total is known to be one, which exposes any mass that the panels cannot see.
        missing = abs(panels.areas(density).sum(axis=1, keepdims=True) - 1)
        errors = panels.errors(density) + missing / density.shape[1]
        settled = errors.sum(axis=1) <= QUANTILE_ERROR
        if not settled.any():
            return np.empty((len(rows), len(levels))), errors
        return panels.invert(density, levels[None]), errors

    reach = np.arcsinh(abs(ends - centre) / scale)
    edges = _EDGE_SHARES * np.where(_EDGE_SHARES < 0, reach[:, :1], reach[:, 1:])
    y = refine(attempt, edges, QUANTILE_ERROR, cost=1 + len(weights) // 4)[:, :-1]
    return centre + scale * np.sinh(y)


def _extent(
    components: Beta | Gamma, weights: Floats, log_weights: Floats
) -> tuple[Floats, Floats, Floats]:
    """A centre and scale (rows, 1) for the bulk, and the ends (rows, 2) of the mass."""
    modes, log_peaks = components._centre, components._log_peak
    heights = np.exp(log_peaks) * weights
    height = heights.sum(axis=1, keepdims=True)
    centre = np.vecdot(heights, modes)[:, None] / height
    scale = np.minimum(2.5 * np.exp(-HALF_LOG_2PI) / height, 3.0)
    # A component of little weight matters only near its own middle.
    scores = np.sqrt(2 * np.maximum(log_weights - _LOG_TAIL, 0.5))
    low, high = components._landmarks(_SIDES * scores)
    return centre, scale, np.stack([low.min(axis=1), high.max(axis=1)], axis=1)
