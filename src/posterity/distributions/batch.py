"""Immutable batches: one object holds many distributions, and ``d[i]`` picks one."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, NoReturn, Self

import numpy as np

from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Indices, common_shape


class Origin(NamedTuple):
    """Where in a joint distribution a batch was taken from, so that dependence is not forgotten.

    Attributes:
        positions: Among the members of `whole`, or with a `width`, among their coordinates.
        width: How many coordinates each member has.
    """

    whole: Any
    positions: Indices
    width: int | None = None


class Batch(ABC):
    """Any distribution, or an array of them.

    Names with a leading underscore are the protocol between distributions, and not for users.

    Attributes:
        batch_shape: The shape of the array; ``()`` for a single distribution.
        proper: False for the priors, such as Haldane's, whose density has no finite integral.
    """

    batch_shape: tuple[int, ...]
    proper: bool = True
    _origin: Origin | None = None

    @abstractmethod
    def _take(self, positions: Indices) -> Self:
        """The members at these positions of the flattened batch, in the positions' shape."""

    def _assign(self, **attributes: Any) -> None:
        self.__dict__.update(attributes)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable; make a new one instead.")

    @property
    def size(self) -> int:
        """How many distributions this holds."""
        return math.prod(self.batch_shape)

    @cached_property
    def _positions(self) -> Indices:
        return np.arange(self.size).reshape(self.batch_shape)

    @property
    def _flat(self) -> Self:
        return self if len(self.batch_shape) == 1 else self._take(self._positions.reshape(-1))

    def __getitem__(self, index: Any) -> Self:
        return self._picked(np.asarray(self._positions[index]))

    def _picked(self, positions: Indices) -> Self:
        """As `_take`, for users: the members remember where they came from."""
        picked, origin = self._take(positions), self._origin
        if origin is None:
            return picked
        return picked._from(origin._replace(positions=np.asarray(origin.positions.take(positions))))

    def _from(self, origin: Origin) -> Self:
        marked = copy.copy(self)
        marked._assign(_origin=origin)
        return marked

    def __len__(self) -> int:
        if not self.batch_shape:
            raise TypeError("A single distribution has no length.")
        return self.batch_shape[0]

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))

    def __bool__(self) -> bool:
        return True

    def _broadcast(self, shape: tuple[int, ...]) -> Self:
        if shape == self.batch_shape:
            return self
        return self._take(np.broadcast_to(self._positions, shape))

    def _align(self, x: Floats) -> tuple[Indices, Floats, tuple[int, ...]]:
        """Broadcast `x` against the batch: flat positions, flat values, and the joint shape."""
        shape = common_shape(**{"the distribution": self.batch_shape, "the argument": x.shape})
        positions = np.broadcast_to(self._positions, shape).reshape(-1)
        return positions, np.broadcast_to(x, shape).reshape(-1), shape

    def _require_proper(self) -> None:
        if not self.proper:
            raise InputError(
                f"{self!r} is improper, so it has no probabilities, moments or draws. "
                "Use a proper prior, or ask the posterior."
            )


class ByValue(Batch):
    """A batch that equals another of its type when the attributes in `_parameters` do."""

    _parameters: ClassVar[Collection[str]]

    @property
    def _values(self) -> list[Floats]:
        return [getattr(self, name) for name in self._parameters]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        return all(map(np.array_equal, self._values, other._values))

    def __hash__(self) -> int:
        return hash((type(self), self.batch_shape, *(float(v.sum()) for v in self._values)))


class Parametric(ByValue):
    """A batch that a few arrays describe, one number each per member.

    A subclass lists the attributes in `_parameters`, in the order of its constructor, which
    checks them and passes them to `_store`.
    """

    _parameters: ClassVar[tuple[str, ...]]

    def _store(self, *values: Floats) -> None:
        shape = common_shape(**{n: v.shape for n, v in zip(self._parameters, values, strict=True)})
        # Copies, so that changing the caller's array later cannot change the distribution.
        self._hold(shape, [value.copy() for value in values])

    def _hold(self, shape: tuple[int, ...], values: Iterable[Floats | float]) -> None:
        held = vars(self)
        held["batch_shape"] = shape
        for name, value in zip(self._parameters, values, strict=True):
            held[name] = _read_only(value, shape) if shape else np.float64(value)

    @classmethod
    def _of(cls, *values: Floats | float, proper: bool = True) -> Self:
        """Build without checks or copies, from values that the caller made and will not change."""
        made = cls.__new__(cls)
        made._hold(np.broadcast(*values).shape, values)
        if not proper:
            made._assign(proper=False)
        return made

    def _take(self, positions: Indices) -> Self:
        return self._of(*(value.take(positions) for value in self._values), proper=self.proper)

    def __repr__(self) -> str:
        shown = (
            np.array2string(v, separator=", ", threshold=6, formatter={"all": "{:g}".format})
            for v in map(np.asarray, self._values)
        )
        return f"{type(self).__name__}({', '.join(shown)})"


def _read_only(value: Floats | float, shape: tuple[int, ...]) -> Floats:
    array = np.asarray(value, np.float64)
    if array.shape != shape:
        array = np.full(shape, array)
    array.setflags(write=False)
    return array
