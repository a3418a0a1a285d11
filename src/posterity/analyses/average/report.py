"""A model average in tables and words."""

from collections.abc import Sequence

import numpy as np

from posterity.analyses.average.fit import Averaging
from posterity.analyses.average.search import CHAINS
from posterity.analyses.average.space import EXACT_FIT
from posterity.errors import option
from posterity.numerics.arrays import Floats
from posterity.render.description import Column, Method, Table
from posterity.render.words import percent, plural

_LISTED_TERMS = 8
_UNSETTLED = 0.05
_PRIOR_WORDS = {
    "zs": "weights N(0, gσ²(X'X)⁻¹) with Zellner–Siow's g",
    "g": "weights N(0, gσ²(X'X)⁻¹) with g = n",
    "hyper-g": "weights N(0, gσ²(X'X)⁻¹), hyper-g with a = 3",
    "bic": "evidence approximated by BIC, and flat on each model's weights",
}


def models_table(averaging: Averaging, names: Sequence[Sequence[str]]) -> Table:
    """The best models, which have the terms `names`."""
    findings = averaging.findings
    log_prior = averaging.space.log_prior[findings.best.sum(axis=1)]
    sizes = np.array([len(terms) for terms in names])
    log_bf = np.where(sizes > 0, findings.log_weights - log_prior, 0.0)
    columns = (
        Column("probability", averaging.probabilities, "probability"),
        Column("log_bf", log_bf, heading="log BF"),
        Column("size", sizes, "count"),
        Column("model", np.array([" + ".join(terms) or "1" for terms in names], object), "label"),
    )
    return Table("models", "The most probable models, against the intercept alone", columns)


def short_of_one(probabilities: Floats) -> Floats:
    """So that what only rounds to 1 does not read as certain."""
    return np.minimum(probabilities, np.nextafter(1.0, 0.0))


def finding(averaging: Averaging, names: Sequence[str], inclusion: Floats) -> str:
    """Which of the free terms are probably in, and how sure the best model is."""
    inclusion = short_of_one(inclusion)
    likely = [i for i in np.argsort(-inclusion, kind="stable") if inclusion[i] > 0.5]
    listed = ", ".join(f"{names[i]} ({percent(inclusion[i])})" for i in likely[:_LISTED_TERMS])
    count = plural(len(names), "candidate")
    terms = (
        f"Of {count}, {len(likely)} {'is' if len(likely) == 1 else 'are'} more likely in the "
        f"model than out: {listed}{' and others' * (len(likely) > _LISTED_TERMS)}"
        if likely
        else f"Of {count}, none is more likely in the model than out"
    )
    top, models = averaging.probabilities[0], plural(averaging.findings.models, "model")
    best = f"The best of {models}{' visited' * averaging.searched}"
    share = "too small to estimate" if np.isnan(top) else f"of {percent(top)}"
    return f"{terms}. {best} has a probability {share}."


def prior(averaging: Averaging, forced: Sequence[str]) -> str:
    """Every prior, in words."""
    settings = averaging.settings
    models = "uniform" if settings.model_prior == "uniform" else "beta-binomial(1, 1)"
    parts = [_PRIOR_WORDS[settings.prior], "flat on the intercept", "p(σ²) ∝ 1/σ²"]
    parts.append(f"{models} over models")
    if averaging.space.largest < len(averaging.space.free):
        parts[-1] += f" of at most {plural(averaging.space.largest, 'candidate')}"
    if forced:
        parts.append(f"always in: {', '.join(forced)}")
    return "; ".join(parts)


def method(averaging: Averaging) -> Method:
    """How the probabilities were found."""
    if averaging.searched:
        return "search"
    methods: dict[str, Method] = {"g": "closed form", "bic": "laplace"}
    return methods.get(averaging.settings.prior, "quadrature")


def notes(averaging: Averaging) -> list[str]:
    """What a reader should know about the models that were, and were not, counted."""
    space, settings, found = averaging.space, averaging.settings, []
    if averaging.searched:
        found.append(
            f"These are estimates from a search: {CHAINS} chains of {settings.sweeps:,} sweeps, "
            f"with seed {settings.seed}. Intervals mix a sample of the models visited."
        )
        if averaging.error > _UNSETTLED:
            found.append(f"The chains still disagree. Raise {option('sweeps')}.")
    elif averaging.omitted > 1e-6:
        found.append(
            f"Intervals, sds and signs mix {plural(averaging.mixed, 'model')}, in which a sample "
            f"stands for the least probable {percent(averaging.omitted)} ({option('top')} keeps "
            "more). Inclusion probabilities and means come from all."
        )
    if settings.prior == "bic":
        found.append("BIC only approximates the evidence; the stated error leaves that out.")
    if len(space.order) >= space.dof:
        found.append("Models with too many columns to leave any residual are left out.")
    elif (space.root.diagonal()[:-1] <= space.tolerance).any():
        found.append("Some terms are collinear. Models in which they would be are left out.")
    elif space.least_unexplained <= EXACT_FIT:
        found.append("The terms fit the response exactly, so Bayes factors rest on rounding error.")
    return found
