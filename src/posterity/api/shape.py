"""`shrink` under a learned shape."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from posterity.analyses.ranks.discoveries import q_values
from posterity.analyses.shapes.fit import learn_shape, prob_null, prob_wrong_sign
from posterity.api.shrinkage import Shrinkage
from posterity.distributions.mixture import Mixture
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats
from posterity.render.description import Column, Description, Table
from posterity.render.words import number, percent
from posterity.statistics import Estimates, Moments
from posterity.tables import Reduced

_SURE = 0.05


class LearnedShape(Shrinkage):
    """The result of `shrink` with `shape=` or `null=`. The learned mixture is its `new_group`.

    Attributes:
        null: The value of the point mass, if there is one.
        origin: What signs are measured from: the null, or else zero, or the average of rates.
    """

    posterior: Mixture

    def __init__(
        self, reduced: Reduced, shape: object, null: object, level: float, **unused: object
    ) -> None:
        for keyword, given in unused.items():
            if given is not None:
                raise InputError(
                    f"A learned shape cannot be used with {option(keyword)}. Leave out that, or "
                    f"{option('shape')} and {option('null')}."
                )
        name = "peak" if shape is None else shape
        pooling, self._shape = learn_shape(reduced.statistics, name, null)
        super().__init__(reduced, pooling, level)
        self.null = None if null is None else float(self._shape.means[0])
        self._centre_is_given = (
            name == "peak" and bool(np.ptp(self._shape.means) == 0) and null is not None
        )
        has_signs = isinstance(reduced.statistics, Estimates | Moments)
        centre = 0.0 if has_signs else float(self.new_group.mean())
        self.origin = centre if self.null is None else self.null

    @cached_property
    def prob_null(self) -> Floats:
        """Each group's probability of being exactly `null`: its local false discovery rate."""
        if self.null is None:
            raise InputError(f"This fit has no point mass. Give one, as in {option('null', 0)}.")
        return prob_null(self.posterior, self.null)

    @cached_property
    def prob_wrong_sign(self) -> Floats:
        """Each group's probability of not lying on its likelier side of `origin`."""
        return prob_wrong_sign(self.posterior, self.origin)

    @cached_property
    def q_value(self) -> Floats:
        """The expected share of nulls among the groups that are no more likely null than this."""
        return q_values(self.prob_null)

    @cached_property
    def _group_table(self) -> Table:
        table = super()._group_table
        added = [Column("prob_wrong_sign", self.prob_wrong_sign, "probability", "wrong sign")]
        if self.null is not None:
            added.insert(0, Column("prob_null", self.prob_null, "probability", "null"))
            added.append(Column("q_value", self.q_value, "probability", brief=False))
        return replace(table, columns=(*table.columns, *added))

    def _component_table(self) -> Table:
        prior = self.new_group
        assert isinstance(prior, Mixture)
        columns = (
            Column("weight", self._shape.weights, "probability"),
            Column("mean", self._shape.means),
            Column("sd", np.array([component.std() for component in prior.components])),
        )
        return Table("shape", "The components of the learned shape", columns)

    def describe(self) -> Description:
        plain, sure = super().describe(), np.count_nonzero(self.prob_wrong_sign < _SURE)
        signs = f"{sure:,} can be placed above or below {number(self.origin)}"
        if self.null is None:
            signs = f"Of the groups, {signs}"
        else:
            signs = f"About {percent(self._shape.weights[0])} are null, and {signs}"
        return replace(
            plain,
            finding=f"{plain.finding} {signs} with a probability over {percent(1 - _SURE)}.",
            tables=(*plain.tables, self._component_table()),
            values={**plain.values, "null": self.null, "origin": self.origin},
        )
