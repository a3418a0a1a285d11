"""Arms along the columns of a grid, and experiments, segments or dates along its rows."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from posterity.errors import InputError, option
from posterity.numerics.arrays import Mask
from posterity.render.words import plural

RowKind = Literal["experiment", "segment", "date"]

MOST_ARMS = 2_000
MOST_CELLS = 20_000_000


@dataclass(frozen=True, eq=False)
class Layout:
    """The labels of a grid. A single experiment is one row without a label.

    Attributes:
        observed: Which cells have any data.
    """

    arms: NDArray[Any]
    observed: Mask
    rows: NDArray[Any] | None = None
    kind: RowKind = "experiment"

    def name(self, arm: int) -> str:
        """An arm in a sentence: "B", or "arm 2"."""
        label = self.arms[arm]
        return label if isinstance(label, str) else f"arm {label}"

    def where(self, cells: Mask) -> str:
        """Words for the first of some cells: "arm B", or "arm B in segment US (and 2 more)"."""
        row, arm = np.unravel_index(np.argmax(cells), cells.shape)
        place = "" if self.rows is None else f" in {self.kind} {self.rows[row]}"
        others = int(cells.sum()) - 1
        return f"arm {self.arms[arm]}{place}" + (f" (and {others:,} more)" if others else "")


def too_many_arms() -> InputError:
    """The error for labels that are probably not those of arms."""
    return InputError(
        f"There are more than {MOST_ARMS:,} arms, the most that can be compared. Name the column "
        f"that labels the arms with {option('by')}, or use shrink to estimate many groups."
    )


def check_size(rows: int, arms: int) -> None:
    """Refuse a grid that has nothing to compare, or that is too large."""
    if arms < 2:
        raise InputError(
            f"There is {'only one arm' if arms else 'no arm'}, and a comparison needs two. "
            f"Name the column that labels the arms with {option('by')}."
        )
    if arms > MOST_ARMS:
        raise too_many_arms()
    if not 0 < rows * arms <= MOST_CELLS:
        raise InputError(
            f"There are {plural(rows, 'comparison')} of {arms:,} arms, but a call takes from 1 to "
            f"{MOST_CELLS:,} arms in all. Give the arms the same labels in each, or split the call."
        )
