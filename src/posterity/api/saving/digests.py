"""Fingerprints of summaries, by which the same file is noticed when it is added twice."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from posterity.api.recipe import Recipe

_DIGITS = 16
_KEPT_BITS = 2.0**24  # an engine's threads may round one sum differently from run to run


def digests_of(recipe: Recipe[Any]) -> tuple[str | None, ...]:
    """One for each source. Data in memory have none: equal small batches are common there."""
    if recipe.digests:
        return recipe.digests
    if len(recipe.sources) > 1 or recipe.sources[0] is None:
        return (None,) * len(recipe.sources)
    digest = hashlib.sha256()
    for piece in _pieces(recipe.analysis.store(recipe.summary)):
        digest.update(piece)
    return (digest.hexdigest()[:_DIGITS],)


def _pieces(value: Any) -> Iterator[bytes]:
    if isinstance(value, Recipe):
        yield from _pieces(value.analysis.store(value.summary))
    elif isinstance(value, Mapping):
        yield from _pieces([value[key] for key in sorted(value, key=str)])
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _pieces(item)
    elif is_dataclass(value):
        yield from _pieces(vars(value))
    elif (array := np.asarray(value)).dtype.kind == "f":
        fractions, exponents = np.frexp(array)
        yield np.ldexp(np.round(fractions * _KEPT_BITS) / _KEPT_BITS, exponents).tobytes()
    else:
        yield ascii(array.tolist()).encode()
