"""The likelihoods of counts, as functions of a linear predictor η.

Each row has a count y and a *size*: its number of trials, or its exposure.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy import special

from posterity.distributions.base import Distribution
from posterity.distributions.binomial import Binomial
from posterity.distributions.poisson import Poisson
from posterity.numerics.arrays import Floats, Mask
from posterity.numerics.special import (
    expit,
    log_factorial_remainder,
    log_multiset,
    weighted_log_ratio,
)


class Terms(NamedTuple):
    """Each row's log likelihood less its constant, its slope in η, and minus its curvature."""

    value: Floats
    slope: Floats
    curvature: Floats


class Family(ABC):
    """A likelihood with its canonical link.

    Attributes:
        size: The keyword that gives each row's size.
        scale: What η is, in words.
        inverse_link: The name of the transform from η to the mean for a size of one.
        ratio: What the exponential of a weight is.
        requirement: What makes a row valid, in words.
    """

    name: str
    size: str
    scale: str
    inverse_link: str
    ratio: str
    requirement: str

    @abstractmethod
    def valid(self, y: Floats, size: Floats) -> Mask:
        """Which rows are possible."""

    @abstractmethod
    def link(self, mean: Floats) -> Floats:
        """The η that gives this mean for a size of one."""

    @abstractmethod
    def mean(self, eta: Floats) -> Floats:
        """The inverse."""

    @abstractmethod
    def saturated(self, y: Floats, size: Floats) -> Floats:
        """The greatest value of `terms` for each row."""

    @abstractmethod
    def constant(self, y: Floats, size: Floats) -> Floats:
        """The part of each row's log likelihood that does not depend on η."""

    @abstractmethod
    def terms(self, eta: Floats, y: Floats, size: Floats) -> Terms:
        """The rest, and its derivatives."""

    @abstractmethod
    def skew(self, eta: Floats) -> Floats:
        """The third derivative over the second."""

    @abstractmethod
    def given(self, eta: Floats, size: Floats) -> Distribution:
        """The distribution of a count."""


class Logistic(Family):
    """y ~ Binomial(size, expit(η))."""

    name, size, scale = "logistic", "trials", "log odds"
    inverse_link, ratio = "expit", "odds ratio"
    requirement = "0 or 1, or a whole number of successes no greater than its trials"

    def valid(self, y: Floats, size: Floats) -> Mask:
        return np.asarray((y >= 0) & (y <= size) & (y == np.floor(y)) & (size == np.floor(size)))

    def link(self, mean: Floats) -> Floats:
        return np.asarray(special.logit(mean))

    def mean(self, eta: Floats) -> Floats:
        return expit(eta)

    def saturated(self, y: Floats, size: Floats) -> Floats:
        return np.asarray(special.xlogy(y, y / size) + special.xlog1py(size - y, -y / size))

    def constant(self, y: Floats, size: Floats) -> Floats:
        return np.zeros(len(y)) if size.max() == 1 else log_multiset(size - y + 1, y)

    def terms(self, eta: Floats, y: Floats, size: Floats) -> Terms:
        # In terms of the less likely outcome, so that nothing cancels far from zero.
        likely, distance = eta > 0, abs(eta)
        sign, odds = 1.0 - 2.0 * likely, np.exp(-distance)
        rare, expected = likely * size + sign * y, size * odds / (1 + odds)
        value = -(rare * distance + size * np.log1p(odds))
        return Terms(value, sign * (rare - expected), expected / (1 + odds))

    def skew(self, eta: Floats) -> Floats:
        return 1 - 2 * expit(eta)

    def given(self, eta: Floats, size: Floats) -> Distribution:
        return Binomial._of(size, expit(eta))


class PoissonCounts(Family):
    """y ~ Poisson(size · exp(η))."""

    name, size, scale = "poisson", "exposure", "log rate"
    inverse_link, ratio = "exp", "rate ratio"
    requirement = "a whole number of events, from zero up"

    def valid(self, y: Floats, size: Floats) -> Mask:
        return np.asarray((y >= 0) & (y == np.floor(y)))

    def link(self, mean: Floats) -> Floats:
        return np.log(mean)

    def mean(self, eta: Floats) -> Floats:
        return np.asarray(np.exp(eta.clip(-600, 600)))

    def saturated(self, y: Floats, size: Floats) -> Floats:
        return np.zeros(len(y))

    def constant(self, y: Floats, size: Floats) -> Floats:
        return -log_factorial_remainder(y)

    def terms(self, eta: Floats, y: Floats, size: Floats) -> Terms:
        mean = size * self.mean(eta)
        excess = mean - y
        return Terms(weighted_log_ratio(y, mean, excess) - excess, -excess, mean)

    def skew(self, eta: Floats) -> Floats:
        return np.ones_like(eta)

    def given(self, eta: Floats, size: Floats) -> Distribution:
        return Poisson._of(size * self.mean(eta))


FAMILIES = {family.name: family for family in (Logistic(), PoissonCounts())}
