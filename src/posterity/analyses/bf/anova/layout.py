"""A factorial design's data, reduced to a few rows within subjects and a few between them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from posterity.errors import InputError
from posterity.formulas.design import Design
from posterity.numerics.arrays import Floats, Indices
from posterity.statistics import Moments
from posterity.statistics.batches import Cells, Labels
from posterity.statistics.products import triangular_root

_ROUNDING = 4 * np.finfo(float).eps


@dataclass(frozen=True, eq=False)
class Layout:
    """Roots R of products RᵀR of the columns: one, the design's contrasts, and the response.

    The response is centred, and divided by `unit` so that its squares add up to one.

    Attributes:
        rounding: How much of the response's length the rounding of the data could account for.
        within: The root about each subject's means, or about zero if there are no subjects.
        sizes: The distinct numbers of rows that subjects have.
        repeats: How many subjects have each.
        between: For each size, the root of those subjects' means, with a row for each of theirs.
    """

    design: Design
    count: float
    unit: float
    rounding: float
    within: Floats
    sizes: Floats
    repeats: Indices
    between: Floats

    @classmethod
    def of(cls, design: Design, codes: Indices, moments: Moments) -> Self:
        """From each filled cell's levels, with any subject's number first, and its moments."""
        total = moments.total()
        count, unit = float(total.count), float(np.sqrt(total.squares))
        noise = _ROUNDING * abs(float(total.mean)) * count**0.5
        if unit <= noise:
            raise InputError(
                f"The response {str(design.formula.response)!r} is constant, so the noise cannot "
                "be measured. Choose another column."
            )
        response = (moments.mean - total.mean) / unit
        rows = np.column_stack([np.ones(len(codes)), _contrasts(design, codes), response])
        width = rows.shape[1]
        sizes, means = np.empty(0), np.empty((0, width))
        if codes.shape[1] > len(design.factors):
            _, starts, owners = np.unique(codes[:, 0], return_index=True, return_inverse=True)
            sizes = np.add.reduceat(moments.count, starts)
            means = np.add.reduceat(rows * moments.count[:, None], starts) / sizes[:, None]
            rows -= means[owners]
        rows *= np.sqrt(moments.count)[:, None]
        inside_cells = np.append(np.zeros(width - 1), np.sqrt(moments.squares.sum()) / unit)
        within = triangular_root(np.vstack([rows, inside_cells]))
        distinct, repeats = np.unique(sizes, return_counts=True)
        between = np.zeros((len(distinct), width, width))
        for padded, size in zip(between, distinct, strict=True):
            root = triangular_root(np.sqrt(size) * means[sizes == size])
            padded[: len(root)] = root
        return cls(design, count, unit, noise / unit + 1e-12, within, distinct, repeats, between)

    @property
    def subjects(self) -> int:
        """How many there are, which is zero without a subject factor."""
        return int(self.repeats.sum())


def _contrasts(design: Design, codes: Indices) -> Floats:
    own = codes.T[codes.shape[1] - len(design.factors) :]
    labels = {
        name: Labels(list(factor.levels), levels)
        for (name, factor), levels in zip(design.factors.items(), own, strict=True)
    }
    cells = Cells(np.empty((len(codes), 0)), labels, np.arange(len(codes)), lambda _: "")
    return design.matrix(cells, response=False)
