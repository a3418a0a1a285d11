"""Covariates: columns that describe a group, and so have one value in each.

They are read as further keys, which every engine can group by, and then split from the labels.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from posterity.errors import InputError, option
from posterity.formulas.terms import FUNCTIONS
from posterity.statistics.arrays import as_array, as_cells
from posterity.statistics.rules import LARGEST_MEASUREMENT
from posterity.tables.cells import check_cell, read_cells
from posterity.tables.groups import Groups, rank_labels
from posterity.tables.memory import empty_cells
from posterity.tables.options import ReadOptions

Values = dict[str, NDArray[Any]]
"""One array a covariate: floats if it is numeric, and objects if it is categorical."""

_CALL = re.compile(rf"({'|'.join(FUNCTIONS)}|C|factor)\((.+)\)")
_DIGITS = re.compile(r"[+-]?\d[\d.,' ]*")
_ITEM = re.compile(r"(?:`[^`]*`|[^,])+")


class Term(NamedTuple):
    """One covariate: what results call it, its column, and what is done to that column."""

    name: str
    column: str
    function: str | None = None
    categorical: bool = False

    @classmethod
    def parse(cls, text: str) -> "Term":
        """Read ``x``, ``log(x)`` or ``C(x)``. Backticks quote a name; nothing is evaluated."""
        call = _CALL.fullmatch(text.strip())
        column = (call[2] if call else text).strip().strip("`")
        if call and call[1] in FUNCTIONS:
            return cls(f"{call[1]}({column})", column, call[1])
        return cls(column, column, categorical=call is not None)

    def evaluate(self, values: NDArray[Any]) -> NDArray[Any]:
        """The covariate, from its column's values."""
        if self.categorical:
            return values.astype(object)
        numbers = as_cells(values, f"covariate {self.column!r}", lambda _: "")
        with np.errstate(all="ignore"):
            result = FUNCTIONS[self.function](numbers) if self.function else numbers
        if not (usable := abs(result) < LARGEST_MEASUREMENT).all():
            raise InputError(
                f"The covariate {self.name!r} is not a finite number where {self.column!r} is "
                f"{numbers[usable.argmin()]:g}. Correct that value, or leave those rows out."
            )
        return result


@dataclass(frozen=True, eq=False)
class Covariates:
    """Each group's covariates, and the terms that made them."""

    terms: tuple[Term, ...]
    values: Values

    def at(self, given: Mapping[str, object]) -> Values:
        """The same terms at new values of their columns, which broadcast."""
        wanted = list(dict.fromkeys(term.column for term in self.terms))
        if missing := [column for column in wanted if column not in given]:
            raise InputError(f"Give a value for each covariate. {missing[0]!r} has none.")
        columns = {name: as_array(given[name], name) for name in wanted}
        for name, values in columns.items():
            if values.ndim > 1 or empty_cells(values.reshape(-1)).any():
                raise InputError(f"Give {name!r} one value for each new group, with none missing.")
        if len({len(values) for values in columns.values() if values.ndim}) > 1:
            raise InputError(f"The lengths of {', '.join(wanted)} differ. Give one value a group.")
        shape = max(values.shape for values in columns.values())
        flat = {name: np.broadcast_to(a, shape).reshape(-1) for name, a in columns.items()}
        return {t.name: t.evaluate(flat[t.column]).reshape(shape) for t in self.terms}


