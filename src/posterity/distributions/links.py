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


@dataclass(frozen=True)
class _Rescaled:
    """The link of start + width·x, reversed if the width is negative so that it still increases."""

    link: Link
    start: float
    width: float

    def to_real(self, x: Floats) -> Floats:
        z: Floats = np.copysign(1.0, self.width) * self.link.to_real((x - self.start) / self.width)
        return z

    def from_real(self, z: Floats) -> Floats:
        return self.start + self.width * self.link.from_real(z if self.width > 0 else -z)

    def log_jacobian(self, z: Floats) -> Floats:
        slope: Floats = self.link.log_jacobian(z if self.width > 0 else -z) + np.log(
            abs(self.width)
        )
        return slope


def link_between(low: float, high: float) -> Link:
    """The usual link for a range: a logit between two ends, and a log from one."""
    if standard := {(-np.inf, np.inf): IDENTITY, (0, np.inf): LOG, (0, 1): LOGIT}.get((low, high)):
        return standard
    if low == -np.inf:
        rescaled = _Rescaled(LOG, high, -1.0)
    elif high == np.inf:
        rescaled = _Rescaled(LOG, low, 1.0)
    elif abs(high) < abs(low):  # doubles are finer at the end nearer to zero
        rescaled = _Rescaled(LOGIT, high, low - high)
    else:
        rescaled = _Rescaled(LOGIT, low, high - low)
    return Link(rescaled.to_real, rescaled.from_real, rescaled.log_jacobian)
