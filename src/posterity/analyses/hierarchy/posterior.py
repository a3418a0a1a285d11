"""The posterior of a hierarchy's hyperparameters, and the distributions that mix over it."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from posterity.analyses.hierarchy.hyperpriors import Hyperprior
from posterity.analyses.hierarchy.model import Model, Plane
from posterity.analyses.hierarchy.nodes import Nodes, flatten, marginal_nodes, pair_nodes
from posterity.analyses.hierarchy.pooling import Hyperparameters
from posterity.distributions.base import Distribution
from posterity.distributions.continuous import Continuous
from posterity.distributions.mixture_quantiles import QUANTILE_ERROR, normal_quantiles
from posterity.distributions.normal import Normal
from posterity.distributions.point import Point
from posterity.distributions.shared import SharedMixture, SharedNodes
from posterity.distributions.tabulated import Tabulated
from posterity.numerics.arrays import Floats, Indices, quiet
from posterity.numerics.interpolation import interpolate
from posterity.numerics.special import log_sum_exp
from posterity.numerics.surface import Integral, Surface

if TYPE_CHECKING:
    from posterity.analyses.hierarchy.predictions import Predictions

_FEW_MEMBERS = 100
_MOST_PREDICTED = 100_000
_MIDDLE = np.zeros(1)
_TABLE_ERROR = 1e-7
_MANY_MEMBERS = 600
_INTERPOLATION_ERROR = 2e-7
_QUANTILE_EDGES = np.array([1e-6, 3e-3, 0.15, 0.5, 0.85, 1 - 3e-3, 1 - 1e-6])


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

    @cached_property
    def _few_normals(self) -> Normal | None:
        """Every member's components, where a call costs more than all its arithmetic."""
        if self.model.inner.fixed is None or not 0 < len(self.member_of) <= _FEW_MEMBERS:
            return None
        everyone = self.model.components(np.arange(self.member_of.max() + 1), *self.marginal[:2])
        return everyone if isinstance(everyone, Normal) and everyone.sd.all() else None

    def components(self, members: Indices) -> Distribution:
        if (few := self._few_normals) is not None:
            return Normal._of(few.loc[members], few.sd[members])
        return self.model.components(members, *self.marginal[:2])

    @cached_property
    def priors(self) -> Distribution | None:
        return self.components(np.array([self.model.members])) if self.model.is_conjugate else None

    def quantiles(self, members: Indices, levels: Floats) -> Floats:
        """Among many members, quantiles are interpolated between those of a few made-up ones."""
        if (few := self._few_normals) is not None:
            if (key := levels.tobytes()) not in self._solved:
                self._solved = {key: normal_quantiles(few, np.exp(self.log_weights), levels).T}
            return self._solved[key][:, members]
        t, s, _ = self.marginal
        many = len(members) > _MANY_MEMBERS and np.isfinite(s[0])
        plane = self.model.plane(t, s) if many else None
        if plane is None:
            return super().quantiles(members, levels)
        sample = partial(self._quantiles_and_tolerance, plane, levels)
        return self.link.from_real(interpolate(sample, plane.points(members)))

    def _quantiles_and_tolerance(self, plane: Plane, levels: Floats, points: Floats) -> Floats:
        """On the link's scale: quantiles at points of the plane, then how far they may be off."""
        (t, s, log_weights), model = self.marginal, plane.model(points)
        everyone, heaviest = np.arange(points.shape[1]), [log_weights.argmax()]
        typical = model.components(everyone, t[heaviest], s[heaviest])
        assert isinstance(typical, Continuous)
        tolerance = _INTERPOLATION_ERROR / np.exp(typical._link_logpdf(typical._landmarks(_MIDDLE)))
        quantiles = self.link_quantiles(partial(model.components, t=t, s=s), everyone, levels)
        return np.concatenate([quantiles, tolerance.T])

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
        if self._few_normals is None:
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
        return 0.0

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


class IntegratedHyperPosterior(HyperPosterior):
    """The whole posterior of t and s."""

    def __init__(self, model: Model, surface: Surface, integral: Integral) -> None:
        super().__init__(model, flatten(model, integral.rows))
        self.surface, self.integral = surface, integral
        self._tail_powers = model.tail_powers()

    @cached_property
    @quiet
    def _thinned(self) -> tuple[Nodes, float]:
        return marginal_nodes(self.model, self.surface, self.integral.rows)

    @property
    def marginal(self) -> Nodes:
        return self._thinned[0]

    @cached_property
    @quiet
    def paired(self) -> Nodes:
        return pair_nodes(self.model, self.integral.rows)

    def _mixture(self, groups: Indices, name: str) -> Distribution:
        return SharedMixture(self, groups, self._tail_powers.get(name, np.inf))

    def error(self) -> float:
        # Rounding is independent from node to node, so most of it averages out.
        return self.integral.error + self._thinned[1] + QUANTILE_ERROR + 0.1 * self.model.rounding

    @quiet
    def _coordinate(self, outer: bool) -> Distribution:
        prior = self.model.outer if outer else self.model.inner
        return self._tabulated(outer) if prior.fixed is None else super()._coordinate(outer)

    @quiet
    def coordinates(self, size: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        from posterity.analyses.hierarchy.draws import inner_given_outer

        (t, s), inner, outer = super().coordinates(size, rng), self.model.inner, self.model.outer
        if outer.fixed is None:
            s = outer.factor * self._tabulated(outer=True)._invert(rng.random(size))
        if inner.fixed is None:
            free = inner_given_outer(self.surface, self.integral.rows, outer.release(s), rng)
            t = inner.confine(free)[0]
        return t, s

    def _tabulated(self, outer: bool) -> Tabulated:
        prior = self.model.outer if outer else self.model.inner
        at, log_weights = self.joint.s if outer else self.joint.t, self.joint.log_weights
        order = at.argsort()
        inside = np.interp(_QUANTILE_EDGES, np.exp(log_weights[order]).cumsum(), at[order])
        edges = np.concatenate([inside, _ends(prior, at.min(), inside, at.max())])
        log_density = self._outer_density if outer else self._inner_density()
        return Tabulated(
            lambda z: log_density(prior.factor * z),
            edges / prior.factor,
            prior.link,
            self._tail_powers.get(prior.name, np.inf),
            _TABLE_ERROR + 2 * self.model.rounding,
        )

    def _outer_density(self, s: Floats) -> Floats:
        free = self.model.outer.release(s)
        logs = log_sum_exp(self.surface.grid(free, np.zeros(len(s))).log_weights)
        return logs - self.model.outer.confine(free)[1]

    def _inner_density(self) -> Callable[[Floats], Floats]:
        # Holding t fixed narrows s, so this takes rows twice as close as the whole needs.
        s, log_steps = self.surface.between(self.integral.rows.s)

        def log_density(t: Floats) -> Floats:
            free = self.model.inner.release(t)
            logs = self.surface.log_density(np.tile(free, (len(s), 1)), s[:, None])
            return (
                log_sum_exp(logs + log_steps[:, None], axis=0) - self.model.inner.confine(free)[1]
            )

        return log_density


def _ends(prior: Hyperprior, least: float, inside: Floats, greatest: float) -> Floats:
    """The outermost edges: a little past the last nodes, within the prior's bounds."""
    low, high = least - 0.1 * (inside[3] - least), greatest + 0.1 * (greatest - inside[3])
    return np.array([max(low, prior.low), min(high, prior.high)])
