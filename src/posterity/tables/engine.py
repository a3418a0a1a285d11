"""The one Narwhals reduction. It validates and groups in the engine; only groups come back."""

from collections.abc import Iterator
from functools import reduce
from operator import and_, or_
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from posterity.errors import InputError, option
from posterity.statistics import Statistic
from posterity.statistics.arrays import ANSWERS, TAKE_ANSWERS, as_array, as_numbers
from posterity.statistics.rules import enforce, subject
from posterity.tables.groups import Groups, gather
from posterity.tables.memory import comparable, empty_cells, in_row, reduce_columns
from posterity.tables.request import ONE_GROUP, Request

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
        # By position, since Polars takes a name such as "^a$" for a pattern.
        columns = self.frame.collect_schema().names()
        return self.frame.select(**{k: nw.nth(columns.index(n)) for k, n in self.names.items()})

    def tidy(self, frame: Frame) -> Frame:
        """Clean the key columns. This follows grouping, where it costs least."""
        return frame

    def place(self, row: int) -> str:
        """Words for where a faulty row is. Raise instead if it has a cell that is unreadable."""
        return in_row(row)

    def count_blank(self, *, numbered: bool = False) -> int:
        """How many of the rows from `used` are empty in every column of the table."""
        schema = self.frame.collect_schema()
        blank = reduce(and_, (_is_empty(nw.nth(i), t) for i, t in enumerate(schema.dtypes())))
        return int(fetch(self.frame.select(rows=blank.cast(nw.Int64).sum()))["rows"][0])


def reduce_source(source: Source, request: Request) -> Groups:
    """Reduce a table where it lives."""
    if "by" not in request.keys:  # the rows are the groups, so they are what comes back
        columns = fetch(source.tidy(_typed(source, request, numbered=True)))
        count_blank = source.count_blank
        return reduce_columns(
            request, source.names, columns, source.place, lambda _: count_blank(numbered=True)
        )

    for rows in _centred(_typed(source, request), request):
        found, statistics = _sum_groups(source, request, rows)
        if statistics.is_precise_from(found):
            break

    rows_read = int(found["read"].sum())
    unlabelled = [empty_cells(found[key]) for key in request.keys if key in source.names]
    # A pass over the other columns is needed only if some row may be blank.
    if (reduce(and_, unlabelled) if unlabelled else found["used"] < found["read"]).any():
        rows_read -= source.count_blank()
    unusable = reduce(or_, unlabelled, found["used"] == 0)
    if unusable.any():
        found = {name: column[~unusable] for name, column in found.items()}
        statistics = statistics[~unusable]
    rows_used = int(found["used"].sum())
    statistics, labels, sizes = gather(
        statistics,
        {key: comparable(found[key], subject(key, source.names)) for key in request.keys},
        found["used"].astype(np.float64),
    )
    return Groups(statistics, labels, sizes, source.names, rows_read, rows_used)


def _centred(rows: Frame, request: Request) -> Iterator[Frame]:
    """The rows with a centre to take sums about: one for all, then if need be one a group."""
    measured = _centres(request)
    if not measured:
        yield rows
        return
    head = fetch(rows.select(*measured.values()).drop_nulls().head(1))
    first = {name: as_numbers(head[keyword], keyword) for name, keyword in measured.items()}
    yield rows.with_columns(
        **{name: nw.lit(float(x[np.isfinite(x)].sum()), nw.Float64) for name, x in first.items()}
    )
    least = {name: nw.col(keyword).min() for name, keyword in measured.items()}
    yield rows.join(rows.group_by(*request.keys).agg(**least), on=list(request.keys), how="left")


def _centres(request: Request) -> dict[str, str]:
    """The keyword that each centre belongs to, by the centre's name."""
    measured = (keyword for keyword in request.kind.centred if keyword in request.outcome)
    return dict(zip(("centre", "second_centre"), measured, strict=False))


