"""Distributions of a covariance, alone and together with a mean: the normal's conjugate priors."""

from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from posterity.distributions.gamma import Gamma
from posterity.distributions.inverse_gamma import InverseGamma
from posterity.distributions.joint import Average
from posterity.distributions.joint_parametric import JointParametric
from posterity.distributions.mvnormal import MvNormal, MvStudentT
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, as_finite, as_positive, common_shape, require
from posterity.numerics.matrices import (
    as_positive_definite,
    cholesky,
    diagonal,
    log_determinant,
    outer,
    root_where_valid,
    scaled,
    squared_distance,
    whitened,
)
from posterity.numerics.special import HALF_LOG_2PI, log_rising_factorial


class MeanAndCovariance(NamedTuple):
    """A value of a `NormalInverseWishart`."""

    mean: Floats
    covariance: Floats


class InverseWishart(JointParametric):
    """A covariance Σ with density ∝ |Σ|^(-(df + d + 1)/2) exp(-tr(scatter Σ⁻¹)/2).

    Its marginals are those of the variances on the diagonal.
    """

    df: Floats
    scatter: Floats
    _parameters = {"df": 0, "scatter": 2}  # noqa: RUF012
    _rank = 2

    def __init__(self, df: ArrayLike, scatter: ArrayLike) -> None:
        self._store(as_positive(df, "df"), as_positive_definite(scatter, "scatter"))
        least = self.event_shape[0] - 1
        require(self.df > least, "df", self.df, f"above {least}, the dimension less one")

    @property
    def _spare_df(self) -> Floats:
        return self.df - (self.event_shape[0] - 1)

    def _marginal(self, name: str | None) -> InverseGamma:
        return InverseGamma._of(0.5 * self._spare_df[..., None], 0.5 * diagonal(self.scatter))

    def _mean(self) -> Floats:
        return scaled(np.where(self._spare_df > 2, 1 / (self._spare_df - 2), np.nan), self.scatter)

    def _mode(self) -> Floats:
        return scaled(1 / (self.df + self.event_shape[0] + 1), self.scatter)

    @property
    def _shapes(self) -> Floats:
        """Those of the Gammas on the diagonal of Bartlett's decomposition."""
        return 0.5 * (self.df[..., None] - np.arange(self.event_shape[0]))

    @property
    def _mean_log_determinant(self) -> Floats:
        of_gammas: Floats = special.digamma(self._shapes).sum(axis=-1)
        return log_determinant(cholesky(0.5 * self.scatter)) - of_gammas

    def _entropy(self) -> Floats:
        """The usual formula, with the terms that cancel at large df inside Gammas' entropies."""
        size, shapes = self.event_shape[0], self._shapes
        terms = Gamma._of(shapes, 1)._entropy() - (1 + np.arange(size) / 2) * special.digamma(
            shapes
        )
        constant = 0.25 * size * (size - 1) * (1 + np.log(np.pi))
        entropy: Floats = terms.sum(axis=-1) + 0.5 * (size + 1) * self._mean_log_determinant
        return entropy + float(constant)

    def _divergence(self, prior: Self) -> Floats:
        size, root = self.event_shape[0], cholesky(self.scatter)
        after, before = self._shapes, prior._shapes
        shapes = (after - before) * special.digamma(after)
        shapes -= log_rising_factorial(before, after - before)
        growth = log_determinant(root) - log_determinant(cholesky(prior.scatter))
        trace = diagonal(whitened(root, prior.scatter)).sum(axis=-1)
        gain: Floats = shapes.sum(axis=-1) + 0.5 * (prior.df * growth + self.df * (trace - size))
        return gain

    def _logpdf(self, x: Floats) -> Floats:
        size = self.event_shape[0]
        valid, root = root_where_valid(x)
        log_density = (
            0.5 * self.df * (log_determinant(cholesky(self.scatter)) - size * np.log(2))
            - special.multigammaln(0.5 * self.df, size)
            - 0.5 * (self.df + size + 1) * log_determinant(root)
            - 0.5 * diagonal(whitened(root, self.scatter)).sum(axis=-1)
        )
        return np.where(valid, log_density, -np.inf)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        root = self._sample_root(shape, rng)
        return root @ root.mT

    def _sample_root(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        """A square root of each draw, by Bartlett's decomposition of its inverse."""
        steps = np.arange(self.event_shape[0])
        factor = np.tril(rng.standard_normal(shape + self.event_shape), -1)
        chi_squares = rng.chisquare(self.df[..., None] - steps, (*shape, len(steps)))
        factor[..., steps, steps] = np.sqrt(np.maximum(chi_squares, 1e-280))
        root: Floats = cholesky(self.scatter) @ np.linalg.inv(factor).mT
        return root

    def _frozen(self, stats: Any) -> Any:
        return stats.invwishart(float(self.df), self.scatter)


class NormalInverseWishart(JointParametric):
    """Σ ~ InverseWishart(df, scatter), and a mean μ | Σ ~ MvNormal(mean, Σ / kappa).

    A value is a pair (mean, covariance), and so are the names of the marginals. The argument
    `mean` is kept as `loc`.
    """

    loc: Floats
    kappa: Floats
    df: Floats
    scatter: Floats
    _parameters = {"loc": 1, "kappa": 0, "df": 0, "scatter": 2}  # noqa: RUF012
    _names = MeanAndCovariance._fields

    def __init__(
        self, mean: ArrayLike, kappa: ArrayLike, df: ArrayLike, scatter: ArrayLike
    ) -> None:
        spread = InverseWishart(df, scatter)
        self._store(as_finite(mean, "mean"), as_positive(kappa, "kappa"), *spread._values)

    def _event_shape(self, size: int = 0) -> tuple[int, ...]:
        return size + 1, size  # the mean, on top of the covariance

    def _pack(self, x: Any) -> Floats:
        size = self.event_shape[1]
        parts = [as_finite(part, "x") for part in x] if isinstance(x, tuple | list) else []
        if len(parts) != 2 or parts[0].shape[-1:] + parts[1].shape[-2:] != (size,) * 3:
            raise InputError(f"x must be a pair (mean, covariance), in {size} dimensions.")
        return stacked(*parts)

    def _unpack(self, x: Floats) -> MeanAndCovariance:
        return MeanAndCovariance(x[..., 0, :], x[..., 1:, :])

    @cached_property
    def _covariance(self) -> InverseWishart:
        return InverseWishart._of(self.df, self.scatter)

    def _mixed_over_covariance(self, variance_ratio: Floats) -> MvStudentT:
        """The distribution of MvNormal(loc, variance_ratio · Σ)."""
        df = self._covariance._spare_df
        return MvStudentT._of(df, self.loc, scaled(variance_ratio / df, self.scatter))

    def _marginal(self, name: str | None) -> MvStudentT | InverseWishart:
        return self._mixed_over_covariance(1 / self.kappa) if name == "mean" else self._covariance

    def _mean(self) -> Floats:
        return stacked(self.loc, self._covariance._mean())

    def _mode(self) -> Floats:
        return stacked(self.loc, scaled(1 / (self.df + self.event_shape[1] + 2), self.scatter))

    def _entropy(self) -> Floats:
        spread, each = self._covariance, HALF_LOG_2PI + 0.5 * (1 - np.log(self.kappa))
        given: Floats = self.event_shape[1] * each + 0.5 * spread._mean_log_determinant
        return spread._entropy() + given

    def _blend(self, average: Average) -> Self:
        kappa = np.asarray(average(lambda part: part.kappa, 0))
        loc = average(lambda part: part.kappa[..., None] * part.loc, 1) / kappa[..., None]
        centre = loc[..., None, :]
        scatter = average(lambda p: p.scatter + scaled(p.kappa, outer(p.loc - centre)), 2)
        return self._of(loc, kappa, average(lambda part: part.df, 0), scatter)

    def _divergence(self, prior: Self) -> Floats:
        ratio, size = prior.kappa / self.kappa, self.event_shape[1]
        distance = squared_distance(cholesky(self.scatter), self.loc - prior.loc)
        of_mean = size * (ratio - 1 - np.log(ratio)) + prior.kappa * self.df * distance
        return self._covariance._divergence(prior._covariance) + 0.5 * of_mean

    def _logpdf(self, x: Floats) -> Floats:
        mean, covariance = self._unpack(x)
        _, root = root_where_valid(covariance)
        given = MvNormal._of(self.loc, scaled(1 / self.kappa, root @ root.mT))
        return self._covariance._logpdf(covariance) + given._logpdf(mean)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        root = self._covariance._sample_root(shape, rng)
        noise = np.matvec(root, rng.standard_normal(shape + self.event_shape[1:]))
        return stacked(self.loc + noise / np.sqrt(self.kappa)[..., None], root @ root.mT)


def stacked(mean: Floats, covariance: Floats) -> Floats:
    """A value of a `NormalInverseWishart` as one array."""
    size = mean.shape[-1]
    shape = common_shape(mean=mean.shape[:-1], covariance=covariance.shape[:-2])
    packed = np.empty((*shape, size + 1, size))
    packed[..., 0, :], packed[..., 1:, :] = mean, covariance
    return packed
