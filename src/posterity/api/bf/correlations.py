"""`bf.correlation`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from posterity.analyses.bf.correlation import correlation as correlation_test
from posterity.analyses.bf.hypotheses import Test
from posterity.api.bf.calling import public_test, spelled
from posterity.api.bf.cells import Cells, read, typed
from posterity.api.bf.measurements import ARRAYS, as_rows, centred, paired_rows
from posterity.api.bf.priors import flat_arguments, whole_number
from posterity.api.bf.procedure import Procedure
from posterity.api.bf.settings import Given, Settings, one_positive
from posterity.api.bf.streams import Stream
from posterity.api.bf.tested import Method, Tested
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, Mask, as_finite, quiet, require
from posterity.statistics.shapes import Pairs
from posterity.statistics.vectors import Scatter
from posterity.tables.reduction import count_left_out

_FEWEST = 3
_MOST_COLUMNS = 3000
_PERFECT = 1 - 1e-15


@public_test("x")
def correlation(
    x: Any = None,
    y: Any = None,
    alternative: str = "two-sided",
    *,
    r: Any = None,
    n: Any = None,
    kappa: float = 1.0,
    **options: Any,
) -> Tested:
    """Test whether Pearson's correlation ρ is zero.

    Args:
        x: Observations along the first axis. Without `y`, a matrix or a list of column names, of
            which every pair is tested in the order of `np.triu_indices`.
        y: The second measurement of each observation.
        alternative: "two-sided", "greater" or "less".
        r: A reported correlation, with `n`.
        n: The number of pairs.
        kappa: The width of the prior, under which (1 + ρ)/2 is Beta(1/κ, 1/κ). At 1 it is uniform.
        options: The keywords that all tests share.

    Example:
        >>> print(f"{correlation(r=0.4, n=50).bf:.2f}")
        9.86
    """
    columns = {"x": x, "y": y, "r": r, "n": n}
    result: Tested = CORRELATION.call(
        columns, {"kappa": kappa, "alternative": alternative}, options
    )
    return result


def _summarise(given: Given, *, x: Any, y: Any, r: Any, n: Any) -> Cells:
    if (x is None) == (r is None) or (x is None and given.has_rows):
        raise InputError(
            f"Give {option('x')} and {option('y')}, several columns in {option('x')}, or "
            f"{option('r')} and {option('n')}."
        )
    if r is not None:
        values = as_finite(r, "r")
        require(abs(values) <= 1, "r", values, "from -1 to 1")
        shape, flat = flat_arguments(r=values, n=whole_number(n, "n", _FEWEST))
        return typed(dict(zip("rn", flat, strict=True)), shape)
    if y is None:
        return _every_pair(given, x)
    if not given.has_rows:
        return _of_arrays(*paired_rows(x, y))
    with spelled(covariate="x", value="y"):
        cells = read(given, Pairs, {"value": y, "covariate": x})
    return replace(cells, statistics=_of_pairs(cells.statistics))


def _fit(cells: Cells, settings: Settings, *, kappa: Any) -> Tested:
    if isinstance(cells.statistics, Scatter) and (bad := ~_usable(cells.statistics)).any():
        count = cells.statistics.count[bad.argmax()]
        few = f"at least {_FEWEST} complete observations are needed, and there are {count:g}"
        problem = few if count < _FEWEST else "all values of one variable are equal (zero variance)"
        raise InputError(f"There is no correlation{cells.place(bad)}, as {problem}.")
    build = partial(_test, one_positive(kappa, "kappa"))
    return Tested(Method(build, _usable, _of_pairs), cells, settings)


CORRELATION = Procedure("bf.correlation", _summarise, _fit, Scatter)


def _usable(pairs: Scatter) -> Mask:
    return np.asarray(pairs.products.diagonal(0, 1, 2).all(axis=1) & (pairs.count >= _FEWEST))


def _test(kappa: float, pairs: Scatter | dict[str, Floats]) -> Test:
    if isinstance(pairs, dict):
        return correlation_test(kappa, pairs["r"], pairs["n"])
    (xx, xy), (_, yy) = pairs.products.T
    r = xy / (np.sqrt(xx) * np.sqrt(yy))
    # A correlation within rounding of perfect is perfect.
    return correlation_test(kappa, np.where(abs(r) > _PERFECT, np.sign(r), r), pairs.count)


def _scatter(count: Floats, x: Floats, y: Floats, xx: Floats, xy: Floats, yy: Floats) -> Scatter:
    """A flat batch, from the means and the centred sums of products."""
    fields = np.array([count, x, y, xx, xy, xy, yy]).reshape(7, -1).T
    return Scatter(fields[:, 0], fields[:, 1:3], fields[:, 3:].reshape(-1, 2, 2))


def _of_pairs(pairs: Pairs) -> Scatter:
    return _scatter(pairs.count, pairs.x, pairs.y, pairs.xx, pairs.xy, pairs.yy)


def _of_arrays(x: Floats, y: Floats) -> Cells:
    missing = 0 * x * y
    (count, mean_x, a), (_, mean_y, b) = centred(x + missing), centred(y + missing)
    sums = (np.vecdot(first.T, second.T).T for first, second in ((a, a), (a, b), (b, b)))
    pairs, used = _scatter(count, mean_x, mean_y, *sums), int(count.sum())
    notes = tuple(count_left_out(x.size, used, ["x", "y"]))
    stream = Stream(ARRAYS, Pairs, {"value": y, "covariate": x}, {}, used)
    return Cells(pairs, x.shape[1:], x.size, used, notes=notes, parts=((stream,),))


def _every_pair(given: Given, x: Any) -> Cells:
    """Each pair of columns uses the rows that have both."""
    if given.within is not None:
        raise InputError(f"{option('within')} needs one pair, in {option('x')} and {option('y')}.")
    names: list[Any]
    if given.data is None:
        rows = as_rows(x, "x")
        names = list(getattr(x, "columns", range(rows.shape[-1]))) if rows.ndim == 2 else []
    else:
        names = x.split(",") if isinstance(x, str) else list(np.ravel(np.array(x, object)))
    if not 2 <= len(names) <= _MOST_COLUMNS:
        raise InputError(
            f"Give {option('y')} too, or two or more columns in {option('x')}, up to "
            f"{_MOST_COLUMNS:,}."
        )
    library = None
    if given.data is None:
        (pairs, used), rows_read = _all_pairs(rows), len(rows)
    else:
        from posterity.tables.rows import open_rows

        with spelled(formula="x"):
            table = open_rows(given.data, names, given.reading)
            pairs, used = table.scan(names, [], _of_batches, merge=_joined, gaps=True)
        rows_read, library = table.rows_read, table.library
    labels = np.array(names, object)[np.array(np.triu_indices(len(names), 1))]
    notes = ("Each pair of columns uses the rows that have both.",) * int(
        pairs.count.min() < rows_read
    )
    named = dict(zip("xy", labels, strict=True))
    return Cells(pairs, pairs.batch_shape, rows_read, used, named, notes=notes, library=library)


def _of_batches(batches: Iterator[Any]) -> tuple[Scatter, int]:
    return reduce(_joined, (_all_pairs(cells.numbers) for cells in batches))


def _joined(first: tuple[Scatter, int], second: tuple[Scatter, int]) -> tuple[Scatter, int]:
    return first[0] + second[0], first[1] + second[1]


@quiet
def _all_pairs(rows: Floats) -> tuple[Scatter, int]:
    """The statistics of each pair of columns, and the number of rows that any pair can use."""
    i, j = np.triu_indices(rows.shape[1], 1)
    (_, centres, gaps), present = centred(rows), 1.0 - np.isnan(rows)
    count, sums, raw = present.T @ present, gaps.T @ present, (gaps * gaps).T @ present
    shifts = sums / np.maximum(count, 1)
    squares, products = raw - sums * shifts, gaps.T @ gaps - sums * shifts.T
    squares[squares < 1e-12 * raw] = 0
    means, xy = centres[:, None] + shifts, products * (squares > 0) * (squares.T > 0)
    pairs = _scatter(count[i, j], means[i, j], means[j, i], squares[i, j], xy[i, j], squares[j, i])
    return pairs, int((present.sum(axis=1) > 1).sum())
