"""Tables read a batch of rows at a time, in flat memory, as often as a job needs."""

import os
from collections.abc import Mapping, Sequence

from posterity.tables.cluster import ClusterFile
from posterity.tables.options import ReadOptions
from posterity.tables.rows.base import RowSource
from posterity.tables.rows.memory import ColumnRows, MatrixRows

__all__ = ["MatrixRows", "RowSource", "open_rows"]


def open_rows(data: object, wanted: Sequence[str], options: ReadOptions) -> RowSource:
    """Open a path, a frame or a dict of columns, which must have the columns `wanted`."""
    if isinstance(data, Mapping):
        return ColumnRows(data)
    if isinstance(data, ClusterFile):
        from posterity.tables.rows.cluster import ClusterRows

        return ClusterRows(data, wanted, options)
    if isinstance(data, str | os.PathLike):
        from posterity.tables.rows.files import FileRows

        return FileRows(data, wanted, options)
    from posterity.tables.rows.frames import frame_rows

    return frame_rows(data)
