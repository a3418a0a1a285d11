"""Arms under priors of their own, such as a control that borrows from history."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from posterity.distributions.base import Distribution
from posterity.distributions.continuous import Continuous, rows_of
from posterity.distributions.expectation import is_smooth
from posterity.distributions.links import IDENTITY
from posterity.distributions.mixture import Mixture
from posterity.distributions.shifted import shifted
from posterity.distributions.student_t import StudentT
from posterity.distributions.tabulated import Tabulated
from posterity.errors import AccuracyError, InputError, option
from posterity.numerics.arrays import Floats, Indices, Mask, quiet

_MOST_ARMS = 20_000
_REACH = 9.0
_FEWEST_DF = 0.1
_FURTHEST = 1e10  # in widths, past which rounding shows in a probability
_QUARTILES = np.array([0.25, 0.5, 0.75])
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
def informed_mean(prior: Distribution, estimate: Floats, se: Floats, df: Floats) -> Continuous:
    """The posterior of a mean: the prior times the likelihood, tabulated.

    With a flat prior on the log variance, that likelihood is a Student t about the estimate.
    """
    _check(prior, shape := estimate.shape)
    priors = prior._broadcast(shape)._flat
    assert isinstance(priors, Continuous)
    centre, se, df = (np.broadcast_to(x, shape).reshape(-1, 1) for x in (estimate, se, df))
    # The table is made about its highest point, since far from zero the nodes would lose digits.
    marks, rows = np.hstack([centre, priors._edges()]), np.arange(len(centre))
    anchor = marks[rows, _log_density(priors, centre, se, df, rows, marks).argmax(axis=1)]
    try:
        table = _tabulated(shifted(priors, -anchor), centre - anchor[:, None], se, df)
    except AccuracyError:
        raise InputError(
            f"The prior {prior!r:.80} and the data each rule out what the other allows, by so many "
            f"standard deviations that no posterior can be computed. Give {option('prior')} in the "
            "data's units, or widen it."
        ) from None
    return shifted(table._take(rows.reshape(shape)), anchor.reshape(shape))


def _log_density(
    priors: Continuous, centre: Floats, se: Floats, df: Floats, rows: Indices, z: Floats
) -> Floats:
    square, freedom = ((z - centre[rows]) / se[rows]) ** 2, df[rows]
    fall = np.where(freedom < np.inf, (freedom + 1) * np.log1p(square / freedom), square)
    logs: Floats = rows_of(priors, rows)._link_logpdf(z.T).T - fall / 2
    return logs


def _tabulated(priors: Continuous, centre: Floats, se: Floats, df: Floats) -> Tabulated:
    """The likelihood's panels widen outward until they span the prior's too."""
    own = priors._edges()
    scores = (own - centre) / se
    first = np.arcsinh(np.minimum(scores[:, :1], -_REACH))
    last = np.arcsinh(np.maximum(scores[:, -1:], _REACH))
    spanning = centre + se * np.sinh(first + (last - first) * _EDGE_SHARES)
    edges = np.concatenate([own, spanning], axis=1)
    return Tabulated.batch(partial(_log_density, priors, centre, se, df), edges, IDENTITY)


def _check(prior: Distribution, shape: tuple[int, ...]) -> None:
    prior._require_proper()
    if not is_smooth(prior) or any(np.isfinite(end).any() for end in prior._support()):
        raise InputError(
            f"For a mean, {option('prior')} takes a Normal, a StudentT or a mixture of them, such "
            f"as 'normal(10, 2)'. A prior on the lift belongs in {option('past')}."
        )
    parts = as_mixture(prior)._blocks
    if any(isinstance(part, StudentT) and (part.df < _FEWEST_DF).any() for part in parts):
        raise InputError(
            f"The prior {prior!r:.80} has tails too heavy to integrate. Give it {_FEWEST_DF} "
            "degrees of freedom or more."
        )
    if prior.batch_shape not in ((), shape[1:], shape):
        raise InputError(f"Give {option('prior')} one distribution, or one for each arm.")
    if np.prod(shape) > _MOST_ARMS:
        raise InputError(f"With a prior on means, a call takes {_MOST_ARMS:,} arms. Split it.")


@quiet
def common_origin(arms: Continuous, usable: Mask, pick: Callable[[Floats], Floats]) -> Floats:
    """The median that `pick` chooses in each row. No arm's width may be lost in its distance."""
    low, middle, high = arms._quantiles(_QUARTILES)
    origin = pick(middle)
    if (usable & ~(abs(middle - origin) <= _FURTHEST * (high - low))).any():
        raise InputError(
            f"Under {option('prior')}, the arms' means lie over {_FURTHEST:g} of their standard "
            "deviations apart, which is too far to compare them. Give the prior in the data's "
            "units, widen it, or leave it out."
        )
    return origin


def as_mixture(distribution: Distribution) -> Mixture:
    """Any batch as a plain mixture, whose components lie along a new last axis."""
    if isinstance(distribution, Mixture):
        return Mixture._of(distribution._blocks, distribution.log_weights)
    return Mixture._of([distribution[..., None]], np.zeros(1))
