"""Gauss–Hermite rules for expectations over distributions that are nearly normal on their link."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from posterity.distributions.continuous import Continuous
from posterity.numerics.arrays import Floats

# A function that is as steep as the density makes their product narrower than the density alone.
_NARROWING = 0.9


class Nodes(NamedTuple):
    """Places on the link and their weights, shaped (nodes, members).

    Attributes:
        lost: How far each member's weights fell from a total of one, before they were scaled to it.
    """

    places: Floats
    weights: Floats
    lost: Floats


@cache
def _rule(order: int) -> tuple[Floats, Floats]:
    scores, weights = hermegauss(order)
    return scores[:, None], (weights * np.exp(0.5 * scores**2))[:, None]


def hermite_nodes(flat: Continuous, order: int) -> Nodes:
    """A rule about each member's centre, on the scale of its width."""
    scores, weights = _rule(order)
    low, centre, high = flat._landmarks(np.array([[-2.0], [0.0], [2.0]]))
    width = 0.25 * _NARROWING * (high - low)
    places = centre + width * scores
    weights = weights * width * np.exp(flat._link_logpdf(places))
    total = weights.sum(axis=0)
    return Nodes(places, weights / total, abs(total - 1))
