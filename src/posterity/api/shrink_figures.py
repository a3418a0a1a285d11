"""Which figures a result of `shrink` offers."""

from collections.abc import Callable
from functools import partial

import numpy as np

from posterity.analyses.hierarchy import figures
from posterity.analyses.hierarchy.groups import Groups
from posterity.analyses.shrink import coefficient_tables
from posterity.api.labels import position_of
from posterity.distributions.figures import RegionKind
from posterity.distributions.point import Point
from posterity.numerics.arrays import quiet
from posterity.render.description import Table
from posterity.render.figure import Figure, Figures


def figures_of(groups: Groups, table: Table) -> Figures:
    """The groups, then their population. A hyperparameter that is one number has no figure."""
    pooling = groups.pooling

    def one_group(group: object = None, region: RegionKind = "central") -> Figure:
        return figures.one_group(groups, chosen_group(groups, table, group), region)

    offered: dict[str, Callable[..., Figure]] = {
        "intervals": partial(figures.intervals, groups, table),
        "shrinkage": partial(figures.shrinkage, groups, table),
        "funnel": partial(figures.funnel, groups),
        "group": one_group,
    }
    if pooling.population is not None:
        offered["population"] = partial(figures.population, groups)
    for name, distribution in pooling.hyper.items():
        if not isinstance(distribution, Point):
            offered[name] = partial(figures.hyperparameter, groups, name)
    if pooling.regression is not None:
        offered["coefficients"] = lambda: figures.coefficients(
            groups, *coefficient_tables(pooling, groups.level)
        )
    return offered


@quiet
def chosen_group(groups: Groups, table: Table, label: object) -> int:
    """Where the group with this label is. By default, the one that moved furthest."""
    if label is not None:
        return position_of(label, groups.labels, "group")
    values = table.arrays
    return int(np.nan_to_num(abs(values["median"] - values["raw"])).argmax())
