"""Smooth functions of a total, kept on an even lattice and interpolated in between."""

import numpy as np
from scipy import special

from posterity.numerics.arrays import Floats, Indices

_POINTS = 8
_PER_SD = 12


def lattice_over(low: float, high: float, sd: float, grain: float, fineness: float) -> Floats:
    """Totals a small part of a standard deviation apart, or else every total there is."""
    count = min((high - low) / grain, np.ceil((high - low) * _PER_SD * fineness / (sd + 1e-9)))
    return np.linspace(low, high, int(count) + 1)


def stencil(lattice: Floats, totals: Floats) -> tuple[Indices, Floats]:
    """The nearest points (points, totals), and their Lagrange weights, exact on the lattice."""
    count = min(_POINTS, len(lattice))
    step = (lattice[-1] - lattice[0]) / max(len(lattice) - 1, 1) or 1.0
    places, offsets = (totals - lattice[0]) / step, np.arange(count)[:, None]
    first = (places.astype(np.intp) - (count // 2 - 1)).clip(0, len(lattice) - count)
    gaps = places - first - offsets
    weights = (-1.0) ** offsets * special.binom(count - 1, offsets) / np.where(gaps, gaps, 1e-200)
    return first + offsets, weights / weights.sum(axis=0)


def interpolation(lattice: Floats, totals: Floats) -> Floats:
    """The matrix (totals, lattice) that interpolates."""
    points, weights = stencil(lattice, totals)
    matrix = np.zeros((len(totals), len(lattice)))
    matrix[np.arange(len(totals)), points] = weights
    return matrix
