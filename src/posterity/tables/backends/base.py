"""The operations that differ between engines, as a frame in memory does them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from posterity.errors import InputError
from posterity.tables.addresses import without_passwords

Frame = Any
"""A Narwhals DataFrame or LazyFrame."""
Columns = dict[str, NDArray[Any]]
T = TypeVar("T")


class Backend:
    """An engine.

    Attributes:
        name: What messages call it.
        local: Whether it runs in this process, where rows have positions and sorting is cheap.
        distributed: Whether it can run Python on each partition, through `fold`.
        quiet: Whether overflow and division by zero give infinity, and neither raise nor warn.
        least_centre: How far from zero a centre must be, if squares that underflow are errors.
    """

    name = "The data frame's library"
    local = True
    distributed = False
    quiet = False
    least_centre = 0.0

    def columns(self, frame: Frame) -> tuple[Frame, list[nw.Expr]]:
        """The frame, and an expression for each of its columns that no odd name can upset."""
        # By position, since Polars takes a name such as "^a$" for a pattern.
        return frame, [nw.nth(index) for index in range(len(frame.collect_schema()))]

    def fetch(self, frame: Frame) -> Columns:
        """Run a query and bring its columns to NumPy."""
        if isinstance(frame, nw.LazyFrame):
            frame = frame.collect()
        return {name: to_numpy(frame.get_column(name)) for name in frame.columns}

    def numbered(self, frame: Frame) -> Frame:
        """Add each row's position as "row", if the engine is local."""
        return frame.with_row_index("row")

    def start(self, frame: Frame, rows: int) -> Frame:
        """The first rows: at least this many if there are, and not many more."""
        return frame.head(rows)

    def hashed(self, frame: Frame) -> Frame:
        """One column, "hash", of integers that are equal for equal rows."""
        raise NotImplementedError

    def batches(self, frame: Frame, rows: int) -> Iterator[Frame]:
        """A lazy frame's rows in order, as eager frames of about this many."""
        raise NotImplementedError

    def fold(
        self, frame: Frame, work: Callable[[int, Iterator[Frame]], T], merge: Callable[[T, T], T]
    ) -> T:
        """Run `work` on each partition's number and batches where they live, and merge in order."""
        raise NotImplementedError

    def reason(self, error: Exception) -> str:
        """The line of an error that says what went wrong."""
        return str(error).strip().partition("\n")[0]

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Word an engine's failure. A lazy table runs its owner's code, so it may be any."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            reason = self.reason(error).rstrip(".") or type(error).__name__
            raise InputError(
                f"{self.name} could not read the table: "
                f"{without_passwords(reason, reason.split()):.400}. Check that the table can be "
                "read there, and that the connection to it is open."
            ) from None


def to_numpy(series: nw.Series[Any]) -> NDArray[Any]:
    """A column as an array, in which whole numbers stay whole beside empty cells."""
    native = series.to_native()
    # Polars would pad all text to the longest, if asked through NumPy's protocol.
    values: NDArray[Any] = np.asarray(
        native.to_numpy() if series.implementation.is_polars() else native
    )
    if values.dtype.kind == "f" and series.dtype.is_integer():
        empty = series.is_null().to_numpy()
        return np.where(empty, np.array(None), series.fill_null(0).to_numpy())
    return values


def from_arrow(batch: Any) -> Frame:
    """A record batch as an eager frame."""
    import pyarrow as pa

    return nw.from_native(pa.table(batch))
