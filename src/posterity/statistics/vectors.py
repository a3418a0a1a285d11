"""Summaries of data that come as vectors: counts of categories, and rows of measurements."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from posterity.numerics.arrays import Floats, blas_for
from posterity.numerics.matrices import outer, scaled
from posterity.statistics.events import Events
from posterity.statistics.rules import Rule, Values, count_rules


def _in_batch(field: Floats, index: Any, rank: int) -> Floats:
    """Index a field's batch axes, and leave its last `rank` axes whole."""
    return np.asarray(
        field[*(index if isinstance(index, tuple) else (index,)), *[slice(None)] * rank]
    )


class CategoryCounts(Events):
    """A table's counts of one category each, from which `Tallies` are made."""

    spellings = (("counts",),)
    counts = ("counts", "events")

    @classmethod
    def rules(cls, keywords: Collection[str]) -> tuple[Rule, ...]:
        return count_rules("counts")

    @classmethod
    def field_rules(cls) -> tuple[Rule, ...]:
        return count_rules("events")

    @classmethod
    def of_rows(cls, columns: Mapping[str, Values]) -> dict[str, Values]:
        return {"events": columns["counts"], "exposure": columns["counts"]}


@dataclass(frozen=True, eq=False)
class Tallies:
    """A batch of counts of categories, which lie along the last axis."""

    counts: Floats

    @property
    def batch_shape(self) -> tuple[int, ...]:
        """The shape of the batch."""
        return self.counts.shape[:-1]

    @property
    def trials(self) -> Floats:
        """The count of all categories together."""
        return np.asarray(self.counts.sum(axis=-1))

    def __getitem__(self, index: Any) -> Self:
        return type(self)(_in_batch(self.counts, index, 1))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.counts + other.counts)


@dataclass(frozen=True, eq=False)
class Scatter:
    """A batch of summaries of rows: their count, mean vector and centred cross-products."""

    count: Floats
    mean: Floats
    products: Floats

    @classmethod
    def of_rows(cls, rows: Floats) -> Self:
        """Summarise rows shaped (*batch, n, d). A constant column has products of exactly zero."""
        count = rows.shape[-2]
        anchor = rows[..., :1, :].sum(axis=-2)
        gaps = rows - anchor[..., None, :]
        shift = np.einsum("...nd->...d", gaps) / max(count, 1)
        gaps -= shift[..., None, :]
        with blas_for(rows.shape[-1], count):
            products = gaps.mT @ gaps
        return cls(np.full(rows.shape[:-2], float(count)), anchor + shift, products)

    @property
    def batch_shape(self) -> tuple[int, ...]:
        """The shape of the batch."""
        return np.shape(self.count)

    def __getitem__(self, index: Any) -> Self:
        fields = self.count, self.mean, self.products
        return type(self)(*(_in_batch(field, index, rank) for rank, field in enumerate(fields)))

    def __add__(self, other: Self) -> Self:
        count, gap = np.asarray(self.count + other.count), other.mean - self.mean
        share = np.asarray(other.count / np.where(count > 0, count, 1))
        between = scaled(self.count * share, outer(gap))
        mean = self.mean + share[..., None] * gap
        return type(self)(count, mean, self.products + other.products + between)
