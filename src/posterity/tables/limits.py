"""How a lazy table is seen to have too many groups, before any memory is spent on them."""

import narwhals as nw

from posterity.tables.backends import Frame, backend_of

_LOOKS = (2**13, 2**14, 2**18, 2**23, 2**26, 2**29, 2**32)
_COUNTED = 2**18  # past this many rows, only a sample of the labels is counted
_SAMPLING_ERROR = 1.03
_LONGEST_RUN = 200


def foreseen_rows(rows: Frame, most: int) -> int:
    """How many rows a lazy frame has, or else some number above `most`."""
    backend = backend_of(rows)
    return int(backend.fetch(backend.start(rows, most + 1).select(rows=nw.len()))["rows"][0])


def foreseen_groups(labels: Frame, most: int) -> float:
    """About how many distinct rows a lazy frame has at least, found in little memory.

    It looks at ever more of the first rows, for as long as new labels come at an undiminished rate.
    So it reads little of an ordinary table, and of a column of ids only enough to pass the limit.
    """
    rate = 0.0
    for rows in _LOOKS:
        seen, groups = _census(labels, rows)
        if seen < rows or groups > most * _SAMPLING_ERROR:
            break
        if groups / seen < max(rate / _SAMPLING_ERROR, 1 / _LONGEST_RUN):
            break
        rate = groups / seen
    return groups / _SAMPLING_ERROR


def _census(labels: Frame, rows: int) -> tuple[int, int]:
    """How many first rows were seen, and about how many of them are distinct."""
    backend = backend_of(labels)
    labels = backend.start(labels, rows)
    if (step := max(rows // _COUNTED, 1)) > 1:
        sample = nw.when(nw.col("hash") % step == 0).then("hash").otherwise(0)
        labels = backend.hashed(labels).select(sample=sample)
    counts = labels.group_by(*labels.collect_schema().names()).agg(seen=nw.len())
    found = backend.fetch(counts.select(nw.col("seen").sum(), distinct=nw.len()))
    distinct = int(found["distinct"][0])
    return int(found["seen"][0]) if distinct else 0, step * distinct
