"""Checks that a function's signature is enough to make."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import ParamSpec, TypeVar

from posterity.errors import unknown_keyword
from posterity.numerics.arrays import as_flag

_P = ParamSpec("_P")
_T = TypeVar("_T")


def checked(verb: Callable[_P, _T]) -> Callable[_P, _T]:
    """Refuse a keyword that `verb` lacks, and anything but a boolean where it declares one."""
    parameters = signature(verb).parameters
    flags = {name: p for name, p in parameters.items() if p.annotation in (bool, bool | None)}
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())

    @wraps(verb)
    def call(*args: _P.args, **keywords: _P.kwargs) -> _T:
        for name, value in (*zip(parameters, args, strict=False), *keywords.items()):
            if name in flags and value is not flags[name].default:
                as_flag(value, name)
            elif not takes_any and name not in parameters:
                raise unknown_keyword(verb.__name__, name, parameters)
        return verb(*args, **keywords)

    return call
