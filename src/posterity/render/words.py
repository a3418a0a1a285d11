"""Numbers and labels as they read in a sentence."""

import math
import unicodedata
from collections.abc import Sequence

NO_VALUE = "n/a"
_MOST_PERCENT_DECIMALS = 4


def number(x: float, digits: int = 3) -> str:
    """Write `x` to `digits` significant figures, keeping every digit of its whole part.

    >>> number(0.00081234), number(12345.6), number(0.5), number(2.5e-9)
    ('0.000812', '12,346', '0.5', '2.5e-09')
    """
    if math.isnan(x):
        return NO_VALUE
    if 10 ** (digits - 1) <= abs(x) < 1e9:
        return f"{x:,.0f}"
    return f"{x + 0.0:.{digits}g}"  # adding zero turns -0.0 into 0.0


def digits_apart(size: float, gap: float) -> int:
    """How many significant figures, from 3 to 15, tell apart numbers of this size and distance.

    >>> digits_apart(0.5, 0.2), digits_apart(0.5, 4e-6)
    (3, 7)
    """
    if not (0 < abs(size) < math.inf and 0 < gap < math.inf):
        return 3
    return min(max(math.ceil(math.log10(abs(size)) - math.log10(gap)) + 1, 3), 15)


def percent(p: float, *, keep_zeros: bool = False) -> str:
    """Write a probability as a percentage that never rounds to certainty.

    `keep_zeros` writes 95.0% for 95%, which lines up in a column.

    >>> percent(0.71259), percent(0.95), percent(0.99987), percent(1e-30), percent(1)
    ('71.3%', '95%', '99.99%', '<0.0001%', '100%')
    """
    if math.isnan(p):
        return NO_VALUE
    if p in (0, 1):
        return f"{abs(p):.0%}"
    tail = 100 * min(p, 1 - p)
    smallest = 10.0**-_MOST_PERCENT_DECIMALS
    if tail < smallest:
        return f"<{smallest:g}%" if p < 0.5 else f">{100 - smallest:.10g}%"
    decimals = max(1, -math.floor(math.log10(tail) + 1e-9))
    text = f"{100 * p:.{decimals}f}"
    return (text if keep_zeros else text.rstrip("0").rstrip(".")) + "%"


def tail_percent(p: float) -> str:
    """Write a tail probability, which is zero only by underflow.

    >>> tail_percent(0.0), tail_percent(0.04)
    ('<0.0001%', '4%')
    """
    return percent(max(p, 1e-300))


def plural(count: int, noun: str) -> str:
    """Count a noun whose plural ends in s.

    >>> plural(1, "row"), plural(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def rows_were(count: int) -> str:
    """Open a note on some rows.

    >>> rows_were(1), rows_were(1200)
    ('1 row was', '1,200 rows were')
    """
    return f"{plural(count, 'row')} {'was' if count == 1 else 'were'}"


def called(label: object, heading: str) -> str:
    """A label in a sentence, where a bare number would read as one more figure.

    >>> called(10, "city"), called("Leeds", "city")
    ('city 10', 'Leeds')
    """
    text = str(label)
    return f"{heading} {text}" if text.lstrip("-").replace(".", "").isdigit() else text


def first_few(names: Sequence[str], most: int, joint: str = ", ") -> str:
    """List names, and show where the list was cut.

    >>> first_few(["a", "b", "c"], 2)
    'a, b, ...'
    """
    return joint.join([*names[:most], *["..."] * (len(names) > most)])


def printable(text: object) -> str:
    r"""Escape whatever could move the cursor, recolour a terminal or reorder a line.

    >>> print(printable("a\tb\x1b[0m"))
    a\tb\x1b[0m
    """
    return "".join(ascii(char)[1:-1] if _is_control(char) else char for char in str(text))


def _is_control(char: str) -> bool:
    # Joiners are invisible too, but they are part of the spelling of Persian words and emoji.
    is_joiner = char in "\u200c\u200d"
    return not is_joiner and unicodedata.category(char) in ("Cc", "Cf", "Cs", "Zl", "Zp")
