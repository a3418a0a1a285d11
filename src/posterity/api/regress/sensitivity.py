"""Whether a regression's signs depend on its prior."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from posterity.analyses.regression.priors import Settings
from posterity.api.checks import prior_sensitivity
from posterity.api.regress.summary import Summary
from posterity.errors import option
from posterity.numerics.arrays import Floats
from posterity.render.check import Check
from posterity.render.words import percent

if TYPE_CHECKING:
    from posterity.api.regress.result import Regression

_LINEAR: dict[str, dict[str, Any]] = {
    "the ridge prior": {},
    "Zellner–Siow's prior": {"prior": "zs"},
    "a flat prior": {"prior": "flat"},
}
_COUNTS: dict[str, dict[str, Any]] = {
    "the ridge prior": {},
    "a ridge of strength 1": {"strength": 1.0},
    "a flat prior": {"prior": "flat"},
}
_LISTED = 4
_DOUBTFUL = 0.75


def of_signs(fit: "Regression", summary: Summary) -> Check:
    """Refit the summary, which for counts must have its rows."""
    if not summary.design.width:
        return Check("prior sensitivity", "skipped", "The model has no weights to give a prior.")
    own, refits = fit._settings, {}
    for name, options in (_LINEAR if summary.family == "normal" else _COUNTS).items():
        other = Settings(**options, noise_variance=own.noise_variance)
        if not isinstance(own.prior, str) or repr(other) != repr(own):
            refits[name] = partial(type(fit), summary, other, fit.level)
    remedy = (
        f"Report both, or state what you know with {option('prior')}. Correlated terms often "
        "cause this, and average shows which of them the data need."
    )
    return prior_sensitivity(fit, refits, _answer, _change, remedy)


def _signs(fit: "Regression") -> Floats:
    """The probabilities that each weight is positive, and that it is negative."""
    weights = fit.coefficients[int(fit._design.intercept) :]
    return np.array([weights.sf(0.0), weights.cdf(-1e-300)])


def _answer(fit: "Regression") -> dict[str, float | str]:
    signs = _signs(fit)
    listed = zip(fit._design.names[:_LISTED], signs[0].tolist(), strict=False)
    clear = int(np.count_nonzero(signs > (1 + fit.level) / 2))
    return {"clear_signs": clear} | {f"prob_{term}>0": share for term, share in listed}


def _change(fit: "Regression", other: "Regression") -> str | None:
    """A clear sign in doubt, or a doubtful one clear even among so many. Not one on the edge."""
    before, after, tail = _signs(fit), _signs(other), (1 - fit.level) / 2
    doubtful = min(_DOUBTFUL, fit.level)
    lost = (before > 1 - tail) & (after < doubtful)
    gained = (before < doubtful) & (after > 1 - tail / (5 * before.shape[1]))
    if not (changed := lost | gained).any():
        return None
    sign, term = divmod(int((abs(after - before) * changed).argmax()), before.shape[1])
    return (
        f"the probability that {fit._design.names[term]} is {('positive', 'negative')[sign]} goes "
        f"from {percent(before.item(sign, term))} to {percent(after.item(sign, term))}"
    )
