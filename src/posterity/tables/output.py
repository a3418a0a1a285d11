"""A table of results as a frame of the caller's kind."""

from importlib.util import find_spec
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from posterity.render.description import Column, Table

Library = Literal["pandas", "polars", "pyarrow"]
_Cells = tuple[NDArray[Any], NDArray[np.bool_] | None]


def to_frame(table: Table, library: Library | None) -> Any:
    """Build a frame in which masked entries are null. By default, in any library installed."""
    if library is None:
        library = "pandas" if _has("pandas") else "polars" if _has("polars") else "pyarrow"
    columns = {column.name: cells(column) for column in table.columns}
    return {"pandas": _pandas, "polars": _polars, "pyarrow": _arrow}[library](columns)


def _has(module: str) -> bool:
    return find_spec(module) is not None


def cells(column: Column) -> _Cells:
    """The values, with counts as integers, and where they are null if anywhere."""
    null = np.ma.getmaskarray(column.values) if np.ma.is_masked(column.values) else None
    values = np.asarray(column.values)
    if values.dtype.kind == "f":
        undefined = np.isnan(values)
        if np.count_nonzero(undefined):
            null = undefined if null is None else null | undefined
        if column.kind == "count":
            with np.errstate(invalid="ignore"):
                whole = values.astype(np.int64)
            exact = whole == values
            values = whole if (exact if null is None else exact | null).all() else values
    return values, null


def _pandas(columns: dict[str, _Cells]) -> Any:
    import pandas as pd

    def column(values: NDArray[Any], null: NDArray[np.bool_] | None) -> Any:
        if null is None:
            return values.copy()  # pandas frames can be edited in place, and results cannot
        if values.dtype.kind in "iu":
            return pd.arrays.IntegerArray(values, null, copy=True)
        return np.where(null, np.array(np.nan if values.dtype.kind == "f" else None), values)

    return pd.DataFrame({name: column(*pair) for name, pair in columns.items()}, copy=False)


def _polars(columns: dict[str, _Cells]) -> Any:
    import polars as pl

    def column(name: str, values: NDArray[Any], null: NDArray[np.bool_] | None) -> pl.Series:
        series = pl.Series(name, values.tolist() if values.dtype.kind in "OUT" else values)
        return series if null is None else series.scatter(np.flatnonzero(null), None)

    return pl.DataFrame([column(name, *pair) for name, pair in columns.items()])


def _arrow(columns: dict[str, _Cells]) -> Any:
    import pyarrow as pa

    return pa.table({name: pa.array(values, mask=null) for name, (values, null) in columns.items()})
