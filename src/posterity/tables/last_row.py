"""A last row of totals that the groups do not show: among measurements, or inside a group."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from posterity.statistics.rules import LARGEST_MEASUREMENT
from posterity.tables import sql
from posterity.tables.cells import read_cells
from posterity.tables.engine import Source, reduce_source
from posterity.tables.groups import Groups
from posterity.tables.request import Request
from posterity.tables.text import TextTable
from posterity.tables.totals import FEWEST_OTHERS, find_totals, note_of_dropping, says_summary


class LastRow(NamedTuple):
    """A row that sums up the others.

    Attributes:
        words: What a message calls it.
        condition: SQL that is true of it, and of the like row in each other file.
        rows: How many those are.
    """

    words: str
    condition: str
    rows: int


def reduce_file(source: Source, request: Request) -> Groups:
    """A file's groups. A last row of totals is an error, unless it is to be kept or dropped."""
    groups = reduce_source(source, request)
    if not isinstance(source, TextTable):
        return groups
    last = None if source.options.totals == "keep" else _find_last_total(source)
    if last is None or find_totals(groups) is not None:  # a whole group is left out as such
        return groups._replace(notes=tuple(source.notes))
    note = note_of_dropping(last.words, source.options.totals, last.rows)
    source.rows = source.rows.filter(f"NOT {last.condition}")
    return reduce_source(source, request)._replace(notes=(*source.notes, note), held_back=last.rows)


def _find_last_total(table: TextTable) -> LastRow | None:
    """The last row, if it is a total. Only one that looks like it costs a pass over the rest."""
    last = [cell.strip() for cell in table.last_row()]
    used = {keyword: table.header.index(name) for keyword, name in table.names.items()}
    if not last or not all(last[column] for column in used.values()):  # it is left out anyway
        return None
    summed = {keyword: used[keyword] for keyword in table.request.outcome if keyword in used}
    label = next((i for i, cell in enumerate(last) if cell[:1].isalpha()), None)
    named = label is not None and says_summary(last[label])
    if not summed or not (named or _dwarfs_first_rows(table, last, list(summed.values()))):
        return None

    telling = [label] if named and label is not None else list(summed.values())
    tests = (f"{sql.trimmed(table.cells[i])} = {sql.literal(last[i])}" for i in telling)
    condition = f"coalesce({' AND '.join(tests)}, false)"
    counts = [keyword for keyword in summed if keyword in table.request.kind.counts]
    # A name needs only the counts to add up: measurements may be averaged, and estimates pooled.
    others, own = _sums(table, condition, counts if named else list(summed))
    if not (others[0] and 0 < own[0] <= table.parts and np.allclose(own[1:], others[1:], 1e-6, 0)):
        return None
    return LastRow(f"The last row ({', '.join(filter(None, last)):.60})", condition, int(own[0]))


def _dwarfs_first_rows(table: TextTable, last: list[str], columns: list[int]) -> bool:
    """Whether it could be their total. Where signs differ, rows add up too often by chance."""
    first = [[cell.strip() for cell in cells] for cells in table.first_rows()]
    if last in first:
        first.remove(last)

    cells = np.array([row[column] for row in (last, *first) for column in columns], object)
    sizes = abs(read_cells(cells, table.options)).reshape(-1, len(columns))
    sizes[~(sizes <= LARGEST_MEASUREMENT)] = 0
    enough = sizes[1:].any(axis=1).sum() >= FEWEST_OTHERS
    return bool(enough and (sizes[0] >= 0.999 * sizes[1:].sum(axis=0)).all())


def _sums(table: TextTable, condition: str, keywords: Sequence[str]) -> NDArray[np.float64]:
    """The number of rows and each keyword's sum: where the condition is false, and where true."""
    sums = [f"coalesce(sum({table.value(keyword)}), 0)" for keyword in keywords]
    found = np.zeros((2, 1 + len(sums)))
    query = table.rows.aggregate(", ".join([condition, "count(*)", *sums]), condition)
    for holds, *values in query.fetchall():
        found[int(holds)] = values
    return found
