"""One arm's running total at one look: where it can be, and how it got there.

The chance of a total is smooth on the scale of the noise added between looks, so it is kept only at
evenly spaced nodes a fraction of that apart, and is their sinc series in between (Stenger 1993).
Where counts are few the nodes are the whole numbers themselves, and every sum is the plain one.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from posterity.analyses.plan.lattice import lattice_over
from posterity.distributions.binomial import binomial_logpmf
from posterity.numerics.arrays import Floats

RARE = 6
"""Counts below this may be too few for a decision, so each of them is probed."""

_REACH = 6.0
_NODES_PER_SD = 2.6
_PROBE_SDS = 0.75
_MOST_ROWS = 20_000


class Axis(NamedTuple):
    """The totals that matter.

    Attributes:
        nodes: Where chances are kept, `stride` apart.
        probes: A few totals, under one standard deviation apart, from the first node to the last.
        lattice: Closer totals over the same range, at which posteriors are worked out.
        row_count: How many totals a sum over this axis takes.
    """

    nodes: Floats
    stride: float
    probes: Floats
    lattice: Floats
    row_count: int


@dataclass(frozen=True)
class Total(ABC):
    """A total over `size` units, of which the last look saw `before` and the next sees `after`."""

    before: float
    size: float
    after: float

    @property
    def _step(self) -> float:
        return min(self.size - self.before, self.after - self.size)

    @property
    @abstractmethod
    def grain(self) -> float:
        """The least difference between totals that are told apart."""

    @abstractmethod
    def axis(self, truths: Floats, fineness: float) -> Axis:
        """Nodes that hold the total under each of some true values."""

    @abstractmethod
    def density(self, nodes: Floats, truths: Floats) -> Floats:
        """The chance or density of each node, shaped (truths, nodes)."""

    @abstractmethod
    def bridge(self, nodes: Floats, earlier: Floats) -> Floats:
        """That of each earlier total given this one (nodes, earlier), whatever the truth."""

    @abstractmethod
    def rows(self, axis: Axis) -> tuple[Floats, Floats]:
        """Totals to sum over, and each one's share in each node (totals, nodes)."""

    @abstractmethod
    def tails(self, axis: Axis, starts: Floats) -> Floats:
        """Each node's weight in a sum over all totals from a start up, shaped (starts, nodes)."""


