"""An estimate with its standard error: the sufficient statistic of a mean with known noise."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from posterity.numerics.arrays import Floats
from posterity.statistics.centred import Centred
from posterity.statistics.moments import weighted_means
from posterity.statistics.rules import LARGEST_MEASUREMENT, Rule, Values, measurement_rule

_RULES = (
    measurement_rule("estimate"),
    Rule(("se",), lambda se: se <= 0, "A standard error must be positive."),
    Rule(("se",), lambda se: se < 1 / LARGEST_MEASUREMENT, "That is too small to compute with."),
    measurement_rule("se"),
)


@dataclass(frozen=True, eq=False)
class Estimates(Centred):
    """Normal estimates and their standard errors. Those of one quantity pool by precision, 1/se².

    Example:
        >>> both = Estimates.checked([1, 6], [1, 2]).total()
        >>> print(f"{both.estimate:.1f} {both.precision:.2f}")
        2.0 1.25
    """

    estimate: Floats
    se: Floats

    spellings = (("estimate", "se"),)

    @classmethod
    def checked(cls, estimate: object, se: object) -> Self:
        """Validate estimates of any shape."""
        return cls.from_arguments(estimate=estimate, se=se)

    @classmethod
    def rules(cls, keywords: Collection[str]) -> tuple[Rule, ...]:
        return _RULES

    @classmethod
    def field_rules(cls) -> tuple[Rule, ...]:
        return _RULES[:-1]

    @classmethod
    def of_rows(cls, columns: Mapping[str, Values]) -> dict[str, Values]:
        return {"estimate": columns["estimate"], "se": columns["se"]}

    @classmethod
    def summands(cls, columns: Mapping[str, Values], centre: Values) -> dict[str, Values]:
        precision = 1 / (columns["se"] * columns["se"])
        return {"precision": precision, "weighted": precision * columns["estimate"]}

    @classmethod
    def of_sums(cls, sums: Mapping[str, Floats]) -> Self:
        return cls(sums["weighted"] / sums["precision"], sums["precision"] ** -0.5)

    def pooled(self, groups: NDArray[np.intp], size: int) -> Self:
        precision, mean, _ = weighted_means(self.estimate, self.precision, groups, size)
        with np.errstate(divide="ignore"):  # no estimate at all has an infinite error
            return type(self)(mean, 1 / np.sqrt(precision))

    @property
    def precision(self) -> Floats:
        """1 / se²."""
        return 1 / (self.se * self.se)
