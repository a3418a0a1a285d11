"""Counts and measurements that come with labels: dicts, frames and pandas Series."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from posterity.errors import InputError
from posterity.statistics.arrays import as_array

Labels = tuple[Any, ...] | None


def labels_of(given: Any) -> Labels:
    """The label of each entry along the last axis, if there are any."""
    if isinstance(given, Mapping):
        return tuple(given)
    if (columns := getattr(given, "column_names", getattr(given, "columns", None))) is not None:
        return tuple(columns)
    index: Any = getattr(given, "index", None)
    if not hasattr(index, "is_monotonic_increasing"):
        return None
    are_row_numbers = index.dtype.kind == "i" and index.is_monotonic_increasing
    return None if are_row_numbers else tuple(index.tolist())


def in_order(given: Any, known: Labels, name: str) -> Any:
    """The values, with labelled entries in the order of the `known` labels."""
    labels = labels_of(given)
    if isinstance(given, Mapping):
        given = np.moveaxis(as_array(list(given.values()), name), 0, -1)
    if labels is None or known is None or labels == known:
        return given
    positions = {label: position for position, label in enumerate(labels)}
    if len(labels) != len(known) or positions.keys() != set(known):
        raise InputError(
            f"{name} has the labels {list(labels)!s:.200}, but the fit has {list(known)!s:.200}. "
            "Give the same ones, or a plain array in the fit's order."
        )
    return as_array(given, name)[..., [positions[label] for label in known]]
