"""The conjugate prior of a normal's mean and variance."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from posterity.distributions.gamma import Gamma
from posterity.distributions.inverse_gamma import InverseGamma
from posterity.distributions.joint import Average
from posterity.distributions.joint_parametric import JointParametric
from posterity.distributions.normal import Normal
from posterity.distributions.student_t import StudentT
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, as_finite, as_positive, common_shape
from posterity.numerics.special import HALF_LOG_2PI


class MeanAndVariance(NamedTuple):
    """A value of a `NormalInverseGamma`."""

    mean: Floats
    variance: Floats


class NormalInverseGamma(JointParametric):
    """σ² ~ InverseGamma(shape, scale), and a mean μ | σ² ~ Normal(mean, σ / √kappa).

    A value is a pair (mean, variance), and so are the names of the marginals. The argument `mean`
    is kept as `loc`; `kappa` is how many observations it is worth.

    Example:
        >>> NormalInverseGamma(0, 1, 2, 8).marginal("mean")
        StudentT(4, 0, 2)
    """

    loc: Floats
    kappa: Floats
    shape: Floats
    scale: Floats
    _parameters = {"loc": 0, "kappa": 0, "shape": 0, "scale": 0}  # noqa: RUF012
    _names = MeanAndVariance._fields

    def __init__(
        self, mean: ArrayLike, kappa: ArrayLike, shape: ArrayLike, scale: ArrayLike
    ) -> None:
        self._store(
            as_finite(mean, "mean"),
            as_positive(kappa, "kappa"),
            as_positive(shape, "shape"),
            as_positive(scale, "scale"),
        )

    def _event_shape(self, size: int = 0) -> tuple[int, ...]:
        return (2,)

    def _pack(self, x: Any) -> Floats:
        if not isinstance(x, tuple | list) or len(x) != 2:
            raise InputError("x must be a pair (mean, variance).")
        mean, variance = as_finite(x[0], "mean"), as_finite(x[1], "variance")
        common_shape(mean=mean.shape, variance=variance.shape)
        return _paired(mean, variance)

    def _unpack(self, x: Floats) -> MeanAndVariance:
        return MeanAndVariance(x[..., 0][()], x[..., 1][()])

    @property
    def _variance(self) -> InverseGamma:
        return InverseGamma._of(self.shape, self.scale)

    def _mixed_over_variance(self, variance_ratio: Floats) -> StudentT:
        """The distribution of Normal(loc, √variance_ratio · σ)."""
        spread = np.sqrt(variance_ratio * self.scale / self.shape)
        return StudentT._of(2 * self.shape, self.loc, spread)

    def _marginal(self, name: str | None) -> StudentT | InverseGamma:
        return self._mixed_over_variance(1 / self.kappa) if name == "mean" else self._variance

    def _mean(self) -> Floats:
        return _paired(self._marginal("mean")._mean(), self._variance._mean())

    def _mode(self) -> Floats:
        return _paired(self.loc, self.scale / (self.shape + 1.5))

    def _entropy(self) -> Floats:
        log_variance = np.log(self.scale) - special.digamma(self.shape)  # its mean
        given = HALF_LOG_2PI + 0.5 * (1 + log_variance - np.log(self.kappa))
        entropy: Floats = self._variance._entropy() + given
        return entropy

    def _blend(self, average: Average) -> Self:
        kappa = average(lambda part: part.kappa, 0)
        loc = average(lambda part: part.kappa * part.loc, 0) / kappa
        centre = np.asarray(loc)[..., None]
        scale = average(lambda part: part.scale + 0.5 * part.kappa * (part.loc - centre) ** 2, 0)
        return self._of(loc, kappa, average(lambda part: part.shape, 0), scale)

    def _divergence(self, prior: Self) -> Floats:
        ratio, precision = prior.kappa / self.kappa, self.shape / self.scale
        of_mean = ratio - 1 - np.log(ratio) + prior.kappa * precision * (self.loc - prior.loc) ** 2
        # The divergence is the same for the precision as for the variance.
        after, before = (Gamma._of(part.shape, part.scale) for part in (self, prior))
        return after.information_gain(before) + 0.5 * of_mean

    def _logpdf(self, x: Floats) -> Floats:
        mean, variance = self._unpack(x)
        given = Normal._of(self.loc, np.sqrt(variance / self.kappa))._logpdf(mean)
        return np.where(variance > 0, self._variance._logpdf(variance) + given, -np.inf)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        variance = self._variance._sample(shape, rng)
        return _paired(rng.normal(self.loc, np.sqrt(variance / self.kappa), shape), variance)

    def _frozen(self, stats: Any) -> Any:
        return stats.normal_inverse_gamma(*self._values)


def _paired(mean: Floats, variance: Floats) -> Floats:
    return np.stack(np.broadcast_arrays(mean, variance), axis=-1)
