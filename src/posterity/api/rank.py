"""`rank`: where each group stands, and which groups pass a threshold."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.analyses.ranks import report
from posterity.analyses.ranks.discoveries import q_values
from posterity.analyses.ranks.ranks import Ranks, rank_groups
from posterity.api.fitted import fit_of
from posterity.api.keywords import checked
from posterity.api.result import Result
from posterity.api.shrink import Shrinkage
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, as_finite, as_level
from posterity.render.description import Description


@checked
def rank(
    data: object = None,
    *,
    top: int = 1,
    lower_is_better: bool = False,
    above: float | None = None,
    below: float | None = None,
    fdr: float | None = None,
    level: float | None = None,
    **fit: Any,
) -> "Ranking":
    """Rank groups by their true values, with the doubt that the data leave.

    Args:
        data: A result of `shrink` or `meta`; or the data, for `shrink` to fit.
        top: How many of the first places `prob_top` counts.
        lower_is_better: Give rank 1 to the least value, and not the greatest.
        above: A threshold for each group to exceed. For ratios from `meta` it is a ratio.
        below: One for it to fall short of.
        fdr: The greatest expected share of false claims in `discoveries`. The claim is to pass the
            threshold; without one, not to be null; without a null, to be in the `top`. It is 0.05
            by default.
        level: The probability in each rank's interval. By default it is the fit's.
        **fit: Any keywords of `shrink`.

    Example:
        >>> r = rank(successes=[2, 90, 40], trials=[2, 100, 100], above=0.5)
        >>> print(r.expected_rank.round(1), r.discoveries)
        [1.6 1.5 3. ] [1 0]
    """
    if above is not None and below is not None:
        raise InputError(f"Give {option('above')} or {option('below')}, but not both.")
    if fdr is not None:
        fdr = as_level(fdr, "fdr")
    fitted = fit_of(data, fit)
    level = fitted.level if level is None else as_level(level)
    side, given = ("above", above) if below is None else ("below", below)
    threshold = None if given is None else _threshold(side, given, fitted)
    return Ranking(fitted, top, bool(lower_is_better), threshold, fdr, level)


def _threshold(side: str, given: float, fit: Shrinkage) -> report.Threshold:
    """A threshold on the scale on which the fit shows its groups."""
    if (value := as_finite(given, option(side))).ndim:
        raise InputError(f"{option(side)} takes one number.")
    if fit._holds_log_ratios and value <= 0:
        raise InputError(
            f"{option(side, given)} is not a ratio. These effects are ratios, so give one above "
            f"zero, and not its log: {option(side, 1)} is no effect."
        )
    return report.Threshold(side, float(value), fit._holds_log_ratios)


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
        return rank_groups(self.fit._pooling, self.top, self.level, self._lower_is_better)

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

    def describe(self) -> Description:
        ranks, whole = self._ranks, self.fit.describe()
        best = report.top_words(self.top, self._lower_is_better)
        finding, columns = report.finding(ranks, self.groups, best, self.level), []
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
        )
