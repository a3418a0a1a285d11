"""Changing one weight's prior at a time so that the evidence rises (Tipping and Faul 2003)."""

import numpy as np

from posterity.analyses.regression.problem import Noise, Problem
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, Indices

MOST_COLUMNS = 1_000
MOST_CYCLES = 500
SETTLED = 1e-10
LEAST_NOISE = 1e-12


class Tableau:
    """Penalised cross-products, swept on the columns whose prior variance g·σ² is not zero.

    What the other columns leave for any one to explain can be read off in O(1), and a change of
    its prior costs O(p²). Building it anew from a QR factorisation sheds the rounding errors.
    """

    def __init__(self, problem: Problem, means: Floats, g: Floats) -> None:
        self.means, self.g = means.copy(), g.copy()
        root = problem.root.copy()
        root[:, -1] -= root[:, :-1] @ means
        swept, others = np.flatnonzero(g), np.flatnonzero(np.append(g, 0) == 0)
        count, order = len(swept), np.append(swept, others)
        penalty = np.eye(count, len(order)) / np.sqrt(g[swept, None])
        factor = np.asarray(np.linalg.qr(np.vstack([root[:, order], penalty]), mode="r"))
        inverse, rest = np.linalg.inv(factor[:count, :count]), factor[count:, count:]
        slopes = inverse @ factor[:count, count:]
        self.cells = np.empty((len(order), len(order)))
        blocks = [[-inverse @ inverse.T, slopes], [slopes.T, rest.T @ rest]]
        self.cells[np.ix_(order, order)] = np.block(blocks)

    @property
    def squares(self) -> float:
        """The least penalised sum of squares."""
        return float(self.cells[-1, -1])

    @property
    def weights(self) -> Floats:
        """The weights that reach it."""
        return self.means + np.where(self.g > 0, self.cells[:-1, -1], 0.0)

    def alone(self, column: int | Indices) -> tuple[Floats, Floats]:
        """A column's squares and its product with the response, with the others taken out."""
        pivot, product, g = self.cells[column, column], self.cells[column, -1], self.g[column]
        squares = np.maximum(np.where(g > 0, -1 / pivot - 1 / g, pivot), 0.0)
        return squares, np.where(g > 0, -product / pivot, product) + self.means[column] * squares

    def change(self, column: int, mean: float, g: float) -> None:
        """Give one weight another prior."""
        cells = self.cells
        if self.g[column]:
            self._sweep(column, -1.0)
            cells[column, column] -= 1 / self.g[column]
        cells[-1] -= (mean - self.means[column]) * cells[column]
        cells[:, -1] -= (mean - self.means[column]) * cells[:, column]
        if g:
            cells[column, column] += 1 / g
            self._sweep(column, 1.0)
        self.means[column], self.g[column] = mean, g

    def _sweep(self, column: int, direction: float) -> None:
        row, pivot = self.cells[column].copy(), self.cells[column, column]
        self.cells -= np.outer(row, row / pivot)
        self.cells[column] = self.cells[:, column] = direction * row / pivot
        self.cells[column, column] = -1 / pivot


def gain(own: tuple[Floats, Floats], mean: Floats, g: Floats, variance: float) -> Floats:
    """The rise in log evidence from giving a weight the prior N(mean, g·σ²) in place of zero."""
    squares, product = own
    explained = mean * (2 * product - mean * squares)
    explained = explained + g * (product - mean * squares) ** 2 / (1 + g * squares)
    return np.asarray(0.5 * (explained / variance - np.log1p(g * squares)))


def noise_estimate(problem: Problem, noise: Noise, squares: float, dof: float) -> float:
    """σ² from a sum of squares, kept off zero."""
    least = LEAST_NOISE**2 * problem.norms[-1] ** 2
    return float(noise.variance(np.array(max(squares, least)), dof))


def require_few(problem: Problem) -> None:
    """Refuse a search that would take too long."""
    if problem.size > MOST_COLUMNS:
        raise InputError(
            f"The model has {problem.size:,} columns, and a prior for each can be chosen for at "
            f"most {MOST_COLUMNS:,}. Use {option('prior', 'ridge')}, or fewer terms."
        )
