"""A conjugate fit as plain parts, and each of its unknowns as a batch of single numbers."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from posterity.distributions.base import Distribution
from posterity.distributions.joint import Joint
from posterity.families.base import Family
from posterity.numerics.arrays import Floats, central_levels

_NOUNS = {"probabilities": "probability", "covariance": "variance"}


class Estimated(NamedTuple):
    """A fit, without the data it came from.

    Attributes:
        groups: The labels of the batch, or None if it is not worth naming.
    """

    family: Family[Any, Any]
    prior: Any
    statistics: Any
    posterior: Any
    categories: tuple[Any, ...] | None
    groups: NDArray[Any] | None

    def marginals(self, belief: Any) -> dict[str, Any]:
        """Each unknown of a prior or posterior, by noun; for a vector, along one more axis."""
        if not isinstance(belief, Joint):
            return {self.family.parameter: belief}
        parts = {
            name or self.family.parameter: belief._marginal(name)
            for name in belief._names or (None,)
        }
        return {
            _NOUNS.get(name, name): part._marginal(None) if isinstance(part, Joint) else part
            for name, part in parts.items()
        }

    def coordinates(self, size: int) -> NDArray[Any]:
        """The labels of a vector's categories or columns."""
        if self.categories is None:
            return np.arange(size)
        return np.fromiter(self.categories, object, size)

    def names(self, marginal: Distribution) -> NDArray[Any]:
        """What to call each member of one of the posterior's `marginals`, flattened."""
        if marginal.batch_shape == self.posterior.batch_shape:
            return np.full(marginal.size, "") if self.groups is None else self.groups
        inner = self.coordinates(marginal.batch_shape[-1])
        if self.groups is None:
            return inner
        outer = np.strings.add(self.groups.astype(str), ", ")
        return np.strings.add(outer[:, None], [str(label) for label in inner]).reshape(-1)

    def subject(self, noun: str, marginal: Distribution, position: int) -> str:
        """Such as "the rate of 'A'"."""
        name = str(self.names(marginal)[position])
        return f"the {noun} of {name!r}" if name else f"the {noun}"


def central(marginal: Distribution, level: float) -> Floats:
    """The low end, median and high end of each member, shaped (3, members)."""
    return marginal._quantiles(central_levels(level)).reshape(3, marginal.size)
