"""`bf.proportion`, `bf.proportions` and `bf.rates`."""

from functools import partial
from typing import Any, Unpack

import numpy as np

from posterity.analyses.bf import proportions as tests
from posterity.api.bf.calling import table_first
from posterity.api.bf.cells import Cells, given, in_order, noted, read
from posterity.api.bf.priors import checked_prior
from posterity.api.bf.settings import Options, Settings, one_positive
from posterity.api.bf.tested import Tested
from posterity.distributions.beta import Beta
from posterity.errors import InputError, option
from posterity.numerics.arrays import Mask, quiet
from posterity.statistics import Events, Statistic, Trials

_NAMED = {"uniform": Beta(1, 1), "jeffreys": Beta(0.5, 0.5)}
_POOLED = (
    "A group's rows were added up, as if they shared one rate. If their rates differ, the factor "
    "overstates the evidence for a difference; bf.ttest allows for that."
)


@table_first("successes")
@quiet
def proportion(
    successes: Any = None,
    trials: Any = None,
    p: float = 0.5,
    alternative: str = "two-sided",
    *,
    prior: Any = None,
    scale: float | None = None,
    **options: Unpack[Options],
) -> Tested:
    """Test whether a proportion is `p`.

    Args:
        successes: A count, or an array of them for a batch. Without `trials`, 0/1 outcomes.
        trials: How many trials there were.
        p: The proportion under the null.
        alternative: "two-sided", "greater" or "less".
        prior: A `Beta`; Beta(1, 1) by default.
        scale: Gives the log odds a logistic prior of this scale about the null's instead.
        options: The keywords that all tests share.

    Example:
        >>> print(f"{proportion(5, 5).bf:.2f}")
        5.33
    """
    settings = Settings.of(alternative, options)
    if not one_positive(p, "p", any_size=True) < 1:
        raise InputError(f"{option('p', p)} must lie between 0 and 1.")
    outcome = {"successes": successes, "trials": trials}
    if settings.has_rows or trials is None:
        cells = read(settings, Trials, outcome)
    else:
        data = Trials.from_arguments(**outcome)
        cells = given(data._map(np.ravel), data.batch_shape)
    return Tested(partial(tests.proportion, float(p), _rate_prior(prior, scale)), cells, settings)


@table_first("successes")
@quiet
def proportions(
    successes: Any = None,
    trials: Any = None,
    alternative: str = "two-sided",
    *,
    by: Any = None,
    prior: Any = None,
    scale: float | None = None,
    **options: Unpack[Options],
) -> Tested:
    """Test whether two proportions are equal. The effect is the first minus the second.

    Args:
        successes: The two groups' counts, along the last axis; or rows that `by` labels.
        trials: How many trials there were. Without it, the rows are 0/1 outcomes.
        alternative: "two-sided", "greater" or "less".
        by: Two labels, in sorted order.
        prior: A `Beta` for each rate independently; Beta(1, 1) by default.
        scale: Gives the log odds ratio a normal prior with this sd instead.
        options: The keywords that all tests share.
    """
    settings = Settings.of(alternative, options)
    cells = _two_groups(settings, Trials, {"successes": successes, "trials": trials}, by)
    return Tested(partial(tests.two_proportions, _rate_prior(prior, scale)), cells, settings, _seen)


@table_first("events")
@quiet
def rates(
    events: Any = None,
    exposure: Any = None,
    alternative: str = "two-sided",
    *,
    by: Any = None,
    scale: float = 1.0,
    **options: Unpack[Options],
) -> Tested:
    """Test whether two Poisson rates are equal. The effect is the first over the second.

    Args:
        events: The two groups' counts, along the last axis; or rows that `by` labels.
        exposure: The time or size over which they were counted; 1 by default.
        alternative: "two-sided", "greater" or "less".
        by: Two labels, in sorted order.
        scale: Of the logistic prior on the log of the ratio.
        options: The keywords that all tests share.
    """
    settings = Settings.of(alternative, options)
    cells = _two_groups(settings, Events, {"events": events, "exposure": exposure}, by)
    if cells.levels and cells.rows_used > 2 * len(cells.statistics.events):
        cells = noted(cells, _POOLED)
    return Tested(partial(tests.two_rates, one_positive(scale, "scale")), cells, settings, _seen)


def _rate_prior(prior: Any, scale: Any) -> Beta | float:
    if prior is None:
        return _NAMED["uniform"] if scale is None else one_positive(scale, "scale")
    named = _NAMED.get(prior, prior) if isinstance(prior, str) else prior
    chosen: Beta = checked_prior(named, scale, (Beta,), "beta(2, 2)")
    return chosen


def _seen(data: Statistic) -> Mask:
    """Whether both groups have any trials, or any exposure."""
    _, sizes = data.fields.values()
    return np.asarray(sizes.all(axis=1))


def _two_groups(
    settings: Settings, kind: type[Statistic], outcome: dict[str, Any], by: Any
) -> Cells:
    counted, size = outcome
    if settings.has_rows or by is not None:
        if by is None:
            raise InputError(f"Say which rows belong to each group with {option('by')}.")
        cells = in_order(read(settings, kind, outcome, by=by), "against")
    else:
        data = kind.from_arguments(**outcome)
        if data.batch_shape[-1:] != (2,):
            raise InputError(
                f"{option(counted)} needs two groups' counts, or labels in {option('by')}."
            )
        cells = given(data._map(lambda field: field.reshape(-1, 2)), data.batch_shape[:-1])
    if (empty := ~_seen(cells.statistics)).any():
        raise InputError(f"A group has no {size}{cells.place(empty)}. Both need some.")
    return cells
