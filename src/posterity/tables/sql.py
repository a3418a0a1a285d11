"""The SQL that turns a text file's cells into labels and numbers. Users' text is always quoted."""

import glob
import re
from pathlib import Path

from posterity.tables.options import ReadOptions

EMPTY_WORDS = ("", "na", "n/a", "nan", "null", "none")
# In a count, "45.000" is 45 to some writers and 45000 to others.
POINT_OR_THOUSANDS = r"[+-]?[1-9]\d{0,2}\.\d{3}"
_SPACES = " \t\u00a0\u202f"
_THOUSANDS = {" ": "[ \u00a0\u202f]", "'": "['\u2019]"}


def literal(text: str) -> str:
    """Quote text for SQL."""
    return "'" + text.replace("'", "''") + "'"


def path_literal(path: Path) -> str:
    """Quote a path so that DuckDB reads that one local file, not a pattern or an address."""
    return literal(glob.escape(str(path.absolute())))


def trimmed(column: str) -> str:
    """A cell without the spaces around it, and null if nothing else is there."""
    return f"nullif(trim({column}, {literal(_SPACES)}), '')"


def label(column: str) -> str:
    """Like `trimmed`, but only the few cells that have stray spaces pay for it."""
    edges = (f"{end}({column}, {literal(s)})" for end in ("prefix", "suffix") for s in " \u00a0\t")
    return f"CASE WHEN {' OR '.join(edges)} THEN {trimmed(column)} ELSE {column} END"


def number(column: str, options: ReadOptions, *, count: bool) -> str:
    """A cell as a double: null if empty, and infinite, which no rule allows, if unreadable."""
    cell = trimmed(column)
    digits = cell
    if options.thousands:
        digits = f"regexp_replace({digits}, {literal(_thousands(options))}, '', 'g')"
    readable = f"regexp_full_match({cell}, {literal(number_pattern(options))})"
    if count and options.decimal is None and options.thousands is None:
        readable += f" AND NOT regexp_full_match({cell}, {literal(POINT_OR_THOUSANDS)})"
    careful = f"""CASE
        WHEN {readable} THEN CAST(replace({digits}, ',', '.') AS DOUBLE)
        WHEN coalesce(lower({cell}), '') IN ({", ".join(map(literal, EMPTY_WORDS))}) THEN NULL
        WHEN lower({cell}) = 'true' THEN 1
        WHEN lower({cell}) = 'false' THEN 0
        ELSE 'inf'::DOUBLE END"""
    # A cell without a point means the same under every option, and needs no regular expression.
    # Nor does "12.0", as pandas writes a count, if the point is the decimal mark.
    simple = f"NOT contains({column}, '.')"
    if options.decimal_mark == ".":
        simple += f" OR suffix({column}, '.0')"
    return f"coalesce(CASE WHEN {simple} THEN TRY_CAST({column} AS DOUBLE) END, {careful})"


def number_pattern(options: ReadOptions) -> str:
    """A regular expression for a number under these options, for Python and DuckDB alike."""
    whole, point = "[0-9]+", re.escape(options.decimal_mark)
    if options.thousands:  # groups of two are Indian lakhs
        mark = _thousands(options)
        whole += f"|[1-9][0-9]{{0,2}}({mark}[0-9]{{2,3}})*{mark}[0-9]{{3}}"
    return f"[+-]?(({whole})({point}[0-9]*)?|{point}[0-9]+)([eE][+-]?[0-9]{{1,2}})?"


def _thousands(options: ReadOptions) -> str:
    return _THOUSANDS.get(options.thousands or "", f"[{options.thousands}]")
