"""Which text is a number: the SQL that reads a cell, and the words for one that it cannot."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.errors import InputError, option
from posterity.statistics.arrays import ANSWERS
from posterity.tables.options import ReadOptions
from posterity.tables.sql import literal, trimmed

EMPTY_WORDS = ("", "na", "n/a", "nan", "null", "none", "\\n")  # the last is a database's \N
# In a count, "45.000" is 45 to some writers and 45000 to others.
_POINT_OR_THOUSANDS = r"[+-]?[1-9]\d{0,2}\.\d{3}"
# Not "1.2" or "01.2024", which may be a version or a date under any marks.
_DECIMAL_POINT = re.compile(r" *[+-]?(0\.\d+|\d+\.\d{5,}|[1-9]\d{0,2}(,\d{3})+\.\d+) *")
_DECIMAL_COMMA = re.compile(r" *[+-]?(0,\d+|[\d.]+,(\d{1,2}|\d{4,})) *")
_THOUSANDS = {" ": "[ \u00a0\u202f]", "'": "['\u2019]"}


def as_number(column: str, options: ReadOptions, *, count: bool, answers: bool = False) -> str:
    """SQL for a cell: null if empty, and infinite (which no rule allows) if unreadable."""
    cell = trimmed(column)
    digits = cell
    if options.thousands:
        digits = f"regexp_replace({digits}, {literal(_thousands(options))}, '', 'g')"
    readable = f"regexp_full_match({cell}, {literal(_pattern(options))})"
    if count and _unsettled(options):
        readable += f" AND NOT regexp_full_match({cell}, {literal(_POINT_OR_THOUSANDS)})"
    words = _words(answers)
    common = (
        f"WHEN {column} IN ('{word}', '{word.title()}', '{word.upper()}') THEN {ANSWERS[word]:g}"
        for word in words
    )
    rare = (f"WHEN lower({cell}) = '{word}' THEN {ANSWERS[word]:g}" for word in words)
    careful = f"""CASE
        WHEN {column} IS NULL THEN NULL
        {" ".join(common)}
        WHEN {readable} THEN CAST(replace({digits}, ',', '.') AS DOUBLE)
        WHEN coalesce(lower({cell}), '') IN ({", ".join(map(literal, EMPTY_WORDS))}) THEN NULL
        {" ".join(rare)}
        ELSE 'inf'::DOUBLE END"""
    # A cell without a point means the same under every option, and needs no regular expression.
    # Nor does "12.0", as pandas writes a count, or any measurement, if points mark decimals.
    simple = f"NOT contains({column}, '.')"
    if options.decimal_mark == ".":
        simple += f" OR suffix({column}, '.0')" if count else " OR true"
    simple = f"{column} < 'A' AND ({simple})"  # a cast that fails on a word is slow
    return f"coalesce(CASE WHEN {simple} THEN TRY_CAST({column} AS DOUBLE) END, {careful})"


def check_cell(
    cell: str, found: str, options: ReadOptions, *, count: bool, answers: bool = False
) -> None:
    """Raise if `as_number` cannot read a cell. The message opens with `found`."""
    if count and _unsettled(options) and re.fullmatch(_POINT_OR_THOUSANDS, cell):
        raise InputError(
            f"{found}, which can be read two ways. Give {option('thousands', '.')} if the "
            f"point separates thousands, or {option('decimal', '.')} if it is a decimal point."
        )
    if cell.lower() in (*EMPTY_WORDS, *_words(answers)) or _reads(cell, options):
        return
    spaced = " ".join(cell.split()).replace("\u2019", "'")
    remedies = [
        option(name, mark)
        for name, marks in (("thousands", ",. '"), ("decimal", ",."))
        for mark in marks
        if mark in spaced and _reads(cell, ReadOptions(**{name: mark}))  # type: ignore[arg-type]
    ]
    if remedies:
        raise InputError(f"{found}. Say what its separator means with {' or '.join(remedies)}.")
    what = "a spreadsheet error, not a number" if cell.startswith("#") else "not a number"
    raise InputError(f"{found}, which is {what}. Correct it, or empty it to leave the row out.")


def doubtful_point(rows: Sequence[Sequence[str]], column: int, options: ReadOptions) -> int | None:
    """Among measurements such as 80, 950 and 1.250, a row whose point may separate thousands."""
    cells = [row[column].strip() for row in rows]
    pointed = [cell for cell in cells if "." in cell]
    alike = all(re.fullmatch(_POINT_OR_THOUSANDS, cell) for cell in pointed)
    if not (_unsettled(options) and pointed and alike):
        return None
    whole = {cell.lstrip("+-") for cell in cells if re.fullmatch(r"[+-]?[1-9]\d*", cell)}
    # A program that writes 80 for 80.000 would write 1.25 for 1.250.
    enough = len(whole) >= (1 if any(cell.endswith("0") for cell in pointed) else 2)
    if not enough or max(map(len, whole)) > 3:  # 1250 would have had a point too
        return None
    # A number such as 0.5 in any column shows what this file's points mean.
    shown = not has_decimal_comma(rows) and _anywhere(_DECIMAL_POINT, rows)
    return None if shown else cells.index(pointed[0])


def has_decimal_comma(rows: Sequence[Sequence[str]]) -> bool:
    """Whether any cell is a number whose comma can only be a decimal mark."""
    return _anywhere(_DECIMAL_COMMA, rows)


def _anywhere(pattern: re.Pattern[str], rows: Sequence[Sequence[str]]) -> bool:
    return any(pattern.fullmatch(cell) for row in rows for cell in row)


def could_be_units(cells: Iterable[str]) -> bool:
    """Whether none of a row's cells starts as a number or a spreadsheet's error does."""
    return not any(re.match(r"[+-]?[.,]?\d(?!/)|#[A-Z]", cell) for cell in cells)


def is_word(cell: str, *, answers: bool) -> bool:
    """Whether a cell is text without a digit that stands for no number."""
    is_text = cell[:1].isalpha() and not any(map(str.isdigit, cell))
    return is_text and cell.lower() not in _words(answers)


def read_cells(cells: NDArray[Any], options: ReadOptions) -> NDArray[np.float64]:
    """Trimmed cells that are already in memory: NaN if empty, and infinite if unreadable."""
    is_number = re.compile(_pattern(options)).fullmatch

    def read(cell: str) -> float:
        if not is_number(cell):
            return np.nan if cell.lower() in EMPTY_WORDS else np.inf
        digits = re.sub(_thousands(options), "", cell) if options.thousands else cell
        return float(digits.replace(",", "."))

    numbers = {cell: read(cell) for cell in set(cells.tolist())}
    return np.fromiter(map(numbers.__getitem__, cells.tolist()), np.float64, len(cells))


def _words(answers: bool) -> tuple[str, ...]:
    """The words that stand for 1 and 0. Yes and no are labels, except in a column of answers."""
    return tuple(ANSWERS) if answers else ("true", "false")


def _pattern(options: ReadOptions) -> str:
    """A regular expression for a number under these options, for Python and DuckDB alike."""
    whole, point = "[0-9]+", re.escape(options.decimal_mark)
    if options.thousands:  # groups of two are Indian lakhs
        mark = _thousands(options)
        whole += f"|[1-9][0-9]{{0,2}}({mark}[0-9]{{2,3}})*{mark}[0-9]{{3}}"
    return f"[+-]?(({whole})({point}[0-9]*)?|{point}[0-9]+)([eE][+-]?[0-2]?[0-9]{{1,2}})?"


def _thousands(options: ReadOptions) -> str:
    return _THOUSANDS.get(options.thousands or "", f"[{options.thousands}]")


def _reads(cell: str, options: ReadOptions) -> bool:
    return re.fullmatch(_pattern(options), cell) is not None


def _unsettled(options: ReadOptions) -> bool:
    return options.decimal is None and options.thousands is None
