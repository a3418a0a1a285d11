"""What a result says, as plain data. Every rendering reads this and computes no statistics."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from posterity.render.figure import Figures

Method = Literal["closed form", "quadrature", "laplace", "plug-in", "search"]
Kind = Literal["label", "count", "number", "probability", "change"]


@dataclass(frozen=True)
class Column:
    """One column of a table.

    Attributes:
        name: Its key in JSON, frames and files.
        values: One per row. A masked entry, or one that is not finite, has no value to report.
        kind: How to print it. Labels are users' text and are never interpreted. A change is
            relative, so 0.175 reads +17.5%.
        heading: What people read above it, where that is not `name`: the user's own column name.
        brief: Whether it belongs in the short table that a terminal shows.
    """

    name: str
    values: NDArray[Any]
    kind: Kind = "number"
    heading: str | None = None
    brief: bool = True

    def plain(self, rows: slice | list[int] = slice(None)) -> list[Any]:
        """The values at `rows` as Python's own text and numbers, and None where there is none."""
        values = self.values[rows]
        items: list[Any] = values.tolist()  # a masked entry becomes None
        if values.dtype.kind in "iubU":
            return items
        if values.dtype.kind == "f" and self.kind != "count" and np.isfinite(values).all():
            return items
        return [plain_value(item, whole=self.kind == "count") for item in items]


@dataclass(frozen=True)
class Table:
    """Columns of equal length, under a JSON key (`name`) and a title for people."""

    name: str
    title: str
    columns: tuple[Column, ...]

    @property
    def length(self) -> int:
        """The number of rows."""
        return len(self.columns[0].values)

    @property
    def arrays(self) -> dict[str, NDArray[Any]]:
        """Each column's values, by its name."""
        return {column.name: column.values for column in self.columns}


def interval_table(
    name: str, title: str, key: str, labels: Iterable[str], ends: ArrayLike
) -> Table:
    """Medians and intervals, from a row of (low, median, high) for each label."""
    low, median, high = np.reshape(ends, (-1, 3)).T
    named = Column(key, np.array(list(labels), dtype=object), "label")
    columns = named, Column("median", median), Column("low", low), Column("high", high)
    return Table(name, title, columns)


@dataclass(frozen=True)
class Description:
    """A whole result. The first table is the main one, which `.table()` and `--output` give.

    Attributes:
        analysis: The verb that made it.
        finding: One to three plain sentences.
        likelihood: The sampling model, in words.
        prior: Every prior, in words.
        error: The estimated largest absolute error in a reported probability.
        values: Further top-level JSON keys, such as `level` and `log_evidence`.
        figures: The pictures, which cost nothing until one is asked for.
    """

    analysis: str
    finding: str
    tables: tuple[Table, ...]
    likelihood: str
    prior: str
    method: Method
    error: float
    rows_read: int
    rows_used: int
    notes: tuple[str, ...] = ()
    values: Mapping[str, str | float | bool | None] = field(default_factory=dict)
    figures: "Figures" = field(default_factory=dict)


def plain_value(value: object, *, whole: bool = False) -> str | float | bool | None:
    """Reduce a value to what JSON can hold. With `whole`, 3.0 becomes 3; a date becomes text."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        return int(value) if whole and value.is_integer() else value
    return value if value is None or isinstance(value, str | int) else str(value)
