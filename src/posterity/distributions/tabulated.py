"""Distributions known only by their unnormalised log densities."""

import copy
from collections.abc import Callable
from typing import Self

import numpy as np
from scipy import special

from posterity.distributions.continuous import Continuous
from posterity.distributions.links import Link
from posterity.numerics.arrays import Floats, Indices, in_chunks, quiet
from posterity.numerics.peaks import RowDensities
from posterity.numerics.quadrature import ORDER, Panels, distinct_edges, refine

_TOLERANCE = 1e-7
_CHUNK = 2048
_FLOOR = -1e4  # of a log density, below its peak


class Tabulated(Continuous):
    """A density, tabulated once on adaptive panels. It has no mass outside them.

    Args:
        log_density: Of z = link.to_real(x), up to a constant, for a flat array of z.
        edges: First panels in z, which hold all but a negligible part of the mass.
        link: From the support to the real line.
        tail_power: Moments of this order and above are infinite, which no table could show.
        tolerance: The error to reach.

    Attributes:
        log_total: The log of the integral of the density as it was given (a batch's first).
        error: The estimated largest error in a probability.
    """

    log_total: float
    log_totals: Floats
    error: float
    _panels: Panels
    _logs: Floats
    _rows: Indices
    _tail_power: float

    def __init__(
        self,
        log_density: Callable[[Floats], Floats],
        edges: Floats,
        link: Link,
        tail_power: float = np.inf,
        tolerance: float = _TOLERANCE,
    ) -> None:
        self._tabulate(lambda _, z: log_density(z[0]), np.unique(edges)[None], tolerance)
        self._assign(batch_shape=(), _rows=np.array(0), _link=link, _tail_power=tail_power)

    @classmethod
    def batch(
        cls, log_densities: RowDensities, edges: Floats, link: Link, tolerance: float = _TOLERANCE
    ) -> Self:
        """One distribution for each row of `edges`. `log_totals` holds each row's `log_total`."""
        made, rows = cls.__new__(cls), np.arange(len(edges))
        made._tabulate(log_densities, distinct_edges(edges), tolerance)
        made._assign(batch_shape=rows.shape, _rows=rows, _link=link, _tail_power=np.inf)
        return made

    @quiet
    def _tabulate(self, log_densities: RowDensities, edges: Floats, tolerance: float) -> None:
        attempts = []

        def attempt(rows: Indices, panels: Panels) -> tuple[Floats, Floats]:
            logs = log_densities(rows, panels.nodes.reshape(len(rows), -1))
            top = logs.reshape(len(rows), -1).max(axis=1)[:, None, None]
            logs = np.maximum(logs.reshape(panels.nodes.shape) - top, _FLOOR)
            density = np.exp(logs)
            total = panels.areas(density).sum(axis=1, keepdims=True)
            attempts.append((rows, panels, logs - np.log(total)[..., None]))
            # Between nodes it is the log that is interpolated, which keeps the density positive.
            wobble = np.where(panels.half_widths > 0, panels.errors(logs) / panels.half_widths, 0.0)
            ceiling = np.exp(np.minimum(logs.max(axis=-1) + 4 * wobble, 0.0))
            errors = panels.errors(density) + ceiling * wobble * panels.half_widths
            return top[:, 0] + np.log(total), errors / total

        log_totals, errors = refine(attempt, edges, tolerance).T
        self._assign(log_totals=log_totals)
        panels, logs = _latest(attempts, len(edges))
        self._assign(_panels=panels, _logs=logs, log_total=log_totals[0], error=float(errors.max()))

    def _take(self, positions: Indices) -> Self:
        taken = copy.copy(self)
        taken.__dict__.pop("_positions", None)
        taken._assign(batch_shape=positions.shape, _rows=np.asarray(self._rows.take(positions)))
        return taken

    def __repr__(self) -> str:
        return self._in_numbers()

    def _each(self, x: Floats, compute: Callable[[Indices, Floats], Floats]) -> Floats:
        """Broadcast `x` against the batch, and compute on flat lists of rows and values."""
        positions, x, shape = self._align(np.asarray(x))
        rows = self._rows.take(positions)
        return in_chunks(lambda c: compute(rows[c], x[c]), len(x), _CHUNK).reshape(shape)

    def _place(self, rows: Indices, z: Floats) -> tuple[Floats, Indices]:
        """The nearest point within the panels, and its panel."""
        near = np.clip(z, self._panels.edges[rows, 0], self._panels.edges[rows, -1])
        return near, self._panels.containing(rows, near)

    def _interpolate(self, rows: Indices, panel: Indices, z: Floats) -> Floats:
        """The log density. A polynomial through logs that were cut off can overshoot wildly."""
        logs = self._panels.interpolate(self._logs, rows, panel, z)
        known = self._logs[rows, panel]
        highest = known.max(axis=1, keepdims=True)
        return np.where(
            known.min(axis=1, keepdims=True) < _FLOOR / 2, np.minimum(logs, highest), logs
        )

    def _link_logpdf(self, z: Floats) -> Floats:
        def logpdf(rows: Indices, z: Floats) -> Floats:
            near, panel = self._place(rows, z)
            logs = self._interpolate(rows, panel, near[:, None])[:, 0]
            return np.where(near == z, logs, -np.inf)

        return self._each(z, logpdf)

    def _link_tail(self, z: Floats, upper: bool) -> Floats:
        edges, areas = self._panels.edges, self._panels.areas(np.exp(self._logs))
        order = slice(None, None, -1 if upper else 1)
        beyond = np.zeros_like(areas)
        beyond[:, order][:, 1:] = areas[:, order][:, :-1].cumsum(axis=1)

        def tail(rows: Indices, z: Floats) -> Floats:
            near, panel = self._place(rows, z)
            ends = [near, edges[rows, panel + 1]] if upper else [edges[rows, panel], near]
            part = Panels(np.stack(ends, axis=1))
            logs = self._interpolate(rows, panel, part.nodes[:, 0])
            return np.minimum(beyond[rows, panel] + part.areas(np.exp(logs)[:, None])[:, 0], 1.0)

        return self._each(z, tail)

    def _invert(self, shares: Floats) -> Floats:
        def invert(rows: Indices, shares: Floats) -> Floats:
            panels = Panels(self._panels.edges[rows])
            return panels.invert(np.exp(self._logs[rows]), shares[:, None])[:, 0]

        return self._each(shares, invert)

    def _landmarks(self, scores: Floats) -> Floats:
        return self._invert(special.ndtr(np.clip(scores, -7.0, 7.0)))

    def _quantiles(self, levels: Floats) -> Floats:
        if abs(levels - 0.5).max() > 0.499:
            return super()._quantiles(levels)
        places = self._panels.invert(np.exp(self._logs), levels[None])
        return self._link.from_real(places.T[:, self._rows])

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return self._link.from_real(self._invert(rng.random(shape)))

    def _edges(self) -> Floats:
        return self._panels.edges[self._rows]

    def _average(self, power: int, centre: Floats | float = 0.0) -> Floats:
        """E[(X - centre)^power]."""
        if power >= self._tail_power:
            return self._divergent_moment(power)
        centres = np.broadcast_to(centre, self.batch_shape).reshape(-1)
        moments = self._flat._expect(
            lambda rows, z, link: (link.from_real(z) - centres[rows]) ** power
        )
        return moments.reshape(self.batch_shape)

    def _moment(self, power: int) -> Floats:
        return self._average(power)

    def _mean(self) -> Floats:
        return self._average(1)

    def _var(self) -> Floats:
        return self._average(2, self._mean())


def _latest(attempts: list[tuple[Indices, Panels, Floats]], count: int) -> tuple[Panels, Floats]:
    """Each row's last attempt, padded with empty panels to the length of the longest."""
    if len(attempts[-1][0]) == count:
        return attempts[-1][1:]
    size = max(logs.shape[1] for _, _, logs in attempts)
    edges, joined = np.empty((count, size + 1)), np.full((count, size, ORDER), -1e4)
    for rows, panels, logs in attempts:
        edges[rows] = panels.edges[:, -1:]
        edges[rows, : logs.shape[1] + 1], joined[rows, : logs.shape[1]] = panels.edges, logs
    return Panels(edges), joined
