"""Each challenger against the control."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from posterity.distributions.base import Distribution
from posterity.distributions.best import Ranking, rank
from posterity.distributions.continuous import Continuous
from posterity.distributions.pairs import difference, ratio
from posterity.numerics.arrays import Floats, Indices, Mask, quiet

NEGLIGIBLE = 1e-3
"""The chance of a control at or below zero that a lift can bear."""


def lift(arm: Distribution, control: Distribution) -> Distribution:
    """The distribution of arm / control - 1."""
    return difference(ratio(arm, control), 1.0)


@quiet
def is_positive(control: Distribution) -> Mask:
    """Whether a control is far enough above zero for a lift over it to mean something."""
    return np.asarray(control._tail(np.zeros(control.batch_shape), False) <= NEGLIGIBLE)


@dataclass(frozen=True, eq=False)
class Contrasts:
    """Answers shaped like the grid, computed on first use; NaN where a cell is no challenger.

    Attributes:
        arms: Every arm's distribution.
        centred: The same, less any constant in each row.
        challengers: The usable cells in rows whose control is usable, other than the control's.
    """

    arms: Continuous
    centred: Continuous
    challengers: Mask
    control: int
    lower_is_better: bool

    @cached_property
    def _positions(self) -> Indices:
        """Each challenger's flat position, and its control's, shaped (challengers, 2)."""
        own = np.flatnonzero(self.challengers)
        return np.stack([own, own - own % self.challengers.shape[1] + self.control], axis=1)

    def _on_grid(self, values: Floats, positions: Indices | None = None) -> Floats:
        grid = np.full((*values.shape[:-1], self.challengers.size), np.nan)
        grid[..., self._positions[:, 0] if positions is None else positions] = values
        return grid.reshape(values.shape[:-1] + self.challengers.shape)

    @cached_property
    def _duels(self) -> Ranking:
        pairs = self.centred._take(self._positions)
        return rank(pairs, np.ones(pairs.batch_shape, dtype=bool), self.lower_is_better)

    @property
    def error(self) -> float:
        """The largest estimated error in `prob_better`."""
        return self._duels.error

    @property
    def prob_better(self) -> Floats:
        """The probability of beating the control."""
        return self._on_grid(self._duels.prob_best[:, 0])

    @property
    def losses(self) -> Floats:
        """The expected loss from shipping the challenger, and then from keeping the control."""
        return self._on_grid(self._duels.expected_loss.T)

    @cached_property
    def _difference(self) -> Distribution:
        return difference(*(self.centred._take(side) for side in self._positions.T))

    def prob_worse_by(self, margin: float) -> Floats:
        """The probability of being worse than the control by more than a margin."""
        beyond = self._difference.sf if self.lower_is_better else self._difference.cdf
        return self._on_grid(beyond(margin if self.lower_is_better else -margin))

    def prob_within(self, margin: float) -> Floats:
        """The probability of being closer to the control than a margin."""
        low, high = self._difference.cdf([[-margin], [margin]])
        return self._on_grid(np.maximum(high - low, 0.0))

    @quiet
    def difference_quantiles(self, levels: Floats) -> Floats:
        """Quantiles of challenger - control, along a new first axis."""
        return self._on_grid(self._difference._quantiles(levels))

    @cached_property
    def has_lift(self) -> Mask:
        """The challengers whose control is surely positive."""
        return self.challengers & is_positive(self.arms[:, self.control])[:, None]

    @quiet
    def lift_quantiles(self, levels: Floats) -> Floats:
        """Quantiles of challenger / control - 1, where there is a lift."""
        own, control = self._positions[self.has_lift[self.challengers]].T
        quantiles = lift(self.arms._take(own), self.arms._take(control))._quantiles(levels)
        return self._on_grid(quantiles, own)
