"""Arms under priors of their own, such as a control that borrows from history."""

from collections.abc import Mapping

import numpy as np

from posterity.distributions.base import Distribution
from posterity.distributions.continuous import Continuous
from posterity.distributions.mixture import Mixture
from posterity.distributions.normal import Normal
from posterity.errors import InputError, option
from posterity.families.normal_mean import NORMAL_MEAN
from posterity.numerics.arrays import Floats, quiet
from posterity.statistics import Estimates

_NEGLIGIBLE_LOG = 25.0
_CLIMBS = 200
_MOST_COMPONENTS = 5_000_000


@quiet
def with_arms_replaced(grid: Continuous, columns: Mapping[int, Continuous]) -> Continuous:
    """A grid of (rows, arms) in which some arms have other distributions, each shaped (rows, 1)."""
    arms = np.arange(grid.batch_shape[1])
    parts = [(grid, ~np.isin(arms, list(columns)))]
    parts += [(column, arms == arm) for arm, column in columns.items()]
    blocks: list[Distribution] = []
    log_weights = []
    for part, applies in parts:
        mixture = _as_mixture(part)
        blocks += mixture._blocks
        log_weights.append(np.where(applies[:, None], mixture.log_weights, -np.inf))
    return Mixture._of(blocks, np.concatenate(log_weights, axis=-1))


@quiet
def informed_mean(
    prior: Distribution, estimate: Floats, se: Floats, df: Floats, origin: Floats | float
) -> Continuous:
    """The posterior of a mean less `origin`, under a normal prior or a mixture of them.

    With a flat prior on the log variance, the likelihood is a Student t: a normal with variance
    se² / λ, where λ ~ Gamma(df/2, df/2). Each λ is conjugate, and log λ is integrated by the
    trapezoid rule.
    """
    mixture = _as_mixture(prior)
    normals, *others = mixture._blocks
    if others or not isinstance(normals, Normal):
        raise InputError(
            f"For a mean, {option('prior')} takes a Normal or a mixture of them, such as "
            f"'normal(10, 2)'. A prior on the lift belongs in {option('past')}."
        )
    if prior.batch_shape not in ((), estimate.shape[1:], estimate.shape):
        raise InputError(f"Give {option('prior')} one distribution, or one for each arm.")
    # Axes: rows, arms, components of the prior, nodes.
    y, se, df, shift = (np.asarray(x)[..., None, None] for x in (estimate, se, df, origin))
    loc, sd = normals.loc[..., None], normals.sd[..., None]
    log_precision, log_weights = _nodes((loc - y) / se, sd / se, df)
    update = NORMAL_MEAN.update(
        Normal._of(loc - shift, sd), Estimates(y - shift, se * np.exp(-log_precision / 2))
    )
    log_weights = log_weights + mixture.log_weights[..., None] + update.log_evidence
    means, sds, log_weights = (
        np.broadcast_to(values, log_weights.shape).reshape(*estimate.shape, -1)
        for values in (update.posterior.loc, update.posterior.sd, log_weights)
    )
    return Mixture._of([Normal._of(means, sds)], log_weights)


def _as_mixture(distribution: Distribution) -> Mixture:
    if isinstance(distribution, Mixture):
        return Mixture._of(distribution._blocks, distribution.log_weights)
    return Mixture._of([distribution[..., None]], np.zeros(1))


def _nodes(gap: Floats, sd: Floats, df: Floats) -> tuple[Floats, Floats]:
    """Nodes in log λ and their prior log weights, for a prior `gap` and `sd` in standard errors."""
    if np.isinf(df).all():
        return np.zeros(1), np.zeros(1)
    low, high = _peaks(gap, sd, df)
    # The Gamma's log density falls by df/2 (e^u - 1 - u) at u from its peak.
    fall = 2 * _NEGLIGIBLE_LOG / df
    low, high = low - np.sqrt(2 * fall) - fall, high + np.log1p(np.sqrt(2 * fall) + fall)
    count = int(np.ceil(((high - low) * np.sqrt(df / 2 + 3) / 0.9).max())) + 1
    if count * low.size > _MOST_COMPONENTS:
        raise InputError(
            f"That is too many arms for a prior on a mean. Split the call, or give "
            f"{option('estimate')} and {option('se')}."
        )
    nodes = low + (high - low) * np.linspace(0, 1, count)
    return nodes, df / 2 * (nodes - np.expm1(nodes)) + np.log(high - low)


def _peaks(gap: Floats, sd: Floats, df: Floats) -> tuple[Floats, Floats]:
    """The lowest and the highest peak of log λ that matter, by EM from each extreme.

    There are two if a conflict can be blamed either on the prior or on a far larger variance.
    """
    precision = np.stack(np.broadcast_arrays((df + 1) / (df + gap**2 + sd**2), 1 + 1 / df))
    for _ in range(_CLIMBS):
        to_prior = 1 / (1 + precision * sd**2)
        precision = (df + 1) / (df + (to_prior * gap) ** 2 + to_prior * sd**2)
    peaks, variance = np.log(precision), sd**2 + 1 / precision
    heights = df * (peaks - np.expm1(peaks)) - np.log(variance) - gap**2 / variance
    low, high = np.where(heights < heights[::-1] - 2 * _NEGLIGIBLE_LOG, peaks[::-1], peaks)
    return low, high
