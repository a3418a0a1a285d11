"""Successes out of trials: the sufficient statistic of a rate."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from posterity.numerics.arrays import Floats
from posterity.statistics.base import Statistic
from posterity.statistics.rules import Rule, Values, count_rules

_COUNTED = (
    *count_rules("successes"),
    *count_rules("trials"),
    Rule(("successes", "trials"), lambda y, n: y > n, "Successes cannot exceed trials."),
)
_ZERO_OR_ONE = (
    Rule(
        ("successes",),
        lambda y: (y < 0) | (y > 1) | ((y > 0) & (y < 1)),
        "Without {trials}, each row is one trial and must be 0 or 1.",
    ),
)


@dataclass(frozen=True, eq=False)
class Trials(Statistic):
    """Counts of successes and of trials. The constructor trusts its input; `checked` does not.

    Example:
        >>> both = Trials.checked([1, 0, 1]).total() + Trials.checked(5, 10)
        >>> print(both.successes, both.failures)
        7.0 6.0
    """

    successes: Floats
    trials: Floats

    spellings: ClassVar[tuple[tuple[str, ...], ...]] = (("successes", "trials"), ("successes",))
    counts = ("successes", "trials")

    @classmethod
    def checked(cls, successes: object, trials: object = None) -> Self:
        """Validate counts of any shape. Without `trials`, each value is one 0/1 trial."""
        return cls.from_arguments(successes=successes, trials=trials)

    @classmethod
    def rules(cls, keywords: Collection[str]) -> tuple[Rule, ...]:
        return _COUNTED if "trials" in keywords else _ZERO_OR_ONE

    @classmethod
    def of_rows(cls, columns: Mapping[str, Values]) -> dict[str, Values]:
        successes = columns["successes"]
        trials = columns["trials"] if "trials" in columns else successes * 0 + 1
        return {"successes": successes, "trials": trials}

    @property
    def failures(self) -> Floats:
        """The trials that did not succeed."""
        return self.trials - self.successes

    def empirical_logit(self) -> tuple[Floats, Floats]:
        """The logit and its variance, with half a count added to each cell to keep both finite."""
        successes, failures = self.successes + 0.5, self.failures + 0.5
        return np.log(successes / failures), 1 / successes + 1 / failures
