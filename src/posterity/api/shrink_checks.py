"""Which checks suit a result of `shrink`, and the refits that they need."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from posterity.analyses.hierarchy import prior_checks
from posterity.analyses.hierarchy.checks import FitChecks
from posterity.analyses.hierarchy.groups import Groups
from posterity.analyses.hierarchy.pooling import Pooling
from posterity.analyses.shapes.fit import FEWEST_GROUPS
from posterity.api.checks import prior_sensitivity
from posterity.api.recipe import Recipe
from posterity.errors import option
from posterity.numerics.arrays import Floats
from posterity.render.check import Check, all_skipped
from posterity.tables import Reduced

_PLUG_INS = ("ml2", "reml", "map2", "james-stein")


def checks_of(groups: Groups, recipe: Recipe[Reduced]) -> Iterator[Check]:
    """The checks of the prior, and then of the fit."""
    yield sensitivity(groups, recipe)
    yield conflict(groups, recipe)
    yield from fit_checks(groups, recipe)


def pooling_of(recipe: Recipe[Reduced], **changes: Any) -> Pooling:
    """The pooling under other options."""
    pooling: Pooling = recipe.fit(**changes)._pooling
    return pooling


def _learns_shape(recipe: Recipe[Reduced]) -> bool:
    return any(recipe.options.get(key) is not None for key in ("shape", "null"))


def _method(recipe: Recipe[Reduced]) -> str:
    method: str = recipe.options["method"]
    return "full" if method == "all" else method


def _without_prior(name: str, recipe: Recipe[Reduced]) -> Check | None:
    if _learns_shape(recipe) or _method(recipe) in ("ml2", "reml", "james-stein"):
        return Check(name, "skipped", "This method estimates the population, with no prior on it.")
    return None


def sensitivity(groups: Groups, recipe: Recipe[Reduced]) -> Check:
    """Whether another usual prior changes the finding."""
    if skipped := _without_prior("prior sensitivity", recipe):
        return skipped
    pooling, method = groups.pooling, _method(recipe)
    watch = prior_checks.Watch(groups)
    given = recipe.options["prior"]

    def under(prior: str | None) -> Floats:
        return watch.quantiles(pooling_of(recipe, prior=prior, method=method))

    refits = {words: partial(under, prior) for words, prior in other_priors(groups, given).items()}
    return prior_sensitivity(watch.quantiles(pooling), refits, watch.answer, watch.change)


def other_priors(groups: Groups, given: object) -> dict[str, str | None]:
    """The usual priors by their words, but for the one that was `given`."""
    return {
        "the default prior" if prior is None else option("prior", prior): prior
        for prior in prior_checks.other_priors(groups)
        if not (isinstance(given, str | None) and prior == given)
    }


def conflict(groups: Groups, recipe: Recipe[Reduced]) -> Check:
    """Whether the data are unlikely under the user's prior."""
    if skipped := _without_prior("prior conflict", recipe):
        return skipped
    pooling, method, prior = groups.pooling, _method(recipe), recipe.options["prior"]
    if pooling.method == "closed form":
        return prior_checks.conflict_of_update(groups, prior)
    method = "full" if method == "map2" else method

    def refit(prior: object) -> Pooling:
        return pooling_of(recipe, prior=prior, method=method)

    full = pooling if method == _method(recipe) else refit(prior)
    return prior_checks.conflict(full, refit, prior, groups.level)


def fit_checks(groups: Groups, recipe: Recipe[Reduced]) -> Iterator[Check]:
    """The checks by leave-one-out predictions. A plug-in's model is judged by its full fit."""
    method = _method(recipe)
    if method in _PLUG_INS and not _learns_shape(recipe):
        groups = replace(groups, pooling=pooling_of(recipe, method="full"))
    if groups.pooling.predictions is None:
        finding = "Separate groups predict nothing of one another."
        yield from all_skipped(("outliers", "volume", "shape"), finding)
        return
    looser = f"Let groups differ, with {option('method', 'full')}."
    looser = looser if method == "pooled" else _looser_population(groups, recipe)
    volume = _volume_as_covariate(groups, recipe)
    yield from FitChecks(groups).in_turn(
        "groups", method == "pooled", outliers=looser, volume=volume, shape=looser
    )


def _looser_population(groups: Groups, recipe: Recipe[Reduced]) -> str:
    options, has_covariates = recipe.options, recipe.summary.covariates is not None
    if options.get("shape") == "free" or len(groups.labels) < FEWEST_GROUPS:
        return f"If they differ in a known way, give that in {option('covariates')}."
    in_the_way = [key for key in ("prior", "transform") if options.get(key) is not None]
    in_the_way += ["covariates"] * has_covariates + ["method"] * (_method(recipe) in _PLUG_INS)
    without = f", in place of {' and '.join(map(option, in_the_way))}" * bool(in_the_way)
    return (
        f"Explain the differences with {'more ' * has_covariates}{option('covariates')}, or learn "
        f"the population with {option('shape', 'free')}{without}."
    )


def _volume_as_covariate(groups: Groups, recipe: Recipe[Reduced]) -> str:
    """A column can serve only where each group is one row."""
    named = (recipe.columns.get(key) for key in ("trials", "exposure", "se", "n"))
    column = next(filter(None, named), None)
    without = f", in place of {option('shape')} and {option('null')}" * _learns_shape(recipe)
    if column is not None and recipe.summary.rows_used == len(groups.labels):
        return f"Add it as a covariate, with {option('covariates', f'log({column})')}{without}."
    return f"Give the log of each group's {groups.volume.name} in {option('covariates')}{without}."
