"""Array types, argument checks and the chunked loop that large batches share."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import wraps
from itertools import chain, islice
from typing import Any, ParamSpec, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from posterity.errors import InputError, option

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]

_P = ParamSpec("_P")
_T = TypeVar("_T")
_Item = TypeVar("_Item")

WIDEST_SHARED = 300  # columns, past which BLAS shares out a matrix better than we share out rows


# glibc hands freed blocks over 128 kB back to the system, so that every temporary array pays for
# fresh pages, until it has once seen a larger block freed (see M_MMAP_THRESHOLD in mallopt(3)).
np.empty(24 << 20, np.uint8)


def quiet(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Silence NumPy's floating-point warnings: working in logs, infinities are ordinary values."""

    # NumPy's own decorator is quicker, but what it returns cannot be sent to a cluster's workers.
    @wraps(function)
    def quieted(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        with np.errstate(all="ignore"):
            return function(*args, **kwargs)

    return quieted


def require(valid: Mask | np.bool_, name: str, values: Floats, requirement: str) -> None:
    """Raise an `InputError` that names the first of `values` that is not `valid`."""
    if np.count_nonzero(valid) == valid.size if valid.ndim else valid:
        return
    position = np.unravel_index(np.argmin(valid), valid.shape)
    place = f"{name}[{', '.join(map(str, position))}]" if position else name
    value = np.broadcast_to(values, valid.shape)[position]
    raise InputError(f"{place} is {value:g}, but it must be {requirement}.")


def as_numbers(values: ArrayLike, name: str) -> Floats:
    """An argument as floats, infinities allowed."""
    return _as_floats(values, name, lambda x: x == x, "a number")


def _as_floats(
    values: ArrayLike, name: str, is_valid: Callable[[Floats], Mask], requirement: str
) -> Floats:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a number or an array of numbers.") from None
    require(is_valid(array[()]), name, array, requirement)  # scalars compare ten times faster
    return array


def as_finite(values: ArrayLike, name: str) -> Floats:
    """An argument as finite floats."""
    return _as_floats(values, name, lambda x: abs(x) < np.inf, "finite")


def as_single(values: ArrayLike, name: str) -> float:
    """An option that is one finite number."""
    if (array := as_finite(values, option(name))).ndim:
        raise InputError(f"{option(name)} takes one number.")
    return float(array)


def as_positive(values: ArrayLike, name: str) -> Floats:
    """An argument as finite floats above zero."""
    return _as_floats(values, name, lambda x: (x > 0) & (x < np.inf), "positive and finite")


def as_counts(values: ArrayLike, name: str) -> Floats:
    """An argument as whole numbers from zero up to the last that doubles hold exactly."""
    array = as_numbers(values, name)
    whole = (array >= 0) & (array < 2.0**53) & (array == np.floor(array))
    require(whole, name, array, "a whole number from 0 to 9e15")
    return array


def as_level(level: Any, name: str = "level") -> float:
    """The probability that an interval or region holds."""
    try:
        value = float(level)
    except (TypeError, ValueError):
        value = np.nan
    if not 0 < value < 1:
        raise InputError(f"{option(name, level)} must lie between 0 and 1, such as 0.95.")
    return value


def central_levels(level: float) -> Floats:
    """The probabilities at a central interval's low end, at the median, and at its high end."""
    return np.array([(1 - level) / 2, 0.5, (1 + level) / 2])


def as_whole(value: object, name: str) -> int:
    """How many of something to make or show, which is at least one."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < 1:
        raise InputError(f"{name} is {value!r}, but it must be a whole number from 1.")
    return int(value)


def as_flag(value: object, name: str) -> bool:
    """A boolean. Anything else is refused, since "no" would count as true."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{option(name)} must be True or False, not {value!r:.40}.")
    return bool(value)


def common_shape(**shapes: tuple[int, ...]) -> tuple[int, ...]:
    """The shape that the named arguments broadcast to."""
    distinct = {*shapes.values()} - {()}
    if len(distinct) < 2:
        return distinct.pop() if distinct else ()
    try:
        return np.broadcast_shapes(*distinct)
    except ValueError:
        listed = " and ".join(f"{name} has shape {shape}" for name, shape in shapes.items())
        raise InputError(f"{listed}. Give them the same shape, or a single value.") from None


def by_rows(operation: np.ufunc, rows: Floats, columns: Floats) -> Floats:
    """The outer sum or product, stored so that NumPy's inner loop is never a short one."""
    table: Floats = operation(
        rows[:, None], columns, order="F" if len(columns) < min(len(rows), 32) else "C"
    )
    return table


def slices(length: int, step: int) -> list[slice]:
    """``range(length)`` in pieces of at most `step`."""
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def in_chunks(function: Callable[[slice], Floats], size: int, chunk: int) -> Floats:
    """Join ``function(rows)`` over slices of ``range(size)``, on several cores where there are.

    Chunks keep temporaries in cache and memory flat. They do not depend on the number of cores,
    so neither does the answer. Use `np.dot` for a product with a small result: `@` keeps the GIL.
    """
    chunk = max(chunk, 1)
    if size <= chunk:
        return function(slice(0, size))
    chunks = slices(size, chunk)
    return np.concatenate(list(map_on_cores(function, chunks, fewest=4, ahead=len(chunks))))


def map_on_cores(
    function: Callable[[_Item], _T], items: Iterable[_Item], *, fewest: int, ahead: int
) -> Iterator[_T]:
    """`map`, on threads if there are the `fewest` items worth them, with `ahead` in hand."""
    rest = iter(items)
    first = deque(islice(rest, fewest))
    if len(first) < fewest:
        return map(function, first)
    from posterity.numerics.threads import threaded_map

    handed_over = (first.popleft() for _ in range(fewest))  # so that their memory is freed
    return threaded_map(function, chain(handed_over, rest), ahead)


def blas_for(width: int, length: int = 0) -> AbstractContextManager[None]:
    """One BLAS thread, for the shapes where others would wake, gain nothing and keep spinning."""
    if width > WIDEST_SHARED or (width < 16 and length < 50_000):
        return nullcontext()
    from posterity.numerics.threads import one_blas_thread

    return one_blas_thread()


def elementwise(function: Callable[..., Floats], *arrays: Floats, chunk: int = 8192) -> Floats:
    """Apply an elementwise function to arrays that broadcast, in chunks when they are large."""
    joint = np.broadcast(*arrays)
    if joint.size <= chunk:
        return function(*arrays)
    # A single value stays one, so that what depends on it alone is computed once a chunk.
    flat = [np.broadcast_to(a, joint.shape).reshape(-1) if np.ndim(a) else a for a in arrays]
    joined = in_chunks(
        lambda rows: function(*(a[rows] if np.ndim(a) else a for a in flat)), joint.size, chunk
    )
    return joined.reshape(joint.shape)
