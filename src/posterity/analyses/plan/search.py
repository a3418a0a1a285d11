"""The lowest threshold that holds a cap on false positives, and the least size that has power."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import special

from posterity.analyses.decision import Decision, Rule
from posterity.analyses.plan.design import Design, DesignPrior
from posterity.analyses.plan.outcomes import Outcome, Rates
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats
from posterity.render.words import percent

_MOST_UNITS = 100_000_000
_MOST_WORK = 50_000  # looks times the standard deviation of a count
_LEAST_DOUBT = 1e-6
_PATIENCE = 20
_TOOTH = 0.25


@dataclass(frozen=True, eq=False)
class Brief:
    """What is fixed before a design is chosen.

    Attributes:
        outcomes: One for each baseline. Targets must be met at all of them.
        fractions: The share of the final size at each look.
        ratio: The challenger's size over the control's.
        rule: With a cap, its threshold is the lowest that may be chosen.
        cap: The most that the chance of shipping may be when there is no effect.
    """

    outcomes: tuple[Outcome, ...]
    fractions: Floats
    ratio: float
    rule: Rule
    cap: float | None

    @property
    def fewest(self) -> int:
        """The least size at which each look adds to each arm."""
        step = np.diff(self.fractions, prepend=0).min() * min(self.ratio, 1)
        return int(np.ceil(1 / step - 1e-6))

    @property
    def most(self) -> int:
        """The greatest size that can be planned within seconds."""
        rates = [o.sds[0] for o in self.outcomes if isinstance(o, Rates)]
        counts = (_MOST_WORK / len(self.fractions) / max(rates)) ** 2 if rates else np.inf
        return int(min(_MOST_UNITS, counts) / max(self.ratio, 1))

    def design(self, n: int, near: float | None = None) -> Design:
        """The design with n in the control. `near` is a guess at the threshold that it needs."""
        sizes = np.floor(np.outer([n, n * self.ratio], self.fractions) + 0.5 + 1e-7)
        if self.cap is None:
            return Design(sizes, self.rule)
        if self.rule.max_loss and not self.rule.threshold:
            alone = Design(sizes, self.rule)
            if self._false_positive(alone) <= self.cap:
                return alone
        floor, cap = self.rule.threshold or 0.5, self.cap
        doubts = _three_figures(_LEAST_DOUBT, 0.4995)[::-1]
        thresholds = np.round(1 - doubts[1 - doubts > floor + 1e-12], 12)
        thresholds = np.concatenate([[floor], thresholds]) if floor > 0.5 else thresholds

        def with_threshold(rung: int) -> Design:
            return Design(sizes, replace(self.rule, threshold=float(thresholds[rung])))

        def slack(rung: int) -> float:
            return _probit(cap) - _probit(self._false_positive(with_threshold(rung)))

        start = special.ndtri(near or 1 - cap / len(self.fractions) ** 0.6)
        rung = _first_rung(special.ndtri(thresholds), slack, start, slope=1.0)
        if rung is None:
            raise InputError(
                f"No threshold up to {1 - _LEAST_DOUBT} holds false positives to {percent(cap)}. "
                f"Raise {option('false_positive')}, or weaken the prior."
            )
        return with_threshold(rung)

    def smallest(self, effect: Callable[[Outcome], float] | DesignPrior, power: float) -> Design:
        """The least design that ships with chance `power`, at a difference or under a prior."""
        single = len(self.fractions) == 1
        sizes = _whole_sizes(self.fewest, self.most, figures=4 if single else 3)
        designs: dict[int, Design] = {}

        @cache
        def chance(rung: int) -> float:
            near = next(reversed(designs.values())).rule.threshold if designs else None
            design = designs[rung] = self.design(int(sizes[rung]), near)
            if isinstance(effect, DesignPrior):
                chances = (design.averaged(o, effect)[0] for o in self.outcomes)
                return min(float(chance[Decision.SHIP]) for chance in chances)
            return min(_ship(design, o, effect(o)) for o in self.outcomes)

        slope = min(self._effect_size(outcome, effect) for outcome in self.outcomes)
        start = max(special.ndtri(1 - (self.cap or 1 - self.rule.certainty)) + _probit(power), 1)
        rung = _first_rung(
            np.sqrt(sizes), lambda k: _probit(chance(k)) - _probit(power), start / slope, slope
        )
        if rung is None:
            raise InputError(
                f"No size up to {self.most:,} ships with chance {percent(power)}. "
                f"Lower {option('power')}, or plan for a larger effect or fewer {option('looks')}."
            )
        if single and isinstance(self.outcomes[0], Rates):
            # Counts make power a sawtooth in the size, so an earlier tooth may reach the target.
            tooth = _TOOTH / (min(o.sds[0] for o in self.outcomes) * np.sqrt(sizes[rung]))
            below = rung - 1
            while below >= max(rung - _PATIENCE, 0) and chance(below) > power - tooth:
                rung, below = (below if chance(below) >= power else rung), below - 1
        return designs[rung]

    def _false_positive(self, design: Design) -> float:
        return max(_ship(design, outcome, 0.0) for outcome in self.outcomes)

    def _effect_size(
        self, outcome: Outcome, effect: Callable[[Outcome], float] | DesignPrior
    ) -> float:
        """A typical difference over its standard error, with one unit in the control."""
        if isinstance(effect, DesignPrior):
            difference = effect.unit(outcome) * abs(effect.effect.ppf([0.01, 0.99])).max() / 2
        else:
            difference = effect(outcome)
        se = np.hypot(outcome.sds[0], outcome.sds[1] / np.sqrt(self.ratio))
        return max(float(abs(difference) / se), 1e-9)


def _ship(design: Design, outcome: Outcome, difference: float) -> float:
    return float(design.by_look(outcome, np.array([difference]))[0, :, Decision.SHIP].sum())


def _probit(chance: float) -> float:
    return float(special.ndtri(np.clip(chance, 1e-12, 1 - 1e-12)))


def _three_figures(low: float, high: float) -> Floats:
    numbers = np.outer(10.0 ** np.arange(-9, -2), np.arange(100, 1000)).reshape(-1)
    return numbers[(numbers >= low * (1 - 1e-9)) & (numbers <= high)]


def _whole_sizes(low: float, high: float, figures: int) -> Floats:
    """The whole numbers in a range that have at most so many significant figures."""
    leading = np.arange(10 ** (figures - 1), 10**figures)
    numbers = np.concatenate([np.arange(leading[0]), np.outer(10.0 ** np.arange(7), leading).flat])
    within: Floats = numbers[(numbers >= low) & (numbers <= high)]
    return within


def _first_rung(
    ladder: Floats, score: Callable[[int], float], start: float, slope: float
) -> int | None:
    """A rung that scores zero or more while the one below does not, if there is one.

    The score rises with about this `slope` in the ladder's values, but may do so in steps.
    """
    fails, passes, guess = -1, len(ladder), start
    tried: list[tuple[float, float]] = []
    while passes - fails > 1:
        rung = int(np.clip(np.searchsorted(ladder, guess), fails + 1, passes - 1))
        here, value = ladder[rung], score(rung)
        fails, passes = (fails, rung) if value >= 0 else (rung, passes)
        secant = (value - tried[-1][1]) / (here - tried[-1][0]) if tried else slope
        tried.append((here, value))
        slope = max(secant, slope / 4)
        guess = np.clip(here - value / slope, here / 4 - 1, here * 4 + 1)
        if fails >= 0 and passes < len(ladder):
            is_outside = not ladder[fails] <= guess <= ladder[passes]
            if is_outside or (len(tried) > 5 and len(tried) % 2):
                guess = ladder[(fails + passes) // 2]
        elif len(tried) > 4:
            guess += np.sign(guess - here) * abs(here - tried[-2][0])
    return passes if passes < len(ladder) else None
