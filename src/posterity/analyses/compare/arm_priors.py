"""Arms under priors of their own, such as a control that borrows from history."""

from collections.abc import Mapping

import numpy as np

from posterity.distributions.base import Distribution
from posterity.distributions.continuous import Continuous, rows_of
from posterity.distributions.expectation import is_smooth
from posterity.distributions.links import IDENTITY
from posterity.distributions.mixture import Mixture
from posterity.distributions.tabulated import Tabulated
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, Indices, quiet

_MOST_ARMS = 20_000
_REACH = 9.0
_EDGE_SHARES = np.linspace(0, 1, 13)


@quiet
def with_arms_replaced(grid: Continuous, columns: Mapping[int, Continuous]) -> Continuous:
    """A grid of (rows, arms) in which some arms have other distributions, each shaped (rows, 1)."""
    arms = np.arange(grid.batch_shape[1])
    parts = [(grid, ~np.isin(arms, list(columns)))]
    parts += [(column, arms == arm) for arm, column in columns.items()]
    blocks: list[Distribution] = []
    log_weights = []
    for part, applies in parts:
        mixture = as_mixture(part)
        blocks += mixture._blocks
        log_weights.append(np.where(applies[:, None], mixture.log_weights, -np.inf))
    return Mixture._of(blocks, np.concatenate(log_weights, axis=-1))


@quiet
def informed_mean(
    prior: Distribution, estimate: Floats, se: Floats, df: Floats, origin: Floats | float
) -> Continuous:
    """The posterior of a mean less `origin`: the prior times the likelihood, tabulated.

    With a flat prior on the log variance, that likelihood is a Student t about the estimate.
    """
    _check(prior, estimate.shape)
    priors = prior._broadcast(estimate.shape)._flat
    assert isinstance(priors, Continuous)
    centre, se, df, origin = (
        np.broadcast_to(values, estimate.shape).reshape(-1, 1)
        for values in (estimate - origin, se, df, origin)
    )

    def log_density(rows: Indices, z: Floats) -> Floats:
        square, freedom = ((z - centre[rows]) / se[rows]) ** 2, df[rows]
        fall = np.where(freedom < np.inf, (freedom + 1) * np.log1p(square / freedom), square)
        logs: Floats = rows_of(priors, rows)._link_logpdf((z + origin[rows]).T).T - fall / 2
        return logs

    # The likelihood's panels widen outward until they span the prior's too.
    own = priors._edges() - origin
    scores = (own - centre) / se
    first = np.arcsinh(np.minimum(scores[:, :1], -_REACH))
    last = np.arcsinh(np.maximum(scores[:, -1:], _REACH))
    spanning = centre + se * np.sinh(first + (last - first) * _EDGE_SHARES)
    edges = np.concatenate([own, spanning], axis=1)
    table = Tabulated.batch(log_density, edges, IDENTITY)
    return table._take(np.arange(estimate.size).reshape(estimate.shape))


def _check(prior: Distribution, shape: tuple[int, ...]) -> None:
    prior._require_proper()
    if not is_smooth(prior) or any(np.isfinite(end).any() for end in prior._support()):
        raise InputError(
            f"For a mean, {option('prior')} takes a Normal, a StudentT or a mixture of them, such "
            f"as 'normal(10, 2)'. A prior on the lift belongs in {option('past')}."
        )
    if prior.batch_shape not in ((), shape[1:], shape):
        raise InputError(f"Give {option('prior')} one distribution, or one for each arm.")
    if np.prod(shape) > _MOST_ARMS:
        raise InputError(f"With a prior on means, a call takes {_MOST_ARMS:,} arms. Split it.")


def as_mixture(distribution: Distribution) -> Mixture:
    """Any batch as a plain mixture, whose components lie along a new last axis."""
    if isinstance(distribution, Mixture):
        return Mixture._of(distribution._blocks, distribution.log_weights)
    return Mixture._of([distribution[..., None]], np.zeros(1))
