"""Whether the terms that an average favours depend on its priors."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from posterity.api.checks import prior_sensitivity
from posterity.errors import option
from posterity.numerics.special import expit
from posterity.render.check import Check
from posterity.render.words import first_few, percent

if TYPE_CHECKING:
    from posterity.api.average.result import ModelAverage

_OTHERS = {
    "Zellner–Siow's prior": ("prior", "zs"),
    "g = n": ("prior", "g"),
    "the hyper-g prior": ("prior", "hyper-g"),
    "equally probable sizes": ("model_prior", "beta-binomial"),
    "equally probable models": ("model_prior", "uniform"),
}
_MOST_MODELS = 1 << 24  # a short search is quicker beyond, and good enough here
_SWEEPS = 20
_DECIDED = 0.85
_LISTED = 6


def of_terms(fit: "ModelAverage") -> Check:
    """Refit with each other prior on the weights, and the other on the models."""
    averaging = fit._averaging
    own = averaging.settings
    if averaging.searched or averaging.findings.models > _MOST_MODELS:
        own = replace(own, method="search", sweeps=min(own.sweeps, _SWEEPS))
    refit = partial(type(fit), fit._summary, forced=fit._forced, level=fit.level, progress=None)
    refits = {
        words: partial(refit, replace(own, **{keyword: value}, top=1))  # type: ignore[arg-type]
        for words, (keyword, value) in _OTHERS.items()
        if getattr(own, keyword) != value
    }
    remedy = (
        f"Report the terms that every prior agrees on. {option('force')} keeps those that you know "
        f"to belong, and {option('model_prior')} says how many you expect."
    )
    return prior_sensitivity(fit, refits, _answer, _change, remedy)


def _answer(fit: "ModelAverage") -> dict[str, float | str]:
    terms = fit.median_model
    listed = first_few(terms, _LISTED, " + ")
    size = float(expit(fit._averaging.findings.log_odds).sum())
    return {"mean_size": size, "median_model": listed or "1"}


def _change(fit: "ModelAverage", other: "ModelAverage") -> str | None:
    """A term that is clearly in under one prior is more likely out under the other."""
    before, after = (expit(each._averaging.findings.log_odds) for each in (fit, other))
    lost, gained = (before > _DECIDED) & (after < 0.5), (before < 0.5) & (after > _DECIDED)
    if not (changed := lost | gained).any():
        return None
    term = int(np.argmax(abs(after - before) * changed))
    shares = f"from {percent(before[term])} to {percent(after[term])}"
    return f"the probability that {fit._candidates[term]} belongs goes {shares}"
