"""`bf.multinomial` and `bf.contingency`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from posterity.analyses.bf.contingency import PLANS
from posterity.analyses.bf.contingency import contingency as contingency_test
from posterity.analyses.bf.hypotheses import Test
from posterity.analyses.bf.proportions import multinomial as multinomial_test
from posterity.api.bf.calling import public_test
from posterity.api.bf.cells import Cells, noted, read, typed
from posterity.api.bf.procedure import Procedure
from posterity.api.bf.settings import Given, Settings, one_positive
from posterity.api.bf.tested import Method, Tested
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, as_positive
from posterity.statistics.vectors import CategoryCounts, Tallies
from posterity.tables.memory import comparable


@public_test("by")
def multinomial(
    counts: Any = None,
    shares: Any = None,
    *,
    by: Any = None,
    concentration: float = 1.0,
    **options: Any,
) -> Tested:
    """Test whether categories occur in given shares.

    Args:
        counts: One for each category, along the last axis or by label (a dict or a pandas Series);
            or rows that `by` labels.
        shares: Under the null, in any units; equal by default. With `by`, they follow the sorted
            labels, or are a dict by label, which can name categories that never occurred.
        by: Each row's category. Without `counts`, a row counts once.
        concentration: Of the symmetric Dirichlet prior under the alternative.
        options: The keywords that all tests share.

    Example:
        >>> print(f"{1 / multinomial([315, 108, 101, 32], [9, 3, 3, 1]).bf:,.0f}")
        3,246
    """
    shares = _labelled(shares)
    if shares is not None and not isinstance(shares, Mapping):
        shares = as_positive(shares, "shares").tolist()
    own = {"shares": shares, "concentration": concentration}
    result: Tested = MULTINOMIAL.call({"counts": counts, "by": by}, own, options)
    return result


@public_test("rows", "columns")
def contingency(
    counts: Any = None,
    sampling: str = "joint",
    alternative: str = "two-sided",
    *,
    rows: Any = None,
    columns: Any = None,
    concentration: float = 1.0,
    **options: Any,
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
    own = {"sampling": sampling, "concentration": concentration, "alternative": alternative}
    named = {"counts": counts, "rows": rows, "columns": columns}
    result: Tested = CONTINGENCY.call(named, own, options)
    return result


def _categories(given: Given, *, counts: Any, by: Any) -> Cells:
    if by is None and isinstance(named := _labelled(counts), Mapping):
        cells = _counts(given, list(named.values()), by=None)
        return replace(cells, levels=(comparable(np.fromiter(named, object), "counts"),))
    return _counts(given, counts, by=by)


def _table(given: Given, *, counts: Any, rows: Any, columns: Any) -> Cells:
    return _without_totals(_counts(given, counts, rows=rows, columns=columns), given.reading.totals)


def _fit_multinomial(
    cells: Cells, settings: Settings, *, shares: Any, concentration: Any
) -> Tested:
    places: Any = slice(None)
    names, size = None, cells.statistics.counts.shape[1]
    if isinstance(shares, Mapping):
        if cells.levels:
            places, size = _places(cells, shares), len(shares)
        names, shares = np.fromiter(shares, object), list(shares.values())
    null = np.ones(size) if shares is None else as_positive(shares, "shares")
    if null.shape != (size,) or size < 2:
        raise InputError(
            f"There are {size} categories and {null.size} shares. Give two or more categories, "
            "and one share for each."
        )
    width = one_positive(concentration, "concentration")

    def build(tallies: Tallies) -> Test:
        counts = np.zeros((len(tallies.counts), size))
        counts[:, places] = tallies.counts
        return multinomial_test(null / null.sum(), width, counts)

    return Tested(Method(build, of_rows=_tallies, categories=names), cells, settings)


def _fit_contingency(
    cells: Cells, settings: Settings, *, sampling: Any, concentration: Any
) -> Tested:
    if not isinstance(sampling, str) or sampling not in PLANS:
        raise InputError(f"{option('sampling', sampling)} is not known. Choose {', '.join(PLANS)}.")
    _, height, width = cells.statistics.counts.shape
    if min(height, width) < 2:
        raise InputError(f"The table is {height} × {width}, but it must be at least 2 × 2.")
    cells, a = _questioned(cells), one_positive(concentration, "concentration")
    if height == width == 2 and cells.levels:
        (first, second), (column, _) = (map(str, level) for level in cells.levels)
        order = f"of {column!r}, in {first!r} against {second!r}"
        cells = replace(cells, order=(f"odds {order}",))
    method = Method(lambda tables: contingency_test(sampling, a, tables.counts), of_rows=_tallies)
    return Tested(method, cells, settings)


MULTINOMIAL = Procedure("bf.multinomial", _categories, _fit_multinomial, Tallies, (None,))
CONTINGENCY = Procedure("bf.contingency", _table, _fit_contingency, Tallies, (None, None))


def _tallies(rows: CategoryCounts) -> Tallies:
    return Tallies(rows.events)


def _labelled(values: Any) -> Any:
    """A pandas Series as a dict, unless its index only numbers its entries."""
    if getattr(values, "ndim", 0) != 1 or not hasattr(values, "to_dict"):
        return values
    numbered = type(values.index).__name__ == "RangeIndex" or not values.index.is_unique
    return values if numbered else values.to_dict()


def _without_totals(cells: Cells, choice: str | None) -> Cells:
    """Settle a last row and column that are the table's margins, which would quadruple it."""
    tables = cells.statistics.counts
    if cells.levels or choice == "keep" or min(tables.shape[1:]) < 3:
        return cells
    if not tables.any() or not all(
        np.array_equal(each[:, :-1].sum(axis=1), each[:, -1]) for each in (tables, tables.mT)
    ):
        return cells
    if choice is None:
        raise InputError(
            "The last row and column look like totals of the others. Leave them out with "
            f"{option('totals', 'drop')}, or count them with {option('totals', 'keep')}."
        )
    inner = replace(cells, statistics=Tallies(tables[:, :-1, :-1]))
    return noted(inner, "The last row and column were left out as totals of the others.")


