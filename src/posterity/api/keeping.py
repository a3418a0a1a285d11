"""Saving a result, and adding rows to it."""

import os
from typing import TYPE_CHECKING, Any, Self, cast

from posterity.errors import InputError

if TYPE_CHECKING:
    from posterity.api.recipe import Recipe


class Keepable:
    """What a result can do with its recipe. None of it changes the result."""

    _recipe: "Recipe[Any] | None" = None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the statistics, model and prior to a JSON file, which `load` restores exactly."""
        from posterity.api.saving import save

        save(self._kept("saved"), path)

    def update(self, data: object = None, *, again: bool = False, **columns: Any) -> Self:
        """The fit to the rows so far and these.

        Args:
            data: A path or a table, with the columns that the first one had.
            again: Add a file even though one with its name or its statistics was added before.
            **columns: Other names for columns, other ways to read the file, or new arrays.
        """
        from posterity.api.saving.growth import updated

        return cast("Self", updated(self._kept("updated"), data, columns, again=again).fit())

    def merge(self, *others: "Keepable", again: bool = False) -> Self:
        """The fit to the rows of this result and of others with the same model and prior.

        With `again`, they may hold the same file.
        """
        from posterity.api.saving.growth import merged

        recipe = self._kept("merged")
        for other in others:
            if not isinstance(other, Keepable):
                raise InputError(
                    f"merge takes results, not a {type(other).__name__}. Open a saved one with "
                    "load(), or add rows with .update()."
                )
            recipe = merged(recipe, other._kept("merged"), again=again)
        return cast("Self", recipe.fit())

    def _kept(self, done: str) -> "Recipe[Any]":
        if self._recipe is None:
            raise InputError(
                f"This {type(self).__name__} is derived from other results, and cannot be {done}. "
                "Use the results that it came from."
            )
        return self._recipe
