"""Short quadrature rules for the posterior of g in each of many models."""

import numpy as np
from scipy import special

from posterity.families.zellner import Hyperprior, log_g_grid
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.condense import gauss_rule

_ORDERS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)
_PROBE_SCORES = np.array([-2.5, -1.0, 0.0, 1.0, 2.5])


def rules_for_g(
    unexplained: Floats, columns: Floats, dof: float, prior: Hyperprior, tolerances: Floats
) -> tuple[Indices, Floats, Floats]:
    """The model, the g and the weight of every node.

    Each model gets the shortest Gauss rule that reproduces, within its tolerance, the distribution
    function of its best determined direction, which is the one most sensitive to g. Failing that,
    it keeps its whole grid.
    """
    grid = log_g_grid(unexplained, columns, np.full(len(columns), dof), prior)
    g = np.exp(grid.points)
    weights = special.softmax(grid.log_weights, axis=-1)
    models, left = np.arange(len(g)), unexplained[:, None]
    centre, scale = (np.vecdot(each, weights)[:, None] for each in _direction(g, left, dof))
    probes = np.hstack([centre + scale * _PROBE_SCORES, scale / 4 - np.sqrt(1 - left)])
    exact, parts = _cdf(probes, g, weights, left, dof), []
    # The centre and the scale are smooth in this angle, out to both ends of g's range.
    angles = np.arctan((g * left) ** -0.5)
    for order in _ORDERS:
        own = left[models]
        nodes, shares = gauss_rule(angles[models], weights[models], np.array([order]))
        values = 1 / (np.tan(nodes) ** 2 * own)
        errors = abs(_cdf(probes[models], values, shares, own, dof) - exact[models]).max(axis=1)
        good = errors <= tolerances[models]
        parts.append((models[good].repeat(order), values[good], shares[good]))
        if not len(models := models[~good]):
            break
    rows, places = np.nonzero(weights[models] > 1e-3 * tolerances[models, None])
    parts.append((models[rows], g[models[rows], places], weights[models[rows], places]))
    model, values, shares = (np.concatenate(each, axis=None) for each in zip(*parts, strict=True))
    return model, values, shares


def _direction(g: Floats, unexplained: Floats, dof: float) -> tuple[Floats, Floats]:
    """The centre, less its limit, and the scale of the weight on the fitted values' direction."""
    variance = (unexplained + (1 - unexplained) / (1 + g)) / dof
    return -np.sqrt(1 - unexplained) / (1 + g), np.sqrt(variance / (1 + 1 / g))


def _cdf(probes: Floats, g: Floats, weights: Floats, unexplained: Floats, dof: float) -> Floats:
    """With normal components in place of t's, which are smoother still."""
    centre, scale = _direction(g, unexplained, dof)
    scores = (probes[..., None] - centre[:, None]) / scale[:, None]
    return np.asarray(np.matvec(special.ndtr(scores), weights))
