"""A test's statistics and labels, under the keys of the saved format."""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.api.bf.cells import Cells
from posterity.api.saving.fields import Fields
from posterity.statistics.vectors import Scatter, Tallies
from posterity.tables.groups import rank_labels
from posterity.tables.memory import comparable

_MOST_AXES = 16


def store_cells(cells: Cells) -> dict[str, Any]:
    """Everything but the rows, and the kind of frame that they came in."""
    if isinstance(cells.statistics, dict):
        reported = {name: values.reshape(cells.shape) for name, values in cells.statistics.items()}
        return {"reported": reported, "paired": cells.paired}
    return {
        "rows_read": int(cells.rows_read),
        "rows_used": int(cells.rows_used),
        "notes": list(cells.notes),
        "shape": list(cells.shape),
        "labels": dict(cells.labels),
        "levels": list(cells.levels),
        "statistics": cells.statistics,
        "paired": cells.paired,
        "order": list(cells.order),
        "unpaired": cells.unpaired,
    }


def restore_cells(stored: Fields, kind: type, axes: tuple[int | None, ...]) -> Cells:
    """The inverse of `store_cells`, for statistics with these axes after that of the tests."""
    statistics: Any = stored.get("statistics", kind)
    shape = stored.get("shape", list)
    lengths = len(shape) < _MOST_AXES and all(type(n) is int and n > 0 for n in shape)
    stored.require(lengths, "shape", "be lengths")
    found = statistics.counts.shape if kind is Tallies else statistics.batch_shape
    wanted = (prod(shape), *axes)
    fits = len(found) == len(wanted) and all(
        n in (None, m) for n, m in zip(wanted, found, strict=True)
    )
    fits = fits and all(found) and (kind is not Scatter or statistics.mean.shape[-1] == 2)
    stored.require(fits, "statistics", "have this test's shape")

    named = stored.part("labels")
    named.only(*(("within",) if "within" in named.values else ("x", "y")))
    stored.require(len(shape) == 1 or not named.values, "labels", "name a flat batch")
    labels = {key: _labels(named, key, found[0], key == "within") for key in named.values}
    listed = Fields({str(i): v for i, v in enumerate(stored.get("levels", list))}, "summary.levels")
    stored.require(len(listed.values) in (0, len(axes)), "levels", "label every axis, or none")
    levels = tuple(_labels(listed, key, found[1 + int(key)], True) for key in listed.values)

    read, used = stored.row_counts()
    return Cells(
        statistics,
        tuple(shape),
        read,
        used,
        labels,
        levels,
        stored.texts("notes"),
        order=stored.texts("order"),
        paired=stored.get("paired", bool),
        unpaired=None if stored["unpaired"] is None else stored.count("unpaired"),
    )


def _labels(stored: Fields, key: str, count: int, distinct: bool) -> NDArray[Any]:
    labels = stored.labels(key, (count,))
    different = len(np.unique(rank_labels(comparable(labels, key))[1]))
    stored.require(different == count or not distinct, key, "name each group once")
    return labels
