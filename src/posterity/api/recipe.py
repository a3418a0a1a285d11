"""How a result was made. That is enough to refit it, add rows to it, save it and reproduce it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from posterity.api.result import Result

Summary = TypeVar("Summary")


class Analysis(ABC, Generic[Summary]):
    """A verb in two halves: data to a small summary, and a summary to a result.

    Attributes:
        name: The verb's public name, such as "shrink" or "bf.ttest".
    """

    name: str

    @abstractmethod
    def read(self, data: object, columns: Mapping[str, Any], like: Summary) -> Summary:
        """Summarise further rows, so that they can be merged with `like`."""

    @abstractmethod
    def merge(self, first: Summary, second: Summary) -> Summary:
        """The summary of both sets of rows, or an `InputError` where no statistics give that."""

    @abstractmethod
    def fit(self, summary: Summary, options: Mapping[str, Any]) -> "Result":
        """The result for a summary. It checks the options, which may come from a file."""


@dataclass(frozen=True, eq=False)
class Recipe(Generic[Summary]):
    """A call of a verb, with the data replaced by their summary.

    Attributes:
        columns: The keywords that say what to read: names of columns, a formula, `skip` and the
            like. One that held an array holds None.
        options: The keywords that say how to fit, as given.
        sources: The path or address of each table that was read, free of passwords. None stands
            for data that were in memory.
    """

    analysis: Analysis[Summary]
    summary: Summary
    columns: Mapping[str, Any]
    options: Mapping[str, Any]
    sources: tuple[str | None, ...] = (None,)

    def fit(self, **changes: Any) -> Any:
        """The result, perhaps under other options, such as another prior."""
        recipe = replace(self, options={**self.options, **changes}) if changes else self
        result = self.analysis.fit(recipe.summary, recipe.options)
        result._recipe = recipe
        return result
