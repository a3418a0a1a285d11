"""Joint distributions that a few numbers, vectors and matrices describe."""

from typing import ClassVar, Self

import numpy as np

from posterity.distributions.batch import ByValue
from posterity.distributions.joint import Joint, take_members
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Indices, common_shape


class JointParametric(ByValue, Joint):
    """`_parameters` gives each attribute's rank, in the order of the constructor."""

    _parameters: ClassVar[dict[str, int]]
    _rank: ClassVar[int] = 1

    def _store(self, *values: Floats) -> None:
        given = dict(zip(self._parameters, values, strict=True))
        size = next((given[n].shape[-1:] for n, rank in self._parameters.items() if rank), ())
        for name, rank in self._parameters.items():
            shape = given[name].shape
            if rank and (size in ((), (0,)) or shape[-rank:] != size * rank):
                wanted = "a vector" if rank == 1 else "a square matrix"
                raise InputError(
                    f"{name} has shape {shape}, but it must be {wanted} with an entry for each "
                    "coordinate."
                )
        self._hold(*map(np.array, values))

    def _hold(self, *values: Floats) -> None:
        parts = {}
        for (name, rank), value in zip(self._parameters.items(), values, strict=True):
            parts[name] = value, value.shape[: value.ndim - rank], value.shape[value.ndim - rank :]
        shape = common_shape(**{name: batch for name, (_, batch, _) in parts.items()})
        held = {name: np.broadcast_to(v, shape + own)[()] for name, (v, _, own) in parts.items()}
        size = max(own[-1:] for _, _, own in parts.values())
        self._assign(batch_shape=shape, event_shape=self._event_shape(*size), **held)

    def _event_shape(self, size: int = 0) -> tuple[int, ...]:
        return (size,) * self._rank

    @classmethod
    def _of(cls, *values: Floats | float, proper: bool = True) -> Self:
        """Build without checks or copies, from values that the caller made and will not change."""
        made = cls.__new__(cls)
        made._hold(*(np.asarray(value, np.float64) for value in values))
        made._assign(proper=proper)
        return made

    def _take(self, positions: Indices) -> Self:
        taken = (take_members(value, self.batch_shape, positions) for value in self._values)
        return self._of(*taken, proper=self.proper)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(_show, self._values))})"


def _show(values: Floats) -> str:
    """One line, which parses back unless the array is long enough to be cut."""
    shown = np.array2string(
        np.asarray(values), separator=", ", threshold=36, formatter={"all": "{:g}".format}
    )
    return " ".join(shown.split())
