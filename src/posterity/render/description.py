"""What a result says, as plain data. Every rendering reads this and computes no statistics."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import NDArray

Method = Literal["closed form", "quadrature", "laplace", "plug-in", "search"]
Kind = Literal["label", "count", "number", "probability"]


@dataclass(frozen=True)
class Column:
    """One column of a table.

    Attributes:
        name: Its key in JSON, frames and files.
        values: One per row. A masked entry, or one that is not finite, has no value to report.
        kind: How to print it. Labels are users' text and are never interpreted.
        heading: What people read above it, where that is not `name`: the user's own column name.
        brief: Whether it belongs in the short table that a terminal shows.
    """

    name: str
    values: NDArray[Any]
    kind: Kind = "number"
    heading: str | None = None
    brief: bool = True


@dataclass(frozen=True)
class Table:
    """Columns of equal length, under a JSON key (`name`) and a title for people."""

    name: str
    title: str
    columns: tuple[Column, ...]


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
