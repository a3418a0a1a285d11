"""`bf.multinomial` and `bf.contingency`."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Unpack

import numpy as np

from posterity.analyses.bf.contingency import PLANS
from posterity.analyses.bf.contingency import contingency as contingency_test
from posterity.analyses.bf.proportions import multinomial as multinomial_test
from posterity.api.bf.cells import Cells, given, mapped, noted, read
from posterity.api.bf.settings import Options, Settings, one_positive
from posterity.api.bf.tested import Tested
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, as_positive, quiet
from posterity.statistics.vectors import CategoryCounts


@quiet
def multinomial(
    counts: Any = None,
    shares: Any = None,
    *,
    by: Any = None,
    concentration: float = 1.0,
    **options: Unpack[Options],
) -> Tested:
    """Test whether categories occur in given shares.

    Args:
        counts: One for each category, along the last axis; or rows that `by` labels.
        shares: Under the null, in any units; equal by default. With `by`, they follow the sorted
            labels, or are a dict by label, which can name categories that never occurred.
        by: Each row's category. Without `counts`, a row counts once.
        concentration: Of the symmetric Dirichlet prior under the alternative.
        options: The keywords that all tests share.

    Example:
        >>> print(f"{1 / multinomial([315, 108, 101, 32], [9, 3, 3, 1]).bf:,.0f}")
        3,246
    """
    settings = Settings.of("two-sided", options)
    cells = _counts(settings, counts, by=by)
    if isinstance(shares, Mapping):
        cells, shares = _by_label(cells, shares), list(shares.values())
    size = cells.statistics.shape[1]
    null = np.ones(size) if shares is None else as_positive(shares, "shares")
    if null.shape != (size,) or size < 2:
        raise InputError(
            f"There are {size} categories and {null.size} shares. Give two or more categories, "
            "and one share for each."
        )
    width = one_positive(concentration, "concentration")
    return Tested(partial(multinomial_test, null / null.sum(), width), cells, settings)


@quiet
def contingency(
    counts: Any = None,
    sampling: str = "joint",
    alternative: str = "two-sided",
    *,
    rows: Any = None,
    columns: Any = None,
    concentration: float = 1.0,
    **options: Unpack[Options],
) -> Tested:
    """Test whether the rows and the columns of a table are independent.

    Args:
        counts: A table, in the last two axes; or counts that `rows` and `columns` label.
        sampling: What the design fixed: "joint" (the grand total), "rows", "columns",
            "hypergeometric" (both margins) or "poisson" (nothing).
        alternative: For a 2 × 2 table, "greater" if the first row favours the first column.
        rows: Labels. Without `counts`, each observation counts once.
        columns: Labels.
        concentration: Of the Dirichlet prior on each cell; 1 or more.
        options: The keywords that all tests share.

    Example:
        >>> print(f"{contingency([[557, 1278], [1198, 1493]], sampling='rows').log_bf:.2f}")
        43.39
    """
    settings = Settings.of(alternative, options)
    if not isinstance(sampling, str) or sampling not in PLANS:
        raise InputError(f"{option('sampling', sampling)} is not known. Choose {', '.join(PLANS)}.")
    cells = _counts(settings, counts, rows=rows, columns=columns)
    _, height, width = cells.statistics.shape
    if min(height, width) < 2:
        raise InputError(f"The table is {height} × {width}, but it must be at least 2 × 2.")
    if height == width == 2 and cells.levels:
        (first, second), (column, _) = (map(str, level) for level in cells.levels)
        cells = noted(cells, f"The odds are of {column!r}, in {first!r} against {second!r}.")
    build = partial(contingency_test, sampling, one_positive(concentration, "concentration"))
    return Tested(build, cells, settings)


def _counts(settings: Settings, counts: Any, **keys: Any) -> Cells:
    """Counts with one axis for the tests and one for each key."""
    labelled = [key is not None for key in keys.values()]
    if all(labelled):
        outcome = {"counts": np.array(1.0) if counts is None else counts}
        return mapped(read(settings, CategoryCounts, outcome, **keys), lambda found: found.events)
    if any(labelled) or settings.has_rows or counts is None:
        raise InputError(
            f"Give labels in {' and '.join(map(option, keys))}, or an array of counts."
        )
    values: Floats = CategoryCounts.from_arguments(counts=counts).events
    if values.ndim < len(keys):
        raise InputError(f"counts needs an axis for {' and for '.join(keys)}: got {values.shape}.")
    batch = values.shape[: -len(keys)]
    return given(values.reshape(int(np.prod(batch)), *values.shape[-len(keys) :]), batch)


def _by_label(cells: Cells, shares: Mapping[Any, Any]) -> Cells:
    """Put the counts in the order of the shares' labels, with zero for those that never occur."""
    names = [str(name) for name in shares]
    seen = [str(label) for label in cells.levels[0]] if cells.levels else names
    for label in seen:
        if label not in names:
            raise InputError(f"{option('shares')} has no entry for {label!r}. Give one for each.")
    if len(seen) != cells.statistics.shape[1]:
        return cells
    moves = np.eye(len(names))[[names.index(label) for label in seen]]
    return mapped(cells, lambda counts: counts @ moves)
