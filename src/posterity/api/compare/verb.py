"""The `compare` function."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

from posterity.analyses.decision import Rule
from posterity.api.compare.assembly import Question, assemble
from posterity.api.compare.reading import Grid, read_grid
from posterity.api.compare.result import Experiment
from posterity.api.compare.settings import (
    OUTCOME_KEYWORDS,
    further_metrics,
    past_prior,
    with_one_covariate,
)
from posterity.api.keywords import checked
from posterity.errors import InputError, option
from posterity.numerics.arrays import as_flag, as_level
from posterity.tables import ReadOptions


@checked
def compare(
    data: object = None,
    *,
    by: object = None,
    successes: object = None,
    trials: object = None,
    events: object = None,
    exposure: object = None,
    value: object = None,
    per: object = None,
    covariate: object = None,
    covariates: object = None,
    mean: object = None,
    sd: object = None,
    n: object = None,
    estimate: object = None,
    se: object = None,
    experiment: object = None,
    within: object = None,
    date: object = None,
    control: object = None,
    prior: object = None,
    control_prior: object = None,
    past: object = None,
    lower_is_better: bool = False,
    threshold: float | None = None,
    max_loss: float | None = None,
    margin: float | None = None,
    split: object = None,
    metrics: object = None,
    guardrails: object = None,
    level: float = 0.95,
    **read: Any,
) -> Experiment:
    """Find which arm of an experiment is best, and with a `control`, whether to ship it.

    Args:
        data: A path or a data frame, whose columns the keywords name. Without it they hold arrays,
            and arrays shaped (experiments, arms) run many comparisons.
        by: The arms' labels. Rows with the same label are one arm; without it, each row is.
        successes: With `trials`, counts of a rate. Alone, one 0 or 1 a row.
        trials: How many chances there were of a success.
        events: Poisson counts, over an `exposure` that is 1 by default.
        exposure: The time or size over which events were counted.
        value: A measurement for each unit, such as a user's revenue, of any distribution.
        per: Each unit's denominator. The metric is then Σ value / Σ per, as in clicks per view.
        covariate: A measurement from before the experiment, to reduce the noise in `value` or in
            0/1 `successes`.
        covariates: The same, as `shrink` spells it. It takes one column.
        mean: Measurements in summary, with their `sd` and `n`.
        sd: The sample standard deviations.
        n: The sample sizes.
        estimate: Normal estimates, with the known standard errors `se`.
        se: Their standard errors.
        experiment: Labels of independent experiments, each compared on its own.
        within: Labels of segments of one experiment, whose effects are partially pooled.
        date: Dates or day numbers, to show the course over time.
        control: The label of the arm that the others are measured against.
        prior: Every arm's prior: a name, a distribution or its text. A dict by arm, such as
            ``{"A": Beta(6, 24)}``, leaves the other arms with the default.
        control_prior: The control's own prior, as in `plan`, such as one from `borrow`.
        past: A table of earlier experiments' `lift` and `se`, from which to learn a prior on this
            lift; or that prior itself, as a Normal or a mixture of them for log(1 + lift).
        lower_is_better: Whether the lowest arm wins.
        threshold: The probability that a decision needs; 0.95 unless `max_loss` is given.
        max_loss: The most that a decision may be expected to lose, in the metric's units.
        margin: Arms closer than this, in the metric's units, are equivalent.
        split: The intended shares of traffic: "equal", a list, or a dict by arm.
        metrics: Further metrics to report, as ``{"revenue": {"value": "spend"}}``.
        guardrails: Further metrics that a challenger must not harm by more than their `margin`.
        level: The probability in each reported interval.
        **read: How to read a text file: `skip`, `decimal`, `thousands`, `encoding`, `totals`.

    Example:
        >>> print(compare(successes=[90, 2], trials=[100, 2]).prob_best.round(4))
        [0.7126 0.2874]
    """
    level, options = as_level(level), ReadOptions.of(read, compare)
    outcome = (
        successes,
        trials,
        events,
        exposure,
        value,
        per,
        covariate if covariates is None else covariates,
        mean,
        sd,
        n,
        estimate,
        se,
    )
    keys = _given({"experiment": experiment, "within": within, "date": date, "by": by})
    _require_at_most_one(keys.keys() - {"by"})
    _require_at_most_one(_given({"covariate": covariate, "covariates": covariates}).keys())
    _require_at_most_one(_given({"within": within, "past": past}).keys())
    reported, guarding = (
        further_metrics(metrics, "metrics"),
        further_metrics(guardrails, "guardrails"),
    )
    for name in reported.keys() & guarding.keys():
        raise InputError(f"{name!r} is both a metric and a guardrail. Give it as one of them.")
    needs_control = (control, control_prior, within, date, past, threshold, max_loss, margin)
    question = Question(
        rule=Rule.checked(threshold, max_loss, margin),
        control=control,
        decides=bool(reported or guarding) or any(given is not None for given in needs_control),
        prior=prior,
        control_prior=control_prior,
        lower_is_better=bool(lower_is_better),
        split=split,
        past=None if past is None else past_prior(past),
    )

    def grid_of(keywords: Mapping[str, object]) -> Grid:
        given = _given({keyword: keywords.get(keyword) for keyword in OUTCOME_KEYWORDS})
        return read_grid(data, with_one_covariate(given), keys, options)

    main = grid_of(dict(zip(OUTCOME_KEYWORDS, outcome, strict=True)))
    further = {
        name: (_alongside(main, name, grid_of(keywords)), _further_question(question, keywords))
        for name, keywords in (reported | guarding).items()
    }

    def experiment_of(view: Callable[[Grid], Grid]) -> Experiment:
        others = {
            name: Experiment(*assemble(view(grid), asked), grid.reduced, level)
            for name, (grid, asked) in further.items()
        }
        comparison, notes = assemble(view(main), question)
        if guarding:
            guards = {name: others[name]._comparison for name in guarding}
            comparison = replace(comparison, guardrails=guards)
        return Experiment(comparison, notes, main.reduced, level, others)

    if date is None:
        return experiment_of(lambda grid: grid)
    result = experiment_of(Grid.whole)
    result.course = experiment_of(Grid.so_far)
    return result


def _given(keywords: Mapping[str, object]) -> dict[str, object]:
    return {keyword: value for keyword, value in keywords.items() if value is not None}


def _require_at_most_one(keywords: Collection[str]) -> None:
    if len(keywords) > 1:
        listed = " and ".join(map(option, sorted(keywords)))
        raise InputError(f"{listed} cannot be used together. Give one of them.")


def _further_question(main: Question, keywords: Mapping[str, Any]) -> Question:
    return Question(
        rule=Rule.checked(main.rule.certainty, None, keywords.get("margin")),
        control=main.control,
        decides=True,
        prior=keywords.get("prior"),
        lower_is_better=as_flag(keywords.get("lower_is_better", False), "lower_is_better"),
    )


def _alongside(main: Grid, name: str, grid: Grid) -> Grid:
    """A further metric's grid, which must have the main one's labels."""
    for ours, theirs in (
        (main.layout.arms, grid.layout.arms),
        (main.layout.rows, grid.layout.rows),
    ):
        if ours is not None and theirs is not None and ours.tolist() != theirs.tolist():
            odd = min(set(ours.tolist()) ^ set(theirs.tolist()), key=str)
            raise InputError(
                f"{odd!r} has data for only one of {name!r} and the main metric. "
                "Fill in its empty cells, or leave its rows out."
            )
    return grid
