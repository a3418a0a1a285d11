"""Events over an exposure: the sufficient statistic of a Poisson rate."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

from posterity.numerics.arrays import Floats
from posterity.statistics.base import Statistic
from posterity.statistics.rules import Rule, Values, count_rules, measurement_rule

_COUNTED = count_rules("events")
_EXPOSED = (
    *_COUNTED,
    Rule(("exposure",), lambda t: t < 0, "Exposure cannot be negative."),
    measurement_rule("exposure"),
    Rule(("exposure", "events"), lambda t, y: (t == 0) & (y > 0), "Events need positive exposure."),
)


@dataclass(frozen=True, eq=False)
class Events(Statistic):
    """Counts of events, and the time or size over which they were counted.

    Example:
        >>> both = Events.checked([1, 0, 4]).total() + Events.checked(2, 0.5)
        >>> print(both.events, both.exposure)
        7.0 3.5
    """

    events: Floats
    exposure: Floats

    spellings: ClassVar[tuple[tuple[str, ...], ...]] = (("events", "exposure"), ("events",))
    counts: ClassVar[tuple[str, ...]] = ("events",)

    @classmethod
    def checked(cls, events: object, exposure: object = None) -> Self:
        """Validate counts of any shape. Without `exposure`, each has an exposure of 1."""
        return cls.from_arguments(events=events, exposure=exposure)

    @classmethod
    def rules(cls, keywords: Collection[str]) -> tuple[Rule, ...]:
        return _EXPOSED if "exposure" in keywords else _COUNTED

    @classmethod
    def of_rows(cls, columns: Mapping[str, Values]) -> dict[str, Values]:
        events = columns["events"]
        exposure = columns["exposure"] if "exposure" in columns else events * 0 + 1
        return {"events": events, "exposure": exposure}
