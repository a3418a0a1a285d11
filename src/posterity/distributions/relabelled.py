"""Counts carried through a monotone function, which moves their probabilities unchanged."""

from typing import Any, Self

import numpy as np

from posterity.distributions.base import Distribution, Function
from posterity.distributions.discrete import TIE, HasMasses
from posterity.distributions.links import IDENTITY
from posterity.distributions.maps import NAMED, Map
from posterity.distributions.region import Pieces
from posterity.numerics.arrays import Floats, Indices, as_finite
from posterity.numerics.sums import sum_terms

_OUTWARD = np.exp2(np.arange(0.25, 24, 0.25))
_NEGLIGIBLE = 25.0


class Relabelled(HasMasses):
    """The distribution of f(K), for a count K."""

    source: HasMasses
    _map: Map

    def __init__(self, source: HasMasses, function: Map) -> None:
        self._assign(batch_shape=source.batch_shape, source=source, _map=function)
        for end in map(np.asarray, source._support()):
            as_finite(function.forward(end[np.isfinite(end)]), f"The {function.name} of a count")

    @property
    def _discrete(self) -> bool:
        return True

    def _take(self, positions: Indices) -> Self:
        return type(self)(self.source._take(positions), self._map)

    def __repr__(self) -> str:
        formula = f"{self._map.name}({self.source!r})"
        return self._in_numbers() if "<" in formula else formula

    def _support(self) -> tuple[Floats, Floats]:
        first, last = (self._map.forward(np.asarray(end)) for end in self.source._support())
        return np.minimum(first, last), np.maximum(first, last)

    def _nearest(self, y: Floats) -> tuple[Floats, Floats]:
        """The count whose image is nearest `y`, and that image."""
        k = np.rint(self._map.inverse(np.clip(y, *self._support())))
        return k, self._map.forward(k)

    def _logpmf(self, x: Floats) -> Floats:
        k, image = self._nearest(x)
        return np.where(image == x, self.source._logpmf(k), -np.inf)

    def _logpdf(self, x: Floats) -> Floats:
        return self._logpmf(x)

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        (k, image), rising = self._nearest(x), self._map.sign > 0
        k = np.where((image <= x) == rising, k, np.nextafter(k, -np.inf))
        return self.source._log_tail(k, upper == rising)

    def _tail(self, x: Floats, upper: bool) -> Floats:
        return np.exp(self._log_tail(x, upper))

    def _quantile(self, p: Floats, upper: bool) -> Floats:
        if self._map.sign > 0:
            return self._map.forward(self.source._quantile(p, upper))
        # Reversed, a probability that is met exactly belongs to the next count.
        nudge = 2 * TIE * np.minimum(p, 1 - p)
        return self._map.forward(self.source._quantile(p + (nudge if upper else -nudge), not upper))

    def _mode(self) -> Floats:
        return self._map.forward(self.source._mode())

    def _entropy(self) -> Floats:
        return self.source._entropy()

    def _hpd(self, level: float) -> Pieces:
        starts, stops = self.source._hpd(level)
        first, last = (np.where(np.isnan(k), k, self._map.forward(k)) for k in (starts, stops))
        return np.sort(np.minimum(first, last)), np.sort(np.maximum(first, last))

    def _marks(self) -> Floats:
        return np.sort(self._map.forward(self.source._marks()))

    def _expect(self, function: Function, marks: Floats | None = None) -> Floats:
        return self.source._expect(
            lambda rows, k, _: function(rows, self._map.forward(k), IDENTITY),
            None if marks is None else self._nearest(marks.T)[0].T,
        )

    def _transform(self, function: Map) -> Distribution:
        return Relabelled(self.source, self._map.then(function))

    def _frozen(self, stats: Any) -> Any:
        from posterity.distributions.scipy_view import view

        return view(self, whole_numbers=False)

    def _mean(self) -> Floats:
        return self._moment(1)

    def _var(self) -> Floats:
        mean = self._mean()
        finite = np.isfinite(mean)
        return np.where(finite, self._moment(2, np.where(finite, mean, 0.0)), np.inf)

    def _moment(self, power: int, centre: Floats | float = 0.0) -> Floats:
        """A sum far past the bulk, which is infinite if its terms have not died away by then."""
        flat = self.source._flat
        centres = np.broadcast_to(centre, self.batch_shape).reshape(-1)

        def signed_log(rows: Indices, k: Floats) -> tuple[Floats, Floats]:
            gap = self._map.forward(k) - centres[rows]
            overflow = k if self._map == NAMED["exp"] else np.nan
            log_size = np.where(np.isinf(gap), overflow, np.log(abs(gap)))
            return np.sign(gap) ** power, power * log_size + flat._take(rows)._logpmf(k)

        def term(rows: Indices, k: Floats) -> Floats:
            sign, logs = signed_log(rows, k)
            return sign * np.exp(np.where(np.isnan(logs), -np.inf, logs))

        marks, high = flat._marks().T, flat._support()[1]
        far = np.minimum(np.floor((marks[-1] + 8) * _OUTWARD[:, None]), high)
        k, each = np.concatenate([marks, far]), flat._positions
        sign, logs = signed_log(each, k)
        last = len(k) - 1 - np.isnan(logs[::-1]).argmin(axis=0)
        endless = (k[last, each] < high) & (logs[last, each] > np.nanmax(logs, 0) - _NEGLIGIBLE)
        edges = np.sort(np.concatenate([k, k[-1:] + 1]).T) * ~endless[:, None]
        moment = np.where(endless, sign[last, each] * np.inf, sum_terms(term, edges))
        return moment.reshape(self.batch_shape)
