"""The way in: any data to one statistic a group."""

import os
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from posterity.errors import InputError, option
from posterity.render.description import Table
from posterity.render.words import rows_were
from posterity.statistics import Statistic
from posterity.tables.cluster import ClusterFile
from posterity.tables.covariates import CovariateRequest, Covariates
from posterity.tables.groups import Groups
from posterity.tables.memory import reduce_arrays, reduce_dict
from posterity.tables.options import ReadOptions
from posterity.tables.output import Library, to_frame
from posterity.tables.request import MOST_GROUPS, ONE_GROUP, OUTCOMES, Request
from posterity.tables.spelling import spelling_notes
from posterity.tables.totals import settle_totals

_DEFAULTS = ReadOptions()
_AMOUNTS = ("successes", "events", "value", "per", "covariate")


@dataclass(frozen=True, eq=False)
class Reduced:
    """All that an analysis needs of a table. It holds none of the caller's data.

    Attributes:
        statistics: A 1-D batch, one for each group.
        labels: For each key, one label a group. Without a "by" key, that holds row positions.
        columns: For each keyword, the user's name for its column; the keyword itself for arrays.
        rows_read: Rows that are not wholly empty.
        rows_used: Those of them that are in `statistics`.
        notes: What was left out or looks doubtful, as sentences.
        library: Whose frames the caller uses, if the data were a frame.
        covariates: Each group's covariates, if any were asked for.
        by_row: Whether each row is its own group, labelled by its position.
    """

    statistics: Statistic
    labels: dict[str, NDArray[Any]]
    columns: dict[str, str]
    rows_read: int
    rows_used: int
    notes: tuple[str, ...] = ()
    library: Library | None = None
    covariates: Covariates | None = None
    by_row: bool = False

    def frame(self, table: Table) -> Any:
        """A table of results as a frame of the caller's kind."""
        return to_frame(table, self.library)


def reduce(
    data: object,
    outcome: Mapping[str, object],
    keys: Mapping[str, object],
    options: ReadOptions = _DEFAULTS,
    kinds: tuple[type[Statistic], ...] = OUTCOMES,
    covariates: object = None,
    most: int | None = None,
    empty: object = None,
) -> Reduced:
    """Validate a table and reduce it to one statistic for each distinct set of keys.

    Args:
        data: A path, a data frame, a dict of columns, or None if the keywords hold arrays.
        outcome: Keywords such as "successes", each with a column's name, values, or None.
        keys: Keywords such as "by", likewise. Groups are sorted by these in order.
        options: How to read a file.
        kinds: The statistics that the outcome may be.
        covariates: Names or values that describe each group, when "by" is the only key.
        most: A limit on groups below `MOST_GROUPS`. Past either, `TooManyGroupsError` is raised.
        empty: "zero" if an empty amount is 0. By default, or with "omit", its row is left out.

    Example:
        >>> reduced = reduce(None, {"successes": [1, 0, 1]}, {"by": ["b", "a", "b"]})
        >>> print(reduced.labels["by"], reduced.statistics.fields["trials"])
        ['a' 'b'] [1. 2.]
    """
    wanted = CovariateRequest.of(covariates, data)
    request = Request.of(outcome, {**keys, **wanted.keys}, kinds)
    request = request._replace(most=most or MOST_GROUPS, zeros=_zeros(empty, request))
    library = text = described = None
    if data is None:
        groups = reduce_arrays(request)
    elif isinstance(data, str | os.PathLike):
        groups, text = _reduce_files(data, request, options)
    elif isinstance(data, Mapping):
        groups = reduce_dict(data, request)
    else:
        from posterity.tables.frames import reduce_frame

        groups, library = reduce_frame(data, request)
    if most or "by" in groups.names:  # a batch of arrays already fits, however long
        request.require_few(len(groups.labels["by"]), groups.names)

    columns = {k: str(groups.names.get(k, k)).strip() for k in (*groups.labels, *request.outcome)}
    columns |= {key: term.column for key, term in zip(wanted.keys, wanted.terms, strict=True)}
    if wanted.terms and groups.rows_used:
        groups = wanted.read(groups, text)
    notes = count_left_out(
        groups.rows_read, groups.rows_used, [columns[keyword] for keyword in request.arguments]
    )
    if data is not None or options.totals:
        ask = isinstance(data, str | os.PathLike)
        groups, remarks = settle_totals(groups, options.totals, ask=ask)
        notes += remarks
    if wanted.terms:
        groups, described = wanted.split(groups)
    compared = {} if data is None else groups.labels  # that would double a fit of arrays
    notes += [*groups.notes, *spelling_notes(compared, columns, described)]
    read, used = groups.rows_read + groups.held_back, groups.rows_used
    by_row = "by" not in request.keys
    return Reduced(
        groups.statistics,
        groups.labels,
        columns,
        read,
        used,
        tuple(notes),
        library,
        described,
        by_row,
    )


def _zeros(empty: object, request: Request) -> tuple[str, ...]:
    """The keywords in which an empty cell is 0. Only a label tells such a row from a blank one."""
    if empty is None or (isinstance(empty, str) and empty == "omit"):
        return ()
    if not (isinstance(empty, str) and empty == "zero"):
        raise InputError(
            f"{option('empty', empty)} is not known. Give {option('empty', 'zero')}, or "
            f"{option('empty', 'omit')} to leave out the rows with an empty cell."
        )
    zeros = tuple(keyword for keyword in _AMOUNTS if keyword in request.outcome)
    if not zeros or request.keys.get("by", ONE_GROUP) is ONE_GROUP:
        raise InputError(
            f"{option('empty', empty)} needs {option('by')}, and {option('value')}, "
            f"{option('successes')} or {option('events')}. Give those, or leave it out."
        )
    return zeros


def _reduce_files(
    path: str | os.PathLike[str], request: Request, options: ReadOptions
) -> tuple[Groups, ReadOptions | None]:
    """The groups, and how to read numbers among their labels if those are text."""
    from posterity.tables.files import Files
    from posterity.tables.last_row import reduce_file

    with closing(Files(path, options)) as files:
        text = options if files.is_text else None
        if isinstance(path, ClusterFile):
            return path.reduce(request, options), text
        return files.read(request, lambda source: reduce_file(source, request)), text


def count_left_out(rows_read: int, rows_used: int, columns: list[str]) -> list[str]:
    """A note on the rows that had an empty cell in these columns. None usable is an error."""
    if not rows_read:
        raise InputError("The table is empty: it has no rows of data. Give at least one.")
    left_out = rows_read - rows_used
    if not left_out:
        return []
    *others, last = map(repr, dict.fromkeys(columns))
    where = f"{', '.join(others)} or {last}" if others else last
    if not rows_used:
        raise InputError(
            f"Every row has an empty cell in {where}. Fill them in, or choose other columns."
        )
    return [f"{rows_were(left_out)} left out for an empty cell in {where}."]
