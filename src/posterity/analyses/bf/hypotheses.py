"""A test, and the pair of hypotheses that it is asked about."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from posterity.analyses.bf.effect import Effect
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, as_numbers
from posterity.numerics.line import Estimate

ALTERNATIVES = ("two-sided", "greater", "less")

Ranges = list[tuple[float, float]]


@dataclass(frozen=True, kw_only=True)
class Test:
    """One kind of test, on a flat batch of data sets.

    Attributes:
        title: Such as "paired t-test".
        claims: The null and the alternative in words, for an effect without a name.
        statistics: What a paper would print beside the Bayes factor.
        log_bf_bic: Gives the BIC approximation to the two-sided log Bayes factor.
        width: The name and the value of the argument that sets the prior's width.
        with_width: The same test at another value of it.
        design: Other choices that a reader needs in order to repeat the test.
    """

    title: str
    likelihood: str
    prior: str
    effect: Effect
    statistics: Mapping[str, Floats]
    log_bf_bic: Callable[[], Floats]
    width: tuple[str, float]
    with_width: Callable[[float], "Test"]
    claims: tuple[str, str] = ("", "")
    design: tuple[str, ...] = ()

    def widths(self, count: int, reach: float) -> Floats:
        """From 1/reach to reach times its width. Some concentrations cannot go below one."""
        name, width = self.width
        return width * reach ** np.linspace(0 if name == "concentration" else -1, 1, count)


@dataclass(frozen=True)
class Hypotheses:
    """The null is a point or an interval. The alternative is all the rest, or one side of it."""

    alternative: str = "two-sided"
    null_interval: tuple[float, float] | None = None

    @classmethod
    def checked(cls, alternative: Any, null_interval: Any) -> "Hypotheses":
        """From a user's arguments."""
        if alternative not in ALTERNATIVES:
            raise InputError(
                f"{option('alternative', alternative)} is not known. "
                f"Choose {' or '.join(map(repr, ALTERNATIVES))}."
            )
        if null_interval is None:
            return cls(alternative)
        ends = as_numbers(null_interval, "null_interval")
        if ends.shape != (2,) or not ends[0] < ends[1]:
            raise InputError(f"{option('null_interval')} must be a low end and a higher one.")
        return cls(alternative, (float(ends[0]), float(ends[1])))

    @property
    def is_plain(self) -> bool:
        """Whether this is a point null against every other value."""
        return self.alternative == "two-sided" and self.null_interval is None

    def log_bf(self, test: Test) -> Estimate:
        """The log Bayes factor of the alternative against the null."""
        effect = test.effect
        if self.is_plain:
            return effect.log_mass(*effect.ends)
        if not effect.name:
            raise InputError(
                f"This {test.title} has no single effect with a direction. Leave out "
                f"{option('alternative')} and {option('null_interval')}."
            )
        (least, most), (low, high) = effect.ends, self.null_interval or (effect.null,) * 2
        sides = {"less": (least, low), "greater": (high, most)}
        outside = [sides[s] for s in sides if self.alternative in (s, "two-sided")]
        outside = [(start, stop) for start, stop in outside if start < stop]
        if not outside or low < least or high > most:
            raise InputError(
                f"{option('null_interval')} must leave room for the alternative, within the range "
                f"of {effect.name}, which is {least:g} to {most:g}."
            )
        against = _average(effect, [(low, high)]) if self.null_interval else Estimate(np.zeros(1))
        found = _average(effect, outside)
        return Estimate(found.log - against.log, found.error + against.error)

    def by_width(self, test: Test, widths: Floats) -> Floats:
        """The log Bayes factors under other widths of the prior, shaped (widths, tests)."""
        own = test.width[1]
        tests = (test if width == own else test.with_width(width) for width in widths.tolist())
        return np.array([self.log_bf(each).log for each in tests])

    def covered(self, effect: Effect) -> tuple[float, float]:
        """The range of the effect that either hypothesis allows."""
        (least, most), (low, high) = effect.ends, self.null_interval or (effect.null,) * 2
        return {"less": (least, high), "greater": (low, most)}.get(self.alternative, effect.ends)

    def claims(self, test: Test) -> tuple[str, str]:
        """The null and the alternative, in words."""
        name, (low, high) = test.effect.name, self.null_interval or (test.effect.null,) * 2
        name = name.removeprefix("the ")
        if not name:
            return test.claims
        null = f"{low:g} < {name} < {high:g}" if self.null_interval else f"{name} = {low:g}"
        rest = f"{name} outside that range" if self.null_interval else f"{name} ≠ {low:g}"
        if low == -np.inf:
            null, rest = f"{name} < {high:g}", f"{name} > {high:g}"
        elif high == np.inf:
            null, rest = f"{name} > {low:g}", f"{name} < {low:g}"
        sides = {"less": f"{name} < {low:g}", "greater": f"{name} > {high:g}"}
        return null, sides.get(self.alternative, rest)


def _average(effect: Effect, ranges: Ranges) -> Estimate:
    """The likelihood ratio, averaged over the prior cut to these ranges."""
    prior = np.logaddexp.reduce([effect.log_prior_mass(*ends) for ends in ranges])
    if not np.isfinite(prior).all():
        raise InputError("The prior gives one of the hypotheses no probability. Widen it.")
    masses = [effect.log_mass(*ends) for ends in ranges]
    total = np.logaddexp.reduce([mass.log for mass in masses])
    return Estimate(total - prior, max(mass.error for mass in masses))
