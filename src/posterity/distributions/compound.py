"""A distribution whose parameter is itself uncertain, as a mixture over quadrature nodes."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import legendre

from posterity.distributions.base import Distribution
from posterity.distributions.continuous import Continuous
from posterity.distributions.mixture import Mixture
from posterity.errors import AccuracyError
from posterity.numerics.arrays import Floats

_NODES, _WEIGHTS = legendre.leggauss(12)
_GRADING = 8.0 ** -np.arange(1, 10)
_TOLERANCE = 1e-8
_BUDGET = 1 << 24


def compound(belief: Continuous, given: Callable[[Floats], Distribution]) -> Mixture:
    """Average ``given(value)`` over `belief`, halving the panels until probabilities settle.

    `given` receives values shaped (*batch, nodes).
    """
    edges = belief._edges()
    # Near an end of its range, such as a rate of zero, a parameter acts on ever smaller scales.
    first, last = edges[..., :1], edges[..., -1:]
    steps = (last - first) * _GRADING
    edges = np.sort(np.concatenate([edges, first + steps, last - steps], axis=-1))
    coarse = _on_panels(belief, given, edges)
    # The middles of a few components are where too few nodes would show as steps.
    probes = np.moveaxis(coarse._blocks[0][..., 1::17]._quantiles(np.array([0.4]))[0], -1, 0)
    tails = coarse._tail(probes, False)
    while coarse.log_weights.size * len(probes) < _BUDGET:
        middles = 0.5 * (edges[..., 1:] + edges[..., :-1])
        edges = np.sort(np.concatenate([edges, middles], axis=-1))
        fine = _on_panels(belief, given, edges)
        finer_tails = fine._tail(probes, False)
        if abs(finer_tails - tails).max(initial=0) < _TOLERANCE:
            return fine
        coarse, tails = fine, finer_tails
    raise AccuracyError(
        "This predictive needs too many nodes. Predict less data, or use a conjugate prior."
    )


def _on_panels(
    belief: Continuous, given: Callable[[Floats], Distribution], edges: Floats
) -> Mixture:
    halves = 0.5 * np.diff(edges)[..., None]
    nodes = (edges[..., :-1, None] + halves * (_NODES + 1)).reshape(*belief.batch_shape, -1)
    log_widths = np.log(halves * _WEIGHTS).reshape(nodes.shape)
    log_weights = belief[..., None]._link_logpdf(nodes) + log_widths
    return Mixture._of([given(belief._link.from_real(nodes))], log_weights)
