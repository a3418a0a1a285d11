"""Count, mean and centred sum of squares: the sufficient statistic of normal measurements."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from posterity.numerics.arrays import Floats
from posterity.statistics.centred import Centred
from posterity.statistics.rules import Rule, Values, count_rules, measurement_rule, squares_rules

_MEASURED = (measurement_rule("value"),)
_SUMMARISED = (
    measurement_rule("mean"),
    Rule(("sd",), lambda sd: sd < 0, "A standard deviation cannot be negative."),
    measurement_rule("sd"),
    *count_rules("n"),
    Rule(("n",), lambda n: n == 0, "A mean needs at least one value."),
)
_MOST_CANCELLATION = 1e4


@dataclass(frozen=True, eq=False)
class Moments(Centred):
    """How many values there are, their mean, and `squares`, the sum of (value - mean)².

    Equal values give `squares` of exactly zero. An empty summary has a mean of zero.

    Example:
        >>> both = Moments.checked([1e9 + 1, 1e9 + 2]).total() + Moments.checked(1e9 + 3)
        >>> print(both.count, both.mean, both.sd)
        3.0 1000000002.0 1.0
    """

    count: Floats
    mean: Floats
    squares: Floats

    spellings = (("value",), ("mean", "sd", "n"))
    counts = ("n", "count")
    centred = ("value", "mean")
    spreads = (("sd", "n"),)

    @classmethod
    def checked(cls, value: object) -> Self:
        """Validate measurements of any shape, each a summary of one value."""
        return cls.from_arguments(value=value)

    @classmethod
    def rules(cls, keywords: Collection[str]) -> tuple[Rule, ...]:
        return _MEASURED if "value" in keywords else _SUMMARISED

    @classmethod
    def field_rules(cls) -> tuple[Rule, ...]:
        return *count_rules("count"), measurement_rule("mean"), *squares_rules("squares")

    @classmethod
    def of_rows(cls, columns: Mapping[str, Values]) -> dict[str, Values]:
        if "value" in columns:
            value = columns["value"]
            zero = value - value
            return {"count": zero + 1, "mean": value, "squares": zero}
        n, sd = columns["n"], columns["sd"]
        return {"count": n, "mean": columns["mean"], "squares": (n - 1) * sd * sd}

    @classmethod
    def summands(cls, columns: Mapping[str, Values], centre: Values) -> dict[str, Values]:
        count, mean, squares = cls.of_rows(columns).values()
        gap = mean - centre
        return {"count": count, "gaps": count * gap, "squares": squares + count * gap * gap}

    @classmethod
    def of_sums(cls, sums: Mapping[str, Floats]) -> Self:
        gap = sums["gaps"] / np.maximum(sums["count"], 1)
        squares = np.maximum(sums["squares"] - gap * sums["gaps"], 0)
        return cls(sums["count"], sums["centre"] + gap, squares)

    def is_precise_from(self, sums: Mapping[str, Floats]) -> bool:
        return not np.any(sums["squares"] > _MOST_CANCELLATION * self.squares)

    def pooled(self, groups: NDArray[np.intp], size: int) -> Self:
        """Merge as in Chan, Golub and LeVeque (1983), Am. Stat. 37, 242-247."""
        count, mean, gaps = weighted_means(self.mean, self.count, groups, size)
        squares = np.bincount(groups, self.squares + self.count * gaps * gaps, size)
        return type(self)(count, mean, squares.astype(np.float64, copy=False)).within_limits()

    @property
    def sd(self) -> Floats:
        """The sample standard deviation, with divisor count - 1; NaN for fewer than two values."""
        return np.sqrt(self.squares / np.where(self.count > 1, self.count - 1, np.nan))

    @property
    def sd_within(self) -> float:
        """The one sd that a batch of groups shares; NaN unless some group has two values."""
        degrees = (self.count - 1).sum()
        return float(np.sqrt(self.squares.sum() / degrees)) if degrees else np.nan


def weighted_means(
    values: Floats, weights: Floats, groups: NDArray[np.intp], size: int
) -> tuple[Floats, Floats, Floats]:
    """Each group's total weight and weighted mean, and each value's distance from that mean.

    Sums are taken about one of the group's own values, so a large offset costs no digits.
    """
    anchors = np.zeros(size)
    present = slice(None) if weights.all() else weights > 0
    anchors[groups[present]] = values[present]
    gaps = values - anchors[groups]
    total = np.bincount(groups, weights, size).astype(np.float64, copy=False)
    shifts = np.bincount(groups, weights * gaps, size) / np.where(total > 0, total, 1)
    return total, anchors + shifts, gaps - shifts[groups]
