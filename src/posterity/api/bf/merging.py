"""The statistics of two data sets as those of one, with tests and groups matched by label."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.api.bf.cells import Cells, limited, mapped
from posterity.api.saving.labels import joined_labels
from posterity.api.saving.merging import merge_notes
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, Indices
from posterity.statistics.dispersion import EventRows, TrialRows
from posterity.tables.groups import rank_labels

_DISTINCT = "The subjects in each set of rows were taken to be different ones."
_TOLERANCE = 1e-6

_Axis = tuple[NDArray[Any], Indices, Indices]
"""The labels of both data sets, and where those of each are among them."""


def merged(first: Cells, second: Cells) -> Cells:
    """What one reading of both sets of rows would give."""
    _require_alike(first, second)
    first, second = _with_rows_like(first, second), _with_rows_like(second, first)
    within = [_joined(first.labels[k], second.labels[k]) for k in first.labels.keys() & {"within"}]
    groups = [_joined(*pair) for pair in zip(first.levels, second.levels, strict=True)]
    axes = dict(zip(range(1 - len(within), 1 + len(groups)), within + groups, strict=True))
    limited(tuple(len(axis[0]) for axis in axes.values()), ["within"] * len(within) or ["by"])
    one, other = (
        _spread(cells.statistics, axes, side) for side, cells in ((1, first), (2, second))
    )
    if (shapes := [next(iter(vars(each).values())).shape for each in (one, other)])[0] != shapes[1]:
        raise InputError(
            "The two data sets have different numbers of tests, samples or categories, and no "
            "labels to match them by. Give both in the same shape."
        )
    subjects = None if first.unpaired is None else first.unpaired + (second.unpaired or 0)
    return replace(
        first,
        statistics=one + other,
        shape=within[0][0].shape if within else first.shape,
        rows_read=first.rows_read + second.rows_read,
        rows_used=first.rows_used + second.rows_used,
        labels={"within": within[0][0]} if within else first.labels,
        levels=tuple(axis[0] for axis in groups),
        notes=merge_notes(first.notes + second.notes + (_DISTINCT,) * (subjects is not None)),
        unpaired=subjects,
        parts=first.parts + second.parts if first.parts and second.parts else (),
    )


def _require_alike(first: Cells, second: Cells) -> None:
    if isinstance(first.statistics, dict) or isinstance(second.statistics, dict):
        raise InputError(
            "A reported t or r leaves out the means, so no data can be added to it. Test the rows "
            "themselves, or give a t-test means and sds."
        )
    if first.unpaired and second.unpaired:
        raise InputError(
            "Both sets of rows have subjects with only one measurement, and statistics cannot "
            "pair those up. Test all the rows at once."
        )
    one, other = (
        (
            (cells.paired, cells.unpaired is None, cells.order, len(cells.levels)),
            {k: None if k == "within" else list(v) for k, v in cells.labels.items()},
            None if "within" in cells.labels else cells.shape,
        )
        for cells in (first, second)
    )
    if one != other:
        raise InputError(
            "The two data sets differ in their pairing, their labels or the shape of their batch. "
            "Give both in the same way."
        )


def _with_rows_like(cells: Cells, other: Cells) -> Cells:
    """Bare totals join counts that were read by row as one row each."""
    kind = type(other.statistics)
    if kind not in (TrialRows, EventRows) or isinstance(cells.statistics, kind):
        return cells
    return replace(cells, statistics=kind(**kind.of_rows(cells.statistics.fields)))


def _joined(first: NDArray[Any], second: NDArray[Any]) -> _Axis:
    """Labels keep their order, which shares may follow, unless there are new ones."""
    both = joined_labels(first, second, "the groups")
    labels, places = rank_labels(both)
    if len(labels) == len(first):
        labels, places = both[: len(first)], np.argsort(places[: len(first)])[places]
    return labels, places[: len(first)], places[len(first) :]


def _spread(statistics: Any, axes: dict[int, _Axis], side: int) -> Any:
    """With an empty statistic for each label that only the other side has."""

    def padded(field: Floats) -> Floats:
        for axis, joint in axes.items():
            wider = np.zeros((*field.shape[:axis], len(joint[0]), *field.shape[axis + 1 :]))
            wider[*[slice(None)] * axis, joint[side]] = field
            field = wider
        return field

    return mapped(statistics, padded)


def attached(cells: Cells, again: Cells) -> Cells:
    """A summary with its rows, which must be those that it was made from."""
    if again.rows_used != cells.rows_used or not are_close(cells.statistics, again.statistics):
        raise InputError(
            f"{option('data')} does not have the statistics of this result. Give all of its rows, "
            "and no others."
        )
    same_kind = type(cells.statistics) is type(again.statistics)  # rows tell more than totals
    statistics = (cells if same_kind else again).statistics
    return replace(cells, statistics=statistics, parts=again.parts, levels=again.levels)


def are_close(first: Any, second: Any) -> bool:
    """Whether two summaries differ by no more than rounding."""
    fields, others = vars(first), vars(second)
    spread = np.sqrt(abs(fields.get("squares", fields.get("products", np.zeros(1)))).max())
    return all(
        values.shape == others[name].shape
        and abs(values - others[name]).max()
        <= _TOLERANCE * (spread + 1e-6 * abs(values).max() if name == "mean" else abs(values).max())
        for name, values in fields.items()
        if name in others
    )
