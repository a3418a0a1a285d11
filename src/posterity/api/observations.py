"""A formula joined to a table: the rows of a regression, as every model of them reads them."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import chain
from operator import add
from typing import Any, Self, TypeVar

import numpy as np

from posterity.errors import InputError, option
from posterity.formulas.design import Design
from posterity.formulas.parser import columns_in, parse
from posterity.formulas.summing import products_of
from posterity.formulas.survey import survey, widened
from posterity.formulas.terms import Formula, Variable
from posterity.numerics.arrays import Floats, as_finite
from posterity.statistics.batches import Block, Cells
from posterity.statistics.products import Products
from posterity.tables import ReadOptions
from posterity.tables.rows import MatrixRows, RowSource, open_rows
from posterity.tables.rows.base import piece_rows

_T = TypeVar("_T")
_Merge = Callable[[_T, _T], _T] | None
_DEFAULTS = ReadOptions()


@dataclass(frozen=True, eq=False)
class Observations:
    """A `Source` of blocks. After a pass, `table` says how many rows were read and used.

    Attributes:
        weights: A column's name, one weight for each row of the table, or None.
        keyword: The option that gave them.
        required: Further columns of numbers, without which a row is incomplete.

    Example:
        >>> rows = Observations.of({"y": [1, 2, 6], "g": ["a", "b", "b"]}, "y ~ g")
        >>> rows.design.names, rows.products().count
        (['g[a]', 'g[b]'], 3)
    """

    table: RowSource
    design: Design
    weights: str | Floats | None = None
    keyword: str = "weights"
    required: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        data: object,
        formula: object,
        weights: object = None,
        options: ReadOptions = _DEFAULTS,
        *,
        intercept: bool = True,
        labelled_response: bool = False,
    ) -> Self:
        """Take a table and a formula, or a matrix and the response.

        Args:
            data: A path, a frame or a dict of columns; or a matrix, a row for each observation.
            formula: Its text; or the response's values.
            weights: A column's name, or the values.
            options: How to read a text file.
            intercept: False removes the intercept, as "- 1" does in a formula.
            labelled_response: Whether the response may be a factor, read as 0, 1, ...
        """
        table, parsed = _open(data, formula, weights, options)
        if parsed.response.is_factor and not labelled_response:
            raise InputError(
                f"column {parsed.response.column!r} holds labels, but the response must be "
                f"numbers. Put another column before the '~' in {option('formula')}."
            )
        parsed = Formula(parsed.response, parsed.terms, parsed.intercept and intercept)
        return cls(table, Design(parsed), _weights(weights, table)).surveyed(parsed)

    def surveyed(self, formula: Formula) -> Self:
        """The same rows under a formula, whose levels and polynomials are fitted to them."""
        draft = replace(self, design=Design(formula))
        return replace(self, design=survey(formula, draft.scan_cells))

    @classmethod
    def more(
        cls,
        design: Design,
        data: object,
        y: object = None,
        weights: object = None,
        options: ReadOptions = _DEFAULTS,
        *,
        widen: bool = False,
    ) -> Self:
        """Rows for a fitted design. `widen` makes room in it for their levels and ranges."""
        table = _table_for(design, data, y, options)
        rows = cls(table, design, _weights(weights, table))
        return replace(rows, design=widened(design, rows.scan_cells)) if widen else rows

    @property
    def distributed(self) -> bool:
        """Whether the rows live in partitions on other machines."""
        return self.table.distributed

    def scan(self, consume: Callable[[Iterator[Block]], _T], merge: _Merge[_T] = None) -> _T:
        """Make one pass over the complete rows. Rows of weight zero are skipped."""
        return self.scan_cells(lambda batches: consume(self._blocks(batches)), merge)

    def scan_cells(self, consume: Callable[[Iterator[Cells]], _T], merge: _Merge[_T] = None) -> _T:
        """The same pass, before the cells become the design's columns."""

        def of_part(batches: Iterator[Cells]) -> _T | None:
            kept = (cells for cells in map(self._weighted, batches) if len(cells.positions))
            first = next(kept, None)
            return None if first is None else consume(chain([first], kept))

        by_position = isinstance(self.weights, np.ndarray)
        found: _T | None = self._scan_table(of_part, None if by_position else merge)
        if isinstance(self.weights, np.ndarray) and len(self.weights) != self.table.length:
            raise self._wrong_length(len(self.weights))
        if found is None:
            raise InputError(
                f"Every weight is zero. Give {option(self.keyword)} some that are not."
            )
        return found

    def products(self) -> Products:
        """The summary of the design's columns and the response, in one pass."""
        of_cells = partial(products_of, self.design)
        found: Products = self.scan_cells(lambda batches: reduce(add, map(of_cells, batches)), add)
        return found

    def _scan_table(self, consume: Callable[[Iterator[Cells]], Any], merge: _Merge[Any]) -> Any:
        numbers, labels = self.design.columns_needed()
        numbers += [name for name in self.required if name not in numbers]
        numbers += [self.weights] if isinstance(self.weights, str) else []
        return self.table.scan(numbers, labels, consume, merge=merge)

    def _blocks(self, batches: Iterator[Cells]) -> Iterator[Block]:
        for batch in batches:
            for cells in batch.in_pieces(piece_rows(self.design.width + 1)):
                yield Block(self.design.matrix(cells), cells.weights, cells.positions, cells.place)

    def _weighted(self, cells: Cells) -> Cells:
        if self.weights is None:
            return cells
        weights = self._weights_of(cells)
        if (weights < 0).any():
            row = int((weights < 0).argmax())
            raise InputError(
                f"The weight is {weights[row]:g}{cells.place(row)}, but none can be negative. "
                "Correct it, or make it 0 to leave the row out."
            )
        cells = cells._replace(weights=weights)
        return cells if weights.all() else cells.take(np.flatnonzero(weights))

    def _weights_of(self, cells: Cells) -> Floats:
        if not isinstance(self.weights, np.ndarray):
            return cells.numbers[:, -1]
        if cells.positions[-1] >= len(self.weights):
            raise self._wrong_length(len(self.weights))
        return self.weights[cells.positions]

    def _wrong_length(self, count: int) -> InputError:
        return InputError(
            f"{option(self.keyword)} has {count:,} values, which is not the number "
            "of rows. Give one for each row."
        )


