"""A recipe as the command, or else the Python call, that gives its result again."""

import math
import re
import shlex
from collections.abc import Mapping
from inspect import signature
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

import posterity
from posterity.api.recipe import Recipe
from posterity.api.saving.repeats import is_repeat
from posterity.distributions.batch import ByValue
from posterity.distributions.mixed import Mixed
from posterity.render.page import Reproduction

# Each keyword is a flag of the same name and one value, but for these.
_WHEN_FALSE = {
    "equal_var": "--unequal-var",
    "intercept": "--no-intercept",
    "progress": "--no-progress",
    "standardize": "--no-standardize",
}
_REPEATED = frozenset({"covariates", "force", "guardrails", "metrics"})
_COMMANDS = {"evidence_by_degree": "regress", "evidence_by_strength": "regress"}
_DATABASE_TABLE = re.compile(r"(postgresql://\S+|\w+) table (.+)", re.DOTALL)
_MOST_NUMBERS = 200


class _NoSpellingError(Exception):
    """A value cannot be typed: it is an object, or a long array."""


def reproduction(recipe: Recipe[Any]) -> Reproduction:
    """The command where the data are one file or table and flags can say the rest."""
    name, options = recipe.analysis.name, _options(recipe)
    if isinstance(fit := recipe.summary, Recipe):
        if fit.analysis.name != "shrink":  # only its keywords can stand in for a fit
            return _python(fit, _options(fit), then=(name, options))
        options = {**_options(fit), **options}
    if len(recipe.sources) == 1 and None not in recipe.columns.values():
        try:
            keywords = {**recipe.columns, **options}
            return Reproduction("shell", _command(name, recipe.sources[0], keywords))
        except _NoSpellingError:
            pass
    return _python(recipe, options)


def _options(recipe: Recipe[Any]) -> dict[str, Any]:
    """Those that differ from the defaults."""
    parameters = signature(attrgetter(recipe.analysis.name)(posterity)).parameters
    return {
        keyword: value
        for keyword, value in recipe.options.items()
        if value is not None
        and not (keyword in parameters and _is_default(value, parameters[keyword].default))
    }


def _is_default(value: object, default: object) -> bool:
    return type(value) is type(default) and bool(value == default)


def _database_table(source: str) -> re.Match[str] | None:
    found = _DATABASE_TABLE.fullmatch(source)
    return None if found is None or Path(source).exists() else found


def _command(name: str, source: str | None, keywords: Mapping[str, Any]) -> str:
    words = ["posterity", *_COMMANDS.get(name, name).split(".")]
    if source is None:
        raise _NoSpellingError
    if table := _database_table(source):
        if "://" not in table[1]:
            raise _NoSpellingError
        words += [table[1], "--table", table[2]]
    else:
        words.append(f"./{source}" if re.match("-.", source) else source)
    if name == "evidence_by_strength":
        keywords = {"strengths": "auto", **keywords}
    for keyword, value in keywords.items():
        words += _flag(keyword, value)
    return shlex.join(words)


def _flag(keyword: str, value: object) -> list[str]:
    flag = "--" + keyword.replace("_", "-")
    if value is False:
        return [_WHEN_FALSE[keyword]] if keyword in _WHEN_FALSE else []
    if value is True:
        return [flag]
    if isinstance(value, str | int | float):
        return [flag, str(value)]
    if not isinstance(value, list | tuple):
        raise _NoSpellingError
    if keyword in _REPEATED and all(isinstance(item, str) and "," not in item for item in value):
        return [word for item in value for word in (flag, item)]
    if keyword == "degrees" or not all(isinstance(item, int | float) for item in value):
        raise _NoSpellingError
    numbers = list(map(str, value))
    return [flag, *numbers] if keyword == "null_interval" else [flag, ",".join(numbers)]


def _python(
    recipe: Recipe[Any],
    options: Mapping[str, Any],
    then: tuple[str, Mapping[str, Any]] | None = None,
) -> Reproduction:
    """What cannot be written out stands as a variable, which the reader supplies.

    `then` is a verb that takes the result, and its options.
    """
    name, keywords = recipe.analysis.name, {**recipe.columns, **options}
    names_columns = bool(recipe.columns) and None not in recipe.columns.values()
    sources = recipe.sources if any(recipe.sources) or names_columns else ()
    variables: list[str] = []

    def spell(variable: str, value: object) -> str:
        try:
            if value is not None:
                return _literal(value)
        except _NoSpellingError:
            pass
        variables.append(variable)
        return variable

    tables = [
        spell(f"data{i + 1 if i else ''}", None if not path or _database_table(path) else path)
        for i, path in enumerate(sources)
    ]
    arguments = [f"data={table}" for table in tables[:1]]
    arguments += [f"{keyword}={spell(keyword, value)}" for keyword, value in keywords.items()]
    lines = ["import posterity as po", "", f"result = po.{name}({', '.join(arguments)})"]
    for i, table in enumerate(tables[1:], 1):
        own = _update_keywords(recipe, i).items()
        lines.append(f"result = result.update({table}{''.join(f', {k}={v!r}' for k, v in own)})")
    if then is not None:
        arguments = ["result", *(f"{key}={spell(key, value)}" for key, value in then[1].items())]
        lines.append(f"result = po.{then[0]}({', '.join(arguments)})")
    needs = f", with your own {', '.join(variables)}" if variables else ""
    return Reproduction("python", "\n".join(lines), needs)


def _update_keywords(recipe: Recipe[Any], source: int) -> dict[str, Any]:
    """What an update must be told, to read a later source as it was read."""
    carried, own = recipe.carried, recipe.columns_of(source)
    keywords = {k: own.get(k) for k in {**carried, **own} if own.get(k) != carried.get(k)}
    return keywords | {"again": True} if is_repeat(recipe, source) else keywords


def _literal(value: object) -> str:
    """Python for a value, with every digit."""
    if isinstance(value, np.ndarray | np.generic) and value.size <= _MOST_NUMBERS:
        return _literal(value.tolist())
    match value:
        case float() if not math.isfinite(value):
            return f"float('{value}')"
        case None | str() | int() | float() | range():
            return repr(value)
        case list() | tuple() if len(value) <= _MOST_NUMBERS:
            items = ", ".join(map(_literal, value))
            return f"({items})" if isinstance(value, tuple) and len(value) > 1 else f"[{items}]"
        case Mapping() if len(value) <= _MOST_NUMBERS:
            return "{" + ", ".join(f"{_literal(k)}: {_literal(v)}" for k, v in value.items()) + "}"
        case ByValue() if value.proper and type(value).__name__ in posterity.__all__:
            return f"po.{type(value).__name__}({', '.join(map(_literal, value._values))})"
        case Mixed() if not value.batch_shape:
            weights = [float(f"{weight:.15g}") for weight in value.weights]  # as they were typed
            return f"po.Mixture({_literal(list(value.components))}, {_literal(weights)})"
    raise _NoSpellingError
