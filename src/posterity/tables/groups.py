"""Labelled statistics, and the one order in which groups are reported."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from posterity.statistics import Statistic

Labels = dict[str, NDArray[Any]]


class Groups(NamedTuple):
    """What every reader returns.

    Attributes:
        sizes: The number of rows in each group, or None if each is one row.
        names: The table's name for each keyword that is one of its columns.
        notes: What the reader assumed or left out.
        held_back: Rows of totals that it left out, which `rows_read` does not count.
    """

    statistics: Statistic
    labels: Labels
    sizes: NDArray[Any] | None
    names: dict[str, Any]
    rows_read: int
    rows_used: int
    notes: tuple[str, ...] = ()
    held_back: int = 0


def gather(
    statistics: Statistic, labels: Labels, rows: NDArray[Any] | None = None
) -> tuple[Statistic, Labels, NDArray[Any]]:
    """Merge entries whose labels are all equal, and sort them by each label in turn.

    Also count the rows in each group. An entry is one row, unless `rows` says how many.
    """
    (first, codes), *others = (rank_labels(values) for values in labels.values())
    distinct = [first]
    for values, ranks in others:
        pairs, codes = rank_labels(codes * len(values) + ranks)
        outer, inner = np.divmod(pairs, len(values))
        distinct = [*(column[outer] for column in distinct), values[inner]]
    size = len(distinct[0])
    labels = dict(zip(labels, distinct, strict=True))
    return statistics.pooled(codes, size), labels, np.bincount(codes, rows, size)


def rank_labels(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The distinct values in order, and the index of each value among them."""
    if values.dtype.kind in "OUT":
        return _rank_text(values.astype(object, copy=False))
    if _increasing(values):
        return values.copy(), np.arange(len(values))
    if values.dtype.kind == "i":
        low = int(values.min())
        if int(values.max()) - low < 4 * len(values):  # counting beats sorting
            offsets = values.astype(np.intp, copy=False) - low
            present = np.bincount(offsets) > 0
            return np.flatnonzero(present) + low, (np.cumsum(present) - 1)[offsets]
    return np.unique(values, return_inverse=True)


def _rank_text(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    if _increasing(values):
        distinct, codes = values.copy(), np.arange(len(values))
    else:
        cells = values.tolist()
        index = {label: i for i, label in enumerate(sorted(dict.fromkeys(cells)))}
        distinct = np.fromiter(index, object, len(index))
        codes = np.fromiter(map(index.__getitem__, cells), np.intp, len(cells))
    try:
        numbers = distinct.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        return distinct, codes
    if not np.isfinite(numbers).all():  # "nan" and "inf" are words
        return distinct, codes
    order = np.argsort(numbers, kind="stable")  # "001" and "01" tie, and keep their text order
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))
    return distinct[order], ranks[codes]


def _increasing(values: NDArray[Any]) -> bool:
    head = values[:16]  # settles most unsorted input without a full pass
    return bool((head[1:] > head[:-1]).all() and (values[1:] > values[:-1]).all())