def predictors(design: Design, new: object, options: ReadOptions = _DEFAULTS) -> Floats:
    """The design's columns for new rows, of which none may be incomplete."""
    return _table_for(design, new, None, options).scan(
        *design.columns_needed(response=False),
        lambda batches: np.vstack([design.matrix(cells, response=False) for cells in batches]),
        complete=True,
    )


def column_if_present(new: object, name: object, options: ReadOptions) -> Floats | None:
    """A column of numbers, if `new` is a table that has one of this name."""
    if not isinstance(name, str) or not _is_table(new):
        return None
    table = open_rows(new, [], options)
    if name.casefold() not in map(str.casefold, table.header):
        return None
    return table.scan(
        [name], [], lambda batches: np.hstack([c.numbers[:, 0] for c in batches]), complete=True
    )


def _is_table(data: object) -> bool:
    named = any(hasattr(type(data), name) for name in ("columns", "items"))
    return isinstance(data, str | os.PathLike) or (named and not hasattr(data, "dtype"))


def _open(
    data: object, formula: object, weights: object, options: ReadOptions
) -> tuple[RowSource, Formula]:
    if isinstance(formula, str):
        table = open_rows(data, columns_in(formula), options)
        weight = table.find(weights, "weights") if isinstance(weights, str) else None
        columns = [name for name in table.header if name != weight]
        untyped = parse(formula, table.find, columns)
        used = {variable.column for variable in (untyped.response, *untyped.variables)}
        return table, parse(formula, table.find, columns, set(filter(table.holds_text, used)))
    if data is None or formula is None or isinstance(data, str | os.PathLike):
        raise InputError(
            f"Give a table and a formula, such as {option('formula', 'y ~ a + b')}, "
            "or the arrays x and y."
        )
    matrix = MatrixRows(data, formula, _column_names(data))
    *names, response = matrix.header
    return matrix, Formula(Variable(response), tuple((Variable(name),) for name in names))


def _column_names(x: Any) -> list[str] | None:
    """A frame's own names, where they can stand beside the response's."""
    names = list(getattr(x, "column_names" if hasattr(type(x), "column_names") else "columns", ()))
    usable = all(isinstance(name, str) for name in names) and len({*names, "y"}) > len(names)
    return names if names and usable else None


def _is_numbered(frame: Any) -> bool:
    """Whether a frame's columns have numbers for names, so that it is just a matrix."""
    return len(frame.columns) > 0 and all(isinstance(name, int) for name in frame.columns)


def _table_for(design: Design, data: object, y: object, options: ReadOptions) -> RowSource:
    numbers, labels = design.columns_needed(response=False)
    if y is None and _is_table(data) and not (hasattr(data, "shape") and _is_numbered(data)):
        return open_rows(data, numbers + labels, options)
    if labels:
        raise InputError("The model has factors, so it needs a table: a frame, a dict or a path.")
    if (own := _column_names(data)) and set(own) == set(numbers):
        numbers = own
    one_row = np.ndim(data) < 2 and np.size(data) == len(numbers)  # type: ignore[arg-type]
    rows = np.reshape(data, (1, -1)) if one_row else data  # type: ignore[call-overload]
    return MatrixRows(rows, y, numbers, design.formula.response.column)


def _weights(weights: Any, table: RowSource) -> str | Floats | None:
    if weights is None or isinstance(weights, str):
        return weights and table.find(weights, "weights")
    return as_finite(weights, "weights").reshape(-1)
