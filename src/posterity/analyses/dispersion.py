"""How much more counts vary from row to row than binomial or Poisson ones can."""

from typing import NamedTuple, Self

import numpy as np
from scipy import special

from posterity.numerics.arrays import Floats
from posterity.statistics import Events, Trials
from posterity.statistics.dispersion import EventRows, TrialRows

_ROUNDING = 1e-13


class Dispersion(NamedTuple):
    """The variance of a total as its rows show it, against the model's.

    Attributes:
        ratio: The one over the other, or NaN where the rows cannot tell.
        dof: Its degrees of freedom. Rows of unequal sizes are worth fewer.
        rarer: The count of events, or of the rarer outcome.
        pairs: How many pairs of those the model expects to fall in the same row.
    """

    ratio: Floats
    dof: Floats
    rarer: Floats
    pairs: Floats

    @classmethod
    def of(cls, counts: TrialRows | EventRows) -> Self:
        """That of each member of the batch."""
        if isinstance(counts, TrialRows):
            y, x, bound = counts.successes, counts.trials, counts.failures / counts.trials
            rarer = np.minimum(y, x - y)
        else:
            y, x, bound, rarer = counts.events, counts.exposure, np.ones(()), counts.events
        rate, rows = y / x, x * x / counts.xx
        scatter = counts.yy * (1 - _ROUNDING) - rate * (2 * counts.xy - rate * counts.xx)
        return cls(
            scatter / (y * bound * (1 - 1 / rows)), rows - 1, rarer, rarer * rarer / rows / 2
        )

    def pooled(self) -> "Dispersion":
        """One for all the groups along the last axis."""
        tells = np.isfinite(self.ratio) & (self.dof > _ROUNDING)
        weighed, dof, rarer, pairs = np.where(tells, (self.ratio * self.dof, *self[1:]), 0).sum(-1)
        return Dispersion(weighed / dof, dof, rarer, pairs)

    def chance(self) -> Floats:
        """That of so large a ratio. Where counts are rare, the excess is a count of pairs."""
        excess = 0.5 * self.rarer * np.maximum(self.ratio - 1, 0)
        usual = special.chdtrc(self.dof, self.dof * self.ratio)
        return np.asarray(np.maximum(usual, special.gammainc(self.pairs + excess, self.pairs)))

    def widened(self, level: float) -> Floats:
        """The ratio, raised until a normal tail at `level` is Student's for so few rows."""
        doubt = special.stdtrit(self.dof, level) / special.ndtri(level)
        return np.asarray(self.ratio * doubt**2)


def discounted(counts: Trials | Events, factors: Floats | float) -> Trials | Events:
    """The totals alone, over a factor for each member of the first axis.

    Counts with φ times the model's variance tell as much as 1/φ times as many that follow it.
    """
    kind = Trials if isinstance(counts, Trials) else Events
    return kind(*((getattr(counts, name).T / factors).T for name in kind.__match_args__))
