"""Made-up rows in which one predictor moves, while the others are held."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from posterity.errors import InputError, option
from posterity.formulas.codings import stepped, transformed
from posterity.formulas.design import Design
from posterity.formulas.terms import Variable
from posterity.numerics.arrays import Floats, as_finite, quiet
from posterity.render.words import first_few
from posterity.statistics.batches import Labels, Number
from posterity.statistics.products import Products


def can_profile(design: Design) -> bool:
    """Whether some column can move, with no other that lacks an average."""
    alone = set(design.formula.terms)
    averaged = all(v.is_factor or (v,) in alone for v in design.formula.variables)
    return averaged and bool(_movable(design))


def _movable(design: Design) -> dict[str, Variable]:
    """By column, the variable from which all its others follow."""
    alone, by_column = set(design.formula.terms), dict[str, list[Variable]]()
    for variable in design.formula.variables:
        by_column.setdefault(variable.column, []).append(variable)
    found = {}
    for column, own in by_column.items():
        base = min(own, key=lambda variable: len(variable.steps))
        if (base,) in alone and all(
            v.steps[: len(base.steps)] == base.steps and v.is_factor == base.is_factor for v in own
        ):
            found[column] = base
    return found


@quiet
def _most_telling(design: Design, products: Products, choices: Iterable[Variable]) -> Variable:
    """The number that is most correlated with the response, or failing that the factor."""
    slices = dict(zip(design.formula.terms, design.slices, strict=True))
    explained = np.nan_to_num((products.root[:, -1] @ products.root) ** 2 / products.squares)
    return max(choices, key=lambda v: (not v.is_factor, explained[slices[v,]].sum()))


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
        choices = _movable(design)
        along = _most_telling(design, products, choices.values()).column if along is None else along
        if not isinstance(along, str) or along not in choices:
            listed = first_few(list(choices), 20)
            raise InputError(f"{option('along', along):.80} is no predictor. Choose from {listed}.")
        others = {variable.column for variable in design.formula.variables} - {along}
        if not isinstance(at := {} if at is None else at, Mapping) or not at.keys() <= others:
            raise InputError(f"{option('at')} must be a dict of other predictors and their values.")
        return cls(design, products, choices[along], at)

    def span(self) -> tuple[float, float]:
        """Where the data lie, as far as their statistics tell."""
        if polynomial := self.design.polynomials.get(self.moving):
            return polynomial.span
        column = self.design.slices[self.design.formula.terms.index((self.moving,))].start
        variance = self.products.squares[column] / self.products.weight
        mean, reach = self.products.mean[column], np.sqrt(3 * variance)  # as if uniform
        return mean - reach, mean + reach

    def rows(self, values: Floats) -> Floats:
        """The design's columns at these values or level positions; NaN where one is undefined."""
        design, rows = self.design, np.tile(self.products.mean[:-1], (len(values), 1))
        for index, term in enumerate(design.formula.terms):
            if any(v.column == self.moving.column or v.column in self.at for v in term):
                expanded = {variable: self._expanded(variable, values) for variable in term}
                rows[:, design.slices[index]] = design.term_columns(index, expanded)
        return rows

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
        return self.products.mean[None, design.slices[terms.index((variable,))]]
