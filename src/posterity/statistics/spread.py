"""How much the rows that were pooled into one rate or mean differ from each other."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from posterity.numerics.arrays import Floats, quiet
from posterity.statistics.estimates import Estimates


@dataclass(frozen=True, eq=False)
class Spread:
    """Sums over rows, each with a raw estimate and a weight: its trials, exposure or precision.

    Attributes:
        rows: How many have any weight.
        squares: The sum of weight × (raw - pooled)², from which Pearson's statistic follows.
        reciprocals: The sum of 1 / weight, on which that statistic's variance depends.
    """

    rows: Floats
    squares: Floats
    reciprocals: Floats

    @classmethod
    @quiet
    def of(cls, total: Any, listed: Any) -> Self:
        """From a total, and its rows along one more axis."""
        raw, weight = raw_and_weight(listed)
        present = weight > 0
        terms = 1.0, weight * (raw - raw_and_weight(total)[0][..., None]) ** 2, 1 / weight
        return cls(*(np.nan_to_num(np.where(present, x, 0.0).sum(axis=-1)) for x in terms))

    def __add__(self, other: Self) -> Self:
        """Without the squares between the two, which only their totals give."""
        return type(self)(*map(np.add, vars(self).values(), vars(other).values()))


def raw_and_weight(statistics: Any) -> tuple[Floats, Floats]:
    """Of `Trials`, `Events` or `Estimates`."""
    if isinstance(statistics, Estimates):
        return np.asarray(statistics.estimate), statistics.precision
    count, size = statistics.fields.values()
    return np.asarray(count / size), size
