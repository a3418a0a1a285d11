"""From the keywords of `plan`, which are all that it has, to a `Plan`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from posterity.analyses.decision import Rule
from posterity.analyses.plan.description import Report
from posterity.analyses.plan.design import Design
from posterity.analyses.plan.forecast import forecast
from posterity.analyses.plan.search import Brief
from posterity.api.compare.settings import given, unwrapped
from posterity.api.plan import settings
from posterity.api.plan.result import Plan
from posterity.api.recipe import Analysis
from posterity.errors import InputError, option
from posterity.numerics.arrays import as_flag, as_level, quiet
from posterity.render.words import percent

if TYPE_CHECKING:
    from posterity.api.saving.fields import Fields

DEFAULT_POWER = 0.8


class Planning(Analysis[None]):
    """A plan reads no data, so its summary is empty."""

    name = "plan"

    def read(self, data: object, columns: Mapping[str, Any], like: None) -> NoReturn:
        raise InputError("A plan has no rows to add to. Give the experiment's data to compare.")

    def merge(self, first: None, second: None) -> NoReturn:
        raise InputError("Plans have no rows to merge. Make one plan for the whole experiment.")

    def store(self, summary: None) -> Mapping[str, Any]:
        return {}

    def restore(self, stored: "Fields") -> None:
        stored.only()

    @quiet
    def fit(self, summary: None, options: Mapping[str, Any]) -> Plan:
        get = options.get
        priors = {k: unwrapped(p) for k, p in given(options, ("prior", "control_prior")).items()}
        known, lower = (as_flag(get(name, False), name) for name in ("known_sd", "lower_is_better"))
        outcomes = settings.outcomes_of(get("baseline"), get("sd"), known, lower, **priors)
        effects = settings.effects_of(get("difference"), get("lift"))
        differences = np.array([effects.differences(outcome) for outcome in outcomes])
        fractions, ratio = settings.fractions_of(get("looks", 1)), settings.ratio_of(get("split"))
        brief = Brief(outcomes, fractions, ratio, *_rule_and_cap(options))
        n, power = get("n"), get("power")
        if n is None:
            power = DEFAULT_POWER if power is None else as_level(power, "power")
            design = _smallest(brief, effects, power)
        elif power is None:
            design = brief.design(_size(n, brief))
        else:
            raise InputError(
                f"Give {option('n')} or {option('power')}: each follows from the other."
            )
        result = forecast(design, outcomes, differences, effects.prior)
        return Plan(Report(design, outcomes, result, effects.prior, effects.is_lift), priors)


def _rule_and_cap(options: Mapping[str, Any]) -> tuple[Rule, float | None]:
    threshold, cap = options.get("threshold"), options.get("false_positive")
    rule = Rule.checked(threshold, options.get("max_loss"), options.get("margin"))
    for name, size in (("margin", rule.margin), ("max_loss", rule.max_loss)):
        if options.get("sd") is None and (size or 0) >= 1:
            raise InputError(f"For a rate, {option(name)} must be below 1: 0.01 is one point.")
    if cap is None:
        return rule, None
    return replace(rule, threshold=threshold and rule.threshold), as_level(cap, "false_positive")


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
