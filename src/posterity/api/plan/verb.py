"""The `plan` function."""

from dataclasses import replace

import numpy as np

from posterity.analyses.decision import Rule
from posterity.analyses.plan.description import Report
from posterity.analyses.plan.design import Design
from posterity.analyses.plan.forecast import forecast
from posterity.analyses.plan.search import Brief
from posterity.api.compare.settings import unwrapped
from posterity.api.keywords import checked
from posterity.api.plan import settings
from posterity.api.plan.result import Plan
from posterity.errors import InputError, option
from posterity.numerics.arrays import as_level, quiet
from posterity.render.words import percent

DEFAULT_POWER = 0.8


@quiet
@checked
def plan(
    *,
    baseline: object = None,
    sd: object = None,
    known_sd: bool = False,
    difference: object = None,
    lift: object = None,
    n: int | None = None,
    power: float | None = None,
    false_positive: float | None = None,
    looks: object = 1,
    split: object = None,
    prior: object = None,
    control_prior: object = None,
    lower_is_better: bool = False,
    threshold: float | None = None,
    max_loss: float | None = None,
    margin: float | None = None,
) -> Plan:
    """Find what `compare` will decide about a control and a challenger, or how many units it needs.

    Args:
        baseline: The control's true rate or mean. With several, targets are met at each.
        sd: For a mean, one unit's standard deviation; or the control's and the challenger's.
        known_sd: Whether the analysis knows it, as with `estimate=` and `se=`, or estimates it.
        difference: The true challenger - control: a number, a list, or a design prior for it.
        lift: The same for challenger / control - 1.
        n: The control's size. Without it, the smallest that has the `power` is found.
        power: The chance of shipping to reach, at the first effect or under the design prior; 0.8.
        false_positive: A cap on the chance of shipping when there is no effect. The lowest
            threshold that holds it is found, but none below a `threshold` that is given.
        looks: How many evenly spaced looks there are, or the share of the size at each.
        split: The control's and the challenger's shares of the traffic, written as for `compare`.
        prior: Each arm's prior in the analysis: a name, a distribution or its text.
        control_prior: The control's alone, such as the robust mixture that `borrow` makes.
        lower_is_better: Whether the lower arm wins.
        threshold: The probability that a decision needs; 0.95 unless `max_loss` is given.
        max_loss: The most that a decision may be expected to lose, in the metric's units.
        margin: Arms closer than this, in the metric's units, are equivalent.

    Example:
        >>> print(f"{plan(baseline=0.1, lift=0.1, n=10_000).power:.3f}")
        0.746
    """
    named = {"prior": prior, "control_prior": control_prior}
    priors = {keyword: unwrapped(given) for keyword, given in named.items() if given is not None}
    outcomes = settings.outcomes_of(baseline, sd, bool(known_sd), bool(lower_is_better), **priors)
    effects = settings.effects_of(difference, lift)
    differences = np.array([effects.differences(outcome) for outcome in outcomes])
    rule = Rule.checked(threshold, max_loss, margin)
    for name, size in (("margin", rule.margin), ("max_loss", rule.max_loss)):
        if sd is None and (size or 0) >= 1:
            raise InputError(f"For a rate, {option(name)} must be below 1: 0.01 is one point.")
    cap = None if false_positive is None else as_level(false_positive, "false_positive")
    if cap is not None and threshold is None:
        rule = replace(rule, threshold=None)
    brief = Brief(outcomes, settings.fractions_of(looks), settings.ratio_of(split), rule, cap)
    if n is None:
        design = _smallest(
            brief, effects, as_level(DEFAULT_POWER if power is None else power, "power")
        )
    elif power is None:
        design = brief.design(_size(n, brief))
    else:
        raise InputError(f"Give {option('n')} or {option('power')}: each follows from the other.")
    result = forecast(design, outcomes, differences, effects.prior)
    return Plan(Report(design, outcomes, result, effects.prior, effects.is_lift), priors)


def _size(n: object, brief: Brief) -> int:
    (size,) = settings.numbers(n, "n", 1000, most=1)
    if size % 1 or not brief.fewest <= size <= brief.most:
        raise InputError(
            f"{option('n', n)} cannot be used. With these looks and this split, it must be a whole "
            f"number from {brief.fewest:,} to {brief.most:,}."
        )
    return int(size)


def _smallest(brief: Brief, effects: settings.Effects, power: float) -> Design:
    """Search for the size, unless even an endless experiment would not ship often enough."""
    if effects.prior is None and not effects.values.size:
        raise InputError(
            f"Give the effect to detect, as in {option('lift', 0.05)} or "
            f"{option('difference', 0.01)}, or the size of an arm with {option('n')}."
        )
    for outcome in brief.outcomes:
        sign, least = -1 if outcome.lower_is_better else 1, brief.rule.margin or 0.0
        gain = f"a gain beyond {option('margin')}" if least else "a gain"
        if effects.prior is not None:
            effect, edge = effects.prior.effect, sign * least / effects.prior.unit(outcome)
            ceiling = float(effect.sf(edge) if sign > 0 else effect.cdf(np.nextafter(edge, -1e300)))
            if ceiling <= power:
                raise InputError(
                    f"The design prior gives {gain} a probability of {percent(ceiling)}, so no "
                    f"size ships a real one with chance {percent(power)}. Lower {option('power')}."
                )
        elif sign * effects.differences(outcome)[1] <= least:
            raise InputError(
                f"{option(effects.keyword, float(effects.values[0]))} is not {gain}, so it should "
                f"not ship. Check its sign and {option('lower_is_better')}, or give {option('n')}."
            )
    return brief.smallest(effects.prior or (lambda o: effects.differences(o)[1]), power)
