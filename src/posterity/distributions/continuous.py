"""Everything that follows from a density and its tails on the real line of a link."""

from abc import abstractmethod
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.polynomial import laguerre
from scipy import special

from posterity.distributions.base import Distribution, Function
from posterity.distributions.links import Link
from posterity.distributions.region import Pieces, pieces_in_chunks
from posterity.numerics.arrays import Floats, Indices, in_chunks
from posterity.numerics.quadrature import integrate
from posterity.numerics.roots import solve_increasing
from posterity.numerics.special import log1m_exp

if TYPE_CHECKING:
    from posterity.distributions.level_sets import Survey
    from posterity.distributions.maps import Map

EDGE_SCORES = np.array([-8.0, -5.5, -3.3, -1.6, 0.0, 1.6, 3.3, 5.5, 8.0])

_GRID_STEPS = np.arange(8) / 8
_SURVEY_CHUNK = 2048
_UNDERFLOW = 1e-280
_LAGUERRE_NODES, _LAGUERRE_WEIGHTS = laguerre.laggauss(12)
_D = TypeVar("_D", bound=Distribution)


class Continuous(Distribution):
    """A distribution with a density.

    A subclass gives `_link`, `_link_logpdf` and `_link_tail`, the density and tails of
    z = link.to_real(x), and `_landmarks`. It overrides the rest where it has closed forms.
    """

    @abstractmethod
    def _link_logpdf(self, z: Floats) -> Floats: ...

    @abstractmethod
    def _link_tail(self, z: Floats, upper: bool) -> Floats: ...

    @abstractmethod
    def _landmarks(self, scores: Floats) -> Floats:
        """Rough quantiles of z at normal scores, which broadcast against the batch."""

    def _link_log_tail(self, z: Floats, upper: bool) -> Floats:
        return np.log(self._link_tail(z, upper))

    def _edges(self) -> Floats:
        """Sorted values of z (*batch, m): first panels for all but 1e-12 of the probability."""
        scores = EDGE_SCORES.reshape(-1, *(1,) * len(self.batch_shape))
        marks = self._landmarks(scores)
        return marks.transpose(*range(1, marks.ndim), 0)

    def _link_support(self) -> tuple[Floats, Floats]:
        """The ends of the support in z. Where they are finite, the density has a cliff."""
        low, high = self._support()
        return self._link.to_real(np.asarray(low)), self._link.to_real(np.asarray(high))

    def _divergent_moment(self, order: int) -> Floats:
        """A moment that heavy tails spoil: infinite, or undefined if they pull both ways."""
        one_sided = order % 2 == 0 or np.isfinite(self._support()[0]).all()
        return np.full(self.batch_shape, np.inf if one_sided else np.nan)

    def _marks(self) -> Floats:
        return self._link.from_real(self._edges())

    def _support(self) -> tuple[Floats | float, Floats | float]:
        low, high = self._link.from_real(np.array([-np.inf, np.inf]))
        return low, high

    def _log_height(self, z: Floats) -> Floats:
        """The log density of x, as a function of z."""
        return self._link_logpdf(z) - self._link.log_jacobian(z)

    def _logpdf(self, x: Floats) -> Floats:
        z = self._link.to_real(x)
        log_density = self._log_height(z)
        inside = np.isfinite(z)
        return (
            log_density if inside.all() else np.where(inside, log_density, self._logpdf_at_ends(x))
        )

    def _logpdf_at_ends(self, x: Floats) -> Floats | float:
        """The log density's limit where x is an end of the support, and -inf beyond.

        Without a closed form, the limit follows from whether the density has levelled off by the
        end of its grid.
        """
        low, high = self._support()
        at_end = ((x == low) | (x == high)) & np.isfinite(x) & np.isinf(self._link.to_real(x))
        if not at_end.any():
            return -np.inf
        flat = self._flat
        grid = flat._grid()
        seen = np.isfinite(flat._log_height(grid.T).T)
        first, last = np.where(seen, grid, np.inf).min(1), np.where(seen, grid, -np.inf).max(1)
        z = np.where(x == low, first.reshape(self.batch_shape), last.reshape(self.batch_shape))
        places = np.stack([z, z + np.where(x == low, 1.0, -1.0)])
        # Where the link does not stretch the end to infinity, close in on it by factors instead.
        end = np.where(x == low, *self._link_support())
        near = np.where(x == low, 1e-8, -1e-8) * (last - first).reshape(self.batch_shape)
        outer, inner = self._log_height(
            np.where(np.isfinite(end), np.stack([end + near, end + np.e * near]), places)
        )
        limit = np.where(abs(outer - inner) < 1e-4, outer, np.where(outer > inner, np.inf, -np.inf))
        return np.where(at_end, limit, -np.inf)

    def _tail(self, x: Floats, upper: bool) -> Floats:
        return self._link_tail(self._link.to_real(x), upper)

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        return self._link_log_tail(self._link.to_real(x), upper)

    def _tail_at(self, z: Floats, link: Link, upper: bool) -> Floats:
        return self._link_tail(z, upper) if link == self._link else super()._tail_at(z, link, upper)

    def _quantile(self, p: Floats, upper: bool) -> Floats:
        return self._link.from_real(self._link_quantile(p, upper))

    def _link_quantile(self, p: Floats, upper: bool) -> Floats:
        """Newton's method on the log of the smaller tail, which is nearly linear in z."""
        positions, p, shape = self._align(p)
        quantiles = np.empty(p.size)
        flipped = p > 0.5
        for chosen, side, mass in ((~flipped, upper, p), (flipped, not upper, 1 - p)):
            if chosen.any():
                quantiles[chosen] = self._solve_tail(positions[chosen], mass[chosen], side)
        return quantiles.reshape(shape)

    def _solve_tail(self, positions: Indices, mass: Floats, upper: bool) -> Floats:
        sign = -1.0 if upper else 1.0

        def solve(chunk: slice) -> Floats:
            members, log_mass = self._take(positions[chunk]), np.log(mass[chunk])

            def equation(rows: Indices, z: Floats) -> tuple[Floats, Floats]:
                unsolved = rows_of(members, rows)
                log_tail = unsolved._link_log_tail(z, upper)
                slope = np.exp(unsolved._link_logpdf(z) - log_tail)
                # Between two peaks the slope would fling a step far out, into rounding noise.
                usable = (slope * step[rows] > 1e-7) & (log_tail > -1e10)
                return sign * (log_tail - log_mass[rows]), np.where(usable, slope, np.nan)

            scores = sign * special.ndtri(mass[chunk])
            start, beside = members._landmarks(np.stack([scores, scores + 1]))
            step = np.maximum(abs(beside - start), 1e-15 * abs(start) + 1e-300)
            return solve_increasing(equation, start, step=step)

        return in_chunks(solve, positions.size, 8192)

    def _expect(self, function: Function, marks: Floats | None = None) -> Floats:
        edges = self._edges()
        if marks is not None:
            extra = np.clip(self._link.to_real(marks), edges[:, :1], edges[:, -1:])
            edges = np.sort(np.concatenate([edges, extra], axis=1))

        def integrand(rows: Indices, nodes: Floats) -> Floats:
            # Transposed, the batch is the last axis, as broadcasting wants.
            density = np.exp(rows_of(self, rows)._link_logpdf(nodes.T))
            return np.where(density > 0, density * function(rows, nodes.T, self._link), 0.0).T

        return integrate(integrand, edges, 1e-8, floor=1e-300 if marks is None else 1e-6)

    def _entropy(self) -> Floats:
        flat = self._flat
        if not self.size:
            return np.empty(self.batch_shape)

        def integrand(rows: Indices, nodes: Floats) -> Floats:
            log_density = rows_of(flat, rows)._link_logpdf(nodes.T)
            density, surprise = np.exp(log_density), flat._link.log_jacobian(nodes.T) - log_density
            return np.where((density > 0) & np.isfinite(surprise), density * surprise, 0.0).T

        return integrate(integrand, flat._edges(), 1e-8, floor=1.0).reshape(self.batch_shape)

    def _grid(self) -> Floats:
        """Sorted values of z (rows, m) that show every peak and dip of a flat batch's density."""
        edges = self._edges()
        inner = edges[:, :-1, None] + np.diff(edges)[..., None] * _GRID_STEPS
        return np.concatenate([inner.reshape(len(edges), -1), edges[:, -1:]], axis=1)

    def _survey(self, rows: slice) -> "Survey":
        from posterity.distributions.level_sets import Survey

        return Survey(self._take(self._positions.reshape(-1)[rows]))

    def _mode(self) -> Floats:
        if not self.size:
            return np.empty(self.batch_shape)
        chunk = _SURVEY_CHUNK // self._cost
        modes = in_chunks(lambda rows: self._survey(rows).mode(), self.size, chunk)
        return modes.reshape(self.batch_shape)

    def _hpd(self, level: float) -> Pieces:
        return self._level_set(level)

    def _level_set(self, level: Floats | float) -> Pieces:
        """The general method for `_hpd`, at a level that may differ between members."""
        levels = np.broadcast_to(level, self.batch_shape).reshape(-1)
        chunk = _SURVEY_CHUNK // self._cost
        return pieces_in_chunks(lambda r: self._survey(r).hpd(levels[r]), self.batch_shape, chunk)

    def _transform(self, function: "Map") -> Distribution:
        from posterity.distributions.transformed import Transformed

        return Transformed(self, function)


