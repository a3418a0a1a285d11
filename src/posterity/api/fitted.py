"""What the verbs that start from a pooled fit have in common."""

from typing import Any

from posterity.api.shrink import Shrinkage, shrink
from posterity.errors import InputError, option


def fit_of(data: object, keywords: dict[str, Any]) -> Shrinkage:
    """`data` itself if it is a result of `shrink` or `meta`, and otherwise `shrink` of it."""
    if not isinstance(data, Shrinkage):
        return shrink(data, **keywords)
    if keywords:
        raise InputError(
            f"These groups are already fitted, so {option(next(iter(keywords)))} cannot be used. "
            "Leave it out, or give the data in place of the fit."
        )
    return data
