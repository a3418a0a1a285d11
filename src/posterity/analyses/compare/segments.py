"""Pooling the arms' pattern across the segments of one experiment.

With two arms this is the normal hierarchy of `shrink`, on their differences.
"""

from typing import Any

import numpy as np
from numpy.polynomial.legendre import leggauss
from scipy import special

from posterity.analyses.compare.effects import Shrunk
from posterity.analyses.compare.joint import Joint, Levels, Weighing
from posterity.analyses.compare.metric import Metric
from posterity.distributions.links import IDENTITY, LOG, LOGIT
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, Indices, Mask, quiet
from posterity.numerics.special import log_sum_exp

MOST_SEGMENTS = 300
MOST_ARMS = 100

_SCALES = {IDENTITY: "differences", LOG: "log ratios", LOGIT: "log odds ratios"}
_NODES, _WEIGHTS = leggauss(32)
_NEGLIGIBLE_LOG = -18.0
_SUSPECTS = 5
_RELINEARISATIONS = 3


@quiet
def pool_segments(metric: Metric[Any]) -> Shrunk:
    """Integrate out the pattern and its spread between segments."""
    segments, arms = metric.usable.shape
    if not 2 <= segments <= MOST_SEGMENTS or arms > MOST_ARMS:
        raise InputError(
            f"{option('within')} pools from 2 to {MOST_SEGMENTS} segments of up to {MOST_ARMS} "
            f"arms, not {segments:,} of {arms:,}. Use {option('experiment')} for separate "
            "comparisons."
        )
    link, levels = metric.posterior._link, Levels.of(*metric.levels(), metric.usable)
    scale = _typical_error(levels)
    joint = _integrate(levels, scale)[0]
    # Counts are linearised about the fit. Their own values would give lucky cells more weight.
    for _ in range(_RELINEARISATIONS):
        if (nearer := metric.levels_near(*joint.moments())) is not None:
            joint = _integrate(Levels.of(*nearer, metric.usable), scale)[0]
    first = np.arange(segments), metric.usable.argmax(axis=1)
    origin = metric.posterior[first].median() - metric.centred[first].median()
    prior = (
        f"the segments' {_SCALES[link]} normal around mu with sd tau; flat on mu; "
        f"p(tau) = s/(s+tau)², s = {scale:.3g}"
    )
    return Shrunk(joint, link, prior, origin[:, None])


@quiet
def surprises(joint: Joint) -> tuple[Indices, Floats]:
    """The segments that fit worst, and for each the chance of a worse fit, given all the others."""
    levels = joint.weighing.levels
    misfit = joint.weighing.misfit(joint.mu) @ np.exp(joint.log_weights[0])
    freedom = np.maximum(levels.usable.sum(axis=1) - 1, 1)
    suspects = np.argsort(special.chdtrc(freedom, misfit))[:_SUSPECTS]
    return suspects, np.array([_left_out(levels, segment) for segment in suspects])


def _left_out(levels: Levels, segment: int) -> float:
    """At each tau, what a segment adds to the misfit is χ² under the model."""
    usable = levels.usable & (np.arange(len(levels.usable)) != segment)[:, None]
    added = _freedom(levels.usable) - _freedom(usable)
    if not added or not _freedom(usable):
        return 1.0
    others, tau = _integrate(levels._replace(usable=usable), _typical_error(levels))
    whole = _given(levels, tau)
    with_it, without = (joint.weighing.misfit(joint.mu).sum(axis=0) for joint in (whole, others))
    tails = special.chdtrc(added, np.maximum(with_it - without, 0.0))
    return float(np.exp(others.log_weights[0]) @ tails)


def _freedom(usable: Mask) -> int:
    return int(usable.sum() - usable.any(axis=1).sum() - _free_arms(usable).sum())


def _free_arms(usable: Mask) -> Mask:
    """All arms but the first of each set that segments link, whose mu can be held at zero."""
    linked = (usable.T @ usable) | np.eye(usable.shape[1], dtype=bool)
    reached = np.linalg.matrix_power(linked, len(linked))
    free: Mask = reached.argmax(axis=1) != np.arange(len(linked))
    return free


def _typical_error(levels: Levels) -> float:
    """The root of the harmonic mean, over segments, of the variance of a difference."""
    counts = levels.usable.sum(axis=1)
    variances = 2 * (levels.variance * levels.usable).sum(axis=1) / counts
    return float(np.mean(1 / variances[counts > 1]) ** -0.5)


def _integrate(levels: Levels, scale: float) -> tuple[Joint, Floats]:
    """Close in on the mass of x = log(1 + tau/s), whose prior is exp(-x), and put nodes there."""
    centres = levels.centre[levels.usable]
    low, high = 0.0, np.log1p(np.ptp(centres) / scale) - _NEGLIGIBLE_LOG
    while True:
        x = low + 0.5 * (high - low) * (_NODES + 1)
        tau = scale * np.expm1(x)
        joint = _given(levels, tau, np.log(_WEIGHTS) - x)
        logs = joint.log_weights[0]
        first, last = np.flatnonzero(logs > logs.max() + _NEGLIGIBLE_LOG)[[0, -1]]
        if last - first > 0.8 * len(x) or high - low < 1e-6:
            return joint, tau
        stops = np.concatenate([[low], x, [high]])
        low, high = stops[first], stops[last + 2]


def _given(levels: Levels, tau: Floats, log_prior: Floats | float = 0.0) -> Joint:
    """The pattern by weighted least squares at each tau, and the nodes' posterior weights."""
    weighing, free = Weighing(levels, tau), _free_arms(levels.usable)
    weights = weighing.weights.swapaxes(0, 1)
    links = weights.mT @ (weights / weighing.total.swapaxes(0, 1))
    # Summing each arm's links to the others keeps the digits that a subtraction would lose.
    links *= 1 - np.eye(len(free))
    information = (links.sum(axis=-1)[..., None] * np.eye(len(free)) - links)[:, free][..., free]
    root = np.linalg.cholesky(information)
    factors = np.zeros((free.sum(), len(tau), len(free)))
    factors[..., free] = np.linalg.inv(root).swapaxes(0, 1)
    scores = (weighing.weights * weighing.residuals(np.zeros(len(free)))).sum(axis=0)
    mu = (factors * (factors * scores).sum(axis=-1, keepdims=True)).sum(axis=0)
    logs = weighing.log_likelihood(mu).sum(axis=0) + log_prior
    logs -= np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1)
    return Joint(weighing, mu, factors, (logs - log_sum_exp(logs))[None])
