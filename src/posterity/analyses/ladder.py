"""Every method of pooling, side by side."""

from collections.abc import Callable, Mapping

import numpy as np

from posterity.analyses.hierarchy.groups import Groups
from posterity.analyses.hierarchy.pooling import Pooling
from posterity.analyses.shrink import estimates_of
from posterity.errors import InputError
from posterity.numerics.arrays import quiet
from posterity.render.description import Column, Table
from posterity.render.figure import Figure
from posterity.render.forest import interval_figure
from posterity.render.words import percent

_RUNGS = ("separate", "pooled", "james-stein", "ml2", "reml", "map2", "full")
_FOR_NORMAL_OUTCOMES = ("james-stein", "reml")


def climb(
    fit: Callable[[str], Pooling], *, is_normal: bool, has_covariates: bool
) -> tuple[dict[str, Pooling], tuple[str, ...]]:
    """Fit each method that suits the outcome. Also say why any had to be left out."""
    full, fits, notes = fit("full"), {}, []
    for method in _RUNGS[:-1]:
        if (method in _FOR_NORMAL_OUTCOMES and not is_normal) or (
            method == "james-stein" and has_covariates
        ):
            continue
        try:
            fits[method] = fit(method)
        except InputError as error:
            notes.append(f"The method {method} is left out. {error}")
    if on_boundary := [method for method, pooling in fits.items() if pooling.on_boundary]:
        notes.append(
            f"The estimated spread lies on its boundary under {' and '.join(on_boundary)}, so "
            "those intervals are too narrow."
        )
    return fits | {"full": full}, tuple(notes)


@quiet
def side_by_side(
    fits: Mapping[str, Pooling], tables: Mapping[str, Table], noun: str, level: float
) -> tuple[Table, Table]:
    """Each group's estimate by each method, and how much each method pools."""
    data = tables["full"].columns
    columns = list(data[: [column.name for column in data].index("raw") + 1])
    shrinkages, widths = [], []
    for method, table in tables.items():
        values, key = table.arrays, method.replace("-", "_")
        columns.append(Column(key, estimates_of(values, fits[method].headline)))
        columns += [Column(f"{key}_{end}", values[end], brief=False) for end in ("low", "high")]
        shrinkages.append(np.median(values["shrinkage"]))
        widths.append(np.median(values["high"] - values["low"]))
    summary = (
        Column("method", np.array(list(fits), dtype=object), "label"),
        Column("estimate", np.array([fit.headline for fit in fits.values()], object), "label"),
        Column("shrinkage", np.array(shrinkages), "probability"),
        Column("width", np.array(widths)),
    )
    title = f"A typical group's shrinkage, and the width of its {percent(level)} interval"
    return (
        Table("groups", f"Each group's {noun}, by each method", tuple(columns)),
        Table("methods", title, summary),
    )


def figure(
    groups: Groups, fits: Mapping[str, Pooling], tables: Mapping[str, Table], position: int
) -> Figure:
    """One group's estimate and interval by each method."""
    rows = [table.arrays for table in tables.values()]
    estimates = (
        estimates_of(row, fit.headline) for row, fit in zip(rows, fits.values(), strict=True)
    )
    return interval_figure(
        list(fits),
        [row["low"][position] for row in rows],
        [values[position] for values in estimates],
        [row["high"][position] for row in rows],
        groups.quantity,
        title=f"Each method, for {groups.name(position)}",
        caption=f"Each line spans a {percent(groups.level)} interval.",
        by="method",
    )
