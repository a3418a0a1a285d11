"""Bring every engine's columns to the same types, so that they agree on sums and on emptiness."""

from typing import Any

import narwhals as nw
import numpy as np

from posterity.errors import InputError, option
from posterity.statistics.arrays import ANSWERS, TAKE_ANSWERS, as_cells
from posterity.statistics.rules import subject
from posterity.tables.backends import Frame, backend_of
from posterity.tables.request import ONE_GROUP, Request

TEXT_TYPES = (nw.String, nw.Categorical, nw.Enum)
DType = nw.dtypes.DType


def typed(used: Frame, request: Request, names: dict[str, Any]) -> Frame:
    """Keys as they are, and outcomes as float64 with null for NaN."""
    schema = used.collect_schema()
    columns = {}
    for keyword, given in request.arguments.items():
        if given is ONE_GROUP:
            columns[keyword] = nw.lit(0, nw.Int64)
        elif keyword not in names:
            if keyword in request.keys or np.ndim(given):
                raise InputError(
                    f"{option(keyword)} must name a column when the data are a file or a lazy "
                    "frame. Add the values to the table as a column."
                )
            columns[keyword] = nw.lit(float(as_cells(given, keyword)), nw.Float64).fill_nan(None)
        elif keyword in request.outcome:
            columns[keyword] = _as_outcome(used, keyword, schema[keyword], names)
    columns |= {keyword: columns[keyword].fill_null(0.0) for keyword in request.zeros}
    frame = used.with_columns(**columns)
    for spread, n in request.kind.spreads:
        if spread in request.outcome:
            filled = nw.when(nw.col(n) == 1).then(nw.col(spread).fill_null(0.0))
            frame = frame.with_columns(filled.otherwise(nw.col(spread)).alias(spread))
    return frame


def holds_numbers(dtype: DType) -> bool:
    """Whether `as_float` takes this type."""
    return dtype.is_numeric() or dtype == nw.Boolean


def as_float(column: nw.Expr, dtype: DType) -> nw.Expr:
    """Numbers or booleans as float64, since small integers wrap when summed or multiplied."""
    if dtype == nw.Boolean:  # PostgreSQL casts no boolean to a float
        number = as_integer(column.fill_null(False)).cast(nw.Float64)
        return nw.when(~column.is_null()).then(number)
    return column.cast(nw.Float64)


def as_integer(flag: nw.Expr) -> nw.Expr:
    """A boolean without nulls as int64, by way of the one width that PostgreSQL allows."""
    return flag.cast(nw.Int32).cast(nw.Int64)


def is_empty(column: nw.Expr, dtype: DType) -> nw.Expr:
    """Where a column is null or NaN."""
    return column.is_null() | column.is_nan() if dtype.is_float() else column.is_null()


def _as_outcome(used: Frame, keyword: str, dtype: DType, names: dict[str, Any]) -> nw.Expr:
    """An outcome's column of numbers, booleans, or yes and no."""
    if holds_numbers(dtype):
        number = as_float(nw.col(keyword), dtype)
        return number.fill_nan(None) if dtype.is_float() or dtype.is_decimal() else number
    if keyword in TAKE_ANSWERS and dtype in TEXT_TYPES:
        word = nw.col(keyword).cast(nw.String).str.strip_chars().str.to_lowercase()
        others = used.select(word).drop_nulls().filter(~nw.col(keyword).is_in(list(ANSWERS)))
        if not len(backend_of(used).fetch(others.head(1))[keyword]):
            is_yes = word.is_in([answer for answer, value in ANSWERS.items() if value])
            return nw.when(~word.is_null()).then(as_float(is_yes, nw.Boolean()))
    raise InputError(
        f"{subject(keyword, names)} does not hold numbers: its type is {dtype}. Convert it, "
        f"or choose another column with {option(keyword)}."
    )
