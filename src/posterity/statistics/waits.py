"""Waiting times that may be censored, as events over the total time waited."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from posterity.statistics.events import Events
from posterity.statistics.rules import Rule, Values, count_rules, measurement_rule

_TIMED = (
    Rule(("times",), lambda t: t < 0, "A time cannot be negative."),
    measurement_rule("times"),
)
_ENDED = Rule(
    ("observed",),
    lambda d: (d < 0) | (d > 1) | ((d > 0) & (d < 1)),
    "It is 1 where the event was seen, and 0 where the time is censored.",
)


class Waits(Events):
    """`events` counts the times that ended in the event, and `exposure` is the sum of all."""

    spellings = (("times", "observed"), ("times",))
    counts = ()

    @classmethod
    def rules(cls, keywords: Collection[str]) -> tuple[Rule, ...]:
        return (*_TIMED, _ENDED) if "observed" in keywords else _TIMED

    @classmethod
    def field_rules(cls) -> tuple[Rule, ...]:
        return *count_rules("events"), replace(_TIMED[0], keywords=("exposure",))

    @classmethod
    def of_rows(cls, columns: Mapping[str, Values]) -> dict[str, Values]:
        times = columns["times"]
        ended = columns["observed"] if "observed" in columns else times * 0 + 1
        return {"events": ended, "exposure": times}
