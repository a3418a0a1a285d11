"""What every Bayes-factor test returns."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from posterity.analyses.bf.describe import MODERATE, factor_words
from posterity.analyses.bf.hypotheses import Test
from posterity.analyses.bf.report import Origin, Report
from posterity.analyses.select import strength
from posterity.api.bf.settings import Settings, one_positive
from posterity.api.result import Result
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, as_numbers, quiet
from posterity.numerics.special import expit
from posterity.render.description import Description
from posterity.render.words import number

if TYPE_CHECKING:
    from posterity.render.check import Check
    from posterity.render.figure import Figure

_PLOTTED_WIDTHS = 13
_FEWEST_PLOTTED_ROWS = 8


class BayesFactor(Result):
    """The evidence for an alternative H1 against a null H0, for one data set or a batch.

    A subclass adds `describe`, and the two jobs that read its rows.

    Args:
        test: On a flat batch.
        settings: The hypotheses, and how to report them.
        shape: The batch's, as the caller sees it.
        has_rows: Whether the summary can read its rows again.

    Attributes:
        log_bf: The natural log of the Bayes factor of H1 against H0, an array for a batch.
        error: The estimated largest absolute error in it.
        prior_odds: Of H1 against H0.
        level: The probability in each reported interval.
    """

    def __init__(
        self, test: Test, settings: Settings, shape: tuple[int, ...] = (), *, has_rows: bool
    ) -> None:
        self._test, self._settings, self._has_rows = test, settings, has_rows
        logs, self.error = settings.hypotheses.log_bf(test)
        self.log_bf: Floats = logs.reshape(shape)[()]
        self.prior_odds, self.level = settings.prior_odds, settings.level

    @abstractmethod
    def _history(self, summary: Any) -> tuple[Floats, Test]:
        """Numbers of rows, and the batch of tests on that many first rows of a summary."""

    @abstractmethod
    def _fit_checks(self, summary: Any | None) -> Iterator["Check"]:
        """The checks of the likelihood, given a summary with its rows if there is one."""

    @property
    @quiet
    def bf(self) -> Floats:
        """The Bayes factor itself, which is infinite past 1e308 where `log_bf` is not."""
        return np.exp(self.log_bf)

    @property
    @quiet
    def probability(self) -> Floats:
        """The posterior probability of H1."""
        return expit(self.log_bf + np.log(self.prior_odds))

    @property
    def strength(self) -> NDArray[np.str_]:
        """Jeffreys' word, either way: weak below 3, moderate to 10, strong to 100, or decisive."""
        return strength(self.log_bf)[()]

    @property
    def sentence(self) -> str:
        """The result as a paper would report it."""
        return self.describe().finding

    @property
    def statistics(self) -> dict[str, Floats]:
        """The classical statistics, such as t and df."""
        shape = np.shape(self.log_bf)
        return {name: values.reshape(shape)[()] for name, values in self._test.statistics.items()}

    @property
    @quiet
    def log_bf_bic(self) -> Floats:
        """The BIC approximation to the two-sided `log_bf` against a point null."""
        return self._test.log_bf_bic().reshape(np.shape(self.log_bf))[()]

    @quiet
    def by_width(self, widths: ArrayLike) -> Floats:
        """`log_bf` at each of these prior scales (or κ, or concentrations), along a first axis."""
        values = as_numbers(widths, "widths")
        checked = np.array([one_positive(width, "widths") for width in values.flat])
        logs = self._settings.hypotheses.by_width(self._test, checked)
        return logs.reshape(values.shape + np.shape(self.log_bf))[()]

    @quiet
    def by_rows(self, data: object = None) -> tuple[Floats, Floats]:
        """Numbers of rows, at most 200 of them, and `log_bf` from only that many first rows.

        Args:
            data: All the rows again, after `load`.
        """
        if (summary := self._with_rows(data)) is None or np.ndim(self.log_bf):
            raise InputError(
                "Evidence over time needs the rows of one data set, in order, and not totals or a "
                f"batch. After loading a result, give them as {option('data')}."
            )
        rows, tests = self._history(summary)
        return rows, self._settings.hypotheses.log_bf(tests).log

    def _with_rows(self, data: object) -> Any:
        recipe = self._kept("read again")
        if data is not None:
            return recipe.analysis.attach(recipe.summary, data, recipe.columns)
        return recipe.summary if self._has_rows else None

    def _described(self, origin: Origin, estimates: dict[str, Floats]) -> Description:
        """The test, other priors and, if asked, its course."""
        settings, single = self._settings, not np.ndim(self.log_bf)
        report = Report(self._test, settings.hypotheses, self.log_bf, self.probability, origin)
        sequence = self.by_rows() if settings.sequential and self._has_rows else None
        found = report.describe(estimates, sequence, settings.level, self.prior_odds, self.error)
        missing = f"Evidence over time needs the rows of one data set, as {option('data')}."
        figures = {"widths": self._widths_figure} if single else {}
        if self._has_rows and (settings.sequential or origin.rows_used >= _FEWEST_PLOTTED_ROWS):
            figures["sequence"] = self._sequence_figure
        notes = found.notes + (missing,) * (settings.sequential and not self._has_rows)
        return replace(found, notes=notes, figures=figures)

    @quiet
    def _widths_figure(self) -> "Figure":
        from posterity.analyses.bf.figures import widths_figure

        test, hypotheses = self._test, self._settings.hypotheses
        (name, width), widths = test.width, test.widths(_PLOTTED_WIDTHS, 4)
        logs = hypotheses.by_width(test, widths)[:, 0]
        return widths_figure(
            name, widths, logs, (width, float(self.log_bf)), hypotheses.claims(test)
        )

    @quiet
    def _sequence_figure(self) -> "Figure":
        from posterity.analyses.bf.figures import sequence_figure

        unit = "pairs" if self._test.title.startswith("paired") else "rows"
        return sequence_figure(*self.by_rows(), unit, self._settings.hypotheses.claims(self._test))

    @quiet
    def _checks(self, data: object = None) -> list["Check"]:
        from posterity.analyses.bf.checks import prior_conflict

        conflict = prior_conflict(self._test, self._settings.hypotheses)
        return [self._sensitivity(), conflict, *self._fit_checks(self._with_rows(data))]

    def _sensitivity(self) -> "Check":
        from posterity.analyses.bf.checks import reversal, width_option
        from posterity.api.checks import prior_sensitivity

        test, hypotheses = self._test, self._settings.hypotheses
        name, own = test.width

        def refit(width: float) -> Floats:
            return hypotheses.log_bf(test.with_width(width)).log

        def answer(logs: Floats) -> dict[str, Any]:
            if len(logs) == 1:
                return {"bf": np.exp(logs[0]), "log_bf": logs[0]}
            return {"for_h1": (logs > MODERATE).sum(), "for_h0": (logs < -MODERATE).sum()}

        # A prior on several numbers at once changes the factor by a power of its width.
        widths = test.widths(5, 4 if test.effect.name else 2).tolist()
        refits = {f"{name} {number(w)}": partial(refit, w) for w in widths if w != own}
        remedy = f"Set {width_option(test)} from what was known beforehand, and report the range."
        check = prior_sensitivity(np.ravel(self.log_bf), refits, answer, reversal, remedy)
        if np.ndim(self.log_bf) or check.status != "ok" or check.table is None:
            return check
        logs = check.table.columns[-1].values
        reach = f"BF10 runs from {factor_words(logs.min())} to {factor_words(logs.max())}"
        return replace(
            check, finding=f"Under other priors {reach}, and no clear finding is reversed."
        )
