"""What `anova` and `regression` share: their formulas, their null model and their result."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from posterity.analyses.bf.nested import Nesting
from posterity.api.bf.settings import Settings, one_positive
from posterity.api.bf.tested import Tested
from posterity.errors import InputError, option
from posterity.formulas.design import Design
from posterity.formulas.parser import parse
from posterity.formulas.terms import Formula, Term, term_name
from posterity.numerics.arrays import Floats, Indices, Mask, as_numbers, quiet
from posterity.render.description import Description
from posterity.tables.rows import RowSource

_SCALES = (1e-3, 1e3)


class Nested(Tested):
    """A full model against a null that has only some of its terms."""

    @abstractmethod
    def _extended(self, description: Description) -> Description:
        """The test's description, with what the models say of each term."""

    def _summary(self) -> dict[str, Floats]:
        return {}

    def by_width(self, widths: ArrayLike) -> Floats:
        """`log_bf` at each of these scales of the prior."""
        for width in as_numbers(widths, "widths").flat:
            as_scale(float(width), "widths")
        return super().by_width(widths)

    @quiet
    def describe(self) -> Description:
        """The terms and their effects, then the test, other priors and, if asked, its course."""
        return self._extended(super().describe())


def as_scale(value: object, name: str) -> float:
    """The scale of a Cauchy prior."""
    if not _SCALES[0] <= (scale := one_positive(value, name)) <= _SCALES[1]:
        raise InputError(f"{option(name, value)} is too extreme. Give a value from 0.001 to 1000.")
    return scale


def settings_of(data: object, formula: object, alternative: str, options: Any) -> Settings:
    """Check the keywords, and that there are a table and a formula."""
    settings = Settings.of(alternative, options)
    if data is None or not isinstance(formula, str):
        raise InputError(f"Give a table and a formula, such as {option('formula', 'y ~ a * b')}.")
    if settings.within is not None:
        raise InputError(
            f"This test takes no {option('within')}. Test each part of the table in turn. For "
            f"repeated measures, give anova a {option('subject')}."
        )
    return settings


def require_terms(formula: Formula) -> None:
    """Refuse a formula that the intercept alone is not strictly nested in."""
    if not formula.intercept or not formula.terms:
        raise InputError("The formula needs its intercept, and at least one term to test.")


def nesting_of(
    design: Design, null: object, table: RowSource, always: tuple[str, ...] = ()
) -> Nesting:
    """Find the terms of `null`, which is a formula or its right side, among the design's."""
    require_terms(design.formula)
    if not isinstance(null, str | None):
        raise InputError(f"{option('null')} must list terms as a formula does, such as 'a + b'.")
    text = null or "1"
    response = design.formula.response.column.replace("`", "``")
    named = parse(text if "~" in text else f"`{response}` ~ {text}", table.find)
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


def batch_of(items: Iterable[Any]) -> NDArray[np.object_]:
    """Statistics of any kind, as the flat batch that a test takes."""
    return np.fromiter(items, object)


def passing(check: Callable[[Any], object]) -> Callable[[Any], Mask]:
    """Which members of a batch a check does not refuse."""

    def passes(statistics: Any) -> bool:
        try:
            check(statistics)
        except InputError:
            return False
        return True

    return lambda batch: np.array(list(map(passes, batch)))


def stops_among(count: int, most: int) -> Indices:
    """Evenly spaced numbers of rows, up to all of them."""
    return np.unique(-(-count * np.arange(1, most + 1) // most))


def cut_at(stops: Indices, start: int, length: int) -> Iterator[tuple[slice, bool]]:
    """The pieces of a batch that follows `start` rows, and whether each ends at a stop."""
    ends = [int(stop) - start for stop in stops if start < stop <= start + length]
    for begin, end in zip([0, *ends], [*ends, length], strict=True):
        if begin < end:
            yield slice(begin, end), end in ends
