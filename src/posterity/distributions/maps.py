"""Monotone functions that a distribution can be carried through."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from posterity.distributions.links import IDENTITY, LOG, LOGIT, Link
from posterity.errors import InputError
from posterity.numerics.arrays import Floats
from posterity.numerics.special import log1m_exp, softplus

Elementwise = Callable[[Floats], Floats]

_RELATIVE_STEPS = 10.0 ** -np.arange(3, 12, 2)
_SCALE_STEPS = np.array([1e-3, 1e-5])


@dataclass(frozen=True)
class Map:
    """y = forward(x), its inverse, and log |dy/dx| as a function of x."""

    name: str
    forward: Elementwise
    inverse: Elementwise
    log_slope: Elementwise
    sign: float = 1.0
    domain: tuple[float, float] = (-np.inf, np.inf)

    def then(self, outer: "Map") -> "Map":
        """This function, followed by another."""
        both = _Composition(self, outer)
        name, sign = f"{outer.name}∘{self.name}", self.sign * outer.sign
        return Map(name, both.forward, both.inverse, both.log_slope, sign, self.domain)

    def after(self, link: Link) -> Link:
        """The link of y, whose real line is that of x, reversed if the function decreases."""
        chain = _Chain(self, link)
        return _EXACT.get((self, link)) or Link(chain.to_real, chain.from_real, chain.log_jacobian)


@dataclass(frozen=True)
class _Composition:
    inner: Map
    outer: Map

    def forward(self, x: Floats) -> Floats:
        return self.outer.forward(self.inner.forward(x))

    def inverse(self, y: Floats) -> Floats:
        return self.inner.inverse(self.outer.inverse(y))

    def log_slope(self, x: Floats) -> Floats:
        return self.inner.log_slope(x) + self.outer.log_slope(self.inner.forward(x))


@dataclass(frozen=True)
class _Chain:
    outer: Map
    inner: Link

    def _x(self, z: Floats) -> Floats:
        return np.clip(self.inner.from_real(self.outer.sign * z), *self.outer.domain)

    def to_real(self, y: Floats) -> Floats:
        # The inverse need not be defined, nor monotone, beyond the values that y takes.
        low, high = self.from_real(np.array([-np.inf, np.inf]))
        z = self.outer.sign * self.inner.to_real(self.outer.inverse(y))
        return np.where(y <= low, -np.inf, np.where(y >= high, np.inf, z))

    def from_real(self, z: Floats) -> Floats:
        return self.outer.forward(self._x(z))

    def log_jacobian(self, z: Floats) -> Floats:
        return self.outer.log_slope(self._x(z)) + self.inner.log_jacobian(self.outer.sign * z)


@dataclass(frozen=True)
class OnArrays:
    """A user's function, which may have been written for one number at a time."""

    function: Callable[[Any], Any]

    def __call__(self, x: Floats) -> Floats:
        y = self._all(x)
        # A formula such as x / (1 + x) is NaN at infinity, where its limit is wanted.
        lost = np.isnan(y) & np.isinf(x)
        return np.where(lost, self._all(np.clip(x, -1e150, 1e150)), y) if lost.any() else y

    def _all(self, x: Floats) -> Floats:
        try:
            return np.asarray(self.function(x), np.float64) + np.zeros(np.shape(x))
        except (TypeError, ValueError):
            return np.reshape([self._one(value) for value in np.ravel(x)], np.shape(x))

    def _one(self, x: np.float64) -> float:
        try:
            return float(self.function(x))
        except (ArithmeticError, ValueError):
            # `math.log(0)` raises, where NumPy would give the limit.
            return self._one(np.float64(5e-324)) if x == 0 else np.nan


@dataclass(frozen=True)
class _LogSlope:
    """log |f′| from a derivative, or else by differences at whichever of several steps is best."""

    function: Elementwise
    derivative: Elementwise | None
    scale: float

    def __call__(self, x: Floats) -> Floats:
        if self.derivative:
            return np.log(abs(self.derivative(x)))
        best, least = np.full(np.shape(x), np.nan), np.full(np.shape(x), np.inf)
        for size in [*(abs(x) * step for step in _RELATIVE_STEPS), *(self.scale * _SCALE_STEPS)]:
            step = np.exp2(np.floor(np.log2(size)))  # so that x + step is exact
            far_low, low, high, far_high = (self.function(x + k * step) for k in (-2, -1, 1, 2))
            near, far = high - low, 0.5 * (far_high - far_low)
            error = ((near - far) / near) ** 2 + 2e-16 * abs(high / near)
            best = np.where(error < least, (4 * near - far) / (6 * step), best)
            least = np.fmin(error, least)
        # Where the function has saturated, its differences are only rounding.
        return np.where(least < 1e-3, np.log(abs(best)), np.nan)


