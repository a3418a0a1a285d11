"""Whether a comparison's finding rests on its priors."""

from dataclasses import replace
from functools import partial

import numpy as np

from posterity.analyses.compare.comparison import Comparison
from posterity.analyses.compare.tables import uncertain
from posterity.analyses.decision import DECISION_WORDS, Decision
from posterity.api.checks import prior_sensitivity
from posterity.api.compare.assembly import Question, assemble
from posterity.api.compare.grid import Grid
from posterity.errors import option
from posterity.numerics.arrays import Floats, Indices, Mask
from posterity.render.check import Check
from posterity.render.words import percent, plural

_BORDERLINE = 0.02  # a smaller move changes a finding only because it sat on the threshold
_NEAR_TIE = 0.15
_FEW_ROWS = 0.05


def sensitivity(fit: Comparison, grid: Grid, question: Question) -> Check:
    """Refit with one other prior for all arms, and none on the lift."""
    if fit.doubted.all():
        return Check("prior sensitivity", "skipped", "No winner is named, whatever the prior.")

    def refit(prior: object) -> Comparison:
        return assemble(grid, replace(question, prior=prior, control_prior=None, past=None))[0]

    is_default = not fit.metric.is_informed and question.past is None
    priors = list(fit.metric.other_priors().items())[is_default:]
    keyword = option("prior" if question.past is None else "past")
    return prior_sensitivity(
        fit,
        {words: partial(refit, prior) for words, prior in priors},
        partial(_answer, fit),
        _change,
        f"Collect more data, or make sure that {keyword} holds what was known beforehand.",
    )


def _finding(fit: Comparison) -> tuple[Indices, Indices, Floats]:
    """Each row's decision, the arm it is about, and every arm's probability behind that.

    Without a control, to ship an arm is to find it clearly best.
    """
    if fit.control is not None:
        return *fit.verdict, fit.contrasts.prob_better
    chances = fit.ranking.prob_best
    clear = np.nan_to_num(chances).max(axis=1) >= fit.rule.certainty
    return clear * Decision.SHIP, fit.leader, chances


def _changed(fit: Comparison, other: Comparison) -> Mask:
    (decision, arm, chances), (now, now_arm, now_chances) = _finding(fit), _finding(other)
    move = np.nan_to_num(abs(chances - now_chances)).max(axis=1)
    names_arm = (decision == Decision.SHIP) | (fit.control is None)
    changed = (decision != now) & (move > _BORDERLINE)
    changed |= names_arm & (arm != now_arm) & (move > _NEAR_TIE)
    return np.asarray(changed & ~fit.doubted & ~other.doubted)


def _answer(fit: Comparison, other: Comparison) -> dict[str, float | str]:
    if fit.layout.rows is not None:
        return {"changed": int(_changed(fit, other).sum())}
    arm, (decision, _, chances) = _finding(fit)[1][0], _finding(other)
    answer: dict[str, float | str] = {"arm": str(fit.layout.arms[arm])}
    chance = float(uncertain(chances[0, arm]))
    if fit.control is None:
        return answer | {"prob_best": chance}
    return answer | {"prob_beats_control": chance, "decision": str(DECISION_WORDS[decision[0]])}


def _change(fit: Comparison, other: Comparison) -> str | None:
    changed = _changed(fit, other)
    if changed.mean() <= _FEW_ROWS:
        return None
    if fit.layout.rows is not None:
        return f"it changes in {changed.sum():,} of {plural(len(changed), fit.layout.kind)}"
    (decision,), (arm,), chances = _finding(other)
    label, chance = fit.layout.arms[arm], percent(float(uncertain(chances[0, arm])))
    if fit.control is None:
        return f"arm {label} leads with probability {chance}"
    return f"arm {label} is better with probability {chance}: {DECISION_WORDS[decision]}"
