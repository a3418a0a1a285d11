"""Tests of a pooling, from where each group's data fall in the others' prediction of them.

That place is uniform if the model is right. A count covers a range of places, and each score is
averaged over the range, which keeps its mean at zero however sparse the counts are.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre
from scipy import special

from posterity.analyses.hierarchy.predictions import Predictions
from posterity.numerics.arrays import Floats, in_chunks, quiet
from posterity.numerics.special import HALF_LOG_2PI

_POINTS, _WEIGHTS = legendre.leggauss(3)
# Neyman's (1937) third and fourth components, less what fitting a mean and a spread takes up.
_SKEW = np.sqrt([1, 3, 5, 7]) * [0, -0.187, 0, 1] / np.hypot(1, 0.187)
_TAILS = np.sqrt([1, 3, 5, 7, 9]) * [0, 0, -0.393, 0, 1] / np.hypot(1, 0.393)
# Imaginary groups in an estimated variance, so that a few rare events cannot make it tiny.
_CAUTION = 5.0
_CHUNK = 16384


class Misfit(NamedTuple):
    """The result of a test.

    Attributes:
        p: The chance of so great a misfit, were the model right.
        size: The mean score, in sds of one group's. Unlike `p`, it does not grow with the groups.
    """

    p: float
    size: float


@quiet
def trend(predictions: Predictions, x: Floats) -> Misfit:
    """Whether groups with a greater `x` lie above their predictions, or below them."""
    below, above = predictions
    variances = 1 - (1 - below - above) ** 2
    x = x - x @ variances / variances.sum()
    z = np.nan_to_num(np.sqrt(3) * (below - above) @ x / np.sqrt(x * x @ variances))
    return Misfit(float(2 * special.ndtr(-abs(z))), float(z / np.sqrt(len(x))))


@quiet
def dispersion(predictions: Predictions) -> Misfit:
    """Whether the squared normal scores are too great. Its size is their mean's excess over one."""
    below, above = np.clip(predictions, 1e-300, 1 - 1e-16)
    ends, mass = np.array([special.ndtri(below), -special.ndtri(above)]), 1 - below - above
    low, high = ends * np.exp(-0.5 * ends * ends - HALF_LOG_2PI)
    middle = special.ndtri(np.minimum(below, above) + np.maximum(mass, 0) / 2)
    excess = np.where(mass > 1e-9, (low - high) / mass, np.minimum(middle * middle, 1e3) - 1)
    others = len(excess) - 1
    degrees = min(others, (excess @ excess + 2 * _CAUTION) / 2)
    p = special.chdtrc(degrees, max(degrees + others * excess.mean(), 0))
    return Misfit(float(p), float(excess.mean()))


@quiet
def shape(predictions: Predictions, weights: Floats) -> tuple[Misfit, Misfit]:
    """Whether the places are skewed to the right, and whether their tails are heavy."""

    def scores(rows: slice) -> Floats:
        below, above = (side[rows] for side in predictions)
        places = below - above + _POINTS[:, None] * (1 - below - above)
        return np.stack([_WEIGHTS / 2 @ legendre.legval(places, c) for c in (_SKEW, _TAILS)], 1)

    terms = in_chunks(scores, len(weights), _CHUNK).T * weights
    estimated = np.vecdot(terms, terms) + _CAUTION * weights.max() ** 2
    z = np.nan_to_num(terms.sum(axis=1) / np.sqrt(np.minimum(weights @ weights, estimated)))
    skew, tails = (Misfit(float(2 * special.ndtr(-abs(x))), x / len(weights) ** 0.5) for x in z)
    return skew, tails
