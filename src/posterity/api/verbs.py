"""Finding a public verb, and its analysis, by name. Only that verb's module is imported."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import posterity
from posterity.api.recipe import Analysis


def verb_named(name: str) -> Callable[..., Any]:
    """The public function called "shrink" or "bf.ttest"; a `LookupError` if there is none."""
    found: Any = posterity
    for part in name.split("."):
        if part not in getattr(found, "__all__", ()):
            raise LookupError(name)
        found = getattr(found, part)
    if not callable(found):
        raise LookupError(name)
    verb: Callable[..., Any] = found
    return verb


def analysis_named(name: str) -> Analysis[Any]:
    """The analysis behind a public verb; a `LookupError` if there is none."""
    for value in vars(import_module(verb_named(name).__module__)).values():
        if isinstance(value, Analysis) and value.name == name:
            return value
    raise LookupError(name)
