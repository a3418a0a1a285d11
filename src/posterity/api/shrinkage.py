"""The result of `shrink`."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from posterity.analyses import shrink as analysis
from posterity.analyses.hierarchy.groups import Groups
from posterity.analyses.hierarchy.pooling import Pooling
from posterity.analyses.outcomes import Outcome, outcome_of
from posterity.api.covariates import WithCovariates
from posterity.api.deferred import Deferred
from posterity.api.labels import position_of
from posterity.api.result import Result
from posterity.distributions.base import Distribution
from posterity.errors import InputError, option
from posterity.render.description import Description, Table
from posterity.tables import Reduced

if TYPE_CHECKING:
    from posterity.api.draws import Variable
    from posterity.api.model import Model
    from posterity.render.check import Check
    from posterity.render.figure import Figures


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
    _centre_is_given = False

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
    def _named(self) -> Groups:
        data, outcome = self._reduced, self._outcome
        return Groups(
            self._pooling,
            data.statistics,
            outcome,
            self.groups,
            data.columns,
            self.level,
            by_row=data.by_row,
        )

    @cached_property
    def _group_table(self) -> Table:
        return analysis.group_table(self._named)

    def _main_table(self) -> Table:
        return self._group_table

    def _doubts(self) -> tuple[str, ...]:
        if "concentration" in self.hyper and self._pooling.method == "quadrature":
            return analysis.rests_on_prior(self._reduced.statistics)
        if "sigma" not in self.hyper or "typical" in self.hyper:  # a transform evens the sds out
            return ()
        return analysis.unequal_spread(self._reduced.statistics, self.groups)

    def _checks(self) -> Iterable["Check"]:
        from posterity.api.shrink_checks import checks_of

        return checks_of(self._named, self._kept("checked"))

    def _draw(self, size: int, rng: np.random.Generator) -> Mapping[str, "Variable"]:
        from posterity.analyses.hierarchy.draws import draws_of
        from posterity.api.draws import Variable

        dims: dict[str, Any] = {"groups": {"group": self.groups}}
        if self._pooling.regression is not None:
            dims["coefficients"] = {"term": self.terms}
        draws = draws_of(self._pooling, size, rng)
        return {name: Variable(values, dims.get(name, {})) for name, values in draws.items()}

    def _figures(self) -> "Figures":
        from posterity.api.shrink_figures import figures_of

        return figures_of(self._named, self._group_table)

    def describe(self) -> Description:
        pooling, groups = self._pooling, self._group_table
        population = analysis.population_table(pooling, self.level)
        others = analysis.coefficient_tables(pooling, self.level)
        return Description(
            analysis="shrink",
            finding=analysis.finding(self._named, groups, population, self._centre_is_given),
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
            figures=Deferred(self._figures),
        )
