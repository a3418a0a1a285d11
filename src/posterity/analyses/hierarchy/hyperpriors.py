"""Priors on hyperparameters, as densities of the coordinates that quadrature works in."""

import math
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from posterity.distributions.base import Distribution
from posterity.distributions.continuous import Continuous
from posterity.distributions.links import IDENTITY, Link
from posterity.distributions.mixture import Mixture
from posterity.distributions.point import Point
from posterity.distributions.tabulated import Tabulated
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats
from posterity.numerics.special import log1m_exp, softplus

_FAR_OUT = np.array([80.0, 100.0])
_QUARTILES = np.array([0.25, 0.75])
_WIDEST_LOG, _NARROWEST = 230.0, 1e-7
_INSET, _MOST_IN_INSET = 1e-12, 1e-5
_DEFAULTS_REACH = np.linspace(-60.0, 60.0, 21)


@dataclass(frozen=True)
class Hyperprior:
    """The prior of one hyperparameter, whose coordinate is ``factor * link.to_real(value)``.

    Attributes:
        words: The prior as a phrase.
        log_density: Of the coordinate.
        fixed: The coordinate, if the value is known.
        low: The least coordinate that the prior allows.
        high: The greatest.
        typical: A coordinate that the search for the posterior's peak should reach.
        given: The distribution that a user gave.
    """

    name: str
    link: Link
    words: str
    log_density: Callable[[Floats], Floats]
    factor: float = 1.0
    proper: bool = True
    fixed: float | None = None
    low: float = -np.inf
    high: float = np.inf
    typical: float | None = None
    given: Distribution | None = None

    def value(self, coordinate: Floats) -> Floats:
        """The hyperparameter at a coordinate."""
        return self.link.from_real(coordinate / self.factor)

    def confine(self, free: Floats) -> tuple[Floats, Floats | float]:
        """Map the whole line smoothly onto the allowed coordinates; also the log of the slope.

        A density that jumps at a bound then has a tail instead, as the trapezoid rule needs.
        """
        low, high = self.low, self.high
        if low == -np.inf and high == np.inf:
            return free, 0.0
        from_low = low + softplus(free - low) - softplus(free - high)
        coordinate = from_low if low > -np.inf else high - softplus(high - free)
        log_slope = np.log(-np.expm1(low - high)) - softplus(low - free) - softplus(free - high)
        inset = _INSET * (1 + abs(coordinate))  # rounding must not carry a node out of the support
        return np.clip(coordinate, low + inset, high - inset), log_slope

    def release(self, coordinate: Floats) -> Floats:
        """The inverse of `confine`."""
        return coordinate + log1m_exp(self.low - coordinate) - log1m_exp(coordinate - self.high)

    def distribution(self, centre: float = 0.0) -> Distribution | None:
        """The prior, if it has a proper density. `centre` is a default's middle coordinate."""
        if self.given is not None or self.fixed is not None or not self.proper:
            return self.given
        edges = (centre + _DEFAULTS_REACH) / self.factor
        return Tabulated(lambda z: self.log_density(self.factor * z), edges, self.link)

    @property
    def peaks(self) -> Floats | None:
        """The free coordinate and the sd (2, m) of each part of a mixture, which may lie apart."""
        if not isinstance(self.given, Mixture):
            return None
        values = np.transpose([part._quantiles(_QUARTILES) for part in self.given.components])
        low, high = self.release(self.factor * self.link.to_real(values))
        return np.array([(low + high) / 2, abs(high - low) / 1.35])

    @property
    def tail_power(self) -> float:
        """The order from which the prior's moments are infinite, for a positive hyperparameter."""
        if self.fixed is not None:
            return np.inf
        near, far = self.log_density(self.factor * (_FAR_OUT + (self.typical or 0) / self.factor))
        slope = (near - far) / (_FAR_OUT[1] - _FAR_OUT[0])
        return round(float(slope), 6) if np.isfinite(slope) else np.inf

    def replaced_by(self, given: object) -> "Hyperprior":
        """The prior that a user gave for this hyperparameter; this one, if they gave none."""
        if given is None:
            return self
        if isinstance(given, Hyperprior):
            return given
        if is_flat(given):
            flat = partial(_flat_in_value, self.link, self.factor)
            bounded = bool(np.isfinite(self.link.from_real(np.array(np.inf))))
            return Hyperprior(self.name, self.link, f"{self.name} flat", flat, self.factor, bounded)
        prior = as_distribution(self.name, given)
        low, high = (float(end) for end in prior._support())
        least, greatest = self.link.from_real(np.array([-np.inf, np.inf]))
        ends = np.sort(self.factor * self.link.to_real(np.array([low, high])))
        if self.name == "tau" and low == high == 0:
            raise InputError(f"For a tau of zero, use {option('method', 'pooled')}.")
        if low < least or high > greatest or (low == high and np.isinf(ends[0])):
            raise InputError(
                f"The prior {prior!r} on {self.name} reaches outside its possible values. "
                f"Keep it strictly between {least:g} and {greatest:g}."
            )
        self._require_usable(prior)
        if isinstance(prior, Point):
            words = f"{self.name} fixed at {low:g}"
            return Hyperprior(
                self.name, self.link, words, np.zeros_like, self.factor, fixed=float(ends[0])
            )
        assert isinstance(prior, Continuous)
        return Hyperprior(
            self.name,
            self.link,
            f"{self.name} ~ {prior!r}",
            partial(_density_of_coordinate, prior, self.link, self.factor),
            self.factor,
            low=float(ends[0]),
            high=float(ends[1]),
            typical=self.factor * float(self.link.to_real(prior.median())),
            given=prior,
        )

    def _require_usable(self, prior: Distribution) -> None:
        start, example = f"The prior on {self.name}", f"{self.name}=half-cauchy(1)"
        if not isinstance(prior, Point) and not _has_smooth_density(prior):
            raise InputError(
                f"{start} must have a density with no jump inside its range, or be one Point."
            )
        for part in prior.components if isinstance(prior, Mixture) else ():
            self._require_usable(part)
        low, high = self.link.to_real(prior._quantiles(_QUARTILES))
        if self.link is not IDENTITY and not -_WIDEST_LOG < low <= high < _WIDEST_LOG:
            raise InputError(
                f"{start}, {prior!r}, puts much of its weight within 1e-100 of an end of its "
                f"range, or beyond 1e100. For a vague one, use {option('prior', example)}."
            )
        if not isinstance(prior, Point) and not high - low > _NARROWEST * max(abs(low), 1):
            raise InputError(f"{start}, {prior!r}, is too narrow to integrate. Give one number.")
        if not isinstance(prior, Point) and _piled_at_an_end(prior, self.link):
            raise InputError(
                f"{start}, {prior!r}, piles up at an end of its range, closer to it than numbers "
                f"can show. Give a flatter one, such as {option('prior', example)}."
            )


