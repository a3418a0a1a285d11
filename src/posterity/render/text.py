"""A description as text: the finding, the tables, the notes, then how it was computed."""

import textwrap
from collections.abc import Sequence

from posterity.render.cells import format_columns
from posterity.render.check import Check, verdict
from posterity.render.description import Description, Table
from posterity.render.grid import ELLIPSIS, TextColumn, lay_out
from posterity.render.words import plural, printable

_NARROWEST = 30


def to_text(description: Description, width: int = 100, max_rows: int = 24) -> str:
    """Render for a terminal `width` cells wide. A table past `max_rows` shows its head and tail."""
    width = max(width, _NARROWEST)
    facts = {
        "Model:": description.likelihood,
        "Prior:": description.prior,
        "Method:": _method(description),
    }
    if description.rows_read:  # a user's own likelihood keeps its data to itself
        facts["Rows:"] = _rows(description)
    sections = [
        _wrap(description.finding, width),
        *(_table(table, width, max_rows) for table in description.tables),
        "\n".join(_wrap(note, width, lead="Note: ") for note in description.notes),
        "\n".join(_wrap(fact, width, lead=f"{name:8}") for name, fact in facts.items()),
    ]
    return "\n\n".join(section for section in sections if section)


def checks_to_text(checks: Sequence[Check], width: int = 100) -> str:
    """Render each check with its status. Only a flag shows its remedy and its table."""
    width = max(width, _NARROWEST)
    indent = " " * len("skipped  ")
    lines = [_wrap(verdict(checks), width)]
    for check in checks:
        status = "FLAG" if check.status == "flag" else check.status
        lines.append(_wrap(f"{check.name}: {check.finding}", width, status.ljust(len(indent))))
        if check.status == "flag":
            table = _table(check.table, width - len(indent), 10) if check.table else ""
            lines += [_wrap(check.remedy, width, indent), textwrap.indent(table, indent)]
    return "\n".join(line for line in lines if line)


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
    title, rows = table.title, list(range(min(table.length, max_rows)))
    head, tail = (max_rows + 1) // 2, max_rows // 2
    is_cut = table.length > max_rows
    if is_cut:
        rows[head:] = range(table.length - tail, table.length)
        title += f" (first {head} and last {tail} of {plural(table.length, 'row')})"
    text_columns = [
        TextColumn(
            heading=printable(column.heading or column.name),
            cells=[*cells[:head], ELLIPSIS, *cells[head:]] if is_cut else cells,
            is_label=column.kind == "label",
        )
        for column, cells in zip(columns, format_columns(columns, rows), strict=True)
    ]
    return f"{_wrap(title, width)}\n{lay_out(text_columns, width)}"


def _method(description: Description) -> str:
    if description.error == 0:
        return description.method
    return f"{description.method}, estimated error in any probability {description.error:.0e}"


def _rows(description: Description) -> str:
    left_out = description.rows_read - description.rows_used
    used = f"{description.rows_used:,} used"
    return f"{used}, {left_out:,} left out" if left_out else f"{used}, none left out"
