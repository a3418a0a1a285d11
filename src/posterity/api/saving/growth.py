"""Adding rows to a recipe, or another recipe's rows, where that equals one fit to them all."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from posterity.api.recipe import Recipe
from posterity.api.saving.digests import digests_of
from posterity.api.saving.repeats import refuse_repeats
from posterity.api.saving.values import encode
from posterity.errors import InputError, fixed_by_first_fit, option
from posterity.families.priors import parse_distribution
from posterity.tables import ReadOptions
from posterity.tables.request import plain

_S = TypeVar("_S")
_COSMETIC = ("level",)


def updated(
    recipe: Recipe[_S], data: object, given: Mapping[str, Any], *, again: bool = False
) -> Recipe[_S]:
    """The recipe with more rows. `given` overrides its columns for these rows alone."""
    if hasattr(data, "_recipe"):
        raise InputError("update takes rows, not a result. Join two results with .merge().")
    for keyword in given.keys() & (recipe.options.keys() - recipe.columns.keys()):
        if recipe.options[keyword] is not None or keyword in ("prior", *_COSMETIC):
            raise fixed_by_first_fit(keyword)
    for keyword, name in recipe.columns.items():
        if name is None and keyword not in given:
            raise InputError(
                f"The first fit was given {option(keyword)} as values, and not as a column's "
                "name. Give it for the new rows too."
            )
    keywords = {**recipe.carried, **given}
    columns = {keyword: value for keyword, value in keywords.items() if value is not None}
    if ("by" in columns) != ("by" in recipe.columns):
        raise InputError(
            f"An update is grouped as the first fit was. Give {option('by')} to both or neither."
        )
    summary = recipe.analysis.read(data, columns, recipe.summary)
    return _joined(recipe, Recipe.of(recipe.analysis, summary, data, columns, {}), again)


def merged(first: Recipe[_S], second: Recipe[_S], *, again: bool = False) -> Recipe[_S]:
    """The recipe for the rows of both."""
    if first.analysis.name != second.analysis.name:
        raise InputError(
            f"A result of {first.analysis.name} cannot be merged with one of "
            f"{second.analysis.name}. Run the same analysis on both sets of rows."
        )
    for keyword in {**first.options, **second.options}:
        one, other = first.options.get(keyword), second.options.get(keyword)
        if keyword not in _COSMETIC and not _same(one, other):
            raise _differing(keyword, _shown(one), _shown(other))
    for keyword in {**first.columns, **second.columns}:
        one, other = (_column(recipe, keyword) for recipe in (first, second))
        if keyword in ReadOptions.__dataclass_fields__ or plain(one) == plain(other):
            continue
        if "not given" in (one, other) or "an array" not in (one, other):
            raise _differing(keyword, one, other)
    return _joined(first, second, again)


def _joined(first: Recipe[_S], second: Recipe[_S], again: bool) -> Recipe[_S]:
    first, second = (replace(recipe, digests=digests_of(recipe)) for recipe in (first, second))
    if not again:
        refuse_repeats(first, second)
    later = enumerate(map(second.columns_of, range(len(second.sources))), len(first.sources))
    return replace(
        first,
        summary=first.analysis.merge(first.summary, second.summary),
        sources=first.sources + second.sources,
        digests=first.digests + second.digests,
        readings={**first.readings, **{i: own for i, own in later if own != first.carried}},
    )


def _same(one: Any, other: Any) -> bool:
    """Whether two options mean the same. A distribution equals its text."""
    if one is other:
        return True
    try:
        return bool(encode(_meant(one), "") == encode(_meant(other), ""))
    except InputError:  # a function equals only itself
        return False


def _meant(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _meant(item) for key, item in value.items()}
    if isinstance(value, str) and "(" in value:
        try:
            return parse_distribution(value)
        except InputError:
            return value.replace(" ", "")
    return np.asarray(value, object).tolist() if isinstance(value, tuple | np.ndarray) else value


def _column(recipe: Recipe[Any], keyword: str) -> str:
    if keyword not in recipe.columns:
        return "not given"
    name = recipe.columns[keyword]
    return "an array" if name is None else repr(name.strip() if isinstance(name, str) else name)


def _shown(value: Any) -> str:
    return "the default" if value is None else f"{getattr(value, 'text', value)!r:.80}"


def _differing(keyword: str, one: str, other: str) -> InputError:
    return InputError(
        f"The results cannot be merged: {option(keyword)} is {one} in one and {other} in the "
        "other. Fit both alike, or add the rows to one of them with update."
    )
