"""`shrink`: every group's true value, each borrowing from the rest."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from posterity.analyses import shrink as analysis
from posterity.analyses.hierarchy.methods import METHODS, pool
from posterity.analyses.hierarchy.pooling import Pooling
from posterity.analyses.outcomes import Outcome, outcome_of
from posterity.api.covariates import WithCovariates, design_of
from posterity.api.labels import position_of
from posterity.api.result import Result
from posterity.distributions.base import Distribution
from posterity.errors import InputError, option
from posterity.numerics.arrays import as_level
from posterity.render.description import Description, Table
from posterity.tables import ReadOptions, Reduced, reduce

if TYPE_CHECKING:
    from posterity.api.model import Model


def shrink(
    data: object = None,
    *,
    by: object = None,
    successes: object = None,
    trials: object = None,
    events: object = None,
    exposure: object = None,
    estimate: object = None,
    se: object = None,
    value: object = None,
    mean: object = None,
    sd: object = None,
    n: object = None,
    covariates: object = None,
    method: str = "full",
    prior: object = None,
    transform: object = None,
    shape: str | None = None,
    null: float | None = None,
    level: float = 0.95,
    **read: Any,
) -> "Shrinkage":
    """Estimate each group's true rate or mean with a hierarchical model.

    Args:
        data: A path or a data frame, whose columns the keywords name. Without it they hold arrays.
        by: The groups' labels. Rows with the same label are one group; without it, each row is.
        successes: With `trials`, counts of a rate. Alone, one 0 or 1 a row.
        trials: How many chances there were of a success.
        events: Poisson counts, over an `exposure` that is 1 by default.
        exposure: The time or size over which events were counted.
        estimate: Normal estimates, with the known standard errors `se`.
        se: Their standard errors.
        value: Measurements, one a row, whose variance within groups is unknown.
        mean: Such measurements in summary, with their `sd` and `n`.
        sd: The sample standard deviations.
        n: The sample sizes.
        covariates: What each group's expectation depends on: names of columns, as in
            ``["age", "log(size)", "C(year)"]``, or a dict of arrays. Text is categorical.
        method: "full" integrates the hyperparameters out. "ml2", "reml" and "map2" plug in the
            maximum of their likelihood, restricted likelihood or posterior. "separate" and
            "pooled" are the extremes, "james-stein" is the classical estimator, and "all" lays
            every method side by side.
        prior: A name ("gelman" for rates, "flat" for counts and means), or a distribution for any
            of the hyperparameters, as in ``{"tau": HalfNormal(0.5)}``. For "separate" and "pooled"
            it is the prior of the rate or mean itself.
        transform: Shrink on a scale with a constant variance: "arcsine" for rates, "sqrt" for
            counts, "sqrt" or "log" for measurements, or the variance as a function of the mean.
        shape: Learn the population as a mixture: "peak" around one centre, or "free".
        null: A value that some groups have exactly, such as 0. It adds a point mass to the
            `shape`, which is then "peak" by default.
        level: The probability in each reported interval.
        **read: How to read a text file: `skip`, `decimal`, `thousands`, `encoding`, `totals`.

    Example:
        >>> r = shrink(successes=[0, 3, 40], trials=[2, 20, 200])
        >>> print(r.posterior.mean().round(3))
        [0.178 0.178 0.199]
    """
    level = as_level(level)
    if method not in (*METHODS, "all"):
        raise InputError(
            f"{option('method', method)} is unknown. Choose from {', '.join(METHODS)} and all."
        )
    outcome = {
        "successes": successes,
        "trials": trials,
        "events": events,
        "exposure": exposure,
        "estimate": estimate,
        "se": se,
        "value": value,
        "mean": mean,
        "sd": sd,
        "n": n,
    }
    reduced = reduce(data, outcome, {"by": by}, ReadOptions.of(read, shrink), covariates=covariates)
    if shape is not None or null is not None:
        from posterity.api.shape import LearnedShape

        unused = {"covariates": covariates, "prior": prior, "transform": transform}
        unused["method"] = None if method in ("full", "ml2") else method
        return LearnedShape(reduced, shape, null, level, **unused)
    if method == "all":
        from posterity.api.ladder import Ladder

        return Ladder(reduced, prior, transform, level)
    pooling = pool(reduced.statistics, method, prior, design_of(reduced), transform)
    return Shrinkage(reduced, pooling, level)


class Shrinkage(WithCovariates, Result):
    """The result of `shrink`.

    Attributes:
        groups: The groups' labels, in order.
        posterior: Each group's true value: a batch in the order of `groups`.
        hyper: The hyperparameters' distributions, by name.
        level: The probability in each reported interval.
        on_boundary: Whether a plug-in estimate of the spread lies at an end of its range.
    """

    _holds_log_ratios = False

    def __init__(self, reduced: Reduced, pooling: Pooling, level: float) -> None:
        self._reduced, self._pooling, self._library = reduced, pooling, reduced.library
        self.groups: NDArray[Any] = reduced.labels["by"]
        self.posterior: Distribution = pooling.posterior
        self.hyper: Mapping[str, Distribution] = pooling.hyper
        self.level = level
        self.on_boundary = pooling.on_boundary

    @property
    def new_group(self) -> Distribution:
        """The true value of a group not yet seen, at the average of any covariates."""
        if self._pooling.new_group is None:
            raise InputError(
                f"This method says nothing of a new group. Use {option('method', 'full')}."
            )
        return self._pooling.new_group

    @property
    def shrinkage(self) -> NDArray[np.float64]:
        """The population's weight in each group's estimate: 0 is its own data, 1 the average."""
        return self._pooling.shrinkage()

    @property
    def error(self) -> float:
        """The estimated largest absolute error in a reported probability."""
        return self._pooling.error()

    @property
    def log_evidence(self) -> float:
        """The log probability of the groups' totals; under a plug-in, given its estimates."""
        if improper := self._pooling.improper:
            raise InputError(
                f"The evidence does not exist, since the prior on {' and '.join(improper)} is "
                f"improper. Give {option('prior')} a proper one."
            )
        if np.isnan(self._pooling.log_evidence):
            raise InputError(
                "James-Stein and transformed fits give no probability to the data. "
                f"Use {option('method', 'full')}, without {option('transform')}."
            )
        return self._pooling.log_evidence

    def as_model(self) -> "Model":
        """The fit as one candidate for `select`."""
        from posterity.api.pooled_model import model_of

        return model_of(self._reduced.statistics, self._pooling)

    def __getitem__(self, label: object) -> Distribution:
        """The posterior of the group with this label."""
        return self.posterior[position_of(label, self.groups, "group")]

    def prob_greater(self, first: object, second: object) -> float:
        """The probability that the first group's true value exceeds the second's, by label."""
        from posterity.distributions.pairs import prob_greater
        from posterity.distributions.transformed import Transformed

        a, b = self[first], self[second]
        if isinstance(a, Transformed) and isinstance(b, Transformed):
            a, b = a.source, b.source  # the way back keeps their order
        return 0.0 if self._pooling.one_value else float(prob_greater(a, b))

    @cached_property
    def _outcome(self) -> Outcome:
        return outcome_of(self._reduced.statistics, self._reduced.columns)

    @cached_property
    def _group_table(self) -> Table:
        by = self._reduced.columns["by"]
        heading = "group" if by == "by" else by
        return analysis.group_table(self._pooling, self._outcome, self.groups, heading, self.level)

    def _main_table(self) -> Table:
        return self._group_table

    def _doubts(self) -> tuple[str, ...]:
        if "concentration" in self.hyper and self._pooling.method == "quadrature":
            return analysis.rests_on_prior(self._reduced.statistics)
        if "sigma" not in self.hyper or "typical" in self.hyper:  # a transform evens the sds out
            return ()
        return analysis.unequal_spread(self._reduced.statistics, self.groups)

    def describe(self) -> Description:
        pooling, groups = self._pooling, self._group_table
        population = analysis.population_table(pooling, self.level)
        noun, others = self._outcome.noun, analysis.coefficient_tables(pooling, self.level)
        return Description(
            analysis="shrink",
            finding=analysis.finding(pooling, groups, population, noun, self.level),
            tables=(groups, *([population] if population.length else []), *others),
            likelihood=pooling.likelihood,
            prior=pooling.prior,
            method=pooling.method,
            error=self.error,
            rows_read=self._reduced.rows_read,
            rows_used=self._reduced.rows_used,
            notes=self._reduced.notes + pooling.notes + self._doubts(),
            values={
                "level": self.level,
                "log_evidence": None if pooling.improper else pooling.log_evidence,
            },
        )
