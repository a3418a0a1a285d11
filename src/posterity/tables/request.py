"""What the caller asked for: the kind of outcome, and where each keyword's values are."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from posterity.errors import InputError, option
from posterity.statistics import Estimates, Events, Moments, Statistic, Trials

OUTCOMES: tuple[type[Statistic], ...] = (Trials, Events, Estimates, Moments)
MOST_GROUPS = 5_000_000
_MEANINGS = {
    ("successes", "trials"): " (such as orders out of visits)",
    ("successes",): " (rows of 0 or 1)",
    ("events", "exposure"): " (such as failures in so many hours)",
    ("events",): " (a count in each row)",
    ("estimate", "se"): " (an estimate and its standard error)",
    ("value",): " (measurements, such as revenue)",
    ("mean", "sd", "n"): " (summaries of measurements)",
}


class _OneGroup(np.int64):
    def __reduce__(self) -> str:
        return "ONE_GROUP"  # so that a worker gets the very same object


ONE_GROUP = _OneGroup(0)
"""As a key, this very object puts every row in one group, without leaving the engine."""


class TooManyGroupsError(InputError):
    """A table has more groups than a request allows."""


class UnknownColumnError(InputError):
    """A keyword names a column that the table does not have."""


class Request(NamedTuple):
    """The given keywords, each with a column's name or the values themselves.

    Attributes:
        most: The limit on groups.
        zeros: The keywords of the outcome in which an empty cell stands for 0.
    """

    kind: type[Statistic]
    outcome: dict[str, Any]
    keys: dict[str, Any]
    most: int = MOST_GROUPS
    zeros: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        outcome: Mapping[str, object],
        keys: Mapping[str, object],
        kinds: tuple[type[Statistic], ...] = OUTCOMES,
    ) -> "Request":
        """Recognise the outcome from the keywords that are not None. Later kinds come first."""
        given = {keyword: value for keyword, value in outcome.items() if value is not None}
        spelled = {way: kind for kind in kinds for way in kind.spellings}
        kind = next((kind for way, kind in spelled.items() if given.keys() == set(way)), None)
        if kind is None:
            offered = [way for way in spelled if outcome.keys() >= set(way)] or spelled
            ways = ",\n  or ".join(_spell(way) + _MEANINGS.get(way, "") for way in offered)
            problem = f"{_spell(given)} is not an outcome" if given else "No outcome is given"
            raise InputError(f"{problem}. Give {ways}.")
        return cls(kind, given, {k: value for k, value in keys.items() if value is not None})

    @property
    def arguments(self) -> dict[str, Any]:
        """Keys and outcome together."""
        return self.keys | self.outcome

    def require_few(self, groups: float, names: Mapping[str, Any]) -> None:
        """Refuse more groups than the limit. `names` has the column of each keyword."""
        if groups <= self.most:
            return
        if "by" not in self.keys:
            raise TooManyGroupsError(
                f"Without {option('by')} each row is a group, and there are more than "
                f"{self.most:,}, which is the limit. Name the labels with {option('by')}."
            )
        columns = " and ".join(dict.fromkeys(repr(names.get(key, key)) for key in self.keys))
        raise TooManyGroupsError(
            f"Grouping by {columns} makes more than {self.most:,} groups, which is the limit. "
            "A column that identifies rows makes a group of each: choose one with fewer labels."
        )

    def names_in(self, columns: Sequence[Any]) -> dict[str, Any]:
        """The table's own name for each keyword that names a column."""
        for keyword, value in self.keys.items():
            if _lists_columns(value, columns):
                raise InputError(
                    f"{option(keyword, value)} lists columns, but it takes the name of one. "
                    "To group by several, first join them into one column of labels."
                )
        names = {
            keyword: find_column(keyword, value, columns)
            for keyword, value in self.arguments.items()
            if isinstance(value, str) or (isinstance(value, int) and value in columns)
        }
        if not names:
            raise InputError(
                f"No keyword names a column. Name one with {option(next(iter(self.outcome)))}, "
                "or leave the table out and give only arrays."
            )
        return names


def _lists_columns(value: object, columns: Sequence[Any]) -> bool:
    if not isinstance(value, list | tuple) or not value:
        return False
    return all(isinstance(entry, str) and entry in columns for entry in value)


def plain(name: object) -> str:
    """A column's name without its letter case and stray spaces."""
    return " ".join(str(name).split()).casefold()


def _spell(keywords: Iterable[str]) -> str:
    first, *others = map(option, keywords)
    return f"{first} with {' and '.join(others)}" if others else f"{first} alone"


def find_column(keyword: str, name: object, columns: Sequence[Any]) -> Any:
    """The table's own name for the column that a keyword names."""
    keyword = keyword.partition("[")[0]  # each covariate is read under a numbered key
    matches = [c for c in columns if c == name] or [c for c in columns if plain(c) == plain(name)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(
            f"{option(keyword, name)} matches {len(matches)} columns: "
            f"{', '.join(map(repr, matches))}. Give them different names."
        )
    from difflib import get_close_matches

    by_plain_name = {plain(column): column for column in columns}
    near = get_close_matches(plain(name), by_plain_name, n=1)
    suggestion = f" Did you mean {by_plain_name[near[0]]!r}?" if near else ""
    listed = ", ".join(repr(str(column)[:60]) for column in columns[:20]) or "none"
    more = f" and {len(columns) - 20} more" if len(columns) > 20 else ""
    raise UnknownColumnError(
        f"There is no column {name!r} for {option(keyword)}.{suggestion} "
        f"The columns are {listed}{more}."
    )
