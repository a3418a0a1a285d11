"""The posterior of a hierarchy's hyperparameters, and the distributions that mix over it."""

from collections.abc import Callable
from functools import cached_property, partial
from math import isqrt
from typing import TYPE_CHECKING

import numpy as np

from posterity.analyses.hierarchy.model import Model, Plane
from posterity.analyses.hierarchy.nodes import Nodes
from posterity.analyses.hierarchy.pooling import Hyperparameters, Pooling
from posterity.distributions.base import Distribution
from posterity.distributions.continuous import Continuous
from posterity.distributions.mixture import Mixture
from posterity.distributions.point import Point
from posterity.distributions.region import join_pieces
from posterity.distributions.shared import SharedMixture, SharedNodes
from posterity.numerics.arrays import Floats, Indices, quiet
from posterity.numerics.interpolation import interpolate

if TYPE_CHECKING:
    from posterity.analyses.hierarchy.predictions import Predictions

_FEW_COMPONENTS = 2048
_MOST_PREDICTED = 100_000
_ENDS = np.array([-np.inf, np.inf])
_MANY_MEMBERS = 600
_INTERPOLATION_ERROR = 2e-7

ComponentsOf = Callable[[Indices], Distribution]


class HyperPosterior(SharedNodes):
    """Known values of t and s, as a single node. This is what a plug-in method believes."""

    def __init__(self, model: Model, nodes: Nodes) -> None:
        self.model, self.joint = model, nodes
        self.member_of = np.concatenate([model.member_of, model.members + np.arange(model.extras)])
        self._solved: dict[bytes, Floats] = {}

    @property
    def marginal(self) -> Nodes:
        """The nodes for each member on its own."""
        return self.joint

    @property
    def paired(self) -> Nodes:
        """The nodes for comparing two members."""
        return self.joint

    @property
    def log_weights(self) -> Floats:
        return self.marginal.log_weights

    @property
    def _are_alike(self) -> bool:
        """Whether every member is sure to have a density, where a known one would be a point."""
        return len(self.joint.s) > 1 and self.model.extras > 0 and not self.model.has_known_members

    @cached_property
    def _everyone(self) -> Distribution | None:
        """Every member's components, if they are so few that a call costs more than its sums."""
        members = self.model.members + self.model.extras
        if members * len(self.log_weights) > _FEW_COMPONENTS or not self._are_alike:
            return None
        return self.model.components(np.arange(members), *self.marginal[:2])

    def components(self, members: Indices) -> Distribution:
        if self._everyone is None:
            return self.model.components(members, *self.marginal[:2])
        return self._everyone._take(self._everyone._positions[members])

    @cached_property
    def priors(self) -> Distribution | None:
        return self.components(np.array([self.model.members])) if self.model.is_conjugate else None

    def quantiles(self, members: Indices, levels: Floats) -> Floats:
        """Few members are solved together and kept. Many are interpolated between made-up ones."""
        if self._everyone is not None:
            if (key := levels.tobytes()) not in self._solved:
                everyone = np.arange(self._everyone.batch_shape[0])
                self._solved = {key: super().quantiles(everyone, levels)}
            return self._solved[key][:, members]
        if not (planes := self._planes(members)):
            return super().quantiles(members, levels)

        def sample(plane: Plane, points: Floats) -> Floats:
            components_of, everyone = self._made_up(plane, points)
            z = self.link_quantiles(components_of, everyone, levels)
            return np.vstack([z, self._tolerance(components_of, z)])

        return _across(planes, sample, self.link.from_real)

    def regions(
        self, mixtures_of: Callable[[Indices], Mixture], members: Indices, level: float
    ) -> Floats:
        """Likewise, except for regions that are in several pieces."""
        exact = partial(super().regions, level=level)
        if not (planes := self._planes(members)):
            return exact(mixtures_of, members)

        def sample(plane: Plane, points: Floats) -> Floats:
            components_of, everyone = self._made_up(plane, points)
            ends = exact(lambda m: Mixture._of([components_of(m)], self.log_weights), everyone)
            x = np.where(np.isnan(ends[0, 1:]).all(axis=0), ends[:, 0], np.nan)
            z = self.link.to_real(x)
            tolerance = self._tolerance(components_of, z) * np.exp(self.link.log_jacobian(z))
            return np.vstack([x, np.where(np.isinf(z), 1e-300, tolerance)])

        ends = _across(planes, sample, lambda x: np.clip(x, *self.link.from_real(_ENDS)))
        split = np.flatnonzero(np.isnan(ends[0]))
        lows, highs = exact(mixtures_of, members[split]).swapaxes(1, 2)
        parts = (slice(None), (ends[0, :, None], ends[1, :, None])), (split, (lows, highs))
        return np.stack(join_pieces(parts, members.shape)).swapaxes(1, 2)

    def _planes(self, members: Indices) -> list[Plane]:
        t, s, _ = self.marginal
        many = len(members) > _MANY_MEMBERS and np.isfinite(s[0])
        return self.model.planes(members, t, s) if many else []

    def _made_up(self, plane: Plane, points: Floats) -> tuple[ComponentsOf, Indices]:
        """What gives the components of members at these points, and those members."""
        t, s, _ = self.marginal
        return partial(plane.model(points).components, t=t, s=s), np.arange(points.shape[1])

    def _tolerance(self, components_of: ComponentsOf, z: Floats) -> Floats:
        """How far quantiles (levels, members) may be off on the link, judged from a few."""
        stride = max(isqrt(z.shape[1]) - 1, 1)  # it reaches each corner of a square grid
        some = np.arange(0, z.shape[1], stride)
        components = components_of(some)
        assert isinstance(components, Continuous)
        densities = np.exp(components._link_logpdf(z[:, some, None])) @ np.exp(self.log_weights)
        return (_INTERPOLATION_ERROR / densities).repeat(stride, axis=1)[:, : z.shape[1]]

    def pair(
        self, first: Indices, second: Indices, only_difference: bool
    ) -> tuple[Distribution, Distribution, Floats]:
        t, s, log_weights = self.paired
        a, b, log_shares = self.model.pair(first, second, t, s, only_difference)
        return a, b, (log_weights[:, None] + log_shares).reshape(-1)

    def draw(self, members: Indices, nodes: Indices, rng: np.random.Generator) -> Floats:
        t, s, _ = self.marginal
        scores = rng.standard_normal((len(nodes), self.model.shared_scores))
        given = self.model.given_scores(members, t[nodes], s[nodes], scores)
        return given._sample(given.batch_shape, rng).T

    def coordinates(self, size: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Joint draws of t and s."""
        return np.full(size, self.joint.t[0]), np.full(size, self.joint.s[0])

    def predictions(self) -> "Predictions":
        """Each group's surprise to the others. The more groups, the fewer nodes it takes."""
        from posterity.analyses.hierarchy.predictions import predict

        affordable = _MOST_PREDICTED // self.model.members
        t, s, log_weights = self.joint if len(self.joint.s) <= affordable else self.marginal
        if len(s) > max(affordable, 1):
            weights = np.exp(log_weights)[None]
            t, s, log_weights = weights @ t, weights @ s, np.zeros(1)
        return predict(partial(self.model.held_out, t=t, s=s), self.model.member_of, log_weights)

    def groups(self) -> Distribution:
        """Every group's distribution."""
        return self._mixture(np.arange(len(self.model.member_of)), "group")

    def member(self, member: int, name: str) -> Distribution:
        """The distribution of a member past those with data, such as the new group."""
        if not self._are_alike:
            t, s, _ = self.joint
            at_one_node = self.model.components(np.array([member]), t[:1], s[:1])
            if isinstance(at_one_node, Point):
                return at_one_node[0, 0]
        return self._mixture(
            np.array(len(self.model.member_of) + member - self.model.members), name
        )

    def _mixture(self, groups: Indices, name: str) -> Distribution:
        return SharedMixture(self, groups)

    @quiet
    def shrinkage(self) -> Floats:
        """The expected weight of the population in each group's estimate."""
        t, s, log_weights = self.marginal
        weights = np.exp(log_weights)
        return self.over(self.model.member_of, lambda m: self.model.shrinkage(m, t, s) @ weights)

    def error(self) -> float:
        """The estimated largest error in a probability."""
        return _INTERPOLATION_ERROR if self.model.members > _MANY_MEMBERS else 0.0

    def hyperparameters(self) -> Hyperparameters:
        """Each hyperparameter's distribution, by name."""
        makers = self.model.further(self)
        for prior in self.model.priors:
            if prior is self.model.inner or prior is self.model.outer:
                makers[prior.name] = partial(self._coordinate, prior is self.model.outer)
        return Hyperparameters(makers)

    @quiet
    def _coordinate(self, outer: bool) -> Distribution:
        prior, at = (self.model.outer, self.joint.s) if outer else (self.model.inner, self.joint.t)
        return Point._of(prior.value(at[0]))


def nodes_of(pooling: Pooling) -> HyperPosterior:
    """The posterior of the hyperparameters that a hierarchy's groups mix over."""
    groups = pooling.posterior
    assert isinstance(groups, SharedMixture)
    assert isinstance(groups._nodes, HyperPosterior)
    return groups._nodes


def _across(
    planes: list[Plane],
    sample: Callable[[Plane, Floats], Floats],
    finish: Callable[[Floats], Floats],
) -> Floats:
    """Interpolate `sample` at the members of each plane."""
    parts = [finish(interpolate(partial(sample, plane), plane.points)) for plane in planes]
    if len(parts) == 1:
        return parts[0]
    joined = np.empty((len(parts[0]), sum(part.shape[1] for part in parts)))
    for plane, part in zip(planes, parts, strict=True):
        joined[:, plane.rows] = part
    return joined
