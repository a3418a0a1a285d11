"""Bayes factors of linear models under Zellner's g-prior, and under mixtures of it over g.

With k centred columns X, weights N(0, gσ²(XᵀX)⁻¹), a flat intercept and p(σ²) ∝ 1/σ², the Bayes
factor against the intercept alone is::

    (1 + g)^((dof − k)/2) · (1 + g·unexplained)^(−dof/2)

where dof = n − 1 and unexplained = 1 − R². Callers give that as the ratio of two sums of squares,
since R² itself rounds to 1 long before the data stop mattering. All arguments broadcast.

Source:
    Liang, Paulo, Molina, Clyde and Berger (2008), JASA 103, 410–423.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from posterity.numerics.arrays import Floats, Indices, in_chunks, quiet
from posterity.numerics.peaks import climb
from posterity.numerics.special import log_sum_exp, softplus
from posterity.numerics.trapezoid import Grid, trapezoid

_CHUNK = 1024


class Hyperprior(NamedTuple):
    """A prior on g: the log density of t = log(g / unit), and that unit, which may be a batch."""

    log_density: Callable[[Floats], Floats]
    unit: ArrayLike


class Integral(NamedTuple):
    """A log Bayes factor, the posterior mean of g/(1+g), and the log's estimated error."""

    log_bf: Floats
    shrinkage: Floats
    error: float


def zellner_siow(count: ArrayLike, scale: ArrayLike = 1.0) -> Hyperprior:
    """g ~ InverseGamma(½, count·scale²/2), which makes the standardised weights Cauchy."""
    unit = 0.5 * np.multiply(count, np.square(scale))
    return Hyperprior(lambda t: -0.5 * (t + np.log(np.pi)) - np.exp(-t), unit)


def hyper_g(a: float = 3.0) -> Hyperprior:
    """p(g) = (a − 2)/2 · (1 + g)^(−a/2)."""
    return Hyperprior(lambda t: np.log(a / 2 - 1) + t - a / 2 * softplus(t), 1.0)


@quiet
def log_bf_given(
    unexplained: ArrayLike, columns: ArrayLike, dof: ArrayLike, g: ArrayLike
) -> Floats:
    """The log Bayes factor at a fixed g.

    >>> print(f"{log_bf_given(0.5, 2, 19, 20):.4f}")
    3.0984
    """
    share, inflation = np.asarray(unexplained), 1 + np.asarray(g)
    left = np.log(share + (1 - share) / inflation)
    return np.asarray(-0.5 * (np.multiply(columns, np.log1p(g)) + np.multiply(dof, left)))


@quiet
def integrate_g(
    unexplained: ArrayLike, columns: ArrayLike, dof: ArrayLike, prior: Hyperprior
) -> Integral:
    """Integrate g out. `unexplained` must be positive, unless columns = dof.

    >>> print(f"{integrate_g(0.0176244, 4, 12, zellner_siow(13)).log_bf:.3f}")  # Hald's cement
    11.152
    """
    arrays = np.broadcast_arrays(unexplained, columns, dof, prior.unit)
    flat = [np.ravel(array).astype(np.float64) for array in arrays]

    def of_chunk(rows: slice) -> Floats:
        share, size, freedom, unit = (array[rows] for array in flat)
        grid = log_g_grid(share, size, freedom, prior._replace(unit=unit))
        log_bf = log_sum_exp(grid.log_weights)
        weights = np.exp(grid.log_weights - log_bf[:, None])
        shrinkage = (weights / (1 + np.exp(-grid.points))).sum(axis=1)
        return np.stack([log_bf, shrinkage, np.full(len(share), grid.error)], axis=1)

    log_bf, shrinkage, error = in_chunks(of_chunk, len(flat[0]), _CHUNK).T
    shape = arrays[0].shape
    return Integral(log_bf.reshape(shape)[()], shrinkage.reshape(shape)[()], float(error.max()))


@quiet
def log_g_grid(unexplained: Floats, columns: Floats, dof: Floats, prior: Hyperprior) -> Grid:
    """Nodes in log g for each of a flat batch. A row's weights add up to its Bayes factor."""
    log_unit = np.broadcast_to(np.log(prior.unit), unexplained.shape)

    def log_integrand(rows: Indices, log_g: Floats) -> Floats:
        given = (array[rows, None] for array in (unexplained, columns, dof))
        share, size, freedom = given
        likelihood = log_bf_given(share, size, freedom, np.exp(np.minimum(log_g, 700.0)))
        return likelihood + prior.log_density(log_g - log_unit[rows, None])

    # The F statistic is about the g that the data favour, and the prior pulls toward its unit.
    pull = (1 - unexplained) * (dof - columns) / np.maximum(unexplained, 1e-300)
    start = np.log((pull + 2 * np.exp(log_unit)) / (columns + 1))
    level = log_integrand(np.arange(len(start)), start[:, None])

    def relative(rows: Indices, log_g: Floats) -> Floats:
        return np.asarray(log_integrand(rows, log_g) - level[rows])

    centre, scale, _ = climb(relative, start, np.sqrt(2 / (columns + 1)))
    low, high = centre - 6 * np.minimum(scale, 1), centre + 6 * scale + 30 / (columns + 1)
    grid = trapezoid(relative, low, high, np.minimum(0.6 * scale, 0.45), separately=True)
    return grid._replace(log_weights=grid.log_weights + level)
