"""`bf.correlation`."""

from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from posterity.analyses.bf.correlation import correlation as correlation_test
from posterity.api.bf.calling import spelled, table_first
from posterity.api.bf.cells import Cells, given, mapped, read, running
from posterity.api.bf.measurements import as_rows, centred, paired_rows
from posterity.api.bf.priors import flat_arguments, whole_number
from posterity.api.bf.settings import Options, Settings, one_positive
from posterity.api.bf.tested import Tested
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, Mask, as_finite, quiet, require
from posterity.statistics import Moments
from posterity.statistics.shapes import Pairs
from posterity.tables import reduce
from posterity.tables.reduction import count_left_out

_FEWEST = 3
_PERFECT = 1 - 1e-15


@table_first("x")
@quiet
def correlation(
    x: Any = None,
    y: Any = None,
    alternative: str = "two-sided",
    *,
    r: Any = None,
    n: Any = None,
    kappa: float = 1.0,
    **options: Unpack[Options],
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
    settings = Settings.of(alternative, options)
    build = partial(correlation_test, one_positive(kappa, "kappa"))
    if (x is None) == (r is None) or (x is None and settings.has_rows):
        raise InputError(
            f"Give {option('x')} and {option('y')}, several columns in {option('x')}, or "
            f"{option('r')} and {option('n')}."
        )
    if r is not None:
        values = as_finite(r, "r")
        require(abs(values) <= 1, "r", values, "from -1 to 1")
        shape, flat = flat_arguments(r=values, n=whole_number(n, "n", _FEWEST))
        return Tested(build, given(np.stack(flat, axis=1), shape), settings)
    if y is None:
        cells = _every_pair(settings, x)
    elif not settings.has_rows:
        cells = _of_arrays(*paired_rows(x, y))
    else:
        with spelled(covariate="x", value="y"):
            cells = mapped(read(settings, Pairs, {"value": y, "covariate": x}), _of_pairs)
    if (bad := ~_usable(cells.statistics)).any():
        count = cells.statistics[bad.argmax(), 1]
        few = f"at least {_FEWEST} complete observations are needed, and there are {count:g}"
        problem = few if count < _FEWEST else "all values of one variable are equal (zero variance)"
        raise InputError(f"There is no correlation{cells.place(bad)}, as {problem}.")
    return Tested(build, cells, settings, _usable)


def _usable(reported: Floats) -> Mask:
    return np.asarray(np.isfinite(reported[:, 0]) & (reported[:, 1] >= _FEWEST))


def _reported(count: Floats, xx: Floats, xy: Floats, yy: Floats) -> Floats:
    """Rows of (r, n). A correlation within rounding of perfect is perfect."""
    r = np.where(np.minimum(xx, yy) > 0, xy / (np.sqrt(xx) * np.sqrt(yy)), np.nan)
    return np.array([np.where(abs(r) > _PERFECT, np.sign(r), r), count]).reshape(2, -1).T


def _of_pairs(pairs: Pairs) -> Floats:
    return _reported(pairs.count, pairs.xx, pairs.xy, pairs.yy)


def _of_arrays(x: Floats, y: Floats) -> Cells:
    missing = 0 * x * y
    (count, _, a), (_, _, b) = centred(x + missing), centred(y + missing)
    sums = (np.vecdot(first.T, second.T).T for first, second in ((a, a), (a, b), (b, b)))

    def history() -> tuple[Floats, Floats]:
        whole = missing == 0
        rows = Pairs.from_arguments(value=y[whole], covariate=x[whole])
        steps, pairs = running(rows, np.zeros(whole.sum(), np.intp), ())
        return steps, _of_pairs(pairs)

    used = int(count.sum())
    notes = tuple(count_left_out(x.size, used, ["x", "y"]))
    return Cells(_reported(count, *sums), x.shape[1:], x.size, used, notes=notes, history=history)


def _every_pair(settings: Settings, x: Any) -> Cells:
    """Each pair of columns uses the rows that have both."""
    if settings.within is not None:
        raise InputError(f"{option('within')} needs one pair, in {option('x')} and {option('y')}.")
    if settings.data is None:
        rows, library = as_rows(x, "x"), None
        names = getattr(x, "columns", range(rows.shape[-1]))
    else:
        names = x.split(",") if isinstance(x, str) else list(x)
        rows, library = _columns(settings, names)
    if rows.ndim != 2 or rows.shape[1] < 2:
        raise InputError(f"Give {option('y')} too, or two or more columns in {option('x')}.")
    i, j = np.triu_indices(rows.shape[1], 1)
    gaps, present = centred(rows)[2], 1.0 - np.isnan(rows)
    count, sums, raw = present.T @ present, gaps.T @ present, (gaps * gaps).T @ present
    squares, products = raw - sums * sums / count, gaps.T @ gaps - sums * sums.T / count
    squares[squares < 1e-12 * raw] = 0
    reported = _reported(count[i, j], squares[i, j], products[i, j], squares[j, i])
    labels = np.array(list(names), object)
    cells = Cells(reported, i.shape, len(rows), int((present.sum(axis=1) > 1).sum()))
    notes = () if present.all() else ("Each pair of columns uses the rows that have both.",)
    return replace(cells, labels={"x": labels[i], "y": labels[j]}, notes=notes, library=library)


@spelled(value="x")
def _columns(settings: Settings, names: list[Any]) -> tuple[Floats, Any]:
    """A table's columns as a matrix, with NaN in its empty cells."""
    read = [reduce(settings.data, {"value": k}, {}, settings.reading, (Moments,)) for k in names]
    size = max((int(column.labels["by"].max()) + 1 for column in read), default=0)
    rows = np.full((size, len(names)), np.nan)
    for k, column in enumerate(read):
        rows[column.labels["by"], k] = column.statistics.fields["mean"]
    return rows, read[0].library if read else None
