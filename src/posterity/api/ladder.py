"""`shrink` by every method at once."""

from dataclasses import replace
from functools import cached_property

from posterity.analyses import ladder as analysis
from posterity.analyses.hierarchy.methods import pool
from posterity.analyses.hierarchy.pooling import Pooling
from posterity.api.covariates import design_of
from posterity.api.shrink import Shrinkage
from posterity.render.description import Description, Table
from posterity.statistics import Estimates, Moments
from posterity.tables import Reduced


class Ladder(Shrinkage):
    """The full Bayesian fit, with every other method beside it in its table.

    Attributes:
        methods: Each method's own result, by name. Only "map2" and "full" use the prior.
    """

    def __init__(self, reduced: Reduced, prior: object, transform: object, level: float) -> None:
        statistics, design = reduced.statistics, design_of(reduced)

        def fit(method: str) -> Pooling:
            own_prior = prior if method in ("map2", "full") else None
            own_design = None if method == "separate" else design
            return pool(statistics, method, own_prior, own_design, transform)

        is_normal = transform is not None or isinstance(statistics, Estimates | Moments)
        self._fits, self._notes = analysis.climb(
            fit, is_normal=is_normal, has_covariates=design is not None
        )
        super().__init__(reduced, self._fits["full"], level)
        self.methods = {name: Shrinkage(reduced, fit, level) for name, fit in self._fits.items()}

    @cached_property
    def _tables(self) -> tuple[Table, Table]:
        tables = {name: result._group_table for name, result in self.methods.items()}
        return analysis.side_by_side(self._fits, tables, self._outcome.noun, self.level)

    def _main_table(self) -> Table:
        return self._tables[0]

    def describe(self) -> Description:
        full = self.methods["full"].describe()
        return replace(
            full, tables=(*self._tables, *full.tables[1:]), notes=full.notes + self._notes
        )
