"""The exceptions posterity raises, and how their messages spell an option."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_on_command_line = ContextVar("on_command_line", default=False)


class InputError(ValueError):
    """The data or an argument cannot be used. The message names the place and the remedy."""


class AccuracyError(ArithmeticError):
    """A numerical routine used up its budget before it reached its stated accuracy."""


def option(name: str, value: object = None) -> str:
    """Spell an option as its reader would type it: ``skip=2`` in Python, ``--skip 2`` in a shell."""
    if not _on_command_line.get():
        return f"{name}=" if value is None else f"{name}={value!r}"
    flag = "--" + name.replace("_", "-")
    if value is None or value is True:
        return flag
    text = str(value)
    return f"{flag} {text}" if text.replace("-", "").isalnum() else f"{flag} '{text}'"


@contextmanager
def command_line_spelling() -> Iterator[None]:
    """Make `option` spell flags instead of keywords."""
    token = _on_command_line.set(True)
    try:
        yield
    finally:
        _on_command_line.reset(token)
