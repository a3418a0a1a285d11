"""Labels from two tables, which may hold the same values under different types."""

import re
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.errors import InputError

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]\d{1,3})?")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def joined_labels(first: NDArray[Any], second: NDArray[Any], column: str) -> NDArray[Any]:
    """Both, end to end and of one type. A file's labels are text, so "7" and 7 are one label."""
    sorts = _sort_of(first), _sort_of(second)
    if sorts[0] == sorts[1]:
        both = np.concatenate([first, second])
        if both.dtype.kind == "f" and "f" not in (first.dtype.kind, second.dtype.kind):
            return np.array([str(label) for label in (*first, *second)], object)  # 64-bit ids
        return both
    if "text" in sorts:
        texts, typed = (first, second) if sorts[0] == "text" else (second, first)
        if (spelled := _spelled_as(texts.tolist(), typed)) is not None:
            own = np.array(spelled, object)
            return np.concatenate([texts, own] if texts is first else [own, texts])
    raise InputError(
        f"The labels in {column!r} are {sorts[0]} in some rows and {sorts[1]} in others, so they "
        "cannot be matched safely. Give them one type, such as text."
    )


def _spelled_as(texts: list[str], typed: NDArray[Any]) -> list[str] | None:
    """Labels of another type as `texts` would spell them, or None if that is not certain."""
    sort = _sort_of(typed)
    if sort == "numbers":
        numbers = (text for text in texts if _NUMBER.fullmatch(text))
        plain = all(text == _spelled(Decimal(text)) for text in numbers)
        return [_spelled(Decimal(str(number))) for number in typed] if plain else None
    if sort == "true or false":
        words = {text.lower(): text for text in texts}
        if words.keys() <= {"true", "false"} and len(words) == len(set(texts)):
            return [words.get(str(flag).lower(), str(flag).lower()) for flag in typed]
    if sort == "dates" and all(map(_DAY.fullmatch, texts)):
        days = typed.astype("datetime64[D]")
        return list(map(str, days)) if (days == typed).all() else None
    return None


def _spelled(number: Decimal) -> str:
    """Without padding or an exponent, which a writer is free to choose."""
    digits = f"{number:f}"
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def _sort_of(labels: NDArray[Any]) -> str:
    kind = np.asarray(labels[:1].tolist() if labels.dtype.kind == "O" else labels).dtype.kind
    sorts = {"b": "true or false", "M": "dates", "m": "durations", "U": "text", "T": "text"}
    return "numbers" if kind in "iuf" else sorts.get(kind, "objects")
