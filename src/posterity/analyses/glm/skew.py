"""The next terms of Laplace's expansion: they move the mean off the mode, and give the error."""

import numpy as np

from posterity.analyses.glm.laplace import Laplace
from posterity.analyses.glm.likelihood import Likelihood
from posterity.numerics.arrays import Floats

# Skewness γ moves a probability by γ/6√(2π). The rest are fitted to cover random small problems.
_PER_SKEW, _PER_STRETCH, _PER_MOVE = 0.07, 0.2, 0.5
_GRID_ERROR = 1e-3


def means_and_error(
    likelihood: Likelihood, nodes: list[Laplace], top: Laplace, *, shifted: bool
) -> tuple[Floats, float]:
    """Each node's mean, or else its mode, and the largest error in a coefficient's probabilities.

    The rows are read once, at the most probable node.
    """
    directions = likelihood.design.reported @ likelihood.to_weights @ top.root
    directions = np.vstack([directions, top.root[: likelihood.first]])  # and η at the centre
    directions /= np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-300)
    pull, skews, stretch = likelihood.departures(top.mode, top.root, directions)
    modes, error = np.array([node.mode for node in nodes]), _PER_STRETCH * stretch
    if not shifted:
        error += _PER_MOVE * float(abs(directions @ (pull @ top.root)).max())
        return modes, min(error, 1.0)
    error += _PER_SKEW * float(abs(skews).max()) + _GRID_ERROR * (len(nodes) > 1)
    pull /= np.hypot(1, stretch)  # where the expansion fails, it overshoots
    learnt = np.array([_parameters(node) for node in nodes]) / max(_parameters(top), 1e-300)
    shifts = np.array([node.root @ (pull @ node.root) for node in nodes])
    return modes + learnt[:, None] * shifts, min(error, 1.0)


def _parameters(node: Laplace) -> float:
    """The effective number: the sum of the rows' leverages, to which the pull is proportional."""
    return float(np.vdot(node.expansion.hessian @ node.root, node.root))