class CovariateRequest(NamedTuple):
    """The terms that a user asked for, and the key under which each is read."""

    terms: tuple[Term, ...]
    keys: dict[str, object]

    @classmethod
    def of(cls, covariates: Any, data: object) -> Self:
        """Understand names of columns, a mapping or frame of values, or a bare array."""
        named = isinstance(covariates, str) or data is not None
        if isinstance(covariates, str):
            covariates = [item for item in _ITEM.findall(covariates) if item.strip()]
        elif hasattr(covariates, "columns"):
            names = getattr(covariates, "column_names", covariates.columns)
            covariates = {name: covariates[name] for name in names}
        pairs: list[tuple[Term, object]]
        if covariates is None or (isinstance(covariates, list | tuple) and not covariates):
            pairs = []
        elif isinstance(covariates, Mapping):
            pairs = [(Term(str(name), str(name)), given) for name, given in covariates.items()]
        elif isinstance(covariates, list | tuple) and named and _all_text(covariates):
            pairs = [(term, term.column) for term in map(Term.parse, covariates)]
        else:
            pairs = _unnamed_columns(covariates)
        terms = [t._replace(categorical=t.categorical or _is_category(g, data)) for t, g in pairs]
        for i, term in enumerate(terms):
            if any(term.name == earlier.name for earlier in terms[:i]):
                raise InputError(f"{option('covariates')} names {term.name!r} twice. Give it once.")
        return cls(tuple(terms), {f"covariates[{i}]": given for i, (_, given) in enumerate(pairs)})

    def read(self, groups: Groups, text: ReadOptions | None) -> Groups:
        """Read a text file's numeric covariates, and leave out the rows that say they have none."""
        if text is None:
            return groups
        assert groups.sizes is not None
        labels, kept = dict(groups.labels), np.ones(len(groups.sizes), np.bool_)
        for term, key in zip(self.terms, self.keys, strict=True):
            if not term.categorical:
                labels[key] = _read_text(labels[key], term, text)
                kept &= ~empty_cells(labels[key])
        return groups._replace(
            statistics=groups.statistics[kept],
            labels={key: values[kept] for key, values in labels.items()},
            sizes=groups.sizes[kept],
            rows_used=int(groups.sizes[kept].sum()),
        )

    def split(self, groups: Groups) -> tuple[Groups, Covariates]:
        """Separate the covariates from the groups' labels."""
        by, group_of = rank_labels(groups.labels["by"])
        terms, values = [], {}
        for given, key in zip(self.terms, self.keys, strict=True):
            column = _one_a_group(groups.labels[key], group_of, by, given)
            words = column.dtype.kind in "OUT" and given.function is None
            terms.append(given._replace(categorical=given.categorical or words))
            values[given.name] = terms[-1].evaluate(column)
        statistics = groups.statistics.pooled(group_of, len(by))
        merged = groups._replace(statistics=statistics, labels={"by": by}, sizes=None)
        return merged, Covariates(tuple(terms), values)


def _all_text(items: list[Any] | tuple[Any, ...]) -> bool:
    return all(isinstance(item, str) for item in items)


def _unnamed_columns(covariates: object) -> list[tuple[Term, object]]:
    array = as_array(covariates, "covariates")
    if array.ndim not in (1, 2):
        raise InputError(
            f"{option('covariates')} has shape {array.shape}. Give names of columns, a dict of "
            "arrays, or an array with a row for each row of the data."
        )
    if array.ndim == 1:
        name = str(getattr(covariates, "name", None) or "x")
        return [(Term(name, name), covariates)]
    return [(Term(f"x{i}", f"x{i}"), column) for i, column in enumerate(array.T)]


def _is_category(given: Any, data: Any) -> bool:
    """Whether it is a pandas category, whose levels may be numbers."""
    if isinstance(given, str):
        is_pandas = hasattr(type(data), "iloc")
        return is_pandas and str(data.dtypes.get(given)) == "category"
    return str(getattr(given, "dtype", "")) == "category"


def _read_text(cells: NDArray[Any], term: Term, options: ReadOptions) -> NDArray[Any]:
    """Numbers, if most of the cells are. One bad cell must not turn a column into a factor."""
    numbers = read_cells(cells, options)
    unreadable, read = np.isinf(numbers), np.isfinite(numbers)
    if not unreadable.any() and read.any():
        return numbers
    words = sum(not _DIGITS.fullmatch(cell) for cell in cells[unreadable])
    if term.function is None and 2 * words >= read.sum() + unreadable.sum() > 0:
        return cells
    try:
        for cell in cells[unreadable][:1]:
            check_cell(cell, f"column {term.column!r} has {cell[:60]!r}", options, count=False)
    except InputError as error:
        as_labels = option("covariates", f"C({term.column})")
        raise InputError(f"{error} If its values are labels, use {as_labels}.") from None
    return numbers


def _one_a_group(
    values: NDArray[Any], group_of: NDArray[np.intp], labels: NDArray[Any], term: Term
) -> NDArray[Any]:
    single = np.empty(len(labels), values.dtype)
    single[group_of] = values
    if (differs := single[group_of] != values).any():
        group = group_of[differs.argmax()]
        raise InputError(
            f"The covariate {term.column!r} is both {values[differs.argmax()]} and {single[group]} "
            f"in group {str(labels[group])!r}, but it must have one value in each group. "
            f"Correct it, or choose finer groups with {option('by')}."
        )
    return single
