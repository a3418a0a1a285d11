"""What the analysis will believe about one arm, as a function of that arm's total."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from posterity.distributions.base import Distribution
from posterity.distributions.continuous import Continuous
from posterity.distributions.expectation import marks_on
from posterity.distributions.links import IDENTITY, LOGIT, Link
from posterity.distributions.mixture import Mixture
from posterity.distributions.student_t import StudentT
from posterity.families.binomial import BINOMIAL
from posterity.families.normal_mean import NORMAL_MEAN
from posterity.numerics.arrays import Floats
from posterity.numerics.special import softplus
from posterity.statistics import Estimates, Trials

_FARTHEST_LOGIT = 700.0


class Belief(ABC):
    """Posteriors of z = link.to_real(the arm's unknown), one for each total."""

    link: ClassVar[Link] = IDENTITY

    @abstractmethod
    def marks(self, totals: Floats) -> Floats:
        """Sorted values of z that span each posterior, about two standard deviations apart."""

    @abstractmethod
    def log_density(self, totals: Floats, z: Floats) -> Floats:
        """Shaped (totals, z), up to a constant in each row."""

    def cliffs(self) -> Floats:
        """Values of the unknown at which the density may jump."""
        return np.empty(0)


@dataclass(frozen=True)
class RateBelief(Belief):
    """A rate, from the successes in some trials."""

    prior: Continuous
    trials: float

    link = LOGIT

    def marks(self, totals: Floats) -> Floats:
        counts = Trials(totals, np.full_like(totals, self.trials))
        marks = marks_on(BINOMIAL.posterior(self.prior, counts), LOGIT)
        return marks.clip(-_FARTHEST_LOGIT, _FARTHEST_LOGIT)

    def log_density(self, totals: Floats, z: Floats) -> Floats:
        if self.prior._link == LOGIT:
            log_prior = self.prior._link_logpdf(z)
        else:
            log_prior = self.prior._logpdf(LOGIT.from_real(z)) + LOGIT.log_jacobian(z)
        return totals[:, None] * z + (log_prior - self.trials * softplus(z))

    def cliffs(self) -> Floats:
        return _ends(self.prior)


@dataclass(frozen=True)
class MeanBelief(Belief):
    """A mean less `origin`, from its estimate times a known `precision`."""

    prior: Continuous
    precision: float
    origin: float

    def marks(self, totals: Floats) -> Floats:
        se = np.full_like(totals, self.precision**-0.5)
        estimates = Estimates(self.origin + totals / self.precision, se)
        return marks_on(NORMAL_MEAN.posterior(self.prior, estimates), IDENTITY) - self.origin

    def log_density(self, totals: Floats, z: Floats) -> Floats:
        log_prior = self.prior._logpdf(self.origin + z) if self.prior.proper else 0.0
        return log_prior - 0.5 / self.precision * (self.precision * z - totals[:, None]) ** 2

    def cliffs(self) -> Floats:
        return _ends(self.prior) - self.origin


@dataclass(frozen=True)
class StudentBelief(Belief):
    """A mean whose variance is estimated too, centred on total / `precision`."""

    df: float
    se: float
    precision: float

    def marks(self, totals: Floats) -> Floats:
        return totals[:, None] / self.precision + StudentT._of(self.df, 0.0, self.se)._edges()

    def log_density(self, totals: Floats, z: Floats) -> Floats:
        scores = (z - totals[:, None] / self.precision) / self.se
        return -0.5 * (self.df + 1) * np.log1p(scores**2 / self.df)


def _ends(prior: Distribution) -> Floats:
    """The finite ends of the support of every component."""
    if isinstance(prior, Mixture):
        return np.concatenate([_ends(block) for block in prior._blocks])
    ends = np.concatenate([np.ravel(end) for end in prior._support()])
    return np.unique(ends[np.isfinite(ends)])
