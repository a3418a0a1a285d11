"""The posterior of a hierarchy's hyperparameters, and the distributions that mix over it."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from posterity.analyses.hierarchy.many_members import INTERPOLATION_ERROR, ManyMembers, are_many
from posterity.analyses.hierarchy.model import Model
from posterity.analyses.hierarchy.nodes import Nodes, centre_of
from posterity.analyses.hierarchy.pooling import Hyperparameters, Pooling
from posterity.distributions.base import Distribution
from posterity.distributions.mixture import Mixture
from posterity.distributions.point import Point
from posterity.distributions.region import join_pieces
from posterity.distributions.shared import SharedMixture, SharedNodes
from posterity.numerics.arrays import Floats, Indices, quiet

if TYPE_CHECKING:
    from posterity.analyses.hierarchy.predictions import Predictions

_FEW_COMPONENTS = 2048
_MOST_PREDICTED = 100_000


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
        # A new rate is far wider than the rest, and would cost them panels.
        if self.model.is_conjugate or not self._are_alike:
            return None
        if members * len(self.log_weights) > _FEW_COMPONENTS:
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
        many = self._many(members)
        return super().quantiles(members, levels) if many is None else many.quantiles(levels)

    def regions(
        self, mixtures_of: Callable[[Indices], Mixture], members: Indices, level: float
    ) -> Floats:
        if (many := self._many(members)) is None:
            return super().regions(mixtures_of, members, level)
        low, high = many.regions(level)[..., None]
        split = np.flatnonzero(np.isnan(low))
        lows, highs = super().regions(mixtures_of, members[split], level).swapaxes(1, 2)
        pieces = join_pieces([(slice(None), (low, high)), (split, (lows, highs))], members.shape)
        return np.stack(pieces).swapaxes(1, 2)

    def _many(self, members: Indices) -> ManyMembers | None:
        t, s, _ = self.marginal
        if are_many(len(members), len(s)) and np.isfinite(s[0]):
            planes = self.model.planes(members, t, s)
            return ManyMembers(self, self.marginal, planes) if planes else None
        return None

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
        nodes = self.joint if len(self.joint.s) <= affordable else self.marginal
        t, s, log_weights = nodes if len(nodes.s) <= max(affordable, 1) else centre_of(nodes)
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
        many = are_many(self.model.members + self.model.extras, len(self.marginal.s))
        return INTERPOLATION_ERROR if many else 0.0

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
