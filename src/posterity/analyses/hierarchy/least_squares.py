"""Generalised least squares for the normal hierarchy's coefficients, at many nodes at once."""

from functools import cache, partial
from typing import NamedTuple

import numpy as np

from posterity.distributions.normal import Normal
from posterity.numerics.arrays import Floats, Indices, slices
from posterity.numerics.condense import condense
from posterity.numerics.special import HALF_LOG_2PI

_PAIRS_AT_ONCE = 64


class Coefficients(NamedTuple):
    """Their posterior mean (nodes, p) and covariance (nodes, p, p), and the log likelihood."""

    mean: Floats
    covariance: Floats
    log_likelihood: Floats


class LeastSquares:
    """The regression yᵢ ~ N(xᵢ·β, σ² vᵢ + τ²), reduced to a few weighted cross-products.

    Args:
        intercept: The prior on the first coefficient, if it is not flat like those of the rest.

    Attributes:
        first_fit: The estimate of β at τ = 0, from which `at` measures the coefficients.
        residuals: What it leaves of y.
    """

    def __init__(self, x: Floats, y: Floats, v: Floats, intercept: Normal | None) -> None:
        # About a first fit, the cross-products lose no digits to an offset or a steep slope.
        weighted = x.T / v
        self.first_fit = np.linalg.solve(weighted @ x, weighted @ y)
        self.residuals = y - np.dot(x, self.first_fit)  # `@` is slow on a single column
        self._intercept = intercept
        self._variances, self._counts, self._products = _cross_products([*x.T, self.residuals], v)

    def at(self, t: Floats, s: Floats, *, integrated: bool) -> Coefficients:
        """The fit at each t = log σ² and s = -log τ², with β integrated out or else plugged in."""
        variances = np.exp(t)[:, None] * self._variances + np.exp(-s)[:, None]
        groups, p = len(self.residuals), len(self.first_fit)
        sums = ((1 / variances) @ self._products).reshape(-1, p + 1, p + 1)
        precision, moment, squares = sums[:, :p, :p], sums[:, :p, p], sums[:, p, p]
        logs = -0.5 * (np.log(variances) @ self._counts) - groups * HALF_LOG_2PI
        if (prior := self._intercept) is not None:
            gap, weight = prior.loc - self.first_fit[0], prior.sd**-2.0
            precision[:, 0, 0] += weight
            moment[:, 0] += weight * gap
            logs += prior._logpdf(self.first_fit[0])
        covariance, log_determinant = _inverse(precision)
        mean = np.vecdot(covariance, moment[:, None, :])
        logs -= 0.5 * (squares - np.vecdot(mean, moment))
        if not integrated:
            return Coefficients(mean, 0 * covariance, logs)
        logs += p * HALF_LOG_2PI - 0.5 * log_determinant
        return Coefficients(mean, covariance, logs)


def _cross_products(columns: list[Floats], v: Floats) -> tuple[Floats, Floats, Floats]:
    """A few variances that stand for all, with the number of groups and the products at each."""
    width = len(columns)
    table = np.array([*columns, np.ones(len(v))])
    first, second, places = _pairs(width)

    def products(pairs: slice, chunk: slice) -> Floats:
        return np.asarray(table[first[pairs], chunk] * table[second[pairs], chunk]).T

    blocks = [condense(v, partial(products, pairs)) for pairs in slices(len(first), _PAIRS_AT_ONCE)]
    sums = np.concatenate([sums for _, sums in blocks], axis=1)
    return blocks[0][0], sums[:, -1], sums[:, places]


@cache
def _pairs(width: int) -> tuple[Indices, Indices, Indices]:
    """Each pair of columns once, then the ones with themselves; and each matrix entry's pair."""
    first, second = np.triu_indices(width)
    places = np.empty((width, width), np.intp)
    places[first, second] = places[second, first] = np.arange(len(first))
    return np.append(first, width), np.append(second, width), places.reshape(-1)


def _inverse(matrices: Floats) -> tuple[Floats, Floats]:
    """Inverses and log determinants. A lone intercept is not worth a call to LAPACK."""
    if matrices.shape[-1] == 1:
        return np.asarray(1 / matrices), np.log(matrices[:, 0, 0])
    return np.asarray(np.linalg.inv(matrices)), np.linalg.slogdet(matrices).logabsdet