def _minus_log(x: Floats) -> Floats:
    return -LOG.to_real(x)


def _log_logit_slope(x: Floats) -> Floats:
    return -np.log(x) - np.log1p(-x)


def _logit_of_exp(y: Floats) -> Floats:
    return y - log1m_exp(np.minimum(y, 0.0))


def _log_expit(z: Floats) -> Floats:
    return -softplus(-z)


def _log_expit_of_minus(z: Floats) -> Floats:
    return -softplus(z)


NAMED = {
    "log": Map("log", LOG.to_real, np.exp, _minus_log, domain=(0, np.inf)),
    "logit": Map("logit", LOGIT.to_real, LOGIT.from_real, _log_logit_slope, domain=(0, 1)),
    "exp": Map("exp", np.exp, LOG.to_real, LOG.log_jacobian),
    "expit": Map("expit", LOGIT.from_real, LOGIT.to_real, LOGIT.log_jacobian),
}

# These never form x, which may be too near an end of its support for a double to hold.
_EXACT = {
    (NAMED["log"], LOG): IDENTITY,
    (NAMED["logit"], LOGIT): IDENTITY,
    (NAMED["exp"], IDENTITY): LOG,
    (NAMED["expit"], IDENTITY): LOGIT,
    (NAMED["log"], LOGIT): Link(_logit_of_exp, _log_expit, _log_expit_of_minus),
}


def named_map(name: str, low: float, high: float) -> Map:
    """The function called `name`, for values from `low` to `high`."""
    if name not in NAMED:
        raise InputError(
            f"There is no transform called {name!r}. "
            f"Use {', '.join(map(repr, NAMED))}, or a monotone function and its inverse."
        )
    first, last = NAMED[name].domain
    if low < first or high > last:
        raise InputError(
            f"{name!r} needs values from {first:g} to {last:g}, "
            f"but this distribution runs from {low:g} to {high:g}."
        )
    return NAMED[name]


def checked_map(
    function: Any, inverse: Any, derivative: Any, x: Floats, domain: tuple[float, float]
) -> Map:
    """A user's function and its inverse, tried at the sorted, typical values `x`."""
    if derivative is not None and not callable(derivative):
        raise InputError(f"derivative is {derivative!r}, but it must be a function.")
    if not (callable(function) and callable(inverse)):
        raise InputError(
            "transform needs a name such as 'log', or a monotone function and its inverse, "
            "as in transform(np.sqrt, np.square)."
        )
    forward, backward = OnArrays(function), OnArrays(inverse)
    y = forward(x)
    rise = np.diff(y[np.isfinite(y)])
    undefined = np.isnan(y).any() or np.isnan(forward(np.array(domain))).any()
    if undefined or ((rise > 0).any() and (rise < 0).any()):
        raise InputError(
            "The function must be defined, and only rise or only fall, over the distribution's "
            f"values, which run from {domain[0]:g} to {domain[1]:g}."
        )
    scale = float(np.subtract(*np.quantile(x, [0.75, 0.25]))) or 1.0
    wrong = ~np.isclose(backward(y), x, rtol=1e-6, atol=1e-6 * scale)
    # In the tails, rounding can lose x even under the right inverse.
    if wrong.mean() > 0.5:
        place = np.flatnonzero(wrong)[wrong.sum() // 2]
        raise InputError(
            f"inverse does not undo the function: {x[place]:g} becomes {y[place]:g}, "
            f"which comes back as {backward(y)[place]:g}."
        )
    slope = _LogSlope(forward, OnArrays(derivative) if derivative else None, scale)
    falling = (rise < 0).any() if rise.any() else forward(x[-1] + 1e-3 * scale) < y[-1]
    name = getattr(function, "__name__", "function")
    return Map(name, forward, backward, slope, -1.0 if falling else 1.0, domain)
