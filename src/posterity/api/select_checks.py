"""Whether the leading model depends on the priors. A Bayes factor often does, however many data."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from posterity.api.checks import prior_sensitivity
from posterity.api.posterior import Posterior
from posterity.render.check import Check

if TYPE_CHECKING:
    from posterity.api.selection import Selection

_WEIGHTS = {"priors of half the weight": 0.5, "priors of twice the weight": 2.0}
_CLEAR_LEAD = np.log(3)  # below this, the evidence is weak either way
_REMEDY = "Choose each model's prior= from what you knew before the data, or collect more."

# The parameters that count a prior's pseudo-data, each with the power of their number that it has.
_POWERS: dict[str, Mapping[str, float]] = {
    "Beta": {"a": 1, "b": 1},
    "Dirichlet": {"alpha": 1},
    "Gamma": {"shape": 1, "rate": 1},
    "Normal": {"sd": -0.5},
    "NormalInverseGamma": {"kappa": 1},
    "NormalInverseWishart": {"kappa": 1},
}


def sensitivity_of(selection: "Selection") -> Check:
    """Refit the conjugate models under stronger and weaker priors, and weigh the models equally."""
    refits = {}
    if selection.criterion == "evidence" and any(map(_has_weight, selection._fits.values())):
        refits = {words: partial(_reweighed, selection, by) for words, by in _WEIGHTS.items()}
    if np.ptp(selection._prior):
        refits["equally probable models"] = partial(selection._recipe.fit, prior=None)
    return prior_sensitivity(selection, refits, _answer, _change, _REMEDY)


def _has_weight(fit: object) -> bool:
    return isinstance(fit, Posterior) and fit.prior.proper and type(fit.prior).__name__ in _POWERS


def _reweighed(selection: "Selection", factor: float) -> Any:
    def refit(fit: Any) -> Any:
        prior, powers = fit.prior, _POWERS[type(fit.prior).__name__]
        values = (
            getattr(prior, name) * factor ** powers.get(name, 0) for name in prior._parameters
        )
        return fit._recipe.fit(prior=prior._of(*values))

    fits = {name: refit(fit) if _has_weight(fit) else fit for name, fit in selection._fits.items()}
    return selection._recipe.analysis.fit(fits, selection._recipe.options)


def _answer(selection: "Selection") -> dict[str, float | str]:
    logs = selection._log_probability.reshape(-1, len(selection.models))
    best = int(np.bincount(logs.argmax(axis=1)).argmax())
    return {"best": str(selection.models[best]), "prob_best": float(np.exp(logs[:, best]).mean())}


def _change(selection: "Selection", other: "Selection") -> str | None:
    """A new leader counts if either fit has a clear one."""
    both = np.stack([selection._log_probability, other._log_probability])
    leads = np.diff(np.sort(both)[..., -2:])[..., 0].max(axis=0)
    changed = (both[0].argmax(axis=-1) != both[1].argmax(axis=-1)) & (leads > _CLEAR_LEAD)
    if not changed.any():
        return None
    if changed.ndim:
        return f"another model leads for {changed.sum():,} of the {changed.size:,} data sets"
    return f"{other.best!r} leads instead of {selection.best!r}"
