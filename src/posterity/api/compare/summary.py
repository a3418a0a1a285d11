"""All that `compare` needs of its data: how that is read, merged, stored and restored."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from posterity.api.compare.grid import by_day, has_too_many_times
from posterity.api.compare.reading import ROW_KEYS, STORED_KINDS, read_metric
from posterity.api.compare.settings import OUTCOME_KEYWORDS, all_further, given, one_of
from posterity.errors import InputError, option
from posterity.statistics import Estimates
from posterity.tables import ReadOptions, Reduced

if TYPE_CHECKING:
    from posterity.api.saving.fields import Fields


@dataclass(frozen=True, eq=False)
class Summary:
    """Each metric's statistics.

    Attributes:
        further: The further metrics and guardrails, by name.
        numbered: Whether the experiments are the rows of arrays, and have no labels of their own.
        past: Earlier experiments' lifts, if they came as a table.
        daily: Whether timestamps were cut to their days, as further ones must then be.
    """

    main: Reduced
    further: dict[str, Reduced]
    numbered: bool = False
    past: Estimates | None = None
    daily: bool = False

    @classmethod
    def read(
        cls, data: object, columns: Mapping[str, Any], options: ReadOptions, past: Estimates | None
    ) -> "Summary":
        """One pass over the data for each metric."""
        keys = given(columns, (*ROW_KEYS, "by"))
        one_of(keys.keys() - {"by"})

        def metric(keywords: Mapping[str, Any]) -> Reduced:
            outcome = given(keywords, OUTCOME_KEYWORDS)
            return read_metric(data, outcome, keys, options, keywords.get("empty"))

        main = metric(columns)
        further = {name: metric(keywords) for name, keywords in all_further(columns).items()}
        return cls(
            main, further, "experiment" in main.labels.keys() - keys.keys(), past
        )._coarsened()

    def _coarsened(self, always: bool = False) -> "Summary":
        """Cut to days, where timestamps would keep a group for nearly every row."""
        if not (always or has_too_many_times(self.main)):
            return self
        further = {name: by_day(reduced) for name, reduced in self.further.items()}
        return replace(self, main=by_day(self.main), further=further, daily=True)

    def merge(self, other: "Summary") -> "Summary":
        """Both sets of rows. Experiments without labels are further experiments."""
        from posterity.api.saving.merging import merge_reduced

        for name in self.further.keys() ^ other.further.keys():
            raise InputError(f"Only some of the rows have the metric {name!r}. Give it for all.")
        if self.numbered != other.numbered:
            raise InputError(f"Give {option('experiment')} for both sets of rows, or for neither.")
        pasts = (past and np.stack([past.estimate, past.se]) for past in (self.past, other.past))
        if not np.array_equal(*pasts):  # type: ignore[arg-type]
            raise InputError(f"The results differ in {option('past')}. Fit both with one table.")

        if self.daily != other.daily and all("date" in s.main.labels for s in (self, other)):
            return self._coarsened(always=True).merge(other._coarsened(always=True))

        def joined(first: Reduced, second: Reduced) -> Reduced:
            if self.numbered:
                later = second.labels["experiment"] + self.main.labels["experiment"].max() + 1
                second = replace(second, labels=second.labels | {"experiment": later})
            return merge_reduced(first, second)

        further = {name: joined(ours, other.further[name]) for name, ours in self.further.items()}
        return replace(self, main=joined(self.main, other.main), further=further)._coarsened()

    def store(self) -> dict[str, Any]:
        """Under the keys of the saved format."""
        from posterity.api.saving.reduced import store_reduced

        return {
            "main": store_reduced(self.main),
            "further": [{"name": name, **store_reduced(r)} for name, r in self.further.items()],
            "numbered": self.numbered,
            "past": self.past,
            "daily": self.daily,
        }

    @classmethod
    def restore(cls, stored: "Fields") -> "Summary":
        """The inverse of `store`."""
        stored.only("main", "further", "numbered", "past", "daily")
        main, parts = _restore_metric(stored.part("main")), stored.parts("further")
        further = {part.get("name", str): _restore_metric(part) for part in parts}
        numbered, past = stored.get("numbered", bool), stored.optional("past", Estimates)
        for reduced in (main, *further.values()):
            stored.require(list(reduced.labels) == list(main.labels), "further", "share the keys")
            rows = reduced.labels.get("experiment", np.empty(0))
            stored.require(not numbered or rows.dtype.kind == "i", "numbered", "go with numbers")
        is_list = past is None or (past.se.ndim == 1 and np.isfinite(past.se).all())
        stored.require(is_list, "past", "be a list of estimates")
        return cls(main, further, numbered, past, stored.get("daily", bool))


def _restore_metric(stored: "Fields") -> Reduced:
    from posterity.api.saving.reduced import restore_reduced

    reduced = restore_reduced(stored, STORED_KINDS, ROW_KEYS)
    stored.require(list(reduced.labels)[1:] in ([], ["by"]), "labels", "end in by, after one key")
    return reduced
