"""Batches of small symmetric positive definite matrices, by way of their Cholesky factors."""

import numpy as np
from numpy.typing import ArrayLike

from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Mask, as_finite, quiet

_SINGULAR = 1e-13


def diagonal(matrices: Floats) -> Floats:
    """Each matrix's diagonal."""
    return np.diagonal(matrices, axis1=-2, axis2=-1)


def outer(vectors: Floats) -> Floats:
    """Each vector times its own transpose."""
    return vectors[..., :, None] * vectors[..., None, :]


def scaled(factors: Floats, matrices: Floats) -> Floats:
    """Each matrix times its own number."""
    return np.asarray(factors)[..., None, None] * matrices


@quiet
def is_positive_definite(matrices: Floats) -> Mask:
    """Judged on the correlations, so that the coordinates' units do not matter."""
    correlations = matrices / outer(np.sqrt(diagonal(matrices)))
    finite = np.isfinite(correlations).all(axis=(-2, -1), keepdims=True)
    usable = np.where(finite, correlations, 0.0)
    symmetric = (abs(usable - usable.mT) < 1e-8).all(axis=(-2, -1))
    return np.asarray(symmetric & (np.linalg.eigvalsh(usable)[..., 0] > _SINGULAR))


def as_positive_definite(values: ArrayLike, name: str) -> Floats:
    """An argument as symmetric positive definite matrices."""
    matrices = as_finite(values, name)
    if matrices.ndim < 2 or not 0 < matrices.shape[-1] == matrices.shape[-2]:
        raise InputError(f"{name} has shape {matrices.shape}, but it must be a square matrix.")
    if not is_positive_definite(matrices).all():
        raise InputError(f"{name} must be symmetric and positive definite, as a covariance is.")
    return 0.5 * (matrices + matrices.mT)


def cholesky(matrices: Floats) -> Floats:
    """The lower triangular L of each matrix L Lᵀ."""
    return np.asarray(np.linalg.cholesky(matrices), np.float64)


def _inverse(matrices: Floats) -> Floats:
    return np.asarray(np.linalg.inv(matrices), np.float64)


def root_where_valid(matrices: Floats) -> tuple[Mask, Floats]:
    """Which matrices are covariances, and their Cholesky factors; the identity for the rest."""
    valid = is_positive_definite(matrices)
    usable = np.where(valid[..., None, None], matrices, np.eye(matrices.shape[-1]))
    return valid, cholesky(usable)


def log_determinant(root: Floats) -> Floats:
    """log |L Lᵀ| for a Cholesky factor L."""
    total: Floats = 2 * np.log(diagonal(root)).sum(axis=-1)
    return total


def squared_distance(root: Floats, gaps: Floats) -> Floats:
    """xᵀ (L Lᵀ)⁻¹ x for each vector x in `gaps`."""
    scores = transformed(_inverse(root), gaps)
    distance: Floats = np.einsum("...i,...i->...", scores, scores)
    return distance


def whitened(root: Floats, matrices: Floats) -> Floats:
    """L⁻¹ M L⁻ᵀ, whose trace is that of (L Lᵀ)⁻¹ M."""
    inverse = _inverse(root)
    return inverse @ matrices @ inverse.mT


def transformed(matrices: Floats, vectors: Floats) -> Floats:
    """Each matrix times each vector; one matrix product when there is one matrix."""
    product: Floats = vectors @ matrices.T if matrices.ndim == 2 else np.matvec(matrices, vectors)
    return product
