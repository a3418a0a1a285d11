"""A density of two variables, integrated row by row.

Each value of the outer variable s has its own grid in the inner variable t, centred and scaled on
that row's peak, so the nodes follow a ridge or a funnel wherever it goes.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from posterity.errors import AccuracyError
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.peaks import NEGLIGIBLE_DROP, Ridge, climb, highest_peak, locate
from posterity.numerics.special import log_sum_exp, softplus
from posterity.numerics.trapezoid import Grid, trapezoid

# In logs and logits, a conjugate posterior is analytic within π/2 of the real line.
MAX_STEP = 0.5
_INNER_STEP, _OUTER_STEP = 0.67, 0.62  # in sds; the outer variable is the more skewed
_SDS_COVERED = 7.0
_LADDER_STEP = 1.0
_MOST_TILT = 12.0
_BLOCK, _MOST_ROWS, _MOST_POINTS = 4096, 3000, 500_000
_CLOSENESS = (1.0, 0.7, 0.4)


class Rows(NamedTuple):
    """A quadrature rule in rows: s (rows,), with t and normalised log weights (rows, n)."""

    s: Floats
    t: Floats
    log_weights: Floats


class Integral(NamedTuple):
    """A rule for a density, the log of its integral, and the estimated relative error."""

    rows: Rows
    log_total: float
    error: float


@dataclass
class Surface:
    """An unnormalised density of (t, s), with few peaks in t for each s: by default, one.

    Attributes:
        log_density: Takes t (rows, n) and s (rows, 1).
        guess: A centre and an sd of t, for each s.
        low: Where to start looking for the peak in s.
        high: Past this, the density is a smooth function of exp(-s / 2), so the steps can grow.
        fixed_t: The value of t, if it is not a variable.
        fixed_s: Likewise for s.
        peaks_in_t: The places and sds (2, m) of any further peaks that there may be.
        peaks_in_s: Likewise for s.
        span: Values of s that are known to span all the mass, which spare the search for it.
    """

    log_density: Callable[[Floats, Floats], Floats]
    guess: Callable[[Floats], tuple[Floats, Floats]]
    low: float
    high: float
    fixed_t: float | None = None
    fixed_s: float | None = None
    peaks_in_t: Floats | None = None
    peaks_in_s: Floats | None = None
    span: Floats | None = None
    _climbed: list[tuple[Floats, Ridge]] = field(default_factory=list)
    _closeness: float = 1.0

    def ridge(self, s: Floats, probe: float = 1.0) -> Ridge:
        """The peak in t at each s."""
        if self.fixed_t is not None:
            t = np.full(len(s), self.fixed_t)
            return Ridge(t, np.ones(len(s)), self.log_density(t[:, None], s[:, None])[:, 0])
        if self.peaks_in_t is None:
            ridge = climb(self._rows(s), *self._start(s), probe=probe)
        else:
            every = self._every_peak(s, probe)
            ridge = Ridge(*every[:, every[2].argmax(axis=0), np.arange(len(s))])
        self._climbed = [*self._climbed, (s, ridge)]
        return ridge

    def _every_peak(self, s: Floats, probe: float) -> Floats:
        """The ridges (3, starts, rows) reached from the guess, and from each of `peaks_in_t`."""
        assert self.peaks_in_t is not None
        starts = [self.guess(s), *self.peaks_in_t.T[..., None].repeat(len(s), axis=2)]
        return np.stack([climb(self._rows(s), *start, probe=probe) for start in starts], axis=1)

    def _start(self, s: Floats) -> tuple[Floats, Floats]:
        if not self._climbed:
            return self.guess(s)
        known = np.concatenate([[s, *ridge] for s, ridge in self._climbed], axis=1)
        # Rows far below the top were abandoned on the way, and their peaks can lie anywhere.
        known = known[:, known[3] >= known[3].max() - 2 * NEGLIGIBLE_DROP]
        known_s, centre, scale, _ = known[:, known[0].argsort()]
        return np.interp(s, known_s, centre), np.exp(np.interp(s, known_s, np.log(scale)))

    def _rows(self, s: Floats) -> Callable[[Indices, Floats], Floats]:
        return lambda rows, t: self.log_density(t, s[rows, None])

    def grid(self, s: Floats, log_scale: Floats | None = None) -> Grid:
        """A grid in t for each s.

        Each row is accurate in itself or, given a `log_scale` to add to it, as part of the whole.
        """
        offsets = np.zeros((len(s), 1)) if log_scale is None else log_scale[:, None]
        if self.fixed_t is not None:
            centre, _, height = self.ridge(s)
            return Grid(centre[:, None], height[:, None] + offsets, 0.0)
        # Peaks between known ones need no search: a grid that is off centre widens itself.
        centre, scale = self._start(s) if self._climbed else self.ridge(s)[:2]
        low, high = centre - _SDS_COVERED * scale, centre + _SDS_COVERED * scale
        if self.peaks_in_t is not None:
            low, high, scale = self._around_peaks(s)
        return trapezoid(
            lambda rows, t: self._in_blocks(t, s[rows, None]) + offsets[rows],
            low,
            high,
            self._closeness * np.minimum(_INNER_STEP * scale, MAX_STEP),
            separately=log_scale is None,
        )

    def _around_peaks(self, s: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's range and least sd, over all the peaks that have mass there."""
        centres, scales, heights = self._every_peak(s, 1.0)
        masses = heights + np.log(scales)
        reach = np.where(masses >= masses.max(axis=0) - NEGLIGIBLE_DROP, scales, np.nan)
        low, high = centres - _SDS_COVERED * reach, centres + _SDS_COVERED * reach
        return np.fmin.reduce(low), np.fmax.reduce(high), np.fmin.reduce(reach)

    def _in_blocks(self, t: Floats, s: Floats) -> Floats:
        """`log_density` on a grid, in bounded time and memory."""
        if t.size <= _BLOCK:
            return self.log_density(t, s)
        if t.size > _MOST_POINTS:
            raise AccuracyError("A posterior is too spread out or too rough to integrate.")
        parts = min(t.size // _BLOCK + 1, len(t))
        blocks = zip(np.array_split(t, parts), np.array_split(s, parts), strict=True)
        return np.concatenate([self.log_density(*block) for block in blocks])

    def _stretch(self, x: Floats) -> tuple[Floats, Floats]:
        """The s for each equally spaced x, and log ds/dx."""
        growth = np.exp(np.minimum(x - self.high, 5.0))
        return x + growth, np.log1p(growth)

    def _unstretch(self, s: Floats) -> Floats:
        return np.asarray(s - special.wrightomega(s - self.high))

    def between(self, s: Floats) -> tuple[Floats, Floats]:
        """Rows twice as close as those that `integrate` placed at `s`, and their log steps."""
        if len(s) == 1:
            return s, np.zeros(1)
        first, last = self._unstretch(s[[0, -1]])
        return self._stretch(np.linspace(first, last, 2 * len(s) - 1))

    def _ladder(self, step: float) -> Floats:
        if self.span is not None:
            return self._unstretch(self.span)
        ladder = np.arange(self.high + 4.0, self.low - step, -step)[::-1]
        if self.peaks_in_s is None:
            return ladder
        places, sds = self.peaks_in_s
        return np.union1d(ladder, self._unstretch(places + sds * np.array([[-2], [0], [2]])))

    def integrate(
        self, tilt: Callable[[Floats], Floats] = np.zeros_like, tolerance: float = 1e-6
    ) -> Integral:
        """Place nodes over the whole density, ever closer until they are within the tolerance.

        They also cover the density times exp(tilt(s)), so that a moment with a slow tail is right.
        """
        for closeness in _CLOSENESS:
            self._closeness = closeness
            integral = self._integrate(tilt)
            s, _, log_weights = integral.rows
            moment = np.exp(log_weights + tilt(s)[:, None]).sum()
            if moment > _MOST_TILT:  # it dwarfed the density itself, whose tails were lost
                tilt = partial(_scaled_down, tilt, np.log(moment))
                integral = self._integrate(tilt)
            if integral.error <= tolerance:
                return integral
        raise AccuracyError("The hyperparameters' posterior is too rough to integrate.")

    def _integrate(self, tilt: Callable[[Floats], Floats]) -> Integral:
        if self.fixed_s is not None:
            s = np.array([self.fixed_s])
            return _normalised(s, self.grid(s), 0.0)

        def laplace(x: Floats) -> Floats:
            s, log_slope = self._stretch(x)
            ridge = self.ridge(s)
            return ridge.height + np.log(ridge.scale) + log_slope + tilt(s)

        grids = []

        def exact(_: Indices, x: Floats) -> Floats:
            if x.size > _MOST_ROWS:
                raise AccuracyError("A posterior is too spread out or too rough to integrate.")
            s, log_slope = self._stretch(x[0])
            grids.append(self.grid(s, log_slope + tilt(s)))
            return log_sum_exp(grids[-1].log_weights)[None]

        low, high, scale = locate(laplace, self._ladder(_LADDER_STEP))
        step = self._closeness * min(_OUTER_STEP * scale, 0.8 * MAX_STEP)
        if high - low > _MOST_ROWS * step:  # no peak, but a kink in the rough estimate above
            step = 10 * (high - low) / _MOST_ROWS
        outer = trapezoid(exact, np.array([low]), np.array([high]), np.array([step]))
        x, inner = outer.points[0], grids[-1]
        s = self._stretch(x)[0]
        log_weights = inner.log_weights + (np.log(x[1] - x[0]) - tilt(s))[:, None]
        return _normalised(s, inner._replace(log_weights=log_weights), outer.error)

    def maximum(self) -> tuple[float, float, float]:
        """The highest point (t, s, log density); s is infinite if the density rises to the end."""
        s = self.fixed_s
        edge = 0.0
        if s is None:
            ladder = self._ladder(_LADDER_STEP / 2)
            x = highest_peak(lambda x: self.ridge(self._stretch(x)[0], 0.01).height, ladder)
            edge = -np.inf if x == ladder[0] else np.inf if x > self.high + 3 else 0.0
            s = float(self._stretch(np.array(ladder[-1] if edge > 0 else x))[0])
        self.ridge(np.array([s]), 0.01)
        ridge = self.ridge(np.array([s]), 1e-3)
        return float(ridge.centre[0]), s + edge, float(ridge.height[0])


def _scaled_down(tilt: Callable[[Floats], Floats], log_factor: Floats, s: Floats) -> Floats:
    return softplus(tilt(s) - log_factor)


def _normalised(s: Floats, grid: Grid, outer_error: float) -> Integral:
    log_total = float(log_sum_exp(grid.log_weights.reshape(-1)))
    rows = Rows(s, grid.points, grid.log_weights - log_total)
    return Integral(rows, log_total, grid.error + outer_error)
