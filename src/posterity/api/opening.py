"""The caller's table or arrays as rows that a formula can read, for a fit or for new rows."""

import os
from typing import Any

import numpy as np

from posterity.errors import InputError, option
from posterity.formulas.design import Design
from posterity.formulas.parser import columns_in, parse
from posterity.formulas.terms import Formula, Variable
from posterity.numerics.arrays import Floats
from posterity.tables import ReadOptions
from posterity.tables.rows import MatrixRows, RowSource, open_rows


def open_formula(
    data: object, formula: object, weights: object, options: ReadOptions
) -> tuple[RowSource, Formula]:
    """The rows and their parsed formula, from a table and its text or from the arrays x and y."""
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


def table_for(design: Design, data: object, y: object, options: ReadOptions) -> RowSource:
    """Further rows, with the columns that a design needs."""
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


def predictors(design: Design, new: object, options: ReadOptions) -> Floats:
    """The design's columns for new rows, of which none may be incomplete."""
    return table_for(design, new, None, options).scan(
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


def _column_names(x: Any) -> list[str] | None:
    """A frame's own names, where they can stand beside the response's."""
    names = list(getattr(x, "column_names" if hasattr(type(x), "column_names") else "columns", ()))
    usable = all(isinstance(name, str) for name in names) and len({*names, "y"}) > len(names)
    return names if names and usable else None


def _is_numbered(frame: Any) -> bool:
    """Whether a frame's columns have numbers for names, so that it is just a matrix."""
    return len(frame.columns) > 0 and all(isinstance(name, int) for name in frame.columns)
