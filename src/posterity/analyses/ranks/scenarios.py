"""Values of all that groups share, given which they are independent and can be ranked."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.polynomial import hermite_e
from scipy import special

from posterity.analyses.hierarchy.nodes import centre_of
from posterity.analyses.hierarchy.pooling import Pooling
from posterity.analyses.hierarchy.posterior import HyperPosterior
from posterity.distributions.base import Distribution
from posterity.distributions.normal import Normal
from posterity.distributions.point import Point
from posterity.distributions.shared import SharedMixture
from posterity.distributions.student_t import StudentT
from posterity.distributions.transformed import Transformed
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, Indices

# A shared mean moves all groups nearly alike, so ranks are very smooth in its normal score.
_SCORES, _SCORE_WEIGHTS = hermite_e.hermegauss(15)
_SD_SCORES = np.linspace(-6, 6, 49)
_NEGLIGIBLE_WEIGHT = 2e-10
_NO_STEP = 1e-9


class Scenarios(NamedTuple):
    """Weighted scenarios. `given` takes members and scenarios, and gives a batch of that shape."""

    weights: Floats
    given: Callable[[Indices, Indices], Distribution]


class Contest:
    """The groups of a pooling, on any scale that keeps their order.

    Attributes:
        member_of: Each group's member, which stands for all the groups with the same data.
        repeats: How many groups each member stands for.
        dimensions: How many coefficients the groups share, beyond the nodes of a hierarchy.
    """

    def __init__(self, pooling: Pooling) -> None:
        groups = pooling.posterior
        self._groups = groups = groups.source if isinstance(groups, Transformed) else groups
        nodes = groups._nodes if isinstance(groups, SharedMixture) else None
        self._hyper = nodes if isinstance(nodes, HyperPosterior) else None
        has_spread = bool({"tau", "concentration"} & set(pooling.hyper))
        is_tied = pooling.one_value or pooling.on_boundary or isinstance(groups, Point)
        if is_tied or (self._hyper and not has_spread):
            raise InputError(
                "This fit leaves no doubt about how the groups differ, so it cannot rank them. "
                f"Use {option('method', 'full')}."
            )
        self._shares_sd = (pooling.inner or pooling).shares_sd
        self.member_of = self._hyper.model.member_of if self._hyper else np.arange(groups.size)
        self.repeats = np.bincount(self.member_of).astype(np.float64)
        self.dimensions = self._hyper.model.shared_scores if self._hyper else 0

    @property
    def doubt(self) -> float:
        """The posterior sd of the log of the variance that the groups share, if they do."""
        if self._shares_sd:
            assert isinstance(self._groups, StudentT)
            return float(np.sqrt(2 / self._groups.df.flat[0]))
        if self._hyper is None:
            return 0.0
        _, s, log_weights = self._hyper.joint
        weights = np.exp(log_weights)
        return float(np.sqrt(weights @ (s - weights @ s) ** 2))

    @property
    def has_precise_groups(self) -> bool:
        """Whether some group is known better than the place of a cut-off among so many."""
        means, variances = self._groups._mean(), self._groups._var()
        return bool(variances.min() * len(means) < means.var())

    @property
    def shared_variance(self) -> float:
        """The greatest part of any group's variance that is due to the coefficients."""
        if self._hyper is None or not self.dimensions:
            return 0.0
        model, (t, s, _) = self._hyper.model, centre_of(self._hyper.joint)

        def part(members: Indices) -> Floats:
            own = model.given_scores(members, t, s, np.zeros((1, self.dimensions)))
            return 1 - own._var() / model.components(members, t, s)._var()

        return float(self._hyper.over(self.member_of, part).max())

    def every_scenario(self) -> Scenarios | None:
        """A full quadrature rule, unless several coefficients put one out of reach."""
        if self._shares_sd:
            weights = special.softmax(-0.5 * _SD_SCORES**2)
            return Scenarios(weights, partial(self._given_sd, special.ndtr(_SD_SCORES)))
        if self._hyper is None:
            return Scenarios(np.ones(1), self._independent)
        if self.dimensions > 1:
            return None
        t, s, log_weights = self._hyper.joint
        shares = _SCORE_WEIGHTS / _SCORE_WEIGHTS.sum() if self.dimensions else np.ones(1)
        weights = np.outer(np.exp(log_weights), shares)
        node, score = np.nonzero(weights > _NEGLIGIBLE_WEIGHT)
        given = partial(self._given, t[node], s[node], _SCORES[score, None][:, : self.dimensions])
        return Scenarios(weights[node, score] / weights[node, score].sum(), given)

    def steps(self) -> Iterator[Distribution]:
        """All members at the mean of what they share, then one sd along each of its axes."""
        everyone = np.arange(len(self.repeats))
        if self._shares_sd:
            levels = special.ndtr(np.array([0.0, 1.0]))
            yield from (self._given_sd(levels, everyone, np.array([step])) for step in (0, 1))
            return
        if self._hyper is None:
            yield self._independent(everyone, everyone)
            return
        t, s, log_weights = self._hyper.joint
        weights, nodes = np.exp(log_weights), np.array([t, s])
        variances, axes = np.linalg.eigh(np.cov(nodes, aweights=weights, bias=True))
        steps = np.eye(3 + self.dimensions, 2 + self.dimensions, -1)
        steps[1:3, :2] = (axes * np.sqrt(abs(variances))).T
        t, s = (nodes @ weights + steps[:, :2]).T
        for step in np.flatnonzero(np.append(True, abs(steps[1:]).max(axis=1) > _NO_STEP)):
            yield self._given(t, s, steps[:, 2:], everyone, np.array([step]))

    def some_scenarios(self, count: int) -> Scenarios:
        """An even number of equally likely scenarios, spread evenly over the posterior."""
        evenly, middles = np.full(count, 1 / count), (np.arange(count) + 0.5) / count
        if self._shares_sd:
            return Scenarios(evenly, partial(self._given_sd, middles))
        if self._hyper is None or (len(self._hyper.joint.s) == 1 and not self.dimensions):
            every = self.every_scenario()
            assert every is not None
            return every
        t, s, log_weights = self._hyper.joint
        order = np.lexsort([t, s])
        t, s, ends = t[order], s[order], np.append(0.0, np.exp(log_weights[order]).cumsum())
        points = _lattice(count, 1 + self.dimensions)
        # One coordinate picks a row of nodes with the same s, and the next a place along it.
        row = s[ends.searchsorted(middles) - 1]
        first, last = ends[s.searchsorted(row)], ends[s.searchsorted(row, "right")]
        node = ends.searchsorted(first + (last - first) * points[:, 0]) - 1
        scores = special.ndtri(points[:, 1:])
        if 0 < 2 * self.dimensions <= count:  # give them exactly the covariance that they stand for
            scores = scores @ np.linalg.inv(np.linalg.cholesky(scores.T @ scores / count)).T
        return Scenarios(evenly, partial(self._given, t[node], s[node], scores))

    def _independent(self, members: Indices, _: Indices) -> Distribution:
        return self._groups._take(members[:, None])

    def _given_sd(self, levels: Floats, members: Indices, chosen: Indices) -> Distribution:
        """Separate means, at these quantiles of the variance that they share."""
        means = self._groups._take(members[:, None])
        assert isinstance(means, StudentT)
        degrees = means.df.flat[0]
        stretch = np.sqrt(degrees / special.chdtri(degrees, levels[chosen]))
        return Normal._of(means.loc, means.scale * stretch)

    def _given(
        self, t: Floats, s: Floats, scores: Floats, members: Indices, chosen: Indices
    ) -> Distribution:
        assert self._hyper is not None
        return self._hyper.model.given_scores(members, t[chosen], s[chosen], scores[chosen])


def _lattice(count: int, dimensions: int) -> Floats:
    """Evenly spread points in the unit cube, each followed by its mirror image.

    They step by the powers of a generalised golden ratio, the root of x^(d + 1) = x + 1.
    """
    ratio = 2.0
    for _ in range(60):
        ratio = (1 + ratio) ** (1 / (dimensions + 1))
    points = (
        0.5 + np.outer(np.arange(count // 2) + 0.5, ratio ** -np.arange(1, dimensions + 1))
    ) % 1
    return np.stack([points, 1 - points], axis=1).reshape(count, dimensions)
