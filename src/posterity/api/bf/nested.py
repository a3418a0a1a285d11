"""What `anova` and `regression` share: their formulas, their null model and their result."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from posterity.analyses.bf.nested import Nesting
from posterity.api.bf.result import BayesFactor
from posterity.api.bf.settings import one_positive
from posterity.errors import InputError, fixed_by_first_fit, option
from posterity.formulas.design import Design
from posterity.formulas.parser import parse
from posterity.formulas.terms import Formula, Term, term_name
from posterity.numerics.arrays import Floats, Indices, as_numbers
from posterity.tables.request import plain

_SCALES = (1e-3, 1e3)


class Nested(BayesFactor):
    """A full model against a null that has only some of its terms."""

    def update(self, data: object = None, *, again: bool = False, **columns: Any) -> Self:
        """The test of the rows so far and those of another table."""
        if "formula" in columns:
            raise fixed_by_first_fit("formula")
        return super().update(data, again=again, **columns)

    def by_width(self, widths: ArrayLike) -> Floats:
        """`log_bf` at each of these scales of the prior."""
        for width in as_numbers(widths, "widths").flat:
            as_scale(float(width), "widths")
        return super().by_width(widths)


def as_scale(value: object, name: str) -> float:
    """The scale of a Cauchy prior."""
    if not _SCALES[0] <= (scale := one_positive(value, name)) <= _SCALES[1]:
        raise InputError(f"{option(name, value)} is too extreme. Give a value from 0.001 to 1000.")
    return scale


def formula_among(data: object, columns: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The formula and the other keywords, if there are a table and a formula."""
    spare = dict(columns)
    if data is None or not isinstance(formula := spare.pop("formula", None), str):
        raise InputError(f"Give a table and a formula, such as {option('formula', 'y ~ a * b')}.")
    if "within" in spare:
        raise InputError(
            f"This test takes no {option('within')}. Test each part of the table in turn. For "
            f"repeated measures, give anova a {option('subject')}."
        )
    return formula, spare


def require_terms(formula: Formula) -> None:
    """Refuse a formula that the intercept alone is not strictly nested in."""
    if not formula.intercept or not formula.terms:
        raise InputError("The formula needs its intercept, and at least one term to test.")


def nesting_of(design: Design, null: object, always: tuple[str, ...] = ()) -> Nesting:
    """Find the terms of `null`, which is a formula or its right side, among the design's."""
    require_terms(design.formula)
    if not isinstance(null, str | None):
        raise InputError(f"{option('null')} must list terms as a formula does, such as 'a + b'.")
    text = null or "1"
    response = design.formula.response.column.replace("`", "``")
    used = [*always, *(v.column for v in (design.formula.response, *design.formula.variables))]
    known = {plain(name): name for name in used}

    def find(name: str) -> str:
        return name if name in used else known.get(plain(name), name)

    named = parse(text if "~" in text else f"`{response}` ~ {text}", find)
    if named.response.column != design.formula.response.column or not named.intercept:
        raise InputError(f"{option('null')} must keep the formula's response and its intercept.")
    places = {_key(term): place for place, term in enumerate(design.formula.terms)}
    terms = [term for term in named.terms if term_name(term) not in always]
    for term in terms:
        if _key(term) not in places:
            raise InputError(
                f"{option('null')} has the term {term_name(term)!r}, but the formula does not, so "
                "the models are not nested. Add it to the formula."
            )
    nesting = Nesting(design, tuple(sorted({places[_key(term)] for term in terms})))
    if not nesting.added:
        raise InputError(
            f"{option('null')} has every term of the formula. Leave out those to test."
        )
    for whole, part in np.argwhere(nesting.margins[np.ix_(nesting.null, nesting.added)]):
        raise InputError(
            f"{option('null')} has {design.term_names[nesting.null[whole]]!r} without its part "
            f"{design.term_names[nesting.added[part]]!r}. Add the part, or drop the interaction."
        )
    return nesting


def _key(term: Term) -> frozenset[str]:
    return frozenset(map(str, term))


def passes(check: Callable[..., object], *arguments: Any) -> bool:
    """Whether a check does not refuse these arguments."""
    try:
        check(*arguments)
    except InputError:
        return False
    return True


def stops_among(count: int, most: int) -> Indices:
    """Evenly spaced numbers of rows, up to all of them."""
    return np.unique(-(-count * np.arange(1, most + 1) // most))


def cut_at(stops: Indices, start: int, length: int) -> Iterator[tuple[slice, bool]]:
    """The pieces of a batch that follows `start` rows, and whether each ends at a stop."""
    ends = [int(stop) - start for stop in stops if start < stop <= start + length]
    for begin, end in zip([0, *ends], [*ends, length], strict=True):
        if begin < end:
            yield slice(begin, end), end in ends
