"""A function of two independent quantities, as a distribution in its own right."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from posterity.distributions.base import Distribution
from posterity.distributions.continuous import EDGE_SCORES, Continuous, rows_of
from posterity.distributions.expectation import is_smooth, log_expect, log_tail_at, marks_on
from posterity.distributions.hermite import solve_on_nodes
from posterity.distributions.links import LOGIT, Link
from posterity.distributions.mixture import Mixture
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.roots import solve_increasing
from posterity.numerics.special import log1m_exp

_CENTRAL = 0.499


class _CostlyDensity(Continuous):
    """A distribution whose density costs more than its tail, so that quantiles do without it."""

    @abstractmethod
    def _log_side(self, z: Floats, upper: bool) -> Floats:
        """`_link_log_tail`, without its care for probabilities near one."""

    def _link_quantile(self, p: Floats, upper: bool) -> Floats:
        # One tail serves all central levels, so that both ends of an interval share each pass.
        if np.all(abs(p - 0.5) < _CENTRAL):
            positions, p, shape = self._align(p)
            return self._solve_tail(positions, p, upper).reshape(shape)
        return super()._link_quantile(p, upper)

    def _solve_tail(self, positions: Indices, mass: Floats, upper: bool) -> Floats:
        members = self._take(positions)
        return members._search(
            lambda rows, z: rows_of(members, rows)._log_side(z, upper), mass, upper
        )

    def _search(
        self, log_tail: Callable[[Indices, Floats], Floats], mass: Floats, upper: bool
    ) -> Floats:
        """The secant method on a flat batch's normal scores, which are nearly linear in z."""
        sign = -1.0 if upper else 1.0
        scores = sign * special.ndtri(mass)
        start, beside = self._landmarks(np.stack([scores, scores + 0.1]))
        step = np.maximum(10 * abs(beside - start), 1e-15 * abs(start) + 1e-300)
        first_slope = [1 / step]

        def equation(rows: Indices, z: Floats) -> tuple[Floats, Floats | None]:
            reached = sign * special.ndtri_exp(log_tail(rows, z))
            return reached - scores[rows], first_slope.pop() if first_slope else None

        return solve_increasing(equation, start, step=step, tolerance=1e-7)


