"""Work for other processes. Its faults travel as values, since engines reword exceptions."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import ParamSpec, TypeVar

from posterity.errors import InputError, command_line_spelling, option

_P = ParamSpec("_P")
_T = TypeVar("_T")


def for_workers(function: Callable[_P, _T]) -> Callable[_P, _T | InputError]:
    """A function that returns its InputError, with options spelled as they are in this process."""
    spelling = command_line_spelling if option("by") == "--by" else nullcontext

    def run(*arguments: _P.args, **keywords: _P.kwargs) -> _T | InputError:
        try:
            with spelling():
                return function(*arguments, **keywords)
        except InputError as error:
            return InputError(str(error))

    return run


def faults_first(
    merge: Callable[[_T, _T], _T],
) -> Callable[[_T | InputError, _T | InputError], _T | InputError]:
    """A merge of what `for_workers` returns, which keeps the earliest fault."""

    def unless_faulty(left: _T | InputError, right: _T | InputError) -> _T:
        if isinstance(left, InputError):
            raise left
        if isinstance(right, InputError):
            raise right
        return merge(left, right)

    return for_workers(unless_faulty)
