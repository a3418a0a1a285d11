"""Each group's rank: exactly among few groups, and by a labelled approximation among many."""

from typing import NamedTuple

import numpy as np

from posterity.analyses.hierarchy.pooling import Pooling
from posterity.analyses.ranks import many
from posterity.analyses.ranks.cells import Line
from posterity.analyses.ranks.exact import rank_probabilities
from posterity.analyses.ranks.scenarios import Contest, Scenarios
from posterity.distributions.expectation import is_smooth
from posterity.numerics.arrays import Floats, Indices, quiet, slices

MOST_EXACT_GROUPS = 100
_MOST_EXACT_WORK = 3e6
# These cover the errors measured against exact ranks and joint draws.
_APPROXIMATE_ERROR = 0.01
_ROUGH_ERROR, _FEW_GROUPS = 0.03, 100  # with covariates, precise groups, or no more than this
_GROUP_SCENARIOS = 8000
_MANY_GROUPS = 2000
_LITTLE_DOUBT = 0.1
_LITTLE_SHARED = 0.01
_DOUBT_PER_PAIR = 0.15
_MEMBER_CELLS = 4e6
_FEWEST_CELLS = 128
_MOST_CELLS = 4096
_CHUNK_NUMBERS = 1 << 16


class Ranks(NamedTuple):
    """Each group's rank, where 1 is the best.

    Attributes:
        prob_top: The probability of a place among the best `top`.
        probabilities: Of every rank, shaped (groups, ranks), if they were found exactly.
    """

    expected: Floats
    low: Floats
    high: Floats
    prob_top: Floats
    probabilities: Floats | None
    error: float


@quiet
def rank_groups(pooling: Pooling, top: int, level: float, lower_is_better: bool) -> Ranks:
    """Rank the groups within each scenario of what they share, and mix over the scenarios."""
    contest = Contest(pooling)
    tails = np.array([1 - level, 1 + level]) / 2
    if (scenarios := _affordable_rule(contest)) is None:
        return _approximate(contest, top, tails, lower_is_better)
    table, error = rank_probabilities(scenarios, contest.repeats)
    table = (table[:, ::-1] if lower_is_better else table)[contest.member_of]
    cumulative = np.minimum(table.cumsum(axis=1), 1.0)
    low, high = 1.0 + (cumulative[:, :-1, None] < tails - 1e-9).sum(axis=1).T
    expected = table @ np.arange(1, len(table) + 1)
    return Ranks(expected, low, high, cumulative[:, top - 1], table, error)


def drawn_ranks(values: Floats, lower_is_better: bool, rng: np.random.Generator) -> Indices:
    """The ranks within each row of draws. Ties, as at a point mass, are broken at random."""
    ranks, places = np.empty(values.shape, np.intp), np.arange(values.shape[1])
    for rows in slices(len(values), max(_CHUNK_NUMBERS // len(places), 1)):
        shuffled = rng.permuted(np.broadcast_to(places, values[rows].shape), axis=1)
        rising = np.take_along_axis(values[rows], shuffled, 1).argsort()
        order = np.take_along_axis(shuffled, rising if lower_is_better else rising[:, ::-1], 1)
        np.put_along_axis(ranks[rows], order, places + 1, axis=1)
    return ranks


def _affordable_rule(contest: Contest) -> Scenarios | None:
    groups = len(contest.member_of)
    if groups > MOST_EXACT_GROUPS or (scenarios := contest.every_scenario()) is None:
        return None
    work = len(scenarios.weights) * len(contest.repeats) * groups
    first = np.zeros(1, np.intp)
    return (
        scenarios if work <= _MOST_EXACT_WORK and is_smooth(scenarios.given(first, first)) else None
    )


def _approximate(contest: Contest, top: int, tails: Floats, lower_is_better: bool) -> Ranks:
    repeats, groups = contest.repeats, len(contest.member_of)
    shares, lines = _lines(contest)
    affordable = _MEMBER_CELLS / (len(repeats) * len(lines))
    cells = int(np.clip(min(affordable, 8 * groups), _FEWEST_CELLS, _MOST_CELLS))
    cuts = [(line, line.cut(cells)) for line in lines]
    mean, quantiles = many.standing(cuts, shares, tails)
    prob_top = many.prob_fewer_above(cuts, shares, groups - top if lower_is_better else top)
    if lower_is_better:
        last = groups - 1
        mean, quantiles, prob_top = last - mean, last - quantiles[:, ::-1], 1 - prob_top
    columns = np.stack([mean + 1, *(quantiles.T + 1), prob_top])
    expected, low, high, prob_top = columns[:, contest.member_of]
    is_rough = contest.dimensions > 1 or groups <= _FEW_GROUPS or contest.has_precise_groups
    error = _ROUGH_ERROR if is_rough else _APPROXIMATE_ERROR
    return Ranks(expected, low, high, prob_top, None, error)


def _lines(contest: Contest) -> tuple[Floats, list[Line]]:
    """Each scenario's share and its line."""
    if (count := _scenario_count(contest)) == 1:
        steps = contest.steps()
        line = Line(next(steps), contest.repeats)
        line.allow_for(steps)
        return np.ones(1), [line]
    (shares, given), everyone = contest.some_scenarios(count), np.arange(len(contest.repeats))
    members = (given(everyone, np.array([one])) for one in range(len(shares)))
    return shares, [Line(some, contest.repeats) for some in members]


def _scenario_count(contest: Contest) -> int:
    """The more groups there are, the less doubt is left about what they share.

    Once that is little, one scenario can allow for it to first order.
    """
    groups, dimensions = len(contest.member_of), contest.dimensions
    is_settled = groups > _MANY_GROUPS and contest.doubt < _LITTLE_DOUBT
    if is_settled and (dimensions <= 1 or contest.shared_variance < _LITTLE_SHARED):
        return 1
    if dimensions > 1:
        return 2 * max(min(4 * _GROUP_SCENARIOS // groups, 128), 2 * dimensions)
    # But groups that barely differ leave their spread in doubt, however many they are.
    fewest = min(int(contest.doubt / _DOUBT_PER_PAIR) + 1, 4)
    return 2 * max(min(_GROUP_SCENARIOS // groups, 32), fewest)
