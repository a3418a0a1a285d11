"""Highest-density regions that follow from the shape of a density with one peak."""

from abc import abstractmethod

import numpy as np
from scipy import special

from posterity.distributions.base import Distribution
from posterity.distributions.continuous import Continuous
from posterity.distributions.region import Pieces
from posterity.numerics.arrays import Floats, Indices, in_chunks
from posterity.numerics.roots import solve_increasing

_CHUNK = 8192


class Symmetric(Distribution):
    """A density that falls away equally on both sides of its peak."""

    def _hpd(self, level: float) -> Pieces:
        low, high = self._quantiles(np.array([0.5 - 0.5 * level, 0.5 + 0.5 * level]))
        return low[..., None], high[..., None]


class Falling(Distribution):
    """A density on the positive numbers that is highest at zero."""

    def _mode(self) -> Floats:
        return np.zeros(self.batch_shape)

    def _hpd(self, level: float) -> Pieces:
        high = self._quantiles(np.array([level]))[0][..., None]
        return np.zeros_like(high), high


class LevelPairs(Continuous):
    """A density with one turning point, whose pairs of equally high points have a closed form.

    Its highest-density region is then the root of one equation, in the distance between them.
    """

    @abstractmethod
    def _level_pair(self, width: Floats) -> tuple[Floats, Floats, Floats]:
        """The values (low, low + width) of z where x has equal density, and -d low / d width."""

    @abstractmethod
    def _pair_expansion(self) -> tuple[Floats, Floats | float, Floats | float]:
        """(v, c, d), such that at a normal score s the width is 2s√v (1 + v(cs² + d)/36 + …)."""

    def _mass_outside(self, low: Floats, high: Floats) -> Floats:
        return self._link_tail(low, False) + self._link_tail(high, True)

    def _pair_holding(self, mass: float) -> Floats:
        """The level pair (2, rows) of a flat batch that has probability `mass` between it."""

        def solve(chunk: slice) -> Floats:
            members = self if self.size <= _CHUNK else self[chunk]

            def equation(rows: Indices, log_width: Floats) -> tuple[Floats, Floats]:
                unsolved = members if len(rows) == len(start) else members._take(rows)
                width = np.exp(log_width)
                low, high, share = unsolved._level_pair(width)
                outside = unsolved._mass_outside(low, high)
                density = np.exp(unsolved._link_logpdf(np.array([low, high])))
                flux = share * density[0] + (1 - share) * density[1]
                return np.log((1 - mass) / outside), width * flux / outside

            variance, c, d = members._pair_expansion()
            correction = np.tanh(variance * (c * score * score + d) / 36)
            start = np.log(2 * score * np.sqrt(abs(variance))) + correction
            log_width = solve_increasing(equation, start, low=-700.0, high=700.0, tolerance=1e-6)
            return np.array(members._level_pair(np.exp(log_width))[:2]).T

        score = np.sqrt(2) * special.erfinv(mass)
        return in_chunks(solve, self.size, _CHUNK).T


def pair_share(width: Floats) -> Floats:
    """1 / (1 - exp(-width)) - 1 / width, which rises from ½ to 1."""
    return np.where(width < 1e-3, 0.5 + width / 12, -1 / np.expm1(-width) - 1 / width)