class ExponentialTails(Continuous):
    """A distribution whose log density on its link is nearly linear far out in both tails.

    That gives log tails far below the smallest double from a short Gauss–Laguerre rule. It is also
    an exponential family: `_link_logpdf(z)` less its value at `about` is the sum of two
    coefficients times two features of z, which every member shares.
    """

    @property
    @abstractmethod
    def _centre(self) -> Floats:
        """The mode on the link's scale."""

    @abstractmethod
    def _coefficients(self, about: Floats) -> tuple[Floats, Floats]:
        """The first is about the size of the terms that cancel, for each unit of z."""

    @staticmethod
    @abstractmethod
    def _features(about: Floats, z: Floats) -> tuple[Floats, Floats]: ...

    @abstractmethod
    def _link_slope(self, z: Floats) -> Floats:
        """The derivative of `_link_logpdf`."""

    def _link_log_tail(self, z: Floats, upper: bool) -> Floats:
        tail = self._link_tail(z, upper)
        log_tail = np.asarray(np.log(tail))
        far = (tail < _UNDERFLOW) & np.isfinite(z)
        near_one = tail > 0.999
        if far.any() or near_one.any():
            positions, z, _ = self._align(z)
            far, near_one, flat = far.reshape(-1), near_one.reshape(-1), log_tail.reshape(-1)
            flat[far] = self._take(positions[far])._far_log_tail(z[far])
            other = self._take(positions[near_one])._link_tail(z[near_one], not upper)
            flat[near_one] = log1m_exp(np.log(other))
            return flat.reshape(log_tail.shape)
        return log_tail

    def _far_log_tail(self, z: Floats) -> Floats:
        slope, here = self._link_slope(z), self._link_logpdf(z)
        nodes = _LAGUERRE_NODES[:, None]
        bend = np.exp(self._link_logpdf(z - nodes / slope) - here + nodes)
        # Past 1e10 the differences are rounding noise, and the bend is below the last digit.
        correction = np.where(here > -1e10, np.log(_LAGUERRE_WEIGHTS @ bend), 0.0)
        return np.where(here > -np.inf, here - np.log(abs(slope)) + correction, -np.inf)


def rows_of(flat: _D, rows: Indices) -> _D:
    """The members of a flat batch at `rows`, without a copy when that is all of them."""
    whole = len(rows) == flat.size and (rows == flat._positions).all()
    return flat if whole else flat._take(rows)


def log_gamma_offset(scaled_score: Floats) -> Floats:
    """How far log X lies from its mode at a normal score, for X ~ Gamma; roughly.

    The argument is the score divided by the square root of the shape.
    """
    w = abs(scaled_score)
    half_square = 0.5 * w * w
    below = np.expm1(-w - half_square / 3) - half_square
    return np.where(scaled_score > 0, np.log1p(w + half_square), below)
