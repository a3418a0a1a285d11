"""A distribution known only by its unnormalised log density."""

import copy
from collections.abc import Callable
from typing import Self

import numpy as np
from scipy import special

from posterity.distributions.base import Function
from posterity.distributions.continuous import Continuous
from posterity.distributions.links import Link
from posterity.numerics.arrays import Floats, Indices, quiet
from posterity.numerics.quadrature import Panels, refine

_TOLERANCE = 1e-7


class Tabulated(Continuous):
    """One density, tabulated once on adaptive panels. It has no mass outside them.

    Args:
        log_density: Of z = link.to_real(x), up to a constant, for a flat array of z.
        edges: First panels in z, which hold all but a negligible part of the mass.
        link: From the support to the real line.
        tail_power: Moments of this order and above are infinite, which no table could show.

    Attributes:
        log_total: The log of the integral of the density as it was given.
        error: The estimated largest error in a probability.
    """

    log_total: float
    error: float
    _panels: Panels
    _logs: Floats
    _tail_power: float

    @quiet
    def __init__(
        self,
        log_density: Callable[[Floats], Floats],
        edges: Floats,
        link: Link,
        tail_power: float = np.inf,
    ) -> None:
        def attempt(_: Indices, panels: Panels) -> tuple[Floats, Floats]:
            logs = log_density(panels.nodes.reshape(-1)).reshape(panels.nodes.shape)
            top = logs.max()
            logs = np.maximum(logs - top, -1e4)
            density = np.exp(logs)
            total = panels.areas(density).sum()
            self._assign(_panels=panels, _logs=logs - np.log(total), log_total=top + np.log(total))
            # Between nodes it is the log that is interpolated, which keeps the density positive.
            wobble = panels.errors(logs) / panels.half_widths
            ceiling = np.exp(np.minimum(logs.max(axis=-1) + 4 * wobble, 0.0))
            errors = panels.errors(density) + ceiling * wobble * panels.half_widths
            return np.empty((1, 0)), errors / total

        error = refine(attempt, np.unique(edges)[None], _TOLERANCE)[0, -1]
        self._assign(batch_shape=(), _link=link, _tail_power=tail_power, error=float(error))

    def _take(self, positions: Indices) -> Self:
        repeated = copy.copy(self)
        repeated.__dict__.pop("_positions", None)
        repeated._assign(batch_shape=positions.shape)
        return repeated

    def __repr__(self) -> str:
        low, high = self._take(np.array(0)).interval()
        return f"<Distribution with 95% between {low:.4g} and {high:.4g}>"

    def _spread(self, values: Floats) -> Floats:
        return values + np.zeros(self.batch_shape)

    def _link_logpdf(self, z: Floats) -> Floats:
        edges = self._panels.edges[0]
        logs = self._panels.interpolate(self._logs, np.clip(z, edges[0], edges[-1]))
        return self._spread(np.where((z >= edges[0]) & (z <= edges[-1]), logs, -np.inf))

    def _link_tail(self, z: Floats, upper: bool) -> Floats:
        edges = self._panels.edges[0]
        flat = np.clip(z, edges[0], edges[-1]).reshape(-1)
        panel = self._panels.containing(flat)
        areas = self._panels.areas(np.exp(self._logs))[0]
        areas = areas[::-1] if upper else areas
        whole = np.concatenate([[0.0], areas[:-1].cumsum()])
        ends = [flat, edges[panel + 1]] if upper else [edges[panel], flat]
        part = Panels(np.stack(ends, axis=1))
        density = np.exp(self._panels.interpolate(self._logs, part.nodes))
        tail = (whole[::-1] if upper else whole)[panel] + part.areas(density)[:, 0]
        return self._spread(np.minimum(tail, 1.0).reshape(np.shape(z)))

    def _invert(self, shares: Floats) -> Floats:
        places = self._panels.invert(np.exp(self._logs), shares.reshape(1, -1))
        return self._spread(places.reshape(shares.shape))

    def _landmarks(self, scores: Floats) -> Floats:
        return self._invert(np.asarray(special.ndtr(scores)))

    def _quantiles(self, levels: Floats) -> Floats:
        if abs(levels - 0.5).max() > 0.499:
            return super()._quantiles(levels)
        return self._link.from_real(self._invert(levels.reshape(-1, *(1,) * len(self.batch_shape))))

    def _edges(self) -> Floats:
        edges = self._panels.edges[0]
        return np.broadcast_to(edges, self.batch_shape + edges.shape)

    def _average(self, function: Function, order: int) -> Floats:
        if order < self._tail_power:
            return self._spread(self._take(np.array([0]))._expect(function)[0])
        one_sided = order % 2 == 0 or np.isfinite(self._support()[0])
        return np.full(self.batch_shape, np.inf if one_sided else np.nan)

    def _moment(self, power: int) -> Floats:
        return self._average(lambda _, z, link: link.from_real(z) ** power, power)

    def _mean(self) -> Floats:
        return self._moment(1)

    def _var(self) -> Floats:
        mean = self._take(np.array(0))._mean()
        return self._average(lambda _, z, link: (link.from_real(z) - mean) ** 2, 2)
