"""`estimate`: a conjugate posterior for each group of a table, each on its own."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.analyses.estimate.description import describe
from posterity.analyses.estimate.unknowns import Estimated
from posterity.api.grouped import Grouped
from posterity.api.labels import position_of
from posterity.api.model import Data
from posterity.api.posterior import Posterior
from posterity.api.records import Record, data_of, tally_data
from posterity.errors import InputError, option
from posterity.families.base import Family, ImproperError
from posterity.families.binomial import BINOMIAL
from posterity.families.exponential import EXPONENTIAL
from posterity.families.multinomial import MultinomialFamily
from posterity.families.normal import NORMAL
from posterity.families.normal_mean import NormalMeanFamily
from posterity.families.poisson import POISSON
from posterity.numerics.arrays import Floats, as_level, as_positive
from posterity.render.description import Column, Description
from posterity.statistics import Estimates, Events, Moments, Trials
from posterity.statistics.vectors import CategoryCounts, Tallies
from posterity.statistics.waits import Waits
from posterity.tables import Reduced
from posterity.tables.groups import rank_labels
from posterity.tables.request import ONE_GROUP, OUTCOMES

MAX_CELLS = 20_000_000


def estimate(
    data: object = None,
    *,
    by: object = None,
    successes: object = None,
    trials: object = None,
    events: object = None,
    exposure: object = None,
    estimate: object = None,
    se: object = None,
    value: object = None,
    mean: object = None,
    sd: object = None,
    n: object = None,
    times: object = None,
    observed: object = None,
    category: object = None,
    counts: object = None,
    empty: str | None = None,
    prior: object = None,
    level: float = 0.95,
    **read: Any,
) -> "Estimate":
    """Give each group's exact posterior under the family that its outcome implies.

    The outcomes are those of `shrink`, and also `times` and `category`.

    Args:
        data: A path or a data frame, whose columns the keywords name. Without it they hold arrays.
        by: The groups' labels. Without it, single observations (`successes` or `events` alone,
            `value`, `times`, `category`) are one group, and each row of summaries is its own.
        sd: With `mean`, sample standard deviations. With `value`, one known number.
        times: Waiting times, with `observed` 0 where they are censored.
        category: Labels, each row counting once or `counts` times.
        empty: "zero" reads an empty cell in `successes`, `events` or `value` as 0. By default,
            or with "omit", its row is left out.
        prior: Every group's prior, as for the fit of the same family, such as `binomial`.
        level: The probability in each reported interval.
        **read: How to read a text file: `skip`, `decimal`, `thousands`, `encoding`, `totals`.

    Example:
        >>> estimate(by=["a", "b", "a"], successes=[1, 0, 1], prior="beta(2,3)")["a"]
        Beta(4, 3)
    """
    known_sd = None if value is None or sd is None else _known_sd(sd)
    columns = {
        "by": by,
        "successes": successes,
        "trials": trials,
        "events": events,
        "exposure": exposure,
        "estimate": estimate,
        "se": se,
        "value": value,
        "mean": mean,
        "sd": sd if known_sd is None else None,
        "n": n,
        "times": times,
        "observed": observed,
        "category": category,
        "counts": counts,
        "empty": empty,
    }
    options = {"prior": prior, "sd": known_sd, "level": as_level(level)}
    result: Estimate = ESTIMATE.call(data, columns | read, options)
    return result


class _Estimating(Grouped):
    name = "estimate"
    kinds = (*OUTCOMES, Waits, CategoryCounts)
    keys = ("by", "category")
    takes_empty = True

    def reduce(self, data: object, columns: Mapping[str, Any]) -> Reduced:
        given = {keyword: value for keyword, value in columns.items() if value is not None}
        if "category" in given:
            given.setdefault("counts", 1.0)
        elif "counts" in given and data is None:
            given["category"] = np.arange(np.size(np.array(given["counts"], object)))
        elif "counts" in given:
            raise InputError(
                f"Name the column that says what is counted, with {option('category')}."
            )
        if not given.keys() & {"trials", "exposure", "se", "mean"}:  # single observations
            given.setdefault("by", ONE_GROUP)
        return super().reduce(data, given)

    def fit(self, summary: Reduced, options: Mapping[str, Any]) -> "Estimate":
        sd = None if options["sd"] is None else _known_sd(options["sd"])
        return Estimate(summary, options["prior"], sd, as_level(options["level"]))


ESTIMATE = _Estimating()


def _known_sd(sd: Any) -> Floats:
    if isinstance(sd, str) or np.ndim(sd):
        raise InputError(
            f"With {option('value')}, {option('sd')} is one known number. For one a row, use "
            f"{option('estimate')} and {option('se')}."
        )
    return as_positive(sd, "sd")[()]


class Estimate(Posterior):
    """The result of `estimate`. Its evidence and criteria are those of all the groups' totals.

    Attributes:
        groups: The groups' labels, in order.
        posterior: A batch in the order of `groups`.
        level: The probability in each reported interval.
    """

    def __init__(self, reduced: Reduced, prior: object, sd: Floats | None, level: float) -> None:
        self._reduced, self._library, self.level = reduced, reduced.library, level
        self.groups: NDArray[Any] = reduced.labels["by"]
        statistics: Any = reduced.statistics
        if isinstance(statistics, CategoryCounts):
            statistics = self._tally(statistics.events)
        elif sd is not None:
            statistics = Estimates(statistics.mean, sd / np.sqrt(statistics.count))
        family = _family_of(statistics, sd)
        checked = family.prior(prior)
        if checked.batch_shape not in ((), self.groups.shape):
            raise InputError(f"Give {option('prior')} one distribution, or one for each group.")
        try:
            super().__init__(family, checked, statistics)
        except ImproperError as error:
            group = f" for group {self.groups.tolist()[error.position]!r}"
            raise InputError(str(error).replace(f" at position {error.position}", group)) from None

    def _tally(self, counts: Floats) -> Tallies:
        self.groups, rows = rank_labels(self.groups)
        categories, columns = rank_labels(self._reduced.labels["category"])
        self.categories = tuple(categories.tolist())
        if len(categories) < 2 or len(self.groups) * len(categories) > MAX_CELLS:
            raise InputError(
                f"There are {len(categories):,} categories in {len(self.groups):,} groups, but "
                f"there must be two or more, in at most {MAX_CELLS:,} cells. Choose another "
                f"column with {option('category')}."
            )
        table = np.zeros((len(self.groups), len(categories)))
        table[rows, columns] = counts
        return Tallies(table)

    def __getitem__(self, label: object) -> Any:
        """The posterior of the group with this label."""
        return self.posterior[position_of(label, self.groups, "group")]

    def _over_batch(self, values: Any) -> Any:
        return np.broadcast_to(values, self.groups.shape).sum()

    @cached_property
    def _record(self) -> Record:  # type: ignore[override]
        totals, rows = self.statistics, self._reduced.rows_used
        if isinstance(totals, Tallies):
            return Record(tally_data(totals.counts), 0.0, totals.trials.sum(), rows)
        if isinstance(totals, Waits):
            data = Data.of("censored times", totals.exposure, observed=totals.events)
            return Record(data, 0.0, rows, rows)
        if isinstance(totals, Trials | Moments):
            sizes = totals.trials if isinstance(totals, Trials) else totals.count
            return Record(data_of(totals), 0.0, sizes.sum(), rows)
        return Record(data_of(totals), 0.0, rows, rows)

    def _estimated(self) -> Estimated:
        is_named = len(self.groups) > 1 or self._reduced.columns["by"] != "by"
        return super()._estimated()._replace(groups=self.groups if is_named else None)

    def _batch_dims(self) -> dict[str, Any]:
        return {"group": self.groups}

    def describe(self) -> Description:
        fit, reduced, by = self._estimated(), self._reduced, self._reduced.columns["by"]
        heading = "group" if by == "by" else by
        return describe(
            fit,
            self.level,
            self._evidence_if_any,
            rows_read=reduced.rows_read,
            rows_used=reduced.rows_used,
            groups=Column("group", self.groups, "label", heading, fit.groups is not None),
            names=reduced.columns,
            notes=reduced.notes,
        )


def _family_of(statistics: Any, sd: Floats | None) -> Family[Any, Any]:
    if isinstance(statistics, Tallies):
        return MultinomialFamily(statistics.counts.shape[-1])
    if isinstance(statistics, Estimates):
        return NormalMeanFamily(sd)
    families: dict[type, Any] = {
        Trials: BINOMIAL,
        Events: POISSON,
        Waits: EXPONENTIAL,
        Moments: NORMAL,
    }
    family: Family[Any, Any] = families[type(statistics)]
    return family
