"""The result of `rank`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from posterity.analyses.ranks import report
from posterity.analyses.ranks.discoveries import q_values
from posterity.analyses.ranks.ranks import Ranks, drawn_ranks, rank_groups
from posterity.api.deferred import Deferred
from posterity.api.result import Result
from posterity.api.shrinkage import Shrinkage
from posterity.distributions.base import Distribution
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats
from posterity.render.description import Description

if TYPE_CHECKING:
    from posterity.api.draws import Variable
    from posterity.render.check import Check
    from posterity.render.figure import Figure, Figures

# Among more groups than this, the prior cannot move ranks unless it moves the fit.
_MOST_RANKED_AGAIN = 2000


class Ranking(Result):
    """The result of `rank`. Its arrays are in the order of `groups`, and its table best first.

    Attributes:
        fit: The fit that was ranked.
        groups: The groups' labels.
        fdr: The false discovery rate that `discoveries` holds.
    """

    def __init__(
        self,
        fit: Shrinkage,
        top: int,
        lower_is_better: bool,
        threshold: report.Threshold | None,
        fdr: float | None,
        level: float,
    ) -> None:
        self.fit, self.groups, self._library = fit, fit.groups, fit._library
        if len(self.groups) < 2:
            raise InputError(f"Ranking takes at least 2 groups. Check {option('by')}.")
        if not isinstance(top, int | np.integer) or not 1 <= top < len(self.groups):
            raise InputError(
                f"{option('top', top)} cannot be used with {len(self.groups):,} groups. Give a "
                f"whole number from 1 to {len(self.groups) - 1:,}."
            )
        self.top, self.level, self.fdr = int(top), level, fdr or 0.05
        self._lower_is_better, self._threshold = lower_is_better, threshold
        self._null: float | None = getattr(fit, "null", None)
        self._lists = fdr is not None or threshold is not None or self._null is not None

    @cached_property
    def _ranks(self) -> Ranks:
        return self._ranks_of(self.fit)

    def _ranks_of(self, fit: Shrinkage) -> Ranks:
        return rank_groups(fit._pooling, self.top, self.level, self._lower_is_better)

    def __getitem__(self, label: object) -> Distribution:
        """The posterior of the true value of the group with this label."""
        return self.fit[label]

    @property
    def expected_rank(self) -> Floats:
        """Each group's mean rank, where 1 is the best."""
        return self._ranks.expected

    @property
    def interval(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Each group's best and worst rank, with at most (1 - level) / 2 beyond either."""
        return self._ranks.low.astype(np.int64), self._ranks.high.astype(np.int64)

    @property
    def prob_top(self) -> Floats:
        """Each group's probability of being among the best `top`."""
        return self._ranks.prob_top

    @property
    def probabilities(self) -> Floats:
        """Each group's probability of each rank, shaped (groups, ranks)."""
        if self._ranks.probabilities is None:
            raise InputError(
                "These ranks are approximate, and have no full table. Use interval and prob_top."
            )
        return self._ranks.probabilities

    @cached_property
    def prob_beyond(self) -> Floats:
        """Each group's probability of lying strictly beyond the threshold."""
        if self._threshold is None:
            raise InputError(f"There is no threshold. Give {option('above')} or {option('below')}.")
        return self._threshold.prob_beyond(self.fit.posterior)

    @property
    def prob_above(self) -> Floats:
        """`prob_beyond` under its name in the table, for a threshold given as `above`."""
        return self._prob_on("above")

    @property
    def prob_below(self) -> Floats:
        """`prob_beyond` under its name in the table, for a threshold given as `below`."""
        return self._prob_on("below")

    def _prob_on(self, side: str) -> Floats:
        if self._threshold is None or self._threshold.side != side:
            raise InputError(f"There is no threshold to lie {side}. Give {option(side)}.")
        return self.prob_beyond

    @cached_property
    def _claim(self) -> tuple[str, Floats]:
        """What a discovery claims, and each group's probability that it is false."""
        if self._threshold is not None:
            return str(self._threshold), 1 - self.prob_beyond
        if self._null is not None:
            return "not null", self.fit.prob_null  # type: ignore[attr-defined]
        return report.top_words(self.top, self._lower_is_better), 1 - self.prob_top

    @cached_property
    def q_value(self) -> Floats:
        """The least false discovery rate at which each group is listed."""
        return q_values(self._claim[1])

    @property
    def discoveries(self) -> NDArray[Any]:
        """The labels in the longest list whose expected share of false claims is at most `fdr`."""
        surest_first = np.argsort(self._claim[1], kind="stable")
        return self.groups[surest_first[self.q_value[surest_first] <= self.fdr]]

    @property
    def error(self) -> float:
        """The estimated largest absolute error in a reported probability."""
        return self.fit.error + self._ranks.error

    def _checks(self) -> Iterable["Check"]:
        from posterity.analyses.ranks.sensitivity import Leaders
        from posterity.api.fitted_checks import checks_of

        if len(self.groups) > _MOST_RANKED_AGAIN:
            return self.fit._checks()
        leaders = Leaders(self.fit._named, self.top, self._lower_is_better)
        return checks_of(self.fit, self._ranks, self._ranks_of, leaders.answer, leaders.change)

    def _draw(self, size: int, rng: np.random.Generator) -> Mapping[str, "Variable"]:
        draws = self.fit._draw(size, rng)
        ranks = drawn_ranks(draws["groups"].values, self._lower_is_better, rng)
        return {**draws, "ranks": replace(draws["groups"], values=ranks)}

    def _figures(self) -> "Figures":
        from posterity.analyses.ranks.figures import Standings

        best = report.top_words(self.top, self._lower_is_better)
        standings = Standings(self._ranks, self.groups, self.fit._named.heading, self.level)
        offered: dict[str, Callable[..., Figure]] = {
            "ranks": standings.intervals,
            "top": partial(standings.chances, best, self.prob_top),
        }
        if self._threshold is not None:
            offered["threshold"] = partial(
                standings.chances, str(self._threshold), self.prob_beyond
            )
        return offered

    def describe(self) -> Description:
        ranks, whole = self._ranks, self.fit.describe()
        best = report.top_words(self.top, self._lower_is_better)
        finding, columns = report.finding(ranks, self.fit._named, best, self.level), []
        if self._threshold is not None:
            columns.append(self._threshold.column(self.prob_beyond))
        if self._lists:
            finding += f" {report.list_sentence(self._claim[0], self.q_value, self.fdr)}"
            columns += report.list_columns(self.q_value, self.fdr)
        asked = {"top": self.top, "lower_is_better": self._lower_is_better}
        return replace(
            whole,
            analysis="rank",
            finding=finding,
            tables=(report.table(ranks, self.fit._main_table(), self.top, self.level, columns),),
            error=self.error,
            notes=whole.notes + report.notes(ranks),
            values={
                "level": self.level,
                **asked,
                **dict([self._threshold[:2]] if self._threshold else []),
                "fdr": self.fdr if self._lists else None,
                "approximate": ranks.probabilities is None,
            },
            figures=Deferred(self._figures),
        )