def _questioned(cells: Cells) -> Cells:
    """Add a note for each sign that the table is not the one that was meant."""
    tables = cells.statistics.counts
    if cells.levels and tables.sum() == cells.rows_used and tables.min() == tables.max():
        cells = noted(
            cells,
            "Each row of the data counted once, and all cells came out equal. If a column holds "
            f"counts, name it with {option('counts')}.",
        )
    if not (tables.any(axis=1).all() and tables.any(axis=2).all()):
        cells = noted(
            cells,
            "A row or column has no counts. It shows nothing of an association, yet it can move "
            "the factor, so remove it unless it could have occurred.",
        )
    return cells


def _counts(given: Given, counts: Any, **keys: Any) -> Cells:
    """Counts with one axis for the tests and one for each key."""
    labelled = [key is not None for key in keys.values()]
    if all(labelled):
        outcome = {"counts": np.array(1.0) if counts is None else counts}
        cells = read(given, CategoryCounts, outcome, **keys)
        return replace(cells, statistics=_tallies(cells.statistics))
    if any(labelled) or given.has_rows or counts is None:
        raise InputError(
            f"Give labels in {' and '.join(map(option, keys))}, or an array of counts."
        )
    values: Floats = CategoryCounts.from_arguments(counts=counts).events
    if values.ndim < len(keys):
        raise InputError(f"counts needs an axis for {' and for '.join(keys)}: got {values.shape}.")
    batch = values.shape[: -len(keys)]
    return typed(Tallies(values.reshape(int(np.prod(batch)), *values.shape[-len(keys) :])), batch)


def _places(cells: Cells, shares: Mapping[Any, Any]) -> list[int]:
    """Where each counted label stands among those of the shares."""
    places = {str(name): place for place, name in enumerate(shares)}
    for label in map(str, cells.levels[0]):
        if label not in places:
            raise InputError(f"{option('shares')} has no entry for {label!r}. Give one for each.")
    return [places[str(label)] for label in cells.levels[0]]
