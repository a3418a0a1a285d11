"""What the verbs that start from a pooled fit have in common."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from inspect import signature
from typing import TYPE_CHECKING, Any

from posterity.api.recipe import Analysis, Recipe
from posterity.api.result import Result
from posterity.api.shrink import shrink
from posterity.api.shrinkage import Shrinkage
from posterity.errors import InputError, fixed_by_first_fit, option, unknown_keyword
from posterity.tables import ReadOptions, Reduced

if TYPE_CHECKING:
    from posterity.api.saving.fields import Fields

Fit = Recipe[Reduced] | None


class OfFit(Analysis[Fit]):
    """A verb whose summary is the recipe of a fit, and whose columns and sources are that fit's.

    A subclass gives its `name` and `derive`, and its verb ends in `call`. The summary is None only
    where `borrow` was given a distribution.
    """

    @abstractmethod
    def derive(self, fit: Shrinkage | None, options: Mapping[str, Any]) -> Result:
        """The result for a finished fit. It checks the options, which may come from a file."""

    def call(self, data: object, keywords: Mapping[str, Any], options: Mapping[str, Any]) -> Any:
        """The verb's result, for a fit, or for data and the `keywords` of `shrink`."""
        if isinstance(data, Shrinkage) and keywords:
            raise InputError(
                f"These groups are already fitted, so {option(next(iter(keywords)))} cannot be "
                "used. Leave it out, or give the data in place of the fit."
            )
        known = [*options, *signature(shrink).parameters, *ReadOptions.__dataclass_fields__]
        for name in keywords.keys() - known:
            raise unknown_keyword(self.name, name, known)
        fit = data if isinstance(data, Shrinkage) else shrink(data, **keywords)
        result, inner = self.derive(fit, options), fit._kept("used")
        result._recipe = replace(inner, analysis=self, summary=inner, options=options)
        return result

    def fit(self, summary: Fit, options: Mapping[str, Any]) -> Result:
        return self.derive(None if summary is None else summary.fit(), options)

    def read(self, data: object, columns: Mapping[str, Any], like: Fit) -> Fit:
        like = self._with_rows(like)
        for keyword in columns.keys() & like.options.keys():
            raise fixed_by_first_fit(keyword)
        rows = like.analysis.read(data, columns, like.summary)
        return replace(Recipe.of(like.analysis, rows, data, {}, like.options), columns=like.columns)

    def merge(self, first: Fit, second: Fit) -> Fit:
        from posterity.api.saving.growth import merged

        # Rows that come twice have been looked for already, in the outer recipes.
        return merged(self._with_rows(first), self._with_rows(second), again=True)

    def store(self, summary: Fit) -> Mapping[str, Any]:
        return {"fit": summary}

    def restore(self, stored: "Fields") -> Fit:
        stored.only("fit")
        fit: Fit = stored.optional("fit", Recipe)
        is_pooled = fit is None or fit.analysis.name in ("shrink", "meta")
        stored.require(is_pooled, "fit", "be a result of shrink or meta")
        return fit

    def _with_rows(self, summary: Fit) -> Recipe[Reduced]:
        if summary is None:
            raise InputError(
                f"This result of {self.name} came from a distribution, so it takes no rows. "
                "Update the fit that gave the distribution."
            )
        return summary
