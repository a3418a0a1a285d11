"""Whether the pooled effect rests on the prior."""

import numpy as np

from posterity.analyses.hierarchy import prior_checks
from posterity.analyses.meta.fit import given_priors
from posterity.analyses.meta.report import Summary
from posterity.analyses.meta.studies import Studies
from posterity.analyses.shrink import with_interval
from posterity.errors import option

_FOR_LOGS = ("tau=half-normal(1)", "tau=half-normal(0.25)", "mu=normal(0,10)")
_FOR_LOGITS = ("tau=half-normal(2)", "tau=half-normal(0.5)", "mu=normal(0,10)")
# An interval that only just crosses no effect is the same finding, so the tail must grow this much.
_TAIL_FACTOR = 3.0


def other_priors(studies: Studies, prior: object) -> dict[str, object]:
    """By their words: the default, and the user's prior with one part replaced by a usual one."""
    given, others = given_priors(prior), {} if prior is None else {"the default prior": None}
    usual = {"exp": _FOR_LOGS, "expit": _FOR_LOGITS}.get(studies.measure.back or "")
    changed = {}
    for text in usual or prior_checks.other_priors(studies):
        name, _, value = (text or "").partition("=")
        if name in studies.pooling.hyper and given.get(name) != value:
            changed[option("prior", text)] = {**given, name: value}
    return {**others, **changed}


def answer(summary: Summary) -> dict[str, float]:
    """The pooled effect with its interval, any tau, and the probability of a positive effect."""
    low, median, high = summary.pooled
    row = {"pooled": median, "low": low, "high": high}
    if "tau" in summary.population:
        row["tau"] = summary.population["tau"][1]
    return row if summary.prob_positive is None else row | {"prob_positive": summary.prob_positive}


def change(first: Summary, second: Summary) -> str | None:
    """Says so if either median is outside the other's interval, or only one rules out no effect."""
    both = np.array([first.pooled, second.pooled])
    low, median, high = both.T
    moved = (low < high).all() and ((median[::-1] < low) | (median[::-1] > high)).any()
    if first.prob_positive is not None and second.prob_positive is not None:
        tails = [min(p, 1 - p) for p in (first.prob_positive, second.prob_positive)]
        edge = (1 - first.level) / 2
        moved |= min(tails) < edge < max(tails) and max(tails) > _TAIL_FACTOR * max(
            min(tails), edge / 2
        )
    if not moved:
        return None
    then, now = (with_interval(m, a, b, first.level) for a, m, b in both)
    return f"the pooled {first.measure.noun} goes from {then} to {now}"
