"""A distribution carried through a monotone function, Jacobian and all."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import special

from posterity.distributions.base import Distribution, Function
from posterity.distributions.continuous import Continuous
from posterity.distributions.heavy_tails import expect_or_diverge
from posterity.distributions.links import IDENTITY, LOG, LOGIT, Link
from posterity.distributions.maps import NAMED, Map, checked_map, named_map
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Indices

_TRIAL_LEVELS = special.ndtr(np.linspace(-5, 5, 41))
_TRIAL_MEMBERS = 16
_BEYOND = np.exp2(np.arange(-4.0, 4))
_LAST_RELIABLE_LOGIT = 21.0


def map_for(source: Distribution, function: Any, inverse: Any, derivative: Any) -> Map:
    """The arguments of `transform`, checked against the values that `source` takes."""
    lows, highs = source._support()
    low, high = float(np.min(lows, initial=np.inf)), float(np.max(highs, initial=-np.inf))
    if isinstance(function, str):
        return named_map(function, low, high)
    if isinstance(function, tuple) and len(function) == 2:
        function, inverse = function
    if not source.size:
        raise InputError("This batch is empty, so there are no values to try the function on.")
    chosen = np.unique(np.linspace(0, source.size - 1, _TRIAL_MEMBERS).astype(np.intp))
    x = np.unique(source._take(chosen)._quantiles(_TRIAL_LEVELS))
    return checked_map(function, inverse, derivative, x[np.isfinite(x)], (low, high))


class Transformed(Continuous):
    """The distribution of f(X). It shares the real line of X's link, so no digits are lost."""

    source: Continuous
    _map: Map

    def __init__(self, source: Continuous, function: Map) -> None:
        self._assign(batch_shape=source.batch_shape, source=source, _map=function)

    @cached_property
    def _link(self) -> Link:  # type: ignore[override]
        return self._map.after(self.source._link)

    @property
    def _cost(self) -> int:
        return self.source._cost

    def _take(self, positions: Indices) -> Self:
        return type(self)(self.source._take(positions), self._map)

    def __repr__(self) -> str:
        formula = f"{self._map.name}({self.source!r})"
        return self._in_numbers() if "<" in formula else formula

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Transformed):
            return NotImplemented
        return self._map == other._map and self.source == other.source

    def __hash__(self) -> int:
        return hash(self.source)

    def _given_shared(
        self, other: Distribution, only_difference: bool = False
    ) -> tuple[Distribution, Distribution, Floats] | None:
        """Groups of one hierarchy stay dependent on any scale."""
        from posterity.distributions.pairs import SharesNodes

        shared = self.source._given_shared(other) if isinstance(self.source, SharesNodes) else None
        return shared and (shared[0]._transform(self._map), shared[1], shared[2])

    def _source_side(self, upper: bool) -> bool:
        return upper == (self._map.sign > 0)

    def _support(self) -> tuple[Floats, Floats]:
        ends = [self._map.forward(np.asarray(end, np.float64)) for end in self.source._support()]
        low, high = ends if self._map.sign > 0 else ends[::-1]
        return low, high

    def _link_support(self) -> tuple[Floats, Floats]:
        low, high = self.source._link_support()
        return (low, high) if self._map.sign > 0 else (-high, -low)

    def _link_logpdf(self, z: Floats) -> Floats:
        return self.source._link_logpdf(self._map.sign * z)

    def _to_real(self, y: Floats) -> Floats:
        low, high = self._support()
        return np.where(y < low, -np.inf, np.where(y > high, np.inf, self._link.to_real(y)))

    def _logpdf(self, x: Floats) -> Floats:
        z, (low, high) = self._to_real(x), self._support()
        inner = self._log_height(z)
        if not np.isfinite(z).all():
            end = np.where((x == low) == (self._map.sign > 0), *self.source._support())
            limit = self.source._logpdf(end) - self._map.log_slope(end)
            limit = np.where(np.isnan(limit), self._logpdf_at_ends(x), limit)
            at_end = ((x == low) | (x == high)) & np.isfinite(x)
            inner = np.where(np.isfinite(z), inner, np.where(at_end, limit, -np.inf))
        return np.where(np.isnan(inner), -np.inf, inner)

    def _tail(self, x: Floats, upper: bool) -> Floats:
        return self._link_tail(self._to_real(x), upper)

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        return self._link_log_tail(self._to_real(x), upper)

    def _link_tail(self, z: Floats, upper: bool) -> Floats:
        return self.source._link_tail(self._map.sign * z, self._source_side(upper))

    def _link_log_tail(self, z: Floats, upper: bool) -> Floats:
        return self.source._link_log_tail(self._map.sign * z, self._source_side(upper))

    def _link_quantile(self, p: Floats, upper: bool) -> Floats:
        return self._map.sign * self.source._link_quantile(p, self._source_side(upper))

    def _landmarks(self, scores: Floats) -> Floats:
        return self._map.sign * self.source._landmarks(self._map.sign * scores)

    def _edges(self) -> Floats:
        return np.sort(self._map.sign * self.source._edges())

    def _grid(self) -> Floats:
        # A Jacobian can move the mode to where there is next to no probability.
        grid = super()._grid()
        first, last = grid[:, :1], grid[:, -1:]
        reach = (last - first) * _BEYOND
        return np.concatenate([first - reach[:, ::-1], grid, last + reach], axis=1)

    def _expect(self, function: Function, marks: Floats | None = None) -> Floats:
        def of_source(rows: Indices, z: Floats, link: Link) -> Floats:
            return function(rows, self._map.sign * z, self._map.after(link))

        if marks is not None:
            marks = self.source._link.from_real(self._map.sign * self._to_real(marks.T).T)
        return self.source._expect(of_source, marks)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        draws = self._map.forward(self.source._sample(shape, rng))
        if np.isfinite(draws).all():
            return draws
        # Some x rounded to an end of its support. Quantiles of z do not.
        return super()._sample(shape, rng)

    def _mean(self) -> Floats:
        # Far from zero, a tiny error in the total mass would be many sds in the mean.
        low, high = (self._quantile(np.asarray(0.25), upper) for upper in (False, True))
        centre = np.where(high - low < 0.01 * abs(low), low, 0.0)
        return centre + self._moment_about(centre, 1)

    def _var(self) -> Floats:
        mean = self._mean()
        finite = np.isfinite(mean)
        return np.where(finite, self._moment_about(np.where(finite, mean, 0.0), 2), np.inf)

    def _moment(self, power: int) -> Floats:
        return self._moment_about(np.zeros(self.batch_shape), power)

    def _moment_about(self, centre: Floats, power: int) -> Floats:
        centres = np.reshape(centre, -1)

        def signed_log(rows: Indices, z: Floats) -> tuple[Floats, Floats]:
            gap = self._link.from_real(z) - centres[rows]
            log_size, x = np.log(abs(gap)), self.source._link.from_real(self._map.sign * z)
            if self._link == LOG or self._map == NAMED["exp"]:
                log_y = z if self._link == LOG else x
                log_size = np.where(np.isinf(gap) | (centres[rows] == 0), log_y, log_size)
                return np.where(gap < 0, -1.0, 1.0) ** power, power * log_size
            return np.sign(gap) ** power, np.where(self._rounded(z, x), np.nan, power * log_size)

        return expect_or_diverge(self._flat, signed_log).reshape(self.batch_shape)

    def _rounded(self, z: Floats, x: Floats) -> Any:
        """Where x is too near an end of its support for f(x) to be trusted."""
        if self._map in NAMED.values() or self.source._link == IDENTITY:
            return False
        near_one = (self._map.sign * z > _LAST_RELIABLE_LOGIT) & (self.source._link == LOGIT)
        return near_one | (abs(x) < 1e-300) | (abs(x) > 1e300)
