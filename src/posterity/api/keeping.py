"""Saving a result, and adding rows to it."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from posterity.api.recipe import Recipe


class Keepable:
    """What a result can do with its recipe."""

    _recipe: "Recipe[Any] | None" = None
