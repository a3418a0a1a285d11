"""What `plan` returns."""

from typing import TYPE_CHECKING, Any

import numpy as np

from posterity.analyses.decision import DECISION_WORDS
from posterity.analyses.plan.description import ORDER, Report
from posterity.api.result import Result
from posterity.numerics.arrays import Floats, quiet
from posterity.render.description import Description

if TYPE_CHECKING:
    from posterity.render.check import Check


class Plan(Result):
    """A design, and the chance of each decision under it.

    With several baselines, single chances are those at the least favourable one.

    Attributes:
        n: The control's final size.
        sizes: Both arms' sizes at each look, shaped (looks, 2), the control first.
        threshold: The probability that a decision needs, if the rule has one.
        false_positive: The chance of shipping when there is no effect.
        power: The chance of shipping at the first effect given, if any was.
        assurance: The chance of shipping under the design prior, if there is one.
        error: The estimated largest absolute error in a chance.
    """

    def __init__(self, report: Report, priors: dict[str, object]) -> None:
        self._report, self._priors = report, priors
        self.sizes = report.design.sizes.T.astype(np.int64)
        self.n = int(self.sizes[-1, 0])
        self.threshold = report.design.rule.threshold
        self.false_positive = report.false_positive
        self.power = report.power
        self.assurance = report.assurance
        self.error = report.forecast.error

    @property
    def chances(self) -> dict[str, Floats]:
        """The chance of each decision, in the order of the table's rows: no effect comes first."""
        overall = self._report.forecast.overall
        return {str(DECISION_WORDS[code]): overall[..., code].reshape(-1) for code in ORDER}

    @property
    def expected_n(self) -> Floats:
        """The control's expected size when the experiment stops, in the same order."""
        return self.n * self._report.forecast.overall[..., -1].reshape(-1)

    @property
    def keywords(self) -> dict[str, Any]:
        """The rule and the priors, as the keywords with which `compare` decides as planned."""
        rule, outcome = self._report.design.rule, self._report.outcomes[0]
        keywords: dict[str, Any] = {k: v for k, v in vars(rule).items() if v is not None}
        if outcome.lower_is_better:
            keywords["lower_is_better"] = True
        return keywords | self._priors

    def _checks(self) -> list["Check"]:
        from posterity.analyses.plan.checks import assumptions

        return [assumptions(self._report)]

    @quiet
    def describe(self) -> Description:
        return self._report.describe()
