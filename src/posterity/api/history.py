"""The samples that a fit has seen, whose rows are examined only if the evidence needs them."""

from typing import Any, NamedTuple

from posterity.api.samples import Record, Sample, log_split
from posterity.families.base import Family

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
        (record, *others), statistics = zip(*parts, strict=True)
        if others:
            between = log_split(self._family, self.total, *(s[..., None] for s in statistics))
            record = Record(*(sum(x[1:], x[0]) for x in zip(record, *others, strict=True)))
            record = record._replace(log_split=record.log_split + between)
        self._settled, self._waiting, self._held = (record, self.total), None, 0
        return self._settled[0]

    def __getstate__(self) -> dict[str, Any]:
        self.record()  # a long chain of waiting samples would overflow pickle's recursion
        return self.__dict__
