"""New counts, averaged over the posterior of their linear predictor."""

from functools import cache

import numpy as np
from scipy import special

from posterity.analyses.glm.families import Family, Logistic
from posterity.analyses.regression.posterior import Posterior
from posterity.distributions.base import Distribution
from posterity.distributions.binomial import Binomial
from posterity.distributions.mixture import Mixture
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, in_chunks, quiet
from posterity.numerics.condense import gauss_rule
from posterity.numerics.special import HALF_LOG_2PI

_REACH = 6.5
_MOST_NODES = 4096
_MOST_CELLS = 30_000_000
_CHUNK_CELLS = 1 << 19


@quiet
def predictive(family: Family, posterior: Posterior, rows: Floats, size: Floats) -> Distribution:
    """A new count at each row, by the trapezoid rule over its linear predictor η."""
    if isinstance(family, Logistic) and (size == 1).all():
        return Binomial._of(size, probabilities(posterior, rows)[0])
    low, high, step = in_chunks(
        lambda chunk: _span(family, posterior, rows[chunk], size[chunk]),
        len(rows),
        _chunk(posterior),
    ).T
    count = int(min(((high - low) / step).max() + 2, _MOST_NODES))
    if count * len(rows) > _MOST_CELLS:
        raise InputError(
            f"These predictions need {count:,} nodes each. Ask for {_MOST_CELLS // count:,} rows "
            "at a time, or use predict_mean."
        )
    eta = np.linspace(low, high, count, axis=1)

    def density(chunk: slice) -> Floats:
        centre, sd = (each[:, None] for each in _moments(posterior, rows[chunk]))
        heights = np.exp(-0.5 * ((eta[chunk, :, None] - centre) / sd) ** 2) / sd
        return np.asarray(heights @ np.exp(posterior.log_weights))

    weights = in_chunks(density, len(rows), _CHUNK_CELLS // (count * len(posterior.nodes)))
    return Mixture._of([family.given(eta, size[:, None])], np.log(weights))


@quiet
def expected(family: Family, posterior: Posterior, rows: Floats) -> Floats:
    """The mean of each row's probability or rate."""
    if isinstance(family, Logistic):
        return np.asarray(probabilities(posterior, rows)[0])

    def of_chunk(chunk: slice) -> Floats:
        centre, sd = posterior.moments(rows[chunk])
        return np.asarray(np.exp(centre + sd * sd / 2) @ np.exp(posterior.log_weights))

    return in_chunks(of_chunk, len(rows), _chunk(posterior))


@quiet
def probabilities(posterior: Posterior, rows: Floats) -> Floats:
    """The mean and the sd, shaped (2, rows), of each row's probability expit(η).

    A logistic variable is a normal one whose sd is twice a Kolmogorov variable (Stefanski 1991), so
    for a normal η of any width the mean is an average of normal probabilities. And the mean square
    follows from expit² = expit − expit′.
    """

    def of_chunk(chunk: slice) -> Floats:
        centre, sd = posterior.moments(rows[chunk])
        shares, (mean, slope) = np.exp(posterior.log_weights), np.zeros((2, len(centre)))
        for variance, weight in zip(*_logistic_as_normals(), strict=True):
            spread = np.sqrt(sd * sd + variance)
            score = centre / spread
            mean += weight * special.ndtr(score) @ shares
            slope += weight * (np.exp(-0.5 * score * score - HALF_LOG_2PI) / spread) @ shares
        mean = np.minimum(mean, 1.0)
        return np.column_stack([mean, np.sqrt(np.maximum(mean * (1 - mean) - slope, 0.0))])

    return in_chunks(of_chunk, len(rows), _chunk(posterior)).T


def _chunk(posterior: Posterior) -> int:
    return _CHUNK_CELLS // (len(posterior.nodes) * (posterior.spectrum.problem.size + 16))


def _moments(posterior: Posterior, rows: Floats) -> tuple[Floats, Floats]:
    centre, sd = posterior.moments(rows)
    return centre, np.maximum(sd, 1e-10)  # a row of zeros has no spread


def _span(family: Family, posterior: Posterior, rows: Floats, size: Floats) -> Floats:
    """Each row's range of η, and a step that resolves both its posterior and the likelihood."""
    centre, sd = _moments(posterior, rows)
    low = (centre - _REACH * sd).min(axis=1)
    # The mean of exp(η) comes from one more variance to the right.
    high = (centre + (_REACH + np.minimum(sd, _REACH)) * sd).max(axis=1)
    bulk = (centre[..., None] + sd[..., None] * np.array([-3, 0, 3])).swapaxes(1, 2)
    eta = bulk @ np.exp(posterior.log_weights)
    curvature = family.terms(eta, 0 * eta, size[:, None]).curvature.max(axis=1)
    step = 0.8 / np.sqrt(curvature + sd.min(axis=1) ** -2 + 4)
    return np.column_stack([low, high, step])


@cache
def _logistic_as_normals() -> tuple[Floats, Floats]:
    """Variances and weights: a Gauss rule in the log of the Kolmogorov variable."""
    logs, k = np.linspace(np.log(0.2), np.log(5), 200), np.arange(1, 40)[:, None]
    squares = np.square(k * np.exp(logs))
    density = ((-1.0) ** (k - 1) * squares * np.exp(-2 * squares)).sum(axis=0).clip(0)
    nodes, weights = gauss_rule(logs[None], density[None] / density.sum(), np.array([10]))
    return 4 * np.exp(2 * nodes[0]), weights[0]
