"""The one Narwhals reduction. It validates and groups in the engine; only groups come back."""

from collections.abc import Iterator
from functools import reduce
from operator import and_, or_
from typing import Any

import narwhals as nw
import numpy as np

from posterity.statistics import Statistic
from posterity.statistics.arrays import as_cells
from posterity.statistics.rules import enforce, subject
from posterity.tables.backends import Columns, Frame, backend_of, to_numpy
from posterity.tables.casts import as_integer, is_empty, typed
from posterity.tables.groups import Groups, gather
from posterity.tables.limits import foreseen_groups, foreseen_rows
from posterity.tables.memory import comparable, empty_cells, in_row, reduce_columns
from posterity.tables.request import MOST_GROUPS, Request

__all__ = ["Frame", "Source", "fetch", "reduce_source", "to_numpy"]

_HARMLESS = 100_000


class Source:
    """A table in an engine. Files override how they name and explain a faulty row.

    Attributes:
        most_groups: A bound on the number of groups, where one is known without reading.
    """

    most_groups = float("inf")

    def __init__(self, frame: Frame, names: dict[str, Any]) -> None:
        self.frame = frame
        self.names = names

    def used(self, *, numbered: bool = False) -> Frame:
        """The columns that keywords name, under those keywords.

        If `numbered`, rows will be known by their positions, in which a file counts no blank lines.
        """
        header = self.frame.collect_schema().names()
        frame, columns = backend_of(self.frame).columns(self.frame)
        return frame.select(**{key: columns[header.index(n)] for key, n in self.names.items()})

    def tidy(self, frame: Frame) -> Frame:
        """Clean the key columns. This follows grouping, where it costs least."""
        return frame

    def place(self, row: int) -> str:
        """Words for where a faulty row is. Raise instead if it has a cell that is unreadable."""
        return in_row(row)

    def count_blank(self, *, numbered: bool = False) -> int:
        """How many of the rows from `used` are empty in every column of the table."""
        frame, columns = backend_of(self.frame).columns(self.frame)
        blank = reduce(and_, map(is_empty, columns, frame.collect_schema().dtypes()))
        return int(fetch(frame.select(rows=as_integer(blank).sum()))["rows"][0] or 0)


def reduce_source(source: Source, request: Request) -> Groups:
    """Reduce a table where it lives."""
    if "subject" in request.keys:
        from posterity.tables.matched import reduce_matched

        return reduce_matched(source, request)
    require_room(source, request)
    if "by" not in request.keys:  # the rows are the groups, so they are what comes back
        columns = fetch(source.tidy(typed(source.used(numbered=True), request, source.names)))
        count_blank = source.count_blank
        return reduce_columns(
            request, source.names, columns, source.place, lambda _: count_blank(numbered=True)
        )

    for rows in _centred(typed(source.used(), request, source.names), request):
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


def require_room(source: Source, request: Request) -> None:
    """Refuse a lazy table that can be seen to have too many groups, before they are formed."""
    if source.most_groups <= MOST_GROUPS or isinstance(source.frame, nw.DataFrame):
        return
    most = max(request.most, _HARMLESS)
    if "by" not in request.keys:
        foreseen: float = foreseen_rows(source.used(numbered=True), most)
    elif keys := [key for key in request.keys if key in source.names]:
        foreseen = foreseen_groups(source.used().select(*keys), most)
    else:
        return
    if foreseen > most:  # fewer may be formed, and counted without those that prove empty
        request.require_few(foreseen, source.names)


def _centred(rows: Frame, request: Request) -> Iterator[Frame]:
    """The rows with a centre to take sums about: one for all, then if need be one a group."""
    measured = _centres(request)
    if not measured:
        yield rows
        return
    backend = backend_of(rows)
    floor = backend.least_centre ** (2 / request.kind.degree)
    head = fetch(backend.start(rows.select(*measured.values()).drop_nulls(), 1).head(1))
    first = {name: as_cells(head[keyword], keyword) for name, keyword in measured.items()}
    near = {name: float(x[np.isfinite(x) & (abs(x) >= floor)].sum()) for name, x in first.items()}
    yield rows.with_columns(**{name: nw.lit(x or floor, nw.Float64) for name, x in near.items()})

    least = {name: nw.col(keyword).min() for name, keyword in measured.items()}
    centres = rows.group_by(*request.keys).agg(**least)
    if floor:
        centres = centres.with_columns(
            **{n: nw.when(nw.col(n).abs() >= floor).then(n).otherwise(floor) for n in measured}
        )
    yield rows.join(centres, on=list(request.keys), how="left")


