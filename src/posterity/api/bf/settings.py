"""The keywords that all tests share."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from posterity.analyses.bf.hypotheses import Hypotheses
from posterity.errors import InputError, option
from posterity.numerics.arrays import as_flag, as_level, as_positive
from posterity.tables.options import ReadOptions

SHARED: dict[str, Any] = {
    "null_interval": None,
    "prior_odds": 1.0,
    "level": 0.95,
    "sequential": False,
}
"""How to report any test, with the defaults."""


class Given(NamedTuple):
    """Where a test's rows are: a table or None, the labels of each test, and how to read a file."""

    data: Any
    within: Any
    reading: ReadOptions

    @property
    def has_rows(self) -> bool:
        """Whether the data are rows to be grouped, whatever the other arguments are."""
        return self.data is not None or self.within is not None


class Settings(NamedTuple):
    """The alternative and the `SHARED` options, checked."""

    hypotheses: Hypotheses
    prior_odds: float
    level: float
    sequential: bool

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Settings":
        """From all of a test's options."""
        odds, level = options["prior_odds"], options["level"]
        return cls(
            Hypotheses.checked(options.get("alternative", "two-sided"), options["null_interval"]),
            odds
            if odds is SHARED["prior_odds"]
            else one_positive(odds, "prior_odds", any_size=True),
            level if level is SHARED["level"] else as_level(level),
            as_flag(options["sequential"], "sequential"),
        )


def one_positive(value: Any, name: str, *, any_size: bool = False) -> float:
    """A prior's setting, which must be one ordinary positive number."""
    if np.ndim(value):
        raise InputError(f"{option(name)} must be one number.")
    if not any_size and value in (0, np.inf):
        raise InputError(
            f"{option(name, value)} makes the prior on the tested effect improper or a single "
            "point, so the Bayes factor is undefined. Give a proper prior."
        )
    number = float(as_positive(value, name))
    if not any_size and not 1e-8 <= number <= 1e12:
        raise InputError(f"{option(name, value)} is too extreme. Give a value from 1e-8 to 1e12.")
    return number
