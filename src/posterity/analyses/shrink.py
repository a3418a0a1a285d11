"""What a pooling of groups says: its tables and its finding."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.analyses.hierarchy.groups import Groups
from posterity.analyses.hierarchy.pooling import Pooling
from posterity.distributions.base import Distribution
from posterity.errors import option
from posterity.numerics.arrays import Floats, central_levels, quiet
from posterity.render.description import Column, Table, interval_table
from posterity.render.words import number, percent, plural
from posterity.statistics import Moments, Statistic, Trials

_FEWEST_FOR_SD = 20


@quiet
def group_table(groups: Groups) -> Table:
    """Each group's data, its posterior, and how far that was shrunk."""
    pooling, outcome, level = groups.pooling, groups.outcome, groups.level
    low, median, high = pooling.posterior._quantiles(central_levels(level))
    headline = pooling.headline
    columns = (
        Column("group", groups.labels, "label", groups.heading),
        *outcome.columns,
        Column("raw", outcome.raw),
        *([Column("mode", pooling.posterior._mode())] if headline == "mode" else []),
        Column("mean", pooling.posterior._mean(), brief=headline == "mean"),
        Column("median", median, brief=headline == "median"),
        Column("sd", np.sqrt(pooling.posterior._var()), brief=False),
        Column("low", low),
        Column("high", high),
        Column("shrinkage", pooling.shrinkage().round(12), "probability"),
    )
    return Table(
        "groups", f"Each group's {outcome.noun}, with its {percent(level)} interval", columns
    )


@quiet
def parameter_table(
    name: str, title: str, distributions: Mapping[str, Distribution], level: float
) -> Table:
    """Medians and intervals, which exist even where heavy tails leave no mean."""
    ends = [d._quantiles(central_levels(level)) for d in distributions.values()]
    return interval_table(name, title, "parameter", distributions, ends)


def population_table(pooling: Pooling, level: float) -> Table:
    """The hyperparameters, and a group not yet seen."""
    new = {} if pooling.new_group is None else {"new_group": pooling.new_group}
    return parameter_table(
        "population", "The population of groups", {**pooling.hyper, **new}, level
    )


@quiet
def coefficient_tables(pooling: Pooling, level: float) -> tuple[Table, ...]:
    """The table of the covariates' effects, if there are covariates."""
    if (regression := pooling.regression) is None:
        return ()
    coefficients = regression.coefficients
    low, median, high = coefficients._quantiles(central_levels(level))
    # A plugged-in coefficient has no doubt about its sign to report.
    positive = np.where(low < high, coefficients._tail(np.array(0.0), upper=True), np.nan)
    columns = (
        Column("term", np.array(regression.terms, dtype=object), "label"),
        Column("median", median),
        Column("mean", coefficients._mean(), brief=False),
        Column("sd", np.sqrt(coefficients._var()), brief=False),
        Column("low", low),
        Column("high", high),
        Column("prob_positive", positive, "probability"),
    )
    return (Table("coefficients", f"Effects on a group's expected {regression.scale}", columns),)


def estimates_of(groups: Mapping[str, NDArray[Any]], headline: str) -> Floats:
    """Each group's one number. The median stands in where heavy tails leave no mean."""
    return np.where(np.isfinite(groups[headline]), groups[headline], groups["median"])


def with_interval(median: float, low: float, high: float, level: float) -> str:
    """An estimate as it reads in a sentence."""
    if low == high:
        return number(median)
    median_text, low_text, high_text = (number(x, _digits(low, high)) for x in (median, low, high))
    return f"{median_text} ({percent(level)} interval {low_text} to {high_text})"


def _digits(low: float, high: float) -> int:
    """Three significant figures, or as many as tell the ends of a range apart."""
    size = max(abs(low), abs(high))
    if not 0 < high - low < np.inf:
        return 3
    needed = np.floor(np.log10(size)) - np.floor(np.log10(high - low)) + 1
    return int(np.clip(needed + (needed > 3), 3, 15))


@quiet
def unequal_spread(statistics: Statistic, labels: NDArray[Any]) -> tuple[str, ...]:
    """A note if measurements plainly break the model's one variance within groups."""
    if not isinstance(statistics, Moments):
        return ()
    pooled = statistics.sd_within
    gaps = np.where(statistics.count >= _FEWEST_FOR_SD, abs(np.log(statistics.sd / pooled)), 0)
    if not np.mean(gaps > np.log(2)) >= 0.1:
        return ()
    worst = int(gaps.argmax())
    return (
        f"The model gives every group the sd {number(pooled)}, but they differ widely: that of "
        f"{labels[worst]} is {number(statistics.sd[worst])}. To let each keep its own, give the "
        f"means as {option('estimate')} and their standard errors as {option('se')}.",
    )


def rests_on_prior(statistics: Statistic) -> tuple[str, ...]:
    """A note if counts of successes cannot say what the population is like."""
    if not isinstance(statistics, Trials):
        return ()
    if statistics.trials.size > 1 and statistics.trials.max() == 1:
        return (
            "No group has more than one trial, so how much groups differ comes from the prior "
            f"alone. If rows belong together, name their labels with {option('by')}.",
        )
    for name, counts in ("successes", statistics.successes), ("failures", statistics.failures):
        if not counts.any():
            return (
                f"There are no {name} at all, so the average rate and a new group's rest largely "
                "on the prior.",
            )
    return ()


def finding(groups: Groups, table: Table, population: Table, centre_is_given: bool = False) -> str:
    """The population's average, the groups' range, and how much was borrowed."""
    pooling, noun, level = groups.pooling, groups.outcome.noun, groups.level
    group, overall = table.arrays, population.arrays
    estimate = estimates_of(group, pooling.headline)
    least, most = estimate.min(), estimate.max()

    def of_group(i: np.intp | int) -> str:
        return f"{number(estimate[i], _digits(least, most))} ({groups.name(int(i))})"

    if len(estimate) == 1:
        stated = with_interval(estimate[0], group["low"][0], group["high"][0], level)
        return f"The {noun} is {stated}. With one group, there are no others to borrow from."
    sentences: list[str] = []
    for i, name in enumerate(overall["parameter"]):
        if name in ("typical", "mean", "mu") and not sentences:
            stated = with_interval(
                overall["median"][i], overall["low"][i], overall["high"][i], level
            )
            average = "overall mean" if noun == "mean" else f"average {noun}"
            what = average if pooling.regression is None else f"{noun} at average covariates"
            verb = "is taken to be" if centre_is_given else "is"
            sentences.append(
                f"Across {plural(len(estimate), 'group')}, the {what} {verb} {stated}."
            )
    if most - least <= 1e-13 * np.fmax.reduce(abs(group["raw"]), initial=abs(most)):
        sentences.append(f"Every group's estimate is {number(estimate[0])}.")
    else:
        extremes = f"{of_group(estimate.argmin())} to {of_group(estimate.argmax())}"
        sentences.append(f"The groups' estimates run from {extremes}.")
    if 0 < (typical := float(np.median(group["shrinkage"]))) < 1:
        target = "the average" if pooling.regression is None else "what its covariates predict"
        sentences.append(f"A typical group moved {percent(typical)} of the way to {target}.")
    return " ".join(sentences)
