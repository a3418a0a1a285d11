"""Let a test take its table first, as the other verbs do."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import Any

from posterity.api.bf.tested import Tested
from posterity.errors import option
from posterity.tables.request import UnknownColumnError

_Test = Callable[..., Tested]


def table_first(*naming: str) -> Callable[[_Test], _Test]:
    """Read ``test(table, ...)`` as ``test(..., data=table)`` if one of `naming` names a column."""

    def decorate(test: _Test) -> _Test:
        parameters = list(signature(test).parameters)

        @wraps(test)
        def call(*args: Any, **keywords: Any) -> Tested:
            if args and "data" not in keywords and _may_be_table(args[0]):
                rest = dict(zip(parameters, args[1:], strict=False)) | keywords
                if _is_path(args[0]) or any(_is_names(rest.get(name)) for name in naming):
                    return test(*args[1:], data=args[0], **keywords)
            return test(*args, **keywords)

        return call

    return decorate


def _is_path(value: object) -> bool:
    if isinstance(value, str):
        return bool(Path(value).suffix)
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
