"""Statistics that hold a mean, and so do not merge by adding their fields."""

from typing import Self

import numpy as np

from posterity.statistics.base import Statistic


class Centred(Statistic):
    """A subclass overrides `pooled`, from which the sum of two follows."""

    def __add__(self, other: Self) -> Self:
        if type(other) is not type(self):
            return NotImplemented
        joint = np.broadcast(*vars(self).values(), *vars(other).values())
        stacked = {name: np.empty((2, *joint.shape)) for name in vars(self)}
        for name, both in stacked.items():
            both[0], both[1] = getattr(self, name), getattr(other, name)
        members = np.arange(joint.size)
        pairs = type(self)(**{name: both.ravel() for name, both in stacked.items()})
        pooled = pairs.pooled(np.concatenate([members, members]), joint.size)
        return pooled._map(lambda field: field.reshape(joint.shape))
