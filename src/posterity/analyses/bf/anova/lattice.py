"""The integral over many variances: a fixed lattice rule picks nodes of the trapezoid grid.

The nodes are picked from a guide and weighted by the posterior over it. The spread between
shifted copies of the lattice gives the error (Cranley and Patterson 1976).
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from posterity.analyses.bf.anova.axes import Peak, cover, find_peaks, widen
from posterity.analyses.bf.anova.guide import Guide, by_subjects, joined, through
from posterity.analyses.bf.anova.model import Model
from posterity.numerics.arrays import Floats

TOLERANCE = 5e-4
_DROP = 15.0
_TAIL = 2e-6
_FINENESS = 2.0
# A Korobov multiplier, from a search for a small P₂ in 9 dimensions at every size that is used.
_GENERATOR = np.array([pow(8643, power, 1 << 16) for power in range(9)])
_COPIES = 8
_SHIFTS = np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23]) * np.arange(1, _COPIES + 1)[:, None] ** 3 % 1
_STANDARD_ERRORS = 3.5  # 99% for Student's t with 7 degrees of freedom
_SIZES = [1 << power for power in range(6, 16)]
_FITTED_SIZES = range(256, 2049)
_UNEVEN = 6.0
_FIRST_SHARE = 0.2
_NEW_GUIDES = 6


class Sample(NamedTuple):
    """Points, and log weights whose mean is the Bayes factor."""

    points: Floats
    log_weights: Floats
    log_bf: float
    error: float


def sum_lattice(model: Model, rounds: int = len(_SIZES)) -> tuple[float, float]:
    """The log Bayes factor against the grand mean alone, and its estimated error.

    Eight copies can agree by chance, so no error is stated below the tolerance.
    """
    for sample in islice(samples(model), rounds):
        if sample.error <= TOLERANCE:
            break
    return sample.log_bf, max(sample.error, TOLERANCE)


def samples(model: Model) -> Iterator[Sample]:
    """Ever larger samples. If their weights are uneven, the early ones improve the guide."""
    peaks = find_peaks(model, _DROP)
    axes = cover(peaks, _FINENESS)
    shares = np.exp([0.5 * (peak.height - peaks[0].height) for peak in peaks])
    while True:
        guide = joined([_guide_at(model, axes, peak) for peak in peaks], shares)
        wider, tails = widen(axes, [guide.shares @ table for table in guide.tables], _TAIL)
        if list(map(len, wider)) == list(map(len, axes)):
            break
        axes = wider
    first, log_volume = guide, sum(np.log(nodes[1] - nodes[0]) for nodes in axes)
    for size in _SIZES:
        picked = guide.pick(_lattice(size, len(axes) + 1))
        points = np.column_stack([nodes[k] for nodes, k in zip(axes, picked, strict=True)])
        keys = np.ascontiguousarray(picked.T, np.uint16).view(f"V{2 * len(axes)}")[:, 0]
        _, distinct, places = np.unique(keys, return_index=True, return_inverse=True)
        chances = guide.probability(picked[:, distinct])
        logs = (model.log_density(points[distinct]) + log_volume - np.log(chances))[places]
        weights = np.exp(logs - logs.max())
        log_bf = float(logs.max() + np.log(weights.mean()))
        weights /= weights.mean()
        spread = weights.reshape(_COPIES, size).mean(axis=1).std(ddof=1) / _COPIES**0.5
        error = float(_STANDARD_ERRORS * spread + tails + model.rounding(peaks[0].point))
        yield Sample(points, logs, log_bf, error)
        if size in _FITTED_SIZES and weights.max() > _UNEVEN:
            # The heaviest points mark where the guide is most lacking.
            heaviest = points[np.argsort(-weights, kind="stable")[:_NEW_GUIDES]]
            guides = [guide, *(through(model, axes, point) for point in heaviest)]
            fitted = joined(guides, np.append(_NEW_GUIDES, np.ones(_NEW_GUIDES))).fitted(
                picked, weights
            )
            # The first guide stays, lest the fit forget a peak that few points reached.
            guide = joined([first, fitted], np.array([_FIRST_SHARE, 1 - _FIRST_SHARE]))


def _guide_at(model: Model, axes: list[Floats], peak: Peak) -> Guide:
    if model.confounded and model.layout.subjects:
        return by_subjects(model, axes, peak.point, peak.sd[-1])
    return through(model, axes, peak.point)


def _lattice(size: int, dimensions: int) -> Floats:
    """Shifted copies, folded by the tent map, shaped (dimensions, copies × size)."""
    points = np.outer(_GENERATOR[:dimensions], np.arange(size)) % size / size
    shifted = (points[:, None] + _SHIFTS.T[:dimensions, :, None]) % 1
    return np.asarray(1 - abs(2 * shifted - 1)).reshape(dimensions, -1)
