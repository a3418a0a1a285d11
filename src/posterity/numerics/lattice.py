"""The trapezoid rule in a few dimensions, on a lattice that grows outward from the peaks.

The axes are sheared to remove the main peak's correlations, and stretched so that steps are fine
near every peak and grow with the distance from them. Blocks of nodes are added wherever there is
still mass, so the nodes follow a curved ridge and skip the space between peaks. As in
`roughness`, the error is read from the weights' Fourier transform, here at nearly half a cycle
per step: it bounds the error of a lattice twice as coarse, and holds for kinks and jumps too.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from posterity.errors import AccuracyError
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.roots import solve_increasing
from posterity.numerics.roughness import short_wave
from posterity.numerics.special import log_sum_exp
from posterity.numerics.summits import Field, Summit

MAX_NODES = 6_000_000

_FIRST_STEP = 0.36
_EVEN_SDS = 3.0  # steps are about even for this many sds around a peak
_CYCLES_PER_STEP = 0.47
_DEPTH_PAST_TOLERANCE = 11.0
_FARTHEST_SDS = 1e40


class DivergenceError(AccuracyError):
    """The density does not fall off along `axis`, toward the sign of `direction`."""

    def __init__(self, axis: int, direction: float) -> None:
        super().__init__("An integral does not converge.")
        self.axis, self.direction = axis, direction


class _Axis(NamedTuple):
    """The stretch u(y) = Σ a·asinh((y - centre) / (a·sd)), summed over peaks."""

    centres: Floats
    sds: Floats

    def to_even(self, y: Floats) -> tuple[Floats, Floats]:
        """u and du/dy."""
        scaled = (y[:, None] - self.centres) / (_EVEN_SDS * self.sds)
        slope = 1 / (self.sds * np.hypot(1, scaled))
        return _EVEN_SDS * np.arcsinh(scaled).sum(axis=1), slope.sum(axis=1)

    def from_even(self, u: Floats) -> Floats:
        alone = np.sinh(u[:, None] / (_EVEN_SDS * len(self.sds)))
        guesses = self.centres + _EVEN_SDS * self.sds * alone
        if len(self.sds) == 1:
            return guesses[:, 0]

        def equation(rows: Indices, y: Floats) -> tuple[Floats, Floats]:
            value, slope = self.to_even(y)
            return value - u[rows], slope

        low, high = guesses.min(axis=1), guesses.max(axis=1)
        return solve_increasing(equation, guesses[:, 0], low=low, high=high)


@dataclass(frozen=True)
class Lattice:
    """A quadrature rule for one density. Nodes with the same first index share a first coordinate.

    Attributes:
        indices: Each node's whole-number position, shaped (nodes, d).
        points: The nodes.
        log_values: The log density there.
        log_widths: The log of each node's width along each axis.
        layout: Where any index lies.
        roughness: The estimated relative error that each axis's step causes.
    """

    indices: Indices
    points: Floats
    log_values: Floats
    log_widths: Floats
    layout: "Layout"
    roughness: Floats

    @property
    def log_weights(self) -> Floats:
        """The log of density times volume."""
        log_weights: Floats = self.log_values + self.log_widths.sum(axis=1)
        return log_weights

    @property
    def log_total(self) -> float:
        """The log of the integral."""
        return float(log_sum_exp(self.log_weights))

    @property
    def error(self) -> float:
        """The estimated relative error of the integral."""
        return float(self.roughness.max())


def cover(
    field: Field, summits: Sequence[Summit], tolerance: float, tilt: Field | None = None
) -> Lattice:
    """Place nodes over the whole of exp(field), refining until the error is within `tolerance`.

    Args:
        field: The log density, for points shaped (n, d).
        summits: Its peaks, the main one first.
        tolerance: The relative error to reach.
        tilt: The nodes also cover the density times exp(tilt), as a moment with a slow tail needs.
    """
    steps = np.full(len(summits[0].place), _FIRST_STEP)
    depth = _DEPTH_PAST_TOLERANCE - np.log(min(tolerance, 1e-6))
    while True:
        lattice = Layout(summits, steps).flood(field, depth, tilt)
        if lattice.error <= tolerance:
            return lattice
        # The error of a smooth density falls exponentially in 1 / step.
        shrink = np.clip(np.log(lattice.roughness) / np.log(0.1 * min(tolerance, 1)), 0.5, 0.8)
        shrink = np.where(lattice.roughness > max(tolerance, 0.01 * lattice.error), shrink, 1.0)
        if len(lattice.points) / shrink.prod() > MAX_NODES:
            raise AccuracyError(
                f"An integral reached an error of {lattice.error:.1g}, and not {tolerance:g}, "
                f"with {len(lattice.points):,} nodes."
            )
        steps = steps * shrink


class Layout:
    """The map from indices to points. Column j of the triangular `shear` is axis j's direction."""

    def __init__(self, summits: Sequence[Summit], steps: Floats) -> None:
        self.origin, self.steps, self.size = summits[0].place, steps, len(steps)
        triangle = np.linalg.qr(summits[0].frame.T).R.T
        self.shear = triangle * np.sign(np.diag(triangle))
        centres = np.linalg.solve(self.shear, np.array([s.place - self.origin for s in summits]).T)
        # Each peak's sd along an axis, with the other axes held fixed.
        sds = [1 / np.linalg.norm(np.linalg.solve(s.frame, self.shear), axis=0) for s in summits]
        self.axes = [_Axis(*axis) for axis in zip(centres, np.transpose(sds), strict=True)]
        self.seeds = np.transpose([axis.to_even(axis.centres)[0] for axis in self.axes]) / steps

    def place(self, indices: Indices | Floats) -> tuple[Floats, Floats, Floats]:
        """The points at these indices, their sheared coordinates in sds, and their log widths."""
        y, log_widths = np.empty(indices.shape), np.empty(indices.shape)
        for j, (axis, index) in enumerate(zip(self.axes, indices.T, strict=True)):
            distinct, where = np.unique(index, return_inverse=True)
            line = axis.from_even(self.steps[j] * distinct)
            widths = np.log(self.steps[j] * self.shear[j, j] / axis.to_even(line)[1])
            y[:, j], log_widths[:, j] = line[where], widths[where]
        return self.origin + y @ self.shear.T, y, log_widths

    def flood(self, field: Field, depth: float, tilt: Field | None) -> Lattice:
        """Add the blocks beside every face that has a node within `depth` of the heaviest."""
        side = {1: 16, 2: 8}.get(self.size, 4)
        cell = np.array(list(product(range(side), repeat=self.size)))
        moves = np.concatenate([-np.eye(self.size, dtype=int), np.eye(self.size, dtype=int)])
        faces = np.concatenate([cell == 0, cell == side - 1], axis=1)
        corners = np.array(list(product((-1, 1), repeat=self.size)))
        blocks = ((self.seeds[:, None] + corners) // side).astype(int).reshape(-1, self.size)
        seen: set[tuple[int, ...]] = set()
        parts, top = [], -np.inf
        while fresh := sorted(set(map(tuple, blocks.tolist())) - seen):
            seen.update(fresh)
            if len(seen) * len(cell) > MAX_NODES:
                raise AccuracyError(f"An integral needs more than {MAX_NODES:,} nodes.")
            blocks = np.array(fresh)
            indices = (side * blocks[:, None] + cell).reshape(-1, self.size)
            points, y, log_widths = self.place(indices)
            log_values = field(points)
            parts.append((indices, points, log_values, log_widths))
            log_weights = log_values + log_widths.sum(axis=1)
            top = max(top, log_weights.max())
            too_far = abs(y).max(axis=1) > _FARTHEST_SDS
            if (escaped := too_far & (log_weights > top - depth)).any():
                axis = int(abs(y[escaped][0]).argmax())
                raise DivergenceError(axis, y[escaped][0, axis])
            alive = (log_weights + (tilt(points) if tilt else 0) > top - depth) & ~too_far
            block, face = np.nonzero(alive.reshape(len(blocks), -1) @ faces)
            blocks = blocks[block] + moves[face]
        indices, points, log_values, log_widths = map(np.concatenate, zip(*parts, strict=True))
        weights = np.exp(log_values + log_widths.sum(axis=1) - top)
        roughness = _roughness(indices, weights) + len(weights) ** 0.5 * np.exp(-depth)
        return Lattice(indices, points, log_values, log_widths, self, roughness)


def _roughness(indices: Indices, weights: Floats) -> Floats:
    """For each axis, the strongest of the short waves that run along it or diagonally to it."""
    size = indices.shape[1]
    heavy = weights > 1e-16
    indices, weights = indices[heavy], weights[heavy] / weights.sum()
    directions = np.array([d for d in product((-1, 0, 1), repeat=size) if d > (0,) * size])
    strengths = []
    for direction in directions:
        phases = indices @ direction
        folded = np.bincount(phases - phases.min(), weights)
        strengths.append(abs(folded @ short_wave(len(folded), _CYCLES_PER_STEP)))
    roughness: Floats = (np.array(strengths)[:, None] * abs(directions)).max(axis=0)
    return roughness
