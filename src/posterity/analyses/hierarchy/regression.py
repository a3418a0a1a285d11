"""Hierarchies in which each group shrinks toward its own expectation, given its covariates."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from posterity.analyses.hierarchy.design import Design
from posterity.analyses.hierarchy.laplace import LaplaceModel
from posterity.analyses.hierarchy.model import Model
from posterity.analyses.hierarchy.posterior import HyperPosterior
from posterity.distributions.base import Distribution
from posterity.distributions.maps import Map
from posterity.distributions.point import Point
from posterity.distributions.shared import SharedMixture
from posterity.distributions.stabilised import transformed_back
from posterity.numerics.arrays import Floats, quiet


@runtime_checkable
class Linear(Protocol):
    """A model whose groups' expectations are linear in some coefficients, on `scale`."""

    scale: str

    def at(self, rows: Floats, *, groups: bool) -> Model:
        """The fitted model, with members that are new groups at these rows of a `Design`.

        Without `groups` they are the rows' products with the coefficients.
        """


@dataclass(frozen=True, eq=False)
class Regression:
    """What a hierarchy learned of its covariates. Every batch keeps its members' dependence.

    Attributes:
        back: The way back from a transformed scale, if the model is on one.
    """

    design: Design
    posterior: HyperPosterior
    back: Map | None = None

    @property
    def terms(self) -> tuple[str, ...]:
        """The names of the coefficients, "Intercept" first."""
        return self.design.terms

    @property
    def scale(self) -> str:
        """What the coefficients act on, such as "log odds"."""
        return self._model.scale if self.back is None else "transformed value"

    @cached_property
    def coefficients(self) -> Distribution:
        """A batch in the order of `terms`, in the covariates' own units."""
        return self._members(self.design.term_rows, (len(self.terms),), groups=False)

    @property
    def term_model(self) -> Model:
        """The fitted model, with the coefficients as its members."""
        return self._model.at(self.design.term_rows, groups=False)

    def new_group(self, covariates: Mapping[str, NDArray[Any]]) -> Distribution:
        """The true values of groups not yet seen, with these covariates."""
        shape = covariates[self.design.names[0]].shape
        new = self._members(self.design.rows(covariates), shape, groups=True)
        return new if self.back is None else transformed_back(new, self.back)

    def expectation(self, covariates: Mapping[str, NDArray[Any]]) -> Distribution:
        """The regression line at these covariates, on `scale`."""
        shape = covariates[self.design.names[0]].shape
        return self._members(self.design.rows(covariates), shape, groups=False)

    @property
    def _model(self) -> Linear:
        assert isinstance(self.posterior.model, Linear)
        return self.posterior.model

    @quiet
    def _members(self, rows: Floats, shape: tuple[int, ...], groups: bool) -> Distribution:
        nodes = HyperPosterior(self._model.at(rows, groups=groups), self.posterior.marginal)
        members = np.arange(len(rows))
        if groups and isinstance(nodes.model, LaplaceModel):
            nodes.model.require_near(nodes.marginal)
        if len(nodes.log_weights) == 1 and isinstance(known := nodes.components(members), Point):
            return known._take(members.reshape(shape))
        tail_power = np.inf
        if len(nodes.log_weights) > 1:
            tail_power = nodes.model.tail_powers().get("new", np.inf)
        return SharedMixture(nodes, members.reshape(shape), tail_power)
