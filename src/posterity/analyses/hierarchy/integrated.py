"""The whole posterior of a hierarchy's hyperparameters."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from posterity.analyses.hierarchy.hyperpriors import Hyperprior
from posterity.analyses.hierarchy.many_members import INTERPOLATION_ERROR
from posterity.analyses.hierarchy.model import Model
from posterity.analyses.hierarchy.nodes import Nodes, flatten, marginal_nodes, pair_nodes
from posterity.analyses.hierarchy.posterior import HyperPosterior
from posterity.distributions.base import Distribution
from posterity.distributions.mixture_quantiles import QUANTILE_ERROR
from posterity.distributions.shared import SharedMixture
from posterity.distributions.tabulated import Tabulated
from posterity.numerics.arrays import Floats, Indices, quiet
from posterity.numerics.special import log_sum_exp
from posterity.numerics.surface import Surface

_ACCURACY = 1e-6
_MOST_INTEGRAL_ERROR = 2.5e-7
_TABLE_ERROR = 1e-7
_QUANTILE_EDGES = np.array([1e-6, 3e-3, 0.15, 0.5, 0.85, 1 - 3e-3, 1 - 1e-6])


class IntegratedHyperPosterior(HyperPosterior):
    """The whole posterior of t and s.

    The integral, rounding, quantiles and their interpolation each have a bounded error. Thinning
    the nodes may use what those leave of the stated accuracy.
    """

    def __init__(self, model: Model, surface: Surface) -> None:
        self.surface, self.integral = surface, surface.integrate(model.tilt, _MOST_INTEGRAL_ERROR)
        super().__init__(model, flatten(model, self.integral.rows))
        # Rounding is independent from node to node, so most of it averages out.
        self._unthinned_error = self.integral.error + 0.1 * model.rounding + QUANTILE_ERROR
        self._tail_powers = model.tail_powers()

    @cached_property
    @quiet
    def _thinned(self) -> tuple[Nodes, float]:
        spare = _ACCURACY - self._unthinned_error - INTERPOLATION_ERROR
        return marginal_nodes(self.model, self.surface, self.integral.rows, spare)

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
        return self._unthinned_error + self._thinned[1] + super().error()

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
