"""All that a linear regression keeps of its data, and how further rows join it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, Self

import numpy as np

from posterity.api.observations import Observations
from posterity.errors import InputError, option
from posterity.formulas.design import Design
from posterity.formulas.pooling import pooled
from posterity.formulas.summing import products_of
from posterity.numerics.arrays import Floats, as_finite
from posterity.numerics.matrices import as_positive_definite
from posterity.statistics import Moments
from posterity.statistics.batches import Cells
from posterity.statistics.products import Products
from posterity.tables.output import Library

_Pair = tuple[Products, Products]


@dataclass(frozen=True, eq=False)
class Summary:
    """The design and the statistics of its rows.

    Attributes:
        response: The response alone and unweighted, by which `select` knows the data.
        sources: The tables themselves, which only leave-one-out reads again.
        correlated: Whether the rows were whitened by a known covariance.
    """

    design: Design
    products: Products
    response: Products
    rows_read: int
    notes: tuple[str, ...] = ()
    library: Library | None = None
    sources: tuple[Observations, ...] = ()
    correlated: bool = False

    @staticmethod
    def split_noise(given: Any) -> tuple[Floats | None, Any]:
        """A covariance matrix, if that is what was given, and the variance left after whitening."""
        if not isinstance(given, list | tuple) and not getattr(given, "ndim", 0):
            return None, given
        matrix = as_finite(given, "noise_variance")
        return as_positive_definite(
            np.diag(matrix) if matrix.ndim == 1 else matrix, "noise_variance"
        ), 1.0

    @classmethod
    def of(cls, rows: Observations, covariance: Floats | None = None) -> Self:
        """Read the rows once."""
        if covariance is not None and rows.weights is not None:
            raise InputError(
                f"A covariance already weighs the rows. Leave {option('weights')} out."
            )
        if covariance is None:
            products, response = rows.scan_cells(partial(_summarise, rows.design), _both_added)
        else:
            products, response = _whiten(rows, covariance)
        table = rows.table
        skipped = table.rows_used - int(products.count)
        notes = table.notes + (f"Rows of weight zero were left out: {skipped:,}.",) * (skipped > 0)
        read, correlated = table.rows_read, covariance is not None
        return cls(rows.design, products, response, read, notes, table.library, (rows,), correlated)

    @property
    def moments(self) -> Moments:
        """The response's count, mean and centred sum of squares."""
        response = self.response
        return Moments(*map(np.array, (float(response.count), *response.mean, *response.squares)))

    def __add__(self, other: Self) -> Self:
        """Both sets of rows, with the polynomials that one fit to them all would have."""
        if self.correlated:
            raise InputError(
                "Rows with a covariance matrix cannot be added to, since new rows may be "
                "correlated with them. Fit all the rows at once."
            )
        design, products = pooled((self.design, self.products), (other.design, other.products))
        return replace(
            self,
            design=design,
            products=products,
            response=self.response + other.response,
            rows_read=self.rows_read + other.rows_read,
            notes=self.notes + other.notes,
            sources=self.sources + other.sources,
        )


def _summarise(design: Design, batches: Iterator[Cells]) -> _Pair:
    def of_cells(cells: Cells) -> _Pair:
        response = design.values_of(design.formula.response, cells)
        return products_of(design, cells), Products.of_rows(np.asarray(response, float)[:, None])

    return reduce(_both_added, map(of_cells, batches))


def _both_added(first: _Pair, second: _Pair) -> _Pair:
    return first[0] + second[0], first[1] + second[1]


def _whiten(rows: Observations, covariance: Floats) -> tuple[Products, Products]:
    blocks = rows.scan(list)
    if len(covariance) != rows.table.length:
        raise InputError(
            f"{option('noise_variance')} covers {len(covariance):,} rows, but the data have "
            f"{rows.table.length:,}. Give one row and column for each."
        )
    values = np.vstack([block.values for block in blocks])
    used = np.concatenate([block.positions for block in blocks])
    root = np.linalg.cholesky(covariance[np.ix_(used, used)])
    return Products.of_correlated_rows(values, root), Products.of_rows(values[:, -1:])
