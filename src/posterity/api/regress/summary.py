"""All that a regression keeps of its data, and how further rows join it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from posterity.api.observations import Observations
from posterity.errors import InputError, option
from posterity.formulas.design import Design
from posterity.formulas.summing import products_of
from posterity.numerics.arrays import WIDEST_SHARED, Floats, as_finite, blas_for, map_on_cores
from posterity.numerics.matrices import as_positive_definite
from posterity.render.words import rows_were
from posterity.statistics import Moments
from posterity.statistics.batches import Cells
from posterity.statistics.products import Products
from posterity.tables.output import Library

if TYPE_CHECKING:
    from posterity.api.regress.settled import Settled

_Pair = tuple[Products, Products]
_AHEAD = 2  # batches; one thread reads them, and could feed no more


@dataclass(frozen=True, eq=False)
class Summary:
    """The design and the statistics of its rows.

    Attributes:
        response: The response alone and unweighted, by which `select` knows the data.
        weighting: What weighs the rows: "weights", "trials", "exposure", "covariance" or nothing.
        sources: The tables themselves, for the jobs that read rows. No file or pickle has them.
        settled: A posterior that no statistics could give again, where the rows may be gone.
    """

    design: Design
    products: Products
    response: Products
    rows_read: int
    notes: tuple[str, ...] = ()
    family: str = "normal"
    weighting: str | None = None
    library: Library | None = None
    sources: tuple[Observations, ...] = ()
    settled: "Settled | None" = None

    @classmethod
    def of(cls, rows: Observations, family: str = "normal", covariance: Any = None) -> Self:
        """Read the rows once. `covariance` is that of their noise, or its diagonal."""
        weighting = None if rows.weights is None else rows.keyword
        if covariance is None:
            products, response = rows.scan_cells(partial(_summarise, rows.design), _both_added)
        else:
            weighting, (products, response) = "covariance", _whiten(rows, covariance)
        table = rows.table
        skipped = table.rows_used - int(products.count)
        zeros = f"{rows_were(skipped)} left out for a zero in"
        notes = table.notes + (f"{zeros} the {weighting}.",) * (skipped > 0)
        counted = rows.design, products, response, table.rows_read
        return cls(*counted, notes, family, weighting, table.library, (rows,))

    @property
    def correlated(self) -> bool:
        """Whether the rows were whitened by a known covariance."""
        return self.weighting == "covariance"

    @property
    def sized(self) -> bool:
        """Whether the weights are trials or exposures."""
        return self.weighting in ("trials", "exposure")

    @property
    def moments(self) -> Moments:
        """The response's count, mean and centred sum of squares."""
        response = self.response
        return Moments(*map(np.array, (float(response.count), *response.mean, *response.squares)))

    def __add__(self, other: Self) -> Self:
        """Both sets of rows, with the levels and polynomials that one fit to them would have."""
        from posterity.api.saving.merging import merge_notes
        from posterity.formulas.pooling import pooled

        if self.correlated or other.correlated:
            raise InputError(
                "Rows with a covariance matrix cannot be added to, since new rows may be "
                "correlated with them. Fit all the rows at once."
            )
        if len(kinds := {self.weighting, other.weighting} - {None}) > 1:
            given = " and others ".join(sorted(option(str(kind)) for kind in kinds))
            raise InputError(f"Some rows have {given}. Give them all the same one.")
        design, products = pooled((self.design, self.products), (other.design, other.products))
        return replace(
            self,
            design=design,
            products=products,
            response=self.response + other.response,
            rows_read=self.rows_read + other.rows_read,
            notes=merge_notes(self.notes + other.notes),
            weighting=self.weighting or other.weighting,
            sources=self.sources + other.sources if self.sources and other.sources else (),
            settled=None,
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"sources": ()}


def _summarise(design: Design, batches: Iterator[Cells]) -> _Pair:
    def of_cells(cells: Cells) -> _Pair:
        response = design.values_of(design.formula.response, cells)
        return products_of(design, cells), Products.of_rows(np.asarray(response, float)[:, None])

    # A transform may ask the reader to name a row, which only this thread may do.
    if design.is_plain and design.width <= WIDEST_SHARED:
        parts = map_on_cores(of_cells, batches, fewest=2, ahead=_AHEAD)
    else:
        parts = map(of_cells, batches)
    with blas_for(design.width):
        return reduce(_both_added, parts)


def _both_added(first: _Pair, second: _Pair) -> _Pair:
    return first[0] + second[0], first[1] + second[1]


def _whiten(rows: Observations, given: Any) -> _Pair:
    if rows.weights is not None:
        raise InputError(f"A covariance already weighs the rows. Leave {option('weights')} out.")
    matrix = as_finite(given, "noise_variance")
    covariance: Floats = as_positive_definite(
        np.diag(matrix) if matrix.ndim == 1 else matrix, "noise_variance"
    )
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
