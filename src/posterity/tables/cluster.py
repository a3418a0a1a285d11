"""Files read on a Dask cluster. Each worker gives its blocks to the same reader as at home."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from posterity.errors import InputError, option
from posterity.tables.groups import Groups, gather
from posterity.tables.memory import comparable
from posterity.tables.options import ReadOptions
from posterity.tables.request import Request
from posterity.tables.totals import find_totals

if TYPE_CHECKING:
    from posterity.tables.blocks import Block

_T = TypeVar("_T")


@dataclass(frozen=True)
class ClusterFile:
    """A path that this process and the current Dask client's workers all see."""

    path: str

    def __fspath__(self) -> str:
        return self.path

    def blocks(self, options: ReadOptions) -> list["Block"]:
        """The parts that workers will read. What they cannot is refused."""
        from posterity.tables.blocks import cut
        from posterity.tables.paths import find_parts

        parts = None if self.path == "-" or Path(self.path).is_fifo() else find_parts(self.path)
        if parts is None or parts.format not in ("CSV", "Parquet") or options.encoding:
            raise unreadable("It reads only Parquet files, and CSV or TSV files in UTF-8.")
        return list(cut(parts, options))

    def reduce(self, request: Request, options: ReadOptions) -> Groups:
        """Reduce each block on a worker, and merge the groups."""
        from posterity.tables.engine import Source, reduce_source, require_room
        from posterity.tables.files import read_file
        from posterity.tables.last_row import last_total, reduce_file
        from posterity.tables.text import TextTable

        def of_table(path: Path) -> Groups:
            return read_file(path, request, options, lambda source: reduce_source(source, request))

        def read_here() -> Groups:
            return read_file(self.path, request, options, partial(reduce_file, request=request))

        def look(source: Source) -> tuple[bool, tuple[str, ...]]:
            """What only the whole table shows: whether it ends in a total, and its notes."""
            require_room(source, request)
            if not isinstance(source, TextTable):
                return False, ()
            source.used()  # which notes what it has to assume
            return bool(last_total(source)), tuple(source.notes)

        blocks = self.blocks(options)
        if "subject" in request.keys:
            raise unreadable(f"It cannot match rows by {option('subject')}.")
        if "by" not in request.keys:  # every row would come back, so the cluster has nothing to do
            return read_here()
        ends_in_total, notes = read_file(self.path, request, options, look)
        merge: Callable[[Groups, Groups], Groups] = partial(_joined, request)
        groups = fold(blocks, of_table, merge, read_here)
        if ends_in_total and find_totals(groups) is None:  # a whole group can be left out later
            raise total_in_the_way()
        return groups._replace(notes=notes)


def fold(
    blocks: list["Block"],
    work: Callable[[Path], _T],
    merge: Callable[[_T, _T], _T],
    read_here: Callable[[], object],
) -> _T:
    """Do `work` on each block's table, and merge in order.

    A worker cannot tell a faulty row's line in the whole file, so `read_here` then finds it.
    """
    from dask.delayed import delayed

    from posterity.tables.backends import BACKENDS
    from posterity.tables.backends.clusters import merged
    from posterity.tables.backends.workers import faults_first, for_workers

    def of_block(block: "Block") -> _T:
        with block.alone() as table:
            return work(table)

    task = delayed(for_workers(of_block), pure=False)
    with BACKENDS["dask"].explained():
        result = merged(list(map(task, blocks)), faults_first(merge))
    if isinstance(result, InputError):
        read_here()
        raise unreadable(str(result))
    return result


def unreadable(reason: str) -> InputError:
    """The error for a table that only the local reader gets right."""
    return InputError(f"The cluster cannot read this. {reason} Leave {option('scheduler')} out.")


def total_in_the_way() -> InputError:
    """The error for a last row that only the local reader can drop."""
    return InputError(
        "The last row looks like a total of the others, which a cluster cannot leave out. "
        f"Remove it, or use it with {option('totals', 'keep')}."
    )


def _joined(request: Request, first: Groups, second: Groups) -> Groups:
    read, used = first.rows_read + second.rows_read, first.rows_used + second.rows_used
    if not (first.rows_used and second.rows_used):
        return (first if first.rows_used else second)._replace(rows_read=read)
    assert first.sizes is not None
    assert second.sizes is not None
    fields = second.statistics.fields
    both = {name: np.append(a, fields[name]) for name, a in first.statistics.fields.items()}
    statistics, labels, sizes = gather(
        type(first.statistics)(**both),
        {k: comparable(np.append(a, second.labels[k]), k) for k, a in first.labels.items()},
        np.append(first.sizes, second.sizes),
    )
    request.require_few(len(sizes), first.names)
    return Groups(statistics, labels, sizes, first.names, read, used)
