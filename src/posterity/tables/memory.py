"""Reduce columns that are already in this process's memory, with NumPy alone."""

from collections.abc import Callable, Mapping
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.errors import InputError, option
from posterity.statistics.arrays import Place, as_array, as_outcome, broadcast, is_empty
from posterity.statistics.rules import enforce, subject
from posterity.tables.groups import Groups, gather
from posterity.tables.request import Request

Rows = NDArray[np.intp]


def in_row(index: int) -> str:
    """Name a place in a frame."""
    return f" in row {index} (counting from 0)"


def reduce_arrays(request: Request) -> Groups:
    """Reduce keywords that hold their own values."""
    for keyword, value in request.arguments.items():
        if isinstance(value, str):
            raise InputError(
                f"{option(keyword, value)} names a column, but there is no table. "
                "Pass a path or a data frame as the first argument, or give the values."
            )
    return reduce_columns(request, {}, {}, " at position {}".format, lambda rows: 0)


def reduce_dict(table: Mapping[Any, object], request: Request) -> Groups:
    """Reduce a dict of columns."""

    def count_blank(rows: Rows) -> int:
        for name, values in table.items():
            column = as_array(values, f"column {name!r}")
            if column.ndim == 1:
                rows = rows[rows < len(column)]
                rows = rows[empty_cells(column[rows])]
        return len(rows)

    names = request.names_in(list(table))
    columns = {keyword: table[name] for keyword, name in names.items()}
    return reduce_columns(request, names, columns, in_row, count_blank)


def reduce_columns(
    request: Request,
    names: dict[str, Any],
    columns: Mapping[str, object],
    place: Place,
    count_blank: Callable[[Rows], int],
) -> Groups:
    """Validate, leave out incomplete rows, and group.

    Args:
        request: Keywords that are not in `columns` hold their own values.
        names: The table's name for each of `columns`.
        columns: The values of each keyword that names a column.
        place: Words for a row.
        count_blank: How many of these rows are empty in every column of the table.
    """
    arrays = {}
    for keyword, given in request.arguments.items():
        name = subject(keyword, names)
        values = as_array(columns.get(keyword, given), name)
        if values.ndim > 1:
            raise InputError(f"{name} has shape {values.shape}. Give one value a row.")
        values = values if keyword in request.keys else as_outcome(values, keyword, name, place)
        if keyword in request.zeros:
            values = np.where(np.isnan(values), 0.0, values)
        arrays[keyword] = values
    arrays = request.kind.completed(broadcast(arrays))
    if not next(iter(arrays.values())).ndim:
        arrays = {keyword: values.reshape(1) for keyword, values in arrays.items()}
    enforce(request.kind.rules(request.outcome), arrays, place, names)

    incomplete = reduce(or_, map(empty_cells, arrays.values()))
    rows_read = len(incomplete)
    if np.count_nonzero(incomplete):
        positions = np.flatnonzero(~incomplete)
        rows_read -= count_blank(np.flatnonzero(incomplete))
        arrays = {keyword: values[positions] for keyword, values in arrays.items()}
    else:
        positions = np.arange(rows_read)

    labels = {key: comparable(arrays[key], subject(key, names)) for key in request.keys}
    labels.setdefault("by", positions)
    statistics, sizes = request.kind(**request.kind.of_rows(arrays)), None
    if request.keys:
        statistics, labels, sizes = gather(statistics, labels)
    return Groups(statistics, labels, sizes, names, rows_read, len(positions))


def empty_cells(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Where a column is None, NaN or NaT."""
    if values.dtype.kind in "fmM":
        return np.asarray(np.isnan(values))
    if values.dtype.kind in "OT" and set(map(type, values)) != {str}:
        return np.fromiter(map(is_empty, values), np.bool_, len(values))
    return np.zeros(len(values), dtype=np.bool_)


def comparable(labels: NDArray[Any], name: str) -> NDArray[Any]:
    """Labels of one type: numbers if all are numbers, and otherwise text."""
    if labels.dtype.kind != "O" or (types := set(map(type, labels))) <= {str}:
        return labels
    if any(issubclass(kind, list | dict | set | np.ndarray) for kind in types):
        raise InputError(f"{name} holds collections. Give one label a row, as text or a number.")
    if all(issubclass(kind, int | float | np.number | np.bool_) for kind in types):
        return np.array(labels.tolist())
    return np.fromiter(map(str, labels), object, len(labels))
