"""A model's Bayes factor against the intercept alone, from its 1 − R² and its column count."""

from collections.abc import Callable

import numpy as np

from posterity.analyses.average.space import Space
from posterity.errors import AccuracyError
from posterity.families.zellner import (
    Hyperprior,
    hyper_g,
    integrate_g,
    log_bf_given,
    zellner_siow,
)
from posterity.numerics import chebyshev
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.piecewise import horner

PRIORS = ("zs", "g", "hyper-g", "bic")
# (unexplained, columns) -> (log Bayes factor, posterior mean of g / (1 + g))
Evidence = Callable[[Floats, Indices], tuple[Floats, Floats]]

_STEP = 0.025
_TOLERANCE = 1e-7
_HIGHEST_ORDER = 1024
_KNOTS = (1 + chebyshev.rule(4)[0]) / 2
_TO_CUBIC = np.linalg.inv(np.vander(_KNOTS))


def hyperprior_of(prior: str, count: float) -> Hyperprior | None:
    """The prior on g, where there is one."""
    return {"zs": zellner_siow(count), "hyper-g": hyper_g()}.get(prior)


def evidence_of(prior: str, space: Space) -> Evidence:
    """The evidence under one of `PRIORS`."""
    n = space.count

    def unit_information(unexplained: Floats, columns: Indices) -> tuple[Floats, Floats]:
        return log_bf_given(unexplained, columns, n - 1, n), np.full(len(columns), n / (n + 1))

    def bic(unexplained: Floats, columns: Indices) -> tuple[Floats, Floats]:
        return -0.5 * (n * np.log(unexplained) + np.log(n) * columns), np.ones(len(columns))

    if hyperprior := hyperprior_of(prior, n):
        return Tabulated(hyperprior, space, effort=2 if prior == "hyper-g" else 1)
    return bic if prior == "bic" else unit_information


class Tabulated:
    """Integrals over g for any number of models, from a few dozen for each column count.

    The log Bayes factor less its steep part, −dof/2·log(1 − R²), is smooth and nearly linear in
    t = log(1 + dof·R²/(1 − R²)). A Chebyshev series in t captures it, and is recast as short
    cubics, which cost a few look-ups a model. A column count is tabulated when first met.

    Args:
        effort: How many times the usual number of points to try first.

    Attributes:
        error: The estimated largest error in a log Bayes factor so far.
    """

    def __init__(self, hyperprior: Hyperprior, space: Space, effort: int) -> None:
        self._hyperprior, self._dof, self._effort = hyperprior, space.dof, effort
        highest = np.log1p(space.dof * max(1 / space.least_unexplained - 1, 0))
        self._pieces = int(highest / _STEP) + 2
        self._starts = np.full(len(space.order) + 1, -1)
        self._cubics = np.empty((2, 4, 0))
        self.error = 0.0

    def __call__(self, unexplained: Floats, columns: Indices) -> tuple[Floats, Floats]:
        starts = self._starts.take(columns)
        if starts.min() < 0:
            self._tabulate(np.flatnonzero(np.bincount(columns[starts < 0])))
            starts = self._starts.take(columns)
        log_share = np.log(unexplained)
        place = np.log(self._dof * (1 - unexplained) + unexplained)
        place -= log_share
        place *= 1 / _STEP
        piece = place.astype(np.intp)
        place -= piece
        piece += starts
        smooth, shrinkage = (horner(cubic, piece, place) for cubic in self._cubics)
        smooth -= 0.5 * self._dof * log_share
        return smooth, shrinkage

    def _tabulate(self, columns: Indices) -> None:
        series = self._series(columns)
        knots = (np.arange(self._pieces) + _KNOTS[:, None]) * (2 / self._pieces) - 1
        values = series @ chebyshev.table(knots.reshape(-1), series.shape[-1])
        cubics = _TO_CUBIC @ values.reshape(2, len(columns), *knots.shape)
        self._starts[columns] = self._cubics.shape[-1] + self._pieces * np.arange(len(columns))
        self._cubics = np.concatenate([self._cubics, cubics.swapaxes(1, 2).reshape(2, 4, -1)], 2)

    def _series(self, columns: Indices) -> Floats:
        """Coefficients (2, columns, order) of the smooth part and of the shrinkage."""
        span, dof = self._pieces * _STEP, self._dof
        order = self._effort * int(12 + span * (2 + 0.25 * np.sqrt(columns.max())))
        rounding = 2e-16 * dof * (1 + span)
        while order <= _HIGHEST_ORDER:
            points, to_coefficients = chebyshev.rule(order)
            unexplained = dof / (dof + np.expm1(span * (points + 1) / 2))
            exact = integrate_g(unexplained, columns[:, None], dof, self._hyperprior)
            smooth = exact.log_bf + 0.5 * dof * np.log(unexplained)
            series: Floats = np.stack([smooth, exact.shrinkage]) @ to_coefficients.T
            if (last := float(abs(series[..., -3:]).max())) < _TOLERANCE + rounding:
                self.error = max(self.error, 2 * last + exact.error + rounding)
                return series
            order *= 2
        raise AccuracyError("The Bayes factors vary too sharply to tabulate.")
