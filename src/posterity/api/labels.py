"""Finding a group by the label that a user typed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.errors import InputError
from posterity.render.words import first_few

_MOST_LISTED = 8
_MOST_SEARCHED = 10_000


def position_of(label: object, labels: NDArray[Any], noun: str) -> int:
    """Where `label` is. A file's labels are text, so 7 finds "7", and "7" finds 7."""
    text = str(label)
    found = np.flatnonzero(labels == label if np.isscalar(label) else [])
    if found.size or (found := np.flatnonzero(labels.astype(str) == text)).size:
        return int(found[0])
    from difflib import get_close_matches

    known = [str(known) for known in labels[:_MOST_SEARCHED]]
    close = [k for k in known if k.casefold() == text.casefold()] or get_close_matches(
        text, known, 1
    )
    listed = first_few(list(map(repr, known)), _MOST_LISTED)
    remedy = f"Did you mean {close[0]!r}?" if close else f"Choose from {listed}."
    raise InputError(f"There is no {noun} {text!r}. {remedy}")
