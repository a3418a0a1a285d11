"""`select`: how probable each of several models is, given the same data."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from posterity.api.keywords import checked
from posterity.api.model import Model, Selectable
from posterity.api.recipe import Analysis, Recipe
from posterity.api.selection import Fits, Selection, no_evidence, recipe_of
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, as_finite, common_shape, require

if TYPE_CHECKING:
    from posterity.api.saving.fields import Fields

CRITERIA = ("evidence", "bic", "aic")
_TOO_FEW = "Give two or more fits, as in select({'fair': fit0, 'biased': fit1})."


@checked
def select(
    fits: Mapping[str, object] | Sequence[object],
    prior: Mapping[str, float] | Sequence[float] | None = None,
    *,
    criterion: str = "evidence",
) -> Selection:
    """Weigh fits to the same data against each other.

    Args:
        fits: Two or more fits by name. Batches of fits are compared member by member.
        prior: Each model's prior probability, or any multiple of them. By default they are equal.
        criterion: "evidence" is exact. "bic" and "aic" stand in for it, and need no proper prior.

    Example:
        >>> from posterity import Point, binomial
        >>> r = select({"fair": binomial(5, 5, Point(0.5)), "biased": binomial(5, 5)})
        >>> print(f"{r.probability['fair']:.3f}", r.strength("biased", "fair"))
        0.158 moderate
    """
    if not isinstance(fits, Mapping | list | tuple):
        raise InputError(_TOO_FEW)
    named = dict(fits) if isinstance(fits, Mapping) else dict(enumerate(fits))
    result: Selection = recipe_of(
        SELECT, named, {"prior": copy(prior), "criterion": criterion}
    ).fit()
    return result


class _Selecting(Analysis[Fits]):
    name = "select"

    def fit(self, summary: Fits, options: Mapping[str, Any]) -> Selection:
        criterion = str(options["criterion"]).lower()
        if criterion not in CRITERIA:
            choices = ", ".join(CRITERIA)
            raise InputError(f"criterion={criterion!r} is unknown. Choose from {choices}.")
        models = _models_of(summary)
        if problem := no_evidence(models) if criterion == "evidence" else _no_maximum(models):
            raise InputError(problem)
        prior = _prior_probabilities(options["prior"], list(models))
        return Selection(summary, models, prior, criterion)

    def merge(self, first: Fits, second: Fits) -> Fits:
        if first.keys() != second.keys():
            raise InputError(
                f"The models are {list(first)} in one result and {list(second)} in the other. "
                "Weigh the same ones in both."
            )
        return {name: fit.merge(second[name], again=True) for name, fit in first.items()}

    def store(self, summary: Fits) -> Mapping[str, Any]:
        return {"models": [{"name": k, "fit": fit._kept("saved")} for k, fit in summary.items()]}

    def restore(self, stored: "Fields") -> Fits:
        return {part["name"]: part.get("fit", Recipe).fit() for part in stored.parts("models")}


SELECT = _Selecting()


def _models_of(fits: Fits) -> dict[Any, Model]:
    if len(fits) < 2:
        raise InputError(_TOO_FEW)
    for name, fit in fits.items():
        if not isinstance(fit, Selectable):
            raise InputError(
                f"Model {name!r} is a {type(fit).__name__}, which select cannot weigh. "
                "Give a fit, such as binomial(7, 20)."
            )
    models = {name: fit.as_model() for name, fit in fits.items()}
    _require_same_data(models)
    return models


def _require_same_data(models: Mapping[Any, Model]) -> None:
    known = [(name, model.data) for name, model in models.items() if model.data is not None]
    common_shape(none=(), **{f"model {name!r}": data.moments.batch_shape for name, data in known})
    for position, (name, data) in enumerate(known):
        for other, earlier in known[:position]:
            if not data.matches(earlier):
                raise InputError(
                    f"Models {other!r} and {name!r} were fitted to different data. Fit every model "
                    "to the same outcomes in the same form: counts, their total and the sequence "
                    "behind them all have different probabilities."
                )


def _no_maximum(models: Mapping[Any, Model]) -> str | None:
    for name, model in models.items():
        if model.log_likelihood is None:
            return f"Model {name!r} has no maximised likelihood. Use criterion='evidence'."
    return None


def _prior_probabilities(prior: Any, names: list[Any]) -> Floats:
    if isinstance(prior, Mapping):
        if prior.keys() != set(names):
            raise InputError(f"prior has the names {list(prior)}, but it needs {names}.")
        prior = [prior[name] for name in names]
    shares = np.ones(len(names)) if prior is None else as_finite(prior, "prior")
    if shares.shape != (len(names),) or not shares.any():
        raise InputError(f"prior needs {len(names)} probabilities, one a model and not all zero.")
    require(shares >= 0, "prior", shares, "zero or more")
    return cast("Floats", shares / shares.sum())
