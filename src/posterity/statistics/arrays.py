"""Whatever a caller passes as numbers, as float64 arrays in which NaN marks an empty cell."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.errors import InputError
from posterity.numerics.arrays import Floats

Place = Callable[[int], str]
"""Words for where the value at a flat index is, such as " on line 7"."""

ANSWERS = {"yes": 1.0, "no": 0.0, "true": 1.0, "false": 0.0, "t": 1.0, "f": 0.0}
TAKE_ANSWERS = ("successes", "outcomes", "observed")
"""The keywords whose values may be those words, in any letter case."""


def position_in(shape: Sequence[int]) -> Place:
    """Name places in an array of this shape by their index."""

    def place(flat: int) -> str:
        index = tuple(int(i) for i in np.unravel_index(flat, shape))
        return f" at position {index[0] if len(index) == 1 else index}" if index else ""

    return place


def is_empty(cell: object) -> bool:
    """Whether a Python object is None, NaN, NaT or pandas' NA."""
    try:
        return cell is None or bool(cell != cell)
    except TypeError:  # pandas' NA has no truth value
        return True
    except ValueError:  # a nested array
        return False


def as_array(values: object, name: str) -> NDArray[Any]:
    """Convert to an array without letting NumPy turn numbers, NaN or masked cells into text."""
    if type(values) is np.ndarray:
        return values
    if isinstance(values, np.ndarray) and np.ma.is_masked(values):
        return np.where(np.ma.getmaskarray(values), np.array(None), np.asarray(values))
    try:
        array = np.asarray(values)
    except (TypeError, ValueError):
        raise InputError(f"{name} has rows of unequal length. Give one value a row.") from None
    return np.asarray(values, dtype=object) if array.dtype.kind == "U" else array


def as_cells(values: object, name: str, place: Place | None = None) -> Floats:
    """Copy numbers and booleans as float64, and refuse text, dates and anything else."""
    array = as_array(values, name)
    if array.dtype.kind in "fiub":
        return array.astype(np.float64)
    numbers = [_number(cell) for cell in array.flat]
    if None not in numbers:
        return np.array(numbers, dtype=np.float64).reshape(array.shape)
    refused = [index for index, number in enumerate(numbers) if number is None]
    # One bad cell makes a whole column text, so point at it rather than at the first "12".
    index = next((i for i in refused if not str(array.flat[i]).isdigit()), refused[0])
    cell = array.flat[index]
    shown = f"the text {str(cell)[:60]!r}" if isinstance(cell, str) else str(cell)[:60]
    raise InputError(
        f"{name} is {shown}{(place or position_in(array.shape))(index)}, which is not a number. "
        "Correct it, or convert the values to numbers."
    )


def as_outcome(values: object, keyword: str, name: str, place: Place | None = None) -> Floats:
    """`as_cells`, but with yes and no as 1 and 0 where the keyword takes them."""
    array = as_array(values, name)
    if keyword in TAKE_ANSWERS and array.dtype.kind in "OUT":
        cells = array.ravel().tolist()
        texts = {cell for cell in cells if isinstance(cell, str)}
        words = {text: ANSWERS.get(text.strip().lower(), text) for text in texts}
        read = (words[cell] if isinstance(cell, str) else cell for cell in cells)
        array = np.fromiter(read, object, array.size).reshape(array.shape)
    return as_cells(array, name, place)


def broadcast(arrays: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Bring named arrays to one shape."""
    if len({array.shape for array in arrays.values()}) == 1:
        return dict(arrays)
    try:
        shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
    except ValueError:
        sizes = ", ".join(
            f"{name} has " + (f"{len(a)} values" if a.ndim == 1 else f"shape {a.shape}")
            for name, a in arrays.items()
            if a.ndim
        )
        raise InputError(f"The lengths differ: {sizes}. Give one of each for every row.") from None
    return {name: np.broadcast_to(array, shape).copy() for name, array in arrays.items()}


def _number(cell: Any) -> float | None:
    if is_empty(cell):
        return np.nan
    if isinstance(cell, str | bytes | complex | np.datetime64 | np.timedelta64):
        return None
    try:
        return float(cell)
    except OverflowError:
        return np.inf
    except (TypeError, ValueError):
        return None
