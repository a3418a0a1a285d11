"""What every test's function shares: its further keywords, and a table that may come first."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from inspect import Parameter, signature
from os import PathLike
from os.path import isdir
from pathlib import Path
from typing import Any, TypeVar

from posterity.api.bf.settings import SHARED
from posterity.errors import InputError, option
from posterity.tables.request import UnknownColumnError

_R = TypeVar("_R")

_INSTEAD = {
    "df": "Give the sample size as n=, and a second sample's as n2=.",
    "rscale": "Give the prior's width as scale=, or for a correlation as kappa=.",
    "r": "Give the prior's width as scale=.",
}


def public_test(*naming: str) -> Callable[[Callable[..., _R]], Callable[..., _R]]:
    """Show the shared keywords in a test's signature, and answer habits from other programs.

    ``test(table, ...)`` becomes ``test(..., data=table)`` if one of `naming` names a column.
    """

    def decorate(test: Callable[..., _R]) -> Callable[..., _R]:
        *own, spare = signature(test).parameters.values()
        names = [parameter.name for parameter in own]
        foreign = _INSTEAD.keys() - names

        @wraps(test)
        def call(*args: Any, **keywords: Any) -> _R:
            for name in foreign.intersection(keywords):
                raise InputError(f"{test.__name__} has no keyword {option(name)}. {_INSTEAD[name]}")
            if naming and args and "data" not in keywords and _may_be_table(args[0]):
                rest = dict(zip(names, args[1:], strict=False)) | keywords
                if _is_path(args[0]) or any(_is_names(rest.get(name)) for name in naming):
                    return test(*args[1:], data=args[0], **keywords)
            return test(*args, **keywords)

        further = ({"data": None, "within": None} if naming else {}) | SHARED
        if "alternative" not in names:  # a test without a direction has no interval either
            del further["null_interval"]
        shared = [Parameter(k, Parameter.KEYWORD_ONLY, default=v) for k, v in further.items()]
        shown = signature(test).replace(parameters=[*own, *shared, spare])
        vars(call)["__signature__"] = shown
        return call

    return decorate


def _is_path(value: object) -> bool:
    """Other text is a column's name, whose table was forgotten."""
    if isinstance(value, str):
        return value == "-" or "/" in value or bool(Path(value).suffix) or isdir(value)  # noqa: PTH112
    return isinstance(value, PathLike)


def _may_be_table(value: object) -> bool:
    return _is_path(value) or isinstance(value, Mapping) or hasattr(type(value), "columns")


def _is_names(value: object) -> bool:
    first = value[0] if isinstance(value, list | tuple) and value else value
    return isinstance(first, str)


@contextmanager
def spelled(**keywords: str) -> Iterator[None]:
    """Make an unknown column's message use the test's keywords in place of the statistic's."""
    try:
        yield
    except UnknownColumnError as error:
        message = str(error)
        for inner, outer in keywords.items():
            message = message.replace(f"for {option(inner)}.", f"for {option(outer)}.")
        raise UnknownColumnError(message) from None
