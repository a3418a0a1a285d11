"""A density of two variables, integrated row by row.

Each value of the outer variable s has its own grid in the inner variable t, centred and scaled on
that row's peak, so the nodes follow a ridge or a funnel wherever it goes.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import special

from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.peaks import NEGLIGIBLE_DROP, Ridge, climb, highest_peak, locate
from posterity.numerics.special import log_sum_exp
from posterity.numerics.trapezoid import Grid, trapezoid

# In logs and logits, a conjugate posterior is analytic within π/2 of the real line.
MAX_STEP = 0.5
_INNER_STEP, _OUTER_STEP = 0.67, 0.62  # in sds; the outer variable is the more skewed
_SDS_COVERED = 7.0
_LADDER_STEP = 1.5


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
    """An unnormalised density of (t, s), with a single peak in t for each s.

    Attributes:
        log_density: Takes t (rows, n) and s (rows, 1).
        guess: A centre and an sd of t, for each s.
        low: Where to start looking for the peak in s.
        high: Past this, the density is a smooth function of exp(-s / 2), so the steps can grow.
        fixed_t: The value of t, if it is not a variable.
        fixed_s: Likewise for s.
    """

    log_density: Callable[[Floats, Floats], Floats]
    guess: Callable[[Floats], tuple[Floats, Floats]]
    low: float
    high: float
    fixed_t: float | None = None
    fixed_s: float | None = None
    _climbed: list[tuple[Floats, Ridge]] = field(default_factory=list)

    def ridge(self, s: Floats, probe: float = 1.0) -> Ridge:
        """The peak in t at each s."""
        if self.fixed_t is not None:
            t = np.full(len(s), self.fixed_t)
            return Ridge(t, np.ones(len(s)), self.log_density(t[:, None], s[:, None])[:, 0])
        ridge = climb(self._rows(s), *self._start(s), probe=probe)
        self._climbed = [*self._climbed, (s, ridge)]
        return ridge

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
        reach = _SDS_COVERED * scale
        return trapezoid(
            lambda rows, t: self.log_density(t, s[rows, None]) + offsets[rows],
            centre - reach,
            centre + reach,
            np.minimum(_INNER_STEP * scale, MAX_STEP),
            separately=log_scale is None,
        )

    def _stretch(self, x: Floats) -> tuple[Floats, Floats]:
        """The s for each equally spaced x, and log ds/dx."""
        growth = np.exp(np.minimum(x - self.high, 5.0))
        return x + growth, np.log1p(growth)

    def between(self, s: Floats) -> tuple[Floats, Floats]:
        """Rows twice as close as those that `integrate` placed at `s`, and their log steps."""
        if len(s) == 1:
            return s, np.zeros(1)
        first, last = s[[0, -1]] - special.wrightomega(s[[0, -1]] - self.high)
        return self._stretch(np.linspace(first, last, 2 * len(s) - 1))

    def _ladder(self, step: float) -> Floats:
        return np.arange(self.high + 4.0, self.low - step, -step)[::-1]

    def integrate(self, tilt: Callable[[Floats], Floats] = np.zeros_like) -> Integral:
        """Place nodes over the whole density.

        They also cover the density times exp(tilt(s)), so that a moment with a slow tail is right.
        """
        if self.fixed_s is not None:
            s = np.array([self.fixed_s])
            return _normalised(s, self.grid(s), 0.0)

        def laplace(x: Floats) -> Floats:
            s, log_slope = self._stretch(x)
            ridge = self.ridge(s)
            return ridge.height + np.log(ridge.scale) + log_slope + tilt(s)

        grids = []

        def exact(_: Indices, x: Floats) -> Floats:
            s, log_slope = self._stretch(x[0])
            grids.append(self.grid(s, log_slope + tilt(s)))
            return log_sum_exp(grids[-1].log_weights)[None]

        low, high, scale = locate(laplace, self._ladder(_LADDER_STEP))
        step = min(_OUTER_STEP * scale, 0.8 * MAX_STEP)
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
            ladder = self._ladder(_LADDER_STEP / 3)
            x = highest_peak(lambda x: self.ridge(self._stretch(x)[0], 0.01).height, ladder)
            edge = -np.inf if x == ladder[0] else np.inf if x > self.high + 3 else 0.0
            s = float(self._stretch(np.array(ladder[-1] if edge > 0 else x))[0])
        self.ridge(np.array([s]), 0.01)
        ridge = self.ridge(np.array([s]), 1e-3)
        return float(ridge.centre[0]), s + edge, float(ridge.height[0])


def _normalised(s: Floats, grid: Grid, outer_error: float) -> Integral:
    log_total = float(log_sum_exp(grid.log_weights.reshape(-1)))
    rows = Rows(s, grid.points, grid.log_weights - log_total)
    return Integral(rows, log_total, grid.error + outer_error)
