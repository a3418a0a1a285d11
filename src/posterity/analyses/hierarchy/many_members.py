"""Summaries of very many members, interpolated between those of a few made-up ones."""

from collections.abc import Callable
from functools import partial
from math import isqrt

import numpy as np

from posterity.analyses.hierarchy.model import Plane
from posterity.analyses.hierarchy.nodes import Nodes
from posterity.distributions.base import Distribution
from posterity.distributions.continuous import Continuous
from posterity.distributions.mixture import Mixture
from posterity.distributions.shared import SharedNodes
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.interpolation import interpolate

_MANY_MEMBERS, _MANY_COMPONENTS = 600, 60_000
INTERPOLATION_ERROR = 2e-7

_ComponentsOf = Callable[[Indices], Distribution]


def are_many(members: int, nodes: int) -> bool:
    """Whether interpolation may cost less than solving for each member."""
    return members > _MANY_MEMBERS or members * nodes > _MANY_COMPONENTS


class ManyMembers:
    """The members that lie in these `planes`, as mixtures over the `marginal` nodes."""

    def __init__(self, shared: SharedNodes, marginal: Nodes, planes: list[Plane]) -> None:
        self._shared, self._marginal, self._planes = shared, marginal, planes

    def quantiles(self, levels: Floats) -> Floats:
        """Shaped (levels, members)."""

        def sample(components_of: _ComponentsOf, members: Indices) -> Floats:
            z = self._shared.link_quantiles(components_of, members, levels)
            return np.vstack([z, self._tolerance(components_of, z)])

        # In a tail the density is low, so a quantile may move further for the same error.
        in_tails = bool(abs(levels - 0.5).min() > 0.45)
        return self._shared.link.from_real(self._interpolated(sample, in_tails))

    def regions(self, level: float) -> Floats:
        """The two ends of each highest-density region, or NaN where it is in several pieces."""
        link, log_weights = self._shared.link, self._marginal.log_weights

        def sample(components_of: _ComponentsOf, members: Indices) -> Floats:
            ends = SharedNodes.regions(
                self._shared,
                lambda some: Mixture._of([components_of(some)], log_weights),
                members,
                level,
            )
            x = np.where(np.isnan(ends[0, 1:]).all(axis=0), ends[:, 0], np.nan)
            z = link.to_real(x)
            tolerance = self._tolerance(components_of, z) * np.exp(link.log_jacobian(z))
            return np.vstack([x, np.where(np.isinf(z), 1e-300, tolerance)])

        least, greatest = link.from_real(np.array([-np.inf, np.inf]))
        return np.asarray(np.clip(self._interpolated(sample), least, greatest))

    def _interpolated(
        self, sample: Callable[[_ComponentsOf, Indices], Floats], lenient: bool = False
    ) -> Floats:
        t, s, _ = self._marginal

        def at(plane: Plane, points: Floats) -> Floats:
            made_up = partial(plane.model(points).components, t=t, s=s)
            return sample(made_up, np.arange(points.shape[1]))

        parts = [
            interpolate(partial(at, plane), plane.points, lenient=lenient) for plane in self._planes
        ]
        if len(parts) == 1:
            return parts[0]
        joined = np.empty((len(parts[0]), sum(part.shape[1] for part in parts)))
        for plane, part in zip(self._planes, parts, strict=True):
            joined[:, plane.rows] = part
        return joined

    def _tolerance(self, components_of: _ComponentsOf, z: Floats) -> Floats:
        """How far points (m, members) may be off on the link's scale, judged from a few members."""
        stride = max(isqrt(z.shape[1]) - 1, 1)  # it reaches each corner of a square grid
        some = np.arange(0, z.shape[1], stride)
        components, weights = components_of(some), np.exp(self._marginal.log_weights)
        assert isinstance(components, Continuous)
        densities = np.exp(components._link_logpdf(z[:, some, None])) @ weights
        return np.asarray(INTERPOLATION_ERROR / densities).repeat(stride, axis=1)[:, : z.shape[1]]
