"""Made-up rows in which one predictor moves, while the others are held."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from posterity.errors import InputError, option
from posterity.formulas.codings import stepped, transformed
from posterity.formulas.design import Design
from posterity.formulas.terms import Variable
from posterity.numerics.arrays import Floats, as_finite, quiet
from posterity.statistics.batches import Labels, Number
from posterity.statistics.products import Products


@quiet
def movable(design: Design, products: Products) -> dict[str, Variable]:
    """By column, the variable from which its others follow. The most telling numbers come first."""
    terms, by_column = design.formula.terms, dict[str, list[Variable]]()
    for variable in design.formula.variables:
        by_column.setdefault(variable.column, []).append(variable)
    slices = dict(zip(terms, design.slices, strict=True))
    strength = np.nan_to_num((products.root[:, -1] @ products.root) ** 2 / products.squares)
    found = {}
    for own in by_column.values():
        base = min(own, key=lambda variable: len(variable.steps))
        follow = all(
            v.steps[: len(base.steps)] == base.steps and v.is_factor == base.is_factor for v in own
        )
        if follow and (base,) in slices:
            found[base] = base.is_factor, -strength[slices[base,]].sum()
    return {base.column: base for base in sorted(found, key=found.__getitem__)}


@dataclass(frozen=True, eq=False)
class Profile:
    """A `moving` variable, with the columns in `at` fixed and the others at their averages."""

    design: Design
    products: Products
    moving: Variable
    at: Mapping[str, Any]

    @classmethod
    def of(cls, design: Design, products: Products, along: str | None, at: Any) -> "Profile":
        """Check the user's choices."""
        choices = movable(design, products)
        along = next(iter(choices), None) if along is None else along
        if not isinstance(along, str) or along not in choices:
            listed = ", ".join(list(choices)[:20]) or "none"
            raise InputError(
                f"{option('along', along):.80} cannot move alone. These can: {listed}."
            )
        others = {variable.column for variable in design.formula.variables} - {along}
        if not isinstance(at := {} if at is None else at, Mapping) or not at.keys() <= others:
            raise InputError(f"{option('at')} must be a dict of other predictors and their values.")
        return cls(design, products, choices[along], at)

    def span(self) -> tuple[float, float]:
        """Where the data lie, as far as their statistics tell."""
        if polynomial := self.design.polynomials.get(self.moving):
            return polynomial.span
        column = self.design.slices[self.design.formula.terms.index((self.moving,))].start
        mean, reach = self.products.mean[column], 2 * self._sds[column]
        return mean - reach, mean + reach

    def rows(self, values: Floats) -> Floats:
        """The design's columns at these values or level positions; NaN where one is undefined."""
        design, rows = self.design, np.tile(self.products.mean[:-1], (len(values), 1))
        for index, term in enumerate(design.formula.terms):
            if any(v.column == self.moving.column or v.column in self.at for v in term):
                expanded = {variable: self._expanded(variable, values) for variable in term}
                rows[:, design.slices[index]] = design.term_columns(index, expanded)
        return rows

    @cached_property
    def _sds(self) -> Floats:
        return np.sqrt(self.products.squares / self.products.weight)

    def _expanded(self, variable: Variable, values: Floats) -> Floats:
        if variable.column == self.moving.column:
            steps = variable.steps[len(self.moving.steps) :]
            return self.design.expanded(variable, stepped(steps, values))
        held = self._given(variable) if variable.column in self.at else self._average(variable)
        return held.repeat(len(values), axis=0)

    def _given(self, variable: Variable) -> Floats:
        given, place = self.at[variable.column], f" in {option('at')}"
        if not variable.is_factor:
            value = as_finite(given, "at").reshape(-1)[:1]
            return self.design.expanded(variable, transformed(variable, value, lambda _: place))
        is_number = isinstance(given, int | float) and not isinstance(given, bool)
        label = Labels([Number(given) if is_number else str(given)], np.zeros(1, np.intp))
        code = self.design.factors[variable.column].codes(label, lambda _: place)
        return self.design.expanded(variable, code)

    def _average(self, variable: Variable) -> Floats:
        design, terms = self.design, self.design.formula.terms
        if variable.is_factor:
            count = len(design.factors[variable.column].levels)
            if (variable,) not in terms:
                return np.full((1, count), 1 / count)
            index = terms.index((variable,))
            coding = design.term_columns(index, {variable: np.eye(count)})
            shares = coding @ self.products.mean[design.slices[index]]
            return np.asarray(shares + (1 - shares.sum()) / count)[None]
        if (variable,) not in terms:
            raise InputError(
                f"{replace(variable, form='plain')} is only in interactions, so it has no average "
                f"to be held at. Give {option('at', {variable.column: 1})} or the like."
            )
        return self.products.mean[None, design.slices[terms.index((variable,))]]
