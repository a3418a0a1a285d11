"""A linear regression's likelihood, reduced to a few rows, and what is assumed of its noise."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from posterity.errors import InputError, option
from posterity.formulas.design import Design
from posterity.numerics.arrays import Floats, Indices, Mask, quiet
from posterity.numerics.special import HALF_LOG_2PI, log_rising_factorial
from posterity.render.words import first_few
from posterity.statistics.products import Products

ROUNDING = 4e-15
"""The relative error of a number that was written with 15 digits and then computed with."""


@dataclass(frozen=True)
class Noise:
    """A `known` variance σ², or else σ² ~ InverseGamma(shape, scale). Zeros give p(σ²) = 1/σ²."""

    known: float | None = None
    shape: float = 0.0
    scale: float = 0.0

    @property
    def improper(self) -> bool:
        """Whether this is the reference prior."""
        return self.known is None and not self.shape

    def variance(self, squares: Floats, dof: float) -> Floats:
        """The known variance, or the reciprocal of the precision's posterior mean."""
        if self.known is not None:
            return np.full_like(squares, self.known)
        return (2 * self.scale + squares) / (2 * self.shape + dof)

    def df(self, dof: float) -> float:
        """The degrees of freedom of a weight's Student t posterior."""
        return np.inf if self.known is not None else 2 * self.shape + dof

    def log_marginal(self, squares: Floats, dof: float) -> Floats:
        """The log of (2πσ²)^(−dof/2) exp(−squares / 2σ²), integrated over σ²."""
        if self.known is not None:
            return log_normal(squares, dof, self.known)
        half = np.array(dof / 2)
        if self.improper:
            return np.asarray(special.gammaln(half) - half * np.log(np.pi * squares))
        return np.asarray(
            log_rising_factorial(np.array(self.shape), half)
            - half * np.log(np.pi * (2 * self.scale + squares))
            - self.shape * np.log1p(squares / (2 * self.scale))
        )

    def log_change(self, squares: float, excess: Floats, dof: float) -> Floats:
        """How `log_marginal` changes when the squares grow, to full precision at any size."""
        if self.known is not None:
            return -0.5 * excess / self.known
        return np.asarray(-self.df(dof) / 2 * np.log1p(excess / (2 * self.scale + squares)))

    def log_prior(self, log_variance: Floats) -> Floats:
        """The prior's log density for log σ²."""
        if self.improper:
            return np.zeros_like(log_variance)
        gap = np.log(self.scale) - log_variance
        return np.asarray(self.shape * gap - np.exp(gap) - special.gammaln(self.shape))


def log_normal(squares: Floats, dof: float, variance: Floats | float) -> Floats:
    """The log density of `dof` independent normal errors with this sum of squares."""
    return np.asarray(-dof * (HALF_LOG_2PI + 0.5 * np.log(variance)) - 0.5 * squares / variance)


@dataclass(frozen=True, eq=False)
class Problem:
    """Least squares as |root · (weights, −1)|².

    An intercept with a flat prior is integrated out by centring, which costs a degree of freedom.
    One with a `proper_intercept` is the first of the weights.
    """

    products: Products
    design: Design
    proper_intercept: bool = False

    @property
    def centred(self) -> bool:
        """Whether there is an intercept with a flat prior."""
        return self.design.intercept and not self.proper_intercept

    @cached_property
    def root(self) -> Floats:
        """Upper triangular, with a column for each weight and then the response."""
        products = self.products
        if not self.proper_intercept:
            return products.root_about(mean=self.centred)
        first = np.sqrt(products.weight) * np.append(1.0, products.mean)
        return np.vstack([first, np.pad(products.root, ((0, 0), (1, 0)))])

    @property
    def size(self) -> int:
        """The number of weights."""
        return self.design.width + self.proper_intercept

    @property
    def dof(self) -> float:
        """How many independent values the response has, once any flat intercept is taken out."""
        return self.products.count - self.centred

    @property
    def log_constant(self) -> float:
        """What the rows' weights, and the integral over a flat intercept, add to the evidence."""
        return 0.5 * float(self.products.log_weights - self.centred * np.log(self.products.weight))

    @cached_property
    def norms(self) -> Floats:
        """The length of each of the root's columns."""
        return np.asarray(np.linalg.norm(self.root, axis=0))

    @cached_property
    def rounding(self) -> Floats:
        """How much of that length the rounding of the data could account for."""
        level = np.sqrt(self.products.weight) * abs(self.products.mean) if self.centred else 0.0
        return ROUNDING * self.norms + np.finfo(float).eps * 4 * level

    @property
    def constant(self) -> Mask:
        """Which of the design's columns do not vary."""
        return (self.norms <= self.rounding)[:-1]

    @cached_property
    def scales(self) -> Floats:
        """Each column's standard deviation; a factor's columns share their root mean square."""
        groups, variances = self.design.scale_groups, self.norms[:-1] ** 2 / self.products.count
        shared = (
            np.bincount(groups, variances * ~self.constant)[groups] / np.bincount(groups)[groups]
        )
        level = abs(self.products.mean[:-1]) * np.sqrt(self.products.weight / self.products.count)
        return np.where(shared > 0, np.sqrt(shared), np.where(level > 0, level, 1.0))

    def split(self, rows: Floats) -> tuple[Floats, Floats]:
        """From multiples of (intercept, weights), those of the mean response and of the weights."""
        if not self.centred:
            return np.zeros(len(rows)), rows
        origin, offset = self.products.origin[:-1], self.products.offset[:-1]
        level = rows[:, 0]
        multiple = 1.0 if (level == 1).all() else level[:, None]
        gaps = rows[:, 1:] - multiple * origin
        gaps -= multiple * offset
        return level, gaps

    @quiet
    def inverse_root(self, prior: str) -> Floats:
        """R⁻¹ for the columns' root R. Columns that the data cannot tell apart are an error."""
        size, remedy = self.size, f"{option('prior', 'ridge')}, which allows that"
        if size > self.dof:
            raise InputError(
                f"The model has {size + self.centred:,} coefficients but only "
                f"{self.products.count:,.0f} rows, so {prior} cannot tell them apart. Use fewer "
                f"terms, or {remedy}."
            )
        names = self.design.column_names
        if self.constant.any():
            raise InputError(
                f"column {names[self.constant.argmax()]!r} is constant, so under {prior} its "
                f"coefficient is undefined. Leave it out, or use {remedy}."
            )
        scaled = self.root[:size, :size] / self.norms[:-1]
        np.fill_diagonal(scaled, np.maximum(scaled.diagonal(), 1e-18))
        inverse: Floats = np.linalg.inv(scaled) / self.norms[:-1, None]
        # Column j of the inverse is the combination of columns up to j that has length one.
        for column in np.flatnonzero(~(self.rounding[:-1] @ abs(inverse) < 1))[:1]:
            parts = abs(inverse[:column, column]) * self.norms[:column]
            raise InputError(
                f"column {names[column]!r} is collinear with {_listed(names, parts, column)}, so "
                f"under {prior} their coefficients are undefined. Leave one out, or use {remedy}."
            )
        return inverse


def _listed(names: list[str], parts: Floats, own: Indices) -> str:
    involved = np.flatnonzero(parts > 1e-6 * parts.max(initial=0))
    others = list(dict.fromkeys(repr(names[i]) for i in involved if names[i] != names[own]))
    return first_few(others, 8) or "the intercept"
