"""Members of a location and scale family, some of which may have no spread."""

from collections.abc import Callable

import numpy as np

from posterity.distributions.base import Distribution
from posterity.distributions.mixture import Mixture
from posterity.distributions.point import Point
from posterity.numerics.arrays import Floats


def spread_or_point(
    family: Callable[[Floats, Floats], Distribution], centre: Floats, scale: Floats
) -> Distribution:
    """``family(centre, scale)``, but a point wherever the scale is zero."""
    spread = family(centre, np.where(scale > 0, scale, 1.0))
    if scale.all():
        return spread
    return Mixture([spread, Point._of(centre)], np.stack([scale > 0, scale == 0], axis=-1))
