"""What a meta-analysis says: its tables and its finding."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.analyses.hierarchy.pooling import Pooling
from posterity.analyses.meta.effects import Measure
from posterity.analyses.outcomes import Outcome, outcome_of
from posterity.analyses.shrink import with_interval
from posterity.distributions.point import Point
from posterity.numerics.arrays import Floats, central_levels, quiet
from posterity.render.description import Column, Table, interval_table
from posterity.render.words import number, percent
from posterity.statistics import Statistic, Trials


@dataclass(frozen=True, eq=False)
class Summary:
    """A fit's headline figures, each as (low, median, high).

    Attributes:
        typical_variance: The sampling variance that I² compares τ² with.
    """

    pooling: Pooling
    measure: Measure
    typical_variance: float
    level: float

    @cached_property
    @quiet
    def population(self) -> dict[str, Floats]:
        """The hyperparameters, I² and a new study, on the scale of the model."""
        assert self.pooling.new_group is not None
        levels = central_levels(self.level)
        rows = {name: d._quantiles(levels) for name, d in self.pooling.hyper.items()}
        if "tau" in rows:
            rows["i_squared"] = 1 / (1 + self.typical_variance / rows["tau"] ** 2)
        return rows | {"new_group": self.pooling.new_group._quantiles(levels)}

    @property
    @quiet
    def pooled(self) -> Floats:
        """The pooled effect, on the scale that people read."""
        return self.measure.as_read(self.population["mu"])

    @property
    @quiet
    def prediction(self) -> Floats:
        """The true effect in a new study, on that scale."""
        new = self.population["new_group"]
        return np.exp(new) if self.measure.back == "exp" else new

    @cached_property
    @quiet
    def prob_positive(self) -> float | None:
        """The probability that mu is above no effect, if there is such a value and any doubt."""
        mu, null = self.pooling.hyper["mu"], self.measure.null
        return (
            None if null is None or isinstance(mu, Point) else float(mu._tail(np.array(null), True))
        )


def study_outcome(studies: Statistic, measure: Measure, names: Mapping[str, str]) -> Outcome:
    """Each study's own estimate, on the scale of its posterior."""
    if isinstance(studies, Trials):
        return outcome_of(studies, names)._replace(noun=measure.noun)
    noun = f"log {measure.noun}" if measure.back == "exp" else measure.noun
    return outcome_of(measure.estimates(studies), names)._replace(noun=noun)


@quiet
def study_table(groups: Table, measure: Measure, level: float) -> Table:
    """The table of groups. Ratios are shown as ratios, and their logs stay in the full table."""
    title = f"Each study's true {measure.noun}, with its {percent(level)} interval"
    if measure.back != "exp":
        return replace(groups, title=title)
    by_name = {column.name: column for column in groups.columns}
    ratios = (
        Column(name, np.exp(by_name[source].values), heading=source)
        for name, source in _RATIO_COLUMNS.items()
    )
    label, *logs, shrinkage = groups.columns
    hidden = (replace(column, brief=False) for column in logs)
    return replace(groups, title=title, columns=(label, *hidden, *ratios, shrinkage))


_RATIO_COLUMNS = {"ratio_raw": "raw", "ratio": "median", "ratio_low": "low", "ratio_high": "high"}


def _intervals(rows: Iterable[Floats]) -> tuple[Column, ...]:
    low, median, high = np.array(list(rows)).T
    return Column("median", median), Column("low", low), Column("high", high)


def _parameters(name: str, title: str, rows: Mapping[str, Floats]) -> Table:
    return interval_table(name, title, "parameter", rows, list(rows.values()))


def summary_tables(summary: Summary) -> tuple[Table, Table]:
    """The pooled effect as people read it, and the model's own parameters."""
    noun, back = summary.measure.noun, summary.measure.back
    scale = {None: "", "exp": ", on the log scale", "expit": " (mu and tau are logits)"}[back]
    effects = {"pooled": summary.pooled, "prediction": summary.prediction}
    pooled = _parameters("pooled", f"The pooled {noun}, and that of a new study", effects)
    if back is None:  # it would only repeat two rows of the other
        pooled = replace(pooled, columns=tuple(replace(c, brief=False) for c in pooled.columns))
    return pooled, _parameters(
        "population", f"The population of studies{scale}", summary.population
    )


def leave_one_out_table(summaries: Iterable[Summary], labels: NDArray[Any], heading: str) -> Table:
    """The pooled effect and the heterogeneity without each study in turn."""
    pooled, medians = [], []
    for summary in summaries:
        pooled.append(summary.pooled)
        medians.append([summary.population.get(k, np.zeros(3))[1] for k in ("tau", "i_squared")])
    tau, i_squared = np.array(medians).T
    columns = (
        Column("group", labels, "label", heading),
        *_intervals(pooled),
        Column("tau", tau),
        Column("i_squared", i_squared, "probability"),
    )
    return Table("leave_one_out", "The pooled effect without each study", columns)


def finding(summary: Summary, studies: int) -> str:
    """The pooled effect, how much the studies differ, and what to expect of the next."""
    low, median, high = summary.pooled
    counted = f"{studies:,} {'study' if studies == 1 else 'studies'}"
    where = "" if summary.pooling.regression is None else " at the average covariates"
    stated = with_interval(median, low, high, summary.level)
    pooled = f"Across {counted}, the pooled {summary.measure.noun}{where} is {stated}"
    if (above := summary.prob_positive) is not None:
        side, null = "above" if above > 0.5 else "below", int(summary.measure.back == "exp")
        # A far tail is not known to more digits than the quadrature's error.
        chance = percent(min(max(above, 1 - above), 1 - 1e-9))
        pooled += f", and {side} {null} with probability {chance}"
    if "tau" not in summary.population:
        return f"{pooled}. This assumes that every study has the same true effect."
    tau, i_squared = (summary.population[name][1] for name in ("tau", "i_squared"))
    low, _, high = summary.prediction
    return (
        f"{pooled}. The {'residual ' * bool(where)}heterogeneity tau is {number(tau)} "
        f"(I² {i_squared:.0%}). The {percent(summary.level)} prediction interval for a new study "
        f"is {number(low)} to {number(high)}."
    )


def lone_study(pooling: Pooling, studies: int) -> tuple[str, ...]:
    """A note if the data cannot say how much studies differ."""
    if studies > 1 or "tau" not in pooling.hyper:
        return ()
    return ("One study cannot show how much studies differ: tau and I² come from the prior.",)


def merged_rows(rows: int, studies: int) -> tuple[str, ...]:
    """A note if labels repeat, since two studies by one author are easily merged by mistake."""
    if rows == studies:
        return ()
    return (f"Rows with the same label are one study, so {rows:,} rows became {studies:,}.",)