def _centres(request: Request) -> dict[str, str]:
    """The keyword that each centre belongs to, by the centre's name."""
    measured = (keyword for keyword in request.kind.centred if keyword in request.outcome)
    return dict(zip(("centre", "second_centre"), measured, strict=False))


def _sum_groups(source: Source, request: Request, rows: Frame) -> tuple[Columns, Statistic]:
    """Each group's keys and counts of rows, and its statistic."""
    kind, values = request.kind, {keyword: nw.col(keyword) for keyword in request.outcome}
    # One rule at a time, since a later one may overflow on what an earlier one refuses.
    faulty = nw.lit(0, nw.Int32)
    for rule in reversed(kind.rules(values)):
        faulty = nw.when(rule.broken_in(values)).then(nw.lit(1, nw.Int32)).otherwise(faulty)
    complete = reduce(and_, (~value.is_null() for value in values.values()))
    centre = list(_centres(request))
    summands = kind.summands(values | {name: nw.col(name) for name in centre}, nw.col("centre"))
    # One column makes each row one trial or one value, and `used` already counts those.
    ones = summands.keys() & {"trials", "count"} if len(values) == 1 else set()
    summands = _of_valid_rows({k: x for k, x in summands.items() if k not in ones}, rows, request)
    # PyArrow and Dask refuse compound aggregations, so derive every column first.
    derived = rows.with_columns(faulty=faulty, used=as_integer(complete)).select(
        *request.keys, *centre, "faulty", "used", **summands
    )
    sums = derived.group_by(*request.keys).agg(
        nw.col("used", *summands).sum(), nw.col("faulty", *centre).max(), read=nw.len()
    )
    sums = source.tidy(sums.head(MOST_GROUPS + 1) if source.most_groups > MOST_GROUPS else sums)
    found = fetch(sums.sort(*request.keys) if backend_of(sums).local else sums)
    if len(found["read"]) > MOST_GROUPS:
        request.require_few(len(found["read"]), source.names)
    if found["faulty"].any():
        _explain_fault(source, request, faulty == 1)
    found |= {name: as_cells(found[name], name) for name in (*summands, *centre)}
    found |= {name: found["used"].astype(np.float64) for name in ones}
    with np.errstate(all="ignore"):  # groups without a usable row are dropped later
        return found, kind.of_sums(found)


def _of_valid_rows(summands: dict[str, Any], rows: Frame, request: Request) -> dict[str, Any]:
    """Summands that are null in incomplete rows, and are not computed where that might raise."""
    masks = [nw.col("used") == 1] if len(request.outcome) > 1 else []  # one null spreads by itself
    if not backend_of(rows).quiet:
        masks.append(nw.col("faulty") == 0)
    return {name: nw.when(*masks).then(x) if masks else x for name, x in summands.items()}


def fetch(frame: Frame) -> Columns:
    """Run a query and bring its columns to NumPy."""
    return backend_of(frame).fetch(frame)


def _explain_fault(source: Source, request: Request, faulty: nw.Expr) -> None:
    """Fetch the first faulty row alone, and let the rules word the error."""
    rows = typed(source.used(numbered=True), request, source.names)
    if (backend := backend_of(rows)).local:
        first = fetch(backend.numbered(rows).filter(faulty).sort("row").head(1))
        place = source.place(int(first["row"][0]))
    else:  # rows have no positions there, so labels are the way to find it
        first = fetch(rows.filter(faulty).head(1))
        keys = [key for key in request.keys if key in source.names]
        labels = (f"{source.names[key]!r} is {first[key].tolist()[0]!r:.60}" for key in keys)
        place = f" in a row where {' and '.join(labels)}" if keys else " in a row"
    values = {keyword: as_cells(first[keyword], keyword) for keyword in request.outcome}
    enforce(request.kind.rules(values), values, lambda _: place, source.names)
