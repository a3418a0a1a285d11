"""Generalised least squares for the normal hierarchy's coefficients, at many nodes at once."""

from typing import NamedTuple

import numpy as np

from posterity.distributions.normal import Normal
from posterity.numerics.arrays import Floats
from posterity.numerics.condense import condense
from posterity.numerics.special import HALF_LOG_2PI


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
        self.residuals = y - x @ self.first_fit
        joint = np.concatenate([x.T, self.residuals[None]])

        def products(chunk: slice) -> Floats:
            some = joint[:, chunk]
            pairs = (some[:, None] * some).reshape(-1, some.shape[1])
            return np.concatenate([np.ones_like(pairs[:1]), pairs]).T

        self._intercept = intercept
        self._variances, self._products = condense(v, products)

    def at(self, t: Floats, s: Floats, *, integrated: bool) -> Coefficients:
        """The fit at each t = log σ² and s = -log τ², with β integrated out or else plugged in."""
        variances = np.exp(t)[:, None] * self._variances + np.exp(-s)[:, None]
        groups, p = len(self.residuals), len(self.first_fit)
        sums = ((1 / variances) @ self._products[:, 1:]).reshape(-1, p + 1, p + 1)
        precision, moment, squares = sums[:, :p, :p], sums[:, :p, p], sums[:, p, p]
        logs = -0.5 * (np.log(variances) @ self._products[:, 0]) - groups * HALF_LOG_2PI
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


def _inverse(matrices: Floats) -> tuple[Floats, Floats]:
    """Inverses and log determinants. A lone intercept is not worth a call to LAPACK."""
    if matrices.shape[-1] == 1:
        return np.asarray(1 / matrices), np.log(matrices[:, 0, 0])
    return np.asarray(np.linalg.inv(matrices)), np.linalg.slogdet(matrices).logabsdet
