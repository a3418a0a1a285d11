"""The result of `meta`."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from posterity.analyses.meta import report
from posterity.analyses.meta.effects import (
    Measure,
    check_usable,
    typical_variance,
)
from posterity.analyses.meta.fit import WITHOUT_POPULATION, observed, pool_studies
from posterity.analyses.meta.studies import Studies
from posterity.analyses.outcomes import Outcome
from posterity.analyses.shrink import coefficient_tables
from posterity.api.covariates import design_of
from posterity.api.deferred import Deferred
from posterity.api.shrinkage import Shrinkage
from posterity.distributions.base import Distribution
from posterity.distributions.links import LOGIT
from posterity.distributions.point import Point
from posterity.errors import InputError, option
from posterity.numerics.arrays import quiet
from posterity.render.description import Description, Table
from posterity.statistics import Trials
from posterity.tables import Reduced

if TYPE_CHECKING:
    from posterity.api.draws import Variable
    from posterity.api.model import Model
    from posterity.render.check import Check
    from posterity.render.figure import Figures

_MOST_LEFT_OUT = 2000
_MOST_LEFT_OUT_EXACTLY = 100


class MetaAnalysis(Shrinkage):
    """The result of `meta`.

    `posterior` and `new_group` hold logs of ratios, and proportions as they are. `hyper` is on the
    scale where the effects are normal: log or logit. `pooled` and `prediction` are never logs.

    Attributes:
        measure: The effect measure's name.
    """

    @quiet
    def __init__(
        self,
        reduced: Reduced,
        measure: Measure,
        method: str,
        prior: object,
        level: float,
        leave_one_out: bool = False,
    ) -> None:
        studies, self._design = reduced.statistics, design_of(reduced)
        check_usable(studies, measure.estimates(studies), reduced.labels["by"])
        super().__init__(
            reduced, pool_studies(studies, measure, method, prior, self._design), level
        )
        self.measure, self._holds_log_ratios = measure.name, measure.back == "exp"
        self._measure, self._method, self._prior = measure, method, prior
        self._left_out = (self._leave_one_out,) if leave_one_out else ()

    @property
    def mu(self) -> Distribution:
        """The average true effect; with covariates, at their average."""
        self._require_population()
        return self.hyper["mu"]

    @property
    def tau(self) -> Distribution:
        """The sd of the true effects, beyond what any covariates explain."""
        self._require_population()
        return self.hyper["tau"] if "tau" in self.hyper else Point(0.0)

    @cached_property
    def i_squared(self) -> Distribution:
        """The share of a typical study's variance that is heterogeneity, from 0 to 1."""
        tau, log_unit = self.tau, np.log(self._summary.typical_variance)
        if isinstance(tau, Point):
            return Point(tau.value**2 / (tau.value**2 + self._summary.typical_variance))
        log_odds = tau.transform("log").transform(
            lambda x: 2 * x - log_unit, lambda y: (y + log_unit) / 2, derivative=lambda x: 2 + 0 * x
        )
        return log_odds.transform("expit")

    @cached_property
    def pooled(self) -> Distribution:
        """The pooled effect as people read it: `mu`, as a ratio or a proportion if it is one."""
        return self.mu if self._measure.back is None else self.mu.transform(self._measure.back)

    @cached_property
    def prediction(self) -> Distribution:
        """The true effect in a new study, on the scale of `pooled`."""
        return self.new_group.transform("exp") if self._measure.back == "exp" else self.new_group

    @property
    def prediction_interval(self) -> tuple[float, float]:
        """The central interval of `prediction`, at the result's level."""
        low, high = self.prediction.interval(self.level)
        return float(low), float(high)

    def leave_one_out(self) -> Any:
        """A frame of the pooled effect, tau and I² from a new fit without each study."""
        return self._reduced.frame(self._leave_one_out)

    def as_model(self) -> "Model":
        """The fit as one candidate for `select`, among those with the same likelihood's data."""
        from posterity.api.pooled_model import model_of

        return model_of(
            observed(self._reduced.statistics, self._measure, self._method), self._pooling
        )

    def _require_population(self) -> None:
        if self._method in WITHOUT_POPULATION:
            raise InputError(
                f"{option('method', self._method)} gives no pooled effect. "
                f"Use {option('method', 'full')}."
            )

    @cached_property
    def _summary(self) -> report.Summary:
        estimates = self._measure.estimates(self._reduced.statistics)
        variance = typical_variance(
            estimates, None if self._design is None else self._design.columns
        )
        return report.Summary(self._pooling, self._measure, variance, self.level)

    @cached_property
    def _leave_one_out(self) -> Table:
        self._require_population()
        most = _MOST_LEFT_OUT_EXACTLY if self._measure.exact else _MOST_LEFT_OUT
        if not 2 <= len(self.groups) <= most:
            raise InputError(
                f"Leaving one out takes from 2 to {most:,} studies with this measure, and there "
                f"are {len(self.groups):,}. Leave out {option('leave_one_out')}."
            )
        heading = self._group_table.columns[0].heading or "group"
        return report.leave_one_out_table(self._without_each(), self.groups, heading)

    def _without_each(self) -> Iterator[report.Summary]:
        whole, covariates = self._reduced, self._reduced.covariates
        for i, label in enumerate(self.groups):
            kept = np.arange(len(self.groups)) != i
            rest = replace(
                whole, statistics=whole.statistics[kept], labels={"by": self.groups[kept]}
            )
            if covariates is not None:
                values = {name: column[kept] for name, column in covariates.values.items()}
                rest = replace(rest, covariates=replace(covariates, values=values))
            try:
                yield MetaAnalysis(
                    rest, self._measure, self._method, self._prior, self.level
                )._summary
            except InputError as error:
                raise InputError(f"Study {str(label)!r} cannot be left out. {error}") from None

    @cached_property
    def _outcome(self) -> Outcome:
        return report.study_outcome(self._reduced.statistics, self._measure, self._reduced.columns)

    @cached_property
    def _named(self) -> Studies:
        reduced, data = self._reduced, self._reduced.statistics
        plain = data if isinstance(data, Trials) else self._measure.estimates(data)
        named = self._pooling, plain, self._outcome, self.groups, reduced.columns, self.level
        return Studies(*named, data, self._measure, by_row=reduced.by_row)

    def _checks(self) -> Iterable["Check"]:
        from posterity.api.meta_checks import checks_of

        return checks_of(self._named, self._summary, self._kept("checked"))

    def _draw(self, size: int, rng: np.random.Generator) -> Mapping[str, "Variable"]:
        draws = dict(super()._draw(size, rng))
        if self._pooling.one_value and self._measure.back == "expit":  # mu is its logit
            draws["mu"] = replace(draws["mu"], values=LOGIT.to_real(draws["mu"].values))
        return draws

    def _figures(self) -> "Figures":
        from posterity.analyses.meta.figures import figures_of

        summary = None if self._method in WITHOUT_POPULATION else self._summary
        own = figures_of(self._named, self._group_table, summary, *self._left_out)
        shared = super()._figures()
        return {**own, **{k: shared[k] for k in ("tau", "coefficients") if k in shared}}

    def _main_table(self) -> Table:
        return report.study_table(self._group_table, self._measure, self.level)

    def describe(self) -> Description:
        if self._method in WITHOUT_POPULATION:
            plain = super().describe()
            scale = f" These are {self._outcome.noun}s." * (self._measure.back == "exp")
            return replace(plain, analysis="meta", finding=plain.finding + scale)
        pooling, reduced, summary = self._pooling, self._reduced, self._summary
        return Description(
            analysis="meta",
            finding=report.finding(summary, len(self.groups)),
            tables=(
                self._main_table(),
                *report.summary_tables(summary),
                *coefficient_tables(pooling, self.level),
                *self._left_out,
            ),
            likelihood=pooling.likelihood,
            prior=pooling.prior,
            method=pooling.method,
            error=self.error,
            rows_read=reduced.rows_read,
            rows_used=reduced.rows_used,
            notes=(
                *reduced.notes,
                *report.merged_rows(reduced.rows_used, len(self.groups)),
                *report.lone_study(pooling, len(self.groups)),
                *pooling.notes,
            ),
            values={
                "level": self.level,
                "measure": self.measure,
                "prob_positive": summary.prob_positive,
                "log_evidence": None if pooling.improper else pooling.log_evidence,
            },
            figures=Deferred(self._figures),
        )
