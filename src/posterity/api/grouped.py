"""The analyses whose summary is one statistic a group."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from posterity.api.recipe import Analysis, Recipe
from posterity.api.verbs import verb_named
from posterity.statistics import Statistic
from posterity.tables import ReadOptions, Reduced, reduce
from posterity.tables.request import OUTCOMES

if TYPE_CHECKING:
    from posterity.api.saving.fields import Fields


class Grouped(Analysis[Reduced]):
    """A subclass gives its `name` and `fit`, and its verb ends in `call`.

    Attributes:
        kinds: The statistics that the outcome may be.
        keys: The keywords that label groups.
        takes_empty: Whether its rows may be units, whose empty amounts can mean zero.
    """

    kinds: tuple[type[Statistic], ...] = OUTCOMES
    keys: tuple[str, ...] = ("by",)
    takes_empty = False

    def call(self, data: object, columns: Mapping[str, Any], options: Mapping[str, Any]) -> Any:
        """The verb's result. `columns` holds the outcome, keys, covariates and reading options."""
        return Recipe.of(self, self.reduce(data, columns), data, columns, options).fit()

    def reduce(self, data: object, columns: Mapping[str, Any]) -> Reduced:
        """Summarise a table."""
        spelled = {keyword for kind in self.kinds for way in kind.spellings for keyword in way}
        rest = dict(columns)
        outcome = {keyword: rest.pop(keyword) for keyword in columns if keyword in spelled}
        keys = {key: rest.pop(key, None) for key in self.keys}
        covariates = rest.pop("covariates", None)
        empty = rest.pop("empty", None) if self.takes_empty else None
        reading = ReadOptions.of(rest, verb_named(self.name))
        return reduce(data, outcome, keys, reading, self.kinds, covariates, empty=empty)

    def read(self, data: object, columns: Mapping[str, Any], like: Reduced) -> Reduced:
        return self.reduce(data, columns)

    def merge(self, first: Reduced, second: Reduced) -> Reduced:
        from posterity.api.saving.merging import merge_reduced

        return merge_reduced(first, second)

    def store(self, summary: Reduced) -> Mapping[str, Any]:
        from posterity.api.saving.reduced import store_reduced

        return store_reduced(summary)

    def restore(self, stored: "Fields") -> Reduced:
        from posterity.api.saving.reduced import restore_reduced

        return restore_reduced(stored, self.kinds, self.keys)
