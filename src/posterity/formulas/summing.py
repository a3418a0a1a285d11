"""From a table's cells to the products of a design's columns."""

from functools import reduce
from operator import add

import numpy as np

from posterity.formulas.design import Design
from posterity.numerics.arrays import Indices
from posterity.statistics.batches import Cells
from posterity.statistics.products import Products

_MOST_CELLS = 1 << 21


def products_of(design: Design, cells: Cells) -> Products:
    """Summarise a batch. Terms of factors alone are formed once for each combination of levels."""
    terms = design.formula.terms if cells.labels else ()
    shared = [i for i, term in enumerate(terms) if all(variable.is_factor for variable in term)]
    length = max(_MOST_CELLS // (design.width + 1), 4 * design.width)
    if not shared:
        pieces = cells.in_pieces(length)
        return reduce(add, (Products.of_rows(design.matrix(p), p.weights) for p in pieces))
    others = [i for i in range(len(terms)) if i not in shared]
    places = np.arange(design.width)
    order = np.concatenate([*(places[design.slices[i]] for i in shared + others), [design.width]])
    own_width = 1 + sum(len(places[design.slices[i]]) for i in others)

    def of_piece(piece: Cells) -> Products:
        firsts, groups = _combinations(piece)
        if len(firsts) > length or len(groups) * own_width > length * len(order):
            return reduce(add, map(of_piece, piece.in_pieces((len(groups) + 1) // 2)))
        by_group = design.matrix(piece.take(firsts), response=False, terms=shared)
        own = design.matrix(piece, terms=others)
        return Products.of_groups(by_group, groups, own, piece.weights)

    return of_piece(cells).select(np.argsort(order))


def _combinations(cells: Cells) -> tuple[Indices, Indices]:
    """One row with each combination of labels, and which of them each row has."""
    groups = np.zeros(len(cells.positions), np.intp)
    for labels in cells.labels.values():
        present, groups = np.unique(
            groups * len(labels.distinct) + labels.codes, return_inverse=True
        )
    examples = np.empty(len(present), np.intp)
    examples[groups] = np.arange(len(groups))
    return examples, groups
