"""A last row of totals that the groups do not show: among measurements, or inside a group."""

from typing import NamedTuple

import numpy as np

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

    def leave_out(self, table: TextTable) -> str:
        """Take it out of the table and give the note on that. Unless that was chosen, ask."""
        note = note_of_dropping(self.words, table.options.totals, self.rows)
        table.rows = table.rows.filter(f"NOT {self.condition}")
        return note


def reduce_file(source: Source, request: Request) -> Groups:
    """A file's groups. A last row of totals is an error, unless it is to be kept or dropped."""
    groups = reduce_source(source, request)
    if not isinstance(source, TextTable):
        return groups
    last = last_total(source)
    if last is None or find_totals(groups) is not None:  # a whole group is left out as such
        return groups._replace(notes=tuple(source.notes))
    note = last.leave_out(source)
    return reduce_source(source, request)._replace(notes=(*source.notes, note), held_back=last.rows)


def last_total(table: TextTable) -> LastRow | None:
    """The last row, if it is a total. Only one that looks like it costs a pass over the rest."""
    return named_total(table) or _unnamed_total(table)


def named_total(table: TextTable) -> LastRow | None:
    """The last row, if it alone has a label such as "Total" and any counts add up.

    Nothing else needs to: measurements may be averaged or rounded, and estimates pooled.
    """
    last = _usable_last_row(table)
    label = next((i for i, cell in enumerate(last) if cell[:1].isalpha()), None)
    if label is None or not says_summary(last[label]):
        return None
    if sum(cells[label].strip() == last[label] for cells in table.first_rows()) > 1:
        return None
    counts = [keyword for keyword in _numbers(table) if keyword in table.request.kind.counts]
    return _confirmed(table, last, [label], counts)


def _unnamed_total(table: TextTable) -> LastRow | None:
    last, numbers = _usable_last_row(table), _numbers(table)
    columns = list(numbers.values())
    if not (last and _dwarfs_first_rows(table, last, columns)):
        return None
    return _confirmed(table, last, columns, list(numbers))


def _usable_last_row(table: TextTable) -> list[str]:
    """Its cells, or none if it is to be kept whatever it is, or is left out for a gap anyway."""
    if table.options.totals == "keep" or not _numbers(table):
        return []
    last = [cell.strip() for cell in table.last_row()]
    used = map(table.header.index, table.names.values())
    return last if last and all(last[column] for column in used) else []


def _numbers(table: TextTable) -> dict[str, int]:
    """The column of each keyword of the outcome that has one."""
    return {k: table.header.index(n) for k, n in table.names.items() if k in table.request.outcome}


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


def _confirmed(
    table: TextTable, last: list[str], telling: list[int], summed: list[str]
) -> LastRow | None:
    """A pass to see that one row a file has the `telling` cells, and that `summed` add up."""
    tests = (f"{sql.trimmed(table.cells[i])} = {sql.literal(last[i])}" for i in telling)
    condition = f"coalesce({' AND '.join(tests)}, false)"
    sums = ["count(*)", *(f"coalesce(sum({table.value(keyword)}), 0)" for keyword in summed)]
    found = table.rows.aggregate(", ".join([condition, *sums]), condition).fetchall()
    if len(found) < 2:
        return None
    (_, _, *others), (_, rows, *own) = sorted(found)
    if rows > table.parts or not np.allclose(own, others, 1e-6, 0):
        return None
    return LastRow(f"The last row ({', '.join(filter(None, last)):.60})", condition, rows)
