"""The limit on groups, and how a table is seen to pass it before any memory is spent on them."""

from collections.abc import Iterable, Mapping
from typing import Any

import narwhals as nw

from posterity.errors import InputError, option
from posterity.tables.backends import Frame, backend_of

MOST_GROUPS = 5_000_000
_LOOKS = (2**17, 2**18, 2**23, 2**26, 2**29, 2**32)
_COUNTED = 2**18  # past this many rows, only a sample of the labels is counted
_SAMPLING_ERROR = 1.03
_LONGEST_RUN = 200


def require_few_groups(count: float, keys: Iterable[str], names: Mapping[str, Any]) -> None:
    """Refuse more groups than the limit. `names` has the column of each keyword."""
    if count > MOST_GROUPS:
        columns = " and ".join(dict.fromkeys(repr(names[key]) for key in keys if key in names))
        raise InputError(
            f"Grouping by {columns} makes more than {MOST_GROUPS:,} groups, which is the limit. "
            "A column that identifies rows makes a group of each: choose one with fewer labels."
        )


def require_few_rows(rows: Frame) -> None:
    """Refuse a lazy table whose rows are to be the groups, if they are too many."""
    backend = backend_of(rows)
    if backend.fetch(backend.start(rows, MOST_GROUPS + 1).select(n=nw.len()))["n"][0] > MOST_GROUPS:
        raise InputError(
            f"Without {option('by')} each row is a group, and the table has more than "
            f"{MOST_GROUPS:,}, which is the limit. Name the column of labels with {option('by')}."
        )


def foreseen_groups(labels: Frame) -> float:
    """About how many distinct rows a lazy frame has at least, found in little memory.

    It looks at ever more of the first rows, for as long as new labels come at an undiminished rate.
    So it reads little of an ordinary table, and of a column of ids only enough to pass the limit.
    """
    backend, rate = backend_of(labels), 0.0
    for rows in _LOOKS:
        step = max(rows // _COUNTED, 1)
        hashes = backend.hashed(backend.start(labels, rows))
        sample = nw.when(nw.col("hash") % step == 0).then(nw.col("hash")).otherwise(0)
        counts = hashes.select(sample=sample).group_by("sample").agg(rows=nw.len())
        found = backend.fetch(counts.select(nw.col("rows").sum(), distinct=nw.len()))
        groups, seen = step * int(found["distinct"][0]), found["rows"][0]
        if not groups or seen < rows or groups > MOST_GROUPS * _SAMPLING_ERROR:
            break
        if groups / seen < max(rate / _SAMPLING_ERROR, 1 / _LONGEST_RUN):
            break
        rate = groups / seen
    return groups / _SAMPLING_ERROR
