"""Cells of text laid out in aligned columns that fit a terminal."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

ELLIPSIS = "..."
_GAP = "  "
_NARROWEST_LABEL = 16


@dataclass(frozen=True)
class TextColumn:
    """A heading and its cells. Labels align left and may be shortened; numbers align right."""

    heading: str
    cells: Sequence[str]
    is_label: bool


def display_width(text: str) -> int:
    """Count the terminal cells that `text` fills: two for 東, none for a combining accent."""
    return sum(
        2 if unicodedata.east_asian_width(char) in "WF" else 1
        for char in text
        if unicodedata.category(char) not in ("Mn", "Me", "Cf")
    )


def lay_out(columns: Sequence[TextColumn], width: int) -> str:
    """Align `columns`. Those that do not fit in `width` continue below, beside the same labels."""
    key_count = next((i for i, column in enumerate(columns) if not column.is_label), len(columns))
    longest_label = max(_NARROWEST_LABEL, width // (2 * max(key_count, 1)))
    padded = [_pad(column, width) for column in columns]
    if display_width(_GAP.join(lines[0] for lines in padded)) > width:
        padded = [_pad(column, longest_label) for column in columns]
    return "\n\n".join(
        "\n".join(_GAP.join(row).rstrip() for row in zip(*block, strict=True))
        for block in _blocks(padded[:key_count], padded[key_count:], width)
    )


def _blocks(keys: list[list[str]], rest: list[list[str]], width: int) -> Iterator[list[list[str]]]:
    block = list(keys)
    for column in rest:
        header = _GAP.join(lines[0] for lines in [*block, column])
        if len(block) > len(keys) and display_width(header) > width:
            yield block
            block = list(keys)
        block.append(column)
    yield block


def _pad(column: TextColumn, longest_label: int) -> list[str]:
    cells = column.cells
    if column.is_label:
        shortened = [shorten(cell, longest_label) for cell in cells]
        # An overlong line is better than two groups that look like one.
        if len(set(shortened)) == len(set(cells)):
            cells = shortened
    heading = shorten(column.heading, longest_label)
    width = max(map(display_width, [heading, *cells]))
    lines = []
    for text in [heading, "-" * width, *cells]:
        padding = " " * (width - display_width(text))
        lines.append(text + padding if column.is_label else padding + text)
    return lines


def shorten(text: str, width: int) -> str:
    """Cut out the middle, since labels tend to differ at one end or the other."""
    if display_width(text) <= width:
        return text
    keep = (width - len(ELLIPSIS)) // 2
    while display_width(short := text[:keep] + ELLIPSIS + text[len(text) - keep :]) > width:
        keep -= 1
    return short
