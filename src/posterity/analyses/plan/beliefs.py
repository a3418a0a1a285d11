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
    def marks(self, totals: Floats) -> list[Floats]:
        """Rows of sorted z, about two standard deviations apart, that cover every posterior."""

    @abstractmethod
    def log_density(self, totals: Floats, z: Floats) -> Floats:
        """Shaped (totals, z), up to a constant in each row."""

    @abstractmethod
    def cliffs(self) -> Floats:
        """Values of the unknown at which the density may jump."""


@dataclass(frozen=True)
class RateBelief(Belief):
    """A rate, from the successes in some trials."""

    prior: Continuous
    trials: float

    link = LOGIT

    def marks(self, totals: Floats) -> list[Floats]:
        counts = Trials(totals, np.full_like(totals, self.trials))
        marks = marks_on(BINOMIAL.posterior(self.prior, counts), LOGIT)
        return [marks.clip(-_FARTHEST_LOGIT, _FARTHEST_LOGIT)]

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
    """A mean less `origin`, estimated by total / `precision` with a standard error `se`.

    The likelihood is a Student t if that error is itself estimated, and normal if `df` is infinite.
    """

    prior: Continuous
    origin: float
    precision: float
    se: float
    df: float

    def marks(self, totals: Floats) -> list[Floats]:
        estimates, marks = totals / self.precision, []
        if self.prior.proper or np.isinf(self.df):
            normal = Estimates(self.origin + estimates, np.full_like(totals, self.se))
            marks += [marks_on(NORMAL_MEAN.posterior(self.prior, normal), IDENTITY) - self.origin]
        if np.isfinite(self.df):  # heavy tails let a posterior stay near either of its factors
            marks += [estimates[:, None] + StudentT._of(self.df, 0.0, self.se)._edges()]
            marks += [self.prior._marks()[None] - self.origin] if self.prior.proper else []
        return marks

    def log_density(self, totals: Floats, z: Floats) -> Floats:
        log_prior = self.prior._logpdf(self.origin + z) if self.prior.proper else 0.0
        squares = (z / self.se - totals[:, None] / (self.precision * self.se)) ** 2
        if np.isinf(self.df):
            return log_prior - 0.5 * squares
        return log_prior - 0.5 * (self.df + 1) * np.log1p(squares / self.df)

    def cliffs(self) -> Floats:
        return _ends(self.prior) - self.origin


def _ends(prior: Distribution) -> Floats:
    """The finite ends of the support of every component."""
    if isinstance(prior, Mixture):
        return np.concatenate([_ends(block) for block in prior._blocks])
    ends = np.concatenate([np.ravel(end) for end in prior._support()])
    return np.unique(ends[np.isfinite(ends)])
