"""The rows behind a summary, for the jobs that no statistics can do."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import Any, Self, TypeVar

import numpy as np

from posterity.api.observations import Observations
from posterity.api.regress.summary import Summary
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats
from posterity.statistics.batches import Block, Cells
from posterity.statistics.products import Products

_T = TypeVar("_T")
_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Rows:
    """One or more tables under one design, as a `Source`. Several need a `merge`."""

    tables: tuple[Observations, ...]

    @classmethod
    def of(cls, summary: Summary) -> Self:
        """Those that the summary was made from, taken on trust."""
        if summary.correlated:
            raise InputError("This needs independent rows. Give weights, not a covariance.")
        if not summary.sources:
            raise InputError(
                "This reads the rows, which a saved result does not hold. Give them again with "
                f"{option('data')}."
            )
        return cls(tuple(replace(table, design=summary.design) for table in summary.sources))

    @classmethod
    def unchanged(cls, summary: Summary) -> Self:
        """The same, after a pass to see that they still have its statistics."""
        rows, products = cls.of(summary), summary.products
        sums = rows.scan(partial(_sums, products), add)
        norms = np.sqrt(products.squares)
        norms = _TOLERANCE * norms + 1e-14 * np.sqrt(products.weight) * abs(products.mean)
        expected = np.append(0 * norms, products.root[:, -1] @ products.root)
        slack = np.outer(np.sqrt([products.weight, products.squares[-1]]), norms) + np.outer(
            [0, norms[-1]], np.sqrt(products.squares)
        )
        same_weight = abs(sums[0] / products.weight - 1) < 1e-10
        if not (same_weight and (abs(sums[1:] - expected) <= slack.ravel()).all()):
            raise InputError(
                "The data have changed since they were fitted, or are other rows. Give the very "
                "rows that were fitted, or fit these afresh."
            )
        return rows

    @property
    def distributed(self) -> bool:
        """Whether some live in partitions on other machines."""
        return any(table.distributed for table in self.tables)

    def scan(self, consume: Callable[[Iterator[Block]], _T], merge: Any = None) -> _T:
        """One pass over each table."""
        return reduce(merge, (table.scan(consume, merge) for table in self.tables))

    def scan_cells(self, consume: Callable[[Iterator[Cells]], _T], merge: Any = None) -> _T:
        """The same, before the cells become the design's columns."""
        return reduce(merge, (table.scan_cells(consume, merge) for table in self.tables))


def _sums(about: Products, blocks: Iterator[Block]) -> Floats:
    """The weight, then each column's sum and its product with the response, about the means."""

    def of_block(block: Block) -> Floats:
        gaps = (block.values - about.origin) - about.offset
        weights = np.ones(len(gaps)) if block.weights is None else block.weights
        return np.append(weights.sum(), np.array([weights, weights * gaps[:, -1]]) @ gaps)

    return reduce(add, map(of_block, blocks))
