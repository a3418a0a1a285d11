"""A distribution cut to a range, as a posterior is when its prior is uniform on that range."""

from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from posterity.distributions.continuous import Continuous
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.quadrature import integrate
from posterity.numerics.special import LOG_HALF, log1m_exp

_LAST_SCORE = 7.5
_LEVEL = 1e-4  # a change in log density whose square is negligible
_ROUGHLY_LEVEL = 0.3


class Truncated(Continuous):
    """The single-peaked distribution `base`, given that it lies between `low` and `high`."""

    base: Continuous
    low: Floats
    high: Floats

    def __init__(self, base: Continuous, low: Floats, high: Floats) -> None:
        shape = np.broadcast_shapes(base.batch_shape, np.shape(low), np.shape(high))
        self._assign(
            batch_shape=shape,
            base=base._broadcast(shape),
            low=np.full(shape, low)[()],
            high=np.full(shape, high)[()],
            _link=base._link,
        )

    def _take(self, positions: Indices) -> Self:
        return type(self)(
            self.base._take(positions), self.low.take(positions), self.high.take(positions)
        )

    def __repr__(self) -> str:
        if self.batch_shape:
            return f"<Truncated {type(self.base).__name__}, batch shape {self.batch_shape}>"
        return f"Truncated({self.base!r}, {self.low:g}, {self.high:g})"

    @cached_property
    def _ends(self) -> tuple[Floats, Floats]:
        return self._link.to_real(self.low), self._link.to_real(self.high)

    @cached_property
    def _log_mass(self) -> Floats:
        """The log of the probability that `base` gives to the range."""
        return self._log_between(*self._ends)

    def _log_between(self, start: Floats, stop: Floats) -> Floats:
        """A difference of the smaller tails, which keeps its digits however far out it is."""
        log_tail = self.base._link_log_tail
        above = log_tail(start, True)
        upper = above < LOG_HALF
        whole = np.where(upper, above, log_tail(stop, False))
        beyond = np.where(upper, log_tail(stop, True), log_tail(start, False))
        return np.where(start < stop, whole + log1m_exp(np.fmin(beyond - whole, 0)), -np.inf)

    def _support(self) -> tuple[Floats, Floats]:
        return self.low, self.high

    def _link_logpdf(self, z: Floats) -> Floats:
        inside = (z >= self._ends[0]) & (z <= self._ends[1])
        return np.where(inside, self.base._link_logpdf(z) - self._log_mass, -np.inf)

    def _logpdf(self, x: Floats) -> Floats:
        inside = (x >= self.low) & (x <= self.high)
        return np.where(inside, self.base._logpdf(x) - self._log_mass, -np.inf)

    def _link_log_tail(self, z: Floats, upper: bool) -> Floats:
        start, stop = self._ends
        z = np.clip(z, start, stop)
        part = self._log_between(z, stop) if upper else self._log_between(start, z)
        return np.minimum(part - self._log_mass, 0.0)

    def _link_tail(self, z: Floats, upper: bool) -> Floats:
        return np.exp(self._link_log_tail(z, upper))

    def _landmarks(self, scores: Floats) -> Floats:
        # The score in `base` of the same quantile, from the side on which the range lies.
        start, stop = self._ends
        upper = self.base._link_log_tail(start, True) < LOG_HALF
        beyond = np.where(
            upper, self.base._link_log_tail(stop, True), self.base._link_log_tail(start, False)
        )
        sign = np.where(upper, -1.0, 1.0)
        log_tail = np.logaddexp(beyond, self._log_mass + special.log_ndtr(sign * scores))
        marks = self.base._landmarks(sign * special.ndtri_exp(np.minimum(log_tail, -1e-300)))
        # Those can fall beyond a cut, and a search that starts on it takes a hundred steps.
        for side in (False, True):
            near, change = self._near_cut(special.ndtr(-scores if side else scores), side)
            marks = np.where(change < _ROUGHLY_LEVEL, near, marks)
        return np.clip(marks, start, stop)

    def _near_cut(self, mass: Floats, upper: bool) -> tuple[Floats, Floats]:
        """The point with this mass between it and a cut, if the density were nearly level there.

        Also how much the log density changes on the way. The gap's relative error is its square.
        """
        end = self._ends[upper]
        height = self._link_logpdf(end)
        gap = (-1.0 if upper else 1.0) * mass * np.exp(-height)
        middle, far = (self._link_logpdf(end + share * gap) - height for share in (0.5, 1.0))
        average = (4 * middle + far) / 6  # Simpson's rule
        return end + gap * (1 - average), np.maximum(abs(middle), abs(far))

    def _link_quantile(self, p: Floats, upper: bool) -> Floats:
        return np.clip(super()._link_quantile(p, upper), *self._ends)

    def _solve_tail(self, positions: Indices, mass: Floats, upper: bool) -> Floats:
        # Just inside a cut, the tail is a difference that is lost to rounding.
        quantiles, change = self._take(positions)._near_cut(mass, upper)
        sloped = ~(change < _LEVEL)
        if sloped.any():
            quantiles[sloped] = super()._solve_tail(positions[sloped], mass[sloped], upper)
        return quantiles

    def _quantile(self, p: Floats, upper: bool) -> Floats:
        return np.clip(super()._quantile(p, upper), self.low, self.high)

    def _edges(self) -> Floats:
        # Rough landmarks can miss a range far out in a tail, so these are true quantiles.
        scores = np.linspace(-_LAST_SCORE, _LAST_SCORE, 9).reshape(-1, *(1,) * np.ndim(self.low))
        return np.sort(np.moveaxis(self._link_quantile(special.ndtr(scores), False), 0, -1))

    def _about(self, centre: Floats, power: int) -> Floats:
        """E[(X - centre)^power], whose error is small beside the spread and not just the size."""
        flat, centres = self._flat, np.reshape(centre, -1)
        edges = flat._edges()

        def integrand(rows: Indices, nodes: Floats) -> Floats:
            gaps = self._link.from_real(nodes.T) - centres[rows]
            return (np.exp(flat._take(rows)._link_logpdf(nodes.T)) * gaps**power).T

        # Far from zero or far out in a tail, the density is known to fewer digits.
        spacing = np.spacing(abs(edges[:, 4])) / (edges[:, 5] - edges[:, 3])
        rounding = np.fmax(spacing, np.spacing(abs(flat._log_mass))).max(initial=0)
        tolerance = float(np.clip(30 * rounding, 1e-8, 1e-2))
        return integrate(integrand, edges, tolerance).reshape(self.batch_shape)

    def _mean(self) -> Floats:
        median = self._quantile(np.array(0.5), False)
        return median + self._about(median, 1)

    def _var(self) -> Floats:
        return self._about(self._mean(), 2)

    def _mode(self) -> Floats:
        return np.clip(self.base._mode(), self.low, self.high)
