"""A model's parameters: their names, their ranges, and the real lines on which they are handled."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from posterity.distributions.links import Link, link_between
from posterity.errors import InputError
from posterity.numerics.arrays import Floats

MAX_PARAMETERS = 3

_SMALLEST, _LARGEST = 1e-150, 1e150  # so that a square is still an ordinary number


@dataclass(frozen=True)
class Space:
    """Points are shaped (n, parameters): x in the user's units, z on the links' real lines.

    Attributes:
        names: The keywords that the user's function takes, or None if it goes by position.
        ranges: Each parameter's (low, high).
        alone: Whether the one parameter was given by itself, and not in a list.
    """

    names: tuple[str, ...] | None
    ranges: tuple[tuple[float, float], ...]
    alone: bool = False

    @property
    def size(self) -> int:
        """The number of parameters."""
        return len(self.ranges)

    @property
    def labels(self) -> tuple[str, ...]:
        """What messages and tables call the parameters."""
        by_position = ("parameter",) if self.alone else (f"parameter {i}" for i in range(self.size))
        return self.names or tuple(by_position)

    @cached_property
    def links(self) -> list[Link]:
        """Each parameter's map to the real line."""
        return [link_between(*ends) for ends in self.ranges]

    def from_real(self, z: Floats) -> Floats:
        """The points x, kept off the ends of their ranges, where a likelihood is often NaN."""
        x = np.array([link.from_real(c) for link, c in zip(self.links, z.T, strict=True)]).T
        return x.clip(*self._inside)

    @cached_property
    def _inside(self) -> tuple[Floats, Floats]:
        low, high = np.clip(np.transpose(self.ranges), -_LARGEST, _LARGEST)
        return np.nextafter(low, high) + _SMALLEST, np.nextafter(high, low) - _SMALLEST

    def to_real(self, x: Floats) -> Floats:
        """The points z."""
        return np.stack([link.to_real(c) for link, c in zip(self.links, x.T, strict=True)], axis=1)

    def resolved(self, z: Floats) -> Floats:
        """The nearest z that `from_real` can tell from the ends of the ranges."""
        ends = np.outer([-np.inf, np.inf], np.ones(self.size))
        return np.clip(z, *self.to_real(self.from_real(ends)))

    def log_jacobians(self, z: Floats) -> Floats:
        """log dx/dz, for each coordinate."""
        return np.stack([k.log_jacobian(c) for k, c in zip(self.links, z.T, strict=True)], axis=1)

    def call(self, function: Callable[..., Any], values: Any) -> Any:
        """Apply the user's function to one value, or one array, for each parameter."""
        if self.names:
            return function(**dict(zip(self.names, values, strict=True)))
        return function(*values)

    def check_signature(self, function: Any, name: str) -> None:
        """Refuse a function that cannot be called with these parameters."""
        import inspect

        if not callable(function):
            raise InputError(f"{name} must be a function of the parameters.")
        try:
            self.call(inspect.signature(function).bind, range(self.size))
        except ValueError:  # a built-in that hides its signature
            return
        except TypeError as mismatch:
            wanted = ", ".join(self.names or "abc"[: self.size])
            raise InputError(
                f"{name} must take one argument for each parameter, as in "
                f"lambda {wanted}: ... ({mismatch})."
            ) from None

    def shaped_like_prior(self, x: Floats) -> Any:
        """One point as a number, an array or a dict, as the parameters were given."""
        if self.names:
            return dict(zip(self.names, x.tolist(), strict=True))
        return float(x[0]) if self.alone else x

    def show(self, x: Floats) -> str:
        """One point, for a message."""
        return ", ".join(f"{name} = {v:.6g}" for name, v in zip(self.labels, x, strict=True))


def listed(given: Any, alone: bool, name: str) -> tuple[tuple[str, ...] | None, list[Any]]:
    """The names and entries of an argument that has one entry for each parameter."""
    if alone or isinstance(given, str) or not isinstance(given, Mapping | Sequence):
        return None, [given]
    if not 1 <= len(given) <= MAX_PARAMETERS:
        raise InputError(
            f"{name} has {len(given)} parameters, but quadrature handles 1 to {MAX_PARAMETERS}. "
            "Integrate some out on paper, or use a sampler."
        )
    if isinstance(given, Mapping):
        return tuple(map(str, given)), list(given.values())
    return None, list(given)
