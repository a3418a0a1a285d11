"""The checks of a result that is derived from a pooled fit."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TypeVar

from posterity.analyses.meta import sensitivity
from posterity.analyses.meta.studies import Studies
from posterity.api import shrink_checks
from posterity.api.checks import prior_sensitivity
from posterity.api.shrinkage import Shrinkage
from posterity.render.check import Check

_Found = TypeVar("_Found")


def checks_of(
    fit: Shrinkage,
    found: _Found,
    find: Callable[[Shrinkage], _Found],
    answer: Callable[[_Found], Mapping[str, float | str]],
    change: Callable[[_Found, _Found], str | None],
) -> Iterator[Check]:
    """The fit's checks, but with the prior judged by what was `found` from the fit."""
    recipe = fit._kept("checked")
    method = "full" if recipe.options["method"] == "all" else recipe.options["method"]

    def under(prior: object) -> _Found:
        return find(recipe.fit(prior=prior, method=method))

    for check in fit._checks():
        if check.name == "prior sensitivity" and check.status != "skipped":
            refits = {words: partial(under, prior) for words, prior in _other_priors(fit).items()}
            yield prior_sensitivity(found, refits, answer, change)
        else:
            yield check


def _other_priors(fit: Shrinkage) -> Mapping[str, object]:
    groups, given = fit._named, fit._kept("checked").options["prior"]
    if isinstance(groups, Studies) and "mu" in fit.hyper:
        return sensitivity.other_priors(groups, given)
    return shrink_checks.other_priors(groups, given)
