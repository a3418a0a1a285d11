"""How a group's counts depend on its linear predictor η, at a concentration c."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from posterity.distributions.base import Distribution
from posterity.distributions.beta import Beta
from posterity.distributions.gamma import Gamma
from posterity.distributions.links import LOG, LOGIT, Link
from posterity.numerics.arrays import Floats
from posterity.numerics.special import expit

_SHIFT = 5


class Response(ABC):
    """A conjugate family whose population mean is `link.from_real(η)`. Arrays broadcast."""

    link: ClassVar[Link]
    scale: ClassVar[str]
    likelihood: ClassVar[str]

    @abstractmethod
    def derivatives(self, y: Floats, size: Floats, eta: Floats, c: Floats) -> tuple[Floats, Floats]:
        """The slope of the log likelihood in η, and minus its second derivative."""

    @abstractmethod
    def shrinkage(self, size: Floats, eta: Floats, c: Floats) -> Floats:
        """The population's weight in the group's posterior mean."""

    @abstractmethod
    def posterior(
        self, y: Floats, size: Floats, eta: Floats, variance: Floats, c: Floats
    ) -> Distribution:
        """The member of the family with the group's mean and variance, when η has this variance.

        It is the conjugate posterior if η is known. If instead c is infinite, it has the skew
        that counts give to a pooled rate, which a normal η would lose.
        """


class RateResponse(Response):
    """Beta-binomial, with a = c μ and b = c (1 - μ) for μ = expit(η)."""

    link, scale = LOGIT, "log odds"
    likelihood = (
        "Binomial counts, with each group's rate drawn from a Beta(a, b) in which log(a/b) is "
        "linear in the covariates and a+b is shared"
    )

    def derivatives(self, y: Floats, size: Floats, eta: Floats, c: Floats) -> tuple[Floats, Floats]:
        up, down = expit(eta), expit(-eta)
        (a1, a2), (b1, b2) = _power_sums(c * up, y), _power_sums(c * down, size - y)
        curvature = up * down * (a1 + b1) - down * down * (a1 - a2) - up * up * (b1 - b2)
        return down * a1 - up * b1, curvature

    def shrinkage(self, size: Floats, eta: Floats, c: Floats) -> Floats:
        return c / (c + size)

    def posterior(self, y: Floats, size: Floats, eta: Floats, variance: Floats, c: Floats) -> Beta:
        # The logit of E[μ], to first order in the variance, in a form that never overshoots zero.
        eta = eta / (1 + variance * np.where(eta == 0, 0.25, np.tanh(eta / 2) / (2 * eta)))
        up, down = expit(eta), expit(-eta)
        spread = variance * up * down
        a, b, total = y + c * up, size - y + c * down, size + c
        doubt = c * up / a * (c * down / b) * spread / (1 + spread)
        kept = (1 - doubt) / (1 + total * doubt)
        return Beta._of(a * kept, b * kept)


class CountResponse(Response):
    """Gamma-Poisson, with shape c and mean exp(η)."""

    link, scale = LOG, "log rate"
    likelihood = (
        "Poisson counts, with each group's rate drawn from a Gamma distribution whose log mean is "
        "linear in the covariates and whose shape is shared"
    )

    def derivatives(self, y: Floats, size: Floats, eta: Floats, c: Floats) -> tuple[Floats, Floats]:
        logit = eta + np.log(size / c)
        own, borrowed = expit(logit), expit(-logit)
        return y * borrowed - c * own, (y + c) * own * borrowed

    def shrinkage(self, size: Floats, eta: Floats, c: Floats) -> Floats:
        return expit(-eta - np.log(size / c))

    def posterior(self, y: Floats, size: Floats, eta: Floats, variance: Floats, c: Floats) -> Gamma:
        borrowed = self.shrinkage(size, eta, c)
        doubt = borrowed * borrowed * variance
        # The log mean, whose slope in η is `borrowed`, gains by its bend and by its variance.
        gain = doubt - 0.5 * borrowed * variance
        mean = (y + c) / (size + c * np.exp(-eta)) * np.exp(gain)
        shape = 1 / (1 / (y + c) + doubt * (1 + 1 / (y + c)))
        return Gamma._of(shape, shape / mean)


def _power_sums(a: Floats, count: Floats) -> tuple[Floats, Floats]:
    """Σ (a / (a + j))^k over j < count, for k = 1 and 2, to eight digits however large a is.

    They are differences of digamma and of trigamma, by recurrence and Stirling's series.
    """
    far = a / (a + count)
    first, second = 1 - far, 1 - far * far
    for j in range(1, _SHIFT):
        near, far = a / (a + j), a / (a + j + count)
        first += near - far
        second += (near - far) * (near + far)
    near, far = 1 / (a + _SHIFT), 1 / (a + _SHIFT + count)
    first += a * np.log1p(count * near)
    second += count * (a * near) * (a * far)
    for sign, r in ((1, near), (-1, far)):
        share, w = a * r, r * r
        first += sign * share * (0.5 + r * (1 / 12 - w * (1 / 120 - w / 252)))
        second += sign * share * share * (0.5 + r * (1 / 6 - w * (1 / 30 - w / 42)))
    return first, second
