"""How far a plan's promises hold if what it assumed is somewhat wrong."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import special

from posterity.analyses.decision import Decision
from posterity.analyses.plan.description import Report
from posterity.analyses.plan.outcomes import Means, Outcome
from posterity.errors import option
from posterity.numerics.arrays import quiet
from posterity.render.check import Check
from posterity.render.description import Column, Table
from posterity.render.words import percent

_MOST_LOST_POWER = 0.15
_MORE_FALSE_POSITIVES = 1.5


@quiet
def assumptions(report: Report) -> Check:
    """Run the same design at a baseline that is off, or with more noise."""
    tried = {"as planned": (report.false_positive, report.assurance or report.power or 0.0)}
    for words, outcomes in _departures(report.outcomes):
        rates = np.array([_chances(report, *pair) for pair in enumerate(outcomes)])
        tried[words] = rates[:, 0].max(), rates[:, 1].min()
    names, (false_positive, power) = np.array(list(tried)), np.array(list(tried.values())).T
    columns = [
        Column("assumption", names, "label"),
        Column("false_positive", false_positive, "probability", "false positives"),
        Column("assurance" if report.design_prior else "power", power, "probability"),
    ]
    has_power = report.design_prior is not None or report.power is not None
    table = Table(
        "assumptions", "The same design if the truth differs", tuple(columns[: 2 + has_power])
    )
    worst, weakest = false_positive.argmax(), power.argmin()
    if false_positive[worst] > _MORE_FALSE_POSITIVES * false_positive[0] + 0.005:
        finding = (
            f"With {names[worst]}, false positives rise from {percent(false_positive[0])} to "
            f"{percent(false_positive[worst])}."
        )
        remedy = f"List such values in {option('baseline')}, and set {option('false_positive')}."
        return Check("assumptions", "flag", finding, remedy, table)
    if power[weakest] < power[0] - _MOST_LOST_POWER:
        finding = (
            f"With {names[weakest]}, the chance of shipping falls from {percent(power[0])} to "
            f"{percent(power[weakest])}."
        )
        remedy = f"List such values in {option('baseline')}, or raise {option('power')}."
        return Check("assumptions", "flag", finding, remedy, table)
    least = f", and the chance of shipping at least {percent(power[weakest])}" if has_power else ""
    most = f"false positives are at most {percent(false_positive[worst])}"
    finding = f"If the assumptions are a little off, {most}{least}."
    return Check("assumptions", "ok", finding, table=table)


def _departures(outcomes: tuple[Outcome, ...]) -> Iterator[tuple[str, list[Outcome]]]:
    means = [outcome for outcome in outcomes if isinstance(outcome, Means)]
    if not means:
        logits = special.logit([outcome.baseline for outcome in outcomes])
        for words, factor in (("20% lower", 0.8), ("25% higher", 1.25)):
            moved = zip(outcomes, special.expit(logits + np.log(factor)).tolist(), strict=True)
            yield f"baseline odds {words}", [replace(o, baseline=rate) for o, rate in moved]
        return
    yield "an sd 10% higher", [replace(o, spreads=(1.1 * o.sds[0], 1.1 * o.sds[1])) for o in means]
    if any(prior.proper for prior in means[0].priors):
        for words, shift in (("lower", -0.1), ("higher", 0.1)):
            shifted = [replace(o, baseline=o.baseline + shift * o.sds[0]) for o in outcomes]
            yield f"a baseline 0.1 sd {words}", shifted


def _chances(report: Report, index: int, outcome: Outcome) -> tuple[float, float]:
    """The chance of shipping with no effect, and with the planned one. A rate keeps its lift."""
    differences = report.forecast.differences[index, :2]
    if report.is_lift and not isinstance(outcome, Means):
        differences = differences * outcome.baseline / report.outcomes[index].baseline
    ship = report.design.by_look(outcome, differences)[..., Decision.SHIP].sum(axis=1).clip(0, 1)
    if report.design_prior is not None:
        return ship[0], report.design.averaged(outcome, report.design_prior)[0][Decision.SHIP]
    return ship[0], ship[1:].sum()
