"""Which checks suit a result of `meta`, and the refits that they need."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from posterity.analyses.hierarchy import prior_checks
from posterity.analyses.hierarchy.checks import FitChecks
from posterity.analyses.hierarchy.pooling import Pooling
from posterity.analyses.meta import sensitivity
from posterity.analyses.meta.fit import WITHOUT_POPULATION
from posterity.analyses.meta.report import Summary
from posterity.analyses.meta.studies import Studies
from posterity.api import shrink_checks
from posterity.api.checks import prior_sensitivity
from posterity.api.recipe import Recipe
from posterity.errors import option
from posterity.render.check import Check, all_skipped
from posterity.tables import Reduced

_WITH_HYPERPRIORS = ("full", "map2", "pooled")
_MOST_REFITTED_EXACTLY = 150
_VAGUE = {"mu": "normal(0,10)", "tau": "half-normal(3)"}


def checks_of(studies: Studies, summary: Summary, recipe: Recipe[Reduced]) -> Iterator[Check]:
    """The checks of the prior, and then of the fit."""
    recipe = replace(recipe, options={**recipe.options, "leave_one_out": False})
    if recipe.options["method"] not in _WITH_HYPERPRIORS:
        yield shrink_checks.sensitivity(studies, recipe)
        yield shrink_checks.conflict(studies, recipe)
    elif studies.measure.exact and len(studies.labels) > _MOST_REFITTED_EXACTLY:
        finding = f"Refits of over {_MOST_REFITTED_EXACTLY} studies' exact counts take too long."
        yield from all_skipped(("prior sensitivity", "prior conflict"), finding)
    else:
        yield _sensitivity(studies, summary, recipe)
        yield _conflict(studies, recipe)
    yield from _fit_checks(studies, recipe)


def _sensitivity(studies: Studies, summary: Summary, recipe: Recipe[Reduced]) -> Check:
    def under(prior: object) -> Summary:
        return replace(summary, pooling=shrink_checks.pooling_of(recipe, prior=prior))

    others = sensitivity.other_priors(studies, recipe.options["prior"])
    refits = {words: partial(under, prior) for words, prior in others.items()}
    return prior_sensitivity(summary, refits, sensitivity.answer, sensitivity.change)


def _conflict(studies: Studies, recipe: Recipe[Reduced]) -> Check:
    """The defaults for ratios and proportions say something, so they are checked too."""
    pooling, method = studies.pooling, recipe.options["method"]
    if not studies.measure.back or pooling.update is not None:
        return shrink_checks.conflict(studies, recipe)
    method = "full" if method == "map2" else method
    used = {name: pooling.prior_of(name) or "flat" for name in pooling.hyper}

    def refit(kept: object) -> Pooling:
        assert isinstance(kept, Mapping | None)
        return shrink_checks.pooling_of(recipe, prior={**_VAGUE, **(kept or {})}, method=method)

    full = pooling if method == recipe.options["method"] else refit(used)
    return prior_checks.conflict(full, refit, used, studies.level)


def _fit_checks(studies: Studies, recipe: Recipe[Reduced]) -> Iterator[Check]:
    """By leave-one-out predictions. Any method but "pooled" is judged by the full fit."""
    method = recipe.options["method"]
    if method not in ("full", "pooled"):
        prior = None if method in WITHOUT_POPULATION else recipe.options["prior"]
        studies = replace(
            studies, pooling=shrink_checks.pooling_of(recipe, method="full", prior=prior)
        )
    if studies.measure.back == "exp":  # findings quote ratios, and not their logs
        ratios = studies.measure.as_read(studies.outcome.raw)
        outcome = studies.outcome._replace(noun=studies.measure.noun, raw=ratios)
        studies = replace(studies, outcome=outcome)
    explain = f"If the studies differ in a known way, give that in {option('covariates')}."
    outliers = f"{option('leave_one_out', True)} shows what rests on each. {explain}"
    volume = (
        "Small studies with other results may be unpublished: see the funnel plot. To allow for "
        f"the trend, give the studies' standard errors or sizes in {option('covariates')}."
    )
    yield from FitChecks(studies).in_turn(
        "studies", method == "pooled", outliers=outliers, volume=volume, shape=explain
    )