def _sum_groups(source: Source, request: Request, rows: Frame) -> tuple[Columns, Statistic]:
    """Each group's keys and counts of rows, and its statistic."""
    kind, values = request.kind, {keyword: nw.col(keyword) for keyword in request.outcome}
    faulty = reduce(or_, (rule.broken_in(values) for rule in kind.rules(values)))
    complete = reduce(and_, (~value.is_null() for value in values.values()))
    centre = list(_centres(request))
    summands = kind.summands(values | {name: nw.col(name) for name in centre}, nw.col("centre"))
    # PyArrow and Dask refuse compound aggregations, so derive every column first.
    derived = rows.select(
        *request.keys,
        *centre,
        faulty=faulty.fill_null(False).cast(nw.Int8),
        used=complete.cast(nw.Int64),
        **{name: nw.when(complete).then(summand) for name, summand in summands.items()},
    )
    sums = derived.group_by(*request.keys).agg(
        nw.col("used", *summands).sum(), nw.col("faulty", *centre).max(), read=nw.len()
    )
    found = fetch(source.tidy(sums).sort(*request.keys))
    if found["faulty"].any():
        _explain_fault(source, request, faulty)
    found |= {name: as_numbers(found[name], name) for name in (*summands, *centre)}
    with np.errstate(all="ignore"):  # groups without a usable row are dropped later
        return found, kind.of_sums(found)


def fetch(frame: Frame) -> Columns:
    """Run a query and bring its columns to NumPy."""
    if frame.implementation.is_duckdb():  # collecting through Narwhals would import PyArrow
        return {name: as_array(a, name) for name, a in frame.to_native().fetchnumpy().items()}
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    return {name: to_numpy(frame.get_column(name)) for name in frame.columns}


def to_numpy(series: nw.Series[Any]) -> NDArray[Any]:
    """A column as an array, in which whole numbers stay whole beside empty cells."""
    native = series.to_native()
    # Polars would pad all text to the longest, if asked through NumPy's protocol.
    values: NDArray[Any] = np.asarray(
        native.to_numpy() if series.implementation.is_polars() else native
    )
    if values.dtype.kind == "f" and series.dtype.is_integer():
        empty = series.is_null().to_numpy()
        return np.where(empty, np.array(None), series.fill_null(0).to_numpy())
    return values


def _is_empty(column: nw.Expr, dtype: nw.dtypes.DType) -> nw.Expr:
    return column.is_null() | column.is_nan() if dtype.is_float() else column.is_null()


def _typed(source: Source, request: Request, *, numbered: bool = False) -> Frame:
    """Keys as they are, and outcomes as float64 with null for NaN, so that engines agree."""
    used = source.used(numbered=numbered)
    schema = used.collect_schema()
    columns = {}
    for keyword, given in request.arguments.items():
        if given is ONE_GROUP:
            columns[keyword] = nw.lit(0, nw.Int64)
        elif keyword not in source.names:
            if keyword in request.keys or np.ndim(given):
                raise InputError(
                    f"{option(keyword)} must name a column when the data are a file or a lazy "
                    "frame. Add the values to the table as a column."
                )
            columns[keyword] = nw.lit(float(as_numbers(given, keyword)), nw.Float64).fill_nan(None)
        elif keyword in request.outcome:
            columns[keyword] = _as_float(used, keyword, schema[keyword], source.names)
    typed = used.with_columns(**columns)
    for spread, n in request.kind.spreads:
        if spread in request.outcome:
            filled = nw.when(nw.col(n) == 1).then(nw.col(spread).fill_null(0.0))
            typed = typed.with_columns(filled.otherwise(nw.col(spread)).alias(spread))
    return typed


def _as_float(used: Frame, keyword: str, dtype: nw.dtypes.DType, names: dict[str, Any]) -> nw.Expr:
    """An outcome's column of numbers, booleans, or yes and no."""
    if dtype.is_numeric() or dtype == nw.Boolean:
        number = nw.col(keyword).cast(nw.Float64)  # small integers wrap when summed
        return number.fill_nan(None) if dtype.is_float() else number
    if keyword in TAKE_ANSWERS and dtype in (nw.String, nw.Categorical, nw.Enum):
        word = nw.col(keyword).cast(nw.String).str.strip_chars().str.to_lowercase()
        others = used.select(word).drop_nulls().filter(~nw.col(keyword).is_in(list(ANSWERS)))
        if not len(fetch(others.head(1))[keyword]):
            is_yes = word.is_in([answer for answer, value in ANSWERS.items() if value])
            return nw.when(~word.is_null()).then(is_yes.cast(nw.Float64))
    raise InputError(
        f"{subject(keyword, names)} does not hold numbers: its type is {dtype}. Convert it, "
        f"or choose another column with {option(keyword)}."
    )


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
