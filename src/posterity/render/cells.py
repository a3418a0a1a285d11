"""A column's values as the text of table cells, with as many digits as it takes to read them."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import median_high
from typing import Any

from posterity.render.description import Column, Table
from posterity.render.grid import ELLIPSIS
from posterity.render.words import NO_VALUE, number, percent, plural, printable

_ESTIMATE_AND_INTERVAL = frozenset({"mean", "median", "low", "high"})
_TINY = 1e-15
_USUAL_DIGITS = 3
_MOST_DIGITS = 10  # values that differ only beyond this differ by rounding error
_MOST_LEADING_ZEROS = 5


def excerpt(table: Table, columns: Sequence[Column], most: int) -> tuple[str, list[list[str]]]:
    """The title and each column's cells. A table past `most` rows keeps its head and its tail."""
    if table.length <= most:
        return table.title, format_columns(columns, range(table.length))
    head, tail = (most + 1) // 2, most // 2
    rows = [*range(head), *range(table.length - tail, table.length)]
    cut = [[*cells[:head], ELLIPSIS, *cells[head:]] for cells in format_columns(columns, rows)]
    return f"{table.title} (first {head} and last {tail} of {plural(table.length, 'row')})", cut


def format_columns(columns: Sequence[Column], rows: Sequence[int]) -> list[list[str]]:
    """Give the cells of each column at the positions `rows`, touching no other row."""
    if columns[0].name == "parameter" and len(rows) > 1:  # each row has units of its own
        apart = (format_columns(columns, [row]) for row in rows)
        return [[cell for [cell] in cells] for cells in zip(*apart, strict=True)]
    shown = [column.plain(list(rows)) for column in columns]
    together: dict[tuple[str, str], list[Any]] = defaultdict(list)
    for column, values in zip(columns, shown, strict=True):
        together[_family(column)] += values
    cells = []
    for column, values in zip(columns, shown, strict=True):
        write = _writer(column, together[_family(column)])
        cells.append([NO_VALUE if value is None else write(value) for value in values])
    return cells


def _family(column: Column) -> tuple[str, str]:
    """An estimate and its interval are read against each other, so they share their digits."""
    if column.name in _ESTIMATE_AND_INTERVAL:
        return column.kind, "mean"
    return column.kind, column.name.removesuffix("_low").removesuffix("_high")


def _writer(column: Column, neighbours: Sequence[Any]) -> Callable[[Any], str]:
    match column.kind:
        case "label":
            return printable
        case "count":
            return "{:,}".format
        case "probability" if column.name.startswith("prob_"):
            # A posterior probability that is 0 or 1 as a float has seldom reached either.
            return lambda p: percent(min(max(p, _TINY), 1 - _TINY), keep_zeros=True)
        case "probability":
            return lambda p: percent(p, keep_zeros=True)
        case "change":
            write = _number_writer([abs(100 * x) for x in neighbours if x])
            return lambda x: f"{'+' if x > 0 else ''}{write(100 * x)}%"
        case "number":
            return _number_writer([abs(x) for x in neighbours if x])


def _number_writer(sizes: Sequence[float]) -> Callable[[float], str]:
    """Choose decimals that show three figures of a typical value and two of the values' range."""
    if not sizes:
        return number
    typical = _exponent(median_high(sizes))
    spread = max(sizes) - min(sizes)
    digits_to_separate = typical - _exponent(spread) + 2 if spread else 0
    digits = _USUAL_DIGITS
    if digits_to_separate <= _MOST_DIGITS:
        digits = max(digits, digits_to_separate)
    decimals = max(digits - 1 - typical, 0)

    def write(x: float) -> str:
        if typical < -_MOST_LEADING_ZEROS - 1:
            return number(x, digits)
        # A value far from the typical one would get too few figures, or too many to mean anything.
        if x and not 2 <= _exponent(abs(x)) + 1 + decimals <= digits + 3:
            return number(x, digits)
        return f"{x + 0.0:,.{decimals}f}"

    return write


def _exponent(size: float) -> int:
    return math.floor(math.log10(size))
