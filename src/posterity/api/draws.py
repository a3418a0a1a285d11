"""Joint draws from a posterior, with names for their axes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.errors import InputError
from posterity.numerics.arrays import as_whole

_MOST_NUMBERS = 250_000_000  # 2 GB


@dataclass(frozen=True, eq=False)
class Variable:
    """Draws of one quantity.

    Attributes:
        values: Shaped (draws, ...). Row i of every variable belongs to the same joint draw.
        dims: The name and the labels of each further axis, in order.
    """

    values: NDArray[Any]
    dims: Mapping[str, Sequence[Any] | NDArray[Any]] = field(default_factory=dict)


def draw(
    source: Callable[[int, np.random.Generator], Mapping[str, Variable]],
    size: object,
    rng: np.random.Generator,
) -> Mapping[str, Variable]:
    """`size` joint draws, unless they would not fit in memory."""
    size = as_whole(size, "size")
    width = sum(variable.values.size for variable in source(1, np.random.default_rng(0)).values())
    if size * width > _MOST_NUMBERS:
        raise InputError(
            f"{size:,} draws of {width:,} numbers each would pass the limit of {_MOST_NUMBERS:,}. "
            f"Ask for fewer at a time, with size={max(_MOST_NUMBERS // width, 1)} or less."
        )
    return source(size, rng)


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
