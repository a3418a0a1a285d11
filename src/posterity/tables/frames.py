"""Reduce any data frame that Narwhals takes."""

from contextlib import nullcontext
from typing import Any

import narwhals as nw
from narwhals.dependencies import is_pandas_dataframe

from posterity.errors import InputError
from posterity.tables.backends import BACKENDS, Frame, backend_of, to_numpy
from posterity.tables.casts import TEXT_TYPES, holds_numbers
from posterity.tables.engine import Source, reduce_source
from posterity.tables.groups import Groups
from posterity.tables.memory import Rows, empty_cells, in_row, reduce_columns
from posterity.tables.output import Library
from posterity.tables.request import Request

# Below this, an engine takes longer to plan its query than NumPy takes to do the work.
FEW_ROWS = 5_000


def reduce_frame(data: Any, request: Request) -> tuple[Groups, Library]:
    """Reduce a frame, and say which library's frames its owner expects back."""
    frame, library = open_frame(_with_index_columns(data, request))
    lazy = isinstance(frame, nw.LazyFrame)
    with backend_of(frame).explained() if lazy else nullcontext():
        names = request.names_in(frame.collect_schema().names() if lazy else frame.columns)
        if lazy or _needs_engine(frame, request, names):
            return reduce_source(Source(frame, names), request), library
    return _reduce_in_place(frame, request, names), library


def _with_index_columns(data: Any, request: Request) -> Any:
    """A pandas frame with the levels of its index that keywords name, as `groupby` leaves them."""
    named = [value for value in request.arguments.values() if isinstance(value, str)]
    levels = data.index.names if is_pandas_dataframe(data) else ()
    wanted = [level for level in levels if level in named and level not in data.columns]
    return data.reset_index(wanted) if wanted else data


def open_frame(data: Any) -> tuple[Frame, Library]:
    """The caller's frame in Narwhals, and its library."""
    try:
        frame = nw.from_native(data)
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"{error}\nGive the columns different names.") from None
    except TypeError:
        frame = None
    engine = frame.implementation if isinstance(frame, nw.DataFrame | nw.LazyFrame) else None
    if engine is None or not (isinstance(frame, nw.DataFrame) or engine.value in BACKENDS):
        raise InputError(
            f"The data are a {type(data).__name__}, which cannot be read as a table. Give a path, "
            "a dict of columns, or a pandas, Polars, PyArrow, DuckDB, Dask, Spark or Ibis table; "
            "or leave the data out and give arrays by keyword."
        )
    if engine.is_pandas_like() or engine.is_dask():
        return frame, "pandas"
    return frame, "polars" if engine.is_polars() else "pyarrow"


def _needs_engine(frame: Frame, request: Request, names: dict[str, Any]) -> bool:
    """Whether an eager frame has many text labels, which only its engine groups quickly."""
    if len(frame) < FEW_ROWS or "by" not in names or len(names) < len(request.arguments):
        return False
    types = {keyword: frame.get_column(name).dtype for keyword, name in names.items()}
    text = [types[key] in TEXT_TYPES for key in request.keys]
    return (
        any(text)
        and nw.Object not in types.values()  # pandas would turn such whole numbers into floats
        and all(isinstance(name, str) for name in names.values())
        and all(holds_numbers(types[keyword]) for keyword in request.outcome)
    )


def _reduce_in_place(frame: Frame, request: Request, names: dict[str, Any]) -> Groups:
    """Reduce NumPy views of an eager frame's columns."""

    def count_blank(rows: Rows) -> int:
        for name in frame.columns:
            if len(rows):
                rows = rows[empty_cells(to_numpy(frame.get_column(name)[rows]))]
        return len(rows)

    columns = {keyword: to_numpy(frame.get_column(name)) for keyword, name in names.items()}
    return reduce_columns(request, names, columns, in_row, count_blank)
