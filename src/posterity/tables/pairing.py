"""Differences within subjects, from groups that are already in memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.errors import InputError
from posterity.statistics import Moments
from posterity.tables.reduction import Reduced

PAIRED = "paired"
"""A key of the groups whose rows an engine has already paired."""


def repeated_subject(name: object) -> InputError:
    """The error for rows that cannot be paired."""
    return InputError(f"Subject {str(name)!r:.60} has several rows in one condition. Average them.")


def gaps_of(table: Reduced, subject: str) -> tuple[Moments, dict[str, NDArray[Any]]]:
    """Each subject's first value less its second, and its labels.

    The groups are sorted by any "within", then by the key `subject`, then by two labels of "by".
    """
    moments: Any = table.statistics
    for name in table.labels[subject][moments.count > 1][:1]:
        raise repeated_subject(name)
    others = {key: labels for key, labels in table.labels.items() if key != "by"}
    same = np.logical_and.reduce([labels[1:] == labels[:-1] for labels in others.values()])
    first = np.flatnonzero(same)
    gaps = moments.mean[first] - moments.mean[first + 1]
    labels = {key: values[first] for key, values in others.items()}
    return Moments(np.ones(len(gaps)), gaps, np.zeros(len(gaps))), labels
