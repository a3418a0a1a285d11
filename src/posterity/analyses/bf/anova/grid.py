"""The integral over a few variances, by the product trapezoid rule in log g."""

from functools import reduce
from math import prod

import numpy as np

from posterity.analyses.bf.anova.axes import cover, find_peaks, widen
from posterity.analyses.bf.anova.model import Model
from posterity.errors import AccuracyError
from posterity.numerics.arrays import Floats
from posterity.numerics.roughness import roughness_from, short_wave

_DROP = 18.0
_TAIL = 3e-8
_ROUGHNESS = 3e-7
_MOST_NODES = 20_000_000


def sum_grid(model: Model) -> tuple[float, float]:
    """The log Bayes factor against the grand mean alone, and its estimated error."""
    peaks = find_peaks(model, _DROP)
    axes, every = cover(peaks), set(range(model.dimensions))
    while prod(map(len, axes)) <= _MOST_NODES:
        logs = _log_weights(model, axes)
        top = logs.max()
        weights = np.exp(logs - top)
        total = weights.sum()
        shares = [weights.sum(axis=tuple(every - {axis})) / total for axis in sorted(every)]
        wider, tails = widen(axes, shares, _TAIL)
        if list(map(len, wider)) != list(map(len, axes)):
            axes = wider
        elif (roughness := _roughness(weights)) > _ROUGHNESS:
            axes = [np.linspace(nodes[0], nodes[-1], len(nodes) * 5 // 4 + 1) for nodes in axes]
        else:
            return float(top + np.log(total)), roughness + tails + model.rounding(peaks[0].point)
    raise AccuracyError("The effects' variances are too spread out to integrate.")


def _log_weights(model: Model, axes: list[Floats]) -> Floats:
    # A line along a term's axis costs little more than a point, so the longest is taken whole.
    inner = max(range(model.terms), key=lambda axis: len(axes[axis]), default=0)
    outer = [nodes[:1] if axis == inner else nodes for axis, nodes in enumerate(axes)]
    points = np.stack(np.meshgrid(*outer, indexing="ij"), axis=-1)
    logs = model.log_likelihood(model.along(points.reshape(-1, len(axes)), inner, axes[inner]))
    logs = logs.reshape(*points.shape[:-1], -1).swapaxes(inner, -1)[..., 0]
    priors = [
        model.log_prior(k, nodes) + np.log(nodes[1] - nodes[0]) for k, nodes in enumerate(axes)
    ]
    return np.asarray(logs + reduce(np.add.outer, priors))


def _roughness(weights: Floats) -> float:
    """The rule's estimated error, along the axes and their diagonals."""
    sums = weights
    for size in weights.shape:
        wave, sums = short_wave(size), sums.reshape(size, -1).T
        waves = np.column_stack([np.ones(size), wave, wave.conj()])
        sums = sums @ waves.real + 1j * (sums @ waves.imag)  # spares a complex copy of the grid
    strengths = abs(sums).reshape(-1)
    return 0.5 * float(roughness_from(strengths[1:] / strengths[0]).sum())
