"""Python values to JSON and back. What JSON lacks is tagged, and the tags are a closed list."""

import datetime as dt
import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from posterity.api.recipe import Recipe
from posterity.api.saving.arrays import NOT_FINITE, decode_array, encode_array
from posterity.api.saving.digests import digests_of
from posterity.api.saving.distributions import restore_distribution, store_distribution
from posterity.api.saving.fields import DamageError, Fields, within
from posterity.api.saving.statistics import AnyStatistic, restore_statistic, store_statistic
from posterity.api.verbs import analysis_named
from posterity.distributions.batch import Batch
from posterity.errors import InputError

TAG = "$"
_DEEPEST = 32

# Values that are written as text: the type, and the ways there and back. A datetime is a date too.
_TEXTS: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "float": (float, repr, lambda word: float(NOT_FINITE[NOT_FINITE.index(word)])),
    "datetime": (dt.datetime, lambda moment: moment.isoformat(), dt.datetime.fromisoformat),
    "date": (dt.date, dt.date.isoformat, dt.date.fromisoformat),
    "time": (dt.time, dt.time.isoformat, dt.time.fromisoformat),
    "timedelta": (
        dt.timedelta,
        lambda span: str(span // dt.timedelta(microseconds=1)),
        lambda text: dt.timedelta(microseconds=int(text)),
    ),
    "decimal": (Decimal, str, Decimal),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
}


def encode(value: Any, place: str) -> Any:
    """A value in JSON's own types. `place` names it if it has to be refused."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        return {TAG: "scalar", "value": encode(np.asarray(value), place)}
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, list):
        return [encode(item, within(place, i)) for i, item in enumerate(value)]
    if isinstance(value, Mapping) and all(isinstance(key, str) and key != TAG for key in value):
        return {key: encode(item, within(place, key)) for key, item in value.items()}
    if hasattr(value, "ess"):  # the result of `borrow` stands for its prior
        return encode(value.prior, place)
    tag, parts = _tagged(value, place)
    return {TAG: tag, **parts}


def _tagged(value: Any, place: str) -> tuple[str, Mapping[str, Any]]:
    if isinstance(value, tuple | range):
        return "tuple", {"items": encode(list(value), place)}
    if isinstance(value, Mapping):
        return "mapping", encode({"keys": list(value), "values": list(value.values())}, place)
    if isinstance(value, np.ndarray):
        return "array", encode_array(value, place, lambda cells: encode(cells, place))
    if isinstance(value, AnyStatistic):
        return "statistic", encode(store_statistic(value, place), place)
    if isinstance(value, Batch):
        return "distribution", encode(store_distribution(value, place), place)
    if isinstance(value, Recipe):
        return "result", encode_recipe(value, place)
    for tag, (kind, write, _) in _TEXTS.items():
        if isinstance(value, kind):
            return tag, {"value": write(value)}
    if callable(value):
        raise InputError(
            f"This result cannot be saved: {place} is a function, and a saved file holds only "
            "data. Use one of the named choices, or keep the data and the code."
        )
    raise InputError(
        f"This result cannot be saved: {place} is a {type(value).__name__}. Give it as numbers, "
        "text, a list, a dict or a NumPy array."
    )


def decode(value: Any, place: str, depth: int) -> Any:
    """The inverse of `encode`."""
    if depth > _DEEPEST:
        raise DamageError(f"{place:.80} is nested too deeply")
    if isinstance(value, list):
        return [decode(item, within(place, i), depth + 1) for i, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    parts = {key: item for key, item in value.items() if key != TAG}
    tag = Fields(value, place).get(TAG, str) if TAG in value else None
    if tag == "array":
        return decode_array(Fields(parts, place), lambda cells: decode(cells, place, depth + 1))
    if tag == "result":
        return decode_recipe(parts, place, depth + 1)
    parts = {key: decode(item, within(place, key), depth + 1) for key, item in parts.items()}
    return parts if tag is None else _untagged(tag, Fields(parts, place))


def _untagged(tag: str, stored: Fields) -> Any:
    if tag == "statistic":
        return restore_statistic(stored)
    if tag == "distribution":
        return restore_distribution(stored)
    if tag == "tuple":
        return tuple(stored.get("items", list))
    if tag == "scalar":
        return stored.array("value", ())[()]
    if tag == "mapping":
        keys, values = stored.get("keys", list), stored.get("values", list)
        try:
            return dict(zip(keys, values, strict=True))
        except (TypeError, ValueError):
            stored.fail("keys", "be one label for each value")
    stored.require(tag in _TEXTS, TAG, "be a tag that the format lists")
    text = stored.get("value", str)
    try:
        return _TEXTS[tag][2](text)
    except (ValueError, ArithmeticError):
        stored.fail("value", f"be a {tag}")


def encode_recipe(recipe: Recipe[Any], place: str) -> dict[str, Any]:
    """A whole result."""
    named = zip(recipe.sources, digests_of(recipe), strict=True)
    sources: list[dict[str, Any]] = [{"name": name, "digest": digest} for name, digest in named]
    for position, columns in recipe.readings.items():
        sources[position]["columns"] = columns
    parts = {
        "analysis": recipe.analysis.name,
        "columns": recipe.columns,
        "options": recipe.options,
        "sources": sources,
        "summary": recipe.analysis.store(recipe.summary),
    }
    return {key: encode(part, within(place, key)) for key, part in parts.items()}


def decode_recipe(parts: dict[str, Any], place: str, depth: int) -> Recipe[Any]:
    """The inverse of `encode_recipe`."""
    name = Fields(parts, place).get("analysis", str)
    try:
        analysis = analysis_named(name)
    except LookupError:
        raise InputError(f"There is no analysis {name!r:.60}. Upgrade posterity.") from None
    stored = Fields(decode(parts, place, depth), place)
    stored.only("analysis", "columns", "options", "sources", "summary")
    sources = stored.parts("sources")
    stored.require(len(sources), "sources", "list at least one")
    return Recipe(
        analysis,
        analysis.restore(stored.part("summary")),
        stored.part("columns").values,
        stored.part("options").values,
        tuple(source.optional("name", str) for source in sources),
        tuple(source.optional("digest", str) for source in sources),
        {i: own.part("columns").values for i, own in enumerate(sources) if "columns" in own.values},
    )
