"""Beta, Gamma and Normal priors in one form: a mean, and the amount of data that each is worth."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from posterity.distributions.beta import Beta
from posterity.distributions.continuous import Continuous
from posterity.distributions.gamma import Gamma
from posterity.distributions.links import IDENTITY, LOG, LOGIT, Link
from posterity.distributions.normal import Normal
from posterity.families.base import Family
from posterity.families.binomial import BINOMIAL
from posterity.families.normal_mean import NORMAL_MEAN
from posterity.families.poisson import POISSON
from posterity.numerics.arrays import Floats
from posterity.statistics import Events, Statistic, Trials


class PseudoData(NamedTuple):
    """A conjugate family, whose *worth* is in trials, exposure, or precision.

    On the link's scale every member's log density has the slope worth · (mean - θ), and a unit of
    data has the variance dθ/dz (Diaconis and Ylvisaker 1979).

    Attributes:
        prior: Takes means and worths, and gives those members.
        stabilise: Maps θ to the scale on which a member's sd is near worth^(-1/2).
        restore: The inverse of `stabilise`.
    """

    family: Family[Any, Any]
    link: Link
    prior: Callable[[Floats, Floats], Continuous]
    stabilise: Callable[[Floats], Floats]
    restore: Callable[[Floats], Floats]


RATES = PseudoData(
    BINOMIAL,
    LOGIT,
    lambda mean, worth: Beta._of(mean * worth, (1 - mean) * worth),
    lambda rate: 2 * np.arcsin(np.sqrt(rate)),
    lambda z: np.sin(z / 2) ** 2,
)
COUNTS = PseudoData(
    POISSON,
    LOG,
    lambda mean, worth: Gamma._of(mean * worth, worth),
    lambda rate: 2 * np.sqrt(rate),
    lambda z: z * z / 4,
)
MEANS = PseudoData(
    NORMAL_MEAN, IDENTITY, lambda mean, worth: Normal._of(mean, worth**-0.5), np.asarray, np.asarray
)


def pseudo_data_for(statistics: Statistic) -> PseudoData:
    """The family that is conjugate to this outcome."""
    if isinstance(statistics, Trials):
        return RATES
    return COUNTS if isinstance(statistics, Events) else MEANS
