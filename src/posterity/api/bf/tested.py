"""The result of a test of one null hypothesis, for one data set or a batch."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from posterity.analyses.bf.describe import (
    COUNTS,
    estimate_words,
    factor_columns,
    statistic_words,
    tally,
    verdict,
)
from posterity.analyses.bf.hypotheses import Test
from posterity.api.bf.cells import Cells
from posterity.api.bf.result import BayesFactor
from posterity.api.bf.settings import Settings, one_positive
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, Mask, as_numbers, quiet
from posterity.render.description import Column, Description, Table
from posterity.render.words import percent

_WIDTH_FACTORS = np.array([0.5, 1, 2**0.5, 2])
_MOST_SUMMARISED = 100


class Tested(BayesFactor):
    """A Bayes factor with its effect's posterior, and its course over priors and over rows.

    Args:
        build: Makes the test from a flat batch of statistics.
        cells: The data.
        settings: The hypotheses, and how to report them.
        usable: Which statistics the test is defined for, if not all.
    """

    def __init__(
        self,
        build: Callable[[Any], Test],
        cells: Cells,
        settings: Settings,
        usable: Callable[[Any], Mask] | None = None,
    ) -> None:
        self._build, self._cells, self._usable = build, cells, usable
        self._hypotheses, self._level = settings.hypotheses, settings.level
        self._test, self._sequential = build(cells.statistics), settings.sequential
        self._library, self.prior_odds = cells.library, settings.prior_odds
        self._log_bf, self.error = self._hypotheses.log_bf(self._test)
        self.log_bf = self._shaped(self._log_bf)

    def _shaped(self, flat: Floats) -> Floats:
        return flat.reshape(self._cells.shape)[()]

    @property
    def statistics(self) -> dict[str, Floats]:
        """The classical statistics, such as t and df."""
        return {name: self._shaped(values) for name, values in self._test.statistics.items()}

    @property
    @quiet
    def log_bf_bic(self) -> Floats:
        """The BIC approximation to the two-sided `log_bf` against a point null."""
        return self._shaped(self._test.log_bf_bic())

    @cached_property
    @quiet
    def posterior(self) -> Any:
        """The distribution of the effect under its whole prior, whichever sides were tested."""
        flat = self._test.effect.posterior()
        return flat._take(flat._positions.reshape(self._cells.shape))

    @quiet
    def by_width(self, widths: ArrayLike) -> Floats:
        """`log_bf` at each of these prior scales (or κ, or concentrations), along a first axis."""
        values = as_numbers(widths, "widths")
        tests = (self._test.with_width(one_positive(w, "widths")) for w in values.flat)
        logs = np.array([self._hypotheses.log_bf(test).log for test in tests])
        return logs.reshape(values.shape + self._cells.shape)[()]

    @quiet
    def by_rows(self) -> tuple[Floats, Floats]:
        """Numbers of rows, at most 200 of them, and `log_bf` from only that many first rows."""
        if self._cells.history is None or self._cells.shape:
            raise InputError(
                f"{option('sequential', True)} needs the rows of one data set, in order, and not "
                "totals or a batch."
            )
        rows, statistics = self._cells.history()
        kept = self._usable(statistics) if self._usable else slice(None)
        return rows[kept], self._hypotheses.log_bf(self._build(statistics[kept])).log

    @quiet
    def describe(self) -> Description:
        """The factor and the effect; for one test, also other priors and, if asked, its course."""
        test, cells, summary = self._test, self._cells, self._summary()
        notes, tables = list(cells.notes), [self._tests(summary)]
        if np.isinf(self._log_bf).any():
            notes.append("The data are infinitely more probable under H1, as the fit is perfect.")
        elif test.effect.name and self._log_bf.size > _MOST_SUMMARISED:
            notes.append(f"Past {_MOST_SUMMARISED} tests, the effects are only in .posterior.")
        values: dict[str, Any] = {"test": test.title, "alternative": self._hypotheses.alternative}
        values |= {"prior_odds": self.prior_odds, "level": self._level}
        if not cells.shape:
            values["log_bf"] = float(self.log_bf)
            tables.append(self._widths())
        if self._sequential:
            rows, log_bf = self.by_rows()
            columns = Column("rows", rows, "count"), *factor_columns(log_bf)
            tables.append(Table("sequence", "As the rows accumulate", columns))
        return Description(
            analysis="bf",
            finding=self._finding(summary),
            tables=tuple(tables),
            likelihood=test.likelihood,
            prior=f"{test.prior}; odds of {self.prior_odds:g} to 1 on H1",
            method="quadrature" if self.error else "closed form",
            error=self.error,
            rows_read=cells.rows_read,
            rows_used=cells.rows_used,
            notes=tuple(notes),
            values=values,
        )

    def _summary(self) -> dict[str, Floats]:
        effect = self._test.effect
        if not effect.name or effect.is_certain or self._log_bf.size > _MOST_SUMMARISED:
            return {}
        tail = 0.5 * (1 - self._level)
        quantiles = self.posterior._quantiles(np.array([0.5, tail, 1 - tail])).reshape(3, -1)
        return dict(zip(("median", "low", "high"), quantiles, strict=True))

    def _finding(self, summary: dict[str, Floats]) -> str:
        test, claims = self._test, self._hypotheses.claims(self._test)
        if self._cells.shape:
            return tally(self._log_bf, test.title, *claims)
        shown = [statistic_words(name, values[0]) for name, values in test.statistics.items()]
        shown = [*self._cells.order, *shown, *test.design, f"prior {test.prior.partition(';')[0]}"]
        sentence = f"A Bayesian {test.title} ({', '.join(shown)}) gave "
        sentence += f"{verdict(float(self.log_bf), *claims)}."
        if self.prior_odds != 1:
            chance = percent(float(self.probability))
            sentence += f" From prior odds of {self.prior_odds:g} to 1, P(H1) is {chance}."
        if summary:
            one_sided = self._hypotheses.alternative != "two-sided"
            sentence += " " + estimate_words(test.effect.name, summary, self._level, one_sided)
        return sentence

    def _tests(self, summary: dict[str, Floats]) -> Table:
        test, cells = self._test, self._cells
        labels = cells.labels or ({"test": np.arange(self._log_bf.size)} if cells.shape else {})
        columns = [
            *(Column(name, values, "label") for name, values in labels.items()),
            *(
                Column(k, v, "count" if k in COUNTS else "number")
                for k, v in test.statistics.items()
            ),
            *factor_columns(self._log_bf, np.reshape(self.probability, -1)),
            *(Column(name, values, brief=bool(cells.shape)) for name, values in summary.items()),
        ]
        if self._hypotheses.is_plain:
            columns.append(Column("log_bf_bic", test.log_bf_bic(), heading="log BF by BIC"))
        null, alternative = self._hypotheses.claims(test)
        return Table("tests", f"H0: {null}. H1: {alternative}", tuple(columns))

    def _widths(self) -> Table:
        name, width = self._test.width
        # A concentration below one would not do for every test, so its steps go up.
        widths = width * (4.0 ** np.arange(4) if name == "concentration" else _WIDTH_FACTORS)
        logs = [self._hypotheses.log_bf(self._test.with_width(w)).log[0] for w in widths.tolist()]
        columns = Column("width", widths, heading=name), *factor_columns(np.array(logs))
        return Table("widths", "Under other widths of the prior", columns)