def _piled_at_an_end(prior: Distribution, link: Link) -> bool:
    """Whether the inset that `confine` leaves at a bound would hold weight that matters."""
    ends = link.to_real(np.array(prior._support()))
    if not (bounded := np.isfinite(ends)).any():
        return False
    ends = np.where(bounded, ends, 0.0)
    low, high = link.from_real(ends + _INSET * (1 + abs(ends)) * [1, -1])
    return bool((np.array([prior.cdf(low), prior.sf(high)])[bounded] > _MOST_IN_INSET).any())


def _has_smooth_density(prior: Distribution) -> bool:
    if not isinstance(prior, Mixture):
        return isinstance(prior, Continuous)
    return all(
        _has_smooth_density(part) and np.array_equal(part.support(), prior.support())
        for part in prior.components
    )


def _flat_in_value(link: Link, factor: float, coordinate: Floats) -> Floats:
    return link.log_jacobian(coordinate / factor) - math.log(abs(factor))


def _density_of_coordinate(prior: Continuous, link: Link, factor: float, at: Floats) -> Floats:
    z = at / factor
    if prior._link == link:
        return prior._link_logpdf(z) - math.log(abs(factor))
    return prior._logpdf(link.from_real(z)) + _flat_in_value(link, factor, at)


def is_flat(given: object) -> bool:
    """Whether a user asked for the flat prior."""
    return isinstance(given, str) and given.strip().lower() == "flat"


def as_distribution(name: str, given: object) -> Distribution:
    """The one distribution that a user means by a number, text or a distribution."""
    if isinstance(given, str):
        with suppress(ValueError):
            given = float(given)
    if isinstance(given, str):
        from posterity.families.priors import parse_distribution

        given = parse_distribution(given, ["flat"])
    elif isinstance(given, int | float):
        given = Point(given)
    if not isinstance(given, Distribution) or given.batch_shape:
        raise InputError(f"The prior on {name} must be a single distribution, not {given!r:.60}.")
    return given


def by_name(
    prior: object, names: Collection[str], presets: Mapping[str, Mapping[str, object]]
) -> Mapping[str, object]:
    """A user's `prior=` as a prior for each hyperparameter that they set.

    It is None, a preset's name, a mapping, or text such as "mu=normal(0,1); tau=half-normal(1)".
    """
    if prior is None:
        return {}
    if isinstance(prior, str) and prior.strip().lower() in presets:
        return presets[prior.strip().lower()]
    given = prior
    if isinstance(prior, str):
        parts = (part.partition("=") for part in prior.split(";") if part.strip())
        given = {name.strip().lower(): text for name, _, text in parts}
    if not isinstance(given, Mapping) or not set(given) <= set(names):
        example = f"{list(names)[-1]}=half-cauchy(1)"
        raise InputError(
            f"{prior!r:.80} is not a prior for this hierarchy. Name one "
            f"({', '.join(map(repr, presets))}), or set any of {', '.join(names)}, as in "
            f"{option('prior', example)}."
        )
    return given
