"""`bf.proportion`, `bf.proportions` and `bf.rates`."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from posterity.analyses.bf import dispersion as spread
from posterity.analyses.bf import proportions as tests
from posterity.api.bf.calling import public_test
from posterity.api.bf.cells import Cells, in_order, mapped, read, typed
from posterity.api.bf.priors import checked_prior
from posterity.api.bf.procedure import Procedure
from posterity.api.bf.settings import Given, Settings, one_positive
from posterity.api.bf.tested import Method, Tested
from posterity.distributions.beta import Beta
from posterity.errors import InputError, option
from posterity.numerics.arrays import Mask, as_single
from posterity.statistics import Events, Statistic, Trials
from posterity.statistics.dispersion import EventRows, TrialRows

_NAMED = {"uniform": Beta(1, 1), "jeffreys": Beta(0.5, 0.5)}


@public_test("successes")
def proportion(
    successes: Any = None,
    trials: Any = None,
    p: float = 0.5,
    alternative: str = "two-sided",
    *,
    prior: Any = None,
    scale: float | None = None,
    dispersion: float | None = None,
    **options: Any,
) -> Tested:
    """Test whether a proportion is `p`.

    Args:
        successes: A count, or an array of them for a batch. Without `trials`, 0/1 outcomes.
        trials: How many trials there were.
        p: The proportion under the null.
        alternative: "two-sided", "greater" or "less".
        prior: A `Beta`; Beta(1, 1) by default.
        scale: Gives the log odds a logistic prior of this scale about the null's instead.
        dispersion: The counts' variance over the model's. By default, what their rows show.
        options: The keywords that all tests share.

    Example:
        >>> print(f"{proportion(5, 5).bf:.2f}")
        5.33
    """
    own = {
        "p": p,
        "prior": prior,
        "scale": scale,
        "alternative": alternative,
        "dispersion": dispersion,
    }
    result: Tested = PROPORTION.call({"successes": successes, "trials": trials}, own, options)
    return result


@public_test("successes")
def proportions(
    successes: Any = None,
    trials: Any = None,
    alternative: str = "two-sided",
    *,
    by: Any = None,
    prior: Any = None,
    scale: float | None = None,
    dispersion: float | None = None,
    **options: Any,
) -> Tested:
    """Test whether two proportions are equal. The effect is the first minus the second.

    Args:
        successes: The two groups' counts, along the last axis; or rows that `by` labels.
        trials: How many trials there were. Without it, the rows are 0/1 outcomes.
        alternative: "two-sided", "greater" or "less".
        by: Two labels, in sorted order.
        prior: A `Beta` for each rate independently; Beta(1, 1) by default.
        scale: Gives the log odds ratio a normal prior with this sd instead.
        dispersion: The counts' variance over the model's. By default, what their rows show.
        options: The keywords that all tests share.
    """
    columns = {"successes": successes, "trials": trials, "by": by}
    own = {"prior": prior, "scale": scale, "alternative": alternative, "dispersion": dispersion}
    result: Tested = PROPORTIONS.call(columns, own, options)
    return result


@public_test("events")
def rates(
    events: Any = None,
    exposure: Any = None,
    alternative: str = "two-sided",
    *,
    by: Any = None,
    scale: float = 1.0,
    dispersion: float | None = None,
    **options: Any,
) -> Tested:
    """Test whether two Poisson rates are equal. The effect is the first over the second.

    Args:
        events: The two groups' counts, along the last axis; or rows that `by` labels.
        exposure: The time or size over which they were counted; 1 by default.
        alternative: "two-sided", "greater" or "less".
        by: Two labels, in sorted order.
        scale: Of the logistic prior on the log of the ratio.
        dispersion: The counts' variance over the model's. By default, what their rows show.
        options: The keywords that all tests share.
    """
    columns = {"events": events, "exposure": exposure, "by": by}
    own = {"scale": scale, "alternative": alternative, "dispersion": dispersion}
    result: Tested = RATES.call(columns, own, options)
    return result


def _one_group(given: Given, *, successes: Any, trials: Any) -> Cells:
    outcome = {"successes": successes, "trials": trials}
    if given.has_rows or trials is None:
        return _read_rows(given, outcome)
    data = Trials.from_arguments(**outcome)
    return typed(mapped(data, np.ravel), data.batch_shape)


def _two_of_trials(given: Given, *, successes: Any, trials: Any, by: Any) -> Cells:
    return _two_groups(given, Trials, {"successes": successes, "trials": trials}, by)


def _two_of_events(given: Given, *, events: Any, exposure: Any, by: Any) -> Cells:
    return _two_groups(given, Events, {"events": events, "exposure": exposure}, by)


def _fit_proportion(
    cells: Cells, settings: Settings, *, p: Any, prior: Any, scale: Any, dispersion: Any = None
) -> Tested:
    if not one_positive(p, "p", any_size=True) < 1:
        raise InputError(f"{option('p', p)} must lie between 0 and 1.")
    build = partial(tests.proportion, float(p), _rate_prior(prior, scale))
    return _tested(Method(build), cells, settings, dispersion)


def _fit_proportions(
    cells: Cells, settings: Settings, *, prior: Any, scale: Any, dispersion: Any = None
) -> Tested:
    build = partial(tests.two_proportions, _rate_prior(prior, scale))
    return _tested(Method(build, _seen), _compared(cells, "trials"), settings, dispersion)


def _fit_rates(cells: Cells, settings: Settings, *, scale: Any, dispersion: Any = None) -> Tested:
    build = partial(tests.two_rates, one_positive(scale, "scale"))
    return _tested(Method(build, _seen), _compared(cells, "exposure"), settings, dispersion)


def _tested(method: Method, cells: Cells, settings: Settings, dispersion: Any) -> Tested:
    """The test, allowing for rows that vary more than its likelihood says."""
    if dispersion is not None:
        if (single := as_single(dispersion, "dispersion")) < 1:
            raise InputError(f"{option('dispersion', dispersion)} is below 1. Give 1 or more.")
        dispersion = one_positive(single, "dispersion")
    method = method._replace(
        build=partial(spread.allowing, method.build, dispersion),
        notes=partial(spread.notes, given=dispersion),
        check=partial(spread.check, given=dispersion),
    )
    return Tested(method, cells, settings)


PROPORTION = Procedure("bf.proportion", _one_group, _fit_proportion, Trials)
PROPORTIONS = Procedure("bf.proportions", _two_of_trials, _fit_proportions, Trials, (2,))
RATES = Procedure("bf.rates", _two_of_events, _fit_rates, Events, (2,))


def _rate_prior(prior: Any, scale: Any) -> Beta | float:
    if prior is None:
        return _NAMED["uniform"] if scale is None else one_positive(scale, "scale")
    named = _NAMED.get(prior, prior) if isinstance(prior, str) else prior
    chosen: Beta = checked_prior(named, scale, (Beta,), "beta(2, 2)")
    return chosen


def _seen(data: Statistic) -> Mask:
    """Whether both groups have any trials, or any exposure."""
    _, sizes, *_ = data.fields.values()
    return np.asarray(sizes.all(axis=1))


def _read_rows(given: Given, outcome: dict[str, Any], **keys: Any) -> Cells:
    """Totals, with the sums that show how their rows vary. Those of 0/1 rows need no reading."""
    if "events" in outcome or outcome["trials"] is not None:
        return read(given, EventRows if "events" in outcome else TrialRows, outcome, **keys)
    cells = read(given, Trials, outcome, **keys)
    streams = tuple(stream._replace(kind=TrialRows) for stream in cells.parts[0])
    return replace(cells, statistics=TrialRows.of_single_trials(cells.statistics), parts=(streams,))


def _two_groups(given: Given, kind: type[Statistic], outcome: dict[str, Any], by: Any) -> Cells:
    if given.has_rows or by is not None:
        if by is None:
            raise InputError(f"Say which rows belong to each group with {option('by')}.")
        return _read_rows(given, outcome, by=by)
    data = kind.from_arguments(**outcome)
    if data.batch_shape[-1:] != (2,):
        raise InputError(
            f"{option(next(iter(outcome)))} needs two groups' counts, or labels in {option('by')}."
        )
    return typed(mapped(data, lambda field: field.reshape(-1, 2)), data.batch_shape[:-1])


def _compared(cells: Cells, size: str) -> Cells:
    """Require two groups that both have some `size`."""
    cells = in_order(cells, "against") if cells.levels else cells
    if (empty := ~_seen(cells.statistics)).any():
        raise InputError(f"A group has no {size}{cells.place(empty)}. Both need some.")
    return cells
