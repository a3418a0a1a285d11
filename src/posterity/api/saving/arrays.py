"""Arrays as a type, a shape and a flat list, in which every float is exact."""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.api.saving.fields import Fields
from posterity.errors import InputError
from posterity.statistics.rules import LARGEST_COUNT

NOT_FINITE = ("inf", "-inf", "nan")
_DTYPE = re.compile(
    r"bool|u?int(8|16|32|64)|float(16|32|64)|(datetime|timedelta)64\[([YMWDhms]|[mun]s)\]|object"
)
_CELLS: dict[str, set[type]] = {"b": {bool}, "f": {int, float, str}}
_MOST_AXES = 16
_MOST_CELLS = 2**31

Convert = Callable[[list[Any]], list[Any]]


def encode_array(array: NDArray[Any], place: str, encode_all: Convert) -> dict[str, Any]:
    """`encode_all` is for cells that are Python objects."""
    flat = np.asarray(array).reshape(-1)
    flat = flat.astype(object) if flat.dtype.kind in "UST" else flat
    if not _DTYPE.fullmatch(flat.dtype.name) or array.ndim > _MOST_AXES or np.ma.is_masked(array):
        raise InputError(f"{place} is an array of {array.dtype} that cannot be saved. Convert it.")
    if flat.dtype.kind == "f":
        cells = _floats(flat.astype(np.float64))
    else:
        cells = (flat.astype(np.int64) if flat.dtype.kind in "mM" else flat).tolist()
    if flat.dtype.kind == "O" and set(map(type, cells)) != {str}:
        cells = encode_all(cells)
    return {"dtype": flat.dtype.name, "shape": list(array.shape), "values": cells}


def _floats(values: NDArray[np.float64]) -> list[Any]:
    """Counts are written without a point, which halves their size and time."""
    exact = (abs(values) <= LARGEST_COUNT) & ~np.signbit(values)
    if (exact & (values == np.floor(values))).all():
        return list(values.astype(np.int64).tolist())
    cells: list[Any] = values.tolist()
    for index in np.flatnonzero(~np.isfinite(values)):
        cells[index] = repr(cells[index])
    return cells


def decode_array(stored: Fields, decode_all: Convert) -> NDArray[Any]:
    """The inverse of `encode_array`. It is never larger than the text that it came from."""
    stored.only("dtype", "shape", "values")
    name, shape, cells = (
        stored.get("dtype", str),
        stored.get("shape", list),
        stored.get("values", list),
    )
    stored.require(_DTYPE.fullmatch(name) is not None, "dtype", "be one that the format lists")
    lengths = len(shape) <= _MOST_AXES and all(type(n) is int and n >= 0 for n in shape)
    stored.require(lengths and math.prod(filter(None, shape)) < _MOST_CELLS, "shape", "be lengths")
    stored.require(math.prod(shape) == len(cells), "values", f"have {math.prod(shape):,} entries")
    dtype, types = np.dtype(name), set(map(type, cells))
    if dtype.kind == "O":
        cells = cells if types == {str} else decode_all(cells)
        return np.fromiter(cells, object, len(cells)).reshape(shape)
    words = {cell for cell in cells if type(cell) is str} if str in types else set()
    suits = types <= _CELLS.get(dtype.kind, {int}) and words <= set(NOT_FINITE)
    stored.require(suits, "values", f"all be of type {name}")
    try:
        with np.errstate(over="raise"):
            array = np.fromiter(cells, np.int64 if dtype.kind in "mM" else dtype, len(cells))
    except (OverflowError, FloatingPointError):
        stored.fail("values", f"be within the range of {name}")
    return array.view(dtype).reshape(shape)
