"""The one Narwhals reduction. It validates and groups in the engine; only groups come back."""

from functools import reduce
from operator import and_, or_
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from posterity.errors import InputError, option
from posterity.statistics.arrays import as_array, as_numbers
from posterity.statistics.rules import enforce, subject
from posterity.tables.groups import Groups, gather
from posterity.tables.memory import comparable, empty_cells, in_row, reduce_columns
from posterity.tables.request import Request

Frame = Any
"""A Narwhals DataFrame or LazyFrame."""
Columns = dict[str, NDArray[Any]]


class Source:
    """A table in an engine. Files override how they name and explain a faulty row."""

    def __init__(self, frame: Frame, names: dict[str, Any]) -> None:
        self.frame = frame
        self.names = names

    def used(self, *, numbered: bool = False) -> Frame:
        """The columns that keywords name, under those keywords.

        If `numbered`, rows will be known by their positions, in which a file counts no blank lines.
        """
        return self.frame.select(**{k: nw.col(name) for k, name in self.names.items()})

    def place(self, row: int) -> str:
        """Words for where a faulty row is. Raise instead if it has a cell that is unreadable."""
        return in_row(row)

    def count_blank(self, *, numbered: bool = False) -> int:
        """How many of the rows from `used` are empty in every column of the table."""
        schema = self.frame.collect_schema()
        blank = reduce(and_, (_is_empty(name, dtype) for name, dtype in schema.items()))
        return int(fetch(self.frame.select(rows=blank.cast(nw.Int64).sum()))["rows"][0])


def reduce_source(source: Source, request: Request) -> Groups:
    """Reduce a table where it lives."""
    if "by" not in request.keys:  # the rows are the groups, so they are what comes back
        columns = fetch(_typed(source, request, numbered=True))
        return reduce_columns(
            request,
            source.names,
            columns,
            source.place,
            lambda _: source.count_blank(numbered=True),
        )

    rows = _typed(source, request)
    values = {keyword: nw.col(keyword) for keyword in request.outcome}
    rules = request.kind.rules(request.outcome)
    faulty = reduce(or_, (rule.broken_in(values) for rule in rules)).fill_null(False)

    # PyArrow and Dask refuse compound aggregations, so derive every column first.
    # Grouping by the two flags keeps faulty and incomplete rows out of the other rows' sums.
    complete = reduce(and_, (~value.is_null() for value in values.values()))
    fields = request.kind.of_rows(values)
    derived = rows.select(*request.keys, faulty=faulty, complete=complete, **fields)
    sums = derived.group_by(*request.keys, "faulty", "complete").agg(
        nw.col(*fields).sum(), rows=nw.len()
    )
    found = fetch(sums.sort(*request.keys))
    if found["faulty"].any():
        _explain_fault(source, request, faulty)

    used = found["complete"].astype(np.bool_)
    for key in request.keys:
        used &= ~empty_cells(found[key])
    rows_read = rows_used = int(found["rows"].sum())
    if not used.all():
        found = {name: column[used] for name, column in found.items()}
        rows_read, rows_used = rows_read - source.count_blank(), int(found["rows"].sum())
    statistics, labels, sizes = gather(
        request.kind(**{name: found[name].astype(np.float64, copy=False) for name in fields}),
        {key: comparable(found[key], subject(key, source.names)) for key in request.keys},
        found["rows"],
    )
    return Groups(statistics, labels, sizes, source.names, rows_read, rows_used)


def fetch(frame: Frame) -> Columns:
    """Run a query and bring its columns to NumPy."""
    if frame.implementation.is_duckdb():  # collecting through Narwhals would import PyArrow
        return {name: as_array(a, name) for name, a in frame.to_native().fetchnumpy().items()}
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    return {name: to_numpy(frame.get_column(name)) for name in frame.columns}


def to_numpy(series: nw.Series[Any]) -> NDArray[Any]:
    """A column as an array, in which whole numbers stay whole beside empty cells."""
    values: NDArray[Any] = np.asarray(series.to_native())
    if values.dtype.kind == "f" and series.dtype.is_integer():
        empty = series.is_null().to_numpy()
        return np.where(empty, np.array(None), series.fill_null(0).to_numpy())
    return values


def _is_empty(name: str, dtype: nw.dtypes.DType) -> nw.Expr:
    column = nw.col(name)
    return column.is_null() | column.is_nan() if dtype.is_float() else column.is_null()


def _typed(source: Source, request: Request, *, numbered: bool = False) -> Frame:
    """Keys as they are, and outcomes as float64 with null for NaN, so that engines agree."""
    used = source.used(numbered=numbered)
    schema = used.collect_schema()
    columns = {}
    for keyword, given in request.arguments.items():
        if keyword not in source.names:
            if keyword in request.keys or np.ndim(given):
                raise InputError(
                    f"{option(keyword)} must name a column when the data are a file or a lazy "
                    "frame. Add the values to the table as a column."
                )
            columns[keyword] = nw.lit(float(as_numbers(given, keyword)), nw.Float64)
        elif keyword in request.outcome:
            dtype, name = schema[keyword], subject(keyword, source.names)
            if not (dtype.is_numeric() or dtype == nw.Boolean):
                raise InputError(
                    f"{name} holds {dtype} values, not numbers. Convert it to numbers, "
                    f"or choose another column with {option(keyword)}."
                )
            number = nw.col(keyword).cast(nw.Float64)  # small integers wrap when summed
            columns[keyword] = number.fill_nan(None) if dtype.is_float() else number
    return used.with_columns(**columns)


def _explain_fault(source: Source, request: Request, faulty: nw.Expr) -> None:
    """Fetch the first faulty row alone, and let the rules word the error."""
    rows = _numbered(_typed(source, request, numbered=True))
    first = fetch(rows.filter(faulty).sort("row").head(1))
    row = int(first["row"][0])
    values = {keyword: as_numbers(first[keyword], keyword) for keyword in request.outcome}
    enforce(request.kind.rules(values), values, lambda _: source.place(row), source.names)


def _numbered(rows: Frame) -> Frame:
    """Add each row's position. Narwhals gives lazy frames no order, but these engines keep one."""
    if isinstance(rows, nw.DataFrame):
        return rows.with_row_index("row")
    if rows.implementation.is_duckdb():
        return nw.from_native(rows.to_native().project('*, row_number() OVER () - 1 AS "row"'))
    return nw.from_native(rows.to_native().with_row_index("row"))
