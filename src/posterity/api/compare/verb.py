"""The `compare` function."""

from dataclasses import replace
from typing import Any

from posterity.api.compare.analysis import Compare
from posterity.api.compare.result import Experiment
from posterity.api.compare.settings import (
    FURTHER,
    OUTCOME_KEYWORDS,
    further_metrics,
    given,
    one_of,
    past_table,
    with_one_covariate,
)
from posterity.api.compare.summary import Summary
from posterity.api.keywords import checked
from posterity.api.recipe import Recipe
from posterity.statistics import Estimates
from posterity.tables import ReadOptions
from posterity.tables.addresses import name_of

COMPARE = Compare()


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
    empty: str | None = None,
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
        empty: "zero" reads an empty cell in `successes`, `events`, `value`, `per` or `covariate` as
            0, and "omit" leaves its row out. So does the default, but it withholds a verdict that
            hinges on many empty values. Each further metric has an `empty` of its own.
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
        **read: How to read a file, such as `skip`, `decimal`, `encoding` and `sheet`.

    Example:
        >>> print(compare(successes=[90, 2], trials=[100, 2]).prob_best.round(4))
        [0.7126 0.2874]
    """
    if covariates is not None:
        one_of(["covariates"] if covariate is None else ["covariate", "covariates"])
        covariate = covariates
    columns = with_one_covariate({
        "by": by, "experiment": experiment, "within": within, "date": date,
        "successes": successes, "trials": trials, "events": events, "exposure": exposure,
        "value": value, "per": per, "covariate": covariate,
        "mean": mean, "sd": sd, "n": n, "estimate": estimate, "se": se, "empty": empty,
    })  # fmt: skip
    further = given({"metrics": metrics, "guardrails": guardrails}, FURTHER)
    summary = Summary.read(data, columns | further, ReadOptions.of(read, compare), past_table(past))
    further = {name: _without_rows(listed, name, summary, data) for name, listed in further.items()}
    options = {
        "control": control, "prior": prior, "control_prior": control_prior,
        "past": past if summary.past is None else name_of(past) or _as_table(summary.past),
        "lower_is_better": lower_is_better, "threshold": threshold, "max_loss": max_loss,
        "margin": margin, "split": split, "level": level, **further,
    }  # fmt: skip
    recipe = Recipe.of(COMPARE, summary, data, columns | read, options)
    if further:
        recipe = replace(recipe, columns={**recipe.columns, **further})
    result: Experiment = recipe.fit()
    return result


def _without_rows(listed: Any, keyword: str, summary: Summary, data: object) -> object:
    """Further metrics as a recipe keeps them: text as it is, and None in place of an array."""
    if isinstance(listed, list | tuple) and all(isinstance(spec, str) for spec in listed):
        return list(listed)
    if isinstance(listed, str):
        return [listed]
    return {
        name: given(spec, spec)
        | dict(Recipe.of(COMPARE, summary, data, _outcome(spec), {}).columns)
        for name, spec in further_metrics(listed, keyword).items()
    }


def _as_table(lifts: Estimates) -> dict[str, list[float]]:
    return {"lift": lifts.estimate.tolist(), "se": lifts.se.tolist()}


def _outcome(spec: dict[str, Any]) -> dict[str, object]:
    return with_one_covariate(given(spec, OUTCOME_KEYWORDS))
