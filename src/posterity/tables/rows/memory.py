"""Rows of arrays that are already in memory."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.errors import InputError
from posterity.numerics.arrays import slices
from posterity.statistics.arrays import as_array, as_cells, broadcast
from posterity.tables.memory import empty_cells, in_row
from posterity.tables.rows.base import (
    SAMPLE_ROWS,
    Pass,
    Piece,
    RowSource,
    T,
    piece_rows,
    share_of_numbers,
)


class ColumnRows(RowSource):
    """A dict of columns, or an eager frame whose columns `fetch` brings to NumPy."""

    def __init__(
        self,
        table: Mapping[Any, Any],
        fetch: Callable[[Any], Any] = lambda column: column,
        categories: Collection[str] = (),
    ) -> None:
        self._table = {str(name): column for name, column in table.items()}
        self._fetch, self._categories = fetch, categories
        self.header = [str(name) for name in table]

    def holds_text(self, column: str) -> bool:
        if column in self._categories:
            return True
        values = self._column(column).reshape(-1)
        if values.dtype.kind not in "OUT":
            return False
        sample = values[~empty_cells(values)][:SAMPLE_ROWS]
        # Numbers with a stray word among them are a fault to name, not a factor.
        return any(isinstance(x, str) for x in sample) and not 0.5 < share_of_numbers(sample) < 1

    def _array(self, name: str) -> NDArray[Any]:
        return as_array(self._fetch(self._table[name]), f"column {name!r}")

    def _column(self, name: str) -> NDArray[Any]:
        values = self._array(name)
        if values.ndim > 1:
            raise InputError(f"column {name!r} has shape {values.shape}. Give one value a row.")
        return values

    def _read(self, numbers: list[str], labels: list[str], work: Callable[[Pass], T]) -> T:
        names = [*numbers, *labels] or self.header[:1]
        arrays = broadcast({f"column {name!r}": self._column(name) for name in names})
        columns = {name: np.atleast_1d(arrays[f"column {name!r}"]) for name in names}
        length = len(columns[names[0]]) if names else 0
        measured = [_numbers(columns[name], name) for name in numbers]

        def pieces() -> Iterator[Piece]:
            for rows in slices(length, piece_rows(len(names))):
                values = np.empty((rows.stop - rows.start, len(numbers)), order="F")
                for index, column in enumerate(measured):
                    values[:, index] = column[rows]
                yield Piece(values, [columns[name][rows] for name in labels])

        def count_blank() -> int:
            rows = np.arange(length)
            for name in self.header:
                if len(rows) and (column := self._array(name)).ndim == 1:
                    rows = rows[rows < len(column)]
                    rows = rows[empty_cells(column[rows])]
            return len(rows)

        return work(Pass(pieces(), in_row, count_blank))


class MatrixRows(RowSource):
    """A matrix of predictors, named x0, x1, ... unless `names` says, and perhaps the response y."""

    def __init__(
        self, x: object, y: object = None, names: Sequence[str] | None = None, response: str = "y"
    ) -> None:
        matrix = _numbers(as_array(x, "x"), None)
        if matrix.ndim not in (1, 2):
            raise InputError(f"x has shape {matrix.shape}. Give one row for each observation.")
        self._parts = [matrix[:, None] if matrix.ndim == 1 else matrix]
        self.header = list(names or (f"x{index}" for index in range(self._parts[0].shape[1])))
        if len(self.header) != self._parts[0].shape[1]:
            raise InputError(
                f"x has shape {matrix.shape}, but the model needs {len(self.header)} columns. "
                "Give one row for each observation."
            )
        if y is not None:
            values = as_cells(y, "y")
            if values.shape not in ((len(matrix),), (len(matrix), 1)):
                raise InputError(
                    f"x has {len(matrix)} rows, but y has shape {values.shape}. "
                    "Give one y for each row."
                )
            self._parts.append(values.reshape(-1, 1))
            self.header.append(response)

    def holds_text(self, column: str) -> bool:
        return False

    def _read(self, numbers: list[str], labels: list[str], work: Callable[[Pass], T]) -> T:
        places = {name: index for index, name in enumerate(self.header)}

        def pieces() -> Iterator[Piece]:
            for rows in slices(len(self._parts[0]), piece_rows(len(self.header))):
                values = np.concatenate([part[rows] for part in self._parts], 1, dtype=np.float64)
                texts = [values[:, places[name]] for name in labels]
                if numbers != self.header:
                    values = values[:, [places[name] for name in numbers]]
                yield Piece(values, texts)

        return work(Pass(pieces(), in_row, lambda: 0))


def _numbers(values: NDArray[Any], column: str | None) -> NDArray[Any]:
    """Numeric arrays as they are, since a copy of a large table would double the memory."""
    if values.dtype.kind in "fiub":
        return values
    if column is None:
        return as_cells(values, "x")
    try:
        return as_cells(values, f"column {column!r}", in_row)
    except InputError as error:
        raise InputError(f"{error} If it holds labels, write factor({column}).") from None
