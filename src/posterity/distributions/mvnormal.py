"""The multivariate normal and t distributions."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from posterity.distributions.joint_parametric import JointParametric
from posterity.distributions.normal import Normal
from posterity.distributions.student_t import StudentT
from posterity.numerics.arrays import Floats, as_finite, as_positive
from posterity.numerics.matrices import (
    as_positive_definite,
    cholesky,
    diagonal,
    log_determinant,
    scaled,
    squared_distance,
    transformed,
)
from posterity.numerics.special import HALF_LOG_2PI, digamma_minus_log, log_rising_factorial


class _Elliptical(JointParametric):
    loc: Floats
    scale: Floats

    @cached_property
    def _root(self) -> Floats:
        return cholesky(self.scale)

    @property
    def _log_normal_peak(self) -> Floats:
        return -0.5 * log_determinant(self._root) - self.event_shape[0] * HALF_LOG_2PI

    def _mode(self) -> Floats:
        return self.loc

    def _noise(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return transformed(self._root, rng.standard_normal(shape + self.event_shape))


class MvNormal(_Elliptical):
    """The normal distribution of a vector, with a mean (kept as `loc`) and covariance (`scale`).

    Example:
        >>> MvNormal([0, 1], [[4, 1], [1, 9]]).marginal(1)
        Normal(1, 3)
    """

    _parameters = {"loc": 1, "scale": 2}  # noqa: RUF012

    def __init__(self, mean: ArrayLike, cov: ArrayLike) -> None:
        self._store(as_finite(mean, "mean"), as_positive_definite(cov, "cov"))

    def _marginal(self, name: str | None) -> Normal:
        return Normal._of(self.loc, np.sqrt(diagonal(self.scale)))

    def _cov(self) -> Floats:
        return self.scale

    def _entropy(self) -> Floats:
        return 0.5 * self.event_shape[0] - self._log_normal_peak

    def _logpdf(self, x: Floats) -> Floats:
        return self._log_normal_peak - 0.5 * squared_distance(self._root, x - self.loc)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return self.loc + self._noise(shape, rng)

    def _frozen(self, stats: Any) -> Any:
        return stats.multivariate_normal(self.loc, self.scale)


class MvStudentT(_Elliptical):
    """The multivariate t: a normal vector with covariance `scale`, divided by √(χ²(df) / df)."""

    df: Floats
    _parameters = {"df": 0, "loc": 1, "scale": 2}  # noqa: RUF012

    def __init__(self, df: ArrayLike, loc: ArrayLike, scale: ArrayLike) -> None:
        matrix = as_positive_definite(scale, "scale")
        self._store(as_positive(df, "df"), as_finite(loc, "loc"), matrix)

    def _marginal(self, name: str | None) -> StudentT:
        return StudentT._of(self.df[..., None], self.loc, np.sqrt(diagonal(self.scale)))

    def _cov(self) -> Floats:
        return scaled(np.where(self.df > 2, self.df / (self.df - 2), np.nan), self.scale)

    def _entropy(self) -> Floats:
        before, after = 0.5 * self.df, 0.5 * (self.df + self.event_shape[0])
        rise = digamma_minus_log(after) - digamma_minus_log(before)
        return after * (rise + np.log1p(self.event_shape[0] / self.df)) - self._logpdf(self.loc)

    def _logpdf(self, x: Floats) -> Floats:
        half_df, half_size = 0.5 * self.df, np.array(0.5 * self.event_shape[0])
        distance = squared_distance(self._root, x - self.loc)
        log_density: Floats = (
            self._log_normal_peak
            + (log_rising_factorial(half_df, half_size) - half_size * np.log(half_df))
            - (half_df + half_size) * np.log1p(distance / self.df)
        )
        return log_density

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        stretch = np.sqrt(self.df / rng.chisquare(self.df, shape))
        return self.loc + stretch[..., None] * self._noise(shape, rng)

    def _frozen(self, stats: Any) -> Any:
        return stats.multivariate_t(self.loc, self.scale, self.df)
