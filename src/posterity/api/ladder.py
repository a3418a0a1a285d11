"""`shrink` by every method at once."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from posterity.analyses import ladder as analysis
from posterity.analyses.hierarchy.methods import pool
from posterity.analyses.hierarchy.pooling import Pooling
from posterity.api.covariates import design_of
from posterity.api.shrinkage import Shrinkage
from posterity.render.description import Description, Table
from posterity.statistics import Estimates, Moments
from posterity.tables import Reduced

if TYPE_CHECKING:
    from posterity.render.figure import Figure, Figures


class Ladder(Shrinkage):
    """The full Bayesian fit, with every other method beside it in its table."""

    def __init__(self, reduced: Reduced, prior: object, transform: object, level: float) -> None:
        statistics, design = reduced.statistics, design_of(reduced)

        def fit(method: str) -> Pooling:
            own_design = None if method == "separate" else design
            return pool(statistics, method, _prior_for(method, prior), own_design, transform)

        is_normal = transform is not None or isinstance(statistics, Estimates | Moments)
        self._fits, self._notes = analysis.climb(
            fit, is_normal=is_normal, has_covariates=design is not None
        )
        super().__init__(reduced, self._fits["full"], level)
        self._results = {name: Shrinkage(reduced, fit, level) for name, fit in self._fits.items()}

    @cached_property
    def methods(self) -> dict[str, Shrinkage]:
        """Each method's own result, by name. Only "map2" and "full" use the prior."""
        recipe = self._kept("split")
        for name, result in self._results.items():
            summary = recipe.summary
            if name == "separate":
                summary = replace(summary, covariates=None)
            columns = {
                k: v for k, v in recipe.columns.items() if (name, k) != ("separate", "covariates")
            }
            options = {
                **recipe.options,
                "method": name,
                "prior": _prior_for(name, recipe.options["prior"]),
            }
            result._recipe = replace(recipe, summary=summary, columns=columns, options=options)
        return self._results

    @cached_property
    def _group_table(self) -> Table:
        return self._results["full"]._group_table

    @cached_property
    def _tables(self) -> tuple[Table, Table]:
        tables = {name: result._group_table for name, result in self._results.items()}
        return analysis.side_by_side(self._fits, tables, self._outcome.noun, self.level)

    def _main_table(self) -> Table:
        return self._tables[0]

    def describe(self) -> Description:
        full = super().describe()
        return replace(
            full,
            tables=(*self._tables, *full.tables[1:]),
            notes=full.notes + self._notes,
        )

    def _figures(self) -> "Figures":
        from posterity.api.shrink_figures import chosen_group

        tables = {name: result._group_table for name, result in self._results.items()}

        def methods(group: object = None) -> "Figure":
            position = chosen_group(self._named, self._group_table, group)
            return analysis.figure(self._named, self._fits, tables, position)

        return {"methods": methods, **super()._figures()}


def _prior_for(method: str, prior: object) -> object:
    return prior if method in ("map2", "full") else None
