"""Notice rows that a result already holds, before they count twice."""

import os
from fnmatch import fnmatchcase
from itertools import product
from typing import Any, NamedTuple

from posterity.api.recipe import Recipe
from posterity.api.saving.digests import digests_of
from posterity.errors import InputError, option


def refuse_repeats(first: Recipe[Any], second: Recipe[Any]) -> None:
    """Raise if a source of `second` repeats one of `first`."""
    for old, new in product(_sources(first), _sources(second)):
        if problem := new.repeats(old):
            raise InputError(f"{problem} use {option('again', True)}.")


def is_repeat(recipe: Recipe[Any], position: int) -> bool:
    """Whether an update would refuse this source, after those before it."""
    *earlier, new = _sources(recipe)[: position + 1]
    return any(map(new.repeats, earlier))


class _Source(NamedTuple):
    name: str | None
    digest: str | None
    sheet: object

    def repeats(self, old: "_Source") -> str | None:
        """Why its rows may be among those of `old`, up to the remedy."""
        if self.name is None or old.name is None:
            return None
        if self.digest is not None and self.digest == old.digest:
            return (
                f"The statistics of '{self.name}' equal those that the result already holds from "
                f"'{old.name}', so its rows would count twice. If they are new rows,"
            )
        other_sheet = None not in (self.sheet, old.sheet) and str(self.sheet) != str(old.sheet)
        if other_sheet or not _takes_in(self.name, old.name):
            return None
        return (
            f"The result already holds rows from '{old.name}'. If that has grown, they would "
            f"count twice, so fit it afresh. If '{self.name}' now holds only new rows,"
        )


def _sources(recipe: Recipe[Any]) -> list[_Source]:
    named = enumerate(zip(recipe.sources, digests_of(recipe), strict=True))
    return [_Source(*pair, recipe.columns_of(i).get("sheet")) for i, pair in named]


def _takes_in(new: str, old: str) -> bool:
    """Whether a path is an earlier one, or a folder or pattern that holds it."""
    if new == "-" or new.startswith(("/dev/fd/", "/dev/stdin", "/proc/")):  # other rows each time
        return False
    new, old = (os.path.abspath(os.path.expanduser(name)) for name in (new, old))  # noqa: PTH100, PTH111
    return new == old or old.startswith(new + os.sep) or fnmatchcase(old, new)
