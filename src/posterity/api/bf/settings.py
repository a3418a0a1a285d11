"""The keywords that all tests share."""

from dataclasses import dataclass
from typing import Any, Literal, TypedDict

import numpy as np

from posterity.analyses.bf.hypotheses import Hypotheses
from posterity.errors import InputError, option
from posterity.numerics.arrays import as_flag, as_level, as_positive
from posterity.tables.options import ReadOptions


class Options(TypedDict, total=False):
    """Keywords of every test.

    Attributes:
        data: A path or a data frame, whose columns the other arguments name. It may come first.
        within: Labels; each gets a test of its own.
        null_interval: The (low, high) values of the effect that count as no effect.
        prior_odds: Of the alternative against the null.
        level: The probability in the effect's interval.
        sequential: Whether the description lists the Bayes factor as the rows accumulate.
    """

    data: Any
    within: Any
    null_interval: tuple[float, float] | None
    prior_odds: float
    level: float
    sequential: bool
    skip: int
    decimal: str | None
    thousands: str | None
    encoding: str | None
    totals: Literal["keep", "drop"] | None


_INSTEAD = {
    "df": "Give the sample size as n=, and a second sample's as n2=.",
    "rscale": "Give the prior's width as scale=, or for a correlation as kappa=.",
    "r": "Give the prior's width as scale=.",
}
_READING = ReadOptions.__match_args__
_PLAIN_READING = ReadOptions()


@dataclass(frozen=True)
class Settings:
    """`Options`, checked."""

    hypotheses: Hypotheses
    data: Any
    within: Any
    prior_odds: float
    level: float
    sequential: bool
    reading: ReadOptions

    @property
    def has_rows(self) -> bool:
        """Whether the data are rows to be grouped, whatever the other arguments are."""
        return self.data is not None or self.within is not None

    @classmethod
    def of(cls, alternative: str, options: Options) -> "Settings":
        """From a test's keywords."""
        given: dict[str, Any] = dict(options)
        for name in given.keys() - Options.__optional_keys__:
            remedy = _INSTEAD.get(name, "Its help lists them all.")
            raise InputError(f"This test has no keyword {name!r}. {remedy}")
        reading = {name: given[name] for name in _READING if name in given}
        return cls(
            Hypotheses.checked(alternative, given.get("null_interval")),
            given.get("data"),
            given.get("within"),
            one_positive(given["prior_odds"], "prior_odds", any_size=True)
            if "prior_odds" in given
            else 1.0,
            as_level(given.get("level", 0.95)),
            as_flag(given.get("sequential", False), "sequential"),
            ReadOptions(**reading) if reading else _PLAIN_READING,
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
