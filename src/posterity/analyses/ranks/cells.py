"""One scenario's line of true values, cut into cells that hold even shares of the ranks."""

import copy
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy import special

from posterity.distributions.base import Distribution
from posterity.distributions.beta import Beta
from posterity.distributions.continuous import Continuous
from posterity.distributions.gamma import Gamma
from posterity.distributions.mixture import Mixture
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, in_chunks

_CHUNK_NUMBERS = 1 << 16
_FIRST_CELLS = 24
_FEWEST = 1e-4
_KNOTS = 2.8 * np.sinh(np.linspace(-1.5, 1.5, 37))  # in sds, closest in the middle
_COMPUTED = _KNOTS[::3]


class Census(NamedTuple):
    """At rising `edges`, the mean and the variance of the number of groups above each."""

    edges: Floats
    mean: Floats
    variance: Floats


class Line:
    """Independent members on their link's real line.

    A point mass is stretched to an interval in which each member is uniform, which breaks its ties
    at random and leaves every distribution function continuous.
    """

    def __init__(self, members: Distribution, repeats: Floats) -> None:
        """`members` is a column, and each stands for `repeats` groups."""
        self.repeats, self.groups = repeats, float(repeats.sum())
        assert isinstance(members, Continuous)
        self._members = members
        self._link, self._gap = members._link, 0.0
        self._atom, self._masses = np.inf, np.zeros((len(repeats), 1))
        smooth: Continuous | None = members
        if isinstance(members, Mixture) and members._atoms()[0].size:
            values, log_masses = members._atoms()
            if np.ptp(values):
                raise InputError("Ranks allow one point mass at most. Give the prior just one.")
            smooth, self._masses = members._density()[0], np.exp(log_masses).sum(axis=-1)
            self._atom = float(values.flat[0])
        marks = np.full(1, self._atom) if smooth is None else self._marks(smooth)
        if self._atom < np.inf:
            self._gap = float(np.subtract(*np.quantile(marks, [0.75, 0.25]))) or 1.0
            ends = self._atom + np.array([0, self._gap])
            marks = np.append(marks + self._gap * (marks > self._atom), ends)
        self._scores = _tail_scores(members) if isinstance(members, Beta | Gamma) else None
        self._log_doubt: Floats | None = None
        first = self.census(np.quantile(marks, np.linspace(0, 1, _FIRST_CELLS + 1)))
        self._coarse = self.recut(first, _FIRST_CELLS, self._evenly)

    def allow_for(self, moved: Iterable[Distribution]) -> None:
        """Stand for all scenarios, given the members with each shared unknown moved by its sd.

        However many groups there are, they move together by about as much as the count above a
        point varies anyway, which matters to a precise group near a cut-off.
        """
        edges, mean, _ = self._coarse
        other, doubt = copy.copy(self), np.full(len(edges), 1e-300)
        for members in moved:
            assert isinstance(members, Continuous)
            other._members = members
            doubt += (other.census(edges).mean - mean) ** 2
        self._log_doubt = np.log(doubt)

    def _marks(self, smooth: Continuous) -> Floats:
        blocks = smooth._blocks if isinstance(smooth, Mixture) else (smooth,)
        marks = [b._edges() if b._link == self._link else b._marks() for b in blocks]  # type: ignore[attr-defined]
        return np.concatenate([part.reshape(-1) for part in marks])

    def above(self, rows: slice, edges: Floats) -> Floats:
        """The probability that each of these members exceeds each edge."""
        members = self._members._take(self._members._positions[rows])
        if self._scores is not None:
            return _interpolated_tails(members, self._scores[rows], edges)
        if not self._gap:
            return members._tail_at(edges, self._link, True)
        passed = np.clip((edges - self._atom) / self._gap, 0.0, 1.0)
        beyond = np.maximum(edges - self._gap, np.minimum(edges, self._atom))
        within = np.where(edges >= self._atom, 1 - passed, 0.0)
        return members._tail(beyond, True) + self._masses[rows] * within

    def each(self, edges: Floats, compute: Callable[[Floats, Floats], Floats]) -> Floats:
        """Join ``compute(above, repeats)`` over chunks of members."""
        return in_chunks(
            lambda rows: compute(self.above(rows, edges), self.repeats[rows]),
            len(self.repeats),
            _CHUNK_NUMBERS // len(edges),
        )

    def census(self, edges: Floats) -> Census:
        """Count the groups above these edges."""
        sums = self.each(
            edges, lambda p, repeats: np.array([[repeats @ p, repeats @ (p * (1 - p))]])
        )
        mean, variance = np.maximum(sums.sum(axis=0), 0.0)
        return Census(edges, mean, variance + self.doubt(edges))

    def doubt(self, edges: Floats) -> Floats:
        """The part of each count's variance that comes from what the groups share."""
        if self._log_doubt is None:
            return np.zeros_like(edges)
        return np.exp(np.interp(edges, self._coarse.edges, self._log_doubt))

    def recut(self, census: Census, cells: int, measure: Callable[[Floats], Floats]) -> Census:
        """New edges at even steps in `measure`, a rising function of the count, over its range."""
        values = np.maximum.accumulate(-measure(census.mean))
        steps = np.linspace(values[0], values[-1], cells + 1)
        first, last = values.searchsorted(values[0], "right") - 1, values.searchsorted(values[-1])
        span = slice(min(first, last), max(first, last) + 1)
        edges = np.interp(steps, values[span], census.edges[span])
        if self._gap:  # densities jump there
            edges = np.append(
                edges, np.clip(self._atom + np.array([0, self._gap]), *edges[[0, -1]])
            )
        return self.census(np.sort(edges))

    def cut(self, cells: int) -> Census:
        """Cells of about equal counts, and finer ones toward both ends."""
        return self.recut(self.recut(self._coarse, cells // 4, self._evenly), cells, self._evenly)

    def _evenly(self, count: Floats) -> Floats:
        count = np.clip(count, _FEWEST, self.groups - _FEWEST)
        return count / self.groups + 0.015 * np.log(count / (self.groups - count))


def _tail_scores(members: Continuous) -> Floats:
    """Each upper tail's normal score at the knots. Tails are slow, so a spline fills most in."""
    from scipy.interpolate import CubicSpline

    to_knots = CubicSpline(_COMPUTED, np.eye(len(_COMPUTED)))(_KNOTS).T

    def of_chunk(rows: slice) -> Floats:
        some = members._take(members._positions[rows])
        scores = special.ndtri(some._link_tail(some._landmarks(_COMPUTED), True))
        return np.asarray((scores.clip(-8, 8) @ to_knots).astype(np.float32))

    return in_chunks(of_chunk, members.size, _CHUNK_NUMBERS // len(_KNOTS))


def _interpolated_tails(members: Continuous, scores: Floats, edges: Floats) -> Floats:
    """Between those points the score is nearly linear."""
    knots = members._landmarks(_KNOTS)
    low, width = knots[:, :1], knots[:, -1:] - knots[:, :1]
    return np.asarray(
        special.ndtr(interpolate_rows((edges - low) / width, (knots - low) / width, scores))
    )


def interpolate_rows(x: Floats, knots: Floats, values: Floats) -> Floats:
    """`np.interp` in each row at once, for rising knots between 0 and 1."""
    offsets = 2.0 * np.arange(len(knots))[:, None]
    inside = np.clip(x, knots[:, :1], knots[:, -1:])
    values = np.broadcast_to(values, knots.shape)
    return np.asarray(np.interp(inside + offsets, (knots + offsets).ravel(), values.ravel()))
