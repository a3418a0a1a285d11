"""The R of a QR factorisation of many rows, at the speed of their cross-products."""

from collections.abc import Callable, Iterator
from functools import reduce
from operator import iadd

import numpy as np

from posterity.numerics.arrays import Floats, quiet, slices

# Cross-products lose about as many digits as the largest variance inflation factor has.
_MOST_INFLATION = 1e5
_FEW_CELLS = 20_000
_BLOCK_CELLS = 1 << 17


def triangular_root(rows: Floats) -> Floats:
    """The R, by way of the cross-products where they lose few digits."""
    return root_by_blocks(rows.__getitem__, *rows.shape)


@quiet
def root_by_blocks(block_of: Callable[[slice], Floats], length: int, width: int) -> Floats:
    """`triangular_root` of rows that are formed a few at a time, and so stay in the cache."""

    def blocks() -> Iterator[Floats]:
        return map(block_of, slices(length, max(_BLOCK_CELLS // width, 8 * width)))

    root = _cholesky(blocks) if length * width >= _FEW_CELLS and 2 < 2 * width < length else None
    if root is not None:
        return root
    roots = [householder(rows) for rows in blocks()]
    return roots[0] if len(roots) == 1 else householder(np.vstack(roots))


def _cholesky(blocks: Callable[[], Iterator[Floats]]) -> Floats | None:
    """The root from the cross-products, or None if they would lose too many digits."""
    products = reduce(iadd, (np.dot(rows.T, rows) for rows in blocks()))
    norms = np.sqrt(products.diagonal()[:-1])
    try:
        root = np.linalg.cholesky(products[:-1, :-1] / np.outer(norms, norms), upper=True)
        inverse = np.linalg.inv(root)
    except np.linalg.LinAlgError:
        return None
    inflation = np.vecdot(inverse, inverse).max()
    if not inflation < _MOST_INFLATION:
        return None
    inverse /= norms[:, None]
    scores = products[-1, :-1] @ inverse
    left = products[-1, -1] - scores @ scores
    if left * _MOST_INFLATION < inflation * products[-1, -1]:  # a close fit needs its residuals
        fitted = np.append(-inverse @ scores, 1.0)
        sums = reduce(iadd, (_with_residuals(rows, rows @ fitted) for rows in blocks()))
        missed = sums[:-2] @ inverse
        scores, left = scores + missed, max(sums[-1] - missed @ missed, 0.0)
    whole: Floats = np.zeros_like(products)
    whole[:-1, :-1], whole[:-1, -1], whole[-1, -1] = root * norms, scores, np.sqrt(left)
    return whole


def _with_residuals(rows: Floats, residuals: Floats) -> Floats:
    return np.append(np.dot(residuals, rows), residuals @ residuals)


def householder(rows: Floats) -> Floats:
    """The R of a few rows, with no negative number on its diagonal."""
    root = np.asarray(np.linalg.qr(rows, mode="r"))
    return np.asarray(root * np.where(root.diagonal() < 0, -1.0, 1.0)[:, None])
