"""Which of two quantities is greater, at each of thousands of nodes, to an absolute accuracy."""

import numpy as np
from scipy import special

from posterity.distributions.base import Distribution
from posterity.distributions.best import rank
from posterity.distributions.beta import Beta
from posterity.distributions.gamma import Gamma
from posterity.numerics.arrays import Floats

# On a log scale, a skew of this order changes no probability, and a narrower peak defeats panels.
_NORMAL_BELOW = 1e-6


def exceedance(a: Distribution, b: Distribution) -> Floats | None:
    """P(A > B) for independent batches of one shape, if both are Betas or both are Gammas."""
    if not (isinstance(a, Beta | Gamma) and isinstance(b, type(a))):
        return None
    pairs = zip(a._values, b._values, strict=True)
    both = a._of(*(np.stack([x.reshape(-1), y.reshape(-1)], axis=1) for x, y in pairs))
    centre, spread, *_ = both._standard_form()
    chance: Floats = special.ndtr((centre[:, 0] - centre[:, 1]) / np.hypot(*spread.T))
    if (wide := spread.max(axis=1) > _NORMAL_BELOW).any():
        chance[wide] = rank(both[wide], np.ones((wide.sum(), 2), np.bool_)).prob_best[:, 0]
    return chance.reshape(a.batch_shape)
