"""What the engine needs to know of a hierarchical model."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

import numpy as np

from posterity.analyses.hierarchy.hyperpriors import Hyperprior
from posterity.distributions.base import Distribution
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.special import LOG_HALF, softplus

if TYPE_CHECKING:
    from posterity.analyses.hierarchy.posterior import HyperPosterior
    from posterity.analyses.hierarchy.predictions import HeldOut


class Plane(NamedTuple):
    """Two coordinates in which a group's posterior is a smooth function of its data.

    Attributes:
        rows: Which of a list of members it serves.
        points: Their coordinates (2, rows).
        model: Takes any coordinates in their range, and gives a model whose members lie there.
    """

    rows: Indices | slice
    points: Floats
    model: Callable[[Floats], "Model"]


class Model(ABC):
    """Groups that are conjugate given two hyperparameters, in coordinates t and s.

    The groups are more alike the greater s is: their spread goes as exp(-s / 2). Groups with the
    same data are one *member*; the member after the last is a new group, with no data.

    Attributes:
        inner: The prior of t, in which the posterior has one peak for each s.
        outer: The prior of s.
        member_of: Each group's member.
        members: How many members have data.
        extras: How many members come after those.
        has_known_members: Whether a prior fixes one of those, so that it is a point.
        is_conjugate: Whether each component is the new group's, times a fixed likelihood.
        rounding: The noise in the log likelihood near its top, as far as it has been evaluated.
        leeway: Any error that thinning may add, since the model is itself an approximation.
        log_constant: A term left out of `log_likelihood`, whose size would cost it digits.
        s_range: From little pooling, to where the data can no longer tell it from complete.
        s_ladder: Values of s that are known to span its whole posterior, if any are.
        likelihood: The model in words.
    """

    inner: Hyperprior
    outer: Hyperprior
    member_of: Indices
    members: int
    extras: int = 1
    has_known_members: bool = False
    log_constant: float = 0.0
    rounding: float = 0.0
    leeway: ClassVar[float] = 0.0
    is_conjugate: ClassVar[bool] = False
    s_range: tuple[float, float]
    s_ladder: Floats | None = None
    likelihood: str
    hyperparameters: ClassVar[tuple[str, ...]]
    _integrated = True

    @abstractmethod
    def log_likelihood(self, t: Floats, s: Floats) -> Floats:
        """The log probability of all the data, for t (rows, n) and s (rows, 1)."""

    @abstractmethod
    def guess(self, s: Floats) -> tuple[Floats, Floats]:
        """A rough centre and sd of t, for each s."""

    @abstractmethod
    def components(self, members: Indices, t: Floats, s: Floats) -> Distribution:
        """Each member's posterior at each node, shaped (members, nodes)."""

    @abstractmethod
    def shrinkage(self, members: Indices, t: Floats, s: Floats) -> Floats:
        """The population's weight in the mean of each of those posteriors."""

    @abstractmethod
    def width(self, t: Floats, s: Floats) -> Floats:
        """How far t must move to shift a new group by its own sd; infinite if t shifts nothing."""

    def log_prior(self, t: Floats, s: Floats) -> Floats:
        """The joint prior density of the coordinates."""
        return self.inner.log_density(t) + self.outer.log_density(s)

    def tilt(self, s: Floats) -> Floats:
        """The log of a function that the nodes must integrate as well as the posterior itself."""
        return np.zeros(s.shape)

    @property
    def priors(self) -> tuple[Hyperprior, ...]:
        """The priors to report."""
        return self.inner, self.outer

    def prior_of(self, name: str) -> Distribution | None:
        """A hyperparameter's prior, if it has a proper density."""
        return next((prior.distribution() for prior in self.priors if prior.name == name), None)

    def tail_powers(self) -> Mapping[str, float]:
        """The order from which moments are infinite, for "group", "new" and each hyperparameter."""
        return {}

    def further(self, posterior: "HyperPosterior") -> dict[str, Callable[[], Distribution]]:
        """Hyperparameters that are integrated in closed form, and so are neither t nor s."""
        return {}

    def plugged_in(self) -> Self:
        """The model with those further hyperparameters at their best values, not integrated."""
        plugged = copy.copy(self)
        plugged._integrated = False
        return plugged

    def exact_maximum(self) -> tuple[float, float, float] | None:
        """(t, s, log likelihood) where the likelihood is greatest, if t is infinite there."""
        return None

    def planes(self, members: Indices, t: Floats, s: Floats) -> list[Plane]:
        """Planes that hold all these members, if at these nodes their data are two numbers each."""
        return []

    def pair(
        self, first: Indices, second: Indices, t: Floats, s: Floats, only_difference: bool
    ) -> tuple[Distribution, Distribution, Floats]:
        """Members at nodes that make them independent, and the log weights that split each node."""
        return self.components(first, t, s), self.components(second, t, s), np.zeros(1)

    @property
    def shared_scores(self) -> int:
        """How many integrated coefficients still tie the members together at a node."""
        return 0

    def given_scores(self, members: Indices, t: Floats, s: Floats, scores: Floats) -> Distribution:
        """Independent members, given also those coefficients' normal scores (nodes, scores)."""
        return self.components(members, t, s)

    def held_out(self, members: Indices, t: Floats, s: Floats) -> "HeldOut":
        """What each node and the other groups say of the members, and the members' own data."""
        raise NotImplementedError


def uniform_in_root_correlation(s: Floats) -> Floats:
    """The log density of s when (1 + exp(s))^(-1/2) is uniform on (0, 1)."""
    return s - 1.5 * softplus(s) + LOG_HALF
