"""What the comparison needs to know about a kind of outcome."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from scipy import special

from posterity.analyses.compare.doubts import Doubt
from posterity.distributions.continuous import Continuous
from posterity.distributions.links import Link
from posterity.numerics.arrays import Floats, Indices, Mask
from posterity.render.description import Kind
from posterity.statistics import Statistic

S = TypeVar("S", bound=Statistic)

POOLED = "a weak pooled prior"
"""The name of a prior that is worth one count or one value, and is centred on all arms' data."""


class OwnPrior(NamedTuple):
    """One arm's prior, which replaces the one that the arms share."""

    arm: int
    label: object
    prior: object


class Observed(NamedTuple):
    """A column of the data themselves, shaped like the grid."""

    name: str
    values: Floats
    kind: Kind = "number"


@dataclass(frozen=True, eq=False)
class Metric(ABC, Generic[S]):
    """Statistics shaped (experiments, arms), and the user's `prior=` for each arm.

    Attributes:
        observed: Which cells have any data.
        noun: What each arm's unknown is called in a sentence.
    """

    statistics: S
    observed: Mask
    prior: object = None
    own_priors: tuple[OwnPrior, ...] = ()

    noun: ClassVar[str]

    @property
    @abstractmethod
    def posterior(self) -> Continuous:
        """Each arm's unknown. Arms are independent, and a cell that is not usable means nothing."""

    @property
    def centred(self) -> Continuous:
        """The posterior less a constant in each row, so that an offset costs no digits."""
        return self.posterior

    def _under_priors(self, posterior_under: Callable[[object], Continuous]) -> Continuous:
        shared = posterior_under(self.prior)
        if not self.own_priors:
            return shared
        from posterity.analyses.compare.arm_priors import with_arms_replaced

        own = {arm: posterior_under(prior)[:, arm, None] for arm, _, prior in self.own_priors}
        return with_arms_replaced(shared, own)

    @abstractmethod
    def words(self) -> tuple[str, str]:
        """The likelihood and the prior."""

    @abstractmethod
    def columns(self) -> list[Observed]:
        """The data, for the table of results."""

    @abstractmethod
    def other_priors(self) -> dict[str, object]:
        """Reasonable priors by their names in a sentence, the default first."""

    @abstractmethod
    def prior_tail(self, arms: Indices, given: object) -> Floats | None:
        """For some arms, the chance of data this far to either side, if `given` predicts any."""

    @property
    def is_informed(self) -> bool:
        """Whether the user gave any prior."""
        return self.prior is not None or bool(self.own_priors)

    @property
    def units(self) -> Floats | None:
        """How many units, such as users, each arm was given, if the data say."""
        return None

    def faults(self) -> list[Doubt]:
        """Cells that have no posterior."""
        return []

    def doubts(self, leading: Mask, lower_is_better: bool) -> list[Doubt]:
        """Cells whose posterior should not name a winner. `leading` marks each row's best."""
        return []

    def scarcity(self) -> list[Doubt]:
        """Rows with too few counts to tell which arm is ahead, though they bound the gap."""
        return []

    def levels(self) -> tuple[Floats, Floats]:
        """Each `centred` arm as an estimate on its link scale, and that estimate's variance."""
        return normal_levels(self.centred, self.centred._link)

    def levels_near(self, mean: Floats, variance: Floats) -> tuple[Floats, Floats] | None:
        """Better `levels`, if they depend on where the true ones are believed to lie."""
        return None

    def rough(self) -> Mask:
        """Cells with too little data for a normal approximation on the link scale."""
        return np.zeros_like(self.observed)

    @cached_property
    def usable(self) -> Mask:
        """Which cells have a posterior."""
        usable = self.observed
        for fault in self.faults():
            usable = usable & ~fault.cells
        return usable


def normal_levels(arms: Continuous, link: Link) -> tuple[Floats, Floats]:
    """Each arm's median on a link scale, and the variance of a normal that is as wide as it."""
    centre, low, high = link.to_real(arms._quantiles(special.ndtr(np.array([0.0, -2.0, 2.0]))))
    return centre, ((high - low) / 4) ** 2