class Combination(_CostlyDensity):
    """X = h(A, B), where any two of X, A and B fix the third.

    Its tails are E[P(A is beyond the value that X and B fix)]. Its density can be an expectation
    over either A or B, and each is singular where the other's density is. So the two share the
    work, each point going mostly to the one whose density is higher there, which leaves both
    integrands bounded (the balance heuristic of Veach and Guibas 1995).
    """

    a: Distribution
    b: Distribution

    def __init__(self, a: Distribution, b: Distribution) -> None:
        self._assign(a=a, b=b, batch_shape=a.batch_shape)

    @abstractmethod
    def _partner(self, own: Floats, link: Link, z: Floats, of_a: bool) -> tuple[Floats, Link]:
        """The value of B (if `of_a`) or of A that gives X at `z`, when the other is at `own`.

        `own` is on the real line of `link`, and the answer on that of the link returned.
        """

    @abstractmethod
    def _log_slopes(self, a: Floats, b: Floats) -> tuple[Floats | float, Floats | float]:
        """log |∂a/∂z| at fixed b, and log |∂b/∂z| at fixed a."""

    def _log_tail_given(
        self, own: Floats, link: Link, z: Floats, of_a: bool, upper: bool
    ) -> Floats:
        """X's tail at `z` when A (if `of_a`) or B is at `own`. X rises with A and falls with B."""
        other = self.b if of_a else self.a
        return log_tail_at(other, *self._partner(own, link, z, of_a), upper != of_a)

    def _shift(self, z: Floats) -> float:
        """The most that is added to A or B to find its partner."""
        return 0.0

    def _between_rates(self, link: Link, of_a: bool) -> bool:
        """Whether a value on `link` and its partner are both rates, held as logits."""
        return link == LOGIT and (self.b if of_a else self.a)._link == LOGIT

    def _take(self, positions: Indices) -> Self:
        return type(self)(self.a._take(positions), self.b._take(positions))

    def __repr__(self) -> str:
        return self._in_numbers()

    def _edges(self) -> Floats:
        # Landmarks only start a search: they can stop well short of the tails.
        levels = special.ndtr(0.9 * EDGE_SCORES).reshape(-1, *(1,) * len(self.batch_shape))
        return np.sort(np.moveaxis(self._link_quantile(levels, False), 0, -1))

    def _flat_at(self, z: Floats) -> tuple[Self, Floats, tuple[int, ...]]:
        positions, z, shape = self._align(np.asarray(z))
        return self._take(positions), np.where(np.isfinite(z), z, 0.0), shape

    def _marks_of(self, z: Floats, link: Link, of_a: bool) -> Floats:
        """Where A's marks (if `of_a`) put B, or B's marks put A, on the real line of `link`."""
        source = self.a if of_a else self.b
        own = marks_on(source, source._link)
        marks, own_link = self._partner(own, source._link, z[:, None], of_a)
        marks = marks if own_link == link else link.to_real(own_link.from_real(marks))
        return np.where(np.isnan(marks), np.inf, marks)

    def _log_side(self, z: Floats, upper: bool) -> Floats:
        flat, at, shape = self._flat_at(z)

        of_a = is_smooth(self.b) and not is_smooth(self.a)  # steps are summed, and not integrated

        def log_tail(rows: Indices, own: Floats, link: Link) -> Floats:
            return rows_of(flat, rows)._log_tail_given(own, link, at[rows], of_a, upper)

        logs = log_expect(
            flat.a if of_a else flat.b,
            log_tail,
            lambda link: flat._marks_of(at, link, not of_a),
            self._shift(at),
        )
        at_infinity = np.where((z > 0) == upper, -np.inf, 0.0)
        return np.where(np.isfinite(z), np.minimum(logs.reshape(shape), 0.0), at_infinity)

    def _solve_tail(self, positions: Indices, mass: Floats, upper: bool) -> Floats:
        """A dozen nodes serve most pairs, which is checked. The rest get adaptive panels."""
        roots = np.full(mass.shape, np.nan)
        central = abs(mass - 0.5) < _CENTRAL
        if central.any() and is_smooth(self.a) and is_smooth(self.b):
            roots[central] = solve_on_nodes(self._take(positions[central]), mass[central], upper)
        if (rough := np.isnan(roots)).any():
            roots[rough] = super()._solve_tail(positions[rough], mass[rough], upper)
        return roots

    def _width_from(self, of_a: bool) -> Floats:
        """About how far A, or B, moves X."""
        scores = np.array([[-1.0], [1.0]])
        ends = rough_quantiles(self.a if of_a else self.b, scores, self._link)
        return np.asarray(np.ptp(ends, axis=0))

    def _link_tail(self, z: Floats, upper: bool) -> Floats:
        return np.exp(self._log_side(z, upper))

    def _link_log_tail(self, z: Floats, upper: bool) -> Floats:
        logs = self._log_side(z, upper)
        near_one = logs > -1e-3
        if not near_one.any():
            return logs
        return np.where(near_one, log1m_exp(self._log_side(z, not upper)), logs)

    def _logpdf(self, x: Floats) -> Floats:
        if not isinstance(self.a, Continuous) and not isinstance(self.b, Continuous):
            raise InputError("Two discrete quantities combine to no density. Use cdf() instead.")
        return super()._logpdf(x)

    def _link_logpdf(self, z: Floats) -> Floats:
        flat, at, shape = self._flat_at(z)
        shares = np.logaddexp(flat._log_share(at, True), flat._log_share(at, False))
        return np.where(np.isfinite(z), shares.reshape(shape), -np.inf)

    def _log_share(self, z: Floats, of_a: bool) -> Floats:
        """The part of a flat batch's density that is an expectation over A, or over B."""
        own, other = (self.a, self.b) if of_a else (self.b, self.a)
        if not isinstance(other, Continuous):
            return np.full(z.shape, -np.inf)

        def balanced(rows: Indices, place: Floats, link: Link) -> Floats:
            partner, partner_link = self._partner(place, link, z[rows], of_a)
            values = link.from_real(place), partner_link.from_real(partner)
            slopes = self._log_slopes(*values) if of_a else self._log_slopes(*values[::-1])[::-1]
            here = _log_density(rows_of(own, rows), place, link) + slopes[0]
            there = _log_density(rows_of(other, rows), partner, partner_link) + slopes[1]
            harmonic = -np.logaddexp(-here, -there)
            return np.where(np.isnan(harmonic), -np.inf, harmonic)

        return log_expect(
            own, balanced, lambda link: self._marks_of(z, link, not of_a), self._shift(z)
        )

    @cached_property
    def _range(self) -> tuple[tuple[Floats, Floats], tuple[Floats, Floats]]:
        """The supports of A and of B."""
        return self.a.support(), self.b.support()


class MixedCombination(_CostlyDensity, Mixture):
    """Combinations at each of the nodes that two dependent quantities share, mixed."""

    def _log_side(self, z: Floats, upper: bool) -> Floats:
        return np.log(self._link_tail(z, upper))


def _log_density(distribution: Distribution, z: Floats, link: Link) -> Floats:
    """The log density at link.from_real(z), which is infinite at a discrete quantity's values."""
    if not isinstance(distribution, Continuous):
        return np.full(z.shape, np.inf)
    if distribution._link == link:
        return distribution._link_logpdf(z) - link.log_jacobian(z)
    return distribution._logpdf(link.from_real(z))


def rough_quantiles(distribution: Distribution, scores: Floats, link: Link) -> Floats:
    """A distribution's landmarks at normal scores, on the real line of any link."""
    if not isinstance(distribution, Continuous):
        return link.to_real(distribution._quantile(special.ndtr(np.clip(scores, -7, 7)), False))
    marks = distribution._landmarks(scores)
    own = distribution._link
    return marks if own == link else link.to_real(own.from_real(marks))


def gap_landmarks(a: Distribution, b: Distribution, scores: Floats, link: Link) -> Floats:
    """Rough quantiles of A - B on a link's real line: the two spreads add in quadrature."""
    middle = np.zeros_like(scores)
    centre_a, centre_b = rough_quantiles(a, middle, link), rough_quantiles(b, middle, link)
    spread = np.hypot(
        rough_quantiles(a, scores, link) - centre_a, rough_quantiles(b, -scores, link) - centre_b
    )
    marks: Floats = centre_a - centre_b + np.sign(scores) * np.fmin(spread, 1e300)
    return marks
