"""Maps from a distribution's support onto the real line.

On that line a density is smooth, has no ends to be singular at, and keeps mass apart that
doubles cannot: a rate of 1e-900 is an ordinary logit. Quadrature and root finding work there.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from posterity.numerics.arrays import Floats
from posterity.numerics.special import expit, softplus


@dataclass(frozen=True)
class Link:
    """An increasing map z = to_real(x), its inverse, and log dx/dz as a function of z.

    `to_real` sends whatever lies beyond the support to an infinity.
    """

    to_real: Callable[[Floats], Floats]
    from_real: Callable[[Floats], Floats]
    log_jacobian: Callable[[Floats], Floats]


def _same(x: Floats) -> Floats:
    return x


def _log(x: Floats) -> Floats:
    return np.log(np.maximum(x, 0.0))


def _logit(x: Floats) -> Floats:
    return special.logit(np.minimum(np.maximum(x, 0.0), 1.0))


def _log_expit_slope(z: Floats) -> Floats:
    return z - 2 * softplus(z)


IDENTITY = Link(_same, _same, np.zeros_like)
LOG = Link(_log, np.exp, _same)
LOGIT = Link(_logit, expit, _log_expit_slope)
