"""Results as data-only JSON files. docs/saving.md defines the format, which is permanent."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from posterity.api.recipe import Recipe
from posterity.api.saving.document import read_document, write_document
from posterity.api.saving.fields import DamageError
from posterity.api.saving.values import decode_recipe, encode_recipe
from posterity.errors import InputError
from posterity.render.destinations import require_saved

# What a verb may raise on options and statistics that no verb would have given it.
_MISUSE = (LookupError, TypeError, ValueError, AttributeError, AssertionError, OverflowError)


def save(recipe: Recipe[Any], path: str | os.PathLike[str]) -> None:
    """Write a recipe, whole or not at all."""
    require_saved(file := _as_path(path))
    write_document(encode_recipe(recipe, ""), file)


def load(path: str | os.PathLike[str], data: object = None) -> Any:
    """Restore a result that `.save()` or ``--save`` wrote. Nothing in the file is evaluated.

    Args:
        path: The saved file.
        data: The same rows again, for the few results that pass over them, such as a logistic
            regression's. To add new rows, use `.update()`.
    """
    file = _as_path(path)
    document = read_document(file)
    try:
        recipe = decode_recipe(document, "", 0)
        if data is not None:
            summary = recipe.analysis.attach(recipe.summary, data, recipe.columns)
            recipe = replace(recipe, summary=summary)
        return recipe.fit()
    except DamageError as error:
        raise InputError(
            f"'{file}' is damaged: {error}. Restore it from a copy, or fit the data again."
        ) from None
    except InputError as error:
        raise InputError(f"Cannot load '{file}'. {error}") from None
    except _MISUSE as error:
        raise InputError(
            f"'{file}' is damaged: its options and summary do not fit together "
            f"({error!r:.100}). Restore it from a copy, or fit the data again."
        ) from error


def _as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path):
        raise InputError(f"The path is {path!r:.60}. Give a file's name, such as 'result.json'.")
    return Path(os.path.expanduser(path))  # noqa: PTH111  (Path's raises for "~$book.json")
