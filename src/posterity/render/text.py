"""A description as text: the finding, the tables, the notes, then how it was computed."""

import textwrap
from collections.abc import Iterator, Sequence

import numpy as np

from posterity.render.cells import excerpt
from posterity.render.check import Check, in_reading_order, verdict
from posterity.render.description import Column, Description, Table
from posterity.render.grid import TextColumn, lay_out
from posterity.render.words import printable

_NARROWEST = 30


def to_text(description: Description, width: int = 100, max_rows: int = 24) -> str:
    """Render for a terminal `width` cells wide. A table past `max_rows` shows its head and tail."""
    width = max(width, _NARROWEST)
    sections = [
        _wrap(description.finding, width),
        *(_table(table, width, max_rows) for table in description.tables),
        "\n".join(_wrap(note, width, lead="Note: ") for note in description.notes),
        "\n".join(_wrap(fact, width, f"{name + ':':8}") for name, fact in _facts(description)),
    ]
    return "\n\n".join(section for section in sections if section)


def checks_to_text(checks: Sequence[Check], width: int = 100) -> str:
    """Render each check with its status. Only a flag shows its remedy and its table."""
    width = max(width, _NARROWEST)
    indent = " " * len("skipped  ")
    lines = [_wrap(verdict(checks), width)]
    for check in in_reading_order(checks):
        status = "FLAG" if check.status == "flag" else check.status
        lines.append(_wrap(f"{check.name}: {check.finding}", width, status.ljust(len(indent))))
        if check.status == "flag":
            table = _table(check.table, width - len(indent), 10) if check.table else ""
            lines += [_wrap(check.remedy, width, indent), textwrap.indent(table, indent)]
    return "\n".join(line for line in lines if line)


def about(description: Description) -> Table:
    """All but the tables, as a table, so that a workbook can be read on its own."""
    notes = (("Note", note) for note in description.notes)
    parts, texts = zip(("Finding", description.finding), *notes, *_facts(description), strict=True)
    columns = Column("part", np.array(parts), "label"), Column("text", np.array(texts), "label")
    return Table("about", "About this result", columns)


def _facts(description: Description) -> Iterator[tuple[str, str]]:
    yield "Model", description.likelihood
    yield "Prior", description.prior
    yield "Method", method_used(description)
    if description.rows_read:  # a user's own likelihood keeps its data to itself
        yield "Rows", rows_used(description)


def _wrap(text: str, width: int, lead: str = "") -> str:
    return textwrap.fill(
        printable(text),
        width,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _table(table: Table, width: int, max_rows: int) -> str:
    columns = [column for column in table.columns if column.brief]
    if not columns or not table.length:
        return ""
    title, cells = excerpt(table, columns, max_rows)
    text_columns = [
        TextColumn(printable(column.heading or column.name), texts, column.kind == "label")
        for column, texts in zip(columns, cells, strict=True)
    ]
    return f"{_wrap(title, width)}\n{lay_out(text_columns, width)}"


def method_used(description: Description) -> str:
    """The method, with its error if it has one."""
    if description.error == 0:
        return description.method
    return f"{description.method}, estimated error in any probability {description.error:.1g}"


def rows_used(description: Description) -> str:
    """How many rows were used, and how many were not."""
    left_out = description.rows_read - description.rows_used
    used = f"{description.rows_used:,} used"
    return f"{used}, {left_out:,} left out" if left_out else f"{used}, none left out"
