"""A formula joined to a table: the rows of a regression, as every model of them reads them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import chain
from operator import add
from typing import Any, Self, TypeVar

import numpy as np

from posterity.api.opening import open_formula, table_for
from posterity.errors import InputError, option
from posterity.formulas.design import Design
from posterity.formulas.summing import products_of
from posterity.formulas.survey import survey, survey_further
from posterity.formulas.terms import Formula
from posterity.numerics.arrays import Floats, as_finite
from posterity.statistics.batches import Block, Cells
from posterity.statistics.products import Products
from posterity.tables import ReadOptions
from posterity.tables.rows import RowSource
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
        table, parsed = open_formula(data, formula, weights, options)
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
        surveyed: bool = False,
    ) -> Self:
        """Rows for a fitted design. If `surveyed`, they get levels and polynomials of their own."""
        table = table_for(design, data, y, options)
        rows = cls(table, design, _weights(weights, table))
        return replace(rows, design=survey_further(design, rows.scan_cells)) if surveyed else rows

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


def _weights(weights: Any, table: RowSource) -> str | Floats | None:
    if weights is None or isinstance(weights, str):
        return weights and table.find(weights, "weights")
    return as_finite(weights, "weights").reshape(-1)
