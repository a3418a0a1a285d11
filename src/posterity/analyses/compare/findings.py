"""A comparison's answer in plain sentences."""

from collections import defaultdict

import numpy as np

from posterity.analyses.compare.comparison import Comparison
from posterity.analyses.compare.tables import Tables, uncertain
from posterity.analyses.decision import Decision
from posterity.render.words import number, percent, plural

_MOST_NAMED = 5


def finding(tables: Tables) -> str:
    """The decision if there is a control, and otherwise the arm that is probably best."""
    comparison = tables.comparison
    if comparison.layout.rows is not None:
        return _of_many(comparison)
    if comparison.doubts:
        return f"No winner can be named. {doubt_sentences(comparison)[0]}"
    if comparison.control is None:
        return _leader(comparison)
    decision, arm = (int(values[0]) for values in comparison.verdict)
    return f"{_decision(comparison, Decision(decision), arm)} {_effect(tables, arm)}"


def doubt_sentences(comparison: Comparison) -> list[str]:
    """Why some rows name no winner."""
    return [doubt.sentence(comparison.layout) for doubt in comparison.doubts]


def _chance(probability: float) -> str:
    return percent(float(uncertain(probability)))


def _leader(comparison: Comparison) -> str:
    arm, (prob_best, loss, _) = int(comparison.leader[0]), comparison.ranking
    extreme = "lowest" if comparison.lower_is_better else "highest"
    claim = f"the {extreme} {comparison.metric.noun}"
    chance, cost = _chance(prob_best[0, arm]), number(loss[0, arm])
    if np.sort(prob_best[0])[-2] > prob_best[0, arm] - 1e-6:
        return f"No arm leads: the likeliest to have {claim} tie at {chance} each."
    return (
        f"The probability that {comparison.layout.name(arm)} has {claim} is {chance}. "
        f"The expected loss from choosing it is {cost if loss[0, arm] > 0 else 'negligible'}."
    )


def _decision(comparison: Comparison, decision: Decision, arm: int) -> str:
    assert comparison.control is not None
    name, control = comparison.layout.name(arm), comparison.layout.name(comparison.control)
    rule, contrasts = comparison.rule, comparison.contrasts
    challengers = int(contrasts.challengers.sum())
    if challengers > 1 and decision != Decision.SHIP:
        name = f"the best placed challenger, {name},"
    grounds = f"{name} beats {control} with probability {_chance(contrasts.prob_better[0, arm])}"
    if rule.max_loss is not None:
        loss_ship, loss_keep = map(number, contrasts.losses[:, 0, arm])
        grounds += (
            f"; the expected loss is {loss_ship} to ship it and {loss_keep} to keep {control}"
        )
    if decision != comparison.unguarded_decisions[0, arm]:
        grounds += f", but {_guardrail(comparison, decision, arm)}"
    elif decision == Decision.EQUIVALENT and comparison.prob_equivalent is not None:
        chance = _chance(comparison.prob_equivalent[0, arm])
        grounds += f", and is within {rule.margin:g} of it with probability {chance}"
    elif decision == Decision.NOT_YET_KNOWN:
        needs = [percent(float(rule.to_ship(challengers)))] if rule.threshold else []
        needs += [f"a loss under {rule.max_loss:g}"] if rule.max_loss else []
        shared = f" with {challengers} challengers" if challengers > 1 else ""
        grounds += f", and shipping needs {' and '.join(needs)}{shared}"
    return f"{_opening(comparison, decision, arm)}: {grounds}."


def _guardrail(comparison: Comparison, decision: Decision, arm: int) -> str:
    status = {name: guardrail.as_guardrail for name, guardrail in comparison.guardrails.items()}
    if decision == Decision.KEEP:
        harmed = [name for name, (harmed, _) in status.items() if harmed[0, arm]]
        return f"it harms {' and '.join(harmed)}"
    pending = [name for name, (_, cleared) in status.items() if not cleared[0, arm]]
    return f"harm to {' and '.join(pending)} is not ruled out"


def _effect(tables: Tables, arm: int) -> str:
    name = "lift" if tables.comparison.contrasts.has_lift[0, arm] else "difference"
    values = tables.quantiles(name)[:, 0, arm]
    median, low, high = map(_as_change if name == "lift" else number, values)
    return f"The {name} is {median} ({100 * tables.level:g}% interval {low} to {high})."


def _as_change(lift: float) -> str:
    return f"{'+' if lift > 0 else ''}{number(100 * lift)}%"


def _by_name(comparison: Comparison) -> str:
    """A sentence for each outcome, which names its rows."""
    layout, outcomes = comparison.layout, defaultdict(list)
    assert layout.rows is not None
    assert comparison.control is not None
    for label, decision, arm in zip(layout.rows, *comparison.verdict, strict=True):
        outcomes[_opening(comparison, decision, arm)].append(str(label))
    return " ".join(
        f"{opening} in {layout.kind}{'s' * (len(labels) > 1)} {', '.join(labels)}."
        for opening, labels in outcomes.items()
    )


def _opening(comparison: Comparison, decision: int, arm: int) -> str:
    assert comparison.control is not None
    name, control = map(comparison.layout.name, (arm, comparison.control))
    return ["Not yet known", f"Ship {name}", f"Keep {control}", "Equivalent"][decision]


def _of_many(comparison: Comparison) -> str:
    rows = plural(len(comparison.doubted), comparison.layout.kind)
    doubted = int(comparison.doubted.sum())
    failed = f" The data of {doubted:,} cannot name a winner; see the notes." if doubted else ""
    if comparison.control is None:
        certainty = comparison.rule.certainty
        clear = (comparison.ranking.prob_best >= certainty).any(axis=1) & ~comparison.doubted
        sure = f"with probability {percent(certainty)} or more"
        return f"In {int(clear.sum()):,} of {rows}, one arm is best {sure}.{failed}"
    if len(comparison.doubted) <= _MOST_NAMED:
        return f"{_by_name(comparison)}{failed}"
    unknown, ship, keep, equivalent = np.bincount(comparison.verdict[0], minlength=4)
    counts = {
        "ship a challenger": ship,
        f"keep {comparison.layout.name(comparison.control)}": keep,
        "equivalent": equivalent,
        "not yet known": unknown,
    }
    listed = ", ".join(f"{words} in {count:,}" for words, count in counts.items() if count)
    return f"Of {rows}: {listed}.{failed}"
