"""A description as strict JSON, in the shape that `schema()` publishes."""

import json
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import numpy as np

from posterity.render.description import Column, Description, Table, plain_value

if TYPE_CHECKING:
    from posterity.render.check import Check

FORMAT = 1
_ROWS_PER_PIECE = 100_000
_encode = json.JSONEncoder(allow_nan=False).encode


def schema() -> dict[str, Any]:
    """The JSON Schema that every result satisfies."""
    text = files("posterity.render").joinpath("result.schema.json").read_text(encoding="utf-8")
    return dict(json.loads(text))


def to_dict(description: Description) -> dict[str, Any]:
    """The whole result in Python's own types, with None where there is no value."""
    tables = {table.name: _records(table) for table in description.tables}
    return {**_summary(description), "tables": tables}


def checks_to_dict(checks: Sequence["Check"]) -> dict[str, Any]:
    """Each check under its name."""
    return {
        check.name: {
            "status": check.status,
            "finding": check.finding,
            "remedy": check.remedy or None,
            "table": [] if check.table is None else _records(check.table),
        }
        for check in checks
    }


def json_pieces(description: Description, checks: Sequence["Check"] | None = None) -> Iterator[str]:
    """The JSON text of `to_dict`, a row to a line, in pieces so that it is never all in memory."""
    yield "{\n"
    for key, value in _summary(description).items():
        yield f"  {_encode(key)}: {_encode(value)},\n"
    if checks is not None:
        yield f'  "checks": {_encode(checks_to_dict(checks))},\n'
    yield '  "tables": {'
    for position, table in enumerate(description.tables):
        yield f"{',' if position else ''}\n    {_encode(table.name)}: ["
        for start in range(0, table.length, _ROWS_PER_PIECE):
            rows = _encode_rows(table, slice(start, start + _ROWS_PER_PIECE))
            yield f",{rows}" if start else rows
        yield "\n    ]"
    yield "\n  }\n}"


def _summary(description: Description) -> dict[str, Any]:
    likelihood, prior = description.likelihood.rstrip("."), description.prior.rstrip(".")
    return {
        "format": FORMAT,
        "analysis": description.analysis,
        "finding": description.finding,
        "model": f"{likelihood}. Prior: {prior}.",
        "method": description.method,
        "error": plain_value(description.error),
        "rows": {"read": int(description.rows_read), "used": int(description.rows_used)},
        "notes": list(description.notes),
        **{key: plain_value(value) for key, value in description.values.items()},
    }


def _records(table: Table) -> list[dict[str, Any]]:
    names = [column.name for column in table.columns]
    rows = zip(*(column.plain() for column in table.columns), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows]


def _encode_rows(table: Table, rows: slice) -> str:
    fields = ", ".join(f"{_encode(column.name).replace('%', '%%')}: %s" for column in table.columns)
    template = f"\n      {{{fields}}}"
    cells = zip(*(_encode_cells(column, rows) for column in table.columns), strict=True)
    return ",".join([template % row for row in cells])


def _encode_cells(column: Column, rows: slice) -> list[str]:
    values = column.values[rows]
    if values.dtype.kind not in "iuf" or np.ma.is_masked(values):
        return [_encode(value) for value in column.plain(rows)]
    # Printing floats is the cost, and groups with equal counts have equal answers.
    distinct, positions = np.unique(np.asarray(values), return_inverse=True)
    numbers = Column(column.name, distinct, column.kind).plain()
    texts = np.array(["null" if x is None else repr(x) for x in numbers], dtype=object)
    return list(texts[positions])
