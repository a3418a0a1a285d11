"""Engines that hold a table in partitions, and can run Python beside each."""

import pickle
import re
import warnings
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import narwhals as nw

from posterity.tables.backends.base import Backend, Frame, T, from_arrow

_MERGED_AT_ONCE = 8


class Dask(Backend):
    """A Dask DataFrame."""

    name = "Dask"
    local = False
    distributed = True

    def start(self, frame: Frame, rows: int) -> Frame:
        # Dask's own `head` reads one partition, or else gathers this many rows from every one.
        table, count = frame.to_native(), 1
        while count < table.npartitions and len(table.partitions[:count]) < rows:
            count *= 4
        return nw.from_native(table.partitions[:count])

    def hashed(self, frame: Frame) -> Frame:
        from pandas.util import hash_pandas_object

        def hash_rows(part: Any) -> Any:
            return hash_pandas_object(part, index=False).to_frame("hash")

        return nw.from_native(frame.to_native().map_partitions(hash_rows, meta={"hash": "uint64"}))

    def batches(self, frame: Frame, rows: int) -> Iterator[Frame]:
        return (nw.from_native(part.compute()) for part in frame.to_native().to_delayed())

    def fold(
        self, frame: Frame, work: Callable[[int, Iterator[Frame]], T], merge: Callable[[T, T], T]
    ) -> T:
        from dask.delayed import delayed

        task = delayed(lambda index, part: work(index, iter([nw.from_native(part)])), pure=False)
        return merged([task(*pair) for pair in enumerate(frame.to_native().to_delayed())], merge)


def merged(tasks: list[Any], merge: Callable[[T, T], T]) -> T:
    """Compute Dask tasks and merge their results in order, in a tree on the workers."""
    from dask.delayed import delayed

    task = delayed(lambda *results: reduce(merge, results), pure=False)
    while len(tasks) > 1:
        starts = range(0, len(tasks), _MERGED_AT_ONCE)
        tasks = [task(*tasks[start : start + _MERGED_AT_ONCE]) for start in starts]
    result: T = tasks[0].compute()
    return result


class Spark(Backend):
    """A PySpark DataFrame."""

    name = "Spark"
    local = False
    distributed = True

    def columns(self, frame: Frame) -> tuple[Frame, list[nw.Expr]]:
        # Spark reads dots and backticks in a name as syntax, and ignores letter case.
        names = [f"c{index}" for index in range(len(frame.columns))]
        return nw.from_native(frame.to_native().toDF(*names)), list(map(nw.col, names))

    def hashed(self, frame: Frame) -> Frame:
        return nw.from_native(frame.to_native().selectExpr("xxhash64(*) AS hash"))

    def batches(self, frame: Frame, rows: int) -> Iterator[Frame]:
        sent = _sent(frame, lambda batches: batches).toLocalIterator()
        return (from_arrow(pickle.loads(row[0])) for row in sent)

    def fold(
        self, frame: Frame, work: Callable[[int, Iterator[Frame]], T], merge: Callable[[T, T], T]
    ) -> T:
        def on_partition(batches: Iterator[Any]) -> Iterator[T]:
            from pyspark import TaskContext

            context: Any = TaskContext.get()
            yield work(context.partitionId(), map(from_arrow, batches))

        results = (pickle.loads(row[0]) for row in _sent(frame, on_partition).collect())
        return reduce(merge, results, work(0, iter(())))  # there may be no partition at all

    def reason(self, error: Exception) -> str:
        # A failed job quotes the stack of its task, whose last exception is the cause.
        causes = re.findall(
            r"^(?:Caused by: )?[\w.]+(?:Error|Exception): (.+)", str(error), re.MULTILINE
        )
        return str(causes[-1]) if causes else super().reason(error)


def _sent(frame: Frame, work: Callable[[Iterator[Any]], Iterator[object]]) -> Any:
    """A Spark table of whatever `work` yields from each partition's record batches, pickled."""

    def pickled(batches: Iterator[Any]) -> Iterator[Any]:
        import pyarrow as pa

        for result in work(batches):
            yield pa.record_batch({"result": pa.array([pickle.dumps(result)], pa.binary())})

    with warnings.catch_warnings():  # no pandas is used here
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
        return frame.to_native().mapInArrow(pickled, "result binary")
