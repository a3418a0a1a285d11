"""What makes a row valid, written once for NumPy arrays and Narwhals expressions alike."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats
from posterity.statistics.arrays import Place

Values = Any
"""A float64 array or a Narwhals expression. Use only what both have: operators, and `floor`."""

LARGEST_COUNT = 2.0**53
TOO_LARGE = "Counts above 2**53 (about 9e15) cannot be held exactly."
LARGEST_MEASUREMENT = 1e140  # sums of squares stay finite


@dataclass(frozen=True)
class Rule:
    """One way in which a row can be wrong.

    Attributes:
        keywords: The columns it reads; the first takes the blame.
        broken: True where it is broken. It is not true of an empty cell.
        reason: Why, as a sentence. `{name}` stands for the option of that name.
    """

    keywords: tuple[str, ...]
    broken: Callable[..., Values]
    reason: str

    def broken_in(self, columns: Mapping[str, Values]) -> Values:
        """Apply the rule to the columns that it names."""
        return self.broken(*map(columns.__getitem__, self.keywords))


def floor(x: Values) -> Values:
    """Round down. Both kinds of values have `% 1`, but it is ten times slower."""
    return x.floor() if hasattr(x, "floor") else np.floor(x)


def filled_rule(keyword: str) -> Rule:
    """For arguments, where an empty cell cannot be left out as a table's row can."""
    return Rule((keyword,), lambda x: x != x, "No value can be missing.")


def count_rules(keyword: str) -> tuple[Rule, ...]:
    """A count is a whole number from 0 to 2**53."""
    return (
        Rule((keyword,), lambda x: x < 0, "A count cannot be negative."),
        Rule((keyword,), lambda x: x > LARGEST_COUNT, TOO_LARGE),
        Rule((keyword,), lambda x: floor(x) < x, "A count is a whole number, not a rate."),
    )


def measurement_rule(keyword: str) -> Rule:
    """A measurement is finite, and small enough to square."""
    return Rule(
        (keyword,),
        lambda x: (x > LARGEST_MEASUREMENT) | (x < -LARGEST_MEASUREMENT),
        f"It must be finite, and no larger than {LARGEST_MEASUREMENT:g}.",
    )


def squares_rules(field: str) -> tuple[Rule, ...]:
    """What a centred sum of squares satisfies."""
    return (Rule((field,), lambda x: x < 0, "A sum of squares cannot be negative."),)


def enforce(
    rules: Iterable[Rule],
    columns: Mapping[str, Floats],
    place: Place,
    names: Mapping[str, str],
) -> None:
    """Raise `InputError` for the first row that breaks a rule.

    `names` holds the user's name for each keyword that is a column of a table.
    """
    first: tuple[int, Rule] | None = None
    values = {name: column[()] for name, column in columns.items()}  # scalars compare faster
    for rule in rules:
        broken = rule.broken_in(values)
        if np.count_nonzero(broken) if broken.ndim else broken:
            index = int(np.argmax(broken))
            if first is None or index < first[0]:
                first = index, rule
    if first is None:
        return
    index, rule = first
    blamed, *others = (
        f"{subject(keyword, names)} is {_exactly(columns[keyword].flat[index])}"
        for keyword in rule.keywords
    )
    contrast = "".join(f", but {other}" for other in others)
    remedy = "Correct that value."
    if rule.keywords[0] in names:
        remedy = f"Correct that row, or choose another column with {option(rule.keywords[0])}."
    reason = re.sub(r"{(\w+)}", lambda match: option(match[1]), rule.reason)
    raise InputError(f"{blamed}{place(index)}{contrast}. {reason} {remedy}")


def subject(keyword: str, names: Mapping[str, str]) -> str:
    """What a message calls a keyword's values: the user's column, or else the argument."""
    return f"column {names[keyword]!r}" if keyword in names else keyword


def _exactly(value: float) -> str:
    return repr(float(value)).removesuffix(".0")
