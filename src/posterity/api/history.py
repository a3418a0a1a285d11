"""The samples that a fit has seen, whose rows are examined only if the evidence needs them."""

from dataclasses import replace
from typing import Any, NamedTuple

from posterity.api.records import Record, log_split
from posterity.api.samples import Sample
from posterity.families.base import Family
from posterity.statistics.spread import Spread

_MOST_HELD = 1 << 20  # values, so that memory stays flat however long the updates go on
_VALUES_A_SAMPLE = 64  # what a waiting sample's own objects weigh


class _Waiting(NamedTuple):
    sample: Sample
    earlier: "_Waiting | None"


class History:
    """A record of the first samples, and the later ones that still wait to join it.

    Attributes:
        total: The statistic of them all.
        is_split: Whether the evidence of the rows differs from that of `total`.
    """

    def __init__(
        self, family: Family[Any, Any], sample: Sample, earlier: "History | None" = None
    ) -> None:
        if earlier and earlier._held > _MOST_HELD:
            earlier.record()
        self._family = family
        self.total: Any = earlier.total + sample.statistics if earlier else sample.statistics
        self.is_split = bool(earlier) or sample.is_split
        self._settled: tuple[Record, Any] | None = earlier._settled if earlier else None
        self._waiting: _Waiting | None = _Waiting(sample, earlier._waiting if earlier else None)
        self._held: int = (earlier._held if earlier else 0) + sample.size + _VALUES_A_SAMPLE

    def record(self) -> Record:
        """What `total` leaves out. Making it lets go of the rows."""
        parts = [self._settled] if self._settled else []
        waiting = self._waiting
        while waiting:
            sample, waiting = waiting
            parts.append((sample.record(self._family), sample.statistics))
        record = parts[0][0] if len(parts) == 1 else self._joined(*zip(*parts, strict=True))
        self._settled, self._waiting, self._held = (record, self.total), None, 0
        return record

    def _joined(self, records: tuple[Record, ...], statistics: tuple[Any, ...]) -> Record:
        """The sum of the records, and of what lies between their totals."""
        columns = zip(*records, strict=True)
        record = Record(*(None if x[0] is None else sum(x[1:], x[0]) for x in columns))  # type: ignore[arg-type]
        totals, spread = [total[..., None] for total in statistics], record.spread
        if spread is not None:
            between = sum(Spread.of(self.total, total).squares for total in totals)
            spread = replace(spread, squares=spread.squares + between)
        split = record.log_split + log_split(self._family, self.total, *totals)
        return record._replace(log_split=split, spread=spread)

    def __getstate__(self) -> dict[str, Any]:
        self.record()  # a long chain of waiting samples would overflow pickle's recursion
        return self.__dict__
