"""The models to average over, their prior, and the data in the form that compares them."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from posterity.errors import InputError, option
from posterity.formulas.design import Design
from posterity.numerics.arrays import Floats, Indices, Mask
from posterity.statistics.products import Products

MODEL_PRIORS = ("beta-binomial", "uniform")
# A fit that leaves less than this share of the variance is exact but for rounding.
EXACT_FIT = 1e-26


@dataclass(frozen=True, eq=False)
class Space:
    """Subsets of the *free* terms. The forced terms are in every model, and their columns first.

    Attributes:
        root: The square triangular root of the products of the columns and the response, each
            centred and scaled to length one.
        norms: Those lengths.
        order: The design's column behind each of the root's.
        free: The design's term behind each free term.
        widths: Each free term's number of columns.
        needs: Pairs of free terms: an interaction, and a term that must enter before it.
        log_prior: The log prior weight of one model of each size, up to the largest allowed.
        count: The number of rows.
        tolerance: A column with less than this length left is a combination of others.
    """

    root: Floats
    norms: Floats
    order: Indices
    free: Indices
    widths: Indices
    needs: tuple[tuple[int, int], ...]
    log_prior: Floats
    count: float
    tolerance: float

    @classmethod
    def of(
        cls,
        design: Design,
        products: Products,
        forced: Collection[int],
        model_prior: str,
        max_size: int | None,
    ) -> Self:
        """Arrange a design's terms. Forcing an interaction forces its main effects too."""
        terms = [frozenset(term) for term in design.formula.terms]
        held = [i for i, term in enumerate(terms) if any(term <= terms[j] for j in forced)]
        free = [i for i in range(len(terms)) if i not in held]
        needs = tuple(
            (child, parent)
            for child, i in enumerate(free)
            if len(terms[i]) > 1
            for parent, j in enumerate(free)
            if terms[j] < terms[i]
        )
        spans = [np.arange(design.width)[design.slices[i]] for i in held + free]
        order = np.concatenate([*spans, [design.width]])
        _require_variation(design, products)
        arranged = products.select(order)
        norms = np.sqrt(arranged.squares)
        root = np.zeros((len(order), len(order)))
        root[: len(arranged.root)] = arranged.root / norms
        # Far from zero, a column's own digits run out sooner.
        rounding = 1e-15 * (abs(arranged.mean) / norms)[:-1].max() * np.sqrt(products.weight)
        room = int(products.count) - 2 - sum(map(len, spans[: len(held)]))
        largest = min(len(free), room, len(free) if max_size is None else max_size)
        space = cls(
            root,
            norms,
            order[:-1],
            np.array(free, np.intp),
            np.array([len(span) for span in spans[len(held) :]], np.intp),
            needs,
            _log_prior(model_prior, len(free), largest),
            products.count,
            float(np.clip(rounding, 1e-11, 1e-5)),
        )
        space._require_choice(design)
        return space

    @property
    def dof(self) -> float:
        """The degrees of freedom that the intercept leaves."""
        return self.count - 1

    @property
    def largest(self) -> int:
        """The most free terms in a model."""
        return len(self.log_prior) - 1

    @cached_property
    def held(self) -> int:
        """The number of forced columns."""
        return len(self.order) - int(self.widths.sum())

    @cached_property
    def owners(self) -> Indices:
        """The free term of each column that is not forced."""
        return np.arange(len(self.free)).repeat(self.widths)

    @property
    def least_unexplained(self) -> float:
        """A lower bound on 1 − R² over all the models."""
        return max(float(self.root[-1, -1]) ** 2, EXACT_FIT)

    @cached_property
    def log_size_prior(self) -> Floats:
        """The log prior weight of all the models of each size, were no term to need another."""
        return self.log_prior + _log_choose(len(self.free), np.arange(self.largest + 1))

    def columns_of(self, models: Mask) -> Mask:
        """Which columns each model has, from which free terms it has."""
        return np.hstack([np.ones((len(models), self.held), bool), models[:, self.owners]])

    def unexplained(self, columns: Mask) -> float:
        """1 − R² for one choice of columns."""
        root = np.asarray(np.linalg.qr(self.root[:, np.append(columns, True)], mode="r"))
        if columns.sum() >= self.dof or (abs(root.diagonal()[:-1]) <= self.tolerance).any():
            raise InputError(
                "Those terms are collinear, or leave no residual, so their model has no Bayes "
                "factor. Choose fewer."
            )
        return float(np.clip(root[-1, -1] ** 2, EXACT_FIT, 1.0))

    def _require_choice(self, design: Design) -> None:
        if not len(self.free):
            raise InputError(
                f"Every term is forced, so there is one model. Take some out of {option('force')}, "
                "or fit it with regress."
            )
        if self.largest < 1:
            raise InputError(
                f"{self.count:g} rows are too few to compare models: it takes at least "
                f"{self.held + 3}. Give more rows{', or force fewer terms' * (self.held > 0)}."
            )
        left = np.linalg.norm(self.root[self.held :, :-1], axis=0)
        left[: self.held] = self.root.diagonal()[: self.held]
        if (left <= self.tolerance).any():
            name = design.column_names[self.order[np.argmax(left <= self.tolerance)]]
            raise InputError(
                f"The term {name!r} is a linear combination of forced terms, so it can add "
                "nothing to them. Leave it out of the formula."
            )


def _require_variation(design: Design, products: Products) -> None:
    if products.count > 1 and (constant := products.squares == 0).any():
        first = int(constant.argmax())
        if first == design.width:
            raise InputError(
                f"The response {design.formula.response.inner!r} is constant, so there is nothing "
                "to explain. Choose another column."
            )
        raise InputError(
            f"The term {design.column_names[first]!r} is constant. Leave it out of the formula."
        )


def _log_choose(total: int, chosen: Indices) -> Floats:
    return np.asarray(-special.betaln(chosen + 1, total - chosen + 1) - np.log(total + 1))


def _log_prior(name: str, terms: int, largest: int) -> Floats:
    """Under beta-binomial(1, 1) every size is equally probable (Scott and Berger 2010)."""
    sizes = np.arange(largest + 1)
    return np.zeros(len(sizes)) if name == "uniform" else -_log_choose(terms, sizes)
