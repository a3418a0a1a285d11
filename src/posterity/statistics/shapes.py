"""Means and central moments to the third order, of one measurement or of a pair.

Fields are named by their factors: `xy` is the sum of (x - mean x)(y - mean y), and `y` is the mean.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from operator import mul
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from posterity.numerics.arrays import Floats, quiet
from posterity.statistics.centred import Centred
from posterity.statistics.moments import weighted_means
from posterity.statistics.rules import Rule, Values, count_rules, measurement_rule, squares_rules

_MOST_CANCELLATION = 1e4


@dataclass(frozen=True, eq=False)
class Shape(Centred):
    """A measurement's count, mean, and centred sums of squares and cubes.

    Example:
        >>> revenue = Shape.from_arguments(value=[0, 0, 0, 4]).total()
        >>> print(revenue.y, revenue.yy, revenue.yyy)
        1.0 12.0 24.0
    """

    count: Floats
    y: Floats
    yy: Floats
    yyy: Floats

    spellings: ClassVar[tuple[tuple[str, ...], ...]] = (("value",),)
    counts = ("count",)
    centred: ClassVar[tuple[str, ...]] = ("value",)
    degree = 3

    @classmethod
    def rules(cls, keywords: Collection[str]) -> tuple[Rule, ...]:
        rules = tuple(measurement_rule(keyword) for keyword in keywords)
        if "per" not in keywords:
            return rules
        return (*rules, Rule(("per",), lambda x: x < 0, "A denominator cannot be negative."))

    @classmethod
    def _products(cls) -> list[str]:
        return [name for name in cls.__match_args__[1:] if len(name) > 1]

    @classmethod
    def _variables(cls, columns: Mapping[str, Values]) -> dict[str, Values]:
        return {"y" if k == "value" else "x": columns[k] for k in cls.centred if k in columns}

    @classmethod
    def field_rules(cls) -> tuple[Rule, ...]:
        variables = [name for name in cls.__match_args__ if len(name) == 1]
        squares = (rule for name in variables for rule in squares_rules(name * 2))
        return *count_rules("count"), *map(measurement_rule, variables), *squares

    @classmethod
    def of_rows(cls, columns: Mapping[str, Values]) -> dict[str, Values]:
        zero = columns["value"] * 0
        return {
            "count": zero + 1,
            **cls._variables(columns),
            **dict.fromkeys(cls._products(), zero),
        }

    @classmethod
    def summands(cls, columns: Mapping[str, Values], centre: Values) -> dict[str, Values]:
        centres = {"y": centre, "x": columns.get("second_centre")}
        gaps = {name: values - centres[name] for name, values in cls._variables(columns).items()}
        products = {name: reduce(mul, map(gaps.__getitem__, name)) for name in cls._products()}
        return {"count": columns["value"] * 0 + 1, **gaps, **products}

    @classmethod
    def of_sums(cls, sums: Mapping[str, Floats]) -> Self:
        count, centres = sums["count"], {"y": sums["centre"], "x": sums.get("second_centre", 0.0)}
        moves = {name: -sums[name] / np.maximum(count, 1) for name in centres if name in sums}
        central = {name: _moved(name, {**sums, "": count}, moves) for name in cls._products()}
        squares = {name * 2: np.maximum(central[name * 2], 0) for name in moves}
        means = {name: centres[name] - move for name, move in moves.items()}
        return cls(count=count, **means, **central | squares)

    def is_precise_from(self, sums: Mapping[str, Floats]) -> bool:
        squares = {"yy", "xx"} & set(self.fields)
        return not any(np.any(sums[s] > _MOST_CANCELLATION * getattr(self, s)) for s in squares)

    @quiet
    def pooled(self, groups: NDArray[np.intp], size: int) -> Self:
        """Move each summary's moments to its group's mean, then add (Pébay 2008)."""
        fields, merged, moves = self.fields, {}, {}
        for name in fields.keys() & {"x", "y"}:
            merged["count"], merged[name], moves[name] = weighted_means(
                fields[name], self.count, groups, size
            )
        sums = {name: fields[name] for name in self._products() if fields[name].any()}
        for name in self._products():
            moved = _moved(name, {**sums, "": self.count}, moves)
            merged[name] = np.bincount(groups, moved, size).astype(np.float64, copy=False)
        return type(self)(**merged).within_limits()


@dataclass(frozen=True, eq=False)
class Pairs(Shape):
    """The same for a value y and a second measurement x: its denominator, or a covariate."""

    x: Floats
    xy: Floats
    xx: Floats
    xyy: Floats
    xxy: Floats
    xxx: Floats

    spellings = (("value", "per"), ("value", "covariate"))
    centred = ("value", "per", "covariate")

    @quiet
    def residual(self, slope: Floats) -> Shape:
        """The summary of y - slope·x. Squares that are only rounding error are zero."""
        b = slope
        squares = self.yy - b * (2 * self.xy - b * self.xx)
        cubes = self.yyy - b * (3 * self.xyy - b * (3 * self.xxy - b * self.xxx))
        squares = np.where(squares > 1e-12 * self.yy, squares, 0.0)
        return Shape(self.count, self.y - b * self.x, squares, cubes)


def _moved(name: str, sums: Mapping[str, Floats], moves: Mapping[str, Floats]) -> Floats:
    """Σ ∏ (gap + move) over the factors in `name`, from the sums of products of the gaps.

    `sums[""]` is the count, and a sum that is left out is zero.
    """
    total: Values = 0.0
    for order in range(len(name) + 1):
        for kept in combinations(range(len(name)), order):
            known = sums.get("".join(name[i] for i in kept))
            if known is not None:
                rest = (moves[factor] for i, factor in enumerate(name) if i not in kept)
                total = total + reduce(mul, rest, known)
    return np.asarray(total)
