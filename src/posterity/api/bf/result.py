"""What every Bayes-factor test returns."""

import numpy as np
from numpy.typing import NDArray

from posterity.analyses.select import strength
from posterity.api.result import Result
from posterity.numerics.arrays import Floats, quiet
from posterity.numerics.special import expit


class BayesFactor(Result):
    """The evidence for an alternative H1 against a null H0. A subclass adds `describe`.

    Attributes:
        log_bf: The natural log of the Bayes factor of H1 against H0, an array for a batch.
        error: The estimated largest absolute error in it.
        prior_odds: Of H1 against H0.
    """

    log_bf: Floats
    error: float
    prior_odds: float

    @property
    @quiet
    def bf(self) -> Floats:
        """The Bayes factor itself, which is infinite past 1e308 where `log_bf` is not."""
        return np.exp(self.log_bf)

    @property
    @quiet
    def probability(self) -> Floats:
        """The posterior probability of H1."""
        return expit(self.log_bf + np.log(self.prior_odds))

    @property
    def strength(self) -> NDArray[np.str_]:
        """Jeffreys' word, either way: weak below 3, moderate to 10, strong to 100, or decisive."""
        return strength(self.log_bf)[()]

    @property
    def sentence(self) -> str:
        """The result as a paper would report it."""
        return self.describe().finding
