"""A highest-density region: one or more intervals for each member of a batch."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from posterity.numerics.arrays import Floats, Indices, Mask, as_numbers, common_shape, in_chunks

Pieces: TypeAlias = tuple[Floats, Floats]
"""The intervals' lower and upper ends, each (*batch, m), in order and then padded with NaN."""


class Region(Sequence[Any]):
    """For one distribution, a sequence of (low, high). For a batch, ``region[i]`` picks a member.

    A point mass is an interval whose ends are equal.
    """

    def __init__(self, lows: Floats, highs: Floats) -> None:
        self._lows, self._highs = lows, highs
        self.batch_shape = lows.shape[:-1]

    @property
    def low(self) -> Floats:
        """The region's least value, for each member."""
        return self._lows[..., 0].copy()[()]

    @property
    def high(self) -> Floats:
        """The region's greatest value. There are gaps below it where `pieces` is above one."""
        return np.asarray(np.fmax.reduce(self._highs, axis=-1))[()]

    @property
    def pieces(self) -> NDArray[np.intp]:
        """How many separate intervals each member's region has."""
        return np.asarray((~np.isnan(self._lows)).sum(axis=-1))[()]

    def contains(self, x: ArrayLike) -> Mask:
        """Whether `x`, which broadcasts against the batch, lies in the region."""
        values = as_numbers(x, "x")
        common_shape(**{"the region": self.batch_shape, "x": values.shape})
        inside = (self._lows <= values[..., None]) & (values[..., None] <= self._highs)
        return np.asarray(inside.any(axis=-1))[()]

    def __contains__(self, item: Any) -> bool:
        return super().__contains__(item) if np.ndim(item) else bool(self.contains(item).all())

    def __len__(self) -> int:
        return self.batch_shape[0] if self.batch_shape else int(self.pieces)

    def __getitem__(self, index: Any) -> Any:
        if not self.batch_shape:
            return list(self)[index]
        members = (*(index if isinstance(index, tuple) else (index,)), slice(None))
        return Region(self._lows[members], self._highs[members])

    def __iter__(self) -> Iterator[Any]:
        if self.batch_shape:
            return (self[i] for i in range(len(self)))
        return zip(self._lows[: len(self)].tolist(), self._highs.tolist(), strict=False)

    def __eq__(self, other: object) -> bool:
        return list(self) == list(other) if isinstance(other, Sequence) else NotImplemented

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        if self.batch_shape:
            return f"<Region, batch shape {self.batch_shape}>"
        return "[" + ", ".join(f"({low:g}, {high:g})" for low, high in self) + "]"


def gather_pieces(rows: Indices, lows: Floats, highs: Floats, size: int) -> Pieces:
    """Lay out a list of intervals, sorted by row and then by position, as (size, m) arrays."""
    columns = np.arange(len(rows)) - np.searchsorted(rows, rows)
    ends = np.full((2, size, columns.max(initial=0) + 1), np.nan)
    ends[:, rows, columns] = lows, highs
    return ends[0], ends[1]


def merge_pieces(lows: Floats, highs: Floats) -> Pieces:
    """Sort intervals (rows, m), among which NaN marks none, and join those that meet."""
    order = np.argsort(lows, axis=1)
    lows = np.take_along_axis(lows, order, 1)
    reach = np.fmax.accumulate(np.take_along_axis(highs, order, 1), axis=1)
    opens = ~np.isnan(lows)
    closes = opens.copy()
    joined = lows[:, 1:] <= reach[:, :-1]
    opens[:, 1:] &= ~joined
    closes[:, :-1] &= ~joined
    return gather_pieces(np.nonzero(opens)[0], lows[opens], reach[closes], len(lows))


def join_pieces(parts: Sequence[tuple[Indices | slice, Pieces]], shape: tuple[int, ...]) -> Pieces:
    """The pieces of a whole batch, from those of some flat positions at a time."""
    width = max((lows.shape[1] for _, (lows, _) in parts), default=1)
    ends = np.full((2, int(np.prod(shape)), width), np.nan)
    for positions, pieces in parts:
        ends[:, positions, : pieces[0].shape[1]] = pieces
    return ends[0].reshape(*shape, width), ends[1].reshape(*shape, width)


def pieces_in_chunks(
    function: Callable[[slice], Pieces], shape: tuple[int, ...], chunk: int
) -> Pieces:
    """`in_chunks` for regions, whose number of pieces differs from one chunk to the next."""
    parts: list[tuple[Indices | slice, Pieces]] = []

    def collect(rows: slice) -> Floats:
        if rows.stop:
            parts.append((rows, function(rows)))
        return np.empty(0)

    in_chunks(collect, int(np.prod(shape)), chunk)
    return join_pieces(parts, shape)
