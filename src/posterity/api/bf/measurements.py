"""Raw measurements for a test, from arrays or from a table's columns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from posterity.api.bf.calling import spelled
from posterity.api.bf.cells import Cells, read
from posterity.api.bf.settings import Given
from posterity.api.bf.streams import Stream
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, common_shape, require
from posterity.statistics import Moments
from posterity.statistics.arrays import as_cells
from posterity.statistics.shapes import Pairs
from posterity.tables import ReadOptions
from posterity.tables.reduction import count_left_out

ARRAYS = Given(None, None, ReadOptions())

_LARGEST = 1e140
_ROUNDING = 1e-15


def as_rows(values: Any, name: str) -> Floats:
    """An array with observations along its first axis. NaN marks one that is missing."""
    if isinstance(values, str):
        raise InputError(
            f"{option(name, values)} names a column, but there is no table. Pass a path or a data "
            "frame first, or give the values."
        )
    rows = np.atleast_1d(as_cells(values, name))
    if not rows.size:
        raise InputError(f"{name} is empty. Give at least two observations.")
    if not abs(rows).max() < _LARGEST:
        require(~(abs(rows) >= _LARGEST), name, rows, "finite, and below 1e140 in size")
    return rows


def paired_rows(x: Any, y: Any) -> tuple[Floats, Floats]:
    """Two arrays with an entry each for every observation. Their other axes broadcast."""
    first, second = as_rows(x, "x"), as_rows(y, "y")
    if len(first) != len(second):
        raise InputError(
            f"x has {len(first):,} observations and y has {len(second):,}, but they must be pairs."
        )
    if first.shape == second.shape:
        return first, second
    shape = (len(first), *common_shape(x=first.shape[1:], y=second.shape[1:]))
    return _spread(first, shape), _spread(second, shape)


def _spread(rows: Floats, shape: tuple[int, ...]) -> Floats:
    return np.broadcast_to(np.expand_dims(rows, tuple(range(1, 1 + len(shape) - rows.ndim))), shape)


def centred(rows: Floats) -> tuple[Floats, Floats, Floats]:
    """Each column's count and mean, and the gaps from it: exactly zero if constant, or missing."""
    gaps = rows - rows[0]
    shift = gaps.sum(axis=0)
    if not np.isnan(shift).any():
        shift /= len(rows)
        gaps -= shift
        return 0 * shift + len(rows), rows[0] + shift, gaps
    present, anchor = ~np.isnan(rows), np.nan_to_num(np.fmax.reduce(rows))
    count, gaps = present.sum(axis=0, dtype=float), np.where(present, rows - anchor, 0.0)
    shift = gaps.sum(axis=0) / np.maximum(count, 1)
    return count, anchor + shift, gaps - shift * present


def samples(arrays: Sequence[Floats], names: list[str], blur: Floats | None = None) -> Cells:
    """Moments shaped (tests, samples). Differences of pairs give their size as `blur`."""
    shape = common_shape(**{name: a.shape[1:] for name, a in zip(names, arrays, strict=False)})
    fields = np.empty((3, *shape, len(arrays)))
    for k, rows in enumerate(arrays):
        fields[0, ..., k], fields[1, ..., k], gaps = centred(rows)
        fields[2, ..., k] = np.vecdot(gaps.T, gaps.T).T
    moments = without_rounding(Moments(*fields.reshape(3, -1, len(arrays))), blur)
    count = moments.count
    rows_read, rows_used = len(count) * sum(map(len, arrays)), int(count.sum())
    notes = tuple(count_left_out(rows_read, rows_used, names))
    streams = tuple(
        Stream(ARRAYS, Moments, {"value": rows}, {}, int(count[0, k]), k)
        for k, rows in enumerate(arrays)
    )
    return Cells(
        moments, shape, rows_read, rows_used, notes=notes, paired=blur is not None, parts=(streams,)
    )


def without_rounding(moments: Moments, blur: Floats | None) -> Moments:
    """The same, but variation below rounding, at any further size of `blur`, is none."""
    size = abs(moments.mean) if blur is None else abs(moments.mean) + blur
    moments.squares[moments.squares < moments.count * (_ROUNDING * size) ** 2] = 0
    return moments


def differences(x: Any, y: Any) -> Cells:
    """The moments of x - y."""
    first, second = paired_rows(x, y)
    size = np.fmax.reduce(abs(first)).reshape(-1, 1)
    return samples([first - second], ["x", "y"], size)


@spelled(value="x", covariate="y")
def from_table(given: Given, x: Any, y: Any, by: Any, subject: Any, paired: bool) -> Cells:
    """Moments shaped (tests, samples), from one or two columns of values."""
    if by is not None and y is not None:
        raise InputError(f"Give a second sample by {option('y')} or by {option('by')}, not both.")
    if paired and by is not None:
        from posterity.api.bf.matched import matched

        return matched(given, x, by, subject)
    if by is not None:
        return read(given, Moments, {"value": x}, by=by)
    if paired:
        cells = read(given, Pairs, {"value": x, "covariate": y})
        stream, gaps = cells.parts[0][0]._replace(convert=_gaps), _gaps(cells.statistics)[:, None]
        return replace(cells, statistics=gaps, paired=True, parts=((stream,),))
    first = read(given, Moments, {"value": x})
    if y is None:
        return replace(first, statistics=first.statistics[:, None])
    with spelled(value="y"):
        second = read(given, Moments, {"value": y})
    if first.labels and not np.array_equal(first.labels["within"], second.labels["within"]):
        raise InputError(f"Each label in {option('within')} needs values in both columns.")
    both = zip(first.statistics.fields.values(), second.statistics.fields.values(), strict=True)
    return replace(
        first,
        statistics=Moments(*map(np.column_stack, both)),
        rows_read=first.rows_read + second.rows_read,
        rows_used=first.rows_used + second.rows_used,
        notes=first.notes + second.notes,
        parts=((first.parts[0][0], second.parts[0][0]._replace(sample=1)),),
    )


def _gaps(pairs: Pairs) -> Moments:
    gaps = pairs.residual(np.array(1.0))
    return Moments(gaps.count, gaps.y, gaps.yy)
