"""A few conjugate components that stand for any distribution.

The line is cut at the distribution's quantiles, and the mixture's probabilities of those cells are
fitted in Hellinger distance. Near a good fit that is the Kullback–Leibler divergence, but it needs
no moments, so heavy tails do not pull the fit away from the middle.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from posterity.distributions.base import Distribution
from posterity.distributions.mixture import Mixture
from posterity.families.pseudo_data import MEANS, PseudoData
from posterity.numerics.arrays import Floats, quiet

MOST_COMPONENTS = 8
CLOSE_ENOUGH = 0.005
# Central quantiles are quick, and are fitted. A few further out help to measure the distance.
_CENTRAL = special.ndtr(np.linspace(-3.05, 3.05, 123))
_OUTER: Floats = special.ndtr(np.array([-4.5, -3.9, -3.4, 3.4, 3.9, 4.5]))
_LEVELS = np.union1d(_CENTRAL, _OUTER)
_FITTED = np.isin(_LEVELS, _CENTRAL)
_MOST_LOGIT = 30.0
# A pull toward the middle, too weak to matter unless the fit is indifferent.
_RIDGE = 2e-4
_MOST_EVALUATIONS = 60
_KEPT_BITS = 20


class Compact(NamedTuple):
    """A mixture's components, heaviest first."""

    means: Floats
    worths: Floats
    weights: Floats

    def distribution(self, kind: PseudoData) -> Mixture:
        """The mixture itself."""
        return Mixture._of([kind.prior(self.means, self.worths)], np.log(self.weights))


class Target:
    """A distribution's probabilities below its quantiles, and a frame that removes its units.

    In that frame a component is three numbers: the place of its mean on the link's scale, the log
    of its width, and the log of its weight.

    Attributes:
        median: The distribution's.
        spread: Half the width of its central 68%.
    """

    def __init__(self, distribution: Distribution, kind: PseudoData) -> None:
        self._kind = kind
        found = np.concatenate([distribution._quantiles(levels) for levels in (_CENTRAL, _OUTER)])
        places = _rounded(kind.link.to_real(np.sort(found)))
        quantiles, inside = kind.link.from_real(places), np.isfinite(places)
        self._measured = places[inside], _LEVELS[inside]
        self._edges, self._below = places[inside & _FITTED], _LEVELS[inside & _FITTED]
        low, self.median, high = np.interp(special.ndtr([-1, 0, 1]), _LEVELS, quantiles)
        self.spread = (high - low) / 2
        self._centre = kind.link.to_real(self.median if kind is MEANS else (low + high) / 2)
        self._width = np.diff(kind.stabilise(np.array([low, high])))[0] / 2
        unit = self._width * np.exp(-kind.link.log_jacobian(self._centre) / 2)
        self._unit = unit if kind is MEANS else min(unit, 1.0)

    @property
    def has_spread(self) -> bool:
        """Whether there is anything for a density to fit."""
        return bool(len(self._edges) > 2 and self._width > 0)

    def distance(self, mixture: Distribution) -> float:
        """The largest difference between the two distribution functions."""
        places, below = self._measured
        gaps = mixture._tail_at(places, self._kind.link, False) - below
        # Between two quantiles a parabola rises by an eighth of its second difference. Allow twice.
        return float((abs(gaps[1:-1]) + abs(np.diff(gaps, 2)) / 4).max())

    def fits(self) -> Iterator[Compact]:
        """The best mixtures of one, two and more components, each grown from the last."""
        best = np.zeros((3, 1))
        for _ in range(MOST_COMPONENTS):
            best = self._polished(best, tolerance=1e-9)[1]
            means, worths, weights = self._decoded(best)
            order = np.argsort(-weights)
            yield Compact(means[order], worths[order], weights[order])
            starts = (*_splits(best), self._where_lacking(best))
            best = min(map(self._polished, starts), key=lambda fit: fit[0])[1]

    def _where_lacking(self, frame: Floats) -> Floats:
        """A start with one more component, at the cell that most lacks probability."""
        cell = self._residuals(frame.reshape(1, -1))[0, 1 : len(self._edges)].argmin()
        place = (self._edges[cell] - self._centre) / self._unit
        return np.column_stack([frame, [place, -0.5, frame[2].max() - 2]])

    def _decoded(self, frame: Floats) -> tuple[Floats, Floats, Floats]:
        """Means, worths and weights from coordinates shaped (3, ..., components)."""
        z = self._centre + self._unit * frame[0]
        if self._kind is not MEANS:
            z = np.clip(z, self._centre - _MOST_LOGIT, np.maximum(self._centre, 0) + _MOST_LOGIT)
        worths = (self._width * np.exp(np.clip(frame[1], -12, 12))) ** -2.0
        return self._kind.link.from_real(z), worths, special.softmax(frame[2], axis=-1)

    def _residuals(self, frames: Floats) -> Floats:
        """For each row of flattened coordinates."""
        means, worths, weights = self._decoded(frames.reshape(len(frames), 3, -1).swapaxes(0, 1))
        tails = self._kind.prior(means[:, None], worths[:, None])._link_tail(
            self._edges[:, None], False
        )
        cells = np.diff(np.vecdot(tails, weights[:, None]), prepend=0, append=1)
        gaps = np.sqrt(np.maximum(cells, 0)) - np.sqrt(np.diff(self._below, prepend=0, append=1))
        return np.concatenate([gaps, _RIDGE * frames], axis=1)

    @quiet
    def _polished(self, start: Floats, tolerance: float = 1e-5) -> tuple[float, Floats]:
        from scipy.optimize import least_squares

        def residuals(x: Floats) -> Floats:
            return np.asarray(self._residuals(x[None])[0])

        def jacobian(x: Floats) -> Floats:
            rows = self._residuals(x + 1e-6 * np.eye(len(x) + 1, len(x)))
            return np.asarray((rows[:-1] - rows[-1]).T / 1e-6)

        found = least_squares(
            residuals, start.reshape(-1), jacobian, ftol=tolerance, max_nfev=_MOST_EVALUATIONS
        )
        return found.cost, found.x.reshape(3, -1)


def _rounded(places: Floats) -> Floats:
    """To a millionth of the gaps between them, since a search magnifies noise in the last bits."""
    gaps = np.diff(places[np.isfinite(places)])
    exponent = np.frexp(np.median(gaps) if gaps.size else 1.0)[1] - _KEPT_BITS
    return np.asarray(np.ldexp(np.rint(np.ldexp(places, -exponent)), exponent))


def _splits(frame: Floats) -> Iterator[Floats]:
    """Starts with one more component: the heaviest or widest parted in width, or in place."""
    heaviest, widest = int(frame[2].argmax()), int(frame[1].argmax())
    aside = (heaviest, [0.7 * np.exp(frame[1, heaviest]), 0.0, 0.0])
    for k, move in [*((k, [0.0, 0.5, 0.0]) for k in sorted({heaviest, widest})), aside]:
        parted = np.column_stack([frame, frame[:, k] + move])
        parted[:, k] -= move
        parted[2, [k, -1]] -= np.log(2)
        yield parted
