"""Reading the parts of a saved object, each checked, and named by its place if it is wrong."""

from collections.abc import Mapping
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from posterity.errors import InputError
from posterity.numerics.arrays import Floats
from posterity.statistics.rules import LARGEST_COUNT
from posterity.tables.memory import empty_cells

_T = TypeVar("_T")
Shape = tuple[int | None, ...]
"""The length of each axis, or None where any will do."""


class DamageError(InputError):
    """A part of a saved file is not what the format says. The message is a clause."""


def within(place: str, key: object) -> str:
    """The name of an entry, such as "summary.labels" or "sources[2]"."""
    return f"{place}[{key}]" if isinstance(key, int) else f"{place}.{key!s:.60}".lstrip(".")


class Fields:
    """A saved object. Each method gives one of its values, or raises `DamageError`."""

    def __init__(self, values: object, place: str) -> None:
        if not isinstance(values, dict):
            raise DamageError(f"{place} must be an object")
        self.values: Mapping[str, Any] = values
        self.place = place

    def fail(self, key: str, must: str) -> NoReturn:
        """Refuse a value. `must` completes "it must ...", as in "be positive"."""
        raise DamageError(f"{within(self.place, key)} must {must}") from None

    def require(self, holds: object, key: str, must: str) -> None:
        """`fail`, unless a condition holds everywhere."""
        if not np.all(np.asarray(holds)):
            self.fail(key, must)

    def only(self, *keys: str) -> None:
        """Refuse any other key, whose meaning would otherwise be lost in silence."""
        for key in self.values.keys() - set(keys):
            self.fail(key, "not be there, or else needs a newer posterity")

    def __getitem__(self, key: str) -> Any:
        if key not in self.values:
            raise DamageError(f"{within(self.place, key)} is missing")
        return self.values[key]

    def get(self, key: str, kind: type[_T]) -> _T:
        """A value of this type. True is not a number."""
        value = self[key]
        if not isinstance(value, kind) or (isinstance(value, bool) and kind is int):
            self.fail(key, f"be of type {kind.__name__}, not {type(value).__name__}")
        return value

    def optional(self, key: str, kind: type[_T]) -> _T | None:
        """As `get`, but None if it is null or absent."""
        return None if self.values.get(key) is None else self.get(key, kind)

    def part(self, key: str) -> "Fields":
        """An object within this one."""
        return Fields(self[key], within(self.place, key))

    def parts(self, key: str) -> list["Fields"]:
        """A list of objects."""
        place = within(self.place, key)
        return [Fields(item, within(place, i)) for i, item in enumerate(self.get(key, list))]

    def count(self, key: str) -> int:
        """A whole number from 0 to 2**53."""
        value = self.get(key, int)
        self.require(0 <= value <= LARGEST_COUNT, key, "be from 0 to 2**53")
        return value

    def row_counts(self) -> tuple[int, int]:
        """The numbers of rows read and used."""
        read, used = self.count("rows_read"), self.count("rows_used")
        self.require(0 < used <= read, "rows_used", "be from 1 to rows_read")
        return read, used

    def number(self, key: str) -> float:
        """A finite number."""
        value = self[key]
        self.require(type(value) in (int, float) and abs(value) < 2**1024, key, "be a number")
        return float(value)

    def texts(self, key: str) -> tuple[str, ...]:
        """A list or tuple of strings."""
        value = self[key]
        is_list = isinstance(value, list | tuple)
        self.require(is_list and set(map(type, value)) <= {str}, key, "be a list of text")
        return tuple(value)

    def array(self, key: str, shape: Shape | None = None) -> NDArray[Any]:
        """An array of any type, such as labels."""
        array: NDArray[Any] = self.get(key, np.ndarray)
        if shape is not None and not (
            array.ndim == len(shape)
            and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
        ):
            self.fail(key, f"have the shape {shape}, not {array.shape}".replace("None", "any"))
        return array

    def labels(self, key: str, shape: Shape) -> NDArray[Any]:
        """An array of any type with no empty cell."""
        labels = self.array(key, shape)
        self.require(~empty_cells(labels), key, "have no missing label")
        return labels

    def floats(self, key: str, shape: Shape | None = None) -> Floats:
        """An array of finite float64."""
        array = self.array(key, shape)
        self.require(array.dtype == np.float64 and np.isfinite(array), key, "hold finite floats")
        return array
