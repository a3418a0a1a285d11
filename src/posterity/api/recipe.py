"""How a result was made. That is enough to refit it, add rows to it, save it and reproduce it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from posterity.errors import InputError
from posterity.tables.addresses import name_of

if TYPE_CHECKING:
    from posterity.api.result import Result
    from posterity.api.saving.fields import Fields

Summary = TypeVar("Summary")
# These would spoil a file that has no need of them, in silence. A file that needs one says so.
_NOT_CARRIED = ("encoding", "totals", "units_row")


class Analysis(ABC, Generic[Summary]):
    """A verb in two halves: data to a small summary, and a summary to a result.

    `load` finds the one instance among the globals of the module that defines the verb.

    Attributes:
        name: The verb's public name, such as "shrink" or "bf.ttest".
        heeded: Keywords of reading that `fit` also finds among its options.
    """

    name: str
    heeded: tuple[str, ...] = ()

    def read(self, data: object, columns: Mapping[str, Any], like: Summary) -> Summary:
        """Summarise further rows, so that they can be merged with `like`."""
        raise InputError(f"A result of {self.name} takes no rows. Run it again instead.")

    @abstractmethod
    def merge(self, first: Summary, second: Summary) -> Summary:
        """The summary of both sets of rows, or an `InputError` where no statistics give that."""

    @abstractmethod
    def fit(self, summary: Summary, options: Mapping[str, Any]) -> "Result":
        """The result for a summary. It checks the options, which may come from a file."""

    @abstractmethod
    def store(self, summary: Summary) -> Mapping[str, Any]:
        """The summary under its documented keys, as values that `saving.values` allows."""

    @abstractmethod
    def restore(self, stored: "Fields") -> Summary:
        """The inverse of `store`. It checks everything, since the file may be damaged."""

    def attach(self, summary: Summary, data: object, columns: Mapping[str, Any]) -> Summary:
        """A restored summary with its rows again, for the few jobs that pass over them."""
        raise InputError(
            f"A saved result of {self.name} is whole without its rows. Leave data= out, or add "
            "new rows with .update()."
        )


@dataclass(frozen=True, eq=False)
class Recipe(Generic[Summary]):
    """A call of a verb, with the data replaced by their summary.

    Attributes:
        columns: The keywords that say what to read: names of columns, a formula, `skip` and the
            like. One that held an array holds None, and one that was not given is absent.
        options: The keywords that say how to fit, as given.
        sources: The path or address of each table that was read, free of passwords. None stands
            for data that were in memory.
        digests: A fingerprint of each named source's summary. Empty until one is needed.
        readings: By its position, the `columns` of each later source that was not read by those
            that `carried` gives.
    """

    analysis: Analysis[Summary]
    summary: Summary
    columns: Mapping[str, Any]
    options: Mapping[str, Any]
    sources: tuple[str | None, ...] = (None,)
    digests: tuple[str | None, ...] = ()
    readings: Mapping[int, Mapping[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        analysis: Analysis[Summary],
        summary: Summary,
        data: object,
        columns: Mapping[str, Any],
        options: Mapping[str, Any],
    ) -> "Recipe[Summary]":
        """Record a call from its arguments as given. It holds on to none of the caller's rows."""
        names = {k: _as_name(k, given, data) for k, given in columns.items() if given is not None}
        mutable = dict, list, np.ndarray
        held = {k: copy(v) if isinstance(v, mutable) else v for k, v in options.items()}
        return cls(analysis, summary, names, held, (name_of(data),))

    @property
    def carried(self) -> dict[str, Any]:
        """The columns and reading options that an update takes from the first fit."""
        return {key: value for key, value in self.columns.items() if key not in _NOT_CARRIED}

    def columns_of(self, source: int) -> Mapping[str, Any]:
        """How the source at this position was read."""
        return self.readings.get(source, self.carried) if source else self.columns

    def fit(self, **changes: Any) -> Any:
        """The result, perhaps under other options, such as another prior."""
        recipe = replace(self, options={**self.options, **changes}) if changes else self
        heeded = {key: self.columns.get(key) for key in self.analysis.heeded}
        result = self.analysis.fit(recipe.summary, {**recipe.options, **heeded})
        result._recipe = recipe
        return result


def _as_name(keyword: str, given: Any, data: object) -> Any:
    """What can be used again on another table: text, a constant, or a list of columns' names."""
    if isinstance(given, str | bool):
        return given
    if data is None:
        return None
    if isinstance(given, int | float | np.integer | np.floating):
        return given
    lists_names = keyword in ("covariates", "x") and isinstance(given, list | tuple)
    return list(given) if lists_names and all(isinstance(name, str) for name in given) else None
