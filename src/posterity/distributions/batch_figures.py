"""What a distribution's own `plot` shows, whether it holds one member or a million."""

import numpy as np

from posterity.distributions.base import Distribution
from posterity.distributions.figures import (
    MOST_CURVES,
    RegionKind,
    density_figure,
    region_ends,
    region_name,
)
from posterity.errors import InputError
from posterity.numerics.arrays import quiet
from posterity.render.figure import MOST_INTERVALS, Figure, evenly
from posterity.render.forest import interval_figure

_LONGEST_NAME = 45


@quiet
def batch_figure(
    batch: Distribution, level: float, region: RegionKind, prior: Distribution | None, label: str
) -> Figure:
    """A few members as densities and more as intervals, named by their positions."""
    if prior is not None and (not isinstance(prior, Distribution) or prior.batch_shape):
        raise InputError("prior must be a single distribution. Pick one of a batch, as with d[0].")
    if batch.size == 0:
        raise InputError("This batch holds no distributions, so there is nothing to plot.")
    shown = region_name(level, region)
    positions = evenly(batch.size, MOST_INTERVALS)
    members = batch._take(positions)
    names = [f"{label}{_subscript(position, batch.batch_shape)}" for position in positions]
    if batch.size <= MOST_CURVES:
        name = " ".join(repr(batch).split())
        is_telling = batch.size == 1 and len(name) <= _LONGEST_NAME and not name.startswith("<")
        vague = "The distribution" if batch.size == 1 else "Each member"
        title = f"{name if is_telling else vague}, with its {shown}"
        curves = dict(zip(names, members, strict=True))
        return density_figure(curves, "value", title=title, level=level, region=region, prior=prior)
    title = f"The median and {shown}"
    if len(positions) < batch.size:
        title += f" of {len(positions)} of the {batch.size:,} members, evenly spaced"
    return interval_figure(names, *region_ends(members, level, region), "value", title=title)


def _subscript(position: int, shape: tuple[int, ...]) -> str:
    return str([int(i) for i in np.unravel_index(position, shape)]) if shape else ""
