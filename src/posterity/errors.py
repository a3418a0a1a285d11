"""The exceptions posterity raises, and how their messages spell an option."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_on_command_line = ContextVar("on_command_line", default=False)


class InputError(ValueError):
    """The data or an argument cannot be used. The message names the place and the remedy."""


class AccuracyError(ArithmeticError):
    """A numerical routine used up its budget before it reached its stated accuracy."""


def option(name: str, value: object = None) -> str:
    """Spell an option as its reader types it: ``skip=2`` in Python, ``--skip 2`` in a shell."""
    if not _on_command_line.get():
        return f"{name}=" if value is None else f"{name}={value!r}"
    flag = "--" + name.replace("_", "-")
    if value is None or value is True:
        return flag
    text = str(value)
    bare = isinstance(value, int | float) or text.replace("-", "").isalnum()
    return f"{flag} {text}" if bare else f"{flag} '{text}'"


def unknown_keyword(verb: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a keyword that a function lacks, with the nearest that it has."""
    from difflib import get_close_matches

    near = get_close_matches(name, list(known))
    remedy = f"Did you mean {option(near[0])}?" if near else "Its help lists them all."
    return InputError(f"{verb} has no keyword {option(name)}. {remedy}")


def fixed_by_first_fit(name: str) -> InputError:
    """The error for an option that an update may not change."""
    return InputError(f"An update keeps the first fit's {option(name)}. Leave it out.")


@contextmanager
def command_line_spelling() -> Iterator[None]:
    """Make `option` spell flags instead of keywords."""
    token = _on_command_line.set(True)
    try:
        yield
    finally:
        _on_command_line.reset(token)