class Count(Total):
    """Binomial successes."""

    grain = 1.0

    def axis(self, truths: Floats, fineness: float) -> Axis:
        variance = truths * (1 - truths)
        reach = _REACH * np.sqrt(self.size * variance) + RARE  # skewness lengthens the tail
        low = max(np.floor((self.size * truths - reach).min()), 0)
        high = min(np.ceil((self.size * truths + reach).max()), self.size)
        stride = max(np.sqrt(self._step * variance.min()) // (_NODES_PER_SD * fineness), 1)
        nodes = np.arange(low, high + 1, stride)
        # The arcsine makes the spread the same at any rate.
        ends = np.arcsin(np.sqrt(nodes[[0, -1]] / self.size))
        count = int(np.ptp(ends) * 2 * np.sqrt(self.size) * fineness / _PROBE_SDS) + 2
        spread = np.rint(self.size * np.sin(np.linspace(ends[0], ends[1], count)) ** 2)
        rare = np.concatenate([np.arange(RARE), self.size - np.arange(RARE)])
        lattice = lattice_over(low, nodes[-1], np.sqrt(self.size * variance.min()), 1.0, fineness)
        return Axis(
            nodes,
            stride,
            np.union1d(spread, rare.clip(low, nodes[-1])),
            lattice,
            int(np.ptp(nodes)) + 1,
        )

    def density(self, nodes: Floats, truths: Floats) -> Floats:
        logs: Floats = binomial_logpmf(nodes, np.asarray(self.size, float), truths[:, None])
        return np.exp(logs)

    def bridge(self, nodes: Floats, earlier: Floats) -> Floats:
        """Hypergeometric, as a ratio of binomials at a rate that cancels."""
        rate = (nodes.mean() + 1) / (self.size + 2)
        added = self.size - self.before
        gaps = np.arange(nodes[0] - earlier[-1], nodes[-1] - earlier[0] + 1)

        def log_chance(counts: Floats, trials: float) -> Floats:
            possible = counts.clip(0, trials)
            logs = binomial_logpmf(possible, np.asarray(trials, float), rate)
            return np.where(counts == possible, logs, -np.inf)

        steps = _look_up(log_chance(gaps, added), nodes - gaps[0], earlier)
        now, then = log_chance(nodes, self.size), log_chance(earlier, self.before)
        return np.exp(steps + then - now[:, None])

    def rows(self, axis: Axis) -> tuple[Floats, Floats]:
        totals = axis.nodes[0] + np.arange(axis.row_count)
        return totals, _look_up(_sinc_table(axis), totals + len(totals) - 1, axis.nodes)

    def tails(self, axis: Axis, starts: Floats) -> Floats:
        sinc = _sinc_table(axis)
        span = len(sinc) // 2
        before = sinc.cumsum() - sinc
        # By symmetry, the endless sum from a node itself up is (stride + 1) / 2.
        table = (axis.stride + 1) / 2 + before[span] - before
        return _look_up(table, starts + span, axis.nodes)


class Score(Total):
    """A normal estimate times its precision, which is the `size`: a Brownian motion with drift."""

    @property
    def grain(self) -> float:
        return float(np.exp2(np.floor(np.log2(1e-7 * np.sqrt(self.size)))))

    def axis(self, truths: Floats, fineness: float) -> Axis:
        sd = np.sqrt(self.size)
        low, high = self.size * truths.min() - _REACH * sd, self.size * truths.max() + _REACH * sd
        stride = np.sqrt(self._step) / (_NODES_PER_SD * fineness)
        probes = np.linspace(low, high, int((high - low) * fineness / (_PROBE_SDS * sd)) + 2)
        probes = np.rint(probes / self.grain) * self.grain
        nodes = np.arange(low, high + stride, stride)
        lattice = lattice_over(low, nodes[-1], sd, self.grain, fineness)
        # Where a region has a corner, the sum over rows converges slowly, so they multiply fast.
        rows = min(len(nodes) * (12 if self._step == self.size else 3) * fineness**6, _MOST_ROWS)
        return Axis(nodes, stride, probes, lattice, max(int(rows), 2 * len(nodes)))

    def density(self, nodes: Floats, truths: Floats) -> Floats:
        return _normal(nodes - self.size * truths[:, None], self.size)

    def bridge(self, nodes: Floats, earlier: Floats) -> Floats:
        share = self.before / self.size
        return _normal(earlier - share * nodes[:, None], self.before * (1 - share))

    def rows(self, axis: Axis) -> tuple[Floats, Floats]:
        offsets, step = np.linspace(0, len(axis.nodes) - 1, axis.row_count, retstep=True)
        shares = np.sinc(offsets[:, None] - np.arange(len(axis.nodes))) * (axis.stride * step)
        return axis.nodes[0] + axis.stride * offsets, shares

    def tails(self, axis: Axis, starts: Floats) -> Floats:
        angles = (starts[:, None] - self.grain / 2 - axis.nodes) * (np.pi / axis.stride)
        weights: Floats = axis.stride * (0.5 - special.sici(angles)[0] / np.pi)
        return weights


class Fixed(Score):
    """A total that stays at zero: the control's, where only the difference matters."""

    def axis(self, truths: Floats, fineness: float) -> Axis:
        return Axis(np.zeros(1), 1.0, np.zeros(1), np.zeros(1), 1)

    def density(self, nodes: Floats, truths: Floats) -> Floats:
        return np.ones((len(truths), 1))

    def bridge(self, nodes: Floats, earlier: Floats) -> Floats:
        return np.ones((1, 1))

    def rows(self, axis: Axis) -> tuple[Floats, Floats]:
        return axis.nodes, np.ones((1, 1))


def _sinc_table(axis: Axis) -> Floats:
    """A node's share in each whole number, as far to either side as the axis is long."""
    span = axis.nodes[-1] - axis.nodes[0]
    return np.sinc(np.arange(-span, span + 1) / axis.stride)


def _look_up(table: Floats, positions: Floats, nodes: Floats) -> Floats:
    """``table[position - node]`` for each position and each of some evenly spaced nodes."""
    span = int(nodes[-1] - nodes[0])
    stride = span // max(len(nodes) - 1, 1) or 1
    windows = np.lib.stride_tricks.sliding_window_view(table, span + 1)[:, ::-stride]
    return np.asarray(windows[(positions - nodes[-1]).astype(np.intp)])


def _normal(gaps: Floats, variance: float) -> Floats:
    density: Floats = np.exp(-0.5 / variance * gaps**2) / np.sqrt(2 * np.pi * variance)
    return density
