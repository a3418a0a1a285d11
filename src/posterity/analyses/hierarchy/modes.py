"""The coefficients of a regression for rates or counts, at each value of the concentration."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from posterity.analyses.hierarchy.conjugate import CountedModel
from posterity.analyses.hierarchy.responses import Response
from posterity.errors import AccuracyError, InputError, option
from posterity.numerics.arrays import Floats, in_chunks
from posterity.numerics.special import HALF_LOG_2PI

SLOPE_SD = 2.0
NARROW = 2.0
"""The widest range of s over which one polynomial gives the modes."""
_STENCIL = np.array([-1.0, 0.0, 1.0])
_PRIOR_STEP = 1e-2
_SKEW_STEP = 1e-4
_MAX_STEPS = 200
_SETTLED = 1e-14
_CHUNK = 8192
_MANY_VALUES = 500
_CHEBYSHEV = chebyshev.chebpts1(12)
_FARTHEST_ETA = 300.0
_ABSURD_SLOPE = 50 * SLOPE_SD

_Found = dict[float, Sequence[Floats]]
_Solver = Callable[[Floats], Sequence[Floats]]


class Mode(NamedTuple):
    """The peak in the coefficients, with nodes along the first axis.

    Attributes:
        covariance: The inverse of the curvature there.
        log_likelihood: At the peak, like `log_prior`.
    """

    peak: Floats
    covariance: Floats
    log_likelihood: Floats
    log_prior: Floats


class Modes:
    """Finds the peak at any log concentration s, starting from those it has already found.

    Args:
        plain: The hierarchy without covariates, for its likelihood and its prior on the mean.
        data: Each group's count, its trials or exposure, and its row of the design.
        with_prior: Whether the peak is the posterior's, and not the likelihood's.
    """

    def __init__(
        self,
        plain: CountedModel,
        response: Response,
        data: tuple[Floats, Floats, Floats],
        with_prior: bool,
    ) -> None:
        self._plain, self._response, self._with_prior = plain, response, with_prior
        self._counts, self._sizes, self._rows = data
        self._found: _Found = {}
        self._shifts: _Found = {}
        self._sampled: _Found = {}
        self._focus: tuple[float, float] | None = None

    def focus(self, low: float, high: float) -> None:
        """From now on interpolate within this range, if many groups have made it narrow."""
        if self._focus is None and 0 < high - low < NARROW:
            self._focus = (high + low) / 2, (high - low) / 2

    def start_from(self, other: "Modes") -> None:
        """Begin each search at the peaks found for a sample of the same groups."""
        self._sampled = other._found

    def __call__(self, s: Floats) -> Mode:
        """The mode at each s."""
        return Mode(*self._at(s, self._solve, self._found))

    def shift(self, s: Floats) -> Floats:
        """From the peak to the mean, to first order in the skew (Lindley 1980)."""
        return self._at(s, self._skew, self._shifts)[0]

    def _at(self, s: Floats, solve: _Solver, found: _Found) -> list[Floats]:
        if self._focus is not None and abs(s - self._focus[0]).max() <= self._focus[1] * (1 + 1e-9):
            return self._interpolated(s, *self._focus, solve, found)
        if len(np.unique(s)) < _MANY_VALUES:
            return self._solved(s, solve, found)
        middles = NARROW * np.rint(s / NARROW)
        order = middles.argsort(kind="stable")
        panels = (
            self._interpolated(s[middles == middle], middle, NARROW / 2, solve, found)
            for middle in np.unique(middles)
        )
        return [np.concatenate(parts)[order.argsort()] for parts in zip(*panels, strict=True)]

    def _interpolated(
        self, s: Floats, middle: float, half: float, solve: _Solver, found: _Found
    ) -> list[Floats]:
        known, wanted = (
            chebyshev.chebvander(x, len(_CHEBYSHEV) - 1) for x in (_CHEBYSHEV, (s - middle) / half)
        )
        weights = np.linalg.solve(known.T, wanted.T).T
        parts = self._solved(middle + half * _CHEBYSHEV, solve, found)
        return [np.tensordot(weights, part, 1) for part in parts]

    def _solved(self, s: Floats, solve: _Solver, found: _Found) -> list[Floats]:
        """The parts that `solve` gives at each s, of which `found` keeps those already known."""
        new = np.array(sorted(set(s.tolist()) - found.keys()))
        at_once = max(_CHUNK // len(self._rows), 1)
        for first in range(0, len(new), at_once):
            batch = new[first : first + at_once]
            for at, *parts in zip(batch.tolist(), *solve(batch), strict=True):
                found[at] = parts
        return list(map(np.array, zip(*(found[at] for at in s.tolist()), strict=True)))

    def _start(self, s: Floats) -> Floats:
        if not (found := self._found or self._sampled):
            start = np.zeros((len(s), self._rows.shape[1]))
            start[:, 0] = self._plain.guess(s)[0]
            return start
        known = sorted(found)
        peaks = np.array([found[at][0] for at in known])
        return np.stack([np.interp(s, known, column) for column in peaks.T], axis=1)

    def _over_groups(
        self, beta: Floats, compute: Callable[[Floats, Floats, Floats, Floats], Floats]
    ) -> Floats:
        """Add up ``compute(counts, sizes, η, rows)`` over chunks of the groups."""

        def of_chunk(chunk: slice) -> Floats:
            eta = np.clip(beta @ self._rows[chunk].T, -_FARTHEST_ETA, _FARTHEST_ETA)
            return compute(self._counts[chunk], self._sizes[chunk], eta, self._rows[chunk])[None]

        total: Floats = in_chunks(of_chunk, len(self._rows), _CHUNK).sum(axis=0)
        return total

    def _newton(self, beta: Floats, c: Floats) -> tuple[Floats, Floats]:
        """The gradient, and the inverse of the curvature, made positive where it is not."""

        def sums(y: Floats, size: Floats, eta: Floats, rows: Floats) -> Floats:
            slope, curvature = self._response.derivatives(y, size, eta, c)
            return np.concatenate([slope[:, None], curvature[:, None] * rows.T], axis=1) @ rows

        total = self._over_groups(beta, sums)
        gradient, precision = total[:, 0], total[:, 1:]
        if self._with_prior:
            left, here, right = self._plain.inner.log_density(
                beta[:, :1] + _PRIOR_STEP * _STENCIL
            ).T
            gradient[:, 0] += (right - left) / (2 * _PRIOR_STEP)
            gradient[:, 1:] -= beta[:, 1:] / SLOPE_SD**2
            precision[:, 0, 0] += (2 * here - left - right) / _PRIOR_STEP**2
            precision[:, 1:, 1:] += np.eye(beta.shape[1] - 1) / SLOPE_SD**2
        values, vectors = np.linalg.eigh(precision)
        return gradient, vectors / np.maximum(abs(values), 1e-300)[:, None] @ vectors.mT

    def _climb(self, s: Floats) -> tuple[Floats, Floats]:
        """Newton's method, within a reach in η that grows until a step turns back."""
        beta, c = self._start(s), np.exp(s)[:, None]
        covariance = np.empty(beta.shape + beta.shape[1:])
        reach, previous, active = np.ones(len(s)), np.zeros_like(beta), np.arange(len(s))
        for _ in range(_MAX_STEPS):
            gradient, covariance[active] = self._newton(beta[active], c[active])
            step = np.matvec(covariance[active], gradient)
            length = abs(step @ self._rows.T).max(axis=1)
            onward = np.vecdot(gradient, previous[active]) >= 0
            reach[active] = np.minimum(reach[active] * np.where(onward, 1.5, 0.4), 8.0)
            previous[active] = step * np.minimum(1, reach[active] / length)[:, None]
            beta[active] += previous[active]
            if not self._with_prior:
                self._require_bounded(np.vecdot(gradient, step), length)
            active = active[(np.vecdot(gradient, step) > _SETTLED) & (length > 1e-7)]
            if self._with_prior:  # only an s that the data rule out sends a peak so far
                active = active[abs(beta[active, 1:]).max(axis=1) < _ABSURD_SLOPE]
            if not active.size:
                return beta, covariance
        raise AccuracyError("The coefficients of the covariates did not converge.")

    def _require_bounded(self, gain: Floats, length: Floats) -> None:
        """A long step that gains nothing is on its way to infinity."""
        if ((gain < 1e-10) & (length > 0.1)).any():
            raise InputError(
                "The likelihood has no maximum, since the covariates set apart groups that have "
                f"no successes, no failures or no events. Use {option('method', 'full')}."
            )

    def _solve(self, s: Floats) -> Mode:
        beta, covariance = self._climb(s)

        def height(y: Floats, size: Floats, eta: Floats, _: Floats) -> Floats:
            return np.asarray(self._plain.log_pmf(y, size, eta, s[:, None]).sum(axis=1))

        slopes = -0.5 * (beta[:, 1:] / SLOPE_SD) ** 2 - (np.log(SLOPE_SD) + HALF_LOG_2PI)
        log_prior = self._plain.inner.log_density(beta[:, 0]) + slopes.sum(axis=1)
        return Mode(beta, covariance, self._over_groups(beta, height), log_prior)

    def _skew(self, s: Floats) -> tuple[Floats]:
        beta, covariance, *_ = self._solved(s, self._solve, self._found)
        c = np.exp(s)[:, None]

        def pull(y: Floats, size: Floats, eta: Floats, rows: Floats) -> Floats:
            below, above = (
                self._response.derivatives(y, size, eta + side * _SKEW_STEP, c)[1]
                for side in (-1, 1)
            )
            each = (below - above) / (4 * _SKEW_STEP) * np.vecdot(rows @ covariance, rows)
            return np.asarray(each @ rows)

        return (np.matvec(covariance, self._over_groups(beta, pull)),)
