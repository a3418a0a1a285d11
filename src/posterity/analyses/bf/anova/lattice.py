"""The integral over many variances: a fixed lattice rule picks nodes of the trapezoid grid.

The nodes are picked from a guide and weighted by the posterior over it. The spread between
shifted copies of the lattice gives the error (Cranley and Patterson 1976).
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import special

from posterity.analyses.bf.anova.axes import Peak, cover, find_peaks, widen
from posterity.analyses.bf.anova.guide import Guide, by_corners, by_subjects, joined, through
from posterity.analyses.bf.anova.model import Model
from posterity.numerics.arrays import Floats
from posterity.numerics.special import log_sum_exp

TOLERANCE = 5e-4
PROMISED = 1e-3
_LAST_TOLERANCE = 7e-4  # the error is a 99% bound, so it must stop short of the promise
_DROP = 15.0
_TAIL = 2e-6
_FINENESS = 2.0
# A Korobov multiplier, from a search for a small P₂ in 9 dimensions at every size that is used.
_GENERATOR = np.array([pow(8643, power, 1 << 16) for power in range(9)])
_COPIES = 8
_SHIFTS = np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23])
_SIZES = [1 << power for power in range(6, 16)]
_REPEATS = 47  # of the largest size, with new shifts, in no more memory
_FITTED_SIZES = range(256, 4097)
_UNEVEN = 6.0
_CORNERS_SIZE = 128
_UNEVEN_AT_FIRST = 2.0
_FIRST_SHARE = 0.2
_NEW_GUIDES = 6


class Sample(NamedTuple):
    """Points, log weights whose mean estimates the Bayes factor, and the best estimate so far.

    Attributes:
        least_error: The part of the error that no number of points removes.
    """

    points: Floats
    log_weights: Floats
    log_bf: float
    error: float
    least_error: float


def sum_lattice(model: Model, rounds: int | None = None) -> tuple[float, float]:
    """The log Bayes factor against the grand mean alone, and its estimated error.

    Eight copies can agree by chance, so no error is stated below the tolerance.
    """
    for done, sample in enumerate(islice(samples(model), rounds), 1):
        goal = TOLERANCE if done < len(_SIZES) else _LAST_TOLERANCE
        if sample.error <= max(goal, 2 * sample.least_error):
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
    copies, least_error = np.empty(0), tails + model.rounding(peaks[0].point)
    for size in _SIZES + _SIZES[-1:] * _REPEATS:
        picked = guide.pick(_lattice(size, len(axes) + 1, len(copies)))
        points = np.column_stack([nodes[k] for nodes, k in zip(axes, picked, strict=True)])
        keys = np.ascontiguousarray(picked.T, np.uint16).view(f"V{2 * len(axes)}")[:, 0]
        _, distinct, places = np.unique(keys, return_index=True, return_inverse=True)
        chances = guide.probability(picked[:, distinct])
        logs = (model.log_density(points[distinct]) + log_volume - np.log(chances))[places]
        found = np.append(copies, log_sum_exp(logs.reshape(_COPIES, size)) - np.log(size))
        log_bf, error = _averaged(found)
        yield Sample(points, logs, log_bf, error + least_error, least_error)
        copies, weights = found if size == _SIZES[-1] else copies, np.exp(logs - log_bf)
        if size == _CORNERS_SIZE and model.confounded and weights.max() > _UNEVEN_AT_FIRST:
            # Fitting cannot find a peak that no point has reached, so all are looked for.
            corners = by_corners(model, axes, np.average(points.max(axis=1), weights=weights))
            guide = first = joined([first, corners], np.array([_FIRST_SHARE, 1 - _FIRST_SHARE]))
        elif size in _FITTED_SIZES and weights.max() > _UNEVEN:
            # The heaviest points mark where the guide is most lacking.
            heaviest = points[np.argsort(-weights, kind="stable")[:_NEW_GUIDES]]
            guides = [guide, *(through(model, axes, point) for point in heaviest)]
            fitted = joined(guides, np.append(_NEW_GUIDES, np.ones(_NEW_GUIDES))).fitted(
                picked, weights
            )
            # The first guide stays, lest the fit forget a peak that few points reached.
            guide = joined([first, fitted], np.array([_FIRST_SHARE, 1 - _FIRST_SHARE]))


def _averaged(copies: Floats) -> tuple[float, float]:
    """The log of the mean of some estimates, given as logs, and its error at 99% confidence."""
    count = len(copies)
    log_mean = float(log_sum_exp(copies) - np.log(count))
    spread = np.exp(copies - log_mean).std(ddof=1) / count**0.5
    return log_mean, float(special.stdtrit(count - 1, 0.995) * spread)


def _guide_at(model: Model, axes: list[Floats], peak: Peak) -> Guide:
    if model.confounded and model.layout.subjects:
        return by_subjects(model, axes, peak.point, peak.sd[-1])
    return through(model, axes, peak.point)


def _lattice(size: int, dimensions: int, used: int) -> Floats:
    """Shifted copies after those `used`, folded by the tent map: (dimensions, copies × size)."""
    points = np.outer(_GENERATOR[:dimensions], np.arange(size)) % size / size
    shifts = np.outer(_SHIFTS[:dimensions], (used + np.arange(1, _COPIES + 1)) ** 3) % 1
    shifted = (points[:, None] + shifts[:, :, None]) % 1
    return np.asarray(1 - abs(2 * shifted - 1)).reshape(dimensions, -1)
