"""Joint draws from a posterior, with names for their axes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.errors import InputError


@dataclass(frozen=True, eq=False)
class Variable:
    """Draws of one quantity.

    Attributes:
        values: Shaped (draws, ...). Row i of every variable belongs to the same joint draw.
        dims: The name and the labels of each further axis, in order.
    """

    values: NDArray[Any]
    dims: Mapping[str, Sequence[Any] | NDArray[Any]] = field(default_factory=dict)


def as_draw_count(size: object) -> int:
    """Check how many draws were asked for."""
    if isinstance(size, bool) or not isinstance(size, int | np.integer) or size < 1:
        raise InputError(f"size is {size!r}, but it must be a whole number from 1.")
    return int(size)


def to_arviz(variables: Mapping[str, Variable]) -> Any:
    """The draws as the one chain of ArviZ's `posterior` group."""
    try:
        import arviz
    except ModuleNotFoundError:
        raise ImportError("to_arviz() needs ArviZ. Install it with: pip install arviz") from None

    chain = {name: variable.values[None] for name, variable in variables.items()}
    return arviz.from_dict(
        chain if arviz.__version__.startswith("0.") else {"posterior": chain},
        dims={name: list(variable.dims) for name, variable in variables.items()},
        coords={
            dim: np.asarray(labels)
            for variable in variables.values()
            for dim, labels in variable.dims.items()
        },
    )
