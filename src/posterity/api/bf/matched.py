"""A paired test's differences, from a table with a row for each subject and condition."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from posterity.api.bf.cells import Cells, order_of, read
from posterity.api.bf.measurements import without_rounding
from posterity.api.bf.settings import Given
from posterity.api.bf.streams import Levels, Rows
from posterity.errors import InputError, option
from posterity.statistics import Moments
from posterity.tables import Reduced, reduce
from posterity.tables.groups import rank_labels
from posterity.tables.pairing import PAIRED, gaps_of

_T = TypeVar("_T")


class _Subjects(NamedTuple):
    """The stream of the subjects' differences, in the order of their labels."""

    given: Given
    x: Any
    by: Any
    subject: Any
    size: int = 0

    def grouped(self, key: str) -> Reduced:
        """An engine pairs the rows itself if the subjects' key is "subject"."""
        keys = {"within": self.given.within, key: self.subject, "by": self.by}
        return reduce(self.given.data, {"value": self.x}, keys, self.given.reading, (Moments,))

    def scan(self, levels: Levels, consume: Callable[[Iterator[Rows]], _T]) -> _T:
        gaps, labels = gaps_of(self.grouped("pair"), "pair")
        names, groups = labels["pair"], np.zeros(len(gaps.count), np.intp)
        return consume(iter([Rows(gaps, groups, lambda k: f" of subject {str(names[k])!r:.60}")]))


def matched(given: Given, x: Any, by: Any, subject: Any) -> Cells:
    """Moments shaped (tests, 1)."""
    if subject is None:
        raise InputError(
            f"A paired test with {option('by')} needs {option('subject')} to pair rows."
        )
    cells, subjects = read(given, Moments, {"value": x}, by=by), _Subjects(given, x, by, subject)
    order, table = order_of(cells.levels[0]), subjects.grouped("subject")
    gaps: Any
    gaps, labels = table.statistics, table.labels
    if PAIRED not in labels:
        gaps, labels = gaps_of(table, "subject")
    if not (pairs := int(gaps.count.sum())):
        raise InputError(f"No {option('subject')} has a row in both groups. Check its column.")
    tests, size = np.zeros(len(gaps.count), np.intp), len(cells.statistics.count)
    if cells.labels:
        known, places = rank_labels(np.concatenate([cells.labels["within"], labels["within"]]))
        if len(known) > size:
            raise InputError(f"Remove the rows of totals, as {option('subject')} would pair them.")
        tests = places[size:]
    blur = (abs(cells.statistics.mean) + np.nan_to_num(cells.statistics.sd)).max(axis=1)
    return replace(
        cells,
        statistics=without_rounding(gaps.pooled(tests, size), blur)[:, None],
        rows_used=2 * pairs,
        levels=(),
        order=(order,),
        paired=True,
        unpaired=cells.rows_used - 2 * pairs,
        parts=((subjects._replace(size=pairs),),),
    )
