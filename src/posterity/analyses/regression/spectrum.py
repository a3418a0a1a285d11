"""A regression in coordinates in which both its prior and its likelihood are diagonal.

Write the weights as w = shift + basis·v, with v ~ N(0, σ²/λ) for a *strength* λ. The basis is
rotated so that the sum of squared residuals is ``residual + Σ (scores − values·v)²``. Then each
strength costs O(p), whatever the prior's covariance (MacKay 1992).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from posterity.analyses.regression.problem import Problem
from posterity.errors import AccuracyError
from posterity.numerics.arrays import Floats, Indices

_GRADED = 1e4
_UNSEEN = 1e-14
_EPSILON = float(np.finfo(float).eps)


@dataclass(frozen=True, eq=False)
class Spectrum:
    """One or more *patterns*, along the first axis: the components of a prior that is a mixture.

    Attributes:
        values: Singular values, which are zero in the directions that the data do not see.
        residual: The least sum of squares. It is never below the response's rounding error.
        log_prior: Each pattern's log prior probability.
    """

    problem: Problem
    shift: Floats
    basis: Floats
    values: Floats
    scores: Floats
    residual: Floats
    log_prior: Floats

    @classmethod
    def of(
        cls,
        problem: Problem,
        spread: Floats,
        shift: Floats | float = 0.0,
        log_prior: Floats | float = 0.0,
    ) -> Self:
        """From prior sds (patterns, p), or roots of prior covariances (patterns, p, p)."""
        size, diagonal = problem.size, spread.ndim == 2
        shift = np.broadcast_to(shift, spread.shape[:2])
        x, y = problem.root[:size, :size], problem.root[:size, size]
        left, values, right = _svd(x * spread[:, None] if diagonal else x @ spread)
        basis = spread[..., None] * right if diagonal else spread @ right
        missing = ((0, 0), (0, size - values.shape[1]))
        values, scores = np.pad(values, missing), np.pad(np.vecmat(y - shift @ x.T, left), missing)
        seen = values > _UNSEEN * (problem.norms[:-1] @ abs(basis))
        residual = _residual(problem, (scores**2 * ~seen).sum(axis=1))
        log_prior = np.broadcast_to(log_prior, len(spread))
        return cls(problem, shift, basis, values * seen, scores * seen, residual, log_prior)

    @classmethod
    def whitened(cls, problem: Problem, prior: str) -> Self:
        """For the prior covariance (XᵀX)⁻¹, which `prior` names in case there is none."""
        basis, ones = problem.inverse_root(prior)[None], np.ones((1, problem.size))
        scores = problem.root[None, : problem.size, -1]
        residual = _residual(problem, np.zeros(1))
        return cls(problem, 0 * ones, basis, ones, scores, residual, np.zeros(1))

    @classmethod
    def standardised(cls, problem: Problem) -> Self:
        """For independent weights on standardised columns."""
        return cls.of(problem, 1 / problem.scales[None])

    @property
    def rank(self) -> int:
        """The most directions that the data see in any pattern."""
        return int(np.count_nonzero(self.values, axis=1).max())

    @property
    def fits_exactly(self) -> bool:
        """Whether least squares leaves nothing but rounding error."""
        problem = self.problem
        return self.rank >= problem.dof or bool(self.residual.min() <= problem.rounding[-1] ** 2)

    def take(self, patterns: Indices) -> Self:
        """Some of the patterns."""
        problem, *arrays = vars(self).values()
        return type(self)(problem, *(array[patterns] for array in arrays))

    def variances(self, strengths: Floats) -> Floats:
        """The posterior variances of v over σ², shaped (patterns, strengths, p)."""
        return 1 / (strengths[:, None] + self.values[:, None] ** 2)

    def squares(self, strengths: Floats, above: float = 0.0) -> Floats:
        """The least penalised sum of squares, less `above`, shaped (patterns, strengths)."""
        shrunk = strengths * np.matvec(self.variances(strengths), self.scores**2)
        return np.asarray((self.residual[:, None] - above) + shrunk)

    def log_occam(self, strengths: Floats) -> Floats:
        """The log of the share of the prior that the data leave, shaped (patterns, strengths)."""
        volume = np.log1p(self.values[:, None] ** 2 / strengths[:, None]).sum(axis=-1)
        return np.asarray(self.log_prior[:, None] - 0.5 * volume)


def _residual(problem: Problem, unseen: Floats) -> Floats:
    beyond = problem.root[problem.size :, -1]
    return np.asarray(np.maximum(unseen + beyond @ beyond, (_EPSILON * problem.norms[-1]) ** 2))


def _svd(matrices: Floats) -> tuple[Floats, Floats, Floats]:
    """U, s and V. Columns of very different sizes need Jacobi's method to keep the small ones."""
    norms = np.linalg.norm(matrices, axis=1)
    if not norms.any() or norms.max() < _GRADED * norms[norms > 0].min():
        left, values, right = np.linalg.svd(matrices)
        return left, values, right.mT
    left, values, right = map(np.array, zip(*map(_jacobi, matrices), strict=True))
    return left, values, right


def _jacobi(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """Drmač and Veselić (2008), SIAM J. Matrix Anal. Appl. 29, 1322–1362."""
    from scipy.linalg.lapack import dgejsv

    rows, size = matrix.shape
    square = np.pad(matrix, ((0, size - rows), (0, 0)))
    values, left, right, work, _, failed = dgejsv(square, joba=2, jobu=1, jobr=0, jobp=0)
    if failed:
        raise AccuracyError("A singular value decomposition did not converge.")
    return left[:rows], values * (work[0] / work[1]), right
