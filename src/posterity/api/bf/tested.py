"""The result of a test of one null hypothesis, for one data set or a batch."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from posterity.analyses.bf.hypotheses import Test
from posterity.analyses.bf.report import Origin
from posterity.api.bf.cells import Cells
from posterity.api.bf.result import BayesFactor
from posterity.api.bf.settings import Settings
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, Mask, quiet
from posterity.render.description import Column, Description, Table
from posterity.statistics import Moments

if TYPE_CHECKING:
    from posterity.api.draws import Variable
    from posterity.render.check import Check

_MOST_SUMMARISED = 100


class Method(NamedTuple):
    """How a test treats statistics.

    Attributes:
        build: Makes the test from a flat batch of them.
        usable: Which of a batch it is defined for, if not all.
        of_rows: Makes them from the statistics of its streams, if those are of another kind.
        allows_unequal_variances: Whether two samples may each have their own.
        categories: The labels of the posterior's shares, if they are not the data's.
        notes: What it assumed of these statistics.
        check: Of its likelihood, if the statistics suffice for one.
    """

    build: Callable[[Any], Test]
    usable: Callable[[Any], Mask] | None = None
    of_rows: Callable[[Any], Any] | None = None
    allows_unequal_variances: bool = False
    categories: NDArray[Any] | None = None
    notes: Callable[[Any], tuple[str, ...]] = lambda _: ()
    check: Callable[[Any], "Check"] | None = None


class Tested(BayesFactor):
    """A Bayes factor with its effect's posterior, and its course over priors and over rows."""

    def __init__(self, method: Method, cells: Cells, settings: Settings) -> None:
        self._method, self._cells, self._library = method, cells, cells.library
        has_rows = bool(cells.parts) and not cells.shape
        super().__init__(method.build(cells.statistics), settings, cells.shape, has_rows=has_rows)

    @cached_property
    @quiet
    def posterior(self) -> Any:
        """The distribution of the effect under its whole prior, whichever sides were tested."""
        flat = self._test.effect.posterior()
        return flat._take(flat._positions.reshape(self._cells.shape))

    @quiet
    def describe(self) -> Description:
        """The factor and the effect; for one test, also other priors and, if asked, its course."""
        from posterity.api.bf.pictures import Pictures

        cells, effect, estimates = self._cells, self._test.effect, self._estimates
        crowded = f"Past {_MOST_SUMMARISED} tests, the effects are only in .posterior."
        notes = cells.notes + self._method.notes(cells.statistics)
        notes += (crowded,) * bool(effect.name and self.log_bf.size > _MOST_SUMMARISED)
        columns = self._recipe.columns if self._recipe else {}
        names = {keyword: name for keyword, name in columns.items() if isinstance(name, str)}
        order, of_means = cells.order, isinstance(cells.statistics, Moments)
        if of_means and {"x", "y"} <= names.keys():
            order = (f"{names['x']} minus {names['y']}",)
            remedy = f"If each row is one subject, give {option('paired', True)}."
            notes += (f"The columns are taken as independent samples. {remedy}",) * (
                not cells.paired
            )
        counted = cells.rows_read, cells.rows_used, notes
        described = self._described(
            Origin(*counted, cells.labels, order, names.get("within")), estimates
        )
        if of_means and not cells.shape:
            described = replace(described, tables=(*described.tables, self._samples(names, order)))
        pictures = Pictures(self, self._test, self._named, self._settings, columns, estimates)
        figures = {**pictures.figures(), **described.figures}
        if "counts" in columns and not self._settings.sequential:
            figures.pop("sequence", None)  # such rows are a table's cells, in no order of time
        return replace(described, figures=figures)

    def _samples(self, names: Mapping[str, str], order: tuple[str, ...]) -> Table:
        """What a paper reports of each sample of a t-test."""
        cells, moments = self._cells, self._cells.statistics[0]
        labels = [names.get(keyword, keyword) for keyword in "xy"[: len(moments.count)]]
        if cells.paired:
            labels = list(order or ["x minus y"])
        groups = cells.levels[0] if cells.levels else np.array(labels, object)
        columns = (
            Column("group", groups, "label", names.get("by")),
            Column("n", moments.count, "count"),
            Column("mean", moments.mean),
            Column("sd", moments.sd),
        )
        return Table("groups", "The data", columns)

    @property
    def _named(self) -> Cells:
        """The data, with the levels that the posterior has."""
        names = self._method.categories
        return self._cells if names is None else replace(self._cells, levels=(names,))

    @cached_property
    def _estimates(self) -> dict[str, Floats]:
        effect = self._test.effect
        if not effect.name or effect.is_certain or self.log_bf.size > _MOST_SUMMARISED:
            return {}
        tail = 0.5 * (1 - self._settings.level)
        quantiles = self.posterior._quantiles(np.array([0.5, tail, 1 - tail])).reshape(3, -1)
        return dict(zip(("median", "low", "high"), quantiles, strict=True))

    def _history(self, summary: Cells) -> tuple[Floats, Test]:
        rows, statistics = self._running(summary)
        kept = self._method.usable(statistics) if self._method.usable else slice(None)
        return rows[kept], self._method.build(statistics[kept])

    def _running(self, cells: Cells, steps: int = 200) -> tuple[Floats, Any]:
        """The statistics of ever more rows, of which the last must be those that were tested."""
        from posterity.api.bf.merging import are_close
        from posterity.api.bf.streams import running

        shape = next(iter(vars(cells.statistics).values())).shape[1:]
        rows, statistics = running(cells.parts, cells.levels, shape, steps)
        statistics = self._method.of_rows(statistics) if self._method.of_rows else statistics
        if not are_close(cells.statistics, statistics[-1:]):
            raise InputError("The data have changed since they were tested. Run the test again.")
        return rows, statistics

    def _fit_checks(self, summary: Cells | None) -> Iterator["Check"]:
        from posterity.api.bf.fits import fit_checks

        if self._method.check:
            return iter([self._method.check(self._cells.statistics)])
        if summary and not summary.shape:
            self._running(summary, 1)
        rows = summary or replace(self._cells, parts=())
        return fit_checks(rows, self._method.allows_unequal_variances)

    def _draw(self, size: int, rng: np.random.Generator) -> Mapping[str, "Variable"]:
        from posterity.api.bf.pictures import category_names, test_names
        from posterity.api.draws import Variable

        cells, values = self._named, self.posterior.sample(size, rng)
        dims: dict[str, Any] = {f"test_{k}": np.arange(n) for k, n in enumerate(cells.shape)}
        dims = {"test": test_names(cells)} if len(cells.shape) == 1 else dims
        if self._test.effect.name:
            return {"effect": Variable(values, dims)}
        return {"shares": Variable(values, dims | {"category": category_names(cells)})}
