"""A test's result in words and tables."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from posterity.analyses.bf.describe import (
    COUNTS,
    estimate_words,
    factor_columns,
    statistic_words,
    tally,
    verdict,
)
from posterity.analyses.bf.hypotheses import Hypotheses, Test
from posterity.numerics.arrays import Floats
from posterity.render.description import Column, Description, Table
from posterity.render.words import percent

_WIDTH_FACTORS = np.array([0.5, 1, 2**0.5, 2])
_PERFECT = "The data are infinitely more probable under H1, as the fit is perfect."


class Origin(NamedTuple):
    """What a description says of the data.

    Attributes:
        labels: Columns that name each test of a batch.
        order: Which way round the effect is, if names decide it.
        within: The user's name for the column that labels the tests.
    """

    rows_read: int
    rows_used: int
    notes: tuple[str, ...]
    labels: Mapping[str, NDArray[Any]] = {}
    order: tuple[str, ...] = ()
    within: str | None = None


class Report(NamedTuple):
    """A test that has been weighed. `log_bf` and `probability` have the batch's shape."""

    test: Test
    hypotheses: Hypotheses
    log_bf: Floats
    probability: Floats
    origin: Origin

    def describe(
        self,
        estimates: Mapping[str, Floats],
        sequence: tuple[Floats, Floats] | None,
        level: float,
        prior_odds: float,
        error: float,
    ) -> Description:
        """With the effect's median and interval, and the rows and logs of its course, if given."""
        test, tables = self.test, [self._tests(estimates)]
        values: dict[str, Any] = {"test": test.title, "alternative": self.hypotheses.alternative}
        values |= {"prior_odds": prior_odds, "level": level}
        if not np.ndim(self.log_bf):
            values["log_bf"] = float(self.log_bf)
            tables.append(self._widths())
        # One test says this in its sentence.
        order = tuple(
            f"The effect is {words}." for words in self.origin.order if np.ndim(self.log_bf)
        )
        if sequence:
            columns = Column("rows", sequence[0], "count"), *factor_columns(sequence[1])
            tables.append(Table("sequence", "As the rows accumulate", columns))
        return Description(
            analysis="bf",
            finding=self._finding(estimates, level, prior_odds),
            tables=tuple(tables),
            likelihood=test.likelihood,
            prior=f"{test.prior}; odds of {prior_odds:g} to 1 on H1",
            method="quadrature" if error else "closed form",
            error=error,
            rows_read=self.origin.rows_read,
            rows_used=self.origin.rows_used,
            notes=self.origin.notes + order + (_PERFECT,) * bool(np.isinf(self.log_bf).any()),
            values=values,
        )

    def _finding(self, estimates: Mapping[str, Floats], level: float, prior_odds: float) -> str:
        test, claims = self.test, self.hypotheses.claims(self.test)
        if np.ndim(self.log_bf):
            return tally(self.log_bf, test.title, *claims)
        shown = [statistic_words(name, values[0]) for name, values in test.statistics.items()]
        shown = [*self.origin.order, *shown, *test.design, f"prior {test.prior.partition(';')[0]}"]
        sentence = f"A Bayesian {test.title} ({', '.join(shown)}) gave "
        sentence += f"{verdict(float(self.log_bf), *claims)}."
        if prior_odds != 1:
            chance = percent(float(self.probability))
            sentence += f" From prior odds of {prior_odds:g} to 1, P(H1) is {chance}."
        if estimates:
            one_sided = self.hypotheses.alternative != "two-sided"
            sentence += " " + estimate_words(test.effect.name, estimates, level, one_sided)
        return sentence

    def _tests(self, estimates: Mapping[str, Floats]) -> Table:
        test, is_batch = self.test, bool(np.ndim(self.log_bf))
        labels = self.origin.labels or ({"test": np.arange(self.log_bf.size)} if is_batch else {})
        columns = [
            *(Column(name, values, "label", self.origin.within) for name, values in labels.items()),
            *(
                Column(k, v, "count" if k in COUNTS else "number")
                for k, v in test.statistics.items()
            ),
            *factor_columns(np.ravel(self.log_bf), np.ravel(self.probability)),
            *(Column(name, values, brief=is_batch) for name, values in estimates.items()),
        ]
        if self.hypotheses.is_plain:
            columns.append(Column("log_bf_bic", test.log_bf_bic(), heading="log BF by BIC"))
        null, alternative = self.hypotheses.claims(test)
        return Table("tests", f"H0: {null}. H1: {alternative}", tuple(columns))

    def _widths(self) -> Table:
        name, width = self.test.width
        # A concentration below one would not do for every test, so its steps go up.
        widths = width * (4.0 ** np.arange(4) if name == "concentration" else _WIDTH_FACTORS)
        logs = self.hypotheses.by_width(self.test, widths)[:, 0]
        columns = Column("width", widths, heading=name), *factor_columns(logs)
        return Table("widths", "Under other widths of the prior", columns)
